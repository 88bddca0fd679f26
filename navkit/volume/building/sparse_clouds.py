"""Clouds that are only a surface, and whose voxels have gaps between them."""

from __future__ import annotations

import math

import numpy as np

from navkit._utils.messages import Argument, warn
from navkit._utils.validate import Floats, Ints
from navkit.geometry import Points
from navkit.volume.building.solids import Boxes, cell_boxes
from navkit.volume.grid import Grid

_SAMPLE, _PROBES = 100_000, 500  # points
_LEAST_CLOUD = 100  # fewer points are taken to be separate obstacles
_CLOSED = 3.0  # voxels that a surface fills of each cube of eight that it meets: 4 or more without holes
_NEIGHBOURS = 12  # of random points, a disc that holds so many on average is all but never empty
_FLAT = 0.55  # a surface's thickness against its breadth, among neighbours: scattered points have 0.7
_THIN = 0.3  # a line's breadth against its length


def closing_radius(cloud: Points, voxel_size: float) -> float:
    """Returns the radius that cannot pass between the points of a sparse surface or along a wire, or else 0.

    It warns of points that show no surface, since it cannot tell what lies between those.
    """
    if cloud.fill == "points" or len(cloud.internal) < _LEAST_CLOUD:
        return 0.0
    if _is_closed(sample := _slab(cloud, voxel_size), voxel_size):
        return 0.0
    radius, is_surface, is_line = _neighbourhoods(sample)
    if is_surface:
        return radius
    for level in (0, 1) if is_line else ():  # a spinning scanner's rings show their surface once they are thinned
        firsts = np.unique(_keys(sample, voxel_size, level), return_index=True)[1]
        across, is_surface, _ = _neighbourhoods(sample[firsts])
        if is_surface:
            return across
    closing = next((s for s in voxel_size * 2.0 ** np.arange(1, 8) if _is_closed(sample, s)), None)
    remedy = Argument("voxel_size", closing) if closing else "larger voxels"
    warn(
        f"{cloud!r} is too sparse to show a surface at {Argument('voxel_size', voxel_size)}, so it is taken for wires "
        f"or separate obstacles. If it is a surface, use {remedy}, or a tier above half the widest gap."
    )
    return radius if is_line else 0.0


def widened(cloud: Points, metres: float, grid: Grid, halo: int) -> Boxes:
    """Returns a box round each point. It closes an obstacle's gaps, since the tiers of a built volume are fixed."""
    reach = np.repeat([-metres, metres], 3) / grid.voxel_size
    reach[2] = -math.inf if cloud.fill == "below" else reach[2]
    return np.concatenate(
        [cell_boxes(np.tile(grid.to_voxels(xyz), 2) + reach, grid, halo) for xyz, _ in cloud.internal]
    )


def _neighbourhoods(sample: Floats) -> tuple[float, bool, bool]:
    """Returns the usual radius of a point's neighbours, and whether many of those are flat, or in line."""
    from scipy.spatial import KDTree

    if len(sample) <= _NEIGHBOURS:
        return 0.0, False, False
    tree = KDTree(sample, leafsize=64, compact_nodes=False, balanced_tree=False)  # quick to make, for few queries
    distances, neighbours = map(np.asarray, tree.query(sample[:: len(sample) // _PROBES + 1], _NEIGHBOURS))
    near = sample[neighbours]
    length, breadth, thickness = np.linalg.svd(near - near.mean(axis=1, keepdims=True), compute_uv=False).T
    is_surface = np.mean((thickness < _FLAT * breadth) & (breadth > _FLAT * length)) > 1 / 3
    is_line = np.mean(breadth < _THIN * length) > 1 / 3
    return float(f"{np.median(distances[:, -1]):.2g}"), bool(is_surface), bool(is_line)


def _slab(cloud: Points, voxel_size: float) -> Floats:
    """Returns all points of one strip across the cloud, from its low corner. A thinned cloud would look sparse."""
    points, low = cloud.internal, cloud.bounds[0]
    first, end = -math.inf, math.inf
    if len(points) > 2 * _SAMPLE:
        xs = np.sort(points.sample(4096)[:, 0])
        middle, half = len(xs) // 2, math.ceil(len(xs) * _SAMPLE / len(points) / 2)
        width = max(xs[middle + half] - xs[middle - half], 4 * voxel_size)
        first = low[0] + (xs[middle] - low[0] - width / 2) // (2 * voxel_size) * 2 * voxel_size
        end = first + math.ceil(width / (2 * voxel_size)) * 2 * voxel_size
    slab = np.concatenate([xyz[np.flatnonzero((xyz[:, 0] >= first) & (xyz[:, 0] < end))] for xyz, _ in points])
    return np.asarray(slab - low)


def _is_closed(points: Floats, voxel_size: float) -> bool:
    """Tells whether points make a surface without holes, by counting boxes at two sizes."""
    fine, coarse = (np.count_nonzero(np.diff(np.sort(_keys(points, voxel_size, level)))) + 1 for level in (0, 1))
    return bool(fine >= _CLOSED * coarse)


def _keys(points: Floats, voxel_size: float, level: int) -> Ints:
    """Numbers the cube of 2 ** `level` voxels that each point is in."""
    cells = np.minimum(points / voxel_size, 2**40).astype(np.int64)
    keys: Ints = (cells >> level) @ np.array([1, 2**21, 2**42])
    return keys
