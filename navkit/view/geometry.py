"""Sources and shapes as triangles and points."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats
from navkit.geometry import Cylinder, Mesh, Points, Prism, Shape, Source, Sphere, Terrain, Voxels
from navkit.geometry.triangulation import with_holes
from navkit.view.canvas import EYE, SEE_THROUGH, Canvas
from navkit.view.inputs import ViewInputs
from navkit.view.voxels import by_height, surface_of
from navkit.volume import build

Triangles = tuple[Floats, NDArray[np.int64]]

_MOST = 120_000  # triangles, vertices or points: of all sources, and again of all rules
_CORNERS = 48, 32, 24, 16, 12, 8, 6, 4  # of a circle
_ROWS_AT_ONCE = 2**18
_SOURCE_COLOURS = [[0, "#a8896c"], [1, "#ecdcc3"]]


class ShapeDetail(NamedTuple):
    """How shapes are drawn."""

    corners: int  # of a circle
    stride: int  # one in so many

    @classmethod
    def of(cls, shapes: Sequence[Shape], canvas: Canvas, share: float = 1) -> ShapeDetail:
        """Chooses the most detail that fits a share of the budget."""
        most, finest = share * canvas.budget * _MOST, sum(_size_of(shape) for shape in shapes)
        for corners in _CORNERS:
            if (size := sum(_shape_size(shape, corners) for shape in shapes)) <= most:
                break
        return cls(corners if size < finest else _CORNERS[0], max(min(math.ceil(size / most), len(shapes)), 1))

    def add_note(self, canvas: Canvas) -> None:
        if self.stride > 1:
            canvas.add_note("in part", f"Only one shape in {self.stride} is drawn. Pass a region to see all in it.")
        elif self.corners < _CORNERS[0]:
            canvas.add_note("coarser", f"There are many shapes, so circles are drawn with {self.corners} corners.")


def draw_sources(canvas: Canvas, inputs: ViewInputs) -> None:
    if canvas.cut:
        return
    sources = [part for source in inputs.sources if (part := _cropped(source, canvas)) is not None]
    total, budget = sum(map(_size_of, sources)), canvas.budget * _MOST
    surfaces, is_thinned = [], False
    for source in (source for source in sources if not isinstance(source, Shape)):
        most = math.ceil(max(budget * _size_of(source) / total, min(500, budget / len(sources))))
        if isinstance(source, Points):
            kept = source.xyz[:: math.ceil(len(source.xyz) / most)]
            marker = {"size": 1.5, "color": by_height(kept)["intensity"], "colorscale": "Viridis"}
            canvas.points(kept, mode="markers", marker=marker)
            is_thinned |= len(kept) < len(source.xyz)
        else:
            surface, is_reduced = _triangles_of(source, canvas, most)
            surfaces.append(surface)
            is_thinned |= is_reduced
    shapes = [source for source in sources if isinstance(source, Shape)]
    share = max(sum(map(_size_of, shapes)) / max(total, 1), 0.1)  # a large mesh must not crowd out a few shapes
    detail = ShapeDetail.of(shapes, canvas, share)
    surfaces += [shape_triangles(shape, canvas.box, detail.corners) for shape in shapes[:: detail.stride]]
    if surfaces:
        _draw_surface(canvas, inputs, *merged(surfaces))
    if is_thinned:
        note = "The source is large, and is drawn thinned out. Pass a region to see more of a part."
        canvas.add_note("thinned", note)
    detail.add_note(canvas)


def _draw_surface(canvas: Canvas, inputs: ViewInputs, vertices: Floats, faces: NDArray[np.int64]) -> None:
    is_translucent = inputs.is_hidden_from(EYE) if inputs.volume else _hides(vertices, faces, inputs.route_samples(24))
    style = by_height(vertices) | {"colorscale": _SOURCE_COLOURS}
    canvas.mesh(vertices, faces, is_solid=True, opacity=SEE_THROUGH if is_translucent else 1, **style)


def _hides(vertices: Floats, faces: NDArray[np.int64], points: Floats) -> bool:
    """Tells whether most of the points are behind a triangle, seen from the initial camera."""
    if not len(points):
        return False
    towards_eye = np.linalg.inv(np.array([[1, 0, 0], [0, 1, 0], EYE]))  # so that the rays run along z
    corners = (vertices @ towards_eye)[faces]
    low, high = corners.min(axis=1), corners.max(axis=1)
    hidden = 0
    for point in points @ towards_eye:
        near = corners[(low[:, :2] <= point[:2]).all(axis=1) & (high >= point).all(axis=1)] - point
        weights = np.cross(np.roll(near, 1, axis=1), np.roll(near, 2, axis=1))[..., 2]
        weights *= np.sign(weights.sum(axis=1, keepdims=True))
        hidden += bool(((weights >= 0).all(axis=1) & ((weights * near[..., 2]).sum(axis=1) > 0)).any())
    return hidden > len(points) / 2


def merged(parts: list[Triangles]) -> Triangles:
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in parts)])
    faces = [faces + start for (_, faces), start in zip(parts, starts, strict=False)]
    return np.concatenate([vertices for vertices, _ in parts]), np.concatenate(faces)


def shape_triangles(shape: Shape, box: Floats, corners: int) -> Triangles:
    """Triangulates a shape, cut off at the floor and the ceiling of the box."""
    turns = np.linspace(0, math.tau, corners, endpoint=False)
    circle = np.column_stack([np.cos(turns), np.sin(turns)])
    if isinstance(shape, Sphere):
        tilts = np.linspace(0, math.pi, corners // 2 + 1)[:, None, None]
        closed = np.vstack([circle, circle[:1]])
        heights = np.broadcast_to(-np.cos(tilts), (len(tilts), corners + 1, 1))
        return _grid_triangles(shape.centre + shape.radius * np.dstack([np.sin(tilts) * closed, heights]))
    if isinstance(shape, Cylinder):
        rings = [shape.centre + shape.radius * circle]
    elif isinstance(shape, Prism):
        rings = [shape.outline, *shape.holes]
    else:
        rings = [shape.bounds[[[0, 0], [1, 0], [1, 1], [0, 1]], [0, 1]]]
    heights = np.clip(shape.bounds[:, 2], *box[:, 2])
    levels = [[np.column_stack([ring, np.full(len(ring), z)]) for ring in rings] for z in heights]
    spans = np.split(np.arange(sum(map(len, rings))), np.cumsum([len(ring) for ring in rings[:-1]], dtype=np.int64))
    cap = with_holes(np.concatenate(levels[0]), spans[0], spans[1:])
    closed_levels = [[np.vstack([ring, ring[:1]]) for ring in level] for level in levels]
    walls = [_grid_triangles(np.array(pair)) for pair in zip(*closed_levels, strict=True)]
    return merged([*walls, *((np.concatenate(level), cap) for level in levels)])


def _shape_size(shape: Shape, corners: int) -> int:
    """Estimates a shape's number of triangles."""
    if isinstance(shape, Sphere):
        return corners**2
    if isinstance(shape, Prism):
        return 4 * sum(map(len, [shape.outline, *shape.holes]))
    return 4 * corners if isinstance(shape, Cylinder) else 16


