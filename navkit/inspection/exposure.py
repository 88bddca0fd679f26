"""Which sides of a surface are exposed, and which are buried or sealed in.

A side is exposed if a straight line from it, at any angle, reaches a free voxel that is joined through free voxels to
where the vehicle is, or through an opening in a mesh that is a voxel wide. The vehicle's size plays no part. All beside
and over the bounds is open air, and all under them is ground. A side whose lines reach only other free voxels is sealed
in, and one whose lines reach none is buried: in the ground, in a solid, or against another face.
"""

from __future__ import annotations

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats
from navkit.inspection.sampling import GOLDEN, MeshSurface, Sides, Surface, frames_of
from navkit.volume import Volume
from navkit.volume.building.assembly import FreeSpace
from navkit.volume.overlays.derived_tier import masked

Mask = NDArray[np.bool_]

_NEAREST = 1.8, 1, 3, 1, 6, 12  # voxels from which each round looks: a far start passes pockets that only voxels close
_LINES = 8  # in each round
_GRAZING = 0.03  # the slope of a last round's lines, which leave the gaps between plates
_BATCH = 2**10
_PROBES, _NEIGHBOURS = 2**11, 32  # places in pockets that look for an opening, and places in the air that each tries
_BEAM = np.array([(0, 0), (0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5)])  # voxels across a line
_ABOVE = 8  # places along each side of the top of the bounds, where the open air is looked for


class Air:
    """The free voxels that are joined to any of `places`, or to the open air if none of those is free."""

    def __init__(self, volume: Volume, places: Floats | None) -> None:
        self._volume = volume
        graph = masked(volume, FreeSpace(0, volume.internal.occupancy, None), [], with_graph=True).graph
        assert graph is not None
        self._graph, self._seeds = graph, list[Floats]()
        steps = (np.indices((_ABOVE, _ABOVE, 1)).reshape(3, -1).T + 0.5) / _ABOVE
        top = np.column_stack([(volume.anchor + steps * np.ptp(volume.bounds, axis=0))[:, :2], np.zeros(len(steps))])
        top[:, 2] = volume.bounds[1, 2]
        left = np.clip(np.reshape([] if places is None else places, (-1, 3)), *volume.bounds)
        left = left[volume.is_free(left, 0)]
        left = left if len(left) else top[volume.is_free(top, 0)]
        self.add(left)
        self._is_open = places is None or bool(self._holds_inside(top).any())

    def add(self, places: Floats) -> None:
        """Takes in the free voxels that are joined to these free places."""
        while len(places):
            self._seeds.append(places[0])
            places = places[~self._joined(places, places[0])]

    def holds(self, places: Floats) -> Mask:
        """Tells which of the places are in it. Each must be free, or outside the bounds."""
        is_outside = (np.clip(places, *self._volume.bounds) != places).any(axis=1)
        return np.where(is_outside, self._is_open, self._holds_inside(places))

    def _holds_inside(self, places: Floats) -> Mask:
        is_held = np.full(len(places), not self._seeds)  # with nowhere to start from, nothing is sealed off
        for seed in self._seeds:
            is_held[~is_held] = self._joined(places[~is_held], seed)
        return is_held

    def _joined(self, places: Floats, seed: Floats) -> Mask:
        order = np.lexsort(np.floor(self._volume.internal.grid.to_voxels(places) / 32).T)  # each brick is read once
        rows, is_joined = [places[order], np.broadcast_to(seed, places.shape)], np.empty(len(places), bool)
        is_joined[order] = self._volume.internal.in_batches(self._graph.find_joined, rows, bool, 2**16)
        return is_joined


def exposure(volume: Volume, air: Air, surface: Surface, sides: Sides) -> tuple[Mask, Mask]:
    """Tells which sides are exposed, and which are sealed in. The others are buried."""
    ranks = np.arange(_LINES * len(_NEAREST))
    level = np.sqrt(ranks / len(ranks)) * np.exp(1j * math.tau * GOLDEN * ranks)
    lines = np.column_stack([level.real, level.imag, np.sqrt(1 - ranks / len(ranks))])
    turns = math.tau * GOLDEN * np.arange(_LINES)
    rounds = [(nearest, lines[turn :: len(_NEAREST)].copy()) for turn, nearest in enumerate(_NEAREST)]
    rounds.append((_NEAREST[-1], np.column_stack([np.cos(turns), np.sin(turns), np.full(_LINES, _GRAZING)])))
    is_exposed, has_space = np.zeros((2, len(sides.points)), bool)
    for lift in 0, 1:  # The free voxel before a voxel's face decides, since a thin wall's two sides share their voxels.
        places = sides.points + volume.voxel_size * (sides.voxel_faces + np.array([0, 0, lift]))
        rows = np.flatnonzero(sides.voxel_faces.any(axis=1) & ~has_space)
        rows = rows[volume.is_free(places[rows], 0)]
        has_space[rows], is_exposed[rows] = True, air.holds(places[rows])
    is_decided, lookouts = has_space.copy(), np.full_like(sides.points, math.nan)
    for nearest, ways in rounds:
        for sign in (1,) if surface.is_oriented else (1, -1):
            rows = np.flatnonzero(~is_exposed & ~is_decided)
            kernel = partial(surface.sight.find_lookouts, volume.internal.occupancy, ways, nearest)
            arrays = [sides.points[rows], sign * sides.normals[rows]]
            places = volume.internal.in_batches(kernel, arrays, float, _BATCH, (3,))
            is_found = ~np.isnan(places[:, 0])
            has_space[rows[is_found]], is_exposed[rows[is_found]] = True, air.holds(places[is_found])
            lookouts[rows[is_found]] = places[is_found]
    is_inside = (np.clip(lookouts, *volume.bounds) == lookouts).all(axis=1)
    while isinstance(surface, MeshSurface) and len(rows := np.flatnonzero(is_inside & ~is_exposed)):
        air.add(_opened(volume, surface, lookouts[rows[:: len(rows) // _PROBES + 1]], lookouts[is_inside & is_exposed]))
        is_exposed[rows] = air.holds(lookouts[rows])
        if not is_exposed[rows].any():
            break
    volume.internal.raise_if_unread()
    return is_exposed, has_space & ~is_exposed


def _opened(volume: Volume, surface: Surface, pockets: Floats, air: Floats) -> Floats:
    """Returns the places in pockets from which a beam a voxel wide reaches the air. Voxels close such openings."""
    from scipy.spatial import KDTree

    if not len(air):
        return air
    nearest = np.ravel(KDTree(air).query(pockets, min(_NEIGHBOURS, len(air)))[1])
    starts, ends = pockets.repeat(len(nearest) // len(pockets), axis=0), air[nearest]
    for across in _BEAM * volume.voxel_size:
        shifts = across @ frames_of((ends - starts) / np.linalg.norm(ends - starts, axis=1, keepdims=True))[:, :2]
        is_clear = volume.internal.in_batches(surface.sight.find_seen, [starts + shifts, ends + shifts], bool, _BATCH)
        starts, ends = starts[is_clear], ends[is_clear]
    return starts
