"""A climber across a cube, and from a ship's keel to its deck."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

import navkit as nk

from .common import DATA, SMALL, plan_all, skip_unless, unit

SIDE = 2 if SMALL else 10


class Cube:
    """From the middle of the bottom to the middle of the top, which is twice the side when unfolded."""

    def setup(self) -> None:
        self.volume = nk.build(nk.Box((0, 0, 0), (SIDE,) * 3), voxel_size=0.05, radius_tiers=(0,), padding=0.5)
        self.queries = SIDE * np.array([[(0.5, 0.5, 0), (0.5, 0.5, 1)]])

    def route(self) -> nk.Route:
        return plan_all(self.volume, self.queries, vehicle=nk.Climber(0.1, 0.5))[0]

    def time_across(self) -> None:
        self.route()

    @unit("% longer")
    def track_length_against_geodesic(self) -> float:
        return 100 * (self.route().length / (2 * SIDE) - 1)


class Hull:
    params: ClassVar = [0.2] if SMALL else [0.2, 0.1, 0.05]
    param_names: ClassVar = ["voxel_size"]

    def setup(self, voxel_size: float) -> None:
        file = DATA / "meshes" / "aurora_collision.stl"
        skip_unless(file.exists(), "the ship is absent")
        self.volume = nk.build(file, voxel_size=voxel_size, radius_tiers=(0,), padding=1)
        ends, ways = np.array([(0, 0, -3.2), (0, 12, 17)]), np.array([(0, 0, 1), (0, 0, -1)])
        self.queries = (ends + ways * (self.volume.raycast(ends, ways)[:, None] - 0.2))[None]

    def time_keel_to_deck(self, voxel_size: float) -> None:
        plan_all(self.volume, self.queries, vehicle=nk.Climber(0.2, 0.5))
