"""A hovering vehicle in a flow: its speed on a vertical leg, and the proof that it keeps its limits."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from navkit._utils.validate import Triple
from navkit.motion import Trajectory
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
    durations, states = trajectory.pieces.durations, trajectory.pieces.states
    limits = np.array(
        [vehicle.max_speed, vehicle.max_climb or vehicle.max_speed, vehicle.max_descent or vehicle.max_speed]
    )
    _, speed, acceleration, jerk = np.linalg.norm(states, axis=2).T
    acceleration = acceleration + jerk * durations
    change = durations * (acceleration + fastest_change(flow, speed + acceleration * durations))
    samples = trajectory.sample(
        trajectory.pieces.times_by(np.maximum(np.ceil(change / (2 * SAMPLING_ERROR * limits.min())), 1))
    )
    through = samples.velocity - flow.sample(samples.position)
    reached = np.array([np.linalg.norm(through, axis=1).max(), through[:, 2].max(), -through[:, 2].min()])
    return float((reached / limits).max()) + SAMPLING_ERROR
