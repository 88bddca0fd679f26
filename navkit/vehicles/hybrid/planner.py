"""A hybrid vehicle's route: one route for each stretch in a domain, joined by the legs that change it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from navkit._core.search.search import Outcome
from navkit._utils.validate import Floats, Triple, frozen
from navkit.errors import InputError
from navkit.motion import Domain, Trajectory
from navkit.motion.stops import AT_REST, Stop
from navkit.motion.trajectory import chained
from navkit.motion.vehicle import FREE_DOMAINS
from navkit.planning.arguments import checked_domain, with_vehicle
from navkit.planning.explain.failures import explain_limit
from navkit.planning.explain.forecast import outlasts_flow
from navkit.planning.failure import Failure, Remedy, Status
from navkit.planning.pathfinder import NO_PATH, Pathfinder, Steps
from navkit.planning.request import Request
from navkit.planning.route import Contact, Internal, LegKind, Route, Stats
from navkit.planning.vehicle_planner import VehiclePlanner
from navkit.rules import Flow, Rule
from navkit.rules.rulebook import NO_RULES, checked_rules, rules_departing
from navkit.rules.velocity_field import later
from navkit.vehicles.hover.trajectory import Course, Fit, Section
from navkit.vehicles.hybrid.domain_search import DomainPlace, DomainSearch
from navkit.vehicles.hybrid.transition_points import transition_vehicle
from navkit.volume.ground_queries import is_in_water

if TYPE_CHECKING:
    from navkit.vehicles.hybrid.vehicle import Hybrid

_CHANGES = {
    ("air", "underwater"): LegKind.DIVE,
    ("underwater", "air"): LegKind.SURFACING,
    ("ground", "air"): LegKind.TAKEOFF,
    ("air", "ground"): LegKind.LANDING,
}


class _Piece(NamedTuple):
    domain: Domain
    points: Floats
    trajectory: Trajectory
    cost: float
    contacts: tuple[Contact, ...]


class HybridPlanner(VehiclePlanner):
    def __init__(self, vehicle: Hybrid, parts: Mapping[Domain, Request]) -> None:
        self._vehicle, self._parts = vehicle, parts

    def prepare(self, request: Request, rules: tuple[Rule, ...]) -> Request:
        """Makes a request for each of the vehicle's domains."""
        parts: dict[Domain, Request] = {}
        depart = request.depart
        for domain, vehicle in self._vehicle._parts.items():
            checked_domain(request.given, domain, vehicle)
            spare = request.spare if domain in FREE_DOMAINS else None
            part = request._replace(domain=domain, radius=vehicle.radius, spare=spare, is_part=True)
            own = rules_departing(checked_rules(self._vehicle.rules.get(domain)), depart)
            parts[domain] = with_vehicle(part, vehicle, (*rules, *own))
            if depart is None and (flow := parts[domain].rulebook.flow):
                depart = flow.depart
            if parts[domain].rulebook.tethers or vehicle.endurance:
                raise InputError("a Tether or an endurance does not apply to a Hybrid")
        planner = HybridPlanner(self._vehicle, parts)
        return parts["air"]._replace(domain="hybrid", vehicle=self._vehicle, planner=planner, radius=request.radius)

    def solve(self, request: Request, elapsed: Callable[[], float], finder: Pathfinder | None = None) -> Steps[Route]:
        finders = {domain: part.planner.pathfinder(part) for domain, part in self._parts.items()}
        stretches: list[Route] = []
        found = yield from self._pieces(request, finders, stretches)
        spent = [*(route.stats for route in stretches), *(each.close(0) for each in finders.values())]
        fences = [part.rulebook.fence_rules for part in self._parts.values()]
        everywhere = set(fences[0]).intersection(*fences)
        route = Route(
            status=Status.SUCCESS,
            message="",
            points=NO_PATH.points,
            length=math.inf,
            cost=math.inf,
            radius=request.radius,
            spare=0.0,
            stats=Stats("hybrid", sum(stats.expansions for stats in spent), 0, 0, 0, elapsed()),
            crs=request.volume.crs,
            vehicle=self._vehicle,
            fences=tuple(fence for fence in fences[0] if fence in everywhere),
            domain="hybrid",
            water=request.volume.water,
            places=tuple(request.places),
            internal=Internal(
                depart=next((flow.depart for flow in _flows(self._parts) if flow.depart is not None), None)
            ),
        )
        if isinstance(found, Failure):
            return replace(route, status=found.status, message=found.message, failure=found)
        return _along(route, request, *found)

    def _pieces(
        self, request: Request, finders: Mapping[Domain, Pathfinder], stretches: list[Route]
    ) -> Steps[tuple[list[_Piece], list[int]] | Failure]:
        """Plans the pieces, and counts those before each place. The route of each stretch is added to `stretches`."""
        parts, search = self._parts, DomainSearch(self._vehicle, self._parts, finders)
        places = [_in_domain(parts, finders, place) for place in request.places]
        if None in places:
            return (yield from _explain_place(request, parts, places.index(None)))
        pieces: list[_Piece] = []
        asked = [0]
        for index, (start, goal) in enumerate(pairwise(filter(None, places)), 1):
            hops = yield from search.between(start, goal)
            if hops == Outcome.OUT_OF_EXPANSIONS:
                return explain_limit(request)
            if isinstance(hops, int):
                before, after = request.names[index - 1 : index + 1]
                ends = f"the {before}, in the domain {start.domain!r}, and the {after}, in {goal.domain!r}"
                remedy = Remedy("put a via point where the domain can change")
                return Failure(Status.UNREACHABLE, f"No way was found between {ends}.", goal.place, (remedy,))
            for number, (begin, end) in enumerate(hops):
                if number:
                    left = hops[number - 1][1]
                    change = _change(_after(parts, pieces), left, begin, search.change_cost(left, begin))
                    if isinstance(change, Failure):
                        return change
                    pieces.append(change)
                first = request.stops[0] if index == 1 and not number else Stop(begin.place)
                last = request.stops[index] if number + 1 == len(hops) else Stop(end.place)
                stops = [first._replace(place=begin.place), last._replace(place=end.place)]
                route = yield from _between(_after(parts, pieces)[begin.domain], stops, ["start", request.names[index]])
                stretches.append(route)
                if route.failure:
                    return route.failure
                assert route.trajectory is not None
                cost = self._vehicle._cost_in(begin.domain) * route.cost
                pieces.append(_Piece(begin.domain, route.points, route.trajectory, cost, route.contacts))
            asked.append(len(pieces))
        return pieces, asked


