"""A hovering vehicle in a flow: its speed on a vertical leg, and the proof that it keeps its limits."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from navkit._utils.validate import Floats, Triple
from navkit.motion import Trajectory
from navkit.motion.vehicle import Limits
from navkit.rules import Flow
from navkit.rules.flow import along_vertical, fastest_change, too_strong

if TYPE_CHECKING:
    from navkit.vehicles.hover.vehicle import Hover

SAMPLING_ERROR = 0.002  # of a limit: what the speed through the flow may change by between the samples that prove it


def vertical_speed(flow: Flow | None, vehicle: Hover, begin: Triple, end: Triple) -> float:
    """Returns the top speed over the ground that keeps the limits on a vertical leg; 0 if the flow is too strong."""
    flows = np.zeros((1, 3))
    if flow:
        flows = along_vertical(flow, begin, end)
        if too_strong(Flow(flows[None, None]), vehicle.limits).any():
            return 0.0
    rate, sign = (vehicle.max_climb, 1) if end[2] > begin[2] else (vehicle.max_descent, -1)
    through = np.minimum(np.sqrt(vehicle.max_speed**2 - (flows[:, :2] ** 2).sum(axis=1)), rate or np.inf)
    return float((through + sign * flows[:, 2]).min())


def share_of_limits(trajectory: Trajectory, flow: Flow, vehicle: Hover) -> float:
    """Bounds the highest share of a limit that the velocity through the flow reaches."""
    _, speeds, limits = speeds_through(trajectory, flow, vehicle.limits)
    return float((speeds / limits).max()) + SAMPLING_ERROR


def speeds_through(trajectory: Trajectory, flow: Flow, most: Limits) -> tuple[Floats, Floats, Floats]:
    """Returns times that are close enough for a proof; the speed, climb and descent at each; and their limits."""
    durations, states = trajectory.pieces.durations, trajectory.pieces.states
    limits = np.array([most.speed, most.climb or most.speed, most.descent or most.speed])
    _, speed, acceleration, jerk = np.linalg.norm(states, axis=2).T
    acceleration = acceleration + jerk * durations
    change = durations * (acceleration + fastest_change(flow, speed + acceleration * durations))
    samples = trajectory.sample(
        trajectory.pieces.times_by(np.maximum(np.ceil(change / (2 * SAMPLING_ERROR * limits.min())), 1))
    )
    through = samples.velocity - flow.sample(samples.position, samples.time)
    return samples.time, np.column_stack([np.linalg.norm(through, axis=1), through[:, 2], -through[:, 2]]), limits
