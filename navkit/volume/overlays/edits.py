"""Obstacles and clearings on top of a volume, and the chunks that result.

Dilation distributes over a union, so an obstacle is dilated alone and merged into each tier. That keeps the margins of
geometry beyond the bounds, which the volume no longer knows. New obstacles go on top of the last snapshot. What frees
space is redone from the original, but only in its own box and with the edits that reach there.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from navkit._core.common.signals import CancelFlag
from navkit._core.octree.bitgrid import BitGrid
from navkit._core.octree.octree import Octree
from navkit._core.octree.paging import Page
from navkit._core.octree.tier import Tier
from navkit._core.voxelize.voxelize import Bins, block_tier, dilated, extent_of
from navkit.errors import InputError
from navkit.geometry import Source
from navkit.readers import SourceLike, as_sources
from navkit.volume.building.assembly import BinnedInputs
from navkit.volume.building.chunks import Chunk, ChunkSpec, layer_of, voxelize
from navkit.volume.building.common_crs import datum_error, in_one_frame, with_shapes_placed
from navkit.volume.building.fill import filled, overhangs_of
from navkit.volume.building.limits import DEFAULT_MAX_BYTES, MAX_TIER, check_reach
from navkit.volume.building.settings import RegionLike, checked_region
from navkit.volume.building.solids import NO_BOXES, Boxes, slabs_beyond
from navkit.volume.building.source_checks import check_in_metres, check_near
from navkit.volume.context import Assumption
from navkit.volume.grid import Grid, Index
from navkit.volume.internal import VolumeData
from navkit.volume.volume import Volume, assembled
from navkit.volume.workers import Workers

_RULE_REACH = 3 * MAX_TIER  # voxels beside the bounds: beyond the reach of any radius, spare or rule


class Site(NamedTuple):
    """A chunk that is being rebuilt."""

    spec: ChunkSpec
    number: int
    corner: Index
    stop: CancelFlag

    def near(self, boxes: Boxes, radius: float) -> BitGrid:
        """Returns the voxels of the chunk and its halo that are within `radius` of the boxes."""
        bits = self.spec.empty_bits(self.corner, self.spec.halo)
        bits.block_boxes(boxes, np.arange(len(boxes), dtype=np.int32), self.stop)
        return dilated(bits, radius, self.stop) if radius else bits

    def unpacked(self, tier: Tier, halo: int) -> BitGrid:
        bits = self.spec.empty_bits(self.corner, halo)
        block_tier(bits, tier)
        return bits

    def packed(self, bits: BitGrid) -> Octree:
        return Octree(bits, self.corner, self.spec.size_of(self.corner), self.spec.chunk_level)


class Obstacle:
    """Geometry to block. `chunks` are those that it changes, with their margins and portals.

    What lies beyond the bounds changes no chunk, yet a height band or a walker's head may feel it. So if it has such a
    part, `nearby_chunks` are the columns of chunks that are nearest to it.
    """

    def __init__(self, volume: Volume, source: SourceLike) -> None:
        grid, spec = volume.internal.grid, volume.internal.spec
        sources, _ = in_one_frame(given := as_sources(source), volume.crs)
        sources = with_shapes_placed(sources, volume.crs, volume.bounds, volume.radius_tiers[-1] + 2 * grid.voxel_size)
        for each in given if volume.crs is not None else ():
            check_near(each, volume.bounds[:, :2])
        check_in_metres(given, volume.crs, has_map=True)
        self.datum_error = datum_error(given, volume.crs, grid)
        check_reach(sources, grid)
        with Workers(None, False) as pool:
            made = filled(sources, grid, spec.halo, DEFAULT_MAX_BYTES, pool, obstacle_tier=volume.radius_tiers[0])
            binned, _, self.assumptions, _ = made
            self.binned = pool.run(lambda: BinnedInputs(binned, grid, spec, pool.stop))
        self.chunks = frozenset(self.binned.used)
        self.overhangs = overhangs_of(sources, grid) if sources else (False,) * 6
        self.nearby_chunks = _chunks_nearest(sources, grid) if any(self.overhangs) else frozenset()
        self._extents: dict[int, Sequence[int]] = {}

    def voxels(self, site: Site) -> BitGrid:
        voxels = voxelize(site.spec, self.binned.geometry(site.number, site.corner), site.stop)
        if site.number not in self._extents and not site.stop.is_requested:
            self._extents[site.number] = extent_of(voxels)
        return voxels

    def extent(self, site: Site) -> Sequence[int]:
        """Returns the box round its voxels in a chunk and its halo."""
        return self._extents.get(site.number) or extent_of(self.voxels(site))


def _chunks_nearest(sources: Sequence[Source], grid: Grid) -> frozenset[int]:
    columns, size = np.zeros(grid.chunks[::-1], bool), np.array(grid.size[:2])
    for source in sources:
        low, high = corners = grid.to_voxels(source.bounds[:, :2])
        if (low < size + _RULE_REACH).all() and (high > -_RULE_REACH).all():
            (west, south), (east, north) = np.clip(corners, 0, size - 1).astype(int) >> grid.chunk_level
            columns[:, south : north + 1, west : east + 1] = True
    return frozenset(np.flatnonzero(columns).tolist())


class Clearing:
    """Frees the voxels that lie wholly inside a box."""

    overhangs, datum_error = (False,) * 6, 0.0
    assumptions: frozenset[Assumption] = frozenset()
    nearby_chunks: frozenset[int] = frozenset()

    def __init__(self, volume: Volume, region: RegionLike) -> None:
        if (region := checked_region(region)).is_geographic:
            raise InputError("the region to clear must be a Box in world coordinates")
        grid, halo = volume.internal.grid, volume.internal.spec.halo
        low, high = np.clip(grid.to_voxels(region.bounds), -halo, np.add(grid.size, halo))
        low, high = np.ceil(low - grid.slack / 4), np.floor(high + grid.slack / 4)
        self.boxes: Boxes = np.array([[*low, *high]] if (low < high).all() else [], np.int32).reshape(-1, 6)
        bins = Bins(grid.chunks, grid.chunk_level, halo)
        bins.add_boxes(self.boxes, CancelFlag())
        self.chunks = frozenset(bins.used())

    def extent(self, _: Site) -> Sequence[int]:
        return tuple(self.boxes[0].tolist())


Edit = Obstacle | Clearing


def edited_volume(base: Volume, chunks: Sequence[Chunk], edits: Sequence[Edit]) -> Volume:
    """Assembles edited chunks into a volume, with the context that the edits add."""
    data = base.internal
    overhangs = tuple(map(any, zip(data.overhangs, *(edit.overhangs for edit in edits), strict=True)))
    assumptions = data.context.assumptions.union(*(edit.assumptions for edit in edits))
    error = max([base.datum_error, *(edit.datum_error for edit in edits)])
    context = data.context._replace(overhangs=overhangs, assumptions=assumptions, datum_error=error)
    return assembled(data.grid, chunks, base.radius_tiers, context, data.page_cache, data.tiles)


class Edited(NamedTuple):
    """A snapshot's chunk, and the edits that have made it, in their order."""

    volume: VolumeData
    chunk: Chunk
    edits: Sequence[Edit]


