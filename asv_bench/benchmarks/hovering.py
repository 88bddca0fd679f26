"""Trajectories for a `Hover` with the limits that its peers have: no margin, and one speed in all directions."""

from __future__ import annotations

import math
from typing import ClassVar

import numpy as np
from scipy.optimize import brentq

import navkit as nk

from .adapters import planners, trajectories
from .common import build, median_ratio, needs_peer, plan_all, scene, seconds, unit

HOVER = nk.Hover(max_climb=None, max_descent=None)


def rest_to_rest(length: float) -> float:
    """The least time for a straight flight."""
    accel, jerk, peak = HOVER.max_accel, HOVER.max_jerk, HOVER.max_speed

    def time_to_reach(speed: float) -> float:
        return speed / accel + accel / jerk if speed > accel**2 / jerk else 2 * math.sqrt(speed / jerk)

    if peak * time_to_reach(peak) > length:
        peak = brentq(lambda speed: speed * time_to_reach(speed) - length, 0, peak)
    return length / peak + time_to_reach(peak)


class Flights:
    params: ClassVar = ["city", "maze"]
    param_names: ClassVar = ["scene"]

    def setup(self, name: str) -> None:
        self.volume, self.queries = build(name), scene(name).queries
        self.routes = plan_all(self.volume, self.queries, vehicle=HOVER, spare=0)

    def time_all_queries(self, name: str) -> None:
        plan_all(self.volume, self.queries, vehicle=HOVER, spare=0)

    def time_sampling_at_100_hertz(self, name: str) -> None:
        self.routes[0].trajectory.sample(np.arange(0, self.routes[0].trajectory.duration, 0.01))

    @unit("times a straight flight")
    def track_flight_time(self, name: str) -> float:
        return float(np.mean([route.trajectory.duration / rest_to_rest(route.length) for route in self.routes]))

    @unit("times stopping at each corner")
    def track_against_stopping(self, name: str) -> float:
        stopping = [sum(rest_to_rest(leg.length) for leg in route.legs) for route in self.routes]
        return float(np.mean(np.divide([route.trajectory.duration for route in self.routes], stopping)))


def trajectory_seconds(volume: nk.Volume, queries: np.ndarray) -> float:
    """All that a vehicle adds to planning, headings included."""
    flown = seconds(lambda: [route.trajectory.sample(0) for route in plan_all(volume, queries, vehicle=HOVER, spare=0)])
    return flown - seconds(lambda: plan_all(volume, queries))


class BesideToppra:
    params: ClassVar = ["its own", "100 points"]
    param_names: ClassVar = ["toppra's grid"]

    def setup(self, grid: str) -> None:
        needs_peer("toppra")
        self.volume, self.queries = build("city"), scene("city").queries
        self.paths = [route.points for route in plan_all(self.volume, self.queries)]

    @unit("times toppra")
    def track_time(self, grid: str) -> float:
        count = None if grid == "its own" else 100
        return median_ratio(
            lambda: trajectory_seconds(self.volume, self.queries),
            lambda: sum(trajectories.toppra_flight(points, HOVER, count).seconds for points in self.paths),
            rounds=3,
        )


class BesideOmpl:
    """In `city()`. navkit gives a timed trajectory, and OMPL a path alone. Neither side's map is timed."""

    def setup(self) -> None:
        needs_peer("ompl")
        self.volume, self.queries, self.grid = build("city"), scene("city").queries, planners.DenseGrid("city")

    @unit("times faster")
    def track_speed_against_rrt_connect(self) -> float:
        """A trajectory works out its headings when it is first sampled, so that counts too."""
        return median_ratio(
            lambda: sum(planners.rrt_connect(self.grid, ends).seconds for ends in self.queries),
            lambda: seconds(
                lambda: [r.trajectory.sample(0) for r in plan_all(self.volume, self.queries, vehicle=HOVER, spare=0)]
            ),
        )

    @unit("times BIT*'s")
    def track_length_against_bit_star(self) -> float:
        """Of the flown curve, over those of the first 20 queries that BIT* solves."""
        queries = self.queries[:20]
        own = [route.trajectory.length for route in plan_all(self.volume, queries, vehicle=HOVER, spare=0)]
        return float(np.nanmean(np.divide(own, [planners.bit_star(self.grid, ends).length for ends in queries])))
