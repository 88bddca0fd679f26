"""Terrain as the highest blocked voxel of each column."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._checks import Floats
from navkit.geometry import Terrain
from navkit.volume.grid import Grid

_SKY = 2**22  # voxels: beyond any volume and its halo


class _Overlap(NamedTuple):
    """Of a row of voxels with a row of cells."""

    cells: slice  # all that matter, from which the rest are counted
    ranges: NDArray[np.intp]  # for each voxel: its first cell, and one past its last
    edges: Floats  # of the voxels, from the first cell's centre
    is_over: NDArray[np.bool_]  # whether the voxel is over the terrain at all


def column_tops(terrains: Sequence[Terrain], grid: Grid, xs: range, ys: range) -> NDArray[np.int32]:
    """Indexed [y, x]. A column with no height is blocked to the sky, unless outside the bounds and all terrain."""
    highest = np.full((len(xs), len(ys)), np.nan)
    is_known = np.zeros(highest.shape, bool)
    is_needed = np.zeros(highest.shape, bool)
    is_needed[max(-xs.start, 0) : grid.size[0] - xs.start, max(-ys.start, 0) : grid.size[1] - ys.start] = True
    for terrain in terrains:
        along_x, along_y = _overlap(terrain, grid, xs, 0), _overlap(terrain, grid, ys, 1)
        is_over = np.outer(along_x.is_over, along_y.is_over)
        if not is_over.any():
            continue
        heights = terrain.heights[along_x.cells, along_y.cells]
        peaks = _highest(_highest(heights, along_x).T, along_y).T
        has_gap = _reduced(np.logical_or, _reduced(np.logical_or, np.isnan(heights), along_x).T, along_y).T
        highest = np.fmax(highest, np.where(is_over, peaks, np.nan))
        is_known |= is_over & ~has_gap
        is_needed |= is_over
    with np.errstate(over="ignore"):
        tops = np.floor((highest - grid.low[2]) / grid.voxel_size + grid.slack)
    tops = np.where(is_known, np.clip(tops, -_SKY, _SKY), np.where(is_needed, _SKY, -_SKY))
    return np.ascontiguousarray(tops.T, dtype=np.int32)


def ground_ceiling(terrains: Sequence[Terrain], grid: Grid) -> int:
    """A height in voxels that no column's top reaches."""
    corners = [grid.to_voxels(terrain.bounds) for terrain in terrains]
    is_whole = any(
        (low[:2] <= 0.5).all() and (high[:2] >= np.array(grid.size[:2]) - 0.5).all() for low, high in corners
    )
    if not is_whole or any(np.isnan(terrain.heights).any() for terrain in terrains):
        return _SKY
    return int(np.clip(max(high[2] for _, high in corners) + 2, -_SKY, _SKY))


def _overlap(terrain: Terrain, grid: Grid, voxels: range, axis: int) -> _Overlap:
    count, per_voxel = terrain.heights.shape[axis], grid.voxel_size / terrain.cell_size[axis]
    offset = (grid.low[axis] - terrain.origin[axis]) / terrain.cell_size[axis]
    edges = offset + np.arange(voxels.start, voxels.stop + 1) * per_voxel
    touch = grid.slack / 4 * per_voxel  # a cell that only touches a voxel is not under it
    first, end = np.floor(edges[:-1] + touch), np.ceil(edges[1:] - touch)
    is_over = (end > 0) & (first < count)
    first = np.clip(first, 0, count - 1)
    end = np.clip(end, first + 1, count)
    cells = slice(max(int(first[0]) - 1, 0), min(int(end[-1]) + 1, count))
    ranges = np.column_stack([first, end]).ravel().astype(np.intp) - cells.start
    return _Overlap(cells, ranges, np.clip(edges - 0.5, cells.start, cells.stop - 1) - cells.start, is_over)


def _reduced(combine: np.ufunc, values: NDArray[Any], overlap: _Overlap) -> NDArray[Any]:
    """Over each voxel's cells, along the first axis."""
    return combine.reduceat(np.concatenate([values, values[-1:]]), overlap.ranges, axis=0)[::2]


def _highest(heights: Floats, overlap: _Overlap) -> Floats:
    """Along the first axis: of each voxel's cells, and of the line between centres at the voxel's edges."""
    below = overlap.edges.astype(np.intp)
    above, share = np.minimum(below + 1, len(heights) - 1), (overlap.edges - below)[:, None]
    at_edges = heights[below] + share * (heights[above] - heights[below])
    peaks: Floats = np.fmax(_reduced(np.fmax, heights, overlap), np.fmax(at_edges[:-1], at_edges[1:]))
    return peaks
