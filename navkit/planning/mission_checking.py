"""Whether a mission's legs are clear, with its columns from the ground and to it."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np

from navkit import _checks
from navkit._checks import Floats
from navkit.autopilots.mission import Mission
from navkit.errors import InputError, NavkitWarning
from navkit.geometry import LatLon
from navkit.geometry.places import Places
from navkit.planning.columns import ground_depth
from navkit.planning.footing import Footing, at_height
from navkit.planning.judging import Check, Judge
from navkit.planning.mission_legs import MissionLeg, Walk
from navkit.planning.mission_returns import failsafe_warnings
from navkit.planning.mission_site import Site, site_of
from navkit.volume import Volume


def check_mission(
    judge: Judge,
    own_radius: float,
    mission: Mission,
    origin: LatLon | None,
    home: Places | None,
    return_height: float | None,
    *,
    dives: bool,
) -> Check:
    if judge.book and judge.book.tethers:
        raise InputError("a mission cannot be checked against a Tether: check its route, or leave that out")
    upright = judge.without_bands()
    armed = replace(mission, vehicle="sub") if dives else mission  # so that its home is afloat
    site = site_of(Footing(upright.volume, judge.radius, own_radius), armed, origin, home, return_height)
    mission = mission if mission.vehicle == "plane" else armed  # which circles under water too
    found = _in_mission(judge, upright, site, mission)
    if found and site.rival and not (other := _in_mission(judge, upright, site.rival, mission)):
        return other
    return found


def ground_remark(volume: Volume, radius: float) -> str:
    depth = ground_depth(volume, radius)
    return f"In take-offs and landings, what is within {depth:g} m above the ground's voxel counts as ground."


def _in_mission(judge: Judge, upright: Judge, site: Site, mission: Mission) -> Check:
    """`upright` is for the columns from the ground and to it."""
    walk = Walk(site, mission)
    home = None if site.home is None else site.place_of(site.home)
    notes = [*site.warnings, *walk.warnings]
    assumed = site.assumption + ("" if mission.vehicle else " The vehicle is taken to be a multicopter.")
    if walk.uses_sea_level and not site.earth.is_sea_level:
        datum = f"from {site.earth.datum}" if site.earth.datum else "from a datum that it does not state"
        notes.append(
            f"The mission has altitudes above sea level, and the map's heights are {datum}. They were compared as "
            "they are, and may differ by up to 100 m."
        )
        warnings.warn(notes[-1], NavkitWarning, stacklevel=5)
    for leg in walk.legs:
        if fault := column_fault(judge, upright, site.footing, leg) if leg.is_column else _on_leg(judge, leg):
            point, trouble = fault
            place = site.place_of(point)
            message = (
                f"{trouble}: latitude {place.lat:.7f}, longitude {place.lon:.7f}, altitude {place.alt:.2f} m. "
                f"{assumed.lstrip()}"
            )
            where = _checks.point(point, "point")
            return Check(False, message.rstrip(), where, item=leg.item, latlon=place, home=home, warnings=tuple(notes))
    notes += failsafe_warnings(site, mission, walk.legs)
    message = f"The mission's legs keep {judge.radius:g} m from the geometry, {judge.limits}. "
    if any(leg.is_column for leg in walk.legs):
        message += f"{ground_remark(site.volume, site.footing.own_radius)} "
    return Check(True, (message + assumed.lstrip()).rstrip(), home=home, warnings=tuple(notes))


def _on_leg(judge: Judge, leg: MissionLeg) -> tuple[Floats, str] | None:
    """The first fault, and its cause."""
    if (fault := judge.first_fault(judge.in_voxels(leg.controls))) is None:
        return None
    point = leg.point_at(*fault)
    return point, judge.trouble(point, f"The {leg.name}")


def column_fault(judge: Judge, upright: Judge, footing: Footing, leg: MissionLeg) -> tuple[Floats, str] | None:
    """A band holds at its top alone. Fences hold down to the ground, though the geometry cannot."""
    foot, top = sorted(leg.controls[0, [0, 3]], key=lambda point: point[2])
    if fault := _on_leg(upright, leg) or _on_leg(judge, leg._replace(controls=np.tile(top, (1, 4, 1)))):
        return fault
    under = footing.ground_under(foot)
    lowest = footing.volume.bounds[0, 2] if under is None else under
    z = max(foot[2] - ground_depth(footing.volume, footing.radius), lowest)
    if judge.book and (fence := judge.book.fence_in_climb(judge.base, (foot[0], foot[1], z), foot[2])):
        return at_height(foot, z), f"The {leg.name} is not proved to keep to {fence}, near the ground"
    return None
