"""Why there is no route, and what to change."""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np

from navkit._core.search.search import Outcome
from navkit._utils.messages import Argument
from navkit._utils.validate import Triple
from navkit.geometry.places import mix_up
from navkit.planning.explain.blocking_rule import rule_at, rule_between
from navkit.planning.explain.unseen import is_over_no_data, unseen_notes
from navkit.planning.failure import Failure, Remedy, Status, as_text
from navkit.planning.request import Request
from navkit.rules.rulebook import NO_RULES
from navkit.volume.ground_queries import is_in_water, is_on_ground
from navkit.volume.overlays.derived_tier import recipe_of

_NEARBY_VOXELS = 256  # how far beyond the radius a free point is looked for
_PROBES = 256  # along the line between two places
_MOST_LINKS = 3  # that a message tells of
_OF_START = Outcome.START_OUTSIDE, Outcome.START_BLOCKED


Named: TypeAlias = tuple[str, Triple]


def explain(request: Request, outcome: int, start: Named, goal: Named) -> Failure:
    """Explains why the search between two places failed. A via point counts as a goal."""
    if request.without_margin and outcome != Outcome.OUT_OF_EXPANSIONS:  # it is planned again, so none will read this
        status = Status.UNREACHABLE if outcome == Outcome.DISCONNECTED else Status.GOAL_OCCUPIED
        return Failure(status, "", start[1] if outcome in _OF_START else goal[1])
    match outcome:
        case Outcome.START_OUTSIDE:
            return _outside(request, *start)
        case Outcome.GOAL_OUTSIDE:
            return _outside(request, *goal)
        case Outcome.START_BLOCKED:
            return _occupied(request, Status.START_OCCUPIED, *start)
        case Outcome.GOAL_BLOCKED:
            return _occupied(request, Status.GOAL_OCCUPIED, *goal)
        case Outcome.DISCONNECTED:
            return with_unusable_links(request, _unreachable(request, start, goal))
    return explain_limit(request)


def with_unusable_links(request: Request, failure: Failure) -> Failure:
    return failure.with_notes(*(f"The link {reason}." for reason in request.rulebook.unusable[:_MOST_LINKS]))


def explain_limit(request: Request) -> Failure:
    cause = f"The search stopped at {Argument('max_expansions', request.stated_limit)}."
    is_one_search = len(request.places) == 2 and not (request.vehicle or request.partial)
    if is_one_search and request.rulebook is NO_RULES and request.space.graph is not None:
        cause += " There is a route."
    remedies = Remedy("raise {}", "max_expansions"), Remedy("raise {}", "heuristic_scale")
    return Failure(Status.EXPANSION_LIMIT, cause, None, remedies)


def snap_remedy(request: Request) -> Remedy:
    return Remedy("raise {}" if request.snap else "pass {}", "snap")


def _wider_bounds(condition: str = "") -> Remedy:
    padding, headroom = (Argument(name, is_noun=True) for name in ("padding", "headroom"))
    return Remedy(f"{condition}build with wider {{}}, {padding} or {headroom}", "bounds")


def _outside(request: Request, name: str, point: Triple) -> Failure:
    low, high = request.volume.bounds.tolist()
    axes = " and ".join(axis for axis, a, p, b in zip("xyz", low, point, high, strict=True) if not a <= p <= b)
    crs = request.volume.crs
    notes = [] if crs else [f"If the model is on its side, give its up axis, as in {Argument('up', 'y')}."]
    if axes == "z" and point[2] < low[2]:
        notes = _height_notes(request, point) or notes
    elif axes == "z" and point[2] - high[2] < max(np.ptp(request.volume.bounds, axis=0)):
        notes.insert(0, f"It needs {math.ceil(point[2] - high[2])} m more headroom.")
    elif slip := mix_up(point[:2], crs, request.volume.bounds):
        notes = [slip]
    low, high = ([round(coordinate, 3) for coordinate in corner] for corner in (low, high))
    cause = f"The {name} {as_text(point)} is outside the bounds, {as_text(low)} to {as_text(high)}, in {axes}."
    return Failure(Status.OUT_OF_BOUNDS, cause, point, (Remedy("move it inside"), _wider_bounds()), tuple(notes))


def _height_notes(request: Request, point: Triple) -> list[str]:
    """Points out a height above the ground that was given as a world height, as is easily done."""
    ground = float(request.base.ground(point[:2]))
    if not point[2] + 2 * request.base.voxel_size < ground:
        return []
    remedy = f"To count from it, use {Argument('AboveGround(where, height)', is_noun=True)}."
    return [f"Heights do not count from the ground, which there is at z={ground:.6g}.", remedy]


