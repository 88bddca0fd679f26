"""Polygons as triangles that cover them and no more, so that a wall stays whole and its doorway open.

A polygon that crosses itself has no clear inside: all that it winds round blocks, and its notches and holes may too.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats, Ints
from navkit.geometry import primitives
from navkit.geometry.primitives import joined
from navkit.geometry.rings import cross, steps

_BATCH = 2**17  # polygons
_AREA_TOLERANCE = 1e-9  # as a share of the polygon's area
# A doorway is a hole that touches its outline, or crosses it once rounded, and that misleads earcut. So it is shown
# holes that are smaller by these shares of the polygon's size. The triangles still join the true corners.
_HOLE_INSETS = (0.0, 1e-7, 1e-5, 1e-3)


def triangulate(vertices: Floats, corners: Ints, sizes: Ints) -> Ints:
    """Returns triangles for polygons whose `corners` follow one another, `sizes` of them each."""
    if len(corners) == 3 * len(sizes) and (sizes == 3).all():
        return corners.reshape(-1, 3)
    faces = []
    for rings in _batches(corners, sizes):
        size = rings.shape[1]
        if size <= 3:
            faces.append(rings[:, np.minimum([0, 1, 2], size - 1)])
            continue
        fits = _fan_fits(vertices[rings])
        faces.append(_fans(rings[fits]))
        if size == 4:
            faces.append(_fans(np.roll(rings[~fits], 1, axis=1)))  # the other diagonal
        else:
            faces.extend(with_holes(vertices, ring, []) for ring in rings[~fits])
    return joined(faces)


def _batches(corners: Ints, sizes: Ints) -> Iterator[Ints]:
    """Yields polygons of one size, a row each, and few enough for Ctrl-C to be heard."""
    starts = np.cumsum(sizes) - sizes
    for size in np.flatnonzero(np.bincount(sizes)[1:]) + 1:
        firsts = starts[sizes == size]
        for first in range(0, len(firsts), _BATCH):
            yield corners[firsts[first : first + _BATCH, None] + np.arange(size)]


def with_holes(vertices: Floats, outline: Ints, holes: Sequence[Ints]) -> Ints:
    """Returns triangles for one polygon of any shape.

    One that crosses itself has no clear inside, and is covered amply.
    """
    rings = [outline, *(hole for hole in holes if len(hole))]
    if len(outline) >= 3:
        corners = np.concatenate(rings)
        spans = np.split(np.arange(len(corners)), np.cumsum([len(ring) for ring in rings[:-1]], dtype=np.int64))
        normal = _fan_normals(vertices[outline]).sum(axis=0)
        plane = np.delete(vertices[corners] - vertices[outline[0]], np.abs(normal).argmax(), axis=1)
        for inset in _HOLE_INSETS if holes else (0.0,):
            shrunk = [_inset(plane[span], inset * np.abs(plane).max()) for span in spans[1:]]
            faces = _ears(np.concatenate([plane[spans[0]], *shrunk]), spans)
            if faces is not None:
                return corners[faces]
    return joined([primitives.triangle_fan(ring) for ring in rings])  # a fan covers all that its ring winds round


def _ears(plane: Floats, spans: list[Ints]) -> Ints | None:
    """Triangulates the rings that `spans` pick from `plane`. Returns `None` if the area is not the polygon's."""
    from mapbox_earcut import triangulate_float64

    ends = np.array([span[-1] + 1 for span in spans], dtype=np.uint32)
    ears = triangulate_float64(np.ascontiguousarray(plane), ends).astype(np.int64).reshape(-1, 3)
    used = np.bincount(ears.ravel(), minlength=len(plane)) > 0
    faces = joined([ears, *(_skipped_corners(plane, span, used) for span in spans)])
    outer, *inner = (abs(_areas(plane[primitives.triangle_fan(span)]).sum()) for span in spans)
    error = np.abs(_areas(plane[faces])).sum() - (outer - sum(inner))
    return faces if abs(error) <= _AREA_TOLERANCE * outer else None


def _inset(ring: Floats, distance: float) -> Floats:
    """Returns a plane ring with each side moved inward by about `distance`."""
    sides = steps(ring)
    lengths = np.hypot(*sides.T)[:, None]
    left = sides[:, ::-1] * (-1, 1) / np.where(lengths > 0, lengths, 1)
    turn = np.sign(_areas(ring[primitives.triangle_fan(np.arange(len(ring)))]).sum())
    return np.asarray(ring + turn * distance * (left + np.roll(left, 1, axis=0)))


def _skipped_corners(plane: Floats, ring: Ints, used: NDArray[np.bool_]) -> Ints:
    """Joins up the corners that earcut leaves out: spikes, and those in line as seen from the front."""
    if used[ring].all():
        return joined([])
    order = np.roll(ring, -int(used[ring].argmax())).tolist()
    faces, path = [], order[:1]
    for corner in [*order[1:], order[0]]:
        while len(path) > 1 and not used[path[-1]]:
            face = [*path[-2:], corner]
            if not used[corner] and corner != order[0] and _areas(plane[None, face])[0] != 0:
                break  # the foot of a spike: it has no area once the tip is gone
            faces.append(face)
            path.pop()
        path.append(corner)
    return np.array(faces, dtype=np.int64).reshape(-1, 3)


def _fans(rings: Ints) -> Ints:
    hubs = np.broadcast_to(rings[:, :1], rings[:, 2:].shape)
    return np.stack([hubs, rings[:, 1:-1], rings[:, 2:]], axis=2).reshape(-1, 3)


def _fan_normals(polygons: Floats) -> Floats:
    spokes = polygons[..., 1:, :] - polygons[..., :1, :]
    return np.cross(spokes[..., :-1, :], spokes[..., 1:, :])


def _fan_fits(polygons: Floats) -> NDArray[np.bool_]:
    """Tells whether each polygon's fan from its first corner has no triangle that folds back, and so stays inside."""
    normals = _fan_normals(polygons)
    return np.asarray(((normals * normals.sum(axis=1, keepdims=True)).sum(axis=2) >= 0).all(axis=1))


def _areas(triangles: Floats) -> Floats:
    """Returns twice the signed area of plane triangles, shape (m, 3, 2)."""
    return cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
