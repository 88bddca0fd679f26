"""The worlds that benchmarks share, and how they are timed."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

import navkit as nk
from navkit import scenes

SMALL = os.environ.get("NAVKIT_BENCH_SMALL") == "1"  # to see that the benchmarks run; its figures mean nothing
DATA = Path(os.environ.get("NAVKIT_DATA", Path(__file__).resolve().parents[3] / "shared" / "data"))
_Benchmark = TypeVar("_Benchmark")


def skip_unless(condition: object, reason: str) -> None:
    """For `setup`, where asv takes this error as a skip."""
    if not condition:
        raise NotImplementedError(reason)


def unit(name: str) -> Callable[[_Benchmark], _Benchmark]:
    def with_unit(benchmark: Any) -> Any:
        benchmark.unit = name
        return benchmark

    return with_unit


@cache
def scene(name: str) -> scenes.Scene:
    if name == "maze":
        return scenes.maze((6, 6, 2), queries=3) if SMALL else scenes.maze()
    return scenes.city(128, queries=3) if SMALL else scenes.city({"city": 512, "city2048": 2048}[name])


def build(name: str, **options: Any) -> nk.Volume:
    return nk.build(scene(name).mesh, bounds=scene(name).bounds, workers=1, progress=False, **options)


def seconds(work: Callable[[], object]) -> float:
    began = perf_counter()
    work()
    return perf_counter() - began


def median_ratio(above: Callable[[], float], below: Callable[[], float], rounds: int = 5) -> float:
    """Of two functions that return their time: the median over rounds, in each of which both run."""
    return float(np.median([above() / below() for _ in range(1 if SMALL else rounds)]))


def plan_all(volume: nk.Volume, queries: np.ndarray, **options: Any) -> list[nk.Route]:
    routes = [nk.plan(volume, start, goal, **options) for start, goal in queries]
    assert all(route.ok for route in routes)
    return routes


def lengths(routes: list[nk.Route]) -> np.ndarray:
    return np.array([route.length for route in routes])
