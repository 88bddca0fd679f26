"""A world that changes, against fresh builds of the same geometry."""

import asyncio
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
from support.worlds import box_triangles, mesh_of

import navkit as nk
from navkit.volume.overlays import edits

BOUNDS = (0, 0, 0), (40, 30, 12)
FLOOR = nk.Box((-5, -5, -1), (45, 35, 0.2))
OUTSIDE = nk.Box((40.3, 3, 2), (42, 9, 6))  # only its margin is inside the bounds
WALL = nk.Box((19, -1, 0), (20, 22, 13))
START, GOAL = (3, 5, 5), (37, 5, 5)


def fresh(*sources, **options):
    settings = {"bounds": BOUNDS, "chunk_size": 8, "radius_tiers": (0, 0.5, 1.2), "workers": 1} | options
    return nk.build([FLOOR, OUTSIDE, *sources], **settings)


def obstacle(rng):
    low = rng.uniform((-3, -3, 0), (40, 30, 11))
    high = low + rng.uniform(0.1, 7, 3)
    match rng.integers(5):
        case 0:
            return nk.Box(low, high)
        case 1:
            return nk.Sphere(low, rng.uniform(0.2, 4))
        case 2:
            return mesh_of(box_triangles(low, high))
        case 3:
            return nk.Mesh([low, high, (low[0], *high[1:])], [[0, 1, 2]], fill="below")
    return nk.Points(low + rng.uniform(0, 0.8, (300, 3)))


def same(route, other):
    return (route.status, route.points.tobytes()) == (other.status, other.points.tobytes())


@pytest.mark.parametrize(("seed", "options"), [(0, {}), (1, {"hierarchy": False}), (2, {"chunk_size": 32}), (3, {})])
def test_each_snapshot_is_a_fresh_build(seed, options):
    rng, navigator, present = np.random.default_rng(seed), nk.Navigator(fresh(**options)), {}
    for _ in range(14):
        source, action = obstacle(rng), rng.integers(4) if present else 0
        handle = navigator.add_obstacle(source) if action < 2 else int(rng.choice(list(present)))
        present[handle] = source
        if action == 2:
            navigator.move_obstacle(handle, source)
        elif action == 3:
            navigator.remove_obstacle(handle)
            del present[handle]
        assert navigator.update() == 0
        assert navigator.volume.digest == fresh(*present.values(), **options).digest


@pytest.mark.parametrize("seed", range(4))
def test_clearing_equals_a_build_without_those_voxels(seed):
    rng = np.random.default_rng(seed)
    cells, extra = rng.random((2, 40, 36, 20)) < 0.004
    low = rng.integers(-2, 14, 3)
    high = low + rng.integers(5, 30, 3)

    def built(occupied):
        return nk.build(nk.Voxels(occupied, size=1), voxel_size=1, chunk_size=16, radius_tiers=(0, 2.2))

    navigator = nk.Navigator(built(cells))
    navigator.add_obstacle(nk.Voxels(extra, size=1))
    navigator.clear(nk.Box(low - 0.6, high + 0.6))
    navigator.update()
    left = cells | extra
    left[tuple(map(slice, np.maximum(low, 0), high))] = False
    assert navigator.volume.digest == built(left).digest
    navigator.add_obstacle(nk.Voxels(extra, size=1))
    navigator.update()
    assert navigator.volume.digest == built(left | extra).digest


@pytest.mark.parametrize("seed", range(4))
def test_any_mix_of_edits_equals_a_build_of_the_voxels_that_are_left(seed):
    rng, shape = np.random.default_rng(seed), (40, 36, 20)
    ground = [nk.Terrain(np.full((3, 3), 0.5), (-30, -30), 40)] if seed % 2 else []

    def built(occupied):
        sources = [nk.Voxels(occupied, size=1, unknown="free"), *ground]
        return nk.build(sources, bounds=((0, 0, 0), shape), voxel_size=1, chunk_size=16, radius_tiers=(0, 1, 2.2))

    def region():
        low = rng.integers(6, (30, 26, 15))  # away from the faces that the terrain passes
        high = np.minimum(low + rng.integers(1, 12, 3), (34, 30, 20))
        return low, high, tuple(map(slice, low, high))

    layers = {0: rng.random(shape) < 0.01}
    navigator = nk.Navigator(built(layers[0]))
    for _ in range(60):
        (low, high, part), action, cells = region(), rng.integers(5) if len(layers) > 1 else 0, np.zeros(shape, bool)
        cells[part], handle = rng.random(high - low) < 0.1, int(rng.choice(list(layers)[1:] or [0]))
        cells[tuple(low)] = True
        source = nk.Voxels(cells, size=1, unknown="free")
        if action < 2:
            layers[navigator.add_obstacle(source)] = cells
        elif action == 2:
            navigator.move_obstacle(handle, source)
            layers[handle] = cells
        elif action == 3:
            navigator.remove_obstacle(handle)
            del layers[handle]
        else:
            navigator.clear(nk.Box(low, high))
            for layer in layers.values():
                layer[part] = False
        if navigator.update(rng.choice([None, None, 0, 2])) == 0:
            assert navigator.volume.digest == built(np.any(list(layers.values()), axis=0)).digest


