"""What a route would cost, from the abstract graph alone."""

from __future__ import annotations

import math
from typing import Any

from navkit._checks import Floats
from navkit._core.planner import Method, Outcome
from navkit.geometry.places import Places
from navkit.planning.request import DEFAULT_HEURISTIC_SCALE, checked_volume
from navkit.volume import Volume, workspaces
from navkit.volume.batches import in_batches, point_arrays


def estimate_cost(volume: Volume, start: Places, goal: Places, *, radius: float | None = None) -> Any:
    """Roughly the cost of the route that `plan` would find, without searching voxels; infinity where there is none.

    It is the length of a way from portal to portal that runs straight within each cluster. So it is never below the
    straight distance, but may be above or below the route's cost. The ends have shape (3,) or (..., 3), and broadcast.

    Raises:
        InputError: An argument cannot be used, no tier fits, or the volume has no links.
    """
    graph = checked_volume(volume)._graph(radius, "estimate_cost")
    ends = point_arrays(volume.crs, start=start, goal=goal)

    def estimate_each(starts: Floats, goals: Floats, costs: Floats) -> None:
        planner = workspaces.borrow()
        for i, (a, b) in enumerate(zip(starts.tolist(), goals.tolist(), strict=True)):
            planner.begin(graph.tier, graph, a, b, Method.ESTIMATE, DEFAULT_HEURISTIC_SCALE, workspaces.NO_LIMIT)
            costs[i] = planner.world_path()[1] if workspaces.run(planner) == Outcome.REACHED else math.inf
        workspaces.give_back(planner)

    costs = in_batches(estimate_each, ends, float, 2**10)
    return costs if costs.ndim else costs.item()
