"""The polyline with the fewest corners between a lower and an upper bound, within a slope.

It follows the windows of Suri, and of Imai and Iri: each link is the one that sees farthest from anywhere on the link
before it. Here links begin at samples of that one, so a corner more than the fewest may be used.
"""

from __future__ import annotations

import numpy as np

from navkit._utils.validate import Floats, Ints

_STARTS = 33  # that are tried on each link
_LOOK_AHEAD = 256  # stations, at first
_SWEEPS = 3
_ROUNDING = 1e-9


def lifted(along: Floats, low: Floats, steepest: float) -> Floats:
    """Returns the lowest heights that are nowhere below `low`, and nowhere steeper. NaN stays, and bounds nothing."""
    ramp = steepest * along
    behind, ahead = np.fmax.accumulate(low + ramp) - ramp, np.fmax.accumulate((low - ramp)[::-1])[::-1] + ramp
    return np.maximum(low, np.maximum(behind, ahead))


def fewest_links(
    along: Floats, low: Floats, high: Floats, wanted: Floats, steepest: float, shortest: float = 0
) -> tuple[Ints, Floats]:
    """Returns the stations of the corners, and their heights, which are drawn toward `wanted`.

    The bounds must leave a way. Links are no shorter than `shortest` where there is a choice.
    """
    low, high = lifted(along, low, steepest), -lifted(along, -high, steepest)
    starts, heights = np.zeros(_STARTS, int), np.linspace(low[0], high[0], _STARTS)
    corners: list[tuple[int, float]] = []
    while True:
        ends, least, most = _cones(along, low, high, steepest, starts, heights)
        farthest = np.flatnonzero(ends == ends.max())
        best = farthest[np.abs(heights - wanted[starts])[farthest].argmin()]
        start, height, end = int(starts[best]), heights[best], int(ends[best])
        aim = min(end + 1, len(along) - 1)  # so it leans toward the bound that stops it
        slope = np.clip((wanted[aim] - height) / (along[aim] - along[start]), least[best], most[best])
        corners.append((start, height))
        first = np.clip(np.searchsorted(along, along[start] + shortest), start + 1, end)
        starts = np.unique(np.linspace(first, end, _STARTS).round().astype(int))
        heights = np.clip(height + slope * (along[starts] - along[start]), low[starts], high[starts])
        if end == len(along) - 1:
            rows, levels = map(np.array, zip(*corners, (end, heights[-1]), strict=True))
            return rows, _relaxed(along, low, high, wanted, steepest, rows, levels)


def _cones(
    along: Floats, low: Floats, high: Floats, steepest: float, starts: Ints, heights: Floats
) -> tuple[Ints, Floats, Floats]:
    """Returns the last station that a straight link from each start reaches, and the range of slopes that do."""
    ahead = _LOOK_AHEAD
    while True:
        seen = slice(starts[0], starts[-1] + ahead)
        runs = along[seen] - along[starts, None]
        runs[runs <= 0] = np.nan
        least = np.maximum.accumulate(np.fmax((low[seen] - heights[:, None]) / runs, -steepest), axis=1)
        most = np.minimum.accumulate(np.fmin((high[seen] - heights[:, None]) / runs, steepest), axis=1)
        last = np.maximum((least <= most + _ROUNDING).sum(axis=1) - 1, starts - starts[0] + 1)
        if last.max() < runs.shape[1] - 1 or seen.stop >= len(along):
            each = np.arange(len(starts))
            return starts[0] + last, least[each, last], most[each, last]
        ahead *= 4


def _relaxed(
    along: Floats, low: Floats, high: Floats, wanted: Floats, steepest: float, rows: Ints, heights: Floats
) -> Floats:
    """Moves each corner in turn to its least squares from `wanted`, as far as the bounds let it."""
    places = along[rows]
    for corner in [*range(len(rows))] * _SWEEPS:
        around = np.arange(max(corner - 1, 0), min(corner + 2, len(rows)))
        others = around[around != corner]
        near = slice(rows[around[0]] + (corner > 0), rows[around[-1]] + (corner == len(rows) - 1))
        weights = np.interp(along[near], places[around], around == corner)
        now = np.interp(along[near], places[around], heights[around])
        rises, room = heights[others] - heights[corner], steepest * np.abs(places[others] - places[corner])
        least = max(((low[near] - now) / weights).max(), (rises - room).max())
        most = min(((high[near] - now) / weights).min(), (rises + room).min())
        if least <= most:
            heights[corner] += min(max(weights @ (wanted[near] - now) / (weights @ weights), least), most)
    return heights
