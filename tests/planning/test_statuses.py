"""What a route says: each status with its advice, and the radius that was proved."""

import ast
import math
import re

import numpy as np
import pytest
from support.worlds import each_method

import navkit as nk

BOUNDS = ((0, 0, 0), (30, 20, 10))
WALL_WITH_SLOT = [nk.Box((14.1, 0, 0), (15.9, 8.2, 10)), nk.Box((14.1, 11.8, 0), (15.9, 20, 10))]
HERE, THERE = (3, 3, 5), (27, 3, 5)


@pytest.fixture(scope="module")
def volume():
    return nk.build(WALL_WITH_SLOT, bounds=BOUNDS, radius_tiers=(0.5, 1, 2, 3), chunk_size=8)


def assert_failed(route, status):
    assert route.status is status
    assert (route.ok, bool(route), route.points.shape, route.legs) == (False, False, (0, 3), ())
    assert (route.length, route.cost, route.trajectory) == (math.inf, math.inf, None)
    assert status.name in repr(route)


def suggested_point(route):
    return ast.literal_eval(re.search(r"nearest free point is (\(.*?\))", route.message)[1])


@each_method
def test_success(volume, method):
    route = nk.plan(volume, HERE, THERE, method=method)
    assert (route.status, route.ok, bool(route)) == (nk.Status.SUCCESS, True, True)
    assert route.length == route.cost == pytest.approx(sum(leg.length for leg in route.legs))
    assert route.length == pytest.approx(2 * math.hypot(10.5, 6) + 3, rel=0.005)
    assert {leg.kind for leg in route.legs} == {nk.LegKind.FLIGHT}
    assert f"{route.length:.2f} m" in route.message


@pytest.mark.parametrize(
    ("asked", "radius", "tier"),
    [
        ({}, 0.5, 0.5),
        ({"radius": 0}, 0, 0.5),
        ({"radius": 0.6}, 0.6, 1),
        ({"radius": 0.3, "spare": 0.2}, 0.3, 0.5),
        ({"radius": 0.3, "spare": 0.3}, 0.3, 1),
        ({"spare": 0.1}, 0.5, 1),
    ],
)
def test_the_smallest_tier_that_fits_is_used(volume, asked, radius, tier):
    route = nk.plan(volume, HERE, THERE, **asked)
    assert (route.radius, route.spare) == pytest.approx((radius, tier - radius))
    assert route.points[:, 1].max() == pytest.approx(8.5 + tier, abs=0.05)


@pytest.mark.parametrize(
    ("start", "goal", "words"),
    [((-0.001, 3, 5), THERE, r"start \(-0.001, 3, 5\) .* in x\."), (HERE, (3, 21, 11), r"goal .* in y and z\.")],
)
def test_out_of_bounds(volume, start, goal, words):
    route = nk.plan(volume, start, goal)
    assert_failed(route, nk.Status.OUT_OF_BOUNDS)
    assert re.search(words, route.message)
    assert "(0, 0, 0) to (30, 20, 10)" in route.message


@pytest.mark.parametrize(("x", "words"), [(14.6, "in a voxel of the geometry"), (13.8, "in the 0.5 m margin")])
def test_occupied_ends_come_with_a_point_that_works(volume, x, words):
    from_it, to_it = nk.plan(volume, (x, 3, 5), THERE), nk.plan(volume, THERE, (x, 3, 5))
    assert_failed(from_it, nk.Status.START_OCCUPIED)
    assert_failed(to_it, nk.Status.GOAL_OCCUPIED)
    for route, name in [(from_it, "start"), (to_it, "goal")]:
        assert f"{name} ({x}, 3, 5) is {words}" in route.message
        assert suggested_point(route) == pytest.approx((13.5, 3, 5), abs=0.01)
        assert nk.plan(volume, suggested_point(route), THERE).ok


@pytest.mark.parametrize("size", [0.003, 0.3, 70])
def test_the_suggested_point_works_far_from_the_origin(size):
    centre = np.array([302584.123, -5240490.456, 3611420.789])
    volume = nk.build(nk.Sphere(centre, 9 * size), voxel_size=size, radius_tiers=size, padding=5 * size)
    for offset in np.random.default_rng(0).uniform(-5, 5, (20, 3)):
        assert volume.is_free(suggested_point(nk.plan(volume, centre + offset * size, centre)))


def test_an_end_with_nothing_free_nearby():
    route = nk.plan(nk.build(nk.Box(*BOUNDS), bounds=BOUNDS), HERE, THERE)
    assert_failed(route, nk.Status.START_OCCUPIED)
    assert "nothing within" in route.message


@each_method
def test_unreachable_needs_no_search_and_names_the_largest_tier_that_gets_through(volume, method):
    route = nk.plan(volume, HERE, THERE, radius=3, method=method, max_expansions=0)
    assert_failed(route, nk.Status.UNREACHABLE)
    assert route.stats.expansions == 0
    assert "at the 3 m tier" in route.message
    assert "radius=1." in route.message
    assert [volume.connected(HERE, THERE, radius) for radius in (0, 0.5, 1, 2, 3)] == [True] * 3 + [False] * 2


def test_the_smaller_radius_that_is_advised_works():
    volume = nk.build(WALL_WITH_SLOT, bounds=BOUNDS, radius_tiers=(2 / 3, 3))
    advised = re.search(r"radius=([\d.]+)\.", nk.plan(volume, HERE, THERE, radius=3).message)[1]
    assert nk.plan(volume, HERE, THERE, radius=float(advised)).ok


@pytest.mark.parametrize("links", [True, False])
def test_unreachable_at_every_tier(links):
    volume = nk.build(nk.Box((15, 0, 0), (15, 20, 10)), bounds=BOUNDS, radius_tiers=(0, 1), hierarchy=links)
    route = nk.plan(volume, HERE, THERE, radius=1)
    assert_failed(route, nk.Status.UNREACHABLE)
    assert "voxel_size" in route.message
    assert "gets through" not in route.message


def test_expansion_limit(volume):
    assert_failed(nk.plan(volume, HERE, THERE, max_expansions=1), nk.Status.EXPANSION_LIMIT)
    assert nk.plan(volume, HERE, (4, 4, 4), max_expansions=0).ok


def test_a_height_that_was_meant_above_the_ground_is_answered_with_the_grounds():
    volume = nk.build(nk.Terrain([[500, 500], [540, 540]], cell_size=40), voxel_size=2)
    for z, status in (30, nk.Status.OUT_OF_BOUNDS), (510, nk.Status.START_OCCUPIED):
        route = nk.plan(volume, (70, 40, z), (10, 40, 530))
        assert route.status is status
        assert 540 <= float(re.search(r"ground, which there is at z=(\d+)", route.message)[1]) <= 542


def test_unreachable_names_the_end_that_is_shut_in():
    volume = nk.build(
        [nk.Box((0, 0, 0), (30, 20, 0)), nk.Box((15, 0, 0), (15, 20, 8)), nk.Box((15, 0, 8), (30, 20, 8))]
    )
    assert "The goal is cut off" in nk.plan(volume, HERE, THERE).message
    assert "The start is cut off" in nk.plan(volume, THERE, HERE).message
