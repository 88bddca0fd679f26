"""How a search runs: repeatably, in slices, within a limit, and by which method."""

import gc
import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle

import numpy as np
import pytest
from support.worlds import METHODS, build_grid, each_method, outcome

import navkit as nk
from navkit import scenes

MAZE = scenes.maze((6, 6, 2), queries=12)
START, GOAL = (7.5, 7.5, 4.5), (82.5, 82.5, 13.5)


def build_maze(**settings):
    return nk.build(MAZE.mesh, **{"bounds": MAZE.bounds, "chunk_size": 32, "workers": 1} | settings)


@pytest.fixture(scope="module")
def maze():
    return build_maze()


@pytest.fixture(scope="module")
def bare_maze():
    return build_maze(hierarchy=False)


@pytest.fixture(params=[*METHODS, "corridor"])
def way(request, maze, bare_maze):
    """A volume and a method."""
    return (bare_maze, "auto") if request.param == "corridor" else (maze, request.param)


def finish(search, budgets):
    """The route, and the number of steps that it took."""
    return next((route, n) for n, budget in enumerate(budgets, 1) if (route := search.step(budget)) is not None)


@pytest.mark.parametrize("workers", [2, 7, None])
def test_any_number_of_workers_gives_the_same_bytes(maze, workers):
    other = build_maze(workers=workers)
    assert (other.digest, other.nbytes) == (maze.digest, maze.nbytes)
    for start, goal in MAZE.queries:
        assert outcome(nk.plan(other, start, goal)) == outcome(nk.plan(maze, start, goal))


@pytest.mark.parametrize("budgets", [[1], [7], [0, 3, 500, 1], [10**9]])
def test_any_slicing_gives_the_bytes_of_plan(way, budgets):
    volume, method = way
    whole = nk.plan(volume, START, GOAL, method=method)
    search = nk.Search(volume, START, GOAL, method=method)
    route, steps = finish(search, cycle(budgets))
    assert whole.ok
    assert outcome(route) == outcome(whole)
    assert route.stats[:4] == whole.stats[:4]
    assert search.step(1) is route
    if len(budgets) == 1:
        assert steps == -(-whole.stats.expansions // budgets[0])


def test_slices_of_time(way):
    volume, method = way
    search = nk.Search(volume, START, GOAL, method=method)
    assert search.step(1, seconds=1000) is None
    while (route := search.step(seconds=0)) is None:
        pass
    assert outcome(route) == outcome(nk.plan(volume, START, GOAL, method=method))


def test_searches_that_take_turns_leave_each_other_alone(maze, bare_maze):
    requests = [(volume, *ends) for ends in MAZE.queries for volume in (maze, bare_maze)]
    searches = [nk.Search(*request) for request in requests]
    while None in (routes := [search.step(50) for search in searches]):
        nk.plan(maze, START, GOAL, max_expansions=20)
    assert list(map(outcome, routes)) == [outcome(nk.plan(*request)) for request in requests]


def test_a_search_keeps_its_volume_alive(maze):
    search = nk.Search(build_maze(), START, GOAL)
    assert search.step(5) is None
    gc.collect()
    build_maze(radius_tiers=2)
    assert outcome(search.step(10**9)) == outcome(nk.plan(maze, START, GOAL))


def test_threads_share_a_volume(maze):
    def ask(job):
        (start, goal), method = job
        return outcome(nk.plan(maze, start, goal, method=method)), nk.estimate_cost(maze, start, goal)

    jobs = [(ends, method) for ends in MAZE.queries for method in METHODS]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(ask, jobs * 2)) == list(map(ask, jobs)) * 2


