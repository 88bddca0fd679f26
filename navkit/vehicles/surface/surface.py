"""What a domain that runs on surfaces gives the planner. All places are world points."""

from __future__ import annotations

from typing import Protocol

from navkit._utils.validate import Floats, Triple


class SurfaceSearch(Protocol):
    """A machine that can stop after any expansion, and gives the same path however it is sliced."""

    @property
    def expansions(self) -> int: ...

    def advance(self, budget: int) -> int:
        """At most so many expansions. Gives `PENDING`, `REACHED`, `DISCONNECTED` or `OUT_OF_EXPANSIONS`."""

    def path(self) -> Floats:
        """From the start to the goal, or after a failure to the nearest place that was reached. Two points or more."""


class Surface(Protocol):
    """Made for one request. Its `space` has the hard rules alone blocked, by the vehicle's radius."""

    def settled(self, place: Triple, reach: float) -> Triple | None:
        """The nearest place where the vehicle can be: as near as voxels allow, or else within `reach` metres more.

        A place that it returns settles to itself. It never lies beyond a wall, a sheet or a hard rule.
        """

    def why_not(self, place: Triple) -> str:
        """Of a place that does not settle: the cause and the remedy, to follow "The start (x, y, z) "."""

    def search(self, start: Triple, goal: Triple, max_expansions: int) -> SurfaceSearch:
        """Between two settled places."""

    def why_cut_off(self) -> str:
        """A sentence on what to change when no way joins two places."""

    def ruled_heights(self, keeps_in: bool) -> tuple[float, float]:
        """Between which heights above a settled place the rules hold that keep the vehicle in, or those that do not."""

    def normals(self, points: Floats) -> Floats | None:
        """Unit vectors out of the surface at the points of a path, if the domain reports them."""
