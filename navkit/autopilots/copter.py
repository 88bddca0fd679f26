"""How ArduCopter, ArduSub and PX4 fly a vehicle that can hover: a mission's steps as the moves of its kernel."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from navkit._core.flight import flight
from navkit._utils.validate import Floats, Triple
from navkit.autopilots.flight import MAX_SECONDS, Flight, Pad, flight_of
from navkit.autopilots.mission import Command
from navkit.autopilots.parameters import Parameter, Table
from navkit.autopilots.steps import NotModelledError, Speeds, Step
from navkit.errors import InputError
from navkit.geometry.arcs import arc_cubics

_CM = 0.01
_WAYPOINT_NAVIGATION = {
    "speed": Parameter(10, {"WP_SPD": 1, "WPNAV_SPEED": _CM}),
    "climb": Parameter(2.5, {"WP_SPD_UP": 1, "WPNAV_SPEED_UP": _CM}),
    "descent": Parameter(1.5, {"WP_SPD_DN": 1, "WPNAV_SPEED_DN": _CM}),
    "accel": Parameter(2.5, {"WP_ACC": 1, "WPNAV_ACCEL": _CM}, 0.1, 10),
    "vertical_accel": Parameter(1, {"WP_ACC_Z": 1, "WPNAV_ACCEL_Z": _CM}, 0.1, 10),
    "corner_accel": Parameter(0, {"WP_ACC_CNR": 1, "WPNAV_ACCEL_C": _CM}, 0),  # 0 is twice `accel`
    "jerk": Parameter(1, {"WP_JERK": 1, "WPNAV_JERK": 1}, 0.1),
    "radius": Parameter(2, {"WP_RADIUS_M": 1, "WPNAV_RADIUS": _CM}),
    "response": Parameter(0.15, {"ATC_INPUT_TC": 1}, 0, 1),
    "lean": Parameter(30, {"ATC_ANGLE_MAX": 1, "ANGLE_MAX": 0.01}, 5, 80),
    "circle_radius": Parameter(10, {"CIRCLE_RADIUS_M": 1, "CIRCLE_RADIUS": _CM}, 0, 2000),
    "circle_rate": Parameter(20, {"CIRCLE_RATE": 1}, -90, 90),
}
PARAMETERS: dict[str, Table] = {
    "ardupilot": {
        **_WAYPOINT_NAVIGATION,
        "return_height": Parameter(15, {"RTL_ALT_M": 1, "RTL_ALT": _CM}, 0, 8000),
        "return_speed": Parameter(0, {"RTL_SPEED_MS": 1, "RTL_SPEED": _CM}, 0),
        "return_climb": Parameter(0, {"RTL_CLIMB_MIN_M": 1, "RTL_CLIMB_MIN": _CM}, 0),
        "return_cone": Parameter(3, {"RTL_CONE_SLOPE": 1}, 0),
        "return_wait": Parameter(5, {"RTL_LOIT_TIME": 0.001}, 0),
        "return_over_terrain": Parameter(0, {"RTL_ALT_TYPE": 1}, 0, 1),
        "is_fenced": Parameter(0, {"FENCE_ENABLE": 1}, 0, 1),
        "fence_kinds": Parameter(7, {"FENCE_TYPE": 1}, 0, 255),  # the lowest bit is the ceiling
        "fence_top": Parameter(100, {"FENCE_ALT_MAX": 1}, 0, 10_000),
        "fence_margin": Parameter(2, {"FENCE_MARGIN": 1}, 0),
        "land_speed": Parameter(0.5, {"LAND_SPD_MS": 1, "LAND_SPEED": _CM}),
        "land_height": Parameter(10, {"LAND_ALT_LOW_M": 1, "LAND_ALT_LOW": _CM}, 0),
    },
    "px4": {
        "speed": Parameter(5, {"MPC_XY_CRUISE": 1}),
        "top_speed": Parameter(12, {"MPC_XY_VEL_MAX": 1}),
        "climb": Parameter(3, {"MPC_Z_V_AUTO_UP": 1}),
        "descent": Parameter(1.5, {"MPC_Z_V_AUTO_DN": 1}),
        "accel": Parameter(3, {"MPC_ACC_HOR": 1}, 0.1, 15),
        "vertical_accel": Parameter(3, {"MPC_ACC_DOWN_MAX": 1}, 0.1, 15),
        "jerk": Parameter(4, {"MPC_JERK_AUTO": 1}, 0.1),
        "radius": Parameter(2, {"NAV_ACC_RAD": 1}, most=200),
        "lean": Parameter(45, {"MPC_TILTMAX_AIR": 1}, 5, 89),
        "return_height": Parameter(30, {"RTL_RETURN_ALT": 1}, 0, 8000),
        "return_wait": Parameter(0, {"RTL_LAND_DELAY": 1}, -1, 300),  # -1 never lands
        "return_cone": Parameter(45, {"RTL_CONE_ANG": 1}, 0, 90),
        "cone_radius": Parameter(10, {"RTL_MIN_DIST": 1}, 0),
        "land_speed": Parameter(0.7, {"MPC_LAND_SPEED": 1}),
        "land_height": Parameter(5, {"MPC_LAND_ALT2": 1}, 0),
    },
}
SUB_PARAMETERS: Table = _WAYPOINT_NAVIGATION | {"speed": _WAYPOINT_NAVIGATION["speed"]._replace(stock=1)}

FLIES_ON = -1.0  # in place of a hold
_SPOOL_SECONDS, _DISARM_SECONDS = 3.5, 1.5
_LEAST_TAKEOFF = 1.0  # metres
_ARCS = 16  # cubics in a circle
_LONGEST_TANGENTS = 4  # times its chord, of a spline's two together


class Airframe(NamedTuple):
    """What the logs show, beyond the parameters. The errors are explained in the kernel's `Model`."""

    top_airspeed: float  # m/s, at a lean of 30 degrees
    lag: float
    least_error: float
    error_by_speed: float
    error_by_wind: float

    def error_at(self, speed: float, wind: Triple) -> float:
        """On straight legs, once it is under way."""
        by_speed = self.error_by_speed * min(speed, self.top_airspeed)
        return self.least_error + by_speed + self.error_by_wind * math.hypot(*wind)


