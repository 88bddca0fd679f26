"""Why there is no route, and what to change."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

from navkit._checks import Triple
from navkit._core.planner import Outcome
from navkit.motion.hover import speed_at, stopping_distance
from navkit.planning.request import Request
from navkit.planning.route import Status

_NEARBY_VOXELS = 256  # how far beyond the radius a free point is looked for


class Failure(NamedTuple):
    status: Status
    message: str


def explain(request: Request, outcome: int, first: int) -> Failure:
    """Of the search from the request's place `first` to the next. A via point counts as a goal."""
    start, goal = ((request.name_of(i), request.places[i]) for i in (first, first + 1))
    match outcome:
        case Outcome.START_OUTSIDE:
            return Failure(Status.OUT_OF_BOUNDS, _outside(request, *start))
        case Outcome.GOAL_OUTSIDE:
            return Failure(Status.OUT_OF_BOUNDS, _outside(request, *goal))
        case Outcome.START_BLOCKED:
            return Failure(Status.START_OCCUPIED, _occupied(request, *start))
        case Outcome.GOAL_BLOCKED:
            return Failure(Status.GOAL_OCCUPIED, _occupied(request, *goal))
        case Outcome.DISCONNECTED:
            return Failure(Status.UNREACHABLE, _unreachable(request, first))
    assert outcome == Outcome.OUT_OF_EXPANSIONS
    is_known = request.space.graph is not None and len(request.places) == 2 and request.piloting is None
    return Failure(
        Status.EXPANSION_LIMIT,
        f"The search stopped at max_expansions={request.max_expansions}. "
        f"{'There is a route: raise' if is_known else 'Raise'} that limit, or raise heuristic_scale.",
    )


def explain_excess(request: Request, place: int, limit: str) -> Failure:
    assert request.piloting is not None
    velocity, most = request.piloting.stops[place].velocity or (), getattr(request.piloting.vehicle, limit)
    return Failure(
        Status.INFEASIBLE,
        f"The velocity {as_text(velocity)} at the {request.name_of(place)} is above the vehicle's {limit} of "
        f"{most:g} m/s. Lower it, or raise {limit}.",
    )


def explain_misfit(request: Request, place: int, limit: str) -> Failure:
    assert request.piloting is not None
    name, speed = request.name_of(place), speed_at(request.piloting.stops[place])
    if limit == "heading":
        return Failure(
            Status.INFEASIBLE,
            f"There is no time to reach the heading at the {name}. Raise max_yaw_rate_deg, or add a via point.",
        )
    need = (
        "brake or turn after" if place == 0 else "speed up before" if name == "goal" else "speed up for or brake after"
    )
    return Failure(
        Status.INFEASIBLE,
        f"There is no room to {need} the {name} {as_text(request.places[place])}: {speed:.3g} m/s takes "
        f"{stopping_distance(request.piloting.vehicle, speed):.3g} m in a straight line. "
        "Lower or turn the velocity, or raise max_accel and max_jerk.",
    )


def _outside(request: Request, name: str, point: Triple) -> str:
    low, high = request.volume.bounds.tolist()
    axes = " and ".join(axis for axis, a, p, b in zip("xyz", low, point, high, strict=True) if not a <= p <= b)
    return (
        f"The {name} {as_text(point)} is outside the bounds, {as_text(low)} to {as_text(high)}, in {axes}. "
        "Move it inside, or build with wider bounds, padding or headroom. If the model is on its side, set its up axis."
    )


def _occupied(request: Request, name: str, point: Triple) -> str:
    volume, radius = request.volume, request.space.radius
    in_margin = volume.is_free(point, 0)
    place = f"in the {radius:g} m margin round the geometry" if in_margin else "in a voxel of the geometry"
    reach = radius + _NEARBY_VOXELS * volume.voxel_size
    nearest = volume.nearest_free(point, radius, max_distance=reach).tolist()
    if math.isnan(nearest[0]):
        return (
            f"The {name} {as_text(point)} is {place}, and nothing within {reach:g} m is free. Check the units and fill."
        )
    digits = math.ceil(-math.log10(volume.voxel_size / 256))
    rounded = [round(coordinate, digits) for coordinate in nearest]
    remedy = f"build with a smaller {'tier or ' * in_margin}voxel_size"
    if in_margin and radius > volume.radius_tiers[0]:
        remedy = "use a smaller radius or spare"
    shown = rounded if volume.is_free(rounded, radius) else nearest
    return (
        f"The {name} {as_text(point)} is {place}. The nearest free point is {as_text(shown)}, "
        f"{math.dist(point, shown):.3g} m away. Move it there, or {remedy}."
    )


def _unreachable(request: Request, first: int) -> str:
    volume, radius = request.volume, request.space.radius
    ends = f"the {request.name_of(first)} and the {request.name_of(first + 1)}"
    fact = f"No way inside the bounds joins {ends} at the {radius:g} m tier."
    if volume.has_links:
        for smaller in reversed(volume.radius_tiers):
            if smaller < radius and volume.connected(request.places[:-1], request.places[1:], smaller).all():
                advice = f"a vehicle no larger can plan with radius={smaller:.15g}"
                return f"{fact} The {smaller:g} m tier gets through: {advice}."
    return (
        f"{fact} If there is a narrow opening, build with a smaller voxel_size{' or tier' * (radius > 0)}; "
        "if the way leads round the outside, build with wider bounds, padding or headroom."
    )


def as_text(point: Iterable[float]) -> str:
    return f"({', '.join(f'{coordinate + 0.0:.15g}' for coordinate in point)})"
