"""Whether what an autopilot does on losing its link is clear, from anywhere along a mission."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from navkit._utils import validate
from navkit._utils.messages import Argument
from navkit._utils.simplify import thin
from navkit._utils.validate import Floats
from navkit.autopilots.autopilot import Failsafe, FlightModel
from navkit.autopilots.copter import CopterModel
from navkit.autopilots.dji import USUAL_CEILING
from navkit.autopilots.flight import Step
from navkit.autopilots.mission import Command
from navkit.autopilots.plane import PlaneModel, thinness_at
from navkit.checking.drift import mission_drift
from navkit.checking.findings import Finding, first_finding
from navkit.checking.flown import FlownMission, flown_at, in_column, remembered
from navkit.errors import InputError
from navkit.planning.margins import near_home
from navkit.rules.obstacles import Obstacles
from navkit.volume.ground_queries import SAME_PLACE, is_in_water

_STRIDE = 2  # rows of a multirotor's flight, between which it is straight to a centimetre, and nearly level
_SPAN, _MOST_TOUCHES = 32, 16  # chords whose returns are first tested as one, and how many such tests may fail
_SAG = 0.03  # metres between the flight and the chords that stand for it
_NEAR_HOME = 4.5  # metres, beyond which the error of position is whole
_PLANE_SECONDS = 2.0  # between the moments from which a plane's return is flown
_ASTERN = 0.1  # radians: with home so nearly behind it, a plane may turn either way
_GROWTH = 0.3  # metres by which a plane's return may part from its neighbours' for each metre
LEAST = "least"
RAISES = 3  # of a return height to the least safe: a plane's is proved for more than one flight
_HEADROOM = 50.0  # metres over the map's top, up to which a safe height is sought
_BOUNDS = "the edge of the bounds"


class Touch(NamedTuple):
    """The first row of a flight from which a failsafe meets something."""

    row: int
    name: str  # of what is in the way
    where: str = ""  # words that follow the name


# Takes the height of the returns, and whether the climb, the descent and the bounds count too. Without those, a higher
# return is no worse in the open, so the least safe height can be found by bisection.
_ReturnTest = Callable[[float, bool], Touch | None]


def checked_failsafe(failsafe: Failsafe | None, model: FlightModel) -> Failsafe:
    """Returns the failsafe, if the vehicle has it. By default it is the stock one, unless parameters deny that."""
    if failsafe is None and model.other_failsafe:
        raise InputError(
            f"{model.other_failsafe} in the parameters, so the vehicle may not return home on losing its link: "
            f"give what it will do as {Argument('failsafe')}, or set it to return"
        )
    chosen = validate.choice(model.failsafes[0] if failsafe is None else failsafe, "failsafe", get_args(Failsafe))
    if chosen not in model.failsafes:
        choices = " or ".join(map(repr, model.failsafes))
        raise InputError(f"a {model.vehicle} has no {Argument('failsafe', chosen)}: use {choices}")
    return chosen


def failsafe_finding(flown: FlownMission, obstacles: Obstacles, failsafe: Failsafe) -> Finding | None:
    """Finds where the failsafe is not proved clear. To continue or to retrace keeps to the proved flight."""
    returns = failsafe == "return" or any(step.command == Command.RETURN for step in flown.steps)
    if returns and flown.mission.rally_points:
        return Finding(0, "A return may go to a rally point", "Check a copy without them, and each way to one.", True)
    if finding := _other_ending(flown, obstacles):
        return finding
    if failsafe == "continue" or not flown.is_aloft.any():
        return None
    if flown.model.vehicle != "plane" and (touch := braking_touch(flown, obstacles)):
        text = f"A failsafe that stops the {flown.name_at(touch.row)} is not proved clear of {touch.name}"
        return Finding(touch.row, text, f"Stop at that corner, or use {Argument('failsafe', 'continue')}.")
    if failsafe == "land":
        return (
            _surfacing(flown, obstacles)
            if flown.model.vehicle == "sub"
            else _landing(flown, obstacles, _rows_aloft(flown))
        )
    return _return(flown, obstacles) if failsafe == "return" else None


def _other_ending(flown: FlownMission, obstacles: Obstacles) -> Finding | None:
    """Finds a fault in the other ways in which the return that ends a mission may be flown."""
    if flown.steps[-1].command == Command.RETURN and isinstance(flown.model, CopterModel):
        for model in flown.model.other_returns:
            if finding := first_finding(flown_at(flown.site, flown.mission, model, flown.position_error), obstacles):
                return finding._replace(row=int(np.argmax(flown.flight.items == flown.steps[-1].item)))
    return None


def checked_return_height(height: object) -> tuple[float | None, bool]:
    """Returns the height that was stated, and whether the user will set whichever is found to be the least safe."""
    if isinstance(height, str):
        if height != LEAST:
            raise InputError(f"return_height must be metres or {LEAST!r}, not {height!r}")
        return None, True
    return None if height is None else validate.not_negative(height, "return_height"), False


def least_return_height(flown: FlownMission, obstacles: Obstacles, heights: range) -> int | None:
    """Returns the least of these heights at which a multirotor's returns pass over everything, if there is one."""
    assert isinstance(flown.model, CopterModel)
    if not flown.is_aloft.any():
        return None
    touch_at = _copter_return_test(flown, [*flown.model.other_returns, flown.model][0], obstacles)
    index = touch_at(heights[0], False) and bisect_left(heights, True, key=lambda up: touch_at(up, False) is None)
    return next(iter(heights[index or 0 :]), None)


