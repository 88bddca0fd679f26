"""The returns to launch from all along a flight, and what they meet.

A return keeps every hard rule except the lower limit of a height band.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.simplify import thin
from navkit._utils.validate import Floats
from navkit.autopilots.copter import CopterModel
from navkit.autopilots.flight import Step
from navkit.autopilots.mission import Command
from navkit.autopilots.plane import PlaneModel, thinness_at
from navkit.checking.findings import LAG
from navkit.checking.flown import FlownMission, in_column
from navkit.checking.tethers import excursion_fault
from navkit.planning.margins import near_home
from navkit.rules.obstacles import Obstacles

_STRIDE = 2  # rows of a multirotor's flight, between which it is straight to a centimetre, and nearly level
_SPAN, _MOST_TOUCHES = 32, 16  # chords whose returns are first tested as one, and how many such tests may fail
SAG = 0.03  # metres between the flight and the chords that stand for it
_NEAR_HOME = 4.5  # metres, beyond which the error of position is whole
_PLANE_SECONDS = 2.0  # between the moments from which a plane's return is flown
_ASTERN = 0.1  # radians: with home so nearly behind it, a plane may turn either way
_GROWTH = 0.3  # metres by which a plane's return may part from its neighbours' for each metre
_HAIR = 1e-3  # metres: a return may be level with a limit
BOUNDS = "the edge of the bounds"


class Touch(NamedTuple):
    """The first row of a flight from which a failsafe meets something."""

    row: int
    name: str  # of what is in the way
    where: str = ""  # words that follow the name


# Takes the height of the returns, and whether the climb, the descent and the bounds count too. Without those, a higher
# return is no worse in the open, so the least safe height can be found by bisection.
ReturnTest = Callable[[float, bool], Touch | None]


def return_tracks(flown: FlownMission) -> list[Floats]:
    """Returns triples of points in plan view, whose convex hulls hold all returns."""
    if not (flown.is_aloft.any() and flown.site.is_placed):
        return []
    if isinstance(flown.model, PlaneModel):
        returns = _plane_returns(flown, flown.model, (0, flown.flight.duration), _PLANE_SECONDS)
        tracks = (balls[::10, :2] for _, balls, _ in returns)
        return [np.stack([track[:-1], track[1:], track[1:]], axis=1) for track in tracks]
    points = flown.points[rows_aloft(flown)]
    points = points[thin(points, {0, len(points) - 1}, tolerance=SAG)[0], :2]
    return [np.stack([points, np.roll(points, -1, axis=0), 0 * points + flown.site.home[:2]], axis=1)[:-1]]


def rows_aloft(flown: FlownMission) -> NDArray[np.intp]:
    """Samples the rows outside take-offs and landings."""
    rows = np.flatnonzero(flown.is_aloft)
    return np.append(rows[::_STRIDE], rows[-1])


def _copter_starts(flown: FlownMission) -> NDArray[np.intp]:
    """Samples the rows from which a multirotor may return. Those include a landing or a take-off away from home."""
    columns = [phase.rows[::_STRIDE] for phase in flown.contacts if not flown.site.is_home(phase.point)]
    return np.sort(np.concatenate([rows_aloft(flown), *columns]))


def return_test(flown: FlownMission, obstacles: Obstacles) -> ReturnTest:
    """Makes the test against solids. Of a multirotor's ways the first climbs, and alone tells which height is safe."""
    if isinstance(model := flown.model, PlaneModel):
        return _plane_return_test(flown, model, obstacles)
    assert isinstance(model, CopterModel)
    tests = [copter_return_test(flown, each, obstacles) for each in (*model.other_returns, model)]
    return lambda up, is_whole: next(
        filter(None, (test(up, is_whole) for test in tests[: None if is_whole else 1])), None
    )


def beyond_limits(flown: FlownMission, obstacles: Obstacles, height: float) -> Touch | None:
    """Finds where a return at some height breaks a rule that holds for the vehicle's centre, or a tether."""
    model = flown.model.with_values(return_height=height)
    if isinstance(model, PlaneModel):
        return _plane_beyond_limits(flown, model, obstacles)
    assert isinstance(model, CopterModel)
    touches = (_copter_beyond_limits(flown, each, obstacles) for each in (*model.other_returns, model))
    return next(filter(None, touches), None)


