"""From a checked request to its route."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import accumulate, pairwise

import numpy as np

from navkit import _checks
from navkit.motion import Trajectory
from navkit.motion.hover import Stop
from navkit.planning.failures import Failure, explain
from navkit.planning.hovering import fly
from navkit.planning.outline import ROUNDING, Outline, outline_of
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
        return _found(request, whole, None, _outline(request, paths), finder.close(elapsed()))
    flown = yield from fly(request, request.piloting, finder, paths)
    if isinstance(flown, Failure):
        return _failed(request, flown, whole if flown.status is Status.INFEASIBLE else None, finder.close(elapsed()))
    return _found(request, *flown, finder.close(elapsed()))


def _outline(request: Request, paths: list[Path]) -> Outline | None:
    """It takes a quarter of a search's time, so a bare path with no spare goes without."""
    if request.space.radius - request.radius < ROUNDING:
        return None
    rows = list(accumulate((len(path.points) - 1 for path in paths), initial=0))
    corners = np.concatenate([paths[0].points[:1], *(path.points[1:] for path in paths)])
    return outline_of(request, corners, rows, list(map(Stop, request.places)), 0)


def _found(request: Request, path: Path, trajectory: Trajectory | None, outline: Outline | None, stats: Stats) -> Route:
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
        request.piloting.vehicle if request.piloting else None,
        outline,
    )


def _failed(request: Request, failure: Failure, path: Path | None, stats: Stats) -> Route:
    points, length = path or (np.empty((0, 3)), math.inf)
    return Route(*failure, _checks.frozen(points), length, math.inf, request.radius, 0.0, stats, crs=request.volume.crs)
