"""The best cuts of a job by estimate: a shortest path over its cuts, as in route-first, cluster-second methods.

See Beasley (1983), "Route first - cluster second methods for vehicle routing", and Prins (2004). Here the estimates are
corrected by each sortie that is measured.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from navkit._utils.validate import Floats, Triple
from navkit.motion.energy import Consumption
from navkit.motion.vehicle import PoweredVehicle
from navkit.planning import Route
from navkit.splitting.job import Job

# Each price outweighs any sum of those below it.
_OVERLOAD, _AVOIDED, _SORTIE, _PENALTY = 1e10, 1e7, 1e4, 10.0
_LASTING = 1e7  # seconds: without an endurance, energy only chooses among equals
_HOPELESS = 100.0  # batteries, against a flow that allows no headway
_STEP, _MOST_STEPS = 0.5, 100_000  # seconds between a trajectory's samples, and how many
_MOST_IN_TRANSIT = 1.3  # times the estimate: any more that a mission needs is put down to its work
_END_ITEMS = 2.0  # at each end of a mission


class Span(NamedTuple):
    """A sortie: the indices of the cuts that it lies between, and of its home."""

    first: int
    last: int
    home: int


class _Load:
    """The share of one limit that each span needs. Each stretch between two cuts has its own rate."""

    def __init__(self, at_ends: Floats, at_resumes: Floats, transits: Floats, limit: float) -> None:
        self._ends, self._resumes = at_ends, at_resumes
        self.transits = transits  # out to each cut and back from it, shape (2, homes, cuts)
        self._rates, self._transit_rates = np.full((2, len(at_ends) - 1), 1 / limit)
        self._most_in_transit = _MOST_IN_TRANSIT / limit

    def halves(self) -> Floats:
        """Returns what a span's first cut and its last add to its load, shaped as `transits`."""
        after, before = np.append(self._transit_rates, 0), np.append(0, self._transit_rates)
        repeated = np.append(self._rates, 0) * (self._ends - self._resumes)
        done = np.append(0, np.cumsum(self._rates * np.diff(self._ends)))
        out, back = self.transits
        return np.array([after * out + repeated - done, before * back + done])

    def correct(self, span: Span, load: float) -> None:
        first, last, home = span
        work = self._ends[last] - self._resumes[first]
        transit = self.transits[0, home, first] + self.transits[1, home, last]
        rate = transit_rate = load / (transit + work)
        if rate > self._most_in_transit and work > transit / 4:  # as where an aircraft stops for each photo
            rate, transit_rate = (load - self._most_in_transit * transit) / work, self._most_in_transit
        self._rates[first:last], self._transit_rates[first:last] = rate, transit_rate


