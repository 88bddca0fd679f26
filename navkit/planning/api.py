"""Planning a route, at once or a slice at a time."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterable, Mapping
from time import perf_counter
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.dates import Time
from navkit._utils.messages import Argument
from navkit.errors import InputError
from navkit.geometry.places import Line, Position
from navkit.motion import Domain, Vehicle
from navkit.planning.arguments import Method, Order, Place, checked_request
from navkit.planning.pathfinder import Kernel, Steps, run
from navkit.planning.request import Request
from navkit.planning.route import Route
from navkit.rules import Rule
from navkit.volume import Volume, planner_pool

_TIMED_SLICE = 64  # expansions between looks at the clock


def plan(
    volume: Volume,
    start: Place,
    goal: Place | None,
    vehicle: Vehicle | None = None,
    *,
    radius: float | None = None,
    spare: float | None = None,
    via: Iterable[Place | Line] = (),
    order: Order = "given",
    return_to_start: bool = False,
    rules: Rule | Iterable[Rule] = (),
    depart: Time | None = None,
    domain: Domain | None = None,
    snap: float = 0,
    partial: bool = False,
    heading_deg: float | None = None,
    look_at: ArrayLike | Position | None = None,
    method: Method = "auto",
    heuristic_scale: float | None = None,
    max_expansions: int | None = None,
    record: bool = False,
) -> Route:
    """Finds a cheap route that is proved clear. Where there is none, the route's `status` and `message` say why.

    Args:
        volume: From `build`.
        start: A world point, (x, y, z), a `LatLon`, an `AboveGround`, a `Waypoint` or a `Loiter`.
        goal: Likewise. With `via` it may be `None`, to end at whichever of those comes last.
        vehicle: With one, the route also gets a `trajectory` within its limits.
        radius: In metres. By default the vehicle's, or else the volume's smallest tier.
        spare: Clearance to keep beyond `radius`. The route uses the smallest tier that fits both, and makes one if
            there is none. By default a `Hover`, a `FixedWing` or a `Torpedo` keeps a margin for its errors of
            tracking and position, if there is room: 5.5 m for a multirotor.
        via: Places to meet on the way, and `Line`s to follow.
        order: Of `via`: as "given", or the "cheapest".
        return_to_start: Whether to go back after the goal.
        rules: Such as `NoFly`, `Zone` and `HeightBand`. Using the same objects again saves preparing them.
        depart: When it sets off, in a `Flow` with times: a date or seconds, as those are. By default the first.
        domain: "air", "underwater", "ground", "climb" or "hybrid". By default the vehicle's own, and else the air.
        snap: How many metres a blocked place may be moved into free space. With a `Hover`, an end on the ground gets
            a take-off or a landing instead.
        partial: Whether a failed route's `points` lead to the nearest place that can be reached.
        heading_deg: A compass heading for the vehicle to face. By default it faces where it is going.
        look_at: A world point for it to face instead.
        method: "direct" searches voxels all the way, and "hierarchical" searches portals first. "auto" starts with
            the one, and turns to the other once it floods.
        heuristic_scale: How greedy the search is: 1.05 by default. More is quicker, and gives longer routes.
        max_expansions: Gives up after so many, of voxels and portals together. It can extend a fixed wing's search.
        record: Whether to keep the cells that were expanded, in `route.visited`.

    Raises:
        InputError: An argument cannot be used, rules contradict each other, or no tier fits the radius.

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=5)
        >>> route = nk.plan(volume, (-5, 0, 0), (5, 0, 0))
        >>> route.ok, round(route.length)
        (True, 12)
    """
    arguments, began = locals(), perf_counter()
    request = _checked(arguments)
    try:
        route = run(request.planner.solve(request, lambda: perf_counter() - began))
    finally:
        volume.internal.raise_if_unread()
    assert route is not None
    return route


def request_for(volume: Volume, start: Place, goal: Place | None, vehicle: Vehicle | None, **options: Any) -> Request:
    """Checks the arguments of a function that takes the options of `plan`, whose signature alone lists them."""
    if unknown := options.keys() - _DEFAULTS.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}: the options are {', '.join(_DEFAULTS)}")
    return _checked({"volume": volume, "start": start, "goal": goal, "vehicle": vehicle} | _DEFAULTS | options)


def _checked(arguments: Mapping[str, Any]) -> Request:
    vehicle = arguments["vehicle"]
    if vehicle is not None and isinstance(vehicle, Vehicle):
        for name in vehicle.capabilities.unsupported:
            if not np.array_equal(arguments[name], _DEFAULTS[name]):
                raise InputError(f"{Argument(name, is_noun=True)} does not apply to a {type(vehicle).__name__}")
    return checked_request(arguments)


_DEFAULTS = plan.__kwdefaults__ or {}


class Search:
    """`plan`, a slice at a time, for a frame or a control loop. However it is sliced, the route is the same.

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=5)
        >>> search = nk.Search(volume, (-5, 0, 0), (5, 0, 0))
        >>> while (route := search.step(10)) is None:
        ...     pass  # draw a frame here
        >>> route.ok
        True
    """

    def __init__(
        self, volume: Volume, start: Place, goal: Place | None, vehicle: Vehicle | None = None, **options: Any
    ) -> None:
        self._request = request_for(volume, start, goal, vehicle, **options)
        self._running: tuple[Steps[Route], Kernel] | None = None
        self._route: Route | None = None
        self._seconds = self._began = 0.0
        self._lock = threading.Lock()

    def step(self, budget: int | None = None, *, seconds: float | None = None) -> Route | None:
        """Searches on for `budget` expansions or for `seconds`, whichever ends first.

        Returns:
            `None` until the route is ready, and from then on the route. A step may run over `seconds` if it also
            tightens a path, fits a trajectory, or works out what a margin and rules leave connected.
        """
        if budget is None and seconds is None:
            raise InputError("step needs a budget of expansions, or seconds=")
        left = planner_pool.NO_LIMIT if budget is None else validate.count(budget, "budget", least=0)
        allowed = math.inf if seconds is None else validate.not_negative(seconds, "seconds", infinite=True)
        with self._lock:
            try:
                self._route = self._advance(left, allowed) if self._route is None else self._route
            finally:
                self._request.base.internal.raise_if_unread()
            return self._route

    def _elapsed(self) -> float:
        return self._seconds + perf_counter() - self._began

    def _advance(self, budget: int, seconds: float) -> Route | None:
        self._began = perf_counter()
        # Steps that are interrupted may be left in any state, so the next step then starts afresh.
        running, self._running = self._running, None
        steps = running[0] if running else self._request.planner.solve(self._request, self._elapsed)
        try:
            planner = running[1] if running else next(steps)
        except StopIteration as finish:  # it needed no search
            return cast(Route, finish.value)
        while True:
            before = planner.expansions
            outcome = planner.advance(min(budget, planner_pool.SLICE if seconds == math.inf else _TIMED_SLICE))
            budget -= planner.expansions - before
            try:
                planner = planner if outcome == planner_pool.PENDING else steps.send(outcome)
            except StopIteration as finish:
                route: Route = finish.value
                return route
            if (budget <= 0 and outcome == planner_pool.PENDING) or perf_counter() - self._began >= seconds:
                self._running, self._seconds = (steps, planner), self._elapsed()
                return None
