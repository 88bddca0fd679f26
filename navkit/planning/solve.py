"""From a checked request to its route."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from navkit._utils import validate
from navkit.motion import Climber, FixedWing, Hover, Trajectory, Vehicle, Walker
from navkit.planning.explain.failures import Failure, explain_endurance, sealed_remark
from navkit.planning.margins import lack_of_way, lack_remark
from navkit.planning.pathfinder import Job, Path, Pathfinder, joined, run
from navkit.planning.request import Request, with_space
from navkit.planning.route import Basis, Contact, Kept, LegKind, Route, Status
from navkit.planning.tour.tethers import beyond_tether
from navkit.planning.tour.tour import Tour, tour_of
from navkit.vehicles.fixed_wing.failures import before_search
from navkit.vehicles.fixed_wing.planner import fly_wing
from navkit.vehicles.hover.in_flow import in_torrent
from navkit.vehicles.hover.planner import Flown, fly
from navkit.vehicles.hover.trajectory import Stop
from navkit.vehicles.hybrid.planner import solve_hybrid
from navkit.vehicles.surface.planner import SurfaceFinder, crawl, finder_for, surface_tour

_NO_PATH = Path(validate.frozen(np.empty((0, 3))), math.inf)


def solve(request: Request, elapsed: Callable[[], float], finder: Pathfinder | None = None) -> Job[Route]:
    if request.hybrid:
        return (yield from solve_hybrid(request, solve, elapsed))
    route, is_final = yield from _attempt(request, elapsed, finder or finder_for(request))
    if is_final or request.without_margin is None:
        return route
    lack = lack_of_way(request.names, request.places, route.status is Status.UNREACHABLE, route.failed_at)
    narrow = request.without_margin()._replace(
        lack=lack, max_expansions=request.max_expansions - route.stats.expansions
    )
    return (yield from _attempt(narrow, elapsed, finder_for(narrow)))[0]


def _attempt(request: Request, elapsed: Callable[[], float], finder: Pathfinder) -> Job[tuple[Route, bool]]:
    """With whether less clearance would be no help."""
    trajectory, is_too_long = None, False
    vehicle = request.piloting.vehicle if request.piloting else None
    if vehicle and (failure := _at_once(request, vehicle)):
        tour = Tour(request.stops, request.names, [], failure=failure)
    elif isinstance(finder, SurfaceFinder):
        tour = yield from surface_tour(request, finder)
    else:
        tour = yield from tour_of(request, finder)
    path = (
        tour.paths[0]
        if len(tour.paths) == 1
        else joined([own.points for own in tour.paths])
        if tour.paths
        else _NO_PATH
    )
    stops: Sequence[Stop] = tour.stops
    if tour.failure is not None:
        path = path if request.partial else _NO_PATH
    elif request.piloting is not None:
        flown: Flown | Failure
        if isinstance(request.piloting.vehicle, Walker | Climber):
            flown = Flown(path, crawl(request, request.piloting.vehicle, tour), stops)
        elif isinstance(request.piloting.vehicle, FixedWing):
            flown = yield from fly_wing(request, request.piloting.vehicle, finder, tour)
        else:
            flown = yield from fly(request, request.piloting, request.piloting.vehicle, finder, tour)
        if isinstance(flown, Failure):
            tour.failure, path = flown, path if flown.status is Status.INFEASIBLE else _NO_PATH
        elif is_too_long := flown.trajectory.duration > request.piloting.vehicle.usable_seconds:
            tour.failure, path = explain_endurance(request.piloting.vehicle, flown.trajectory.duration), flown.path
        else:
            path, trajectory, stops = flown
            path = _with_runways(tour, path)
    if tour.failure is None and request.book and request.book.tethers:
        tour.failure = yield from beyond_tether(
            request, finder, path, max(path.length, trajectory.length if trajectory else 0)
        )
        trajectory = None if tour.failure else trajectory
    route = _route(request, tour, path, trajectory, stops, finder, elapsed)
    return route, is_too_long or route.status in (Status.SUCCESS, Status.EXPANSION_LIMIT)


def _at_once(request: Request, vehicle: Vehicle) -> Failure | None:
    if isinstance(vehicle, FixedWing):
        return before_search(request, vehicle)
    flow = request.book.flow if request.book else None
    return in_torrent(flow, vehicle) if flow and isinstance(vehicle, Hover) else None


def _with_runways(tour: Tour, path: Path) -> Path:
    first, last = ([np.array([stop.runway.place])] if stop.runway else [] for stop in (tour.stops[0], tour.stops[-1]))
    if not (first or last):
        return path
    path = joined([*first, path.points, *last])
    for ends, leg, kind in ((first, path.points[:2], LegKind.TAKEOFF), (last, path.points[-2:], LegKind.LANDING)):
        if ends:
            tour.contacts[tuple(leg[0].tolist()), tuple(leg[1].tolist())] = kind, None
    return path


def _route(
    request: Request,
    tour: Tour,
    path: Path,
    trajectory: Trajectory | None,
    stops: Sequence[Stop],
    finder: Pathfinder,
    elapsed: Callable[[], float],
) -> Route:
    contacts = _contacts(tour, path) if tour.contacts else ()
    if tour.failure is None:
        status, cost, spare = (
            Status.SUCCESS,
            _cost(request, path, contacts),
            max(request.space.radius - request.radius, 0.0),
        )
        verb = "flown" if request.domain == "air" else "run"
        flight = "" if trajectory is None else f", {verb} in {trajectory.duration:.1f} s,"
        message = found_message(path.length, flight, request.space.radius)
        message += (
            f", but for its {' and '.join(dict.fromkeys(own.kind._words for own in contacts))}." if contacts else "."
        )
        if trajectory is not None:
            message += sealed_remark(request, tuple(path.points[len(path.points) // 2].tolist()))
            message += lack_remark(request.lack) + _endurance_remark(request, trajectory)
        if isinstance(finder, SurfaceFinder):
            message = f"Found a route of {path.length:.2f} m on the surface{flight[:-1]}."
    else:
        status, message, cost, spare = tour.failure.status, tour.failure.message, math.inf, 0.0
    book = request.book
    return Route(
        status=status,
        message=" ".join([message, *map(str, tour.moves)]),
        points=validate.frozen(path.points),
        length=path.length,
        cost=cost,
        radius=request.radius,
        spare=spare,
        trajectory=trajectory,
        crs=request.volume.crs,
        vehicle=request.piloting.vehicle if request.piloting else None,
        fences=book.fence_rules if book else (),
        contacts=contacts,
        order=tour.order,
        moves=tour.moves,
        visited=finder.visited() if request.records else None,
        domain=request.domain,
        normals=finder.surface.normals(path.points) if isinstance(finder, SurfaceFinder) and len(path.points) else None,
        water=request.volume.water,
        places=tuple(stop.runway.place if stop.runway else stop.place for stop in request.stops),  # type: ignore[misc]
        failed_at=tour.failure.place if tour.failure else None,
        flow=book.flow if book else None,
        _basis=basis_of(request),
        _stops=tuple(stops),
        _limits=book.limits if book else (),
        stats=finder.close(elapsed()),  # last: it gives the planner back
    )


def _endurance_remark(request: Request, trajectory: Trajectory) -> str:
    usable = request.piloting.vehicle.usable_seconds if request.piloting else math.inf
    if math.isinf(usable) or request.places[0] == request.places[-1]:
        return ""
    return f" It leaves {usable - trajectory.duration:.0f} of {usable:.0f} usable seconds, and no way back is counted."


def basis_of(request: Request) -> Basis:
    rules = request.book.rules if request.book else ()

    def replan(spare: float) -> Route:
        bare = request._replace(volume=request.base, book=None, spare=spare, lack="", without_margin=None)
        route = run(solve(with_space(bare, rules, spare), lambda: 0.0))
        assert route is not None
        return route

    volume = Kept(request.base) if request.piloting else weakref.ref(request.given)
    return Basis(volume, rules, tuple(request.barriers), request.spare, request.lack, replan if request.lack else None)


def found_message(length: float, flight: str, clearance: float) -> str:
    return f"Found a route of {length:.2f} m{flight} that keeps {clearance:g} m from the geometry"


def _contacts(tour: Tour, path: Path) -> tuple[Contact, ...]:
    legs = enumerate(pairwise(map(tuple, path.points.tolist())))
    return tuple(Contact(index, *tour.contacts[ends]) for index, ends in legs if ends in tour.contacts)


def _cost(request: Request, path: Path, contacts: tuple[Contact, ...]) -> float:
    """A link costs its own price, whatever it leads through."""
    links = {own.leg: own.link for own in contacts if own.link}
    if not links:
        return request.cost_of(path)
    flights = np.split(path.points, [leg + 1 for leg in links])
    fares = [math.dist(*path.points[leg : leg + 2]) if link.cost is None else link.cost for leg, link in links.items()]
    return sum(fares) + sum(request.cost_of(joined([points])) for points in flights)
