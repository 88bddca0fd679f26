"""A request with no options, straight to the planner: checking options would take longer than a short search."""

from __future__ import annotations

import weakref
from time import perf_counter

import numpy as np

from navkit._core.search.search import Outcome
from navkit._utils import validate
from navkit.planning.pathfinder import METHOD_NAMES
from navkit.planning.request import DEFAULT_HEURISTIC_SCALE, METHODS, Place
from navkit.planning.route import Basis, Route, Stats, Status
from navkit.planning.solve import found_message
from navkit.vehicles.hover.trajectory import Stop
from navkit.volume import Volume, planner_pool

_AUTO, _REACHED, _SUCCESS = METHODS["auto"], int(Outcome.REACHED), Status.SUCCESS
_PLAIN = frozenset((tuple, list, np.ndarray))


def bare_route(volume: Volume, start: Place, goal: Place | None, began: float) -> Route | None:
    """What `solve` would return, if that is a success. A failure needs no search, so little is lost in trying."""
    if type(volume) is not Volume or volume.internal.water or type(start) not in _PLAIN or type(goal) not in _PLAIN:
        return None
    radius, tier, graph = volume.internal.spaces[0]
    if graph is None:
        return None
    places, planner = (validate.point(start, "start"), validate.point(goal, "goal")), planner_pool.borrow()
    try:
        planner.open(tier, graph, None, DEFAULT_HEURISTIC_SCALE, planner_pool.NO_LIMIT, False)
        planner.begin(*places, _AUTO)
        if planner_pool.run(planner) != _REACHED:
            return None
        (points, length), counts = planner.world_path(), planner.counts()
    finally:
        planner_pool.give_back(planner)
        volume.internal.raise_if_unread()
    points.setflags(write=False)
    fields = {
        "status": _SUCCESS,
        "message": f"{found_message(length, '', radius)}.",
        "points": points,
        "length": length,
        "cost": length,
        "radius": radius,
        "spare": 0.0,
        "crs": volume.internal.crs,
        "places": places,
        "_stops": (Stop(places[0]), Stop(places[1])),
        "_basis": Basis(weakref.ref(volume)),
        "stats": tuple.__new__(Stats, (METHOD_NAMES[counts[0]][1], *counts[1:], perf_counter() - began, 0)),
    }
    route = object.__new__(Route)  # a frozen dataclass would set each field by a call
    object.__setattr__(route, "__dict__", fields)
    return route
