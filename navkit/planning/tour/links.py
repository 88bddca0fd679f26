"""The cheapest way between two places, by flight and by links, and the cheapest order of several.

Both are lazy: they choose by lower bounds, search what they chose, and choose again until the choice is all known.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from navkit._core.search.search import FreePlaceSearch, Outcome
from navkit._utils.validate import Floats, Triple
from navkit.planning.pathfinder import Path, Pathfinder, Steps
from navkit.planning.request import Request
from navkit.planning.tour import visit_order
from navkit.rules.rulebook import Shortcut
from navkit.volume.overlays.derived_tier import masked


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
        return path if isinstance(path, int) else Way([path], [], request.cost_of(path))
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
        flights[hop] = math.inf if isinstance(path, int) else request.cost_of(known.setdefault(hop, path))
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


def cheapest_order(request: Request, finder: Pathfinder, places: list[Triple], is_open: bool) -> Steps[list[int]]:
    """Orders all but the first and the last place; if `is_open`, the last may move too.

    Where a place cannot be reached, any order does: following it will tell why.
    """
    bounds = np.linalg.norm(np.array(places)[:, None] - places, axis=2)
    costs = np.pad(bounds * request.rulebook.least_rate, (0, int(is_open)))
    has_directions = request.rulebook.has_directions
    known: set[tuple[int, int]] = set()
    order = visit_order.cheapest(costs)
    while unknown := [(i, j) for i, j in pairwise(order[: len(places)]) if (i, j) not in known]:
        for i, j in unknown:
            way = yield from way_between(request, finder, places[i], places[j])
            if isinstance(way, int) and not (has_directions and way == Outcome.DISCONNECTED):
                return list(range(len(places)))
            for pair in [(i, j), (j, i)][: 1 if has_directions else 2]:
                costs[pair] = 1e6 * (1 + bounds.sum()) if isinstance(way, int) else way.cost
                known.add(pair)
        order = visit_order.cheapest(costs, order)
    return order[: len(places)]
