"""The chunks that a route rests on, and whether it still holds once they have changed."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._checks import Floats
from navkit.live.history import Moment
from navkit.planning import Route, check
from navkit.planning.columns import ROUNDING
from navkit.planning.outline import Outline, outline_of
from navkit.planning.request import checked_request
from navkit.planning.rules import Rule, Tether
from navkit.volume import Volume
from navkit.volume.paging import reads_pages

# In voxels beyond the radius. A trajectory's margin and a climber's normals reach less far than the first; a band
# that is measured by distance, and the run of a walker's slope, less far than the second.
_NEAR, _FAR = 12, 130
_ROUNDED = 1e-6  # metres that world coordinates may be off


class Record(NamedTuple):
    chunks: NDArray[np.intp] | None  # `None` where any edit may matter, even one beyond the bounds
    number: int  # of the moment at which it was proved
    rules: tuple[Rule, ...]

    def holds_at(self, moment: Moment) -> bool:
        if self.chunks is None or moment.number <= self.number:
            return moment.number == self.number
        return bool(moment.touched[self.chunks].max() <= self.number)


def record_of(route: Route, volume: Volume, number: int, rules: tuple[Rule, ...]) -> Record:
    """Whole columns of chunks count, since heights and take-offs depend on the ground below."""
    if _has_tether(rules) or route.radius + route.spare > volume.radius_tiers[-1] * (1 + 1e-9):
        return Record(None, number, rules)
    grid = volume._grid
    columns = np.zeros(grid.chunks[1::-1], bool)
    looks_far = bool(rules) or route.domain in ("ground", "hybrid")
    spare = route.spare + (route._outline.spare if route._outline else 0)
    reach = route.radius + spare + (_FAR if looks_far else _NEAR) * volume.voxel_size
    corners = (_boxes(route, volume.chunk_size / 2) + np.array([[-reach], [reach]]) - volume.anchor)[..., :2]
    cells = np.maximum(corners // volume.chunk_size, 0).astype(int)
    for (west, south), (east, north) in np.unique(cells, axis=0).tolist():
        columns[south : north + 1, west : east + 1] = True
    chunks = np.flatnonzero(np.broadcast_to(columns, grid.chunks[::-1]))
    return Record(chunks, number, rules)


def _has_tether(rules: tuple[Rule, ...]) -> bool:
    return any(isinstance(rule, Tether) for rule in rules)


def _boxes(route: Route, step: float) -> NDArray[np.float64]:
    """Low and high corners that hold all of the route and its mission, shape (n, 2, 3)."""
    samples = [_along(route.points, step)]
    if route._outline:
        samples.append(_along(route._outline.points, step))
    if route.trajectory:
        length = route.trajectory.length
        distances = np.minimum(np.arange(0, length + step, step), length)
        samples.append(route.trajectory.at_distance(distances).position)
    balls = [(point, step / 2) for point in np.concatenate(samples)]
    balls += [(np.array(centre), radius) for centre, radius, _ in route.trajectory._circles] if route.trajectory else []
    boxes = np.array([(centre - radius, centre + radius) for centre, radius in balls])
    return np.concatenate([boxes, _cut_corners(route._outline)]) if route._outline else boxes


def _along(points: Floats, step: float) -> Floats:
    distances = np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])
    marks = np.arange(0, distances[-1] + step, step)
    return np.column_stack([np.interp(marks, distances, axis) for axis in points.T])


def _cut_corners(outline: Outline) -> Floats:
    """Boxes round the triangles in which an autopilot may cut the corners."""
    corners, vertices = outline.points[1:-1], [outline.points[1:-1]]
    for legs in (outline.points[:-2] - corners, outline.points[2:] - corners):
        shares = np.minimum(outline.reaches[1:-1] / (np.linalg.norm(legs, axis=1) + _ROUNDED), 0.5)
        vertices.append(corners + shares[:, None] * legs)
    return np.stack([np.min(vertices, axis=0), np.max(vertices, axis=0)], axis=1)


@reads_pages
def is_proved(volume: Volume, route: Route, rules: tuple[Rule, ...]) -> bool:
    """Only free flight can be proved again. Its trajectory, its points and its mission each go their own way."""
    is_free_flight = route.domain in ("air", "underwater") and not route.contacts
    if not is_free_flight or _has_tether(rules):
        return False
    paths: list[Floats | Route] = [route.points, route] if route.trajectory else [route.points]
    if not all(check(volume, path, route.radius + route.spare, rules=rules, domain=route.domain) for path in paths):
        return False
    return route._outline is None or _mission_holds(route, route._outline, volume, rules)


def _mission_holds(route: Route, outline: Outline, volume: Volume, rules: tuple[Rule, ...]) -> bool:
    """Whether all is still true that `export` takes from the outline."""
    points, start = np.array(outline.points), route.points[0]
    request = checked_request(
        volume, start, start, route.vehicle, route.radius, route.spare, rules=rules, domain=route.domain
    )
    tier_spare = 0 if request.book and request.book.has_bands else route.spare
    margin = max(outline.spare + ROUNDING - tier_spare - _ROUNDED, 0)
    if not request.volume.segment_free(points[:-1], points[1:], request.space.radius, spare=margin).all():
        return False
    now = outline_of(request, points, list(outline.stops), list(outline.stops.values()), ROUNDING)
    return (
        now is not None
        and bool((now.reaches >= outline.reaches - _ROUNDED).all())
        and now.has_headroom >= outline.has_headroom
        and np.array_equal(now.ground, outline.ground, equal_nan=True)
    )
