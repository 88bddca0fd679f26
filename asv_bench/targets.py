"""Measures the rows of docs/benchmarks.md with the asv benchmarks, and prints them as that page has them."""

from __future__ import annotations

import argparse
import operator
import statistics
import timeit
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from time import process_time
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
from .benchmarks.common import scene
from .peers.table import machine

TIMES = "\N{MULTIPLICATION SIGN}"
RELATIONS = {"≥": operator.ge, ">": operator.gt, "≤": operator.le, "<": operator.lt}


class Figure(NamedTuple):
    suite: type
    method: str
    params: tuple[Any, ...]


class Row(NamedTuple):
    work: str
    figures: list[Figure]
    target: str = ""  # a relation and a limit, as in "≤1.5"
    unit: str = TIMES
    scale: float = 1  # from the benchmark's unit to the row's


def of(suite: type, methods: str, *choices: Sequence[Any]) -> list[Figure]:
    """A figure for each method that is named, with each combination of the parameters."""
    return [Figure(suite, method, params) for method in methods.split() for params in product(*choices)]


def _building() -> Iterator[Row]:
    city, memory, edt = ["city"], scaling.Memory, building.BesideEdt
    open3d = building.BesideOpen3D, "track_whole_build_against_its_voxelization"
    yield Row("Building `city()`", of(building.Whole, "time_build", city), "", " ms", 1e3)
    yield Row("Speed-up over Open3D's voxelization alone", of(*open3d, city), "≥20")
    yield Row("The same for 2 million voxel-sized triangles", of(*open3d, ["hills"]), "≥10")
    yield Row("Peak memory for `city()`", of(memory, "track_process_for_city"), "<200", " MB")
    yield Row("`nbytes` of `city()`", of(building.Whole, "track_nbytes", city), "<48", " MB", 1e-6)
    yield Row("Speed-up over edt: tiers of 1, 2, 4, 8 voxels", of(edt, "track_further_tier", edt.params), "≥50")
    yield Row("Speed-up from a second core", of(scaling.SecondCore, "track_build"), "≥1.7")
    growth = of(memory, "track_growth_at_ten_times_the_area track_nbytes_at_ten_times_the_area")
    yield Row("Tenfold area: time, peak memory, `nbytes`", of(scaling.TenTimesTheArea, "track_time") + growth, "≤12")
    peaks = of(clouds.HundredMillionPoints, "track_peak_from_python track_peak_from_the_command_line")
    yield Row("Peak memory for 100 million LAZ points", peaks, "<1000", " MB")
    edits = of(live.ManyEdits, "track_the_1000th", live.ManyEdits.params)
    yield Row("A chunk's 1,000th edit, against its 10th", edits, "≤1.5")
    yield Row("Loading `city(2048)` and planning, against building", of(live.File, "track_loading_and_a_query"))
    yield Row("Planning with a tenth of it in memory, against all", of(live.File, "track_queries_at_a_tenth"))
    yield Row("`is_free`, against indexing a dense array", of(queries.BesideNumPy, "track_is_free"), "≤5")
    yield Row("Speed-up of `distance_field` over SciPy", of(looking.DistanceField, "track_against_scipy"), ">1")


def _reading() -> Iterator[Row]:
    mesh, raster, both = mesh_files.Read, windows.WholeRaster, "track_time track_memory"
    yield Row("OBJ, against tinyobjloader", of(mesh, "track_time", ["obj"]), "≤1")
    yield Row("PLY, STL, GLB, against trimesh", of(mesh, "track_time", ["ply", "stl", "glb"]), "≤1.5")
    yield Row("Peak memory of those four, against their arrays", of(mesh, "track_peak_memory", mesh.params), "≤2.5")
    yield Row("Plain and deflated GeoTIFF, against rasterio: time, memory", of(raster, both, raster.params), "≤2")
    sites = of(windows.Site, both, windows.SITES)
    yield Row("A site in three large rasters, against cropped files: time, memory", sites, "≤2")
    tiles = of(windows.OneTileOfTwelve, "track_time") + of(clouds.OneTileOfTwelve, "track_time")
    yield Row("One tile among twelve, against alone: raster, LAZ", tiles, "≤1.5")
    texts = of(text_files.BesideLoadtxt, "track_time", list(text_files.FILES))
    yield Row("XYZ, CSV, PTS, Esri grid, against `numpy.loadtxt`", texts, "≤2")
    yield Row("`import navkit`, against `import numpy`", of(importing.Import, "track_time", ["import"]), "≤2")


