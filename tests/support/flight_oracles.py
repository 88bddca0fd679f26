"""Checks of a trajectory from its sampled positions alone."""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation

from support import oracles

STEP = 1e-3  # seconds


def differences(trajectory):
    """Velocity, acceleration and jerk at 1 kHz. Each is a weighted mean of the true one, so no limit is blurred."""
    positions = trajectory.sample(np.arange(math.floor(trajectory.duration / STEP) + 1) * STEP).position
    return [np.diff(positions, order, axis=0) / STEP**order for order in (1, 2, 3)], np.abs(positions).max()


def assert_within_limits(trajectory, vehicle):
    """A jump in position, velocity or acceleration would show as a jerk far above the limit."""
    (velocity, acceleration, jerk), extent = differences(trajectory)
    noise = 8 * math.ulp(max(extent, 100, trajectory.duration * vehicle.max_speed))
    limits = (vehicle.max_speed, vehicle.max_accel, vehicle.max_jerk)
    for order, (values, limit) in enumerate(zip((velocity, acceleration, jerk), limits, strict=True), start=1):
        assert np.linalg.norm(values, axis=1).max(initial=0) <= limit + noise * (2 / STEP) ** order, order
    assert velocity[:, 2].max(initial=0) <= (vehicle.max_climb or math.inf) + 2 * noise / STEP
    assert -velocity[:, 2].min(initial=0) <= (vehicle.max_descent or math.inf) + 2 * noise / STEP


def compass(trajectory, times):
    """From the quaternions, by scipy."""
    east, north, _ = Rotation.from_quat(trajectory.sample(times).orientation).apply([1, 0, 0]).T
    return np.degrees(np.arctan2(east, north))


def angle_between(a, b):
    return np.abs((np.subtract(a, b) + 180) % 360 - 180)


def assert_yaw_rate(trajectory, vehicle):
    headings = compass(trajectory, np.arange(0, trajectory.duration + 0.01, 0.005))
    assert angle_between(headings[1:], headings[:-1]).max() <= vehicle.max_yaw_rate_deg * 0.005 + 1e-6


def least_clearance(trajectory, vehicle, triangles, step=0.04):
    """A lower bound: exact for the chords, less the most that a curve of limited acceleration can leave them by."""
    times = np.linspace(0, trajectory.duration, math.ceil(trajectory.duration / step) + 2)
    return oracles.clearance(trajectory.sample(times).position, triangles) - vehicle.max_accel * step**2 / 8


def rest_to_rest(length, vehicle):
    """The least time for a straight flight."""
    accel, jerk = vehicle.max_accel, vehicle.max_jerk

    def time_to_reach(speed):
        return speed / accel + accel / jerk if speed > accel**2 / jerk else 2 * math.sqrt(speed / jerk)

    peak = vehicle.max_speed
    if peak * time_to_reach(peak) > length:
        peak = brentq(lambda speed: speed * time_to_reach(speed) - length, 0, peak, xtol=1e-15)
    return length / peak + time_to_reach(peak) if peak else 0


def assert_flyable(trajectory, wing, wind=(0, 0, 0), step=0.02):
    """From positions alone, by finite differences. What the trajectory says of itself must agree."""
    times = np.linspace(0, trajectory.duration, int(trajectory.duration / step) + 5)
    states, step = trajectory.sample(times), times[1]
    ground = np.diff(states.position, axis=0) / step
    air = ground - wind
    level = np.hypot(*air[:, :2].T)
    heading, path_angle = np.unwrap(np.arctan2(air[:, 1], air[:, 0])), np.degrees(np.arctan2(air[:, 2], level))
    turn_rate = np.diff(heading) / step
    bank = np.degrees(np.arctan(wing.airspeed * turn_rate / 9.80665))
    radius = wing.turn_radius or wing.airspeed**2 / 9.80665 / np.tan(np.radians(wing.max_bank_deg))
    assert np.abs(np.linalg.norm(air, axis=1) / wing.airspeed - 1).max() < 1e-4
    assert (np.abs(turn_rate) / np.maximum(level[1:], level[:-1])).max() <= 1.001 / radius
    assert path_angle.max() <= wing.max_climb_deg + 0.001
    assert path_angle.min() >= -(wing.max_descent_deg or wing.max_climb_deg) - 0.001
    assert np.abs(np.diff(path_angle)).max() / step <= wing.max_pitch_rate_deg * 1.002
    assert np.abs(np.diff(bank)).max() / step <= wing.max_roll_rate_deg * 1.01
    assert np.abs((states.velocity[1:] + states.velocity[:-1]) / 2 - ground).max() < 0.004 * wing.airspeed
    nose, left, _ = np.moveaxis(Rotation.from_quat(states.orientation).as_matrix(), -1, 0)
    assert np.abs(nose * wing.airspeed + wind - states.velocity).max() < 1e-6
    lift = states.acceleration + np.array([0, 0, 9.80665])
    is_steady = np.abs(np.diff(path_angle, 1)) < 1e-6
    assert np.abs(np.einsum("ij,ij->i", left, lift)[1:-1][is_steady]).max(initial=0) < 1e-3  # the turn is coordinated
