"""A camera that turns in flight, as a multirotor's items: a heading and a pitch for each leg, and legs short enough.

DJI's aircraft turn evenly from waypoint to waypoint. ArduPilot does so in yaw, at a rate that is given. Its gimbal, and
PX4 in both, turn at once: those are given the middle of what the leg needs.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from navkit._utils.messages import Argument
from navkit._utils.polylines import distances_along, interpolated
from navkit._utils.simplify import thin
from navkit._utils.validate import Floats
from navkit.autopilots.camera import item_of
from navkit.autopilots.copter import CopterModel
from navkit.autopilots.mission import Command, MissionItem, SpeedKind
from navkit.errors import InputError
from navkit.geometry.actions import Gimbal
from navkit.missions.actions import YAW_RATE, delay
from navkit.missions.climb_rates import rates_of
from navkit.missions.corners import SLOWEST, Corner, CornerFitter, DraftItem, speed_item
from navkit.missions.flow_speeds import over_ground
from navkit.planning import Route
from navkit.surveying.aiming import progress_at
from navkit.surveying.photos import arrivals_of

_TOLERANCE = 8.0  # degrees from the plan's aim
_STRAY = 0.2  # metres from the plan's path
_KINK = 3.0  # degrees from an even turn, past which a sweep has ended
_WIDEST_TURN = 150.0  # degrees on one leg, so that the short way is the right one
_UNEVEN_TURN = 30.0  # degrees in both axes at once, where those do not keep in step
_SHORTEST_LEG = 0.7  # metres: DJI takes none shorter, and ArduPilot needs the time to start its items
_NO_LEG = 0.05  # metres
_LEEWAY = 1.02  # times a limit, within which a leg keeps its speed
_STEP = 0.1  # seconds between the points of the plan's path


def with_aims(
    drafts: list[DraftItem], corners: Sequence[Corner], route: Route, fitter: CornerFitter
) -> list[DraftItem]:
    """Adds the items that turn the camera as the route's aims do, and the waypoints that those need."""
    if not (route.trajectory and route.trajectory.facing.aims):
        return drafts
    script = _Script(route, fitter)
    spans = script.spans([draft for draft in drafts if draft.item.command == Command.WAYPOINT], corners)
    result, on_the_spot, speed = list[DraftItem](), list[DraftItem](), fitter.model.values["speed"]
    before, left = None, 0.0
    for draft in drafts:
        command, params = draft.item.command, draft.item.params
        if command in (Command.WAYPOINT, Command.VIDEO_STOP, Command.RETURN, Command.LAND):
            result, on_the_spot = result + on_the_spot, []
        if command == Command.SPEED and params[0] == SpeedKind.GROUND:
            speed = params[1]
        if command != Command.WAYPOINT:
            result.append(draft)
            continue
        comes, leaves = (max(each, left) for each in next(spans))
        if turns := script.turns_between(comes, leaves):  # which take the place of its hold
            draft = draft.with_params(1, *params[1:])
        result += script.leg(before, draft, left, comes, speed) if before else script.first(draft, comes)
        before, left, on_the_spot = draft, leaves, list(script.on_the_spot(draft, turns))
    return _paced(result + on_the_spot, route, fitter)


def _paced(drafts: Sequence[DraftItem], route: Route, fitter: CornerFitter) -> list[DraftItem]:
    """Slows the legs that have turned into the wind, or on DJI grown steeper, by bending to the plan's curve."""
    assert route.vehicle is not None
    assert route.trajectory is not None
    result, start, limits = list[DraftItem](), None, route.vehicle.limits
    asked = written = fitter.model.values["speed"]
    for draft in drafts:
        if draft.item.command == Command.SPEED and draft.item.params[0] == SpeedKind.GROUND:
            asked = written = draft.item.params[1]
        elif draft.item.command == Command.WAYPOINT and draft.point is not None:
            leg, most = np.zeros(3) if start is None else draft.point - start, math.inf
            if route.flow and (way := complex(*leg[:2])):
                flows = route.flow.sample([draft.point] * 2, np.array([0, route.trajectory.duration]))
                most = float(over_ground(flows[:, :2] @ (1, 1j) * abs(way) / way, limits.speed).min())
            if fitter.blank.aircraft and leg[2]:
                most = min(
                    most, rates_of(limits)["climb" if leg[2] > 0 else "descent"] * math.hypot(*leg) / abs(leg[2])
                )
            if (speed := asked if asked <= _LEEWAY * most else max(round(most, 2), SLOWEST)) != written:
                waits = result[-1].item.command == Command.YAW  # what follows it would wait
                result.insert(len(result) - waits, speed_item(SpeedKind.GROUND, written := speed))
            start = draft.point
        result.append(draft)
    return result


