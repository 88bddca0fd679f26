"""A fixed wing's mission as ArduPlane or PX4 flies it: what each makes of the items and of its parameters."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from navkit._core.flight import flight
from navkit._core.flight.flight import ItemKind
from navkit._utils.validate import Triple
from navkit.autopilots.flight import MAX_SECONDS, Flight, flight_of
from navkit.autopilots.mission import Command
from navkit.autopilots.parameters import Parameter, Table
from navkit.autopilots.steps import NotModelledError, Step
from navkit.errors import InputError

# The greatest airspeed alone is not the firmware's: it belongs to the airframe, so the mission's speeds are trusted.
PARAMETERS: dict[str, Table] = {
    "ardupilot": {
        "airspeed": Parameter(12, {"AIRSPEED_CRUISE": 1, "TRIM_ARSPD_CM": 0.01}, 5),
        "least_airspeed": Parameter(9, {"AIRSPEED_MIN": 1, "ARSPD_FBW_MIN": 1}, 3),
        "most_airspeed": Parameter(100, {"AIRSPEED_MAX": 1, "ARSPD_FBW_MAX": 1}, 5),
        "landing_airspeed": Parameter(-1, {"TECS_LAND_ARSPD": 1}, -1),
        "period": Parameter(17, {"NAVL1_PERIOD": 1}, 5, 60),
        "damping": Parameter(0.75, {"NAVL1_DAMPING": 1}, 0.5, 1),
        "integrator": Parameter(0.02, {"NAVL1_XTRACK_I": 1}, 0, 0.1),
        "most_bank": Parameter(45, {"ROLL_LIMIT_DEG": 1, "LIM_ROLL_CD": 0.01}, 10, 90),
        "loiter_bank": Parameter(0, {"NAVL1_LIM_BANK": 1}, 0, 89),
        "most_pitch": Parameter(20, {"PTCH_LIM_MAX_DEG": 1, "LIM_PITCH_MAX": 0.01}, 5, 90),
        "acceptance": Parameter(90, {"WP_RADIUS": 1}, 0, 32767),
        "most_acceptance": Parameter(0, {"WP_MAX_RADIUS": 1}, 0, 0),  # with one, a waypoint may be circled forever
        "loiter_radius": Parameter(60, {"WP_LOITER_RAD": 1}, -32767, 32767),
        "climb": Parameter(5, {"TECS_CLMB_MAX": 1}, 0.1, 20),
        "sink": Parameter(5, {"TECS_SINK_MAX": 1}, 0.1, 20),
        "height_lag": Parameter(3, {"TECS_HDEM_TCONST": 1}, 1, 5),
        "least_ramp": Parameter(15, {"ALT_SLOPE_MIN": 1, "GLIDE_SLOPE_MIN": 1}, 0, 1000),
        "ramp_excess": Parameter(5, {"ALT_SLOPE_MAXHGT": 1, "GLIDE_SLOPE_THR": 1}, 0),
        "flare_height": Parameter(3, {"LAND_FLARE_ALT": 1}, 0, 30),
        "flare_seconds": Parameter(2, {"LAND_FLARE_SEC": 1}, 0, 10),
        "touchdown_sink": Parameter(0.25, {"TECS_LAND_SINK": 1}, 0.01, 2),
        "return_height": Parameter(100, {"RTL_ALTITUDE": 1, "ALT_HOLD_RTL": 0.01}, -1, 10_000),
        "return_radius": Parameter(0, {"RTL_RADIUS": 1}, -32767, 32767),
    },
    "px4": {
        "airspeed": Parameter(15, {"FW_AIRSPD_TRIM": 1}, 5),
        "least_airspeed": Parameter(10, {"FW_AIRSPD_MIN": 1}, 3),
        "most_airspeed": Parameter(100, {"FW_AIRSPD_MAX": 1}, 5),
        "landing_airspeed": Parameter(-1, {"FW_LND_AIRSPD": 1}, -1),
        "takeoff_airspeed": Parameter(-1, {"FW_TKO_AIRSPD": 1}, -1),
        "period": Parameter(10, {"NPFG_PERIOD": 1}, 5, 60),
        "damping": Parameter(0.7, {"NPFG_DAMPING": 1}, 0.5, 1),
        "switch_share": Parameter(0.32, {"NPFG_SW_DST_MLT": 1}, 0.1, 1),
        "most_bank": Parameter(50, {"FW_R_LIM": 1}, 10, 90),
        "most_pitch": Parameter(30, {"FW_P_LIM_MAX": 1}, 5, 90),
        "acceptance": Parameter(10, {"NAV_ACC_RAD": 1}, 0, 200),
        "height_acceptance": Parameter(10, {"NAV_FW_ALT_RAD": 1}, 0.05, 200),
        "loiter_radius": Parameter(80, {"NAV_LOITER_RAD": 1}, -10_000, 10_000),
        "climb": Parameter(3, {"FW_T_CLMB_R_SP": 1}, 0.1, 20),
        "sink": Parameter(2, {"FW_T_SINK_R_SP": 1}, 0.1, 20),
        "takeoff_climb": Parameter(5, {"FW_T_CLMB_MAX": 1}, 0.1, 20),
        "flare_height": Parameter(0.5, {"FW_LND_FLALT": 1}, 0, 30),
        "flare_seconds": Parameter(1, {"FW_LND_FL_TIME": 1}, 0, 10),
        "return_height": Parameter(100, {"RTL_RETURN_ALT": 1}, 0, 10_000),
        "return_loiter_height": Parameter(100, {"RTL_DESCEND_ALT": 1}, 0, 10_000),
        "return_radius": Parameter(80, {"RTL_LOITER_RAD": 1}, -10_000, 10_000),
    },
}

# What one autopilot has no parameter for.
_FIXED = {
    "ardupilot": {"switch_share": 0.0, "height_acceptance": math.inf},
    "px4": {"height_lag": 1.0, **dict.fromkeys(("integrator", "loiter_bank", "least_ramp", "ramp_excess"), 0.0)}
    | {"touchdown_sink": 0.25},
}
_KEPT = (math.nan, math.nan, math.nan)
_ALTITUDES = (-1000.0, 12_000.0)  # above sea level, where the model of the air holds
_LOITERS = {
    Command.LOITER_FOREVER: ItemKind.LOITER_FOREVER,
    Command.LOITER_TURNS: ItemKind.LOITER_TURNS,
    Command.LOITER_TIME: ItemKind.LOITER_TIME,
    Command.LOITER_TO_ALTITUDE: ItemKind.LOITER_TO_ALTITUDE,
}


class _Leg(NamedTuple):
    """As the kernel describes it."""

    item: int
    kind: ItemKind
    point: Triple
    airspeed: float
    radius: float = 0.0
    amount: float = 0.0
    lines_up: bool = False
    leaves_on_tangent: bool = False


# As fitted to ArduPlane's simulated airframe, which slips in its turns. With each, the share by which another flight
# may differ, and the way in which each of four does: wide and tight turns, each with a slow and a quick climb.
_AIRFRAME = {
    "turning": (0.71, 0.042, (-1, 1, -1, 1)),
    "roll_lag": (0.48, 0.28, (1, -1, -1, 1)),
    "speed": (1.015, 0.02, (1, -1, 1, -1)),
    "climb": (1.0, 0.04, (-1, 1, 1, -1)),
    "sink": (0.97, 0.04, (-1, 1, 1, -1)),
    "takeoff": (1.14, 0.1, (-1, 1, 1, -1)),
    "lag": (1.0, 0.15, (1, -1, -1, 1)),
    "braking": (2.5, 0.2, (-1, 1, 1, -1)),
}
TURNING = _AIRFRAME["turning"][0]
_VEER = 0.05  # radians
_DOUBT = {
    "least": 3.5,  # metres, on a long level leg
    "per_stray": 1.0,  # of the other flights
    "per_climb": 0.8,  # metres for each m/s
    "per_turn": 0.57,  # metres for each m/s²
    "per_crosswind": 1.33,  # metres for each m/s, at take-off
    "at_start": 0.9,  # seconds of flight, without a take-off
    "near_ground": 4.8,  # metres, at take-off and landing
}
_UNLOGGED = 1.5  # how much more PX4 is doubted, since no log stands behind its model


def fly(
    steps: Sequence[Step],
    autopilot: str,
    values: Mapping[str, float],
    wind: Triple,
    home_altitude: float,
    course: Triple | None = None,
) -> Flight:
    """Home's altitude is above sea level.

    `course` is the way in which it is already flying at its first waypoint. The error then leaves out other airframes.
    """
    is_px4, values = autopilot == "px4", {**_FIXED[autopilot], **values}
    if abs(values["loiter_radius"]) <= 1:
        values["loiter_radius"] = PARAMETERS[autopilot]["loiter_radius"].stock
    legs = list(_legs(steps, is_px4, values))
    _check_air(legs, values, wind, home_altitude)
    start, heading = (legs[0].point, course) if course else _start(legs, is_px4)
    if legs[0].kind == ItemKind.WAYPOINT and len(legs) > 1:  # it is there already, at the speed of the first leg
        legs[0] = legs[0]._replace(airspeed=legs[1].airspeed, amount=0.0)
    tuning = {
        **values,
        "is_px4": is_px4,
        "most_tan_bank": math.tan(math.radians(values["most_bank"])),
        "loiter_tan_bank": math.tan(math.radians(values["loiter_bank"])),
        "loiter_radius": -values["loiter_radius"],  # the autopilots count clockwise
        "home_altitude": home_altitude,
    }
    highest = home_altitude + max([start[2], *(leg.point[2] for leg in legs if not math.isnan(leg.point[2]))])
    doubt = {name: term * (_UNLOGGED if is_px4 and name != "per_stray" else 1) for name, term in _DOUBT.items()}
    # How much faster a plane flies in thin air depends on its sensor and on the day: that much again is in doubt.
    thinness = min(max(highest, 0) / 25_000, 0.15)
    doubt["per_stray"] += 3 * thinness
    airframes = _airframes(is_px4, thinness)[: 1 if course else None]
    rows = flight.fly_plane(legs, start, heading, wind, tuning, airframes, doubt, MAX_SECONDS)
    return flight_of(rows)


def thinness_at(altitude: float) -> float:
    """True airspeed, as a multiple of the equivalent one."""
    return math.exp(altitude / flight.THINNING)


def turn_width(values: Mapping[str, float], speed: float, wind: float) -> float:
    """Of half a turn at a true airspeed, with its drift. Near the stall, the bank is limited to 25°."""
    load = (values["airspeed"] / values["least_airspeed"]) ** 2
    tan_bank = min(math.tan(math.radians(values["most_bank"])), math.sqrt(max(load**2 - 1, 0.22)))
    return (2 * speed + math.pi * wind) * speed / (9.81 * tan_bank * TURNING)


def _airframes(is_px4: bool, thinness: float) -> list[dict[str, float]]:
    """The one that is modelled, and then those whose flights measure its error. In thin air a descent gains speed."""
    usual = {name: value for name, (value, _, _) in _AIRFRAME.items()} | ({"turning": 0.85} if is_px4 else {})
    others = [{"veer": _VEER * way} for way in _AIRFRAME["turning"][2]]
    for name, (_, share, ways) in _AIRFRAME.items():
        share = share * (_UNLOGGED if is_px4 else 1) + thinness * (name in ("speed", "sink"))
        for other, way in zip(others, ways, strict=True):
            other[name] = usual[name] * (1 + way * share)
    return [usual | {"veer": 0.0}, *others]


def _legs(steps: Sequence[Step], is_px4: bool, values: Mapping[str, float]) -> Iterator[_Leg]:
    airspeed, last = values["airspeed"], None
    least, most = values["least_airspeed"], values["most_airspeed"]
    for step in steps:
        asked = step.speeds.level or values["airspeed"]
        if is_px4 or not step.speeds.level or least <= asked <= most:  # ArduPlane ignores a speed beyond its limits
            airspeed = min(max(asked, least), most)
        leg = _Leg(step.item, ItemKind.WAYPOINT, step.point, airspeed)
        if step.command == Command.DELAY:  # ArduPlane does not wait once it is armed
            if is_px4 and last:
                yield leg._replace(
                    kind=ItemKind.LOITER_TIME, point=last.point, radius=-values["loiter_radius"], amount=_delay(step)
                )
            continue
        if step.command == Command.RETURN:
            yield from _return(leg._replace(airspeed=values["airspeed"]), last, is_px4, values)
        elif step.command == Command.LAND:
            yield _landing(leg, is_px4, values)
            return
        elif step.command == Command.TAKEOFF:
            yield _takeoff(leg, step.params[0], is_px4, values)
        elif step.command in _LOITERS:
            yield _loiter(leg, step, is_px4, values["loiter_radius"])
        elif is_px4:  # it heeds an item's radius only in a multirotor
            yield leg
        else:
            yield leg._replace(radius=_byte(step.params[1]), amount=_byte(step.params[2]))
        last = leg


def _byte(value: float) -> int:
    """As ArduPilot stores it."""
    return int(min(max(value, 0), 255))


def _delay(step: Step) -> float:
    if step.params[0] < 0:
        raise NotModelledError(step.item, "it waits for a time of day: give it seconds")
    return step.params[0]


def _takeoff(leg: _Leg, pitch_deg: float, is_px4: bool, values: Mapping[str, float]) -> _Leg:
    if math.isnan(leg.point[2]):
        raise NotModelledError(leg.item, "the take-off has no altitude: give it the one at which its climb ends")
    if is_px4:
        airspeed, climb = max(values["takeoff_airspeed"], values["least_airspeed"]), values["takeoff_climb"]
    else:  # at full throttle, which the logs show to give more than TECS ever asks for
        airspeed, climb = 1.2 * values["airspeed"], 1.8 * values["climb"]
    pitch = max(math.asin(min(climb / airspeed, 1)), 0 if is_px4 else math.radians(pitch_deg))
    gradient = math.tan(min(pitch, math.radians(min(values["most_pitch"], 45))))
    return leg._replace(kind=ItemKind.TAKEOFF, airspeed=airspeed, amount=gradient)


def _landing(leg: _Leg, is_px4: bool, values: Mapping[str, float]) -> _Leg:
    if math.isnan(sum(leg.point)):
        raise NotModelledError(leg.item, "a plane cannot land where it is: give the landing its place")
    least = values["least_airspeed"]
    usual = least if is_px4 else (least + values["airspeed"]) / 2
    airspeed = values["landing_airspeed"] if values["landing_airspeed"] > 0 else usual
    return leg._replace(kind=ItemKind.LAND, airspeed=max(airspeed, least))


def _loiter(leg: _Leg, step: Step, is_px4: bool, usual_radius: float) -> _Leg:
    kind, (amount, second, third, fourth) = _LOITERS[step.command], step.params
    asked = second if kind == ItemKind.LOITER_TO_ALTITUDE else third
    radius, lines_up = abs(asked), True
    if is_px4:
        if kind == ItemKind.LOITER_TURNS:
            raise NotModelledError(step.item, "PX4 does not loiter for a number of turns: give it a time")
        lines_up = (amount if kind == ItemKind.LOITER_TO_ALTITUDE else second) > 0
    elif kind == ItemKind.LOITER_TIME:  # only its direction is stored
        radius, amount = 0, int(min(amount, 65_535))
    elif (
        kind == ItemKind.LOITER_TURNS
    ):  # a byte for each, with radii over 255 m in tens, and less than a turn in 256ths
        radius, amount = _byte(radius) if radius <= 255 else 10 * _byte(radius / 10), _byte(amount) or amount
    else:
        radius = int(min(radius, 65_535))
    clockwise = math.copysign(radius, asked) if radius > 1 else -abs(usual_radius) if asked < 0 else usual_radius
    return _Leg(leg.item, kind, leg.point, leg.airspeed, -clockwise, amount, lines_up, fourth > 0)


def _return(leg: _Leg, last: _Leg | None, is_px4: bool, values: Mapping[str, float]) -> Iterator[_Leg]:
    height = values["return_height"]
    radius = -(values["return_radius"] if abs(values["return_radius"]) > 1 else values["loiter_radius"])
    if not is_px4:
        yield leg._replace(kind=ItemKind.RETURN, point=(0.0, 0.0, math.nan if height < 0 else height), radius=radius)
        return
    # PX4 climbs where it is, never descends on the way, and comes down in a circle over home.
    if last and last.point[2] < height:
        climb = (math.nan, math.nan, height)
        yield leg._replace(kind=ItemKind.LOITER_TO_ALTITUDE, point=climb, radius=radius, leaves_on_tangent=True)
    height = max(height, last.point[2]) if last else height
    yield leg._replace(kind=ItemKind.LOITER_TIME, point=(0.0, 0.0, height), radius=radius)
    yield leg._replace(
        kind=ItemKind.LOITER_FOREVER, point=(0.0, 0.0, min(height, values["return_loiter_height"])), radius=radius
    )


def _start(legs: Sequence[_Leg], is_px4: bool) -> tuple[Triple, Triple]:
    """The place and the course."""
    first = legs[0]
    is_launch = first.kind == ItemKind.TAKEOFF
    if not is_launch and (first.kind in (ItemKind.LAND, ItemKind.RETURN) or math.isnan(sum(first.point))):
        raise NotModelledError(
            first.item, "the plane's place before it is unknown: begin with a take-off or a waypoint"
        )
    x, y, z = (0.0, 0.0, 0.0) if is_launch else first.point
    if not is_launch and first.kind != ItemKind.WAYPOINT:  # on the circle
        return (x, y - first.radius, z), (1.0, 0.0, 0.0)
    for leg in legs if is_px4 else [*legs[1:], first]:  # ArduPlane keeps the heading that it is launched on
        east, north = leg.point[0] - x, leg.point[1] - y
        if (length := math.hypot(east, north)) > 1:
            return (x, y, z), (east / length, north / length, 0.0)
    if is_launch or len(legs) > 1:
        raise NotModelledError(first.item, "the heading from it is unknown: add a waypoint that lies ahead")
    return (x, y, z), (1.0, 0.0, 0.0)


def _check_air(legs: Sequence[_Leg], values: Mapping[str, float], wind: Triple, home_altitude: float) -> None:
    level, (low, high) = math.hypot(*wind[:2]), _ALTITUDES
    if not low <= home_altitude <= high:
        raise InputError(f"home is at {home_altitude:g} m, and navkit's plane flies from {low:g} to {high:g} m")
    rate, way = (values["sink"], "sink") if wind[2] > 0 else (values["climb"], "climb")
    if abs(wind[2]) > 0.9 * rate:
        raise InputError(
            f"a vertical wind of {wind[2]:g} m/s is too much for a plane that can {way} at {rate:g} m/s: "
            "give less wind, or the plane's own parameters"
        )
    for leg in legs[legs[0].kind == ItemKind.WAYPOINT and len(legs) > 1 :]:
        if level >= leg.airspeed:
            raise NotModelledError(
                leg.item, f"the wind of {level:g} m/s is not below its airspeed of {leg.airspeed:g} m/s: fly faster"
            )
    for leg in legs:
        if leg.point[2] + home_altitude < low or leg.point[2] + home_altitude > high:
            raise NotModelledError(
                leg.item, f"navkit's plane flies from {low:g} to {high:g} m above sea level: move it there"
            )
