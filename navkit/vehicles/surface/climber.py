"""The surfaces of a `Climber`: its centre moves in a thin shell round the occupied voxels."""

from __future__ import annotations

import math

import numpy as np

from navkit._core.climb.climb import TOLERANCE, ClimbSearch, ClimbSpace, gap_at, place_on_shell, write_normals
from navkit._utils.validate import Floats, Triple, frozen
from navkit.motion import Climber
from navkit.planning.request import Request


class ClimbSurface:
    """The radius is the request's, which may be above the vehicle's own."""

    def __init__(self, request: Request, vehicle: Climber) -> None:
        self._request = request
        # Geometry outside the bounds is not known, so the ball stays inside a face that any reaches past.
        inset = request.radius * np.reshape(request.base.internal.overhangs, (2, 3))
        low, high = (request.base.bounds + inset * [[1], [-1]]).tolist()
        rules = request.space.tier if request.book and request.book.barriers else None
        self._cling = ClimbSpace(request.base.internal.occupancy, rules, request.radius, low, high)
        self._settled: dict[tuple[Triple, float], Triple | None] = {}

    def settled(self, place: Triple, reach: float) -> Triple | None:
        if (place, reach) not in self._settled:
            self._settled[place, reach] = place_on_shell(self._cling, place, reach)
        return self._settled[place, reach]

    def why_not(self, place: Triple) -> str:
        gap, radius = gap_at(self._cling, place), self._request.radius
        if gap == math.inf:
            return "has no surface to cling to: there is no geometry inside the bounds."
        if gap > radius + TOLERANCE * self._request.base.voxel_size:
            return (
                f"is {gap:.3g} m from the nearest surface, out of reach of a climber of radius {radius:g} m."
                " Move it onto the surface, or pass snap= to have it moved."
            )
        return (
            f"leaves no room for a climber of radius {radius:g} m: it is inside a solid, in a narrow gap or against"
            " the bounds. Move it, pass snap= to have it moved, or build with padding= or smaller voxels."
        )

    def search(self, start: Triple, goal: Triple, max_expansions: int) -> ClimbSearch:
        costs = self._request.book.costs if self._request.book else None
        return ClimbSearch(self._cling, costs, start, goal, self._request.heuristic_scale, max_expansions)

    def why_cut_off(self) -> str:
        return (
            "They are on separate bodies or on opposite sides of a closed one, or the way is too narrow or leaves the"
            " bounds. Give each place a radius off the surface, on the side that you mean, or try a smaller radius,"
            " smaller voxels or padding= in build()."
        )

    def ruled_heights(self, keeps_in: bool) -> tuple[float, float]:
        return 0, 0

    def normals(self, points: Floats) -> Floats:
        normals = np.empty((len(points), 3))
        write_normals(self._cling, np.ascontiguousarray(points), normals)
        return frozen(normals)
