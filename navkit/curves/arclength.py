"""Arc length along a chain of cubic Bezier segments, and its inverse.

Each segment is cut into pieces on which its speed is, for all purposes, a polynomial, and Clenshaw-Curtis quadrature
integrates that. The pieces shrink round a cusp, where the speed has a kink. Unlike Gauss's, these nodes include the
ends of a piece, so a kink cannot hide just inside one.
"""

from __future__ import annotations

import copy

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.validate import Floats
from navkit.curves._vectors import Indices, norm, ratio
from navkit.errors import InputError

_DEGREE = 16
_FIRST_CUTS = 4
_LATER_CUTS = 8
_MAX_ROUNDS = 8  # a cusp takes five
_TOLERANCE = 1e-11  # of a piece's length, relative to its segment's control polygon
_MAX_STEPS = 100  # of Newton's method, which takes four or five unless the speed is near zero


def _rule() -> tuple[Floats, Floats, Floats]:
    """Nodes on [0, 1], their weights, and the rows that give the two highest Chebyshev coefficients."""
    order = np.arange(_DEGREE + 1)
    angles = np.pi * order / _DEGREE
    ends_halved = np.where(order % _DEGREE == 0, 0.5, 1.0)
    to_series = np.cos(np.outer(order, angles)) * np.outer(ends_halved, ends_halved) * 2 / _DEGREE
    weights = (to_series[::2] / (1 - order[::2, None] ** 2)).sum(axis=0)
    return (1 - np.cos(angles)) / 2, weights, to_series[-2:]


_NODES, _WEIGHTS, _HIGHEST = _rule()


