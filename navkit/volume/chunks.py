"""Builds one chunk, as a pure function of the geometry in and around it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._checks import Floats
from navkit._core.bitgrid import BitGrid, Stop
from navkit._core.dilate import dilated, reach_of
from navkit._core.linking import links_of
from navkit._core.links import Links
from navkit._core.octree import Octree
from navkit._core.paging import Page
from navkit._core.scans import block_cells, block_tops
from navkit._core.space import Tier
from navkit._core.unpack import block_tier
from navkit._core.voxelize import block_triangles
from navkit.geometry.mesh import without_unused
from navkit.volume.grid import Grid, Index
from navkit.volume.solids import Boxes

Rows = NDArray[np.int32]


@dataclass(frozen=True)
class Recipe:
    """What all chunks of a volume have in common. Lengths are in voxels."""

    size: Index
    chunk_level: int
    slack: float
    radii: tuple[float, ...]
    with_links: bool

    @classmethod
    def of(cls, grid: Grid, tiers: tuple[float, ...], with_links: bool) -> Recipe:
        return cls(grid.size, grid.chunk_level, grid.slack, tuple(tier / grid.voxel_size for tier in tiers), with_links)

    @property
    def halo(self) -> int:
        """Links look one voxel beyond the chunk, and that voxel must be dilated too."""
        return reach_of(max(self.radii)) + 1

    def size_of(self, corner: Index) -> Index:
        x, y, z = (min(1 << self.chunk_level, end - first) for first, end in zip(corner, self.size, strict=True))
        return x, y, z


class Triangles(NamedTuple):
    vertices: Floats  # in voxels from the anchor
    faces: NDArray[np.int64]
    chosen: Rows

    def alone(self) -> Triangles:
        return Triangles(*without_unused(self.vertices, self.faces[self.chosen]), _all_of(self.chosen))


class ChunkGeometry(NamedTuple):
    corner: Index
    sheets: Triangles  # solid beneath
    surfaces: Triangles
    boxes: Boxes
    chosen_boxes: Rows
    base: Tier | None  # blocked as it is
    filled_cells: Rows  # of points that are solid beneath
    cells: Rows  # of other points
    tops: NDArray[np.int32] | None  # of the terrain, for each column of the chunk and its halo

    def alone(self) -> ChunkGeometry:
        """Without what only other chunks need, to be sent elsewhere."""
        return self._replace(
            sheets=self.sheets.alone(),
            surfaces=self.surfaces.alone(),
            boxes=self.boxes[self.chosen_boxes],
            chosen_boxes=_all_of(self.chosen_boxes),
        )


def _all_of(rows: Rows) -> Rows:
    return np.arange(len(rows), dtype=np.int32)


class Layer(NamedTuple):
    octree: Octree | Page
    links: Links | Page | None


class Chunk(NamedTuple):
    occupancy: Octree | Page  # not dilated
    tiers: tuple[Layer, ...]

    @property
    def nbytes(self) -> int:
        parts = {self.occupancy, *(part for layer in self.tiers for part in (layer.octree, layer.links))}
        return sum(part.nbytes for part in parts if part is not None)


def build_chunk(recipe: Recipe, geometry: ChunkGeometry, stop: Stop | None = None) -> Chunk:
    stop = stop or Stop()
    corner, size = geometry.corner, recipe.size_of(geometry.corner)
    voxels = voxelize(recipe, geometry, stop)
    occupancy = Octree(voxels, corner, size, recipe.chunk_level)

    def layer(radius: float) -> Layer:
        bits = dilated(voxels, radius, stop) if radius else voxels
        if stop.is_requested:
            return Layer(occupancy, None)
        return layer_of(bits, corner, recipe, None if radius else occupancy)

    return Chunk(occupancy, tuple(map(layer, recipe.radii)))


def layer_of(bits: BitGrid, corner: Index, recipe: Recipe, octree: Octree | None = None) -> Layer:
    """`octree` is that of the bits, if it has been made already."""
    links = links_of(bits, corner, recipe.size, recipe.chunk_level) if recipe.with_links else None
    return Layer(octree or Octree(bits, corner, recipe.size_of(corner), recipe.chunk_level), links)


def voxelize(recipe: Recipe, geometry: ChunkGeometry, stop: Stop) -> BitGrid:
    corner, halo = geometry.corner, recipe.halo
    high = [first + side + halo for first, side in zip(corner, recipe.size_of(corner), strict=True)]
    voxels = BitGrid([first - halo for first in corner], high)
    block_triangles(voxels, *geometry.sheets, recipe.slack, recipe.size[2] + halo, stop)
    side = (1 << recipe.chunk_level) + 2 * halo
    block_cells(voxels, geometry.filled_cells, side, True)
    if geometry.tops is not None:
        block_tops(voxels, geometry.tops)
    if len(geometry.sheets.chosen) or len(geometry.filled_cells) or geometry.tops is not None:
        voxels.block_below()
    block_cells(voxels, geometry.cells, side, False)
    block_triangles(voxels, *geometry.surfaces, recipe.slack, None, stop)
    voxels.block_boxes(geometry.boxes, geometry.chosen_boxes, stop)
    if geometry.base is not None:
        block_tier(voxels, geometry.base)
    return voxels
