"""Saving, loading and changing a large world, beside building it."""

from __future__ import annotations

import tempfile
from pathlib import Path
from time import perf_counter, process_time
from typing import ClassVar

import numpy as np

import navkit as nk

from .common import CITIES, PRINT_PEAK, SMALL, build, plan_all, printed_by, scene, seconds, unit

# Each loads the names that it uses first, so that importing counts in neither the time nor the growth.
_STREAMING = f"""
import sys, numpy as np
from navkit import load, plan
queries = np.load(sys.argv[2])
{PRINT_PEAK}
volume = load(sys.argv[1], float(sys.argv[3]))
for query in queries:
    plan(volume, *query)
{PRINT_PEAK}
"""
_BUILDING = f"""
import sys, time
from navkit import build, scenes
city = scenes.city(int(sys.argv[2]), queries=1)
began = time.perf_counter()
build(city.mesh, bounds=city.bounds, path=sys.argv[1], workers=1, progress=False)
print(time.perf_counter() - began)
{PRINT_PEAK}
"""


class Streaming:
    """Loading and ten queries, with `max_bytes` at a tenth of the volume or at all of it."""

    params: ClassVar = [CITIES, [0.1, 1]]
    param_names: ClassVar = ["scene", "share"]

    def setup_cache(self) -> dict[str, int]:
        """Writes into asv's temporary folder. Building here keeps the build out of the peaks."""
        volumes = {name: build(name) for name in CITIES}
        for name, volume in volumes.items():
            nk.save(volume, f"{name}.nav")
        return {name: volume.nbytes for name, volume in volumes.items()}

    def setup(self, nbytes: dict[str, int], name: str, share: float) -> None:
        self.queries = scene(name).queries[:10]

    def time_queries(self, nbytes: dict[str, int], name: str, share: float) -> None:
        plan_all(nk.load(f"{name}.nav", share * nbytes[name]), self.queries)

    def peakmem_queries(self, nbytes: dict[str, int], name: str, share: float) -> None:
        self.time_queries(nbytes, name, share)


class Saving:
    params: ClassVar = CITIES
    param_names: ClassVar = ["scene"]

    def setup(self, name: str) -> None:
        self.volume = build(name)

    def time_save(self, name: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            nk.save(self.volume, Path(folder) / "city.nav")

    def peakmem_save(self, name: str) -> None:
        self.time_save(name)


class File:
    timeout = 300

    def setup_cache(self) -> dict[str, float]:
        queries = scene("city2048").queries
        began = perf_counter()
        volume = build("city2048")
        whole = perf_counter() - began
        with tempfile.TemporaryDirectory() as folder:
            nk.save(volume, file := Path(folder) / "city.nav")
            first = seconds(lambda: nk.plan(nk.load(file), *queries[0]))
            budget = volume.nbytes / 10
            streamed, resident = plan_all(nk.load(file, budget), queries), plan_all(volume, queries)
            assert [route.points.tobytes() for route in streamed] == [route.points.tobytes() for route in resident]
            np.save(listed := Path(folder) / "queries.npy", queries)
            before, after = printed_by(_STREAMING, file, listed, budget)
            return {
                "size": file.stat().st_size / volume.nbytes,
                "first": first / whole,
                "overhead": (after - before - budget) / 1e6,
                "streamed": sum(own.stats.seconds for own in streamed) / sum(own.stats.seconds for own in resident),
            }

    @unit("times nbytes")
    def track_size(self, results: dict[str, float]) -> float:
        return results["size"]

    @unit("times a build")
    def track_loading_and_a_query(self, results: dict[str, float]) -> float:
        return results["first"]

    @unit("MB beyond max_bytes")
    def track_memory_at_a_tenth(self, results: dict[str, float]) -> float:
        return results["overhead"]

    @unit("times as long as in memory")
    def track_queries_at_a_tenth(self, results: dict[str, float]) -> float:
        return results["streamed"]


class BuildingToAFile:
    timeout = 600

    def setup_cache(self) -> list[list[float]]:
        with tempfile.TemporaryDirectory() as folder:
            return [
                printed_by(_BUILDING, Path(folder) / "city.nav", side)
                for side in ((128, 256) if SMALL else (2048, 4096))
            ]

    @unit("MB")
    def track_peak_memory(self, results: list[list[float]]) -> float:
        return results[1][1] / 1e6

    @unit("times as long")
    def track_four_times_the_area(self, results: list[list[float]]) -> float:
        return results[1][0] / results[0][0]


class Editing:
    """A mast is put in the way of a route, and taken away again."""

    params: ClassVar = CITIES
    param_names: ClassVar = ["scene"]

    def setup(self, name: str) -> None:
        self.navigator, self.ends = nk.Navigator(build(name)), scene(name).queries[0]
        flight = self.navigator.plan(*self.ends, nk.Hover(), spare=0).trajectory
        self.mast = nk.Cylinder(flight.sample(flight.duration / 2).position[:2], 2.5, 0, 128)

    def teardown(self, name: str) -> None:
        self.navigator.close()

    def detour(self) -> nk.Route:
        handle = self.navigator.add_obstacle(self.mast)
        route = self.navigator.plan(*self.ends, nk.Hover(), spare=0)
        self.navigator.remove_obstacle(handle)
        self.navigator.update()
        assert route.ok
        return route

    def time_detour(self, name: str) -> None:
        self.detour()

    def peakmem_detour(self, name: str) -> None:
        self.detour()

    @unit("m")
    def track_length(self, name: str) -> float:
        return self.detour().length

    @unit("s")
    def track_flight_time(self, name: str) -> float:
        return self.detour().trajectory.duration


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


class ManyEdits:
    """Boxes of 2 m at seeded places in the first chunk of `city()`, each followed by an update."""

    params: ClassVar = ["add", "move", "remove", "clear"]
    param_names: ClassVar = ["edit"]
    timeout = 300

    @unit("times the 10th")
    def track_the_1000th(self, edit: str) -> float:
        """The median over rounds, in each of which both worlds get the same edit."""
        rng, volume = np.random.default_rng(0), build("city")
        boxes = [nk.Box(low, low + 2) for low in rng.uniform(4, 120, (40 if SMALL else 1030, 3))]
        few, many = nk.Navigator(volume), nk.Navigator(volume)
        for navigator, count in ((few, 9), (many, len(boxes) - 31)):
            for box in boxes[:count]:
                navigator.add_obstacle(box)
            navigator.update()

        def cost(navigator: nk.Navigator, box: nk.Box) -> float:
            handle = 0
            if edit in ("move", "remove"):
                handle = navigator.add_obstacle(boxes[-1] if edit == "move" else box)
                navigator.update()
            began = process_time()
            if edit == "add":
                handle = navigator.add_obstacle(box)
            elif edit == "move":
                navigator.move_obstacle(handle, box)
            elif edit == "remove":
                navigator.remove_obstacle(handle)
            else:
                navigator.clear(box)
            navigator.update()
            took = process_time() - began
            if edit in ("add", "move"):
                navigator.remove_obstacle(handle)
                navigator.update()
            return took

        return float(np.median([cost(many, box) / cost(few, box) for box in boxes[-4 if SMALL else -22 : -1]]))
