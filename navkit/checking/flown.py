"""A mission as it is flown in a volume, and the room that each moment of it needs."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import wraps
from itertools import pairwise
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats, Triple
from navkit.autopilots.autopilot import FlightModel
from navkit.autopilots.flight import Flight, NotModelledError, Pad, Step, WindGrid
from navkit.autopilots.mission import Command, Mission
from navkit.autopilots.plane import PlaneModel
from navkit.autopilots.steps import steps_of
from navkit.checking.ground_contact import at_height
from navkit.checking.home import MissionSite
from navkit.checking.lines import flight_strays
from navkit.motion.lines import Stray
from navkit.motion.stops import Stop
from navkit.planning.margins import near_home
from navkit.rules import Flow
from navkit.rules.flow import strongest_at
from navkit.rules.obstacles import Obstacles
from navkit.vehicles.fixed_wing.runways import rested_on
from navkit.volume.ground_queries import column_radii, is_in_water

_Result = TypeVar("_Result")
_IN_COLUMN = 0.75  # metres aside: a multirotor arrives over its pad a little late
_AFLOAT = -0.3  # metres above home
_BENDING = 300.0  # metres: a shorter leg of steady course is straight on any map
_TERRAIN_LAG = {"copter": 0.5, "sub": 1.0, "plane": 3.0}  # seconds
_WALL = 2.5  # voxels or metres by which the ground does not change in one moment of flight
_ENDINGS = (Command.LAND, Command.RETURN, Command.LOITER_FOREVER)
_NAMES = {Command.TAKEOFF: "take-off in", Command.LAND: "landing in", Command.RETURN: "return to launch in"}


class GroundPhase(NamedTuple):
    """A take-off or a landing."""

    item: int
    point: Floats  # on the ground
    rows: NDArray[np.intp]


class FlownMission(NamedTuple):
    """A mission's modelled flight, placed in a volume. Its arrays have a row for each moment."""

    site: MissionSite
    mission: Mission
    model: FlightModel
    steps: list[Step]
    flight: Flight
    position_error: float
    points: Floats  # in the world
    error: Floats  # the flight's, with what the map adds
    balls: Floats  # that must be clear
    is_aloft: NDArray[np.bool_]  # false in a take-off, a landing, a dive or an ascent
    contacts: list[GroundPhase]
    stops: Mapping[int, Stop]  # of the route that it is made from, by the item that flies to each
    strays: list[Stray]  # from the `Line`s among those

    def name_at(self, row: int) -> str:
        """Names the part of the flight that a row is in."""
        item = int(self.flight.items[row])
        if item > len(self.mission.items):
            return "flight after the last item"
        return f"{_NAMES.get(Command(self.mission.items[item - 1].command), 'flight to')} item {item}"


def remembered(test: Callable[[FlownMission, Obstacles], _Result]) -> Callable[[FlownMission, Obstacles], _Result]:
    """Keeps a test's last answer for as long as the obstacles live, since fitting and proving ask it of one flight."""
    answers = WeakKeyDictionary[Obstacles, tuple[FlownMission, _Result]]()

    @wraps(test)
    def answer(flown: FlownMission, obstacles: Obstacles) -> _Result:
        if obstacles not in answers or answers[obstacles][0] is not flown:
            answers[obstacles] = flown, test(flown, obstacles)
        return answers[obstacles][1]

    return answer


