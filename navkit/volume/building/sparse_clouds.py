"""Clouds that are only a surface, and whose voxels have gaps between them."""

from __future__ import annotations

import math

import numpy as np

from navkit._utils.messages import Argument, warn
from navkit._utils.validate import Floats
from navkit.geometry import Points

_SAMPLE, _PROBES = 100_000, 500  # points
_LEAST_CLOUD = 100  # fewer points are taken to be separate obstacles
_CLOSED = 3.0  # voxels that a surface fills of each cube of eight that it meets: 4 or more without holes
_NEIGHBOURS = 12  # of random points, a disc that holds so many on average is all but never empty
_FLAT = 0.55  # a surface's thickness against its breadth, among neighbours: scattered points have 0.7


def closing_radius(cloud: Points, voxel_size: float, can_close: bool) -> float:
    """Returns the radius that cannot pass between the points of a sparse surface, or else 0.

    It warns of gaps that it leaves open: in wires and scattered points, under a `fill`, or unless it `can_close` them.
    """
    if len(cloud.internal) < _LEAST_CLOUD or _is_closed(sample := _slab(cloud, voxel_size), voxel_size):
        return 0.0
    if can_close and cloud.fill is None and len(sample) > _NEIGHBOURS:
        from scipy.spatial import KDTree

        distances, neighbours = map(
            np.asarray, KDTree(sample).query(sample[:: len(sample) // _PROBES + 1], _NEIGHBOURS)
        )
        near = sample[neighbours]
        length, breadth, thickness = np.linalg.svd(near - near.mean(axis=1, keepdims=True), compute_uv=False).T
        if np.mean((thickness < _FLAT * breadth) & (breadth > _FLAT * length)) > 1 / 3:
            return float(f"{np.median(distances[:, -1]):.2g}")
    closing = next((s for s in voxel_size * 2.0 ** np.arange(1, 8) if _is_closed(sample, s)), None)
    remedy = Argument("voxel_size", closing) if closing else "larger voxels"
    warn(
        f"{cloud!r} is too sparse to make a closed surface at {Argument('voxel_size', voxel_size)}, so a route may "
        f"pass between its points. Use {remedy}, or a tier above half the widest gap."
    )
    return 0.0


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
    cells = np.minimum(points / voxel_size, 2**40).astype(np.int64)
    keys = np.array([1, 2**21, 2**42])
    fine, coarse = (np.count_nonzero(np.diff(np.sort(boxes @ keys))) + 1 for boxes in (cells, cells >> 1))
    return bool(fine >= _CLOSED * coarse)