def _size_of(source: Source) -> int:
    if isinstance(source, Mesh | Points):
        return len(source.faces if isinstance(source, Mesh) else source.xyz)
    if isinstance(source, Terrain):
        return 2 * source.heights.size
    return 12 * len(source.boxes) if isinstance(source, Voxels) else _shape_size(source, _CORNERS[0])


def _cropped(source: Source, canvas: Canvas) -> Source | None:
    """Returns the part of a source that is in the picture, so that the budget is spent there."""
    low, high = canvas.box
    if not canvas.in_view(source.bounds[None]).all():
        return None
    if isinstance(source, Points | Mesh) and (low <= source.bounds[0]).all() and (source.bounds[1] <= high).all():
        return source
    if isinstance(source, Points):
        xyz = np.concatenate([xyz[((xyz >= low) & (xyz <= high)).all(axis=1)] for xyz in _blocks(source.xyz)])
        return Points(xyz) if len(xyz) else None
    if isinstance(source, Mesh):
        is_seen = [canvas.in_view(np.sort(source.vertices[block], axis=1)[:, ::2]) for block in _blocks(source.faces)]
        faces = source.faces[np.concatenate(is_seen)]
        return Mesh(source.vertices, faces) if len(faces) else None
    if isinstance(source, Terrain):
        first, end = _cells_round((canvas.box[:, :2] - source.origin) / source.cell_size, source.heights.shape)
        heights = source.heights[first[0] : end[0], first[1] : end[1]]
        origin = source.origin + first * source.cell_size
        return None if np.isnan(heights).all() else Terrain(heights, origin, source.cell_size)
    if isinstance(source, Voxels):
        first, end = _cells_round((canvas.box - source.origin) / source.size, source.shape)
        boxes = np.clip(source.boxes.reshape(-1, 2, 3), first, end) - first
        boxes = boxes[(boxes[:, 0] < boxes[:, 1]).all(axis=1)].reshape(-1, 6)
        origin = source.origin + first * source.size
        return Voxels.from_boxes(boxes, end - first, origin, source.size) if len(boxes) else None
    return source