def edited_chunk(base: VolumeData, last: Edited, edits: Sequence[Edit], site: Site) -> Chunk:
    """Makes the chunk that `edits` make of `base`, from what another snapshot has there."""
    known, count = set(last.edits), len(edits)
    while count and isinstance(edits[count - 1], Obstacle) and edits[count - 1] not in known:
        count -= 1
    grids = _DenseChunk(last.volume, edits[count:], site).grids()
    if changed := known.symmetric_difference(edits[:count]):
        margin = site.spec.halo * np.repeat(np.array([-1, 1], np.int32), 3)
        regions = _extents(list(changed), site) + margin
        redone = _DenseChunk(base, _reaching(edits, regions + margin, site), site).grids()
        grids = _spliced(grids, redone, regions, site)
    objects = last.chunk.objects and _unless_same(site.packed(next(grids)), last.chunk.objects)
    bits = next(grids)
    octree, layers = site.packed(bits), []
    occupancy = _unless_same(octree, last.chunk.occupancy)
    for radius, old in zip(site.spec.radii, last.chunk.tiers, strict=True):
        new = layer_of(next(grids) if radius else bits, site.corner, site.spec, None if radius else octree)
        layers.append(new._replace(octree=_unless_same(new.octree, old.octree) if radius else occupancy))
    return Chunk(occupancy, tuple(layers), objects)


