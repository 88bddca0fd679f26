"""The searches of one request, as generators: each yields a planner to be run, and is sent its outcome.

So `plan` and `Search` share all that follows from a request, and differ only in how they run a planner.
"""

from __future__ import annotations

from collections.abc import Generator, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from navkit._checks import Floats, Triple
from navkit._core.planner import Method, Outcome, Planner
from navkit.planning.request import Request
from navkit.planning.route import Stats
from navkit.volume import workspaces

_Result = TypeVar("_Result")
Job: TypeAlias = Generator[Planner, int, _Result]

_REACHED = int(Outcome.REACHED)
_METHODS = {  # a request of several searches reports the last of these that it used
    int(Method.STRAIGHT): (1, "straight"),
    int(Method.AUTO): (2, "direct"),
    int(Method.DIRECT): (2, "direct"),
    int(Method.CORRIDOR): (3, "corridor"),
    int(Method.HIERARCHICAL): (4, "hierarchical"),
}


class Path(NamedTuple):
    points: Floats
    length: float


class Pathfinder:
    """Finds paths within the request's one limit of expansions, and counts the work."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._planner = workspaces.borrow()
        self._method = (0, "none")
        self._counts = (0, 0, 0)
        self._is_first = True

    def between(self, start: Triple, goal: Triple) -> Job[Path | int]:
        """A path, or else the `Outcome` that says why there is none."""
        request, planner = self._request, self._planner
        _, tier, graph = request.space
        planner.begin(
            tier, graph, start, goal, request.method, request.heuristic_scale, request.max_expansions, self._is_first
        )
        outcome = yield planner
        method, voxels, portals, chunks = planner.counts()
        if outcome == _REACHED or (voxels, portals) != self._counts[:2]:
            self._method = max(self._method, _METHODS[method])
        self._counts, self._is_first = (voxels, portals, chunks), False
        return Path(*planner.world_path()) if outcome == _REACHED else outcome

    def close(self, seconds: float) -> Stats:
        workspaces.give_back(self._planner)
        return Stats(self._method[1], *self._counts, seconds)


def joined(parts: Sequence[Floats]) -> Path:
    """One path, without a point that only repeats the one before it. It keeps both its ends."""
    points = np.concatenate(parts)
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    is_new = np.concatenate([[True], (points[1:] != points[:-1]).any(axis=1)])
    return Path(points[is_new] if is_new[1:].any() else points[[0, -1]], float(steps.sum()))
