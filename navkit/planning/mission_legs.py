"""The legs that an autopilot flies for a mission. Where autopilots differ, each of their ways is listed."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from navkit._checks import Floats, Triple
from navkit.autopilots.mission import PASSIVE_COMMANDS, Command, Frame, Mission, MissionItem
from navkit.errors import InputError
from navkit.planning.footing import at_height
from navkit.planning.mission_site import Site

_LOITERS = (Command.LOITER_FOREVER, Command.LOITER_TURNS, Command.LOITER_TIME, Command.LOITER_TO_ALTITUDE)
_MULTICOPTER_ONLY = {Command.TAKEOFF: "take-off", Command.LAND: "landing", Command.RETURN: "return to launch"}
_ARCS = 64  # cubics in a circle, which they then follow to 2e-11 of its radius
_FAR = 1e7  # metres


class MissionLeg(NamedTuple):
    item: int  # the one that is being flown
    name: str
    controls: Floats  # of cubics, shape (n, 4, 3)
    is_return: bool = False
    is_column: bool = False  # whether it comes from the ground or goes there, which a height band allows

    def point_at(self, piece: int, t: float) -> Floats:
        weights = np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
        start = self.controls[piece, 0]  # from here, so that a level leg stays exactly level
        point: Floats = start + weights @ (self.controls[piece] - start)
        return point


class _Spot(NamedTuple):
    """Where the vehicle is, after an item."""

    item: int
    point: Triple
    is_landed: bool = False


class Walk:
    """Follows a mission along each of its jumps, and lists the legs in the order in which they are first flown."""

    def __init__(self, site: Site, mission: Mission) -> None:
        self.legs: list[MissionLeg] = []
        self.warnings: list[str] = []
        self.uses_sea_level = False
        self._site, self._mission = site, mission
        self._is_copter = mission.vehicle in (None, "copter")
        seen: set[tuple[int, _Spot | None]] = set()
        pending: list[tuple[int, _Spot | None]] = [(1, None)]
        while pending:
            number, spot = state = pending.pop()
            if number <= len(mission.items) and state not in seen:
                seen.add(state)
                try:
                    pending += reversed(self._step(number, mission.items[number - 1], spot))
                except InputError as error:
                    raise InputError(f"item {number} of the mission cannot be checked: {error}") from None
        if not self.legs:
            raise InputError("the mission has no item that flies anywhere")
        if missed := set(range(1, len(mission.items) + 1)) - {number for number, _ in seen}:
            self._warn(f"Items that are never reached were not checked: {', '.join(map(str, sorted(missed)))}.")
        if mission.vehicle == "plane":
            self._warn("A fixed wing's turns, and its ways onto and off a circle, were not checked.")

    def _step(self, number: int, item: MissionItem, spot: _Spot | None) -> list[tuple[int, _Spot | None]]:
        """The items that may come next, each with where the vehicle then is."""
        if item.command in PASSIVE_COMMANDS:
            return [(number + 1, spot)]
        if item.command in (Command.JUMP, Command.JUMP_TO_TAG):
            repeats = item.params[1]
            jumps = [(self._target_of(item), spot)] if repeats else []
            return jumps if repeats == -1 else [*jumps, (number + 1, spot)]
        return [(number + 1, end) for end in self._fly(number, item, spot)]

    def _fly(self, number: int, item: MissionItem, spot: _Spot | None) -> list[_Spot]:
        if not self._is_copter and item.command in _MULTICOPTER_ONLY:
            what = _MULTICOPTER_ONLY[Command(item.command)]
            raise InputError(
                f"the path of a {self._mission.vehicle}'s {what} is not in the mission: check a copy with waypoints "
                "along that path in its place"
            )
        if item.command == Command.TAKEOFF:
            return self._take_off(number, item, spot)
        if spot and spot.is_landed and item.command in (Command.LAND, Command.RETURN):
            return [spot]
        if item.command == Command.LAND:
            return [self._land(number, item, _known(spot))]
        if item.command == Command.RETURN:
            self._return(number, _known(spot))
            return []
        if item.command == Command.SPLINE:
            raise InputError("it is a spline waypoint, whose curve depends on the autopilot: make it a plain one")
        if item.command == Command.SET_HOME:
            raise InputError("it moves home, and with it all relative altitudes")
        if item.command != Command.WAYPOINT and item.command not in _LOITERS:
            raise InputError(f"navkit does not know where command {item.command} takes the vehicle")
        goal = self._point_of(number, item, spot)
        if spot is None:
            self._warn(f"The mission has no take-off, so the way to item {number} was not checked.")
        elif spot.is_landed:
            spot = self._climb(number, spot, goal[2])
        if item.command in _LOITERS:
            return self._loiter(number, item, spot, goal)
        return [self._go(number, spot, goal)]

    def _target_of(self, jump: MissionItem) -> int:
        items, target = self._mission.items, jump.params[0]
        if jump.command == Command.JUMP_TO_TAG:
            tagged = (at for at, item in enumerate(items, 1) if (item.command, item.params[0]) == (Command.TAG, target))
            target = next(tagged, 0)
        if target not in range(1, len(items) + 1):
            raise InputError(f"it jumps to {jump.params[0]:g}, which is not in the mission")
        return int(target)

    def _point_of(self, number: int, item: MissionItem, spot: _Spot | None) -> Floats:
        level = self._level_of(item, spot)
        is_kept = item.alt == 0 and self._mission.autopilot != "px4"
        if is_kept and self._mission.autopilot is None:
            self._warn(f"The altitude of 0 in item {number} was taken as the one before, as by ArduPilot but not PX4.")
        if is_kept or math.isnan(item.alt):
            return at_height(level, _known(spot).point[2])
        if abs(item.alt) > _FAR:
            raise InputError(f"its altitude is {item.alt:g} m")
        if item._reference == Frame.SEA_LEVEL:
            self.uses_sea_level = True
            return at_height(level, self._site.earth.z_of(item.alt, level))
        if self._site.home_z is None:
            raise InputError("its altitude is above home, and the mission has none: give home")
        return at_height(level, self._site.home_z + item.alt)

    def _level_of(self, item: MissionItem, spot: _Spot | None) -> Floats:
        """A point with the item's x and y."""
        if item._reference == Frame.TERRAIN:
            raise InputError(
                "its altitude is above terrain, which the autopilot follows by its own data: use altitudes above home"
            )
        if item._reference not in (Frame.SEA_LEVEL, Frame.HOME):
            raise InputError(f"its frame is {item.frame}, not one of latitude, longitude and altitude")
        if not item._has_position:
            return np.array(_known(spot).point)
        if not (abs(item.lat) <= 90 and abs(item.lon) <= 180):
            raise InputError(f"({item.lat:g}, {item.lon:g}) is no latitude and longitude")
        return self._site.earth.to_world(np.array([item.lat, item.lon, 0]))

    def _home(self) -> Floats:
        if self._site.home is None:
            raise InputError("the mission does not say where home is: give home as a place")
        return self._site.home

    def _take_off(self, number: int, item: MissionItem, spot: _Spot | None) -> list[_Spot]:
        spot = spot or _spot(0, self._home(), is_landed=True)
        goal = self._point_of(number, item, spot)
        top = self._climb(number, spot, goal[2])
        if self._mission.autopilot == "ardupilot" or not item._has_position:
            return [top]
        # PX4 goes on to the item's position, which ArduPilot ignores.
        return [top, self._go(number, top, goal, f"take-off in item {number}")]

    def _climb(self, number: int, spot: _Spot, z: float) -> _Spot:
        start = np.array(spot.point)
        top = at_height(start, max(z, start[2]))
        foot = self._site.footing.foot_under(top, start[2]) if spot.is_landed else start
        self._add(number, f"take-off in item {number}", foot, top, is_column=spot.is_landed)
        return _spot(number, top)

    def _go(self, number: int, spot: _Spot | None, goal: Floats, name: str | None = None) -> _Spot:
        if spot is None:
            self._add(number, f"start at item {number}", goal, goal)
        else:
            self._add(number, name or _leg_name(spot, number), np.array(spot.point), goal)
        return _spot(number, goal)

    def _land(self, number: int, item: MissionItem, spot: _Spot) -> _Spot:
        # Both autopilots fly there at the altitude that they have, so the item's own, and its frame, do not count.
        frame = Frame.HOME if item._reference == Frame.TERRAIN or not item._has_position else item.frame
        above = at_height(self._level_of(item._replace(frame=frame), spot), spot.point[2])
        self._go(number, spot, above)
        self._descend(number, f"landing in item {number}", above, self._site.home_under(above))
        ground = self._site.footing.ground_under(above)
        if ground is None:
            self._warn(f"The map has no ground under item {number}: the landing was checked as far as the map goes.")
            ground = self._site.volume.bounds[0, 2]
        return _spot(number, at_height(above, ground), is_landed=True)

    def _descend(
        self, number: int, name: str, above: Floats, stands_at: float | None, *, is_return: bool = False
    ) -> None:
        site = self._site
        self._add(number, name, above, site.footing.foot_under(above, stands_at), is_return=is_return, is_column=True)
        if stands_at is not None or (top := site.footing.ground_under(above)) is None:
            return
        if site.footing.is_over_edge(above):
            self._warn(f"The {name} is on an edge or something narrow, at z={top:g}, which does not count as ground.")
        elif (floor := site.footing.lowest_floor(above, top)) is not None:
            self._warn(f"The {name} is on a roof, a bridge or a tree, {top - floor:.2f} m above the lowest surface.")

    def _return(self, number: int, spot: _Spot) -> None:
        site, start, home = self._site, np.array(spot.point), self._home()
        self._return_to(number, "home", start, home, site.return_height)
        rallies = [at_height(site.point_of(place), place.alt) for place in self._mission.rally_points]
        rally = min(rallies, key=lambda point: math.dist(point[:2], start[:2]), default=None)
        if rally is not None and math.dist(rally[:2], start[:2]) < math.dist(home[:2], start[:2]):
            is_px4 = site.autopilot == "px4"
            height = rally[2] + site.return_height if is_px4 else max(rally[2], site.return_height)
            self._return_to(number, "a rally point", start, rally, height)

    def _return_to(self, number: int, name: str, start: Floats, goal: Floats, height: float) -> None:
        site, home_z = self._site, self._home()[2]
        lowered = return_levels(site, start[None], at_height(goal, home_z), height)[0]
        for z in sorted({lowered, max(start[2], home_z + height)}):
            above, title = at_height(goal, z), f"return to {name} in item {number}"
            self._add(number, title, start, at_height(start, z), above, is_return=True)
            self._descend(number, title, above, home_z if name == "home" else None, is_return=True)

    def _loiter(self, number: int, item: MissionItem, spot: _Spot | None, centre: Floats) -> list[_Spot]:
        changes_height = item.command == Command.LOITER_TO_ALTITUDE and spot is not None
        radius = item.params[1 if item.command == Command.LOITER_TO_ALTITUDE else 2]
        radius = 0 if math.isnan(radius) else radius
        is_orbit = item.command == Command.LOITER_TURNS
        if abs(radius) > _FAR:
            raise InputError(f"its radius is {radius:g} m")
        if abs(radius) <= 1 and (is_orbit or self._mission.vehicle == "plane"):  # 1 only tells the direction
            raise InputError("it circles at the autopilot's default radius: set one in the item")
        if is_orbit and self._mission.vehicle != "plane":
            return self._orbit(number, spot, centre, radius, item.params[0])
        end = self._go(number, spot, centre)
        arrival = spot.point[2] if spot and changes_height else centre[2]
        if spot and changes_height:  # some arrive first, and change their height there
            self._add(number, _leg_name(spot, number), np.array(spot.point), at_height(centre, arrival), centre)
        if radius and self._mission.vehicle not in ("copter", "sub"):  # those hover
            low, high = self._site.volume.bounds[:, 2]
            span = min(abs(centre[2] - arrival), high - low)
            for z in np.linspace(arrival, centre[2], math.ceil(2 * span / self._site.volume.voxel_size) + 1):
                self._circle(number, at_height(centre, z), abs(radius))  # one in each layer of voxels
        return [end]

    def _orbit(self, number: int, spot: _Spot | None, centre: Floats, radius: float, turns: float) -> list[_Spot]:
        """A multicopter joins the circle at its nearest point, and leaves it where its turns end."""
        if spot is None or math.dist(spot.point[:2], centre[:2]) < 1:
            raise InputError("it is not known where the vehicle joins its circle: put a waypoint on the circle first")
        entry = math.atan2(spot.point[1] - centre[1], spot.point[0] - centre[0])
        swept = -math.copysign(math.tau * (abs(turns) % 1), radius) if math.isfinite(turns) else 0
        ends = []
        for size in sorted({abs(radius), math.floor(abs(radius))}):  # ArduPilot stores whole metres, and whole turns
            first, last = (centre + size * np.array([math.cos(at), math.sin(at), 0]) for at in (entry, entry + swept))
            ends += [self._go(number, spot, first), _spot(number, last)]
            self._circle(number, centre, size)
        return ends

    def _circle(self, number: int, centre: Floats, radius: float) -> None:
        self.legs.append(MissionLeg(number, f"circle of item {number}", circle_controls(centre, radius)))

    def _add(self, number: int, name: str, *points: Floats, is_return: bool = False, is_column: bool = False) -> None:
        controls = np.array([[a, a, b, b] for a, b in pairwise(points)])
        self.legs.append(MissionLeg(number, name, controls, is_return, is_column))

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)


