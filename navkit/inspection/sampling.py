"""Even, seeded samples of a mesh, of a cloud, and of a volume's own surface within shapes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from navkit._core.collision import collision
from navkit._core.sight.sight import Sight, Triangles
from navkit._utils.validate import Floats
from navkit.geometry import Mesh, Points, Shape
from navkit.volume import Volume, dense
from navkit.volume.building.chunks import Soup, soup_of
from navkit.volume.building.solids import boxes_of
from navkit.volume.overlays.derived_tier import masked
from navkit.volume.overlays.masks import Mask, MaskPart
from navkit.volume.visibility import sight_of

GOLDEN = (math.sqrt(5) - 1) / 2
_TOUCHING = 1e-3  # metres between faces that count as one
_NEIGHBOURS = 12  # that give a point of a cloud its normal
_FINEST = 0.25  # voxels: a cloud is thinned to a point in each such cell
_PROBES = 500  # points that tell a cloud's spacing
_FORGIVEN = 0.8  # the share of the way to its farthest neighbour within which nothing hides a point
_SLANT = 2  # thicknesses for which a line at 60 degrees runs within a noisy cloud
_CORNERS = np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])  # of a point's patch, in its plane
_BLOCK = 2**14  # points whose neighbours are in memory at once
_NEAR = np.indices((5, 5, 5)).reshape(3, -1).T - 2.0
_SHELL = _NEAR[np.isin((_NEAR**2).sum(axis=1), (4, 5, 6, 8))]  # voxels round a face, over which its steps even out


class Sides(NamedTuple):
    """World points, their unit normals, the square metres that each stands for, and `Target.voxel_faces`."""

    points: Floats
    normals: Floats
    areas: Floats
    voxel_faces: Floats

    @classmethod
    def exact(cls, points: Floats, normals: Floats, areas: Floats) -> Sides:
        return cls(points, normals, areas, np.zeros_like(points))

    def only(self, rows: NDArray[np.bool_ | np.intp]) -> Sides:
        return Sides(*(each[rows] for each in self))


class Surface(Protocol):
    """A kind of target. If it is not oriented, each of its samples may be seen from either side."""

    area: float
    is_oriented: bool
    sight: Sight

    def sides(self, count: int, random: np.random.Generator) -> Sides:
        """Samples it at about `count` places."""


class Faces:
    """Triangles, of shape (n, 3, 3), without those that have no area."""

    def __init__(self, corners: Floats) -> None:
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        areas = np.linalg.norm(normals, axis=1) / 2
        kept = areas > 0
        self.corners, self._areas, self._normals = corners[kept], areas[kept], normals[kept] / (2 * areas[kept, None])
        self.area = float(areas.sum())

    def spread(self, count: int, random: np.random.Generator) -> tuple[Sides, NDArray[np.intp]]:
        """Takes a point from each of `count` equal parts of the area, and tells its triangle."""
        ranks, ends = np.arange(count if self.area else 0), self._areas.cumsum()
        marks = (ranks + random.random(len(ranks))) * (self.area / count)
        rows = np.searchsorted(ends[:-1], marks)
        corners = self.corners[rows]
        tip = np.linalg.norm(corners[:, (1, 2, 0)] - corners[:, (2, 0, 1)], axis=2).argmin(axis=1)
        a, b, c = (corners[ranks, (tip + turn) % 3] for turn in range(3))
        out = np.sqrt(np.clip((ends[rows] - marks) / self._areas[rows], 0, 1))[:, None]
        points = a + out * (b - a + (c - b) * ((ranks * GOLDEN + random.random()) % 1)[:, None])
        return Sides.exact(points, self._normals[rows], np.full(len(ranks), self.area / count)), rows


class MeshSurface:
    """Both sides of each face, whatever its winding. Where faces coincide, the first stands for all."""

    is_oriented = True

    def __init__(self, volume: Volume, meshes: Sequence[Mesh]) -> None:
        self._grid, self._gap = volume.internal.grid, max(_TOUCHING, *(2 * mesh.rounding for mesh in meshes))
        self._faces = Faces(np.concatenate([mesh.vertices[mesh.faces] for mesh in meshes]))
        self._triangles = Triangles(self._grid.to_voxels(self._faces.corners))
        self.area, self.sight = (
            self._faces.area,
            sight_of(volume.internal, (soup_of(meshes, self._grid), self._triangles)),
        )

    def sides(self, count: int, random: np.random.Generator) -> Sides:
        (points, normals, areas, _), rows = self._faces.spread(count, random)
        front, back, is_doubled = points + self._gap * normals, points - self._gap * normals, np.empty(len(rows), bool)
        self._triangles.find_crossed(self._grid.to_voxels(front), self._grid.to_voxels(back), rows, is_doubled)
        both = _joined(Sides.exact(front, normals, areas), Sides.exact(back, -normals, areas))
        return both.only(np.tile(~is_doubled, 2))


class CloudSurface:
    """Points that each stand for the same area, with the normal of the plane through their neighbours.

    Voxels that are finer than the points' spacing have gaps between them. Each point then hides by a patch of
    four neighbours round it, which ends where the cloud does. Since points are noisy, a point is not hidden by the
    patches round it, nor within the cloud's own thickness.
    """

    is_oriented = False

    def __init__(self, volume: Volume, clouds: Sequence[Points]) -> None:
        from scipy.spatial import KDTree

        data, cell = volume.internal, _FINEST * volume.voxel_size
        blocks = [_thinned(xyz, cell) for each in clouds for xyz, _ in each.internal]
        self._points = _thinned(np.concatenate(blocks), cell) if len(blocks) > 1 else blocks[0]
        self._tree, total = KDTree(self._points, balanced_tree=False), len(self._points)
        self._planes, self._patches = np.full((total, 5), math.nan), np.empty((total, 4), np.intp)
        reach, thickness = np.median(self._planes_at(np.arange(0, total, total // _PROBES + 1))[:, 3:], axis=0).tolist()
        self.area, self.sight = math.pi * reach**2 / _NEIGHBOURS * total, sight_of(data)
        if reach > volume.voxel_size and all(kind == "terrain" for kind, _ in data.context.ground.grids):
            is_stray = self._planes_at(np.arange(total))[:, 3] > 2 * reach
            faces = self._patches[~is_stray][:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
            vertices, alone = data.grid.to_voxels(self._points), np.arange(total).repeat(3).reshape(-1, 3)
            triangles = Triangles(vertices[faces], (_FORGIVEN * reach + _SLANT * thickness) / volume.voxel_size)
            self.sight = sight_of(data, (Soup(vertices, alone), triangles))

    def sides(self, count: int, random: np.random.Generator) -> Sides:
        count = min(count, total := len(self._points))
        edges = np.arange(count + 1) * total // count
        rows = self._tree.indices[random.integers(edges[:-1], edges[1:])]
        return Sides.exact(self._points[rows], self._planes_at(rows)[:, :3], np.diff(edges) * (self.area / total))

    def _planes_at(self, rows: NDArray[np.intp]) -> Floats:
        """Returns each point's normal, the metres to its farthest neighbour, and the thickness of their layer."""
        new, ranks = rows[np.isnan(self._planes[rows, 3])], np.arange(min(_NEIGHBOURS, len(self._points))) + 1
        for part in np.array_split(new, len(new) // _BLOCK + 1):
            distances, neighbours = map(np.asarray, self._tree.query(self._points[part], ranks))
            near = self._points[neighbours]
            near -= near.mean(axis=1, keepdims=True)
            normals = np.linalg.eigh(near.transpose(0, 2, 1) @ near)[1][:, :, 0]
            thickness = np.ptp(near @ normals[:, :, None], axis=1)
            self._planes[part] = np.column_stack([normals, distances[:, -1], thickness])
            outmost = (_CORNERS @ frames_of(normals) @ near.transpose(0, 2, 1)).argmax(axis=2)
            self._patches[part] = np.take_along_axis(neighbours, outmost, axis=1)
        return self._planes[rows]


class VolumeSurface:
    """The faces of the blocked voxels that the shapes touch, with their steps evened out, and the terrain there."""

    is_oriented = True

    def __init__(self, volume: Volume, shapes: Sequence[Shape]) -> None:
        self._volume, data, grid = volume, volume.internal, volume.internal.grid
        boxes = np.concatenate([boxes_of(shape, grid, 0) for shape in shapes])
        self._within = masked(volume, None, [Mask([MaskPart(boxes)])], with_graph=False).tier
        window = np.array([boxes[:, :3].min(axis=0), boxes[:, 3:].max(axis=0)], np.int64)
        around = np.clip(window + np.array([[-1], [1]]), 0, grid.size)
        vertices, faces = dense.surface(data.undilated[-1], around, 0)
        corners = vertices[faces]
        is_cut = np.hstack([(corners == end).all(axis=1) for end in around])  # where the geometry may go on
        is_cut &= np.logical_or(data.overhangs, (around != window).ravel())
        self._faces = Faces(volume.anchor + volume.voxel_size * corners[~is_cut.any(axis=1)])
        (west, south, _), (east, north, _) = grid.to_world(window.astype(float))
        plan = np.array([(west, south, 0), (east, south, 0), (east, north, 0), (west, north, 0)])
        self._plan = Faces(plan[[[0, 1, 2], [0, 2, 3]]][: 2 if data.context.ground.terrain else 0])
        self.area, self.sight = self._faces.area + self._plan.area, sight_of(data)

    def sides(self, count: int, random: np.random.Generator) -> Sides:
        faces, plan = (
            part.spread(math.ceil(count * part.area / self.area) if part.area else 1, random)[0]
            for part in (self._faces, self._plan)
        )
        middles = np.clip(faces.points - self._volume.voxel_size / 2 * faces.normals, *self._volume.bounds)
        faces = self._evened(self._in_shapes(faces._replace(points=middles)))
        return _joined(faces, self._in_shapes(_joined(self._feet_of(faces), self._on_terrain(plan))))

    def _feet_of(self, faces: Sides) -> Sides:
        """Carries walls on down through the top voxel of what they stand on, whose surface may be that low."""
        data, voxel = self._volume.internal, self._volume.voxel_size
        feet = faces._replace(points=faces.points - (0, 0, voxel)).only(faces.voxel_faces[:, 2] == 0)
        before = np.clip(feet.points + voxel * feet.voxel_faces, *self._volume.bounds)
        return feet.only(~data.in_batches(partial(collision.points_free, data.undilated[-1]), [before], bool, _BLOCK))

    def _in_shapes(self, sides: Sides) -> Sides:
        is_free = self._volume.internal.in_batches(
            partial(collision.points_free, self._within), [sides.points], bool, _BLOCK
        )
        return sides.only(~is_free & (np.clip(sides.points, *self._volume.bounds) == sides.points).all(axis=1))

    def _evened(self, faces: Sides) -> Sides:
        """Turns each normal to the mean of the ways that are open from just before its face."""
        data, voxel = self._volume.internal, self._volume.voxel_size
        starts = np.clip(faces.points + voxel * faces.normals, *self._volume.bounds)
        kernel, normals = partial(collision.segments_free, data.undilated[-1], 0), 1e-3 * faces.normals
        for step in _SHELL:
            ends = np.clip(starts + voxel * step, *self._volume.bounds)
            normals += data.in_batches(kernel, [starts, ends], bool, _BLOCK)[:, None] * step
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        areas = faces.areas * (normals * faces.normals).sum(axis=1)
        return Sides(faces.points, normals, areas, faces.normals).only(areas > 0)

    def _on_terrain(self, plan: Sides) -> Sides:
        terrain, step = self._volume.internal.context.ground.terrain, self._volume.voxel_size / 64
        if terrain is None:
            return plan
        heights = np.empty((3, len(plan.points)))
        for row, shift in zip(heights, [(0, 0, 0), (step, 0, 0), (0, step, 0)], strict=True):
            terrain.lowest_at(plan.points + shift, row)
        normals = np.column_stack([*((heights[0] - heights[1:]) / step), np.ones(len(plan.points))])
        stretch = np.linalg.norm(normals, axis=1)
        points = np.column_stack([plan.points[:, :2], heights[0]])
        return Sides.exact(points, normals / stretch[:, None], plan.areas * stretch).only(np.isfinite(stretch))


def _joined(first: Sides, second: Sides) -> Sides:
    return Sides(*map(np.concatenate, zip(first, second, strict=True)))


def _thinned(points: Floats, cell: float) -> Floats:
    """Keeps the first point in each cell."""
    cells = np.floor(points / cell)
    order = np.lexsort(cells.T)
    return points[order[np.diff(cells[order], axis=0, prepend=math.nan).any(axis=1)]]


def frames_of(normals: Floats) -> Floats:
    """Returns two unit vectors across each normal, and the normal, shape (n, 3, 3)."""
    across = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    return np.stack([across, np.cross(normals, across), normals], axis=1)
