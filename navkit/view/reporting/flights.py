"""Turns what `report` is given into flights, each with its track and its verdict."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.polylines import distances_along
from navkit._utils.validate import Floats, Triple
from navkit.autopilots.mission import Command, Frame, Mission, frame_of
from navkit.checking import Check, check
from navkit.checking.flown import FlownMission
from navkit.errors import InputError
from navkit.geometry import LatLon
from navkit.planning import LegKind, Route
from navkit.readers.api import mission_in
from navkit.rules import Flow, Rule
from navkit.rules.flow import strongest_at
from navkit.splitting import Sorties
from navkit.splitting.result import Sortie
from navkit.surveying.result import CoveragePlan, route_of
from navkit.view.inputs import MISSION_SUFFIXES, ViewInputs
from navkit.volume import Volume

_FRAMES: dict[int, str] = {Frame.SEA_LEVEL: "sea level", Frame.HOME: "home", Frame.TERRAIN: "terrain"}
_TOLERANCE = 0.01  # metres between a trajectory and its samples
_SAME_WIND = 0.1  # m/s


class Track(NamedTuple):
    """Points that are joined straight. Each array has a row for each."""

    points: Floats
    is_aloft: NDArray[np.bool_]  # false where it is meant to touch the ground
    error: Floats  # of a modelled flight and its position
    times: Floats | None = None

    @property
    def distances(self) -> Floats:
        return distances_along(self.points)


class Mark(NamedTuple):
    """A waypoint of a mission, or a corner of a route."""

    number: int  # as the ground station counts
    kind: str
    point: Floats
    altitude: str = ""  # as the mission has it
    item: int | None = None


@dataclass(frozen=True, eq=False)
class ReportedFlight:
    """A mission with the answer of `check`, or else a route, which has an answer only if it was checked again."""

    name: str
    answer: Check | None = None
    route: Route | None = None
    sortie: Sortie | None = None

    @property
    def mission(self) -> Mission | None:
        return None if self.answer is None else self.answer.internal.mission

    @property
    def flown(self) -> FlownMission | None:
        return None if self.answer is None else self.answer.internal.flown

    @property
    def fault(self) -> tuple[str, str, Triple | None] | None:
        """The status, the message and the place of what forbids the flight."""
        if self.route is not None and not self.route.ok:
            return self.route.status.name, self.route.message, self.route.failed_at
        if self.answer is not None and not self.answer.ok:
            return self.answer.verdict.upper().replace(" ", "_"), self.answer.message, self.answer.failed_at
        return None

    @property
    def is_underwater(self) -> bool:
        return self.flown.model.vehicle == "sub" if self.flown else getattr(self.route, "domain", "") == "underwater"

    @property
    def lacks_takeoff(self) -> bool:
        return self.flown is not None and not self.is_underwater and self.flown.steps[0].command != Command.TAKEOFF

    @property
    def radius(self) -> float:
        return self.flown.site.radius if self.flown else getattr(self.route, "radius", 0.0)

    @property
    def home(self) -> Floats | None:
        if self.flown:
            return self.flown.site.home if self.flown.site.is_placed else None
        return np.array(self.sortie.home) if self.sortie else None

    @cached_property
    def track(self) -> Track | None:
        if flown := self.flown:
            error = np.maximum(flown.balls[:, 3] - flown.site.radius, flown.error)
            return Track(flown.points, flown.is_aloft, error, flown.flight.times)
        return _track_of(self.route) if self.route is not None and len(self.route.points) else None

    @property
    def seconds(self) -> float | None:
        if self.sortie:
            return self.sortie.time
        return None if self.track is None or self.track.times is None else float(self.track.times[-1])

    @property
    def battery(self) -> float | None:
        if self.answer is not None and self.answer.battery is not None:
            return self.answer.battery
        if (mission := self.mission) is None:
            return getattr(self.sortie or self.route, "battery", None)
        # What `export` measured does not hold for a mission that was changed since, or for another wind.
        is_same = math.isclose(mission.duration or -1, self.seconds or 0, rel_tol=0.01)
        return mission.battery if is_same and self.flown and _is_in_own_wind(self.flown, mission) else None

    @cached_property
    def marks(self) -> list[Mark]:
        if self.flown:
            return list(_waypoints(self.flown))
        return [] if self.route is None else [Mark(n, "corner", point) for n, point in enumerate(self.route.points)]


def _is_in_own_wind(flown: FlownMission, mission: Mission) -> bool:
    """Tells whether it meets the wind that it was exported for. A multirotor takes the same time in another."""
    own = next((rule for rule in mission.conditions.get("rules", ()) if isinstance(rule, Flow)), None)
    points, times, flow = flown.points, flown.flight.times, flown.site.flow
    wind = strongest_at(flow, points, times) if flow else flown.model.wind
    return math.dist(wind, strongest_at(own, points, times) if own else (0, 0, 0)) < _SAME_WIND


def _track_of(route: Route) -> Track:
    if (trajectory := route.trajectory) is None:
        is_free = np.array([leg.kind is LegKind.FLIGHT for leg in route.legs] or [True])
        points = np.repeat(route.points, 2, axis=0)[1:-1] if len(route.points) > 1 else route.points[[0, 0]]
        return Track(points, np.repeat(is_free, 2), np.zeros(len(points)))
    times = np.union1d(trajectory.times_within(_TOLERANCE), np.ravel(trajectory.contact_times))
    points, is_aloft = trajectory.sample(times).position, np.full(len(times), route.domain in ("air", "underwater"))
    on_ground = [leg for leg in route.legs if leg.kind is not LegKind.FLIGHT]
    for begin, end in trajectory.contact_times:
        is_aloft &= (times <= begin) | (end <= times)
    for leg in on_ground:  # a take-off's foot is outside those times, and so is a hold there
        for foot in {LegKind.TAKEOFF: [leg.start], LegKind.LANDING: [leg.end]}.get(leg.kind, []):
            is_aloft &= np.linalg.norm(points - foot, axis=1) > _TOLERANCE
    return Track(points, is_aloft, np.zeros(len(times)), times)


def _waypoints(flown: FlownMission) -> Iterator[Mark]:
    """Yields the items that lead somewhere. DJI's apps count the waypoints alone, and the others every item."""
    mission, flight = flown.mission, flown.flight
    steps, count = {step.item: step for step in flown.steps}, 0
    for number, item in enumerate(mission.items, 1):
        is_waypoint = item.command in (Command.WAYPOINT, Command.SPLINE)
        count += is_waypoint
        if (step := steps.get(number)) is None or np.isnan(step.point).all() or (mission.aircraft and not is_waypoint):
            continue
        if step.command in (Command.DELAY, Command.YAW, Command.RETURN):
            continue
        last = min(int(np.append(np.flatnonzero(flight.items == number), 0).max()), len(flight.items) - 1)
        point = np.where(np.isnan(step.point), flown.points[last], flown.site.home + step.point)
        altitude = f"{item.alt:.1f} m above {_FRAMES.get(frame_of(item), 'home')}" if math.isfinite(item.alt) else ""
        if step.command == Command.LAND:
            point[2], altitude = flown.points[last, 2], ""
        kind = step.command.name.lower().replace("_", " ").replace("takeoff", "take-off")
        yield Mark(count if mission.aircraft else number, kind, point, altitude, number)