def _blocks(rows: NDArray[Any]) -> list[NDArray[Any]]:
    """Splits rows into blocks so small that Ctrl-C is not kept waiting."""
    return np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)


def _cells_round(box: Floats, shape: tuple[int, ...]) -> NDArray[np.int64]:
    """Returns the range of cells that covers a box, and one more each way, so that a surface reaches its edge."""
    return np.asarray(np.clip([np.floor(box[0]) - 1, np.ceil(box[1]) + 1], 0, shape), np.int64)


def _triangles_of(source: Mesh | Terrain | Voxels, canvas: Canvas, most: int) -> tuple[Triangles, bool]:
    """Returns at most about `most` triangles for a source, and whether they were thinned."""
    if isinstance(source, Mesh):
        return _thinned(source.vertices, source.faces, canvas.size, most)
    if isinstance(source, Terrain):
        step = max(math.ceil(math.sqrt(2 * source.heights.size / most) - 1e-9), 1)
        heights = source.heights[::step, ::step]
        centres = source.origin + source.cell_size * (step * np.moveaxis(np.indices(heights.shape), 0, -1) + 0.5)
        vertices, faces = _grid_triangles(np.dstack([centres, heights]))
        faces = faces[np.isfinite(vertices[faces]).all(axis=(1, 2))]
        return (np.nan_to_num(vertices, nan=source.bounds[0, 2]), faces), step > 1
    volume = build(source, voxel_size=source.size, radius_tiers=0, hierarchy=False, progress=False)
    level, vertices, faces = surface_of(volume, volume.internal.window(None), max(most, 12))
    return (vertices, faces), level > 0


def _grid_triangles(points: Floats) -> Triangles:
    """Triangulates a grid of points, shape (n, m, 3)."""
    numbers = np.arange(points[..., 0].size).reshape(points.shape[:2])
    a, b, c, d = map(np.ravel, (numbers[:-1, :-1], numbers[1:, :-1], numbers[1:, 1:], numbers[:-1, 1:]))
    return points.reshape(-1, 3), np.column_stack([a, b, c, a, c, d]).reshape(-1, 3)


def _thinned(vertices: Floats, faces: NDArray[np.int64], size: float, most: int) -> tuple[Triangles, bool]:
    """Merges the vertices of ever larger cells, until few enough triangles and vertices are left."""
    anchor = vertices[faces[0, 0]]
    vertices, faces = _without_unused(vertices, faces)
    cells = size * 2.0 ** np.array([-19, *np.arange(-10, 1, 0.5)])  # the first only welds
    for cell in cells:
        places = np.clip((vertices - anchor) / cell + 2**20, 0, 2**21 - 1).astype(np.int64)
        _, firsts, merged = np.unique(places @ (1 << 42, 1 << 21, 1), return_index=True, return_inverse=True)
        vertices, faces = vertices[firsts], merged[faces]
        faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
        if len(faces) <= most and len(np.unique(faces)) <= most:
            break
    return _without_unused(vertices, faces), bool(cell > cells[0])


def _without_unused(vertices: Floats, faces: NDArray[np.int64]) -> Triangles:
    """Drops the unused vertices by a mask, which for a whole mesh is quicker than `mesh.without_unused`."""
    is_used = np.zeros(len(vertices), bool)
    is_used[faces] = True
    return vertices[is_used], (np.cumsum(is_used) - 1)[faces]
