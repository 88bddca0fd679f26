"""Where a mission's home is, and whether it takes off from there."""

from __future__ import annotations

import math
import numbers
from typing import NamedTuple

import numpy as np

from navkit import _checks
from navkit._checks import Floats
from navkit.errors import InputError
from navkit.geometry import LatLon
from navkit.geometry.earth import Georeference
from navkit.motion import FixedWing
from navkit.motion.hover import speed_at
from navkit.planning import LegKind, Route
from navkit.planning.columns import PAD_HEIGHT, ROUNDING, Ground
from navkit.planning.outline import Outline
from navkit.writers.legs import aloft
from navkit.writers.options import Options

_UNDER = 0.05  # metres aside within which a home counts as under the start
_ON_TOP = 0.005  # metres above the ground's voxel, within what `check` takes for on it once home is rounded
_STOREY = 2.0  # metres: a lower surface within this is the underside of the same ground


class Home(NamedTuple):
    point: Floats
    takes_off: bool
    source: str  # where it came from, in words
    doubts: list[str]


def home_of(route: Route, outline: Outline, earth: Georeference, options: Options) -> Home:
    first, ground = outline.stops[0], outline.ground
    start = outline.points[0]  # which has been moved to where rounding leaves it clear
    if options.home is not None:
        point, source = _given(options.home, start, earth), "as given"
        doubts = _doubts_of_given(point, start, ground)
    elif first.is_contact and not start[2] > ground.top + _ON_TOP:  # a take-off may also begin in the ground's margin
        point, source, doubts = start, "at the start", _doubts_of_start(outline)
    else:
        point, (source, doubts) = np.array([*start[:2], ground.low]), _assumption(outline, options)
    doubts = (doubts if options.altitude == "relative" else []) + _doubts_of_floor(route, outline, point)
    is_under = math.dist(point[:2], start[:2]) <= _UNDER
    if first.is_contact and (not is_under or (_is_buried(point, ground) and point[2] < start[2] - PAD_HEIGHT)):
        raise InputError(
            f"the route takes off from its start, at z={start[2]:g}, so home must be there: move either, or leave "
            "home= out"
        )
    if first.is_contact or speed_at(first) or isinstance(route.vehicle, FixedWing):
        return Home(point, first.is_contact, source, doubts)
    if not is_under or point[2] >= start[2]:
        hindrance = "home is not under the start"
    elif not ground.is_open or _is_buried(point, ground):
        hindrance = "the column under the start is not clear"
    elif ground.is_edge and options.home is None:
        hindrance = "the start is over an edge"
    else:
        return Home(point, True, source, doubts)
    return Home(point, False, source, [*doubts, f"{hindrance}, so there is no take-off: fly to the start first"])


def home_afloat(route: Route, earth: Georeference, options: Options) -> Home:
    """ArduSub takes a depth as a negative altitude above home, and skips any other item."""
    if options.autopilot != "ardupilot" or options.altitude != "relative":
        raise InputError("an underwater mission is for ArduSub: it needs autopilot='ardupilot' and altitude='relative'")
    if route.trajectory is not None and route.trajectory._circles:
        raise InputError("ArduSub has no item for a Loiter: plan between points")
    start, levels = route.points[0], route.points[:, 2] + route.depth()
    if np.ptp(levels) > ROUNDING:
        raise InputError("the water's level changes along the route, and ArduSub counts depth from one surface")
    if options.home is None:
        point, source = start + np.array([0, 0, route.depth(start)]), "assumed on the water above the start"
    else:
        point, source = _given(options.home, start, earth), "as given"
    if route.points[:, 2].max() > point[2]:
        raise InputError(
            f"the route rises above home, at z={point[2]:g}, and ArduSub would skip that: pass the surface's z as home="
        )
    lift = point[2] - start[2] - float(route.depth(start))
    doubt = (
        f"Home is {abs(lift):.2f} m {'above' if lift > 0 else 'below'} the volume's water level, and ArduSub counts "
        "depth from the surface: unless the water truly stands at home, it runs that far off the proved route"
    )
    return Home(point, False, source, [doubt] if abs(lift) > max(route.spare, ROUNDING) else [])


