"""A route as a mission that fits the autopilot, and is still clear once its numbers are rounded."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable

import numpy as np

from navkit._checks import Floats
from navkit.errors import InputError, NavkitWarning
from navkit.geometry import LatLon, Mission
from navkit.geometry.earth import Georeference
from navkit.geometry.missions import Command, Frame, Item
from navkit.planning import LegKind, Route
from navkit.planning.outline import ROUNDING, Outline
from navkit.writers import legs
from navkit.writers.copter import Copter
from navkit.writers.fences import flat_fences
from navkit.writers.home import Home, home_of
from navkit.writers.options import Options

_NAMES = {"ardupilot": "ArduPilot", "px4": "PX4"}


class _Rounder:
    """Places items as an autopilot stores them, in 1e-7 degrees and whole centimetres."""

    def __init__(self, earth: Georeference, home: Floats, altitude: str) -> None:
        lat, lon, alt = earth.to_latlon(home).tolist()
        self.home = LatLon(round(lat, 7), round(lon, 7), round(alt, 2))
        self._earth = earth
        self._frame, self._base = (Frame.HOME, self.home.alt) if altitude == "relative" else (Frame.SEA_LEVEL, 0.0)
        self.worst = 0.0  # the farthest that a point has moved

    def placed(self, item: Item, point: Floats) -> Item:
        """ArduPilot reads a zero as "where the vehicle is", so none is written."""
        lat, lon, alt = self._earth.to_latlon(point).tolist()
        lat, alt = round(lat, 7), round(alt - self._base, 2) or math.copysign(0.01, alt - self._base)
        lon = round(lon, 7) or (0.0 if lat else math.copysign(1e-7, lon))
        self.worst = max(self.worst, math.dist(point, self._earth.to_world(np.array([lat, lon, alt + self._base]))))
        return item._replace(frame=self._frame, lat=lat, lon=lon, alt=alt)


def mission_of(route: Route, options: Options, with_fences: bool) -> Mission:
    earth, outline = options.earth(route, "a mission"), route.outline
    if outline is None:
        raise _lacks_spare(route, ROUNDING, "to be rounded to a mission's 1e-7 degrees")
    if options.altitude == "amsl" and not earth.is_sea_level:
        raise InputError(
            f"altitude='amsl' needs heights above sea level, not from {earth.datum or 'no stated datum'}: use "
            "altitude='relative', or read the volume's source with a compound crs, such as 'EPSG:32632+5773'"
        )
    if link := next((contact.link for contact in route.contacts if contact.link), None):
        raise InputError(f"the route follows {link!r}, which is not proved clear: export a route to it and one from it")
    kinds = {contact.kind for contact in route.contacts}
    home = home_of(outline, earth, options)
    rounder = _Rounder(earth, home.point, options.altitude)
    facing = route.trajectory._facing if route.trajectory else None
    copter = Copter(route.vehicle, facing, options.autopilot == "px4", earth, rounder.placed)
    last = [copter.land(outline.points[-1])] if LegKind.LANDING in kinds else []
    outline = legs.aloft(outline, LegKind.TAKEOFF in kinds, bool(last))
    first = [copter.take_off(outline.points[0])] if home.takes_off else []
    fitted, items = _fitted(outline, earth, lambda way: [*first, *copter.along(way), *last], options.max_items)
    if (lacking := max(rounder.worst - ROUNDING, 0) - fitted.spare) > 1e-9:
        purpose = f"to be thinned to {options.max_items} items" if fitted.spare < 0 else "to be rounded"
        raise _lacks_spare(route, lacking + outline.spare + ROUNDING, purpose)
    fences, doubts = flat_fences(route.fences if with_fences else (), fitted.points, earth)
    for doubt in dict.fromkeys(home.doubts + doubts):
        warnings.warn(doubt, NavkitWarning, stacklevel=3)
    message = _summary(items, home, rounder.home, options)
    return Mission(rounder.home, tuple(items), tuple(fences), options.autopilot, "copter", message)


def _fitted(
    outline: Outline, earth: Georeference, items_of: Callable[[Outline], list[Item]], limit: int
) -> tuple[Outline, list[Item]]:
    """Thins no more than it must. Home counts toward the limit."""
    count = len(outline.points)
    while True:
        fitted = legs.split(legs.thinned(outline, count), earth)
        items = items_of(fitted)
        excess = len(items) + 1 - limit
        if excess <= 0:
            return fitted, items
        if count <= len(outline.stops):
            raise InputError(
                f"the route needs at least {len(items) + 1} mission items, and max_items is {limit}: raise it if the "
                "autopilot holds more, or plan with fewer via points or more spare"
            )
        count -= math.ceil(excess * len(fitted.points) / len(items))


def _lacks_spare(route: Route, needed: float, purpose: str) -> InputError:
    """Another spare gives another route, so the advice errs high."""
    spare = math.ceil(150 * max(needed, route.spare)) / 100
    other = " or with a vehicle, such as Hover()" if route.vehicle is None and route.outline is None else ""
    return InputError(f"the route keeps too little spare clearance {purpose}: plan it with spare={spare:g}{other}")


def _summary(items: list[Item], home: Home, place: LatLon, options: Options) -> str:
    waypoints = [item for item in items if item.command == Command.WAYPOINT]
    stops = sum(item.params[0] > 0 for item in waypoints[1:-1])
    return (
        f"{len(items)} items for {_NAMES[options.autopilot]}, with {len(waypoints)} waypoints, {stops} "
        f"stop{'s' * (stops != 1)} on the way and {'a' if home.takes_off else 'no'} take-off. Altitudes are above "
        f"{'home' if options.altitude == 'relative' else 'sea level'}. Home is at {place.lat:.7f}, {place.lon:.7f}, "
        f"{place.alt:.2f} m, {home.source}."
    )
