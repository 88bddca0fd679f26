"""Shapes and voxel maps as boxes of whole voxels: each box is its first voxel, and then one past its last."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats
from navkit.geometry import Box, Cylinder, Prism, Shape, Sphere, Voxels
from navkit.geometry.self_intersection import turning
from navkit.volume.grid import Grid, Index

Boxes = NDArray[np.int32]

NO_BOXES: Boxes = np.empty((0, 6), np.int32)
_FAR = 2**22  # voxels: beyond any volume and its halo


def boxes_of(solid: Shape | Voxels, grid: Grid, halo: int) -> Boxes:
    """Returns the voxels that a shape touches, or that a map's cells overlap, within `halo` voxels of the grid."""
    window = grid.window(halo)
    if isinstance(solid, Voxels):
        corners = solid.boxes * (solid.size / grid.voxel_size) + np.tile(grid.to_voxels(solid.origin), 2)
        return cell_boxes(corners, grid, halo)
    corners = grid.to_voxels(solid.bounds)
    low, high = np.floor(corners[0] - grid.slack), np.floor(corners[1] + grid.slack) + 1
    low, high = np.maximum(low, window[0]), np.minimum(high, window[1])
    if (low >= high).any():
        return NO_BOXES
    if isinstance(solid, Box):
        return clipped(np.array([[*low, *high]]), window)
    rows = np.arange(low[1], high[1])
    if isinstance(solid, Prism):
        return clipped(_upright(np.vstack(_polygon_runs(solid, grid, rows)), low[2], high[2]), window)
    centre, radius = grid.to_voxels(solid.centre), solid.radius / grid.voxel_size * (1 + 2.0**-48) + grid.slack
    if isinstance(solid, Cylinder):
        return clipped(_upright(_disc_runs(centre, radius**2, rows), low[2], high[2]), window)
    assert isinstance(solid, Sphere)
    slices = np.arange(low[2], high[2])
    squares = radius**2 - _gaps(slices, centre[2]) ** 2
    discs = (_upright(_disc_runs(centre, square, rows), z, z + 1) for z, square in zip(slices, squares, strict=True))
    return np.concatenate([clipped(disc, window) for disc in discs])


def boxes_inside(shape: Shape, grid: Grid, halo: int) -> tuple[Boxes, Boxes]:
    """Finds the voxels wholly in a shape: those of the first boxes, which do not overlap, less those of the second."""
    window, corners = grid.window(halo), grid.to_voxels(shape.bounds)
    low = np.maximum(np.ceil(corners[0] - grid.slack / 4), window[0])
    high = np.minimum(np.floor(corners[1] + grid.slack / 4), window[1])
    if isinstance(shape, Box) or (low >= high).any():
        return clipped(np.array([[*low, *high]]), window), NO_BOXES
    rows = np.arange(low[1], high[1])
    if isinstance(shape, Prism):
        touched, wound = _polygon_runs(shape, grid, rows)
        wound[:, 2] -= 1  # its last voxel is on an edge, and may begin the next run
        return clipped(_upright(wound, low[2], high[2]), window), clipped(_upright(touched, low[2], high[2]), window)
    centre, radius = grid.to_voxels(shape.centre), shape.radius / grid.voxel_size
    if isinstance(shape, Cylinder):
        return clipped(_upright(_inner_disc_runs(centre, radius**2, rows), low[2], high[2]), window), NO_BOXES
    slices = np.arange(low[2], high[2])
    squares = radius**2 - _spans(slices, centre[2]) ** 2
    discs = (_upright(_inner_disc_runs(centre, r2, rows), z, z + 1) for z, r2 in zip(slices, squares, strict=True))
    return np.concatenate([clipped(disc, window) for disc in discs]), NO_BOXES


def boxes_along(a: Floats, b: Floats, reach: float, grid: Grid) -> Boxes:
    """Returns all voxels within `reach` of a segment along each axis, and a few more. The arguments are in voxels."""
    steps = np.linspace(a, b, min(int(np.abs(b - a).max()), 2 * max(grid.size)) + 2)
    low, high = np.minimum(steps[:-1], steps[1:]) - reach, np.maximum(steps[:-1], steps[1:]) + reach
    return clipped(np.floor(np.hstack([low - grid.slack, high + grid.slack + 1])), grid.window(1))


def clipped(boxes: Floats, window: Floats) -> Boxes:
    """Clips boxes to a window, and drops those that become empty."""
    inside = np.clip(boxes, np.tile(window[0], 2), np.tile(window[1], 2)).astype(np.int32)
    kept: Boxes = inside[(inside[:, 0] < inside[:, 3]) & (inside[:, 1] < inside[:, 4]) & (inside[:, 2] < inside[:, 5])]
    return kept


