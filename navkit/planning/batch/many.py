"""Many starts or many goals in one call."""

from __future__ import annotations

import dataclasses
import math
import reprlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from navkit._core.search.search import Outcome
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import Loiter, Runway, Waypoint
from navkit.geometry.places import Position
from navkit.motion import Vehicle
from navkit.motion.vehicle import FREE_DOMAINS
from navkit.planning.api import request_for
from navkit.planning.arguments import Place
from navkit.planning.failure import Status
from navkit.planning.pathfinder import Pathfinder, Steps, run
from navkit.planning.request import Request
from navkit.planning.route import Basis, Route
from navkit.planning.solve import basis_of
from navkit.planning.tour.links import way_between
from navkit.planning.tour.snapping import snapped_places
from navkit.volume import Volume
from navkit.volume.volume import reads_pages
from navkit.volume.workers import Cluster, Workers

Options = dict[str, Any]
_MOST_TRIED = 8  # goals that turn out infeasible: the cause may be at the start, and a wing's search is slow to fail
_PATIENCE = 300  # expansions for each goal, after which one search for all has flooded and each is tried by itself


def _listed(places: Place | Iterable[Place], name: str) -> list[Place]:
    """Lists the places. One place gives a list of one."""
    if isinstance(places, Position | Waypoint | Loiter | Runway):
        return [places]
    if isinstance(places, str) or not isinstance(places, Iterable) or getattr(places, "ndim", 1) == 0:
        raise InputError(f"{name} must be a place or a list of places, not {reprlib.repr(places)}")
    listed = places.tolist() if isinstance(places, np.ndarray) else list(places)
    return [listed] if listed and np.isscalar(listed[0]) else listed  # type: ignore[list-item]


