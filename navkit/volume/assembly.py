"""Sorts geometry into chunks, has them built, and joins them into tiers."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from navkit._checks import Floats
from navkit._core.bitgrid import BitGrid, Stop
from navkit._core.graph import Graph
from navkit._core.octree import Octree
from navkit._core.paging import Page
from navkit._core.space import Tier
from navkit._core.unpack import chunks_in_use
from navkit._core.voxelize import Bins
from navkit.geometry import Mesh, Points, Terrain
from navkit.volume.chunks import Chunk, ChunkGeometry, Recipe, Triangles, build_chunk
from navkit.volume.grid import Grid, Index
from navkit.volume.ground import column_tops, ground_ceiling
from navkit.volume.limits import check_growth
from navkit.volume.solids import Boxes
from navkit.volume.workers import Workers

_Made = TypeVar("_Made")


class Soup(NamedTuple):
    """Triangles, in voxels from the anchor."""

    vertices: Floats
    faces: NDArray[np.int64]


class Scenery(NamedTuple):
    sheets: Soup  # solid beneath
    surfaces: Soup
    boxes: Boxes
    base: Tier | None = None  # blocked as it is
    clouds: Sequence[Points] = ()
    terrains: Sequence[Terrain] = ()

    def digest(self) -> bytes:
        """Of all but `base`."""
        arrays: list[NDArray[Any]] = [*self.sheets, *self.surfaces, self.boxes, *(cloud.xyz for cloud in self.clouds)]
        arrays += [np.asarray(part) for own in self.terrains for part in (own.heights, own.origin, own.cell_size)]
        layout = [(array.shape, array.dtype.str) for array in arrays], [cloud.fill for cloud in self.clouds]
        content = hashlib.sha256(repr(layout).encode())
        for array in arrays:
            content.update(np.ascontiguousarray(array).ravel().data)
        return content.digest()


class FreeSpace(NamedTuple):
    """A volume at one radius, as the kernels take it."""

    radius: float
    tier: Tier
    graph: Graph | None


def soup_of(meshes: Sequence[Mesh], grid: Grid) -> Soup:
    if len(meshes) == 1:
        return Soup(grid.to_voxels(meshes[0].vertices), meshes[0].faces)
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    vertices = [np.empty((0, 3)), *(mesh.vertices for mesh in meshes)]
    faces = [np.empty((0, 3), np.int64), *(mesh.faces + start for mesh, start in zip(meshes, starts, strict=False))]
    return Soup(grid.to_voxels(np.concatenate(vertices)), np.concatenate(faces))


class SortedScenery:
    """The scenery, and which of it comes near each chunk."""

    def __init__(self, scenery: Scenery, grid: Grid, recipe: Recipe, stop: Stop) -> None:
        self._scenery, self._grid, self._recipe = scenery, grid, recipe
        bins = [Bins(grid.chunks, grid.chunk_level, recipe.halo) for _ in range(6)]
        self._sheets, self._surfaces, self._boxes, self._filled_cells, self._cells, unlisted = bins
        self._sheets.add_triangles(*scenery.sheets, True, stop)
        self._surfaces.add_triangles(*scenery.surfaces, False, stop)
        self._boxes.add_boxes(scenery.boxes, stop)
        for cloud in scenery.clouds:
            cells = self._filled_cells if cloud.fill else self._cells
            cells.add_points(cloud.xyz, grid.low, grid.voxel_size, recipe.slack, cloud.fill == "below", stop)
        if scenery.base is not None:
            unlisted.add_boxes(chunks_in_use(scenery.base), stop)
        if scenery.terrains:
            beneath = [0, 0, 0, *grid.size[:2], ground_ceiling(scenery.terrains, grid)]
            unlisted.add_boxes(np.array([beneath], dtype=np.int32), stop)
        self.used = {index for own in bins for index in own.used()}

    def geometry(self, index: int, corner: Index) -> ChunkGeometry:
        scenery, grid, halo = self._scenery, self._grid, self._recipe.halo
        size = self._recipe.size_of(corner)
        xs, ys = (range(corner[axis] - halo, corner[axis] + size[axis] + halo) for axis in range(2))
        return ChunkGeometry(
            corner,
            Triangles(*scenery.sheets, self._sheets.rows(index)),
            Triangles(*scenery.surfaces, self._surfaces.rows(index)),
            scenery.boxes,
            self._boxes.rows(index),
            scenery.base,
            self._filled_cells.rows(index),
            self._cells.rows(index),
            column_tops(scenery.terrains, grid, xs, ys) if scenery.terrains else None,
        )


class Worklist:
    """The chunks of a grid. `models` has for each the one that is built for it: empty ones that are alike share one."""

    def __init__(self, scenery: Scenery, grid: Grid, recipe: Recipe, workers: Workers) -> None:
        self._scenery = workers.run(lambda: SortedScenery(scenery, grid, recipe, workers.stop))
        self._corners, self._recipe, self._workers = grid.chunk_corners(), recipe, workers
        first_of_kind: dict[Hashable, int] = {}
        self.models = [
            index if index in self._scenery.used else first_of_kind.setdefault(outer_faces(corner, recipe), index)
            for index, corner in enumerate(self._corners)
        ]

    def run(self, make: Callable[..., _Made], indices: Sequence[int]) -> Iterator[_Made]:
        """`make` takes the arguments of `build_chunk`."""
        workers, recipe = self._workers, self._recipe
        if workers.executor is None:
            return workers.map(lambda index: make(recipe, self._geometry(index), workers.stop), indices)
        parcels = (self._geometry(index).alone() for index in indices)
        return workers.send(partial(make, recipe), parcels, len(indices))

    def _geometry(self, index: int) -> ChunkGeometry:
        return self._scenery.geometry(index, self._corners[index])


def build_chunks(scenery: Scenery, grid: Grid, recipe: Recipe, max_bytes: float, workers: Workers) -> list[Chunk]:
    """One for each chunk of the grid."""
    worklist = Worklist(scenery, grid, recipe, workers)
    distinct = sorted(set(worklist.models))
    built: dict[int, Chunk] = {}
    nbytes = 0
    for index, chunk in zip(distinct, worklist.run(build_chunk, distinct), strict=True):
        built[index] = chunk
        nbytes += chunk.nbytes
        check_growth(nbytes, len(built), len(distinct), max_bytes)
    return [built[model] for model in worklist.models]


def outer_faces(corner: Index, recipe: Recipe) -> Hashable:
    """Which faces of a chunk are on the outside of the volume: all that tells one empty chunk from another."""
    (x, y, z), (width, depth, height), side = corner, recipe.size, 1 << recipe.chunk_level
    return x == 0, y == 0, z == 0, x + side >= width, y + side >= depth, z + side >= height


def tier_of(octrees: Sequence[Octree | Page], grid: Grid) -> Tier:
    return Tier(octrees, grid.low, grid.high, grid.voxel_size, grid.size, grid.chunk_level)


def empty_tier(grid: Grid) -> Tier:
    nothing = Octree(BitGrid((0, 0, 0), (1, 1, 1)), (0, 0, 0), (1, 1, 1), grid.chunk_level)
    return tier_of([nothing] * math.prod(grid.chunks), grid)


def free_space(chunks: Sequence[Chunk], grid: Grid, rank: int, radius: float) -> FreeSpace:
    """The tier that is `rank`-th in each chunk."""
    layers = [chunk.tiers[rank] for chunk in chunks]
    tier = tier_of([layer.octree for layer in layers], grid)
    links = [layer.links for layer in layers if layer.links is not None]
    return FreeSpace(radius, tier, Graph(tier, links) if links else None)
