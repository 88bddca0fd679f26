"""Why a hovering vehicle cannot follow a path, and which limit to relax."""

from __future__ import annotations

from typing import TYPE_CHECKING

from navkit._utils.messages import Argument
from navkit.motion.stops import Stop, speed_at
from navkit.planning.failure import Failure, Remedy, Status, as_text
from navkit.planning.tour.tour import Tour
from navkit.rules import Flow
from navkit.rules.flow import STRONGEST
from navkit.vehicles.hover.trajectory import stopping_distance

if TYPE_CHECKING:
    from navkit.vehicles.hover.vehicle import Hover


def flow_too_strong(flow: Flow) -> Failure:
    speed, climb, descent = (Argument(name, is_noun=True) for name in ("max_speed", "max_climb", "max_descent"))
    cause = (
        f"{flow!r} is above {STRONGEST:.0%} of the vehicle's {speed}, {climb} or {descent}, so the vehicle "
        "cannot hold its place or its course."
    )
    return Failure(Status.INFEASIBLE, cause, None, (Remedy("raise that limit"), Remedy("wait for less")))


def flow_too_uneven(flow: Flow) -> Failure:
    cause = (
        f"No trajectory was found that keeps the vehicle's limits through {flow!r}, which changes too sharply or is "
        "too strong along the way."
    )
    remedies = Remedy("raise {}", "max_speed"), Remedy("lower a waypoint's velocity")
    return Failure(Status.INFEASIBLE, cause, None, remedies)


def velocity_too_high(vehicle: Hover, name: str, stop: Stop, limit: str) -> Failure:
    velocity, most = as_text(stop.velocity or ()), getattr(vehicle, limit)
    label = Argument(limit, is_noun=True)
    cause = f"The velocity {velocity} at the {name} is above the vehicle's {label} of {most:g} m/s."
    return Failure(Status.INFEASIBLE, cause, stop.place, (Remedy("lower it"), Remedy("raise {}", limit)))


def misfit(vehicle: Hover, tour: Tour, index: int, limit: str) -> Failure:
    """Explains a stop whose heading or velocity cannot be met."""
    name, stop = tour.names[index], tour.stops[index]
    if limit == "heading":
        remedies = Remedy("raise {}", "max_yaw_rate_deg"), Remedy("add a via point")
        return Failure(Status.INFEASIBLE, f"There is no time to reach the heading at the {name}.", stop.place, remedies)
    need = {0: "brake or turn after", len(tour.stops) - 1: "speed up before"}.get(index, "speed up for or brake after")
    cause = (
        f"There is no room to {need} the {name} {as_text(stop.place)}: {speed_at(stop):.3g} m/s takes "
        f"{stopping_distance(vehicle, speed_at(stop)):.3g} m in a straight line."
    )
    quicker = (Remedy("raise {}", name) for name in ("max_accel", "max_jerk"))
    return Failure(Status.INFEASIBLE, cause, stop.place, (Remedy("lower or turn the velocity"), *quicker))