@remembered
def braking_touch(flown: FlownMission, obstacles: Obstacles) -> Touch | None:
    """Finds where a stop would touch. It brakes straight on, even in a corner, and may use the margin for position."""
    rows = _rows_aloft(flown)
    velocities = np.gradient(flown.flight.positions, flown.flight.times, axis=0)[rows]
    speeds = np.linalg.norm(velocities, axis=1, keepdims=True)
    stops = flown.points[rows] + velocities * speeds / (2 * flown.model.values["accel"])
    balls = np.column_stack([stops, flown.site.radius + flown.flight.error[rows]])
    touch = obstacles.first_touch(balls)
    return touch and Touch(int(rows[touch[0]]), touch[1])


def return_tracks(flown: FlownMission) -> list[Floats]:
    """Returns triples of points in plan view, whose convex hulls hold all returns."""
    if not (flown.is_aloft.any() and flown.site.is_placed):
        return []
    if isinstance(flown.model, PlaneModel):
        returns = _plane_returns(flown, flown.model, (0, flown.flight.duration), _PLANE_SECONDS)
        tracks = (balls[::10, :2] for _, balls in returns)
        return [np.stack([track[:-1], track[1:], track[1:]], axis=1) for track in tracks]
    points = flown.points[_rows_aloft(flown)]
    points = points[thin(points, {0, len(points) - 1}, tolerance=_SAG)[0], :2]
    return [np.stack([points, np.roll(points, -1, axis=0), 0 * points + flown.site.home[:2]], axis=1)[:-1]]


def _rows_aloft(flown: FlownMission) -> NDArray[np.intp]:
    """Samples the rows outside take-offs and landings."""
    rows = np.flatnonzero(flown.is_aloft)
    return np.append(rows[::_STRIDE], rows[-1])


