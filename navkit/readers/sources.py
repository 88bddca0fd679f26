"""Whatever a user may hand to `build`, as a flat list of sources."""

from __future__ import annotations

import os
import reprlib
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import NDArray

from navkit._utils.files import within
from navkit.errors import InputError
from navkit.geometry import Mesh, Points, Source, primitives
from navkit.readers.api import read
from navkit.readers.model import Part, checked_indices, checked_vertices, merged

if TYPE_CHECKING:
    import trimesh

SourceLike: TypeAlias = Union[
    str,
    os.PathLike[str],
    Source,
    NDArray[Any],
    "trimesh.Trimesh",
    "trimesh.PointCloud",
    "trimesh.Scene",
    Sequence["SourceLike"],
]


def as_sources(source: SourceLike) -> list[Source]:
    """Lists the sources in a path, an (n, 3) array, a trimesh object, a source, or nested sequences of these.

    A path is read with the defaults of `read`. An array or a trimesh object is taken as metres with Z up.
    """
    sources = list(_walk(source, "source", ()))
    if not sources:
        raise InputError("source is an empty list: give at least one file, mesh, voxel map or shape")
    return sources


def _walk(source: object, name: str, enclosing: tuple[int, ...]) -> Iterator[Source]:
    library = sys.modules.get("trimesh")  # slow to import, and whoever holds one of its objects has done so
    if isinstance(source, Source):
        yield source
    elif isinstance(source, (str, os.PathLike)):
        yield read(source)
    elif isinstance(source, (list, tuple)):
        if id(source) in enclosing:
            raise InputError(f"{name} is a list that contains itself")
        for index, item in enumerate(source):
            yield from _walk(item, f"{name}[{index}]", (*enclosing, id(source)))
    elif isinstance(source, np.ndarray):
        if source.ndim != 2 or source.shape[1] != 3 or source.dtype == bool:
            raise InputError(
                f"{name} is an array of {source.dtype} and shape {source.shape}, not (n, 3) points: "
                "wrap a grid of heights in Terrain, and one of blocked cells in Voxels"
            )
        with within(f"{name}, an array of points, cannot be used"):
            yield Points(source)
    elif library is not None and isinstance(source, (library.PointCloud, library.Scene, library.Trimesh)):
        with within(f"{name}, a trimesh {type(source).__name__}, cannot be used"):
            if isinstance(source, library.PointCloud):
                yield Points(np.asarray(source.vertices))
            else:
                yield Mesh(*(_scene_part(source) if isinstance(source, library.Scene) else _trimesh_part(source)))
    else:
        raise InputError(
            f"{name} must be a path, a Mesh, Points, Terrain, Voxels, a shape, an (n, 3) NumPy array, a trimesh "
            f"Trimesh, PointCloud or Scene, or a list of these, not the {type(source).__name__} {reprlib.repr(source)}"
        )


def _scene_part(scene: trimesh.Scene) -> Part:
    parts = []
    for node in scene.graph.nodes_geometry:
        matrix, key = scene.graph[node]
        if key not in scene.geometry:
            raise InputError(f"its node {node!r} places the geometry {key!r}, which it does not hold")
        parts.append(_trimesh_part(scene.geometry[key]).moved(np.asarray(matrix, dtype=np.float64)))
    return merged(parts)


def _trimesh_part(geometry: Any) -> Part:
    import trimesh

    if isinstance(geometry, trimesh.Trimesh):
        faces = np.asarray(geometry.faces).reshape(-1, 3)
    elif isinstance(geometry, trimesh.PointCloud):
        faces = primitives.points(np.arange(len(geometry.vertices)))
    elif type(geometry).__name__ == "Path3D" and all(type(item).__name__ == "Line" for item in geometry.entities):
        faces = primitives.joined([primitives.line_strip(line.points) for line in geometry.entities])
    else:
        raise InputError(f"it holds a {type(geometry).__name__} that is not triangles, straight 3D lines or points")
    vertices = checked_vertices(np.asarray(geometry.vertices).reshape(-1, 3))
    return Part(vertices, checked_indices(faces, len(vertices)))
