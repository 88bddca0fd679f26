"""A route as a mission that fits the autopilot, and is still clear once its numbers are rounded."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable

import numpy as np

from navkit._checks import Floats
from navkit.autopilots.mission import Command, Frame, Mission, MissionItem
from navkit.errors import InputError, NavkitWarning
from navkit.geometry import LatLon
from navkit.geometry.earth import Georeference
from navkit.motion import FixedWing, Hover
from navkit.planning import LegKind, Route
from navkit.planning.columns import ROUNDING
from navkit.planning.outline import Outline
from navkit.writers import legs
from navkit.writers.copter import Copter, Placer
from navkit.writers.fences import flat_fences
from navkit.writers.home import Home, home_afloat, home_of
from navkit.writers.options import Options
from navkit.writers.plane import Plane, least_cut

_NAMES = {"ardupilot": "ArduPilot", "px4": "PX4"}
_SCALE_HEIGHT = 10_000  # metres, over which the air thins by a factor of e


class _Rounder:
    """Places items as an autopilot stores them, in 1e-7 degrees and whole centimetres."""

    def __init__(self, earth: Georeference, home: Floats, altitude: str) -> None:
        lat, lon, alt = earth.to_latlon(home).tolist()
        self.home = LatLon(round(lat, 7), round(lon, 7), round(alt, 2), datum="sea level")
        self._earth = earth
        self._frame, self._base = (Frame.HOME, self.home.alt) if altitude == "relative" else (Frame.SEA_LEVEL, 0.0)
        self.worst = 0.0  # the farthest that a point has moved

    def placed(self, item: MissionItem, point: Floats) -> MissionItem:
        """ArduPilot reads a zero as "where the vehicle is", so none is written."""
        lat, lon, alt = self._earth.to_latlon(point).tolist()
        lat, alt = round(lat, 7), round(alt - self._base, 2) or (0.01 if alt > self._base else -0.01)
        lon = round(lon, 7) or (0.0 if lat else math.copysign(1e-7, lon))
        self.worst = max(self.worst, math.dist(point, self._earth.to_world(np.array([lat, lon, alt + self._base]))))
        return item._replace(frame=self._frame, lat=lat, lon=lon, alt=alt)


def mission_of(route: Route, options: Options, with_fences: bool) -> Mission:
    if route.domain not in ("air", "underwater"):
        raise InputError(
            f"there are missions for the air and under water, not for {route.domain!r}: export a track, such as .csv"
        )
    earth, outline = options.earth(route, "a mission"), route._outline
    if outline is None:
        raise _lacks_spare(route, ROUNDING, "to be rounded to a mission's 1e-7 degrees")
    if options.altitude == "amsl" and not earth.is_sea_level:
        raise InputError(
            f"altitude='amsl' needs heights above sea level, not from {earth.datum or 'no stated datum'}: use "
            "altitude='relative', or read the volume's source with a compound crs, such as 'EPSG:32632+5773'"
        )
    if link := next((contact.link for contact in route.contacts if contact.link), None):
        raise InputError(f"the route follows {link!r}, which is not proved clear: export a route to it and one from it")
    is_plane = isinstance(route.vehicle, FixedWing)
    is_sub = route.domain == "underwater"
    home = home_afloat(route, earth, options) if is_sub else home_of(route, outline, earth, options)
    rounder = _Rounder(earth, home.point, options.altitude)
    outline, items_of = _flown_by(route, outline, home, earth, rounder.placed, options.autopilot == "px4")
    fitted, items = _fitted(outline, earth, items_of, options.max_items)
    if (lacking := max(rounder.worst - ROUNDING, 0) + is_plane * least_cut(fitted) - fitted.spare) > 1e-9:
        is_thinned = len(fitted.points) < len(outline.points)
        purpose = f"to be thinned to {options.max_items} items" if is_thinned else "for a mission's whole numbers"
        raise _lacks_spare(route, lacking + outline.spare + ROUNDING, purpose)
    fences, doubts = flat_fences(route.fences if with_fences else (), _plan_view(fitted), earth)
    for doubt in dict.fromkeys(home.doubts + doubts + _wide_loiters(fitted, earth, options)):
        warnings.warn(doubt, NavkitWarning, stacklevel=3)
    message = _summary(items, home, rounder.home, options)
    message += (
        " The dive to the first waypoint is not planned." if is_sub else is_plane * _plane_remarks(items, options)
    )
    kind = "sub" if is_sub else "plane" if is_plane else "copter"
    return Mission(rounder.home, tuple(items), tuple(fences), options.autopilot, kind, message)


def _flown_by(
    route: Route, outline: Outline, home: Home, earth: Georeference, placed: Placer, is_px4: bool
) -> tuple[Outline, Callable[[Outline], list[MissionItem]]]:
    """The part of the outline that is in the air, and what makes the items of it once it is thinned."""
    if isinstance(route.vehicle, FixedWing):
        plane = Plane(route.vehicle, is_px4, placed)
        return outline, lambda way: list(plane.along(way))
    kinds = {contact.kind for contact in route.contacts}
    hover = route.vehicle if isinstance(route.vehicle, Hover) else None
    copter = Copter(hover, route.trajectory._facing if route.trajectory else None, is_px4, earth, placed)
    last = [copter.land(outline.points[-1])] if LegKind.LANDING in kinds else []
    outline = legs.aloft(outline, LegKind.TAKEOFF in kinds, bool(last))
    first = [copter.take_off(outline.points[0])] if home.takes_off else []
    return outline, lambda way: [*first, *copter.along(way), *last]


def _plan_view(outline: Outline) -> Floats:
    """The points, with the circles at the ends."""
    angles = np.linspace(0, math.tau, 65).tolist()
    first, last = (outline.stops[row].circle for row in (0, max(outline.stops)))
    circles = [[circle.point_at(angle) for angle in angles] if circle else [] for circle in (first, last)]
    return np.array([*circles[0], *outline.points, *circles[1]])


def _wide_loiters(outline: Outline, earth: Georeference, options: Options) -> list[str]:
    """ArduPlane scales a loiter's radius by the thinness of the air."""
    circles = [stop.circle for stop in outline.stops.values() if stop.circle and options.autopilot == "ardupilot"]
    highest = float(earth.to_latlon(outline.points)[:, 2].max())
    widening = max((circle.radius for circle in circles), default=0) * math.expm1(highest / _SCALE_HEIGHT)
    doubt = (
        f"At {highest:.0f} m ArduPlane by default flies a loiter about {widening:.0f} m wider than the one that is "
        "proved clear: set NAVL1_LIM_BANK to the aircraft's bank limit, or plan with that much more spare"
    )
    return [doubt] if widening > max(outline.spare, 1) else []


