"""A tier above the largest that was built, for a request whose spare clearance needs one."""

from __future__ import annotations

import numpy as np

from navkit.errors import InputError
from navkit.volume.building.assembly import FreeSpace, build_chunks, free_space
from navkit.volume.building.chunk_geometry import Scenery, soup_of
from navkit.volume.building.chunks import Recipe
from navkit.volume.building.limits import MAX_TIER
from navkit.volume.building.solids import slabs_beyond
from navkit.volume.grid import Grid
from navkit.volume.workers import Workers


def widened(space: FreeSpace, grid: Grid, overhangs: tuple[bool, ...], radius: float) -> FreeSpace:
    """Dilates `space` by what `radius` adds to its own.

    Geometry outside the volume is no longer known, so all counts as blocked beyond a face that any reached past.
    `overhangs` says which: the three low faces, then the three high ones.
    """
    extra = (radius - space.radius) / grid.voxel_size
    if extra > MAX_TIER:
        raise InputError(
            f"radius, with any spare, is {radius:g} m: over {MAX_TIER} voxels above the volume's largest tier"
        )
    recipe = Recipe(grid.size, grid.chunk_level, grid.slack, (extra,), space.graph is not None)
    nothing = soup_of([], grid)
    with Workers(None, None) as workers:
        scenery = Scenery(nothing, nothing, slabs_beyond(grid.size)[list(overhangs)], space.tier)
        return free_space(build_chunks(scenery, grid, recipe, np.inf, workers), grid, 0, radius)
