"""Planning, trajectories and fixed wings."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

import navkit as nk

from ..benchmarks.adapters import planners, trajectories
from ..benchmarks.adapters.answers import Answer, sample_times
from ..benchmarks.common import build, scene, timed
from ..benchmarks.hovering import HOVER, trajectory_seconds
from ..benchmarks.wings import CITY_WING
from .judging import Tool, compete
from .table import Comparison, city_label

PLANNING_NOTE = (
    "Times are means for a query, without making the map. The peers get navkit's 0.5 m tier as a dense array, with the "
    "buildings filled. OMPL checks every quarter voxel from Python, with one NumPy look-up for a whole motion. "
    "A path is clear if its exact distance from the triangles is at least 0.5 m."
)
TRAJECTORIES_NOTE = (
    "The peers time navkit's waypoints; navkit's time is what a `Hover` adds to planning. The limits are 10 m/s, "
    "4 m/s² and 10 m/s³. navkit holds the norms to them and the peers each axis, and toppra does not limit jerk."
)
WINGS_NOTE = (
    "The wing turns at 20 m and climbs at 15°, and starts and ends along a street. OMPL plans in Owen's space, with a "
    "look-up from Python in the dense array every quarter voxel, and step lengths tuned for this city. "
    "Only navkit limits the rates of roll and pitch."
)


def _path(volume: nk.Volume, ends: np.ndarray) -> Answer:
    took, route = timed(nk.plan, volume, *ends)
    return Answer(took, route.points if route.ok else None)


def _flown(took: float, route: nk.Route) -> Answer:
    if not route.ok:
        return Answer(took)
    duration = route.trajectory.duration
    return Answer(took, route.trajectory.sample(sample_times(duration)).position, duration)


def _curve(volume: nk.Volume, vehicle: nk.Hover | nk.FixedWing, ends: np.ndarray) -> Answer:
    """Without its duration, for which OMPL has no counterpart."""
    return _flown(*timed(partial(nk.plan, spare=0), volume, *ends, vehicle))._replace(duration=math.nan)


def _planning(name: str, count: int, with_dijkstra3d: bool) -> Comparison:
    volume, grid, queries = build(name), planners.DenseGrid(name), scene(name).queries[:count]
    tools = [
        Tool("navkit", "navkit", partial(_path, volume)),
        Tool("OMPL RRTConnect, simplified", "ompl", partial(planners.rrt_connect, grid)),
        Tool("OMPL BIT*, given 1 s", "ompl", partial(planners.bit_star, grid)),
    ]
    if with_dijkstra3d:
        tools.append(Tool("dijkstra3d A*", "dijkstra3d", partial(planners.dijkstra3d_a_star, grid)))
    return Comparison(f"Plan {len(queries)} paths in {city_label(name)}", compete(name, queries, tools))


def planning() -> Iterator[Comparison]:
    yield _planning("city", 20, with_dijkstra3d=False)
    yield _planning("city256", 5, with_dijkstra3d=True)  # it needs most of a minute for a query in `city()`


def hovering() -> Iterator[Comparison]:
    volume, queries = build("city"), scene("city").queries[:20]

    def own(route: nk.Route) -> Answer:
        ends = route.points[[0, -1]]
        took = np.median([trajectory_seconds(volume, ends[None]) for _ in range(5)])  # a difference is noisy
        return _flown(float(took), nk.plan(volume, *ends, HOVER, spare=0))

    tools = [
        Tool("navkit", "navkit", own),
        Tool("toppra", "toppra", lambda route: trajectories.toppra_flight(route.points, HOVER)),
        Tool("toppra, 100 grid points", "toppra", lambda route: trajectories.toppra_flight(route.points, HOVER, 100)),
        Tool("ruckig, stopping at corners", "ruckig", lambda route: trajectories.ruckig_flight(route.points, HOVER)),
    ]
    routes = [nk.plan(volume, *ends) for ends in queries]
    yield Comparison(f"Time {len(routes)} paths in {city_label('city')}", compete("city", routes, tools))


def _along_streets(ends: np.ndarray) -> list[nk.Waypoint]:
    """Owen's states need headings, so both sides get the street that points most nearly from start to goal."""
    heading = 90 * round(math.degrees(math.atan2(*(ends[1] - ends[0])[:2])) / 90) % 360
    return [nk.Waypoint(end, heading_deg=heading) for end in ends]


def wings() -> Iterator[Comparison]:
    volume, grid = build("city"), planners.DenseGrid("city")
    queries = [_along_streets(ends) for ends in scene("city").queries[:10]]
    owen = partial(planners.owen, grid, wing=CITY_WING)
    tools = [
        Tool("navkit", "navkit", partial(_curve, volume, CITY_WING)),
        Tool("OMPL RRTConnect", "ompl", partial(owen, planner="RRTConnect", limit=planners.GIVE_UP)),
        Tool("OMPL RRT*, given 2 s", "ompl", partial(owen, planner="RRTstar", limit=2)),
    ]
    yield Comparison(f"Fly a fixed wing {len(queries)} times in {city_label('city')}", compete("city", queries, tools))
