"""Why a trip does not suit the times of its flow."""

from __future__ import annotations

from navkit.planning.failure import Failure, Remedy, Status
from navkit.rules import Flow


def outlasts_flow(flow: Flow | None, duration: float) -> Failure | None:
    """Refuses a trip that ends after the last time of a flow whose times count from the departure."""
    if flow is None or flow.times is None or duration <= flow.times[-1]:
        return None
    cause = f"The trip takes about {duration:.0f} s, and {flow!r} ends {flow.times[-1]:.0f} s after the departure."
    earlier = [Remedy("set {} earlier", "depart")] if flow.times[0] < 0 else []
    return Failure(Status.INFEASIBLE, cause, remedies=(*earlier, Remedy("give a flow that lasts longer")))