def _plane_remarks(items: list[MissionItem], options: Options) -> str:
    ending = "" if items[-1].command == Command.LOITER_FOREVER else ", nor is what follows the last waypoint"
    px4 = " PX4 may turn earlier than the acceptance radii say." if options.autopilot == "px4" else ""
    return f" The launch and the way to the first item are not planned{ending}.{px4}"


def _fitted(
    outline: Outline, earth: Georeference, items_of: Callable[[Outline], list[MissionItem]], limit: int
) -> tuple[Outline, list[MissionItem]]:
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
    other = " or with a vehicle, such as Hover()" if route.vehicle is None and route._outline is None else ""
    kept = route._outline.spare if route._outline else 0
    if isinstance(route.vehicle, FixedWing) and kept < route.spare - 2 * ROUNDING:
        other = ". A spare does not widen a HeightBand, so keep its stops well inside the band, or widen it"
    return InputError(f"the route keeps too little spare clearance {purpose}: plan it with spare={spare:g}{other}")


def _summary(items: list[MissionItem], home: Home, place: LatLon, options: Options) -> str:
    waypoints = [item for item in items if item.command == Command.WAYPOINT]
    stops = sum(item.params[0] > 0 for item in waypoints[1:-1])
    landing = " It ends with a landing." * (items[-1].command == Command.LAND)
    return (
        f"{len(items)} items for {_NAMES[options.autopilot]}, with {len(waypoints)} waypoints, {stops} "
        f"stop{'s' * (stops != 1)} on the way and {'a' if home.takes_off else 'no'} take-off.{landing} Altitudes are "
        f"above {'home' if options.altitude == 'relative' else 'sea level'}. Home is at {place.lat:.7f}, "
        f"{place.lon:.7f}, {place.alt:.2f} m, {home.source}."
    )
