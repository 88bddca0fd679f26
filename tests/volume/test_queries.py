"""Points, segments, capsules, rays and nearest free points, against brute force."""

import subprocess
import sys

import numpy as np
import pytest
from support import voxel_oracles as oracle
from support.worlds import at, build_grid, build_map, clutter, each_chunk, points_in, shape_across

import navkit as nk

TIE = 1e-6  # voxels, within which either answer is right


def cluttered(chunk, seed, **settings):
    rng = np.random.default_rng([chunk, seed])
    blocked = clutter(rng, shape_across(chunk, seed), **settings)
    return rng, blocked, build_map(blocked, chunk)


def assert_mixed(answers):
    assert 0.05 < np.mean(answers) < 0.95, "the cases should meet both outcomes"


@each_chunk
def test_sight_lines(chunk):
    rng, blocked, volume = cluttered(chunk, 0, dust=0.01)
    a, b = rng.uniform(0, blocked.shape, (2, 300, 3))
    b[::3] = np.clip(a[::3] + rng.normal(size=(100, 3)) * 3, 0, blocked.shape)
    cells = np.argwhere(blocked)
    expected = [oracle.first_hit(p, q, cells) > 1 for p, q in zip(a, b, strict=True)]
    assert_mixed(expected)
    assert volume.segment_free(a, b).tolist() == volume.segment_free(b, a).tolist() == expected


@each_chunk
def test_lines_along_faces_through_corners_and_of_no_length(chunk):
    rng, blocked, volume = cluttered(chunk, 1, dust=0.02)
    a = rng.integers(0, np.add(blocked.shape, 1), (400, 3)) + rng.choice([0, 0, 0, 0.5], (400, 3))
    a = np.minimum(a, blocked.shape)
    b = np.clip(a + rng.integers(-2, 3, (400, 3)) * rng.integers(0, 7, (400, 1)), 0, blocked.shape)
    a[a == 0] = -0.0
    free = volume.segment_free(a, b)
    assert_mixed(free)
    assert (free == volume.segment_free(b, a)).all()
    assert (volume.segment_free(a, a) == volume.is_free(a)).all()
    assert (free <= volume.is_free(a) & volume.is_free(b)).all()
    cells = np.argwhere(blocked)
    for p, q, is_free in zip(a, b, free, strict=True):
        if is_free:
            along = p + np.linspace(0.00123, 0.9991, 200)[:, None] * (q - p)
            assert oracle.first_hit(p, q, cells, -TIE) > 1, (p, q)
            assert not at(blocked, np.minimum(along, np.subtract(blocked.shape, 0.5))).any(), (p, q)
        else:
            assert oracle.first_hit(p, q, cells, TIE) <= 1, (p, q)


def test_no_line_slips_between_voxels_that_share_an_edge_or_a_corner():
    rng = np.random.default_rng(0)
    blocked = rng.random((9, 9, 9)) < 0.62
    labels, volume = oracle.parts(blocked), build_map(blocked, 4)
    a = rng.integers(0, 18, (40000, 3)) / 2
    b = np.clip(a + rng.integers(-3, 4, a.shape) / 2, 0, 8.5)
    free, apart = volume.segment_free(a, b), at(labels, a) != at(labels, b)
    assert free.sum() > 1000
    assert (apart & (at(labels, a) > 0) & (at(labels, b) > 0)).sum() > 1000
    assert not (free & apart).any()


def test_lines_of_five_kilometres():
    rng = np.random.default_rng(0)
    shape = (10001, 7, 6)
    cells = rng.integers(0, shape, (25, 3))
    volume = build_grid(nk.Voxels.from_cells(cells, shape, size=0.5), shape, 256, size=0.5)
    a, b = rng.uniform(0, shape, (2, 300, 3))
    a[:, 0], b[:, 0] = 0, shape[0]
    expected = [oracle.first_hit(p, q, cells) > 1 for p, q in zip(a, b, strict=True)]
    assert_mixed(expected)
    assert volume.segment_free(a / 2, b / 2).tolist() == volume.segment_free(b / 2, a / 2).tolist() == expected


