"""A random world: its sources, its volume, and places in it."""

import copy
import math
from functools import cached_property

import numpy as np
from pyproj import Transformer

import navkit as nk
from stress import scenery, sources
from stress.scenery import awkward, pick
from stress.soup import Soup

ON_MAP = 465e3, 5249e3, 488
MAPS = 32632, 32759, 32601  # UTM: in the north, in the south, and beside the antimeridian
OFFSETS = (
    (0, 0, 0),
    (0, 0, 0),
    (-17.3, 41.9, -5.7),
    (310, -270, 95),
    ON_MAP,
    ON_MAP,
    (-1e7, 1e7, -4e3),
    (1e9,) * 3,
)
REACH = 9  # voxels: no check needs a distance beyond it
_PLACES = 500
_STRETCH = 200  # of heights: the ends of an upright capsule are then as flat as a cylinder's


class World:
    def __init__(self, rng):
        self.voxel = pick(rng, 0.5, 1.0, 0.1, 0.25, 0.37, 1 / 3, 0.073, 2.7, rng.uniform(0.1, 2))
        self.shape = rng.integers(*pick(rng, *[((28, 28, 24), (56, 56, 42))] * 3, ((66, 22, 22), (140, 36, 36))))
        self.chunk = pick(rng, 4, 8, 8, 16, 16, 16, 32, 32, 32, 64, 64, 128, 256)
        if self.chunk == 4:  # so many chunks are slow to build
            self.shape = np.minimum(self.shape, (40, 28, 24))
        self.low = np.array(pick(rng, *OFFSETS), float)
        self.high = self.at(self.shape - pick(rng, 0, rng.uniform(0, 0.99, 3)))
        self.crs = pick(rng, *MAPS) if tuple(self.low) == ON_MAP else None
        self.rounding = 1e-9 * self.voxel + 4 * math.ulp(np.abs(self.high).max()) + 1e-8 * bool(self.crs)
        self.hair = 1e-6 * self.voxel + 16 * self.rounding
        tiers = sorted(
            {pick(rng, 0, 1, rng.uniform(0.05, 1.5), rng.uniform(0.5, 1.5)), pick(rng, 2, rng.uniform(1.5, 3))}
        )
        self.tiers = [tier * self.voxel for tier in tiers]
        self.ground_kind = pick(rng, *scenery.GROUNDS)
        self._clutter = [sources.surface(self.at(scenery.clutter(rng, self.shape, self.chunk, tiers)), self.crs)]
        self._clutter += [pick(rng, *sources.CLUTTER)(rng, self) for _ in range(pick(rng, 0, 1, 1, 2))]
        self._ground = self._ground_parts(rng)
        self._measure()
        self.water = self._water(rng) if rng.random() < 0.4 else None
        self.surface_places = self._on_surfaces(rng)
        self.floor_places = self._on_floors(rng)
        self.places = self._anywhere(rng)
        self.clearances = self.soup.distances(self.places, REACH * self.voxel)

    def __repr__(self):
        grid = f"{self.shape} voxels of {self.voxel} m in chunks of {self.chunk}, from {self.low}"
        scene = f"ground {self.ground_kind}, water {self.water}, sources {self.sources}"
        return f"{grid}, EPSG {self.crs}; tiers {self.tiers}, {scene}"

    @property
    def sources(self):
        return [part.source for part in self._clutter + self._ground]

    def with_part(self, part):
        """For the oracle alone: its volume stays as it is."""
        world = copy.copy(self)
        world._clutter = [*self._clutter, part]
        world._measure()
        return world

    def latlon(self, x, y, z=0):
        return nk.LatLon(*self.to_degrees.transform(x, y), z)

    def as_given(self, request):
        """On a map, its plain ends become `LatLon`s, unless rounding could take them out of the bounds."""
        ends = {name: request[name] for name in ("start", "goal") if self.crs and isinstance(request[name], np.ndarray)}
        depths = {name: np.minimum(place - self.low, self.high - place)[:2].min() for name, place in ends.items()}
        return request | {name: self.latlon(*place) for name, place in ends.items() if depths[name] > self.hair}

    def at(self, voxels):
        return self.low + np.multiply(voxels, self.voxel)

    def holds(self, points):
        return ((self.low <= points) & (points <= self.high)).all(axis=-1)

    def build(self, sources, workers=1):
        return nk.build(
            sources,
            voxel_size=self.voxel,
            chunk_size=self.chunk * self.voxel,
            radius_tiers=self.tiers,
            bounds=(self.low, self.high),
            water=self.water or (),
            workers=workers,
        )

    @cached_property
    def volume(self):
        return self.build(self.sources)

    @cached_property
    def to_degrees(self):
        return Transformer.from_crs(self.crs, 4326)

    def _measure(self):
        self.soup = Soup(self._clutter + self._ground, self.low)
        self.tall_soup = Soup(self._clutter + self._ground, self.low, (1, 1, _STRETCH))
        self.tall_clutter = Soup(self._clutter, self.low, (1, 1, _STRETCH))

    def _ground_parts(self, rng):
        if self.ground_kind == "terrain":
            return [sources.terrain(rng, self)]
        triangles = self.at(scenery.ground(rng, self.ground_kind, self.shape))
        return [sources.surface(triangles)] if len(triangles) else []

    def _water(self, rng):
        level = self.at((0, 0, awkward(rng, rng.uniform(0.45, 0.7) * self.shape[2], self.chunk)))[2]
        pool = self.at([rng.uniform(-0.3, 0.15, 3) * self.shape, rng.uniform(0.8, 1.3, 3) * self.shape])[:, :2]
        return nk.Water(level, pool if rng.random() < 0.3 else None)

    def _on_surfaces(self, rng):
        triangles = rng.choice(self.soup.triangles, 4 * _PLACES)
        weights = rng.dirichlet((1, 1, 1), len(triangles))
        places = self.low + np.einsum("nc,nci->ni", weights, triangles)
        return np.vstack([places[self.holds(places)], self.low])

    def _on_floors(self, rng):
        places = rng.uniform(self.low, self.high, (_PLACES // 2, 3))
        places[:, 2] = self.soup.floors(places)[0]
        return np.vstack([places[self.holds(places)], self.low])

    def _anywhere(self, rng):
        """Many are on the voxels' planes, edges and corners, on the bounds, or close by the geometry."""
        voxels = rng.uniform(-0.02, 1.02, (_PLACES, 3)) * self.shape
        is_rounded = rng.random(voxels.shape) < rng.choice([0, 0, 0.5, 1], (_PLACES, 1))
        open_places = self.at(np.where(is_rounded, voxels.round(), voxels))
        close = rng.choice(self.surface_places, _PLACES // 4) + rng.normal(size=(_PLACES // 4, 3)) * 2 * self.voxel
        return np.vstack([open_places, close]).clip(self.low, self.high)
