"""When to set off through a changing flow."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navkit._utils import validate
from navkit._utils.dates import Instant, Time, after, seconds_between, time_text
from navkit._utils.validate import Floats, frozen
from navkit.errors import InputError
from navkit.motion import Vehicle
from navkit.motion.vehicle import FREE_DOMAINS
from navkit.planning.api import plan, request_for
from navkit.planning.arguments import Place
from navkit.planning.batch.many import reusable
from navkit.planning.pathfinder import Pathfinder
from navkit.planning.request import Request
from navkit.planning.route import Route
from navkit.planning.tour.snapping import snapped_places
from navkit.rules import Flow
from navkit.rules.flow import is_ever_too_strong
from navkit.rules.rulebook import checked_rules
from navkit.rules.velocity_field import departing, last_time, source_of
from navkit.volume import Volume
from navkit.volume.volume import reads_pages

_MOST = 10_000  # departures
_LEAST_ESTIMATED = 6  # departures: fewer are as quickly planned
_DISAGREEMENT = 0.03  # of a duration, between the errors of rough paths: with more they are not trusted
_DOUBT = 0.1  # of an estimate: if the flow ends within this, only a plan tells whether it lasts


@dataclass(frozen=True, eq=False, repr=False)
class Departures:
    """How long a trip takes by when it sets off.

    Attributes:
        times: Of the departures: dates in UTC or seconds, as the flow's are.
        durations: In seconds; infinite where there is no route.
        is_planned: Which durations are those of a route that was planned in full. The others are estimates.
        route: The quickest, whose `depart` is the best time. If there is none, the failure at the first time.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (400, 40, 0)), voxel_size=2, headroom=40)
        >>> wind = nk.Flow([(-5, 0, 0), (5, 0, 0), (0, 0, 0)], times=[0, 3600, 7200])
        >>> found = nk.best_departure(volume, (20, 20, 20), (380, 20, 20), nk.Hover(), wind, (0, 5400), count=4)
        >>> found.times.tolist(), int(found.durations.argmin())
        ([0.0, 1800.0, 3600.0, 5400.0], 2)
    """

    times: NDArray[Any]
    durations: Floats
    is_planned: NDArray[np.bool_]
    route: Route

    def __bool__(self) -> bool:
        """Whether there is a route at any of the times."""
        return self.route.ok

    def __repr__(self) -> str:
        if not self.route.ok or self.route.depart is None:
            return f"Departures(none of {len(self.times)} has a route: {self.route.message})"
        best = f"{self.durations.min():.0f} s, from {time_text(self.route.depart)}"
        return f"Departures(the best of {len(self.times)} takes {best})"


@reads_pages
def best_departure(
    volume: Volume,
    start: Place,
    goal: Place | None,
    vehicle: Vehicle,
    flow: Flow,
    window: tuple[Time, Time] | None = None,
    *,
    count: int = 24,
    **options: Any,
) -> Departures:
    """Finds how long a trip takes for each time of departure, and the quickest route.

    It compares `count` evenly spaced departures from the first time of `window` to its last, which are by default the
    flow's. The other arguments are those of `plan`, without `depart`. For a plain trip through a smooth flow, it plans
    the best departure and two others in full, and estimates the rest.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (400, 40, 0)), voxel_size=2, headroom=40)
        >>> wind = nk.Flow([(-5, 0, 0), (5, 0, 0), (0, 0, 0)], times=[0, 3600, 7200])
        >>> nk.best_departure(volume, (20, 20, 20), (380, 20, 20), nk.Hover(), wind, (0, 5400), count=4).route.depart
        3600.0
    """
    if not isinstance(flow, Flow) or flow.times is None:
        raise InputError(f"flow must be a Flow with times, not {reprlib.repr(flow)}")
    if "depart" in options:
        raise InputError("best_departure chooses the departure: give a window in place of depart")
    times = _times_in(flow, window, count)
    options = reusable(options)
    options["rules"] = (*(rule for rule in checked_rules(options.get("rules")) if rule is not flow), flow)
    routes: dict[int, Route] = {}

    def plan_at(index: int) -> float:
        if index not in routes:
            routes[index] = plan(volume, start, goal, vehicle, depart=times[index], **options)
        route = routes[index]
        return route.trajectory.duration if route.ok and route.trajectory else math.inf

    request = request_for(volume, start, goal, vehicle, depart=times[0], **options)
    durations, clocks = np.full(len(times), math.nan), seconds_between(times[0], np.array(times))
    if _is_plain(request):
        left = last_time(departing(flow, times[0])) - clocks
        durations = _estimated(_sketched(request, clocks), left, plan_at)
    for index in {*routes, *np.flatnonzero(np.isnan(durations)).tolist()}:
        durations[index] = plan_at(index)
    while (best := int(durations.argmin())) not in routes:
        durations[best] = plan_at(best)
    is_planned = np.isin(np.arange(len(times)), list(routes))
    return Departures(frozen(np.array(times)), frozen(durations), frozen(is_planned), routes[best])


def _times_in(flow: Flow, window: tuple[Time, Time] | None, count: int) -> list[Instant]:
    count = validate.count(count, "count", least=1)
    if count > _MOST:
        raise InputError(f"count must be at most {_MOST}, not {count}")
    given = source_of(flow).times
    ends: Any = given[[0, -1]] if window is None and given is not None else window
    if isinstance(ends, str) or not hasattr(ends, "__len__") or len(ends) != 2:
        raise InputError(f"window must be the first and the last time of departure, not {reprlib.repr(window)}")
    first, last = (departing(flow, end, "window").depart for end in ends)
    assert first is not None
    if (span := seconds_between(first, last)) < 0:
        raise InputError("window must not end before it begins")
    return [after(first, seconds) for seconds in np.linspace(0, span, count if span else 1).tolist()]


def _is_plain(request: Request) -> bool:
    """Tells whether the trip is one path, which nothing but the flow's end can make fail at some times alone."""
    rulebook, vehicle = request.rulebook, request.vehicle
    if vehicle is None or rulebook.flow is None or is_ever_too_strong(rulebook.flow, vehicle.limits):
        return False
    is_one_path = len(request.stops) == 2 and request.domain in FREE_DOMAINS and not rulebook.shortcuts
    is_free = not rulebook.tethers and vehicle.endurance is None
    return is_one_path and is_free and rulebook.has_clock and not any(stop.velocity for stop in request.stops)


