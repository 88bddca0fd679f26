"""Why there is no route, and what to change."""

from __future__ import annotations

import math
from collections.abc import Iterable

from navkit._checks import Triple
from navkit._core.planner import Outcome
from navkit.planning.request import Request
from navkit.planning.route import Status

_NEARBY_VOXELS = 256  # how far beyond the radius a free point is looked for


def explain(request: Request, outcome: int) -> tuple[Status, str]:
    match outcome:
        case Outcome.START_OUTSIDE:
            return Status.OUT_OF_BOUNDS, _outside(request, "start", request.start)
        case Outcome.GOAL_OUTSIDE:
            return Status.OUT_OF_BOUNDS, _outside(request, "goal", request.goal)
        case Outcome.START_BLOCKED:
            return Status.START_OCCUPIED, _occupied(request, "start", request.start)
        case Outcome.GOAL_BLOCKED:
            return Status.GOAL_OCCUPIED, _occupied(request, "goal", request.goal)
        case Outcome.DISCONNECTED:
            return Status.UNREACHABLE, _unreachable(request)
    assert outcome == Outcome.OUT_OF_EXPANSIONS
    return Status.EXPANSION_LIMIT, (
        f"The search stopped at max_expansions={request.max_expansions}. "
        f"{'There is a route: raise' if request.space.graph else 'Raise'} that limit, or raise heuristic_scale."
    )


def _outside(request: Request, name: str, point: Triple) -> str:
    low, high = request.volume.bounds.tolist()
    axes = " and ".join(axis for axis, a, p, b in zip("xyz", low, point, high, strict=True) if not a <= p <= b)
    return (
        f"The {name} {_text(point)} is outside the bounds, {_text(low)} to {_text(high)}, in {axes}. Move it inside, "
        "or build with wider bounds, padding or headroom. If the model lies on its side, set its up axis."
    )


def _occupied(request: Request, name: str, point: Triple) -> str:
    volume, radius = request.volume, request.space.radius
    in_margin = volume.is_free(point, 0)
    place = f"in the {radius:g} m margin round the geometry" if in_margin else "in a voxel of the geometry"
    reach = radius + _NEARBY_VOXELS * volume.voxel_size
    nearest = volume.nearest_free(point, radius, max_distance=reach).tolist()
    if math.isnan(nearest[0]):
        return (
            f"The {name} {_text(point)} is {place}, and nothing within {reach:g} m is free. Check the units and fill."
        )
    digits = math.ceil(-math.log10(volume.voxel_size / 256))
    rounded = [round(coordinate, digits) for coordinate in nearest]
    shown = rounded if volume.is_free(rounded, radius) else nearest
    return (
        f"The {name} {_text(point)} is {place}. The nearest free point is {_text(shown)}, "
        f"{math.dist(point, shown):.3g} m away. Move it there, or use a smaller {'radius or ' * in_margin}voxel_size."
    )


def _unreachable(request: Request) -> str:
    volume, radius = request.volume, request.space.radius
    fact = f"No way inside the bounds joins the start and the goal at the {radius:g} m tier."
    if volume.has_links:
        for smaller in reversed(volume.radius_tiers):
            if smaller < radius and volume.connected(request.start, request.goal, smaller):
                return f"{fact} The {smaller:g} m tier gets through: a vehicle no larger can plan with radius={smaller:.15g}."
    return (
        f"{fact} If there is a narrow opening, build with a smaller voxel_size{' or tier' * (radius > 0)}; "
        "if the way leads round the outside, build with wider bounds, padding or headroom."
    )


def _text(point: Iterable[float]) -> str:
    return f"({', '.join(f'{coordinate + 0.0:.15g}' for coordinate in point)})"
