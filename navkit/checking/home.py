"""Where a mission is flown in a volume: its home, and the ground that it leaves and lands on.

A home that is given comes first. Next is the file's, if it is at most three voxels below the top of a surface, which
may be a floor under a roof. Last is the map's surface there, as low as its voxels allow. ArduSub counts depth from the
surface, so a submarine's home is at the water level.
"""

from __future__ import annotations

import math
import numbers
from typing import NamedTuple

import numpy as np

from navkit._utils import validate
from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.autopilots.mission import PASSIVE_COMMANDS, Command, Frame, Mission, MissionItem, frame_of, has_position
from navkit.checking.ground_contact import GroundContact, at_height
from navkit.checking.simulation import takeoff_place
from navkit.errors import InputError
from navkit.geometry import AboveGround, LatLon
from navkit.geometry.georeference import Georeference, georeference
from navkit.geometry.places import Places
from navkit.rules import Flow
from navkit.volume import Volume
from navkit.volume.ground_queries import (
    BELOW_TOP,
    ROUNDING,
    SAME_PLACE,
    columns_beside,
    ground_under,
    height_over_bare_ground,
    lowest_place,
)

_ABOVE_TOP = 1.01  # voxels by which a home may be over the top of the ground's voxel
_ROUNDING = 0.01  # metres, of a home's altitude in a file


class MissionSite(NamedTuple):
    """A mission's home in a volume, and what was assumed to put it there."""

    contact: GroundContact
    earth: Georeference
    home: Floats  # a world point
    is_placed: bool = True  # if not, the mission has no home, and `home` is only what its flight is measured from
    assumption: str = ""
    warnings: tuple[str, ...] = ()
    rival: tuple[str, MissionSite] | None = None  # why another home is as likely, and that
    flow: Flow | None = None  # whose times count from the mission's start

    @property
    def volume(self) -> Volume:
        return self.contact.volume

    @property
    def radius(self) -> float:
        return self.contact.radius

    @property
    def altitude(self) -> float:
        """Home's altitude above sea level."""
        return self.home[2] - self.earth.z_of(0, self.home)  # type: ignore[no-any-return]

    def is_on_map(self, point: Floats) -> bool:
        """Tells whether a point is inside the bounds in plan view."""
        return bool((np.clip(point, *self.volume.bounds) == point)[:2].all())

    def is_home(self, point: Floats) -> bool:
        """Tells whether a point is at home in plan view."""
        return self.is_placed and math.dist(point[:2], self.home[:2]) <= SAME_PLACE

    def home_under(self, point: Floats) -> float | None:
        """Returns the z at which the vehicle stood, if home is under a point. A given home may be above the ground."""
        if not self.is_home(point):
            return None
        top = self.contact.ground_stood_on(point, self.home[2])
        return float(self.home[2]) if top is None else min(float(self.home[2]), top)

    def landing_z(self, above: Floats) -> float:
        """Returns the z at which a landing from a point ends."""
        z = self.home_under(above) if self.is_home(above) else self.contact.ground_under(above)
        return float(self.volume.bounds[0, 2]) if z is None else z


def site_of(contact: GroundContact, mission: Mission, origin: LatLon | None, home: Places | None) -> MissionSite:
    """Places a mission's home: as given, as in the mission if that is on the ground, or else on the map's ground."""
    earth = georeference(contact.volume.crs, origin, "checking a mission")
    site = MissionSite(contact, earth, np.zeros(3))
    if not (home is None or isinstance(home, numbers.Real)):
        point = np.array(validate.point(_in_world(site, home), "home"))
        # As a file has it: a leg of millimetres from home to a waypoint above it would take half a second.
        lat, lon, alt = earth.to_latlon(point).tolist()
        rounded = earth.to_world(np.array([round(lat, 7), round(lon, 7), alt]))
        return _with_home(site, at_height(rounded, point[2]), "as given")
    z = None if home is None else validate.number(home, "home")
    if (place := mission.home or takeoff_place(mission)) is None:
        return _without_home(site, mission, z)
    planned = earth.to_world(np.array([place.lat, place.lon, place.alt]))  # a mission's altitude is above sea level
    if z is not None:
        return _with_home(site, at_height(planned, z), "as given")
    if mission.home is not None and mission.vehicle == "sub":
        return _afloat(site, planned, mission)
    top = None if mission.home is None else _surface_near(site, planned)
    if top is not None and planned[2] <= top + _ROUNDING:
        return _with_home(site, planned, "as in the mission")
    return _on_map(site, planned, contact.ground_under(at_height(planned, math.inf)) if top is None else top)


