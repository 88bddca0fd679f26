"""The order and the directions in which the pieces of lanes are flown.

A few nearest-neighbour tours are improved by 2-opt. A wing's turns are priced as Dubins' paths, so that it skips lanes
which are closer than it can turn. Piece i has the ends 2i and 2i + 1, and a tour lists those at which it enters.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats, Ints
from navkit.surveying.heights import Piece
from navkit.surveying.lanes import as_complex

_Complex = NDArray[np.complex128]
_STARTS = 6
_ROUNDING = 1e-6


def in_order(pieces: Sequence[Piece], radius: float, start: Floats | None, goal: Floats | None) -> list[Piece]:
    """Orders pieces, and turns each to its direction of flight. Without a start or a goal, that end is free."""
    ends = np.concatenate([piece.run_ins for piece in pieces])
    places = as_complex(ends)
    costs = np.abs(places[:, None] - places)
    if radius:
        outward = as_complex(np.concatenate([piece.points[[0, -1]] - piece.points[[1, -2]] for piece in pieces]))
        costs = _turn_lengths(places / radius, outward / np.abs(outward)) * radius
    costs = np.hypot(costs, ends[:, None, 2] - ends[:, 2])
    first, last = (np.zeros(len(ends)) if end is None else np.linalg.norm(ends - end, axis=1) for end in (start, goal))
    outermost = np.argsort(-np.abs(places - places.mean()), kind="stable")[:_STARTS]
    entries = dict.fromkeys([int(first.argmin()), 0, 1, *outermost.tolist()])
    tours = [_improved(_nearest_first(costs, entry), costs, first, last) for entry in entries]
    tour = min(tours, key=lambda each: first[each[0]] + costs[each[:-1] ^ 1, each[1:]].sum() + last[each[-1] ^ 1])
    return [_reversed(pieces[end // 2]) if end % 2 else pieces[end // 2] for end in tour]


def _reversed(piece: Piece) -> Piece:
    return Piece(piece.points[::-1], piece.tolerance, piece.run_ins[::-1])


def _nearest_first(costs: Floats, entry: int) -> Ints:
    tour, barred = [entry], np.zeros(len(costs))
    while 2 * len(tour) < len(costs):
        barred[[tour[-1], tour[-1] ^ 1]] = np.inf
        tour.append(int((costs[tour[-1] ^ 1] + barred).argmin()))
    return np.array(tour)


def _improved(tour: Ints, costs: Floats, first: Floats, last: Floats) -> Ints:
    """Flies a stretch of the tour backward, for as long as any such change shortens it."""
    has_changed = True
    while has_changed:
        has_changed = False
        for i in range(len(tour)):
            entry, exits = tour[i], tour[i:] ^ 1
            arrivals = costs[tour[i - 1] ^ 1] if i else first
            now = arrivals[entry] + np.append(costs[exits[:-1], tour[i + 1 :]], last[exits[-1]])
            gains = now - arrivals[exits] - np.append(costs[entry, tour[i + 1 :]], last[entry])
            if gains[count := int(gains.argmax())] > _ROUNDING:
                tour[i : i + count + 1], has_changed = exits[count::-1], True
    return tour


def _turn_lengths(places: _Complex, outward: _Complex) -> Floats:
    """Returns the length of the shortest path of radius 1, out of each end and into each other."""
    leaving, arriving = np.angle(outward)[:, None], np.angle(-outward)
    lengths = np.full((len(places),) * 2, np.inf)

    def arc(angle: Floats) -> Floats:
        return (angle + _ROUNDING) % math.tau

    with np.errstate(invalid="ignore"):
        for side in 1, -1:  # of the first turn: left, and right
            centres = (places + 1j * side * outward)[:, None]
            same, other = (places - 1j * each * outward - centres for each in (side, -side))
            course = np.angle(same)
            outer = arc(side * (course - leaving)) + np.abs(same) + arc(side * (arriving - course))
            swing = np.arccos(np.abs(same) / 4) + math.pi / 2
            bulb = arc(side * (course - leaving) + swing) + 2 * swing + arc(side * (arriving - course) + swing)
            straight = np.sqrt(np.abs(other) ** 2 - 4)
            course = np.angle(other) + side * np.arctan2(2, straight)
            inner = arc(side * (course - leaving)) + straight + arc(side * (course - arriving))
            lengths = np.fmin.reduce([lengths, outer, bulb, inner])
    symmetric: Floats = np.minimum(lengths, lengths.T)  # but for rounding it is so already, and 2-opt relies on that
    return symmetric
