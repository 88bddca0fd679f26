"""From a checked request to its route."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import accumulate, pairwise

import numpy as np

from navkit import _checks
from navkit.motion import Climber, FixedWing, Hover, Trajectory, Vehicle, Walker
from navkit.planning.columns import ROUNDING
from navkit.planning.crawling import SurfaceFinder, crawl, finder_for, surface_tour
from navkit.planning.drifting import in_torrent
from navkit.planning.failures import Failure, explain_endurance, sealed_remark
from navkit.planning.hovering import Flown, fly
from navkit.planning.hybrids import solve_hybrid
from navkit.planning.outline import Outline, outline_of
from navkit.planning.paths import Job, Path, Pathfinder, joined
from navkit.planning.request import Request
from navkit.planning.route import Contact, Route, Status
from navkit.planning.tethers import beyond_tether
from navkit.planning.tours import Tour, tour_of
from navkit.planning.wing_failures import before_search
from navkit.planning.winging import fly_wing

_NO_PATH = Path(_checks.frozen(np.empty((0, 3))), math.inf)


def solve(request: Request, elapsed: Callable[[], float], finder: Pathfinder | None = None) -> Job[Route]:
    if request.hybrid:
        return (yield from solve_hybrid(request, solve, elapsed))
    finder = finder or finder_for(request)
    outline = trajectory = None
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
    if tour.failure is not None:
        path = path if request.partial else _NO_PATH
    elif request.piloting is None:
        outline = _outline(request, tour)
    else:
        flown: Flown | Failure
        if isinstance(request.piloting.vehicle, Walker | Climber):
            flown = Flown(path, crawl(request, request.piloting.vehicle, tour), None)
        elif isinstance(request.piloting.vehicle, FixedWing):
            flown = yield from fly_wing(request, request.piloting.vehicle, finder, tour)
        else:
            flown = yield from fly(request, request.piloting, request.piloting.vehicle, finder, tour)
        if isinstance(flown, Failure):
            tour.failure, path = flown, path if flown.status is Status.INFEASIBLE else _NO_PATH
        elif flown.trajectory.duration > request.piloting.vehicle.usable_seconds:
            tour.failure, path = explain_endurance(request.piloting.vehicle, flown.trajectory.duration), flown.path
        else:
            path, trajectory, outline = flown
    if tour.failure is None and request.book and request.book.tethers:
        tour.failure = yield from beyond_tether(
            request, finder, path, max(path.length, trajectory.length if trajectory else 0)
        )
        trajectory, outline = (None, None) if tour.failure else (trajectory, outline)
    return _route(request, tour, path, trajectory, outline, finder, elapsed)


def _at_once(request: Request, vehicle: Vehicle) -> Failure | None:
    if isinstance(vehicle, FixedWing):
        return before_search(request, vehicle)
    flow = request.book.flow if request.book else None
    return in_torrent(flow, vehicle) if flow and isinstance(vehicle, Hover) else None


def _outline(request: Request, tour: Tour) -> Outline | None:
    """It takes a quarter of a search's time, so a bare path with no spare goes without."""
    if request.space.radius - request.radius < ROUNDING:
        return None
    rows = list(accumulate((len(path.points) - 1 for path in tour.paths), initial=0))
    corners = np.concatenate([tour.paths[0].points[:1], *(path.points[1:] for path in tour.paths)])
    return outline_of(request, corners, rows, tour.stops, 0)


def _route(
    request: Request,
    tour: Tour,
    path: Path,
    trajectory: Trajectory | None,
    outline: Outline | None,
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
        if isinstance(finder, SurfaceFinder):
            message = f"Found a route of {path.length:.2f} m on the surface{flight[:-1]}."
    else:
        status, message, cost, spare = tour.failure.status, tour.failure.message, math.inf, 0.0
    book = request.book
    return Route(
        status=status,
        message=" ".join([message, *map(str, tour.moves)]),
        points=_checks.frozen(path.points),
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
        places=tuple(request.places),
        failed_at=tour.failure.place if tour.failure else None,
        flow=book.flow if book else None,
        _outline=outline,
        _limits=book.limits if book else (),
        stats=finder.close(elapsed()),  # last: it gives the planner back
    )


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