_AIRFRAMES = {
    ("ardupilot", "copter"): Airframe(9.9, 0.2, 0.45, 0.08, 0.025),
    ("px4", "copter"): Airframe(9.9, 0.2, 0.7, 0.09, 0.03),
    ("ardupilot", "sub"): Airframe(1.5, 0, 0.6, 0.15, 0.3),
}


def airframe_of(autopilot: str, vehicle: str, values: Mapping[str, float]) -> Airframe:
    """A tuning that is brisker than stock is followed less closely."""
    airframe, table = _AIRFRAMES[autopilot, vehicle], PARAMETERS[autopilot]
    briskness = max(1, values["accel"] / table["accel"].stock, math.sqrt(values["jerk"] / table["jerk"].stock))
    return airframe._replace(error_by_speed=airframe.error_by_speed * briskness)


def fly(
    steps: Sequence[Step],
    autopilot: str,
    vehicle: str,
    values: Mapping[str, float],
    wind: Triple,
    ground: Callable[[Floats], float],
) -> Flight:
    """`ground` gives the height at which a landing from a point ends."""
    airframe = airframe_of(autopilot, vehicle, values)
    top = airframe.top_airspeed * math.sqrt(math.tan(math.radians(values["lean"])) / math.tan(math.radians(30)))
    if (flow := math.hypot(*wind[:2])) >= top:
        lean = "MPC_TILTMAX_AIR" if autopilot == "px4" else "ANGLE_MAX"
        raise InputError(
            f"wind is {flow:.3g} m/s, and the modelled {vehicle} makes no more than {top:.3g} m/s at its steepest "
            f"lean: if yours leans more, give its {lean} in parameters"
        )
    moves = _Moves(autopilot == "px4", vehicle == "sub", values, ground)
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        try:
            moves.add(step, following)
        except InputError as error:
            raise NotModelledError(step.item, str(error)) from None
    settings = {
        **airframe._asdict(),
        **{name: values[name] for name in ("accel", "vertical_accel", "jerk")},
        "corner_accel": values.get("corner_accel") or 2 * values["accel"],
        "top_airspeed": top,
        "softening": max(2 * values.get("response", 0.15), 0.1),
    }
    log = flight.fly_copter(np.array(moves.rows), settings, wind, MAX_SECONDS)
    return flight_of(np.frombuffer(log).reshape(-1, 6), tuple(moves.pads))