class Estimates:
    """What each possible sortie of a job would need of the battery and of the items, and which are ruled out."""

    def __init__(self, job: Job, route: Route, homes: Sequence[Triple], max_items: int) -> None:
        vehicle = route.vehicle
        assert isinstance(vehicle, PoweredVehicle)
        ends, resumes, self.penalties = np.array([cut[:3] for cut in job.cuts], float).T
        lasting = replace(vehicle, endurance=min(vehicle.endurance or _LASTING, _LASTING))
        self._consumption = Consumption(lasting, route.domain, route.flow)
        self._places = there, back = np.array([job.places_at(resumes), job.places_at(ends)])
        straight = partial(self._consumption.straight, limits=vehicle.limits, begins=job.times_at(ends))
        legs = [[straight(0 * there + home, there), straight(back, 0 * back + home)] for home in homes]
        self._straight = np.swapaxes(legs, 0, 1).clip(0, _HOPELESS)
        self._detours: dict[tuple[int, int], dict[int, float]] = {}  # by the way and the home, and then by the cut
        done = self._used(route, job.times_at(np.array([ends, resumes])))
        self._battery = _Load(done[0], done[1], self._straight.copy(), 1 - vehicle.reserve)
        self._items = _Load(job.items_at(ends), job.items_at(resumes), 0 * self._straight + _END_ITEMS, max_items)
        self._too_far = np.full(self._straight.shape[1:], len(ends))  # the first cut that no span from each may end at
        self._avoided = np.zeros(len(ends), bool)

    def best(self, most: float) -> list[tuple[Span, float]]:
        """Returns the fewest spans with loads up to `most`, each with its load.

        Of those it takes the ones that cut fewest lines, and then short and even ones. A stretch that is too much by
        itself gets its own span, since only measuring it may rule it out.
        """
        opening, closing = np.stack([self._battery.halves(), self._items.halves()], axis=1)
        count = len(self.penalties)
        prices = _SORTIE + _PENALTY * self.penalties + _AVOIDED * self._avoided
        costs, chosen = np.zeros(count), {}
        least = np.minimum.accumulate(opening.min(axis=1), axis=1)  # bounds the load of all earlier cuts
        for last in range(1, count):
            is_near = (least[:, :last] + closing[:, :, last].min(axis=1, keepdims=True) <= most).all(axis=0)
            low = int(is_near.argmax()) if is_near[-1] else last - 1
            both = opening[:, :, low:last] + closing[:, :, last, None]
            loads = both.max(axis=0)
            own = np.where(loads > most, math.inf, both[0] + loads**2)
            own[:, -1] = np.minimum(own[:, -1], _OVERLOAD * loads[:, -1].clip(1))
            totals = np.where(last < self._too_far[:, low:last], costs[low:last] + own, math.inf)
            home, first = divmod(int(totals.argmin()), last - low)
            costs[last] = totals[home, first] + prices[last]
            chosen[last] = Span(low + first, last, home), float(loads[home, first])
        spans = [chosen[count - 1]]
        while first := spans[-1][0].first:
            spans.append(chosen[first])
        return spans[::-1]

    def out_of_reach(self) -> list[int]:
        """Lists the cuts whose own stretch is too much for a battery, from every home."""
        opening, closing = self._battery.halves()
        return [int(cut) + 1 for cut in np.flatnonzero((opening[:, :-1] + closing[:, 1:]).min(axis=0) > 1)]

    def correct(self, span: Span, route: Route, work: Sequence[float], battery: float, items: float) -> None:
        """Learns from a sortie, whose `work` lies between two times. Each cut takes the nearest known detour."""
        from scipy.spatial import KDTree

        out, done, whole = self._used(route, np.array([*work, math.inf]))
        for way, (cut, share) in enumerate([(span.first, out), (span.last, whole - done)]):
            straight, known = self._straight[way, span.home], self._detours.setdefault((way, span.home), {})
            known[cut] = share - straight[cut]
            nearest = KDTree(self._places[way, list(known)]).query(self._places[way])[1]
            self._battery.transits[way, span.home] = (straight + np.take(list(known.values()), nearest)).clip(1e-12)
        for own, load in ((self._battery, battery), (self._items, items)):
            if load:
                own.correct(span, load)

    def _used(self, route: Route, times: Floats) -> Floats:
        """Returns the share of a battery that a route has used at these times."""
        trajectory = route.trajectory
        assert trajectory is not None
        marks = np.linspace(0, trajectory.duration, 2 + min(int(trajectory.duration / _STEP), _MOST_STEPS))
        consumption = self._consumption._replace(flow=route.flow)
        used: Floats = np.interp(times, marks, consumption.along(marks, trajectory.pieces.motion(marks)[0]))
        return used

    def rule_out(self, span: Span, with_parts: bool) -> bool:
        """Rules out a span and all that hold it, or any part of it. Returns whether the job can still be done."""
        too_far = self._too_far[span.home]
        stretches = np.arange(span.first, span.last if with_parts else span.first + 1)
        too_far[stretches] = np.minimum(too_far[stretches], stretches + 1 if with_parts else span.last)
        too_far[:] = np.minimum.accumulate(too_far[::-1])[::-1]
        return bool((self._too_far.max(axis=0)[:-1] > np.arange(1, len(too_far))).all())

    def avoid_cuts_of(self, span: Span) -> bool:
        """Avoids those of a span's cuts that are within lines. Returns whether that is new."""
        cuts = [cut for cut in span[:2] if self.penalties[cut] and not self._avoided[cut]]
        self._avoided[cuts] = True
        return bool(cuts)
