"""What a route would cost, from the abstract graph alone."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from navkit._core.search.search import Method, Outcome
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry.places import Places
from navkit.motion import Domain
from navkit.planning.api import request_for
from navkit.planning.arguments import DEFAULT_HEURISTIC_SCALE
from navkit.rules import Rule
from navkit.volume import Volume, planner_pool
from navkit.volume.volume import reads_pages


@reads_pages
def estimate_cost(
    volume: Volume,
    start: Places,
    goal: Places,
    *,
    radius: float | None = None,
    spare: float | None = None,
    rules: Rule | Iterable[Rule] = (),
    domain: Domain | None = None,
) -> Any:
    """Estimates the cost of the route that `plan` would find, without searching voxels; infinity where there is none.

    It is the cost of a way from portal to portal that runs straight within each cluster. So it may be above or below
    the route's. The ends have shape (3,) or (..., 3), and broadcast. The other arguments are those of `plan`.

    On average it is 1% low in `scenes.city()` and 15% low in `scenes.maze()`.

    Raises:
        InputError: An argument cannot be used, no tier fits, a rule is a `Link` or a `Flow`, or there is no hierarchy.

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=5)
        >>> nk.estimate_cost(volume, (-5, 0, 0), [(-5, 3, 4), (0, 0, 0)]).tolist()
        [5.0, inf]
    """
    request = request_for(volume, (0, 0, 0), (0, 0, 0), None, radius=radius, spare=spare, rules=rules, domain=domain)
    rulebook, graph = request.rulebook, request.volume.internal.graph(request.space.radius, "estimate_cost")
    if rulebook.shortcuts:
        raise InputError("estimate_cost cannot follow a Link: use cost_matrix")
    ends = volume.internal.points(start=start, goal=goal)

    def estimate_each(starts: Floats, goals: Floats, costs: Floats) -> None:
        planner = planner_pool.borrow()
        planner.open(graph.tier, graph, rulebook.costs, DEFAULT_HEURISTIC_SCALE, planner_pool.NO_LIMIT, False)
        for i, (a, b) in enumerate(zip(starts.tolist(), goals.tolist(), strict=True)):
            planner.begin(a, b, Method.ESTIMATE)
            is_found = planner_pool.run(planner) == Outcome.REACHED
            costs[i] = request.cost_of(planner.world_path()) if is_found else math.inf
        planner_pool.give_back(planner)

    costs = volume.internal.in_batches(estimate_each, ends, float, 2**10)
    return costs if costs.ndim else costs.item()