def test_an_edit_voxelizes_only_the_obstacles_that_it_meets(monkeypatch):
    navigator, calls, voxelize = nk.Navigator(fresh(chunk_size=64)), [], edits.voxelize
    monkeypatch.setattr(edits, "voxelize", lambda *arguments: calls.append(0) or voxelize(*arguments))

    def count(edit, *arguments):
        calls.clear()
        edit(*arguments)
        navigator.update()
        return len(calls)

    posts = [nk.Box((x, y, 1), (x + 1, y + 1, 3)) for x in range(1, 40, 7) for y in range(1, 30, 7)]
    assert {count(navigator.add_obstacle, post) for post in posts} == {1}
    assert (count(navigator.remove_obstacle, 3), count(navigator.move_obstacle, 4, posts[2])) == (0, 1)
    for _ in range(5):
        assert count(navigator.add_obstacle, posts[0]) == 1
        assert count(navigator.clear, nk.Box((0.2, 0.2, 0.5), (3, 3, 4))) == 0
    assert navigator.volume.digest == fresh(*posts[1:3], *posts[4:], chunk_size=64).digest


def test_an_octree_that_an_edit_leaves_alone_stays_the_same_object():
    navigator = nk.Navigator(fresh())
    navigator.add_obstacle(WALL)
    navigator.update()
    before = navigator.volume
    navigator.add_obstacle(nk.Box((15, 7, 3), (15.9, 7.9, 4)))  # at the corner of four chunks
    navigator.update()
    for radius, changed in ((0, 1), (1.2, 4)):
        old, new = (volume.internal.tier(radius).octrees for volume in (before, navigator.volume))
        assert sum(one is not other for one, other in zip(old, new, strict=True)) == changed


def test_clearing_keeps_the_margin_of_geometry_beyond_the_bounds():
    navigator = nk.Navigator(fresh(WALL))
    navigator.clear(nk.Box((10, 1, 1), (40, 29, 11)))
    navigator.update()
    assert navigator.volume.is_free([(19.5, 5, 5), (39.6, 5, 4)], 1.2).tolist() == [True, False]


def test_a_bounded_update_commits_whole_edits_however_many_follow():
    base = fresh()
    navigator = nk.Navigator(base)
    navigator.add_obstacle(WALL)
    dirty = navigator.counters.dirty_chunks
    assert 2 < dirty < 20
    assert (navigator.update(max_chunks=2), navigator.volume) == (dirty - 2, base)
    for step in range(dirty - 2):
        navigator.add_obstacle(nk.Box((step, 27, 2), (step + 0.5, 28, 3)))
        navigator.update(max_chunks=1)
    assert navigator.volume.digest == fresh(WALL).digest
    assert navigator.volume.internal.occupancy.octrees[0] is base.internal.occupancy.octrees[0]


@pytest.mark.parametrize("vehicle", [None, nk.Hover(), nk.FixedWing(airspeed=4, turn_radius=2)])
def test_an_obstacle_counts_before_it_is_rebuilt(vehicle):
    navigator = nk.Navigator(fresh())
    straight = navigator.plan(START, GOAL, vehicle)
    navigator.add_obstacle(nk.Box((19, 28, 1), (20, 29, 2)))
    assert (navigator.is_valid(straight), navigator.counters.dirty_chunks > 0) == (True, True)
    navigator.add_obstacle(nk.Box((19, 8, 1), (20, 9, 2)))
    assert navigator.is_valid(straight)
    wall = navigator.add_obstacle(WALL)
    assert not navigator.is_valid(straight)
    assert not navigator.is_valid(pickle.loads(pickle.dumps(straight)))
    assert navigator.plan(START, GOAL, vehicle).length > 45
    navigator.remove_obstacle(wall)
    assert navigator.is_valid(straight)
    assert same(navigator.plan(START, GOAL, vehicle), straight)


