"""Whether a route's take-off, landing, dive or ascent still holds in a changed volume.

Near the ground, `plan` and `check` take whatever is low for ground, and would so take a new obstacle on the pad. But
these legs were proved in an earlier volume. So what is blocked now, and was not then, must keep out of all their room.
"""

from __future__ import annotations

import math

import numpy as np

from navkit._core.common.signals import CancelFlag
from navkit._utils.validate import Floats, Triple
from navkit.checking import check
from navkit.checking.checker import checker_for
from navkit.planning import Contact, LegKind, Route
from navkit.planning.margins import COPTER_ERROR, PAD_ERROR, near_home
from navkit.rules import Rule
from navkit.rules.obstacles import Obstacles
from navkit.rules.rulebook import NO_RULES, Rulebook
from navkit.vehicles.fixed_wing.runways import RUNWAY_SHARE, runway_fault, runway_line
from navkit.volume import Volume
from navkit.volume.building.chunks import Chunk, empty_octree
from navkit.volume.ground_queries import SAME_PLACE, columns_beside, ground_at, ground_depth, ground_under
from navkit.volume.overlays.edits import Site
from navkit.volume.volume import assembled, reads_pages

_SIDEWAYS_POINTS = 32
_FLOOR = 2  # among the six faces


@reads_pages
def contacts_hold(before: Volume, volume: Volume, route: Route, rules: tuple[Rule, ...]) -> bool:
    """Proves the legs that are no flights, which held in `before`, with no less room than `plan` gave them."""
    if before.internal.grid != volume.internal.grid or not check(volume, route, rules=rules):
        return False
    rulebook = checker_for(volume, route.radius + route.spare, rules, route.domain).rulebook or NO_RULES
    rooms: list[Floats] = []
    for contact in route.contacts:
        if (room := _room_of(before, volume, route, contact, rulebook)) is None:
            return False
        rooms += room
    return not any(Obstacles(_news(before, volume, balls, route.domain)).first_touch(balls) for balls in rooms)


def _room_of(before: Volume, volume: Volume, route: Route, contact: Contact, rulebook: Rulebook) -> list[Floats] | None:
    """Lists chains of balls that hold all the room of a leg, or gives `None` if its ground or a fence forbids it."""
    leaves = contact.kind in (LegKind.TAKEOFF, LegKind.DIVE)
    near, far = route.points[contact.leg : contact.leg + 2][:: 1 if leaves else -1]
    pad, tier = route.points[0 if leaves else -1], route.radius + route.spare
    if route.vehicle and route.vehicle.capabilities.uses_runways:
        radius = route.radius + RUNWAY_SHARE * route.spare
        balls = _balls(runway_line(pad, far, 0 if leaves else route.vehicle.limits.speed), radius)
        is_faulty = runway_fault(Obstacles(volume, rulebook.barriers), pad, balls)
        return None if is_faulty else [balls, _balls(np.array([pad, far]), radius)]
    line = np.linspace(near, far, _SIDEWAYS_POINTS)
    if route.domain == "air" and (near == pad).all():
        x, y, z = pad.tolist()
        if (top := _same_ground(before, volume, (x, y, z))) is None:
            return None
        if rulebook.fence_in_climb(volume, (x, y, min(z, top)), far[2]):
            return None
        line = np.array([(x, y, min(z, top)), (x, y, max(far[2], top + ground_depth(volume, route.radius)))])
    if route.domain == "air" and math.dist(pad, route.places[0]) > SAME_PLACE:
        return [_balls(line, tier)]
    drift = near_home(math.inf, np.linalg.norm(line[:, :2] - pad[:2], axis=1)) - PAD_ERROR
    return [_balls(line, np.minimum(route.radius + COPTER_ERROR + drift, tier))]


def _balls(points: Floats, radii: Floats | float) -> Floats:
    return np.column_stack([points, np.broadcast_to(radii, len(points))])


def _same_ground(before: Volume, volume: Volume, pad: Triple) -> float | None:
    """Returns the top of the ground's voxel at a pad, unless the ground has changed, as by a clearing."""
    then, now = ground_at(before, pad), ground_at(volume, pad)
    if then is None or now is None:
        return None
    above = (*pad[:2], min(then.top + ground_depth(volume, 0), volume.bounds[1, 2]))
    beside = [(ground_under(before, point), ground_under(volume, point)) for point in columns_beside(volume, above)]
    pairs = np.array([[(each.low, each.top, each.is_edge) for each in pair] for pair in [(then, now), *beside]])
    return then.top if np.array_equal(pairs[:, 0], pairs[:, 1], equal_nan=True) else None


def _news(before: Volume, volume: Volume, balls: Floats, domain: str) -> Volume:
    """Returns the voxels near the balls that have been blocked since, and the faces that geometry has since passed."""
    old, new = before.internal, volume.internal
    grid, reach = new.grid, balls[:, 3].max() + volume.voxel_size
    corners, old_octrees, new_octrees = grid.chunk_corners(), old.occupancy.octrees, new.occupancy.octrees
    chunks = [Chunk(empty_octree(grid.chunk_level), ())] * len(corners)
    for index in grid.chunks_meeting(np.array([balls[:, :3].min(axis=0) - reach, balls[:, :3].max(axis=0) + reach])):
        if new_octrees[index] is not old_octrees[index]:
            site = Site(new.spec, index, corners[index], CancelFlag())
            bits = site.unpacked(old.occupancy, 0)
            bits.invert()
            bits.merge(site.unpacked(new.occupancy, 0), only_both=True)
            chunks[index] = Chunk(site.packed(bits), ())
    faces = [now and not then for now, then in zip(new.overhangs, old.overhangs, strict=True)]
    faces[_FLOOR] &= domain != "air"  # what is under the floor is under the ground
    return assembled(grid, chunks, (), new.context._replace(overhangs=tuple(faces)))
