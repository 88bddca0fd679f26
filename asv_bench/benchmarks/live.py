"""Saving, loading and changing a large world, beside building it."""

from __future__ import annotations

import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np

import navkit as nk

from .common import build, scene, seconds, unit


class File:
    timeout = 300

    def setup_cache(self) -> dict[str, float]:
        query = scene("city2048").queries[0]
        began = perf_counter()
        volume = build("city2048")
        whole = perf_counter() - began
        with tempfile.TemporaryDirectory() as folder:
            nk.save(volume, file := Path(folder) / "city.nav")
            first = seconds(lambda: nk.plan(nk.load(file), *query))
            return {"size": file.stat().st_size / volume.nbytes, "first": first / whole}

    @unit("times nbytes")
    def track_size(self, results: dict[str, float]) -> float:
        return results["size"]

    @unit("times a build")
    def track_loading_and_a_query(self, results: dict[str, float]) -> float:
        return results["first"]


class Edits:
    timeout = 300

    @unit("times a build")
    def track_adding_a_box(self) -> float:
        """The mean over seeded places, and over a corner where four chunks meet if the world has one."""
        bounds = np.array(scene("city2048").bounds)
        began = perf_counter()
        volume = build("city2048")
        whole = perf_counter() - began
        navigator = nk.Navigator(volume)
        lows = [*np.random.default_rng(0).uniform(bounds[0], bounds[1] - 5, (9, 3)), np.array([125.5, 125.5, 20])]

        def add(low: np.ndarray) -> None:
            navigator.add_obstacle(nk.Box(low, low + 5))
            navigator.update()

        return float(np.mean([seconds(lambda low=low: add(low)) for low in lows])) / whole
