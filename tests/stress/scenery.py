"""Random triangles that are hard on a voxelizer. Lengths are in voxels, from the low corner of the bounds."""

import numpy as np
from support.worlds import box_triangles, quad, random_triangles, turned

GROUNDS = "none", "flat", "flat", "ramp", "terraces", "terraces", "rough", "terrain"
NOTHING = np.empty((0, 3, 3))


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def awkward(rng, value, chunk):
    """Mostly on a voxel's or a chunk's plane, or a hair off it."""
    on_chunk = max(round(value / chunk), 1) * chunk
    plane = pick(rng, value, round(value), on_chunk if abs(on_chunk - value) <= 8 else round(value))
    return plane + pick(rng, 0, 0, 0, 1e-9, -1e-9, 1e-5, -1e-5)


def ground(rng, kind, shape):
    level, (east, north) = pick(rng, 0, 1, 4, rng.uniform(0, 3)), np.add(shape[:2], 8)
    if kind == "none":
        return NOTHING
    if kind == "rough":
        return _facets(rng, level, shape)
    rise = rng.uniform(0.05, 0.7) * east if kind == "ramp" else 0
    sheet = quad((-4, -4, level - 4 * rise / east), (east, 0, rise), (0, north, 0))
    return np.concatenate([sheet, *(_terraces(rng, level, shape) if kind == "terraces" else ())])


def _terraces(rng, level, shape):
    for x in np.cumsum(rng.uniform(5, shape[0] / 3, 3)):
        top = level + rng.uniform(1, 5)
        yield quad((x, -4, level), (0, shape[1] + 8, 0), (0, 0, top - level))
        yield quad((x, -4, top), (shape[0] + 4 - x, 0, 0), (0, shape[1] + 8, 0))
        level = top


def _facets(rng, level, shape):
    x, y = np.meshgrid(*(np.linspace(-4, side + 4, 5) for side in shape[:2]), indexing="ij")
    nodes = np.stack([x, y, level + rng.uniform(0, 7, x.shape)], axis=-1)
    a, b, c, d = nodes[:-1, :-1], nodes[1:, :-1], nodes[1:, 1:], nodes[:-1, 1:]
    return np.stack([np.stack([a, b, c], axis=2), np.stack([a, c, d], axis=2)]).reshape(-1, 3, 3)


def clutter(rng, shape, chunk, tiers):
    parts = [_wall(rng, shape, chunk, pick(rng, *tiers)) for _ in range(pick(rng, 0, 1, 1, 2, 2))]
    parts += [_block(rng, shape, chunk) for _ in range(rng.integers(3))]
    parts += [_wire(rng, shape, chunk) for _ in range(rng.integers(1, 8))]
    return np.concatenate([*parts, random_triangles(rng, shape, rng.integers(3, 16))])


def _wall(rng, shape, chunk, tier):
    """Right across the world. Its door is often about the least that completeness promises a way through."""
    axis = pick(rng, 0, 0, 1, 1, 2)
    sides = np.roll(shape, -axis)
    half = pick(rng, 0, tier + rng.uniform(0, 3), *[tier + rng.uniform(3.5, 5)] * 5, 9)
    at = awkward(rng, rng.uniform(0.25, 0.75) * sides[0], chunk)
    u, v = rng.uniform(0.1, 0.9, 2) * sides[1:]
    u, v = (u, pick(rng, v, half)) if axis == 0 else (pick(rng, u, half), v)
    far, tall = sides[1:] + 20
    panes = [(-20, u - half, -20, tall), (u + half, far, -20, tall)]
    panes += [(u - half, u + half, -20, v - half), (u - half, u + half, v + half, tall)]
    wall = np.concatenate([quad((at, a, c), (0, b - a, 0), (0, 0, d - c)) for a, b, c, d in panes])
    if rng.random() < 0.3:
        wall[..., 0] += (wall[..., 1:] - (u, v)) @ rng.uniform(-0.5, 0.5, 2)
    return np.roll(wall, axis, axis=2)


def _block(rng, shape, chunk):
    low = np.array([awkward(rng, value, chunk) for value in rng.uniform(-4, shape)])
    block = box_triangles(low, low + rng.integers(1, 16, 3))
    return turned(block, rng) if rng.random() < 0.4 else block


def _wire(rng, shape, chunk):
    """A line or a sliver, at any angle or along an edge of the voxels."""
    a, b = rng.uniform(-3, np.add(shape, 3), (2, 3))
    if rng.random() < 0.4:
        a = np.array([awkward(rng, value, chunk) for value in a])
        b = np.where(np.arange(3) == rng.integers(3), b, a)
    return np.array([[a, b, b + pick(rng, 0, 1e-12, 1e-6, 0.02) * rng.normal(size=3)]])
