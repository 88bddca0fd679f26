"""Exported missions, flown by the model and measured against the world's true shapes."""

import numpy as np
from pyproj import Proj
from support.mission_samples import ORIGIN, simulated

import navkit as nk
from stress.clearance import assert_clear


def has_mission(batch, route):
    """Far from its origin, a local world's axes no longer say where a place is on the Earth."""
    is_near = bool(batch.world.crs) or np.abs(batch.world.low).max() < 1000
    has_link = any(contact.link for contact in route.contacts)
    return route.ok and batch.domain in ("air", "underwater") and is_near and not has_link


def judge_mission(batch, route, folder, autopilot):
    """Returns whether there was one. These worlds are small, so most have no room for it."""
    world, is_air = batch.world, batch.domain == "air"
    takes_off = any(leg.kind is nk.LegKind.TAKEOFF for leg in route.legs[:1])
    options = {"home": route.points[0, 2] if takes_off else world.low[2], "autopilot": autopilot} if is_air else {}
    try:
        mission = nk.export(route, folder / "a.plan", None if world.crs else ORIGIN, failsafe="continue", **options)
    except nk.InputError:
        return False
    flight, points = simulated(mission)
    if world.crs:
        home = mission.home
        lon, lat = Proj(proj="aeqd", lat_0=home.lat, lon_0=home.lon, datum="WGS84")(
            *flight.positions.T[:2], inverse=True
        )
        points = np.column_stack(
            [*world.to_degrees.transform(lat, lon, direction="INVERSE"), points[:, 2] + ORIGIN.alt]
        )
    is_aloft = ~np.isin([mission.items[item - 1].command for item in flight.items], (21, 22))
    inside = np.clip(points[is_aloft], world.low, world.high)
    assert_clear(world, inside[:: len(inside) // 400 + 1], route.radius, "a mission's flight")
    return True
