"""The items that fly a fixed wing along an outline: waypoints on its trajectory, and circles at its ends."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from navkit._checks import Floats
from navkit.autopilots.mission import Command, MissionItem
from navkit.errors import InputError
from navkit.motion import FixedWing
from navkit.motion.trajectory import Circle
from navkit.planning.outline import Outline
from navkit.writers.copter import Placer

_AIRSPEED = 0.0  # a kind of speed
_MOST_ACCEPTANCE = 255  # metres: ArduPlane keeps it in a byte, as it does the radius of counted turns
_CUT_SHARE = 0.9  # of the spare that is left


class Plane(NamedTuple):
    vehicle: FixedWing
    is_px4: bool
    placed: Placer

    def along(self, outline: Outline) -> Iterator[MissionItem]:
        first, last = outline.stops[0].circle, outline.stops[len(outline.points) - 1].circle
        if first is not None:
            yield self._circle(first, Command.LOITER_TO_ALTITUDE)
        for index, (point, acceptance) in enumerate(zip(outline.points, acceptance_radii(outline), strict=True)):
            whole = max(math.floor(acceptance), 1)
            yield self.placed(
                MissionItem(Command.WAYPOINT, params=(0, whole, 0, math.nan if self.is_px4 else 0)), point
            )
            if index == 0:
                yield MissionItem(Command.SPEED, params=(_AIRSPEED, self.vehicle.airspeed, -1, 0))
        if last is not None:
            yield self._circle(last, Command.LOITER_FOREVER)

    def _circle(self, circle: Circle, command: Command) -> MissionItem:
        """It is left along the tangent to the next waypoint. A negative radius turns anticlockwise."""
        if not (self.is_px4 or (circle.radius.is_integer() and circle.radius > 1)):
            raise InputError(
                f"ArduPlane circles at whole metres, from 2 up, and a Loiter's radius is {circle.radius:g} m"
            )
        radius = circle.radius if circle.clockwise else -circle.radius
        params = (
            (1, radius, 0, 1)
            if command == Command.LOITER_TO_ALTITUDE
            else (0, 0, radius, math.nan if self.is_px4 else 0)
        )
        return self.placed(MissionItem(command, params=params), np.array(circle.centre))


def acceptance_radii(outline: Outline) -> list[float]:
    """The most at which a cut stays within the spare, and in the halves of the legs beside it."""
    lengths, depths = _turns(outline)
    radii = np.minimum(_CUT_SHARE * outline.spare / depths, np.minimum(lengths[:-1], lengths[1:]) / 2)
    return [1, *np.minimum(radii, _MOST_ACCEPTANCE).tolist(), 1]


def least_cut(outline: Outline) -> float:
    """The metres by which the least acceptance radius, of one metre, cuts the sharpest corner."""
    return float(_turns(outline)[1].max(initial=0))


def _turns(outline: Outline) -> tuple[Floats, Floats]:
    """The legs' lengths in plan view, and how deep a cut is for each metre of radius, which is measured so too."""
    steps = np.diff(outline.points, axis=0)
    lengths = np.maximum(np.hypot(*steps[:, :2].T), 1e-12)
    ways = steps / np.maximum(np.linalg.norm(steps, axis=1, keepdims=True), 1e-12)
    level = np.maximum(np.hypot(*ways[:, :2].T), 1e-12)
    return lengths, np.maximum(np.linalg.norm(np.diff(ways, axis=0), axis=1) / 2 / level[:-1], 1e-15)
