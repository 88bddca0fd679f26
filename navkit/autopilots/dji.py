"""DJI: how its multirotors fly a mission from Pilot 2, DJI Fly or Litchi. No logs back the model.

A DJI `Mission` has the vehicle "copter" and an `aircraft`. It holds these items, and what follows a waypoint is done
there in order, at rest:

    TAKEOFF        Always first, with no position. `alt` is the security height above home: 1.2 m if the file has none.
                   The aircraft climbs to that or to the first waypoint's height, flies level, and descends ("safely").
                   With 1 in `params[0]` it climbs from the security height on a slope ("pointToPoint").
    SPEED          `params[1]` m/s on the legs from here on. One before the first waypoint is for the way in.
    WAYPOINT       A straight leg, and a stop. `params` are the seconds of hovering before the items that follow, a
                   damping distance (0 unless the corner is rounded), 0, and the heading there from 0 to 360 degrees,
                   or NaN to face along the legs. The frame is HOME or, in others' missions, SEA_LEVEL or TERRAIN.
    SPLINE         As a waypoint, on a curve of unpublished shape. navkit writes neither this nor a damping distance.
    DELAY          Hovers for `params[0]` seconds.
    YAW            Turns to the heading `params[0]`.
    GIMBAL         Tilts to the pitch `params[0]`.
    PHOTO          One photo; `lat` is 1.
    PHOTO_EVERY    A photo now and every `params[0]` metres. 0 ends these, and those by time.
    IMAGES         A photo every `params[1]` seconds; `params[2]` is 0. navkit does not write it.
    VIDEO_START, VIDEO_STOP
    LOOK_AT_PLACE  Faces its position on the legs from here on, until LOOK_AWAY. It does not tilt the gimbal.
    RETURN, LAND   Last, if at all: "goHome", or "autoLand" with the last waypoint's position. Without either it hovers.
"""

from __future__ import annotations

import numpy as np

from navkit._utils.validate import Floats
from navkit.autopilots.autopilot import Autopilot, Parameter
from navkit.autopilots.copter import CopterModel, Tracking
from navkit.autopilots.mission import Command

LEAST_TAKEOFF = 1.2  # metres, to which it rises by itself

_PARAMETERS = {
    "speed": Parameter(10, {}),
    "top_speed": Parameter(15, {}),
    "climb": Parameter(3, {}),
    "descent": Parameter(3, {}),
    "accel": Parameter(2, {}),
    "vertical_accel": Parameter(1.5, {}),
    "jerk": Parameter(4, {}),
    "radius": Parameter(0.2, {}),
    "lean": Parameter(30, {}),
    "return_height": Parameter(100, {"RTH_ALTITUDE": 1}, 20, 1500),
    "return_wait": Parameter(0, {}),
    "land_speed": Parameter(0.7, {}),
    "land_height": Parameter(5, {}),
}


class DJICopter(CopterModel):
    parameters = _PARAMETERS
    failsafes = "return", "hover", "land", "continue"
    return_parameter, lean_parameter = "RTH_ALTITUDE", ""
    stock_tracking = Tracking(15, 0.2, 0.7, 0.06, 0.03)

    def return_levels(self, away: Floats, heights: Floats) -> Floats:
        return np.maximum(heights, self.values["return_height"])


DJI = Autopilot(
    name="dji",
    title="DJI",
    mavlink_id=-1,
    max_items=65_535,
    max_fence_corners=0,
    models={"copter": DJICopter},
    zero_keeps_place=False,
    follows_terrain=False,
    unset_yaw=float("nan"),
    gimbal_command=Command.GIMBAL,
)