@each_chunk
def test_capsules(chunk):
    rng, blocked, _ = cluttered(chunk, 2, boxes=6)
    size, top = 0.25, np.subtract(blocked.shape, 0.4)
    volume = build_grid(nk.Voxels(blocked, size=size), blocked.shape, chunk, size=size, cut=0.4)
    cells, found, expected = np.argwhere(blocked), [], []
    for i in range(60):
        a, spare = rng.uniform(1, top - 1), rng.uniform(0.05, 2.5)
        b = np.clip(a + rng.normal(size=3) * (i % 6), 0, top)
        low, high = np.minimum(a, b) - spare, np.maximum(a, b) + spare
        near = cells[((cells + 1 >= low) & (cells <= high)).all(axis=1)]
        inside = (low >= 0).all() and (high <= top).all()
        expected.append(bool(inside and (not len(near) or oracle.segment_gap(a, b, near) >= spare)))
        found.append(volume.segment_free([a * size, b * size], [b * size, a * size], spare=spare * size).tolist())
    assert_mixed(expected)
    assert found == [[answer] * 2 for answer in expected]


def test_a_capsule_is_exact_at_its_limit():
    rng = np.random.default_rng(0)
    cell = np.array([[31, 32, 31]])
    volume = build_grid(nk.Voxels.from_cells(cell, (64, 64, 64)), (64, 64, 64), 32)
    for a, b in rng.uniform(24, 40, (40, 2, 3)):
        gap = oracle.segment_gap(a, b, cell)
        assert gap < 1e-4 or volume.segment_free(a, b, spare=gap - 1e-5)
        assert not volume.segment_free(a, b, spare=gap + 1e-5)


@each_chunk
def test_rays_from_inside_and_outside(chunk):
    rng, blocked, _ = cluttered(chunk, 3, dust=0.01)
    size, low = 0.3, np.array([-5.0, 70.1, 3])
    volume = build_grid(nk.Voxels(blocked, low, size), blocked.shape, chunk, size=size, low=low)
    origins = rng.uniform(-6, np.add(blocked.shape, 6), (200, 3))
    ways = rng.uniform(0, blocked.shape, (200, 3)) - origins
    ways[::4] *= np.eye(3)[rng.integers(0, 3, 50)]
    ends = origins + 1000 * ways / np.linalg.norm(ways, axis=1, keepdims=True)
    cells = np.argwhere(blocked)
    expected = np.array([oracle.first_hit(a, b, cells) for a, b in zip(origins, ends, strict=True)]) * 1000 * size
    assert_mixed(np.isinf(expected))
    origins = low + origins * size
    for scale in (1, 1e-300, 1e300):
        assert volume.raycast(origins, ways * scale) == pytest.approx(expected, abs=1e-4)
    limited = np.where(expected <= 3, expected, np.inf)
    assert volume.raycast(origins, ways, max_distance=3) == pytest.approx(limited, abs=1e-4)


def test_rays_meet_the_geometry_unless_given_a_radius():
    volume = build_grid(nk.Box((10.5, 0, 0), (10.6, 9, 9)), (20, 9, 9), 8, radius_tiers=2)
    assert volume.raycast((1, 4, 4), (1, 0, 0)) == pytest.approx(9, abs=1e-5)
    assert volume.raycast((1, 4, 4), (1, 0, 0), 2) == pytest.approx(7, abs=1e-5)
    assert volume.raycast((10.5, 4, 4), (1, 0, 0), max_distance=0) == 0
    assert volume.raycast((1, 4, 4), (-1, 0, 0)) == np.inf


