"""A fixed wing's mission: long legs, single corners and loiters, with a landing or a loiter at its end.

An autopilot steers at its present leg alone, so it drifts far out of a turn that is written as a chain of chords.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.autopilots.autopilot import FlightModel
from navkit.autopilots.mission import Command, MissionItem, SpeedKind
from navkit.autopilots.plane import TURNING, thinness_at
from navkit.checking.findings import first_finding
from navkit.checking.flown import FlownMission
from navkit.errors import InputError
from navkit.missions.actions import with_actions
from navkit.missions.corners import Corner, CornerFitter, DraftItem, greatest_miss, speed_item, split
from navkit.missions.plane_legs import LegChooser
from navkit.missions.plane_lines import LineKeeper, check_rates
from navkit.missions.plane_slopes import Slopes
from navkit.motion.lines import has_lines
from navkit.motion.stops import Stop
from navkit.motion.vehicle import GRAVITY, is_stated
from navkit.planning import Route
from navkit.planning.failure import as_text
from navkit.planning.route import Basis
from navkit.vehicles import FixedWing

_MOST_ACCEPTANCE = 255  # metres: ArduPlane keeps it in a byte
_LAUNCH_PITCH = 15  # degrees
_CHAINS, _ROUNDS = 8, 8
_EXACT_CHAINS = 4  # after so many, places may be raised
_CHAINS_OFF_LINES, _MENDINGS = 1, 3
_BEND_REACH, _MORE_REACH = 0.72, 0.1  # of L1's reach before a line's bend, and more for each radian
_LEAST_BEND = 0.01  # radians
_REACH = 4.0  # seconds of flight by which a corner may move
_MISS = 1.25  # seconds of flight within which it should pass each place
_SAG = 0.5  # metres


class PlaneFitter(NamedTuple):
    """Fits a fixed wing's mission to a route."""

    route: Route
    vehicle: FixedWing
    fitter: CornerFitter
    lift: float = 0.0  # metres by which a place may be raised, for the slopes of the legs beside it

    @property
    def _slopes(self) -> Slopes:
        route, site = self.route, self.fitter.site
        assert route.trajectory is not None
        thinness = thinness_at(site.altitude + route.points[:, 2].max() - site.home[2])
        return Slopes(self.vehicle, route.flow, route.trajectory.duration, thinness)

    def fit(self, basis: Basis) -> FlownMission:
        """Returns the first chain of legs that can be made clear, with its error in any spare, or else the first."""
        check_rates(self.route, self._slopes, self.fitter)
        route, chooser = self.route, LegChooser(self.route, self._slopes, self.fitter, basis.rules)
        first, last = (_circles_at(route.internal.stops[end]) for end in (0, -1))
        tried, faults, off_lines = list[FlownMission](), list[Floats](), 0
        reach = _REACH * self.vehicle.airspeed
        clear: list[tuple[float, FlownMission]] = []  # but far from a place
        steep = None
        for done in range(_CHAINS):
            if not (chain := chooser.corners()):
                break
            corners = split([*first, *chain, *last], self.fitter.site, _SAG)
            flown = self._replace(lift=reach * (done >= _EXACT_CHAINS))._fitted(corners)
            if (steep := self._slopes.too_steep(flown)) is None:
                tried.append(flown)
            flights = self.fitter.flights(flown)
            if (off_lines := off_lines + any(flight.strays for flight in flights)) > _CHAINS_OFF_LINES:
                check_rates(route, self._slopes, self.fitter, [stray.point for stray in flown.strays])
                break
            if steep is not None:
                chooser.avoid(steep)
                continue
            findings = ((flight, first_finding(flight, self.fitter.obstacles)) for flight in flights)
            fault = next((flight.points[finding.row] for flight, finding in findings if finding), None)
            if fault is not None:
                # Each try along lines takes seconds, and they leave little choice where a second one fails too.
                if has_lines(route.internal.stops) and any(math.dist(fault, each) < reach for each in faults):
                    break
                faults.append(fault)
                chooser.avoid(fault)
            elif basis.spare is not None and flown.flight.error.max() > basis.spare:
                chooser.avoid(flown.points[flown.flight.error.argmax()])
            elif (miss := greatest_miss(route, flown))[0] > _MISS * self.vehicle.airspeed:
                clear.append((miss[0], flown))
                chooser.avoid(miss[1])
            else:
                return flown
        if not tried and steep is not None:
            raise InputError(
                f"no mission is written. Near {as_text(steep.round(2).tolist())} there is no room for straight legs "
                f"or a loiter that keep to {Argument('max_climb_deg', is_noun=True)} and "
                f"{Argument('max_descent_deg', is_noun=True)}: bring the places there nearer in height"
            )
        if not tried:
            raise InputError(
                "a plane's mission must end in a landing or a loiter, and no circle near the goal is proved clear: "
                "move the goal, or plan to a Loiter or a Runway"
            )
        return min(clear, key=lambda pair: pair[0])[1] if clear else tried[0]

    def _fitted(self, corners: list[Corner]) -> FlownMission:
        """Holds the flight to its lines and pushes it clear, and does both again if the one undid the other."""
        speed = self.vehicle.airspeed
        keeper = LineKeeper(self.fitter, self._drafts, self._acceptance, self._slopes)
        for _ in range(_MENDINGS):
            is_kept = keeper.keep(corners)
            flown = self.fitter.pushed(corners, self._drafts, _ROUNDS, _REACH * speed, 2 * _REACH * speed)
            if not (is_kept and any(each.strays for each in self.fitter.flights(flown))):
                break
        return flown

    def _drafts(self, corners: list[Corner]) -> list[DraftItem]:
        """Lists the mission's items for these corners, after easing any leg that their last move left too steep."""
        self._slopes.ease(corners, self.lift)
        first, last = self.route.internal.stops[0].runway, self.route.internal.stops[-1].runway
        speed = speed_item(SpeedKind.AIR, float(self.vehicle.airspeed))
        no_yaw = self.fitter.model.autopilot.unset_yaw
        drafts = []
        if first:  # the speed comes twice, since one QGroundControl drops the row after a take-off
            takeoff = MissionItem(Command.TAKEOFF, params=(_LAUNCH_PITCH, 0, 0, no_yaw))
            drafts += [DraftItem(takeoff, corners[0].point), speed]
        for k, corner in enumerate(corners):
            radius = math.copysign(math.ceil(abs(corner.radius)), corner.radius)
            if not radius:
                item = MissionItem(Command.WAYPOINT, params=(0, self._acceptance(corners, k), 0, no_yaw))
            elif k < len(corners) - 1:  # it is left along the tangent to the next place
                item = MissionItem(Command.LOITER_TO_ALTITUDE, params=(1, radius, 0, 1))
            else:
                item = MissionItem(Command.LOITER_FOREVER, params=(0, 0, radius, no_yaw))
            drafts.append(DraftItem(item, corner.point, k))
            if k == 0:
                drafts.append(speed)
        if last:
            drafts.append(DraftItem(MissionItem(Command.LAND, params=(0, 0, 0, no_yaw)), np.array(last.place)))
        return with_actions(drafts, corners, self.route, self.fitter.model)

    def _acceptance(self, corners: Sequence[Corner], k: int) -> int:
        """Returns how far before corner `k` its turn should begin, so as neither to cut it much nor to overshoot."""
        least, corner = self.vehicle.airspeed / 2, corners[k]
        runway = corner.stop and corner.stop.runway
        if k == 0 or (k == len(corners) - 1 and not runway) or (k + 1 < len(corners) and corners[k + 1].radius):
            return math.ceil(least)
        after = corners[k + 1].point if k + 1 < len(corners) else np.array(runway and runway.place)
        arriving, leaving = (complex(*leg[:2]) for leg in (corner.point - corners[k - 1].point, after - corner.point))
        turn = abs(np.angle(leaving * arriving.conjugate()))
        if corner.stop and corner.stop.tolerance is not None:
            return min(math.ceil(self._before_bend(turn)), _MOST_ACCEPTANCE) if turn > _LEAST_BEND else 1
        if corner.stop and _ends_line(corners, k):
            return 1
        radius = 4 * self.vehicle.airspeed * min(math.sqrt(turn / (math.pi / 2)), 1)
        if corner.stop and not runway:  # a place of the request is to be passed closely
            radius = min(radius, self.vehicle.airspeed / max(math.sin(turn / 2), 1e-9))
        return min(math.ceil(max(min(radius, abs(arriving) / 2, abs(leaving) / 2), least)), _MOST_ACCEPTANCE)

    def _before_bend(self, turn: float) -> float:
        """Returns how far before a line's bend to turn, so as to cut it by as much as it overshoots."""
        model, speed = self.fitter.limited or self.fitter.model, self.vehicle.airspeed
        values = model.values
        reach = values["damping"] * values["period"] * speed / math.pi
        radius = speed**2 / (GRAVITY * TURNING * math.tan(math.radians(values["most_bank"])))
        return max(reach * (_BEND_REACH + _MORE_REACH * turn), radius * math.tan(min(turn, 2) / 2) + speed / 2)


