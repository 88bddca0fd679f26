"""From a checked request to its route."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from navkit import _checks
from navkit.motion import Trajectory
from navkit.planning.failures import Failure, explain
from navkit.planning.hovering import fly
from navkit.planning.paths import Job, Path, Pathfinder, joined
from navkit.planning.request import Request
from navkit.planning.route import Route, Stats, Status


def solve(request: Request, elapsed: Callable[[], float]) -> Job[Route]:
    finder = Pathfinder(request)
    paths = []
    for i, (start, goal) in enumerate(pairwise(request.places)):
        path = yield from finder.between(start, goal)
        if isinstance(path, int):
            return _failed(request, explain(request, path, i), None, finder.close(elapsed()))
        paths.append(path)
    whole = paths[0] if len(paths) == 1 else joined([path.points for path in paths])
    if request.piloting is None:
        return _found(request, whole, None, finder.close(elapsed()))
    flown = yield from fly(request, request.piloting, finder, paths)
    if isinstance(flown, Failure):
        return _failed(request, flown, whole if flown.status is Status.INFEASIBLE else None, finder.close(elapsed()))
    return _found(request, *flown, finder.close(elapsed()))


def _found(request: Request, path: Path, trajectory: Trajectory | None, stats: Stats) -> Route:
    points, length = path
    flight = "" if trajectory is None else f", flown in {trajectory.duration:.1f} s,"
    message = f"Found a route of {length:.2f} m{flight} that keeps {request.space.radius:g} m from the geometry."
    spare = max(request.space.radius - request.radius, 0.0)
    return Route(
        Status.SUCCESS,
        message,
        _checks.frozen(points),
        length,
        length,
        request.radius,
        spare,
        stats,
        trajectory,
        request.volume.crs,
    )


def _failed(request: Request, failure: Failure, path: Path | None, stats: Stats) -> Route:
    points, length = path or (np.empty((0, 3)), math.inf)
    return Route(*failure, _checks.frozen(points), length, math.inf, request.radius, 0.0, stats, crs=request.volume.crs)
