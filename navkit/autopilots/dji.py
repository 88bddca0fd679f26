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
    MOUNT          Tilts evenly on the leg that follows, to have the pitch `params[0]` at its end.
    PHOTO          One photo; `lat` is 1.
    PHOTO_EVERY    A photo now and every `params[0]` metres. 0 ends these, and those by time.
    IMAGES         A photo every `params[1]` seconds; `params[2]` is 0.
    VIDEO_START, VIDEO_STOP
    LOOK_AT_PLACE  Faces its position on the legs from here on, until LOOK_AWAY. It does not tilt the gimbal.
    RETURN, LAND   Last, if at all: "goHome", or "autoLand" with the last waypoint's position. Without either it hovers.

The model accelerates at 2 m/s², climbs and descends at 3 m/s, and waits 1 to 2 s for each photo, tilt or turn. A return
follows DJI's manuals: within 50 m of home it may keep its height, and within 5 m it lands where it is.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from navkit._utils.validate import Floats
from navkit.autopilots.autopilot import Autopilot, LandingHeight, Parameter
from navkit.autopilots.copter import CopterModel, Tracking
from navkit.autopilots.flight import Flight, NotModelledError, Pad, Speeds, Step
from navkit.autopilots.mission import Command
from navkit.errors import InputError

LEAST_TAKEOFF = 1.2  # metres, to which it rises by itself
RETURN_HEIGHTS = range(20, 501)  # metres that every app offers
USUAL_CEILING = 120  # metres above home, to which the apps limit a flight unless they are told otherwise
_LEAST_RETURN = 2.0  # metres above home
_STOP = 0.05  # seconds, the least hold that the kernel tells from none
_SHARP = 0.2  # metres: the least damping distance that the apps take, and write for a plain corner

_VALUES = {
    "speed": 10,  # also of a return
    "top_speed": 15,
    "max_wind": 0,  # the app's
    "climb": 3,  # the slowest aircraft's in normal mode
    "descent": 3,
    "accel": 2,  # with the jerk, this gives 5% more than the time that DJI's own sample states
    "vertical_accel": 1.5,
    "jerk": 4,
    "radius": _SHARP,
    "lean": 30,
    "return_wait": 0,
    "keeps_height_within": 50,  # metres from home; the manuals give from 0 to this, by aircraft and by light
    "lands_within": 5,
    "land_speed": 0.7,
    "land_height": 5,
}


class DJICopter(CopterModel):
    parameters = {name: Parameter(value, {}) for name, value in _VALUES.items()} | {
        "return_height": Parameter(RETURN_HEIGHTS[0], {}, RETURN_HEIGHTS[0])  # the app keeps what was last set
    }
    failsafes = "return", "hover", "land", "continue"
    return_parameter = "return altitude"
    # At rest, more than the 0.5 m to which DJI rates a hover by GNSS. Up to 10 m/s, more than ArduCopter's logs show.
    stock_tracking = Tracking(15, 0.2, 0.7, 0.06, 0.03)
    action_seconds = {Command.PHOTO: 1.0, Command.GIMBAL: 1.5, Command.YAW: 2.0}  # noqa: RUF012

    def return_levels(self, away: Floats, heights: Floats) -> Floats:
        is_near = away < self.values["keeps_height_within"]
        return np.maximum(heights, np.where(is_near, _LEAST_RETURN, self.values["return_height"]))

    @property
    def other_returns(self) -> list[CopterModel]:
        return [self.with_values(keeps_height_within=0)]

    def shortest_leg(self, speed: float) -> float:
        return math.inf  # it stops at every waypoint

    def as_flown(self, steps: list[Step]) -> list[Step]:
        """Adds the way in, and stops at each waypoint. A speed is taken to be along its leg, which is the slower."""
        flown, place = list[Step](), np.zeros(3)
        first = next((step for step in steps if step.command in (Command.WAYPOINT, Command.SPLINE)), None)
        for step in steps:
            if step.command == Command.SPLINE or (step.command == Command.WAYPOINT and step.params[1] > _SHARP):
                reason = "DJI does not publish the curve on which it is passed: make it a stop, with straight legs"
                raise NotModelledError(step.item, reason)
            if step.command == Command.WAYPOINT and step.speeds.level > (top_speed := self.values["top_speed"]):
                raise NotModelledError(step.item, f"DJI's flight is modelled up to {top_speed:g} m/s: lower its speed")
            if step.command == Command.TAKEOFF:
                level = first.point[2] if first and not step.params[0] else 0
                place = np.array([0, 0, top := max(step.point[2], level, LEAST_TAKEOFF)])
                step = step._replace(point=(math.nan, math.nan, top))
            elif step.command == Command.WAYPOINT:
                if math.isnan(sum(step.point)):
                    raise NotModelledError(step.item, "a waypoint of DJI's needs a position and a height")
                if step is first and flown and place[2] > step.point[2]:
                    flown.append(self._stop(step._replace(point=(*step.point[:2], place[2]), params=(0,) * 4), place))
                    place = np.array(flown[-1].point)
                step, place = self._stop(step, place), np.array(step.point)
            elif step.command == Command.RETURN and math.hypot(*place[:2]) < self.values["lands_within"]:
                step = step._replace(command=Command.LAND)
            flown.append(step._replace(speeds=Speeds()) if step.command == Command.LAND else step)
        return flown

    def _stop(self, step: Step, start: Floats) -> Step:
        speed, leg = step.speeds.level or self.values["speed"], step.point - start
        level = max(math.hypot(*leg[:2]) / max(math.hypot(*leg), 1e-9), 1e-3)
        speeds = Speeds(speed * level, min(speed, self.values["climb"]), min(speed, self.values["descent"]))
        return step._replace(params=(max(step.params[0], _STOP), 0, 0, 0), speeds=speeds)

    def fly(self, steps: Sequence[Step], home_altitude: float, ground: LandingHeight) -> tuple[Flight, list[Pad]]:
        if (wind := math.hypot(*self.wind[:2])) > (most := self.values["max_wind"]):
            app = self.autopilot.title
            raise InputError(f"wind is {wind:.3g} m/s, and the weakest aircraft of {app} is rated for {most:g} m/s")
        return super().fly(steps, home_altitude, ground)


DJI = Autopilot(
    name="dji",
    title="DJI",
    mavlink_id=-1,
    max_items=65_535,
    max_fence_corners=0,
    models={"copter": DJICopter},
    zero_keeps_place=False,
    follows_terrain=False,
    unset_yaw=math.nan,
    gimbal_command=Command.GIMBAL,
)