def _occupied(request: Request, status: Status, name: str, point: Triple) -> Failure:
    volume, base, radius = request.volume, request.base, request.space.radius
    in_margin, is_ruled_out = base.is_free(point, 0), base.is_free(point, radius)
    where = f"in the {radius:g} m margin round the geometry" if in_margin else "in a voxel of the geometry"
    if not in_margin and is_over_no_data(base, point):
        where = "over a part of the map that has no data"
    elif not in_margin and base.internal.context.assumptions & {"round a map", "inside a map"}:
        where += ", or in unknown space"
    if rule := rule_at(base, request.rulebook.barriers, point):
        where = f"ruled out by {rule}" if is_ruled_out else f"{where}, and ruled out by {rule}"
    fact = f"The {name} {as_text(point)} is {where}"
    notes = [] if in_margin else _height_notes(request, point)
    is_end = point in (request.places[0], request.places[-1])
    if is_end and request.may_land and request.domain == "air" and is_on_ground(base, point, request.radius):
        notes.append("It is on the ground, but no vertical take-off or landing fits there.")
    if not is_ruled_out:
        notes += unseen_notes(base, point, radius)
    reach = radius + _NEARBY_VOXELS * volume.voxel_size
    nearest = volume.nearest_free(point, radius, max_distance=reach).tolist()
    if math.isnan(nearest[0]):
        remedy = Remedy("check the rules, and where they lie" if rule else "check the units and fill")
        return Failure(status, f"{fact}, and nothing within {reach:g} m is free.", point, (remedy,), tuple(notes))
    if request.snap:
        fact += f". No free point is in sight within {Argument('snap', request.snap)}"
        if request.rulebook.fence_in_climb(base, point, max(point[2], nearest[2])):
            fact += ". A fence closes the column above it"
    digits = math.ceil(-math.log10(volume.voxel_size / 256))
    rounded = [round(coordinate, digits) for coordinate in nearest]
    shown = rounded if volume.is_free(rounded, radius) else nearest
    away = math.dist(point, shown)
    cause = f"{fact}. The nearest free point is {as_text(shown, is_exact=True)}, {away:.3g} m away."
    if request.domain == "air" and is_in_water(base, point):
        remedy = Remedy("pass {}", "domain", "underwater")
    elif is_ruled_out:
        remedy = Remedy("relax the rule, whose limits are rounded to the safe side")
    elif in_margin and radius > base.radius_tiers[0]:
        remedy = Remedy("use a smaller {} or spare", "radius")
    else:
        remedy = Remedy("build with a smaller tier or {}" if in_margin else "build with a smaller {}", "voxel_size")
    return Failure(status, cause, point, (Remedy("move it there"), snap_remedy(request), remedy), tuple(notes))


def _unreachable(request: Request, start: Named, goal: Named) -> Failure:
    volume, radius = request.base, request.space.radius
    ends = f"the {start[0]} and the {goal[0]}"
    if rule := rule_between(request, start[1], goal[1]):
        cause = f"Every way between {ends} is closed by {rule}."
        return Failure(Status.UNREACHABLE, cause, goal[1], (Remedy("relax that"), _wider_bounds()))
    cause = f"No way inside the bounds joins {ends} at the {radius:g} m tier."
    if volume.has_hierarchy and not request.rulebook.barriers:
        cause += _enclosure(request, start, goal)
        for smaller in reversed(volume.radius_tiers):
            if smaller < radius and volume.connected(request.places[:-1], request.places[1:], smaller).all():
                remedy = Remedy("a vehicle no larger can plan with {}", "radius", smaller)
                return Failure(Status.UNREACHABLE, f"{cause} The {smaller:g} m tier gets through.", goal[1], (remedy,))
    finer = "a smaller {} or tier" if radius > 0 else "a smaller {}"
    remedies = (
        Remedy(f"if there is a narrow opening, build with {finer}", "voxel_size"),
        _wider_bounds("if the way leads round the outside, "),
    )
    notes = unseen_notes(volume, np.linspace(start[1], goal[1], _PROBES), radius)
    return Failure(Status.UNREACHABLE, cause, goal[1], remedies, notes)


def _enclosure(request: Request, start: Named, goal: Named) -> str:
    """Says which of two places is enclosed, if just one is joined to the top of the bounds. Both are free."""
    start_is_open, goal_is_open = request.volume.connected(
        [start[1], goal[1]], [_sky(request, start[1]), _sky(request, goal[1])], request.space.radius
    )
    shut = goal[0] if start_is_open else start[0]
    return f" The {shut} is cut off from the open air above it." if start_is_open != goal_is_open else ""


def is_sealed_in(request: Request, point: Triple) -> bool:
    """Tells whether a flight is cut off from the sky. That is right in a room, and a mistake in a solid model."""
    if request.domain != "air" or request.space.graph is None:
        return False
    built = recipe_of(request.space).base  # asking a derived tier would derive the whole column of tiles
    assert built is not None
    volume, sky = request.given, _sky(request, point)
    return not volume.connected(point, sky, built.radius) and bool(volume.is_free([point, sky], built.radius).all())


def _sky(request: Request, point: Triple) -> Triple:
    return point[0], point[1], request.given.internal.grid.high[2]
