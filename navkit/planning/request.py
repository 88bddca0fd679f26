"""A request for a route, checked."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from navkit import _checks
from navkit._checks import Triple
from navkit._core import planner
from navkit.errors import InputError
from navkit.geometry import LatLon, Waypoint
from navkit.geometry.places import in_world
from navkit.motion import Hover
from navkit.motion.hover import Stop
from navkit.motion.yaw import Facing
from navkit.volume import Volume
from navkit.volume.assembly import FreeSpace
from navkit.volume.workspaces import NO_LIMIT

Place: TypeAlias = ArrayLike | LatLon | Waypoint
Method = Literal["auto", "direct", "hierarchical"]
METHODS: dict[Method, int] = {
    "auto": int(planner.Method.AUTO),
    "direct": int(planner.Method.DIRECT),
    "hierarchical": int(planner.Method.HIERARCHICAL),
}
DEFAULT_HEURISTIC_SCALE = 1.05
MAX_HEURISTIC_SCALE = 1000
MAX_VIA = 10_000


class Piloting(NamedTuple):
    """What a request with a vehicle has besides."""

    vehicle: Hover
    stops: list[Stop]
    facing: Facing
    has_spare: bool


class Request(NamedTuple):
    volume: Volume  # with a tier for the spare clearance
    space: FreeSpace
    places: list[Triple]  # the start, the via points and the goal
    radius: float
    method: int
    heuristic_scale: float
    max_expansions: int
    piloting: Piloting | None

    def name_of(self, place: int) -> str:
        return "start" if place == 0 else "goal" if place == len(self.places) - 1 else f"point via[{place - 1}]"


def checked_volume(volume: object) -> Volume:
    if not isinstance(volume, Volume):
        raise InputError(f"volume must be a Volume, as build() returns, not {reprlib.repr(volume)}")
    return volume


def checked_request(
    volume: Volume,
    start: Place,
    goal: Place,
    vehicle: Hover | None,
    radius: float | None,
    spare: float | None,
    via: Iterable[Place],
    heading_deg: float | None,
    look_at: ArrayLike | LatLon | None,
    method: Method,
    heuristic_scale: float | None,
    max_expansions: int | None,
) -> Request:
    crs = checked_volume(volume).crs
    stops = {name: _stop(place, name, crs) for place, name in [(start, "start"), *_named_via(via), (goal, "goal")]}
    if vehicle is None:
        _check_needs_no_vehicle(stops, heading_deg, look_at)
        piloting = None
    else:
        radius = _checked_radius(vehicle, radius)
        facing = _checked_facing(vehicle, heading_deg, None if look_at is None else in_world(look_at, "look_at", crs))
        piloting = Piloting(vehicle, list(stops.values()), facing, spare is not None)
    space = volume._space(radius)
    radius = space.radius if radius is None else float(radius)
    if spare is not None:
        needed = radius + _checks.not_negative(spare, "spare")
        volume = volume._with_room_for(needed)
        space = volume._space(needed)
    return Request(
        volume,
        space,
        [stop.place for stop in stops.values()],
        radius,
        METHODS[_checks.choice(method, "method", METHODS)],
        DEFAULT_HEURISTIC_SCALE if heuristic_scale is None else _checked_scale(heuristic_scale),
        NO_LIMIT if max_expansions is None else min(_checks.count(max_expansions, "max_expansions", least=0), NO_LIMIT),
        piloting,
    )


def _named_via(via: Iterable[Place]) -> list[tuple[Place, str]]:
    try:
        places = enumerate(via)
    except TypeError:
        raise InputError(f"via must be a list of places, not {reprlib.repr(via)}") from None
    named = []
    for i, place in places:
        if i == MAX_VIA:
            raise InputError(f"via has more than {MAX_VIA} places")
        named.append((place, f"via[{i}]"))
    return named


def _stop(place: Place, name: str, crs: object) -> Stop:
    if isinstance(place, Waypoint):
        heading = None if place.heading_deg is None else place.heading_deg % 360
        return Stop(_stop(place.place, name, crs).place, heading, place.velocity, place.hold)
    return Stop(_checks.point(in_world(place, name, crs) if isinstance(place, LatLon) else place, name))


def _check_needs_no_vehicle(stops: dict[str, Stop], heading_deg: object, look_at: object) -> None:
    if heading_deg is not None or look_at is not None:
        raise InputError("heading_deg and look_at need a vehicle, such as Hover()")
    for name, stop in stops.items():
        if not stop.is_plain:
            raise InputError(f"{name} has a heading, a velocity or a hold, which needs a vehicle, such as Hover()")


def _checked_radius(vehicle: Hover, radius: float | None) -> float:
    if not isinstance(vehicle, Hover):
        raise InputError(f"vehicle must be a Hover(...) or None, not {reprlib.repr(vehicle)}")
    if radius is not None and _checks.not_negative(radius, "radius") < vehicle.radius:
        raise InputError(f"radius is {radius:g} m, below the vehicle's own of {vehicle.radius:g} m")
    return vehicle.radius if radius is None else radius


def _checked_facing(vehicle: Hover, heading_deg: float | None, look_at: ArrayLike | None) -> Facing:
    if heading_deg is not None and look_at is not None:
        raise InputError("give heading_deg or look_at, not both")
    return Facing(
        None if heading_deg is None else _checks.number(heading_deg, "heading_deg"),
        None if look_at is None else _checks.point(look_at, "look_at"),
        vehicle.max_yaw_rate_deg,
    )


def _checked_scale(heuristic_scale: float) -> float:
    scale = _checks.not_negative(heuristic_scale, "heuristic_scale")
    if scale > MAX_HEURISTIC_SCALE:
        raise InputError(f"heuristic_scale must be at most {MAX_HEURISTIC_SCALE}, not {scale:g}")
    return scale