def _planning() -> Iterator[Row]:
    scenes, others, auto = searching.Scenes, searching.OtherMazes, ["auto"]
    ompl, yardstick, per_query = hovering.BesideOmpl, warframe.BesideYardstick, 1e3 / len(scene("city").queries)
    timed = of(scenes, "time_all_queries", ["city"], auto) + of(hovering.Flights, "time_all_queries", ["city"])
    timed += of(wings.City, "time_all_queries")
    yield Row("A route in `city()`: path, `Hover`, `FixedWing`", timed, "", " ms", per_query)
    yield Row("Speed-up of `Hover` over OMPL's RRTConnect", of(ompl, "track_speed_against_rrt_connect"), ">1")
    yield Row("Length, against OMPL's BIT\\* given 1 s", of(ompl, "track_length_against_bit_star"), "<1")
    for work, method, target, unit in (
        ("Speed-up over direct search in four mazes", "track_speed_against_direct", "≥80", TIMES),
        ("Excess length in those mazes", "track_length", "≤0.5", "%"),
    ):
        yield Row(work, of(scenes, method, ["maze"], auto) + of(others, method, others.params), target, unit)
    yield Row("Six Warframe maps, against C++: mean time", of(yardstick, "track_time", warframe.MAPS), "≤1")
    yield Row("Their 99th percentile", of(yardstick, "track_99th_percentile", warframe.MAPS), "≤1.5")
    yield Row("Their excess length", of(yardstick, "track_length", warframe.MAPS), "≤0", "%")
    yield Row("Round a 2 km wall, against a `city()` path", of(searching.OpenAir, "track_time"), "≤30")
    yield Row("Fixed-wing routes found over Davos, of 200", of(wings.OpenDavos, "track_solved"), "≥200", "")
    yield Row("The slowest, against building Davos", of(wings.OpenDavos, "track_slowest"), "≤0.5")
    tsp = touring.BesideFastTsp
    yield Row("Tours of 500, 2,000, 5,000 points, against fast-tsp: time", of(tsp, "track_time", tsp.params), "≤1")
    yield Row("Their length", of(tsp, "track_length", tsp.params), "≤1.02")


def _rules() -> Iterator[Row]:
    def first(method: str) -> list[Figure]:
        return of(deriving.FirstQuery, method, list(deriving.FLIGHTS))

    yield Row("A first flight under rules, against building `city()`", first("track_time"), "≤0.1")
    yield Row("That flight in a tenfold area: time", first("track_ten_times_the_area"), "≤1.5")
    yield Row("Its added memory", first("track_memory_at_ten_times_the_area"), "<20", " MB")
    yield Row("After a distant edit, against a repeated flight", first("track_after_a_far_edit"), "≤3")
    fenced = of(deriving.FencedIn, "track_first track_repeated")
    yield Row("A goal enclosed by 100 fences, against a path: first, repeated", fenced, "≤30")
    soft = "a soft band", "a preferred clearance", "some cheap zones too", "a cost field"
    yield Row("Soft band, clearance, zones, cost field, against no rules", of(rules.Rules, "track_time", soft), "≤5")
    yield Row("Their excess cost over direct search", of(rules.Rules, "track_cost_against_direct", soft), "≤3", "%")
    tide, zone = flows.Tide, flows.TideWithZone
    yield Row("10 km in four tides, against still water", of(tide, "track_time", *tide.params), "≤20")
    yield Row("24 departure times, against one", of(tide, "track_24_departures", *tide.params), "≤10")
    yield Row("A tide and a soft zone, against still water", of(zone, "track_time", *zone.params), "≤20")
    yield Row("24 departure times with that zone, against one", of(zone, "track_24_departures", *zone.params), "≤10")


