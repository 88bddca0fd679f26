"""A request with a hovering vehicle: the leads that its velocities need, and the quickest flight that fits them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from navkit._core.search.search import Outcome
from navkit._utils.validate import Triple
from navkit.motion import Trajectory
from navkit.motion.stops import Stop, speed_at
from navkit.planning.explain.failures import explain_limit
from navkit.planning.failure import Failure
from navkit.planning.margins import DEFAULT_SPARE
from navkit.planning.pathfinder import Path, Pathfinder, Steps, joined
from navkit.planning.request import Request
from navkit.planning.tour.tour import Tour
from navkit.planning.vehicle_planner import Flown, VehiclePlanner
from navkit.rules.flow import too_strong
from navkit.vehicles.hover import failures
from navkit.vehicles.hover.in_flow import SAMPLING_ERROR, share_of_limits
from navkit.vehicles.hover.in_line import Runs, arrivals_along, choices_of_runs
from navkit.vehicles.hover.trajectory import Course, Fit, Misfit, Section, exceeded_limit, stopping_distance

if TYPE_CHECKING:
    from navkit.vehicles.hover.vehicle import Hover

_SURE_MARGIN = 0.25  # voxels: all free space is a voxel wide, and so has room for this
_SLOWDOWNS = 6
_MAX_MARGIN = 8  # voxels
_LEAST_LEAD = 1e-4  # voxels
# As shares of the distance to stop. In the first attempt the vehicle can stop on its leads, if there is room; in the
# others it turns sooner, which may be quicker or the only way.
_LEADS = ((1.3, 1.001, 0.8), (0.65, 0.5), (0.4, 0.3), (0.2, 0.1, 0.03))
_NEAR_LEADS = (0.45, 0.25)  # further attempts, as shares of the way to a stop that is too near for those


class HoverPlanner(VehiclePlanner):
    def __init__(self, vehicle: Hover) -> None:
        self._vehicle = vehicle

    def refusal(self, request: Request) -> Failure | None:
        """Refuses a flow that is too strong everywhere. Where it is so in places alone, those are blocked."""
        flow = request.rulebook.flow
        return failures.flow_too_strong(flow) if flow and too_strong(flow, self._vehicle.limits).all() else None

    def follow(self, request: Request, finder: Pathfinder, tour: Tour) -> Steps[Flown | Failure]:
        """Fits the quickest flight. In a flow that varies, it slows until the speed through that is proved."""
        flow, vehicle = request.rulebook.flow, self._vehicle
        timed = 1 if flow and flow.times is not None else None  # the others' flow is known only once it is flown
        for name, stop in zip(tour.names[:timed], tour.stops[:timed], strict=True):
            if stop.velocity and (limit := exceeded_limit(vehicle, stop, flow)):
                return failures.velocity_too_high(vehicle, name, stop, limit)
        if flow is None or flow.velocity.ndim == 1:
            return (yield from _fly_at(request, vehicle, finder, tour, 1))
        throttle = 1 - 2 * SAMPLING_ERROR
        for _ in range(_SLOWDOWNS):
            flown = yield from _fly_at(request, vehicle, finder, tour, throttle)
            share = flown if isinstance(flown, Failure) else share_of_limits(flown.trajectory, flow, vehicle)
            if isinstance(share, Failure):
                return share
            if share <= 1:
                return flown
            throttle /= share + SAMPLING_ERROR
        return failures.flow_too_uneven(flow)


def _fly_at(
    request: Request, vehicle: Hover, finder: Pathfinder, tour: Tour, throttle: float
) -> Steps[Flown | Failure]:
    """Fits a flight at a share of the vehicle's speeds. The tour's paths take no account of velocities."""
    kept = _distinct(tour.stops)
    tier_spare = request.tier_spare
    margins = _margins(DEFAULT_SPARE - tier_spare if request.spare is None else 0, request.volume.voxel_size)
    stops, costs = [tour.stops[i] for i in kept], request.rulebook.costs
    flights = zip(pairwise(tour.stops), tour.paths, strict=True)
    ranked = sorted(flights, key=lambda flight: -(flight[0][0].tolerance or math.inf))  # a `Line`'s way comes last
    known = {(first.place, second.place): path for (first, second), path in ranked if not first.is_contact}

    fits: list[tuple[Fit, list[Section], Runs]] = []
    misfits: list[Misfit] = []
    for runs in choices_of_runs(request, stops, known, margins[0]):
        for first, last in pairwise(runs.rows):
            if last > first + 1:
                ends = stops[first].place, stops[last].place
                known[ends] = Path(np.array(ends), math.dist(*ends))
        course = Course(request.space.tier, costs, request.volume.bounds, vehicle, runs.stops, margins, throttle)
        for attempt in range(_attempts(course)):
            sections = yield from _sections(request, course, finder, known, attempt)
            if isinstance(sections, int):
                return explain_limit(request)
            fit = sections if isinstance(sections, Misfit) else course.fit(sections)
            if isinstance(fit, Misfit):
                misfits.append(fit._replace(stop=runs.rows[fit.stop]))
            elif not isinstance(sections, Misfit):
                fits.append((fit, sections, runs))
    if not fits:
        return failures.misfit(vehicle, tour, kept[misfits[0].stop], misfits[0].limit)

    fit, sections, runs = min(fits, key=lambda found: (-found[0].margin, found[0].pieces.durations.sum()))
    stand_ins = _stand_ins(tour.stops, kept)
    times = arrivals_along(stops, runs.rows, fit.arrivals, fit.pieces)
    arrivals = tuple(times[stand_ins[i]] for i in tour.asked)
    contacts = tuple((times[i], times[i + 1]) for i, stop in enumerate(stops) if stop.is_contact)
    trajectory = Trajectory(
        fit.pieces, request.facing._replace(pins=fit.pins), arrivals, request.radius, tier_spare + fit.margin, contacts
    )
    places, ways = np.array([stop.place for stop in stops]), zip(pairwise(runs.rows), sections, strict=True)
    parts = [part for (i, j), way in ways for part in (places[i:j], way.points[j - i > 1 :])]
    return Flown(joined([*parts, places[-1:]]), trajectory, stops)


def _margins(wanted: float, voxel_size: float) -> list[float]:
    """Lists the margins to try, in order."""
    most = min(max(wanted, 0.0), _MAX_MARGIN * voxel_size)
    sure = min(most, _SURE_MARGIN * voxel_size)
    return sorted({most, max(most / 2, sure), sure, 0.0}, reverse=True)


def _distinct(stops: Sequence[Stop]) -> list[int]:
    """Lists all stops but the via points that only repeat a neighbour's place."""
    kept = [0]
    for i in range(1, len(stops) - 1):
        stop, last = stops[i], stops[kept[-1]]
        if not (stop == last.bare or (stop == stop.bare and stop.place == stops[i + 1].place)):
            kept.append(i)
    return [*kept, len(stops) - 1]


