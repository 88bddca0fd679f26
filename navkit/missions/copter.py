"""The mission of a multirotor or a submarine: few, long legs, and a stop only where a corner has no room."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from navkit._utils.simplify import thin
from navkit._utils.validate import Floats
from navkit.autopilots.copter import CopterModel
from navkit.autopilots.mission import Command, MissionItem, SpeedKind
from navkit.checking.failsafe import braking_touch
from navkit.checking.findings import first_finding
from navkit.checking.flown import FlownMission, flown_at
from navkit.checking.returns import Touch
from navkit.errors import InputError
from navkit.missions.actions import with_actions
from navkit.missions.aims import with_aims
from navkit.missions.climb_rates import RateLimiter, excess_rates
from navkit.missions.copter_pace import slow_down, steady, unshift, without_crowded
from navkit.missions.corners import (
    SLOWEST,
    STOP_SECONDS,
    Corner,
    CornerFitter,
    DraftItem,
    line_tolerances,
    speed_item,
    split,
)
from navkit.missions.flow_speeds import FlowPace
from navkit.motion.stops import Stop, speed_at
from navkit.motion.vehicle import Limits
from navkit.planning import LegKind, Route

_LONGEST_HOLD = 65_535  # seconds
_SHORT_LEG = 15  # seconds: after a slow `Line`, such a leg is not worth two changes of speed
_THINNING, _REACH, _SPACING, _SAG = 2.0, 5.0, 8.0, 0.05  # metres
_DRIFTING = 0.25  # metres of thinning for a torpedo, since no push makes room for its drift
_ROUNDS, _RESTORINGS = 10, 2
_DIVE_DEPTH = 0.1  # metres at which a submarine's mission begins


class CopterFitter(NamedTuple):
    """Fits the mission of a multirotor or a submarine to a route."""

    route: Route
    fitter: CornerFitter
    model: CopterModel
    takes_off: bool
    spare: float | None  # as the user gave it, which the flight's error must fit in
    max_items: int
    brakes: bool  # whether its failsafe stops it
    returns: bool = False  # whether it lands by a return, which finds the place of arming whatever GNSS is off by
    way_in: Route | None = None  # from home to the start

    def fit(self) -> FlownMission:
        """Returns the fitted flight. It keeps what its error leaves of the user's spare for position, if it can."""
        corners = self._corners()
        if (left := (self.spare or 0) - self.model.error_at(math.inf)) > 0:
            roomy = self._replace(fitter=self.fitter._replace(position_error=left))
            if roomy._is_clear(flown := roomy._within_items(corners)):
                return flown_at(flown.site, flown.mission, self.model, 0, flown.stops)
        return self._within_items(corners)

    def _within_items(self, corners: Sequence[Corner]) -> FlownMission:
        """Fits the corners. If that gives too many items, it tries once more with only as many corners as fit."""
        flown = self._fit(corners, math.inf)
        if (excess := flown.mission.size - self.max_items) <= 0:
            return flown
        fewer = self._fit(corners, sum(step.command == Command.WAYPOINT for step in flown.steps) - excess)
        return fewer if self._is_clear(fewer) else flown

    def _fit(self, corners: Sequence[Corner], count: float) -> FlownMission:
        """Thins the corners and moves them. Where that fails it restores the route's, and then stops and slows down."""
        thinning = _DRIFTING if self.fitter.blank.drift else _THINNING
        kept = self._fewer(corners, count, min(thinning, self.spare or math.inf))
        for _ in range(_RESTORINGS):
            flown = self.fitter.pushed(kept, self._drafts, _ROUNDS, _REACH, _SPACING)
            while steady(kept, flown):
                flown = self.fitter.pushed(kept, self._drafts, _ROUNDS, _REACH, _SPACING)
            if self._is_clear(flown):
                return flown
            self._restore(kept, corners, flown)
        return self._slowed(kept, corners)

    def _restore(self, kept: list[Corner], corners: Sequence[Corner], flown: FlownMission) -> bool:
        """Puts the route's corners back, unmoved, on the legs that touch. Returns whether that changed any."""
        known = [k for k, corner in enumerate(kept) if corner.row >= 0]
        legs = {push.corner for push in self.fitter.pushes(flown, self._drafts(kept), kept, is_roomy=False)}
        has_changed = False
        for first, last in reversed(list(pairwise(known))):
            if not legs.isdisjoint(range(first + 1, last + 1)):
                between = corners[kept[first].row + 1 : kept[last].row]
                if between or any(corner.shift.any() for corner in kept[first : last + 1]):
                    kept[first].shift, kept[last].shift, has_changed = np.zeros(3), np.zeros(3), True
                    ends = [kept[first], *(Corner(each.base, each.stop, each.row) for each in between), kept[last]]
                    kept[first : last + 1] = split(ends, self.fitter.site, _SAG)
        return has_changed

    def _is_clear(self, flown: FlownMission) -> bool:
        """Tells whether the flight is clear, apart from its take-offs and landings, which no corner can mend."""
        finding = first_finding(flown, self.fitter.obstacles)
        return (finding is None or not flown.is_aloft[finding.row]) and self._braking_touch(flown) is None

    def _braking_touch(self, flown: FlownMission) -> Touch | None:
        return braking_touch(flown, self.fitter.obstacles) if self.brakes and flown.is_aloft.any() else None

    def _slowed(self, corners: list[Corner], originals: Sequence[Corner]) -> FlownMission:
        """Stops at the corners of the legs that touch, and then slows those legs, until nothing more can be done."""
        while True:
            flown = self.fitter.fly(drafts := self._drafts(corners), corners)
            if self._restore(corners, originals, flown) or steady(corners, flown) or unshift(corners, flown):
                continue
            pushes = list(self.fitter.pushes(flown, drafts, corners, is_roomy=False))
            legs = {push.corner for push in pushes}
            nearest = {max(push.corner - (push.share < 0.5), 0) for push in pushes}
            if not pushes and (touch := self._braking_touch(flown)):
                gaps = [math.dist(corner.point, flown.points[touch.row]) for corner in corners]
                nearest = {gaps.index(min(gaps))}
                legs = {k + ahead for k in nearest for ahead in (0, 1) if k + ahead < len(corners)}
            turning = [corners[k] for k in nearest if not corners[k].halts and 0 < k < len(corners) - 1]
            if not slow_down(turning, [corners[k] for k in legs]):
                return flown

    def _corners(self) -> list[Corner]:
        """Lists the route's corners without those on the ground. A submarine's begin at the surface."""
        corners, kinds = _corners_after_takeoff(self.route), [contact.kind for contact in self.route.contacts]
        landing = kinds.count(LegKind.LANDING) if self.returns else LegKind.LANDING in kinds
        corners = corners[: len(corners) - landing]
        if self.way_in:
            corners = _corners_after_takeoff(self.way_in)[:-1] + corners
        if self.model.vehicle == "sub":
            afloat = self.fitter.site.home - (0, 0, _DIVE_DEPTH)
            if math.dist(afloat, corners[0].base) < 0.5:
                del corners[0]
            corners.insert(0, Corner(afloat, Stop(tuple(afloat.tolist()))))
            for corner in corners:
                corner.base = np.minimum(corner.base, (math.inf, math.inf, afloat[2]))
        for row, corner in enumerate(corners):
            corner.row = row
        return corners

    def _fewer(self, corners: Sequence[Corner], count: float, tolerance: float) -> list[Corner]:
        """Thins the corners to a tolerance and a count, keeping the places of the request."""
        needed = {0, len(corners) - 1, *(row for row, corner in enumerate(corners) if corner.stop)}
        rows = thin(np.array([corner.base for corner in corners]), needed, count, tolerance)[0]
        kept = [Corner(corners[row].base, corners[row].stop, row) for row in rows]
        speed = min(self._limits.speed, self._top_speed)
        if self.fitter.altitude != "terrain":  # whose legs are not straight
            kept = without_crowded(kept, self.model.shortest_leg(speed))
        kept = split(kept, self.fitter.site, _SAG)
        return self._pace.split(kept) if self._pace and count == math.inf else kept

    @property
    def _pace(self) -> FlowPace | None:
        flow, model = self.route.flow, self.model.with_values(**self._excess_rates)
        return FlowPace(flow, self._limits.speed, model, self.fitter.site.home) if flow else None

    @property
    def _excess_rates(self) -> dict[str, float]:
        return excess_rates(self.model, self._limits) if self.route.vehicle else {}

    def _speeds(self, corners: Sequence[Corner]) -> list[float]:
        """Returns the speed over the ground of the leg to each corner."""

        def written(k: int, most: float) -> float:
            return self._speed(corners[max(k - 1, 0)], corners[k], most)

        allowed = self._pace.speeds(corners, written) if self._pace else [self._limits.speed] * len(corners)
        return [written(k, most) for k, most in enumerate(allowed)]

    def _drafts(self, corners: list[Corner]) -> list[DraftItem]:
        """Lists the mission's items for these corners."""
        first = self.way_in or self.route
        leaves_sideways = sum(contact.kind is LegKind.TAKEOFF for contact in first.contacts) > 1
        top = first.points[1] if leaves_sideways else corners[0].point
        drafts = [self._at(Command.TAKEOFF, top)] if self.takes_off else []
        speed, on_line, fastest = None, math.inf, math.inf
        for k, (corner, allowed) in enumerate(zip(corners, self._speeds(corners), strict=True)):
            if k == 1:  # not sooner: one QGroundControl drops the row after a take-off
                drafts += self._settings()
            if on_line < math.inf or math.dist(corners[k - 1].base, corner.base) > _SHORT_LEG * fastest:
                fastest = on_line
            if k and (wanted := min(allowed, fastest)) != speed:
                drafts.append(speed_item(SpeedKind.GROUND, speed := wanted))
            on_line = corner.stop.max_speed if corner.stop else on_line
            drafts += self._waypoint(corners, k)
        if self.returns:
            drafts.append(DraftItem(MissionItem(Command.RETURN)))
        elif any(contact.kind is LegKind.LANDING for contact in self.route.contacts):
            drafts.append(self._at(Command.LAND, self.route.points[-1]))
        drafts = with_aims(with_actions(drafts, corners, self.route, self.model), corners, self.route, self.fitter)
        if not (rates := self._excess_rates):
            return drafts
        is_filmed = self.route.trajectory and self.route.trajectory.facing.aims  # and so must keep to its path
        widths = [0 if is_filmed else (tolerance or math.inf) / 2 for tolerance in line_tolerances(corners)]
        return RateLimiter(self.fitter, self.model, rates).limited(drafts, widths)

    @property
    def _top_speed(self) -> float:
        """The greatest speed at which the flight's error fits in the user's spare."""
        if self.spare is None:
            return math.inf
        tracking = self.model.tracking
        speed = (self.spare - self.model.error_at(0) - self.model.least_acceptance / 2) / tracking.error_by_speed
        return math.inf if speed >= tracking.top_airspeed else max(math.floor(100 * speed) / 100 - 0.01, SLOWEST)

    def _at(self, command: Command, point: Floats) -> DraftItem:
        return DraftItem(MissionItem(command, params=(0, 0, 0, self.model.autopilot.unset_yaw)), point)

    @property
    def _limits(self) -> Limits:
        return self.route.vehicle.limits if self.route.vehicle else Limits(self.model.values["speed"])

    def _allowed_speed(self, before: Corner, corner: Corner, most: float) -> float:
        """Returns the most that the vehicle makes, or a waypoint's lower speed, which holds on the legs beside it."""
        start = self.route.internal.stops[0]
        given = [speed_at(end.stop) for end in (before, corner) if end.stop and end.stop != start]
        return min([*filter(None, given), most])

    def _speed(self, before: Corner, corner: Corner, most: float) -> float:
        """Returns a leg's speed over the ground, in plan view."""
        limits, leg = self._limits, corner.point - before.point
        level = max(math.hypot(*leg[:2]), 1e-9) / max(math.hypot(*leg), 1e-9)
        speed = min(self._allowed_speed(before, corner, most), self._top_speed * level) * corner.pace
        return max(round(speed, 2), min(SLOWEST, limits.speed))

    def _settings(self) -> Iterator[DraftItem]:
        """Yields the items that hold for the whole flight: the rates of climb and descent."""
        vehicle, values = self.route.vehicle, self.model.values
        if vehicle and self.model.takes_climb_rates:
            most = min(vehicle.limits.speed, self._top_speed)
            yield speed_item(SpeedKind.CLIMB, float(min(vehicle.limits.climb or values["climb"], most)))
            yield speed_item(SpeedKind.DESCENT, float(min(vehicle.limits.descent or values["descent"], most)))

    def _waypoint(self, corners: Sequence[Corner], k: int) -> Iterator[DraftItem]:
        """Yields the waypoint for corner `k`, after any item that turns to its heading."""
        corner, model, trajectory = corners[k], self.model, self.route.trajectory
        stop = corner.stop or Stop((0, 0, 0))
        is_start = corner.stop is self.route.internal.stops[0] if self.way_in else k == 0 and not self.takes_off
        is_arrival = is_start and not speed_at(stop)  # the route begins at rest
        is_aside = k == 0 and self.takes_off and not self.fitter.site.is_home(corner.point)  # it turns from a wall
        halts = corner.halts or is_arrival or is_aside or k == len(corners) - 1
        hold = stop.hold or (STOP_SECONDS if halts else 0.0)
        if hold > _LONGEST_HOLD:
            raise InputError(f"a mission's hold is at most {_LONGEST_HOLD} s, not {hold:g}")
        heading = trajectory.facing.heading if trajectory and stop.facing_deg is None else stop.facing_deg
        yaw = model.autopilot.unset_yaw
        if heading is not None:
            yaw = round(self.fitter.site.earth.true_heading(corner.point, heading), 2) % 360
            if k and model.heading_command == Command.YAW:  # it is forgotten at each waypoint
                rate = getattr(self.route.vehicle, "max_yaw_rate_deg", 0)
                yield DraftItem(MissionItem(Command.YAW, params=(yaw, rate, 0, 0)))
        is_exact = hold or self.spare is not None or corner.stop
        acceptance = model.least_acceptance if is_exact else model.usual_acceptance
        is_bend = not (hold or stop.actions) and self.spare is None  # on a `Line` it then need not slow so much
        if is_bend and stop.tolerance:
            acceptance = min(max(stop.tolerance, acceptance), model.usual_acceptance)
        params = math.ceil(hold) if model.holds_whole_seconds else hold, acceptance, 0, yaw
        yield DraftItem(MissionItem(Command.WAYPOINT, params=params), corner.point, k)


def _corners_after_takeoff(route: Route) -> list[Corner]:
    stops, corners = list(route.internal.stops), list[Corner]()
    for point in route.points:
        met = []
        while stops and math.dist(stops[0].place, point) < 1e-6:
            met.append(Corner(point, stops.pop(0)))
        corners += met or [Corner(point)]
    return corners[sum(contact.kind is LegKind.TAKEOFF for contact in route.contacts) :]
