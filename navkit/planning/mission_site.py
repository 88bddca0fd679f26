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
from navkit.volume import Volume

RETURN_HEIGHTS = {"ardupilot": 15.0, "px4": 30.0}  # a multicopter's default RTL_ALT and RTL_RETURN_ALT

# How far home may be from the top of the ground's voxel, in voxels. The true surface is below that top.
_ABOVE_TOP = 1.01
_BELOW_TOP = 2.01


class Site(NamedTuple):
    volume: Volume
    radius: float  # the tier's
    earth: Georeference
    autopilot: str | None
    return_height: float
    home: Floats | None = None  # a world point
    home_z: float | None = None  # may be known where the place is not
    assumption: str = ""
    warnings: tuple[str, ...] = ()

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

    def foot_under(self, point: Floats, stands_at: float | None = None) -> Floats:
        """The point down to which a column must be free: below it, the ground's own dilation blocks.

        Where the vehicle is known to stand at some z, what is over that is an obstacle, and not the ground.
        """
        size, top = self.volume.voxel_size, self.ground_under(point)
        if top is None:
            top = self.volume.bounds[0, 2] if stands_at is None else stands_at
        elif stands_at is not None and top > stands_at + _BELOW_TOP * size:
            return at_height(point, min(top - size / 2, stands_at + 1.5 * self.radius + 2 * size))
        foot = max(top + 1.5 * self.radius + 2 * size, -math.inf if stands_at is None else stands_at)
        return at_height(point, min(foot, point[2]))


def at_height(point: Floats, z: float) -> Floats:
    return np.array([point[0], point[1], z])


def site_of(
    volume: Volume,
    radius: float,
    mission: Mission,
    origin: LatLon | None,
    home: Places | None,
    return_height: float | None,
) -> Site:
    if return_height is None:
        return_height = RETURN_HEIGHTS[mission.autopilot or "ardupilot"]
    earth = georeference(volume.crs, origin, "checking a mission")
    site = Site(volume, radius, earth, mission.autopilot, _checks.not_negative(return_height, "return_height"))
    planned = _planned_home(site, mission)
    if isinstance(home, numbers.Real):
        z = _checks.number(home, "home")
        return site._replace(home_z=z) if planned is None else _with_home(site, at_height(planned, z), "as given")
    if home is not None:
        point = site.point_of(home) if isinstance(home, LatLon) else np.array(_checks.point(home, "home"))
        return _with_home(site, point, "as given")
    if planned is None:
        return site
    if mission.home is not None and (mission.vehicle == "sub" or _is_on_ground(site, planned)):
        return _with_home(site, planned, "as in the mission")  # a submarine's is on the water
    return _on_map(site, planned, mission.home)


def _planned_home(site: Site, mission: Mission) -> Floats | None:
    if mission.home is not None:
        return site.point_of(mission.home)
    first = next((item for item in mission.items if item.command == Command.TAKEOFF and item.has_position), None)
    return None if first is None else site.point_of(LatLon(first.lat, first.lon, 0))


def _is_on_ground(site: Site, home: Floats) -> bool:
    """On any surface: one under a roof or a tree counts too."""
    size = site.volume.voxel_size
    above = at_height(home, home[2] + _BELOW_TOP * size)
    top = site.ground_under(above)
    return top is not None and home[2] - _ABOVE_TOP * size <= top < min(above[2], site.volume.bounds[1, 2])


def _on_map(site: Site, planned: Floats, stated: LatLon | None) -> Site:
    """The autopilot sets home where it is armed, whatever the file says."""
    top = site.ground_under(at_height(planned, math.inf))
    if top is None:
        return site if stated is None else _with_home(site, planned, "as in the mission: the map has no ground there")
    z = top - site.volume.voxel_size  # the voxel's bottom, so that the mission is never taken to be higher than it is
    site = _with_home(site, at_height(planned, z), "on the map's ground")
    if stated is None:
        return site
    gap = planned[2] - z
    warning = (
        f"The mission's home, at {stated.alt:.2f} m, is {abs(gap):.2f} m {'above' if gap > 0 else 'below'} the map's "
        "top surface there, which was used instead. If the vehicle is not armed on that surface, give home."
    )
    return site._replace(warnings=(warning,))


def _with_home(site: Site, home: Floats, source: str) -> Site:
    assumption = f"Home is taken to be at an altitude of {home[2] + site.earth.lift:.2f} m, {source}."
    return site._replace(home=home, home_z=float(home[2]), assumption=assumption)
