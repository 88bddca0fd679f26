"""A tier with masks on top. Only the chunks that they touch are built anew, and those are kept for the next request."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Hashable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from navkit._core.common.signals import CancelFlag
from navkit._core.octree.bitgrid import BitGrid
from navkit._core.octree.tier import Tier
from navkit._core.voxelize.voxelize import block_tier, dilated
from navkit._utils.validate import Triple
from navkit.volume.building.assembly import FreeSpace, free_space, outer_faces
from navkit.volume.building.chunks import ChunkSpec, ChunkTier, layer_of
from navkit.volume.grid import Index
from navkit.volume.overlays.masks import Cover, Mask, MaskPainter
from navkit.volume.volume import Volume
from navkit.volume.workers import Workers

_KEPT = 6  # masked tiers of each volume
_lock = threading.Lock()
_built: WeakKeyDictionary[Volume, deque[dict[Hashable, ChunkTier]]] = WeakKeyDictionary()


class _Task(NamedTuple):
    corner: Index
    masks: Sequence[Mask] | None  # `None` where all is blocked


def masked(volume: Volume, base: FreeSpace | None, masks: Sequence[Mask], with_graph: bool) -> FreeSpace:
    """Returns a tier with masks on top. Without a `base`, the masks alone are blocked."""
    grid = volume.internal.grid
    spec = ChunkSpec(grid.size, grid.chunk_level, grid.slack, (0,), with_graph)
    tasks = _tasks(grid.chunk_corners(), spec, masks)
    keys = [_key(task, spec, base) for task in tasks]
    layers = _known(volume, keys, tasks, base, with_graph)
    missing = {key: task for key, task in zip(keys, tasks, strict=True) if key not in layers}
    with Workers(None, None) as workers:
        tier = base.tier if base else None
        built = workers.map(lambda task: _layer(task, spec, volume, tier, workers.stop), list(missing.values()))
        layers.update(zip(missing, built, strict=True))
    volume.internal.raise_if_unread()
    with _lock:
        _built.setdefault(volume, deque(maxlen=_KEPT)).append(layers)
    return free_space([layers[key] for key in keys], grid, base.radius if base else 0)


def blocks(volume: Volume, mask: Mask, point: Triple, top: float | None = None) -> bool:
    """Tells whether the mask blocks a point inside the bounds, or any of the column from there up to `top`."""
    grid = volume.internal.grid
    ends = np.array([point, (*point[:2], point[2] if top is None else max(top, point[2]))])
    cells = np.clip(grid.to_voxels(ends) + 2.0**-22, 0, np.subtract(grid.size, 1)).astype(int)
    (x, y, z), (_, _, last) = cells.tolist()
    low, high = (x, y, z), (x + 1, y + 1, last + 1)
    cover = mask.cover_of(low, high)
    if cover is not Cover.SOME:
        return cover is Cover.ALL
    voxels = _painted(volume, low, high, [mask], CancelFlag())
    return any(voxels.is_blocked((x, y, height)) for height in range(z, last + 1))


def _painted(volume: Volume, low: Index, high: Index, masks: Sequence[Mask], stop: CancelFlag) -> BitGrid:
    """Returns the voxels that masks of one radius block in a box."""
    painter = MaskPainter(volume.internal, low, high, masks[0].halo, stop)
    for mask in masks:
        painter.paint(mask)
    return dilated(painter.voxels, masks[0].radius, stop) if masks[0].radius else painter.voxels


def _tasks(corners: Sequence[Index], spec: ChunkSpec, masks: Sequence[Mask]) -> list[_Task]:
    lows = np.array(corners)
    highs = np.minimum(lows + (1 << spec.chunk_level), spec.size)
    touching: list[list[Mask]] = [[] for _ in corners]
    is_blocked = np.zeros(len(corners), bool)
    for mask in masks:
        is_near = ((lows < mask.extent[3:]) & (highs > mask.extent[:3])).all(axis=1)
        is_blocked |= ~is_near & mask.keeps_in
        for index in np.flatnonzero(is_near & ~is_blocked).tolist():
            cover = mask.cover_of(corners[index], highs[index])
            is_blocked[index] = cover is Cover.ALL
            if cover is Cover.SOME:
                touching[index].append(mask)
    return [_Task(corner, None if is_blocked[i] else touching[i]) for i, corner in enumerate(corners)]


def _key(task: _Task, spec: ChunkSpec, base: FreeSpace | None) -> Hashable:
    """Returns all that a chunk's content depends on."""
    if task.masks is None or not (task.masks or base):
        return task.masks is None, outer_faces(task.corner, spec), spec.with_graph
    return task.corner, base and base.tier, frozenset(mask.key for mask in task.masks), spec.with_graph


def _known(
    volume: Volume, keys: Sequence[Hashable], tasks: Sequence[_Task], base: FreeSpace | None, with_graph: bool
) -> dict[Hashable, ChunkTier]:
    with _lock:
        earlier = list(_built.get(volume, ()))
    layers = {key: layer for known in earlier for key in keys if (layer := known.get(key))}
    if base is not None and (base.graph is not None or not with_graph):
        graphs = base.graph.portal_graphs if base.graph and with_graph else [None] * len(keys)
        untouched = zip(keys, tasks, base.tier.octrees, graphs, strict=True)
        layers.update((key, ChunkTier(octree, graph)) for key, task, octree, graph in untouched if task.masks == [])
    return layers


def _layer(task: _Task, spec: ChunkSpec, volume: Volume, base: Tier | None, stop: CancelFlag) -> ChunkTier:
    low, voxels = task.corner, spec.empty_bits(task.corner, 1)
    x, y, z = (first + side for first, side in zip(low, spec.size_of(low), strict=True))
    if task.masks is None:
        voxels.invert()
    elif base is not None:
        block_tier(voxels, base)
    for radius in {mask.radius for mask in task.masks or ()}:
        alike = [mask for mask in task.masks or () if mask.radius == radius]
        voxels.merge(_painted(volume, low, (x, y, z), alike, stop))
    return layer_of(voxels, low, spec)