def test_a_ray_from_absurdly_far_does_not_crash():
    script = """
import navkit as nk
volume = nk.build(nk.Sphere((5, 5, 5), 2))
for far, limit in [(1e200, float("inf")), (1.7e308, 10)]:
    try:
        assert volume.raycast((-far, 5, 5), (1, 0, 0), max_distance=limit) > far / 2
    except nk.InputError:
        pass
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@each_chunk
def test_nearest_free(chunk):
    rng = np.random.default_rng(chunk)
    blocked = ~clutter(rng, shape_across(chunk), boxes=5)
    volume = build_map(blocked, chunk)
    points = np.vstack([rng.uniform(-5, np.add(blocked.shape, 5), (80, 3)), points_in(rng, ~blocked, 10)])
    cells = np.argwhere(~blocked)
    inset = np.linalg.norm(np.clip(points[:, None], cells + 1 / 128, cells + 127 / 128) - points[:, None], axis=2)
    nearest = volume.nearest_free(points)
    moved = np.linalg.norm(nearest - points, axis=1)
    assert not at(blocked, nearest).any()
    assert (moved <= inset.min(axis=1) + 1e-9).all()
    assert (nearest[80:] == points[80:]).all()
    limited = volume.nearest_free(points, max_distance=4)
    assert_mixed(moved > 4)
    assert np.isnan(limited[moved > 4]).all()
    assert (limited[moved <= 4] == nearest[moved <= 4]).all()


@pytest.mark.parametrize("cut", [0.5, 0.999, 0.99999])
def test_nearest_free_in_a_last_voxel_that_the_bounds_cut(cut):
    volume = build_grid(nk.Box((0, 0, 0), (7.5, 9, 9)), (9, 9, 9), 8, cut=cut)
    nearest = volume.nearest_free([(1, 4, 4), (50, 50, 50)])
    assert volume.is_free(nearest).all()
    assert nearest == pytest.approx(np.array([(8, 4, 4), [9 - cut] * 3]), abs=0.51 * (cut == 0.5) + 0.01)


def test_nothing_is_near_where_nothing_is_free():
    assert np.isnan(build_map(np.ones((5, 5, 5)), 4).nearest_free((1, 1, 1))).all()


@pytest.fixture(scope="module")
def ball():
    return nk.build(nk.Sphere((5, 5, 5), 2), bounds=((0, 0, 0), (10.1, 10.1, 10.1)))


@pytest.mark.parametrize("axis", range(3))
def test_the_bounds_are_closed_and_all_outside_is_blocked(ball, axis):
    places = [0, 10.1, -1e-12, 10.1 + 1e-12, 1e300, -1e300]
    points, inside = np.roll([(place, 1, 1) for place in places], axis, axis=1), [True] * 2 + [False] * 4
    assert ball.is_free(points).tolist() == inside
    assert ball.segment_free((1, 1, 1), points).tolist() == inside
    assert ball.connected(points, (1, 1, 1)).tolist() == inside


def test_answers_take_the_shape_of_the_points(ball):
    for query in (ball.segment_free, ball.connected, ball.raycast):
        assert type(query((1, 1, 1), (1, 1, 2))) is (float if query == ball.raycast else bool)
        assert query(np.ones((4, 1, 3), int), np.ones((5, 3), np.float32)).shape == (4, 5)
        assert query([], (1, 1, 1)).shape == (0,)
    assert ball.is_free((1, 1, 1)) is True
    assert ball.nearest_free(np.ones((2, 4, 3))).shape == (2, 4, 3)
    assert ball.nearest_free([]).shape == (0, 3)


def test_many_points_in_any_layout_give_the_answers_of_single_ones(ball):
    a, b = np.random.default_rng(0).uniform(0, 10, (2, 3, 10000)).transpose(0, 2, 1)[:, ::2]
    assert ball.segment_free(a, b)[::50].tolist() == list(map(ball.segment_free, a[::50], b[::50]))
    assert (ball.nearest_free(a)[::50] == list(map(ball.nearest_free, a[::50]))).all()


def test_points_need_not_be_aligned():
    volume, points = nk.build(nk.Box((0, 0, 0), (9, 9, 1))), np.array([[4, 4, 0.5], [4, 4, 4]])
    assert volume.is_free(np.frombuffer(b"." + points.tobytes(), offset=1).reshape(2, 3)).tolist() == [False, True]
