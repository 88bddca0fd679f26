"""Why there is no route, and what to change."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from navkit._core.search.search import Outcome
from navkit._utils.validate import Triple
from navkit.motion import Hover, Vehicle
from navkit.planning.explain.blocking_rule import rule_at, rule_between
from navkit.planning.explain.unseen import unseen_remark
from navkit.planning.request import Request
from navkit.planning.route import Status
from navkit.vehicles.hover.trajectory import Stop, speed_at, stopping_distance
from navkit.volume.ground_queries import is_in_water

_NEARBY_VOXELS = 256  # how far beyond the radius a free point is looked for
_PROBES = 256  # along the line between two places
_MOST_LINKS = 3  # that a message tells of


class Failure(NamedTuple):
    status: Status
    message: str
    place: Triple | None = None  # where it failed, if at one place


Named: TypeAlias = tuple[str, Triple]


def explain(request: Request, outcome: int, start: Named, goal: Named) -> Failure:
    """Of the search between two places. A via point counts as a goal."""
    match outcome:
        case Outcome.START_OUTSIDE:
            return Failure(Status.OUT_OF_BOUNDS, _outside(request, *start), start[1])
        case Outcome.GOAL_OUTSIDE:
            return Failure(Status.OUT_OF_BOUNDS, _outside(request, *goal), goal[1])
        case Outcome.START_BLOCKED:
            return Failure(Status.START_OCCUPIED, _occupied(request, *start), start[1])
        case Outcome.GOAL_BLOCKED:
            return Failure(Status.GOAL_OCCUPIED, _occupied(request, *goal), goal[1])
        case Outcome.DISCONNECTED:
            return with_unusable_links(
                request, Failure(Status.UNREACHABLE, _unreachable(request, start, goal), goal[1])
            )
    return explain_limit(request)


def with_unusable_links(request: Request, failure: Failure) -> Failure:
    unusable = request.book.unusable[:_MOST_LINKS] if request.book else []
    return failure._replace(message=" ".join([failure.message, *(f"The link {reason}." for reason in unusable)]))


def explain_limit(request: Request) -> Failure:
    is_one_search = len(request.places) == 2 and not (request.book or request.piloting or request.partial)
    is_known = request.space.graph is not None and is_one_search
    return Failure(
        Status.EXPANSION_LIMIT,
        f"The search stopped at max_expansions={request.max_expansions}. "
        f"{'There is a route: raise' if is_known else 'Raise'} that limit, or raise heuristic_scale.",
    )


def explain_endurance(vehicle: Vehicle, duration: float) -> Failure:
    return Failure(
        Status.INFEASIBLE,
        f"The route takes {duration:.1f} s, and the vehicle's endurance of {vehicle.endurance:g} s, less its reserve "
        f"of {vehicle.reserve:.0%}, leaves {vehicle.usable_seconds:.1f} s. Raise the speed, or split the route.",
    )


def explain_excess(vehicle: Hover, name: str, stop: Stop, limit: str) -> Failure:
    return Failure(
        Status.INFEASIBLE,
        f"The velocity {as_text(stop.velocity or ())} at the {name} is above the vehicle's {limit} of "
        f"{getattr(vehicle, limit):g} m/s. Lower it, or raise {limit}.",
        stop.place,
    )


def explain_misfit(vehicle: Hover, name: str, stop: Stop, limit: str) -> Failure:
    speed = speed_at(stop)
    if limit == "heading":
        return Failure(
            Status.INFEASIBLE,
            f"There is no time to reach the heading at the {name}. Raise max_yaw_rate_deg, or add a via point.",
            stop.place,
        )
    need = (
        "brake or turn after"
        if name == "start"
        else "speed up before"
        if name == "goal"
        else "speed up for or brake after"
    )
    return Failure(
        Status.INFEASIBLE,
        f"There is no room to {need} the {name} {as_text(stop.place)}: {speed:.3g} m/s takes "
        f"{stopping_distance(vehicle, speed):.3g} m in a straight line. "
        "Lower or turn the velocity, or raise max_accel and max_jerk.",
        stop.place,
    )


def _outside(request: Request, name: str, point: Triple) -> str:
    low, high = request.volume.bounds.tolist()
    axes = " and ".join(axis for axis, a, p, b in zip("xyz", low, point, high, strict=True) if not a <= p <= b)
    hint = "If the model is on its side, set its up axis."
    if axes == "z" and point[2] < low[2]:
        hint = _ground_above(request, point) or hint
    elif axes == "z" and point[2] - high[2] < max(np.ptp(request.volume.bounds, axis=0)):
        hint = f"It needs {math.ceil(point[2] - high[2])} m more headroom. {hint}"
    elif request.volume.crs is not None and max(map(abs, point[:2])) <= 180:
        hint = "If those are degrees, give the place as LatLon(lat, lon, alt)."
    low, high = ([round(coordinate, 3) for coordinate in corner] for corner in (low, high))
    return (
        f"The {name} {as_text(point)} is outside the bounds, {as_text(low)} to {as_text(high)}, in {axes}. "
        f"Move it inside, or build with wider bounds, padding or headroom. {hint}"
    )


def _ground_above(request: Request, point: Triple) -> str:
    """A height above the ground is easily given for a world height."""
    ground = float(request.base.ground(point[:2]))
    remedy = "To count from it, give the place as AboveGround(where, height)."
    is_buried = point[2] + 2 * request.base.voxel_size < ground
    return f"Heights do not count from the ground, which there is at z={ground:.6g}. {remedy}" * is_buried


def _occupied(request: Request, name: str, point: Triple) -> str:
    volume, radius = request.volume, request.space.radius
    in_margin = request.base.is_free(point, 0)
    place = f"in the {radius:g} m margin round the geometry" if in_margin else "in a voxel of the geometry"
    rule = rule_at(request.base, request.barriers, point)
    is_ruled_out = request.base.is_free(point, radius)
    if rule:
        place = f"ruled out by {rule}" if is_ruled_out else f"{place}, and ruled out by {rule}"
    reach = radius + _NEARBY_VOXELS * volume.voxel_size
    nearest = volume.nearest_free(point, radius, max_distance=reach).tolist()
    buried = "" if in_margin else f" {_ground_above(request, point)}".rstrip()
    buried += "" if is_ruled_out else unseen_remark(request.base, point, radius)
    if math.isnan(nearest[0]):
        advice = "Check the rules, and where they lie." if rule else "Check the units and fill."
        return f"The {name} {as_text(point)} is {place}, and nothing within {reach:g} m is free. {advice}{buried}"
    digits = math.ceil(-math.log10(volume.voxel_size / 256))
    rounded = [round(coordinate, digits) for coordinate in nearest]
    remedy = f"build with a smaller {'tier or ' * in_margin}voxel_size"
    if in_margin and radius > request.base.radius_tiers[0]:
        remedy = "use a smaller radius or spare"
    if is_ruled_out:
        remedy = "relax the rule, whose limits are rounded to the safe side"
    if request.domain == "air" and is_in_water(request.base, point):
        remedy = "pass domain='underwater'"
    snap = f"No free point is in sight within snap={request.snap:g}. " if request.snap else ""
    if request.snap and request.book and request.book.fence_in_climb(request.base, point, max(point[2], nearest[2])):
        snap += "A fence closes the column above it. "
    shown = rounded if volume.is_free(rounded, radius) else nearest
    return (
        f"The {name} {as_text(point)} is {place}. {snap}The nearest free point is {as_text(shown)}, "
        f"{math.dist(point, shown):.3g} m away. Move it there, {'raise' if snap else 'pass'} snap, or {remedy}.{buried}"
    )


def _unreachable(request: Request, start: Named, goal: Named) -> str:
    volume, radius = request.base, request.space.radius
    ends = f"the {start[0]} and the {goal[0]}"
    if rule := rule_between(request, start[1], goal[1]):
        return f"Every way between {ends} is closed by {rule}. Relax that, or build with wider bounds or headroom."
    fact = f"No way inside the bounds joins {ends} at the {radius:g} m tier."
    if volume.has_hierarchy and not (request.book and request.book.barriers):
        fact += _enclosure(request, start, goal)
        for smaller in reversed(volume.radius_tiers):
            if smaller < radius and volume.connected(request.places[:-1], request.places[1:], smaller).all():
                advice = f"a vehicle no larger can plan with radius={smaller:.15g}"
                return f"{fact} The {smaller:g} m tier gets through: {advice}."
    return (
        f"{fact} If there is a narrow opening, build with a smaller voxel_size{' or tier' * (radius > 0)}; "
        "if the way leads round the outside, build with wider bounds, padding or headroom."
    ) + unseen_remark(volume, np.linspace(start[1], goal[1], _PROBES), radius)


def _enclosure(request: Request, start: Named, goal: Named) -> str:
    """Tells the two apart, if just one is joined to the top of the bounds. Both are free."""
    start_is_open, goal_is_open = (own == sky for own, sky in (_with_sky(request, end[1]) for end in (start, goal)))
    shut = goal[0] if start_is_open else start[0]
    return f" The {shut} is cut off from the open air above it." if start_is_open != goal_is_open else ""


def sealed_remark(request: Request, point: Triple) -> str:
    """Of a flight's free point. That is right in a room, and a mistake in a building's solid model."""
    if request.domain != "air" or request.space.graph is None:
        return ""
    own, sky = _with_sky(request, point)
    return " It is sealed in, away from the open air above it." * (min(own, sky) >= 0 and own != sky)


def _with_sky(request: Request, point: Triple) -> list[int]:
    """The parts of the geometry's free space that hold a point and the top of the bounds over it; -1 where blocked."""
    graph, components = request.base.internal.space(request.space.radius).graph, np.empty(2, np.int32)
    assert graph is not None
    graph.find_components(np.array([point, (*point[:2], request.base.internal.grid.high[2])]), components)
    return [*components.tolist()]


def as_text(point: Iterable[float]) -> str:
    return f"({', '.join(f'{coordinate + 0.0:.15g}' for coordinate in point)})"
