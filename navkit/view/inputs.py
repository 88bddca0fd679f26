"""Sorts what `show` is given, and finds the box and the place that the picture is about."""

from __future__ import annotations

import numbers
import os
import reprlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from navkit._utils import validate
from navkit._utils.simplify import thin
from navkit._utils.validate import Floats, Triple
from navkit.autopilots.mission import Mission
from navkit.autopilots.registry import model_flying
from navkit.checking import Check, check
from navkit.checking.flown import flown_at
from navkit.checking.ground_contact import GroundContact
from navkit.checking.home import site_of
from navkit.errors import InputError
from navkit.geometry import Box, Shape, Source
from navkit.geometry.bounds import world_bounds
from navkit.geometry.fences import Region
from navkit.geometry.georeference import georeference
from navkit.geometry.places import Ground, LatLon, Loiter, Position, Runway, Waypoint, in_world
from navkit.inspection.measure import Coverage
from navkit.live import Navigator
from navkit.motion import Trajectory
from navkit.planning import FlowField, Route
from navkit.readers import as_sources, read_mission
from navkit.readers.formats import MISSIONS, SOURCES, suffixes
from navkit.readers.objects import library_of
from navkit.rules import Flow, Rule
from navkit.rules.rulebook import NO_RULES, Rulebook, rulebook_for
from navkit.splitting import Sorties
from navkit.surveying.result import CoveragePlan
from navkit.volume import Volume, load
from navkit.volume.building.common_crs import in_one_frame, with_shapes_placed
from navkit.volume.overlays.derived_tier import with_room_for

if TYPE_CHECKING:
    from pyproj import CRS

MISSION_SUFFIXES = set(suffixes(MISSIONS)) - set(suffixes(SOURCES))  # a .txt file is taken as a cloud
_LOADERS: dict[str, Callable[[Any], object]] = {".nav": load, **dict.fromkeys(MISSION_SUFFIXES, read_mission)}


