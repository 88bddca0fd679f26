"""Whether a mission's modelled flight fits the battery, with its failsafe from any point."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.messages import Argument
from navkit._utils.simplify import thin
from navkit._utils.validate import Floats
from navkit.autopilots.autopilot import Failsafe
from navkit.autopilots.copter import CopterModel
from navkit.autopilots.flight import Step
from navkit.autopilots.mission import Command
from navkit.autopilots.plane import PlaneModel
from navkit.checking.flown import FlownMission
from navkit.motion import Domain, Vehicle
from navkit.motion.energy import Battery, Consumption, StraightLegs
from navkit.motion.vehicle import Limits
from navkit.planning.battery import battery_in_words, shortfall
from navkit.planning.explain.forecast import outlasts_flow
from navkit.rules import Flow
from navkit.rules.obstacles import Obstacles
from navkit.vehicles import FixedWing, Hover

_RETURNS = 400  # moments from which a return is estimated, besides the end of each item
_STRAIGHT = 1.0  # metres within which a retraced flight counts as straight
_AT_SURFACE = -0.5  # metres above home


class MissionBattery(NamedTuple):
    battery: Battery
    row: int  # of the flight, from which the way back needs the most
    words: str  # a sentence, and if it does not fit also the limit and a remedy
    fits: bool


def mission_battery(
    flown: FlownMission,
    obstacles: Obstacles,
    vehicle: Vehicle,
    failsafe: Failsafe,
    flow: Flow | None,
    way_back: Floats | None = None,
) -> MissionBattery:
    """Measures a flight in `flow`, or else in its model's wind.

    One that does not end at a landing place, and whose failsafe does not bring it home, must also have enough for
    the cheapest way back that is known to be clear. `way_back` is one more of those.
    """
    site, model, last = flown.site, flown.model, len(flown.points) - 1
    flow = flow or (Flow(model.wind) if any(model.wind) else None)
    domain: Domain = "underwater" if model.vehicle == "sub" else "air"
    consumption = Consumption(vehicle, domain, flow, site.altitude - site.home[2])
    used = consumption.along(flown.flight.times, flown.points)
    times, row, back, until, way = flown.flight.times, last, 0.0, 0.0, "the way back"
    if failsafe == "return" and site.is_placed and flown.is_aloft.any():
        (row, back), way = _worst_return(flown, consumption, used), "a failsafe return"
    elif failsafe == "retrace" and flown.is_aloft.any():
        row, way = int(np.flatnonzero(flown.is_aloft)[-1]), "a failsafe that retraces it"
        back, until = consumption.by_way_of(_retraced(flown.points[: row + 1]), times[row])
    elif not _ends_at_landing_place(flown):
        ways = way_back, *_ways_back(flown, obstacles)
        back, until = min(consumption.by_way_of(each, times[-1]) for each in ways if each is not None)
    battery = Battery(float(used[-1]), float(max(used[-1], used[row] + back)), until)
    words = battery_in_words(battery, way)
    if not (lack := shortfall(vehicle, battery)):
        late = outlasts_flow(flow, until, f"The battery must allow for {way}, which")
        return MissionBattery(battery, row, late.message if late else f"It {words}.", late is None)
    remedy = "Cut it into flights with sorties"
    if battery.used > 1 - vehicle.reserve:
        row = int(np.searchsorted(used, 1 - vehicle.reserve))
    elif failsafe in ("return", "retrace") and _ends_at_landing_place(flown):
        remedy += f", or set the autopilot to fly on and give {Argument('failsafe', 'continue')}"
    words = f"The mission takes {flown.flight.duration:.1f} s as the autopilot flies it, and {words}. {lack} {remedy}."
    return MissionBattery(battery, row, words, False)


def vehicle_for(flown: FlownMission, battery: Hover) -> Vehicle:
    """Makes the vehicle of a mission from elsewhere, with another's battery. It cruises at its highest speed."""
    model = flown.model
    if isinstance(model, PlaneModel):
        airspeed = model.tuned_for(flown.steps).values["airspeed"]
        return FixedWing(airspeed=airspeed, endurance=battery.endurance, reserve=battery.reserve)
    speed = max(step.speeds.level for step in flown.steps) or model.values["speed"]
    return replace(battery, max_speed=speed).in_domain("underwater" if model.vehicle == "sub" else "air")


def _ends_at_landing_place(flown: FlownMission) -> bool:
    """Tells whether a flight ends on the ground, at the water's surface, or where it began."""
    if flown.model.vehicle == "sub" and flown.flight.positions[-1, 2] > _AT_SURFACE:
        return True
    has_ended = flown.steps[-1].command in (Command.LAND, Command.RETURN)
    return has_ended or math.dist(flown.points[0], flown.points[-1]) <= flown.balls[-1, 3]