def flown_at(
    site: MissionSite,
    mission: Mission,
    model: FlightModel,
    position_error: float,
    stops: Mapping[int, Stop] | None = None,
) -> FlownMission:
    """Flies a mission from a site, with what its autopilot does before the first item and after the last."""
    home, volume, radius = site.home, site.volume, site.radius
    steps = steps_of(mission, model, site.earth, home, volume.ground)
    if isinstance(model, PlaneModel):
        steps += _after_the_end(mission, steps, model.ending)
    elif model.vehicle == "sub" and site.is_placed and is_in_water(volume, (home[0], home[1], home[2] + _AFLOAT)):
        steps.insert(0, Step(steps[0].item, Command.WAYPOINT, (0.0, 0.0, 0.0), (1, 0, 0, 0), steps[0].speeds))
    model, flight, pads = _in_flow(site, model, steps)
    points, error = _on_map(site, model, steps, flight)
    balls = np.column_stack([points, radius + error + _position_errors(model, steps, flight, position_error)])
    contacts = _runways(site, steps, flight) if model.vehicle == "plane" else _pads(site, flight, pads)
    is_aloft = np.ones(len(points), bool)
    exact = _exact_items(steps)
    for item, point, rows in contacts:
        is_aloft[rows] = False
        if model.vehicle == "plane":
            balls[rows] = rested_on(volume, point, balls[rows])
        else:
            balls[rows] = in_column(site, point, balls[rows], bool(position_error) and item not in exact)
            is_aloft[rows[points[rows, 2].argmax()]] = True
    for step in steps:
        if model.vehicle == "sub" and step.point[2] > _AFLOAT:
            is_aloft &= np.hypot(*(flight.positions[:, :2] - step.point[:2]).T) > 2 * model.values["radius"]
    stops = stops or {}
    lines = stops, flight_strays(stops, points, flight.items, site.earth)
    return FlownMission(
        site, mission, model, steps, flight, position_error, points, error, balls, is_aloft, contacts, *lines
    )


def _in_flow(site: MissionSite, model: FlightModel, steps: list[Step]) -> tuple[FlightModel, Flight, list[Pad]]:
    """Flies the steps in the site's flow, and again if the model did not reckon with the strongest that they meet."""
    home, flow = site.home, site.flow

    def fly(model: FlightModel) -> tuple[FlightModel, Flight, list[Pad]]:
        return model, *model.fly(steps, site.altitude, lambda above: site.landing_z(home + above) - home[2])

    if flow is None or flow.velocity.ndim == 1:
        return fly(model)
    times = np.zeros(1) if flow.times is None else flow.times
    values = flow.velocity.reshape(
        len(times), *(flow.velocity.shape[-4:-1] if flow.velocity.ndim > 2 else (1, 1, 1)), 3
    )
    model, flight, pads = fly(
        replace(model, grid=WindGrid(values, flow.origin + flow.size / 2 - home, flow.size, times))
    )
    wind = strongest_met(flow, home + flight.positions, flight.times)
    return fly(replace(model, wind=wind)) if math.hypot(*wind) > math.hypot(*model.wind) else (model, flight, pads)


