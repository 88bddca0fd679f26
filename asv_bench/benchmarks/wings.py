"""Fixed wings: through `city()`, and over Davos with the figures of Lim and others (2024), beside OMPL."""

from __future__ import annotations

import math
from functools import cache
from importlib.util import find_spec
from time import perf_counter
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
