"""Promise 1 and the hard rules, for a polyline."""

import math

import numpy as np
from support.rule_oracles import depth_in

UP = np.array([0, 0, 1.0])


def assert_all(is_right, points, words, values=None):
    if not is_right.all():
        worst = np.argmin(is_right)
        raise AssertionError(f"{words}{'' if values is None else f': {values[worst]:.9g}'} at {points[worst].tolist()}")


def sampled(points, step):
    """The corners, and points at most `step` apart between them."""
    marks = np.append(0, np.cumsum(np.ceil(np.linalg.norm(np.diff(points, axis=0), axis=1) / step) + 1))
    return np.column_stack([np.interp(np.arange(marks[-1] + 1), marks, column) for column in points.T])


def assert_clear(world, points, needed, what):
    """Exact along each segment. Even with no radius, nothing may be touched."""
    least = max(needed - world.rounding, 1e-12 * world.voxel)
    gaps = world.soup.gaps(points[: max(len(points) - 1, 1)], points[min(len(points) - 1, 1) :], least)
    assert_all(gaps >= least, points, f"{what} is within {needed:.9g} m of the geometry", gaps)


def assert_in_bounds(world, points, what):
    beyond = np.maximum(world.low - points, points - world.high).max(axis=1)
    assert_all(beyond <= world.rounding, points, f"{what} leaves the bounds", beyond)


def assert_outside(world, barriers, points, radius, what):
    for barrier in barriers:
        needed = radius if barrier.kind in ("fence", "water") else 0
        room = barrier.room(points[:, :2], points[:, 2])
        assert_all(room >= needed - world.rounding, points, f"{what} is within {needed:.9g} m of {barrier.name}", room)


def assert_in_ground_band(world, band, points, what):
    points = points if band.outline is None else points[depth_in(band.outline, points) > 0]
    if not len(points):
        return
    if band.measure == "distance":
        distances = world.soup.gaps(points, points, 1.01 * (band.high or band.low))
        is_within = (distances >= (band.low or 0) - world.rounding) & (distances <= (band.high or math.inf))
        assert_all(is_within, points, f"{what} leaves {band}", distances)
        return
    if band.low:
        floors = world.soup.floors(points)[0]
        heights = points[:, 2] - np.where(floors >= world.low[2], floors, -math.inf)  # no ground is known lower
        assert_all(heights >= band.low - world.rounding, points, f"{what} is under {band}", heights)
    if band.high:  # whatever touches the column of voxels is ground, even a wire
        column = math.sqrt(2) * world.voxel + world.rounding
        gaps = world.tall_soup.gaps(points, points - band.high * UP, 2 * column)
        assert_all(gaps <= column, points, f"{what} is over {band}")
