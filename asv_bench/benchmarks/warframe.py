"""Planning on the Moving AI voxel maps of Warframe (Brewer and Sturtevant, 2018), from voxel centre to voxel centre."""

from __future__ import annotations

import os
import subprocess
from typing import ClassVar

import numpy as np

import navkit as nk

from .common import DATA, SMALL, lengths, median_ratio, plan_all, seconds, skip_unless, unit

SCENARIOS = 10 if SMALL else 1000


class _Maps:
    params: ClassVar = ["Simple"] if SMALL else ["A1", "BA1", "Complex", "DC2", "Full1", "Simple"]
    param_names: ClassVar = ["map"]

    def setup(self, name: str) -> None:
        self.map = DATA / "warframe" / f"{name}.3dmap"
        skip_unless(self.map.exists(), "needs the real files")
        self.volume = nk.build(self.map, voxel_size=1, radius_tiers=0)
        rows = np.loadtxt(f"{self.map}.3dscen", skiprows=2, usecols=range(6))
        self.queries = rows[np.arange(SCENARIOS) * len(rows) // SCENARIOS].reshape(-1, 2, 3) + 0.5

    def seconds(self, method: str) -> float:
        return seconds(lambda: plan_all(self.volume, self.queries, method=method))


class Warframe(_Maps):
    def time_all_queries(self, name: str) -> None:
        plan_all(self.volume, self.queries)

    @unit("times direct search")
    def track_auto(self, name: str) -> float:
        return median_ratio(lambda: self.seconds("auto"), lambda: self.seconds("direct"), 9)


class BesideYardstick(_Maps):
    """NAVKIT_YARDSTICK names a program that takes MAP SCENARIOS COUNT, and prints rows of: index, ms, length."""

    def setup(self, name: str) -> None:
        skip_unless(os.environ.get("NAVKIT_YARDSTICK"), "needs NAVKIT_YARDSTICK")
        super().setup(name)

    def yardstick(self) -> np.ndarray:
        command = [os.environ["NAVKIT_YARDSTICK"], self.map, f"{self.map}.3dscen", str(SCENARIOS)]
        return np.loadtxt(subprocess.check_output(command, text=True).splitlines())

    @unit("times the yardstick")
    def track_time(self, name: str) -> float:
        return median_ratio(lambda: self.seconds("auto"), lambda: self.yardstick()[:, 1].sum() / 1000)

    @unit("% longer")
    def track_length(self, name: str) -> float:
        return 100 * float(lengths(plan_all(self.volume, self.queries)).mean() / self.yardstick()[:, 2].mean() - 1)
