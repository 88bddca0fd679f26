"""The corners of a mission in the making, and how they are moved until its modelled flight is clear.

A route hugs the inside of its corners, and an autopilot cuts them. So each round flies the mission, finds where that
touches something, and pushes the corners of those legs away.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from navkit._utils.messages import Argument
from navkit._utils.polylines import distances_along
from navkit._utils.validate import Floats, Ints
from navkit.autopilots.autopilot import FlightModel
from navkit.autopilots.mission import Command, Frame, Mission, MissionItem, SpeedKind
from navkit.checking.findings import beyond_bounds, centres_aloft, rows_outside
from navkit.checking.flown import FlownMission, flown_at
from navkit.checking.home import MissionSite
from navkit.errors import InputError
from navkit.geometry import LatLon
from navkit.motion.stops import Stop
from navkit.planning import Route
from navkit.rules.obstacles import Obstacles

SLOWEST = 0.2  # the least m/s that an autopilot takes
STOP_SECONDS = 1.0  # the hold that makes a multirotor stop at a waypoint
_STRIDE = 6  # rows between the pushes of one stretch
_EXCESS = 1.15  # of each push, since the flight moves less than its corners
_LEAST_HOLD = 0.3  # the share of a corner's move that a point of a leg must follow, or it gets a corner of its own
_LINE_SAG = 0.25  # the share of its tolerance by which a leg of a `Line` may bend on the map
_TAPER = 0.1  # metres of room in a height band for each metre from a place that cannot move


@dataclass
class Corner:
    """A place that the mission flies to."""

    base: Floats  # on the route
    stop: Stop | None = None  # a place of the request, or an end of a take-off or a landing: it does not move
    row: int = -1  # among the route's corners, if it is one
    shift: Floats = field(default_factory=lambda: np.zeros(3))
    halts: bool = False  # whether a multirotor stops there
    pace: float = 1.0  # the share of its speed on the leg to it
    passes_stops: bool = False  # whether the leg from it has places of the request on it, and so must stay straight
    radius: float = 0.0  # of a loiter about it; negative for anticlockwise

    @property
    def point(self) -> Floats:
        return self.base + self.shift


class DraftItem(NamedTuple):
    """An item whose place is still a world point."""

    item: MissionItem
    point: Floats | None = None
    corner: int = -1  # that it flies to

    def with_params(self, *params: float) -> DraftItem:
        first, second, third, fourth = params
        return self._replace(item=self.item._replace(params=(first, second, third, fourth)))


_Drafter = Callable[[list[Corner]], list[DraftItem]]


def speed_item(kind: SpeedKind, speed: float) -> DraftItem:
    return DraftItem(MissionItem(Command.SPEED, params=(float(kind), speed, -1, 0)))


def split(corners: Sequence[Corner], site: MissionSite, tolerance: float) -> list[Corner]:
    """Adds corners on legs so long that a line of steady course would leave the map's straight line."""
    if len(corners) < 2:
        return list(corners)
    points, result = np.array([corner.base for corner in corners]), [corners[0]]
    allowed = np.maximum(tolerance, [_LINE_SAG * (each or 0) for each in line_tolerances(corners)[1:]])
    counts = np.ceil(np.sqrt(site.earth.sags(points) / allowed)).astype(int)
    for before, corner, parts in zip(points, corners[1:], counts.tolist(), strict=False):
        if parts > 1:
            result += map(Corner, np.linspace(before, corner.base, parts + 1)[1:-1])
        result.append(corner)
    return result


def line_tolerances(corners: Sequence[Corner]) -> list[float | None]:
    """Gives the tolerance of the leg to each corner, where that is on a `Line`."""
    tolerances: list[float | None] = [None]
    for corner in corners[:-1]:
        tolerances.append(corner.stop.tolerance if corner.stop else tolerances[-1])
    return tolerances