def _sketched(request: Request, clocks: Floats) -> Floats:
    """Times a rough path for each departure, given in seconds after the request's. It is NaN where there is none."""
    finder, (start, goal) = Pathfinder(request), snapped_places(request)[0]
    durations = np.full(len(clocks), math.nan)
    for index, clock in enumerate(clocks.tolist()):
        finder.clock = clock + request.stops[0].hold
        if path := finder.sketch(start, goal):
            durations[index] = request.arrival(path.points, finder.clock) - clock
    finder.close(0)
    if request.without_margin and np.isnan(durations).all():
        return _sketched(request.without_margin(), clocks)
    return durations


def _estimated(sketched: Floats, left: Floats, plan_at: Callable[[int], float]) -> Floats:
    """Corrects rough durations by three plans, if those agree. `left` is how long the flow lasts after each departure.

    Returns:
        NaN where only a plan can tell.
    """
    ranked = [index for index in np.argsort(sketched).tolist() if (1 + _DOUBT) * sketched[index] < left[index]]
    if len(ranked) < _LEAST_ESTIMATED:
        return np.full(len(left), math.nan)
    tried = [ranked[0], ranked[len(ranked) // 2], ranked[-1]]
    planned = np.array([plan_at(index) for index in tried])
    extras = planned - sketched[tried]  # for ramps, turns and contact legs, less what a search gains
    if not np.isfinite(extras).all() or np.ptp(extras) > _DISAGREEMENT * planned.mean():
        return np.full(len(left), math.nan)
    durations = sketched + np.interp(sketched, sketched[tried], extras)
    return np.where(
        np.abs(durations - left) < _DOUBT * durations, math.nan, np.where(durations > left, math.inf, durations)
    )