def _ways_back(flown: FlownMission, obstacles: Obstacles) -> Iterator[Floats]:
    """Yields the flight backward, and the straight way to the top of its take-off if that is clear."""
    yield _retraced(flown.points)
    first = int(flown.is_aloft.argmax())
    if obstacles.first_touch(flown.balls[[-1, first]]) is None:
        yield np.vstack([flown.points[-1], _retraced(flown.points[: first + 1])])


def _retraced(points: Floats) -> Floats:
    corners: Floats = points[thin(points, {0, len(points) - 1}, tolerance=_STRAIGHT)[0]][::-1]
    return corners


def failsafe_ends(flown: FlownMission, failsafe: Failsafe, flow: Flow) -> float:
    """Estimates the seconds from the start to the latest end of a failsafe that flies home."""
    if failsafe == "return" and flown.site.is_placed and flown.is_aloft.any():
        rows, legs, limits, speed = _returns(flown)
        times = flown.flight.times[rows]
        for starts, ends in legs:
            times = times + StraightLegs.of(flow, starts, ends, limits, speed, times).taken
        return float(times.max())
    return 2 * float(flown.flight.times[flown.is_aloft].max(initial=0)) if failsafe == "retrace" else 0.0


def _returns(flown: FlownMission) -> tuple[NDArray[np.intp], list[tuple[Floats, Floats]], Limits, float]:
    """Returns rows of the flight, the straight legs of a return from each, and its limits and speed over the ground."""
    site, model, flight = flown.site, flown.model, flown.flight
    away = np.hypot(*flight.positions[:, :2].T)
    rows = np.flatnonzero(flown.is_aloft | (away > flown.balls[:, 3]) if model.vehicle == "copter" else flown.is_aloft)
    ends = rows[np.flatnonzero(np.diff(flight.items[rows]))]
    rows = np.unique(np.concatenate([rows[:: 1 + len(rows) // _RETURNS], ends, rows[-1:]]))
    points, home = flown.points[rows], np.tile(site.home, (len(rows), 1))
    if isinstance(model, PlaneModel):
        values = model.tuned_for(flown.steps).values
        limits = Limits(values["airspeed"], climb=values["climb"], descent=values["sink"])
        return rows, [(points, home + np.array([0, 0, max(values["return_height"], 0)]))], limits, math.inf
    assert isinstance(model, CopterModel)
    values = model.values
    levels = site.home[2] + model.return_levels(away[rows], points[:, 2] - site.home[2])
    top, over = (np.column_stack([each[:, :2], levels]) for each in (points, home))
    limits = Limits(model.top_airspeed, climb=values["climb"], descent=values["descent"])
    return rows, [(points, top), (top, over), (over, home)], limits, values.get("return_speed") or values["speed"]


def _worst_return(flown: FlownMission, consumption: Consumption, used: Floats) -> tuple[int, float]:
    """Returns the row from which a return leaves the least, by estimates, and its share as the model flies it."""
    site, model, flight = flown.site, flown.model, flown.flight
    rows, legs, limits, speed = _returns(flown)
    back = np.sum([consumption.straight(a, b, limits, speed, flight.times[rows]) for a, b in legs], axis=0)
    model = model.tuned_for(flown.steps) if isinstance(model, PlaneModel) else model
    row = max(int(rows[(used[rows] + back).argmax()]), 1)
    model = model.after(flight.times[row])
    step = next(step for step in flown.steps if step.item == flight.items[row])
    start = Step(step.item, Command.WAYPOINT, tuple((flown.points[row] - site.home).tolist()), (0,) * 4, step.speeds)
    steps, course = [start, start._replace(command=Command.RETURN)], flown.points[row] - flown.points[row - 1]
    if isinstance(model, PlaneModel):
        heading = math.atan2(course[1], course[0])
        home_run, braking = model.fly_as_tuned(steps, site.altitude, (math.cos(heading), math.sin(heading), 0.0)), 0.0
    else:  # the model's return begins at rest: stopping, and flying back to there, take this long
        assert isinstance(model, CopterModel)
        home_run = model.fly(steps, site.altitude, lambda _: 0.0)[0]
        braking = (
            1.5 * math.hypot(*course) / max(flight.times[row] - flight.times[row - 1], 1e-3) / model.values["accel"]
        )
    times = flight.times[row] + np.append(-braking, home_run.times)
    return row, float(consumption.along(times, site.home + home_run.positions[np.append(0, range(len(times) - 1))])[-1])
