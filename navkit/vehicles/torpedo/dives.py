"""The space in which a torpedo dives and ascends.

It cannot go straight down. So round each place at the surface there is a box in which neither the surface nor a band
stops it, and its dive is planned and proved there with the rest of its route.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import product

import numpy as np

from navkit._utils.validate import Floats
from navkit.rules.rulebook import Barrier
from navkit.volume import Volume
from navkit.volume.building.solids import Boxes, cell_boxes, without
from navkit.volume.overlays.masks import Mask, MaskPart

EASED = 1.3  # times the steepest dive's length, for pitching into and out of it


def level_over(volume: Volume, points: Floats) -> Floats:
    """Returns the level of the water that each point is in or over; minus infinity where there is none."""
    levels = np.full(points.shape[:-1], -np.inf)
    for body in volume.water:
        is_over = (points >= body.bounds[0]).all(axis=-1) & (points[..., :2] <= body.bounds[1, :2]).all(axis=-1)
        levels = np.where(is_over, np.maximum(levels, body.level), levels)
    return levels


def dive_box(ruled: Volume, radius: float, place: Floats, slope: float, turn_radius: float) -> Floats | None:
    """Returns the corners of a box with room for a dive to the nearest place that the rules allow, if there is one."""
    free, voxel = ruled.nearest_free(np.clip(place, *ruled.bounds), radius), ruled.voxel_size
    if np.isnan(free).any():
        return None
    reach = (
        math.dist(place[:2], free[:2]) + EASED * abs(place[2] - free[2]) / slope + 2 * (turn_radius + voxel) + radius
    )
    return np.array([[*(place[:2] - reach), free[2]], [*(place[:2] + reach), place[2] + radius + 2 * voxel]])


def with_dives(volume: Volume, barriers: Sequence[Barrier], dives: Sequence[Floats]) -> list[Barrier]:
    """Lifts the surface and the bands within the boxes. A least height over the seabed still holds there."""
    if not dives:
        return list(barriers)
    afloat = [
        np.clip(box, body.bounds[0], (*body.bounds[1, :2], np.inf))
        for box, body in product(dives, volume.water)
        if level_over(volume, box.mean(axis=0)) == body.level
    ]
    lifted = []
    for barrier in barriers:
        mask = barrier.mask
        if barrier.is_band and not mask.keeps_in:
            holes = _in_voxels(volume, dives, mask)
            solids = [replace(part, boxes=reduce(without, holes, part.boxes)) for part in mask.solids]
            mask = replace(mask, solids=solids)
        elif mask.keeps_in and not barrier.is_fence:
            boxes, first = _in_voxels(volume, dives if barrier.is_band else afloat, mask), mask.solids[0]
            parts = [MaskPart(box[None], low=first.low, by_distance=first.by_distance) for box in boxes]
            mask = replace(mask, solids=[*mask.solids, *parts])
        lifted.append(barrier._replace(mask=mask))
    return lifted


def _in_voxels(volume: Volume, boxes: Sequence[Floats], mask: Mask) -> Boxes:
    grid = volume.internal.grid
    return cell_boxes(grid.to_voxels(np.reshape(boxes, (-1, 2, 3))).reshape(-1, 6), grid, mask.halo)