def _placed(drafts: Sequence[DraftItem], site: MissionSite, home: LatLon, altitude: str) -> tuple[MissionItem, ...]:
    """Gives the items their places as an autopilot stores them, in 1e-7 degrees and whole centimetres.

    None is left at zero, which ArduPilot reads as "where it is".
    """
    items = [draft.item for draft in drafts]
    rows, points = zip(
        *((row, draft.point) for row, draft in enumerate(drafts) if draft.point is not None), strict=True
    )
    places = site.earth.to_latlon(np.array(points))
    frame = {"relative": Frame.HOME, "amsl": Frame.SEA_LEVEL, "terrain": Frame.TERRAIN}[altitude]
    if frame == Frame.TERRAIN:
        places[:, 2] = np.array(points)[:, 2] - site.volume.ground(np.array(points))
        if np.isnan(places).any():
            raise InputError(f"{Argument('altitude', 'terrain')} needs ground under all the route: the map lacks it")
    elif frame == Frame.HOME:
        places[:, 2] -= home.alt
    for row, (lat, lon, alt) in zip(rows, places.tolist(), strict=True):
        least = 0.0 if round(lat, 7) else math.copysign(1e-7, lon)
        lat, lon = round(lat, 7), round(lon, 7) or least
        items[row] = items[row]._replace(frame=frame, lat=lat, lon=lon, alt=round(alt, 2) or math.copysign(0.01, alt))
    return tuple(items)


class Push(NamedTuple):
    """A move that would free a point of the flight."""

    corner: int  # at the end of its leg
    share: float  # of the way along that
    move: Floats


class CornerFitter(NamedTuple):
    """Flies drafts of a mission at one site, and moves their corners."""

    site: MissionSite
    obstacles: Obstacles
    blank: Mission  # without items
    model: FlightModel
    position_error: float
    altitude: str
    limited: FlightModel | None = None  # the same, within the vehicle's own limits, if those are tighter
    lift: float = 0.0  # the metres by which all may be flown higher, for which a ceiling must leave room

    def fly(self, drafts: Sequence[DraftItem], corners: Sequence[Corner] = ()) -> FlownMission:
        """Flies the drafts. The flight is held to the `Line`s among the stops of their corners."""
        assert self.blank.home is not None
        mission = replace(self.blank, items=_placed(drafts, self.site, self.blank.home, self.altitude))
        arrivals = {draft.corner: number for number, draft in enumerate(drafts, 1) if draft.point is not None}
        stops = {number: stop for k, number in arrivals.items() if 0 <= k < len(corners) and (stop := corners[k].stop)}
        return flown_at(self.site, mission, self.model, self.position_error, stops)

    def flights(self, flown: FlownMission) -> list[FlownMission]:
        """Lists a mission's flights that must be clear: this one, and one within the vehicle's tighter limits."""
        if self.limited is None:
            return [flown]
        return [flown, flown_at(self.site, flown.mission, self.limited, flown.position_error, flown.stops)]

    def pushed(
        self, corners: list[Corner], drafted: _Drafter, rounds: int, reach: float, spacing: float
    ) -> FlownMission:
        """Flies the mission and pushes its corners, for some rounds, and returns the last flight.

        Corners move by up to `reach`, and new ones are no nearer to others than `spacing`.
        In a height band only the centre must stay, but the first rounds leave room there for the flight's error.
        """
        for done in range(rounds + 1):
            flown = self.fly(drafts := drafted(corners), corners)
            flights = self.flights(flown) if done < rounds else []
            pushes = [push for flight in flights for push in self.pushes(flight, drafts, corners, 2 * done < rounds)]
            if not _push_apart(corners, pushes, reach, spacing) and (2 * done >= rounds or not pushes):
                break
        return flown

    def pushes(
        self, flown: FlownMission, drafts: Sequence[DraftItem], corners: Sequence[Corner], is_roomy: bool
    ) -> Iterator[Push]:
        """Yields the moves that would free the flight. `is_roomy` also keeps its error inside height bands."""
        owners = np.array([-1, *(draft.corner for draft in drafts), -1])[flown.flight.items]
        if self.blank.aircraft:  # stops at one place share a waypoint, whose leg is the first one's
            for k in range(len(corners) - 1, 0, -1):
                if corners[k].stop and corners[k - 1].stop and np.array_equal(corners[k].base, corners[k - 1].base):
                    owners[owners == k] = k - 1
        room = np.zeros(len(owners))
        if is_roomy and self.obstacles.limits:
            flown_so_far = distances_along(flown.points)
            marks = [flown_so_far[owners == k][-1:] for k, corner in enumerate(corners) if corner.stop]
            fixed = np.concatenate([[-math.inf], *marks, [math.inf]])
            after = np.searchsorted(fixed, flown_so_far)
            to_fixed = np.minimum(fixed[after] - flown_so_far, flown_so_far - fixed[after - 1])
            room = np.minimum(flown.error, _TAPER * to_fixed)
        beyond = beyond_bounds(flown)
        outside = rows_outside(flown, beyond)[::_STRIDE]
        limits = self.obstacles.limits
        centres = centres_aloft(flown, room) if limits else flown.balls[:0]
        for rows, moves in (
            (outside, -beyond[outside]),
            *self.obstacles.pushes(flown.balls, self.obstacles.solids, _STRIDE),
            *self.obstacles.pushes(centres, limits, _STRIDE),
            *(self.obstacles.pushes(centres + np.array([0, 0, self.lift, 0]), limits, _STRIDE) if self.lift else ()),
        ):
            if len(rows):
                is_kept = (owners[rows] >= 0) & flown.is_aloft[rows] & np.isfinite(moves).all(axis=1)
                legs, points = owners[rows[is_kept]], flown.points[rows[is_kept]]
                yield from map(Push, legs.tolist(), _shares(corners, legs, points).tolist(), moves[is_kept])


