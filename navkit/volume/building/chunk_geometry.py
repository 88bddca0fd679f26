"""Geometry in the forms that chunks are built from."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._core.octree.tier import Tier
from navkit._utils.validate import Floats
from navkit.geometry import Mesh
from navkit.volume.building.solids import Boxes
from navkit.volume.grid import Grid
from navkit.volume.ground import HeightGrid


class Soup(NamedTuple):
    """Triangles, in voxels from the anchor."""

    vertices: Floats
    faces: NDArray[np.int64]


class Scenery(NamedTuple):
    sheets: Soup  # solid beneath
    surfaces: Soup
    boxes: Boxes
    base: Tier | None = None  # blocked as it is
    grounds: Sequence[tuple[int, float]] = ()  # the first meshes of `surfaces`: where each ends, and its thickness
    points: Sequence[tuple[Floats, bool]] = ()  # with whether all beneath them is blocked
    terrains: Sequence[HeightGrid] = ()
    scans: Sequence[HeightGrid] = ()  # the tops of those that are solid, and of the holes in grounds
    needs_ground: bool = False  # whether a column that no terrain, scan or ground covers is blocked

    def digest(self) -> bytes:
        """Of all but `base`."""
        arrays: list[NDArray[Any]] = [*self.sheets, *self.surfaces, self.boxes, *(xyz for xyz, _ in self.points)]
        arrays += [part for grid in (*self.terrains, *self.scans) for part in grid]
        settings = self.grounds, [below for _, below in self.points], len(self.scans), self.needs_ground
        content = hashlib.sha256(repr(([(array.shape, array.dtype.str) for array in arrays], settings)).encode())
        for array in arrays:
            content.update(np.ascontiguousarray(array).ravel().data)
        return content.digest()


def soup_of(meshes: Sequence[Mesh], grid: Grid) -> Soup:
    if len(meshes) == 1:
        return Soup(grid.to_voxels(meshes[0].vertices), meshes[0].faces)
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    vertices = [np.empty((0, 3)), *(mesh.vertices for mesh in meshes)]
    faces = [np.empty((0, 3), np.int64), *(mesh.faces + start for mesh, start in zip(meshes, starts, strict=False))]
    return Soup(grid.to_voxels(np.concatenate(vertices)), np.concatenate(faces))
