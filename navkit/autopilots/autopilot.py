"""What navkit knows of an autopilot: its limits, and a model of how it flies each airframe."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from navkit._core.flight.flight import Wind
from navkit._utils import validate
from navkit._utils.validate import Floats, Triple
from navkit.autopilots.flight import Flight, Pad, Speeds, Step, WindGrid
from navkit.autopilots.mission import Command
from navkit.autopilots.mission import Failsafe as Failsafe
from navkit.errors import InputError

LandingHeight = Callable[[Floats], float]  # gives the height above home at which a landing from a point ends


@dataclass(frozen=True, kw_only=True)
class Autopilot:
    """An autopilot's name and limits, and how it reads a mission on any airframe."""

    name: str  # as users pass it
    title: str  # as messages write it
    mavlink_id: int  # MAV_AUTOPILOT
    max_items: int  # with home; the least that its usual boards hold
    max_fence_corners: int  # of all fences together
    models: Mapping[str, type[FlightModel]]  # by airframe: "copter", "plane" or "sub"
    zero_keeps_place: bool  # whether a position or an altitude of 0 means "where the vehicle is"
    follows_terrain: bool  # whether a mission's altitudes may be above terrain
    unset_yaw: float  # the value of an item's yaw that leaves the heading to the autopilot
    own_commands: frozenset[Command] = frozenset()  # which it has of the parachute, auxiliary functions and gates
    rejected_commands: frozenset[int] = frozenset()  # of those that leave the path as it is
    look_at_command: Command = Command.LOOK_AT_PLACE
    gimbal_command: Command = Command.MOUNT
    takes_nan: bool = True  # for a camera's parameters that are not set
    drops_late_items: bool = False  # that have not started when the move beside them ends

    def parameter_names(self, vehicle: str) -> set[str]:
        """Returns the names of the parameters that its model of an airframe reads. There are none without a model."""
        parameters = self.models[vehicle].parameters.values() if vehicle in self.models else ()
        return {name for parameter in parameters for name in parameter.names}


class Parameter(NamedTuple):
    """A setting that a flight depends on. `stock`, `least` and `most` are in metres, seconds and degrees."""

    stock: float
    names: Mapping[str, float]  # in each release, the newest first, with its unit; none if it cannot be set
    least: float = 0.01
    most: float = 100.0

    def value_in(self, given: Mapping[str, float]) -> float:
        """Returns its value among the user's parameters, converted and checked, or else the stock value."""
        found = {name: validate.number(given[name], name) * unit for name, unit in self.names.items() if name in given}
        if not found:
            return self.stock
        name, value = next(iter(found.items()))
        if not all(math.isclose(value, other) for other in found.values()):
            raise InputError(f"{' and '.join(found)} are one parameter in different releases, and disagree: keep one")
        if not self.least <= value <= self.most:
            least, most = (limit / self.names[name] for limit in (self.least, self.most))
            raise InputError(f"{name} is {given[name]:g}, and navkit's model holds from {least:g} to {most:g}")
        return value


@dataclass(frozen=True)
class FlightModel(ABC):
    """How one autopilot flies one airframe. A subclass describes the firmware, and an instance adds tuning and wind."""

    vehicle: ClassVar[str]
    parameters: ClassVar[Mapping[str, Parameter]]  # by the model's name for each
    failsafes: ClassVar[tuple[Failsafe, ...]]  # the first is the default
    failsafe_parameter: ClassVar[str] = ""  # that sets the action on losing the link
    covered_actions: ClassVar[tuple[int, ...]] = ()  # its values whose flight the proof of a return includes
    return_parameter: ClassVar[str]  # the name under which users know the height of a return
    extra_commands: ClassVar[frozenset[Command]]  # that move this airframe, besides those that move all
    refused_commands: ClassVar[Mapping[Command, str]] = {}  # that this firmware lacks, each with the reason
    restores_speed: ClassVar[bool] = True  # whether a speed of -2 brings back the default
    action_seconds: ClassVar[Mapping[int, float]] = {}  # for which it stands still, by a camera's or a turn's command

    autopilot: Autopilot
    values: Mapping[str, float]  # of `parameters`
    wind: Triple  # where it varies, the strongest along the flight, which sets errors and limits
    given: frozenset[str]  # the keys of the values that the user gave
    grid: WindGrid | None = None
    other_failsafe: str = ""  # in words, a parameter of the user's that sets any other action

    @abstractmethod
    def fly(self, steps: Sequence[Step], home_altitude: float, ground: LandingHeight) -> tuple[Flight, list[Pad]]:
        """Flies the steps from a home above sea level. Also lists the feet of vertical take-offs and landings."""

    def changed_speeds(self, speeds: Speeds, item: int, kind: float, speed: float) -> Speeds:
        """Returns the speeds after an item that sets one. By default its kind is ignored."""
        return speeds._replace(level=speed)

    def as_flown(self, steps: list[Step]) -> list[Step]:
        """Returns a mission's steps with what this autopilot adds to them."""
        return steps

    @property
    def winds(self) -> Wind:
        """The wind at each place and time, for the kernels."""
        return Wind(
            *(self.grid or (np.reshape(self.wind, (1,) * 4 + (3,)) * 1.0, np.zeros(3), np.ones(3), np.zeros(1)))
        )

    def after(self, seconds: float) -> Self:
        """Returns the model for a flight that begins so much later."""
        return replace(self, grid=self.grid._replace(times=self.grid.times - seconds)) if self.grid else self

    def with_values(self, **values: float) -> Self:
        return replace(self, values={**self.values, **values})