def _copter_beyond_limits(flown: FlownMission, model: CopterModel, obstacles: Obstacles) -> Touch | None:
    if not (obstacles.limits or obstacles.tethers):
        return None
    home, rows = flown.site.home, _copter_starts(flown)
    points, homes = flown.points[rows], np.tile(home, (len(rows), 1))
    away, heights = np.hypot(*(points - home)[:, :2].T), points[:, 2] - home[2]
    # The flight's own height keeps its tolerance, and the height that is set gets none.
    levels = home[2] + model.return_levels(away, heights - LAG) - _HAIR
    low, high = np.minimum(levels[:-1], levels[1:]), np.maximum(levels[:-1], levels[1:])
    bottom = np.maximum(points[:-1, 2], points[1:, 2])
    for table in prisms(points, homes, low, high, 0), prisms(points, points, np.minimum(bottom, high), high, 0):
        if touch := obstacles.first_beyond_return_limits(table):
            return Touch(int(rows[touch[0]]), touch[1])
    levels = home[2] + model.return_levels(away, heights)
    tops = [np.column_stack([each[:, :2], levels]) for each in (points, homes)]
    fault = excursion_fault(flown, obstacles, rows, np.stack([*tops, homes], axis=1))
    return fault and Touch(*fault)


def _plane_beyond_limits(flown: FlownMission, model: PlaneModel, obstacles: Obstacles) -> Touch | None:
    if obstacles.tethers:  # it circles over home without end
        return Touch(int(flown.is_aloft.argmax()), obstacles.tethers[0].name)

    def touch_in(span: tuple[float, float], seconds: float) -> Touch | None:
        """Tests a level strip along each return, which is wide enough for the returns between."""
        for row, balls, spread in _plane_returns(flown, model, span, seconds):
            track, heights = balls[:, :2], balls[:, 2] - LAG
            courses = np.arctan2(*np.gradient(track, axis=0).T[::-1])
            aside = spread[:, None] * np.column_stack([-np.sin(courses), np.cos(courses)])
            low, high = np.minimum(heights[:-1], heights[1:]), np.maximum(heights[:-1], heights[1:])
            if touch := obstacles.first_beyond_return_limits(prisms(track + aside, track - aside, low, high, 0)):
                if seconds < _PLANE_SECONDS:
                    return Touch(row, touch[1])
                time = flown.flight.times[row]
                if finer := touch_in((time - seconds / 2, time + seconds / 2), seconds / 4):
                    return finer
        return None

    return touch_in((0.0, flown.flight.duration), _PLANE_SECONDS) if obstacles.return_limits else None


def copter_return_test(flown: FlownMission, model: CopterModel, obstacles: Obstacles) -> ReturnTest:
    """Makes the test of a multirotor's returns, as prisms between the flight and home."""
    site, home = flown.site, flown.site.home
    speed = model.values.get("return_speed") or model.values["speed"]
    level_radius, climb_radius = site.radius + model.error_at(speed), site.radius + model.error_at(3)
    at_home = float(near_home(flown.position_error, 0))
    rows = _copter_starts(flown)
    points, radii = flown.balls[rows, :3], flown.balls[rows, 3]
    offsets = points[:, :2] - home[:2]
    away = np.hypot(*offsets.T)
    marks = np.union1d(np.arange(0, len(rows), _SPAN), len(rows) - 1)
    strays = np.hypot(*(each - np.interp(np.arange(len(rows)), marks, each[marks]) for each in offsets.T))
    widest = max(level_radius, climb_radius) + flown.position_error + np.maximum.reduceat(strays, marks[:-1])

    def doubtful(low: Floats, high: Floats, is_whole: bool) -> NDArray[np.intp]:
        """Lists the chords of the spans that touch as one prism, which holds all of their own."""
        ends, top = points[marks], np.maximum.reduceat(high, marks[:-1])
        tables = [prisms(ends, 0 * ends + home, np.minimum.reduceat(low, marks[:-1]), top, widest)]
        if is_whole:
            tables.append(prisms(ends, ends, np.minimum.reduceat(points[:, 2], marks[:-1]), top, widest))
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
            (prisms(outer, inner, low, high, level_radius + flown.position_error), is_chord & is_far),
            (prisms(inner, 0 * inner + home[:2], low, high, level_radius + at_home), is_chord),
        ]
        if is_whole:
            bottom = np.maximum(outer[:-1, 2], outer[1:, 2])
            radius = np.minimum(np.minimum(own[:-1], own[1:]), climb_radius + flown.position_error) - SAG
            parts.append((prisms(outer, outer, bottom, high, radius), is_chord & (high > bottom + SAG)))
        for table, counts in parts:
            if touch := obstacles.first_touching_prism(table[counts]):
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


