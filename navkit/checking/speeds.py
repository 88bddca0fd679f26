"""Whether a route keeps its vehicle's speeds through a wind or current."""

from __future__ import annotations

import numpy as np

from navkit._utils import validate
from navkit.checking.checker import Check
from navkit.motion import Trajectory, Vehicle
from navkit.planning.explain.forecast import outlasts_flow
from navkit.planning.failure import as_text
from navkit.rules import Flow
from navkit.vehicles.hover.in_flow import speeds_through

_TOLERANCE = 0.01  # of a limit, which is well above the error of the samples


def speed_fault(trajectory: Trajectory, vehicle: Vehicle, flow: Flow) -> Check | None:
    """Finds where a limit is first passed. A vehicle that cannot stop must not fall short of its speed."""
    if failure := outlasts_flow(flow, trajectory.duration):
        return Check(False, failure.message, warnings=(failure.message,), _is_unproved=True)
    times, speeds, limits = speeds_through(trajectory, flow, vehicle.limits)
    is_off = speeds > (1 + _TOLERANCE) * limits
    if not vehicle.capabilities.can_stop:
        is_off[:, 0] |= speeds[:, 0] < (1 - _TOLERANCE) * limits[0]
        for begin, end in trajectory.contact_times:
            is_off[(begin <= times) & (times <= end)] = False
    if not is_off.any():
        return None
    row, column = np.argwhere(is_off)[0].tolist()
    time, name = float(times[row]), ("speed", "rate of climb", "rate of descent")[column]
    point, off = trajectory.sample(time).position, speeds[is_off[:, column], column]
    message = (
        f"The route needs a {name} of {off[np.abs(off - limits[column]).argmax()]:.3g} m/s through the flow, and the "
        f"vehicle's is {limits[column]:g} m/s. That begins at {as_text(point.round(3).tolist())}, after {time:.2f} s: "
        "plan it in this flow, for this departure."
    )
    return Check(False, message, validate.point(point, "point"), time=time)
