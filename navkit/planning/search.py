"""Planning a route, at once or a slice at a time."""

from __future__ import annotations

import math
import threading
from time import perf_counter

import numpy as np
from numpy.typing import ArrayLike

from navkit import _checks
from navkit._core import planner as core
from navkit.errors import InputError
from navkit.planning.failures import explain
from navkit.planning.request import Method, Request, checked_request
from navkit.planning.route import Route, Stats, Status
from navkit.volume import Volume, workspaces

_REACHED = int(core.Outcome.REACHED)
_METHOD_NAMES = {int(method): method.name.lower() for method in core.Method} | {int(core.Method.AUTO): "direct"}
_TIMED_SLICE = 64  # expansions between looks at the clock


def plan(
    volume: Volume,
    start: ArrayLike,
    goal: ArrayLike,
    *,
    radius: float | None = None,
    spare: float | None = None,
    method: Method = "auto",
    heuristic_scale: float | None = None,
    max_expansions: int | None = None,
) -> Route:
    """Finds a short route that is proved clear. Where there is none, the route's `status` and `message` say why.

    Args:
        volume: From `build`.
        start: A world point, (x, y, z).
        goal: Likewise.
        radius: The vehicle's, in metres. By default the volume's smallest tier.
        spare: Clearance to keep beyond `radius`. The route uses the smallest tier that fits both.
        method: "direct" searches voxels all the way, and "hierarchical" searches portals first. "auto" starts with
            the one, and turns to the other once it floods.
        heuristic_scale: How greedy the search is: 1.05 by default. More is quicker, and gives longer routes.
        max_expansions: Gives up after so many, of voxels and portals together.

    Raises:
        InputError: An argument cannot be used, or no tier fits.
    """
    began = perf_counter()
    request = checked_request(volume, start, goal, radius, spare, method, heuristic_scale, max_expansions)
    planner = _begin(request)
    return _conclude(request, planner, workspaces.run(planner), began)


class Search:
    """`plan`, a slice at a time, for a frame or a control loop. However it is sliced, the route is the same."""

    def __init__(
        self,
        volume: Volume,
        start: ArrayLike,
        goal: ArrayLike,
        *,
        radius: float | None = None,
        spare: float | None = None,
        method: Method = "auto",
        heuristic_scale: float | None = None,
        max_expansions: int | None = None,
    ) -> None:
        self._request = checked_request(volume, start, goal, radius, spare, method, heuristic_scale, max_expansions)
        self._planner: core.Planner | None = None
        self._route: Route | None = None
        self._seconds = 0.0
        self._lock = threading.Lock()

    def step(self, budget: int | None = None, *, seconds: float | None = None) -> Route | None:
        """Searches on for `budget` expansions or for `seconds`, whichever ends first.

        Returns:
            `None` until the route is ready, and from then on the route. The last step also tightens the path, and so
            may run over `seconds`.
        """
        if budget is None and seconds is None:
            raise InputError("step needs a budget of expansions, or seconds=")
        left = workspaces.NO_LIMIT if budget is None else _checks.count(budget, "budget", least=0)
        allowed = math.inf if seconds is None else _checks.not_negative(seconds, "seconds", infinite=True)
        with self._lock:
            if self._route is None:
                self._route = self._advance(left, allowed)
            return self._route

    def _advance(self, budget: int, seconds: float) -> Route | None:
        began = perf_counter()
        # A planner that is interrupted may be half done or given back, so the next step then starts afresh.
        planner, self._planner = self._planner or _begin(self._request), None
        while True:
            expansions = min(budget, workspaces.SLICE if seconds == math.inf else _TIMED_SLICE)
            budget -= expansions
            outcome = planner.advance(expansions)
            if outcome != workspaces.PENDING:
                return _conclude(self._request, planner, outcome, began - self._seconds)
            if budget == 0 or perf_counter() - began >= seconds:
                self._planner = planner
                self._seconds += perf_counter() - began
                return None


def _begin(request: Request) -> core.Planner:
    planner = workspaces.borrow()
    _, (_, tier, graph), start, goal, _, method, heuristic_scale, max_expansions = request
    planner.begin(tier, graph, start, goal, method, heuristic_scale, max_expansions)
    return planner


def _conclude(request: Request, planner: core.Planner, outcome: int, began: float) -> Route:
    method, voxels, portals, chunks = planner.counts()
    if outcome == _REACHED:
        points, length = planner.world_path()
        status, spare = Status.SUCCESS, max(request.space.radius - request.radius, 0.0)
        message = f"Found a route of {length:.2f} m that keeps {request.space.radius:g} m from the geometry."
    else:
        points, length, spare = np.empty((0, 3)), math.inf, 0.0
        status, message = explain(request, outcome)
    workspaces.give_back(planner)
    name = _METHOD_NAMES[method] if outcome == _REACHED or voxels or portals else "none"
    stats = Stats(name, voxels, portals, chunks, perf_counter() - began)
    return Route(status, message, _checks.frozen(points), length, length, request.radius, spare, stats)
