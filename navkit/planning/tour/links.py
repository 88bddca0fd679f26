"""The cheapest way between two places, by flight and by links, and the cheapest order of several.

Both are lazy: they choose by estimates, search what they chose, and choose again.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from navkit._core.search.search import FreePlaceSearch, Outcome
from navkit._utils.validate import Floats, Ints, Triple
from navkit.motion.vehicle import FREE_DOMAINS
from navkit.planning.pathfinder import Path, Pathfinder, Steps
from navkit.planning.request import Request
from navkit.planning.tour import visit_order
from navkit.rules.rulebook import Shortcut
from navkit.volume.overlays.derived_tier import masked

_NEAR_A_LINK = 4  # places


class Way(NamedTuple):
    """Flights, with a link between each and the next."""

    paths: list[Path]
    shortcuts: list[Shortcut]
    cost: float


def way_between(request: Request, finder: Pathfinder, start: Triple, goal: Triple) -> Steps[Way | int]:
    """Finds the cheapest way, or else gives the `Outcome` that says why there is none."""
    shortcuts = request.rulebook.shortcuts
    if not shortcuts or not request.volume.is_free([start, goal], request.space.radius).all():
        path = yield from finder.between(start, goal)
        return path if isinstance(path, int) else Way([path], [], request.cost_of(path, finder.clock))
    # Row 0 is from the start, and row k from the k-th link's end. Column 0 is to the goal, and column k to its start.
    froms, tos = [start, *(link.end for link in shortcuts)], [goal, *(link.start for link in shortcuts)]
    flights = _lower_bounds(request, froms, tos)
    link_costs = np.array([0, *(link.cost for link in shortcuts)])
    known: dict[tuple[int, int], Path] = {}
    while hops := cheapest_hops(flights + link_costs):
        hop = next((hop for hop in hops if hop not in known), None)
        if hop is None:
            used = [shortcuts[column - 1] for _, column in hops[:-1]]
            return Way([known[hop] for hop in hops], used, sum(flights[hop] + link_costs[hop[1]] for hop in hops))
        path = yield from finder.between(froms[hop[0]], tos[hop[1]])
        if path == Outcome.OUT_OF_EXPANSIONS:
            return int(Outcome.OUT_OF_EXPANSIONS)
        flights[hop] = math.inf if isinstance(path, int) else request.cost_of(known.setdefault(hop, path), finder.clock)
    return int(Outcome.DISCONNECTED)


def nearest_reachable(request: Request, start: Triple, goal: Triple) -> Triple:
    """Finds the place nearest to the goal that flights and links lead to from a free start."""
    graph = request.space.graph or masked(request.volume, request.space, [], with_graph=True).graph
    assert graph is not None
    graph = graph.coarser or graph
    shortcuts, reached = request.rulebook.shortcuts, [start]
    starts, is_taken = np.reshape([link.start for link in shortcuts], (-1, 3)), np.zeros(len(shortcuts), bool)
    for place in reached:
        is_joined = np.empty(len(shortcuts), bool)
        graph.find_joined(starts, np.tile(place, (len(starts), 1)), is_joined)
        reached += [shortcuts[index].end for index in np.flatnonzero(is_joined & ~is_taken)]
        is_taken |= is_joined
    nearest = (FreePlaceSearch(graph.tier, goal).joined_to(graph, place) for place in reached)
    return min(nearest, key=lambda place: math.dist(place, goal))


def _lower_bounds(request: Request, froms: Sequence[Triple], tos: Sequence[Triple]) -> Floats:
    """Bounds the cost of each flight from below."""
    a, b = np.array(froms)[:, None], np.array(tos)
    bounds: Floats = np.linalg.norm(a - b, axis=2) * request.rulebook.least
    if request.space.graph is not None:
        bounds[~request.volume.connected(a, b, request.space.radius)] = math.inf
    return bounds


def cheapest_hops(costs: Floats) -> list[tuple[int, int]]:
    """Runs Dijkstra's search from row 0 to column 0, where column k leads on to row k. No way gives no hops."""
    best, parents, is_open = costs[0].copy(), np.zeros(len(costs), int), np.ones(len(costs), bool)
    while (node := int(np.where(is_open, best, math.inf).argmin())) != 0:
        is_open[node] = False
        is_better = is_open & (best[node] + costs[node] < best)
        best[is_better], parents[is_better] = best[node] + costs[node, is_better], node
    hops = [(int(parents[0]), 0)]
    while hops[-1][0]:
        hops.append((int(parents[hops[-1][0]]), hops[-1][0]))
    return hops[::-1] if best[0] < math.inf else []


