"""A fixed wing's launch and approach: where they meet its flight, and the room that they need."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from navkit._core.collision import collision
from navkit._utils.validate import Floats, Triple
from navkit.motion.stops import Stop
from navkit.rules.obstacles import Fault, Obstacles
from navkit.volume import Volume
from navkit.volume.ground_queries import BELOW_TOP, PAD_HEIGHT, top_under

if TYPE_CHECKING:
    from navkit.vehicles.fixed_wing.vehicle import FixedWing

RUNWAY_SHARE = 0.6  # of a flight's spare, which its launch and its approach are planned with
_CLIMB_OUT = 2.5  # metres over the runway at which they meet the flight, for each m/s of airspeed
_UNDERSHOOT = 2.5  # seconds of flight by which it may touch down short
_UNEVEN = 0.01  # the slope by which a runway may be off the level
_NEAR = 400.0  # metres from its place within which level ground counts as the runway's
_STEEPEST_LAUNCH = 10  # degrees: a real one must have ended before its top, or the plane would turn back
_SPACING = 2.0  # metres


def above_runway(stop: Stop, vehicle: FixedWing, lands: bool) -> Stop:
    """Moves a stop to the top of its launch or its approach, where the vehicle flies level along the runway's line."""
    if stop.runway is None:
        return stop
    heading, height = math.radians(stop.runway.heading_deg), _CLIMB_OUT * vehicle.airspeed
    east, north = math.sin(heading), math.cos(heading)
    run = height / math.tan(
        math.radians(-stop.runway.glide_deg if lands else min(vehicle.max_climb_deg, _STEEPEST_LAUNCH))
    )
    x, y, z = stop.place
    velocity = vehicle.airspeed * east, vehicle.airspeed * north, 0.0
    return stop._replace(place=(x + run * east, y + run * north, z + height), velocity=velocity)


def steepest_glide(vehicle: FixedWing, heading_deg: float, wind: Triple) -> float:
    """Returns degrees over the ground. A tailwind flattens them; a headwind, which may drop, is not counted on."""
    limit, heading = vehicle.max_descent_deg or vehicle.max_climb_deg, math.radians(heading_deg)
    if (tail := round(wind[0] * math.sin(heading) + wind[1] * math.cos(heading), 6)) <= 0:
        return limit
    return math.floor(10 * math.degrees(math.atan(math.tan(math.radians(limit)) / (1 + tail / vehicle.airspeed)))) / 10


def runway_line(place: Floats, top: Floats, landing_speed: float) -> Floats:
    """Returns points from a runway to the top of its launch, or of its approach, which may end short."""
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
    """Finds the first point that is off the map, or that rolls where the ground is not at the runway's height."""
    low, high = volume.bounds[:, :2]
    if (outside := (np.clip(points[:, :2], low, high) != points[:, :2]).any(axis=1)).any():
        return Fault(int(outside.argmax()), "leaves the bounds")
    uneven = PAD_HEIGHT + _UNEVEN * np.linalg.norm(points[:, :2] - place[:2], axis=1)
    is_rolling, size = points[:, 2] <= place[2] + PAD_HEIGHT, volume.voxel_size
    if volume.internal.objects is None:
        tops = np.array([_top_near(volume, point, place[2]) for point in points[is_rolling]]) - place[2]
        is_off = np.zeros(len(points), bool)
        is_off[is_rolling] = ~((-uneven[is_rolling] <= tops) & (tops <= uneven[is_rolling] + size))
    else:  # a terrain's heights are finer than its voxels
        rises = volume.ground(points) - place[2]
        is_off = (is_rolling & ~(np.abs(rises) <= uneven)) | (rises > np.maximum(uneven, points[:, 2] - place[2]))
    return Fault(int(is_off.argmax()), "has no level ground at the runway's height") if is_off.any() else None


def rested_on(volume: Volume, place: Floats, balls: Floats) -> Floats:
    """Raises the balls near a runway until they rest on its ground, which there is within the radius.

    A level terrain may cross into the next layer of voxels. That is allowed for where nothing else stands.
    """
    size, away = volume.voxel_size, np.linalg.norm(balls[:, :2] - place[:2], axis=1)
    level = np.fmin(_top_near(volume, place, place[2]), place[2] + 2 * size)
    padded = np.pad(balls[:, 3], 1, "edge")
    widest = np.max([padded[:-2], padded[1:-1], padded[2:]], axis=0)  # a step is swept with its larger ball
    lowest = np.where(away <= _NEAR, level + 0.01 * size + _UNEVEN * away + widest, -np.inf)
    rested = np.column_stack([balls[:, :2], np.maximum(balls[:, 2], lowest), balls[:, 3]])
    if volume.internal.objects is not None and not collision.touching_steps(volume.internal.objects, rested, 1):
        rested[:, 2] = np.maximum(balls[:, 2], lowest + size)
    return rested


def _top_near(volume: Volume, point: Floats, z: float) -> float:
    x, y, above = np.clip([*point[:2], z + (BELOW_TOP + 1) * volume.voxel_size], *volume.bounds).tolist()
    return top_under(volume, (x, y, above))