def _stand_ins(stops: Sequence[Stop], kept: list[int]) -> list[int]:
    """Gives for each stop the index in `kept` of itself or of the one that it repeats."""
    before = np.searchsorted(kept, np.arange(len(stops)), side="right") - 1
    return [int(k + (stops[kept[k]].place != stop.place)) for k, stop in zip(before, stops, strict=True)]


def _attempts(course: Course) -> int:
    if not any(map(speed_at, course.stops)):
        return 1
    has_near = any(_is_near(course, a, b) or _is_near(course, b, a) for a, b in pairwise(course.stops))
    return len(_LEADS) + len(_NEAR_LEADS) * has_near


def _is_near(course: Course, stop: Stop, other: Stop) -> bool:
    return math.dist(stop.place, other.place) < 3 * stopping_distance(course.vehicle, speed_at(stop))


def _sections(
    request: Request, course: Course, finder: Pathfinder, known: dict[tuple[Triple, Triple], Path], attempt: int
) -> Steps[list[Section] | Misfit | int]:
    """Finds the sections, or else the stop that has no room for a lead, or the `Outcome` of a search that failed."""
    sections: list[Section] = []
    clock = 0.0
    for i, (first, second) in enumerate(pairwise(course.stops)):
        if request.rulebook.has_clock:
            clock = first.hold + (request.arrival(sections[-1].points, clock) if sections else 0)
        if first.is_contact:
            sections.append(Section(None, np.array([first.place, second.place]), None))
            continue
        lead_out = _lead(request, course, first, second, 1, attempt)
        lead_in = _lead(request, course, second, first, -1, attempt)
        for index, lead in ((i, lead_out), (i + 1, lead_in)):
            if lead is None and speed_at(course.stops[index]):
                return Misfit(index, "velocity")
        ends = lead_out or first.place, lead_in or second.place
        if ends not in known:
            finder.clock = clock
            path = yield from finder.between(*ends)
            if isinstance(path, int):
                assert path == Outcome.OUT_OF_EXPANSIONS
                return path
            known[ends] = path
        sections.append(Section(lead_out, known[ends].points, lead_in))
    return sections


def _lead(request: Request, course: Course, stop: Stop, other: Stop, sign: int, attempt: int) -> Triple | None:
    """Finds the far end of the best clear lead along the stop's velocity, or against it, that the attempt allows."""
    speed = speed_at(stop)
    if stop.velocity is None or not speed:
        return None
    stopping = stopping_distance(course.vehicle, speed)
    if attempt >= len(_LEADS) and _is_near(course, stop, other):
        lengths = np.array(_NEAR_LEADS[attempt - len(_LEADS) :]) * math.dist(stop.place, other.place)
    else:
        lengths = np.concatenate(_LEADS[attempt if attempt < len(_LEADS) else 0 :]) * stopping
    lengths = np.maximum(lengths, _LEAST_LEAD * request.volume.voxel_size)
    ends = np.array(stop.place) + np.outer(lengths, stop.velocity) * (sign / speed)
    volume, radius = request.volume, request.space.radius
    clear = np.flatnonzero(volume.segment_free(stop.place, ends, radius))
    is_roomy = volume.segment_free(ends, ends, radius, spare=2 * course.margins[0])
    best = min(clear, key=lambda i: (lengths[i] < stopping, not is_roomy[i]), default=None)
    return None if best is None else tuple(ends[best].tolist())