def _unless_same(new: Octree | Page, old: Octree | Page) -> Octree | Page:
    """What is derived from an octree is kept under its identity, so one that has not changed must stay."""
    return old if new.to_bytes() == old.to_bytes() else new


def _extents(edits: Sequence[Edit], site: Site) -> Boxes:
    return np.array([edit.extent(site) for edit in edits], np.int32).reshape(-1, 6)


def _reaching(edits: Sequence[Edit], boxes: Boxes, site: Site) -> list[Edit]:
    """Lists the edits that meet any of the boxes, but for those that a later clearing has wholly undone."""
    lows, highs = np.hsplit(_extents(edits, site), 2)
    matters, found = np.zeros(len(edits), bool), []
    for box in boxes:
        matters |= ((lows < box[3:]) & (highs > box[:3])).all(axis=1)
    for index in np.flatnonzero(matters)[::-1].tolist():
        if matters[index]:
            found.append(edits[index])
            if isinstance(edits[index], Clearing):
                matters &= ((lows < lows[index]) | (highs > highs[index])).any(axis=1)
    return found[::-1]


def _spliced(outer: Iterator[BitGrid], inner: Iterator[BitGrid], boxes: Boxes, site: Site) -> Iterator[BitGrid]:
    """Yields each of the outer grids, with the voxels of the inner one in the boxes."""
    inside, outside = site.near(boxes, 0), site.near(boxes, 0)
    outside.invert()
    for bits, patch in zip(outer, inner, strict=True):
        bits.merge(outside, only_both=True)
        patch.merge(inside, only_both=True)
        bits.merge(patch)
        yield bits


class _DenseChunk:
    """One chunk and its halo, as dense bits, with edits made in their order."""

    def __init__(self, base: VolumeData, edits: Sequence[Edit], site: Site) -> None:
        self._base, self._site = base, site
        self._blocked = site.spec.empty_bits(site.corner, site.spec.halo)  # what has to be dilated anew
        self._cleared = NO_BOXES
        self._objects = None if base.objects is None else site.unpacked(base.objects, 0)
        for edit in edits:
            if isinstance(edit, Obstacle):
                self._block(edit.voxels(site))
            else:
                self._clear(edit.boxes)

    def grids(self) -> Iterator[BitGrid]:
        """Yields the objects if there is a terrain, the occupancy, and each tier that is dilated."""
        if self._objects is not None:
            yield self._objects
        yield self._bits(self._base.occupancy, 0)
        for space, radius in zip(self._base.spaces, self._site.spec.radii, strict=True):
            if radius:
                yield self._bits(space.tier, radius)

    def _block(self, voxels: BitGrid) -> None:
        self._blocked.merge(voxels)
        if self._objects is not None:
            self._objects.merge(voxels)

    def _clear(self, boxes: Boxes) -> None:
        if self._objects is not None:
            _free(self._objects, self._site.near(boxes, 0))
        if not len(self._cleared):
            block_tier(self._blocked, self._base.occupancy)
        self._cleared = np.concatenate([self._cleared, boxes])
        _free(self._blocked, self._site.near(boxes, 0))

    def _bits(self, tier: Tier, radius: float) -> BitGrid:
        site = self._site
        bits = site.unpacked(tier, 1)
        if len(self._cleared):
            reopened = site.near(self._cleared, radius)
            _free(reopened, site.near(slabs_beyond(site.spec.size)[list(self._base.overhangs)], radius))
            _free(bits, reopened)
        bits.merge(dilated(self._blocked, radius, site.stop) if radius else self._blocked)
        return bits


def _free(bits: BitGrid, region: BitGrid) -> None:
    """Frees the voxels of `region`, which it uses up."""
    region.invert()
    bits.merge(region, only_both=True)
