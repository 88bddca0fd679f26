"""A walker in a yard of pillars, and in Recast's test levels."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

import navkit as nk

from .common import DATA, SMALL, lengths, plan_all, seconds, skip_unless, unit

WALKER = nk.Walker(radius=0.6, height=2, max_slope_deg=45, max_step=0.9)
VOXEL_SIZE = 0.2


def pillars() -> tuple[nk.Volume, np.ndarray]:
    """A square yard with a pillar every 5 m, crossed from side to side."""
    rng, side = np.random.default_rng(0), 20 if SMALL else 100
    corners = [(x + rng.random(), y + rng.random(), 0) for x in range(4, side - 4, 5) for y in range(2, side - 4, 5)]
    shapes = [nk.Box((0, 0, -1), (side, side, 0)), *(nk.Box(low, np.add(low, (2, 2, 3))) for low in corners)]
    queries = np.array([[(2, a, 0), (side - 2, b, 0)] for a, b in rng.uniform(2, side - 2, (3 if SMALL else 20, 2))])
    return nk.build(shapes, voxel_size=VOXEL_SIZE, workers=1, progress=False), queries


def level(name: str) -> nk.Volume:
    path = DATA / "meshes" / f"{name}.obj"
    skip_unless(path.exists() and not SMALL, f"needs {path.name}")
    return nk.build(nk.read(path, up="y"), voxel_size=VOXEL_SIZE, workers=1, progress=False)


def nav_test() -> tuple[nk.Volume, np.ndarray]:
    volume, lines = level("nav_test"), (DATA / "meshes" / "nav_mesh_test.txt").read_text().splitlines()
    y_up = np.array([line.split()[1:7] for line in lines if line.startswith("pf")], float).reshape(-1, 2, 3)
    return volume, y_up[..., [0, 2, 1]] * (1, -1, 1)


def dungeon() -> tuple[nk.Volume, np.ndarray]:
    """From the lowest level to two others."""
    return level("dungeon"), np.array([[(-11.9, -1.4, 0), goal] for goal in ((45.8, -3, 10), (16.3, 86.5, 15))])


WORLDS = {"pillars": pillars, "nav_test": nav_test, "dungeon": dungeon}


class Walking:
    params: ClassVar = list(WORLDS)
    param_names: ClassVar = ["world"]

    def setup(self, name: str) -> None:
        self.volume, self.queries = WORLDS[name]()

    def plan(self) -> list[nk.Route]:
        return plan_all(self.volume, self.queries, vehicle=WALKER, snap=1)

    @unit("ms a query")
    def track_time(self, name: str) -> float:
        return 1000 * min(seconds(self.plan) for _ in range(1 if SMALL else 5)) / len(self.queries)

    @unit("m")
    def track_length(self, name: str) -> float:
        return float(lengths(self.plan()).mean())
