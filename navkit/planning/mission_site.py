"""Where a mission is flown in a volume: its home, and the ground that it leaves and lands on."""

from __future__ import annotations

import math
import numbers
from typing import NamedTuple

import numpy as np

from navkit import _checks
from navkit._checks import Floats
from navkit.autopilots.mission import Command, Mission
from navkit.geometry import LatLon
from navkit.geometry.earth import Georeference, georeference
from navkit.geometry.places import Places
from navkit.planning.columns import BELOW_TOP, PAD_HEIGHT, ROUNDING, columns_beside, ground_under
from navkit.planning.footing import Footing, at_height
from navkit.volume import Volume

RETURN_HEIGHTS = {"ardupilot": 15.0, "px4": 30.0}  # a multicopter's default RTL_ALT and RTL_RETURN_ALT

_ABOVE_TOP = 1.01  # voxels by which a home may be over the top of the ground's voxel
_ROUNDING = 0.01  # metres, of a home's altitude in a file
_SAME_PLACE = 0.05  # metres


class Site(NamedTuple):
    footing: Footing
    earth: Georeference
    autopilot: str | None
    return_height: float
    home: Floats | None = None  # a world point
    home_z: float | None = None  # may be known where the place is not
    assumption: str = ""
    warnings: tuple[str, ...] = ()
    rival: Site | None = None  # with another home that is as likely

    @property
    def volume(self) -> Volume:
        return self.footing.volume

    def place_of(self, point: Floats) -> LatLon:
        return self.earth.place_of(point)

    def point_of(self, place: LatLon) -> Floats:
        """Of a mission's place, whose altitude is above sea level."""
        return self.earth.to_world(np.array([place.lat, place.lon, place.alt]))

    def home_under(self, point: Floats) -> float | None:
        """The z at which the vehicle has stood, if that is under a point. It may come down farther than a given one."""
        top = self.footing.ground_under(point)
        if self.home is None or top is None or math.dist(point[:2], self.home[:2]) > _SAME_PLACE:
            return None
        return min(float(self.home[2]), top)


def site_of(
    footing: Footing,
    mission: Mission,
    origin: LatLon | None,
    home: Places | None,
    return_height: float | None,
) -> Site:
    if return_height is None:
        return_height = RETURN_HEIGHTS[mission.autopilot or "ardupilot"]
    earth = georeference(footing.volume.crs, origin, "checking a mission")
    site = Site(footing, earth, mission.autopilot, _checks.not_negative(return_height, "return_height"))
    planned = _planned_home(site, mission)
    if isinstance(home, numbers.Real):
        z = _checks.number(home, "home")
        return site._replace(home_z=z) if planned is None else _as_given(site, at_height(planned, z), mission)
    if home is not None:
        point = earth.point_of(home) if isinstance(home, LatLon) else site.volume._in_world(home, "home")
        return _as_given(site, np.array(_checks.point(point, "home")), mission)
    if planned is None:
        return site
    if mission.home is not None and mission.vehicle == "sub":
        return _afloat(site, planned, mission)
    top = None if mission.home is None else _surface_near(site, planned)
    if top is not None and planned[2] <= top + _ROUNDING:
        return _with_home(site, planned, "as in the mission")._replace(warnings=_perch_warnings(site, planned, top))
    highest = site.footing.ground_under(at_height(planned, math.inf))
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
    site, top = _with_home(site, home, "as given"), site.footing.ground_under(home)
    if mission.vehicle == "sub":
        return site._replace(warnings=_level_warnings(home, _water_level(site, home, mission)))
    if top is None or home[2] <= top + PAD_HEIGHT:
        return site
    warning = f"Home is {home[2] - top:.2f} m above the map's ground. Armed on that, the vehicle flies that much lower."
    return site._replace(warnings=(warning,))


def _afloat(site: Site, planned: Floats, mission: Mission) -> Site:
    """ArduSub counts depth from the surface, whatever the file says. But a tide may have moved that."""
    site, level = _with_home(site, planned, "as in the mission"), _water_level(site, planned, mission)
    if not site.earth.is_sea_level:
        site = _unconfirmed(site, "The map's heights are not known to be above sea level")
    if level is None or not (doubts := _level_warnings(planned, level)):
        return site
    site = site._replace(warnings=(*site.warnings, f"{doubts[0]} The mission must be clear from both, or give home."))
    return site._replace(rival=_with_home(site, at_height(planned, level), "at the water's level"))


def _water_level(site: Site, home: Floats, mission: Mission) -> float | None:
    """Where it dives: home may be on the shore."""
    placed = (item for item in mission.items if item.command == Command.WAYPOINT and item._has_position)
    first = next((item for item in placed if abs(item.lat) <= 90 and abs(item.lon) <= 180), None)
    place = (home if first is None else site.point_of(LatLon(first.lat, first.lon, 0)))[:2]
    over = [body for body in site.volume.water if (np.clip(place, *body.bounds[:, :2]) == place).all()]
    return max((body.level for body in over), default=None)


def _level_warnings(home: Floats, level: float | None) -> tuple[str, ...]:
    if level is None or abs(gap := home[2] - level) <= ROUNDING:
        return ()
    side = "above" if gap > 0 else "below"
    return (f"Home is {abs(gap):.2f} m {side} the volume's water level, and ArduSub counts depth from the surface.",)


def _surface_near(site: Site, home: Floats) -> float | None:
    """The top of any surface's voxel: one under a roof or a tree counts too, and one that rounding has moved it off."""
    is_on_map = (np.clip(home, *site.volume.bounds) == home)[:2].all()
    others = columns_beside(site.volume, _checks.point(home, "home")) if is_on_map else []
    tops = (_surface_in_column(site, np.array(point)) for point in [home, *others])
    return max((top for top in tops if top is not None), default=None)


def _surface_in_column(site: Site, home: Floats) -> float | None:
    size = site.volume.voxel_size
    for z in home[2] + size * np.arange(BELOW_TOP, 0, -1):  # the first may be inside a low roof
        top = site.footing.ground_under(at_height(home, z))
        if top is not None and home[2] - _ABOVE_TOP * size <= top < min(z, site.volume.bounds[1, 2]):
            return top
    return None


def _is_on_open_floor(site: Site, home: Floats) -> bool:
    """Of the bounds, where `export` puts home if the map has no ground."""
    floor = site.volume.bounds[0, 2]
    return bool(abs(home[2] - floor) <= _ROUNDING and site.volume.is_free(at_height(home, floor), site.footing.radius))


def _perch_warnings(site: Site, home: Floats, top: float) -> tuple[str, ...]:
    if (floor := site.footing.lowest_floor(home, top)) is None:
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
    assumption = f"Home is taken to be at an altitude of {site.place_of(home).alt:.2f} m, {source}."
    return site._replace(home=home, home_z=float(home[2]), assumption=assumption)
