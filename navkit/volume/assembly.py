"""Sorts geometry into chunks, has them built, and joins them into tiers."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._checks import Floats
from navkit._core.graph import Graph
from navkit._core.octree import Octree
from navkit._core.space import Tier
from navkit._core.unpack import chunks_in_use
from navkit._core.voxelize import Bins
from navkit.geometry import Mesh
from navkit.volume.chunks import Chunk, ChunkGeometry, Recipe, Triangles, build_chunk
from navkit.volume.grid import Grid, Index
from navkit.volume.limits import check_growth
from navkit.volume.solids import Boxes
from navkit.volume.workers import Workers


class Soup(NamedTuple):
    """Triangles, in voxels from the anchor."""

    vertices: Floats
    faces: NDArray[np.int64]


class Scenery(NamedTuple):
    sheets: Soup  # solid beneath
    surfaces: Soup
    boxes: Boxes
    base: Tier | None = None  # blocked as it is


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


def build_chunks(scenery: Scenery, grid: Grid, recipe: Recipe, max_bytes: float, workers: Workers) -> list[Chunk]:
    """One for each chunk of the grid. Empty chunks that are alike are built once and shared."""
    sheets, surfaces, boxes, base = (Bins(grid.chunks, grid.chunk_level, recipe.halo) for _ in range(4))

    def sort() -> None:
        sheets.add_triangles(*scenery.sheets, True, workers.stop)
        surfaces.add_triangles(*scenery.surfaces, False, workers.stop)
        boxes.add_boxes(scenery.boxes, workers.stop)
        if scenery.base is not None:
            base.add_boxes(chunks_in_use(scenery.base), workers.stop)

    workers.run(sort)
    used = {*sheets.used(), *surfaces.used(), *boxes.used(), *base.used()}
    corners = grid.chunk_corners()

    def build(index: int) -> Chunk:
        geometry = ChunkGeometry(
            corners[index],
            Triangles(*scenery.sheets, sheets.rows(index)),
            Triangles(*scenery.surfaces, surfaces.rows(index)),
            scenery.boxes,
            boxes.rows(index),
            scenery.base,
        )
        return build_chunk(recipe, geometry, workers.stop)

    first_of_kind: dict[Hashable, int] = {}
    models = [
        index if index in used else first_of_kind.setdefault(_outer_faces(corner, recipe), index)
        for index, corner in enumerate(corners)
    ]
    distinct = sorted(set(models))
    built: dict[int, Chunk] = {}
    nbytes = 0
    for index, chunk in zip(distinct, workers.map(build, distinct), strict=True):
        built[index] = chunk
        nbytes += chunk.nbytes
        check_growth(nbytes, len(built), len(distinct), max_bytes)
    return [built[model] for model in models]


def _outer_faces(corner: Index, recipe: Recipe) -> Hashable:
    """Which faces of a chunk are on the outside of the volume: all that tells one empty chunk from another."""
    (x, y, z), (width, depth, height), side = corner, recipe.size, 1 << recipe.chunk_level
    return x == 0, y == 0, z == 0, x + side >= width, y + side >= depth, z + side >= height


def tier_of(octrees: Sequence[Octree], grid: Grid) -> Tier:
    return Tier(octrees, grid.low, grid.high, grid.voxel_size, grid.size, grid.chunk_level)


def free_space(chunks: Sequence[Chunk], grid: Grid, rank: int, radius: float) -> FreeSpace:
    """The tier that is `rank`-th in each chunk."""
    layers = [chunk.tiers[rank] for chunk in chunks]
    tier = tier_of([layer.octree for layer in layers], grid)
    links = [layer.links for layer in layers if layer.links is not None]
    return FreeSpace(radius, tier, Graph(tier, links) if links else None)
