"""Positions, derivatives and nearest points of cubic Bezier segments, defined also where a segment comes to rest."""

from __future__ import annotations

import numpy as np

from navkit._utils.validate import Floats
from navkit.curves._vectors import Indices, dot, norm, ratio, unit

_FORWARD = np.array([1.0, 0.0, 0.0])  # the tangent of a curve that goes nowhere
_PAIRS = 1 << 17  # of a point and a segment in one batch, which bounds the memory


class Cubics:
    """n segments, each held relative to its own start, so that large coordinates cost no precision.

    The methods take m segment indices and m values of t, and give a row for each.

    Attributes:
        starts: Where each segment begins, shape (n, 3).
        offsets: Its control points less its start, shape (n, 4, 3).
        powers: The coefficients of t, t² and t³ in its offset, shape (3, n, 3).
    """

    def __init__(self, starts: Floats, offsets: Floats) -> None:
        self.starts, self.offsets = starts, offsets
        legs = np.diff(offsets, axis=1)
        a, b, c = legs.transpose(1, 0, 2)
        self.powers = np.array([3 * a, 3 * (b - a), (c - b) - (b - a)])
        size = norm(legs).sum(axis=1)
        self.moving = size > 0
        # A derivative smaller than this is the rounding of the anchors' coordinates, and its direction means nothing.
        self._noise = np.minimum(1e-12 * size + 1e-14 * norm(starts), 1e-6 * size)

    def offset(self, segments: Indices, t: Floats) -> Floats:
        """Returns the position less the segment's start. Bernstein's form is exact at both ends."""
        controls, t = self.offsets[segments], t[:, None]
        return 3 * t * (1 - t) * ((1 - t) * controls[:, 1] + t * controls[:, 2]) + t * t * t * controls[:, 3]

    def mean_velocity(self, segments: Indices, first: Floats, last: Floats) -> Floats:
        """Returns the chord between two values of t over their difference, without subtracting nearby positions."""
        linear, square, cube = self.powers[:, segments]
        a, b = first[:, None], last[:, None]
        velocity: Floats = linear + (a + b) * square + (a * a + a * b + b * b) * cube
        return velocity

    def tangent(self, segments: Indices, t: Floats) -> Floats:
        """Returns the unit direction of travel. At rest it is the limit from the middle of the segment."""
        velocity, acceleration = self._derivatives(segments, t)
        noise = self._noise[segments, None]
        departure = np.where(t[:, None] > 0.5, -acceleration, acceleration)
        at_rest = np.where(norm(acceleration)[:, None] > noise, departure, self.powers[2, segments])
        return unit(np.where(norm(velocity)[:, None] > noise, velocity, at_rest), _FORWARD)

    def bend(self, segments: Indices, t: Floats) -> Floats:
        """Returns the binormal times the curvature, in 1/m. Zero where the curve is straight or at rest."""
        velocity, acceleration = self._derivatives(segments, t)
        speed, binormal = norm(velocity), np.cross(velocity, acceleration)
        curved = norm(binormal) > self._noise[segments] * (speed + norm(acceleration))
        return ratio(binormal, np.where(curved, speed * speed * speed, 0.0)[:, None])

    def _derivatives(self, segments: Indices, t: Floats) -> tuple[Floats, Floats]:
        _, square, cube = self.powers[:, segments]
        return self.mean_velocity(segments, t, t), 2 * square + 6 * t[:, None] * cube


def nearest(cubics: Cubics, points: Floats) -> tuple[Indices, Floats]:
    """Returns the segment and t nearest to each of `points`, (m, 3). Segments of no length are passed over."""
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
    """Returns the best t and its gap, for points given relative to the start of their segment."""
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
