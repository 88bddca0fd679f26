"""Slow and obvious answers on dense grids, in NumPy and SciPy alone. Nothing here comes from navkit.

Lengths are in voxels: voxel (i, j, k) is the cube from (i, j, k) to (i + 1, j + 1, k + 1). True means blocked.
"""

import math

import numpy as np
from scipy import ndimage


def touched(triangles, shape, slack=0.0, *, below=False):
    """The voxels that a triangle meets once they are grown by `slack`. With `below`, also all beneath it."""
    grid = np.zeros(shape, bool)
    for triangle in np.asarray(triangles, float).tolist():
        for x, strip in _slabs(triangle, 0, shape[0], slack):
            for y, patch in _slabs(strip, 1, shape[1], slack):
                cells = _cells(patch, 2, shape[2], slack)
                grid[x, y, 0 if below else cells.start : cells.stop] = True
    return grid


def _cells(polygon, axis, count, slack):
    values = [corner[axis] for corner in polygon]
    return range(max(math.ceil(min(values) - slack) - 1, 0), min(max(math.floor(max(values) + slack) + 1, 0), count))


def _slabs(polygon, axis, count, slack):
    for cell in _cells(polygon, axis, count, slack):
        if part := _clipped(_clipped(polygon, axis, cell - slack, 1), axis, cell + 1 + slack, -1):
            yield cell, part


def _clipped(polygon, axis, plane, side):
    """Sutherland-Hodgman: the part of the polygon on one side of a plane."""
    kept = []
    for a, b in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        here, there = side * (a[axis] - plane), side * (b[axis] - plane)
        if here >= 0:
            kept.append(a)
        if here * there < 0:
            kept.append([u + (v - u) * here / (here - there) for u, v in zip(a, b, strict=True)])
    return kept


def dilated(blocked, radius):
    """Also blocks each voxel whose cube is nearer than `radius` to the cube of a blocked one."""
    if not radius or not blocked.any():
        return blocked.copy()
    # Two cubes are as far apart as the centre of one is from the nearest centre among the other and its 26 neighbours.
    return ndimage.distance_transform_edt(~ndimage.maximum_filter(blocked, 3, mode="constant")) < radius


def parts(blocked):
    """A label for each set of free voxels that are joined through faces, and 0 where blocked."""
    return ndimage.label(~blocked)[0]


def filled(blocked):
    """Also blocks what is cut off from the outside of the grid."""
    labels = parts(np.pad(blocked, 1))
    return (labels != labels[0, 0, 0])[1:-1, 1:-1, 1:-1]


def first_hit(a, b, cells, slack=0.0):
    """The share of the way from a to b at which it meets one of `cells`, shape (n, 3), grown by `slack`; or inf."""
    begin, end = np.zeros(len(cells)), np.ones(len(cells))
    for start, step, index in zip(a, np.subtract(b, a), cells.T, strict=True):
        low, high = index - slack - start, index + 1 + slack - start
        if step:
            begin = np.maximum(begin, np.minimum(low / step, high / step))
            end = np.minimum(end, np.maximum(low / step, high / step))
        else:
            end = np.where((low <= 0) & (high >= 0), end, -1)
    return begin[begin <= end].min(initial=np.inf)


def point_gaps(points, cells):
    """The distance from each point to each cell's cube. They broadcast."""
    return np.linalg.norm(np.clip(points, cells, cells + 1) - points, axis=-1)


def segment_gap(a, b, cells):
    """The least distance from a segment to `cells`. It is convex along the segment, so thirds can be discarded."""
    low, high = np.zeros((len(cells), 1)), np.ones((len(cells), 1))
    for _ in range(50):
        thirds = np.array([2 * low + high, low + 2 * high]) / 3
        gaps = point_gaps(a + thirds * (b - a), cells)[..., None]
        low, high = np.where(gaps[0] > gaps[1], [thirds[0], high], [low, thirds[1]])
    return point_gaps(a + low * (b - a), cells).min(initial=np.inf)
