"""Routes in random worlds: found exactly where a flood gets through, and clear of the source."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import ndimage
from support import oracles
from support import voxel_oracles as oracle
from support.worlds import (
    METHODS,
    at,
    build_grid,
    build_map,
    dense,
    each_chunk,
    mesh_of,
    points_in,
    quad,
    random_triangles,
    rooms,
    shape_across,
)

import navkit as nk


def every_way(source, shape, chunk, **settings):
    """Pairs of a volume and a method, with links and without."""
    linked, bare = (build_grid(source, shape, chunk, hierarchy=links, **settings) for links in (True, False))
    return [*((linked, method) for method in METHODS), (bare, "auto")]


@each_chunk
@pytest.mark.parametrize("kind", ["rooms", "sponge", "margins"])
def test_every_method_agrees_with_a_flood(chunk, kind):
    rng, shape = np.random.default_rng([chunk, len(kind)]), shape_across(chunk, len(kind))
    source = rng.random(shape) < 0.64 if kind == "sponge" else rooms(rng, shape, door=3 if kind == "margins" else 1)
    radius = float(kind == "margins")
    blocked = oracle.dilated(source, radius)
    labels, cells = oracle.parts(blocked), np.argwhere(blocked)
    starts, goals = (points_in(rng, ~blocked, 300) for _ in range(2))
    joined = at(labels, starts) == at(labels, goals)
    ways = every_way(nk.Voxels(source), shape, chunk, radius_tiers=radius)
    assert (ways[0][0].connected(starts, goals) == joined).all()

    chosen = np.r_[np.flatnonzero(joined)[:6], np.flatnonzero(~joined)[:3]]
    assert set(joined[chosen]) == {True, False}
    assert (ways[-1][0].connected(starts[chosen], goals[chosen]) == joined[chosen]).all()
    assert (np.isfinite(nk.estimate_cost(ways[0][0], starts[chosen], goals[chosen])) == joined[chosen]).all()
    for i in chosen:
        for volume, method in ways:
            route = nk.plan(volume, starts[i], goals[i], method=method)
            assert route.status is (nk.Status.SUCCESS if joined[i] else nk.Status.UNREACHABLE), (i, method)
            if route.ok:
                assert (route.points[[0, -1]] == [starts[i], goals[i]]).all()
                assert volume.segment_free(route.points[:-1], route.points[1:]).all(), (i, method)
        for _, a, b in nk.plan(ways[0][0], starts[i], goals[i], method=METHODS[i % 3]).legs[:12]:
            near = cells[slice(*np.searchsorted(cells[:, 0], [min(a[0], b[0]) - 1, max(a[0], b[0]) + 1]))]
            assert oracle.first_hit(a, b, near, -1e-6) > 1


@pytest.mark.parametrize("chunk", [8, 32, 256])
@pytest.mark.parametrize("cut", [0, 0.5, 0.99999])
def test_ends_on_voxel_planes_and_on_the_bounds(chunk, cut):
    rng, shape = np.random.default_rng(chunk), (35, 13, 9)
    size, low = 0.1, np.array([0.7, -3.3, 100.1])
    source = nk.Voxels(rng.random(shape) < 0.5, low, size)
    ways = every_way(source, shape, chunk, size=size, low=low, cut=cut)
    points = np.clip(low + rng.integers(-2, np.add(shape, 3), (120, 3)) * size, *ways[0][0].bounds)
    free = ways[0][0].is_free(points)
    labels = oracle.parts(dense(ways[0][0]))
    labels = at(labels, np.minimum((points - low) / size + 3e-7, np.subtract(shape, 0.5)))
    assert (free == (labels > 0)).all()
    seen = set()
    for i in range(len(points) - 1):
        for volume, method in ways:
            route = nk.plan(volume, points[i], points[i + 1], method=method)
            assert route.ok == (free[i] and labels[i] == labels[i + 1]), (i, method)
            assert volume.segment_free(route.points[:-1], route.points[1:]).all(), (i, method)
            seen.add(route.status)
    assert seen >= {nk.Status.SUCCESS, nk.Status.START_OCCUPIED, nk.Status.GOAL_OCCUPIED}


@pytest.mark.parametrize("seed", range(6))
def test_every_leg_passes_the_volumes_own_test_when_the_ends_are_voxel_corners(seed):
    rng, shape = np.random.default_rng(seed), (9, 7, 5)
    size, low = 0.1, np.array([0.7, -3.3, 100.1])
    volume = build_grid(nk.Voxels(rng.random(shape) < 0.45, low, size), shape, 8, size=size, low=low)
    points = np.clip(low + rng.integers(-1, np.add(shape, 2), (3000, 3)) * size, *volume.bounds)
    pairs = enumerate(pairwise(points[volume.is_free(points)]))
    legs = np.array([leg[1:] for i, ends in pairs for leg in nk.plan(volume, *ends, method=METHODS[i % 3]).legs])
    assert len(legs) > 1000
    assert legs[~volume.segment_free(legs[:, 0], legs[:, 1])].tolist() == []


@each_chunk
@pytest.mark.parametrize("radius", [0, 0.13, 0.4, 0.55])
def test_routes_keep_their_radius_from_the_triangles(chunk, radius):
    rng, shape = np.random.default_rng([chunk, int(radius * 100)]), shape_across(chunk, int(radius * 100))
    size, low = 0.4, np.array([-3.3, 0.17, 50])
    triangles = low + size * random_triangles(rng, shape, 70 if chunk > 8 else 40)
    ways = every_way(mesh_of(triangles), shape, chunk, size=size, low=low, radius_tiers=radius)
    labels = oracle.parts(dense(ways[0][0], radius))
    largest = labels == np.bincount(labels[labels > 0]).argmax()
    starts, goals = (low + size * points_in(rng, largest, 200) for _ in range(2))
    hidden = np.flatnonzero(~ways[0][0].segment_free(starts, goals))[:8]
    assert len(hidden) == 8
    for i, (volume, method) in zip(hidden, ways * 2, strict=True):
        route = nk.plan(volume, starts[i], goals[i], method=method)
        assert route.ok
        assert oracles.clearance(route.points, triangles) >= max(radius, 1e-9)
        assert ((volume.bounds[0] <= route.points) & (route.points <= volume.bounds[1])).all()


@pytest.mark.parametrize("seed", range(14))
def test_a_way_is_found_if_it_is_wider_than_the_promise(seed):
    """A slanted wall with one hole, whose middle is just over the radius and 2 sqrt(3) voxels from its rim."""
    rng, radius = np.random.default_rng(seed), (0, 0.3, 1, 2.2)[seed % 4]
    u, v, normal = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    centre, promise = rng.uniform(15, 17, 3), radius + 2 * np.sqrt(3) + 1e-3

    def wall(half):
        sides = [(u, v), (v, -u), (-u, -v), (-v, u)]
        return np.concatenate([quad(centre + half * (a - b), 99 * a, 99 * b) for a, b in sides])

    start, goal = centre + (promise * normal + 5 * u), centre - (promise * normal - 5 * u)
    way = [start, centre + promise * normal, centre - promise * normal, goal]
    assert oracles.clearance(way, wall(promise)) == pytest.approx(promise)
    for half, expected in [(promise, nk.Status.SUCCESS), (radius * 0.99, nk.Status.UNREACHABLE)]:
        for volume, method in every_way(mesh_of(wall(half), "none"), (33, 33, 33), 8 << seed % 3, radius_tiers=radius):
            assert nk.plan(volume, start, goal, method=method).status is expected


@pytest.mark.parametrize("chunk", [8, 32, 64, 256])
def test_a_winding_tunnel_one_voxel_wide(chunk):
    blocked = np.ones((71, 69, 5), bool)
    blocked[:, ::4, 2] = False
    for turn, y in enumerate(range(0, 68, 4)):
        blocked[0 if turn % 2 else -1, y : y + 4, 2] = False
    assert ndimage.label(~blocked)[1] == 1
    for volume, method in every_way(nk.Voxels(blocked), blocked.shape, chunk):
        route = nk.plan(volume, (0.5, 0.5, 2.5), (0.5, 68.5, 2.5), method=method)
        assert route.length == pytest.approx(18 * 69 + 17 * 3, rel=0.02)


@pytest.mark.parametrize("chunk", [16, 32, 256])
def test_a_wide_portal_does_not_hide_a_narrow_way_beside_it(chunk):
    blocked = np.zeros((64, 32, 32), bool)
    blocked[31:33] = blocked[40] = True
    blocked[31:33, :20] = False
    blocked[31:41, 27:30, 27:30] = True
    blocked[31:41, 28, 28] = False
    route = nk.plan(build_map(blocked, chunk), (2, 2, 2), (60, 2, 2), method="hierarchical")
    assert route.ok
    assert route.points[:, 1:].max() >= 28
