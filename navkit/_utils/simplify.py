"""Fewer points along a polyline: Douglas and Peucker's, the worst span first."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from navkit._utils.validate import Floats


def thin(
    points: Floats, needed: Iterable[int], count: float = math.inf, tolerance: float = -1
) -> tuple[list[int], float]:
    """Returns the rows to keep, up to `count` or until within `tolerance`, and how far the line has moved.

    `needed` must have both ends.
    """
    kept = set(needed)
    spans = [_span(points, first, last) for first, last in pairwise(sorted(kept)) if last > first + 1]
    heapq.heapify(spans)
    while spans and len(kept) < count and -spans[0][0] > tolerance:
        _, first, farthest, last = heapq.heappop(spans)
        kept.add(farthest)
        for a, b in ((first, farthest), (farthest, last)):
            if b > a + 1:
                heapq.heappush(spans, _span(points, a, b))
    return sorted(kept), -spans[0][0] if spans else 0.0


def _span(points: Floats, first: int, last: int) -> tuple[float, int, int, int]:
    """Minus the greatest distance from the chord, and the first, farthest and last point."""
    offsets, chord = points[first + 1 : last] - points[first], points[last] - points[first]
    shares = np.clip(offsets @ chord / max(chord @ chord, 1e-300), 0, 1)
    gaps = np.linalg.norm(offsets - shares[:, None] * chord, axis=1)
    return -float(gaps.max()), first, first + 1 + int(gaps.argmax()), last
