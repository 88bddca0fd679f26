"""Prints each speed target beside what its asv benchmark measures now."""

from __future__ import annotations

import argparse
import math
import operator
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from .benchmarks import (
    building,
    clouds,
    covering,
    deriving,
    flows,
    hovering,
    importing,
    inspections,
    live,
    looking,
    mesh_files,
    missions,
    queries,
    rules,
    scaling,
    searching,
    text_files,
    touring,
    warframe,
    windows,
    wings,
)
from .peers.table import machine

RELATIONS = {"at least": operator.ge, "over": operator.gt, "at most": operator.le, "under": operator.lt}


class Target(NamedTuple):
    work: str
    suite: type
    track: str
    relation: str | None  # None for a figure that is only shown
    limit: float
    params: tuple[Any, ...] = ()


def _building() -> Iterator[Target]:
    open3d = (building.BesideOpen3D, "whole_build_against_its_voxelization")
    yield Target("Build city() against Open3D", *open3d, "at least", 20, ("city",))
    yield Target("Build city(): the process", scaling.Memory, "process_for_city", "under", 200)
    yield Target("Build city(): nbytes", building.Whole, "nbytes", "under", 48e6, ("city",))
    yield Target("Build 2 million triangles against Open3D", *open3d, "at least", 10, ("hills",))
    for voxels in building.BesideEdt.params:
        yield Target(f"A tier of {voxels} against edt", building.BesideEdt, "further_tier", "at least", 50, (voxels,))
    yield Target("A second core on city(2048)", scaling.SecondCore, "build", "at least", 1.7)
    yield Target("Ten times the area: time", scaling.TenTimesTheArea, "time", "at most", 12)
    yield Target("Ten times the area: peak memory", scaling.Memory, "growth_at_ten_times_the_area", "at most", 12)
    yield Target("Ten times the area: nbytes", scaling.Memory, "nbytes_at_ten_times_the_area", "at most", 12)
    large = clouds.HundredMillionPoints
    yield Target("100 million points of LAZ: the process", large, "peak_from_python", "under", 1000)
    yield Target("100 million points of LAZ: the command", large, "peak_from_the_command_line", "under", 1000)
    yield Target("One LAZ tile of twelve", clouds.OneTileOfTwelve, "time", "at most", 1.5)


def _reading_meshes() -> Iterator[Target]:
    for suffix in mesh_files.Read.params:
        work, (peer, limit) = f"Read {suffix.upper()}", ("tinyobjloader", 1) if suffix == "obj" else ("trimesh", 1.5)
        yield Target(f"{work} against {peer}", mesh_files.Read, "time", "at most", limit, (suffix,))
        yield Target(f"{work}: peak memory", mesh_files.Read, "peak_memory", "at most", 2.5, (suffix,))


def _reading_rasters() -> Iterator[Target]:
    for track in ("time", "memory"):
        for kind in windows.WholeRaster.params:
            work = f"A whole GeoTIFF against rasterio, compression {kind}: {track}"
            yield Target(work, windows.WholeRaster, track, "at most", 2, (kind,))
        for file in windows.SITES:
            yield Target(f"A site in {file} against its window: {track}", windows.Site, track, "at most", 2, (file,))
    yield Target("One raster tile of twelve against it alone", windows.OneTileOfTwelve, "time", "at most", 1.5)


def _deriving() -> Iterator[Target]:
    for flight in deriving.FLIGHTS:
        work, suite = f"A first flight {flight}", deriving.FirstQuery
        yield Target(work, suite, "time", "at most", 0.1, (flight,))
        yield Target(f"{work}: ten times the area", suite, "ten_times_the_area", "at most", 1.5, (flight,))
        yield Target(f"{work}: its tiles there", suite, "memory_at_ten_times_the_area", "under", 20, (flight,))
        yield Target(f"{work}: after a far edit", suite, "after_a_far_edit", "at most", 3, (flight,))
    yield Target("A goal shut in by 100 fences, repeated", deriving.FencedIn, "repeated", "at most", 30)
    yield Target("A goal shut in by 100 fences, at first", deriving.FencedIn, "first", "at most", 30)