def _flows(parts: Mapping[Domain, Request]) -> list[Flow]:
    return [part.rulebook.flow for part in parts.values() if part.rulebook.flow]


def _after(parts: Mapping[Domain, Request], pieces: list[_Piece]) -> dict[Domain, Request]:
    """Returns the requests with their flows as they are once the pieces have been flown."""
    seconds, moved = sum(piece.trajectory.duration for piece in pieces), dict(parts)
    for domain, part in parts.items():
        if part.rulebook.has_clock:
            rules = tuple(later(rule, seconds) if isinstance(rule, Flow) else rule for rule in part.rulebook.rules)
            plain = part._replace(volume=part.base, space=part.base.internal.spaces[0], rulebook=NO_RULES)
            moved[domain] = part.planner.prepare(plain, rules)
    return moved


def _in_domain(
    parts: Mapping[Domain, Request], finders: Mapping[Domain, Pathfinder], place: Triple
) -> DomainPlace | None:
    if "ground" in finders and (feet := finders["ground"].settled(place, 0)):
        return DomainPlace("ground", feet)
    flown = (name for name, part in parts.items() if name != "ground" and part.volume.is_free(place, part.space.radius))
    return next((DomainPlace(name, place) for name in flown), None)


def _between(part: Request, stops: list[Stop], names: list[str]) -> Steps[Route]:
    return part.planner.solve(part.with_stops(stops, names)._replace(via_count=0), lambda: 0.0)


