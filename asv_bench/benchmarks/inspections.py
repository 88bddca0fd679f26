"""A video of FC-Planner's Pipe, with its camera and limits and 1.5 m of clearance, and of ten such side by side."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import navkit as nk

from .common import DATA, PRINT_PEAK, SMALL, build, median_ratio, printed_by, seconds, skip_unless, unit

PIPE = DATA / "points" / "fc_pipe.pcd"
RANGE, VOXEL = 11, 0.4
ITS_LENGTH, ITS_SECONDS = 1343.5, 879.7  # of the trajectory in FC-Planner's repository
ITS_COVERAGE = 0.89  # what that sees within 60 degrees of the normal
CAMERA = nk.Camera(fov_deg=(75, 55), pixels=(640, 480), pitch_deg=(-85, 70))
VEHICLE = nk.Hover(0.3, 2, 1, 0.5, max_climb=None, max_descent=None, max_yaw_rate_deg=60)


@contextmanager
def one_core() -> Iterator[None]:
    """`inspect` starts a thread for each core that it may use."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


class Pipes:
    def __init__(self, count: int) -> None:
        xyz = np.array(nk.read(PIPE).xyz)
        xyz = xyz[xyz[:, 0] < np.quantile(xyz[:, 0], 0.02)] if SMALL else xyz
        steps = np.column_stack([*np.divmod(np.arange(count), 2), np.zeros(count)]) * (np.ptp(xyz, axis=0) + RANGE)
        self.cloud = nk.Points((xyz + steps[:, None]).reshape(-1, 3))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", nk.NavkitWarning)  # the margin is wider than the cloud's gaps
            self.volume = nk.build(self.cloud, voxel_size=VOXEL, padding=RANGE + 1, workers=1, progress=False)

    def plan(self) -> nk.CoveragePlan:
        with one_core():
            plan = nk.inspect(
                self.volume,
                self.cloud,
                VEHICLE,
                CAMERA,
                max_range=RANGE,
                coverage=ITS_COVERAGE,
                mode="video",
                spare=1.2,
                progress=False,
            )
        assert plan.ok, plan.message
        return plan


class Video:
    timeout = 900

    def setup(self) -> None:
        skip_unless(PIPE.exists(), "the Pipe cloud is absent")
        skip_unless(hasattr(os, "sched_setaffinity"), "needs Linux")
        self.route = Pipes(1).plan().route

    @unit("times FC-Planner")
    def track_length(self) -> float:
        """Of the curve that is flown."""
        return self.route.trajectory.length / ITS_LENGTH

    @unit("times FC-Planner")
    def track_flight_time(self) -> float:
        return self.route.trajectory.duration / ITS_SECONDS

    @unit("times a build of city()")
    def track_time(self) -> float:
        return median_ratio(lambda: seconds(Pipes(1).plan), lambda: seconds(lambda: build("city")), 3)

    @unit("times one Pipe")
    def track_time_at_ten_times_the_surface(self) -> float:
        return median_ratio(lambda: seconds(Pipes(10).plan), lambda: seconds(Pipes(1).plan), 1)

    @unit("MB")
    def track_process_at_ten_times_the_surface(self) -> float:
        program = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import Pipes; Pipes(10).plan()"
        return printed_by(f"{program}; {PRINT_PEAK}", Path(__file__).parents[__name__.count(".")])[0] / 1e6
