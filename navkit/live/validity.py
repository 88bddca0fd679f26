"""The chunks that a route rests on, and whether it still holds once they have changed."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.polylines import distances_along, interpolated
from navkit._utils.validate import Floats
from navkit.checking import check
from navkit.live.contacts import contacts_hold
from navkit.live.history import Revision
from navkit.motion import Trajectory
from navkit.planning import LegKind, Route
from navkit.rules import Rule, Tether
from navkit.volume import Volume
from navkit.volume.volume import reads_pages

# In voxels beyond the radius. A trajectory's margin and a climber's normals reach less far than the first; a band
# that is measured by distance, and the run of a walker's slope, less far than the second.
_NEAR, _FAR = 12, 130


class Proof(NamedTuple):
    """When a route was last proved, and what that proof rests on."""

    chunks: NDArray[np.intp] | None  # `None` where any edit may matter, even one beyond the bounds
    number: int  # of the revision at which it was proved
    rules: tuple[Rule, ...]

    def holds_at(self, revision: Revision) -> bool:
        """Tells whether no edit since the proof has touched the route's chunks."""
        if self.chunks is None or revision.number <= self.number:
            return revision.number == self.number
        return bool(revision.touched[self.chunks].max() <= self.number)


def proof_of(route: Route, volume: Volume, number: int, rules: tuple[Rule, ...]) -> Proof:
    """Lists the chunks that a new route rests on.

    Whole columns of chunks count, since heights and take-offs depend on the ground below.
    """
    if _has_tether(rules) or route.radius + route.spare > volume.radius_tiers[-1] * (1 + 1e-9):
        return Proof(None, number, rules)
    grid = volume.internal.grid
    columns = np.zeros(grid.chunks[1::-1], bool)
    looks_far = bool(rules) or route.domain in ("ground", "hybrid")
    spare = max(route.spare, route.trajectory.spare if route.trajectory else 0)
    reach = route.radius + spare + (_FAR if looks_far else _NEAR) * volume.voxel_size
    if route.trajectory and route.trajectory.drift:
        reach += math.sqrt(2) * route.trajectory.drift * route.trajectory.length  # to the corners of its prisms
    corners = (_boxes(route, volume.chunk_size / 2) + np.array([[-reach], [reach]]) - volume.anchor)[..., :2]
    cells = np.maximum(corners // volume.chunk_size, 0).astype(int)
    for (west, south), (east, north) in np.unique(cells, axis=0).tolist():
        columns[south : north + 1, west : east + 1] = True
    chunks = np.flatnonzero(np.broadcast_to(columns, grid.chunks[::-1]))
    return Proof(chunks, number, rules)


def _has_tether(rules: tuple[Rule, ...]) -> bool:
    return any(isinstance(rule, Tether) for rule in rules)


def _boxes(route: Route, step: float) -> NDArray[np.float64]:
    """Returns low and high corners that hold all of the route, shape (n, 2, 3)."""
    balls = [(point, step / 2) for point in _along(route.points, step)]
    if trajectory := route.trajectory:
        length = trajectory.length
        distances = np.minimum(np.arange(0, length + step, step), length)
        balls += [(point, step / 2) for point in trajectory.at_distance(distances).position]
        balls += [(np.array(centre), radius) for centre, radius, _ in trajectory.circles]
    return np.array([(centre - radius, centre + radius) for centre, radius in balls])


def _along(points: Floats, step: float) -> Floats:
    distances = distances_along(points)
    marks = np.arange(0, distances[-1] + step, step)
    return interpolated(marks, distances, points)


@reads_pages
def is_proved(volume: Volume, route: Route, rules: tuple[Rule, ...]) -> bool:
    """Checks a route in a changed volume.

    Links, tethers and legs on a surface cannot be proved again. The trajectory and the points each go their own way.
    """
    has_link = any(contact.kind is LegKind.LINK for contact in route.contacts)
    if route.domain not in ("air", "underwater") or has_link or _has_tether(rules):
        return False
    legs = [contact.leg for contact in route.contacts]
    flights = np.split(route.points, [leg + 1 for leg in legs])
    paths: list[Floats | Trajectory] = [points for points in flights if len(points) > 1 or not legs]
    paths += [route.trajectory] if route.trajectory else []
    if not all(check(volume, path, route.radius + route.spare, rules=rules, domain=route.domain) for path in paths):
        return False
    before = route.internal.basis and route.internal.basis.volume()
    if legs and not (before and contacts_hold(before, volume, route, rules)):
        return False
    return 0 in legs or not (before and route.vehicle) or _column_holds(before, volume, route)


def _column_holds(before: Volume, volume: Volume, route: Route) -> bool:
    """Tells whether nothing has come nearer to the way up from the ground to the start, which its mission climbs."""
    start, reach = route.points[0], route.radius + route.spare
    column = np.linspace(start, (*start[:2], volume.bounds[0, 2]), volume.shape[2] + 1)
    now, then = (np.minimum(world.clearance(column, max_distance=reach), reach) for world in (volume, before))
    return bool((now >= then).all())
