"""The way to one goal from everywhere, for many agents at once."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from navkit._core.search.search import FlowFieldSearch, Outcome
from navkit._utils.validate import Floats, Triple
from navkit.errors import InputError
from navkit.geometry.places import Places
from navkit.motion import Domain
from navkit.planning.api import request_for
from navkit.planning.arguments import Place
from navkit.planning.explain.failures import explain
from navkit.planning.request import Request
from navkit.planning.tour.snapping import snapped_places
from navkit.rules import Rule
from navkit.volume import Volume, planner_pool
from navkit.volume.volume import reads_pages

_FINEST_SHARE = 1 / 128  # of the volume's longest side: the smallest cell that costs are followed by
_SPAN_SHARE = 1 / 4
_AT_LINK = 0.5  # voxels from a link's start, within which the direction is the link's


class Guidance(NamedTuple):
    """What a `FlowField` answers for points of shape (..., 3).

    Attributes:
        direction: Unit vectors of the same shape. Zero at the goal, and where there is no way.
        cost: What is left to the goal, shape (...). Infinite where the point is blocked or cut off.

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=5)
        >>> direction, cost = nk.flow_field(volume, (5, 5, 5)).sample((5, 5, 1))
        >>> direction.round(1).tolist()
        [0.0, 0.0, 1.0]
    """

    direction: Floats
    cost: Floats


class FlowField:
    """The way to one goal from everywhere, made by `flow_field`.

    It searches outward from the goal only as far as it is sampled. Threads can share it.

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=5)
        >>> field = nk.flow_field(volume, (5, 5, 5))
        >>> field.sample([(5, 5, 1), (0, 0, 0)]).cost.round(1).tolist()
        [4.0, inf]
    """

    def __init__(self, request: Request) -> None:
        self._request, self._lock = request, threading.Lock()
        self.goal: Triple = request.places[0]
        self._shortcuts = request.rulebook.shortcuts
        self._targets = [self.goal, *(shortcut.start for shortcut in self._shortcuts)]
        self._searches: dict[int, FlowFieldSearch] = {}  # by target
        self._to_go = self._costs_to_go()

    def sample(self, points: Places) -> Guidance:
        """Gives the direction and the cost to go at world points of shape (..., 3).

        Each direction is that of a clear straight leg. The leg may be short, so step by a fraction of a voxel.
        """
        (given,) = self._request.volume.internal.points(points=points)
        rows = np.ascontiguousarray(given).reshape(-1, 3)
        best = self._toward(0, rows)
        for target, shortcut in enumerate(self._shortcuts, 1):
            if self._to_go[target] < math.inf:
                answers = self._toward(target, rows)
                answers[:, 3] += self._to_go[target]
                is_there = np.linalg.norm(rows - shortcut.start, axis=1) < _AT_LINK * self._request.volume.voxel_size
                answers[is_there, :3] = np.subtract(shortcut.end, shortcut.start) / math.dist(*shortcut[:2])
                best = np.where(answers[:, 3:] < best[:, 3:], answers, best)
        self._request.volume.internal.raise_if_unread()
        return Guidance(best[:, :3].reshape(given.shape), best[:, 3].reshape(given.shape[:-1]))

    def __repr__(self) -> str:
        return f"FlowField(to {self.goal})"

    def _toward(self, target: int, points: Floats) -> Floats:
        """Returns rows of a direction and a cost, by flight alone."""
        volume, space = self._request.volume, self._request.space
        wanted = volume.is_free(points, space.radius)
        if space.graph is not None:
            wanted &= volume.connected(points, self._targets[target], space.radius)
        answers, done = np.empty((len(points), 4)), 0
        while done < len(points):
            with self._lock:
                search = self._searches[target] = self._searches.get(target) or self._new_search(target)
                try:
                    done += search.sample(points[done:], wanted[done:], answers[done:], planner_pool.SLICE)
                except MemoryError:  # it stopped halfway through a step, so the next call starts afresh
                    del self._searches[target]
                    raise
        return answers

    def _new_search(self, target: int) -> FlowFieldSearch:
        request = self._request
        side, costs = max(request.volume.shape), request.rulebook.costs
        return FlowFieldSearch(
            request.space.tier, costs, self._targets[target], side * _SPAN_SHARE, side * _FINEST_SHARE
        )

    def _costs_to_go(self) -> Floats:
        """Returns the cost from each target to the goal, taking its link."""
        to_go = np.array([0, *[math.inf] * len(self._shortcuts)])
        ends, link_costs = np.array([link.end for link in self._shortcuts]), [link.cost for link in self._shortcuts]
        if self._shortcuts:
            flights = np.array([self._toward(target, ends)[:, 3] for target in range(len(to_go))])
            for _ in self._shortcuts:
                to_go[1:] = link_costs + (flights + to_go[:, None]).min(axis=0)
        return to_go


@reads_pages
def flow_field(
    volume: Volume,
    goal: Place,
    *,
    radius: float | None = None,
    spare: float | None = None,
    rules: Rule | Iterable[Rule] = (),
    domain: Domain | None = None,
    snap: float = 0,
) -> FlowField:
    """Leads any number of agents to `goal`. The arguments are those of `plan`.

    Its paths are not pulled taut, so among doors or uneven costs they cost up to a fifth more than routes. Where costs
    jump from voxel to voxel, an agent can dither at the border. It takes no `Flow` or `Tether`.

    Raises:
        InputError: An argument cannot be used, or the goal is not free.

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=5)
        >>> nk.flow_field(volume, (5, 5, 5))
        FlowField(to (5.0, 5.0, 5.0))
    """
    request = request_for(volume, goal, goal, None, radius=radius, spare=spare, rules=rules, snap=snap, domain=domain)
    if request.rulebook.tethers:
        raise InputError("a flow field cannot keep to a Tether, whose length left depends on each agent's start")
    place = snapped_places(request)[0][0]
    if not request.volume.is_free(place, request.space.radius):
        is_inside = ((volume.bounds[0] <= place) & (place <= volume.bounds[1])).all()
        outcome = Outcome.GOAL_BLOCKED if is_inside else Outcome.GOAL_OUTSIDE
        raise InputError(explain(request, outcome, ("goal", place), ("goal", place)).message)
    return FlowField(request._replace(places=[place]))
