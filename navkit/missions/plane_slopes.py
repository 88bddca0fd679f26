"""Holds the legs of a plane's mission to the vehicle's angles of climb and descent, which are through the air.

A leg into a loiter has no limit, since the plane circles there until it has the height.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats
from navkit.autopilots.mission import Command
from navkit.checking.flown import FlownMission
from navkit.missions.corners import Corner, line_tolerances
from navkit.rules import Flow
from navkit.vehicles import FixedWing

_SHARES = np.linspace(0, 1, 5)[:, None, None]  # of a leg, at which the wind is sampled
_UNLIMITED = 1e5  # metres
_ROUNDING, _WRITTEN = 1e-3, 0.02  # metres of a leg's rise: in arithmetic, and in a file
_RADIUS_PARAMS = {Command.WAYPOINT: 0, Command.LOITER_TO_ALTITUDE: 1, Command.LOITER_FOREVER: 2}


class Slopes(NamedTuple):
    """A vehicle in its wind."""

    vehicle: FixedWing
    flow: Flow | None
    duration: float  # of the route
    thinness: float  # the most by which its true airspeed exceeds the stated one

    def rises(self, starts: Floats, ends: Floats) -> tuple[Floats, Floats]:
        """Returns the least and the most height that each leg may gain, in the worst wind along it."""
        vehicle, ways = self.vehicle, (ends - starts)[:, :2] @ (1, 1j)
        winds = np.zeros((1, len(ways), 3))
        if self.flow:
            points = starts + _SHARES * (ends - starts)
            winds = np.concatenate([self.flow.sample(points, seconds) for seconds in (0, self.duration)])
        along = winds[..., :2] @ (1, 1j) * np.exp(-1j * np.angle(ways))
        speeds = vehicle.airspeed * np.reshape([1, self.thinness], (2, 1, 1))

        def gains(degrees: float) -> Floats:
            angle = math.radians(degrees)
            ahead = along.real + np.sqrt(np.maximum((speeds * math.cos(angle)) ** 2 - along.imag**2, 0))
            heights: Floats = np.abs(ways) * (speeds * math.sin(angle) + winds[..., 2]) / np.maximum(ahead, 1e-3)
            return heights

        descent = vehicle.max_descent_deg or vehicle.max_climb_deg
        return gains(-descent).max(axis=(0, 1)), gains(vehicle.max_climb_deg).min(axis=(0, 1))

    def are_kept(self, starts: Floats, ends: Floats) -> NDArray[np.bool_]:
        """Tells which legs keep the limits."""
        return _are_within((ends - starts)[:, 2], *self.rises(starts, ends))

    def between(self, corners: Sequence[Corner]) -> tuple[Floats, Floats]:
        """Returns the `rises` from each corner to the next. A loiter is left along its tangent."""
        points = np.array([corner.point for corner in corners])
        radii = np.array([corner.radius for corner in corners]) * self.thinness**2
        ways = np.diff(points[:, :2], axis=0) @ (1, 1j)
        sines = np.clip(radii[:-1] / np.maximum(np.abs(ways), 1e-9), -1, 1)
        ways *= np.sqrt(1 - sines**2) * np.exp(-1j * np.arcsin(sines))
        starts = np.column_stack([points[1:, 0] - ways.real, points[1:, 1] - ways.imag, points[:-1, 2]])
        least, most = self.rises(starts, points[1:])
        return np.where(radii[1:], -_UNLIMITED, least), np.where(radii[1:], _UNLIMITED, most)

    def ease(self, corners: Sequence[Corner], lift: float) -> None:
        """Moves corners up or down until no leg is too steep, as far as the places of the request allow.

        Those places may only rise, by up to `lift`, and not the first. Of the other corners, those on `Line`s give
        way last, and before them those that were pushed farthest.
        """
        limits, tolerances = self.between(corners), [*line_tolerances(corners), None]
        heights, shifts = np.array([(corner.point[2], corner.shift[2]) for corner in corners]).T
        is_on_line = np.array([bool(before or after) for before, after in pairwise(tolerances)])
        is_held = np.array([bool(corner.stop and (corner.stop.runway or corner.stop.circle)) for corner in corners])
        is_place = np.array([bool(corner.stop) for corner in corners]) & ~is_on_line
        may_rise = is_place & ~is_held & (np.arange(len(corners)) > 0)
        wanted = eased(heights, *limits, np.argsort(-heights)) - heights
        lifted = heights + may_rise * np.minimum(wanted, lift - shifts).clip(0)
        is_held |= is_place
        order = np.lexsort([heights, np.abs(shifts), is_on_line, is_held])[::-1]
        for corner, rise in zip(
            corners, np.where(is_held, lifted, eased(lifted, *limits, order)) - heights, strict=True
        ):
            corner.shift[2] += rise

    def too_steep(self, flown: FlownMission) -> Floats | None:
        """Returns the middle of the first leg that is, as the mission is written."""
        corners = [
            Corner(flown.site.home + step.point, radius=step.params[column] if column else 0)
            for step in flown.steps
            if (column := _RADIUS_PARAMS.get(step.command)) is not None
        ]
        points = np.array([corner.point for corner in corners])
        legs = np.flatnonzero(~_are_within(np.diff(points[:, 2]), *self.between(corners), _WRITTEN))
        return points[legs[0] : legs[0] + 2].mean(axis=0) if len(legs) else None


def eased(heights: Floats, least: Floats, most: Floats, order: Iterable[int]) -> Floats:
    """Returns heights whose rises are within the limits. Each in turn is as near its own as the earlier ones allow."""
    if _are_within(np.diff(heights), least, most).all():
        return heights
    down, up = np.append(0, least.cumsum()), np.append(0, most.cumsum())
    low, high = np.full(len(heights), -math.inf), np.full(len(heights), math.inf)
    for k in order:
        height, reach = min(max(heights[k], low[k]), high[k]), (down - down[k], up - up[k])
        low, high = np.maximum(low, height + np.minimum(*reach)), np.minimum(high, height + np.maximum(*reach))
    return low


def _are_within(rises: Floats, least: Floats, most: Floats, slack: float = _ROUNDING) -> NDArray[np.bool_]:
    return (least - slack <= rises) & (rises <= most + slack)
