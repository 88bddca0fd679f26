"""What a domain that runs on surfaces gives the planner. All places are world points."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from navkit._utils.validate import Floats, Triple
from navkit.planning.failure import Remedy
from navkit.planning.pathfinder import Kernel


class Reason(NamedTuple):
    """The part of a `Failure` that a surface knows."""

    cause: str
    remedies: tuple[Remedy, ...] = ()
    notes: tuple[str, ...] = ()


class SurfaceSearch(Kernel, Protocol):
    def path(self) -> Floats:
        """Returns two or more points that lead to the goal, or after a failure to the nearest place reached."""


class Surface(Protocol):
    """The surfaces of one request, whose `space` has the hard rules alone blocked, by the vehicle's radius."""

    def settled(self, place: Triple, reach: float) -> Triple | None:
        """Finds the nearest place where the vehicle can be: as near as voxels allow, or within `reach` metres more.

        A place that it returns settles to itself. It never lies beyond a wall, a sheet or a hard rule.
        """

    def why_not(self, place: Triple) -> Reason:
        """Says why a place does not settle, in a cause that follows "The start (x, y, z)"."""

    def search(self, start: Triple, goal: Triple, max_expansions: int) -> SurfaceSearch:
        """Begins a search between two settled places."""

    def why_cut_off(self) -> Reason:
        """Says in a sentence why no way may join two places."""

    def ruled_heights(self, keeps_in: bool) -> tuple[float, float]:
        """Gives the heights above a settled place between which the keep-in rules hold, or the others."""

    def normals(self, points: Floats) -> Floats | None:
        """Returns unit vectors out of the surface at the points of a path, if the domain reports them."""
