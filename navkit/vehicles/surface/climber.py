"""The surfaces of a `Climber`: its centre moves in a thin shell round the occupied voxels.

A place inside a sheet's own voxels goes to the side that is clearly nearer; else to the one from which more rays reach
the bounds, which is the outside of a closed body; else to the top.
"""

from __future__ import annotations

import math

import numpy as np

from navkit._core.climb.climb import TOLERANCE, ClimbSearch, ClimbSpace, gap_at, place_on_shell, write_normals
from navkit._utils.validate import Floats, Triple, frozen
from navkit.planning.explain.failures import snap_remedy
from navkit.planning.failure import Remedy
from navkit.planning.request import Request
from navkit.vehicles.surface.surface import Reason

_REBUILD = Remedy("build with {} or smaller voxels", "padding")


class ClimbSurface:
    """Where a climber can be. The radius is the request's, which may be above the vehicle's own."""

    def __init__(self, request: Request) -> None:
        self._request = request
        # Geometry outside the bounds is not known, so the ball stays inside a face that any reaches past.
        inset = request.radius * np.reshape(request.base.internal.overhangs, (2, 3))
        low, high = (request.base.bounds + inset * [[1], [-1]]).tolist()
        rules = request.space.tier if request.rulebook.barriers else None
        self._space = ClimbSpace(request.base.internal.occupancy, rules, request.radius, low, high)
        self._settled: dict[tuple[Triple, float], Triple | None] = {}

    def settled(self, place: Triple, reach: float) -> Triple | None:
        if (place, reach) not in self._settled:
            self._settled[place, reach] = place_on_shell(self._space, place, reach)
        return self._settled[place, reach]

    def why_not(self, place: Triple) -> Reason:
        gap, radius, snap = gap_at(self._space, place), self._request.radius, snap_remedy(self._request)
        if gap == math.inf:
            return Reason("has no surface to cling to: there is no geometry inside the bounds")
        if gap > radius + TOLERANCE * self._request.base.voxel_size:
            cause = f"is {gap:.3g} m from the nearest surface, out of reach of a climber of radius {radius:g} m"
            return Reason(cause, (Remedy("move it onto the surface"), snap))
        why = "it is inside a solid, in a narrow gap or against the bounds"
        return Reason(
            f"leaves no room for a climber of radius {radius:g} m: {why}", (Remedy("move it"), snap, _REBUILD)
        )

    def search(self, start: Triple, goal: Triple, max_expansions: int) -> ClimbSearch:
        costs = self._request.rulebook.costs
        return ClimbSearch(self._space, costs, start, goal, self._request.heuristic_scale, max_expansions)

    def why_cut_off(self) -> Reason:
        cause = (
            "They are on separate bodies or on opposite sides of a closed one, or the way is too narrow or leaves the"
            " bounds."
        )
        move = Remedy("give each place a radius off the surface on the side that you mean")
        return Reason(cause, (move, Remedy("try a smaller {}", "radius"), _REBUILD))

    def ruled_heights(self, keeps_in: bool) -> tuple[float, float]:
        return 0, 0

    def normals(self, points: Floats) -> Floats:
        normals = np.empty((len(points), 3))
        write_normals(self._space, np.ascontiguousarray(points), normals)
        return frozen(normals)
