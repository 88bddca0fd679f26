"""Holds a plane's modelled flight to its `Line`s, by the waypoints before, on and after them.

A plane swings past a corner, so a line gets a straight lead-in and run-out, which grow until it is settled. Then its
heights are fitted. Each round is judged by a new flight, and a line that is kept as it is stays as it is.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.autopilots.plane import thinness_at
from navkit.checking.flown import FlownMission
from navkit.errors import InputError
from navkit.missions.corners import Corner, CornerFitter, DraftItem, line_tolerances
from navkit.missions.plane_heights import HeightFitter, Samples, runs_of
from navkit.missions.plane_slopes import Slopes
from navkit.motion.lines import off_segments
from navkit.planning import Route
from navkit.planning.failure import as_text
from navkit.vehicles.fixed_wing.poses import are_in_line

_ROUNDS = 16
_STRIDE = 4  # rows of a flight from one sample to the next
_FAR_STRIDE, _NEAR = 6, 8.0  # likewise of samples, beyond so many seconds of flight from a corner
_EARLIEST, _MOST_BEHIND = 100, 32  # metres, and legs, before its waypoint at which a plane may go on
_TIGHTER = 0.04  # of the tolerance, in each late round, for what lies between samples
_LONGER = 1.5  # seconds of flight by which a lead grows
_SETTLING = 15.0  # seconds of flight from a line's start, in which its lead-in may be why it strays
_END = 0.75  # seconds of flight from its end, likewise for its run-out
_ASIDE, _NEARLY = 0.75, 0.95  # of the tolerance, that those may leave: to the side, and in all
_SURELY = 2.5  # tolerances of height by which a plane cannot fall behind a line, even from a lead
_RATE_USED = 0.8  # of a rate that a remedy names; the rest corrects errors
_FAR = 1e5  # metres that it can make up between lines
_LEAD_ROUNDS, _LATE = 7, 9  # in which only a line's lead grows, if it must; and after which it grows for its height


class LineKeeper(NamedTuple):
    """Moves and adds a plane's corners."""

    fitter: CornerFitter
    drafted: Callable[[list[Corner]], list[DraftItem]]
    acceptance: Callable[[Sequence[Corner], int], float]
    slopes: Slopes

    @property
    def speed(self) -> float:
        return self.slopes.vehicle.airspeed

    def keep(self, corners: list[Corner]) -> bool:
        """Flies the mission and mends the lines that it leaves, for some rounds. Returns whether it keeps to some."""
        for done in range(_ROUNDS if any(line_tolerances(corners)) else 0):
            flights = self.fitter.flights(self.fitter.fly(drafts := self.drafted(corners), corners))
            owners = np.array([-1, *(draft.corner for draft in drafts), -1])
            left = {owners[list(flight.stops)[stray.leg]] for flight in flights for stray in flight.strays}
            if not left:
                return True
            lines = [line for line in _lines(corners) if not left.isdisjoint(line)]
            parts = [_samples(corners, flight, owners) for flight in flights]
            samples = Samples(*map(np.concatenate, zip(*parts, strict=True)))
            samples.tolerance[:] *= 1 - _TIGHTER * max(done - _LEAD_ROUNDS, 0)
            leads = [self._leads(corners, line, samples, is_late=done > _LATE) for line in lines]
            settled = [line for line, own in zip(lines, leads, strict=True) if not own or done >= _LEAD_ROUNDS]
            self._fit_heights(corners, settled, samples)
            for corner, side in chain.from_iterable(leads):
                self._lengthen(corners, corner, side)
        return False

    def _leads(self, corners: list[Corner], line: range, samples: Samples, is_late: bool) -> list[tuple[Corner, int]]:
        """Lists the ends of a line that need a longer straight beyond them, each with the way to that."""
        is_on, runs = (samples.leg > line[0]) & (samples.leg <= line[-1]), runs_of(corners)
        along, _, aside, low, tolerance, _ = (column[is_on] for column in samples)
        legs = np.diff([corners[k].base for k in line], axis=0)
        bends = runs[line[1] : line[-1]][~are_in_line(legs[:-1], legs[1:])]
        flown, left = (along - runs[line[0]]) / self.speed, (runs[line[-1]] - along) / self.speed
        is_aside = (aside > _ASIDE * tolerance) | (is_late & (np.hypot(aside, low) > _NEARLY * tolerance))
        is_unsettled = is_aside & (flown < np.minimum(_SETTLING, left))
        is_unsettled &= along < bends.min(initial=math.inf) - _EARLIEST
        is_cut = left.min(initial=math.inf) > _END or (is_aside & (left < _END)).any()
        return [(corners[line[0]], -1)] * bool(is_unsettled.any()) + [(corners[line[-1]], 1)] * bool(is_cut)

    def _lengthen(self, corners: list[Corner], end: Corner, side: int, is_paired: bool = True) -> None:
        """Lengthens the straight before or after a corner. The other side of a U-turn grows with it."""
        k = next(k for k, corner in enumerate(corners) if corner is end)
        way = (corners[k].base - corners[k - side].base) * (1, 1, 0)
        while 0 <= k + side < len(corners) and not corners[k + side].radius:
            if not are_in_line(way, corners[k + side].base - corners[k].base):
                break
            k += side
        if not 0 <= k + side < len(corners):
            return
        step = _LONGER * self.speed * way / max(math.hypot(*way), 1e-9)
        if is_paired and side < 0 < k - 1 and not corners[k - 1].radius:
            before, across = corners[k - 1].base - corners[k - 2].base, corners[k].base + step - corners[k - 1].base
            if are_in_line(before, way) and across @ step > step @ step / 2:
                count = len(corners)
                self._lengthen(corners, corners[k - 1], 1, is_paired=False)
                k += len(corners) - count
        if corners[k].stop is None:
            corners[k].base = corners[k].base + step
        else:
            corners.insert(k + (side > 0), Corner(corners[k].point + 1.5 * step))

    def _fit_heights(self, corners: list[Corner], lines: list[range], samples: Samples) -> None:
        """Fits the heights of the corners on these lines, and just before them."""
        free = {id(corners[k]) for line in lines for k in range(max(line[0] - 1, 0), line[-1] + 1)}
        free -= {id(corner) for corner in corners if corner.radius or (corner.stop and corner.stop.runway)}
        runs = runs_of(corners)
        gaps = np.minimum(samples.along - runs[samples.leg - 1], runs[samples.leg] - samples.along)
        rows = (gaps < _NEAR * self.speed) | (np.arange(len(gaps)) % _FAR_STRIDE == 0)
        rows &= np.isin(samples.leg, [k for line in lines for k in line[1:]])
        if free and rows.any():
            samples = Samples._make(column[rows] for column in samples)
            room = np.sqrt(samples.tolerance**2 - np.minimum(samples.aside, _NEARLY * samples.tolerance) ** 2)
            model = self.fitter.limited or self.fitter.model
            HeightFitter(model, self.acceptance, self.slopes).fit(corners, free, samples, room)