class ArcLength:
    """Converts between parameters and metres along n cubic segments, to about 1e-9 of their length.

    `controls` has shape (n, 4, 3): the Bezier control points of each segment. A parameter is a segment's index plus its
    own t, so it runs from 0 to n. Only differences within a segment are used, so each may have its own origin.

    Attributes:
        length: Metres from start to end.
        joints: Metres to the start of each segment and to the end of the last, shape (n + 1,).
        pieces: The segment, first t and last t of each piece that is integrated whole, in order. They are shortest
            where the curve turns most sharply.

    Examples:
        >>> from navkit.curves.arclength import ArcLength
        >>> arc = ArcLength([[(0, 0, 0), (1, 0, 0), (2, 0, 0), (3, 0, 0)]])
        >>> round(arc.length, 6), arc.parameter_at([0.75]).round(6).tolist()
        (3.0, [0.25])
    """

    def __init__(self, controls: ArrayLike) -> None:
        self._legs = np.diff(checked_controls(controls), axis=1)
        self._velocity = _velocity(self._legs)
        self._index(*self._measure(np.arange(len(self._legs))))

    def rebaked(self, controls: ArrayLike) -> ArcLength:
        """Returns the same bits as `ArcLength(controls)`, and measures only the segments whose shape has changed."""
        new = copy.copy(self)
        new._legs = np.diff(checked_controls(controls), axis=1)
        if len(new._legs) != len(self._legs):
            raise InputError(f"controls must still have {len(self._legs)} segments, not {len(new._legs)}")
        new._velocity = _velocity(new._legs)
        changed = (new._legs != self._legs).any(axis=(1, 2))
        kept = ~changed[self.pieces[0]]
        segments, spans = new._measure(np.flatnonzero(changed))
        new._index(np.concatenate([self.pieces[0][kept], segments]), np.hstack([self._spans[:, kept], spans]))
        return new

    def distance_at(self, parameters: ArrayLike) -> Floats:
        """Returns the metres from the start to `parameters`, of any shape.

        Those outside [0, n] are taken as the nearer end.
        """
        given = np.clip(validate.finite(parameters, "parameters"), 0, len(self._legs))
        flat = given.ravel()
        piece = np.searchsorted(self._parameters, flat, side="right") - 1
        segments, first = self.pieces[0][piece], self.pieces[1][piece]
        width = flat - segments - first
        within = width * (self._speeds(segments, first, width) * _WEIGHTS).sum(axis=1)
        distances: Floats = np.minimum(self._marks[piece] + within, self._marks[piece + 1])
        return distances.reshape(given.shape)

    def parameter_at(self, distances: ArrayLike) -> Floats:
        """Returns the first parameter at which each of `distances` is reached, in the same shape.

        Those outside [0, length] are taken as the nearer end.
        """
        given = validate.finite(distances, "distances")
        segments, t = self.locate(given)
        return np.where(given > 0 if self.length else False, segments + t, 0.0)

    def locate(self, distances: ArrayLike) -> tuple[Indices, Floats]:
        """Finds each distance as a segment and its t. It never picks a segment of no length if there is another."""
        given = np.clip(validate.finite(distances, "distances"), 0, self.length)
        flat = given.ravel()
        piece = np.maximum(np.searchsorted(self._marks, flat) - 1, self._first_moving)
        segments = self.pieces[0][piece]
        first, last, length = self._spans[:, piece]
        # The end of a piece is not left to the solver: if the curve stops there, a rounding error would move t far.
        target = np.where(flat >= self._marks[piece + 1], length, flat - self._marks[piece])
        t = first + self._solve(segments, first, last - first, length, target)
        return segments.reshape(given.shape), t.reshape(given.shape)

    def _speeds(self, segments: Indices, first: Floats, width: Floats) -> Floats:
        """Returns the speed at the nodes of each interval of t, shape (m, nodes)."""
        t = first[:, None] + width[:, None] * _NODES
        constant, linear, square = self._velocity[:, :, segments, None]
        velocity = square * t
        velocity += linear
        velocity *= t
        velocity += constant
        velocity *= velocity
        speeds: Floats = np.sqrt(velocity[0] + velocity[1] + velocity[2])
        return speeds

    def _measure(self, segments: Indices) -> tuple[Indices, Floats]:
        """Cuts `segments` into m pieces, in no order: the segment of each, and (first t, last t, length) as (3, m)."""
        allowed = _TOLERANCE * norm(self._legs).sum(axis=1)
        first, width, cuts = np.zeros(len(segments)), 1.0, _FIRST_CUTS
        owners, spans = [], []
        for rounds_left in reversed(range(_MAX_ROUNDS)):
            width /= cuts
            first = (first[:, None] + width * np.arange(cuts)).ravel()
            segments = segments.repeat(cuts)
            speeds = self._speeds(segments, first, np.array([width]))
            error = width * np.abs((speeds[:, None] * _HIGHEST).sum(axis=2)).sum(axis=1)
            rough = (error > allowed[segments]) & (rounds_left > 0)
            owners.append(segments[~rough])
            spans.append(np.array([first, first + width, width * (speeds * _WEIGHTS).sum(axis=1)])[:, ~rough])
            segments, first, cuts = segments[rough], first[rough], _LATER_CUTS
            if not len(segments):
                break
        return np.concatenate(owners), np.hstack(spans)

    def _index(self, segments: Indices, spans: Floats) -> None:
        """Puts the pieces in order and adds up their lengths."""
        order = np.argsort(segments + spans[0], kind="stable")
        segments = validate.frozen(segments[order])
        self._spans: Floats = validate.frozen(spans[:, order])
        self.pieces: tuple[Indices, Floats, Floats] = segments, self._spans[0], self._spans[1]
        self._parameters = segments + self._spans[0]
        self._marks = np.concatenate([[0.0], np.cumsum(self._spans[2])])
        self._first_moving = int(np.argmax(self._spans[2] > 0))
        self.length = float(self._marks[-1])
        self.joints: Floats = validate.frozen(self._marks[np.searchsorted(segments, np.arange(len(self._legs) + 1))])

    def _solve(self, segments: Indices, first: Floats, width: Floats, length: Floats, target: Floats) -> Floats:
        """Finds how far t goes from `first` to cover `target` metres, by Newton's method and bisection."""
        result = width * np.minimum(ratio(target, length), 1)
        active = np.flatnonzero((target > 0) & (target < length))
        low, high = np.zeros(len(active)), width[active]
        for _ in range(_MAX_STEPS):
            if not len(active):
                break
            guess = result[active]
            speeds = self._speeds(segments[active], first[active], guess)
            excess = guess * (speeds * _WEIGHTS).sum(axis=1) - target[active]
            low, high = np.where(excess < 0, guess, low), np.where(excess < 0, high, guess)
            newton = guess - ratio(excess, speeds[:, -1])
            unsettled = (np.abs(excess) > 1e-14 * target[active]) & (high - low > 1e-15)
            better = np.where((low < newton) & (newton < high), newton, (low + high) / 2)
            active, low, high = active[unsettled], low[unsettled], high[unsettled]
            result[active] = better[unsettled]
        return result


def _velocity(legs: Floats) -> Floats:
    """Returns the velocity's coefficients by power of t, axis and segment, from the legs, shape (n, 3, 3)."""
    a, b, c = legs.transpose(1, 2, 0)
    return np.array([3 * a, 6 * (b - a), 3 * ((c - b) - (b - a))])


def checked_controls(value: object) -> Floats:
    """Validates the control points of cubic segments."""
    result = validate.finite(value, "controls")
    if result.shape[1:] != (4, 3) or not len(result):
        raise InputError(f"controls must have shape (n, 4, 3) with n at least 1, not {result.shape}")
    return result