def cheapest_order(
    request: Request, finder: Pathfinder, ends: list[tuple[Triple, Triple]], is_open: bool
) -> Steps[list[int]]:
    """Orders places, each given as where it is entered and left. The first stays, as does the last unless `is_open`.

    Where a place cannot be reached, any order does: following it will tell why.
    """
    rulebook = request.rulebook
    padded = np.pad(np.array(ends, float), ((0, int(is_open)), (0, 0), (0, 0)), constant_values=math.nan)
    entries, exits = padded[:, 0].copy(), padded[:, 1].copy()
    has_lines = any(entry != exit_ for entry, exit_ in ends)
    linked = _linked_legs(request, entries[: len(ends)], exits[: len(ends)])
    steps = visit_order.ordering(
        visit_order.Visits(
            entries,
            exits if has_lines else entries,
            rulebook.least_rate,
            rulebook.has_directions or has_lines,
            partial(_guessed, request, finder, entries, exits, linked) if request.domain in FREE_DOMAINS else None,
            np.array(list(linked), np.int64).reshape(-1, 2),
        )
    )
    try:
        legs = next(steps)
        while True:
            prices = []
            for a, b in legs.tolist():
                way = yield from way_between(request, finder, ends[a][1], ends[b][0])
                if way == Outcome.OUT_OF_EXPANSIONS:
                    return _order_through(a, b, len(entries))[: len(ends)]
                if isinstance(way, int) and not (rulebook.has_directions and way == Outcome.DISCONNECTED):
                    return list(range(len(ends)))
                prices.append(math.inf if isinstance(way, int) else way.cost)
            legs = steps.send(np.array(prices))
    except StopIteration as finish:
        order: list[int] = finish.value
        return order[: len(ends)]


def _order_through(a: int, b: int, count: int) -> list[int]:
    """Gives an order that fails at the leg between a and b. One that succeeded would pass for the cheapest."""
    others, pair = ([place for place in range(1, count - 1) if (place in (a, b)) == is_in] for is_in in (False, True))
    pair.sort(key=(a, b).index)
    return [0, *(others + pair if count - 1 in (a, b) else pair + others), count - 1]


def _linked_legs(request: Request, entries: Floats, exits: Floats) -> dict[tuple[int, int], float]:
    """Guesses the prices of the legs from the places near each link's start to those near its end."""
    legs: dict[tuple[int, int], float] = {}
    for link in request.rulebook.shortcuts:
        gaps = np.linalg.norm([exits - link.start, entries - link.end], axis=2) * request.rulebook.least
        for a, b in product(*np.argsort(gaps, axis=1, kind="stable")[:, :_NEAR_A_LINK].tolist()):
            legs[a, b] = min(legs.get((a, b), math.inf), gaps[0, a] + link.cost + gaps[1, b])
    return legs


def _guessed(
    request: Request,
    finder: Pathfinder,
    entries: Floats,
    exits: Floats,
    linked: dict[tuple[int, int], float],
    legs: Ints,
) -> Floats:
    """Prices legs without a search: straight where that is clear, or by a link."""
    starts, goals = exits[legs[:, 0]], entries[legs[:, 1]]
    prices: Floats = np.linalg.norm(goals - starts, axis=1)
    is_clear = finder.is_straight(starts, goals)
    prices[~is_clear] = math.inf
    if request.rulebook.costs:
        lines = np.stack([starts, goals], axis=1)[is_clear]
        prices[is_clear] = [request.cost_of(path) for path in zip(lines, prices[is_clear], strict=True)]
    return np.minimum(prices, [linked.get((a, b), math.inf) for a, b in legs.tolist()]) if linked else prices
