"""When to set off through a changing flow."""

from __future__ import annotations

import math
import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navkit._utils import validate
from navkit._utils.dates import Instant, Time, after, seconds_between, time_text
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.motion import Vehicle
from navkit.motion.vehicle import FREE_DOMAINS
from navkit.planning.api import plan, request_for
from navkit.planning.arguments import Place
from navkit.planning.batch.many import reusable
from navkit.planning.pathfinder import Path, Pathfinder
from navkit.planning.request import Request
from navkit.planning.route import Route
from navkit.rules import Flow
from navkit.rules.flow import is_ever_too_strong
from navkit.rules.rulebook import checked_rules
from navkit.rules.velocity_field import departing
from navkit.volume import Volume
from navkit.volume.volume import reads_pages

_MOST = 10_000  # departures
_PLANNED = 4  # departures, spread over the window, that are always planned in full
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

    It plans `count` evenly spaced departures from the first time of `window` to its last, which are by default the
    flow's. The other arguments are those of `plan`, without `depart`. For a plain trip from a start to a goal, it plans
    a few departures and the best in full, and estimates the others by bending those routes to their times.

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
    durations = np.full(len(times), math.nan)

    def plan_at(index: int) -> None:
        route = routes[index] = plan(volume, start, goal, vehicle, depart=times[index], **options)
        durations[index] = route.trajectory.duration if route.ok and route.trajectory else math.inf

    for index in np.unique(np.linspace(0, len(times) - 1, _PLANNED).round().astype(int)).tolist():
        plan_at(index)
    request = request_for(volume, start, goal, vehicle, depart=times[0], **options)
    if _is_plain(request):
        _estimate(request, seconds_between(times[0], np.array(times)), routes, durations)
    while (best := int(durations.argmin())) not in routes:  # NaN comes first
        plan_at(best)
    is_planned = np.isin(np.arange(len(times)), list(routes))
    return Departures(*map(validate.frozen, (np.array(times), durations, is_planned)), routes[best])


def _times_in(flow: Flow, window: tuple[Time, Time] | None, count: int) -> list[Instant]:
    count = validate.count(count, "count", least=1)
    if count > _MOST:
        raise InputError(f"count must be at most {_MOST}, not {count}")
    ends: Any = flow._given_times[[0, -1]] if window is None and flow._given_times is not None else window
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


def _estimate(request: Request, clocks: Floats, routes: dict[int, Route], durations: Floats) -> None:
    """Fills in the durations that can be told from the planned routes, by bending the path that suits a time best."""
    flow, finder, hold = request.rulebook.flow, Pathfinder(request), request.stops[0].hold
    assert flow is not None

    def travel_time(path: Path, index: int) -> float:
        return request.arrival(path.points, clocks[index] + hold) - clocks[index]

    # Each path, with the seconds that its route spends on ramps, turns and holds.
    ways = [(Path(route.points, route.length), index) for index, route in routes.items() if route.ok]
    planned = [(path, durations[index] - travel_time(path, index)) for path, index in ways]
    last: list[tuple[Path, float]] = []
    for index in np.flatnonzero(np.isnan(durations)).tolist() if planned else ():
        finder.clock = clocks[index] + hold
        path, extra = min(planned + last, key=lambda way: request.cost_of(way[0], finder.clock))
        last = [(finder.bent(path), extra)]
        duration, left = travel_time(last[0][0], index) + extra, flow._seconds[-1] - clocks[index]
        if abs(duration - left) > _DOUBT * duration:
            durations[index] = duration if duration < left else math.inf
    finder.close(0)
