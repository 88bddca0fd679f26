"""Terrains as the grids that a volume is built from."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from navkit._utils.validate import Floats
from navkit.geometry import Terrain
from navkit.volume.ground import HeightGrid

_ALIGNED = 1e-4  # cells
_SPARSEST = 4  # cells of a mosaic for each of its tiles'


def terrain_grids(terrains: Sequence[Terrain], near: Floats) -> list[HeightGrid]:
    """Their parts within `near`, with -infinity outside what each covers. Tiles of one grid become one surface."""
    groups: list[list[HeightGrid]] = []
    for terrain in sorted(terrains, key=lambda own: own.origin.tolist()):
        if tile := HeightGrid(terrain._grid, terrain.origin, terrain.cell_size).within(near):
            group = next((group for group in groups if _is_aligned(group[0], tile)), None)
            groups.append([tile]) if group is None else group.append(tile)
    return [grid for group in groups for grid in _joined(group)]


def _is_aligned(first: HeightGrid, tile: HeightGrid) -> bool:
    cells = (tile.corners - first.origin) / first.cell_size
    return bool(np.abs(cells - np.round(cells[0]) - [(0, 0), tile.heights.shape]).max() < _ALIGNED)


def _joined(tiles: list[HeightGrid]) -> list[HeightGrid]:
    """Unless they differ where they overlap, as a model of the ground and one of the roofs do."""
    origin, cell_size = np.min([tile.origin for tile in tiles], axis=0), tiles[0].cell_size
    windows = np.round([(tile.corners - origin) / cell_size for tile in tiles])
    shape = windows[:, 1].max(axis=0)
    if len(tiles) == 1 or shape.prod() > _SPARSEST * sum(tile.heights.size for tile in tiles):
        return tiles
    heights = np.full(shape.astype(int), -np.inf)
    for tile, ((west, south), (east, north)) in zip(tiles, windows.astype(int), strict=True):
        part = heights[west:east, south:north]
        has_own, has_other = np.isfinite(tile.heights), np.isfinite(part)
        if (tile.heights != part)[has_own & has_other].any():
            return tiles
        np.copyto(part, tile.heights, where=has_own | np.isinf(part))
    return [HeightGrid(heights, origin, cell_size)]
