"""Obstacles and clearings on top of a volume, and the chunks that result.

Dilation distributes over a union, so an obstacle is dilated alone and merged into each tier. That keeps the margins of
geometry beyond the bounds, which the volume no longer knows.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from navkit._core.common.signals import CancelFlag
from navkit._core.octree.bitgrid import BitGrid
from navkit._core.octree.octree import Octree
from navkit._core.octree.tier import Tier
from navkit._core.voxelize.voxelize import Bins, block_tier, dilated
from navkit.errors import InputError
from navkit.geometry import Source
from navkit.readers import SourceLike, as_sources
from navkit.volume.building.assembly import BinnedInputs
from navkit.volume.building.chunks import Chunk, layer_of, voxelize
from navkit.volume.building.common_crs import in_one_frame, with_shapes_placed
from navkit.volume.building.fill import filled, overhangs_of
from navkit.volume.building.limits import DEFAULT_MAX_BYTES, MAX_TIER, check_reach
from navkit.volume.building.settings import RegionLike, checked_region
from navkit.volume.building.solids import NO_BOXES, Boxes, slabs_beyond
from navkit.volume.building.source_warnings import warn_about
from navkit.volume.context import Assumption
from navkit.volume.grid import Grid, Index
from navkit.volume.internal import VolumeData
from navkit.volume.volume import Volume, assembled
from navkit.volume.workers import Workers

_RULE_REACH = 3 * MAX_TIER  # voxels beside the bounds: beyond the reach of any radius, spare or rule


class Obstacle:
    """Geometry to block. `chunks` are those that it changes, with their margins and portals.

    What lies beyond the bounds changes no chunk, yet a height band or a walker's head may feel it. So if it has such a
    part, `nearby_chunks` are the columns of chunks that are nearest to it.
    """

    def __init__(self, volume: Volume, source: SourceLike) -> None:
        grid, spec = volume.internal.grid, volume.internal.spec
        sources, _ = in_one_frame(as_sources(source), volume.crs)
        sources = with_shapes_placed(sources, volume.crs, volume.bounds, volume.radius_tiers[-1] + 2 * grid.voxel_size)
        warn_about(sources, grid.voxel_size)
        check_reach(sources, grid)
        with Workers(None, False) as pool:
            binned, _, self.assumptions = filled(sources, grid, spec.halo, DEFAULT_MAX_BYTES, pool, is_whole_map=False)
            self.binned = pool.run(lambda: BinnedInputs(binned, grid, spec, pool.stop))
        self.chunks = frozenset(self.binned.used)
        self.overhangs = overhangs_of(sources, grid) if sources else (False,) * 6
        self.nearby_chunks = _chunks_nearest(sources, grid) if any(self.overhangs) else frozenset()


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

    overhangs = (False,) * 6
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


Edit = Obstacle | Clearing


def edited_volume(base: Volume, chunks: Sequence[Chunk], edits: Sequence[Edit]) -> Volume:
    """Assembles edited chunks into a volume, with the context that the edits add."""
    data = base.internal
    overhangs = tuple(map(any, zip(data.overhangs, *(edit.overhangs for edit in edits), strict=True)))
    assumptions = data.context.assumptions.union(*(edit.assumptions for edit in edits))
    context = data.context._replace(overhangs=overhangs, assumptions=assumptions)
    return assembled(data.grid, chunks, base.radius_tiers, context, data.page_cache)


def edited_chunk(base: Volume, index: int, corner: Index, edits: Sequence[Edit], stop: CancelFlag) -> Chunk:
    """Rebuilds one chunk, with the edits made in their order."""
    dense = _DenseChunk(base.internal, corner, stop)
    for edit in edits:
        if isinstance(edit, Obstacle):
            dense.block(voxelize(dense.spec, edit.binned.geometry(index, corner), stop))
        else:
            dense.clear(edit.boxes)
    return dense.chunk()


class _DenseChunk:
    """One chunk and its halo, as dense bits."""

    def __init__(self, base: VolumeData, corner: Index, stop: CancelFlag) -> None:
        self.spec, self._base, self._corner, self._stop = base.spec, base, corner, stop
        self._blocked = self.spec.empty_bits(self._corner, self.spec.halo)  # what has to be dilated anew
        self._cleared = NO_BOXES
        self._objects = None
        if base.objects is not None:
            self._objects = self.spec.empty_bits(self._corner, 0)
            block_tier(self._objects, base.objects)

    def block(self, voxels: BitGrid) -> None:
        self._blocked.merge(voxels)
        if self._objects is not None:
            self._objects.merge(voxels)

    def clear(self, boxes: Boxes) -> None:
        if self._objects is not None:
            _free(self._objects, self._near(boxes, 0))
        if not len(self._cleared):
            block_tier(self._blocked, self._base.occupancy)
        self._cleared = np.concatenate([self._cleared, boxes])
        _free(self._blocked, self._near(boxes, 0))

    def chunk(self) -> Chunk:
        spec, corner, size = self.spec, self._corner, self.spec.size_of(self._corner)
        occupancy = Octree(self._bits(self._base.occupancy, 0), corner, size, spec.chunk_level)
        layers = (
            layer_of(self._bits(space.tier, radius), corner, spec, None if radius else occupancy)
            for space, radius in zip(self._base.spaces, spec.radii, strict=True)
        )
        objects = None if self._objects is None else Octree(self._objects, corner, size, spec.chunk_level)
        return Chunk(occupancy, tuple(layers), objects)

    def _bits(self, tier: Tier, radius: float) -> BitGrid:
        bits = self.spec.empty_bits(self._corner, 1)
        block_tier(bits, tier)
        if len(self._cleared):
            reopened = self._near(self._cleared, radius)
            _free(reopened, self._near(slabs_beyond(self.spec.size)[list(self._base.overhangs)], radius))
            _free(bits, reopened)
        bits.merge(dilated(self._blocked, radius, self._stop) if radius else self._blocked)
        return bits

    def _near(self, boxes: Boxes, radius: float) -> BitGrid:
        bits = self.spec.empty_bits(self._corner, self.spec.halo)
        bits.block_boxes(boxes, np.arange(len(boxes), dtype=np.int32), self._stop)
        return dilated(bits, radius, self._stop) if radius else bits


def _free(bits: BitGrid, region: BitGrid) -> None:
    """Frees the voxels of `region`, which it uses up."""
    region.invert()
    bits.merge(region, only_both=True)