def _ends_line(corners: Sequence[Corner], k: int) -> bool:
    before = next((stop for i in reversed(range(k)) if (stop := corners[i].stop)), None)
    return before is not None and before.tolerance is not None


def _circles_at(stop: Stop) -> list[Corner]:
    """Returns the corner of a stop's loiter, if it has one."""
    if (circle := stop.circle) is None:
        return []
    return [Corner(np.array(circle.centre), stop, radius=circle.radius if circle.clockwise else -circle.radius)]


def limited_model(model: FlightModel, vehicle: FixedWing) -> FlightModel | None:
    """Returns the model within the limits that the user stated for the vehicle, if any is tighter than stock."""
    limits, speed = {}, vehicle.airspeed
    if vehicle.turn_radius:
        limits["most_bank"] = math.degrees(math.atan(speed**2 / (GRAVITY * TURNING * vehicle.turn_radius)))
    elif is_stated(vehicle.max_bank_deg):
        limits["most_bank"] = vehicle.max_bank_deg
    if is_stated(vehicle.max_climb_deg):
        limits["climb"] = limits["sink"] = speed * math.sin(math.radians(vehicle.max_climb_deg))
    if vehicle.max_descent_deg:
        limits["sink"] = speed * math.sin(math.radians(vehicle.max_descent_deg))
    tighter = {name: limit for name, limit in limits.items() if name not in model.given and limit < model.values[name]}
    return model.with_values(**tighter) if tighter else None