def gathered(
    volume: Volume, given: object, rules: tuple[Rule, ...], origin: LatLon | None
) -> tuple[list[ReportedFlight], ViewInputs]:
    """Returns the flights, and all else for the pictures. Missions take the place of the routes that are ok."""
    missions: list[tuple[str, Mission | Check]] = []
    others: list[object] = [volume, rules]
    for name, thing in _named(given, ""):
        if isinstance(thing, Mission) or (isinstance(thing, Check) and thing.internal.mission):
            missions.append((name, thing))
        else:
            others.append(thing)
    rules = tuple(dict.fromkeys([*rules, *(each for each in others if isinstance(each, Rule))]))
    answered = [each.internal.mission for _, each in missions if isinstance(each, Check)]
    planned = _planned_rules(others)
    flights = [
        ReportedFlight(name, each if isinstance(each, Check) else _checked(volume, each, rules, planned, origin))
        for name, each in missions
        if not any(each is other for other in answered)
    ]
    for flight in flights:
        assert flight.answer is not None
        if flight.flown and flight.flown.site.volume is not volume and flight.flown.site.volume.digest != volume.digest:
            raise InputError("the Check is of another volume: give that one, or check the mission in this one")
        others.append(flight.answer.internal.rules)
    failures = [each for each in others if isinstance(each, Sorties) and not each.ok]
    inputs = ViewInputs.of([each for each in others if not any(each is other for other in failures)], None, origin)
    inputs.failed_sorties = failures
    return _with_names(flights + list(_routes(volume, inputs, rules, len(flights))), bool(inputs.sorties)), inputs


