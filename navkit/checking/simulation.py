"""A mission's flight by itself, without a map."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.messages import Argument
from navkit._utils.validate import Triple
from navkit.autopilots.flight import Flight
from navkit.autopilots.mission import Command, Frame, Mission, frame_of, has_position
from navkit.autopilots.registry import model_flying
from navkit.autopilots.steps import steps_of
from navkit.errors import InputError
from navkit.geometry import LatLon
from navkit.geometry.georeference import georeference
from navkit.readers.api import read_mission, with_vehicle
from navkit.readers.missions.parameters import read_parameters

Parameters: TypeAlias = Mapping[str, float] | str | os.PathLike[str]


def simulate(
    mission: Mission | str | os.PathLike[str],
    *,
    vehicle: str | None = None,
    parameters: Parameters | None = None,
    wind: ArrayLike | None = None,
) -> Flight:
    """Flies a mission in a model of its autopilot, over level ground.

    One that names no autopilot is ArduPilot's, unless its `parameters` are PX4's. Without a take-off, the flight
    starts at the first waypoint, along the first leg. It ends with the last item: an endless loiter is flown for one
    full circle at its height, and an endless jump is taken twice. A DJI mission without a home takes off under its
    first waypoint.

    `parameters` may have the names of older or newer releases. The flight depends only on these:

    - ArduCopter and ArduSub: `WPNAV_*`, `ATC_INPUT_TC`, `ANGLE_MAX`, `CIRCLE_*`, `RTL_*`, `FENCE_ALT_MAX` (which caps a
      return), `LAND_SPEED` and `LAND_ALT_LOW`.
    - ArduPlane: `NAVL1_*`, `AIRSPEED_*`, `ROLL_LIMIT_DEG`, `WP_RADIUS`, `WP_LOITER_RAD`, `TECS_CLMB_MAX`,
      `TECS_SINK_MAX`, `ALT_SLOPE_MIN`, `LAND_FLARE_*`, `RTL_ALTITUDE` and `RTL_RADIUS`.
    - PX4: the speeds, limits, radii and heights among `MPC_*`, `NPFG_*`, `FW_*`, `NAV_*` and `RTL_*`.

    A flight is simulated for at most 12 hours and 100,000 items. Altitudes above terrain need a map, and so `check`.

    Args:
        mission: A `Mission`, or its file.
        vehicle: "copter", "plane" or "sub", as for `read_mission`.
        parameters: The autopilot's parameters, by its names and in its units, or a ground station's file of them. By
            default they are stock.
        wind: The velocity of the air or the water: east, north and up, in metres a second.

    Raises:
        InputError: The vehicle is not known, or the flight of an item cannot be.

    Examples:
        >>> takeoff = nk.MissionItem(command=22, frame=3, alt=20)
        >>> waypoint = nk.MissionItem(command=16, frame=3, lat=47.5, lon=8.505, alt=20)
        >>> mission = nk.Mission(nk.LatLon(47.5, 8.5, 400), (takeoff, waypoint), vehicle="copter")
        >>> round(nk.simulate(mission).duration), round(nk.simulate(mission, parameters={"WPNAV_SPEED": 500}).duration)
        (60, 96)
    """
    if not isinstance(mission, Mission | str | os.PathLike):
        raise InputError(f"mission must be a Mission or its file, not {reprlib.repr(mission)}")
    mission = with_vehicle(mission if isinstance(mission, Mission) else read_mission(mission), vehicle)
    if mission.vehicle is None:
        raise InputError(f"the mission does not say what flies it: give {Argument('vehicle')} as copter, plane or sub")
    model = model_flying(mission, parameters_of(parameters), wind_of(wind))
    home = mission.home or takeoff_place(mission)
    if home is None and mission.aircraft:  # whose files have none
        first = next((item for item in mission.items if item.command in (Command.WAYPOINT, Command.SPLINE)), None)
        home = LatLon(first.lat, first.lon, 0) if first and frame_of(first) == Frame.HOME else None
    if home is None:
        raise InputError("the mission has no home to measure from, nor a take-off with a place")
    steps = steps_of(mission, model, georeference(None, home, "simulate"), np.zeros(3))
    return model.fly(steps, home.alt, lambda _: 0.0)[0]


def parameters_of(parameters: Parameters | None) -> dict[str, float]:
    """Returns the user's parameters as a dict with names in capitals, reading their file if need be."""
    if isinstance(parameters, str | os.PathLike):
        return read_parameters(parameters)
    if not isinstance(parameters, Mapping | None):
        raise InputError(f"parameters must be a dict or a file, not {reprlib.repr(parameters)}")
    return {str(name).upper(): value for name, value in (parameters or {}).items()}


def wind_of(wind: ArrayLike | None) -> Triple:
    return (0.0, 0.0, 0.0) if wind is None else validate.point(wind, "wind")


def takeoff_place(mission: Mission) -> LatLon | None:
    """Returns the place, at sea level, of the first take-off that has one."""
    first = next((item for item in mission.items if item.command == Command.TAKEOFF and has_position(item)), None)
    return None if first is None else LatLon(first.lat, first.lon, 0)