def _using() -> Iterator[Target]:
    for name in warframe.MAPS:
        for track, limit in (("time", 1), ("99th_percentile", 1.5), ("length", 0)):
            work = f"Warframe {name}: {track.replace('_', ' ')}"
            yield Target(work, warframe.BesideYardstick, track, "at most", limit, (name,))
    maze = ("maze", "auto")
    yield Target("maze() against direct search", searching.Scenes, "speed_against_direct", "at least", 80, maze)
    yield Target("maze() against the listed lengths", searching.Scenes, "length", "at most", 0.5, maze)
    for seed in searching.OtherMazes.params:
        work, other = f"maze(seed={seed})", searching.OtherMazes
        yield Target(f"{work} against direct search", other, "speed_against_direct", "at least", 80, (seed,))
        yield Target(f"{work} against its lengths", other, "length", "at most", 0.5, (seed,))
    yield Target("A distance field against scipy", looking.DistanceField, "against_scipy", "over", 1)
    yield Target("Sight of surfaces against raycast", looking.Visible, "against_raycast", None, 0)
    yield Target("Round the 2 km wall", searching.OpenAir, "time", "at most", 30)
    for name in ("a soft band", "a preferred clearance", "some cheap zones too", "a cost field"):
        yield Target(f"Soft costs, {name}: time", rules.Rules, "time", "at most", 5, (name,))
        yield Target(f"Soft costs, {name}: cost", rules.Rules, "cost_against_direct", "at most", 3, (name,))
    yield Target("A trajectory against OMPL RRTConnect", hovering.BesideOmpl, "speed_against_rrt_connect", "over", 1)
    yield Target("Its length against OMPL BIT*", hovering.BesideOmpl, "length_against_bit_star", "under", 1)
    for sea, layers in product(*flows.Tide.params):
        work, tide = f"10 km in a tide, {sea}, layers {layers}", (sea, layers)
        yield Target(f"{work}: against still water", flows.Tide, "time", "at most", 20, tide)
        yield Target(f"{work}: 24 departures against one", flows.Tide, "24_departures", "at most", 10, tide)
    for track, limit in (("time", 20), ("24_departures", 10)):
        work = f"10 km in a tide with a soft zone: {track.replace('_', ' ')}"
        yield Target(work, flows.TideWithZone, track, "at most", limit, ("open", 1))
    yield Target("A fixed wing over Davos: 200 pairs", wings.OpenDavos, "solved", "at least", 200)
    yield Target("A fixed wing over Davos: the slowest", wings.OpenDavos, "slowest", "at most", 0.5)
    for vehicle, failsafe in product(*missions.FiveKilometres.params):
        proving = missions.FiveKilometres, "simulating_and_proving", "under", 10
        yield Target(f"Proving 5 km against planning: {vehicle}, {failsafe}", *proving, (vehicle, failsafe))
    for mode in covering.BesideFlightplan.params:
        beside = covering.BesideFlightplan, "time", "at most", 1
        yield Target(f"A survey, from the terrain's file, against drone-flightplan's {mode}", *beside, (mode,))
    yield Target("A survey of ten times the area", covering.TenTimesTheArea, "time", "at most", 12)
    for track, limit in (("length", 0.75), ("flight_time", 0.9), ("time", 8), ("time_at_ten_times_the_surface", 15)):
        yield Target(f"A video of Pipe: {track.replace('_', ' ')}", inspections.Video, track, "at most", limit)
    yield Target("A video of ten Pipes", inspections.Video, "process_at_ten_times_the_surface", "under", 1000)
    for count, (track, limit) in product(touring.BesideFastTsp.params, (("length", 1.02), ("time", 1))):
        work = f"A tour of {count:,} points against fast-tsp: {track}"
        yield Target(work, touring.BesideFastTsp, track, "at most", limit, (count,))
    for edit in live.ManyEdits.params:
        yield Target(f"The 1,000th edit of one chunk: {edit}", live.ManyEdits, "the_1000th", "at most", 1.5, (edit,))
    yield Target("is_free on a million points", queries.BesideNumPy, "is_free", "at most", 5)
    for name in text_files.FILES:
        yield Target(f"Reading {name} against loadtxt", text_files.BesideLoadtxt, "time", "at most", 2, (name,))
    alone, used = importing.USES
    yield Target("import navkit", importing.Import, "time", "at most", 2, (alone,))
    yield Target("import navkit, build and plan", importing.Import, "time", None, math.nan, (used,))


@cache
def _cached_arguments(suite: type) -> tuple[Any, ...]:
    return (suite().setup_cache(),) if hasattr(suite, "setup_cache") else ()


def measure(target: Target) -> float:
    """Calls the benchmark as asv does."""
    suite, arguments = target.suite(), (*_cached_arguments(target.suite), *target.params)
    if hasattr(suite, "setup"):
        suite.setup(*arguments)
    value = getattr(suite, f"track_{target.track}")(*arguments)
    if hasattr(suite, "teardown"):
        suite.teardown(*arguments)
    return value


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _verdict(target: Target, value: float) -> str:
    if target.relation is None:
        return ""
    return "yes" if RELATIONS[target.relation](value, target.limit) else "**no**"


def line(target: Target) -> str:
    goal = f"{target.relation} {_figure(target.limit)}" if target.relation else "none"
    try:
        value = measure(target)
    except NotImplementedError as reason:
        return f"| {target.work} | Not run: {reason} | {goal} | |"
    unit = getattr(target.suite, f"track_{target.track}").unit
    return f"| {target.work} | {_figure(value)} {unit} | {goal} | {_verdict(target, value)} |"


def main() -> None:
    parser = argparse.ArgumentParser("python -m asv_bench.targets", description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="only the rows with one of these, such as tier or maze")
    words = parser.parse_args().words
    chosen = [
        row
        for row in (*_reading_meshes(), *_reading_rasters(), *_building(), *_deriving(), *_using())
        if any(word.lower() in row.work.lower() for word in words)
    ]
    if not chosen:
        parser.error(f"no row has {' or '.join(words)}")
    print(f"{machine()}\n\n| Work | Measured | Target | Met |\n|---|---|---|---|")
    for target in chosen:
        print(line(target), flush=True)


if __name__ == "__main__":
    main()
