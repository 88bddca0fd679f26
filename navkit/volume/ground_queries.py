"""The ground under a point, and the room that a climb straight up from it needs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from navkit._core.collision.collision import surfaces_below
from navkit._utils.validate import Floats, Triple
from navkit.geometry import AboveGround
from navkit.volume import Volume

ROUNDING = 0.013  # metres that a mission's whole centimetres and 1e-7 degrees may move a point, and a little more
ON_TOP = 0.005  # metres above the ground's voxel, within what `check` takes for on it once home is rounded
SAME_PLACE = 0.05  # metres within which a place counts as home
PAD_HEIGHT = 0.3  # metres by which a home may be off the map's ground without a word
BELOW_TOP = 3.01  # voxels by which a home may be under the top of the ground's voxel, as on a slope
_STEEPEST = 2  # voxels by which the ground may fall to the next column; more is an edge
_STOREY = 2.0  # metres
_PER_RADIUS = 1.5  # metres of height for each of radius, as over a slope of 45 degrees
_FLAT = 0.9  # metres of radius for each of height, as over a slope of 25 degrees


class Ground(NamedTuple):
    """Under a point. Where there is none, `low` is the floor of the bounds and `top` is NaN."""

    low: float  # the surface is no lower,
    top: float  # and no higher
    is_edge: bool  # whether it may be a wire, or the edge of a roof, with the true ground far below
    beneath: float  # the height of the next surface under it, or NaN
    is_submerged: bool = False  # whether it is the bed of a body of water

    def is_roof_over(self, z: float) -> bool:
        """Tells whether what stands at `z` is on the next surface under this one."""
        return z - ROUNDING <= self.beneath and z < self.low - ROUNDING


def is_in_water(volume: Volume, point: Triple) -> bool:
    return any(((body.bounds[0] <= point) & (point < body.bounds[1])).all() for body in volume.water)


def ground_depth(volume: Volume, radius: float) -> float:
    """Returns how high above the ground's voxel a climb may be within `radius` of it: as on a slope of 45 degrees."""
    return _PER_RADIUS * radius + 2 * volume.voxel_size


def top_under(volume: Volume, point: Triple) -> float:
    """Returns the top of the first occupied voxel below, or NaN."""
    return surfaces_below(volume.internal.occupancy, point)[0]


def ground_under(volume: Volume, point: Triple) -> Ground:
    """Describes the first surface below a point."""
    top, lowest, beneath = surfaces_below(volume.internal.occupancy, point)
    floor, voxel = volume.internal.grid.low[2], volume.voxel_size
    if math.isnan(top):
        return Ground(floor, top, False, beneath)
    is_edge = not top - lowest < (_STEEPEST + 0.5) * voxel
    is_submerged = is_in_water(volume, (point[0], point[1], top))
    return Ground((top if is_edge else lowest) - voxel, top, is_edge, beneath, is_submerged)


def ground_at(volume: Volume, place: Triple) -> Ground | None:
    """Describes the ground under a place in the bounds, or round it if it is in a voxel near the top of the ground."""
    heights = np.minimum(place[2] + volume.voxel_size * np.arange(math.ceil(BELOW_TOP)), volume.bounds[1, 2])
    is_free = volume.is_free(np.column_stack([np.tile(place[:2], (len(heights), 1)), heights]), 0)
    ground = ground_under(volume, (place[0], place[1], float(heights[is_free.argmax()])))
    return ground if is_free.any() and not math.isnan(ground.top) else None


def depth_in_doubt(volume: Volume, place: Triple) -> float:
    """Returns how far under a place the true ground may be, if that place is the top of the ground's voxel.

    That is where `AboveGround` puts a place over ground that is known only by its voxels, such as a mesh.
    """
    if (np.clip(place, *volume.bounds) != place).any() or (ground := ground_at(volume, place)) is None:
        return 0.0
    is_on_top = abs(place[2] - ground.top) <= ON_TOP
    return place[2] - ground.low if is_on_top and not is_surveyed(volume, place, ground) else 0.0


