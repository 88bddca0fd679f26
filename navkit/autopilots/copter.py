"""How a vehicle that can hover flies a mission: its steps become the moves of the flight kernel.

Each leg is a jerk-limited move from rest to rest. Without a hold the next move starts early, which cuts the corner by
up to the waypoint radius. A spline is a cubic through the waypoints, with a wider error. A take-off goes straight up,
and a landing flies level to its position and then straight down. A return climbs to the return height if it is lower,
though less near home, and then flies level and descends.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple, get_args

import numpy as np

from navkit._core.flight import flight
from navkit._utils.arcs import arc_cubics
from navkit._utils.validate import Floats, Triple
from navkit.autopilots.autopilot import Failsafe, FlightModel, LandingHeight
from navkit.autopilots.flight import MAX_SECONDS, Flight, NotModelledError, Pad, Speeds, Step, flight_of
from navkit.autopilots.mission import Command
from navkit.errors import InputError

_FLIES_ON = -1.0  # in place of a hold
_SPOOL_SECONDS, _DISARM_SECONDS = 3.5, 1.5
_LEAST_TAKEOFF = 1.0  # metres
_ARCS = 16  # cubics in a circle
_LONGEST_TANGENTS = 4  # times its chord, of a spline's two together


class Tracking(NamedTuple):
    """How closely the vehicle follows its target. The kernel's `Model` explains the errors."""

    top_airspeed: float  # m/s, at a lean of 30 degrees
    lag: float
    least_error: float
    error_by_speed: float
    error_by_wind: float


class CopterModel(FlightModel):
    """The flight of a multirotor or a submarine, whose target moves along S-curves and splines."""

    vehicle, failsafes, extra_commands = "copter", get_args(Failsafe), frozenset({Command.TAKEOFF, Command.SPLINE})
    stock_tracking: ClassVar[Tracking]
    lean_parameter: ClassVar[str]  # the name under which users know the steepest lean
    holds_whole_seconds = False
    takes_climb_rates = False  # from a mission; if not, from its parameters alone
    least_pacing_speed = 0.2  # the least level m/s by which a leg's climb or descent is slowed too
    flies_to_takeoff_place = False  # after the climb; if not, it ignores the item's position
    least_acceptance, usual_acceptance = 0.0, 0.0  # the radii to write in waypoints; 0 if it ignores them
    heading_command = Command.WAYPOINT  # the item that sets a heading

    @abstractmethod
    def return_levels(self, away: Floats, heights: Floats) -> Floats:
        """Returns the height of a return that starts so far from home and so high above it. Near home it is lower."""

    @property
    def other_returns(self) -> list[CopterModel]:
        """The models of the other ways in which it may return, which must be clear too."""
        return []

    @property
    def tracking(self) -> Tracking:
        """The tracking with these parameters. A tuning that is brisker than stock is followed less closely."""
        accel, jerk = (self.values[key] / self.parameters[key].stock for key in ("accel", "jerk"))
        stock = self.stock_tracking
        return stock._replace(error_by_speed=stock.error_by_speed * max(1, accel, math.sqrt(jerk)))

    @property
    def top_airspeed(self) -> float:
        """At its steepest lean."""
        lean = math.tan(math.radians(self.values["lean"])) / math.tan(math.radians(30))
        return self.tracking.top_airspeed * math.sqrt(lean)

    def error_at(self, speed: float) -> float:
        """Returns the error on straight legs, once the vehicle is under way."""
        tracking = self.tracking
        by_speed = tracking.error_by_speed * min(speed, tracking.top_airspeed)
        return tracking.least_error + by_speed + tracking.error_by_wind * math.hypot(*self.wind)

    def shortest_leg(self, speed: float) -> float:
        """Returns the metres that a leg needs for a speed. Each is planned from rest to rest, even at speed."""
        accel, jerk = self.values["accel"], self.values["jerk"]
        peak = min(accel, math.sqrt(speed * jerk))
        return speed * (speed / peak + peak / jerk + self._softening)

    @property
    def _softening(self) -> float:
        return max(2 * self.values.get("response", 0.15), 0.1)

    def fly(self, steps: Sequence[Step], home_altitude: float, ground: LandingHeight) -> tuple[Flight, list[Pad]]:
        values, tracking, top = self.values, self.tracking, self.top_airspeed
        if (flow := math.hypot(*self.wind[:2])) >= top:
            raise InputError(
                f"wind is {flow:.3g} m/s, and the modelled {self.vehicle} makes no more than {top:.3g} m/s at its "
                f"steepest lean: if yours leans more, give its {self.lean_parameter} in parameters"
            )
        moves = _Moves(self, ground)
        for step, following in zip(steps, [*steps[1:], None], strict=True):
            moves.add(step, following)
        settings = {
            **tracking._asdict(),
            **{name: values[name] for name in ("accel", "vertical_accel", "jerk")},
            "corner_accel": values.get("corner_accel") or 2 * values["accel"],
            "top_airspeed": top,
            "softening": self._softening,
        }
        log = flight.fly_copter(np.array(moves.rows), settings, self.winds, math.hypot(*self.wind), MAX_SECONDS)
        return flight_of(np.frombuffer(log).reshape(-1, 6)), moves.pads