def check_rates(route: Route, slopes: Slopes, fitter: CornerFitter, strays: Sequence[Floats] = ()) -> None:
    """Raises `InputError` if a line is so much steeper than the autopilot flies that no flight keeps to it.

    Near the `strays`, at which a flight has left its line, any excess is taken for the cause.
    """
    assert route.trajectory is not None
    stops, site, model, speed = route.internal.stops, fitter.site, fitter.model, slopes.vehicle.airspeed
    places, tolerances = (
        np.array([stop.place for stop in stops]),
        np.array([stop.tolerance or 0 for stop in stops[:-1]]),
    )
    thinness = [thinness_at(site.altitude + z - site.home[2]) for z in places[1:, 2].tolist()]
    seconds, rises = np.maximum(np.diff(route.trajectory.arrivals) / thinness, 1e-9), np.diff(places[:, 2])
    rates = {"climb": rises / seconds * (tolerances > 0), "sink": -rises / seconds * (tolerances > 0)}
    room = _SURELY * tolerances.astype(float)
    for point in strays:
        room[off_segments(point, places[:-1], places[1:]) < _SETTLING * speed] = 0
    for name, rate in rates.items():
        gains = np.where(tolerances > 0, (rate - model.values[name]) * seconds, -_FAR).cumsum()
        is_behind = gains - np.minimum.accumulate(np.minimum(gains, 0)) > room
        if not (legs := np.flatnonzero(is_behind & (rate > model.values[name]))).size:
            continue
        slowest, leg = min(model.values[each] for each in rates), legs[0]
        angle = math.floor(2 * math.degrees(math.asin(min(slowest / (speed * slopes.thinness), 1)))) / 2
        settings = (
            f"{next(iter(model.parameters[each].names))} to {math.ceil(2 * needed.max() / _RATE_USED) / 2:g}"
            for each, needed in rates.items()
            if needed.max() > _RATE_USED * model.values[each]
        )
        raise InputError(
            f"no mission is written. After {as_text(places[leg].round(2).tolist())} the plane must {name} at "
            f"{rate[leg]:.2g} m/s to keep to a Line, and {model.autopilot.title} does so at {model.values[name]:g} "
            f"m/s. If the plane can do more, set {' and '.join(settings)}, and say so in {Argument('parameters')}. "
            f"Otherwise give the Line a gentler slope, or plan a survey with {Argument('max_climb_deg', angle)}"
        )


