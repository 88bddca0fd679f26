"""The cheapest order in which to visit places, from a matrix of costs that need not be symmetric.

An order lists rows of the matrix. It starts at the first and ends at the last.
"""

from __future__ import annotations

import numpy as np

from navkit._utils.validate import Floats

MAX_EXACT = 11  # places between the ends
_LEAST_GAIN = 1e-9


def cheapest(costs: Floats, earlier: list[int] | None = None) -> list[int]:
    """Finds the cheapest order of a few places. For more it is a local optimum, reached from any `earlier` order."""
    if len(costs) - 2 <= MAX_EXACT:
        return _held_karp(costs)
    order = earlier or _nearest_first(costs)
    while better := _with_reversal(costs, order) or _with_stretch_moved(costs, order):
        order = better
    return order


def _held_karp(costs: Floats) -> list[int]:
    count = len(costs) - 2
    if count < 2:
        return list(range(len(costs)))
    subsets, bits = np.arange(1 << count), 1 << np.arange(count)
    sizes = ((subsets[:, None] & bits) > 0).sum(axis=1)
    best = np.full((1 << count, count), np.inf)  # by the places visited, and the last of them
    best[bits, np.arange(count)] = costs[0, 1:-1]
    for size in range(2, count + 1):
        for last in range(count):
            ending = subsets[(sizes == size) & (subsets & bits[last] > 0)]
            best[ending, last] = (best[ending ^ bits[last]] + costs[1:-1, last + 1]).min(axis=1)
    order, subset = [count + 1], (1 << count) - 1
    while subset:
        last = int((best[subset] + costs[1:-1, order[-1]]).argmin())
        order.append(last + 1)
        subset ^= 1 << last
    return [0, *reversed(order)]


def _nearest_first(costs: Floats) -> list[int]:
    order, left = [0], list(range(1, len(costs) - 1))
    while left:
        order.append(left.pop(int(costs[order[-1], left].argmin())))
    return [*order, len(costs) - 1]


def _with_reversal(costs: Floats, order: list[int]) -> list[int] | None:
    """Makes the best 2-opt move: the places after step i, up to step j, are visited backward."""
    starts, ends = np.array(order[:-1]), np.array(order[1:])
    steps = costs[starts, ends]
    backward = np.concatenate([[0], np.cumsum(costs[ends, starts] - steps)])
    changes = costs[starts][:, starts] + costs[ends][:, ends] - steps[:, None] - steps
    changes = np.triu(changes + backward[:-1] - backward[1:, None], 2)
    i, j = divmod(int(changes.argmin()), len(steps))
    return [*order[: i + 1], *order[j:i:-1], *order[j + 1 :]] if changes[i, j] < -_LEAST_GAIN * steps.sum() else None


def _with_stretch_moved(costs: Floats, order: list[int]) -> list[int] | None:
    """Makes an Or-opt move: up to three places go into another step."""
    places = np.array(order)
    starts, ends = places[:-1], places[1:]
    steps = costs[starts, ends]
    for size in (1, 2, 3):
        first = np.arange(1, len(order) - size)
        saved = steps[first - 1] + steps[first + size - 1] - costs[places[first - 1], places[first + size]]
        changes = costs[starts][:, places[first]].T + costs[places[first + size - 1]][:, ends] - steps - saved[:, None]
        offsets = np.arange(len(steps)) - first[:, None]
        changes[(offsets >= -1) & (offsets < size)] = 0
        row, step = divmod(int(changes.argmin()), len(steps))
        if changes[row, step] < -_LEAST_GAIN * steps.sum():
            begin = int(first[row])
            rest = order[:begin] + order[begin + size :]
            at = rest.index(order[step]) + 1
            return rest[:at] + order[begin : begin + size] + rest[at:]
    return None
