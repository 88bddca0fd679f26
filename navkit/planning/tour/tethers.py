"""Whether a route fits its tether."""

from __future__ import annotations

import numpy as np

from navkit._core.search.search import Outcome
from navkit._utils.validate import Triple
from navkit.motion.vehicle import FREE_DOMAINS
from navkit.planning.explain.failures import explain_limit
from navkit.planning.failure import Failure, Remedy, Status, as_text
from navkit.planning.pathfinder import Path, Pathfinder, Steps, joined
from navkit.planning.request import Request
from navkit.planning.tour.snapping import snapped_places
from navkit.rules.rulebook import NO_RULES
from navkit.volume import Volume

_REACH = 8  # voxels, besides two radii, within which an anchor must see room for the vehicle


def beyond_tether(request: Request, finder: Pathfinder, path: Path, flown: float) -> Steps[Failure | None]:
    """Fails a route that a tether cannot follow from its anchor to the start, and then all along."""
    start = tuple(path.points[0].tolist())
    for name, anchor, length in request.rulebook.tethers:
        way = yield from _lead(request, finder, anchor, start, length)
        if way == Outcome.OUT_OF_EXPANSIONS:
            return explain_limit(request)
        if isinstance(way, int):
            cause = f"No way joins the anchor {as_text(anchor)} of {name}, to the start."
            return Failure(Status.INFEASIBLE, cause, anchor)
        if (needed := way.length + flown) > length:
            cause = f"The way back along the route to the anchor is {needed:.1f} m, which is too long for {name}."
            actions = "lengthen that", "move its anchor", "leave out rules and via points that lengthen the route"
            return Failure(Status.INFEASIBLE, cause, None, tuple(map(Remedy, actions)))
    return None


def _lead(request: Request, finder: Pathfinder, anchor: Triple, start: Triple, length: float) -> Steps[Path | int]:
    """Finds the cable's way: straight if nothing is between, and else as the vehicle would go with no rules."""
    base, radius = request.base, request.space.radius
    ends = base.nearest_free([_entry(base, anchor, start), start], 0)
    if np.isnan(ends).any():
        return int(Outcome.DISCONNECTED)
    way: Path | int
    if base.segment_free(ends[0], ends[1], 0):
        way = joined([ends])
    elif request.domain not in FREE_DOMAINS:
        feet = finder.settled(anchor, length)
        way = (yield from finder.between(feet, start)) if feet else int(Outcome.DISCONNECTED)
    else:
        bare = request._replace(
            volume=base,
            space=base.internal.space(radius),
            rulebook=NO_RULES,
            vehicle=None,
            turn_penalty=0,
            places=[tuple(end) for end in ends.tolist()],
            names=["anchor", "start"],
            snap=2 * radius + _REACH * base.voxel_size,
            records=False,
        )
        (first, last), unruled = snapped_places(bare)[0], Pathfinder(bare)
        way = yield from unruled.between(first, last)
        unruled.close(0)
    return way if isinstance(way, int) else joined([np.vstack([anchor, ends[0], way.points, start])])


def _entry(volume: Volume, anchor: Triple, start: Triple) -> Triple:
    """Finds where the straight line from an anchor that is outside the bounds comes into them."""
    gaps, way = np.clip(anchor, *volume.bounds) - anchor, np.subtract(start, anchor)
    share = np.divide(gaps, way, out=np.zeros(3), where=way != 0).max()
    x, y, z = np.clip(anchor + share * way, *volume.bounds).tolist()
    return x, y, z