def _return(flown: FlownMission, obstacles: Obstacles) -> Finding | None:
    """Finds where a return to launch is not clear, and the least height at which all would be."""
    site, model, height = flown.site, flown.model, flown.model.values["return_height"]
    if not site.is_placed or not site.is_on_map(site.home):
        remedy = f"Give {Argument('home', is_noun=True)} on the map, or another failsafe."
        return Finding(0, "A failsafe return cannot be proved, since home is not on the map", remedy, is_unproved=True)
    if model.values.get("return_over_terrain"):
        return Finding(0, "A return above terrain is not modelled", "Set RTL_ALT_TYPE to 0, or another failsafe.", True)
    if isinstance(model, PlaneModel):
        touch_at = _plane_return_test(flown, model, obstacles)
    else:
        assert isinstance(model, CopterModel)
        touch_at = _first_of([_copter_return_test(flown, each, obstacles) for each in (*model.other_returns, model)])
    if (touch := touch_at(height, True)) is None:
        rows = _rows_aloft(flown)
        away = np.hypot(*flown.flight.positions[rows, :2].T)
        rows = rows[(away > SAME_PLACE) & (away < model.values.get("lands_within", 0))]
        return _landing(flown, obstacles, rows) if len(rows) else None
    lowest = max(math.ceil(model.parameters["return_height"].least), 1)
    heights = range(lowest, math.ceil(site.volume.bounds[1, 2] - site.home[2] + _HEADROOM))
    is_high_enough = touch.name == _BOUNDS and touch_at(height, False) is None
    least = (
        height if is_high_enough else lowest + bisect_left(heights, True, key=lambda up: touch_at(up, False) is None)
    )
    instead = "retrace" if "retrace" in model.failsafes else "continue"
    other = f"If the autopilot is set to do otherwise, say so, as with {Argument('failsafe', instead)}."
    rest = touch_at(least, True) if least in heights and not is_high_enough else touch
    if rest and rest.name == _BOUNDS:
        higher = "" if is_high_enough else f"a height of {least} m, and "
        remedy = f"It needs {higher}a map with wider bounds. {other}"
    elif rest is None:
        setting = f"set {model.autopilot.title}'s {return_setting(model, least)}"
        if flown.mission.aircraft and least > USUAL_CEILING:
            setting += ", raise its maximum altitude to that,"
        remedy = f"The least safe height is {least} m: {setting} and give {Argument('return_height', least)}. {other}"
    else:
        if "hover" in model.failsafes:  # which every multirotor has, and which needs no battery for a way back
            other = f"Set the autopilot to hover on losing its link, and give {Argument('failsafe', 'hover')}."
        remedy = f"No height is safe from {rest.name}{rest.where}. {other}"
        if (
            0
            < math.dist(flown.points[rest.row, :2], site.home[:2])
            < (near := model.values.get("keeps_height_within", 0))
        ):
            remedy = f"Within {near:g} m of home it may return without climbing: move home away, or fly higher. {other}"
    is_fence = any(rule.is_fence and rule.name == touch.name for layer in obstacles.solids for rule in layer.barriers)
    name = f"{touch.name}{touch.where}, a fence" if is_fence else touch.name + touch.where
    subject = f"A failsafe return at {height:g} m above home"
    text = f"{subject} is not proved clear of {name}, from the {flown.name_at(touch.row)}"
    return Finding(touch.row, text, remedy, is_unproved=touch.name == _BOUNDS, safe_height=None if rest else least)


def return_setting(model: FlightModel, height: float) -> str:
    """Names the parameter for a return height, and its value in the autopilot's unit."""
    unit = model.parameters["return_height"].names.get(model.return_parameter, 1)
    return f"{model.return_parameter} to {height / unit:.0f}"


def _first_of(tests: list[_ReturnTest]) -> _ReturnTest:
    """Joins the tests of the ways to return. The first climbs, and so alone tells which height is safe."""
    return lambda up, is_whole: next(
        filter(None, (test(up, is_whole) for test in tests[: None if is_whole else 1])), None
    )