def return_levels(autopilot: str, values: Mapping[str, float], starts: Floats) -> Floats:
    """The height above home at which a return from each start is flown. Near home it climbs less."""
    away, heights = np.hypot(starts[..., 0], starts[..., 1]), starts[..., 2]
    wanted, cone = np.full(away.shape, values["return_height"]), values["return_cone"]
    if autopilot == "px4" and cone:
        within = np.maximum(away / math.tan(math.radians(min(max(cone, 1), 89))), 2 * values["radius"])
        limits = np.select([away <= values["radius"], away <= values["cone_radius"]], [2 * away, within], math.inf)
        wanted = np.minimum(wanted, limits)
    elif autopilot == "ardupilot":
        wanted = np.maximum(
            np.minimum(wanted, cone * away) if cone >= 0.5 else wanted, heights + values["return_climb"]
        )
        if values["is_fenced"] and int(values["fence_kinds"]) & 1:
            wanted = np.minimum(wanted, values["fence_top"] - values["fence_margin"])
    levels: Floats = np.maximum(heights, wanted)
    return levels


class _Moves:
    """Gathers the rows of the kernel's table."""

    def __init__(self, is_px4: bool, is_sub: bool, values: Mapping[str, float], ground: Callable[[Floats], float]):
        self.rows: list[list[float]] = []
        self._is_px4, self._is_sub, self._values, self._ground = is_px4, is_sub, values, ground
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
            self._wait()
        elif command == Command.LAND:
            self._land()
        elif command == Command.RETURN:
            self._return()
        else:
            goal = _known(_kept(step.point, self._place))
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
        values = self._values
        level = min(speeds.level or values["speed"], values.get("top_speed", math.inf))
        return Speeds(level, speeds.climb or values["climb"], speeds.descent or values["descent"])

    def _go(self, goal: Floats, following: Step | None) -> None:
        step = self._step
        hold = max(step.params[0], 0) if step.command != Command.LOITER_FOREVER else 0
        hold = hold if self._is_px4 else math.floor(hold)
        onward = (Command.WAYPOINT, Command.SPLINE, Command.LOITER_FOREVER, Command.LOITER_TIME)
        may_fly_on = step.command in (Command.WAYPOINT, Command.SPLINE) and not hold
        if following is None or following.command not in onward or not may_fly_on:
            tangent = np.zeros(3)
        else:
            is_spline = following.command == Command.SPLINE
            hold, tangent = FLIES_ON, _kept(following.point, goal) - (self._place if is_spline else goal)
        if step.command != Command.SPLINE:
            chord = goal - self._place
            self._straight(goal, hold)
            self._tangent = chord * (hold == FLIES_ON)
        elif self._is_px4:
            raise InputError("PX4 has no spline waypoints: make it a plain one")
        else:
            tangents = np.array([self._tangent, tangent])
            excess = np.linalg.norm(tangents, axis=1).sum() / max(
                _LONGEST_TANGENTS * math.dist(self._place, goal), 1e-9
            )
            first, last = tangents / max(excess, 1) / 3
            self._add([self._place, self._place + first, goal - last, goal], True, hold, self._speeds)
            self._tangent = tangent

    def _take_off(self) -> None:
        if not self.rows:
            self._place, self._is_landed = np.zeros(3), True
        goal = _kept(self._step.point, self._place)
        self._climb(goal[2])
        if self._is_px4:  # ArduCopter ignores the item's position
            self._straight(np.append(goal[:2], self._place[2]))

    def _climb(self, height: float) -> None:
        if self._is_landed:
            self.pads.append(Pad(self._step.item, self._place))
            self._straight(self._place, _SPOOL_SECONDS)
            height, self._is_landed = max(self._place[2] + _LEAST_TAKEOFF, height), False
        self._straight(np.append(self._place[:2], max(self._place[2], height)))

    def _wait(self) -> None:
        if self._step.params[0] < 0:
            raise InputError("it waits for a time of day: give it a number of seconds")
        if self.rows:
            self._straight(self._place, self._step.params[0])

    def _land(self) -> None:
        """The item's own altitude does not count. A submarine surfaces."""
        if not self._is_landed:
            self._straight(np.append(_kept(self._step.point, _known(self._place))[:2], self._place[2]))
            self._descend()

    def _descend(self) -> None:
        x, y, z = self._place.tolist()
        if self._is_sub:
            self._straight(np.array([x, y, 0]))
            return
        ground = min(self._ground(self._place), z)
        self._straight(np.array([x, y, min(ground + self._values["land_height"], z)]), FLIES_ON)
        self._speeds = self._speeds._replace(descent=self._values["land_speed"])
        self._straight(np.array([x, y, ground]), _DISARM_SECONDS)
        self.pads.append(Pad(self._step.item, self._place))
        self._is_landed = True

    def _return(self) -> None:
        if self._is_sub:
            _known(self._place)
            self._straight(np.zeros(3))
        elif self._values.get("return_over_terrain"):
            raise InputError("a return above terrain is not modelled: set RTL_ALT_TYPE to 0")
        elif not self._is_landed:
            level = float(return_levels("px4" if self._is_px4 else "ardupilot", self._values, _known(self._place)))
            self._speeds = self._limited(Speeds(self._values.get("return_speed", 0)))
            self._straight(np.append(self._place[:2], level))
            self._straight(np.array([0, 0, level]), max(self._values["return_wait"], 0))
            self._descend()

    def _orbit(self, centre: Floats) -> None:
        """It joins the circle at its nearest point, and leaves it where its turns end."""
        if self._is_px4:
            raise InputError("PX4 has no item that counts turns")
        turns, signed = abs(self._step.params[0]), self._step.params[2]
        radius = (math.floor(abs(signed)) if abs(signed) < 256 else 10 * min(abs(signed) // 10, 255)) or self._values[
            "circle_radius"
        ]
        if math.dist(self._place[:2], centre[:2]) < 1:
            raise InputError("it is not known where the vehicle joins its circle: put a waypoint on the circle first")
        turns = min(turns, 255) if turns < 1 else min(math.floor(turns), 255)
        swept = -math.copysign(math.tau * turns, signed)
        start, count = math.atan2(*(self._place - centre)[1::-1]), math.ceil(_ARCS * turns)
        arcs = arc_cubics(centre, radius, start, swept, max(count, 1))
        self._straight(arcs[0, 0])
        speed = min(self._speeds.level, max(math.radians(abs(self._values["circle_rate"])) * radius, 0.01))
        for i in range(count):
            self._add(list(arcs[i]), True, FLIES_ON * (i < count - 1), self._speeds._replace(level=speed))

    def _straight(self, goal: Floats, hold: float = 0) -> None:
        self._add([self._place, self._place, goal, goal], False, hold, self._speeds)

    def _add(self, controls: Sequence[Floats], is_curve: bool, hold: float, speeds: Speeds) -> None:
        cut, doubt = self._values["radius"], 0.0
        if self._is_px4 and self._step.command == Command.WAYPOINT:  # it turns anywhere within the acceptance radius
            cut = doubt = (max(self._step.params[1], 0) or cut) / 2
        states = is_curve, self._is_landed or hold == _DISARM_SECONDS
        self.rows.append([*np.ravel(controls).tolist(), *states, *speeds, hold, cut, doubt, self._step.item])
        self._place, self._tangent = controls[3], np.zeros(3)


def _kept(point: Triple, place: Floats) -> Floats:
    return np.where(np.isnan(point), place, point)


def _known(place: Floats) -> Floats:
    if np.isnan(place).any():
        raise InputError("it depends on where the vehicle is, which no earlier item tells")
    return place