def lowest_place(volume: Volume, place: AboveGround, name: str) -> tuple[Triple, float]:
    """Returns the lowest world point that a place may truly be at, and the metres by which it may be higher."""
    x, y, z = volume.internal.in_world(place, name)
    depth = depth_in_doubt(volume, (x, y, z - place.height))
    return (x, y, z - depth), depth


def is_on_ground(volume: Volume, place: Triple, radius: float, reach: float = 0) -> bool:
    """Tells whether a vehicle there stands, or is within `reach` of the ground's voxel.

    Only a slope or a survey explains a place below that voxel. Under level ground, that voxel may be a low roof.
    """
    if (np.clip(place, *volume.bounds) != place).any() or (ground := ground_at(volume, place)) is None:
        return False
    voxel = volume.voxel_size
    is_solid = not volume.is_free(np.subtract(place, [[0, 0, voxel], [0, 0, 2 * voxel]]), 0).any()
    lowest = ground.low if is_solid else ground.top - voxel
    if place[2] < lowest and is_solid and is_surveyed(volume, place, ground):
        lowest = float(volume.ground(place[:2])) - PAD_HEIGHT
    return lowest - 1e-6 * voxel <= place[2] <= ground.top + max(PAD_HEIGHT, radius + voxel, reach)


def is_surveyed(volume: Volume, place: Triple, ground: Ground) -> bool:
    """Tells whether a surface is a terrain's or a scan's bare ground, whose height is known within its voxel."""
    is_scan = volume.internal.objects is None and volume.internal.context.ground.nbytes
    if not (is_scan or _is_terrain(volume, place, ground)):
        return False
    return bool(0 <= ground.top - volume.ground(place[:2]) < BELOW_TOP * volume.voxel_size)


def height_over_bare_ground(volume: Volume, place: tuple[float, float], ground: Ground) -> float:
    """Returns how far a surface is over the bare ground, if it is a roof, a bridge or a tree. Otherwise 0."""
    height = float(ground.low - volume.ground(place))
    return height if height > _STOREY and not _is_terrain(volume, place, ground) else 0.0


def _is_terrain(volume: Volume, place: Sequence[float], ground: Ground) -> bool:
    """Tells whether the map has a terrain, and nothing else makes that surface."""
    above = (place[0], place[1], min(ground.top + volume.voxel_size / 2, volume.bounds[1, 2]))
    return volume.internal.objects is not None and surfaces_below(volume.internal.objects, above)[0] != ground.top


def is_at_surface(volume: Volume, place: Triple, radius: float) -> bool:
    """Tells whether a vehicle there floats at the surface of a body of water."""
    over = (body for body in volume.water if (np.clip(place, *body.bounds) == place)[:2].all())
    return any(-radius - PAD_HEIGHT <= place[2] - body.level <= PAD_HEIGHT for body in over)


def column_radii(
    volume: Volume, heights: Floats, foot: float, radius: float, widest: Floats | float, top: float | None
) -> Floats:
    """Returns the radii that a climb keeps clear: the vehicle's at its foot, and more higher up, as slopes allow.

    A landing whose place is in doubt gives the `top` of its ground. That must be flatter, so the radius grows sooner.
    """
    radii = radius + (heights - foot) / _PER_RADIUS
    if top is not None:
        radii = np.maximum(radii, _FLAT * (heights - top - volume.voxel_size))
    return np.minimum(np.maximum(radii, radius), widest)


def columns_beside(volume: Volume, point: Triple) -> list[Triple]:
    """Returns a point in each other column of voxels into which a mission's rounding may move this one."""
    grid = volume.internal.grid
    ways = []
    for at, low, high in zip(point[:2], grid.low, grid.high, strict=False):
        near = [max(at - ROUNDING, low), min(at + ROUNDING, high), at]
        ways.append({(value - low) // grid.voxel_size: value for value in near}.values())
    return [(x, y, point[2]) for x, y in product(*ways) if (x, y) != point[:2]]