def _yaw(waypoint: DraftItem, rate: float) -> DraftItem:
    """Returns the item that turns to a waypoint's heading. A rate of 0 is the autopilot's own."""
    return DraftItem(MissionItem(Command.YAW, params=(waypoint.item.params[3], rate, 0, 0)))


class _Script:
    """Follows the camera from waypoint to waypoint. Places are told by the progress of the route's trajectory."""

    def __init__(self, route: Route, fitter: CornerFitter) -> None:
        trajectory, model = route.trajectory, fitter.model
        assert trajectory is not None
        assert trajectory.facing.aims is not None
        assert isinstance(model, CopterModel)
        self._aims, self._model, self._earth = trajectory.facing.aims, model, fitter.site.earth
        times = np.arange(self._aims.times[0], self._aims.times[-1] + _STEP, _STEP).clip(0, trajectory.duration)
        self._steps = self._aims.at(np.union1d(times, self._aims.times))  # even in time, and so not along the path
        self._step_progress = progress_at(trajectory, self._steps.times)
        self._progress = self._step_progress[self._steps.times.searchsorted(self._aims.times)]
        self._path = self._step_progress[self._steps.times.searchsorted(times)], trajectory.pieces.motion(times)[0]
        visits = [list(met) for _, met in groupby(arrivals_of(route, trajectory), lambda arrival: arrival[1].place)]
        spans = progress_at(trajectory, np.array([(met[0][0], met[-1][0] + met[-1][1].hold) for met in visits]))
        self._of_stops = {id(stop): span for met, span in zip(visits, spans.tolist(), strict=True) for _, stop in met}
        self._is_dji, self._has_yaw_item = bool(fitter.blank.aircraft), model.heading_command == Command.YAW
        self._is_even = np.array([self._is_dji or self._has_yaw_item, self._is_dji])  # in heading, and in pitch
        self._pitch = math.nan
        track = np.column_stack([self._aims.times * YAW_RATE, *self._aims[1:]])
        self._knots = np.asarray(thin(track, {0, len(track) - 1}, tolerance=_KINK)[0])
        if aircraft := fitter.blank.aircraft:
            (low, high), pitches = aircraft.pitch_deg, self._aims.pitches
            if pitches.min() < low or pitches.max() > high:
                raise InputError(
                    f"the camera tilts from {pitches.min():.0f} to {pitches.max():.0f} degrees, and in "
                    f"{aircraft.app.title} the gimbal of {Argument('model', aircraft.name)} reaches from {low:g} to "
                    f"{high:g}: plan with a camera that has {Argument('pitch_deg', (max(low, -90), high))}"
                )

    def spans(self, waypoints: Sequence[DraftItem], corners: Sequence[Corner]) -> Iterator[list[float]]:
        """Yields the progress on coming to each waypoint and on leaving it. Between stops it is in proportion."""
        along = distances_along(np.array([each.point for each in waypoints]))
        rows = np.searchsorted([each.corner for each in waypoints], range(len(corners)), "right") - 1
        known = dict[int, list[float]]()
        for row, corner in zip(rows.tolist(), corners, strict=True):  # DJI's stops that are too close share a waypoint
            if span := self._of_stops.get(id(corner.stop)):
                known[row] = [known.get(row, span)[0], span[1]]
        marks = sorted((along[row], progress) for row, span in known.items() for progress in span)
        for row, progress in enumerate(np.interp(along, *np.array(marks).T).tolist()):
            yield known.get(row, [progress, progress])

    def turns_between(self, first: float, last: float) -> list[tuple[Floats, Floats]]:
        """Lists the turns of a hold, each from one aim to another."""
        aims = self._at(np.union1d(self._progress.clip(first, last), (first, last)))
        if np.ptp(aims, axis=0).max() <= _TOLERANCE:
            return []
        turns = list[tuple[Floats, Floats]]()
        for start, end in pairwise(aims[thin(aims, {0, len(aims) - 1}, tolerance=_TOLERANCE)[0]]):
            heading, pitch = np.abs(end - start)
            parts = math.ceil(max(heading / _WIDEST_TURN, min(heading, pitch) / _UNEVEN_TURN, 1))
            turns += pairwise(np.linspace(start, end, parts + 1))
        return turns

    def on_the_spot(self, waypoint: DraftItem, turns: Sequence[tuple[Floats, Floats]]) -> Iterator[DraftItem]:
        """Yields the items for turns at rest. DJI's aircraft wait for each by themselves."""
        for start, end in turns:
            facing, seconds = self._facing(waypoint, end[0]), math.ceil(np.abs(end - start).max() / YAW_RATE)
            yield from self._tilt(end[1], is_even=False)
            if not (self._is_dji or self._has_yaw_item):
                yield facing.with_params(seconds, *facing.item.params[1:])
                continue
            if end[0] != start[0]:
                yield _yaw(facing, 0)
            if not self._is_dji:
                yield delay(seconds)

    def first(self, waypoint: DraftItem, progress: float) -> list[DraftItem]:
        """Aims the camera at the first waypoint, to which no leg has turned it."""
        heading, pitch = self._at(np.array([progress]))[0]
        waypoint = self._facing(waypoint, heading)
        return [waypoint, *self._tilt(pitch, is_even=False), *[_yaw(waypoint, 0)] * self._has_yaw_item]

    def leg(self, start: DraftItem, end: DraftItem, first: float, last: float, speed: float) -> Iterator[DraftItem]:
        """Yields the items of a leg, up to the waypoint at its end."""
        assert start.point is not None
        assert end.point is not None
        length = math.dist(start.point, end.point)
        steps = max(int(length / _SHORTEST_LEG), 1)
        aims, is_end = self._along(first, last, steps)
        passing = end.with_params(0, self._model.least_acceptance, 0, 0)
        places = np.linspace(start.point, end.point, steps + 1) + self._bulges(first, last, steps)
        for i, j in pairwise(self._cuts(aims, places, is_end)):
            part = aims[i : j + 1]
            heading, pitch = np.where(self._is_even | is_end[j], part[-1], (part.min(0) + part.max(0)) / 2)
            waypoint = self._facing(end if j == steps else passing._replace(point=places[j]), heading)
            if length > _NO_LEG:
                yield from self._tilt(pitch, is_even=self._is_dji)
                if self._has_yaw_item:  # last, since the items after it wait for it; it is forgotten at each waypoint
                    turn = abs(heading - part[0, 0])
                    rate = math.ceil(turn * speed * steps / (length * (j - i))) if turn > _TOLERANCE else 0
                    yield _yaw(waypoint, rate)
            yield waypoint

    def _at(self, progress: Floats) -> Floats:
        return np.column_stack([np.interp(progress, self._step_progress, angles) for angles in self._steps[1:]])

    def _bulges(self, first: float, last: float, steps: int) -> Floats:
        """Gives how far the plan's curve is from a straight leg, at even steps. What it sees is seen from the curve."""
        progress, points = self._path
        marks = np.linspace(first, last, steps + 1)
        curve = interpolated(marks, progress, points)
        is_filmed = progress[0] - _NO_LEG <= first and last <= progress[-1] + _NO_LEG
        return np.asarray(is_filmed * (curve - np.linspace(curve[0], curve[-1], steps + 1)))

    def _along(self, first: float, last: float, steps: int) -> tuple[Floats, NDArray[np.bool_]]:
        """Gives a leg's aims at even steps, and marks those at which a sweep ends, each moved to the nearest step.

        A sweep that stops short loses all that only its end sees.
        """
        marks = np.linspace(first, last, steps + 1)
        aims, is_end = self._at(marks), np.zeros(steps + 1, bool)
        early = self._progress[self._knots] - _SHORTEST_LEG / 2
        for knot in self._knots[(first < early) & (early <= last)]:
            row = 1 + np.abs(marks[1:] - self._progress[knot]).argmin()
            aims[row], is_end[row] = [angles[knot] for angles in self._aims[1:]], True
        return aims, is_end

    def _cuts(self, aims: Floats, places: Floats, is_needed: NDArray[np.bool_]) -> Iterator[int]:
        """Yields the rows that get a waypoint: each is as far from the last as the tolerance allows."""
        yield (first := 0)
        for last in range(2, len(aims)):
            part = aims[first : last + 1]
            ranges, off_even = np.ptp(part, axis=0), np.abs(part - np.linspace(part[0], part[-1], len(part)))
            error = np.where(self._is_even, off_even.max(axis=0), ranges / 2).max()
            chord = np.linspace(places[first], places[last], len(part))
            stray = np.linalg.norm(places[first : last + 1] - chord, axis=1).max()
            if is_needed[last - 1] or error > _TOLERANCE or stray > _STRAY or ranges[0] > _WIDEST_TURN:
                yield (first := last - 1)
        yield len(aims) - 1

    def _facing(self, waypoint: DraftItem, heading: float) -> DraftItem:
        assert waypoint.point is not None
        yaw = round(self._earth.true_heading(waypoint.point, float(heading)), 1) % 360
        return waypoint.with_params(*waypoint.item.params[:3], yaw)

    def _tilt(self, pitch: float, is_even: bool) -> Iterator[DraftItem]:
        if (pitch := float(round(pitch))) != self._pitch:
            self._pitch, item = pitch, item_of(Gimbal(pitch), self._model.autopilot)
            yield DraftItem(item._replace(command=Command.MOUNT) if is_even else item)
