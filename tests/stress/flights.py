"""A flight's trajectory, judged by its sampled positions."""

import math

import numpy as np
from scipy.interpolate import RegularGridInterpolator
from support.flight_oracles import angle_between, assert_flyable

import navkit as nk
from stress.clearance import assert_all

SAG = 0.002  # voxels by which a curve may leave the chords between its samples


def sample_flight(world, trajectory, vehicle, begin, end):
    """So densely that a curve within the vehicle's limits keeps to `SAG`."""
    if isinstance(vehicle, nk.Hover):
        accel = vehicle.max_accel
    else:
        accel = vehicle.airspeed * (_turn_rate(vehicle) + math.radians(vehicle.max_pitch_rate_deg))
    count = math.ceil((end - begin) / math.sqrt(8 * SAG * world.voxel / accel))
    return trajectory.sample(np.linspace(begin, end, count + 4))


def assert_hover_limits(world, states, drone, flow):
    """A finite difference is a weighted mean of the true derivative, so it may never be over the limit."""
    step = states.time[1] - states.time[0]
    if step < 1e-6:
        return
    noise = world.rounding + 4 * math.ulp(states.time[-1]) * drone.max_speed
    for order, name in (2, "accel"), (3, "jerk"):
        limit = getattr(drone, f"max_{name}") * (1 + 1e-9)
        norms = np.linalg.norm(np.diff(states.position, order, axis=0), axis=1) / step**order
        assert_all(norms <= limit + noise * (2 / step) ** order, states.position, f"{name} is over {limit:g}", norms)
        norms = np.linalg.norm(states.acceleration if order == 2 else states.jerk, axis=1)[1:-1]
        assert_all(norms <= limit, states.position[1:], f"the stated {name} is over {limit:g}", norms)
    means = (states.velocity[1:] + states.velocity[:-1]) / 2
    errors = np.linalg.norm(np.diff(states.position, axis=0) / step - means, axis=1)[1:-1]
    allowed = drone.max_jerk * step**2 / 12 * (1 + 1e-6) + 2 * noise / step  # the error of the trapezoid rule
    assert_all(errors <= allowed, states.position[1:], "the velocity is not that of the positions", errors)
    _assert_speeds(states.position[1:-1], (states.velocity - flow_at(flow, states.position))[1:-1], drone)
    turns = angle_between(states.heading_deg[1:], states.heading_deg[:-1]) / step
    assert_all(turns <= drone.max_yaw_rate_deg + 1e-6 / step, states.position, "it yaws too fast", turns)


def _assert_speeds(points, velocities, drone):
    speeds = np.linalg.norm(velocities, axis=1), velocities[:, 2], -velocities[:, 2]
    for name, values in zip(("speed", "climb", "descent"), speeds, strict=True):
        limit = getattr(drone, f"max_{name}") or drone.max_speed
        assert_all(values <= limit * (1 + 1e-6), points, f"the {name} is over {limit:g}", values)


def flow_at(flow, points):
    if flow is None or flow.velocity.size == 3:
        return np.zeros(3) if flow is None else flow.velocity.ravel()
    centres = [np.arange(count) + 0.5 for count in flow.velocity.shape[:3]]
    cells = ((points - flow.origin) / flow.size).clip(0.5, np.subtract(flow.velocity.shape[:3], 0.5))
    return RegularGridInterpolator(centres, flow.velocity)(cells)


def assert_wing_limits(trajectory, wing, flow):
    step = 0.015 / max(_turn_rate(wing), math.radians(wing.max_pitch_rate_deg))
    if trajectory.duration > step:
        assert_flyable(trajectory, wing, flow_at(flow, None), step)


def loiter_points(circle):
    angles = np.linspace(0, 2 * math.pi, 400)
    return circle.place + circle.radius * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])


def _turn_rate(wing):
    if wing.turn_radius:
        return wing.airspeed / wing.turn_radius
    return 9.80665 * math.tan(math.radians(wing.max_bank_deg)) / wing.airspeed
