"""Whether a torpedo's trajectory or its mission has room for its drift, and where its dives may leave a band."""

from __future__ import annotations

import numpy as np

from navkit._utils import validate
from navkit._utils.messages import Argument
from navkit._utils.polylines import distances_along
from navkit.checking.checker import Check, ClearanceChecker
from navkit.checking.flown import FlownMission
from navkit.motion import Trajectory
from navkit.planning.failure import as_text
from navkit.rules.hard import water_mask
from navkit.rules.obstacles import Obstacles
from navkit.rules.rulebook import Barrier, with_barriers
from navkit.vehicles.torpedo.dives import dive_box, with_dives
from navkit.vehicles.torpedo.drift import AFLOAT, SAG, Touch, Track, drift_touch

_GENTLEST, _WIDEST = 0.1, 50.0  # the slope of a dive and the radius of a turn, which a mission does not state


def diving(checker: ClearanceChecker, trajectory: Trajectory) -> ClearanceChecker:
    """Returns the checker with the trajectory's dives."""
    if not trajectory.dives:
        return checker
    base, barriers = checker.base, with_dives(checker.base, checker.barriers, trajectory.dives)
    space = base.internal.space(checker.radius) if checker.radius else base.internal.open_space(0.0)
    return checker._replace(volume=with_barriers(base, space, barriers), barriers=barriers)


def with_drift(checker: ClearanceChecker, trajectory: Trajectory, clear: Check) -> Check:
    """Adds the proof of the drift to the answer for a trajectory that is clear."""
    if not trajectory.drift:
        return clear
    track, obstacles = Track.of(checker.base, trajectory), Obstacles(checker.base, checker.barriers)
    touch = drift_touch(obstacles, track.points, checker.radius + SAG, trajectory.drift * track.since_fix)
    if touch is None:
        return Check(True, f"{clear.message} It has room for a drift of {100 * trajectory.drift:g}%.")
    point, time = validate.point(track.points[touch.row], "point"), float(track.times[touch.row])
    message = f"The path {trouble_of(touch)}, at {as_text(np.round(point, 3))}, after {time:.2f} s."
    return Check(False, message, point, float(distances_along(track.points)[touch.row]), time=time)


def trouble_of(touch: Touch) -> str:
    return f"may have drifted {touch.reach:.3g} m aside, and is not proved clear of {touch.name}"


def mission_drift(flown: FlownMission, obstacles: Obstacles, surfaces: bool) -> tuple[int, str, str] | None:
    """Finds the row, the fault and the remedy where a mission lacks that room. Its failsafe may go straight up."""
    if not (drift := flown.mission.drift):
        return None
    reaches = drift * Track.through(flown.site.volume, flown.flight.times, flown.points).since_fix
    touch = drift_touch(obstacles, flown.points, flown.balls[:, 3], reaches, flown.site.home[2] if surfaces else None)
    if touch is None:
        return None
    subject = f"The {flown.name_at(touch.row)}{', or a failsafe ascent from it,' * surfaces}"
    remedy = f"Surface for a fix before that, or plan with a greater {Argument('spare', is_noun=True)}."
    return touch.row, f"{subject} {trouble_of(touch)}", remedy


def with_mission_dives(flown: FlownMission, obstacles: Obstacles) -> Obstacles:
    """Lifts the bands round each place at which a torpedo's mission is at the surface."""
    if flown.mission.drift is None:
        return obstacles
    volume, limits = obstacles.volume, [barrier for group in obstacles.limits for barrier in group.barriers]
    water = Barrier("the water", water_mask(volume.internal.grid, volume.water, 0, keeps_in=True))
    ruled = with_barriers(volume, volume.internal.open_space(0.0), [*limits, water] if volume.water else limits)
    afloat = [flown.site.home + step.point for step in flown.steps if step.point[2] >= -AFLOAT]
    boxes = [box for place in afloat if (box := dive_box(ruled, 0, place, _GENTLEST, _WIDEST)) is not None]
    return Obstacles(volume, with_dives(volume, limits, boxes))
