"""Random rules, each with what the oracle must know of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from support.oracles import point_segment_distance
from support.rule_oracles import depth_at

import navkit as nk
from stress.scenery import awkward, pick


class Barrier(NamedTuple):
    name: str
    room: Callable  # from places in plan view and heights to the metres from forbidden space, negative within it
    kind: str  # a "fence" and "water" are kept by the radius, and a "band" and a "tabu" by the centre
    keeps_in: bool = False


class GroundBand(NamedTuple):
    low: float | None
    high: float | None
    measure: str = "vertical"
    outline: object = None  # the shape that it holds over, if not everywhere


@dataclass
class RuleSet:
    rules: list = field(default_factory=list)
    barriers: list = field(default_factory=list)
    ground_bands: list = field(default_factory=list)

    def first(self, kind):
        return next((rule for rule in self.rules if isinstance(rule, kind)), None)

    def add(self, rule, *barriers):
        self.rules.append(rule)
        self.barriers += barriers


def random_rules(rng, world, makers, count):
    ruleset = RuleSet()
    for index in rng.choice(len(makers), count, replace=False):
        makers[index](rng, world, ruleset)
    return ruleset


def water_barriers(world, domain):
    if world.water is None or domain == "climb":
        return []
    body = nk.Box(*np.clip(world.water.bounds, world.low - 1e3, world.high + 1e3))
    return [_inside("water", body, "water") if domain == "underwater" else _outside("water", body, "water")]


def _outside(name, shape, kind="fence"):
    return Barrier(name, lambda xy, z: -depth_at(shape, xy, z), kind)


def _inside(name, shape, kind="fence"):
    return Barrier(name, lambda xy, z: depth_at(shape, xy, z), kind, keeps_in=True)


def _shape(rng, world, centre, radii):
    """From voxels."""
    low, high = (world.at([awkward(rng, value, 4) for value in centre + side * radii]) for side in (-1, 1))
    low, high = np.minimum(low, high), np.maximum(low + 1e-3 * world.voxel, high)
    middle, radius = world.at(centre), radii[:2].max() * world.voxel
    heights = pick(rng, (-math.inf, math.inf), (low[2], high[2]))
    angles = (np.arange(7) + rng.uniform(0, 0.8, 7)) * 2 * math.pi / 7
    star = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.7, 1.2, (7, 1)) * radius
    prism = nk.Prism(middle[:2] + star, *heights, holes=[middle[:2] + star / 6][: rng.integers(2)])
    return pick(rng, nk.Box(low, high), nk.Sphere(middle, radius), nk.Cylinder(middle[:2], radius, *heights), prism)


def small_shape(rng, world):
    radii = rng.uniform(2, 10, 3)
    radii[rng.integers(3)] *= pick(rng, 1, 1, 1e-3)
    return _shape(rng, world, rng.uniform(0.1, 0.9, 3) * world.shape, radii)


def _on_earth(world, shape):
    """A prism by latitude and longitude, if the world is on a map."""
    if not (world.crs and isinstance(shape, nk.Prism)):
        return shape
    outline, *holes = ([world.latlon(*corner) for corner in ring] for ring in (shape.outline, *shape.holes))
    return nk.Prism(outline, shape.floor, shape.ceiling, holes=holes)


def no_fly(rng, world, ruleset):
    shapes = [small_shape(rng, world) for _ in range(rng.integers(1, 4))]
    given = [_on_earth(world, shape) for shape in shapes]
    ruleset.add(nk.NoFly(given), *(_outside("NoFly", shape) for shape in shapes))


def no_fly_over_ground(rng, world, ruleset):
    centre, radius, top = world.at(rng.random(3) * world.shape)[:2], *rng.uniform(4, 12, 2) * world.voxel
    ruleset.add(nk.NoFly(nk.Cylinder(centre, radius, 0, top), above="ground"))
    ruleset.ground_bands.append(GroundBand(top, None, outline=nk.Cylinder(centre, radius, -math.inf, math.inf)))


def keep_in(rng, world, ruleset):
    shape = _shape(rng, world, rng.uniform(0.4, 0.6, 3) * world.shape, rng.uniform(0.4, 0.6, 3) * world.shape)
    ruleset.add(nk.KeepIn(_on_earth(world, shape)), _inside("KeepIn", shape))


def zones(rng, world, ruleset):
    for _ in range(rng.integers(1, 4)):
        shape, cost = small_shape(rng, world), pick(rng, 0.3, 2, 10, 1e4, 1e9)
        ruleset.add(nk.Zone(shape, cost), *[_outside("Zone", shape)] * (cost >= 1e9))


def profile(rng, world, ruleset):
    forbidden = small_shape(rng, world)
    ruleset.add(nk.Zone(forbidden, tag="school"), _outside("ZoneProfile", forbidden))
    ruleset.add(nk.Zone(small_shape(rng, world), tag=3))
    ruleset.add(nk.ZoneProfile("night", penalties={3: 2}, **pick(rng, {"allow": 3}, {"forbid": "school"})))


def cost_field(rng, world, ruleset):
    values = rng.uniform(0.5, 4, (5, 4, 3))
    origin, size = world.at(rng.uniform(-3, 3, 3)), (world.high - world.low) / values.shape
    cells = rng.integers(values.shape, size=(rng.integers(3), 3))
    values[tuple(cells.T)] = 1e9
    boxes = [nk.Box(origin + cell * size, origin + (cell + 1) * size) for cell in cells]
    ruleset.add(nk.CostField(values, origin, size), *(_outside("CostField", box) for box in boxes))


def _limits(rng, world, least):
    low = pick(rng, round(least), least) * world.voxel
    high = low + pick(rng, 12, rng.uniform(7, 20)) * world.voxel
    return pick(rng, (low, high), (low, None), (None, high))


def _band(name, low, high, zero=0.0):
    low, high = -math.inf if low is None else zero + low, math.inf if high is None else zero + high
    return Barrier(name, lambda xy, z: np.minimum(z - low, high - z) + np.zeros(xy.shape[:-1]), "band", keeps_in=True)


def level_band(rng, world, ruleset):
    low, high = (limit and limit + world.low[2] for limit in _limits(rng, world, rng.uniform(1, 9)))
    penalty = pick(rng, None, None, 3)
    ruleset.add(nk.HeightBand(low, high, "datum", penalty), *[_band("HeightBand", low, high)] * (not penalty))


def ground_band(rng, world, ruleset):
    low, high = _limits(rng, world, rng.uniform(1, 6))
    penalty, measure = pick(rng, None, None, 3), pick(rng, "vertical", "vertical", "distance")
    ruleset.add(nk.HeightBand(low, high, "ground", penalty, measure=measure))
    ruleset.ground_bands += [GroundBand(low, high, measure)] * (not penalty)


def depth_band(rng, world, ruleset):
    shallowest, deepest = _limits(rng, world, rng.uniform(1, 5))
    barrier = _band("DepthBand", deepest and -deepest, shallowest and -shallowest, world.water.level)
    ruleset.add(nk.DepthBand(shallowest, deepest), barrier)


def preference(rng, world, ruleset):
    ruleset.add(pick(rng, nk.PreferOpen(rng.uniform(0.2, 3)), nk.PreferClearance(rng.uniform(2, 6) * world.voxel)))


def links(rng, world, ruleset):
    places = np.unique(np.vstack([world.places[:100], world.floor_places[:30]]), axis=0)
    for start, end in rng.choice(places, (3, 2), replace=False):
        ruleset.add(nk.Link(start, end, pick(rng, None, 0, world.voxel), one_way=rng.random() < 0.3))


def tabu(rng, world, ruleset):
    a, b = world.at(rng.random((2, 3)) * world.shape)
    radius = pick(rng, None, rng.uniform(0.3, 4) * world.voxel)

    def room(xy, z):
        points = np.stack(np.broadcast_arrays(xy[..., 0], xy[..., 1], z), axis=-1) - a
        return point_segment_distance(points, (b - a) / 4, (b - a) * 0.75) - (radius or world.voxel)

    ruleset.add(nk.Tabu(a, b, radius), Barrier("Tabu", room, "tabu"))


def tether(rng, world, ruleset):
    ruleset.add(nk.Tether(rng.choice(world.places), rng.uniform(50, 150) * world.voxel))


def flow(rng, world, speed, *, is_uniform):
    """Nowhere over `speed`."""
    values = rng.uniform(-1, 1, (1, 1, 1, 3) if is_uniform else (3, 3, 2, 3)) * (0.7, 0.7, 0.1) * speed
    return nk.Flow(values, world.low, (world.high - world.low) / values.shape[:3])


ANYWHERE = no_fly, keep_in, zones, profile, cost_field, level_band, preference, tabu
OVER_GROUND = ground_band, no_fly_over_ground
ALOFT = *ANYWHERE, no_fly, *OVER_GROUND