def test_max_expansions_counts_both_layers(way):
    volume, method = way
    whole = nk.plan(volume, START, GOAL, method=method)
    needed = whole.stats.expansions
    assert outcome(nk.plan(volume, START, GOAL, method=method, max_expansions=needed)) == outcome(whole)
    for limit in (0, 1, needed // 2, needed - 1):
        route = nk.plan(volume, START, GOAL, method=method, max_expansions=limit)
        assert route.status is nk.Status.EXPANSION_LIMIT
        assert route.stats.expansions == limit
        assert f"max_expansions={limit}" in route.message
        assert ("There is a route" in route.message) == volume.has_hierarchy
        sliced, _ = finish(nk.Search(volume, START, GOAL, method=method, max_expansions=limit), count())
        assert outcome(sliced) == outcome(route)


def test_stats_tell_the_method_and_its_work(maze, bare_maze):
    direct, layered, auto = (nk.plan(maze, START, GOAL, method=m).stats for m in ("direct", "hierarchical", "auto"))
    assert (direct.method, layered.method, auto.method) == ("direct", "hierarchical", "hierarchical")
    assert direct.portal_expansions == 0 < layered.portal_expansions
    assert 0 < layered.voxel_expansions < auto.voxel_expansions < direct.voxel_expansions / 3
    assert 5 <= layered.chunks_touched <= 9
    assert nk.plan(bare_maze, START, GOAL, method="hierarchical").stats.method == "corridor"
    assert nk.plan(bare_maze, START, GOAL, method="direct").stats.method == "direct"
    assert nk.plan(maze, START, (8, 8, 5)).stats[:4] == ("straight", 0, 0, 1)
    assert nk.plan(maze, START, (-1, 0, 0)).stats[:4] == ("none", 0, 0, 0)


def test_auto_searches_directly_in_the_open():
    volume = nk.build(nk.Sphere((100, 20, 20), 5), bounds=((0, 0, 0), (200, 40, 40)))
    assert nk.plan(volume, (1, 20, 20), (199, 20, 20)).stats.method == "direct"


def test_a_greedier_search_expands_less(maze):
    routes = [nk.plan(maze, START, GOAL, method="direct", heuristic_scale=scale) for scale in (0, 1, 1000)]
    assert all(routes)
    assert routes[0].stats.expansions > routes[1].stats.expansions > routes[2].stats.expansions


def test_without_links_the_corridor_widens_until_it_succeeds():
    wall = nk.Box((20, 0, 0), (21, 190, 8))
    volume = build_grid(wall, (40, 200, 8), 8, hierarchy=False)
    route = nk.plan(volume, (2, 2, 4), (38, 2, 4))
    assert route.stats.method == "corridor"
    assert route.length == pytest.approx(np.hypot(17, 189) + 3 + np.hypot(16, 189), rel=0.005)


def test_the_corridor_spares_a_flood():
    walls = [nk.Box((x, 100 + 12 * (x % 40 == 0), 0), (x, 300, 8)) for x in range(20, 200, 20)]
    walls += [nk.Box((x, 0, 0), (x, 94 + 12 * (x % 40 == 0), 8)) for x in range(20, 200, 20)]
    volume = build_grid(walls, (200, 300, 8), 16, hierarchy=False)
    ends = (2, 103, 4), (198, 103, 4)
    corridor, direct = (nk.plan(volume, *ends, method=method, heuristic_scale=0) for method in ("auto", "direct"))
    assert corridor.length == pytest.approx(direct.length, rel=0.01)
    assert corridor.stats.chunks_touched < direct.stats.chunks_touched / 2


@each_method
@pytest.mark.parametrize("voxel_size", [0.5, 0.3])
@pytest.mark.parametrize("scene", [MAZE, scenes.city(128, queries=12)], ids=["maze", "city"])
def test_a_scene_far_from_the_origin_gives_the_same_routes(scene, voxel_size, method):
    shift = np.array([500000, 5200000, 0])
    here, there = (
        nk.build(nk.Mesh(scene.vertices + by, scene.faces), bounds=scene.bounds + by, voxel_size=voxel_size)
        for by in (0, shift)
    )
    for ends in scene.queries[: 3 if method == "direct" else None]:
        route, moved = nk.plan(here, *ends, method=method), nk.plan(there, *(ends + shift), method=method)
        assert route.ok
        np.testing.assert_allclose(moved.points - shift, route.points, rtol=0, atol=1e-3)


@pytest.mark.parametrize("goal", [GOAL, (-1, 0, 0)])
def test_a_route_pickles_small_and_stays_read_only(maze, goal):
    route = nk.plan(maze, START, goal)
    data = pickle.dumps(route)
    copy = pickle.loads(data)
    assert len(data) < 1500 + route.points.nbytes
    assert (outcome(copy), copy.stats) == (outcome(route), route.stats)
    assert not route.points.flags.writeable
    assert not copy.points.flags.writeable


def test_every_function_that_takes_the_options_of_plan_refuses_another(maze):
    for function in nk.Search, nk.plan_many, nk.cost_matrix, nk.plan_nearest:
        with pytest.raises(TypeError, match="'radious': the options are radius, spare"):
            function(maze, START, GOAL, radious=1)
