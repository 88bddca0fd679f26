"""From a checked request to its route: the vehicle's planner takes each step."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable, Generator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from navkit._utils import validate
from navkit.motion import Trajectory
from navkit.motion.stops import Stop
from navkit.motion.vehicle import FREE_DOMAINS
from navkit.planning.battery import battery_of, with_battery
from navkit.planning.explain.failures import is_sealed_in
from navkit.planning.explain.forecast import outlasts_flow
from navkit.planning.explain.seabed import seabed_note
from navkit.planning.failure import Failure, Status
from navkit.planning.margins import lack_of_way
from navkit.planning.pathfinder import NO_PATH, Path, Pathfinder, Steps, joined, run
from navkit.planning.request import Request
from navkit.planning.route import Basis, Contact, Internal, LegKind, Route, StrongRef
from navkit.planning.tour.lines import off_lines
from navkit.planning.tour.tethers import Track, paid_out, takes_up_slack
from navkit.planning.tour.tour import Tour
from navkit.planning.tour.unwinding import unwound_tour
from navkit.rules.rulebook import NO_RULES

_SUCCESS = Status.SUCCESS


def solve(request: Request, elapsed: Callable[[], float], finder: Pathfinder | None) -> Steps[Route]:
    """Plans the request, and again without the default margin if that may be why it failed."""
    finder = finder or request.planner.pathfinder(request)
    if refusal := request.planner.refusal(request):
        tour = Tour(request.stops, request.names, [], failure=refusal)
    else:
        tour = yield from (unwound_tour if request.unwinds else request.planner.tour)(request, finder)
    path = tour.path if tour.failure is None or request.partial else NO_PATH
    stops: Sequence[Stop] = tour.stops
    trajectory = None
    if tour.failure is None and request.vehicle is not None:
        steps = request.planner.follow(request, finder, tour)
        flown = (yield from steps) if isinstance(steps, Generator) else steps
        if request.via_count and not isinstance(flown, Failure):
            asked, names = [tour.stops[i] for i in tour.asked], [tour.names[i] for i in tour.asked]
            flown = off_lines(asked, names, flown.trajectory) or flown
        if isinstance(flown, Failure):
            tour.failure, path = flown, path if flown.status is Status.INFEASIBLE else NO_PATH
        else:
            path, trajectory, stops = _with_runways(tour, flown.path), flown.trajectory, flown.stops
    if tour.failure is None and trajectory is not None:
        tour.failure = outlasts_flow(request.rulebook.flow, trajectory.duration)
    if tour.failure is None and request.rulebook.tethers:
        cables = yield from paid_out(request, finder, Track.of(request.base, path, trajectory))
        if not isinstance(cables, Failure):
            tour.cables = tuple(cables)
        elif not request.unwinds and any(takes_up_slack(request, tether) for tether in request.rulebook.tethers):
            return (yield from solve(request._replace(unwinds=True), elapsed, finder))
        else:
            tour.failure = cables
    if tour.failure is None:
        if trajectory is None or request.vehicle is None or request.vehicle.endurance is None:
            return _route(request, tour, path, trajectory, stops, finder, elapsed)
        drain = yield from battery_of(request, finder, path, _contacts(tour, path), trajectory)
        return with_battery(_route(request, tour, path, trajectory, stops, finder, elapsed), *drain)
    is_spent = tour.failure.status is Status.EXPANSION_LIMIT and finder.expansions_left <= 0
    if request.without_margin is None or is_spent:
        return _route(request, tour, path, None, stops, finder, elapsed)
    spent, lack = finder.close(0).expansions, lack_of_way(request, tour.failure)
    narrow = request.without_margin()._replace(lack=lack, max_expansions=request.max_expansions - spent, spent=spent)
    return (yield from solve(narrow, elapsed, None))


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
    failure, rulebook = tour.failure, request.rulebook
    if failure is None:
        status, message = _SUCCESS, _summary(request, path, trajectory, contacts)
        cost, spare = _cost(request, path, contacts) if contacts else request.cost_of(path), request.tier_spare
    else:
        status, message, cost, spare = failure.status, failure.message, math.inf, 0.0
    asked = tuple((tour.names[i], tour.stops[i]) for i in tour.asked) if request.via_count else ()
    tether = max(cable.length for cable in tour.cables) if tour.cables else None
    if tether is not None:
        message += f" It pays out up to {tether:.1f} m of tether."
    for move in tour.moves:
        message += f" {move}"
    if request.domain == "air" and (note := seabed_note(request.given, [stop.place for stop in request.stops])):
        failure, message = failure and failure.with_notes(note), f"{message} {note}"
    return Route(
        status=status,
        message=message,
        points=validate.frozen(path.points),
        length=path.length,
        cost=cost,
        radius=request.radius,
        spare=spare,
        trajectory=trajectory,
        crs=request.volume.internal.crs,
        vehicle=request.vehicle,
        fences=rulebook.fence_rules,
        contacts=contacts,
        order=tour.order,
        moves=tour.moves,
        visited=finder.visited() if request.records else None,
        domain=request.domain,
        normals=finder.normals(path.points),
        water=request.volume.internal.water,
        places=tuple([stop.runway.place if stop.runway else stop.place for stop in request.stops]),  # type: ignore[misc]
        failure=failure,
        flow=rulebook.flow,
        paid_out=tether,
        internal=Internal(basis_of(request), tuple(stops), rulebook.limits, asked=asked, cables=tour.cables),
        stats=finder.close(elapsed()),  # last: it gives the planner back
    )


def _summary(request: Request, path: Path, trajectory: Trajectory | None, contacts: tuple[Contact, ...]) -> str:
    found, timing = f"Found a route of {path.length:.2f} m", ""
    if trajectory is not None:
        timing = f", {'flown' if request.domain == 'air' else 'run'} in {trajectory.duration:.1f} s"
        if request.domain not in FREE_DOMAINS:
            return f"{found} on the surface{timing}."
        timing += ","
    summary = f"{found}{timing} that keeps {request.space.radius:g} m from the geometry"
    if contacts and not (trajectory and trajectory.dives):
        summary += f", but for its {' and '.join(dict.fromkeys(contact.kind.words for contact in contacts))}"
    if trajectory is None or request.vehicle is None:
        return f"{summary}."
    sentences = [f"{summary}."]
    if is_sealed_in(request, tuple(path.points[len(path.points) // 2].tolist())):
        sentences.append("It is sealed in, away from the open air above it.")
    if trajectory.drift:
        count = len(trajectory.fixes)
        fixes = f", and surfaces for {count} {'fix' if count == 1 else 'fixes'}" if count else ""
        sentences.append(f"It has room for a drift of {100 * trajectory.drift:g}%{fixes}.")
    if request.lack:
        sentences.append(f"It does not keep the margin for an autopilot's errors, as {request.lack}.")
        sentences.append("A mission needs more room, or a spare of your own.")
    return " ".join(sentences)


def basis_of(request: Request) -> Basis:
    volume = StrongRef(request.given) if request.vehicle else weakref.ref(request.given)
    replan = partial(_replanned, request) if request.lack else None
    rules = request.rulebook
    return Basis(volume, rules.rules, tuple(rules.barriers), request.spare, request.lack, replan, tuple(rules.tethers))


def _replanned(request: Request, spare: float) -> Route:
    base = request.base
    plain = request._replace(volume=base, space=base.internal.spaces[0], rulebook=NO_RULES, spare=spare, lack="")
    route = run(solve(plain.with_space(request.rulebook.rules, spare), lambda: 0.0, None))
    assert route is not None
    return route


def _contacts(tour: Tour, path: Path) -> tuple[Contact, ...]:
    legs = enumerate(pairwise(map(tuple, path.points.tolist())))
    return tuple(Contact(index, *tour.contacts[ends]) for index, ends in legs if ends in tour.contacts)


def _cost(request: Request, path: Path, contacts: tuple[Contact, ...]) -> float:
    """Prices a path. A link costs its own price, whatever it leads through."""
    links = {contact.leg: contact.link for contact in contacts if contact.link}
    if not links:
        return request.cost_of(path)
    flights = np.split(path.points, [leg + 1 for leg in links])
    link_costs = [
        math.dist(*path.points[leg : leg + 2]) if link.cost is None else link.cost for leg, link in links.items()
    ]
    return sum(link_costs) + sum(request.cost_of(joined([points])) for points in flights)
