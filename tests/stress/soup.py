"""Exact distances to a few triangles and solids, quick enough to ask for each plan."""

import numpy as np
from support.oracles import point_triangle_distance, segment_triangle_distance
from support.rule_oracles import depth_in

from stress.solids import round_gaps


class Soup:
    """Each triangle has a box along its own axes. Only pairs whose boxes are in reach are measured.

    Round shapes have no triangles, so they are no floors, and cannot be scaled.
    """

    def __init__(self, parts, origin, scale=(1, 1, 1)):
        self.origin, self.scale = origin, np.array(scale)
        self.hulls = [hull for part in parts for hull in part.hulls]
        self.rounds = [shape for part in parts for shape in part.rounds]
        faces = [part.sheets for part in parts] + [hull.triangles for hull in self.hulls]
        self.triangles = self._local(np.concatenate(faces))
        self._axes = np.linalg.svd(self.triangles - self.triangles.mean(axis=1, keepdims=True))[2]
        along = np.einsum("mij,mcj->cim", self._axes, self.triangles)
        self._lows, self._highs = along.min(axis=0), along.max(axis=0)

    def gaps(self, a, b, reach):
        """From each segment, shape (n, 3) twice, or `reach` where that is less."""
        gaps = np.min([self._outside(a, reach), *(round_gaps(shape, a, b, reach) for shape in self.rounds)], axis=0)
        a, b = self._local(a), self._local(b)
        here, there = self._along(a), self._along(b)
        apart = np.maximum(self._lows - np.maximum(here, there), np.minimum(here, there) - self._highs).clip(min=0)
        rows, near = np.nonzero(np.einsum("nim,nim->nm", apart, apart) <= (1.001 * reach + 1e-9) ** 2)
        if len(rows):
            np.minimum.at(gaps, rows, segment_triangle_distance(a[rows], b[rows], self.triangles[near]))
        return gaps

    def distances(self, points, reach):
        """From each point, or `reach` where that is less."""
        to_rounds = (-depth_in(shape, points).clip(max=0) for shape in self.rounds)
        distances, points = np.min([self._outside(points, reach), *to_rounds], axis=0), self._local(points)
        for triangle, axes, low, high in zip(self.triangles, self._axes, self._lows.T, self._highs.T, strict=True):
            along = axes @ points.T
            apart = along - along.clip(low[:, None], high[:, None])
            near = np.flatnonzero(np.einsum("in,in->n", apart, apart) < distances**2)
            if len(near):
                distances[near] = np.minimum(distances[near], point_triangle_distance(points[near], triangle))
        return distances

    def floors(self, points):
        """The height of the highest triangle under each point, or -inf, and that triangle's gradient."""
        points, (first, second, third) = self._local(points), np.moveaxis(self.triangles, 1, 0)
        u, v, w = second - first, third - first, points[:, None] - first
        normals = np.cross(u, v)
        area = np.where(np.abs(normals[:, 2]) > 1e-6 * (u * u + v * v).sum(axis=1), normals[:, 2], np.nan)
        s = (w[..., 0] * v[:, 1] - w[..., 1] * v[:, 0]) / area
        t = (u[:, 0] * w[..., 1] - u[:, 1] * w[..., 0]) / area
        heights = first[:, 2] + s * u[:, 2] + t * v[:, 2]
        is_under = (s >= -1e-9) & (t >= -1e-9) & (s + t <= 1 + 1e-9) & (heights <= points[:, 2:])
        heights = np.where(is_under, heights, -np.inf)
        gradients = np.hypot(*normals[:, :2].T) / np.abs(area)
        return heights.max(axis=1) + self.origin[2], gradients[heights.argmax(axis=1)]

    def _outside(self, points, reach):
        """`reach`, but 0 inside a hull."""
        gaps = np.full(len(points), float(reach))
        for hull in self.hulls:
            gaps[hull.holds(points)] = 0
        return gaps

    def _local(self, points):
        return (points - self.origin) * self.scale

    def _along(self, points):
        return (points @ self._axes.T.reshape(3, -1)).reshape(len(points), 3, -1)
