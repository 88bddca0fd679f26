"""The cheapest order in which to visit places, where a leg's price is dear to learn and may differ by direction.

An order starts at the first place and ends at the last. One of NaN costs nothing to reach or leave, which frees that
end. An order is chosen by estimates, its legs are priced, and it is chosen again. For a few places the estimates are
lower bounds, and the result is exact. For more, each round trusts an unpriced leg less, so that the work is bounded.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterable
from itertools import pairwise
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from navkit._core.tours.tours import TourSearch
from navkit._utils.validate import Floats, Ints

_Result = TypeVar("_Result")
_Leg: TypeAlias = tuple[int, int]
Pricing: TypeAlias = Generator[Ints, Floats, _Result]  # yields legs, as rows of two places, and is sent their prices

MAX_EXACT = 11  # places between the ends
_NEIGHBOURS = 8
_GUESSED_NEIGHBOURS = 16  # more, since a wall may hide half
_MARKUPS = (1, 1, 1.1, 1.2, 1.35, 1.5, 2, 3, 5, 10, 100, 10_000)  # on unpriced legs, by round
_CLOSE_ENOUGH = 0.002  # of an order's price: what the last round may have gained and its estimates missed
_DETOUR = 2  # times the estimate
_KICKS_PER_PLACE, _MOST_KICKS = 10, 12_000
_NO_LEGS = np.empty((0, 2), np.int64)


class Visits(NamedTuple):
    """Places to order. A leg runs from one's exit to another's entry, which differ for a line."""

    entries: Floats
    exits: Floats
    least_rate: float = 1  # no leg costs less for each metre
    is_directed: bool = False  # whether the way back may cost other than the way there
    guess: Callable[[Ints], Floats] | None = None  # prices legs quickly and roughly, with infinity where it cannot
    shortcuts: Ints = _NO_LEGS  # legs that may be cheap although they are long

    def lengths(self, legs: Ints) -> Floats:
        lengths: Floats = np.linalg.norm(self.exits[legs[:, 0]] - self.entries[legs[:, 1]], axis=1)
        return np.nan_to_num(lengths)


def cheapest(
    points: Floats,
    price: Callable[[Ints], Floats],
    *,
    free_start: bool = False,
    free_end: bool = False,
    least_rate: float = 1,
    is_directed: bool = False,
    guess: Callable[[Ints], Floats] | None = None,
) -> list[int]:
    """Orders points, of which the first and the last stay unless that end is free.

    `price` takes legs, as rows of two indices, and gives infinity for those that have no way. The order has such a
    leg only if every order has. The other arguments are those of `Visits`.
    """
    first = int(free_start)
    places = np.pad(np.asarray(points, float), ((first, int(free_end)), (0, 0)), constant_values=math.nan)
    steps = ordering(Visits(places, places, least_rate, is_directed, guess and (lambda legs: guess(legs - first))))
    try:
        legs = next(steps)
        while True:
            legs = steps.send(price(legs - first))
    except StopIteration as finish:
        return [place - first for place in finish.value[first : first + len(points)]]


def ordering(visits: Visits) -> Pricing[list[int]]:
    """Orders places. No leg is asked for twice, and none at a free end."""
    if len(visits.entries) < 4:
        return list(range(len(visits.entries)))
    return (yield from (_exact if len(visits.entries) - 2 <= MAX_EXACT else _searched)(visits, _Prices(visits)))


class _Prices:
    """The prices that have been learnt."""

    def __init__(self, visits: Visits) -> None:
        self.known: dict[_Leg, float] = {}
        self._is_directed = visits.is_directed
        self._free = set(np.flatnonzero(np.isnan(visits.entries[:, 0])).tolist())

    def of(self, legs: Iterable[_Leg]) -> Pricing[Floats]:
        legs = list(legs)
        unknown = (leg for leg in legs if leg not in self.known and self._free.isdisjoint(leg))
        if new := list(dict.fromkeys(leg if self._is_directed else (min(leg), max(leg)) for leg in unknown)):
            prices = np.asarray((yield np.array(new, np.int64)), float).tolist()
            self.known.update(zip(new, prices, strict=True))
            if not self._is_directed:
                self.known.update(zip([(b, a) for a, b in new], prices, strict=True))
        return np.array([self.known.get(leg, 0.0) for leg in legs])

    def table(self) -> tuple[Ints, Floats]:
        return np.array(list(self.known), np.int64).reshape(-1, 2), np.array(list(self.known.values()))


def _finite(prices: Floats) -> Floats:
    """Makes a leg without a way dearer than any order that has none."""
    return np.nan_to_num(prices, posinf=2 * (1 + prices[np.isfinite(prices)].sum()))


def _exact(visits: Visits, prices: _Prices) -> Pricing[list[int]]:
    count = len(visits.entries)
    costs = visits.lengths(np.argwhere(np.ones((count, count)))).reshape(count, count) * visits.least_rate
    while True:
        order, known = _held_karp(_finite(costs)), len(prices.known)
        yield from prices.of(pairwise(order))
        if len(prices.known) == known:
            return order
        legs, values = prices.table()
        costs[legs[:, 0], legs[:, 1]] = values


def _searched(visits: Visits, prices: _Prices) -> Pricing[list[int]]:
    kicks = min(_KICKS_PER_PLACE * len(visits.entries), _MOST_KICKS)
    near, has_lines = _near(visits, _NEIGHBOURS), visits.exits is not visits.entries
    search = TourSearch(visits.entries, visits.exits, 1, _NO_LEGS, np.empty(0), near, has_lines)
    order = search.improved(search.greedy(), kicks, 0)
    paid = yield from prices.of(pairwise(order))
    lengths = visits.lengths(_legs_of(order))
    if paid.sum() <= lengths.sum() * visits.least_rate * (1 + 1e-4):  # no price can make another order cheaper
        return order
    is_measured = np.isfinite(paid) & (lengths > 0)
    rate = float(np.quantile(paid[is_measured] / lengths[is_measured], 0.1)) if is_measured.any() else 1.0
    if np.isinf(paid).any():
        ranks = (yield from _ranks(order, paid, prices)) if visits.is_directed else None
        if ranks is None:
            return order
        order[1:-1] = sorted(order[1:-1], key=ranks.__getitem__)
        apart = np.outer(ranks, (lengths.sum(), 0, 0))  # so that no unpriced leg between ranks looks cheap
        visits = visits._replace(entries=visits.entries + apart, exits=visits.exits + apart)
    return (yield from _repriced(visits, prices, order, rate, kicks // 4))


def _repriced(visits: Visits, prices: _Prices, order: list[int], rate: float, kicks: int) -> Pricing[list[int]]:
    """Improves an order whose legs cost more than their lengths promise. Open legs cost about `rate` a metre."""
    near = np.concatenate([_near(visits, _GUESSED_NEIGHBOURS if visits.guess else _NEIGHBOURS), visits.shortcuts])
    near = near[near[:, 0] != near[:, 1]]
    guessed, guesses = _guesses(visits, near)
    paid = yield from prices.of(pairwise(order))
    best, least = order, paid.sum()
    if math.isinf(least):  # although it is ranked, so the fault is at an end
        return order
    for seed, markup in enumerate(_MARKUPS, 1):
        if visits.guess is None:  # only prices can show the alternatives to a detour
            legs = _legs_of(order)
            asked = near[np.isin(near[:, 0], legs[paid > _DETOUR * rate * visits.lengths(legs)])]
            yield from prices.of(map(tuple, np.concatenate([asked, visits.shortcuts]).tolist()))
        known, values = prices.table()
        legs, values = np.concatenate([guessed, known]), _finite(np.concatenate([guesses, values]))
        joins = np.concatenate([near, known, known[:, ::-1]])
        search = TourSearch(visits.entries, visits.exits, rate * markup, legs, values, joins, visits.is_directed)
        order = search.improved(best if markup == _MARKUPS[-1] else order, kicks, seed)
        paid = yield from prices.of(pairwise(order))
        unsettled = np.maximum(paid - search.costs(), 0).sum() + max(least - paid.sum(), 0)
        if paid.sum() < least:
            best, least = order, paid.sum()
        if visits.guess and unsettled <= _CLOSE_ENOUGH * least:
            break
    return best


def _legs_of(order: list[int]) -> Ints:
    return np.column_stack([order[:-1], order[1:]])


def _near(visits: Visits, count: int) -> Ints:
    """Pairs each place with its nearest, with any free end, and with a few farther off that lead out of a cluster."""
    from scipy.spatial import KDTree

    is_free = np.isnan(visits.entries[:, 0])
    places, sides = np.flatnonzero(~is_free), [(visits.exits, visits.entries), (visits.entries, visits.exits)]
    columns = [np.tile(np.flatnonzero(is_free), (len(places), 1))]
    shuffled = places[np.argsort(places * 0.6180339887498949 % 1, kind="stable")]
    for froms, tos in sides[: 1 if visits.exits is visits.entries else 2]:
        for among, wanted in ((places, count + 1), (shuffled[::16], 2), (shuffled[::128], 2)):
            _, found = KDTree(tos[among]).query(froms[places], min(wanted, len(among)))
            columns.append(among[np.reshape(found, (len(places), -1))])
    others = np.hstack(columns)
    return np.column_stack([np.repeat(places, others.shape[1]), others.ravel()]).astype(np.int64)


def _guesses(visits: Visits, near: Ints) -> tuple[Ints, Floats]:
    """Gives those of the legs between neighbours, either way, whose prices can be guessed."""
    if visits.guess is None:
        return _NO_LEGS, np.empty(0)
    count = len(visits.entries)
    legs = np.column_stack(np.divmod(np.unique(near @ [[count, 1], [1, count]]), count))
    legs = legs[~np.isnan(visits.entries[legs, 0]).any(axis=1)]
    guesses = visits.guess(legs)
    return legs[np.isfinite(guesses)], guesses[np.isfinite(guesses)]


def _ranks(order: list[int], paid: Floats, prices: _Prices) -> Pricing[Ints | None]:
    """Ranks the places so that there is no way back to a lower rank, or gives None if no order has a way throughout.

    This is quicksort, by which of two places can be reached from the other.
    """
    cut = int(np.isinf(paid).argmax())
    if np.isinf((yield from prices.of([(order[cut + 1], order[cut])]))).any():
        return None
    ranks, groups = np.zeros(len(order), np.int64), [(0, np.array(order[1:-1]))]
    while groups:
        lowest, group = groups.pop()
        pivot, others = int(group[len(group) // 2]), np.delete(group, len(group) // 2)
        is_after = np.isfinite((yield from prices.of((pivot, other) for other in others.tolist())))
        is_before = np.isfinite((yield from prices.of((other, pivot) for other in others.tolist())))
        if not (is_after | is_before).all():
            return None
        earlier, later = others[~is_after], others[~is_before]
        ranks[group] = lowest + len(earlier)
        groups += [(rank, part) for rank, part in ((lowest, earlier), (ranks[pivot] + 1, later)) if len(part)]
    ranks[[0, -1]] = 0, ranks[1:-1].max()
    return np.unique(ranks, return_inverse=True)[1]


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
