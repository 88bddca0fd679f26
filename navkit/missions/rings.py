"""Fewer corners for a polygon, by cuts that only ever add to the forbidden side."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from navkit._utils.validate import Floats

Point = tuple[float, float]
_FLAT = 1e-9  # square metres


class Cut(NamedTuple):
    """It takes out a corner that reaches into the forbidden side, or an edge, whose neighbours then meet."""

    area: float
    corners: tuple[int, ...]  # those that go, with one more on each side
    triangle: tuple[Point, Point, Point]  # that it adds; the middle one is the new corner, if two go


class Ring:
    """The forbidden side is to the left of its corners' order."""

    def __init__(self, corners: Floats) -> None:
        count = len(corners)
        self._points = np.concatenate([corners, np.zeros_like(corners)])  # with room for those that cuts make
        self._is_live, self._made = np.arange(2 * count) < count, count
        self.next = {i: (i + 1) % count for i in range(count)}
        self._before = {after: i for i, after in self.next.items()}

    def corners(self) -> Floats:
        order = [min(self.next)] if self.next else []
        while len(order) < len(self.next):
            order.append(self.next[order[-1]])
        return self._points[order]

    def cuts(self, corner: int) -> Iterator[Cut]:
        rows = self._before[corner], corner, self.next[corner], self.next[self.next[corner]]
        a, b, c, d = (complex(*self._points[row]) for row in rows)
        if (turn := _cross(b - a, c - b)) <= _FLAT:
            yield Cut(abs(turn) / 2, rows[:3], _points(a, b, c))
        elif _cross(c - b, d - c) > 0 and (meeting := _cross(b - a, d - c)) > _FLAT:
            new = b + (b - a) * _cross(c - b, d - c) / meeting
            yield Cut(abs(_cross(new - b, c - b)) / 2, rows, _points(b, new, c))

    def allows(self, cut: Cut, shapely: Any) -> bool:
        """Whether its corners are still neighbours, and the ring would not cross itself."""
        if len(self.next) <= 3 or any(self.next.get(a) != b for a, b in pairwise(cut.corners)):
            return False
        low, high = np.min(cut.triangle, axis=0), np.max(cut.triangle, axis=0)
        x, y = self._points.T
        is_near = self._is_live & (low[0] <= x) & (x <= high[0]) & (low[1] <= y) & (y <= high[1])
        is_near[list(cut.corners)] = False
        return not (is_near.any() and shapely.intersects_xy(shapely.Polygon(cut.triangle), self._points[is_near]).any())

    def apply(self, cut: Cut) -> list[int]:
        """Returns the corners whose cuts have changed."""
        first, *gone, last = cut.corners
        for corner in gone:
            del self.next[corner], self._before[corner]
        self._is_live[gone], chain = False, [first, last]
        if len(gone) == 2:
            self._points[self._made], self._is_live[self._made] = cut.triangle[1], True
            chain, self._made = [first, self._made, last], self._made + 1
        for a, b in pairwise(chain):
            self.next[a], self._before[b] = b, a
        return [self._before[first], *chain]


def _cross(a: complex, b: complex) -> float:
    return (a.conjugate() * b).imag


def _points(a: complex, b: complex, c: complex) -> tuple[Point, Point, Point]:
    return (a.real, a.imag), (b.real, b.imag), (c.real, c.imag)
