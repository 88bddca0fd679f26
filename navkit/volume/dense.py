"""A tier as dense cells, and as the surface of those. A cell of level k is 2**k voxels wide."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import accumulate, product

import numpy as np
from numpy.typing import NDArray

from navkit._core.octree.tier import Tier
from navkit._core.voxelize.voxelize import mark_cells
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.volume.grid import Grid

Ints = NDArray[np.int64]
Window = Ints  # the first voxel, and one past the last: shape (2, 3)
Bools = NDArray[np.bool_]

MAX_CELLS = 2**31  # of one array
MAX_CENTRES = 2**27
_TILE = 256  # cells


def window_of(grid: Grid, corners: Floats) -> Window:
    """Returns the voxels that a world box meets.

    One that only touches a face of it does not count, unless the box is flat.
    """
    if (corners[0] > grid.high).any() or (corners[1] < grid.low).any():
        raise InputError(f"region {corners.tolist()} is outside the bounds, {[list(grid.low), list(grid.high)]}")
    low, high = np.clip(grid.to_voxels(corners), 0, grid.size)
    first = np.minimum(np.floor(low + grid.slack), np.subtract(grid.size, 1))
    return np.array([first, np.maximum(np.ceil(high - grid.slack), first + 1)], np.int64)


def coarsened(window: Window, level: int) -> Window:
    """Returns the cells of a level that cover a window."""
    return np.array([window[0] >> level, -(-window[1] >> level)])


def cell_count(window: Window, level: int) -> int:
    return math.prod(np.ptp(coarsened(window, level), axis=0).tolist())


def cells_in(tier: Tier, cells: Window, level: int) -> Bools:
    """Tells whether anything is blocked in each cell."""
    values = np.zeros(cells[1] - cells[0], bool)
    mark_cells(tier, cells[0].tolist(), level, values)
    return values


def as_array(tier: Tier, window: Window) -> Bools:
    """Returns which voxels of a window are blocked."""
    if (count := cell_count(window, 0)) > MAX_CELLS:
        raise InputError(
            f"the array would have {count:.3g} voxels, and the limit is {MAX_CELLS}: give a smaller region"
        )
    values = np.zeros(window[1] - window[0], bool)
    for tile in _tiles(window):
        values[tuple(map(slice, *(tile - window[0])))] = cells_in(tier, tile, 0)
    return values


def blocked_voxels(tier: Tier, window: Window) -> Ints:
    """Lists the indices of the blocked voxels in a window."""
    counts = (np.count_nonzero(cells_in(tier, tile, 0)) for tile in _tiles(window))  # listing them takes gigabytes
    if cell_count(window, 0) > MAX_CENTRES and any(count > MAX_CENTRES for count in accumulate(counts)):
        raise InputError(f"over {MAX_CENTRES} voxels are blocked: give a smaller region")
    return np.concatenate([_places_of(cells_in(tier, tile, 0)) + tile[0] for tile in _tiles(window)])


def surface(tier: Tier, window: Window, level: int) -> tuple[Ints, Ints]:
    """Returns vertices in voxels, and outward triangles, round the cells in which anything is blocked."""
    cells = coarsened(window, level)
    quads = np.concatenate([quads for tile in _tiles(cells) for quads in _quads_in(tier, tile, cells, level)])
    corners = np.clip(quads.reshape(-1, 3) << level, *window)
    keys, indices = np.unique(np.ravel_multi_index(tuple(corners.T), window[1] + 1), return_inverse=True)
    vertices = np.column_stack(np.unravel_index(keys, window[1] + 1))
    return vertices, indices.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _tiles(cells: Window) -> Iterator[Window]:
    for low in product(*(range(first, end, _TILE) for first, end in cells.T.tolist())):
        yield np.array([low, np.minimum(np.add(low, _TILE), cells[1])])


def _places_of(values: Bools) -> Ints:
    return np.column_stack(np.unravel_index(np.flatnonzero(values), values.shape))


def _quads_in(tier: Tier, tile: Window, cells: Window, level: int) -> Iterator[Ints]:
    """Yields the faces of the tile's blocked cells, each as four corners. All beyond `cells` counts as free."""
    around = np.clip(tile + np.array([[-1], [1]]), *cells)
    values = np.pad(cells_in(tier, around, level), np.column_stack([1 - tile[0] + around[0], 1 + tile[1] - around[1]]))
    inner = values[1:-1, 1:-1, 1:-1]
    for axis, side in product(range(3), range(2)):
        beside = [slice(1, -1)] * 3
        beside[axis] = slice(2, None) if side else slice(-2)
        turned = np.roll(np.arange(3), -axis)
        plane, u, v, u_end, v_end = _rectangles(_places_of(inner > values[tuple(beside)])[:, turned])
        quads = np.empty((len(plane), 4, 3), np.int64)
        quads[:, :, turned] = np.array([[plane + side] * 4, [u, u_end, u_end, u], [v, v, v_end, v_end]]).T
        yield (quads if side else quads[:, ::-1]) + tile[0]


def _rectangles(faces: Ints) -> tuple[Ints, ...]:
    """Joins unit squares (plane, u, v) into runs along v, and equal runs along u."""
    plane, u, v = faces.T
    first, length = _runs(plane << 20 | u << 10 | v)
    plane, u, v = first >> 20, first >> 10 & 1023, first & 1023
    first, width = _runs(plane << 30 | length << 20 | v << 10 | u)
    u, v = first & 1023, first >> 10 & 1023
    return first >> 30, u, v, u + width, v + (first >> 20 & 1023)


def _runs(keys: Ints) -> tuple[Ints, Ints]:
    """Returns the first of each run of consecutive keys, and its length."""
    keys = np.sort(keys)
    starts = np.flatnonzero(np.diff(keys, prepend=-2) != 1)
    return keys[starts], np.diff(starts, append=len(keys))
