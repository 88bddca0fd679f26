"""Checks of a trajectory from its sampled positions alone."""

import math

import numpy as np
import oracles
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation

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