def _in_world(site: MissionSite, home: Places) -> object:
    """Converts a given home. One above the ground is as low as that can be, since the flight is then lowest."""
    if isinstance(home, LatLon):
        return site.earth.home_at(home, site.volume.bounds)
    return lowest_place(site.volume, home, "home")[0] if isinstance(home, AboveGround) else home


def _first_point(site: MissionSite, items: list[MissionItem]) -> Floats | None:
    """Returns the world point at sea level of the first item that has a valid position."""
    first = next((item for item in items if has_position(item) and abs(item.lat) <= 90 and abs(item.lon) <= 180), None)
    return None if first is None else site.earth.to_world(np.array([first.lat, first.lon, 0.0]))


def _without_home(site: MissionSite, mission: Mission, z: float | None) -> MissionSite:
    """Measures a mission that has no home from its first place, if nothing in it depends on home."""
    flown = [item for item in mission.items if item.command not in PASSIVE_COMMANDS]
    first = _first_point(site, flown)
    if first is None or any(item.command in (Command.TAKEOFF, Command.RETURN) for item in flown):
        raise InputError(f"the mission does not say where home is: give {Argument('home', is_noun=True)} as a place")
    if z is None and any(frame_of(item) == Frame.HOME for item in flown):
        raise InputError(f"the mission has altitudes above home, and no home: give {Argument('home', is_noun=True)}")
    return site._replace(home=at_height(first, z or 0), is_placed=False)


def _afloat(site: MissionSite, planned: Floats, mission: Mission) -> MissionSite:
    """Puts home at the water's level, from which ArduSub counts depth. A tide may make the file's home as likely."""
    stated, level = _with_home(site, planned, "as in the mission"), _water_level(site, planned, mission)
    if level is None:
        warning = f"The map has no water where the mission dives: build it with {Argument('water')}."
        return stated._replace(warnings=(warning,))
    afloat = _with_home(site, at_height(planned, level), "at the water's level")
    if abs(gap := planned[2] - level) <= ROUNDING or not site.earth.is_sea_level:
        return afloat
    warning = (
        f"The mission's home is {abs(gap):.2f} m {'above' if gap > 0 else 'below'} the volume's water level, and the "
        f"answer depends on where the water stands: give {Argument('home', is_noun=True)}."
    )
    return afloat._replace(rival=(warning, stated))


def _water_level(site: MissionSite, home: Floats, mission: Mission) -> float | None:
    """Returns the level of the water where the mission dives, since home may be on the shore."""
    first = _first_point(site, [item for item in mission.items if item.command == Command.WAYPOINT])
    place = (home if first is None else first)[:2]
    over = [body for body in site.volume.water if (np.clip(place, *body.bounds[:, :2]) == place).all()]
    return max((body.level for body in over), default=None)


def _surface_near(site: MissionSite, home: Floats) -> float | None:
    """Returns the top of a surface at home, even under a roof or a tree, or in a column beside it after rounding."""
    others = columns_beside(site.volume, validate.point(home, "home")) if site.is_on_map(home) else []
    tops = (_surface_in_column(site, np.array(point)) for point in [home, *others])
    return max((top for top in tops if top is not None), default=None)


def _surface_in_column(site: MissionSite, home: Floats) -> float | None:
    size = site.volume.voxel_size
    for z in home[2] + size * np.arange(BELOW_TOP, 0, -1):  # the first may be inside a low roof
        top = site.contact.ground_under(at_height(home, z))
        if top is not None and home[2] - _ABOVE_TOP * size <= top < min(z, site.volume.bounds[1, 2]):
            return top
    return None


def _on_map(site: MissionSite, planned: Floats, top: float | None) -> MissionSite:
    """Puts home on the map's ground, since the autopilot sets it where it is armed, whatever the file says."""
    remedy = f"so the height at which the vehicle is armed is not known: give {Argument('home', is_noun=True)}."
    if top is None:
        warning = f"The map has no ground at home, {remedy}"
        return _with_home(site, planned, "as in the mission")._replace(warnings=(warning,))
    x, y, above = at_height(planned, top + site.volume.voxel_size / 2).tolist()
    ground = ground_under(site.volume, (x, y, above))
    site = _with_home(site, at_height(planned, ground.low), "on the map's ground")
    is_over_space = planned[2] < top and site.volume.is_free(planned, 0)
    if is_over_space or ground.is_edge or ground.is_submerged or height_over_bare_ground(site.volume, (x, y), ground):
        warning = f"The mission's home is off the map's surface, which there may be a roof, a tree or water, {remedy}"
        return site._replace(warnings=(warning,))
    return site


def _with_home(site: MissionSite, home: Floats, source: str) -> MissionSite:
    assumption = f"Home is taken to be at an altitude of {site.earth.place_of(home).alt:.2f} m, {source}."
    return site._replace(home=home, assumption=assumption)
