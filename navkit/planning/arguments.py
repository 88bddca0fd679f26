"""Checks the arguments of `plan`, also against what the vehicle can do, and makes a `Request` of them."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias, get_args

from numpy.typing import ArrayLike

from navkit._core.search import search
from navkit._utils import validate
from navkit._utils.messages import Argument, Code
from navkit.errors import InputError
from navkit.geometry import AboveGround, Line, Loiter, Runway, Waypoint
from navkit.geometry.places import Position
from navkit.motion import Domain, Vehicle
from navkit.motion.lines import has_lines
from navkit.motion.stops import Circle, Stop, speed_at
from navkit.motion.vehicle import FREE_DOMAINS, Capabilities
from navkit.motion.yaw import AHEAD, Facing
from navkit.planning.request import Request
from navkit.planning.vehicle_planner import PATH_ONLY
from navkit.rules import Flow, Link, Rule
from navkit.rules.rulebook import checked_rules, rules_departing
from navkit.volume import Volume
from navkit.volume.ground_queries import lowest_place
from navkit.volume.planner_pool import NO_LIMIT

Place: TypeAlias = ArrayLike | Position | Waypoint | Loiter | Runway
Method = Literal["auto", "direct", "hierarchical"]
Order = Literal["given", "cheapest"]
DEFAULT_HEURISTIC_SCALE = 1.05
MAX_HEURISTIC_SCALE = 1000
MAX_VIA = 10_000
_METHODS = {name: int(search.Method[name.upper()]) for name in get_args(Method)}
_ORDERS = get_args(Order)
_MORE_THAN_A_POINT = Position | Waypoint | Loiter | Runway
_EXAMPLES = {"ground": "Walker(...)", "climb": "Climber(...)", "hybrid": "Hybrid(air=Hover(), ...)"}


def checked_request(arguments: Mapping[str, Any]) -> Request:
    """Makes a request of all the arguments of `plan`, by name."""
    volume, vehicle = checked_volume(arguments["volume"]), arguments["vehicle"]
    stops, names, via_count = _stops(volume, arguments)
    reorders = validate.choice(arguments["order"], "order", _ORDERS) == "cheapest"
    spare, scale, limit = arguments["spare"], arguments["heuristic_scale"], arguments["max_expansions"]
    request = Request(
        volume,
        volume,
        volume,
        volume.internal.spaces[0],
        stops,
        [stop.place for stop in stops],
        names,
        via_count,
        _checked_radius(volume, vehicle, arguments["radius"]),
        None if spare is None else validate.not_negative(spare, "spare"),
        _METHODS[validate.choice(arguments["method"], "method", _METHODS)],
        DEFAULT_HEURISTIC_SCALE if scale is None else _checked_scale(scale),
        NO_LIMIT if limit is None else _checked_expansions(limit),
        reorders,
        validate.not_negative(arguments["snap"], "snap"),
        validate.flag(arguments["partial"], "partial"),
        validate.flag(arguments["record"], "record"),
        checked_domain(volume, arguments["domain"], vehicle),
        _checked_facing(volume, arguments["heading_deg"], arguments["look_at"]),
        PATH_ONLY,
        depart=arguments["depart"],
    )
    rules = rules_departing(checked_rules(arguments["rules"]), arguments["depart"])
    if min(stop.max_speed for stop in stops) < math.inf and not (vehicle and vehicle.capabilities.can_stop):
        raise InputError("a Line's max_speed needs a vehicle that can slow down, such as Hover()")
    if vehicle is not None:
        return with_vehicle(request, vehicle, rules)
    _check_needs_no_vehicle(request, rules)
    return request.with_space(rules, request.spare or 0)


def with_vehicle(request: Request, vehicle: Vehicle, rules: tuple[Rule, ...]) -> Request:
    """Refuses what the vehicle cannot do, and has its planner prepare the request."""
    vehicle = vehicle.in_domain(request.domain)
    _check_capabilities(request, rules, vehicle.capabilities, f"a {type(vehicle).__name__}")
    facing = request.facing._replace(rate=vehicle.limits.yaw_rate_deg)
    request = request._replace(vehicle=vehicle, planner=vehicle.planner(), facing=facing)
    return request.planner.prepare(request, rules)


def checked_volume(volume: object) -> Volume:
    if not isinstance(volume, Volume):
        raise InputError(f"volume must be a Volume, as build() returns, not {reprlib.repr(volume)}")
    return volume


def checked_domain(volume: Volume, domain: Domain | None, vehicle: Vehicle | None) -> Domain:
    """Returns the domain that was asked for, if the vehicle and the volume allow it, or else the vehicle's first."""
    allowed = vehicle.capabilities.domains if vehicle else FREE_DOMAINS
    domain = allowed[0] if domain is None else validate.choice(domain, "domain", get_args(Domain))
    if domain not in allowed and allowed == FREE_DOMAINS:
        raise InputError(f"{Argument('domain', domain)} needs a {_EXAMPLES[domain]} as the vehicle")
    if domain not in allowed:
        raise InputError(f"a {type(vehicle).__name__} runs in {Argument('domain', allowed[0])}, not {domain!r}")
    if domain == "underwater" and not volume.water:
        water = Argument("water", Code("Water(level=0)"))
        raise InputError(f"{Argument('domain', domain)} needs water: build the volume with {water}, or its true level")
    return domain


