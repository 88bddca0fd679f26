"""The cheapest way between two places through the domains of a hybrid vehicle. As with links, the choice is lazy."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from navkit._core.search.search import Outcome
from navkit._utils.validate import Floats, Triple
from navkit.motion import Domain
from navkit.planning.pathfinder import Pathfinder, Steps
from navkit.planning.request import Request
from navkit.planning.tour.links import cheapest_hops, way_between
from navkit.vehicles.hybrid.transition_points import Gate, ground_gate, ground_gates, water_gates
from navkit.vehicles.surface.planner import SurfaceFinder

if TYPE_CHECKING:
    from navkit.vehicles.hybrid.vehicle import Hybrid

_MOST_LEDGES = 16  # gates that are added where a walk came to an end


class Spot(NamedTuple):
    domain: Domain
    place: Triple


class DomainSearch:
    """Chooses where to change domain. It learns as it searches, so one serves all of a request's stops."""

    def __init__(self, vehicle: Hybrid, parts: Mapping[Domain, Request], finders: Mapping[Domain, Pathfinder]) -> None:
        self._vehicle, self._parts, self._finders = vehicle, parts, finders
        self._costs: dict[tuple[Spot, Spot], float] = {}
        self._islands: dict[Spot, Spot] = {}  # of the ground: the place that stands for all known to be joined to one
        self._apart: list[tuple[Spot, Spot]] = []

    def between(self, start: Spot, goal: Spot) -> Steps[list[tuple[Spot, Spot]] | int]:
        """Finds stretches in one domain each, joined by gates, or else gives the `Outcome` that says why not."""
        gates = self._gates(start.place, goal.place)
        most = len(gates) + _MOST_LEDGES
        while True:
            changes = [ends for gate in gates for ends in _both_ways(gate)]
            froms, tos = [start, *(end for _, end in changes)], [goal, *(begin for begin, _ in changes)]
            fares = np.array([0, *(self.fare(*ends) for ends in changes)])
            hops = [(froms[row], tos[column]) for row, column in cheapest_hops(self._estimates(froms, tos) + fares)]
            hop = next((hop for hop in hops if hop not in self._costs), None)
            if hop is None:
                return hops or int(Outcome.DISCONNECTED)
            if (outcome := (yield from self._search(*hop))) == Outcome.OUT_OF_EXPANSIONS:
                return outcome
            if outcome == Outcome.DISCONNECTED and hop[0].domain == "ground" and len(gates) < most:
                gates = list(dict.fromkeys([*gates, *(yield from self._ledges(*hop))]))

    def fare(self, begin: Spot, end: Spot) -> float:
        """Prices a change of domain, whose leg counts as one in the air."""
        return self._vehicle.change_cost + self._vehicle._cost_in("air") * math.dist(begin.place, end.place)

    def _gates(self, start: Triple, goal: Triple) -> list[Gate]:
        gates: list[Gate] = []
        if "underwater" in self._parts:
            gates += water_gates(self._parts, start, goal)
        if isinstance(walks := self._finders.get("ground"), SurfaceFinder):
            gates += ground_gates(self._parts, walks.surface, start, goal)
        return list(dict.fromkeys(gates))

    def _estimates(self, froms: list[Spot], tos: list[Spot]) -> Floats:
        """Gives the cost between each two spots where it is known, and else a lower bound."""
        apart = {frozenset(map(self._island_of, pair)) for pair in self._apart}
        islands = {spot: self._island_of(spot) for spot in (*froms, *tos)}
        rates = {name: self._vehicle._cost_in(name) * part.rulebook.least_rate for name, part in self._parts.items()}

        def estimate(a: Spot, b: Spot) -> float:
            if a.domain != b.domain or frozenset((islands[a], islands[b])) in apart:
                return math.inf
            return self._costs.get((a, b), rates[a.domain] * math.dist(a.place, b.place))

        return np.array([[estimate(a, b) for b in tos] for a in froms])

    def _search(self, a: Spot, b: Spot) -> Steps[int]:
        way = yield from way_between(self._parts[a.domain], self._finders[a.domain], a.place, b.place)
        self._costs[a, b] = math.inf if isinstance(way, int) else self._vehicle._cost_in(a.domain) * way.cost
        if not self._parts[a.domain].rulebook.has_directions:
            if isinstance(way, int):
                self._apart.append((a, b))
            else:
                self._islands[self._island_of(a)] = self._island_of(b)
        return way if isinstance(way, int) else int(Outcome.REACHED)

    def _island_of(self, spot: Spot) -> Spot:
        while self._islands.get(spot, spot) != spot:
            spot = self._islands[spot]
        return spot

    def _ledges(self, a: Spot, b: Spot) -> Steps[list[Gate]]:
        """Finds gates where the walks from each place toward the other end."""
        walks = self._finders["ground"]
        assert isinstance(walks, SurfaceFinder)
        gates = []
        for begin, end in ((a, b), (b, a)):
            if isinstance((yield from walks.between(begin.place, end.place)), int) and walks.nearest is not None:
                feet = (walks.surface.settled(tuple(point), 0) for point in walks.nearest.points[::-1].tolist())
                if gate := next(filter(None, (ground_gate(self._parts, each) for each in feet if each)), None):
                    self._islands[self._island_of(Spot("ground", gate.below))] = self._island_of(begin)
                    gates.append(gate)
        return gates


def _both_ways(gate: Gate) -> list[tuple[Spot, Spot]]:
    above, below = Spot("air", gate.above), Spot(gate.domain, gate.below)
    return [(above, below), (below, above)]