def _may_touch(obstacles: Obstacles, table: Floats) -> NDArray[np.bool_]:
    """Marks the prisms that touch. After a few of those it marks all the rest."""
    may_touch, first = np.ones(len(table), bool), 0
    for _ in range(_MOST_TOUCHES):
        if (touch := obstacles.first_touching_prism(table[first:])) is None:
            may_touch[first:] = False
            break
        row = first + touch[0]
        # The obstacles are tested group by group, so an earlier prism may touch a later group.
        may_touch[first:row] = obstacles.first_touching_prism(table[first:row]) is not None
        first = row + 1
    return may_touch


def prisms(near: Floats, far: Floats, low: Floats, high: Floats, radius: Floats | float) -> Floats:
    """Makes a prism between each chord of one line and the same chord of another."""
    corners = near[:-1, :2], near[1:, :2], far[1:, :2], far[:-1, :2]
    return np.column_stack([*corners, low, high, np.broadcast_to(radius, low.shape)])


def _plane_return_test(flown: FlownMission, model: PlaneModel, obstacles: Obstacles) -> ReturnTest:
    """Makes the test of a plane's returns, each of which is flown in the model."""
    low, high = flown.site.volume.bounds[:, :2]

    def touch_in(model: PlaneModel, span: tuple[float, float], seconds: float, is_whole: bool) -> Touch | None:
        """Tests the returns that begin in a span of time. Where a wide one touches, it is split into finer ones."""
        is_coarse = seconds > _PLANE_SECONDS
        for row, balls, _ in _plane_returns(flown, model, span, seconds):
            reach = balls[:, 3:] if is_coarse else 0
            leaves = is_whole and ((balls[:, :2] - reach < low) | (balls[:, :2] + reach > high)).any()
            if (touch := obstacles.first_touch(balls)) and seconds < _PLANE_SECONDS:
                return Touch(row, touch[1])
            if touch or (leaves and is_coarse):
                about = flown.flight.times[row] - seconds / 2, flown.flight.times[row] + seconds / 2
                if finer := touch_in(model, about, seconds / 4, is_whole and is_coarse):
                    return finer
            if leaves and not is_coarse:
                return Touch(row, BOUNDS)
        return None

    whole, seconds = (0.0, flown.flight.duration), 16 * _PLANE_SECONDS
    return lambda height, is_whole: touch_in(model.with_values(return_height=height), whole, seconds, is_whole)


def _plane_returns(
    flown: FlownMission, model: PlaneModel, span: tuple[float, float], seconds: float
) -> Iterator[tuple[int, Floats, Floats]]:
    """Yields returns that begin `seconds` apart: the first row, the balls, and how far off those between may be.

    The balls are wide enough for those.
    """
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
                spread = np.full(len(radii), seconds / 2 * (speed + wind) + model.turn_width(speed))
                radii += spread
            else:
                parted = _GROWTH * airspeed * flight.times
                spread = np.minimum(seconds / 2 * airspeed, parted)
                radii = np.minimum(radii + seconds / 2 * airspeed, flown.balls[row, 3] + parted)
            yield row, np.column_stack([site.home + flight.positions, radii]), spread