def _stops(volume: Volume, arguments: Mapping[str, Any]) -> tuple[list[Stop], list[str], int]:
    """Lists the stops and their names, and counts the via points among them."""
    stops, names = [_stop(arguments["start"], "start", volume)], ["start"]
    try:
        via = enumerate(arguments["via"])
    except TypeError:
        raise InputError(f"via must be a list of places, not {reprlib.repr(arguments['via'])}") from None
    for index, place in via:
        if len(stops) + (len(place.points) - 1 if isinstance(place, Line) else 0) > MAX_VIA:
            raise InputError(f"via has more than {MAX_VIA} places")
        if isinstance(place, Line):
            labels = [f"point {rank} of via[{index}]" for rank in range(len(place.points))]
            *along, last = (_stop(point, label, volume) for point, label in zip(place.points, labels, strict=True))
            fastest = place.max_speed or math.inf
            if max(map(speed_at, (*along, last))) > fastest:
                raise InputError(f"via[{index}] has a point that is faster than its max_speed of {fastest:g} m/s")
            stops += [*(stop._replace(tolerance=place.tolerance, max_speed=fastest) for stop in along), last]
            names += labels
        else:
            stops.append(_stop(place, f"via[{index}]", volume))
            names.append(f"point via[{index}]")
    via_count = len(stops) - 1
    if arguments["goal"] is not None or not via_count:
        stops.append(_stop(arguments["goal"], "goal", volume))
        names.append("goal")
    if validate.flag(arguments["return_to_start"], "return_to_start"):
        stops.append(Stop(stops[0].place, circle=stops[0].circle, runway=stops[0].runway))
        names.append("start, on the way back,")
    return stops, names, via_count


def _stop(place: Place, name: str, volume: Volume) -> Stop:
    if isinstance(place, Line):
        raise InputError(f"{name} is a Line, which only via takes: give its first or last point as the {name}")
    if not isinstance(place, _MORE_THAN_A_POINT):
        return Stop(validate.point(place, name))
    if isinstance(place, Position):
        return Stop(validate.point(volume.internal.in_world(place, name), name))
    point = _stop(place.place, name, volume).place
    if isinstance(place, Loiter):
        return Stop(point, circle=Circle(point, place.radius or 0, place.clockwise))
    if isinstance(place, Runway):
        if isinstance(place.place, AboveGround):  # a mission's heights count from here, so they must err upward
            point = point[0], point[1], point[2] - min(lowest_place(volume, place.place, name)[1], volume.voxel_size)
        return Stop(point, runway=Runway(point, place.heading_deg, place.glide_deg))
    heading = None if place.heading_deg is None else place.heading_deg % 360
    target = None if place.look_at is None else _stop(place.look_at, f"the look_at of {name}", volume).place
    return Stop(point, heading, place.velocity, place.hold, look_at=target, actions=place.actions)


