"""The table of autopilots, and the choice of a flight model from it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from navkit._utils import validate
from navkit._utils.messages import Argument
from navkit._utils.validate import Triple
from navkit.autopilots.aircraft import Aircraft
from navkit.autopilots.ardupilot import ARDUPILOT
from navkit.autopilots.autopilot import Autopilot, FlightModel
from navkit.autopilots.dji import DJI
from navkit.autopilots.mission import Mission
from navkit.autopilots.px4 import PX4
from navkit.errors import InputError

AUTOPILOTS = {autopilot.name: autopilot for autopilot in (ARDUPILOT, PX4, DJI)}
AutopilotName = Literal["ardupilot", "px4", "dji"]  # for type checkers, and for the keys of a job file


def autopilot_named(name: str | None) -> Autopilot:
    """Looks an autopilot up in the table. A mission that names none is ArduPilot's."""
    return AUTOPILOTS[validate.choice(name, "autopilot", AUTOPILOTS)] if name else ARDUPILOT


def model_flying(
    mission: Mission, parameters: Mapping[str, float], wind: Triple, return_height: float | None = None
) -> FlightModel:
    """Makes the model that flies a mission. A return height that its file holds is the one that is flown."""
    own, aircraft = mission.return_height, mission.aircraft
    if None not in (own, return_height) and own != return_height and aircraft and aircraft.app.holds_return_height:
        given = Argument("return_height", return_height)
        raise InputError(f"the mission sets a return height of {own:g} m: change it there, or leave {given} out")
    height = own if return_height is None else return_height
    return model_of(mission.autopilot, mission.vehicle or "copter", parameters, wind, height, aircraft)


def model_of(
    name: str | None,
    vehicle: str,
    parameters: Mapping[str, float],
    wind: Triple,
    return_height: float | None = None,
    aircraft: Aircraft | None = None,
) -> FlightModel:
    """Makes an autopilot's model of an airframe. Without a name, the parameters may tell which autopilot it is."""
    autopilot = autopilot_named(name)
    if (autopilot is DJI) != bool(aircraft):
        raise InputError("DJI aircraft fly the missions of a .kmz or of Litchi's .csv, and no other autopilot does")
    if aircraft:
        autopilot = replace(DJI, title=aircraft.app.title)
        if parameters:
            raise InputError(f"DJI aircraft have no {Argument('parameters', is_noun=True)}: leave them out")
    if not name:
        foreign = parameters.keys() - autopilot.parameter_names(vehicle)
        autopilot = next(
            (other for other in AUTOPILOTS.values() if other.parameter_names(vehicle) & foreign), autopilot
        )
    if (model := autopilot.models.get(vehicle)) is None:
        raise InputError(f"navkit has no model of a {vehicle} under {autopilot.title}")
    given = frozenset(key for key, parameter in model.parameters.items() if parameters.keys() & parameter.names)
    known = (other.parameter_names(airframe) for other in AUTOPILOTS.values() for airframe in other.models)
    if not given and any(parameters.keys() & names for names in known):
        example = next(spelling for parameter in model.parameters.values() for spelling in parameter.names)
        raise InputError(
            f"none of the parameters is one that the flight of a {vehicle} under {autopilot.title} "
            f"depends on, such as {example}: check that they are this vehicle's"
        )
    values = {key: parameter.value_in(parameters) for key, parameter in model.parameters.items()}
    if aircraft:
        values["max_wind"] = aircraft.app.max_wind
    if return_height is not None:
        if "return_height" in given and not math.isclose(values["return_height"], return_height):
            raise InputError(
                f"return_height is {return_height:g} m, and the parameters say {values['return_height']:g} m: keep one"
            )
        values["return_height"] = return_height
    key, other = model.failsafe_parameter, ""
    if key in parameters and (action := validate.number(parameters[key], key)) not in model.covered_actions:
        other = f"{key} is {action:g}"
    return model(autopilot, values, wind, given, other_failsafe=other)