def circle_controls(centre: Floats, radius: float) -> Floats:
    """Of cubics round a level circle."""
    angles = np.linspace(0, math.tau, _ARCS + 1)
    points = centre + radius * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    reach = radius * 4 / 3 * math.tan(math.tau / _ARCS / 4)
    handles = reach * np.column_stack([-np.sin(angles), np.cos(angles), 0 * angles])
    return np.stack([points[:-1], (points + handles)[:-1], (points - handles)[1:], points[1:]], axis=1)


def return_levels(site: Site, starts: Floats, goal: Floats, height: float) -> Floats:
    """The z at which a return from each start is flown. It never descends, and climbs less near its goal."""
    away = np.linalg.norm(starts[:, :2] - goal[:2], axis=1)
    if site.autopilot == "px4":  # by the defaults of NAV_ACC_RAD, RTL_MIN_DIST and RTL_CONE_ANG
        cone = goal[2] + np.select([away <= 2, away <= 10], [2 * away, np.maximum(away, 4)], math.inf)
    else:  # by the default of RTL_CONE_SLOPE, and the least climb
        cone = np.maximum(goal[2] + 3 * away, starts[:, 2] + 2.5)
    levels: Floats = np.maximum(starts[:, 2], np.minimum(goal[2] + height, cone))
    return levels


def _spot(number: int, point: Floats, *, is_landed: bool = False) -> _Spot:
    return _Spot(number, (float(point[0]), float(point[1]), float(point[2])), is_landed)


def _known(spot: _Spot | None) -> _Spot:
    if spot is None:
        raise InputError("it depends on where the vehicle is, which no earlier item tells")
    return spot


def _leg_name(spot: _Spot, number: int) -> str:
    return f"leg to item {number}" if spot.item == number else f"leg from item {spot.item} to item {number}"
