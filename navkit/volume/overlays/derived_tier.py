"""Tiers that are derived from a built one: dilated further, or with masks on top.

They are cut into tiles, which are chunks of their own size. A tile is derived when a kernel first looks into it,
so a request costs what its route touches, whatever the size of the map.

A volume and its `Navigator`'s snapshots share their tiles, and derive one again only if a rule or a chunk near it has
changed. A further dilation also keeps clear of any face of the bounds that geometry reaches past.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from navkit._core.common.signals import CancelFlag
from navkit._core.graph.graph import Graph, build_portal_graph
from navkit._core.octree.bitgrid import BitGrid
from navkit._core.octree.octree import Octree
from navkit._core.octree.paging import Page, Pager
from navkit._core.octree.portal_graph import PortalGraph
from navkit._core.octree.tier import Tier
from navkit._core.voxelize.voxelize import block_tier, dilated, is_all_free, reach_of
from navkit.errors import InputError
from navkit.volume.building.assembly import FreeSpace, outer_faces
from navkit.volume.building.chunks import ChunkSpec, blocked_octree
from navkit.volume.building.limits import MAX_TIER
from navkit.volume.building.solids import slabs_beyond
from navkit.volume.grid import Index
from navkit.volume.internal import RADIUS_ROUNDING, VolumeData
from navkit.volume.overlays.masks import Cover, Mask, painted
from navkit.volume.tile_cache import Tile
from navkit.volume.volume import Volume

TILE_LEVEL = 6  # a smaller tile would be mostly halo, and a larger one mostly unused
_KEPT_WIDER = 2
_NEVER = CancelFlag()  # a tile is too quick to cancel


class Recipe(NamedTuple):
    """All that a derived tier is made of. Deriving from a derived tier extends its recipe."""

    base: FreeSpace | None  # a built tier; without one the masks alone are blocked
    extra: float  # voxels by which that is dilated
    masks: tuple[Mask, ...]


def masked(
    volume: Volume, base: FreeSpace | None, masks: Sequence[Mask], with_graph: bool, is_coarse: bool = False
) -> FreeSpace:
    """Returns a tier with masks on top. Without a `base`, the masks alone are blocked.

    A coarse one has tiles as large as the volume's chunks, for a caller that will look at all of it.
    """
    recipe = recipe_of(base)
    recipe = recipe._replace(masks=(*recipe.masks, *masks))
    return _derived(volume.internal, recipe, base.radius if base else 0, with_graph, is_coarse)


def with_room_for(volume: Volume, radius: float) -> Volume:
    """Returns the volume, or if none of its tiers fits `radius`, the same world with one more tier."""
    data = volume.internal
    if data.spaces[-1].radius >= radius * (1 - RADIUS_ROUNDING):
        return volume
    key = radius, data.tiles.generation
    if (wider := data.wider.get(key)) is None:
        base = recipe_of(data.spaces[-1]).base
        assert base is not None
        if (extra := (radius - base.radius) / data.grid.voxel_size) > MAX_TIER:
            raise InputError(
                f"radius, with any spare, is {radius:g} m: over {MAX_TIER} voxels above the volume's largest tier"
            )
        space = _derived(data, recipe_of(data.spaces[-1])._replace(extra=extra), radius, base.graph is not None)
        wider = Volume(data.with_spaces(*data.spaces, space))
        kept = [item for item in data.wider.items() if item[0][1] == key[1]]
        data.wider = dict([*kept[1 - _KEPT_WIDER :], (key, wider)])
    return wider


def recipe_of(space: FreeSpace | None) -> Recipe:
    """Returns how a tier is derived. A built one is its own base."""
    pages = space.tier.page_table if space else None
    return pages.pager.recipe if pages and isinstance(pages.pager, TilePager) else Recipe(space, 0, ())


def _derived(data: VolumeData, recipe: Recipe, radius: float, with_graph: bool, is_coarse: bool = False) -> FreeSpace:
    """Makes a tier of small tiles if the geometry changes all chunks. Its graph then also has one of whole chunks."""
    grid, changes_all = data.grid, recipe.extra or any(mask.ground_reach for mask in recipe.masks)
    level = min(grid.chunk_level, TILE_LEVEL) if changes_all and not is_coarse else grid.chunk_level
    pager = TilePager(data.with_spaces(), recipe, with_graph, level)
    tier = Tier(pager, grid.low, grid.high, grid.voxel_size, grid.size, *pager.levels)
    if not with_graph:
        return FreeSpace(radius, tier, None)
    coarser = _derived(data, recipe, radius, True, is_coarse=True).graph if level < grid.chunk_level else None
    return FreeSpace(radius, tier, Graph(tier, None, coarser))


class TilePager(Pager):
    """Derives the tiles of one tier, or finds them in the volume's cache by all that they depend on."""

    def __init__(self, data: VolumeData, recipe: Recipe, with_graph: bool, level: int) -> None:
        grid = data.grid
        self.recipe, self._data, self._with_graph = recipe, data, with_graph
        self.levels = level, ChunkSpec.of(grid, (0,), with_graph).brick_level  # of tiles and bricks
        super().__init__(blocked_octree(*self.levels), not data.tiles.is_paged, has_small_pages=level <= TILE_LEVEL)
        self._counts = [math.ceil(side / (1 << self.levels[0])) for side in grid.size]
        self._spec = ChunkSpec(grid.size, level, grid.slack, (0,), with_graph)
        self._halo = reach_of(recipe.extra) + 1
        self._unknown = slabs_beyond(grid.size), np.flatnonzero(data.overhangs).astype(np.int32)
        self._extents = np.reshape([mask.extent for mask in recipe.masks], (-1, 6))
        self._keeps_in = np.array([mask.keeps_in for mask in recipe.masks], bool)
        self._held: dict[int, Tile] = {}  # those that the tier's table points into

    def read(self, page: Page) -> Octree | PortalGraph:
        index, is_graph = divmod(page.number, 2)
        if (tile := self._held.get(index)) is None:
            low, high = self._box_of(index)
            is_near = ((self._extents[:, :3] < high) & (self._extents[:, 3:] > low)).all(axis=1)
            masks = [self.recipe.masks[rank] for rank in np.flatnonzero(is_near | self._keeps_in).tolist()]
            tile = self._data.tiles.get(self._key(low, high, masks), lambda: self._tile(index, masks))
            if not self._data.tiles.is_paged:
                tile = self._held.setdefault(index, tile)
        return tile.graph if is_graph and tile.graph else tile.octree

    def on_lost(self) -> None:
        self._data.tiles.report(self.failure)

    def _box_of(self, index: int) -> tuple[Index, Index]:
        (width, depth, height), side = self._data.grid.size, 1 << self.levels[0]
        row, x = divmod(index, self._counts[0])
        z, y = divmod(row, self._counts[1])
        x, y, z = x * side, y * side, z * side
        return (x, y, z), (min(x + side, width), min(y + side, depth), min(z + side, height))

    def _key(self, low: Index, high: Index, masks: list[Mask]) -> Hashable:
        """Lists all that a tile depends on, with the octrees of the base and of the occupancy in its columns."""
        (base, extra, _), data = self.recipe, self._data
        reach = max((mask.halo + mask.ground_reach for mask in masks if mask.ground_reach), default=0)
        inputs = (
            self._octrees(base.tier, low, high, self._halo) if base else (),
            self._octrees(data.occupancy, (*low[:2], 0), (*high[:2], data.grid.size[2]), reach) if reach else (),
        )
        return (
            low,
            self.levels,
            extra,
            frozenset([mask.key for mask in masks]),
            self._with_graph,
            data.overhangs,
            inputs,
        )

    def _octrees(self, tier: Tier, low: Index, high: Index, halo: int) -> tuple[int, ...]:
        """Names the octrees round a box by their serials, so that a key keeps no old snapshot alive."""
        level, chunks, octrees = self._data.grid.chunk_level, self._data.grid.chunks, tier.octrees
        spans = (
            range(max(first - halo, 0) >> level, min((end + halo - 1 >> level) + 1, count))
            for first, end, count in zip(low, high, chunks, strict=True)
        )
        return tuple([octrees[x + chunks[0] * (y + chunks[1] * z)].serial for x, y, z in product(*spans)])

    def _tile(self, index: int, masks: list[Mask]) -> Tile:
        (low, high), (base, extra, _) = self._box_of(index), self.recipe
        covers = [mask.cover_of(low, high) for mask in masks]
        masks = [mask for mask, cover in zip(masks, covers, strict=True) if cover is Cover.SOME]
        if Cover.ALL in covers or (not masks and self._is_open(low, high)):
            key = Cover.ALL in covers, outer_faces(low, self._spec), self.levels, self._with_graph
            return self._data.tiles.get(key, lambda: self._uniform(low, key[0]))._replace(is_shared=True)
        if base and base.graph and not (masks or extra) and self.levels[0] == self._data.grid.chunk_level:
            parts = base.tier.octrees[index], base.graph.portal_graphs[index]
            if isinstance(parts[0], Octree) and isinstance(parts[1], PortalGraph):
                return Tile(parts[0], parts[1])  # counted in full, as it may outlive the snapshot
        voxels = self._spec.empty_bits(low, 1)
        if base and extra:
            voxels.merge(self._dilated(base.tier, low))
        elif base:
            block_tier(voxels, base.tier)
        for radius in {mask.radius for mask in masks}:
            voxels.merge(painted(self._data, low, high, [mask for mask in masks if mask.radius == radius], _NEVER))
        return self._built(voxels, low)

    def _is_open(self, low: Index, high: Index) -> bool:
        """Tells whether the base and its dilation leave a tile free, with the voxels round it."""
        first, end = [side - self._halo for side in low], [side + self._halo for side in high]
        is_past = [*(side < 0 for side in first), *(a > b for a, b in zip(end, self._data.grid.size, strict=True))]
        if self.recipe.extra and any(is_past[face] for face in self._unknown[1]):
            return False
        return self.recipe.base is None or is_all_free(self.recipe.base.tier, first, end)

    def _uniform(self, low: Index, is_blocked: bool) -> Tile:
        voxels = self._spec.empty_bits(low, 1)
        if is_blocked:
            voxels.invert()
        return self._built(voxels, low)

    def _built(self, voxels: BitGrid, low: Index) -> Tile:
        """Makes a tile of what is blocked in it and one voxel all round it, which its portals need."""
        graph = build_portal_graph(voxels, low, self._data.grid.size, *self.levels) if self._with_graph else None
        return Tile(Octree(voxels, low, self._spec.size_of(low), *self.levels), graph)

    def _dilated(self, tier: Tier, low: Index) -> BitGrid:
        """Geometry outside the volume is no longer known, so all counts as blocked beyond a face that any passed."""
        voxels = self._spec.empty_bits(low, self._halo)
        block_tier(voxels, tier)
        voxels.block_boxes(*self._unknown, _NEVER)
        return dilated(voxels, self.recipe.extra, _NEVER)
