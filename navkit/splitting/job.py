"""The places of a job in their order, where it may be cut, and the `via` entries of a part of it.

A station is a stop's index, plus the share of the way to the next stop.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple, cast

import numpy as np

from navkit._utils.polylines import distances_along, level_distances_along
from navkit._utils.validate import Floats, Triple
from navkit.errors import InputError
from navkit.geometry.actions import Action, Gimbal, PhotoEvery, Video
from navkit.geometry.places import Line, Waypoint
from navkit.motion.stops import Stop
from navkit.planning import Route
from navkit.planning.failure import as_text
from navkit.volume.ground_queries import SAME_PLACE

_MOST_CUTS = 2000  # within lines
_OVERLAP, _RUN_IN = 2.0, 4.0  # seconds of flight
_SHORTEST_LEG = 0.25  # seconds that a cut keeps from a corner; a wing keeps four times that
_TURN_BY_ITEM = 10  # degrees of a camera that turns in flight
_NO_PHOTOS = PhotoEvery(0)


class Cut(NamedTuple):
    """The stations at which one sortie ends and the next resumes."""

    end: float
    resume: float
    penalty: int = 0  # 1 within a line, and 2 where that has no overlap
    run_in: float | None = None  # from where a wing settles before it resumes


class _Camera(NamedTuple):
    """What earlier actions have left in force."""

    gimbal: Gimbal | None = None
    trigger: PhotoEvery = _NO_PHOTOS
    is_recording: bool = False

    def after(self, stop: Stop) -> _Camera:
        gimbal, trigger, is_recording = self
        for action in stop.actions:
            match action:
                case Gimbal():
                    gimbal = action
                case PhotoEvery():
                    trigger = action
                case Video(on):
                    is_recording = on
        return _Camera(gimbal, trigger, is_recording)

    @property
    def starts(self) -> tuple[Action, ...]:
        return (Video(),) * self.is_recording + (self.trigger,) * (self.trigger != _NO_PHOTOS)

    @property
    def ends(self) -> tuple[Action, ...]:
        return (_NO_PHOTOS,) * (self.trigger != _NO_PHOTOS) + (Video(False),) * self.is_recording


class Job:
    """What a route does, apart from leaving its home and coming back. `cuts` include its beginning and its end."""

    def __init__(self, route: Route, homes: Sequence[Triple], is_coverage: bool) -> None:
        assert route.trajectory is not None
        assert route.vehicle is not None
        self._facing, self._speed = route.trajectory.facing, route.vehicle.limits.speed
        self._hovers = route.vehicle.capabilities.can_stop
        self.names, self.stops, self._times = _own_stops(route, homes, is_coverage)
        self._places = np.array([stop.place for stop in self.stops])
        self._cameras = list(accumulate(self.stops, _Camera.after, initial=_Camera()))[1:]  # on leaving each stop
        self.cuts = [Cut(-1, 0), *sorted([*self._at_stops(), *self._within_lines()], key=lambda cut: cut[:2])]
        self.cuts.append(Cut(len(self.stops) - 1, len(self.stops)))

    def places_at(self, stations: Floats) -> Floats:
        return np.column_stack([self._at(stations, axis) for axis in self._places.T])

    def times_at(self, stations: Floats) -> Floats:
        """Returns the seconds after which the uncut route is there."""
        return self._at(stations, np.array(self._times))

    def items_at(self, stations: Floats) -> Floats:
        """Estimates the mission items that lead there."""
        counts = [1 + len(stop.actions) + 2 * stop.is_still + bool(stop.look_at) for stop in self.stops]
        items = np.cumsum(counts, dtype=float)
        if aims := self._facing.aims:
            turns = np.abs(np.diff(aims[1:], prepend=np.array(aims[1:])[:, :1])).max(axis=0)
            items += np.interp(self._times, aims.times, np.cumsum(turns)) / _TURN_BY_ITEM
        return self._at(stations, items)

    def _at(self, stations: Floats, values: Floats) -> Floats:
        found: Floats = np.interp(stations, np.arange(len(values)), values)
        return found

    def _stations(self, first: Cut, last: Cut) -> list[float]:
        inner = range(math.floor(first.resume) + 1, math.ceil(last.end))
        return list(dict.fromkeys([first.resume, *inner, last.end]))

    def spans(self, first: Cut, last: Cut) -> Floats:
        """Returns when the uncut route comes to each place of `via`, and when it leaves, shape (n, 2)."""
        stations = np.array(self._stations(first, last))
        before, shares = np.divmod(stations, 1)
        comes = np.array(self._times)
        leaves = (comes + [stop.hold for stop in self.stops])[before.astype(int)]
        leaves += shares * (self.times_at(np.ceil(stations)) - leaves)
        spans = np.column_stack([np.where(shares > 0, leaves, self.times_at(before)), leaves])
        if first.resume <= first.end:  # the sortie before has held there
            spans[0, 0] = spans[0, 1]
        return spans

    def via(self, first: Cut, last: Cut) -> list[Waypoint | Line]:
        """Lists what lies between two cuts. It restores the camera's state, and stops the camera at its end."""
        stops = [self._stop_at(station) for station in self._stations(first, last)]
        if first.resume <= first.end:  # what is done at that stop, the sortie before has done
            camera = self._cameras[math.floor(first.resume)]
            stops[0] = stops[0]._replace(actions=camera.starts, hold=0)
        else:
            camera = self._cameras[int(first.end)] if first.end >= 0 else _Camera()
        for index, stop in enumerate(stops if camera.gimbal else ()):
            actions = stop.actions
            if not (stop.look_at or (self._facing.look_at and stop.heading_deg is None)):  # which it would override
                is_set = bool(actions) and isinstance(actions[0], Gimbal)
                stops[index] = stop._replace(actions=actions if is_set else (*filter(None, [camera.gimbal]), *actions))
                break
            if any(isinstance(action, Gimbal) for action in actions):
                break
        ends = self._cameras[math.floor(last.end)].ends
        stops[-1] = stops[-1]._replace(actions=stops[-1].actions + ends, tolerance=None)
        lead = [] if first.run_in is None else [Waypoint(self._stop_at(first.run_in).place)]
        return [*lead, *_entries(stops)]

    def _stop_at(self, station: float) -> Stop:
        before, after = self.stops[math.floor(station)], self.stops[math.ceil(station)]
        if before is after:
            return before
        x, y, z = self.places_at(np.array([station]))[0].tolist()
        heading = before.heading_deg if before.heading_deg == after.heading_deg else None
        return before.bare._replace(place=(x, y, z), heading_deg=heading, look_at=after.look_at)

    def _at_stops(self) -> Iterator[Cut]:
        """Yields the cuts that leave out a leg, and those that resume at the same stop since its leg takes data."""
        on_line = [stop.tolerance is not None for stop in self.stops]
        for k, stop in enumerate(self.stops[:-1]):
            follows_line = k > 0 and on_line[k - 1]
            if on_line[k] or self._cameras[k].starts:
                if follows_line or (k > 0 and self._cameras[k - 1].starts):
                    yield Cut(k, k, 2 * (on_line[k] and (follows_line or not self._hovers)))
            elif self._hovers or follows_line or not (on_line[k + 1] and stop.is_plain):  # but for a wing's run-in
                yield Cut(k, k + 1)

    def _within_lines(self) -> Iterator[Cut]:
        """Yields cuts at photos, which resume a photo earlier or more: so each is taken where it would have been."""
        triggers = accumulate(any(isinstance(action, PhotoEvery) for action in stop.actions) for stop in self.stops)
        keys = [None if stop.tolerance is None else count for stop, count in zip(self.stops, triggers, strict=True)]
        runs = [list(legs) for key, legs in groupby(range(len(keys)), keys.__getitem__) if key is not None]
        total = sum(distances_along(self._places[legs[0] : legs[-1] + 2])[-1] for legs in runs)
        near = self._speed * _SHORTEST_LEG * (1 if self._hovers else 4)
        run_in = 0 if self._hovers else _RUN_IN * self._speed
        for legs in runs:
            stations, metres = np.arange(legs[0], legs[-1] + 2), self._cameras[legs[0]].trigger.metres
            along = (level_distances_along if metres else distances_along)(self._places[stations])
            unit = metres or _OVERLAP * self._speed
            step, overlap = (unit * math.ceil(least / unit) for least in (total / _MOST_CUTS, near))
            ends = np.arange(overlap + run_in + step, along[-1], step or unit)
            ends = ends - (run_in % unit)  # back onto the photos
            marks = np.column_stack([ends, ends - overlap, ends - overlap - run_in])
            after = np.searchsorted(along, marks[:, :2]).clip(1, len(along) - 1)
            room = np.minimum(along[after] - marks[:, :2], marks[:, :2] - along[after - 1])
            for end, resume, lead in np.interp(marks[room.min(axis=1) >= near], along, stations).tolist():
                yield Cut(end, resume, 1, lead if run_in else None)