def _push_apart(corners: list[Corner], pushes: Sequence[Push], reach: float, spacing: float) -> bool:
    """Applies pushes, the greatest first, each by what the others left of it. Returns whether anything changed."""
    moved, added = np.zeros((len(corners), 3)), dict[int, Corner]()
    tolerances = line_tolerances(corners)
    for k, share, move in sorted(pushes, key=lambda push: -float(push.move @ push.move)):
        if k in added:
            continue
        ends, weights = [max(k - 1, 0), k], np.array([1 - share, share])
        length = math.hypot(*move)
        left = _EXCESS * length + 0.02 * reach - weights @ moved[ends] @ move / length
        if left <= 0:
            continue
        weights *= [corners[end].stop is None for end in ends]
        if weights.sum() >= _LEAST_HOLD:
            np.add.at(moved, ends, np.outer(weights / (weights @ weights), move * left / length))
        else:
            before, after = (corners[end].point for end in ends)
            span = math.dist(before, after)
            if k and span > 2 * spacing and tolerances[k] is None and not corners[k - 1].passes_stops:
                share = min(max(share, spacing / span), 1 - spacing / span)
                added[k] = Corner(before + share * (after - before), shift=move * min(left, reach) / length)
            elif weights.any():
                np.add.at(moved, ends, np.outer(weights > 0, move * left / length / _LEAST_HOLD))
    before = np.array([corner.shift for corner in corners])
    shifts = before + moved
    shifts *= reach / np.maximum(np.linalg.norm(shifts, axis=1, keepdims=True), reach)
    for corner, shift in zip(corners, shifts, strict=True):
        corner.shift = shift
    for k in sorted(added, reverse=True):
        corners.insert(k, added[k])
    return bool(added) or not np.allclose(before, shifts, atol=0.005, rtol=0)


def _shares(corners: Sequence[Corner], legs: Ints, points: Floats) -> Floats:
    """Returns how far along the leg to its corner each point is. All of a loiter's circle belongs to its centre."""
    places, radii = np.array([corner.point for corner in corners]), np.abs([corner.radius for corner in corners])
    before = np.maximum(legs - 1, 0)
    ways = places[legs] - places[before]
    along, squares = ((points - places[before]) * ways).sum(axis=1), (ways * ways).sum(axis=1)
    shares: Floats = np.divide(along, squares, out=np.ones(len(legs)), where=squares > 0).clip(0, 1)
    for share, ends in enumerate((before, legs)):
        shares[np.hypot(*(points - places[ends]).T[:2]) < 1.6 * radii[ends]] = share
    return shares


def greatest_miss(route: Route, flown: FlownMission) -> tuple[float, Floats]:
    """Returns the most metres by which the flight misses a place of the route, and that place."""
    places = np.array([stop.place for stop in route.internal.stops if not stop.circle] or route.points[[0, -1]])
    gaps = [math.sqrt(np.square(flown.points - place).sum(axis=1).min()) for place in places]
    return max(gaps), places[np.argmax(gaps)]
