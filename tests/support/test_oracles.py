"""The oracles against closed forms, and against ways that are more obvious still."""

import math

import numpy as np
import pytest

from support import oracles, voxel_oracles
from support.worlds import box_triangles, cells_of, random_triangles

FACE = [[0, 0, 0], [4, 0, 0], [0, 4, 0]]
WIRE = [[0, 0, 0], [4, 0, 0], [2, 0, 0]]


@pytest.mark.parametrize(
    ("points", "triangle", "expected"),
    [
        ([[1, 1, 3]], FACE, 3),
        ([[1, 1, 2], [1, 2, 5]], FACE, 2),
        ([[1, 1, -1], [1, 1.5, 7]], FACE, 0),
        ([[-9, 1, 2], [9, 1, 2]], FACE, 2),
        ([[-9, 1, 0], [9, 1, 0]], FACE, 0),
        ([[3, 3, -5], [3, 3, 5]], FACE, math.sqrt(2)),
        ([[-3, -4, -5], [-3, -4, 5]], FACE, 5),
        ([[-9, -3, 4], [9, -3, 4]], FACE, 5),
        ([[1, -5, 2], [1, 5, 2]], WIRE, 2),
        ([[1, -5, -5], [1, 5, 5]], WIRE, 0),
        ([[7, 0, 0], [9, 0, 0]], WIRE, 3),
        ([[-1, 3, 4], [1, 3, 4]], [[0, 0, 0]] * 3, 5),
    ],
)
@pytest.mark.parametrize("offset", [(0, 0, 0), (500000, 5200000, 0)])
def test_clearance_in_closed_form(points, triangle, expected, offset):
    assert oracles.clearance(np.add(points, offset), np.add([triangle], offset)) == pytest.approx(expected, abs=1e-12)


def test_distance_is_just_below_the_least_among_samples():
    rng = np.random.default_rng(0)
    steps = np.linspace(0, 1, 31)
    weights = np.array([[u, v, 1 - u - v] for u in steps for v in steps if u + v < 1.001])
    for triangle in random_triangles(rng, (1, 1, 1), 40, spread=3):
        a, b = rng.uniform(-3, 3, (2, 3))
        sampled = np.linalg.norm((a + steps[:, None] * (b - a))[:, None] - weights @ triangle, axis=2).min()
        assert sampled - 0.2 < oracles.segment_triangle_distance(a, b, triangle) <= sampled + 1e-12


@pytest.mark.parametrize("corners", [2, 5, 60])
def test_the_prefilter_loses_no_triangle(corners):
    rng = np.random.default_rng(corners)
    triangles = random_triangles(rng, (90, 90, 90), 2500, spread=0.3)
    points = np.linspace(0, 90, corners)[:, None] + rng.normal(size=(corners, 3))
    everything = oracles.segment_triangle_distance(points[:-1, None], points[1:, None], triangles).min()
    assert 0 < oracles.clearance(points, triangles) == pytest.approx(everything, abs=1e-12)


def test_clearance_of_a_long_polyline():
    angles = np.linspace(0, 2 * np.pi, 20001)
    circle = np.column_stack([5 * np.cos(angles), 5 * np.sin(angles), 0 * angles])
    assert oracles.clearance(circle, box_triangles((-1, -1, -1), (1, 1, 1))) == pytest.approx(5 - math.sqrt(2))


def test_a_slanted_plane_touches_the_cubes_with_a_corner_on_each_side():
    sums = cells_of((9, 9, 9)).sum(axis=-1)
    assert (voxel_oracles.touched([np.eye(3) * 7.5], (9, 9, 9)) == ((sums < 7.5) & (sums + 3 > 7.5))).all()
    assert (voxel_oracles.touched([np.eye(3) * 7.5], (9, 9, 9), below=True) == (sums < 7.5)).all()


def test_a_point_touches_the_cubes_that_share_it():
    counts = [voxel_oracles.touched([[point] * 3], (4, 4, 4)).sum() for point in ([1.5] * 3, [2, 2, 1.5], [2] * 3)]
    assert counts == [1, 4, 8]


@pytest.mark.parametrize("radius", [0.1, 1, 1.2, 1.5, 2, 3.3])
def test_dilation_is_from_box_to_box(radius):
    offsets = cells_of((13, 13, 13)) - 6
    gaps = np.linalg.norm(np.maximum(np.abs(offsets) - 1, 0), axis=-1)
    assert (voxel_oracles.dilated(~offsets.any(axis=-1), radius) == (gaps < radius)).all()


def test_floods_pass_through_faces_only():
    assert voxel_oracles.parts(cells_of((2, 2, 2)).sum(axis=-1) % 2 == 0).max() == 4
    assert voxel_oracles.filled(np.abs(cells_of((3, 3, 3)) - 1).sum(axis=-1) == 1).sum() == 7


def test_segments_and_one_cube():
    cube = np.array([[2, 0, 0]])
    assert voxel_oracles.first_hit((0, 0.5, 0.5), (8, 0.5, 0.5), cube) == 0.25
    assert voxel_oracles.first_hit((0, 1, 0.5), (8, 1, 0.5), cube) == 0.25
    assert voxel_oracles.first_hit((0, 1, 0.5), (8, 1, 0.5), cube, -1e-6) == math.inf
    assert voxel_oracles.segment_gap(np.array([3, 3, 0]), np.array([5, 1, 1]), cube) == pytest.approx(math.sqrt(2))