def _checked_radius(volume: Volume, vehicle: Vehicle | None, radius: float | None) -> float:
    if vehicle is not None and not isinstance(vehicle, Vehicle):
        raise InputError(f"vehicle must be a Hover(...), another vehicle or None, not {reprlib.repr(vehicle)}")
    if radius is None:
        return vehicle.radius if vehicle else volume.internal.spaces[0].radius
    radius = validate.not_negative(radius, "radius")
    if vehicle and radius < vehicle.radius:
        raise InputError(f"radius is {radius:g} m, below the vehicle's own of {vehicle.radius:g} m")
    return radius


def _checked_facing(volume: Volume, heading_deg: float | None, look_at: ArrayLike | Position | None) -> Facing:
    if heading_deg is not None and look_at is not None:
        raise InputError("give heading_deg or look_at, not both")
    if heading_deg is not None:
        return AHEAD._replace(heading=validate.number(heading_deg, "heading_deg"))
    if look_at is not None:
        return AHEAD._replace(look_at=validate.point(volume.internal.in_world(look_at, "look_at"), "look_at"))
    return AHEAD


def _checked_expansions(limit: int) -> int:
    return min(validate.count(limit, str(Argument("max_expansions", is_noun=True)), least=0), NO_LIMIT)


def _checked_scale(heuristic_scale: float) -> float:
    name = str(Argument("heuristic_scale", is_noun=True))
    scale = validate.not_negative(heuristic_scale, name)
    if scale > MAX_HEURISTIC_SCALE:
        raise InputError(f"{name} must be at most {MAX_HEURISTIC_SCALE}, not {scale:g}")
    return scale


def _check_needs_no_vehicle(request: Request, rules: tuple[Rule, ...]) -> None:
    if request.facing is not AHEAD:
        raise InputError("heading_deg and look_at need a vehicle, such as Hover()")
    for index, stop in enumerate(request.stops):
        if stop._replace(tolerance=None, look_at=None, actions=()).is_plain:
            continue
        subject = f"the {request.names[index]}"
        if stop.circle or stop.runway:
            raise InputError(f"{subject} is a {'Loiter' if stop.circle else 'Runway'}, which needs a FixedWing()")
        raise InputError(f"{subject} has a heading, a velocity or a hold, which needs a vehicle, such as Hover()")
    if Flow in map(type, rules):
        raise InputError("a Flow needs a Hover() or a FixedWing() as the vehicle, whose speed is through it")


def _check_capabilities(request: Request, rules: tuple[Rule, ...], can: Capabilities, subject: str) -> None:
    if request.facing[:2] != AHEAD[:2] and not can.can_stop:
        given = Argument("look_at" if request.facing.look_at else "heading_deg", is_noun=True)
        raise InputError(f"{subject} faces where it goes, so it takes no {given}: give a Waypoint a heading")
    if not can.follows_lines and has_lines(request.stops):
        raise InputError(f"{subject} follows no Line: give its points as via points")
    for rule in rules:
        if isinstance(rule, Link) and not can.can_stop:
            raise InputError(f"{subject} cannot stop at a Link: leave those out of its rules")
        if isinstance(rule, Flow) and can.flow == "none":
            hover, wing = Argument("vehicle", Code("Hover()")), Argument("vehicle", Code("FixedWing()"))
            raise InputError(f"{subject} takes no Flow, such as wind: that needs {hover} or {wing}")
    for index, (name, stop) in enumerate(zip(request.names, request.stops, strict=True)):
        is_via = 0 < index <= max(request.via_count, len(request.stops) - 2)
        if (stop.circle and not can.loiters) or (stop.runway and not can.uses_runways):
            raise InputError("a Loiter needs a FixedWing() as the vehicle, and so does a Runway")
        if stop.actions and request.domain not in FREE_DOMAINS:
            raise InputError(f"the {name} has actions, and {subject} has no mission to hold them: leave them out")
        if stop.velocity and any(stop.velocity) and not can.takes_velocity:
            raise InputError(f"the {name} has a velocity, and {subject} takes none at its places")
        if (stop.hold and not can.can_stop) or (stop.circle and is_via):
            where = "can do so only at a Loiter at the start or the goal" if can.loiters else "cannot stop"
            raise InputError(f"the {name} waits, and {subject} {where}")
        if stop.runway and (is_via or request.domain != "air"):
            raise InputError(f"the {name} is a Runway, which only the first or the last place in the air can be")
