"""Ordering many via points in open air, beside fast-tsp with one second."""

from __future__ import annotations

from functools import cache
from typing import ClassVar

import numpy as np
from scipy.spatial.distance import cdist

import navkit as nk

from .common import SMALL, median_ratio, needs_peer, timed, unit

SECONDS = 0.05 if SMALL else 1.0


@cache
def _open_air() -> nk.Volume:
    return nk.build(nk.Box((0, 0, 0), (512, 512, 2)), bounds=((0, 0, 0), (512, 512, 128)), voxel_size=2, progress=False)


def _by_navkit(points: np.ndarray) -> float:
    route = nk.plan(_open_air(), points[0], None, via=points[1:], order="cheapest", return_to_start=True)
    assert route.ok
    return route.length


def _by_fast_tsp(points: np.ndarray) -> float:
    import fast_tsp

    distances = cdist(points, points)
    distances *= 65_535 / distances.max()  # it takes 16 bits
    tour = points[fast_tsp.find_tour(np.rint(distances, out=distances).astype(np.uint16), SECONDS)]
    return float(np.linalg.norm(tour - np.roll(tour, 1, axis=0), axis=1).sum())


class BesideFastTsp:
    """fast-tsp stops by the clock, so a busy machine makes its tours longer."""

    params: ClassVar = [500, 2000, 5000]
    param_names: ClassVar = ["points"]

    def setup(self, count: int) -> None:
        needs_peer("fast_tsp")
        size = (count // 20 if SMALL else count, 3)
        self.points = np.random.default_rng(count).uniform((10, 10, 20), (500, 500, 100), size)
        for warm_up in (_by_navkit, _by_fast_tsp):
            warm_up(self.points[:15])

    @unit("times as long")
    def track_length(self, count: int) -> float:
        return _by_navkit(self.points) / _by_fast_tsp(self.points)

    @unit("times the time")
    def track_time(self, count: int) -> float:
        return median_ratio(lambda: timed(_by_navkit, self.points)[0], lambda: timed(_by_fast_tsp, self.points)[0], 3)
