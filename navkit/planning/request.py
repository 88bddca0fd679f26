"""A request for a route, checked."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable, Iterable, Mapping
from functools import partial as bound
from typing import Literal, NamedTuple, TypeAlias, TypedDict, cast

from numpy.typing import ArrayLike

from navkit._core.costs.costs import path_cost
from navkit._core.search import search
from navkit._utils import validate
from navkit._utils.validate import Floats, Triple
from navkit.errors import InputError
from navkit.geometry import Loiter, Runway, Waypoint
from navkit.geometry.places import Position
from navkit.motion import FixedWing, Hover, Hybrid, Vehicle
from navkit.motion.trajectory import Circle
from navkit.motion.yaw import Facing
from navkit.planning.domains import Domain, checked_domain
from navkit.planning.margins import default_margin, lack_of_room
from navkit.rules import Flow, Link, Rule
from navkit.rules.rulebook import Barrier, Rulebook, checked_rules, rulebook_for
from navkit.vehicles.fixed_wing.runways import above_runway
from navkit.vehicles.fixed_wing.trajectory import least_circle
from navkit.vehicles.hover.trajectory import Stop
from navkit.volume import Volume
from navkit.volume.building.assembly import FreeSpace
from navkit.volume.building.limits import MAX_TIER
from navkit.volume.planner_pool import NO_LIMIT
from navkit.volume.volume import with_room_for

Place: TypeAlias = ArrayLike | Position | Waypoint | Loiter | Runway
Method = Literal["auto", "direct", "hierarchical"]
Order = Literal["given", "cheapest"]
METHODS: dict[Method, int] = {
    "auto": int(search.Method.AUTO),
    "direct": int(search.Method.DIRECT),
    "hierarchical": int(search.Method.HIERARCHICAL),
}
DEFAULT_HEURISTIC_SCALE = 1.05
MAX_HEURISTIC_SCALE = 1000
MAX_VIA = 10_000
MAX_ORDERED = 500
_SURFACE_YAW_RATE = 1e6  # degrees a second: a vehicle on a surface turns at once
_VOLUMETRIC = ("air", "underwater")


class Options(TypedDict, total=False):
    """The keyword arguments of `plan`."""

    radius: float | None
    spare: float | None
    via: Iterable[Place]
    order: Order
    return_to_start: bool
    rules: Rule | Iterable[Rule]
    domain: Domain | None
    snap: float
    partial: bool
    heading_deg: float | None
    look_at: ArrayLike | Position | None
    method: Method
    heuristic_scale: float | None
    max_expansions: int | None
    record: bool


class Piloting(NamedTuple):
    """What a request with a vehicle has besides."""

    vehicle: Vehicle
    facing: Facing
    may_land: bool  # at its ends; a hybrid's part changes its domain by other means


class Request(NamedTuple):
    given: Volume
    base: Volume  # the same with a tier for the spare clearance
    volume: Volume  # the same with the hard rules blocked
    space: FreeSpace
    book: Rulebook | None
    stops: list[Stop]  # the start, the via points, the goal and the start again, as far as it has those
    places: list[Triple]
    names: list[str]
    via_count: int
    radius: float
    method: int
    heuristic_scale: float
    max_expansions: int
    piloting: Piloting | None
    reorders: bool
    snap: float
    partial: bool
    records: bool
    domain: Domain
    hybrid: tuple[Hybrid, dict[Domain, Request]] | None = None  # with a request for each of its domains
    spare: float | None = None  # the user's own
    without_margin: Callable[[], Request] | None = None  # if it keeps the default margin: the same request without
    lack: str = ""  # why it does not keep that margin

    @property
    def barriers(self) -> list[Barrier]:
        return self.book.barriers if self.book else []

    @property
    def wind(self) -> Triple:
        """For a fixed wing, whose flow is uniform."""
        return _wind_of(self.book.flow if self.book else None)

    def cost_of(self, path: tuple[Floats, float]) -> float:
        """Of points and their length."""
        return path_cost(self.book.costs, self.space.tier, path[0]) if self.book and self.book.costs else path[1]


def checked_volume(volume: object) -> Volume:
    if not isinstance(volume, Volume):
        raise InputError(f"volume must be a Volume, as build() returns, not {reprlib.repr(volume)}")
    return volume


def checked_request(
    volume: Volume,
    start: Place,
    goal: Place | None,
    vehicle: Vehicle | Hybrid | None = None,
    radius: float | None = None,
    spare: float | None = None,
    via: Iterable[Place] = (),
    order: Order = "given",
    return_to_start: bool = False,
    rules: Rule | Iterable[Rule] = (),
    domain: Domain | None = None,
    snap: float = 0,
    partial: bool = False,
    heading_deg: float | None = None,
    look_at: ArrayLike | Position | None = None,
    method: Method = "auto",
    heuristic_scale: float | None = None,
    max_expansions: int | None = None,
    record: bool = False,
    *,
    _is_part: bool = False,
) -> Request:
    checked_volume(volume)
    if isinstance(vehicle, Hybrid):
        unsupported = {
            "radius": radius is not None,
            "order": _reorders(order, 0),
            "snap": validate.not_negative(snap, "snap"),
            "partial": validate.flag(partial, "partial"),
            "record": validate.flag(record, "record"),
        }
        shared: Options = {
            "via": tuple(place for place, _ in _named_via(via)),
            "return_to_start": return_to_start,
            "method": method,
            "heading_deg": heading_deg,
            "look_at": look_at,
            "heuristic_scale": heuristic_scale,
            "max_expansions": max_expansions,
        }
        return _hybrid_request(volume, start, goal, vehicle, spare, checked_rules(rules), domain, unsupported, shared)
    stops, names = [_stop(start, "start", volume)], ["start"]
    for place, name in _named_via(via):
        stops.append(_stop(place, name, volume))
        names.append(f"point {name}")
    via_count = len(stops) - 1
    if goal is not None or not via_count:
        stops.append(_stop(goal, "goal", volume))  # type: ignore[arg-type]
        names.append("goal")
    if validate.flag(return_to_start, "return_to_start"):
        stops.append(Stop(stops[0].place, circle=stops[0].circle, runway=stops[0].runway))
        names.append("start, on the way back,")
    if vehicle is None:
        _check_needs_no_vehicle(names, stops, heading_deg, look_at)
    else:
        radius = _checked_radius(vehicle, radius)
    domain = "air" if domain is None and vehicle is None else checked_domain(volume, domain, vehicle)
    if domain == "underwater" and isinstance(vehicle, Hover | FixedWing):
        vehicle = vehicle._under_water()
    listed, piloting = checked_rules(rules), None
    if vehicle is not None:
        look_at = None if look_at is None else volume.internal.in_world(look_at, "look_at")
        piloting = Piloting(vehicle, _checked_facing(vehicle, heading_deg, look_at), not _is_part)
    radius = None if radius is None else validate.not_negative(radius, "radius")
    if domain in _VOLUMETRIC:
        space, radius = volume.internal.spaces[0], volume.internal.spaces[0].radius if radius is None else radius
    else:
        space = _open_space(volume, radius, spare)
    if piloting or listed:
        stops, names = _for_vehicle(vehicle, stops, names, listed, domain)
    request = Request(
        volume,
        volume,
        volume,
        space,
        None,
        stops,
        [stop.place for stop in stops],
        names,
        via_count,
        radius or 0.0,
        METHODS[validate.choice(method, "method", METHODS)],
        DEFAULT_HEURISTIC_SCALE if heuristic_scale is None else _checked_scale(heuristic_scale),
        NO_LIMIT
        if max_expansions is None
        else min(validate.count(max_expansions, "max_expansions", least=0), NO_LIMIT),
        piloting,
        _reorders(order, via_count),
        validate.not_negative(snap, "snap"),
        validate.flag(partial, "partial"),
        validate.flag(record, "record"),
        domain,
        spare=None if spare is None else validate.not_negative(spare, "spare"),
    )
    if spare is not None or _is_part or not isinstance(vehicle, Hover | FixedWing):
        return with_space(request, listed, request.spare or 0)
    margin = default_margin(volume, vehicle, domain)
    if lack := lack_of_room(volume, vehicle, domain, stops, names, request.radius, margin, request.snap):
        return with_space(request._replace(lack=lack), listed, 0)
    return with_space(request._replace(without_margin=bound(with_space, request, listed, 0)), listed, margin)


def with_space(request: Request, rules: tuple[Rule, ...], spare: float) -> Request:
    """In the smallest tier that fits, which is made if there is none, and under the rules."""
    volume, space, book = request.base, request.space, None
    if request.domain in _VOLUMETRIC:
        volume = with_room_for(volume, request.radius + spare)
        space = volume.internal.space(request.radius + spare)
    if rules or volume.internal.water or request.domain not in _VOLUMETRIC:
        vehicle = request.piloting and request.piloting.vehicle
        book = rulebook_for(volume, space, rules, request.domain, vehicle if isinstance(vehicle, Hover) else None)
        return request._replace(base=volume, volume=book.volume, space=book.volume.internal.spaces[0], book=book)
    return request if space is request.space else request._replace(base=volume, volume=volume, space=space)


def _hybrid_request(
    volume: Volume,
    start: Place,
    goal: Place | None,
    vehicle: Hybrid,
    spare: float | None,
    rules: tuple[Rule, ...],
    domain: Domain | None,
    unsupported: Mapping[str, object],
    shared: Options,
) -> Request:
    if domain not in (None, "hybrid"):
        raise InputError(f"a Hybrid runs in domain='hybrid', not {domain!r}")
    if given := next((name for name, value in unsupported.items() if value), None):
        raise InputError(f"{given} does not apply to a Hybrid")
    parts: dict[Domain, Request] = {}
    for name, own in vehicle._vehicles.items():
        options = shared | {"domain": cast(Domain, name), "rules": (*rules, *checked_rules(vehicle.rules.get(name)))}
        parts[cast(Domain, name)] = checked_request(
            volume, start, goal, own, **options | {"spare": None if name == "ground" else spare}, _is_part=True
        )
    air = parts["air"]
    if any(stop.velocity and any(stop.velocity) for stop in air.stops):
        raise InputError("a Hybrid is at rest at each of its places, so they take no velocity")
    if any(part.book and part.book.tethers for part in parts.values()) or any(
        own.endurance for own in vehicle._vehicles.values()
    ):
        raise InputError("a Tether or an endurance does not apply to a Hybrid")
    return air._replace(domain="hybrid", hybrid=(vehicle, parts), radius=min(part.radius for part in parts.values()))


def _open_space(volume: Volume, radius: float | None, spare: float | None) -> FreeSpace:
    if spare is not None:
        raise InputError("a vehicle on a surface takes no spare: give it a larger radius")
    if float(radius or 0) > MAX_TIER * volume.voxel_size:
        raise InputError(f"radius is {radius:g} m, and the limit is {MAX_TIER} voxels")
    return volume.internal.open_space(float(radius or 0))


def _reorders(order: Order, via_count: int) -> bool:
    reorders = validate.choice(order, "order", ("given", "cheapest")) == "cheapest"
    if reorders and via_count > MAX_ORDERED:
        raise InputError(f"via has {via_count} places, and order='cheapest' takes at most {MAX_ORDERED}")
    return reorders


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


def _stop(place: Place, name: str, volume: Volume) -> Stop:
    if isinstance(place, Loiter):
        centre = _stop(place.place, name, volume).place
        return Stop(centre, circle=Circle(centre, place.radius or 0, place.clockwise))
    if isinstance(place, Runway):
        point = _stop(place.place, name, volume).place
        return Stop(point, runway=Runway(point, place.heading_deg, place.glide_deg))
    if isinstance(place, Waypoint):
        heading = None if place.heading_deg is None else place.heading_deg % 360
        return Stop(_stop(place.place, name, volume).place, heading, place.velocity, place.hold)
    return Stop(validate.point(volume.internal.in_world(place, name) if isinstance(place, Position) else place, name))


def _for_vehicle(
    vehicle: Vehicle | None, stops: list[Stop], names: list[str], rules: tuple[Rule, ...], domain: Domain
) -> tuple[list[Stop], list[str]]:
    """Refuses what the vehicle cannot do. A loiter's place moves onto its circle, and a runway's into the air."""
    flow = next((rule for rule in rules if isinstance(rule, Flow)), None)
    if not isinstance(vehicle, FixedWing):
        if flow and not isinstance(vehicle, Hover):
            raise InputError("a Flow needs a Hover() or a FixedWing() as the vehicle, whose speed is through it")
        if any(stop.circle or stop.runway for stop in stops):
            raise InputError("a Loiter needs a FixedWing() as the vehicle, and so does a Runway")
        return stops, names
    if any(isinstance(rule, Link) for rule in rules):
        raise InputError("a FixedWing cannot stop at a Link: leave those out of its rules")
    for index, (name, stop) in enumerate(zip(names, stops, strict=True)):
        is_via = 0 < index < len(stops) - 1 or "via" in name
        if stop.hold or (stop.circle and is_via):
            raise InputError(f"the {name} waits, and a FixedWing can do so only at a Loiter at the start or the goal")
        if stop.runway and (is_via or domain != "air"):
            raise InputError(f"the {name} is a Runway, which only the first or the last place in the air can be")
    if flow and flow._steepness:
        raise InputError("a FixedWing takes only a uniform Flow: give the mean of the grid, and a spare for the rest")
    wind = _wind_of(flow)
    least = least_circle(vehicle, wind) if math.hypot(*wind) < vehicle.airspeed else 0
    first = above_runway(_on_circle(stops[0], stops[1], least), vehicle, lands=False)
    last = above_runway(_on_circle(stops[-1], stops[-2], least), vehicle, lands=True)
    ends = "top of the launch" if first.runway else names[0], "top of the approach" if last.runway else names[-1]
    return [first, *stops[1:-1], last], [ends[0], *names[1:-1], ends[1]]


def _wind_of(flow: Flow | None) -> Triple:
    east, north, up = flow._cells[0, 0, 0].tolist() if flow else (0.0, 0.0, 0.0)
    return east, north, up


def _on_circle(stop: Stop, neighbour: Stop, least: float) -> Stop:
    if stop.circle is None:
        return stop
    if 0 < stop.circle.radius < least * (1 - 1e-12):
        raise InputError(
            f"a Loiter's radius is {stop.circle.radius:g} m, and the vehicle needs {least:.4g} m in this wind"
        )
    circle = stop.circle._replace(radius=stop.circle.radius or float(math.ceil(least * (1 - 1e-12))))
    east, north = (neighbour.place[axis] - stop.place[axis] for axis in range(2))
    return stop._replace(place=circle.point_at(math.atan2(north, east)), circle=circle)


def _check_needs_no_vehicle(names: list[str], stops: list[Stop], heading_deg: object, look_at: object) -> None:
    if heading_deg is not None or look_at is not None:
        raise InputError("heading_deg and look_at need a vehicle, such as Hover()")
    for stop in stops:
        if not stop.is_plain:
            name = names[stops.index(stop)].removeprefix("point ")
            if stop.circle or stop.runway:
                raise InputError(f"{name} is a {'Loiter' if stop.circle else 'Runway'}, which needs a FixedWing()")
            raise InputError(f"{name} has a heading, a velocity or a hold, which needs a vehicle, such as Hover()")


def _checked_radius(vehicle: Vehicle, radius: float | None) -> float:
    if not isinstance(vehicle, Vehicle):
        raise InputError(f"vehicle must be a Hover(...), another vehicle or None, not {reprlib.repr(vehicle)}")
    if radius is not None and validate.not_negative(radius, "radius") < vehicle.radius:
        raise InputError(f"radius is {radius:g} m, below the vehicle's own of {vehicle.radius:g} m")
    return vehicle.radius if radius is None else radius


def _checked_facing(vehicle: Vehicle, heading_deg: float | None, look_at: ArrayLike | None) -> Facing:
    if isinstance(vehicle, FixedWing):
        if heading_deg is not None or look_at is not None:
            raise InputError("a FixedWing faces where it flies, so it takes no heading_deg or look_at: use a Waypoint")
        return Facing(None, None, math.inf)
    if heading_deg is not None and look_at is not None:
        raise InputError("give heading_deg or look_at, not both")
    return Facing(
        None if heading_deg is None else validate.number(heading_deg, "heading_deg"),
        None if look_at is None else validate.point(look_at, "look_at"),
        vehicle.max_yaw_rate_deg if isinstance(vehicle, Hover) else _SURFACE_YAW_RATE,
    )


def _checked_scale(heuristic_scale: float) -> float:
    scale = validate.not_negative(heuristic_scale, "heuristic_scale")
    if scale > MAX_HEURISTIC_SCALE:
        raise InputError(f"heuristic_scale must be at most {MAX_HEURISTIC_SCALE}, not {scale:g}")
    return scale