def _copter_return_test(flown: FlownMission, model: CopterModel, obstacles: Obstacles) -> _ReturnTest:
    """Makes the test of a multirotor's returns, as prisms between the flight and home."""
    site, home = flown.site, flown.site.home
    speed = model.values.get("return_speed") or model.values["speed"]
    level_radius, climb_radius = site.radius + model.error_at(speed), site.radius + model.error_at(3)
    at_home = float(near_home(flown.position_error, 0))
    # It may also return from a landing or a take-off that is not at home.
    columns = [phase.rows[::_STRIDE] for phase in flown.contacts if not site.is_home(phase.point)]
    rows = np.sort(np.concatenate([_rows_aloft(flown), *columns]))
    points, radii = flown.balls[rows, :3], flown.balls[rows, 3]
    offsets = points[:, :2] - home[:2]
    away = np.hypot(*offsets.T)
    marks = np.union1d(np.arange(0, len(rows), _SPAN), len(rows) - 1)
    strays = np.hypot(*(each - np.interp(np.arange(len(rows)), marks, each[marks]) for each in offsets.T))
    widest = max(level_radius, climb_radius) + flown.position_error + np.maximum.reduceat(strays, marks[:-1])

    def doubtful(low: Floats, high: Floats, is_whole: bool) -> NDArray[np.intp]:
        """Lists the chords of the spans that touch as one prism, which holds all of their own."""
        ends, top = points[marks], np.maximum.reduceat(high, marks[:-1])
        tables = [_prisms(ends, 0 * ends + home, np.minimum.reduceat(low, marks[:-1]), top, widest)]
        if is_whole:
            tables.append(_prisms(ends, ends, np.minimum.reduceat(points[:, 2], marks[:-1]), top, widest))
        is_doubtful = np.any([_may_touch(obstacles, table) for table in tables], axis=0)
        return np.flatnonzero(np.repeat(is_doubtful, np.diff(marks)))

    def touch_among(
        some: NDArray[np.intp], is_chord: NDArray[np.bool_], low: Floats, high: Floats, is_whole: bool
    ) -> Touch | None:
        """Tests the returns from the chords between some of the points."""
        outer, far, own = points[some], away[some], radii[some]
        inner = home[:2] + offsets[some] * (np.minimum(far, _NEAR_HOME) / np.maximum(far, 1e-9))[:, None]
        is_far = np.maximum(far[:-1], far[1:]) > _NEAR_HOME
        parts = [
            (_prisms(outer, inner, low, high, level_radius + flown.position_error), is_chord & is_far),
            (_prisms(inner, 0 * inner + home[:2], low, high, level_radius + at_home), is_chord),
        ]
        if is_whole:
            bottom = np.maximum(outer[:-1, 2], outer[1:, 2])
            radius = np.minimum(np.minimum(own[:-1], own[1:]), climb_radius + flown.position_error) - _SAG
            parts.append((_prisms(outer, outer, bottom, high, radius), is_chord & (high > bottom + _SAG)))
        for prisms, counts in parts:
            if touch := obstacles.first_touching_prism(prisms[counts]):
                return Touch(int(rows[some[:-1]][counts][touch[0]]), touch[1])
        return None

    def touch_at(height: float, is_whole: bool) -> Touch | None:
        levels = home[2] + model.with_values(return_height=height).return_levels(away, points[:, 2] - home[2])
        low, high = np.minimum(levels[:-1], levels[1:]), np.maximum(levels[:-1], levels[1:])
        chords = doubtful(low, high, is_whole)
        some = np.union1d(chords, chords + 1)
        if found := touch_among(some, np.isin(some[:-1], chords), low[some[:-1]], high[some[:-1]], is_whole):
            return found
        column = np.linspace([*home, climb_radius + at_home], [*home[:2], high.max(), climb_radius + at_home], 400)
        touch = obstacles.first_touch(in_column(site, home, column, False)) if is_whole else None
        return touch and Touch(int(rows[high.argmax()]), touch[1], " over home")

    return touch_at


def _may_touch(obstacles: Obstacles, prisms: Floats) -> NDArray[np.bool_]:
    """Marks the prisms that touch. After a few of those it marks all the rest."""
    may_touch, first = np.ones(len(prisms), bool), 0
    for _ in range(_MOST_TOUCHES):
        if (touch := obstacles.first_touching_prism(prisms[first:])) is None:
            may_touch[first:] = False
            break
        row = first + touch[0]
        # The obstacles are tested group by group, so an earlier prism may touch a later group.
        may_touch[first:row] = obstacles.first_touching_prism(prisms[first:row]) is not None
        first = row + 1
    return may_touch


def _prisms(near: Floats, far: Floats, low: Floats, high: Floats, radius: Floats | float) -> Floats:
    """Makes a prism between each chord of one line and the same chord of another."""
    corners = near[:-1, :2], near[1:, :2], far[1:, :2], far[:-1, :2]
    return np.column_stack([*corners, low, high, np.broadcast_to(radius, low.shape)])


def _plane_return_test(flown: FlownMission, model: PlaneModel, obstacles: Obstacles) -> _ReturnTest:
    """Makes the test of a plane's returns, each of which is flown in the model."""
    low, high = flown.site.volume.bounds[:, :2]

    def touch_in(model: PlaneModel, span: tuple[float, float], seconds: float, is_whole: bool) -> Touch | None:
        """Tests the returns that begin in a span of time. Where a wide one touches, it is split into finer ones."""
        is_coarse = seconds > _PLANE_SECONDS
        for row, balls in _plane_returns(flown, model, span, seconds):
            reach = balls[:, 3:] if is_coarse else 0
            leaves = is_whole and ((balls[:, :2] - reach < low) | (balls[:, :2] + reach > high)).any()
            if (touch := obstacles.first_touch(balls)) and seconds < _PLANE_SECONDS:
                return Touch(row, touch[1])
            if touch or (leaves and is_coarse):
                about = flown.flight.times[row] - seconds / 2, flown.flight.times[row] + seconds / 2
                if finer := touch_in(model, about, seconds / 4, is_whole and is_coarse):
                    return finer
            if leaves and not is_coarse:
                return Touch(row, _BOUNDS)
        return None

    whole, seconds = (0.0, flown.flight.duration), 16 * _PLANE_SECONDS
    return lambda height, is_whole: touch_in(model.with_values(return_height=height), whole, seconds, is_whole)


