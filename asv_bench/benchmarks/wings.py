"""Fixed wings: through `city()`, and over Davos with the figures of Lim and others (2024), beside OMPL."""

from __future__ import annotations

import math
from functools import cache
from importlib.util import find_spec
from time import perf_counter, process_time
from typing import Any

import numpy as np
from scipy import ndimage

import navkit as nk

from .adapters import sampling
from .common import DATA, SMALL, build, scene, skip_unless, unit

DAVOS = DATA / "terrain" / "davosdorf.tif"
TURN_RADIUS, CLIMB, FLOOR, CEILING = 66.67, 0.15, 50, 120
VOXEL = 5
CITY_WING = nk.FixedWing(airspeed=12, turn_radius=20, max_climb_deg=15)
PEER_SECONDS = 10
PEER_RANGES = (0, 600)  # its own choice, and a shorter step that solves more pairs: the better result of the two counts


class City:
    def setup(self) -> None:
        self.volume, self.queries = build("city"), scene("city").queries
        self.routes = self.plan_all()

    def plan_all(self) -> list[nk.Route]:
        return [nk.plan(self.volume, *ends, CITY_WING, spare=0) for ends in self.queries]

    def time_all_queries(self) -> None:
        self.plan_all()

    @unit("solved")
    def track_solved(self) -> int:
        return sum(route.ok for route in self.routes)

    @unit("times the straight line")
    def track_length(self) -> float:
        return float(
            np.mean([own.trajectory.length / math.dist(*own.points[[0, -1]]) for own in self.routes if own.ok])
        )


@cache
def terrain() -> nk.Terrain:
    return nk.read(DAVOS)