@reads_pages
def plan_many(
    volume: Volume,
    starts: Place | Iterable[Place],
    goals: Place | Iterable[Place],
    vehicle: Vehicle | None = None,
    *,
    workers: int | None = None,
    executor: Executor | Cluster | None = None,
    **options: Any,
) -> list[Route]:
    """Plans from each start to its goal, and lists the routes in order. One start, or one goal, serves for all.

    `workers` is the number of threads: by default one for each core. With an `executor` or a Dask `Client` it is the
    number of batches; a worker gets the volume once, and keeps it. The other arguments are those of `plan`.

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=5)
        >>> [route.status.name for route in nk.plan_many(volume, (-5, 0, 0), [(5, 0, 0), (0, 0, 0)])]
        ['SUCCESS', 'GOAL_OCCUPIED']
    """
    firsts, lasts = _listed(starts, "starts"), _listed(goals, "goals")
    if 1 not in (len(firsts), len(lasts)) and len(firsts) != len(lasts):
        raise InputError(
            f"there are {len(firsts)} starts and {len(lasts)} goals: give as many of each, or one of either"
        )
    count = len(lasts) if len(firsts) == 1 else len(firsts)
    pairs, options = [(firsts[i % len(firsts)], lasts[i % len(lasts)]) for i in range(count)], reusable(options)
    requests = _requests(volume, pairs, vehicle, options)
    routes: dict[int, Route] = {}
    queue = iter(range(count))

    with Workers(workers, False, executor) as pool:
        if pool.executor is not None:
            size = min(pool.threads, count)
            tasks = [(pairs[first::size], options) for first in range(size)]
            batches = pool.share(volume, partial(_plan_batch, vehicle), tasks)
            returned = (batches[index % size][index // size] for index in range(count))
            return [
                _with_basis(route, basis_of(request._replace(lack=lack)))
                for request, (route, lack) in zip(requests, returned, strict=True)
            ]

        def work(_: int) -> None:
            for index in queue:
                request, began = requests[index], perf_counter()
                route = run(request.planner.solve(request, lambda: perf_counter() - began), pool.stop)  # noqa: B023
                volume.internal.raise_if_unread()
                if route is None:
                    return
                routes[index] = route

        list(pool.map(work, range(min(pool.threads, count))))
    return [routes[index] for index in range(count)]


def _plan_batch(
    vehicle: Vehicle | None, volume: Volume, task: tuple[list[tuple[Place, Place]], Options]
) -> list[tuple[Route, str]]:
    """Plans a worker's share. Each route goes back without the volume, and with why it lacks its margin."""
    pairs, options = task
    routes = plan_many(volume, [pair[0] for pair in pairs], [pair[1] for pair in pairs], vehicle, workers=1, **options)
    return [(_with_basis(route, None), route.internal.basis.lack if route.internal.basis else "") for route in routes]


def _with_basis(route: Route, basis: Basis | None) -> Route:
    return dataclasses.replace(route, internal=route.internal._replace(basis=basis))


def reusable(options: Options) -> Options:
    """Makes tuples of the options that are iterators, which could be read only once."""
    return {key: tuple(value) if isinstance(value, Iterator) else value for key, value in options.items()}


def _requests(
    volume: Volume, pairs: list[tuple[Place, Place]], vehicle: Vehicle | None, options: Options
) -> list[Request]:
    shared, requests = reusable(options), []
    for index, ends in enumerate(pairs):
        try:
            requests.append(request_for(volume, *ends, vehicle, **shared))
        except InputError as error:
            raise InputError(f"in request {index}: {error}" if index else str(error)) from None
    return requests


def cost_matrix(
    volume: Volume,
    starts: Iterable[Place],
    goals: Iterable[Place] | None = None,
    vehicle: Vehicle | None = None,
    *,
    workers: int | None = None,
    **options: Any,
) -> Floats:
    """Finds the cost of the route from each start to each goal, shape (starts, goals); infinity where there is none.

    Without `goals` it is among the starts, and each pair is planned once unless its direction can matter. The other
    arguments are those of `plan_many`, without `executor`.

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=5)
        >>> nk.cost_matrix(volume, [(-5, 0, 0), (-5, 3, 4)]).tolist()
        [[0.0, 5.0], [5.0, 0.0]]
    """
    firsts = _listed(starts, "starts")
    lasts = firsts if goals is None else _listed(goals, "goals")
    costs = np.full((len(firsts), len(lasts)), math.inf)
    if not costs.size:
        return costs
    options = reusable(options)
    request = request_for(volume, firsts[0], lasts[0], vehicle, **options)
    is_mirrored = (
        goals is None
        and (vehicle is None or vehicle.capabilities.is_symmetric)
        and not request.via_count
        and not (vehicle and vehicle.endurance and request.domain in FREE_DOMAINS)  # a climb takes more than a descent
        and not any(isinstance(place, Waypoint) and place.velocity is not None for place in firsts)
        and not (request.rulebook.has_directions or request.rulebook.tethers)
    )
    rows, columns = np.triu_indices(len(firsts)) if is_mirrored else np.indices(costs.shape).reshape(2, -1)
    routes = plan_many(
        volume, [firsts[i] for i in rows], [lasts[j] for j in columns], vehicle, workers=workers, **options
    )
    costs[rows, columns] = [route.cost for route in routes]
    return np.minimum(costs, costs.T) if is_mirrored else costs


@reads_pages
def plan_nearest(
    volume: Volume,
    start: Place,
    goals: Iterable[Place],
    vehicle: Vehicle | None = None,
    **options: Any,
) -> Route:
    """Plans the route to whichever goal is the cheapest to reach. `route.goal_index` says which.

    Goals that are blocked or cut off are passed over. So are up to seven that the vehicle turns out unable
    to fly to. If all are, the failure is that of the closest. The other arguments are those of `plan`, without `via`.

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=5)
        >>> nk.plan_nearest(volume, (-5, 0, 0), [(5, 0, 0), (-5, 3, 4)]).goal_index
        1
    """
    began = perf_counter()
    requests = _requests(volume, [(start, goal) for goal in _listed(goals, "goals")], vehicle, options)
    if not requests or requests[0].via_count:
        raise InputError("plan_nearest needs at least one goal, and takes no via points")
    route = run(_to_nearest_feasible(requests, lambda: perf_counter() - began))
    assert route is not None
    return route


def _to_nearest_feasible(requests: list[Request], elapsed: Callable[[], float]) -> Steps[Route]:
    """Ranks the goals by their paths, and tries the next where the vehicle cannot follow the best."""
    if requests[0].domain not in FREE_DOMAINS or requests[0].rulebook.tethers:
        return (yield from _cheapest_of(requests, elapsed))
    nearest = route = yield from _to_nearest(requests, elapsed)
    left = list(range(len(requests)))
    for _ in range(min(len(requests), _MOST_TRIED) - 1):
        found_no_flight = route.status is Status.EXPANSION_LIMIT and route.stats.pose_expansions
        if route.status is not Status.INFEASIBLE and not found_no_flight:
            break
        del left[route.goal_index or 0]
        route = yield from _to_nearest([requests[index] for index in left], elapsed)
    return dataclasses.replace(route, goal_index=left[route.goal_index or 0]) if route.ok else nearest


def _cheapest_of(requests: list[Request], elapsed: Callable[[], float]) -> Steps[Route]:
    """Plans to each goal in turn, and takes the cheapest."""
    routes = []
    for request in requests:
        routes.append((yield from request.planner.solve(request, elapsed)))
    best = min(range(len(routes)), key=lambda index: (routes[index].cost, math.dist(*requests[index].places[:2])))
    return dataclasses.replace(routes[best], goal_index=best)


def _to_nearest(requests: list[Request], elapsed: Callable[[], float]) -> Steps[Route]:
    ranked = [each.without_margin() if each.without_margin else each for each in requests]  # all in one tier
    request, finder = ranked[0], Pathfinder(ranked[0])
    ends = [snapped_places(each)[0] for each in ranked]
    starts, goals = (np.array([pair[side] for pair in ends]) for side in (0, 1))
    spans = np.linalg.norm(goals - starts, axis=1)
    has_links = bool(request.rulebook.shortcuts)
    volume, radius = request.volume, request.space.radius
    is_hopeful = volume.is_free(starts, radius) & volume.is_free(goals, radius)
    if request.space.graph is not None and not has_links:
        is_hopeful &= volume.connected(starts, goals, radius)
    is_hopeful &= [each.planner.refusal(each) is None for each in ranked]
    hopeful = sorted(np.flatnonzero(is_hopeful).tolist(), key=spans.__getitem__)
    if len(hopeful) > 1 and not has_links and (starts == starts[0]).all():
        finalists = yield from finder.finalists(ends[0][0], goals[hopeful], _PATIENCE * len(hopeful))
        hopeful = hopeful if finalists is None else [hopeful[index] for index in finalists]
    best, least = hopeful[0] if hopeful else int(spans.argmin()), math.inf
    for index in hopeful:
        if spans[index] * request.rulebook.least_rate < least:
            way = yield from way_between(request, finder, *ends[index][:2])
            if way == Outcome.OUT_OF_EXPANSIONS:  # so the nearest is not known
                best = index
                break
            if not isinstance(way, int) and way.cost < least:
                best, least = index, way.cost
    chosen = requests[best]
    if chosen.without_margin:
        finder.close(0)
    route = yield from chosen.planner.solve(chosen, elapsed, None if chosen.without_margin else finder)
    if route.failure and route.status in (Status.GOAL_OCCUPIED, Status.UNREACHABLE) and len(requests) > 1:
        failure = route.failure._replace(cause=f"No goal can be reached. Of goals[{best}]: {route.failure.cause}")
        message = " ".join([failure.message, *map(str, route.moves)])
        route = dataclasses.replace(route, failure=failure, message=message)
    return dataclasses.replace(route, goal_index=best)
