"""The steps of planning that a vehicle may do in its own way."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from navkit._utils.validate import Triple
from navkit.motion import Trajectory
from navkit.motion.stops import Stop
from navkit.planning.failure import Failure
from navkit.planning.margins import default_margin, lack_of_room
from navkit.planning.pathfinder import Path, Pathfinder, Steps
from navkit.planning.request import Request
from navkit.planning.route import Route
from navkit.planning.solve import solve
from navkit.planning.tour.tour import Tour, tour_of
from navkit.rules import Rule


class Flown(NamedTuple):
    """A tour as a vehicle follows it."""

    path: Path
    trajectory: Trajectory
    stops: Sequence[Stop]


class VehiclePlanner:
    """Plans a path through free space. A vehicle's subclass overrides `follow`, and whatever else it must.

    It keeps nothing of a request, so the same one serves the request's variants, such as that without the margin.
    """

    def prepare(self, request: Request, rules: tuple[Rule, ...]) -> Request:
        """Chooses the request's tier and applies its rules. A vehicle that flies missions gets the default margin."""
        margin = default_margin(request)
        if margin is None:
            return request.with_space(rules, request.spare or 0)
        if lack := lack_of_room(request, margin):
            return request._replace(lack=lack).with_space(rules, 0)
        return request._replace(without_margin=partial(request.with_space, rules, 0)).with_space(rules, margin)

    def solve(self, request: Request, elapsed: Callable[[], float], finder: Pathfinder | None = None) -> Steps[Route]:
        """Runs the steps below in their order."""
        return solve(request, elapsed, finder)

    def pathfinder(self, request: Request) -> Pathfinder:
        """Makes what finds a path between two places."""
        return Pathfinder(request)

    def refusal(self, request: Request) -> Failure | None:
        """Gives a failure that is plain without a search."""
        return None

    def snap_target(self, request: Request, place: Triple, target: Triple) -> Triple:
        """Adjusts the free point that `snap` would move a blocked place to."""
        return target

    def tour(self, request: Request, finder: Pathfinder) -> Steps[Tour]:
        """Puts the stops in order, and finds a path from each to the next."""
        return tour_of(request, finder)

    def follow(self, request: Request, finder: Pathfinder, tour: Tour) -> Steps[Flown | Failure] | Flown | Failure:
        """Fits a trajectory to the tour, and proves it clear. To search again, it is a generator."""
        raise NotImplementedError


PATH_ONLY = VehiclePlanner()