def _lines(corners: Sequence[Corner]) -> list[range]:
    """Lists the corners of each line."""
    tolerances = line_tolerances(corners)
    groups = (list(legs) for is_line, legs in groupby(range(len(corners)), lambda k: bool(tolerances[k])) if is_line)
    return [range(legs[0] - 1, legs[-1] + 1) for legs in groups]


def _samples(corners: Sequence[Corner], flown: FlownMission, owners: NDArray[np.intp]) -> Samples:
    """Finds each place of a flight on the leg that it flies, or on one of those before, which it left early."""
    bases, runs = np.array([corner.base for corner in corners]), runs_of(corners)
    tolerances = np.array([each or 0 for each in [*line_tolerances(corners), 0]])
    rows = np.flatnonzero(owners[flown.flight.items[:-1]] > 0)[::_STRIDE]
    behind = min(int((np.arange(len(runs)) - np.searchsorted(runs, runs - _EARLIEST)).max()) + 3, _MOST_BEHIND)
    points, legs = flown.points[rows], (owners[flown.flight.items[rows], None] - np.arange(behind)).clip(1)
    ways, offsets = bases[legs] - bases[legs - 1], points[:, None] - bases[legs - 1]
    shares = (offsets * ways)[..., :2].sum(axis=2) / np.maximum(np.diff(runs)[legs - 1] ** 2, 1e-9)
    offsets -= shares.clip(0, 1)[..., None] * ways
    asides = np.hypot(offsets[..., 0], offsets[..., 1])
    best = np.arange(len(rows)), asides.argmin(axis=1)
    leg, share = legs[best], shares[best]
    is_on = (
        (tolerances[leg] > 0) & ((share >= 0) | (tolerances[leg - 1] > 0)) & ((share <= 1) | (tolerances[leg + 1] > 0))
    )
    steps = flown.points[rows + 1] - points
    speeds = np.hypot(*steps[:, :2].T) / np.maximum(np.diff(flown.flight.times)[rows], 1e-9)
    is_on &= (steps * ways[best]).sum(axis=1) > 0
    is_on &= np.array([not corner.radius for corner in corners])[legs[:, 0]]
    along = runs[leg - 1] + share.clip(0, 1) * np.diff(runs)[leg - 1]
    columns = along, leg, asides[best], -offsets[best][:, 2], tolerances[leg], speeds
    return Samples(*(column[is_on] for column in columns))