def _plane_returns(
    flown: FlownMission, model: PlaneModel, span: tuple[float, float], seconds: float
) -> Iterator[tuple[int, Floats]]:
    """Yields the first row and the balls of returns that begin `seconds` apart, each wide enough for those between."""
    site, aloft = flown.site, 1 + np.flatnonzero(flown.is_aloft[1:])
    moments = np.arange(span[0] + seconds / 2, span[1] + seconds / 2, seconds)
    rows = aloft[np.unique(np.searchsorted(flown.flight.times[aloft], moments).clip(0, len(aloft) - 1))]
    speeds, model = {step.item: step.speeds for step in flown.steps}, model.tuned_for(flown.steps)
    airspeed = model.values["airspeed"]
    is_coarse, wind = seconds > _PLANE_SECONDS, math.hypot(*model.wind)
    for row in rows.tolist():
        place, item = flown.points[row] - site.home, int(flown.flight.items[row])
        start = Step(item, Command.WAYPOINT, tuple(place.tolist()), (0,) * 4, speeds[item])
        steps = [start, start._replace(command=Command.RETURN)]
        heading = math.atan2(*(flown.points[row] - flown.points[row - 1])[1::-1])
        outward = math.atan2(place[1], place[0])
        is_astern = abs(math.remainder(heading - outward, math.tau)) < _ASTERN
        for bearing in (outward - _ASTERN, outward + _ASTERN) if is_astern and not is_coarse else (heading,):
            course = math.cos(bearing), math.sin(bearing), 0.0
            flight = model.after(flown.flight.times[row]).fly_as_tuned(steps, site.altitude, course)
            radii = site.radius + flown.position_error + flight.error
            if is_coarse:  # the others may also turn the other way
                speed = max(speeds[item].level, airspeed) * thinness_at(site.altitude + place[2])
                radii += seconds / 2 * (speed + wind) + model.turn_width(speed)
            else:
                parted = flown.balls[row, 3] + _GROWTH * airspeed * flight.times
                radii = np.minimum(radii + seconds / 2 * airspeed, parted)
            yield row, np.column_stack([site.home + flight.positions, radii])


def _landing(flown: FlownMission, obstacles: Obstacles, rows: NDArray[np.intp]) -> Finding | None:
    """Finds where the ground below these rows of the flight is unknown, under water or fenced off."""
    volume = flown.site.volume
    points = np.clip(flown.points[rows], *volume.bounds)
    points[:, 2] -= volume.raycast(points, (0, 0, -1))
    for row, (x, y, z) in zip(rows.tolist(), points.tolist(), strict=True):
        if math.isinf(z) or is_in_water(volume, (x, y, z)):
            place = "where no ground is known" if math.isinf(z) else "in the water"
            text = f"A failsafe landing from the {flown.name_at(row)} would come down {place}"
            return Finding(row, text, "Give another failsafe.", is_unproved=math.isinf(z))
    radius, tops = flown.site.radius, flown.points[rows[1:], 2]
    feet = np.minimum(np.maximum(points[:-1, 2], points[1:, 2]) + radius + volume.voxel_size, tops)
    if touch := obstacles.first_touching_prism(_prisms(points, points, feet, tops, radius), obstacles.solids[1:]):
        text = f"A failsafe landing from the {flown.name_at(row := int(rows[touch[0]]))} would enter {touch[1]}"
        return Finding(row, text, "Give another failsafe.")
    return None


def _surfacing(flown: FlownMission, obstacles: Obstacles) -> Finding | None:
    """Finds where a submarine's way straight up to the surface is not clear."""
    rows = _rows_aloft(flown)
    points, radii = flown.points[rows], flown.balls[rows, 3]
    bottom, radius = np.maximum(points[:-1, 2], points[1:, 2]), np.minimum(radii[:-1], radii[1:]) - _SAG
    touch = obstacles.first_touching_prism(_prisms(points, points, bottom, 0 * bottom + flown.site.home[2], radius))
    if touch is None:
        fault = mission_drift(flown, obstacles, surfaces=True)
        return Finding(*fault[:2], "Give another failsafe.") if fault else None
    row = int(rows[touch[0]])
    text = f"A failsafe ascent from the {flown.name_at(row)} is not proved clear of {touch[1]}"
    return Finding(row, text, "Give another failsafe.")
