"""Whether a route fits its tether."""

from __future__ import annotations

import math

from navkit._core.planner import Outcome
from navkit.planning.failures import Failure, as_text, explain_limit
from navkit.planning.paths import Job, Path, Pathfinder
from navkit.planning.request import Request
from navkit.planning.route import Status


def beyond_tether(request: Request, finder: Pathfinder, path: Path, flown: float) -> Job[Failure | None]:
    """The tether lies along the way from its anchor to the start, and then along all of the route."""
    start = tuple(path.points[0].tolist())
    for name, anchor, length in request.book.tethers if request.book else ():
        way: Path | int = Path(path.points[:1], math.dist(anchor, start))
        if request.base.is_free(anchor, 0) and not request.base.segment_free(anchor, start, 0):
            x, y, z = request.volume.nearest_free(anchor, request.space.radius).tolist()
            way = yield from finder.between((x, y, z), start)
            way = way if isinstance(way, int) else Path(way.points, way.length + math.dist(anchor, (x, y, z)))
        if way == Outcome.OUT_OF_EXPANSIONS:
            return explain_limit(request)
        if isinstance(way, int):
            return Failure(Status.INFEASIBLE, f"No way joins the anchor {as_text(anchor)} of {name}, to the start.")
        if way.length + flown > length:
            return Failure(
                Status.INFEASIBLE,
                f"The way back along the route to the anchor is {way.length + flown:.1f} m, which is too long for "
                f"{name}. Lengthen that, move its anchor, or leave out rules and via points that lengthen the route.",
            )
    return None
