"""Tiers whose tiles are derived on demand: right, local, shared, bounded, and the same whatever was cached."""

import gc
import math
import sys

import numpy as np
import pytest
from scipy import ndimage
from support.oracles import clearance
from support.worlds import box_triangles, build_map, cells_of, clutter, outcome, points_in, rooms

import navkit as nk
from navkit.volume import tile_cache
from navkit.volume.overlays import derived_tier
from navkit.volume.overlays.derived_tier import with_room_for

ENDS = (25.6, 25.6, 15), (102.4, 76.8, 25)


def rules():
    return [nk.HeightBand(5, 60), nk.NoFly(nk.Cylinder((70, 51), 6, -math.inf, math.inf))]


def fly(volume, given=None):
    route = nk.plan(volume, *ENDS, spare=1.5, rules=given or rules())
    assert route.ok
    return route


@pytest.fixture(scope="module")
def city():
    return nk.scenes.city(256)


def built(city, side=256):
    return nk.build(city.mesh, bounds=((0, 0, 0), (side, side, 128)))


@pytest.mark.parametrize("chunk", [8, 32, 256])
def test_a_wider_tier_and_what_it_joins_are_those_of_a_dense_grid(chunk):
    rng = np.random.default_rng(chunk)
    blocked = rooms(rng, (150, 75, 30), door=4, open_share=0.42) | clutter(rng, (150, 75, 30), dust=0)
    free = ~ndimage.binary_dilation(blocked, np.ones((3, 3, 3)))
    wider = with_room_for(build_map(blocked, chunk), 1)
    assert np.array_equal(wider.is_free(cells_of(free.shape) + 0.5, 1), free)
    labels = ndimage.label(free)[0]
    a, b = points_in(rng, free, 400), np.repeat(points_in(rng, free, 8), 50, axis=0)
    expected = labels[tuple(a.astype(int).T)] == labels[tuple(b.astype(int).T)]
    assert 0.05 < expected.mean() < 0.95
    assert np.array_equal(wider.connected(a, b, 1), expected)
    assert np.array_equal(wider.connected(b, a, 1), expected)
    for method in "auto", "direct", "hierarchical":
        routes = nk.plan_many(wider, a[::10], b[::10], radius=1, method=method)
        assert [route.ok for route in routes] == expected[::10].tolist()


def test_a_request_derives_the_same_tiles_on_a_larger_map(city):
    small, large = built(city), built(city, 1500)
    assert outcome(fly(small)) == outcome(fly(large))
    assert 0 < small.internal.tiles.nbytes == large.internal.tiles.nbytes < small.nbytes / 10


def test_a_fenced_in_goal_is_refused_without_flooding_the_map(city):
    volume, square = built(city, 1500), np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    fence = nk.NoFly(nk.Prism(ENDS[1][:2] + 20 * square, -1, 200, holes=[ENDS[1][:2] + 15 * square]))
    route = nk.plan(volume, *ENDS, rules=[nk.HeightBand(5, 60), fence], max_expansions=50)
    assert route.status is nk.Status.UNREACHABLE
    assert "NoFly" in route.message
    assert volume.internal.tiles.nbytes < 3e6


@pytest.mark.parametrize("method", ["auto", "direct", "hierarchical"])
@pytest.mark.parametrize("length", [880, 1024])
def test_a_search_that_goes_far_finds_the_gap_or_proves_that_there_is_none(method, length):
    wall = nk.Box((500, 0, 0), (501, length, 256))
    volume = nk.build(wall, voxel_size=1, bounds=((0, 0, 0), (1024, 1024, 256)))
    request = volume, (400, 30, 100), (600, 30, 100)
    route = nk.plan(*request, radius=3, method=method)
    assert route.status is (nk.Status.SUCCESS if length == 880 else nk.Status.UNREACHABLE)
    assert not route.ok or clearance(route.points, box_triangles(*wall.bounds)) >= 3
    assert not route.ok or route.length < 1.03 * 2 * math.hypot(100, 853)
    search = nk.Search(*request, radius=3, method=method)
    while (sliced := search.step(333)) is None:
        pass
    assert outcome(sliced) == outcome(route)