def test_a_route_holds_only_while_its_trajectory_does():
    navigator = nk.Navigator(fresh())
    route = navigator.plan(START, nk.Loiter((28, 15, 5), 8), nk.FixedWing(airspeed=4, turn_radius=2))
    navigator.add_obstacle(nk.Points([(28, 15, 5)]))
    assert navigator.is_valid(route)
    navigator.add_obstacle(nk.Points([2 * np.array((28, 15, 5)) - route.points[-1]]))  # across the circle
    assert not navigator.is_valid(route)


def test_a_route_rests_on_the_ground_below_it():
    navigator = nk.Navigator(fresh())
    banded = navigator.plan((3, 5, 10), (37, 5, 10), rules=nk.HeightBand(8, None))
    plain = navigator.plan((3, 5, 10), (37, 5, 10))
    walked = navigator.plan((3, 5, 0.2), (37, 5, 0.2), nk.Walker(0.3, 1.6, 30, 1.5, 1))
    assert all(map(navigator.is_valid, (banded, plain, walked)))
    navigator.add_obstacle(nk.Box((19, 4, 0), (21, 6, 3)))
    assert list(map(navigator.is_valid, (banded, plain, walked))) == [False, True, False]


def test_a_spare_above_every_tier_feels_an_obstacle_beyond_the_bounds():
    navigator = nk.Navigator(nk.build(nk.Box((5, 5, 1), (6, 6, 2)), bounds=BOUNDS))
    route = navigator.plan((3, 29, 8), (37, 29, 8), spare=5)
    assert navigator.is_valid(route)
    navigator.add_obstacle(nk.Box((20, 33, 8), (21, 34, 9)))
    assert not navigator.is_valid(route)


def test_a_band_feels_an_obstacle_beyond_the_bounds():
    navigator = nk.Navigator(nk.build(nk.Box((0, 0, 0), (40, 30, 0.2)), bounds=BOUNDS))
    route = navigator.plan((3, 29, 9), (37, 29, 9), rules=nk.HeightBand(6, None, measure="distance"))
    assert navigator.is_valid(route)
    navigator.add_obstacle(nk.Box((20, 33, 8), (21, 34, 9)))
    assert not navigator.is_valid(route)


def test_a_copy_keeps_its_bands_its_tether_and_its_coordinate_system():
    navigator = nk.Navigator(fresh())
    banded, tied = (
        pickle.loads(pickle.dumps(navigator.plan((3, 5, 10), (37, 5, 10), rules=rule)))
        for rule in (nk.HeightBand(8, None), nk.Tether((3, 25, 10), 60))
    )
    assert navigator.is_valid(banded)
    navigator.add_obstacle([nk.Box((19, 4, 0), (21, 6, 3)), nk.Box((-1, 15, 0), (30, 16, 13))])
    assert (navigator.is_valid(banded), navigator.is_valid(tied)) == (False, False)
    here, there = (nk.build(nk.Points([(1, 1, 1)], crs=crs), bounds=BOUNDS) for crs in ("EPSG:32632", "EPSG:32633"))
    with pytest.raises(nk.InputError, match="zone 33N"):
        nk.Navigator(here).is_valid(nk.plan(there, START, GOAL))


@pytest.mark.parametrize(
    "source",
    [nk.Points([(21.3, 21.8, 5.8)]), nk.Box((2, 4, 2), (4, 6, 2.5))],
    ids=["by a leg", "over the take-off"],
)
def test_a_route_holds_only_while_its_mission_does(source):
    navigator = nk.Navigator(fresh(WALL, radius_tiers=0.5))
    route = navigator.plan(START, GOAL, nk.Hover())
    assert navigator.is_valid(pickle.loads(pickle.dumps(route)))
    navigator.add_obstacle(source)
    navigator.update()
    assert nk.check(navigator.volume, route)
    assert not navigator.is_valid(route)


