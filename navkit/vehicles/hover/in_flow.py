"""A hovering vehicle in a flow: its speed on a vertical leg, and the proof that it keeps its limits."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from navkit._utils.validate import Floats, Triple
from navkit.motion import Trajectory
from navkit.motion.vehicle import Limits
from navkit.planning.explain.forecast import meets_too_strong, outlasts_flow
from navkit.planning.failure import Failure
from navkit.rules import Flow
from navkit.rules.flow import STRONGEST, along_vertical, fastest_change, share_to_hold
from navkit.rules.velocity_field import last_time

if TYPE_CHECKING:
    from navkit.vehicles.hover.vehicle import Hover

SAMPLING_ERROR = 0.002  # of a limit: what the speed through the flow may change by between the samples that prove it
_COARSE = 1000  # samples


def vertical_speed(flow: Flow | None, vehicle: Hover, begin: Triple, end: Triple, seconds: float = 0) -> float:
    """Returns the top ground speed that keeps the limits on a vertical leg for so long; 0 if the flow is too strong."""
    flows = np.zeros((1, 3))
    if flow:
        flows = along_vertical(flow, begin, end, seconds)
        if share_to_hold(flows, vehicle.limits).max() > STRONGEST:
            return 0.0
    rate, sign = (vehicle.max_climb, 1) if end[2] > begin[2] else (vehicle.max_descent, -1)
    through = np.minimum(np.sqrt(vehicle.max_speed**2 - (flows[:, :2] ** 2).sum(axis=1)), rate or np.inf)
    return float((through + sign * flows[:, 2]).min())


def share_of_limits(trajectory: Trajectory, flow: Flow, vehicle: Hover) -> float | Failure:
    """Bounds the highest share of a limit that the velocity through the flow reaches, unless its times do not suit."""
    if outlasting := outlasts_flow(flow, trajectory.duration):  # it may have crawled, so it is sampled coarsely
        times = np.linspace(0, last_time(flow), _COARSE)
        return meets_too_strong(flow, vehicle.limits, trajectory, times) or outlasting
    times, speeds, limits = speeds_through(trajectory, flow, vehicle.limits)
    return meets_too_strong(flow, vehicle.limits, trajectory, times) or float((speeds / limits).max()) + SAMPLING_ERROR


def speeds_through(trajectory: Trajectory, flow: Flow, most: Limits) -> tuple[Floats, Floats, Floats]:
    """Returns times that are close enough for a proof; the speed, climb and descent at each; and their limits."""
    pieces = trajectory.pieces
    durations, (_, velocity, acceleration, jerk) = pieces.durations, np.abs(pieces.states).transpose(1, 0, 2)
    limits = np.array([most.speed, most.climb or most.speed, most.descent or most.speed])
    acceleration = acceleration + jerk * durations[:, None]
    rates = np.linalg.norm(acceleration, axis=1) + fastest_change(flow, velocity + acceleration * durations[:, None])
    times = pieces.times_by(np.maximum(np.ceil(durations * rates / (2 * SAMPLING_ERROR * limits.min())), 1))
    points, velocities, *_ = pieces.motion(times)
    through = velocities - flow.sample(points, times)
    return times, np.column_stack([np.linalg.norm(through, axis=1), through[:, 2], -through[:, 2]]), limits
