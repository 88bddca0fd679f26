"""Planning a survey: lanes over an area, handed to `plan` as lines with actions."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from navkit._utils import validate
from navkit._utils.dates import Time
from navkit._utils.lengths import Length, in_metres
from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry.actions import Gimbal, PhotoEvery
from navkit.geometry.camera import Camera
from navkit.geometry.places import Line, Loiter, Position, Runway, Waypoint, checked_place
from navkit.motion import Domain
from navkit.planning.api import plan, request_for
from navkit.planning.arguments import MAX_VIA, Place, checked_volume
from navkit.planning.failure import Status
from navkit.planning.margins import default_margin
from navkit.planning.request import Request
from navkit.rules import Rule
from navkit.rules.flow import strongest_at
from navkit.rules.rulebook import checked_rules, rules_departing
from navkit.surveying import lanes
from navkit.surveying.areas import Area, AreaLike, area_of
from navkit.surveying.goals import checked_goal, pattern_for, tilts_of
from navkit.surveying.heights import Gap, Lifter, Piece, gradients, surface
from navkit.surveying.lanes import Pattern
from navkit.surveying.measure import COVERAGE, SurveyGoal, measured
from navkit.surveying.order import in_order
from navkit.surveying.pace import Pace
from navkit.surveying.photos import NADIR
from navkit.surveying.result import CoveragePlan
from navkit.vehicles import FixedWing, Hover, Torpedo
from navkit.volume import Volume

_SAMPLED_ROWS = 24  # of the area, for its slopes and its wind
_OVERHEAD = 2  # times the lanes' time, with turns and the way there
_MAX_STATIONS = 5e6  # half tolerances along all lanes


class _Pass(NamedTuple):
    """One set of lanes, in plan view."""

    lanes: list[Floats]
    pattern: Pattern
    pitch_deg: float


def survey(
    volume: Volume,
    area: AreaLike,
    vehicle: Hover | FixedWing | Torpedo,
    camera: Camera | None = None,
    *,
    gsd: Length | None = None,
    height: Length | None = None,
    spacing: Length | None = None,
    overlap: tuple[float, float] = (0.8, 0.7),
    tolerance: Length | None = None,
    angle_deg: float | None = None,
    width: Length | None = None,
    crosshatch: bool = False,
    oblique_deg: float | None = None,
    coverage: float = COVERAGE,
    home: Place | None = None,
    rules: Rule | Iterable[Rule] = (),
    depart: Time | None = None,
    domain: Domain | None = None,
    spare: float | None = None,
) -> CoveragePlan:
    """Plans lanes over an area at a height above the ground, and measures what they cover.

    A point is covered if five photos see it, and the finest has a GSD within 10% of that at the top of the tolerance.
    Under a low overlap, half as many photos as flat ground would get are enough. A sonar covers what is within half a
    spacing of a lane that is at its height. Corridors and areas of several polygons need the `geo` extra.

    A wing skips lanes that are closer than it can turn, and has a straight run of 4 s before each. Its lane leaves the
    height where the ground is steeper than it can climb, and ends early where there is no room to turn.

    Args:
        volume: From `build`.
        area: An outline of (x, y) or `LatLon`s, a shape, a shapely geometry, or a file of KML, GeoJSON, GPX, a
            shapefile or a GeoPackage.
        vehicle: A `Hover`, a `FixedWing` or a `Torpedo`.
        camera: Without one, as for a sonar, give `height` and `spacing`.
        gsd: The metres of ground in a pixel, or text such as "2cm", which sets the height.
        height: Over the bare ground, in metres, in place of `gsd`.
        spacing: The most metres between lanes. By default the camera's side overlap sets it.
        overlap: The shares that a photo has in common with the next, and with those of the next lane.
        tolerance: The metres by which the height may be off. By default a tenth of it.
        angle_deg: The compass direction of the lanes. By default the quickest for the shape, the slope and the wind.
        width: Makes `area` the centre line of a corridor of so many metres.
        crosshatch: Whether to fly a second set of lanes across the first.
        oblique_deg: Adds lanes in both directions with the camera tilted forward by so much from straight down.
        coverage: The share of the ground that must be covered for the plan to be `ok`.
        home: The place to leave from and return to. For a wing, a `Runway` or a `Loiter`.
        rules: As for `plan`.
        depart: As for `plan`.
        domain: "air" or "underwater".
        spare: As for `plan`.

    Raises:
        InputError: An argument cannot be used, the area is outside the map, or no lane can be flown at that height.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (300, 200, 0)), voxel_size=2, headroom=80)
        >>> camera = nk.Camera(fov_deg=74, pixels=(4000, 3000))
        >>> field = [(50, 60), (250, 60), (250, 140), (50, 140)]
        >>> plan = nk.survey(volume, field, nk.Hover(), camera, gsd=0.015, home=(20, 20, 0))
        >>> plan.ok, len(plan.lines)
        (True, 6)
    """
    if not isinstance(vehicle, Hover | FixedWing | Torpedo):
        kinds = "a Hover(...), a FixedWing(...) or a Torpedo(...)"
        raise InputError(f"a survey's vehicle must be {kinds}, not {reprlib.repr(vehicle)}")
    goal = checked_goal(camera, gsd, height, spacing, overlap, tolerance, coverage)
    tilts = tilts_of(camera, validate.flag(crosshatch, "crosshatch"), oblique_deg)
    region = area_of(
        area, None if width is None else validate.positive(in_metres(width), "width"), checked_volume(volume)
    )
    if region.width and (crosshatch or angle_deg is not None):
        name = Argument("crosshatch" if crosshatch else "angle_deg", is_noun=True)
        raise InputError(f"a corridor's lanes follow its line, so it takes no {name}")
    way = None if angle_deg is None else lanes.way_of(validate.number(angle_deg, "angle_deg"))
    rules = rules_departing(checked_rules(rules), depart)
    request = request_with_margin(volume, home, vehicle, rules, domain, spare)
    samples = _samples(request, region, goal)
    flier = vehicle.wing if isinstance(vehicle, Torpedo) else vehicle.in_domain(request.domain)
    pace = Pace(flier, _wind(request, samples, region.size / goal.spacing / flier.limits.speed))
    lifter = Lifter(request, region, pace, goal.height, goal.tolerance)
    slopes = gradients(volume, request.domain, samples[:, :2], goal.height / 2)
    passes = _passes(region, goal, pace, slopes, tilts, way, lifter.flight_tolerance)
    _check_pace(pace, goal, passes)
    base = None if home is None else np.array(request.places[0])
    pieces, gaps = _lifted(passes, lifter, goal)
    options: dict[str, Any] = {"rules": rules, "domain": domain, "spare": spare, "return_to_start": home is not None}
    while True:
        via, lines = _as_via(passes, pieces, pace, goal, base)
        start = home if home is not None else via.pop(0) if pace.run_in else lines[0][0]
        route = plan(volume, start, None, vehicle, via=via, **options)  # type: ignore[arg-type]
        if route.status is not Status.UNREACHABLE or not (cut_off := _drop_cut_off(request, pieces, base)):
            break
        gaps += cut_off
    spacing = max(each.pattern.spacing for each in passes)
    return measured(volume, region, route, lines, goal._replace(spacing=spacing), gaps)


def request_with_margin(
    volume: Volume,
    home: Place | None,
    vehicle: Hover | FixedWing | Torpedo,
    rules: tuple[Rule, ...],
    domain: Domain | None,
    spare: float | None,
) -> Request:
    """Checks what a survey or an inspection shares with `plan`, and returns a request in the space to keep to."""
    place = volume.bounds.mean(axis=0) if home is None else home
    place = place if isinstance(place, Waypoint | Loiter | Runway) else checked_place(place, "home")
    if isinstance(place, Position):
        volume.internal.in_world(place, "home")  # `plan` would call it the start
    if spare is None:
        spare = default_margin(request_for(volume, place, place, vehicle, domain=domain, spare=0)._replace(spare=None))
    return request_for(volume, place, place, vehicle, rules=rules, domain=domain, spare=spare)


def _samples(request: Request, area: Area, goal: SurveyGoal) -> Floats:
    """Returns places at the height over the area, and refuses a height for which there is no room."""
    volume, height = request.given, Argument("height", is_noun=True)
    if goal.height < (needed := request.space.radius):
        subject = f"{Argument('gsd', goal.gsd)} needs a height of" if goal.gsd else f"{height} is"
        remedy = f"a coarser {Argument('gsd', is_noun=True)} or a longer lens" if goal.gsd else f"a greater {height}"
        raise InputError(
            f"{subject} {goal.height:.3g} m, and the vehicle keeps {needed:.3g} m from the ground with its margin: "
            f"give {remedy}, or a smaller {Argument('spare', is_noun=True)} of your own"
        )
    south, north = area.bounds[:, 1]
    shares = (np.arange(_SAMPLED_ROWS) + 0.5) / _SAMPLED_ROWS
    levels = south + (north - south) * shares
    rows, spans = area.spans(levels)
    inner = np.stack(np.broadcast_arrays(spans[:, :1] + np.diff(spans) * shares, levels[rows, None]), axis=-1)
    xy = np.vstack([inner.reshape(-1, 2), *(ring[:: len(ring) // _SAMPLED_ROWS + 1] for ring in area.rings)])
    places: Floats = np.column_stack([xy, surface(volume, request.domain, xy) + goal.height])
    places = places[np.isfinite(places[:, 2])]
    if not len(places):
        raise InputError("the map has no ground in the area: draw it where there is data")
    if request.domain == "air" and (lack := places[:, 2].max() - volume.bounds[1, 2]) > 0:
        raise InputError(
            f"the lanes would be up to {lack:.3g} m above the volume: build it with at least "
            f"{math.ceil(lack + 2 * goal.tolerance)} m more {Argument('headroom', is_noun=True)}, or fly lower"
        )
    return places


def _wind(request: Request, samples: Floats, seconds: float) -> complex:
    """Returns the strongest flow over the area, in about the time of lanes that take `seconds` in still air."""
    if (flow := request.rulebook.flow) is None:
        return 0j
    return complex(*strongest_at(flow, samples, np.linspace(0, _OVERHEAD * seconds, _SAMPLED_ROWS)[:, None])[:2])


def _passes(
    area: Area,
    goal: SurveyGoal,
    pace: Pace,
    slopes: Floats,
    tilts: Sequence[tuple[float, bool]],
    way: complex | None,
    tolerance: float,
) -> list[_Pass]:
    """Lays out each pass, in the quickest direction if none is given."""
    if area.size / goal.spacing / (goal.tolerance / 2) > _MAX_STATIONS:
        wider = " or ".join(str(Argument(name, is_noun=True)) for name in ("tolerance", "spacing"))
        raise InputError(f"the area is too large for lanes that are so close and exact: split it, or widen {wider}")
    if area.width:
        patterns = {pitch: pattern_for(goal, slopes, None, pitch) for pitch, _ in tilts}
        return [_Pass(lanes.along(area, each, pace, tolerance), each, pitch) for pitch, each in patterns.items()]
    choices = []
    for first in lanes.ways_to_try(area) if way is None else [way]:
        passes, seconds = [], 0.0
        for pitch, is_across in tilts:
            own = 1j * first if is_across else first
            pattern = pattern_for(goal, slopes, own, pitch)
            passes.append(_Pass(lanes.across(area, own, pattern, pace), pattern, pitch))
            seconds += lanes.seconds_for(passes[-1].lanes, own, slopes, pattern, _timed(pace, goal, pattern))
        choices.append((round(seconds, 3), passes))
    return min(choices, key=lambda choice: choice[0])[1]


def _timed(pace: Pace, goal: SurveyGoal, pattern: Pattern) -> Pace:
    interval = goal.camera and goal.camera.min_interval
    return pace._replace(fastest=pattern.trigger / interval) if interval else pace


def _check_pace(pace: Pace, goal: SurveyGoal, passes: Sequence[_Pass]) -> None:
    """Refuses a wing that is too fast for its camera on any lane."""
    for each in passes:
        timed = _timed(pace, goal, each.pattern)
        legs = np.concatenate([np.diff(lanes.as_complex(lane)) for lane in each.lanes])
        if not all(map(timed.keeps_up, (legs / np.abs(legs)).tolist())):
            names = (
                "height",
                pace.vehicle.terms.speed if isinstance(pace.vehicle, FixedWing) else "max_speed",
                "overlap",
            )
            height, airspeed, overlap = (Argument(name, is_noun=True) for name in names)
            raise InputError(
                f"a photo each {each.pattern.trigger:.3g} m lets the camera keep up with {timed.fastest:.3g} m/s over "
                f"the ground, and the vehicle cannot fly so slowly{' in this wind' if pace.wind else ''}: give a "
                f"greater {height}, a lower {airspeed} or less {overlap}"
            )


def _lifted(passes: Sequence[_Pass], lifter: Lifter, goal: SurveyGoal) -> tuple[list[list[Piece]], list[Gap]]:
    """Returns the pieces of each pass that can be flown, and all gaps."""
    found = [[lifter.lift(lane) for lane in each.lanes] for each in passes]
    pieces = [[piece for flown, _ in each for piece in flown] for each in found]
    gaps = [gap for each in found for _, missing in each for gap in missing]
    if not any(pieces):
        reason = max(gaps, key=lambda gap: len(gap[0]))[1] if gaps else "at the edge of the map or of a rule"
        raise InputError(f"no lane can be flown {goal.height:.3g} m above the ground: {reason}")
    count = sum(len(piece.points) + 1 for each in pieces for piece in each)
    if count > MAX_VIA or max(map(len, pieces)) > lanes.MAX_LANES + 1:
        tolerance = Argument("tolerance", is_noun=True)
        raise InputError(f"the lanes need {count:,} waypoints: split the area, fly higher, or widen {tolerance}")
    return pieces, gaps


def _drop_cut_off(request: Request, pieces: list[list[Piece]], home: Floats | None) -> list[Gap]:
    """Takes out the pieces that no way leads to from home, or else from the longest. It keeps all if all are so."""
    every = [piece.points for each in pieces for piece in each]
    longest = max(every, key=lambda points: math.dist(points[0], points[-1]))
    volume, radius = request.volume, request.space.radius
    origin = longest[0] if home is None else volume.nearest_free(np.clip(home, *volume.bounds), radius)
    is_joined = volume.connected(origin, [points[0] for points in every], radius)
    if not is_joined.any():
        return []
    verdicts = iter(is_joined)
    pieces[:] = [[piece for piece in each if next(verdicts)] for each in pieces]
    return [(points, "no way leads there") for points in compress(every, ~is_joined)]


def _as_via(
    passes: Sequence[_Pass], pieces: Sequence[list[Piece]], pace: Pace, goal: SurveyGoal, home: Floats | None
) -> tuple[list[Place | Line], list[Floats]]:
    """Orders the pieces, and gives them their actions. Returns them as `via` takes them, and as polylines."""
    via: list[Place | Line] = []
    lines: list[Floats] = []
    pitch = NADIR if goal.camera is None or np.ptp(goal.camera.pitch_deg) == 0 else None
    for each, own in zip(passes, pieces, strict=True):
        fastest = _timed(pace, goal, each.pattern).fastest
        limit = None if pace.turn_radius or fastest >= pace.vehicle.limits.speed + abs(pace.wind) else fastest
        start, end = lines[-1][-1] if lines else home, home if each is passes[-1] else None
        for piece in in_order(own, pace.turn_radius, start, end) if own else ():
            points: list[Floats | Waypoint] = list(piece.points)
            if goal.camera:
                tilt, pitch = [] if pitch == each.pitch_deg else [Gimbal(each.pitch_deg)], each.pitch_deg
                points[0] = Waypoint(piece.points[0], actions=[*tilt, PhotoEvery(each.pattern.trigger)])
                points[-1] = Waypoint(piece.points[-1], actions=[PhotoEvery(0)])
            via += [*piece.run_ins[: bool(pace.run_in)], Line(points, piece.tolerance, limit)]
            lines.append(validate.frozen(piece.points))
    return via, lines
