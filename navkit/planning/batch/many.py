"""Many starts or many goals in one call."""

from __future__ import annotations

import dataclasses
import math
import reprlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from time import perf_counter
from typing import Unpack, cast

import numpy as np

from navkit._core.search.search import Outcome
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import Loiter, Runway, Waypoint
from navkit.geometry.places import Position
from navkit.motion import FixedWing, Hover, Hybrid, Vehicle
from navkit.planning.pathfinder import Job, Pathfinder, run
from navkit.planning.request import Options, Place, Request, checked_request
from navkit.planning.route import Route, Status
from navkit.planning.solve import basis_of, solve
from navkit.planning.tour.links import way_between
from navkit.planning.tour.snapping import snapped_places
from navkit.vehicles.fixed_wing.failures import before_search
from navkit.volume import Volume
from navkit.volume.volume import reads_pages
from navkit.volume.workers import Cluster, Workers

_MOST_TRIED = 8  # goals that turn out infeasible: the cause may be at the start, and a wing's search is slow to fail
_PATIENCE = 300  # expansions for each goal, after which one search for all has flooded and each is tried by itself


def _listed(places: Place | Iterable[Place], name: str) -> list[Place]:
    """One place gives a list of one."""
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
    vehicle: Vehicle | Hybrid | None = None,
    *,
    workers: int | None = None,
    executor: Executor | Cluster | None = None,
    **options: Unpack[Options],
) -> list[Route]:
    """The routes of `plan` from each start to its goal, in order. One start, or one goal, serves for all.

    `workers` is the number of threads: by default one for each core. With an `executor` or a Dask `Client` it is the
    number of batches, each of which takes the volume with it. The other arguments are those of `plan`.
    """
    firsts, lasts = _listed(starts, "starts"), _listed(goals, "goals")
    if 1 not in (len(firsts), len(lasts)) and len(firsts) != len(lasts):
        raise InputError(
            f"there are {len(firsts)} starts and {len(lasts)} goals: give as many of each, or one of either"
        )
    count = len(lasts) if len(firsts) == 1 else len(firsts)
    pairs, options = [(firsts[i % len(firsts)], lasts[i % len(lasts)]) for i in range(count)], _reusable(options)
    requests = _requests(volume, pairs, vehicle, options)
    routes: dict[int, Route] = {}
    queue = iter(range(count))

    with Workers(workers, False, executor) as pool:
        if pool.executor is not None:
            size = min(pool.threads, count)
            tasks = ((pairs[first::size], options) for first in range(size))
            batches = list(pool.send(partial(_plan_batch, volume, vehicle), tasks, size))
            returned = (batches[index % size][index // size] for index in range(count))
            return [
                dataclasses.replace(route, _basis=basis_of(request._replace(lack=lack)))
                for request, (route, lack) in zip(requests, returned, strict=True)
            ]

        def work(_: int) -> None:
            for index in queue:
                began = perf_counter()
                route = run(solve(requests[index], lambda: perf_counter() - began), pool.stop)  # noqa: B023
                if route is None:
                    return
                routes[index] = route

        list(pool.map(work, range(min(pool.threads, count))))
    return [routes[index] for index in range(count)]


def _plan_batch(
    volume: Volume, vehicle: Vehicle | Hybrid | None, task: tuple[list[tuple[Place, Place]], Options]
) -> list[tuple[Route, str]]:
    """Each route goes back without the volume, which the sender has, and with why it lacks its margin."""
    pairs, options = task
    routes = plan_many(volume, [pair[0] for pair in pairs], [pair[1] for pair in pairs], vehicle, workers=1, **options)
    return [(dataclasses.replace(own, _basis=None), own._basis.lack if own._basis else "") for own in routes]


def _reusable(options: Options) -> Options:
    """An iterator can be read only once."""
    return cast(
        Options, {key: tuple(value) if isinstance(value, Iterator) else value for key, value in options.items()}
    )


def _requests(
    volume: Volume, pairs: list[tuple[Place, Place]], vehicle: Vehicle | Hybrid | None, options: Options
) -> list[Request]:
    shared, requests = _reusable(options), []
    for index, ends in enumerate(pairs):
        try:
            requests.append(checked_request(volume, *ends, vehicle, **shared))
        except InputError as error:
            raise InputError(f"in request {index}: {error}" if index else str(error)) from None
    return requests


def cost_matrix(
    volume: Volume,
    starts: Iterable[Place],
    goals: Iterable[Place] | None = None,
    vehicle: Vehicle | Hybrid | None = None,
    *,
    workers: int | None = None,
    **options: Unpack[Options],
) -> Floats:
    """The cost of the route from each start to each goal, shape (starts, goals); infinity where there is none.

    Without `goals` it is among the starts, and each pair is planned once unless its direction can matter. The other
    arguments are those of `plan_many`, without `executor`.
    """
    firsts = _listed(starts, "starts")
    lasts = firsts if goals is None else _listed(goals, "goals")
    costs = np.full((len(firsts), len(lasts)), math.inf)
    if not costs.size:
        return costs
    options = _reusable(options)
    request = checked_request(volume, firsts[0], lasts[0], vehicle, **options)
    is_mirrored = (
        goals is None
        and not (request.hybrid or isinstance(vehicle, FixedWing))
        and not request.via_count
        and not (isinstance(vehicle, Hover) and vehicle.endurance)  # it may climb and descend at different rates
        and not any(isinstance(place, Waypoint) and place.velocity is not None for place in firsts)
        and not (request.book and (request.book.has_directions or request.book.tethers))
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
    vehicle: Vehicle | Hybrid | None = None,
    **options: Unpack[Options],
) -> Route:
    """The route to whichever goal is the cheapest to reach. `route.goal_index` says which.

    Goals that are blocked or cut off are passed over. So are up to seven that the vehicle turns out unable
    to fly to. If all are, the failure is that of the closest. The other arguments are those of `plan`, without `via`.
    """
    began = perf_counter()
    requests = _requests(volume, [(start, goal) for goal in _listed(goals, "goals")], vehicle, options)
    if not requests or requests[0].via_count:
        raise InputError("plan_nearest needs at least one goal, and takes no via points")
    route = run(_to_nearest_feasible(requests, lambda: perf_counter() - began))
    assert route is not None
    return route


def _to_nearest_feasible(requests: list[Request], elapsed: Callable[[], float]) -> Job[Route]:
    """Goals are ranked by their paths, so the next one is tried where the vehicle cannot follow the best."""
    if requests[0].domain not in ("air", "underwater") or (requests[0].book and requests[0].book.tethers):
        return (yield from _cheapest_of(requests, elapsed))
    nearest = route = yield from _to_nearest(requests, elapsed)
    left = list(range(len(requests)))
    for _ in range(min(len(requests), _MOST_TRIED) - 1):
        if route.status is not Status.INFEASIBLE:
            break
        del left[route.goal_index or 0]
        route = yield from _to_nearest([requests[index] for index in left], elapsed)
    return dataclasses.replace(route, goal_index=left[route.goal_index or 0]) if route.ok else nearest


def _cheapest_of(requests: list[Request], elapsed: Callable[[], float]) -> Job[Route]:
    """By planning to each in turn."""
    routes = []
    for request in requests:
        routes.append((yield from solve(request, elapsed)))
    best = min(range(len(routes)), key=lambda index: (routes[index].cost, math.dist(*requests[index].places[:2])))
    return dataclasses.replace(routes[best], goal_index=best)


def _to_nearest(requests: list[Request], elapsed: Callable[[], float]) -> Job[Route]:
    ranked = [own.without_margin() if own.without_margin else own for own in requests]  # so that all share one tier
    request, finder = ranked[0], Pathfinder(ranked[0])
    ends = [[each.place for each in snapped_places(own)[0]] for own in ranked]
    starts, goals = (np.array([own[side] for own in ends]) for side in (0, 1))
    spans = np.linalg.norm(goals - starts, axis=1)
    has_links = bool(request.book and request.book.shortcuts)
    volume, radius = request.volume, request.space.radius
    is_hopeful = volume.is_free(starts, radius) & volume.is_free(goals, radius)
    if request.space.graph is not None and not has_links:
        is_hopeful &= volume.connected(starts, goals, radius)
    if request.piloting and isinstance(wing := request.piloting.vehicle, FixedWing):
        is_hopeful &= [before_search(own, wing) is None for own in ranked]
    hopeful = sorted(np.flatnonzero(is_hopeful).tolist(), key=spans.__getitem__)
    if len(hopeful) > 1 and not has_links and (starts == starts[0]).all():
        finalists = yield from finder.finalists(ends[0][0], goals[hopeful], _PATIENCE * len(hopeful))
        hopeful = hopeful if finalists is None else [hopeful[index] for index in finalists]
    best, least = hopeful[0] if hopeful else int(spans.argmin()), math.inf
    for index in hopeful:
        if spans[index] * (0 if has_links else request.book.least if request.book else 1) < least:
            way = yield from way_between(request, finder, *ends[index][:2])
            if way == Outcome.OUT_OF_EXPANSIONS:  # so the nearest is not known
                best = index
                break
            if not isinstance(way, int) and way.cost < least:
                best, least = index, way.cost
    if requests[best].without_margin:
        finder.close(0)
    route = yield from solve(requests[best], elapsed, None if requests[best].without_margin else finder)
    if route.status in (Status.GOAL_OCCUPIED, Status.UNREACHABLE) and len(requests) > 1:
        route = dataclasses.replace(route, message=f"No goal can be reached. Of goals[{best}]: {route.message}")
    return dataclasses.replace(route, goal_index=best)