def _named(thing: object, name: str) -> Iterator[tuple[str, object]]:
    if isinstance(thing, Mapping):
        for key, part in thing.items():
            yield from _named(part, str(key))
    elif isinstance(thing, Check) and thing.internal.parts:
        yield from _named(thing.internal.parts, name)
    elif isinstance(thing, list | tuple) and not (thing and all(isinstance(part, Real) for part in thing)):
        for part in thing:
            yield from _named(part, name)
    elif isinstance(thing, str | os.PathLike) and Path(thing).suffix.lower() in {*MISSION_SUFFIXES, ".csv", ".txt"}:
        yield name or Path(thing).name, mission_in(thing, None, is_home_given=False)
    else:
        yield name, thing


def _planned_rules(things: list[object]) -> list[Rule]:
    """Returns the rules of the routes, but for their flows, which may each have another time."""
    parts = [part for each in things for part in (each if isinstance(each, Sorties) else [each])]
    bases = [route_of(each).internal.basis for each in parts if isinstance(each, Route | CoveragePlan)]
    return [rule for basis in bases if basis for rule in basis.rules if not isinstance(rule, Flow)]


def _checked(
    volume: Volume, mission: Mission, rules: tuple[Rule, ...], planned: list[Rule], origin: LatLon | None
) -> Check:
    """Proves a mission afresh, since it may have been changed, or exported in another volume.

    One from a file does not know its rules, so it takes those that were `planned` with, which the page draws.
    """
    own = [] if mission.conditions else planned
    return check(volume, mission, rules=tuple(dict.fromkeys([*own, *rules])), origin=origin)


def _routes(volume: Volume, inputs: ViewInputs, rules: tuple[Rule, ...], missions: int) -> Iterator[ReportedFlight]:
    sorties = {id(row.route): row for each in inputs.sorties for row in each.table}
    for route in inputs.routes:
        if (route.ok and missions) or (route.internal.overlong and missions > 1):
            continue
        answer, basis = None, route.internal.basis
        is_own = basis and basis.volume() is volume and all(isinstance(r, Flow) or r in basis.rules for r in rules)
        if route.ok and not is_own and route.domain in ("air", "underwater"):
            answer = check(volume, route, rules=rules)
        yield ReportedFlight("", answer, route, sorties.get(id(route)))


def _with_names(flights: list[ReportedFlight], are_sorties: bool) -> list[ReportedFlight]:
    def name(number: int, flight: ReportedFlight) -> str:
        noun = "sortie" if are_sorties else "mission" if flight.mission else "route"
        return f"{noun} {number}" if len(flights) > 1 else noun

    return [replace(flight, name=flight.name or name(number, flight)) for number, flight in enumerate(flights, 1)]
