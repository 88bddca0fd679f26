"""Why a trip does not suit the times of its flow."""

from __future__ import annotations

import math

import numpy as np

from navkit._utils.dates import after, time_text
from navkit._utils.validate import Floats
from navkit.motion import Trajectory
from navkit.motion.vehicle import Limits
from navkit.planning.failure import Failure, Remedy, Status, as_text
from navkit.rules import Flow
from navkit.rules.flow import STRONGEST, is_ever_too_strong, share_to_hold

_GRAZE = 0.02  # of a limit: a search samples the flow, and so may pass through a little more than it avoids


def outlasts_flow(flow: Flow | None, duration: float, trip: str = "The trip") -> Failure | None:
    """Refuses a trip that ends after the last time of a flow whose times count from the departure."""
    if flow is None or flow.times is None or flow.depart is None or duration <= flow.times[-1]:
        return None
    end = time_text(after(flow.depart, math.ceil(duration)))
    cause = f"{trip} would last until about {end}, beyond the end of {flow!r}."
    earlier = [Remedy("set {} earlier", "depart")] if flow.times[0] < 0 else []
    return Failure(Status.INFEASIBLE, cause, remedies=(*earlier, Remedy("give a flow that lasts longer")))


def meets_too_strong(flow: Flow, limits: Limits, trajectory: Trajectory, times: Floats) -> Failure | None:
    """Refuses a trip that is where a changing flow is too strong, at one of these times."""
    if flow.times is None or flow.depart is None or not is_ever_too_strong(flow, limits):
        return None
    points = trajectory.pieces.motion(times)[0]
    velocities = flow.sample(points, times)
    strong = np.flatnonzero((share_to_hold(velocities, limits) > STRONGEST + _GRAZE) & (times <= flow.times[-1]))
    if not len(strong):
        return None
    (x, y, z), time = points[strong[0]].round(2).tolist(), time_text(after(flow.depart, round(times[strong[0]])))
    cause = (
        f"{flow!r} is too strong for the vehicle at {as_text((x, y, z))} when it gets there, at {time}: "
        f"{np.linalg.norm(velocities[strong[0]]):.3g} m/s. No way was found that avoids such a flow."
    )
    remedies = Remedy("set {} to a time when it is weaker", "depart"), Remedy("use a faster vehicle")
    return Failure(Status.INFEASIBLE, cause, (x, y, z), remedies)
