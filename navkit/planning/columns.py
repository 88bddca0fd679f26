"""The ground under a point, and whether a vehicle can climb straight up from it."""

from __future__ import annotations

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from navkit._checks import Triple
from navkit._core.outline import surfaces_below
from navkit.volume import Volume

ROUNDING = 0.013  # metres that a mission's whole centimetres and 1e-7 degrees may move a point, and a little more
PAD_HEIGHT = 0.3  # metres by which a home may be off the map's ground without a word
BELOW_TOP = 3.01  # voxels by which a home may be under the top of the ground's voxel, as on a slope
_STEEPEST = 2  # voxels by which the ground may fall to the next column; more is an edge
_HAIR = 1e-3  # voxels


class Ground(NamedTuple):
    """Under a point. Where there is none, `low` is the floor of the bounds and `top` is NaN."""

    low: float  # the surface is no lower,
    top: float  # and no higher
    is_edge: bool  # whether it may be a wire, or the edge of a roof, with the true ground far below
    beneath: float  # the height of the next surface under it, or NaN
    is_open: bool  # whether only the ground's own margin is in the column
    is_submerged: bool = False  # whether it is the bed of a body of water

    def is_roof_over(self, z: float) -> bool:
        """Whether what stands at `z` is on the next surface under this one."""
        return z - ROUNDING <= self.beneath and z < self.low - ROUNDING


def is_in_water(volume: Volume, point: Triple) -> bool:
    return any(((body.bounds[0] <= point) & (point < body.bounds[1])).all() for body in volume.water)


def ground_depth(volume: Volume, radius: float) -> float:
    """How high above the ground's voxel a climb may be within `radius` of it: as on a slope of 45 degrees."""
    return 1.5 * radius + 2 * volume.voxel_size


def top_under(volume: Volume, point: Triple) -> float:
    """The top of the first occupied voxel below, or NaN."""
    return surfaces_below(volume._occupancy, point)[0]


def ground_under(volume: Volume, point: Triple, radius: float = 0, tier: float = 0) -> Ground:
    """For a vehicle of `radius`, whose route is in the tier of that size."""
    top, lowest, beneath = surfaces_below(volume._occupancy, point)
    floor, voxel = volume._grid.low[2], volume.voxel_size
    is_open = _is_open(volume, point, floor if math.isnan(top) else top, radius, tier)
    if math.isnan(top):
        return Ground(floor, top, False, beneath, is_open)
    is_edge = not top - lowest < (_STEEPEST + 0.5) * voxel
    is_submerged = is_in_water(volume, (point[0], point[1], top))
    return Ground((top if is_edge else lowest) - voxel, top, is_edge, beneath, is_open, is_submerged)


def columns_beside(volume: Volume, point: Triple) -> list[Triple]:
    """A point in each other column of voxels into which a mission's rounding may move this one."""
    grid = volume._grid
    ways = []
    for at, low, high in zip(point[:2], grid.low, grid.high, strict=False):
        near = [max(at - ROUNDING, low), min(at + ROUNDING, high), at]
        ways.append({(own - low) // grid.voxel_size: own for own in near}.values())
    return [(x, y, point[2]) for x, y in product(*ways) if (x, y) != point[:2]]


def is_open_beside(volume: Volume, point: Triple, radius: float) -> bool:
    """Whether `check` finds the column under a point open, wherever rounding moves it."""
    tier = radius and volume._space(radius).radius
    if not (others := [ground_under(volume, other, radius, tier) for other in columns_beside(volume, point)]):
        return True
    highest = ground_under(volume, point).low + BELOW_TOP * volume.voxel_size
    return all(other.is_open and not other.top > highest for other in others)


def _is_open(volume: Volume, point: Triple, top: float, radius: float, tier: float) -> bool:
    """In the route's tier, and in the vehicle's own, by which its mission is checked."""
    proved = math.inf
    for size in {tier, radius and volume._space(radius).radius}:
        margin_top = surfaces_below(volume._tier(size), point)[0]
        if margin_top > top + ground_depth(volume, size) + _HAIR * volume.voxel_size:
            return False
        proved = min(proved, top if math.isnan(margin_top) else margin_top)
    return keeps_clear(volume, point[:2], top + ground_depth(volume, radius), proved, radius)


def keeps_clear(volume: Volume, place: tuple[float, float], low: float, high: float, radius: float) -> bool:
    """Whether a vertical line keeps `radius` from the geometry. It is for the part that a wider tier cannot prove."""
    if low >= high:
        return True
    corner, far_corner = volume.bounds
    gaps = np.concatenate([np.subtract((*place, low), corner), far_corner - (*place, high)])
    if (gaps[list(volume._overhangs)] < radius).any():  # what is beyond those faces is not known
        return False
    # A vertical line is nearest to a voxel at one of its own ends, or level with the voxel's top or bottom.
    first, last = np.ceil((np.array([low, high]) - corner[2]) / volume.voxel_size)
    heights = [low, *(corner[2] + volume.voxel_size * np.arange(first, last)), high]
    return bool((volume.clearance([(*place, z) for z in heights], max_distance=radius) >= radius).all())