def test_equal_rules_and_snapshots_share_tiles_until_an_edit_reaches_them(city):
    volume = built(city, 512)
    first, tiles = fly(volume), volume.internal.tiles
    nbytes = tiles.nbytes
    with nk.Navigator(volume) as navigator:
        navigator.add_obstacle(nk.Box((490, 490, 0), (495, 495, 5)))
        navigator.update()
        assert outcome(fly(navigator.volume)) == outcome(fly(volume)) == outcome(first)
        assert tiles.nbytes == nbytes
        obstacle = nk.Sphere(first.points[len(first.points) // 2], 3)
        navigator.add_obstacle(obstacle)
        navigator.update()
        fresh = nk.build([city.mesh, obstacle], bounds=volume.bounds)
        assert outcome(fly(navigator.volume)) == outcome(fly(fresh)) != outcome(first)


def test_an_edit_reaches_the_tiles_high_above_it_and_those_of_the_next_chunk():
    volume = nk.build(nk.Box((0, 0, -1), (64, 32, 0)), voxel_size=1, chunk_size=16, bounds=((0, 0, -1), (64, 32, 60)))
    band, over, beside = nk.HeightBand(40, None), (40, 8, 45), (29, 8, 9)
    with nk.Navigator(volume) as navigator:
        for is_free in True, False:
            assert nk.plan(navigator.volume, over, over, rules=band).ok == is_free
            assert nk.plan(navigator.volume, beside, beside, radius=4.8).ok == is_free
            navigator.add_obstacle(nk.Box((34.2, 4, 0), (44, 12, 10)))
            navigator.update()


def test_the_cache_keeps_no_chunk_of_an_old_snapshot_alive(city):
    with nk.Navigator(built(city, 128)) as navigator:
        handle = navigator.add_obstacle(nk.Sphere((51, 51, 70), 2))
        navigator.update()
        octree = navigator.volume.internal.spaces[0].tier.octrees[0]
        references = sys.getrefcount(octree)
        fly(navigator.volume)
        navigator.move_obstacle(handle, nk.Sphere((51, 51, 80), 2))
        navigator.update()
        gc.collect()
        assert navigator.volume.internal.tiles.nbytes > 0
        assert sys.getrefcount(octree) == 2 < references  # this name, and the call's argument


def test_the_cache_keeps_to_its_bound_and_routes_stay_the_same(city, monkeypatch):
    volume, given = built(city), rules()
    first = outcome(fly(volume, given))
    monkeypatch.setattr(tile_cache, "MAX_BYTES", volume.internal.tiles.nbytes // 3)
    volume = built(city)
    for _ in range(2):
        assert outcome(fly(volume, given)) == first
        assert volume.internal.tiles.nbytes <= tile_cache.MAX_BYTES
    assert volume.internal.tiles.generation >= 4


def test_tiles_count_toward_max_bytes(city, tmp_path):
    volume = built(city)
    nk.save(volume, tmp_path / "city.nav")
    roomy, tight = (nk.load(tmp_path / "city.nav", max_bytes=most) for most in (1e9, volume.nbytes // 3))
    assert outcome(fly(tight)) == outcome(fly(roomy)) == outcome(fly(volume))
    assert tight.paged_bytes <= volume.nbytes // 3
    assert tight.internal.tiles.nbytes == 0
    before = roomy.paged_bytes
    fly(roomy, [nk.HeightBand(6, 50)])
    assert roomy.paged_bytes > before


@pytest.mark.parametrize("plan", [nk.plan, nk.plan_many])
def test_a_tile_that_cannot_be_derived_is_an_error_and_not_a_wall(city, monkeypatch, plan):
    volume, given, derive, calls = built(city), rules(), derived_tier.TilePager._tile, []

    def third_fails(*arguments):
        calls.append(1)
        if len(calls) == 3:
            raise MemoryError
        return derive(*arguments)

    monkeypatch.setattr(derived_tier.TilePager, "_tile", third_fails)
    with pytest.raises(MemoryError):
        plan(volume, *ENDS, spare=1.5, rules=given)
    assert outcome(fly(volume, given)) == outcome(fly(built(city)))
