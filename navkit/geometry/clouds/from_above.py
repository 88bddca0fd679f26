"""Tells a cloud that was seen from above from any other.

A cloud with ground across its outline counts as seen from above, also where the rest is in doubt. A cloud with walls
and a thin ceiling over much of its floor is a room or a tunnel, and stays a surface. So does a cloud without ground, or
with fewer than 25 points.
"""

from __future__ import annotations

import math
from itertools import product

import numpy as np
from numpy.typing import NDArray

from navkit._core.terrain.terrain import count_eighths
from navkit._utils.validate import Floats
from navkit.geometry.gridding import Cells, Footprint, footprint_of, inner, spread
from navkit.geometry.points import UNFILLED, Points

FAR_BANK = 500.0  # metres beyond the bounds in which the bank of a gap is looked for
GROUND_CLASSES = (2, 8, 9, 40)  # ground, its key points, water and seabed
_STEEP = 1.7  # rise over run: 60 degrees
_FEWEST_JUDGED = 16  # cells across
_LAYER = 0.35  # of its width: the most that is thin
_TALL = 0.15  # of its width: an island's sea wall is lower
_UNWALLED_SHARE = 0.1  # of an object's outline, at most
_BY_CHANCE = 5  # points
_WALL_EIGHTHS = 6  # of a cell's span of heights, that hold points
_ROOFED_SHARE = 0.35  # of the cells between a room's walls, at least
_LEAST_ROOFED, _LEAST_WALLED = 0.15, 0.02  # of all its cells
_SPARSER = 1.5  # times the spacing
_COUNTED_SPACINGS = 4  # across a cell


def footprint_from_above(cloud: Points) -> Footprint | None:
    """Returns the footprint of a cloud that was seen from above, or `None` for one that stays as its points are."""
    footprint = None if cloud.fill in UNFILLED else footprint_of(cloud.internal)
    if footprint is None:
        return None
    cells = footprint.cells
    if min(cells.low.shape) >= _FEWEST_JUDGED:
        cells = cells.pooled()  # with enough points in each to show its layers
    eighths = np.zeros((*cells.low.shape, 8), np.int32)
    if np.nanquantile(cells.high - cells.low, 0.75) > cells.size:  # or else it is surely a layer, and has no ceiling
        for xyz, _ in cloud.internal:
            count_eighths(xyz, *cells, eighths.reshape(-1, 8))
    is_classed = has_any(cloud, GROUND_CLASSES)
    if not is_classed and (not _has_floor(footprint, cells, eighths) or _is_object(footprint)):
        return None
    if cloud.fill != "below" and _is_interior(cells, eighths):
        return None
    return footprint._replace(spacing=_spacing_of_part(cloud, footprint))


def _spacing_of_part(cloud: Points, footprint: Footprint) -> float:
    """Keeps a dense patch from setting the spacing of a part that also has points as sparse as the rest of its survey.

    The survey's own figure only limits the result: its files' extents may be mostly empty.
    """
    if (mean := cloud.internal.survey_spacing) < _SPARSER * footprint.spacing:
        return footprint.spacing
    fine, size = footprint.cells, _COUNTED_SPACINGS * mean
    cells = Cells.empty(fine.origin, size, np.ceil(np.multiply(fine.low.shape, fine.size / size)))
    counts = np.zeros(cells.low.shape, np.int32)
    cells.with_points(cloud.internal, counts=counts)
    spacings = size / np.sqrt(counts[inner(counts > 0)])
    sparse = spacings[spacings >= _SPARSER * footprint.spacing]
    return min(float(np.median(sparse)), _SPARSER * mean) if len(sparse) else footprint.spacing


def has_any(cloud: Points, classes: tuple[int, ...]) -> bool:
    return not cloud.internal.codes.isdisjoint(classes)


def _has_floor(footprint: Footprint, cells: Cells, eighths: NDArray[np.int32]) -> bool:
    """Tells whether it is a layer, far wider than thick, or its points gather at the bottom, as under a wood."""
    spans = cells.high - cells.low
    if np.nanmedian(spans) <= _LAYER * math.sqrt(footprint.area):
        return True
    counts = eighths[spans > 0]
    return bool(counts[:, 0].sum() - len(counts) > 2 * counts[:, 1:4].sum() / 3 + _BY_CHANCE)


def _is_object(footprint: Footprint) -> bool:
    """Tells whether its outline is a tall wall nearly all round, as a statue's is.

    A town's is a street here and there.
    """
    cells = footprint.cells
    is_seen = ~np.isnan(cells.low)
    is_inner = inner(is_seen)
    relief = spread(np.fmax, cells.low, 2) - spread(np.fmin, cells.low, 2)
    at_rim, within = np.quantile(relief[is_seen & ~is_inner], _UNWALLED_SHARE), np.median(relief[is_inner])
    return bool(at_rim > max(2 * _STEEP * cells.size, 2 * within, _TALL * math.sqrt(footprint.area)))


def _is_interior(cells: Cells, eighths: NDArray[np.int32]) -> bool:
    """Tells whether much of it has a thin, even ceiling, with walls. Crowns are thick, and trunks make no lines."""
    spans, seen = cells.high - cells.low, np.count_nonzero(~np.isnan(cells.low))
    is_tall = spans > cells.size
    is_even = np.hypot(_least_rise(cells.high, 0), _least_rise(cells.high, 1)) < spans / 8
    is_wall = is_tall & (np.count_nonzero(eighths, axis=-1) >= _WALL_EIGHTHS)
    in_line = sum(np.roll(is_wall, shift, (0, 1)) for shift in product((-1, 0, 1), repeat=2)) >= 3
    roofed = np.count_nonzero(is_tall & is_even & ~is_wall & (eighths[..., 6] == 0))
    walled = np.count_nonzero(is_wall & in_line)
    return bool(roofed >= max(_ROOFED_SHARE * (seen - walled), _LEAST_ROOFED * seen) and walled >= _LEAST_WALLED * seen)


def _least_rise(heights: Floats, axis: int) -> Floats:
    """Returns the lesser rise to either neighbour, so that a cell beside a wall is still level."""
    return np.fmin(*(np.abs(np.roll(heights, shift, axis) - heights) for shift in (-1, 1)))