def strongest_met(flow: Flow, points: Floats, times: Floats) -> Triple:
    """Returns the strongest flow along a flight, from a sample in each second."""
    rows = np.flatnonzero(np.diff(times // 1, prepend=-1))
    return strongest_at(flow, points[rows], times[rows])


def _exact_items(steps: list[Step]) -> list[int]:
    """Lists the items that go by the place of arming and not by GNSS: the first take-off, and a return."""
    items = [step.item for step in steps if step.command == Command.RETURN]
    return [steps[0].item, *items] if steps[0].command == Command.TAKEOFF else items


def _position_errors(model: FlightModel, steps: list[Step], flight: Flight, whole: float) -> Floats:
    """Returns the error of position at each row. It is whole, except for a multirotor that leaves or returns home."""
    errors, away = np.full(len(flight.times), whole), np.hypot(*flight.positions[:, :2].T)
    if model.vehicle != "copter":
        return errors
    takes_off = steps[0].command == Command.TAKEOFF
    is_exact = np.isin(flight.items, _exact_items(steps))
    errors[is_exact] = near_home(whole, away[is_exact])
    onward = flight.items[~is_exact][:1]
    if takes_off and len(onward) and away[rows := flight.items == onward[0]][-1] > 2 * _IN_COLUMN:
        errors[rows] = np.maximum(near_home(whole, away[rows]), whole * np.minimum(away[rows] / away[rows][-1], 1))
    return errors


def in_column(site: MissionSite, pad: Floats, balls: Floats, is_inexact: bool) -> Floats:
    """Narrows the balls over a pad so that they clear its ground. A pad that `is_inexact` needs flatter ground."""
    top = at_height(pad, balls[:, 2].max())
    foot = site.contact.foot_under(top, site.home_under(top))[2]
    heights = np.maximum(balls[:, 2], foot)
    ground = site.contact.ground_under(top) if is_inexact else None
    radii = column_radii(site.volume, heights, foot, site.radius, balls[:, 3], ground)
    return np.column_stack([np.where((heights > foot)[:, None], balls[:, :2], pad[:2]), heights, radii])


def _after_the_end(mission: Mission, steps: list[Step], ending: Command) -> list[Step]:
    """Returns the step that a plane takes after its last item, if the mission has an open end."""
    jumps = (item for item in mission.items if item.command in (Command.JUMP, Command.JUMP_TO_TAG))
    if steps[-1].command in _ENDINGS or any(jump.params[1] == -1 for jump in jumps):
        return []
    return [Step(len(mission.items) + 1, ending, steps[-1].point, (0, 0, 0, 0), steps[-1].speeds)]


def _pads(site: MissionSite, flight: Flight, pads: list[Pad]) -> list[GroundPhase]:
    """Lists a multirotor's take-offs and landings."""
    phases = {}
    for item, point in pads:  # a jump may repeat one
        rows = np.flatnonzero(flight.items == item)
        is_near = np.hypot(*(flight.positions[rows, :2] - point[:2]).T) <= _IN_COLUMN
        phases[item, *point] = GroundPhase(item, site.home + point, rows[is_near])
    return list(phases.values())


def _runways(site: MissionSite, steps: list[Step], flight: Flight) -> list[GroundPhase]:
    """Lists a plane's take-off and its first landing."""
    ends = [(steps[0].item, site.home)] if steps[0].command == Command.TAKEOFF else []
    ends += [(step.item, site.home + step.point) for step in steps if step.command == Command.LAND][:1]
    return [GroundPhase(item, point, np.flatnonzero(flight.items == item)) for item, point in ends]


def _on_map(site: MissionSite, model: FlightModel, steps: list[Step], flight: Flight) -> tuple[Floats, Floats]:
    """Returns the world points and their error. The model's straight legs may bend on the map, or follow terrain."""
    points, error = site.home + flight.positions, flight.error.copy()
    by_item, before = {step.item: step for step in steps}, points[0]
    for first, end in pairwise([0, *(np.flatnonzero(np.diff(flight.items)) + 1).tolist(), len(points)]):
        step, rows = by_item[int(flight.items[first])], slice(first, end)
        after = np.where(np.isnan(step.point), points[end - 1], site.home + step.point)
        leg = (after - before)[:2]
        if step.follows_terrain or math.hypot(*leg) > _BENDING:
            shares = np.clip((points[rows, :2] - before[:2]) @ leg / max(leg @ leg, 1e-9), 0, 1)
            error[rows] += 4 * shares * (1 - shares) * site.earth.sags(np.array([before, after]))[0]
        if step.follows_terrain:
            ends, ground = site.volume.ground([before, after]), site.volume.ground(points[rows])
            if np.isnan(ground.sum() + ends.sum()):
                raise NotModelledError(step.item, "it follows the terrain where the map has none")
            if (np.abs(np.diff(ground)) > _WALL * max(site.volume.voxel_size, 1)).any():
                reason = "it follows the terrain over a wall, where the map cannot tell a roof from the ground"
                raise NotModelledError(step.item, f"{reason}: add a terrain, or use altitudes above home")
            points[rows, 2] += ground - ends[0] - shares * (ends[1] - ends[0])
            error[rows] += _terrain_error(model, flight.times[rows], points[rows, 2], flight.positions[rows, 2])
        before = after
    return points, error


def _terrain_error(model: FlightModel, times: Floats, wanted: Floats, straight: Floats) -> Floats:
    """Returns the error of following terrain late, and at limited rates. A plane also looks ahead, and climbs early."""
    climb, sink = model.values["climb"] * times, model.values.get("descent", model.values.get("sink", 0)) * times
    lowest, highest = np.minimum.accumulate(wanted - climb) + climb, np.maximum.accumulate(wanted + sink) - sink
    if model.vehicle == "plane":
        highest = np.maximum(highest, np.maximum.accumulate((wanted - climb)[::-1])[::-1] + climb)
    relief = wanted - straight
    late = relief - np.interp(times - _TERRAIN_LAG[model.vehicle], times, relief)
    error: Floats = np.maximum(np.maximum(wanted - lowest, highest - wanted), np.abs(late))
    return error
