"""Builds one chunk, as a pure function of the geometry in and around it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._core.common.signals import CancelFlag
from navkit._core.graph.graph import build_portal_graph
from navkit._core.octree.bitgrid import BitGrid
from navkit._core.octree.octree import Octree
from navkit._core.octree.paging import Page
from navkit._core.octree.portal_graph import PortalGraph
from navkit._core.octree.tier import Tier
from navkit._core.voxelize.voxelize import block_cells, block_tier, block_tops, block_triangles, dilated, reach_of
from navkit._utils.validate import Floats
from navkit.geometry.mesh import without_unused
from navkit.volume.building.solids import Boxes
from navkit.volume.grid import Grid, Index

Rows = NDArray[np.int32]


@dataclass(frozen=True)
class Recipe:
    """What all chunks of a volume have in common. Lengths are in voxels."""

    size: Index
    chunk_level: int
    slack: float
    radii: tuple[float, ...]
    with_links: bool
    with_objects: bool = False

    @classmethod
    def of(cls, grid: Grid, tiers: tuple[float, ...], with_links: bool, with_objects: bool = False) -> Recipe:
        radii = tuple(tier / grid.voxel_size for tier in tiers)
        return cls(grid.size, grid.chunk_level, grid.slack, radii, with_links, with_objects)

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
    terrain_tops: NDArray[np.int32] | None  # for each column of the chunk and its halo
    tops: NDArray[np.int32] | None  # likewise, of the scans and the meshes that are solid below

    @property
    def has_objects(self) -> bool:
        """Whether there is more than terrain."""
        rows = self.sheets.chosen, self.surfaces.chosen, self.chosen_boxes, self.filled_cells, self.cells
        return any(map(len, rows)) or self.base is not None or self.tops is not None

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
    links: PortalGraph | Page | None


class Chunk(NamedTuple):
    occupancy: Octree | Page  # not dilated
    tiers: tuple[Layer, ...]
    objects: Octree | Page | None = None  # the occupancy without the terrain, if the volume has one, for walkers

    @property
    def nbytes(self) -> int:
        parts = {self.occupancy, self.objects, *(part for layer in self.tiers for part in (layer.octree, layer.links))}
        return sum(part.nbytes for part in parts if part is not None)


def build_chunk(recipe: Recipe, geometry: ChunkGeometry, stop: CancelFlag | None = None) -> Chunk:
    stop = stop or CancelFlag()
    corner, size = geometry.corner, recipe.size_of(geometry.corner)
    voxels, objects = _voxelize_objects(recipe, geometry, stop), None
    if recipe.with_objects:
        level = recipe.chunk_level
        objects = Octree(voxels, corner, size, level) if geometry.has_objects else empty_octree(level)
    voxels = _with_terrain(voxels, recipe, geometry)
    occupancy = Octree(voxels, corner, size, recipe.chunk_level)

    def layer(radius: float) -> Layer:
        bits = dilated(voxels, radius, stop) if radius else voxels
        if stop.is_requested:
            return Layer(occupancy, None)
        return layer_of(bits, corner, recipe, None if radius else occupancy)

    return Chunk(occupancy, tuple(map(layer, recipe.radii)), objects)


def empty_octree(chunk_level: int) -> Octree:
    return Octree(BitGrid((0, 0, 0), (1, 1, 1)), (0, 0, 0), (1, 1, 1), chunk_level)


def layer_of(bits: BitGrid, corner: Index, recipe: Recipe, octree: Octree | None = None) -> Layer:
    """`octree` is that of the bits, if it has been made already."""
    links = build_portal_graph(bits, corner, recipe.size, recipe.chunk_level) if recipe.with_links else None
    return Layer(octree or Octree(bits, corner, recipe.size_of(corner), recipe.chunk_level), links)


def voxelize(recipe: Recipe, geometry: ChunkGeometry, stop: CancelFlag) -> BitGrid:
    return _with_terrain(_voxelize_objects(recipe, geometry, stop), recipe, geometry)


def _with_halo(recipe: Recipe, corner: Index) -> BitGrid:
    high = [first + side + recipe.halo for first, side in zip(corner, recipe.size_of(corner), strict=True)]
    return BitGrid([first - recipe.halo for first in corner], high)


def _with_terrain(objects: BitGrid, recipe: Recipe, geometry: ChunkGeometry) -> BitGrid:
    if geometry.terrain_tops is None:
        return objects
    voxels = _with_halo(recipe, geometry.corner) if geometry.has_objects else objects
    block_tops(voxels, geometry.terrain_tops)
    voxels.block_below()
    if geometry.has_objects:
        voxels.merge(objects)
    return voxels


def _voxelize_objects(recipe: Recipe, geometry: ChunkGeometry, stop: CancelFlag) -> BitGrid:
    voxels, halo = _with_halo(recipe, geometry.corner), recipe.halo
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
