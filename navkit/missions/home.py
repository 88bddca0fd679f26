"""Where a mission's home is, and whether it takes off from there."""

from __future__ import annotations

import math
import numbers
import reprlib
from typing import NamedTuple

import numpy as np

from navkit._utils import validate
from navkit._utils.messages import Argument
from navkit._utils.validate import Floats, Triple
from navkit.errors import InputError
from navkit.geometry import AboveGround, LatLon
from navkit.geometry.georeference import Georeference
from navkit.missions.options import ExportOptions
from navkit.motion.stops import speed_at
from navkit.planning import LegKind, Route
from navkit.volume import Volume
from navkit.volume.ground_queries import (
    ON_TOP,
    PAD_HEIGHT,
    ROUNDING,
    SAME_PLACE,
    Ground,
    depth_in_doubt,
    ground_at,
    ground_under,
    height_over_bare_ground,
    is_surveyed,
    lowest_place,
)


class Home(NamedTuple):
    """The place at which the vehicle is taken to be armed."""

    point: Floats
    source: str  # where it came from, in words
    takes_off: bool = False  # whether a multirotor climbs from there to its start
    lift: float = 0.0  # the metres by which the true ground may be higher
    warning: str = ""  # about one that was given, and is off the map's ground or water
    offset: float = 0.0  # the metres from it up to that surface, from which the mission must be clear too


def home_of(route: Route, volume: Volume, earth: Georeference, options: ExportOptions) -> Home:
    """Chooses an aircraft's home: as given, on its runway, at a start on the ground, or else under its start."""
    start = route.points[0]
    leaves_ground = any(contact.kind is LegKind.TAKEOFF for contact in route.contacts)
    place = validate.point(start, "start")
    ground = (leaves_ground and ground_at(volume, place)) or ground_under(volume, place)
    runway = next((stop.runway for stop in route.internal.stops if stop.runway), None)
    if isinstance(options.home, AboveGround):
        home = _lowest(*lowest_place(volume, options.home, "home"), "as given")
    elif options.home is not None:
        home = Home(_given(options.home, start, earth, volume), "as given")
    elif runway:
        home = _on_runway(volume, validate.point(runway.place, "runway"))
    elif leaves_ground and start[2] <= ground.top + ON_TOP:  # a take-off may also begin a little above the ground
        depth = depth_in_doubt(volume, place)
        home = _lowest((place[0], place[1], place[2] - depth), depth, "at the start")
    else:
        home = _assumed(volume, start, ground, is_vouched=leaves_ground)
    is_under = math.dist(home.point[:2], start[:2]) <= SAME_PLACE
    if leaves_ground and (not is_under or (_is_buried(home.point, ground) and home.point[2] < start[2] - PAD_HEIGHT)):
        raise InputError(
            f"the route takes off from its start, at z={start[2]:g}, so home must be there: move either, or leave "
            f"{Argument('home')} out"
        )
    inside = np.clip(home.point, *volume.bounds)
    under = ground if is_under else ground_under(volume, validate.point(inside, "home"))
    height = home.point[2] - under.top if (inside == home.point)[:2].all() and not under.is_submerged else 0
    if height > PAD_HEIGHT and options.home is not None and options.altitude == "relative":
        effect = "armed on the ground, the vehicle would fly that much lower than planned"
        home = home._replace(warning=f"Home is {height:.3g} m above the map's ground: {effect}.", offset=-height)
    may_climb = is_under and home.point[2] < start[2] and not _is_buried(home.point, ground)
    return home._replace(takes_off=bool(not starts_moving(route) and (leaves_ground or may_climb)))


def starts_moving(route: Route) -> bool:
    return bool(route.vehicle and not route.vehicle.capabilities.can_stop) or speed_at(route.internal.stops[0]) > 0


