"""Long legs and loiters that stand for a fixed wing's trajectory.

The places are samples of the trajectory, points round its stops, and clear circles beside those. The cheapest chain of
them is found by dynamic programming over legs, so that a corner's cost can depend on both of its legs. A circle gains
or loses the height that the trajectory's helices and switchbacks do.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navkit._core.costs.costs import path_cost
from navkit._utils.validate import Floats
from navkit.autopilots.plane import TURNING, PlaneModel
from navkit.missions.corners import Corner, CornerFitter
from navkit.missions.plane_runs import Run, straight_runs, with_turns
from navkit.missions.plane_slopes import Slopes
from navkit.motion import Trajectory
from navkit.motion.lines import off_segments
from navkit.motion.stops import Stop, speed_at
from navkit.motion.vehicle import GRAVITY
from navkit.planning import Route
from navkit.rules import Rule
from navkit.rules.rulebook import rulebook_for
from navkit.vehicles.fixed_wing.trajectory import least_circle
from navkit.volume.overlays.derived_tier import with_room_for

_SAMPLES = 32  # of a trajectory from one stop to the next
_RING = np.exp(1j * np.linspace(0, math.tau, 17))
_BEARINGS = np.exp(1j * np.arange(8) * math.tau / 8)
_FAR = 1e6  # metres: the length of a heading
_BANK_RESERVE = 1.15  # times the tightest circle that the autopilot's bank can hold
_RATE_SHARE = 0.85  # of the autopilot's rates of climb and sink, beyond which its height is hard to foresee
# Costs, in seconds of flight.
_CORNER, _RIGHT_ANGLE, _SHARP, _CRAMPED, _LOITER, _OFF_HEADING, _LAST_RESORT = 5, 12, 60, 80, 25, 400, 300
_PER_METRE_TOO_STEEP = 4
_SETTLING = 3.0, 8.0  # seconds of a leg beside a corner: the least, and more for each right angle


class Candidate(NamedTuple):
    """A point or a circle that the chain may pass through."""

    point: Floats  # a circle's centre, at its lowest
    order: float  # along the route
    stop: Stop | None = None
    top: float = math.nan  # of a circle


class LegTable:
    """The legs between all pairs of candidates of one section, from a stop to the next."""

    def __init__(self, chooser: LegChooser, places: list[Candidate], loiter: float = _LOITER) -> None:
        self.places, self.loiter = places, loiter
        points, tops = np.array([place.point for place in places]), np.array([place.top for place in places])
        orders = np.array([place.order for place in places])
        self.is_circle = is_circle = ~np.isnan(tops)
        self.level = points[:, 0] + 1j * points[:, 1]
        self.ways = self.level[None, :] - self.level[:, None]
        # A leg is level where it meets a circle, as far as that is clear.
        low, high = points[:, 2], np.where(is_circle, tops, points[:, 2])
        self.leaves_at = np.clip(low[None, :], low[:, None], high[:, None])
        self.arrives_at = self.leaves_at.T
        is_leg = (orders[:, None] < orders) & ~(is_circle[:, None] & is_circle)
        is_leg &= (np.abs(self.ways) > 1.4 * chooser.circle) | ~(is_circle[:, None] | is_circle)
        self.sides = np.zeros(is_leg.shape, int)
        self.seconds = np.full(is_leg.shape, math.inf)
        for side in (0, 1, -1):  # a circle is left along either tangent
            i, j = np.nonzero(is_leg & (is_circle[:, None] == bool(side)) & np.isinf(self.seconds))
            self.seconds[i, j], self.sides[i, j] = chooser.seconds(*self.ends(chooser, i, j, side)), side
        rows = np.flatnonzero(~is_circle & (orders == orders.round()) & (orders >= 0))
        self.seconds[rows[:-1], rows[1:]] = np.minimum(self.seconds[rows[:-1], rows[1:]], _LAST_RESORT)

    def ends(self, chooser: LegChooser, i: NDArray[np.intp], j: NDArray[np.intp], side: int) -> tuple[Floats, Floats]:
        """Returns the two ends of some legs. `side` is 1 on leaving a clockwise circle, which is then on the right."""
        ways = self.ways[i, j] / np.maximum(np.abs(self.ways[i, j]), 1e-9)
        first = self.level[i] + side * 1j * chooser.circle * ways
        last = self.level[j] - self.is_circle[j] * chooser.circle * ways
        return _points(first, self.leaves_at[i, j]), _points(last, self.arrives_at[i, j])


class LegChooser:
    """Chooses the cheapest chain of legs and loiters, and another each time that a place is to be avoided."""

    def __init__(self, route: Route, slopes: Slopes, fitter: CornerFitter, rules: tuple[Rule, ...]) -> None:
        site, model, vehicle, thinness = fitter.site, fitter.limited or fitter.model, slopes.vehicle, slopes.thinness
        assert route.trajectory is not None
        assert isinstance(model, PlaneModel)
        self._route, self._slopes, self._model, self._tier = route, slopes, model, route.radius + route.spare
        space = with_room_for(site.volume, self._tier)
        self._rulebook = rulebook_for(space, space.internal.space(self._tier), rules) if rules or space.water else None
        self._space = self._rulebook.volume if self._rulebook else space  # with the hard rules blocked
        most = GRAVITY * TURNING * math.tan(math.radians(model.values["most_bank"]))  # m/s² to the side
        held = _BANK_RESERVE * (vehicle.airspeed + math.hypot(*model.wind[:2])) ** 2 / most
        self.radius = math.ceil(max(least_circle(vehicle, model.wind), held))  # as it is written
        self.circle = self.radius * (thinness**2 if model.widens_loiters else 1)  # as it is flown
        self._speed = vehicle.airspeed * thinness
        self._runs = straight_runs(route, vehicle.airspeed, self._are_clear)
        self._headings = [_heading_of(stop) for stop in route.internal.stops]
        for run in self._runs:
            self._headings[run.first], self._headings[run.last] = _FAR * run.way(0), _FAR * run.way(-1)
        self._tables: dict[int, LegTable] = {}  # by the stop at which each begins
        self._banned: set[int] = set()  # likewise: the U-turns that failed
        self._turns: dict[int, Floats] = {}  # and those of the last chain
        self._used: list[tuple[LegTable, int, int]] = []

    def corners(self) -> list[Corner] | None:
        """Returns the corners of the cheapest chain, or `None` if no circle is clear near a plain goal."""
        first = self._route.internal.stops[0]
        ways, costs = np.array([_heading_of(first) or 0j]), np.zeros(1)
        sections, tables = list(self._sections()), []
        for end, legs in sections:
            if isinstance(legs, Run):
                tables.append(np.array([[costs.argmin()]]))
                ways, costs = np.array([_FAR * legs.way(-1)]), costs.min(keepdims=True)
                continue
            table, origins = self._cheapest(legs, ways, costs)
            tables.append(origins)
            ways, costs = legs.ways[:, -1], table[:, -1]
            if legs.places[-1].stop is None:  # the endings, of which any will do
                ways, costs = legs.ways[0], table[0]
            elif heading := self._headings[end]:
                costs = costs + _OFF_HEADING * _turn(ways, heading) ** 2
        if not sections or math.isinf(costs.min()):
            return None
        self._used, before = [], int(costs.argmin())
        runs: dict[int, Run] = {}  # by the number of legs after each
        for (_, legs), origins in zip(sections[::-1], tables[::-1], strict=True):
            if isinstance(legs, Run):
                runs[len(self._used)], before = legs, int(origins[0, 0])
                continue
            i, j = (0, before) if legs.places[-1].stop is None else (before, len(legs.places) - 1)
            while True:
                self._used.insert(0, (legs, i, j))
                before = int(origins[i, j])
                if i == 0:
                    break
                i, j = before, i
        return self._as_corners(runs)

    def _sections(self) -> Iterator[tuple[int, LegTable | Run]]:
        """Yields the runs and the tables of legs between them, each with the stop at which it ends."""
        stops, trajectory = self._route.internal.stops, self._route.trajectory
        assert trajectory is not None
        runs = {run.first: run for run in with_turns(self._runs, self._slopes, self._are_clear, self._banned)}
        self._turns, k = {leg: turn for run in runs.values() for leg, turn in run.turns.items()}, 0
        while k < len(stops) - 1:
            if k in runs:
                yield runs[k].last, runs[k]
            elif trajectory.arrivals[k + 1] > trajectory.arrivals[k]:
                # Next to a run, a loiter is for height that cannot be gained otherwise, and not for turning round.
                loiter = _LAST_RESORT if k + 1 in runs or any(run.last == k for run in runs.values()) else _LOITER
                self._tables[k] = self._tables.get(k) or LegTable(self, self._places(trajectory, k), loiter)
                yield k + 1, self._tables[k]
            k = runs[k].last if k in runs else k + 1
        if not (stops[-1].circle or stops[-1].runway):
            self._tables[k] = self._tables.get(k) or LegTable(self, self._endings(stops[-1]))
            yield k, self._tables[k]

    def _are_clear(self, points: Floats) -> bool:
        return bool(np.isfinite(self.seconds(points[:-1], points[1:])).all())

    def avoid(self, point: Floats) -> None:
        """Raises the cost of the last chain's legs and circles that pass near a place, and drops such a U-turn."""
        place = point * (1, 1, 0)
        ends = np.reshape([_points(legs.level[[i, j]], 0) for legs, i, j in self._used], (-1, 2, 3))
        gaps = off_segments(place, ends[:, 0], ends[:, 1]).tolist()
        turns = {leg: turn * (1, 1, 0) for leg, turn in self._turns.items()}
        to_turns = {leg: off_segments(place, turn[:-1], turn[1:]).min() for leg, turn in turns.items()}
        least = min([*gaps, *to_turns.values()], default=0)
        self._banned |= {leg for leg, gap in to_turns.items() if gap <= least + self._speed}
        for (legs, i, j), gap in zip(self._used, gaps, strict=True):
            if gap <= least + self.circle:
                legs.seconds[i, j] += _LAST_RESORT / 2
                near = np.abs(legs.level - complex(*point[:2])) < 1.5 * self.circle
                legs.seconds[:, near & (legs.is_circle == legs.is_circle[j])] += _SHARP

    def seconds(self, starts: Floats, ends: Floats) -> Floats:
        """Returns the cost of each leg, which is infinite if it is not clear, or too steep for the vehicle."""
        steps = ends - starts
        lengths = np.maximum(np.hypot(*steps[:, :2].T), 1e-9)
        excess = np.maximum(np.abs(steps[:, 2]) - self._steepest(steps, lengths), 0)
        is_clear = (excess < self._speed) & self._slopes.are_kept(starts, ends)
        is_clear[is_clear] = self._space.segment_free(starts[is_clear], ends[is_clear], self._tier)
        if self._rulebook and self._rulebook.costs:
            tier = self._space.internal.tier(self._tier)
            for row in np.flatnonzero(is_clear).tolist():
                lengths[row] = path_cost(self._rulebook.costs, tier, np.array([starts[row], ends[row]]))
        return np.where(is_clear, lengths / self._speed + _PER_METRE_TOO_STEEP * excess, math.inf)

    def _steepest(self, steps: Floats, lengths: Floats) -> Floats:
        """Returns the most height that each leg may gain or lose at the autopilot's rates."""
        values, is_up = self._model.values, steps[:, 2] > 0
        tailwind = steps[:, :2] @ self._model.wind[:2] / lengths
        rates = _RATE_SHARE * np.where(is_up, values["climb"], values["sink"])
        heights: Floats = rates * lengths / np.maximum(self._speed + tailwind, 1)
        return heights

    def _cheapest(self, legs: LegTable, ways: NDArray[np.complex128], costs: Floats) -> tuple[Floats, NDArray[np.intp]]:
        """Returns the cost of the best chain that ends with each leg, and the place before. `ways` lead into it."""
        table, origins = np.full(legs.seconds.shape, math.inf), np.zeros(legs.seconds.shape, np.intp)
        for i, place in enumerate(legs.places):
            into, so_far = (ways, costs) if i == 0 else (legs.ways[:, i], table[:, i])
            before, after = np.flatnonzero(so_far < math.inf), np.flatnonzero(legs.seconds[i] < math.inf)
            if not (len(before) and len(after)):
                continue
            if legs.is_circle[i]:
                change = np.abs(legs.leaves_at[i, after] - legs.arrives_at[before, i, None])
                extra = legs.loiter + change / min(self._model.values["climb"], self._model.values["sink"])
            else:
                extra = self._corner_seconds(into[before, None], legs.ways[i, after], place.stop)
            totals = so_far[before, None] + extra
            origins[i, after] = before[totals.argmin(axis=0)]
            table[i, after] = totals.min(axis=0) + legs.seconds[i, after]
        return table, origins

    def _corner_seconds(self, into: NDArray[np.complex128], out: NDArray[np.complex128], stop: Stop | None) -> Floats:
        """Returns the cost of turning from each leg into each other."""
        turns = _turn(out, into)
        needed = self._speed * (_SETTLING[0] + _SETTLING[1] * turns)
        shortest = np.where(into == 0, np.abs(out), np.minimum(np.abs(into), np.abs(out)))
        cramped = np.maximum(1 - shortest / needed, 0)
        seconds: Floats = _CORNER + _RIGHT_ANGLE * turns**2 + _SHARP * (turns > 1.05) + _CRAMPED * np.sqrt(cramped)
        if stop is self._route.internal.stops[0] and stop and (heading := _heading_of(stop)):
            return seconds + _OFF_HEADING * _turn(out, heading) ** 2
        return seconds

    def _places(self, trajectory: Trajectory, k: int) -> list[Candidate]:
        """Lists the candidates from stop `k` to the next, in their order along the route."""
        times, stops = trajectory.arrivals[k : k + 2], self._route.internal.stops[k : k + 2]
        count = min(max(math.ceil((times[1] - times[0]) / 3), 1), _SAMPLES)
        points = trajectory.sample(np.linspace(times[0], times[1], count + 1)).position
        places = [Candidate(point, order) for order, point in enumerate(points)]
        first, last = (
            Candidate(np.array(stop.place), order, stop) for stop, order in zip(stops, (0, count), strict=True)
        )
        centres = [
            Candidate(place.point + offset, min(place.order + 0.5, count - 0.5))
            for row, place in enumerate(places[::2])
            for offset in _points(_BEARINGS[row % 2 :: 2] * 1.5 * self.circle, 0)
        ]
        around = []
        for at, end, order, circle_order in ((k, first, 0.25, 0.1), (k + 1, last, count - 0.25, count - 0.1)):
            offsets = _BEARINGS * _unit(self._headings[at] or 1) * self._speed * sum(_SETTLING)
            around += [Candidate(point, order) for point in end.point + _points(offsets, 0)]
            beside = end.point + _points(_BEARINGS * 2.5 * self.circle, 0)
            centres += [Candidate(point, circle_order) for point in beside]
        is_steep = np.ptp(points[:, 2]) > 2 * self._speed or any(map(_heading_of, stops))
        is_steep = is_steep or not self._slopes.are_kept(points[:1], points[-1:]).all()
        circles = self._clear_circles(centres, points[:, 2].max()) if is_steep else []
        return [first, *sorted([*places[1:-1], *around, *circles], key=lambda place: place.order), last]

    def _endings(self, goal: Stop) -> list[Candidate]:
        """Lists the clear circles in which a mission may end after a plain goal, at its height and above."""
        point = np.array(goal.place)
        centres = []
        for rise, span in product((0, 1, 2, 4), (1.5, 3)):
            offsets = _points(_BEARINGS * span * self.circle, rise * self._speed)
            centres += [Candidate(point + offset, 0.5) for offset in offsets]
        return [Candidate(point, 0, goal), *self._clear_circles(centres, -math.inf), Candidate(point, -1)]

    def _clear_circles(self, centres: list[Candidate], highest: float) -> list[Candidate]:
        """Keeps the circles that are clear, each with the height up to which it is."""
        points = np.array([circle.point for circle in centres])
        tops, rows = np.full(len(points), math.nan), np.arange(len(points))
        for share in np.linspace(0, 1, 5 if highest > -math.inf else 1):
            heights = points[rows, 2] + share * np.maximum(highest - points[rows, 2], 0)
            rings = _points(points[rows, :1] + 1j * points[rows, 1:2] + self.circle * _RING, heights[:, None])
            is_clear = self._space.segment_free(rings[:, :-1], rings[:, 1:], self._tier).all(axis=1)
            rows = rows[is_clear]
            tops[rows] = heights[is_clear]
        return [
            circle._replace(top=top) for circle, top in zip(centres, tops.tolist(), strict=True) if not math.isnan(top)
        ]

    def _as_corners(self, runs: Mapping[int, Run]) -> list[Corner]:
        """Converts the chosen legs to corners. Each of the `runs` comes before so many of them."""
        corners = [Corner(legs.places[0].point, legs.places[0].stop) for legs, _, _ in self._used[:1]]
        for done, ((legs, i, j), following) in enumerate(pairwise([*self._used, None])):  # type: ignore[misc]
            if run := runs.get(len(self._used) - done):
                corners[-1:] = run.corners
            place = legs.places[j]
            if not legs.is_circle[j]:
                corners.append(Corner(place.point, place.stop))
                continue
            arrival = height = legs.arrives_at[i, j]
            way_in = complex(*(corners[-1].base - corners[max(len(corners) - 2, 0)].base)[:2])
            side = -1 if (legs.ways[i, j] * way_in.conjugate()).imag > 0 else 1  # it turns toward the centre
            if following:
                side = legs.sides[j, following[2]]
                arrival, height = self._least_change(legs, i, j, following[2])
            if abs(legs.ways[i, j]) > 4 * self.circle:  # a loiter changes its height from the moment that it is next
                entry = legs.level[j] - 2 * self.circle * _unit(legs.ways[i, j])
                corners.append(Corner(_points(entry, arrival)))
            corners.append(Corner(_points(legs.level[j], height), radius=side * self.radius))
        return [*corners[:-1], *runs[0].corners] if 0 in runs else corners

    def _least_change(self, legs: LegTable, i: int, j: int, k: int) -> tuple[float, float]:
        """Returns the heights at which to join and leave a circle, with as much change on its legs as is clear."""
        heights = [legs.arrives_at[i, j], legs.leaves_at[j, k]]
        for end, (first, last, side) in enumerate(((i, j, 0), (j, k, legs.sides[j, k]))):
            ends = np.repeat(legs.ends(self, np.array([first]), np.array([last]), side), 8, axis=1)
            ends[1 - end, :, 2] = np.linspace(heights[1 - end], heights[end], 8)
            lengths = np.maximum(np.hypot(*(ends[1] - ends[0])[:, :2].T) - self.circle, 1e-9)
            most = 0.9 * self._steepest(ends[1] - ends[0], lengths + self.circle) * lengths / (lengths + self.circle)
            fits = np.abs(ends[1] - ends[0])[:, 2] <= most
            shares = np.column_stack([0.9 * lengths / (lengths + self.circle)] * 2 + [np.ones(8)])
            fits &= self._slopes.are_kept(ends[0], ends[0] + shares * (ends[1] - ends[0]))
            lowered = ends - np.array([0, 0, self._speed / 2])  # by its lag
            fits &= self._space.segment_free(lowered[0], lowered[1], self._tier)
            heights[end] = ends[1 - end, fits.argmax(), 2] if fits.any() else heights[end]
        return heights[0], heights[1]


def _points(level: ArrayLike, heights: Floats | float) -> Floats:
    return np.stack(np.broadcast_arrays(np.asarray(level).real, np.asarray(level).imag, heights), axis=-1).astype(float)


def _unit(way: complex) -> complex:
    return way / abs(way)


def _turn(after: NDArray[np.complex128], before: NDArray[np.complex128] | complex) -> Floats:
    """Returns the angles between directions, in right angles."""
    turns: Floats = np.abs(np.angle(after * np.conj(before) + 0.0)) / (math.pi / 2)
    return turns


def _heading_of(stop: Stop | None) -> complex | None:
    """Returns a stop's heading, if it has one, as a vector so long that no leg is cramped by it."""
    if stop and stop.velocity and speed_at(stop) and (way := complex(*stop.velocity[:2])):
        return _FAR * _unit(way)
    if stop and stop.heading_deg is not None:
        return _FAR * complex(math.sin(math.radians(stop.heading_deg)), math.cos(math.radians(stop.heading_deg)))
    return None
