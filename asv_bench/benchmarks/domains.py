"""Underwater routes, in still water and in a shear flow, and hybrid routes."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize

import navkit as nk

from .common import SMALL, median_ratio, plan_all, scene, seconds, unit

ROV = nk.Hover(max_speed=1.5, max_accel=1, max_jerk=2, max_climb=None, max_descent=None)


def flooded_city(level: float) -> nk.Volume:
    city = scene("city")
    return nk.build(city.mesh, bounds=city.bounds, water=nk.Water(level), workers=1, progress=False)


class Underwater:
    """`city()`, wholly flooded and dry."""

    def setup(self) -> None:
        self.wet, self.dry, self.queries = flooded_city(200), flooded_city(-10), scene("city").queries
        self.swim()

    def swim(self) -> None:
        plan_all(self.wet, self.queries, vehicle=ROV, spare=0, domain="underwater")

    def time_all_queries(self) -> None:
        self.swim()

    @unit("times the air's")
    def track_time(self) -> float:
        return median_ratio(
            lambda: seconds(self.swim), lambda: seconds(lambda: plan_all(self.dry, self.queries, vehicle=ROV, spare=0))
        )


class Shear:
    """Against a current that is stronger to the north, and turns round to the south."""

    start, goal = (590, 0, -20), (10, 40, -20)

    def setup(self) -> None:
        self.volume = nk.build(nk.Box((0, -200, -41), (600, 200, -40)), water=nk.Water(), voxel_size=2, progress=False)
        east = 1.2 * np.sin(np.arange(-195, 200, 10.0) / 127)
        self.flow = nk.Flow(np.outer(east, (1, 0, 0)).reshape(1, -1, 1, 3), (0, -200, -40), (600, 10, 40))

    def plan(self) -> nk.Route:
        return nk.plan(self.volume, self.start, self.goal, ROV, spare=0, domain="underwater", rules=self.flow)

    def seconds_along(self, offsets: np.ndarray) -> float:
        points = np.linspace(self.start, self.goal, len(offsets) + 2)
        points[1:-1, 1] += offsets
        steps, flow = np.diff(points, axis=0), self.flow.sample((points[1:] + points[:-1]) / 2)[:, 0]
        lengths = np.linalg.norm(steps, axis=1)
        along = flow * steps[:, 0] / lengths
        return float((lengths / (along + np.sqrt(ROV.max_speed**2 - flow**2 + along**2))).sum())

    def time_query(self) -> None:
        self.plan()

    @unit("times the optimum's, which needs no start or stop")
    def track_duration(self) -> float:
        return self.plan().trajectory.duration / minimize(self.seconds_along, np.zeros(10 if SMALL else 60)).fun


class Hybrid:
    """From above the roofs of `city()` into its flooded streets."""

    def setup(self) -> None:
        self.volume = flooded_city(20)
        self.queries = scene("city").queries[:10].copy()
        self.queries[:, 0, 2] = scene("city").bounds[1][2] - 2
        self.queries[:, 1, 2] = 8
        self.queries = self.queries[self.volume.is_free(self.queries[:, 1], 0.5)]
        self.time_all_queries()

    def time_all_queries(self) -> None:
        plan_all(self.volume, self.queries, vehicle=nk.Hybrid(air=nk.Hover(), underwater=ROV, costs={"underwater": 4}))
