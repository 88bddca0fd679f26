"""A camera that turns in flight: how it is given to a route, and its poses at any time."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.polylines import distances_along
from navkit._utils.validate import Floats, frozen
from navkit.errors import InputError
from navkit.geometry.actions import Gimbal
from navkit.geometry.camera import Camera
from navkit.motion import Trajectory
from navkit.motion.yaw import Aims
from navkit.planning import Route
from navkit.planning.route import with_any_battery
from navkit.surveying.photos import NADIR, arrivals_of, pitch_toward
from navkit.surveying.result import Photos

_STEP = 0.1  # seconds between samples of a trajectory
_AIM_STEP = 1.0  # seconds between the aims that another trajectory takes over
_CREEP = 1e-3  # metres a second


def aimed(route: Route, times: ArrayLike, heading_deg: ArrayLike, pitch_deg: ArrayLike) -> Route:
    """Returns a hovering vehicle's route with its camera aimed. Its path and its times stay exactly as they are.

    Plan first, with `Video()` at the first `via` point, `Video(False)` at the last, and no headings. Then give the
    aims at rising `times` of that trajectory (`with_any_battery(route).trajectory`, if it outlasts a battery). The
    camera turns evenly, the short way, from each to the next, and keeps the first before it and the last after it.
    `poses_at` gives what the yaw and gimbal rates leave of that, which is all of it if the aims keep to them.

    Sorties and missions take the aims along by the place on the path. A mission needs a waypoint and two more items
    wherever the rate of turn changes, so aims that turn steadily give short missions.
    """
    turned = np.unwrap(np.asarray(heading_deg, float), period=360)
    aims = Aims(np.asarray(times, float), turned, np.asarray(pitch_deg, float))

    def with_aims(old: Trajectory) -> Trajectory:
        facing = old.facing._replace(aims=aims)
        return Trajectory(old.pieces, facing, old.arrivals, old.radius, old.spare, old.contact_times)

    if overlong := route.internal.overlong:
        overlong = overlong._replace(trajectory=with_aims(overlong.trajectory))
        return replace(route, internal=route.internal._replace(overlong=overlong))
    return replace(route, trajectory=route.trajectory and with_aims(route.trajectory))


def carried_over(source: Trajectory, spans: Floats, route: Route, first: int) -> Route:
    """Gives a route the aims of `source`, whose places it meets from its arrival `first` on.

    `spans` are the times at which `source` comes to each and leaves it, shape (n, 2).
    """
    aims, trajectory = source.facing.aims, with_any_battery(route).trajectory
    if aims is None or trajectory is None:
        return route
    old = spans.ravel()
    new = np.ravel([(time, time + stop.hold) for time, stop in arrivals_of(route, trajectory)])[2 * first :][: len(old)]
    between = np.arange(old[0], old[-1], _AIM_STEP)  # the speeds may differ, and a turn is even in time
    aims = aims.at(np.union1d(np.append(aims.times, between).clip(old[0], old[-1]), old))
    progress = np.interp(progress_at(source, aims.times), progress_at(source, old), progress_at(trajectory, new))
    steps = np.union1d(np.arange(new[0], new[-1], _STEP), new)
    return aimed(route, np.interp(progress, progress_at(trajectory, steps), steps), *aims[1:])


def progress_at(trajectory: Trajectory, times: Floats) -> Floats:
    """Returns the metres flown, with a little more for each second, so that they also rise during a hold."""
    steps = np.union1d(np.arange(0, trajectory.duration, _STEP), trajectory.pieces.joints)
    metres: Floats = np.interp(times, steps, distances_along(trajectory.pieces.motion(steps)[0]))
    return metres + _CREEP * times


def poses_at(route: Route, camera: Camera, times: ArrayLike) -> Photos:
    """Gives the camera's poses at `times`, within the vehicle's yaw rate and the gimbal's rate and reach."""
    route = with_any_battery(route)
    if route.trajectory is None:
        raise InputError(f"there is no flight to have a camera on: {route.message}")
    states = route.trajectory.sample(validate.finite(times, "times").reshape(-1))
    knots, pitches = _wanted_pitches(route, route.trajectory, camera)
    turning = np.cumsum(np.abs(np.diff(pitches, prepend=pitches[0]))) / camera.max_pitch_rate_deg
    reached = np.maximum.accumulate(knots - turning) + turning  # later, where the gimbal is too slow
    pitch = np.interp(states.time, reached, pitches)
    return Photos(*map(frozen, (states.position, states.heading_deg, pitch, states.time)))


def _wanted_pitches(route: Route, trajectory: Trajectory, camera: Camera) -> tuple[Floats, Floats]:
    """Lists times and pitches to turn evenly between. For an action, the gimbal turns just before it is due."""
    if aims := trajectory.facing.aims:
        return aims.times, aims.pitches.clip(*camera.pitch_deg)
    rows, pitch, left = list[tuple[float, float]](), NADIR, 0.0

    def turn(time: float, to: float) -> None:
        to = min(max(to, camera.pitch_deg[0]), camera.pitch_deg[1])
        last, was = rows[-1] if rows else (0.0, to)
        rows.extend([(max(last, time - abs(to - was) / camera.max_pitch_rate_deg), was), (time, to)])

    for time, stop in arrivals_of(route, trajectory):
        tilts = [action.pitch_deg for action in stop.actions if isinstance(action, Gimbal)]
        if target := stop.look_at or (stop.heading_deg is None and trajectory.facing.look_at):
            steps = np.append(np.arange(left, time, _STEP), time)
            for step, to in zip(steps, pitch_toward(target, trajectory.pieces.motion(steps)[0]), strict=True):
                turn(step, to)
        else:
            turn(left, pitch)
        for pitch in tilts:
            turn(time, pitch)
        turn(left := time + stop.hold, rows[-1][1])
    knots, pitches = np.array(rows).T
    return knots, pitches
