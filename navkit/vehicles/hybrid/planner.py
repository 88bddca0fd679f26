"""A hybrid vehicle's route: one route for each stretch in a domain, joined by the legs that change it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from navkit._core.search.search import Outcome
from navkit._utils.validate import Floats, Triple, frozen
from navkit.motion import Trajectory
from navkit.motion.trajectory import chained
from navkit.planning.domains import Domain
from navkit.planning.explain.failures import explain_limit
from navkit.planning.pathfinder import Job, Pathfinder
from navkit.planning.request import Request
from navkit.planning.route import Contact, LegKind, Route, Stats, Status
from navkit.vehicles.hover.trajectory import Course, Fit, Section, Stop
from navkit.vehicles.hybrid.domain_search import Crossing, Spot
from navkit.vehicles.hybrid.transition_points import changer
from navkit.vehicles.surface.planner import SurfaceFinder, finder_for
from navkit.volume.ground_queries import is_in_water

Solver = Callable[[Request, Callable[[], float]], Job[Route]]
_CHANGES = {
    ("air", "underwater"): LegKind.DIVE,
    ("underwater", "air"): LegKind.SURFACING,
    ("ground", "air"): LegKind.TAKEOFF,
    ("air", "ground"): LegKind.LANDING,
}
_AT_REST = (0.0, 0.0, 0.0)


class _Piece(NamedTuple):
    domain: Domain
    points: Floats
    trajectory: Trajectory
    cost: float
    contacts: tuple[Contact, ...]


def solve_hybrid(request: Request, solve: Solver, elapsed: Callable[[], float]) -> Job[Route]:
    assert request.hybrid is not None
    vehicle, parts = request.hybrid
    finders = {domain: finder_for(part) for domain, part in parts.items()}
    crossing, spots = Crossing(vehicle, parts, finders), [_spot(parts, finders, place) for place in request.places]
    pieces: list[_Piece] = []
    asked, spent = [0], 0

    def ended(status: Status, message: str, place: Triple | None = None) -> Route:
        """With no path."""
        expansions = spent + sum(finder.close(0).expansions for finder in finders.values())
        fences = [part.book.fence_rules if part.book else () for part in parts.values()]
        everywhere = set(fences[0]).intersection(*fences)
        return Route(
            status=status,
            message=message,
            points=frozen(np.empty((0, 3))),
            length=math.inf,
            cost=math.inf,
            radius=request.radius,
            spare=0.0,
            stats=Stats("hybrid", expansions, 0, 0, 0, elapsed()),
            crs=request.volume.crs,
            vehicle=vehicle,
            fences=tuple(fence for fence in fences[0] if fence in everywhere),
            domain="hybrid",
            water=request.volume.water,
            places=tuple(request.places),
            failed_at=place,
        )

    for index, spot in enumerate(spots):
        if spot is None:
            refusal = yield from solve(_refused(request, parts, index), elapsed)
            return ended(
                Status.GOAL_OCCUPIED if index and refusal.status is Status.START_OCCUPIED else refusal.status,
                refusal.message.replace(" pass snap,", ""),  # a Hybrid takes none
                request.places[index],
            )
    for index, (start, goal) in enumerate(pairwise(filter(None, spots)), 1):
        hops = yield from crossing.between(start, goal)
        if hops == Outcome.OUT_OF_EXPANSIONS:
            return ended(*explain_limit(request))
        if isinstance(hops, int):
            before, after = request.names[index - 1 : index + 1]
            ends = f"the {before}, in the domain {start.domain!r}, and the {after}, in {goal.domain!r}"
            message = f"No way was found between {ends}. Put a via point where the domain can change."
            return ended(Status.UNREACHABLE, message, goal.place)
        for number, (begin, end) in enumerate(hops):
            if number:
                pieces.append(_change(parts, hops[number - 1][1], begin, crossing.fare(hops[number - 1][1], begin)))
            first = request.stops[0] if index == 1 and not number else Stop(begin.place)
            last = request.stops[index] if number + 1 == len(hops) else Stop(end.place)
            stops = [first._replace(place=begin.place), last._replace(place=end.place)]
            route = yield from solve(_between(parts[begin.domain], stops, ["start", request.names[index]]), elapsed)
            spent += route.stats.expansions
            if route.trajectory is None:
                return ended(route.status, route.message, route.failed_at)
            cost = vehicle._cost_in(begin.domain) * route.cost
            pieces.append(_Piece(begin.domain, route.points, route.trajectory, cost, route.contacts))
        asked.append(len(pieces))
    return _along(ended(Status.SUCCESS, ""), request, pieces, asked)


def _spot(parts: Mapping[Domain, Request], finders: Mapping[Domain, Pathfinder], place: Triple) -> Spot | None:
    if isinstance(walks := finders.get("ground"), SurfaceFinder) and (feet := walks.surface.settled(place, 0)):
        return Spot("ground", feet)
    flown = (name for name, part in parts.items() if name != "ground" and part.volume.is_free(place, part.space.radius))
    return next((Spot(name, place) for name in flown), None)


def _between(part: Request, stops: list[Stop], names: list[str]) -> Request:
    return part._replace(stops=stops, places=[stop.place for stop in stops], names=names, via_count=0)


def _refused(request: Request, parts: Mapping[Domain, Request], index: int) -> Request:
    """A request that fails on the place, in the domain that it is likeliest meant to be in."""
    is_wet = is_in_water(request.base, request.places[index]) and "underwater" in parts
    part = parts["underwater"] if is_wet else parts.get("air") or next(iter(parts.values()))
    return _between(part, [request.stops[index]] * 2, [request.names[index]] * 2)


def _change(parts: Mapping[Domain, Request], begin: Spot, end: Spot, fare: float) -> _Piece:
    vehicle = changer(parts, end.domain if begin.domain == "air" else begin.domain, begin.place, end.place)
    part, points = parts["air"], np.array([begin.place, end.place])
    assert part.piloting is not None
    assert vehicle is not None
    stops = [Stop(begin.place, velocity=_AT_REST, is_contact=True), Stop(end.place, velocity=_AT_REST)]
    fit = Course(part.space.tier, None, part.volume.bounds, vehicle, stops, [0.0]).fit([Section(None, points, None)])
    assert isinstance(fit, Fit)
    begun, done = fit.arrivals
    trajectory = Trajectory(fit.pieces, part.piloting.facing, (begun, done), part.radius, 0.0, ((begun, done),))
    return _Piece("air", points, trajectory, fare, (Contact(0, _CHANGES[begin.domain, end.domain], None),))


def _along(route: Route, request: Request, pieces: list[_Piece], asked: list[int]) -> Route:
    """`asked` counts the pieces before each of the request's places is left."""
    trajectory = chained([piece.trajectory for piece in pieces], asked)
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
        spare=request.spare or 0.0,
        trajectory=trajectory,
        contacts=tuple(
            own._replace(leg=own.leg + first)
            for piece, first in zip(moving, firsts, strict=False)
            for own in piece.contacts
        ),
        order=tuple(range(request.via_count)),
        _hybrid_domains=domains,
    )
