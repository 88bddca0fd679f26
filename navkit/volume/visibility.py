"""Sight lines through a volume, on several threads."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navkit._core.common.signals import CancelFlag
from navkit._core.octree.octree import Octree
from navkit._core.octree.tier import Tier
from navkit._core.sight.sight import Sight, Triangles
from navkit._core.voxelize.voxelize import Bins, block_tier, block_triangles
from navkit._utils.validate import Floats
from navkit.volume.building.assembly import tier_of
from navkit.volume.building.chunks import Soup
from navkit.volume.internal import VolumeData
from navkit.volume.workers import Workers, thread_count

_TASK_RAYS = 2**15
_BATCH = 2**10


def sight_of(volume: VolumeData, mesh: tuple[Soup, Triangles] | None = None) -> Sight:
    """Returns what other kernels ask whether an eye sees a point. A `mesh` hides by its triangles, not its voxels."""
    ground, tiers = volume.context.ground, volume.undilated if mesh is None else _without(volume, mesh[0])
    has_scan = any(kind != "terrain" for kind, _ in ground.grids)
    return Sight(tiers[0], tiers[1] if volume.objects else None, ground.terrain, has_scan, mesh and mesh[1])


def _without(volume: VolumeData, soup: Soup) -> list[Tier]:
    """Returns the undilated tiers, less the voxels that the triangles touch."""
    grid, spec, stop = volume.grid, volume.spec, CancelFlag()
    bins, corners = Bins(grid.chunks, grid.chunk_level, 1), grid.chunk_corners()
    bins.add_triangles(*soup, False, stop)
    tables = [list(tier.octrees) for tier in volume.undilated]
    for index in bins.used():
        others = spec.empty_bits(corners[index], 0)
        block_triangles(others, *soup, bins.rows(index), 2 * grid.slack, None, stop)  # however the build's were rounded
        others.invert()
        for tier, octrees in zip(volume.undilated, tables, strict=True):
            bits = spec.empty_bits(corners[index], 0)
            block_tier(bits, tier)
            bits.merge(others, only_both=True)
            octrees[index] = Octree(bits, corners[index], spec.size_of(corners[index]), grid.chunk_level)
    return [tier_of(octrees, grid) for octrees in tables]


def visible(volume: VolumeData, eyes: Floats, points: Floats, workers: int | None) -> NDArray[np.bool_]:
    """Tells which eyes see their points. Broadcast arrays are written out only a task at a time."""
    sight, threads, seen = sight_of(volume), thread_count(workers), np.empty(eyes.shape[:-1], bool)

    def look(part: tuple[Any, ...]) -> None:
        seen[part] = volume.in_batches(sight.find_seen, (eyes[part], points[part]), bool, _BATCH)

    if seen.size <= _TASK_RAYS:
        look(())
    else:
        with Workers(threads, False) as pool:
            list(pool.map(look, _parts(seen.shape)))
    return seen


def _parts(shape: tuple[int, ...]) -> list[tuple[Any, ...]]:
    """Lists indices that cut an array into tasks."""
    if (each := math.prod(shape[1:])) > _TASK_RAYS:
        return [(row, *rest) for row in range(shape[0]) for rest in _parts(shape[1:])]
    rows = _TASK_RAYS // each
    return [(slice(first, first + rows),) for first in range(0, shape[0], rows)]