def without(boxes: Boxes, hole: Boxes) -> Boxes:
    """Returns what is left of the boxes when `hole` is cut out."""
    rest, parts = boxes.copy(), []
    for axis in range(3):
        before, after = rest.copy(), rest.copy()
        low, high = axis, axis + 3
        before[:, high], after[:, low] = np.minimum(rest[:, high], hole[low]), np.maximum(rest[:, low], hole[high])
        rest[:, low], rest[:, high] = np.maximum(rest[:, low], hole[low]), np.minimum(rest[:, high], hole[high])
        parts += [before, after]
    left: Boxes = np.concatenate(parts)
    return np.compress((left[:, :3] < left[:, 3:]).all(axis=1), left, axis=0)


def cell_boxes(corners: Floats, grid: Grid, halo: int) -> Boxes:
    """Returns the boxes of cells given in voxels.

    A cell that only touches a voxel leaves it free, so that equal grids map one to one.
    """
    low = np.floor(corners[:, :3] + grid.slack / 4)
    return clipped(np.hstack([low, np.maximum(np.ceil(corners[:, 3:] - grid.slack / 4), low + 1)]), grid.window(halo))


def _upright(runs: Floats, floor: float, ceiling: float) -> Floats:
    """Turns runs, which are rows of (y, least x, greatest x), into boxes between two heights."""
    y, first, last = runs[:, 0], np.floor(runs[:, 1]), np.floor(runs[:, 2])
    return np.column_stack([first, y, np.full_like(y, floor), last + 1, y + 1, np.full_like(y, ceiling)])


def _gaps(cells: Floats, place: float) -> Floats:
    gaps: Floats = np.clip(place, cells, cells + 1) - place
    return gaps


def _spans(cells: Floats, place: float) -> Floats:
    """Returns the distance from the place to the farther side of each cell."""
    spans: Floats = np.abs(cells + 0.5 - place) + 0.5
    return spans


def _inner_disc_runs(centre: Floats, squared_radius: float, rows: Floats) -> Floats:
    half_widths = np.sqrt(np.maximum(squared_radius - _spans(rows, centre[1]) ** 2, 0))
    return np.column_stack([rows, np.ceil(centre[0] - half_widths), np.floor(centre[0] + half_widths) - 1])


def _disc_runs(centre: Floats, squared_radius: float, rows: Floats) -> Floats:
    squares = squared_radius - _gaps(rows, centre[1]) ** 2
    half_widths = np.sqrt(squares[squares >= 0])
    return np.column_stack([rows[squares >= 0], centre[0] - half_widths, centre[0] + half_widths])


def _polygon_runs(prism: Prism, grid: Grid, rows: Floats) -> tuple[Floats, Floats]:
    """Returns what the edges touch in each row, and the runs of its middle line that only the outline winds round."""
    rings = [grid.to_voxels(ring) for ring in (prism.outline, *prism.holes)]
    edges = np.concatenate([np.stack([ring, np.roll(ring, -1, axis=0)], axis=1) for ring in rings])
    slack = grid.slack + 2.0**-46 * np.abs(edges).max()
    # Holes all count the same way round, so that two which overlap do not cancel.
    hole_turns = np.repeat([0, *map(turning, rings[1:])], [len(ring) for ring in rings])
    first = np.maximum(np.floor(edges[:, :, 1].min(axis=1) - slack), rows[0])
    last = np.minimum(np.floor(edges[:, :, 1].max(axis=1) + slack), rows[-1])
    counts = np.maximum(last - first + 1, 0).astype(np.int64)
    y = np.repeat(first - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    a, b = np.repeat(edges, counts, axis=0).transpose(1, 0, 2)

    def x_at(height: Floats, if_level: float) -> Floats:
        rise = b[:, 1] - a[:, 1]
        with np.errstate(over="ignore"):
            share = np.divide(height - a[:, 1], rise, out=np.full_like(rise, if_level), where=rise != 0)
        x: Floats = a[:, 0] + np.clip(share, 0, 1) * (b[:, 0] - a[:, 0])
        return x

    ends = np.sort([x_at(y - slack, 0), x_at(y + 1 + slack, 1)], axis=0)
    touched = np.column_stack([y, ends[0] - slack, ends[1] + slack])
    turns = (b[:, 1] > y + 0.5).astype(int) - (a[:, 1] > y + 0.5)
    x = x_at(y + 0.5, 0)
    order = np.lexsort((x, y))
    of_hole = np.repeat(hole_turns, counts)
    in_outline, in_holes = np.cumsum((turns * (of_hole == 0))[order]), np.cumsum((turns * of_hole)[order])
    wound = np.flatnonzero((in_outline != 0) & (in_holes == 0))
    return touched, np.column_stack([y[order][wound], x[order][wound], x[order][wound + 1]])


def slabs_beyond(size: Index) -> Boxes:
    """Returns all that is outside each face of a volume: the three low ones, then the three high ones."""
    slabs = np.tile(np.array([-_FAR] * 3 + [_FAR] * 3, np.int32), (6, 1))
    for axis in range(3):
        slabs[axis, axis + 3], slabs[axis + 3, axis] = 0, size[axis]
    return slabs
