"""Queries of `city()`, ten thousand at a time."""

from __future__ import annotations

import numpy as np

from .common import build


class Queries:
    def setup(self) -> None:
        self.volume = build("city")
        rng = np.random.default_rng(0)
        self.a = rng.uniform(*self.volume.bounds, (10_000, 3))
        self.b = np.clip(self.a + rng.normal(0, 10, self.a.shape), *self.volume.bounds)

    def time_is_free(self) -> None:
        self.volume.is_free(self.a)

    def time_segment_free(self) -> None:
        self.volume.segment_free(self.a, self.b)

    def time_capsule_free(self) -> None:
        self.volume.segment_free(self.a, self.b, spare=0.5)

    def time_raycast(self) -> None:
        self.volume.raycast(self.a, self.b - self.a)

    def time_nearest_free(self) -> None:
        self.volume.nearest_free(self.a)

    def time_connected(self) -> None:
        self.volume.connected(self.a, self.b)
