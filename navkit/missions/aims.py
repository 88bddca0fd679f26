"""A camera that turns in flight, as a multirotor's items: a heading and a pitch for each leg, and legs short enough.

DJI's aircraft turn evenly from waypoint to waypoint. ArduPilot does so in yaw, at a rate that is given. Its gimbal, and
PX4 in both, turn at once: those are given the middle of what the leg needs.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from navkit._utils.messages import Argument
from navkit._utils.polylines import distances_along
from navkit._utils.validate import Floats
from navkit.autopilots.camera import item_of
from navkit.autopilots.copter import CopterModel
from navkit.autopilots.mission import Command, MissionItem, SpeedKind
from navkit.errors import InputError
from navkit.geometry.actions import Gimbal
from navkit.missions.corners import Corner, CornerFitter, DraftItem
from navkit.planning import Route
from navkit.surveying.aiming import metres_flown
from navkit.surveying.photos import arrivals_of

_TOLERANCE = 8.0  # degrees from the plan's aim
_WIDEST_TURN = 150.0  # degrees on one leg, so that the short way is the right one
_SHORTEST_LEG = 0.7  # metres: DJI takes none shorter, and ArduPilot needs the time to start its items
_NO_LEG = 0.05  # metres


def with_aims(
    drafts: list[DraftItem], corners: Sequence[Corner], route: Route, fitter: CornerFitter
) -> list[DraftItem]:
    """Adds the items that turn the camera as the route's aims do, and the waypoints that those need."""
    if not (route.trajectory and route.trajectory.facing.aims):
        return drafts
    script = _Script(route, fitter)
    rows = [row for row, draft in enumerate(drafts) if draft.item.command == Command.WAYPOINT]
    metres = dict(zip(rows, script.metres_at([drafts[row] for row in rows], corners).tolist(), strict=True))
    before = dict(zip(rows[1:], rows, strict=False))
    result, speed = list[DraftItem](), fitter.model.values["speed"]
    for row, draft in enumerate(drafts):
        if draft.item.command == Command.SPEED and draft.item.params[0] == SpeedKind.GROUND:
            speed = draft.item.params[1]
        if row in before:
            result += script.leg(drafts[before[row]], draft, metres[before[row]], metres[row], speed)
        else:
            result += script.first(draft, metres[row]) if row in metres else [draft]
    return result


class _Script:
    """Follows the camera from waypoint to waypoint. Places are told by the metres along the route's trajectory."""

    def __init__(self, route: Route, fitter: CornerFitter) -> None:
        trajectory, model = route.trajectory, fitter.model
        assert trajectory is not None
        assert trajectory.facing.aims is not None
        assert isinstance(model, CopterModel)
        self._aims, self._model, self._earth = trajectory.facing.aims, model, fitter.site.earth
        self._metres = metres_flown(trajectory, self._aims.times)
        times, stops = zip(*arrivals_of(route, trajectory), strict=True)
        self._of_stops = dict(zip(map(id, stops), metres_flown(trajectory, np.array(times)), strict=True))
        self._is_dji, self._has_yaw_item = bool(fitter.blank.aircraft), model.heading_command == Command.YAW
        self._is_even = np.array([self._is_dji or self._has_yaw_item, self._is_dji])  # in heading, and in pitch
        self._pitch = math.nan
        if aircraft := fitter.blank.aircraft:
            (low, high), pitches = aircraft.pitch_deg, self._aims.pitches
            if pitches.min() < low or pitches.max() > high:
                raise InputError(
                    f"the camera tilts from {pitches.min():.0f} to {pitches.max():.0f} degrees, and in "
                    f"{aircraft.app.title} the gimbal of {Argument('model', aircraft.name)} reaches from {low:g} to "
                    f"{high:g}: plan with a camera that has {Argument('pitch_deg', (max(low, -90), high))}"
                )

    def metres_at(self, waypoints: Sequence[DraftItem], corners: Sequence[Corner]) -> Floats:
        """Places the waypoints: those of the route's stops as they are met, and the others in proportion."""
        along = distances_along(np.array([each.point for each in waypoints]))
        stops = {id(corners[each.corner].stop): at for each, at in zip(waypoints, along, strict=True)}
        known = [(at, self._of_stops[stop]) for stop, at in stops.items() if stop in self._of_stops]
        metres: Floats = np.interp(along, *np.array(known).T)
        return metres

    def first(self, waypoint: DraftItem, metres: float) -> list[DraftItem]:
        """Aims the camera at the first waypoint, to which no leg has turned it."""
        heading, pitch = self._at(np.array([metres]))[0]
        waypoint = self._facing(waypoint, heading)
        turn = DraftItem(MissionItem(Command.YAW, params=(waypoint.item.params[3], 0, 0, 0)))
        return [waypoint, *self._tilt(pitch, is_even=False), *[turn] * self._has_yaw_item]

    def leg(self, start: DraftItem, end: DraftItem, first: float, last: float, speed: float) -> Iterator[DraftItem]:
        """Yields the items of a leg, up to the waypoint at its end."""
        assert start.point is not None
        assert end.point is not None
        length = math.dist(start.point, end.point)
        steps = max(int(length / _SHORTEST_LEG), 1)
        aims = self._at(np.linspace(first, last, steps + 1))
        passing = end._replace(item=end.item._replace(params=(0, self._model.least_acceptance, 0, 0)))
        for i, j in pairwise(self._cuts(aims)):
            part = aims[i : j + 1]
            heading, pitch = np.where(self._is_even, part[-1], (part.min(axis=0) + part.max(axis=0)) / 2)
            place = start.point + (end.point - start.point) * j / steps
            waypoint = self._facing(end if j == steps else passing._replace(point=place), heading)
            if length > _NO_LEG:
                yield from self._tilt(pitch, is_even=self._is_dji)
                if self._has_yaw_item:  # last, since the items after it wait for it; it is forgotten at each waypoint
                    turn = abs(heading - part[0, 0])
                    rate = math.ceil(turn * speed * steps / (length * (j - i))) if turn > _TOLERANCE else 0
                    yield DraftItem(MissionItem(Command.YAW, params=(waypoint.item.params[3], rate, 0, 0)))
            yield waypoint

    def _at(self, metres: Floats) -> Floats:
        return np.column_stack([np.interp(metres, self._metres, angles) for angles in self._aims[1:]])

    def _cuts(self, aims: Floats) -> Iterator[int]:
        """Yields the rows that get a waypoint: each is as far from the last as the tolerance allows."""
        yield (first := 0)
        for last in range(2, len(aims)):
            part = aims[first : last + 1]
            ranges, off_even = np.ptp(part, axis=0), np.abs(part - np.linspace(part[0], part[-1], len(part)))
            if np.where(self._is_even, off_even.max(axis=0), ranges / 2).max() > _TOLERANCE or ranges[0] > _WIDEST_TURN:
                yield (first := last - 1)
        yield len(aims) - 1

    def _facing(self, waypoint: DraftItem, heading: float) -> DraftItem:
        assert waypoint.point is not None
        yaw = round(self._earth.true_heading(waypoint.point, float(heading)), 1) % 360
        return waypoint._replace(item=waypoint.item._replace(params=(*waypoint.item.params[:3], yaw)))

    def _tilt(self, pitch: float, is_even: bool) -> Iterator[DraftItem]:
        if (pitch := float(round(pitch))) != self._pitch:
            self._pitch, item = pitch, item_of(Gimbal(pitch), self._model.autopilot)
            yield DraftItem(item._replace(command=Command.MOUNT) if is_even else item)
