"""The flight model of one autopilot and kind of vehicle, with its parameters and the wind."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from navkit._utils.validate import Floats, Triple
from navkit.autopilots import copter, plane
from navkit.autopilots.flight import Flight
from navkit.autopilots.parameters import Table, values_of
from navkit.autopilots.steps import Step
from navkit.errors import InputError

AUTOPILOT_NAMES = {"ardupilot": "ArduPilot", "px4": "PX4"}
_PARAMETERS = {
    **{(autopilot, "copter"): table for autopilot, table in copter.PARAMETERS.items()},
    **{(autopilot, "plane"): table for autopilot, table in plane.PARAMETERS.items()},
    ("ardupilot", "sub"): copter.SUB_PARAMETERS,
}


class Model(NamedTuple):
    autopilot: str
    vehicle: str
    values: Mapping[str, float]  # of its parameters, by the model's own names
    wind: Triple
    given: frozenset[str]  # the values that its parameters gave

    def fly(self, steps: Sequence[Step], home_altitude: float, ground: Callable[[Floats], float]) -> Flight:
        """`ground` gives the height above home at which a multirotor's landing from a point ends."""
        if self.vehicle == "plane":
            return plane.fly(steps, self.autopilot, self.values_for(steps), self.wind, home_altitude)
        return copter.fly(steps, self.autopilot, self.vehicle, self.values, self.wind, ground)

    def values_for(self, steps: Sequence[Step]) -> Mapping[str, float]:
        """No plane keeps the stock airspeed. Unless its parameters say, it cruises at the first that it is told."""
        told = next((step.speeds.level for step in steps if step.speeds.level), None)
        if told is None or "airspeed" in self.given:
            return self.values
        return {**self.values, "airspeed": told, "least_airspeed": min(self.values["least_airspeed"], told)}

    def with_values(self, **values: float) -> Model:
        return self._replace(values={**self.values, **values})


def model_of(
    autopilot: str | None,
    vehicle: str,
    parameters: Mapping[str, float],
    wind: Triple,
    return_height: float | None = None,
) -> Model:
    """An autopilot that is not named is ArduPilot, unless the parameters are PX4's."""
    autopilot = autopilot or ("px4" if _given(_PARAMETERS.get(("px4", vehicle), {}), parameters) else "ardupilot")
    if (table := _PARAMETERS.get((autopilot, vehicle))) is None:
        raise InputError(f"navkit has no model of a {vehicle} under {AUTOPILOT_NAMES[autopilot]}")
    given = _given(table, parameters)
    if not given and any(_given(other, parameters) for other in _PARAMETERS.values()):
        example = next(iter(next(iter(table.values())).names))
        raise InputError(
            f"none of the parameters is one that the flight of a {vehicle} under {AUTOPILOT_NAMES[autopilot]} "
            f"depends on, such as {example}: check that they are this vehicle's"
        )
    values = values_of(table, parameters)
    if return_height is not None:
        if "return_height" in given and not math.isclose(values["return_height"], return_height):
            raise InputError(
                f"return_height is {return_height:g} m, and the parameters say {values['return_height']:g} m: keep one"
            )
        values["return_height"] = return_height
    return Model(autopilot, vehicle, values, wind, frozenset(given))


def _given(table: Table, parameters: Mapping[str, float]) -> set[str]:
    return {key for key, own in table.items() if not parameters.keys().isdisjoint(own.names)}
