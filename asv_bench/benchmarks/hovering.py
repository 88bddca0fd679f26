"""Trajectories for the default `Hover`."""

from __future__ import annotations

import math
from importlib.util import find_spec
from typing import ClassVar

import numpy as np
from scipy.optimize import brentq

import navkit as nk

from .common import build, median_ratio, plan_all, scene, seconds, skip_unless, unit

HOVER = nk.Hover()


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
        self.routes = plan_all(self.volume, self.queries, vehicle=HOVER)

    def time_all_queries(self, name: str) -> None:
        plan_all(self.volume, self.queries, vehicle=HOVER)

    def time_sampling_at_100_hertz(self, name: str) -> None:
        self.routes[0].trajectory.sample(np.arange(0, self.routes[0].trajectory.duration, 0.01))

    @unit("times a straight flight")
    def track_flight_time(self, name: str) -> float:
        return float(np.mean([route.trajectory.duration / rest_to_rest(route.length) for route in self.routes]))

    @unit("times stopping at each corner")
    def track_against_stopping(self, name: str) -> float:
        stopping = [sum(rest_to_rest(leg.length) for leg in route.legs) for route in self.routes]
        return float(np.mean(np.divide([route.trajectory.duration for route in self.routes], stopping)))


class BesideToppra:
    """navkit's time is all that a vehicle adds to planning in `city()`, headings included."""

    params: ClassVar = ["its own", "100 points"]
    param_names: ClassVar = ["toppra's grid"]

    def setup(self, grid: str) -> None:
        skip_unless(find_spec("toppra"), "needs navkit[peers]")
        self.volume, self.queries = build("city"), scene("city").queries
        self.paths = [route.points for route in plan_all(self.volume, self.queries)]

    def own_seconds(self) -> float:
        flown = seconds(lambda: [r.trajectory.sample(0) for r in plan_all(self.volume, self.queries, vehicle=HOVER)])
        return flown - seconds(lambda: plan_all(self.volume, self.queries))

    def toppra_seconds(self, grid: str) -> float:
        import toppra

        box = np.array([[-1.0, 1.0]] * 3)
        limits = [
            toppra.constraint.JointVelocityConstraint(box * HOVER.max_speed),
            toppra.constraint.JointAccelerationConstraint(box * HOVER.max_accel),
        ]

        def retime(points: np.ndarray) -> object:
            along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])
            gridpoints = None if grid == "its own" else np.linspace(0, along[-1], 100)
            spline = toppra.SplineInterpolator(along, points)
            return toppra.algorithm.TOPPRA(limits, spline, gridpoints=gridpoints).compute_trajectory(0, 0)

        return seconds(lambda: [retime(points) for points in self.paths])

    @unit("times toppra")
    def track_time(self, grid: str) -> float:
        return median_ratio(self.own_seconds, lambda: self.toppra_seconds(grid), rounds=3)