def _is_buried(home: Floats, ground: Ground) -> bool:
    """Whether a climb from there would pass through the ground, or through the unknown space under the bounds."""
    depth = PAD_HEIGHT if math.isnan(ground.top) else 2 * (ground.top - ground.low)
    return bool(home[2] < ground.low - depth or ground.is_roof_over(home[2]))


def _doubts_of_given(home: Floats, start: Floats, ground: Ground) -> list[str]:
    doubt = (
        f"home is {home[2] - ground.top:.3g} m above the map's ground: armed on the ground, the vehicle would fly "
        "that much lower than planned"
    )
    return [doubt] if math.dist(home[:2], start[:2]) <= _UNDER and home[2] > ground.top + PAD_HEIGHT else []


def _doubts_of_start(outline: Outline) -> list[str]:
    """Any height within the ground's voxel passes for the ground, and that voxel may be large."""
    drop = outline.points[0, 2] - outline.ground.low
    doubt = (
        f"home is at the start, and the voxels allow the ground to be {drop:.3g} m lower, so that the vehicle would "
        "fly that much lower than planned: pass the ground's true height as home="
    )
    return [doubt] if drop > outline.spare + ROUNDING else []


def _doubts_of_floor(route: Route, outline: Outline, home: Floats) -> list[str]:
    """The bounds have no margin, so where a model lacks its ground, a route may skim that."""
    kinds = {contact.kind for contact in route.contacts}
    flown = aloft(outline, LegKind.TAKEOFF in kinds, LegKind.LANDING in kinds).points
    level, name = (home[2], "home") if math.isnan(outline.ground.top) else (outline.floor, "the floor of the bounds")
    height = flown[:, 2].min(initial=math.inf) - level
    doubt = (
        f"the map has no ground for the route to keep clear of, and it comes down to {height:.2f} m above {name}: add "
        "the ground to the map, or raise the places or the floor of the bounds"
    )
    return [doubt] if height < route.radius else []


def _assumption(outline: Outline, options: Options) -> tuple[str, list[str]]:
    """Of a home as low as the ground can be, so that the flight errs upward."""
    ground = outline.ground
    if math.isnan(ground.top):
        source = "assumed on the floor of the bounds"
        return source, [f"the map has no ground under the start, so home is {source}: pass home= if it is not"]
    if ground.is_submerged and options.altitude == "relative":
        raise InputError(
            "the start is over water, so the height of home is unknown: pass the z of the deck or the shore on which "
            "the vehicle is armed as home=, or start over land"
        )
    if ground.is_edge and options.altitude == "relative":
        raise InputError(
            f"the start is over an edge or something narrow, at z={ground.top:g}, so the height of home is unknown: "
            "pass the z of the ground on which the vehicle is armed as home=, or start over open ground"
        )
    doubt, doubts = ground.top - ground.low, []
    if not outline.has_headroom:
        doubts.append(
            f"the ground under the start may be up to {doubt:g} m above the assumed home, and the route has no room "
            "to be flown that much higher: pass the ground's true height as home="
        )
    if ground.top - ground.beneath > _STOREY:
        doubts.append(
            f"home is assumed on a roof, a bridge or a tree, {ground.top - ground.beneath:g} m above another surface: "
            "pass home= unless the vehicle is armed on top"
        )
    return f"assumed on the ground under the start, which may be up to {doubt:g} m higher", doubts


def _given(home: object, start: Floats, earth: Georeference) -> Floats:
    if isinstance(home, LatLon):
        return earth.point_of(home)
    if isinstance(home, numbers.Real):
        return np.array([*start[:2], _checks.number(home, "home")])
    try:
        return np.array(_checks.point(home, "home"))
    except InputError as error:
        raise InputError(f"{error}; it may also be a LatLon, or the ground's height under the start") from None