def test_the_cache_tells_requests_apart_and_forgets(monkeypatch):
    clock = [0]
    monkeypatch.setattr("navkit.live.cache.monotonic", lambda: clock[0])
    navigator, goal = nk.Navigator(fresh(WALL), cache_size=2, cache_ttl=10), np.array(GOAL)
    first = navigator.plan(nk.Waypoint(START), goal, nk.Hover())
    assert navigator.plan(nk.Waypoint(START), goal.copy(), nk.Hover()) is first
    assert navigator.plan(nk.Waypoint(START), goal, nk.Hover(max_speed=1)) is not first
    clock[0] = 10
    second = navigator.plan(nk.Waypoint(START), goal, nk.Hover())
    assert second is not first
    goal[1] = 9
    assert navigator.plan(START, goal).points[-1, 1] == 9
    assert [5, 25, 5] in navigator.plan(START, goal, via=iter([(5, 25, 5)])).points.tolist()
    assert navigator.plan(nk.Waypoint(START), np.array(GOAL), nk.Hover()) is not second
    assert navigator.counters == (1, 6, 0, 0)


def test_a_request_is_taken_just_as_plan_takes_it():
    navigator = nk.Navigator(fresh())
    for start in (0.0, 5.0, 5.0), (-0.0, 5.0, 5.0):
        assert navigator.plan(start, GOAL).points.tobytes() == nk.plan(navigator.volume, start, GOAL).points.tobytes()
    with pytest.raises(nk.InputError, match="masked"):
        navigator.plan(np.ma.array(START, mask=(0, 1, 0)), GOAL)


def test_handles_may_be_kept_in_an_array():
    navigator = nk.Navigator(fresh())
    handles = np.array([navigator.add_obstacle(WALL)])
    navigator.remove_obstacle(handles[0])
    assert len(navigator.plan(START, GOAL).points) == 2


def test_waiting_requests_share_a_search_and_keep_their_moment():
    with nk.Navigator(fresh(), workers=1, cache_size=0) as navigator:
        gate = threading.Event()
        navigator._pool.submit(gate.wait, 10)
        wall = navigator.add_obstacle(WALL)
        dropped, first, second = (navigator.submit(START, GOAL) for _ in range(3))
        unwanted, wrong = navigator.submit(GOAL, START), navigator.submit(START, "nowhere")
        assert (navigator.counters.pending, dropped.cancel(), unwanted.cancel()) == (3, True, True)
        navigator.remove_obstacle(wall)
        navigator.update()
        gate.set()
        assert not wait([dropped, first, second, unwanted, wrong], 10).not_done
        assert first.result() is second.result()
        assert same(first.result(), nk.plan(fresh(WALL), START, GOAL))
        assert isinstance(wrong.exception(), nk.InputError)
        assert navigator.volume.digest == fresh().digest

        async def awaited():
            return await asyncio.wrap_future(navigator.submit(START, GOAL))

        assert asyncio.run(awaited()).length == 34
    with pytest.raises(nk.InputError, match="closed"):
        navigator.submit(START, GOAL)


def test_threads_that_edit_update_and_ask_get_a_fresh_builds_answers():
    navigator, present, order = nk.Navigator(fresh(WALL)), {}, threading.Lock()

    def work(seed):
        rng, asked = np.random.default_rng(seed), []
        for _ in range(10):
            with order:  # so that the test knows which edits a request follows
                if present and rng.random() < 0.4:
                    navigator.remove_obstacle(present.popitem()[0])
                else:
                    source = obstacle(rng)
                    present[navigator.add_obstacle(source)] = source
                asked.append((list(present.values()), navigator.submit(START, GOAL, method="hierarchical")))
            navigator.update(max_chunks=int(rng.integers(6)))
            navigator.is_valid(navigator.plan(START, GOAL, method="hierarchical"))
        return asked

    with navigator, ThreadPoolExecutor(3) as pool:
        answers = [(sources, future.result(20)) for asked in pool.map(work, range(3)) for sources, future in asked]
    last = fresh(WALL, *present.values())
    assert sum(route.ok for _, route in answers) > 10
    for sources, route in answers:
        assert same(route, nk.plan(fresh(WALL, *sources), START, GOAL, method="hierarchical"))
        assert navigator.is_valid(route) == (route.ok and nk.check(last, route).ok)


def test_bad_edits_change_nothing():
    navigator = nk.Navigator(fresh())
    handle = navigator.add_obstacle(WALL)
    for edit, words in [
        (lambda: navigator.remove_obstacle(handle + 1), "no obstacle"),
        (lambda: navigator.remove_obstacle(True), "no obstacle"),
        (lambda: navigator.move_obstacle(handle, (1, 0, 0)), "source"),
        (lambda: navigator.clear(nk.Sphere(START, 3)), "must be a Box"),
        (lambda: navigator.update(-1), "max_chunks"),
    ]:
        with pytest.raises(nk.InputError, match=words):
            edit()
    navigator.update()
    assert navigator.volume.digest == fresh(WALL).digest
