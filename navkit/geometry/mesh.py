"""Triangle meshes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navkit._core.parsing.parsing import extremes, mark_used
from navkit._utils import validate
from navkit._utils.immutable import Fixed
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry.coordinates import placed, rounding_of

if TYPE_CHECKING:
    from pyproj import CRS

Fill = Literal["inside", "below", "none", "points"] | None
FILLS: tuple[Fill, ...] = (None, "inside", "below", "none", "points")
MAX_TRIANGLES = 2**31 - 1  # kernels number them in int32


class Mesh(Fixed):
    """Triangles in metres, Z up. They may be open, doubled or flipped; one without area blocks as a line or point.

    Args:
        vertices: Shape (n, 3).
        faces: Indices into `vertices`, shape (m, 3).
        fill: By default a mesh of ground or seabed is solid under its lowest surface, and any other is a surface.
            `"none"` blocks the surface alone, `"inside"` also all space that this mesh seals off from the open air,
            and `"below"` all space beneath it, overhangs included.
        crs: The coordinate system of `vertices`, east or longitude first: anything that pyproj takes. Feet become
            metres, and degrees or a distorted map become a local one; the attributes hold the result.
        rounding: The metres by which storage may have moved a vertex. By default that of `vertices`, if it is float32.

    Attributes:
        bounds: The low and high corner of the triangles, shape (2, 3). Vertices that no face uses do not count.

    Examples:
        >>> wall = nk.Mesh([(5, 0, 0), (5, 10, 0), (5, 0, 10)], [(0, 1, 2)])
        >>> nk.build(wall, padding=3).segment_free((3, 2, 2), (7, 2, 2))
        False
    """

    __slots__ = ("bounds", "crs", "faces", "fill", "rounding", "vertices")
    vertices: Floats
    faces: NDArray[np.int64]
    fill: Fill
    crs: CRS | None
    rounding: float
    bounds: Floats

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike,
        fill: Fill = None,
        *,
        crs: object = None,
        rounding: float | None = None,
    ) -> None:
        points, system = placed(vertices, "vertices", crs)
        rounding = rounding_of(vertices, crs) if rounding is None else validate.not_negative(rounding, "rounding")
        _keep(self, points, _checked_faces(faces, len(points)), fill, system, rounding)

    def __repr__(self) -> str:
        return f"Mesh({len(self.vertices)} vertices, {len(self.faces)} faces, fill={self.fill!r})"


def mesh_owning(vertices: Floats, faces: NDArray[np.int64], fill: Fill, crs: CRS | None, rounding: float) -> Mesh:
    """Makes a mesh, without a copy, of arrays that nothing else holds. `vertices` and `crs` are in metres."""
    mesh = Mesh.__new__(Mesh)
    _keep(mesh, np.ascontiguousarray(vertices), np.ascontiguousarray(faces, np.int64), fill, crs, rounding)
    return mesh


def _keep(mesh: Mesh, points: Floats, faces: NDArray[np.int64], fill: Fill, crs: CRS | None, rounding: float) -> None:
    used = np.zeros(len(points), dtype=bool)
    if not 0 < len(faces) <= MAX_TRIANGLES or not mark_used(faces.ravel(), used.view(np.uint8)):
        _checked_faces(faces, len(points))  # says what is wrong
    if not np.isfinite(corners := extremes(points)).all():
        validate.rows(points, "vertices")  # likewise
    mesh.vertices, mesh.faces = validate.frozen(points), validate.frozen(faces)
    fill = None if validate.choice(fill, "fill", FILLS) == "points" else fill  # meant for the clouds read with it
    mesh.fill, mesh.crs, mesh.rounding = fill, crs, rounding
    mesh.bounds = validate.frozen(corners if used.all() else extremes(points[used]))


def without_unused(vertices: Floats, faces: NDArray[np.int64]) -> tuple[Floats, NDArray[np.int64]]:
    """Returns only the vertices that `faces` use, in a time that does not grow with the others."""
    used, renumbered = np.unique(faces, return_inverse=True)
    return vertices[used], renumbered.reshape(-1, 3).astype(np.int64)


def _checked_faces(faces: ArrayLike, vertex_count: int) -> NDArray[np.int64]:
    indices = validate.array(faces, "faces")
    if indices.size == 0:
        raise InputError("faces is empty: a mesh needs at least one triangle")
    if indices.ndim != 2 or indices.shape[1] != 3:
        raise InputError(f"faces must have shape (m, 3), not {indices.shape}")
    if len(indices) > MAX_TRIANGLES:
        raise InputError(f"faces has {len(indices):,} triangles, and the limit is {MAX_TRIANGLES:,}")
    if indices.dtype.kind not in "iu" and (indices.dtype.kind == "b" or (indices != np.floor(indices)).any()):
        raise InputError("faces must hold whole numbers, which index the vertices")
    if indices.min() < 0 or indices.max() >= vertex_count:
        face, corner = np.argwhere((indices < 0) | (indices >= vertex_count))[0]
        raise InputError(
            f"faces[{face}] has the index {indices[face, corner]}, which is out of range for {vertex_count} vertices"
        )
    return np.array(indices, dtype=np.int64, order="C")