class _Moves:
    """Gathers the rows of the kernel's table."""

    def __init__(self, model: CopterModel, ground: LandingHeight) -> None:
        self.rows: list[list[float]] = []
        self._model, self._values, self._ground = model, model.values, ground
        self.pads: list[Pad] = []
        self._place: Floats = np.full(3, np.nan)
        self._tangent: Floats = np.zeros(3)  # with which the last move ended, if it flies on
        self._is_landed = False

    def add(self, step: Step, following: Step | None) -> None:
        self._step, self._speeds = step, self._limited(step.speeds)
        command = step.command
        if command == Command.TAKEOFF:
            self._take_off()
        elif command == Command.DELAY:
            seconds = step.delay
            if self.rows:
                self._straight(self._place, seconds)
        elif command == Command.LAND:
            self._land()
        elif command == Command.RETURN:
            self._return()
        else:
            goal = self._known(_kept(step.point, self._place))
            if command in self._model.refused_commands:
                raise NotModelledError(step.item, self._model.refused_commands[command])
            if not self.rows:
                self._place = goal
            if self._is_landed:
                self._climb(goal[2])
            if command == Command.LOITER_TURNS:
                self._orbit(goal)
            elif command == Command.LOITER_TO_ALTITUDE:
                self._straight(np.append(goal[:2], self._place[2]))
                self._straight(goal)
            else:
                self._go(goal, following)

    def _limited(self, speeds: Speeds) -> Speeds:
        """Fills in the speeds that the mission leaves to the parameters, and caps them."""
        values = self._values
        level = min(speeds.level or values["speed"], values.get("top_speed", math.inf))
        return Speeds(level, speeds.climb or values["climb"], speeds.descent or values["descent"])

    def _known(self, place: Floats) -> Floats:
        if np.isnan(place).any():
            raise NotModelledError(self._step.item, "it depends on where the vehicle is, which no earlier item tells")
        return place

    def _go(self, goal: Floats, following: Step | None) -> None:
        """Flies a straight leg or a spline, and stops at its end unless the next item lets it fly on."""
        step = self._step
        hold = max(step.params[0], 0) if step.command != Command.LOITER_FOREVER else 0
        hold = math.floor(hold) if self._model.holds_whole_seconds else hold
        onward = (Command.WAYPOINT, Command.SPLINE, Command.LOITER_FOREVER, Command.LOITER_TIME)
        may_fly_on = step.command in (Command.WAYPOINT, Command.SPLINE) and not hold
        if following is None or following.command not in onward or not may_fly_on:
            tangent = np.zeros(3)
        else:
            is_spline = following.command == Command.SPLINE
            hold, tangent = _FLIES_ON, _kept(following.point, goal) - (self._place if is_spline else goal)
        if step.command != Command.SPLINE:
            chord = goal - self._place
            self._straight(goal, hold)
            if hold == _FLIES_ON:
                self._tangent = chord
        else:
            tangents = np.array([self._tangent, tangent])
            longest = max(_LONGEST_TANGENTS * math.dist(self._place, goal), 1e-9)
            first, last = tangents / max(np.linalg.norm(tangents, axis=1).sum() / longest, 1) / 3
            self._add([self._place, self._place + first, goal - last, goal], True, hold, self._speeds)
            self._tangent = tangent

    def _take_off(self) -> None:
        if not self.rows:
            self._place, self._is_landed = np.zeros(3), True
        goal = _kept(self._step.point, self._place)
        self._climb(goal[2])
        if self._model.flies_to_takeoff_place:
            self._straight(np.append(goal[:2], self._place[2]))

    def _climb(self, height: float) -> None:
        """Climbs straight up, after spooling up if it is on the ground."""
        if self._is_landed:
            self.pads.append(Pad(self._step.item, self._place))
            self._straight(self._place, _SPOOL_SECONDS)
            height, self._is_landed = max(self._place[2] + _LEAST_TAKEOFF, height), False
        self._straight(np.append(self._place[:2], max(self._place[2], height)))

    def _land(self) -> None:
        """Flies level to the item's position and descends, whatever its altitude. A submarine surfaces."""
        if not self._is_landed:
            self._straight(np.append(_kept(self._step.point, self._known(self._place))[:2], self._place[2]))
            self._descend()

    def _descend(self) -> None:
        """Lands straight down, or surfaces."""
        x, y, z = self._place.tolist()
        if self._model.vehicle == "sub":
            self._straight(np.array([x, y, 0]))
            return
        ground = min(self._ground(self._place), z)
        self._straight(np.array([x, y, min(ground + self._values["land_height"], z)]), _FLIES_ON)
        self._speeds = self._speeds._replace(descent=self._values["land_speed"])
        self._straight(np.array([x, y, ground]), _DISARM_SECONDS)
        self.pads.append(Pad(self._step.item, self._place))
        self._is_landed = True

    def _return(self) -> None:
        if self._model.vehicle == "sub":
            self._known(self._place)
            self._straight(np.zeros(3))
        elif self._values.get("return_over_terrain"):
            raise NotModelledError(self._step.item, "a return above terrain is not modelled: set RTL_ALT_TYPE to 0")
        elif not self._is_landed:
            x, y, z = self._known(self._place)
            level = float(self._model.return_levels(np.hypot(x, y), z))
            self._speeds = self._limited(Speeds(self._values.get("return_speed", 0)))
            self._straight(np.append(self._place[:2], level))
            self._straight(np.array([0, 0, level]), max(self._values["return_wait"], 0))
            self._descend()

    def _orbit(self, centre: Floats) -> None:
        """Joins the circle at its nearest point, and leaves it where the turns end. Both numbers fit in a byte."""
        turns, signed = abs(self._step.params[0]), self._step.params[2]
        stored = math.floor(abs(signed)) if abs(signed) < 256 else 10 * min(abs(signed) // 10, 255)
        radius = stored or self._values["circle_radius"]
        if math.dist(self._place[:2], centre[:2]) < 1:
            reason = "it is not known where the vehicle joins its circle: put a waypoint on the circle first"
            raise NotModelledError(self._step.item, reason)
        turns = turns if turns < 1 else min(math.floor(turns), 255)
        swept = -math.copysign(math.tau * turns, signed)
        start, count = math.atan2(*(self._place - centre)[1::-1]), math.ceil(_ARCS * turns)
        arcs = arc_cubics(centre, radius, start, swept, max(count, 1))
        self._straight(arcs[0, 0])
        speed = min(self._speeds.level, max(math.radians(abs(self._values["circle_rate"])) * radius, 0.01))
        for i in range(count):
            self._add(list(arcs[i]), True, _FLIES_ON if i < count - 1 else 0, self._speeds._replace(level=speed))

    def _straight(self, goal: Floats, hold: float = 0) -> None:
        self._add([self._place, self._place, goal, goal], False, hold, self._speeds)

    def _add(self, controls: Sequence[Floats], is_curve: bool, hold: float, speeds: Speeds) -> None:
        """Adds a move along a cubic."""
        cut, cut_error = self._values["radius"], 0.0
        if self._model.least_acceptance and self._step.command == Command.WAYPOINT:  # it turns anywhere within that
            cut = cut_error = (max(self._step.params[1], 0) or cut) / 2
        states = is_curve, self._is_landed or hold == _DISARM_SECONDS
        self.rows.append([*np.ravel(controls).tolist(), *states, *speeds, hold, cut, cut_error, self._step.item])
        self._place, self._tangent = controls[3], np.zeros(3)


def _kept(point: Triple, place: Floats) -> Floats:
    """Fills in the coordinates that an item leaves as they are."""
    return np.where(np.isnan(point), place, point)
