"""PX4: how it takes a multirotor's and a plane's mission. The models follow its sources, and no logs back them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

import numpy as np

from navkit._core.flight.flight import ItemKind
from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.autopilots.autopilot import Autopilot, Parameter
from navkit.autopilots.copter import CopterModel, Tracking
from navkit.autopilots.flight import Step
from navkit.autopilots.mission import Command
from navkit.autopilots.plane import Leg, PlaneModel
from navkit.errors import InputError
from navkit.geometry.places import Runway

_COPTER_PARAMETERS = {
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
}
_PLANE_PARAMETERS = {
    "airspeed": Parameter(15, {"FW_AIRSPD_TRIM": 1}, 5),
    "least_airspeed": Parameter(10, {"FW_AIRSPD_MIN": 1}, 3),
    "most_airspeed": Parameter(100, {"FW_AIRSPD_MAX": 1}, 5),
    "landing_airspeed": Parameter(-1, {"FW_LND_AIRSPD": 1}, -1),
    "takeoff_airspeed": Parameter(-1, {"FW_TKO_AIRSPD": 1}, -1),
    "period": Parameter(10, {"NPFG_PERIOD": 1}, 5, 60),
    "damping": Parameter(0.7, {"NPFG_DAMPING": 1}, 0.5, 1),
    "switch_share": Parameter(0.32, {"NPFG_SW_DST_MLT": 1}, 0.1, 1),
    "most_bank": Parameter(50, {"FW_R_LIM": 1}, 10, 90),
    "most_pitch": Parameter(30, {"FW_P_LIM_MAX": 1}, 5, 90),
    "acceptance": Parameter(10, {"NAV_ACC_RAD": 1}, 0, 200),
    "height_acceptance": Parameter(10, {"NAV_FW_ALT_RAD": 1}, 0.05, 200),
    "loiter_radius": Parameter(80, {"NAV_LOITER_RAD": 1}, -10_000, 10_000),
    "climb": Parameter(3, {"FW_T_CLMB_R_SP": 1}, 0.1, 20),
    "sink": Parameter(2, {"FW_T_SINK_R_SP": 1}, 0.1, 20),
    "takeoff_climb": Parameter(5, {"FW_T_CLMB_MAX": 1}, 0.1, 20),
    "flare_height": Parameter(0.5, {"FW_LND_FLALT": 1}, 0, 30),
    "flare_seconds": Parameter(1, {"FW_LND_FL_TIME": 1}, 0, 10),
    "return_height": Parameter(100, {"RTL_RETURN_ALT": 1}, 0, 10_000),
    "return_loiter_height": Parameter(100, {"RTL_DESCEND_ALT": 1}, 0, 10_000),
    "return_radius": Parameter(80, {"RTL_LOITER_RAD": 1}, -10_000, 10_000),
    "height_lag": Parameter(1.0, {}),
    "touchdown_sink": Parameter(0.25, {}),
    **dict.fromkeys(("integrator", "loiter_bank", "least_ramp", "ramp_excess"), Parameter(0.0, {})),
    "is_px4": Parameter(True, {}),  # the kernel steers by NPFG guidance
}
_NO_TURNS = {Command.LOITER_TURNS: "PX4 does not loiter for a number of turns: give it a time"}


class PX4Copter(CopterModel):
    parameters = _COPTER_PARAMETERS
    return_parameter, lean_parameter = "RTL_RETURN_ALT", "MPC_TILTMAX_AIR"
    failsafe_parameter, covered_actions = "NAV_RCL_ACT", (0, 1, 2)  # off, hold and return
    stock_tracking = Tracking(9.9, 0.2, 0.7, 0.09, 0.03)
    refused_commands = _NO_TURNS | {Command.SPLINE: "PX4 has no spline waypoints: make it a plain one"}
    least_pacing_speed = 0.5  # below this, its position smoothing may slow the level motion alone
    flies_to_takeoff_place = True
    least_acceptance, usual_acceptance = 0.3, 1.0  # with less, a vehicle may hunt for the point

    def return_levels(self, away: Floats, heights: Floats) -> Floats:
        values = self.values
        wanted: Floats = np.full(away.shape, values["return_height"])
        if cone := values["return_cone"]:
            within = np.maximum(away / math.tan(math.radians(min(max(cone, 1), 89))), 2 * values["radius"])
            limits = np.select([away <= values["radius"], away <= values["cone_radius"]], [2 * away, within], math.inf)
            wanted = np.minimum(wanted, limits)
        return np.maximum(heights, wanted)


class PX4Plane(PlaneModel):
    parameters = _PLANE_PARAMETERS
    return_parameter = "RTL_RETURN_ALT"
    failsafe_parameter, covered_actions = "NAV_RCL_ACT", (0, 2)  # off and return
    refused_commands = _NO_TURNS
    ending = Command.LOITER_FOREVER
    turning, error_factor = 0.85, 1.5
    circles_in_delay = True

    def climb_out(self, pitch_deg: float) -> tuple[float, float, float]:
        return max(self.values["takeoff_airspeed"], self.values["least_airspeed"]), self.values["takeoff_climb"], 0

    def approach_airspeed(self) -> float:
        return self.values["least_airspeed"]

    def loiter_leg(self, leg: Leg, step: Step) -> Leg:
        return leg._replace(lines_up=step.params[0 if leg.kind == ItemKind.LOITER_TO_ALTITUDE else 1] > 0)

    def return_legs(self, leg: Leg, last: Leg | None) -> Iterator[Leg]:
        """Climbs where it is, never descends on the way, and comes down in a circle over home."""
        height = self.values["return_height"]
        if last and last.point[2] < height:
            climb = (math.nan, math.nan, height)
            yield leg._replace(kind=ItemKind.LOITER_TO_ALTITUDE, point=climb, leaves_on_tangent=True)
        height = max(height, last.point[2]) if last else height
        yield leg._replace(kind=ItemKind.LOITER_TIME, point=(0.0, 0.0, height))
        lowest = min(height, self.values["return_loiter_height"])
        yield leg._replace(kind=ItemKind.LOITER_FOREVER, point=(0.0, 0.0, lowest))

    def check_runways(self, takeoff: Runway | None, landing: Runway | None, parameters: Mapping[str, float]) -> None:
        required = parameters.get("MIS_TKO_LAND_REQ", 2)
        lacks = {1: not takeoff, 2: not landing, 3: not (takeoff and landing)}
        if lacks.get(int(required), required and bool(takeoff) != bool(landing)):
            end, place = ("take-off", "start") if landing or required == 1 else ("landing", "goal")
            raise InputError(
                f"PX4 rejects a plane's mission without a {end}, as its MIS_TKO_LAND_REQ is {required:g}: plan with a "
                f"Runway as the {place}, or set that parameter to 0 and say so in {Argument('parameters')}"
            )
        if landing and landing.glide_deg > (steepest := parameters.get("FW_LND_ANG", 5)):
            raise InputError(
                f"PX4 rejects an approach that is steeper than its FW_LND_ANG of {steepest:g} degrees: lower "
                f"glide_deg, or raise that parameter and say so in {Argument('parameters')}"
            )


PX4 = Autopilot(
    name="px4",
    title="PX4",
    mavlink_id=12,
    max_items=500,
    max_fence_corners=63,
    models={"copter": PX4Copter, "plane": PX4Plane},
    zero_keeps_place=False,
    follows_terrain=False,
    unset_yaw=math.nan,
    own_commands=frozenset({Command.GATE}),
    rejected_commands=frozenset({80, 112, 114, Command.YAW, 181, 182, 184, 198, 220, 2502, 2503}),
)
