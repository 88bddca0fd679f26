"""ArduPilot: how ArduCopter, ArduSub and ArduPlane take a mission. The models are fitted to logs of release 4.6."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from navkit._core.flight.flight import ItemKind
from navkit._utils.validate import Floats
from navkit.autopilots.autopilot import Autopilot, Parameter
from navkit.autopilots.copter import CopterModel, Tracking
from navkit.autopilots.flight import NotModelledError, Speeds, Step
from navkit.autopilots.mission import Command, SpeedKind
from navkit.autopilots.plane import Leg, PlaneModel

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
_COPTER_PARAMETERS = {
    **_WAYPOINT_NAVIGATION,
    "return_height": Parameter(15, {"RTL_ALT_M": 1, "RTL_ALT": _CM}, 0, 8000),
    "return_speed": Parameter(0, {"RTL_SPEED_MS": 1, "RTL_SPEED": _CM}, 0),
    "return_climb": Parameter(0, {"RTL_CLIMB_MIN_M": 1, "RTL_CLIMB_MIN": _CM}, 0),
    "return_cone": Parameter(3, {"RTL_CONE_SLOPE": 1}, 0),
    "return_wait": Parameter(5, {"RTL_LOIT_TIME": 0.001}, 0),
    "return_over_terrain": Parameter(0, {"RTL_ALT_TYPE": 1}, 0, 1),
    "is_fenced": Parameter(0, {"FENCE_ENABLE": 1}, 0, 1),
    "fence_kinds": Parameter(7, {"FENCE_TYPE": 1}, 0, 255),  # 1 is the ceiling, and 2 the circle
    "fence_radius": Parameter(300, {"FENCE_RADIUS": 1}, 0),
    "fence_top": Parameter(100, {"FENCE_ALT_MAX": 1}, 0, 10_000),
    "fence_margin": Parameter(2, {"FENCE_MARGIN": 1}, 0),
    "land_speed": Parameter(0.5, {"LAND_SPD_MS": 1, "LAND_SPEED": _CM}),
    "land_height": Parameter(10, {"LAND_ALT_LOW_M": 1, "LAND_ALT_LOW": _CM}, 0),
}
_PLANE_PARAMETERS = {
    "airspeed": Parameter(12, {"AIRSPEED_CRUISE": 1, "TRIM_ARSPD_CM": 0.01}, 5),
    "least_airspeed": Parameter(9, {"AIRSPEED_MIN": 1, "ARSPD_FBW_MIN": 1}, 3),
    "most_airspeed": Parameter(100, {"AIRSPEED_MAX": 1, "ARSPD_FBW_MAX": 1}, 5),
    "landing_airspeed": Parameter(-1, {"TECS_LAND_ARSPD": 1}, -1),
    "period": Parameter(17, {"NAVL1_PERIOD": 1}, 5, 60),
    "damping": Parameter(0.75, {"NAVL1_DAMPING": 1}, 0.5, 1),
    "integrator": Parameter(0.02, {"NAVL1_XTRACK_I": 1}, 0, 0.1),
    "most_bank": Parameter(45, {"ROLL_LIMIT_DEG": 1, "LIM_ROLL_CD": 0.01}, 10, 90),
    "loiter_bank": Parameter(0, {"NAVL1_LIM_BANK": 1}, 0, 89),
    "most_pitch": Parameter(20, {"PTCH_LIM_MAX_DEG": 1, "LIM_PITCH_MAX": 0.01}, 5, 90),
    "acceptance": Parameter(90, {"WP_RADIUS": 1}, 0, 32767),
    "most_acceptance": Parameter(0, {"WP_MAX_RADIUS": 1}, 0, 0),  # with one, a waypoint may be circled forever
    "loiter_radius": Parameter(60, {"WP_LOITER_RAD": 1}, -32767, 32767),
    "climb": Parameter(5, {"TECS_CLMB_MAX": 1}, 0.1, 20),
    "sink": Parameter(5, {"TECS_SINK_MAX": 1}, 0.1, 20),
    "height_lag": Parameter(3, {"TECS_HDEM_TCONST": 1}, 1, 5),
    "least_ramp": Parameter(15, {"ALT_SLOPE_MIN": 1, "GLIDE_SLOPE_MIN": 1}, 0, 1000),
    "ramp_excess": Parameter(5, {"ALT_SLOPE_MAXHGT": 1, "GLIDE_SLOPE_THR": 1}, 0),
    "flare_height": Parameter(3, {"LAND_FLARE_ALT": 1}, 0, 30),
    "flare_seconds": Parameter(2, {"LAND_FLARE_SEC": 1}, 0, 10),
    "touchdown_sink": Parameter(0.25, {"TECS_LAND_SINK": 1}, 0.01, 2),
    "return_height": Parameter(100, {"RTL_ALTITUDE": 1, "ALT_HOLD_RTL": 0.01}, -1, 10_000),
    "return_radius": Parameter(0, {"RTL_RADIUS": 1}, -32767, 32767),
    "switch_share": Parameter(0.0, {}),
    "height_acceptance": Parameter(math.inf, {}),
    "is_px4": Parameter(False, {}),  # the kernel steers by L1 guidance
}


class ArduCopter(CopterModel):
    parameters = _COPTER_PARAMETERS
    return_parameter, lean_parameter = "RTL_ALT", "ANGLE_MAX"
    failsafe_parameter, covered_actions = "FS_THR_ENABLE", (0, 1, 2, 4)  # off, return, continue, retrace or else return
    stock_tracking = Tracking(9.9, 0.2, 0.45, 0.08, 0.025)
    restores_speed = False
    holds_whole_seconds = takes_climb_rates = True
    heading_command = Command.YAW

    def changed_speeds(self, speeds: Speeds, item: int, kind: float, speed: float) -> Speeds:
        if self.takes_climb_rates and kind == SpeedKind.CLIMB:
            return speeds._replace(climb=speed)
        if self.takes_climb_rates and kind == SpeedKind.DESCENT:
            return speeds._replace(descent=speed)
        return speeds._replace(level=speed)

    def return_levels(self, away: Floats, heights: Floats) -> Floats:
        values, cone = self.values, self.values["return_cone"]
        wanted = np.minimum(values["return_height"], cone * away if cone >= 0.5 else math.inf)
        wanted = np.maximum(wanted, heights + values["return_climb"])
        if values["is_fenced"] and int(values["fence_kinds"]) & 1:
            wanted = np.minimum(wanted, values["fence_top"] - values["fence_margin"])
        return np.maximum(heights, wanted)


class ArduSub(ArduCopter):
    vehicle, failsafes, extra_commands = "sub", ("hover", "land", "continue"), frozenset({Command.SPLINE})
    parameters = _WAYPOINT_NAVIGATION | {"speed": _WAYPOINT_NAVIGATION["speed"]._replace(stock=1)}
    failsafe_parameter = ""
    stock_tracking = Tracking(1.5, 0, 0.6, 0.15, 0.3)
    takes_climb_rates = False


class ArduPlane(PlaneModel):
    parameters = _PLANE_PARAMETERS
    return_parameter = "RTL_ALTITUDE"
    ending = Command.RETURN
    ignores_excess_speed = keeps_launch_heading = widens_loiters = True

    def changed_speeds(self, speeds: Speeds, item: int, kind: float, speed: float) -> Speeds:
        if kind != SpeedKind.AIR:
            raise NotModelledError(item, "it sets ArduPlane's least ground speed: set an airspeed")
        return speeds._replace(level=speed)

    def waypoint_leg(self, leg: Leg, step: Step) -> Leg:
        return leg._replace(radius=_byte(step.params[1]), amount=_byte(step.params[2]))

    def climb_out(self, pitch_deg: float) -> tuple[float, float, float]:
        # The logs show that full throttle gives more than TECS ever asks for.
        return 1.2 * self.values["airspeed"], 1.8 * self.values["climb"], math.radians(pitch_deg)

    def approach_airspeed(self) -> float:
        return (self.values["least_airspeed"] + self.values["airspeed"]) / 2

    def loiter_leg(self, leg: Leg, step: Step) -> Leg:
        if leg.kind == ItemKind.LOITER_TIME:  # only its direction is stored
            return leg._replace(radius=0, amount=int(min(leg.amount, 65_535)))
        if leg.kind == ItemKind.LOITER_TURNS:  # in a byte each: radii over 255 m in tens, and part of a turn in 256ths
            radius = _byte(leg.radius) if leg.radius <= 255 else 10 * _byte(leg.radius / 10)
            return leg._replace(radius=radius, amount=_byte(leg.amount) or leg.amount)
        return leg._replace(radius=int(min(leg.radius, 65_535)))

    def return_legs(self, leg: Leg, last: Leg | None) -> Iterator[Leg]:
        height = self.values["return_height"]
        yield leg._replace(kind=ItemKind.RETURN, point=(0.0, 0.0, math.nan if height < 0 else height))


def _byte(value: float) -> int:
    """Rounds a value as ArduPilot stores it in one byte."""
    return int(min(max(value, 0), 255))


ARDUPILOT = Autopilot(
    name="ardupilot",
    title="ArduPilot",
    mavlink_id=3,
    max_items=650,
    max_fence_corners=69,  # the smallest boards have 560 bytes: 8 for a corner, 2 for a polygon and 13 for a circle
    models={"copter": ArduCopter, "plane": ArduPlane, "sub": ArduSub},
    zero_keeps_place=True,
    follows_terrain=True,
    unset_yaw=0.0,
    own_commands=frozenset({Command.PARACHUTE, Command.AUX_FUNCTION}),
    rejected_commands=frozenset({196, 198, 200, 204, 214, 220, 2003, 2502, 2503}),
    look_at_command=Command.LOOK_AT,
    gimbal_command=Command.GIMBAL,  # the older item also turns a multirotor whose gimbal cannot pan
    takes_nan=False,
    drops_late_items=True,
)
