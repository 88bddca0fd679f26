"""A fixed wing's launch and approach: where they meet its flight, and the room that they need."""

from __future__ import annotations

import math

import numpy as np

from navkit._checks import Floats
from navkit.motion import FixedWing
from navkit.motion.hover import Stop
from navkit.planning.columns import BELOW_TOP, PAD_HEIGHT, top_under
from navkit.planning.obstacles import Fault, Obstacles
from navkit.volume import Volume

RUNWAY_SHARE = 0.6  # of a flight's spare, which its launch and its approach are planned with
_CLIMB_OUT = 2.5  # metres over the runway at which they meet the flight, for each m/s of airspeed
_UNDERSHOOT = 2.5  # seconds of flight by which it may touch down short
_UNEVEN = 0.01  # the slope by which a runway may be off the level
_SPACING = 2.0  # metres


def above_runway(stop: Stop, vehicle: FixedWing, lands: bool) -> Stop:
    """At the top of its launch or its approach, where the vehicle flies level along the runway's line."""
    if stop.runway is None:
        return stop
    heading, height = math.radians(stop.runway.heading_deg), _CLIMB_OUT * vehicle.airspeed
    east, north = math.sin(heading), math.cos(heading)
    run = height / math.tan(math.radians(-stop.runway.glide_deg if lands else vehicle.max_climb_deg))
    x, y, z = stop.place
    velocity = vehicle.airspeed * east, vehicle.airspeed * north, 0.0
    return stop._replace(place=(x + run * east, y + run * north, z + height), velocity=velocity)


def runway_line(place: Floats, top: Floats, landing_speed: float) -> Floats:
    """Points from a runway to the top of its launch, or of its approach, which may end short."""
    run = math.dist(place[:2], top[:2])
    along = np.linspace(0, run, math.ceil(run / _SPACING) + 1)
    heights = np.interp(along, [min(_UNDERSHOOT * landing_speed, run / 2), run], [place[2], top[2]])
    return np.column_stack([np.linspace(place[:2], top[:2], len(along)), heights])


def runway_fault(obstacles: Obstacles, place: Floats, balls: Floats) -> Fault | None:
    if fault := off_runway(obstacles.volume, place, balls[:, :3]):
        return fault
    touch = obstacles.first_touch(rested_on(obstacles.volume, place, balls))
    return touch and Fault(touch[0], f"is not proved {balls[touch[0], 3]:.3g} m clear of {touch[1]}")


def off_runway(volume: Volume, place: Floats, points: Floats) -> Fault | None:
    """The first point that is off the map, or that rolls where the ground is not at the runway's height."""
    low, high = volume.bounds[:, :2]
    if (outside := (np.clip(points[:, :2], low, high) != points[:, :2]).any(axis=1)).any():
        return Fault(int(outside.argmax()), "leaves the bounds")
    for row in np.flatnonzero(points[:, 2] <= place[2] + PAD_HEIGHT).tolist():
        slack = PAD_HEIGHT + volume.voxel_size + _UNEVEN * math.dist(points[row, :2], place[:2])
        if not -slack <= _top_near(volume, points[row], place[2]) - place[2] <= slack + volume.voxel_size:
            return Fault(row, "has no level ground at the runway's height")
    return None


def rested_on(volume: Volume, place: Floats, balls: Floats) -> Floats:
    """Near a runway its own ground is within the radius. So each ball is raised until it rests on that ground."""
    level = np.fmin(_top_near(volume, place, place[2]), place[2] + 2 * volume.voxel_size)
    floors = level + 1.01 * volume.voxel_size + _UNEVEN * np.linalg.norm(balls[:, :2] - place[:2], axis=1)
    return np.column_stack([balls[:, :2], np.maximum(balls[:, 2], floors + balls[:, 3]), balls[:, 3]])


def _top_near(volume: Volume, point: Floats, z: float) -> float:
    x, y, above = np.clip([*point[:2], z + (BELOW_TOP + 1) * volume.voxel_size], *volume.bounds).tolist()
    return top_under(volume, (x, y, above))