def home_afloat(route: Route, volume: Volume, earth: Georeference, options: ExportOptions) -> Home:
    """Chooses a submarine's home, at the surface. ArduSub takes a depth as a negative altitude above that."""
    if route.trajectory is not None and route.trajectory.circles:
        raise InputError("ArduSub has no item for a Loiter: plan between points")
    start, levels = route.points[0], route.points[:, 2] + route.depth()
    if np.ptp(levels) > ROUNDING:
        raise InputError("the water's level changes along the route, and ArduSub counts depth from one surface")
    if options.home is None:
        return Home(np.append(start[:2], levels[0]), "on the water above the start")
    point = _given(options.home, start, earth, volume)
    if route.points[:, 2].max() > point[2] + PAD_HEIGHT:
        raise InputError(
            f"the route rises above home, at z={point[2]:g}, and ArduSub would skip that: pass the surface's z as "
            f"{Argument('home')}"
        )
    lift = point[2] - levels[0]
    warning = (
        f"Home is {abs(lift):.2f} m {'above' if lift > 0 else 'below'} the volume's water level, and ArduSub counts "
        "depth from the surface: unless the water truly stands at home, it runs that far off the planned route."
    )
    return Home(point, "as given", warning=warning, offset=-lift) if abs(lift) > PAD_HEIGHT else Home(point, "as given")


def _is_buried(home: Floats, ground: Ground) -> bool:
    """Tells whether a climb from home would pass through the ground, or the unknown space under the bounds."""
    depth = PAD_HEIGHT if math.isnan(ground.top) else 2 * (ground.top - ground.low)
    return bool(home[2] < ground.low - depth or ground.is_roof_over(home[2]))


def _lowest(place: Triple, lift: float, source: str) -> Home:
    """Makes a home at the lowest that the ground can be, so that a flight above home errs upward."""
    source += f", which may be up to {lift:g} m higher" if lift else ""
    return Home(np.array(place), source, lift=lift)


def _on_runway(volume: Volume, place: Triple) -> Home:
    """Makes a home on a runway. One at the bottom of the ground's voxel may be an `AboveGround`, and so higher."""
    is_in_doubt = depth_in_doubt(volume, (place[0], place[1], place[2] + volume.voxel_size)) > 0
    return _lowest(place, volume.voxel_size * is_in_doubt, "on the runway")


def _assumed(volume: Volume, start: Floats, ground: Ground, is_vouched: bool) -> Home:
    """Puts home at a terrain's height, or else as low as the ground can be, so that the flight errs upward."""
    x, y, z = start.tolist()
    is_known = not math.isnan(ground.top) and is_surveyed(volume, (x, y, z), ground)
    if math.isnan(ground.top):
        guess = "the map has no ground under the start"
    elif ground.is_submerged:
        guess = "the start is over water"
    elif ground.is_edge and not (is_vouched or is_known):
        guess = f"the start is over an edge or something narrow, at z={ground.top:g}"
    elif not is_vouched and (height := height_over_bare_ground(volume, (x, y), ground)):
        guess = f"the start is over a roof, a bridge or a tree, {height:.3g} m above the ground"
    elif is_known:
        return Home(np.array([x, y, volume.ground((x, y))]), "on the ground under the start")
    else:
        return _lowest((x, y, ground.low), ground.top - ground.low, "on the ground under the start")
    raise InputError(
        f"{guess}, so the height of home would be a guess: pass the place at which the vehicle is armed as "
        f"{Argument('home')}, or start over open ground"
    )


def _given(home: object, start: Floats, earth: Georeference, volume: Volume) -> Floats:
    """Converts the user's `home` to a world point."""
    if isinstance(home, LatLon):
        return earth.home_at(home, volume.bounds)
    if isinstance(home, AboveGround):
        return np.array(volume.internal.in_world(home, "home"))
    if isinstance(home, numbers.Real):
        return np.array([*start[:2], validate.number(home, "home")])
    try:
        return np.array(validate.point(home, "home"))
    except InputError:
        kinds = "three finite numbers (x, y, z), a LatLon, an AboveGround, or the ground's height under the start"
        raise InputError(f"home must be {kinds}, not {reprlib.repr(home)}") from None