def _own_stops(route: Route, homes: Sequence[Triple], is_coverage: bool) -> tuple[list[str], list[Stop], list[float]]:
    """Lists the names, stops and arrivals of a route, without the ends at which it only leaves or comes back."""
    assert route.trajectory is not None
    names, stops = [name for name, _ in route.internal.asked], [stop for _, stop in route.internal.asked]
    if not stops:
        raise InputError("the route has no via points, and only those can be shared among sorties")
    times, is_round = list(route.trajectory.arrivals), _centre(stops[0]) == _centre(stops[-1])
    touching = {contact.leg for contact in route.contacts if not contact.link}

    def is_home(stop: Stop) -> bool:
        return min(math.dist(_centre(stop), home) for home in homes) <= SAME_PLACE

    first, last = stops[0], stops[-1]
    lands = len(route.points) - 2 in touching or last.circle
    if lands and not (is_round or is_home(last)):
        raise InputError(
            f"the route ends at {as_text(_centre(last))}, where no sortie goes: make that a home, or leave it out"
        )
    keeps_last = not lands and (stops[-2].tolerance is not None or last.actions or not (is_round or is_home(last)))
    only_leaves = is_home(first) or (is_round and is_coverage) or first.place == stops[1].place
    keeps_first = not (0 in touching or first.circle or (only_leaves and not first.is_still))
    if not keeps_first:
        stops[1] = stops[1]._replace(actions=first.actions + stops[1].actions)
    own = slice(0 if keeps_first else 1, None if keeps_last else -1)
    if not stops[own]:
        raise InputError("the route goes nowhere but home")
    return names[own], stops[own], times[own]


def _centre(stop: Stop) -> Triple:
    """Returns the place that was asked for, which for a `Runway` or a `Loiter` is not the stop's own."""
    return cast(Triple, stop.runway.place) if stop.runway else stop.circle.centre if stop.circle else stop.place


def _entries(stops: Sequence[Stop]) -> Iterator[Waypoint | Line]:
    """Turns stops back into the waypoints and the lines that they were made from."""
    points: list[Waypoint] = []
    for before, stop in zip([stops[0], *stops], stops, strict=False):
        facts = stop.place, stop.heading_deg, stop.velocity, stop.hold
        points.append(Waypoint(*facts, look_at=stop.look_at, actions=stop.actions))
        if stop.tolerance is None:
            fastest = before.max_speed if before.max_speed < math.inf else None
            yield Line(points, before.tolerance, fastest) if points[1:] and before.tolerance else points[0]
            points = []
