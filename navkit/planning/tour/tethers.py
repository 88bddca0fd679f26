"""Whether a route fits its tether."""

from __future__ import annotations

import numpy as np

from navkit._core.search.search import Outcome
from navkit._utils.validate import Triple
from navkit.planning.explain.failures import Failure, as_text, explain_limit
from navkit.planning.pathfinder import Job, Path, Pathfinder, joined
from navkit.planning.request import Request
from navkit.planning.route import Status
from navkit.planning.tour.snapping import snapped_places
from navkit.vehicles.surface.planner import SurfaceFinder
from navkit.volume import Volume

_REACH = 8  # voxels, besides two radii, within which an anchor must see room for the vehicle


def beyond_tether(request: Request, finder: Pathfinder, path: Path, flown: float) -> Job[Failure | None]:
    """The tether lies along the way from its anchor to the start, and then along all of the route."""
    start = tuple(path.points[0].tolist())
    for name, anchor, length in request.book.tethers if request.book else ():
        way = yield from _lead(request, finder, anchor, start, length)
        if way == Outcome.OUT_OF_EXPANSIONS:
            return explain_limit(request)
        if isinstance(way, int):
            message = f"No way joins the anchor {as_text(anchor)} of {name}, to the start."
            return Failure(Status.INFEASIBLE, message, anchor)
        if way.length + flown > length:
            return Failure(
                Status.INFEASIBLE,
                f"The way back along the route to the anchor is {way.length + flown:.1f} m, which is too long for "
                f"{name}. Lengthen that, move its anchor, or leave out rules and via points that lengthen the route.",
            )
    return None


def _lead(request: Request, finder: Pathfinder, anchor: Triple, start: Triple, length: float) -> Job[Path | int]:
    """Straight if nothing is between, and else as the vehicle would go with no rules: a cable knows none."""
    base, radius = request.base, request.space.radius
    ends = base.nearest_free([_entry(base, anchor, start), start], 0)
    if np.isnan(ends).any():
        return int(Outcome.DISCONNECTED)
    way: Path | int
    if base.segment_free(ends[0], ends[1], 0):
        way = joined([ends])
    elif isinstance(finder, SurfaceFinder):
        feet = finder.surface.settled(anchor, length)
        way = (yield from finder.between(feet, start)) if feet else int(Outcome.DISCONNECTED)
    else:
        bare = request._replace(
            volume=base,
            space=base.internal.space(radius),
            book=None,
            piloting=None,
            places=[tuple(end) for end in ends.tolist()],
            names=["anchor", "start"],
            snap=2 * radius + _REACH * base.voxel_size,
            records=False,
        )
        (first, last), own = snapped_places(bare)[0], Pathfinder(bare)
        way = yield from own.between(first.place, last.place)
        own.close(0)
    return way if isinstance(way, int) else joined([np.vstack([anchor, ends[0], way.points, start])])


def _entry(volume: Volume, anchor: Triple, start: Triple) -> Triple:
    """Where the straight line from an anchor that is outside the bounds comes into them."""
    gaps, way = np.clip(anchor, *volume.bounds) - anchor, np.subtract(start, anchor)
    share = np.divide(gaps, way, out=np.zeros(3), where=way != 0).max()
    x, y, z = np.clip(anchor + share * way, *volume.bounds).tolist()
    return x, y, z
