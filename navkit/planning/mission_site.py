"""Where a mission is flown in a volume: its home, and the ground that it leaves and lands on."""

from __future__ import annotations

import math
import numbers
from typing import NamedTuple

import numpy as np

from navkit import _checks
from navkit._checks import Floats
from navkit.geometry import LatLon, Mission
from navkit.geometry.earth import Georeference, georeference
from navkit.geometry.missions import Command
from navkit.geometry.places import Places
from navkit.planning.columns import (
    BELOW_TOP,
    PAD_HEIGHT,
    Ground,
    columns_beside,
    ground_depth,
    ground_under,
    keeps_clear,
)
from navkit.volume import Volume

RETURN_HEIGHTS = {"ardupilot": 15.0, "px4": 30.0}  # a multicopter's default RTL_ALT and RTL_RETURN_ALT

_ABOVE_TOP = 1.01  # voxels by which a home may be over the top of the ground's voxel
_ROUNDING = 0.01  # metres, of a home's altitude in a file
_SAME_PLACE = 0.05  # metres


class Site(NamedTuple):
    volume: Volume
    radius: float  # the tier's
    own_radius: float  # the vehicle's, which may be less
    earth: Georeference
    autopilot: str | None
    return_height: float
    home: Floats | None = None  # a world point
    home_z: float | None = None  # may be known where the place is not
    assumption: str = ""
    warnings: tuple[str, ...] = ()
    rival: Site | None = None  # with another home that is as likely

    def place_of(self, point: Floats) -> LatLon:
        return LatLon(*self.earth.to_latlon(point).tolist())

    def point_of(self, place: LatLon) -> Floats:
        return self.earth.to_world(np.array([place.lat, place.lon, place.alt]))

    def ground_under(self, point: Floats) -> float | None:
        """The top of the first occupied voxel below."""
        low, high = self.volume.bounds
        start = at_height(point, min(point[2], high[2]))
        if not ((low <= start) & (start <= high)).all():
            return None
        drop = self.volume.raycast(start, (0, 0, -1))
        if not 0 < drop < math.inf:
            return None if drop else float(start[2])
        size = self.volume.voxel_size
        return float(low[2] + size * round((start[2] - drop - low[2]) / size))  # a ray stops a hair off the plane

    def home_under(self, point: Floats) -> float | None:
        """The z at which the vehicle has stood, if that is under a point. It may come down farther than a given one."""
        top = self.ground_under(point)
        if self.home is None or top is None or math.dist(point[:2], self.home[:2]) > _SAME_PLACE:
            return None
        return min(float(self.home[2]), top)

    def is_over_edge(self, point: Floats) -> bool:
        return self.ground_under(point) is not None and self._surface_under(point).is_edge

    def lowest_floor(self, point: Floats, top: float) -> float | None:
        """A wire, a crown or a bridge looks like ground from above, but has room for the vehicle under it."""
        size = self.volume.voxel_size
        levels = np.arange(top - size / 2, self.volume.bounds[0, 2], -size)
        starts = np.column_stack([np.tile(point[:2], (len(levels), 1)), levels])
        drops = np.asarray(self.volume.raycast(starts, (0, 0, -1)))
        floors = (levels - drops)[(drops > max(self.radius, size)) & np.isfinite(drops)]
        return float(floors[-1]) if len(floors) else None

    def foot_under(self, point: Floats, stands_at: float | None = None) -> Floats:
        """The point down to which a column must be free: below it, the ground's own dilation blocks.

        Where the vehicle is known to stand at some z, what is over that is an obstacle, and not the ground. Elsewhere
        an edge is, since the vehicle may come down beside what its voxel holds.
        """
        size, top = self.volume.voxel_size, self.ground_under(point)
        if top is None:
            top = self.volume.bounds[0, 2] if stands_at is None else stands_at
        elif stands_at is None:
            if self.is_over_edge(point):
                return at_height(point, top - size / 2)
        elif top > stands_at + BELOW_TOP * size or self._surface_under(point).is_roof_over(stands_at):
            return at_height(point, min(top - size / 2, stands_at + ground_depth(self.volume, self.radius)))
        floor = -math.inf if stands_at is None else stands_at
        low, high = (
            min(max(top + ground_depth(self.volume, radius), floor), point[2])
            for radius in (self.own_radius, self.radius)
        )
        is_clear = keeps_clear(self.volume, (point[0], point[1]), low, high, self.own_radius)
        return at_height(point, high if is_clear else low)

    def _surface_under(self, point: Floats) -> Ground:
        x, y, z = np.clip(point, *self.volume.bounds).tolist()
        return ground_under(self.volume, (x, y, z))


def at_height(point: Floats, z: float) -> Floats:
    return np.array([point[0], point[1], z])


