"""Exported missions, read back by pymavlink and rounded as an autopilot stores them."""

import numpy as np
from test_export_missions import ORIGIN, WAYPOINT, cuts, flown, loaded

import navkit as nk
from stress.clearance import assert_clear


def has_mission(batch, route):
    """Far from its origin, a local world's axes no longer say where a place is on the Earth."""
    is_near = bool(batch.world.crs) or np.abs(batch.world.low).max() < 1000
    has_link = any(contact.link for contact in route.contacts)
    if not route.ok or (batch.domain == "underwater" and route.trajectory and route.trajectory.loiters):
        return False  # ArduSub cannot circle
    if route.trajectory and any(circle.radius < 2 for circle in route.trajectory.loiters):
        return False  # nor ArduPlane so tightly
    return batch.domain in ("air", "underwater") and is_near and not has_link


def judge_mission(batch, route, folder, autopilot):
    """Returns whether there was one. A `Hover`'s route must export whatever its spare, unless it is in a slit."""
    world, is_air = batch.world, batch.domain == "air"
    takes_off = any(leg.kind is nk.LegKind.TAKEOFF for leg in route.legs[:1])
    options = {"home": route.points[0, 2] if takes_off else world.low[2], "autopilot": autopilot} if is_air else {}
    try:
        items = loaded(route, folder, None if world.crs else ORIGIN, **options)
    except nk.InputError as error:
        if "spare" not in str(error) or (isinstance(batch.vehicle, nk.Hover) and not _has_slit(world)):
            raise
        return False
    for item in items[1:]:
        if item.command == WAYPOINT:
            item.x, item.y, item.z = round(item.x, 7), round(item.y, 7), round(item.z, 2)
    waypoints, points = flown(items)
    if world.crs:
        degrees = np.array([(item.x, item.y) for item in waypoints]).T
        points[:, :2] = np.transpose(world.to_degrees.transform(*degrees, direction="INVERSE"))
        points[:, 2] += ORIGIN.alt
    assert_clear(world, points, route.radius, "a mission's leg")
    if batch.row != "FixedWing" and (np.ptp([points[1:], points[:-1]], axis=0)[:, :2].max(axis=1) > 0).all():
        for cut in cuts(waypoints, points, options.get("autopilot")):
            assert_clear(world, cut, route.radius, "a mission's cut corner")
    return True


def _has_slit(world):
    """Whether the bounds cut their last voxels to under 4 cm, where no leg is sure to survive rounding."""
    return (world.high - world.at(world.shape - 1)).min() < 0.04
