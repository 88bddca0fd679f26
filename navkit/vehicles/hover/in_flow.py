"""A hovering vehicle in a flow: whether it can hold its own, and the proof that it keeps its limits in the water."""

from __future__ import annotations

import numpy as np

from navkit._utils.validate import Triple
from navkit.motion import Hover, Trajectory
from navkit.planning.explain.failures import Failure
from navkit.planning.route import Status
from navkit.rules import Flow
from navkit.rules.flow import STRONGEST, too_strong

DOUBT = 0.002  # of a limit: what the speed through the flow may change by between the samples that prove it


def in_torrent(flow: Flow, vehicle: Hover) -> Failure | None:
    """Where a flow is too strong in places alone, those are blocked."""
    if not too_strong(flow, vehicle).all():
        return None
    return Failure(
        Status.INFEASIBLE,
        f"{flow!r} is above {STRONGEST:.0%} of the vehicle's max_speed, max_climb or max_descent, so the vehicle "
        "cannot hold its place or its course. Raise that limit, or wait for less.",
    )


def vertical_speed(flow: Flow | None, vehicle: Hover, begin: Triple, end: Triple) -> float:
    """The most over the ground that keeps the limits all along a vertical leg; 0 if the flow is too strong on it."""
    flows = np.zeros((1, 3))
    if flow:  # it is linear between its layers, so its extremes are at those
        layers = flow.origin[2] + flow.size[2] * (np.arange(flow._cells.shape[2]) + 0.5)
        heights = np.clip([begin[2], end[2], *layers], min(begin[2], end[2]), max(begin[2], end[2]))
        flows = flow.sample([(*begin[:2], z) for z in np.unique(heights)])
        if too_strong(Flow(flows[None, None]), vehicle).any():
            return 0.0
    rate, sign = (vehicle.max_climb, 1) if end[2] > begin[2] else (vehicle.max_descent, -1)
    through = np.minimum(np.sqrt(vehicle.max_speed**2 - (flows[:, :2] ** 2).sum(axis=1)), rate or np.inf)
    return float((through + sign * flows[:, 2]).min())


def overdrive(trajectory: Trajectory, flow: Flow, vehicle: Hover) -> float:
    """A bound on the highest share of a limit that the velocity through the flow reaches."""
    durations, states = trajectory._pieces.durations, trajectory._pieces.states
    limits = np.array(
        [vehicle.max_speed, vehicle.max_climb or vehicle.max_speed, vehicle.max_descent or vehicle.max_speed]
    )
    _, speed, acceleration, jerk = np.linalg.norm(states, axis=2).T
    acceleration = acceleration + jerk * durations
    change = durations * (acceleration + flow._steepness * (speed + acceleration * durations))
    samples = trajectory.sample(trajectory._times_by(np.maximum(np.ceil(change / (2 * DOUBT * limits.min())), 1)))
    through = samples.velocity - flow.sample(samples.position)
    reached = np.array([np.linalg.norm(through, axis=1).max(), through[:, 2].max(), -through[:, 2].min()])
    return float((reached / limits).max()) + DOUBT
