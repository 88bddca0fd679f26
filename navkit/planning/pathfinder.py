"""The searches of one request, as generators: each yields a kernel to be run, and is sent its outcome.

So `plan` and `Search` share all that follows from a request, and differ only in how they run a kernel.

Every method first tries the straight line, and last pulls the path taut. The build records which space is connected, so
`UNREACHABLE` takes no search. With a margin or hard rules, a search that drags on finds that out by flooding from both
ends. Without a hierarchy, the chunks along the straight line are searched, in a corridor that doubles in width until it
holds a path.
"""

from __future__ import annotations

import math
from collections.abc import Generator, Sequence
from typing import NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from navkit._core.common.signals import CancelFlag
from navkit._core.search.search import Method, Outcome
from navkit._utils.validate import Floats, Triple, frozen
from navkit.planning.request import Request
from navkit.planning.route import Stats
from navkit.rules.rulebook import NO_RULES
from navkit.volume import planner_pool
from navkit.volume.overlays.derived_tier import recipe_of

_Result = TypeVar("_Result")
_REACHED = int(Outcome.REACHED)
_METHOD_NAMES = {  # a request of several searches reports the last of these that it used
    int(Method.STRAIGHT): (1, "straight"),
    int(Method.AUTO): (2, "direct"),
    int(Method.DIRECT): (2, "direct"),
    int(Method.CORRIDOR): (3, "corridor"),
    int(Method.HIERARCHICAL): (4, "hierarchical"),
}


class Kernel(Protocol):
    """A compiled search that can stop after any expansion, and gives the same result however it is sliced."""

    @property
    def expansions(self) -> int: ...

    def advance(self, budget: int) -> int:
        """Makes at most so many expansions, and returns an `Outcome`."""


Steps: TypeAlias = Generator[Kernel, int, _Result]


class Path(NamedTuple):
    points: Floats
    length: float


NO_PATH = Path(frozen(np.empty((0, 3))), math.inf)


class Pathfinder:
    """Finds paths within the request's one limit of expansions, and counts the work. No path is searched twice."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._planner = planner_pool.borrow()
        self._method = (0, "none")
        self._counts = (0, 0, 0, 0)
        self._poses = 0
        self._known_by_clock: dict[float, dict[tuple[Triple, Triple], Path]] = {}
        self.clock = 0.0  # seconds from the departure at which the next path sets off, where that matters
        self.last_start: Triple | None = None
        _, tier, graph = request.space
        costs = request.rulebook.costs
        self._planner.open(tier, graph, costs, request.heuristic_scale, request.max_expansions, request.records)
        if tier.page_table and (built := recipe_of(request.space).base):
            self._planner.guide_by(built.graph)
        if request.turn_penalty:
            self._planner.penalise_turns(request.turn_penalty)

    @property
    def _known(self) -> dict[tuple[Triple, Triple], Path]:
        return self._known_by_clock.setdefault(self.clock, {})

    def between(self, start: Triple, goal: Triple) -> Steps[Path | int]:
        """Finds a path, or else gives the `Outcome` that says why there is none."""
        return self.search(start, goal)

    def search(self, start: Triple, goal: Triple) -> Steps[Path | int]:
        """Finds the cheapest path through free space, which a subclass's `between` need not be."""
        if known := self._known.get((start, goal)):
            return known
        self.last_start = start
        self._planner.begin(start, goal, self._request.method, self.clock)
        outcome = self._counted((yield self._planner))
        if outcome != _REACHED:
            return outcome
        return self._known.setdefault((start, goal), Path(*self._planner.world_path()))

    def sketch(self, start: Triple, goal: Triple) -> Path | None:
        """Finds a rough path quickly, if the flow is smooth and is the only cost."""
        return Path(*self._planner.world_path()) if self._planner.sketch(start, goal, self.clock) else None

    def shortest(self, start: Triple, goal: Triple) -> Steps[Path | int]:
        """Finds a path as `between` does, but whatever the soft costs."""
        request = self._request
        if not request.rulebook.costs:
            return (yield from self.search(start, goal))
        plain = Pathfinder(request._replace(rulebook=NO_RULES, max_expansions=max(self.expansions_left, 0)))
        path = yield from plain.between(start, goal)
        self.count_poses(plain.close(0).expansions)
        return path

    def is_straight(self, starts: Floats, goals: Floats) -> NDArray[np.bool_]:
        """Tells without a search which straight legs may be flown."""
        is_clear: NDArray[np.bool_] = self._request.volume.segment_free(starts, goals, self._request.space.radius)
        return is_clear

    def finalists(self, start: Triple, goals: Floats, patience: int) -> Steps[list[int] | None]:
        """Lists the indices of the few cheapest goals, if one search finds them. All places are free."""
        self._planner.begin_ranking(start, goals, patience)
        return self._planner.ranked() if self._counted((yield self._planner)) == _REACHED else None

    def nearest_so_far(self) -> Path:
        """Returns the way so far of a search that ran out of expansions."""
        self._planner.settle()
        return Path(*self._planner.world_path())

    @property
    def expansions_left(self) -> int:
        return self._request.max_expansions - sum(self._counts[:2]) - self._poses

    def count_poses(self, expansions: int) -> None:
        self._poses += expansions

    def settled(self, place: Triple, reach: float) -> Triple | None:
        """Returns the nearest place within `reach` on the surface that the paths follow, if they follow one."""
        return None

    def normals(self, points: Floats) -> Floats | None:
        """Returns unit vectors out of that surface, if it has them."""
        return None

    def visited(self) -> Floats:
        return frozen(self._planner.visited())

    def close(self, seconds: float) -> Stats:
        planner_pool.give_back(self._planner)
        return Stats(self._method[1], *self._counts, seconds, self._poses)

    def _counted(self, outcome: int) -> int:
        method, voxels, portals, chunks, sight_lines = self._planner.counts()
        if outcome == _REACHED or (voxels, portals) != self._counts[:2]:
            self._method = max(self._method, _METHOD_NAMES[method])
        self._counts = voxels, portals, chunks, sight_lines
        return outcome


def run(steps: Steps[_Result], stop: CancelFlag | None = None) -> _Result | None:
    """Runs the steps to their end, or until `stop` is requested."""
    try:
        planner = next(steps)
        while stop is None or not stop.is_requested:
            if (outcome := planner.advance(planner_pool.SLICE)) != planner_pool.PENDING:
                planner = steps.send(outcome)
    except StopIteration as finish:
        result: _Result = finish.value
        return result
    return None


def joined(parts: Sequence[Floats]) -> Path:
    """Joins parts into one path, without a point that only repeats the one before it. It keeps both its ends."""
    points = np.concatenate(parts)
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    is_new = np.concatenate([[True], (points[1:] != points[:-1]).any(axis=1)])
    return Path(points[is_new] if is_new[1:].any() else points[[0, -1]], float(steps.sum()))