@cache
def offset_surface(distance: float) -> np.ndarray:
    """The height, over each cell, at which the nearest of the cells' centres is so far off."""
    cell = terrain().cell_size[0]
    steps = np.arange(-(distance // cell), distance // cell + 1) * cell
    squares = distance**2 - np.add.outer(steps**2, steps**2)
    return ndimage.grey_dilation(terrain().heights, footprint=squares >= 0, structure=np.sqrt(np.maximum(squares, 0)))


def davos_pairs(count: int = 30) -> list[list[nk.Waypoint]]:
    """At least 2 km apart, in the middle of the band, and heading along the contour, as a loiter would leave them."""
    rng, middle, pairs = np.random.default_rng(0), offset_surface((FLOOR + CEILING) / 2), []
    rise_east, rise_north = np.gradient(ndimage.gaussian_filter(middle, 4))
    while len(pairs) < count:
        cells = rng.integers(30, np.subtract(middle.shape, 30), (2, 2))
        level = terrain().origin + (cells + 0.5) * terrain().cell_size
        contours = np.array([[-rise_north[x, y], rise_east[x, y]] for x, y in cells])
        contours *= np.sign(contours @ (level[1] - level[0]))[:, None]
        if math.dist(*level) >= 2000:
            ends = zip(level, cells, contours, strict=True)
            pairs.append([nk.Waypoint((*xy, middle[x, y]), math.degrees(math.atan2(*way))) for xy, (x, y), way in ends])
    return pairs


def plan_davos(pairs: list[list[nk.Waypoint]]) -> tuple[np.ndarray, float]:
    """The lengths, NaN where there is no route, and the seconds for all with building and preparing."""
    began = perf_counter()
    volume = nk.build(terrain(), voxel_size=VOXEL, headroom=CEILING + 10, workers=1, progress=False)
    wing = nk.FixedWing(turn_radius=TURN_RADIUS, max_climb_deg=math.degrees(CLIMB))
    band = nk.HeightBand(FLOOR, CEILING, measure="distance")
    routes = [nk.plan(volume, *ends, wing, rules=band, spare=0) for ends in pairs]
    return np.array([route.trajectory.length if route.ok else math.nan for route in routes]), perf_counter() - began


def ompl_length(ends: list[nk.Waypoint], step: float) -> float:
    """Owen's space and RRT*, between the two offset surfaces, which navkit's voxels narrow further."""
    floor, ceiling = offset_surface(FLOOR).tolist(), offset_surface(CEILING).tolist()
    cell, (width, depth) = float(terrain().cell_size[0]), terrain().heights.shape

    def is_valid(state: Any) -> bool:
        x, y = int(state[0] // cell), int(state[1] // cell)
        return 0 <= x < width and 0 <= y < depth and floor[x][y] <= state[2] <= ceiling[x][y]

    bounds = np.array([(0, 0, np.min(floor)), (width * cell, depth * cell, np.max(ceiling))])
    poses = [(*np.subtract(end.place, (*terrain().origin, 0)), end.heading_deg) for end in ends]
    setup = sampling.owen_problem(TURN_RADIUS, CLIMB, bounds, poses, is_valid, VOXEL)
    sampling.choose(setup, "RRTstar").setRange(step)
    return sampling.solve(setup, PEER_SECONDS).length


class Davos:
    timeout = 1500

    def setup_cache(self) -> dict[str, object]:
        if not DAVOS.exists():
            return {}
        pairs = davos_pairs(1 if SMALL else 30)
        own, seconds = plan_davos(pairs)
        peer = None
        if find_spec("ompl") and not SMALL:
            peer = np.fmin(*([ompl_length(ends, step) for ends in pairs] for step in PEER_RANGES))
        return {"own": own, "seconds": seconds, "peer": peer}

    def setup(self, results: dict[str, object]) -> None:
        skip_unless(results, "needs the real files")

    @unit("solved")
    def track_solved(self, results: dict) -> int:
        return int(np.isfinite(results["own"]).sum())

    @unit("solved")
    def track_solved_by_ompl(self, results: dict) -> float:
        return math.nan if results["peer"] is None else int(np.isfinite(results["peer"]).sum())

    @unit("pairs")
    def track_solved_by_ompl_alone(self, results: dict) -> float:
        return (
            math.nan
            if results["peer"] is None
            else int((np.isfinite(results["peer"]) & np.isnan(results["own"])).sum())
        )

    @unit("times OMPL's")
    def track_length(self, results: dict) -> float:
        ratios = [] if results["peer"] is None else results["own"] / results["peer"]
        return float(np.nanmean(ratios)) if np.isfinite(ratios).any() else math.nan

    @unit("times OMPL's")
    def track_time(self, results: dict) -> float:
        """For each pair, with its share of building the volume and preparing the band."""
        return results["seconds"] / len(results["own"]) / PEER_SECONDS


STEEP_PAIRS = [  # valley floors and summits, between which all ways through the open air cost about the same
    ((780095.1, 188664.1, 2443.3), (783557.4, 188766.6, 1862.6)),
    ((784683.8, 188610.5, 1635.1), (780135.6, 187836.4, 2625.9)),
    ((780015.7, 186569.5, 2369.7), (783563.7, 189826.8, 1823.8)),
    ((780434.2, 190061.9, 2677.9), (783735.8, 187077.0, 1674.6)),
    ((780662.8, 188310.1, 2626.9), (784699.5, 189853.7, 1762.0)),
    ((784192.4, 189201.3, 1677.6), (779543.9, 187685.7, 2217.8)),
    ((779533.9, 188062.0, 2268.8), (783743.2, 189023.3, 1851.3)),
    ((783100.3, 188830.9, 2091.2), (779913.4, 188096.7, 2337.6)),
]


def open_pairs(count: int, seed: int = 0) -> np.ndarray:
    """The steep pairs, and then seeded ones anywhere from 60 to 150 m above the ground."""
    rng, heights = np.random.default_rng(seed), terrain().heights
    cells = rng.integers(30, np.subtract(heights.shape, 30), (count, 2, 2))
    above = heights[cells[..., 0], cells[..., 1]] + rng.uniform(60, 150, (count, 2))
    seeded = np.dstack([terrain().origin + (cells + 0.5) * terrain().cell_size, above])
    return np.concatenate([STEEP_PAIRS, seeded])[:count]


def plan_open_pairs(pairs: np.ndarray) -> tuple[float, list[float], int]:
    """The seconds of the build and of each pair, and how many are solved. The margin is derived within those times."""
    ground, marks = terrain(), [process_time()]
    volume, solved = nk.build(ground, voxel_size=VOXEL, radius_tiers=10, workers=1, progress=False), 0
    for ends in pairs:
        marks.append(process_time())
        solved += nk.plan(volume, *ends, nk.FixedWing()).ok
    building, *planning = np.diff([*marks, process_time()]).tolist()
    return building, planning, solved


class OpenDavos:
    """A default `FixedWing`, with its margin and no band."""

    timeout = 300

    def setup_cache(self) -> dict[str, float]:
        if not DAVOS.exists():
            return {}
        pairs = open_pairs(2 if SMALL else 200)
        building, planning, solved = zip(*(plan_open_pairs(pairs) for _ in range(1 if SMALL else 3)), strict=True)
        return {"solved": min(solved), "slowest": np.min(planning, axis=0).max() / min(building)}

    def setup(self, results: dict[str, float]) -> None:
        skip_unless(results, "needs the real files")

    @unit("solved")
    def track_solved(self, results: dict[str, float]) -> float:
        return results["solved"]

    @unit("times the build")
    def track_slowest(self, results: dict[str, float]) -> float:
        return results["slowest"]
