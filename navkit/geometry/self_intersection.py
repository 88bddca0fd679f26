"""Finds where an outline crosses itself."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats
from navkit.geometry.rings import area, cross
from navkit.geometry.shapes import Prism

_Indices = NDArray[np.intp]
_PAIRS_AT_ONCE = 2**16


def crossing_of(prism: Prism) -> tuple[float, float] | None:
    """Finds a place, (x, y) or (longitude, latitude), where the outline and its holes cross and do not just touch.

    A hole that is outside the outline, or inside another hole, gives one of its corners.
    """
    rings = [prism.outline[:: turning(prism.outline)], *(hole[:: -turning(hole)] for hole in prism.holes)]
    starts, sizes = np.concatenate(rings), np.array([len(ring) for ring in rings])
    firsts, following = np.cumsum(sizes) - sizes, np.arange(1, len(starts) + 1)
    following[firsts + sizes - 1] = firsts
    ends = starts[following]
    slack = 2.0**-49 * float(np.abs(starts).max())  # a corner this near to an edge was meant to be on it
    directions = (ends - starts) / np.hypot(*(ends - starts).T)[:, None]

    def offsets(edges: _Indices, corners: _Indices) -> Floats:
        distances = cross(directions[edges], starts[corners] - starts[edges])
        return np.where(np.abs(distances) > slack, distances, 0)

    low, high = np.minimum(starts, ends) - slack, np.maximum(starts, ends) + slack
    needs_winding_test = np.zeros(len(starts), dtype=bool)
    needs_winding_test[firsts[1:]] = True
    for one, other in _overlaps(low, high):
        edges, corners = np.concatenate([one, other]), np.concatenate([other, one])
        before, after = offsets(edges, corners), offsets(edges, following[corners])
        crossed = np.flatnonzero((np.sign(before) * np.sign(after) < 0).reshape(2, -1).all(axis=0))
        if len(crossed):
            pair, edge = crossed[0], corners[crossed[0]]
            x, y = starts[edge] + (ends[edge] - starts[edge]) * before[pair] / (before[pair] - after[pair])
            return float(x), float(y)
        is_within = ((low[edges] <= starts[corners]) & (starts[corners] <= high[edges])).all(axis=1)
        needs_winding_test[corners[(before == 0) & is_within & (following[edges] != corners)]] = True
    # An outline may also pass through itself at a corner. Some side of that is then wound round twice, or backward.
    south, north = low[:, 1].copy(), high[:, 1].copy()
    for corner in starts[needs_winding_test]:
        level = np.flatnonzero((south <= corner[1]) & (corner[1] <= north))
        windings = _windings_about(starts[level] - corner, ends[level] - corner, slack)
        if ((windings < 0) | (windings > 1)).any():
            return float(corner[0]), float(corner[1])
    return None


def turning(ring: Floats) -> int:
    """Returns 1 for a ring that runs anticlockwise, else -1."""
    return 1 if area(ring) >= 0 else -1


def winding(starts: Floats, ends: Floats) -> int:
    """Returns how often edges wind anticlockwise round (0, 0), which is on none of them."""
    rises = (ends[:, 1] > 0).astype(int) - (starts[:, 1] > 0)
    return int(rises[rises * cross(starts, ends) > 0].sum())


def _windings_about(starts: Floats, ends: Floats, slack: float) -> NDArray[np.int64]:
    """Returns the winding number of each sector between the edges that meet at (0, 0)."""
    along = ends - starts
    is_within = ((np.minimum(starts, ends) <= slack) & (np.maximum(starts, ends) >= -slack)).all(axis=1)
    meets = is_within & (np.abs(cross(starts, along)) <= 2 * slack * np.hypot(*along.T))
    rays, turns = np.concatenate([ends[meets], starts[meets]]), np.repeat([1, -1], meets.sum())
    lengths, angles = np.hypot(*rays.T), np.arctan2(rays[:, 1], rays[:, 0])
    angles[angles <= 0] += 2 * np.pi
    order = np.argsort(angles)
    order = order[lengths[order] > 4 * slack]
    lengths, angles = lengths[order], angles[order]
    widths = np.diff(angles, append=angles[:1] + 2 * np.pi) * np.minimum(lengths, np.roll(lengths, -1))
    windings: NDArray[np.int64] = winding(starts[~meets], ends[~meets]) + np.cumsum(turns[order])[widths > 8 * slack]
    return windings


def _overlaps(low: Floats, high: Floats) -> Iterator[tuple[_Indices, _Indices]]:
    """Yields the pairs of boxes that meet, a batch at a time, by a sweep along the axis on which fewer do."""
    sweeps = []
    for axis in range(2):
        order = np.argsort(low[:, axis], kind="stable")
        counts = np.searchsorted(low[order, axis], high[order, axis], side="right") - np.arange(len(low)) - 1
        sweeps.append((order, counts, 1 - axis))
    order, counts, across = min(sweeps, key=lambda sweep: int(sweep[1].sum()))
    least, most, totals = low[order, across], high[order, across], np.cumsum(counts)
    for batch in np.split(np.arange(len(low)), np.flatnonzero(np.diff(totals // _PAIRS_AT_ONCE)) + 1):
        sizes = counts[batch]
        one = np.repeat(batch, sizes)
        other = np.repeat(batch + 1 - (np.cumsum(sizes) - sizes), sizes) + np.arange(len(one))
        meet = (least[one] <= most[other]) & (least[other] <= most[one])
        yield order[one[meet]], order[other[meet]]
