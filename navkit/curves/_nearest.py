"""The nearest point of a chain of cubics: boxes rule out most segments, and a quintic's roots settle the rest."""

from __future__ import annotations

import numpy as np

from navkit._utils.validate import Floats
from navkit.curves._cubics import Cubics
from navkit.curves._vectors import Indices, dot, norm, ratio

_PAIRS = 1 << 17  # of a point and a segment in one batch, which bounds the memory


def nearest(cubics: Cubics, points: Floats) -> tuple[Indices, Floats]:
    """The segment and t nearest to each of `points`, (m, 3). Segments of no length are passed over."""
    segments, t = np.zeros(len(points), dtype=np.intp), np.zeros(len(points))
    moving = np.flatnonzero(cubics.moving)
    if not len(moving):
        return segments, t
    low, high = cubics.offsets[moving].min(axis=1), cubics.offsets[moving].max(axis=1)
    # Clipped, so that rounding cannot put a middle outside its box and rule out every segment.
    middles = np.clip(cubics.offset(moving, np.full(len(moving), 0.5)), low, high)
    size = max(_PAIRS // len(moving), 1)
    for begin in range(0, len(points), size):
        batch = slice(begin, begin + size)
        local = points[batch, None] - cubics.starts[moving]
        at_most = norm(local - middles).min(axis=1, keepdims=True)
        rows, columns = np.nonzero(norm(local - np.clip(local, low, high)) <= at_most)
        found, gaps = _nearest_in_segment(cubics, moving[columns], local[rows, columns])
        best = np.lexsort((gaps, rows))[np.searchsorted(rows, np.arange(len(local)))]
        segments[batch], t[batch] = moving[columns[best]], found[best]
    return segments, t


def _nearest_in_segment(cubics: Cubics, segments: Indices, local: Floats) -> tuple[Floats, Floats]:
    """The best t and its gap, for points given relative to the start of their segment."""
    terms = [-local, *cubics.powers[:, segments]]
    slope = np.zeros((6, len(local)))  # of half the squared gap, by rising power of t
    for i in range(4):
        for j in range(1, 4):
            slope[i + j - 1] += j * dot(terms[i], terms[j])
    slope = ratio(slope, np.abs(slope).max(axis=0))

    # A line or a parabola has no fifth power. A tiny one only adds roots far away, and Newton's method below takes out
    # what it did to the others.
    companions = np.tile(np.eye(5, k=-1), (len(local), 1, 1))
    companions[:, 0] = -(slope[4::-1] / np.maximum(slope[5], 1e-12)).T
    t = np.clip(np.linalg.eigvals(companions).real.T, 0, 1)
    polynomial = np.polynomial.polynomial
    rate = polynomial.polyder(slope)
    for _ in range(3):
        rising = np.maximum(polynomial.polyval(t, rate, tensor=False), 0)
        t = np.clip(t - ratio(np.asarray(polynomial.polyval(t, slope, tensor=False)), rising), 0, 1)

    t = np.vstack([np.zeros(len(local)), t, np.ones(len(local))])
    gaps = np.array([norm(cubics.offset(segments, row) - local) for row in t])
    return t[gaps.argmin(axis=0), np.arange(len(local))], gaps.min(axis=0)