def site_of(
    volume: Volume,
    radius: float,
    own_radius: float,
    mission: Mission,
    origin: LatLon | None,
    home: Places | None,
    return_height: float | None,
) -> Site:
    if return_height is None:
        return_height = RETURN_HEIGHTS[mission.autopilot or "ardupilot"]
    earth = georeference(volume.crs, origin, "checking a mission")
    site = Site(
        volume, radius, own_radius, earth, mission.autopilot, _checks.not_negative(return_height, "return_height")
    )
    planned = _planned_home(site, mission)
    if isinstance(home, numbers.Real):
        z = _checks.number(home, "home")
        return site._replace(home_z=z) if planned is None else _as_given(site, at_height(planned, z), mission)
    if home is not None:
        point = site.point_of(home) if isinstance(home, LatLon) else np.array(_checks.point(home, "home"))
        return _as_given(site, point, mission)
    if planned is None:
        return site
    if mission.home is not None and mission.vehicle == "sub":  # on the water, which the map does not show
        site = _with_home(site, planned, "as in the mission")
        return (
            site if earth.is_sea_level else _unconfirmed(site, "The map's heights are not known to be above sea level")
        )
    top = None if mission.home is None else _surface_near(site, planned)
    if top is not None and planned[2] <= top + _ROUNDING:
        return _with_home(site, planned, "as in the mission")._replace(warnings=_perch_warnings(site, planned, top))
    highest = site.ground_under(at_height(planned, math.inf))
    on_map = _on_map(site, planned, mission.home, highest if top is None else top)
    if top is None and highest is not None and mission.home is not None and _is_on_open_floor(site, planned):
        doubt = (
            f"The mission's home is on the floor of the bounds, and the surface over it, at z={highest:g}, may be a "
            "roof or the ground. The mission must be clear from both, unless you give home.",
        )
        rival = on_map._replace(warnings=doubt)
        return _with_home(site, planned, "as in the mission")._replace(warnings=doubt, rival=rival)
    return on_map


def _planned_home(site: Site, mission: Mission) -> Floats | None:
    if mission.home is not None:
        return site.point_of(mission.home)
    first = next((item for item in mission.items if item.command == Command.TAKEOFF and item._has_position), None)
    return None if first is None else site.point_of(LatLon(first.lat, first.lon, 0))


def _as_given(site: Site, home: Floats, mission: Mission) -> Site:
    site, top = _with_home(site, home, "as given"), site.ground_under(home)
    if top is None or home[2] <= top + PAD_HEIGHT or mission.vehicle == "sub":
        return site
    warning = f"Home is {home[2] - top:.2f} m above the map's ground. Armed on that, the vehicle flies that much lower."
    return site._replace(warnings=(warning,))


def _surface_near(site: Site, home: Floats) -> float | None:
    """The top of any surface's voxel: one under a roof or a tree counts too, and one that rounding has moved it off."""
    is_on_map = (np.clip(home, *site.volume.bounds) == home)[:2].all()
    others = columns_beside(site.volume, _checks.point(home, "home")) if is_on_map else []
    tops = (_surface_in_column(site, np.array(point)) for point in [home, *others])
    return max((top for top in tops if top is not None), default=None)


def _surface_in_column(site: Site, home: Floats) -> float | None:
    size = site.volume.voxel_size
    for z in home[2] + size * np.arange(BELOW_TOP, 0, -1):  # the first may be inside a low roof
        top = site.ground_under(at_height(home, z))
        if top is not None and home[2] - _ABOVE_TOP * size <= top < min(z, site.volume.bounds[1, 2]):
            return top
    return None


def _is_on_open_floor(site: Site, home: Floats) -> bool:
    """Of the bounds, where `export` puts home if the map has no ground."""
    floor = site.volume.bounds[0, 2]
    return bool(abs(home[2] - floor) <= _ROUNDING and site.volume.is_free(at_height(home, floor), site.radius))


def _perch_warnings(site: Site, home: Floats, top: float) -> tuple[str, ...]:
    if (floor := site.lowest_floor(home, top)) is None:
        return ()
    return (
        f"The mission's home is on something with open space under it, {home[2] - floor:.2f} m above the lowest "
        "surface there. If the vehicle is armed below, it flies that much lower: give home.",
    )


def _on_map(site: Site, planned: Floats, stated: LatLon | None, top: float | None) -> Site:
    """The autopilot sets home where it is armed, whatever the file says."""
    if top is None and stated is None:
        return site
    if top is None:
        return _unconfirmed(_with_home(site, planned, "as in the mission"), "The map has no ground at home")
    x, y, above = at_height(planned, top + site.volume.voxel_size / 2).tolist()
    z = ground_under(site.volume, (x, y, above)).low
    if stated is None:
        cause = "The mission has no home, so the map's top surface at its take-off was used."
    else:
        gap = planned[2] - z
        cause = (
            f"The mission's home, at {stated.alt:.2f} m, is {abs(gap):.2f} m {'above' if gap > 0 else 'below'} the "
            "map's surface there, which was used instead."
        )
    site = _with_home(site, at_height(planned, z), "on the map's ground")
    return site._replace(warnings=(f"{cause} If the vehicle is not armed on that surface, give home.",))


def _unconfirmed(site: Site, cause: str) -> Site:
    warning = (
        f"{cause}, so home's altitude in the mission could not be confirmed. If it is wrong, or from another datum "
        "than the map's, all altitudes above home are off by as much: give home."
    )
    return site._replace(warnings=(warning,))


def _with_home(site: Site, home: Floats, source: str) -> Site:
    assumption = f"Home is taken to be at an altitude of {home[2] + site.earth.lift:.2f} m, {source}."
    return site._replace(home=home, home_z=float(home[2]), assumption=assumption)