def _missions() -> Iterator[Row]:
    five, video, peer = missions.FiveKilometres, inspections.Video, covering.BesideFlightplan
    for work, failsafe in (
        ("Checking 5 km, against planning: city, Davos, plane", "continue"),
        ("The same with the failsafe return", "return"),
    ):
        yield Row(work, of(five, "track_simulating_and_proving", five.params[0], [failsafe]), "<10")
    yield Row("A survey, against drone-flightplan: 57 and 1,382 waypoints", of(peer, "track_time", peer.params), "≤1")
    yield Row("Surveying a tenfold area", of(covering.TenTimesTheArea, "track_time"), "≤12")
    yield Row("Filming Pipe, against FC-Planner: length", of(video, "track_length"), "≤0.75")
    yield Row("Its flight time", of(video, "track_flight_time"), "≤0.9")
    yield Row("Planning Pipe, against building `city()`", of(video, "track_time"), "≤8")
    yield Row("Ten Pipes, against one", of(video, "track_time_at_ten_times_the_surface"), "≤15")
    yield Row("Peak memory for ten Pipes", of(video, "track_process_at_ten_times_the_surface"), "<1000", " MB")


TABLES = {"reading": _reading, "building": _building, "planning": _planning, "rules": _rules, "missions": _missions}


@cache
def _cached_arguments(suite: type) -> tuple[Any, ...]:
    return (suite().setup_cache(),) if hasattr(suite, "setup_cache") else ()


def measure(figure: Figure) -> float:
    """Calls the benchmark as asv does. A `time_` benchmark gives the median of its CPU times, in seconds."""
    suite, arguments = figure.suite(), (*_cached_arguments(figure.suite), *figure.params)
    method = getattr(suite, figure.method)
    if hasattr(suite, "setup"):
        suite.setup(*arguments)
    if figure.method.startswith("time_"):
        value = statistics.median(timeit.repeat(lambda: method(*arguments), timer=process_time, repeat=5, number=1))
    else:
        value = method(*arguments)
    if hasattr(suite, "teardown"):
        suite.teardown(*arguments)
    return value


def _shown(row: Row, value: float) -> str:
    text = (f"{value:.0f}" if value >= 100 else f"{value:.3g}") + row.unit
    is_met = not row.target or RELATIONS[row.target[0]](value, float(row.target[1:]))
    return text if is_met else f"**{text}**"


def line(row: Row) -> str:
    try:
        measured = ", ".join(_shown(row, measure(figure) * row.scale) for figure in row.figures)
    except NotImplementedError as reason:
        measured = f"Not run: {reason}"
    return f"| {row.work} | {measured} | {row.target + row.unit if row.target else 'None'} |"


def main() -> None:
    parser = argparse.ArgumentParser("python -m asv_bench.targets", description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help=f"tables ({', '.join(TABLES)}), or words of their rows")
    words = [word.lower() for word in parser.parse_args().words]
    chosen = {
        name: [row for row in rows() if name in words or any(word in row.work.lower() for word in words)]
        for name, rows in TABLES.items()
    }
    if not any(chosen.values()):
        parser.error(f"no row has {' or '.join(words)}")
    print(machine())
    for name, rows in chosen.items():
        if rows:
            print(f"\n## {name.capitalize()}\n\n| Work | Measured | Target |\n|---|---|---|")
        for row in rows:
            print(line(row), flush=True)


if __name__ == "__main__":
    main()