@dataclass
class ViewInputs:
    """The arguments of `show`, sorted by kind."""

    radius: float | None
    origin: LatLon | None
    volume: Volume | None = None
    dirty: Floats = field(default_factory=lambda: np.empty((0, 2, 3)))
    sources: list[Source] = field(default_factory=list)
    routes: list[Route] = field(default_factory=list)
    sorties: list[Sorties] = field(default_factory=list)
    failed_sorties: list[Sorties] = field(default_factory=list)  # which only a report takes
    plans: list[CoveragePlan] = field(default_factory=list)
    inspected: list[CoveragePlan | Coverage] = field(default_factory=list)  # the plans that are no surveys, and audits
    trajectories: list[Trajectory] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    fields: list[FlowField] = field(default_factory=list)
    missions: list[Mission] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    places: list[Triple | Position] = field(default_factory=list)
    crs: CRS | None = None

    @classmethod
    def of(cls, given: Iterable[object], radius: float | None, origin: LatLon | None) -> ViewInputs:
        inputs = cls(radius, origin)
        for thing in given:
            inputs._add(thing)
        if inputs.sorties:  # which take the place of the flight that they were cut from
            inputs.routes = [route for each in inputs.sorties for route in each]
            inputs.trajectories = []
        flown = [route for route in inputs.routes if route.domain in ("air", "underwater")]
        if radius is None and flown and inputs.volume:
            inputs.radius = flown[0].radius + flown[0].spare
        if inputs.radius is not None and inputs.volume:
            inputs.volume = with_room_for(inputs.volume, inputs.radius)
        systems = [each.crs for each in (inputs.volume, *inputs.routes) if each is not None and each.crs is not None]
        sources, inputs.crs = in_one_frame(inputs.sources, systems[0] if systems else None)
        inputs.sources = with_shapes_placed(sources, inputs.crs, None, 0)
        return inputs

    @cached_property
    def points(self) -> list[Triple]:
        """The places that were given by themselves."""
        return [self.in_world(place, "a place to show") for place in self.places]

    def in_world(self, place: Triple | Position, name: str) -> Triple:
        ground = Ground(self.volume.ground, self.volume.bounds) if self.volume else None
        return validate.point(in_world(place, name, self.crs, ground), name)

    @cached_property
    def flights(self) -> list[list[tuple[str, Floats]]]:
        """The legs of each mission, from the home that `check` assumed if the answers were given, in the same order."""
        homes = [each.home for each in self.checks if each.home or len(self.missions) > 1]
        return [self._legs(*pair) for pair in zip(self.missions, chain(homes, repeat(None)), strict=False)]

    @property
    def mission_legs(self) -> list[tuple[str, Floats]]:
        return [leg for flight in self.flights for leg in flight]

    def _legs(self, mission: Mission, home: LatLon | None) -> list[tuple[str, Floats]]:
        """Returns each item's name and flight: as it was checked or exported, or else in calm air with stock values."""
        if self.volume is None:
            raise InputError("show takes a mission with the volume that it is flown in")
        georeference(self.volume.crs, self.origin, "showing a mission")
        answers = (each.internal.flown for each in self.checks if each.home == home)
        flown = next((each for each in answers if each and each.mission.items == mission.items), None)
        if flown is None and mission.conditions:
            flown = check(self.volume, mission, origin=self.origin, home=home).internal.flown
        if flown is None:
            model = model_flying(mission, {}, (0.0, 0.0, 0.0))
            flown = flown_at(site_of(GroundContact(self.volume, 0), mission, self.origin, home), mission, model, 0)
        ends = [0, *np.flatnonzero(np.diff(flown.flight.items)).tolist(), len(flown.points) - 1]
        lines = [(last, flown.points[first : last + 1]) for first, last in pairwise(ends)]
        return [(flown.name_at(row), line[thin(line, {0, len(line) - 1}, tolerance=0.02)[0]]) for row, line in lines]

    @cached_property
    def marks(self) -> Floats:
        """The places of failures, and then the other points of routes and those that were given."""
        faults = [route.failed_at for route in self.routes] + [each.failed_at for each in self.checks]
        points = [np.reshape(list(filter(None, faults)), (-1, 3))]
        points += [np.reshape(part, (-1, 3)) for route in self.routes for part in (route.places, route.points)]
        points += [line for _, line in self.mission_legs]
        points += [outline for plan in self.plans for outline in plan.outlines]
        points += [part for each in self.inspected for part in (each.seen, *(miss.points for miss in each.missed))]
        return np.concatenate([*points, *self._curves, np.reshape(self.points, (-1, 3))])

    def box(self, region: Box | None) -> Floats:
        """Returns the box that the picture shows."""
        if region is not None:
            return self.volume.voxel_bounds(region) if self.volume else world_bounds(region, self.crs)
        if self._map is not None:
            return _box_round(np.concatenate([self._map, self.clamped(self.marks)[0]]))
        if len(self.marks):
            return _box_round(self.marks)
        shapes: list[Shape] = [shape for rule in self.rules if isinstance(rule, Region) for shape in rule.shapes]
        if not (corners := [shape.bounds for shape in shapes if not shape.is_geographic]):
            raise InputError("show needs something that has a place: a volume, a source or a route")
        return _box_round(np.concatenate(corners))

    def clamped(self, points: Floats) -> tuple[Floats, Floats]:
        """Moves points that would dwarf the map straight towards it. Also returns their true distances, or else 0."""
        if self._map is None:
            return points, np.zeros(len(points))
        middle, sides = self._map.mean(axis=0), np.ptp(self._map, axis=0)
        reach = (sides + (sides.max() or 1)) / 2
        excess = np.maximum(np.abs((points - middle) / reach).max(axis=1), 1)[:, None]
        gaps = np.hypot.reduce(points - np.clip(points, *self._map), axis=1)
        return np.where(excess > 1, middle + (points - middle) / excess, points), np.where(excess[:, 0] > 1, gaps, 0)

    def route_samples(self, most: int) -> Floats:
        """Returns at most so many points along the first few routes and the mission."""
        legs = [np.linspace(route.points[:-1], route.points[1:], 5, axis=1) for route in self.routes[:10]]
        legs += [np.linspace(line[:-1], line[1:], 5, axis=1) for _, line in self.mission_legs]
        points = np.concatenate([np.empty((0, 3)), *(leg.reshape(-1, 3) for leg in legs)])
        return points[:: len(points) // most + 1]

    def is_hidden_from(self, eye: Floats) -> bool:
        """Tells whether the voxels hide most of the routes from someone in that direction."""
        if self.volume is None or not len(points := self.route_samples(1000)):
            return False
        return bool(np.isfinite(self.volume.raycast(points + 2 * self.volume.voxel_size * eye, eye)).mean() > 0.5)

    @cached_property
    def _curves(self) -> list[Floats]:
        return [each.sample(np.linspace(0, each.duration, 200)).position for each in self.trajectories]

    @cached_property
    def _map(self) -> Floats | None:
        """The volume's box, or else that of the sources and of the routes that were found among them."""
        if self.volume:
            return self.volume.bounds
        if not self.sources:
            return None
        found = [*(route.points for route in self.routes), *self._curves]
        return _box_round(np.concatenate([*(source.bounds for source in self.sources), *found]))

    @cached_property
    def tier(self) -> float:
        """The radius of the tier that is drawn."""
        assert self.volume is not None
        return self.volume.internal.space(self.radius).radius

    @cached_property
    def rulebook(self) -> Rulebook:
        """The rules whose effect does not depend on a vehicle, compiled for that tier."""
        rules = tuple(rule for rule in self.rules if not isinstance(rule, Flow))
        if self.volume is None or not rules:
            return NO_RULES
        dives = any(route.domain == "underwater" for route in self.routes)
        dives |= any(mission.vehicle == "sub" for mission in self.missions)
        space = self.volume.internal.space(self.tier)
        return rulebook_for(self.volume, space, rules, "underwater" if self.volume.water and dives else "air")

    def _add(self, thing: object) -> None:
        if isinstance(thing, Waypoint | Loiter | Runway):
            self.places.append(thing.place)
        elif isinstance(thing, Position):
            self.places.append(thing)
        elif _is_point(thing):
            self.places.append(validate.point(thing, "a point"))
        elif isinstance(thing, Sorties):
            if not thing.ok:
                raise InputError(f"the sorties are not ok, so there are none to show: {thing.message}")
            self.sorties.append(thing)
            self._add(list(thing))
        elif isinstance(thing, list | tuple):
            for part in thing:
                self._add(part)
        elif isinstance(thing, str | os.PathLike) and (suffix := Path(thing).suffix.lower()) in _LOADERS:
            self._add(_LOADERS[suffix](thing))
        elif isinstance(thing, Navigator):
            self._add(thing.volume)
            self.dirty = thing.dirty_boxes
        elif isinstance(thing, Volume):
            if self.volume not in (None, thing):
                raise InputError("show takes one volume: show each by itself, or pass the other's to_trimesh()")
            self.volume = thing
        elif isinstance(thing, CoveragePlan):
            self.plans.append(thing)
            self.inspected += [] if thing.outlines else [thing]
            self._add(thing.route)
        elif isinstance(thing, Coverage):
            self.inspected.append(thing)
        elif isinstance(thing, Route):
            self.routes.append(thing)
            self._add([thing.trajectory, thing.flow, *thing.fences, *thing.internal.limits])
        elif isinstance(thing, Trajectory):
            _add_once(self.trajectories, thing)
        elif isinstance(thing, Rule):
            _add_once(self.rules, thing)
        elif isinstance(thing, FlowField):
            self.fields.append(thing)
        elif isinstance(thing, Mission):
            self.missions.append(thing)
        elif isinstance(thing, Check):
            self.checks.append(thing)
        elif _is_source(thing):
            self.sources += as_sources(thing)
        elif thing is not None:
            raise InputError(
                "show takes a Volume, a Navigator, routes, trajectories, rules, points, a FlowField, a Mission, "
                "a CoveragePlan, a Coverage, Sorties, a Check, and whatever build takes, "
                f"not the {type(thing).__name__} {reprlib.repr(thing)}"
            )


def _add_once(listed: list[Any], thing: object) -> None:
    if thing not in listed:
        listed.append(thing)


def _is_point(thing: object) -> bool:
    if isinstance(thing, np.ndarray):
        return thing.ndim == 1 and len(thing) == 3
    return isinstance(thing, list | tuple) and len(thing) == 3 and all(isinstance(x, numbers.Real) for x in thing)


def _is_source(thing: object) -> bool:
    return isinstance(thing, Source | str | os.PathLike | np.ndarray) or library_of(thing) is not None


def _box_round(points: Floats) -> Floats:
    finite = np.ma.masked_invalid(points)
    return np.array([finite.min(axis=0).filled(0), finite.max(axis=0).filled(0)])
