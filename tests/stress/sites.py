"""A random site with room for missions: a plane of ground at any height within its voxel, and turned boxes."""

from typing import NamedTuple

import numpy as np
from pyproj import Proj
from scipy.spatial.transform import Rotation
from support.worlds import box_triangles, mesh_of, quad

import navkit as nk
from stress.scenery import pick

ORIGIN, ON_MAP = nk.LatLon(47.3977, 8.5456, 488), (465e3, 5249e3, 488)
# Half the side, the height, the sizes of voxels, and the largest box, in metres.
_SCALES = {
    "copter": (90, 75, (1, 1.5, 2, 2, 3, 4), 30),
    "survey": (90, 100, (1, 1.5, 2), 14),
    "inspection": (45, 40, (0.5, 0.75, 1), 7),
    "plane": (1500, 330, (8, 10, 12, 16), 130),
    "plane survey": (1200, 330, (8, 10), 30),
    "sub": (120, 48, (1, 1.5, 2), 26),
}


class Block(NamedTuple):
    centre: np.ndarray
    half: np.ndarray
    axes: np.ndarray  # as columns

    @property
    def triangles(self):
        return box_triangles(-self.half, self.half) @ self.axes.T + self.centre

    def distances(self, points):
        return np.linalg.norm((np.abs((points - self.centre) @ self.axes) - self.half).clip(min=0), axis=-1)


class Site:
    def __init__(self, rng, kind):
        self.kind, (self.half, self.height, voxels, largest) = kind, _SCALES[kind]
        self.voxel, self.crs = pick(rng, *voxels), pick(rng, None, None, 32632)
        self.centre = np.array(ON_MAP if self.crs else (0, 0, pick(rng, 0, -37.3)), float)
        self.origin = None if self.crs else ORIGIN
        self.projection = Proj(self.crs or f"+proj=aeqd +lat_0={ORIGIN.lat} +lon_0={ORIGIN.lon} +datum=WGS84")
        self.ground_kind = pick(rng, "box", "mesh", "mesh", "terrain")
        is_level = self.ground_kind == "box" or kind not in ("copter", "survey", "sub") or rng.random() < 0.4
        self.slope = np.zeros(2) if is_level else rng.uniform(-0.06, 0.06, 2)
        self.level = self.centre[2] + self.voxel * pick(rng, 0, 1e-3, 0.999, *rng.random(3))
        layers = np.ceil(np.abs(self.slope).sum() * self.half / self.voxel) + 2
        self.low = self.centre - (self.half, self.half, layers * self.voxel)
        self.high = np.add(self.centre, (self.half, self.half, self.height))
        self.water = self.high[2] - rng.uniform(0, 4) if kind == "sub" else None
        count = 1 if kind == "inspection" else rng.integers(2, 5) if "survey" in kind else rng.integers(6, 14)
        self.blocks = [self._block(rng, largest) for _ in range(count)]
        self.volume = nk.build(
            [self._ground_source(), *map(self.mesh, self.blocks)],
            voxel_size=self.voxel,
            radius_tiers=1,
            bounds=(self.low, self.high),
            water=() if self.water is None else nk.Water(self.water),
            workers=1,
        )

    def __repr__(self):
        ground = f"{self.ground_kind} at {self.level} with a slope of {self.slope}"
        return f"{self.kind}: voxels of {self.voxel} m from {self.low}, EPSG {self.crs}, {ground}, {self.blocks}"

    def ground(self, points):
        return self.level + (np.asarray(points)[..., :2] - self.centre[:2]) @ self.slope

    def to_ground(self, points):
        return (points[..., 2] - self.ground(points)) / np.hypot(1, np.hypot(*self.slope))

    def to_blocks(self, points):
        return np.min([block.distances(points) for block in self.blocks], axis=0)

    def mesh(self, block):
        mesh = mesh_of(block.triangles)
        return nk.Mesh(mesh.vertices, mesh.faces, crs=self.crs)

    def place(self, rng, heights, room, share=0.8, is_open=False):
        """A point with `room` round it. If it `is_open`, so has all that is over and under it."""
        while True:
            xy = self.centre[:2] + rng.uniform(-share, share, 2) * self.half
            point = np.append(xy, self.ground(xy) + rng.uniform(*heights))
            column = np.linspace((*xy, self.ground(xy)), (*xy, self.high[2]), 40) if is_open else point
            if self.to_blocks(column).min() > room:
                return point
            room *= 0.995  # a crowded site must not hang the run

    def _block(self, rng, largest):
        """A building, a mast, a deck with room under it, or a wire. Many have their top just under a voxel's."""
        shape = "building" if self.kind == "inspection" else pick(rng, "building", "building", "mast", "deck", "wire")
        size, spread = rng.uniform(0.3, 1, 3) * largest, 0.1 if self.kind == "inspection" else 0.7
        xy = self.centre[:2] + rng.uniform(-spread, spread, 2) * self.half
        top = self.ground(xy) + size[2] * (1 if shape == "building" else 1.4)
        top += pick(rng, 0, -(top - self.low[2]) % self.voxel - 1e-3)
        tall = top - self.ground(xy) + 1
        sides = {
            "building": (*size[:2], tall),
            "mast": (0.3, 0.3, tall),
            "deck": (*size[:2], 0.5),
            "wire": (3 * size[0], 0.03, 0.03),
        }
        half, turn = np.divide(sides[shape], 2), Rotation.from_euler("z", pick(rng, 0, rng.uniform(0, np.pi)))
        return Block(np.append(xy, top - half[2]), half, turn.as_matrix())

    def _ground_source(self):
        corner, side = self.low[:2] - 0.25 * self.half, 2.5 * self.half
        if self.ground_kind == "box":
            return nk.Box((*corner, self.low[2]), (*corner + side, self.level))
        if self.ground_kind == "mesh":
            east, north = side * self.slope
            return mesh_of(quad((*corner, self.ground(corner)), (side, 0, east), (0, side, north)))
        centres = corner + side / 100 * (np.moveaxis(np.indices((100, 100)), 0, -1) + 0.5)
        return nk.Terrain(self.ground(centres), corner, side / 100)
