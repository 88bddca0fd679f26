"""Convex solids, of which the oracle puts together every source that has an inside."""

import numpy as np
from scipy.spatial import ConvexHull
from support.rule_oracles import depth_in

_ZOOMS, _SHARES = 11, np.linspace(0, 1, 33)  # each zoom narrows a segment 16-fold


class Hull:
    """The least convex solid that holds some points."""

    def __init__(self, corners):
        self._origin, self._low, self._high = corners[0], corners.min(axis=0), corners.max(axis=0)
        hull = ConvexHull(corners - self._origin)
        self.triangles, self._planes = corners[hull.simplices], hull.equations

    def holds(self, points):
        is_inside = ((self._low < points) & (points < self._high)).all(axis=1)
        if is_inside.any():
            heights = (points[is_inside] - self._origin) @ self._planes[:, :3].T + self._planes[:, 3]
            is_inside[is_inside] = (heights < 0).all(axis=1)
        return is_inside


def round_gaps(shape, a, b, reach):
    """From segments to a sphere or a cylinder, or `reach` where that is less.

    The depth in a convex shape has one peak along a line, so that is always beside the deepest sample.
    """
    gaps = np.full(len(a), float(reach))
    near = np.flatnonzero(-depth_in(shape, a) - np.linalg.norm(b - a, axis=1) < reach)
    if len(near):
        a, legs, rows = a[near, None], (b - a)[near, None], np.arange(len(near))
        first, span = np.zeros(len(near)), 1.0
        for _ in range(_ZOOMS):
            shares = (first[:, None] + span * _SHARES).clip(0, 1)
            depths = depth_in(shape, (a + shares[..., None] * legs).reshape(-1, 3)).reshape(shares.shape)
            first, span = shares[rows, depths.argmax(axis=1)] - span / 32, span / 16
        gaps[near] = (-depths.max(axis=1)).clip(0, reach)
    return gaps
