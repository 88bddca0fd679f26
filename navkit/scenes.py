"""Generated scenes to try navkit on. Its benchmarks are stated on them, so their output must not change."""

from __future__ import annotations

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navkit._utils.validate import Floats
from navkit.geometry import Mesh

__all__ = ["Scene", "city", "maze"]

_Room = tuple[int, ...]


class Scene(NamedTuple):
    """Triangles, and routes to ask for among them, in metres.

    Attributes:
        vertices: Shape (n, 3).
        faces: Shape (m, 3).
        bounds: The low and high corner of the volume to build, shape (2, 3).
        queries: Starts and goals in the open, at least half the scene's width apart, shape (k, 2, 3).

    Examples:
        >>> scene = nk.scenes.city(size=128)
        >>> volume = nk.build(scene.mesh, bounds=scene.bounds, voxel_size=1)
        >>> nk.plan(volume, *scene.queries[0]).ok
        True
    """

    vertices: Floats
    faces: NDArray[np.int64]
    bounds: Floats
    queries: Floats

    @property
    def mesh(self) -> Mesh:
        return Mesh(self.vertices, self.faces)


def city(size: float = 512.0, seed: int = 0, queries: int = 50) -> Scene:
    """Generates a city on ground `size` m square: boxes and round towers 15 to 127 m tall, one to each 25.6 m lot.

    Examples:
        >>> city = nk.scenes.city(size=128, queries=3)
        >>> city.bounds.tolist(), city.queries.shape
        ([[0.0, 0.0, 0.0], [128.0, 128.0, 128.0]], (3, 2, 3))
    """
    rng = np.random.default_rng(seed)
    lot = 25.6
    lots = round(size / lot)
    triangles = [_quad([0, 0, 0], [size, 0, 0], [0, size, 0])]
    for cell in product(range(lots), repeat=2):
        centre = (np.array(cell) + 0.5) * lot + rng.uniform(-2, 2, 2)
        triangles.append(_prism(centre + _footprint(rng), rng.uniform(15, 127)))
    crossings = rng.integers(1, lots, (queries * 40, 2, 2)) * lot
    ends = np.concatenate([crossings, rng.uniform(5, 40, (len(crossings), 2, 1))], axis=2)
    return _scene(triangles, np.array([size, size, 128]), ends.astype(float), queries)


def maze(rooms: tuple[int, int, int] = (32, 32, 8), seed: int = 0, queries: int = 50) -> Scene:
    """Generates a closed block of so many 15 x 15 x 9 m rooms along x, y and z, joined by openings of 3 x 3 m.

    Examples:
        >>> nk.scenes.maze(rooms=(4, 4, 2)).bounds.tolist()
        [[0.0, 0.0, 0.0], [60.0, 60.0, 18.0]]
    """
    rng = np.random.default_rng(seed)
    room = np.array([15.0, 15.0, 9.0])
    doors = _doors(rooms, rng)
    triangles = []
    for axis in range(3):
        u, v = np.diag(room)[[(axis + 1) % 3, (axis + 2) % 3]]
        for cell in product(*(range(n + (k == axis)) for k, n in enumerate(rooms))):
            corner = np.array(cell) * room
            triangles.append(_wall_with_door(corner, u, v, rng) if (cell, axis) in doors else _quad(corner, u, v))
    ends = (rng.integers(0, rooms, (queries * 40, 2, 3)) + 0.5) * room
    return _scene(triangles, np.array(rooms) * room, ends, queries)


def _scene(triangles: list[Floats], extent: Floats, ends: Floats, queries: int) -> Scene:
    vertices = np.concatenate(triangles).reshape(-1, 3)
    far = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1) >= extent[0] / 2
    faces = np.arange(len(vertices)).reshape(-1, 3)
    return Scene(vertices, faces, np.array([[0, 0, 0], extent], float), ends[far][:queries])


def _quad(corner: ArrayLike, u: ArrayLike, v: ArrayLike) -> Floats:
    a, u, v = (np.asarray(x, float) for x in (corner, u, v))
    return np.array([[a, a + u, a + u + v], [a, a + u + v, a + v]])


def _footprint(rng: np.random.Generator) -> Floats:
    kind = rng.random()
    if kind < 0.25:
        angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        circle: Floats = np.column_stack([np.cos(angles), np.sin(angles)])
        return circle * rng.uniform(5, 9.5)
    box: Floats = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * rng.uniform(4.5, 7.5, 2)
    if kind < 0.625:
        return box * 1.15
    turn = rng.uniform(0, np.pi)
    rotation: Floats = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    return box @ rotation


def _prism(outline: Floats, height: float) -> Floats:
    floor = np.c_[outline, np.zeros(len(outline))]
    up = np.array([0, 0, height])
    walls = [_quad(a, b - a, up) for a, b in zip(floor, np.roll(floor, -1, axis=0), strict=True)]
    fan = np.array([[floor[0], a, b] for a, b in pairwise(floor[1:])])
    return np.concatenate([*walls, fan[:, ::-1], fan + up])


def _doors(rooms: _Room, rng: np.random.Generator) -> set[tuple[_Room, int]]:
    """Chooses the (room, axis) pairs whose low wall is open: a random spanning tree, and 2% of the other walls."""
    root = {cell: cell for cell in product(*map(range, rooms))}

    def find(cell: _Room) -> _Room:
        while root[cell] != cell:
            root[cell] = root[root[cell]]
            cell = root[cell]
        return cell

    walls = [(cell, axis) for cell in root for axis in range(3) if cell[axis]]
    floors_last = np.array([0.45 * (axis == 2) for _, axis in walls])
    doors = set()
    for i in np.argsort(rng.random(len(walls)) + floors_last):
        cell, axis = walls[i]
        here, there = find(cell), find(tuple(c - (k == axis) for k, c in enumerate(cell)))
        if here != there or rng.random() < 0.02:
            root[here] = there
            doors.add((cell, axis))
    return doors


def _wall_with_door(corner: Floats, u: Floats, v: Floats, rng: np.random.Generator) -> Floats:
    (u0, u1), (v0, v1) = ((rng.uniform(1, span - 4) + np.array([0, 3])) / span for span in map(np.linalg.norm, (u, v)))
    return np.concatenate(
        [
            _quad(corner, u * u0, v),
            _quad(corner + u * u1, u * (1 - u1), v),
            _quad(corner + u * u0, u * (u1 - u0), v * v0),
            _quad(corner + u * u0 + v * v1, u * (u1 - u0), v * (1 - v1)),
        ]
    )
