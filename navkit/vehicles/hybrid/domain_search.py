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
from navkit.vehicles.hybrid.transition_points import (
    Transition,
    ground_transition,
    ground_transitions,
    water_transitions,
)
from navkit.vehicles.surface.planner import SurfaceFinder

if TYPE_CHECKING:
    from navkit.vehicles.hybrid.vehicle import Hybrid

_MOST_LEDGES = 16  # transitions that are added where a walk came to an end


class DomainPlace(NamedTuple):
    domain: Domain
    place: Triple


class DomainSearch:
    """Chooses where to change domain. It learns as it searches, so one serves all of a request's stops."""

    def __init__(self, vehicle: Hybrid, parts: Mapping[Domain, Request], finders: Mapping[Domain, Pathfinder]) -> None:
        self._vehicle, self._parts, self._finders = vehicle, parts, finders
        self._costs: dict[tuple[DomainPlace, DomainPlace], float] = {}
        self._components: dict[DomainPlace, DomainPlace] = {}  # a union-find of the places known to be joined
        self._apart: list[tuple[DomainPlace, DomainPlace]] = []

    def between(self, start: DomainPlace, goal: DomainPlace) -> Steps[list[tuple[DomainPlace, DomainPlace]] | int]:
        """Finds stretches in one domain each, joined by transitions, or else gives the `Outcome` that says why not."""
        transitions = self._transitions(start.place, goal.place)
        most = len(transitions) + _MOST_LEDGES
        while True:
            changes = [ends for transition in transitions for ends in _both_ways(transition)]
            froms, tos = [start, *(end for _, end in changes)], [goal, *(begin for begin, _ in changes)]
            change_costs = np.array([0, *(self.change_cost(*ends) for ends in changes)])
            hops = [
                (froms[row], tos[column]) for row, column in cheapest_hops(self._estimates(froms, tos) + change_costs)
            ]
            hop = next((hop for hop in hops if hop not in self._costs), None)
            if hop is None:
                return hops or int(Outcome.DISCONNECTED)
            if (outcome := (yield from self._search(*hop))) == Outcome.OUT_OF_EXPANSIONS:
                return outcome
            if outcome == Outcome.DISCONNECTED and hop[0].domain == "ground" and len(transitions) < most:
                transitions = list(dict.fromkeys([*transitions, *(yield from self._ledges(*hop))]))

    def change_cost(self, begin: DomainPlace, end: DomainPlace) -> float:
        """Prices a change of domain, whose leg counts as one in the air."""
        return self._vehicle.change_cost + self._vehicle._cost_in("air") * math.dist(begin.place, end.place)

    def _transitions(self, start: Triple, goal: Triple) -> list[Transition]:
        transitions: list[Transition] = []
        if "underwater" in self._parts:
            transitions += water_transitions(self._parts, start, goal)
        if isinstance(walks := self._finders.get("ground"), SurfaceFinder):
            transitions += ground_transitions(self._parts, walks.surface, start, goal)
        return list(dict.fromkeys(transitions))

    def _estimates(self, froms: list[DomainPlace], tos: list[DomainPlace]) -> Floats:
        """Gives the cost between each two places where it is known, and else a lower bound."""
        apart = {frozenset(map(self._component_of, pair)) for pair in self._apart}
        components = {place: self._component_of(place) for place in (*froms, *tos)}
        rates = {name: self._vehicle._cost_in(name) * part.rulebook.least_rate for name, part in self._parts.items()}

        def estimate(a: DomainPlace, b: DomainPlace) -> float:
            if a.domain != b.domain or frozenset((components[a], components[b])) in apart:
                return math.inf
            return self._costs.get((a, b), rates[a.domain] * math.dist(a.place, b.place))

        return np.array([[estimate(a, b) for b in tos] for a in froms])

    def _search(self, a: DomainPlace, b: DomainPlace) -> Steps[int]:
        way = yield from way_between(self._parts[a.domain], self._finders[a.domain], a.place, b.place)
        self._costs[a, b] = math.inf if isinstance(way, int) else self._vehicle._cost_in(a.domain) * way.cost
        if not self._parts[a.domain].rulebook.has_directions:
            if isinstance(way, int):
                self._apart.append((a, b))
            else:
                self._components[self._component_of(a)] = self._component_of(b)
        return way if isinstance(way, int) else int(Outcome.REACHED)

    def _component_of(self, place: DomainPlace) -> DomainPlace:
        while self._components.get(place, place) != place:
            place = self._components[place]
        return place

    def _ledges(self, a: DomainPlace, b: DomainPlace) -> Steps[list[Transition]]:
        """Finds transitions where the walks from each place toward the other end."""
        walks = self._finders["ground"]
        assert isinstance(walks, SurfaceFinder)
        transitions = []
        for begin, end in ((a, b), (b, a)):
            if isinstance((yield from walks.between(begin.place, end.place)), int) and walks.nearest is not None:
                feet = (walks.surface.settled(tuple(point), 0) for point in walks.nearest.points[::-1].tolist())
                if transition := next(
                    filter(None, (ground_transition(self._parts, each) for each in feet if each)), None
                ):
                    self._components[self._component_of(DomainPlace("ground", transition.below))] = self._component_of(
                        begin
                    )
                    transitions.append(transition)
        return transitions


def _both_ways(transition: Transition) -> list[tuple[DomainPlace, DomainPlace]]:
    above, below = DomainPlace("air", transition.above), DomainPlace(transition.domain, transition.below)
    return [(above, below), (below, above)]
