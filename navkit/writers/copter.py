"""The items that fly a multirotor along an outline.

ArduCopter blends two legs anywhere between their middles, and takes no acceptance radius from a mission. PX4 turns
once it is within one. A corner without room for that is a stop.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from navkit._checks import Floats
from navkit.autopilots.mission import Command, MissionItem
from navkit.errors import InputError
from navkit.geometry.earth import Georeference
from navkit.motion import Hover
from navkit.motion.hover import Stop, speed_at
from navkit.motion.yaw import Facing
from navkit.planning.outline import Outline
from navkit.writers.legs import cutting_room

STOP_SECONDS = 1.0
_LEAST_ACCEPTANCE, _MOST_ACCEPTANCE = 0.3, 10.0  # metres; with less, a vehicle may hunt for the point
_LONGEST_HOLD = 65_535  # seconds
_GROUND_SPEED, _CLIMB_RATE, _DESCENT_RATE = 1.0, 2.0, 3.0  # kinds of speed

Placer = Callable[[MissionItem, Floats], MissionItem]  # gives an item its frame and place


class Copter(NamedTuple):
    vehicle: Hover | None
    facing: Facing | None
    is_px4: bool
    earth: Georeference
    placed: Placer

    def take_off(self, point: Floats) -> MissionItem:
        return self.placed(MissionItem(Command.TAKEOFF, params=(0, 0, 0, self._no_yaw)), point)

    def land(self, point: Floats) -> MissionItem:
        return self.placed(MissionItem(Command.LAND, params=(0, 0, 0, self._no_yaw)), point)

    def along(self, outline: Outline) -> Iterator[MissionItem]:
        room, middles = cutting_room(outline)
        speed = None
        for i, point in enumerate(outline.points):
            stop = outline.stops.get(i, Stop(tuple(point)))
            if i == 1:  # not sooner: one QGroundControl drops the row after a take-off
                yield from self._settings()
            if i and (wanted := self._speed(outline, i)) != speed:
                yield _speed_item(_GROUND_SPEED, speed := wanted)
            acceptance = _acceptance(outline.points, i, room[i]) if self.is_px4 else 0.0
            has_room = acceptance > _LEAST_ACCEPTANCE if self.is_px4 else room[i] >= middles[i]
            flies_on = has_room or (i == 0 and speed_at(stop))
            yield from self._waypoint(point, stop, stop.hold or (0.0 if flies_on else STOP_SECONDS), acceptance, i > 0)

    @property
    def _no_yaw(self) -> float:
        return math.nan if self.is_px4 else 0.0

    def _speed(self, outline: Outline, leg_end: int) -> float | None:
        """A waypoint's own on the legs beside it."""
        given = [speed_at(outline.stops[i]) for i in (leg_end - 1, leg_end) if i in outline.stops and i]
        return min(filter(None, given), default=self.vehicle.max_speed if self.vehicle else None)

    def _settings(self) -> Iterator[MissionItem]:
        if self.vehicle is not None and not self.is_px4:
            rates = {_CLIMB_RATE: self.vehicle.max_climb, _DESCENT_RATE: self.vehicle.max_descent}
            yield from (_speed_item(kind, rate) for kind, rate in rates.items() if rate)
        if self.facing is not None and self.facing.look_at is not None:
            command = Command.LOOK_AT_PLACE if self.is_px4 else Command.LOOK_AT
            yield self.placed(MissionItem(command), np.array(self.facing.look_at))

    def _waypoint(
        self, point: Floats, stop: Stop, hold: float, acceptance: float, may_turn: bool
    ) -> Iterator[MissionItem]:
        if hold > _LONGEST_HOLD:
            raise InputError(f"a mission's hold is at most {_LONGEST_HOLD} s, not {hold:g}")
        heading = stop.heading_deg if stop.heading_deg is not None or self.facing is None else self.facing.heading
        yaw = self._no_yaw if heading is None else round(self.earth.true_heading(point, heading), 2) % 360
        if heading is not None and may_turn and not self.is_px4:  # ArduCopter forgets it at each waypoint
            rate = self.vehicle.max_yaw_rate_deg if self.vehicle else 0.0
            yield MissionItem(Command.YAW, params=(yaw, rate, 0, 0))
        params = (hold if self.is_px4 else math.ceil(hold), acceptance, 0, yaw)
        yield self.placed(MissionItem(Command.WAYPOINT, params=params), point)


def _speed_item(kind: float, speed: float | None) -> MissionItem:
    return MissionItem(Command.SPEED, params=(kind, speed or -1, -1, 0))


def _acceptance(points: Floats, i: int, room: float) -> float:
    """PX4 measures it in plan view, so on a steep leg it reaches farther."""
    if not room:
        return _LEAST_ACCEPTANCE
    arriving, leaving = points[i] - points[i - 1], points[i + 1] - points[i]
    lengths = float(np.linalg.norm(arriving)), float(np.linalg.norm(leaving))
    level = math.hypot(*arriving[:2]) / max(lengths[0], 1e-12)
    return max(math.floor(100 * min(min(room, min(lengths) / 2) * level, _MOST_ACCEPTANCE)) / 100, _LEAST_ACCEPTANCE)