def _explain_place(request: Request, parts: Mapping[Domain, Request], index: int) -> Steps[Failure]:
    """Explains a blocked place by planning from it, in the domain that it is likeliest meant to be in."""
    is_wet = is_in_water(request.base, request.places[index]) and "underwater" in parts
    part = parts["underwater" if is_wet else "air"]
    failure = (yield from _between(part, [request.stops[index]] * 2, [request.names[index]] * 2)).failure
    assert failure is not None
    if index and failure.status is Status.START_OCCUPIED:
        failure = failure._replace(status=Status.GOAL_OCCUPIED)
    remedies = tuple(remedy for remedy in failure.remedies if remedy.argument != "snap")
    return failure._replace(place=request.places[index], remedies=remedies)


def _change(
    parts: Mapping[Domain, Request], begin: DomainPlace, end: DomainPlace, change_cost: float
) -> _Piece | Failure:
    """Flies a change of domain, at a speed that suits the flows for as long as it takes."""
    part, points = parts["air"], np.array([begin.place, end.place])
    other = end.domain if begin.domain == "air" else begin.domain
    stops = [Stop(begin.place, velocity=AT_REST, is_contact=True), Stop(end.place, velocity=AT_REST)]
    seconds, done = 0.0, math.inf
    while done > seconds:
        seconds = 0.0 if math.isinf(done) else 1.1 * done
        if (vehicle := transition_vehicle(parts, other, begin.place, end.place, seconds)) is None:
            cause = f"The flow is too strong for its {_CHANGES[begin.domain, end.domain].words} when it gets there."
            return Failure(Status.INFEASIBLE, cause, begin.place, (Remedy("set {} to another time", "depart"),))
        course = Course(part.space.tier, None, part.volume.bounds, vehicle, stops, [0.0])
        fit = course.fit([Section(None, points, None)])
        assert isinstance(fit, Fit)
        pieces, (begun, done) = fit.pieces, fit.arrivals
    for domain in (begin.domain, end.domain):
        if failure := outlasts_flow(parts[domain].rulebook.flow, done):
            return failure
    trajectory = Trajectory(pieces, part.facing, (begun, done), part.radius, 0.0, ((begun, done),))
    return _Piece("air", points, trajectory, change_cost, (Contact(0, _CHANGES[begin.domain, end.domain], None),))


def _along(route: Route, request: Request, pieces: list[_Piece], asked: list[int]) -> Route:
    """Joins the pieces into the route. `asked` counts the pieces before each of the request's places is left."""
    trajectory = chained([piece.trajectory for piece in pieces], asked, request.spare or 0.0)
    moving = [piece for piece in pieces if np.ptp(piece.points, axis=0).any()] or pieces[:1]
    firsts = np.cumsum([0, *(len(piece.points) - 1 for piece in moving)]).tolist()
    points = np.concatenate([moving[0].points[:1], *(piece.points[1:] for piece in moving)])
    domains = tuple(piece.domain for piece in moving for _ in piece.points[1:])
    lengths = np.linalg.norm(np.diff(points, axis=0), axis=1)
    shares = ", ".join(
        f"{lengths[np.array(domains) == name].sum():.1f} m in {name!r}" for name in dict.fromkeys(domains)
    )
    return replace(
        route,
        message=f"Found a route of {lengths.sum():.2f} m that takes {trajectory.duration:.1f} s: {shares}.",
        points=frozen(points),
        length=float(lengths.sum()),
        cost=sum(piece.cost for piece in pieces),
        spare=trajectory.spare,
        trajectory=trajectory,
        contacts=tuple(
            contact._replace(leg=contact.leg + first)
            for piece, first in zip(moving, firsts, strict=False)
            for contact in piece.contacts
        ),
        order=tuple(range(request.via_count)),
        internal=route.internal._replace(domains=domains),
    )
