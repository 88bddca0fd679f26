"""The order of many places, against brute force and against tours whose best length is known."""

import math
import signal
from itertools import combinations, permutations, repeat

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import navkit as nk
from navkit._core.tours.tours import TourSearch
from navkit.planning.tour import visit_order


def total(costs, order):
    return costs[order[:-1], order[1:]].sum()


def least_by_subsets(costs):
    """Held and Karp's recurrence, from the first place to the last."""
    inner = range(1, len(costs) - 1)
    best = {frozenset([last]): {last: costs[0][last]} for last in inner}
    for size in inner[1:]:
        best = {
            met: {last: min(so_far + costs[at][last] for at, so_far in best[met - {last}].items()) for last in met}
            for met in map(frozenset, combinations(inner, size))
        }
    return min(so_far + costs[at][-1] for at, so_far in best[frozenset(inner)].items())


def scattered(count, is_directed, seed=0):
    rng = np.random.default_rng(seed)
    points, factors = rng.uniform(0, 100, (count, 3)), rng.uniform(1, 2, (count, count))
    return points, cdist(points, points) * (factors if is_directed else np.minimum(factors, factors.T))


def ordered(points, costs, **options):
    asked = []

    def price(legs):
        assert legs.min() >= 0
        asked.extend(map(tuple, legs.tolist()))
        return costs[legs[:, 0], legs[:, 1]]

    order = visit_order.cheapest(points, price, **options)
    assert sorted(order) == list(range(len(points)))
    assert len(set(asked)) == len(asked)
    return order, len(asked)


@pytest.fixture(scope="module")
def walled():
    """A wall across x = 100, which can be passed only above z = 60."""
    return nk.build(nk.Box((99, 0, 0), (101, 200, 60)), bounds=((0, 0, 0), (200, 200, 80)), voxel_size=1)


@pytest.mark.parametrize("is_directed", [False, True])
@pytest.mark.parametrize(("free_start", "free_end"), [(False, False), (False, True), (True, False), (True, True)])
@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_a_few_places_get_the_order_of_brute_force(count, free_start, free_end, is_directed):
    points, costs = scattered(count, is_directed)
    order, _ = ordered(points, costs, free_start=free_start, free_end=free_end, is_directed=is_directed)
    rivals = [
        list(rival)
        for rival in permutations(range(count))
        if (free_start or rival[0] == 0) and (free_end or rival[-1] == count - 1)
    ]
    assert order in rivals
    assert total(costs, order) == pytest.approx(min(total(costs, rival) for rival in rivals))


@pytest.mark.parametrize("is_directed", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_the_optimum_of_a_dozen_places(seed, is_directed):
    points, costs = scattered(14, is_directed, seed)
    order, _ = ordered(points, costs, is_directed=is_directed, guess=lambda legs: costs[legs[:, 0], legs[:, 1]])
    assert total(costs, order) == pytest.approx(least_by_subsets(costs.tolist()))


@pytest.mark.parametrize("is_directed", [False, True])
def test_the_kernel_never_makes_an_order_dearer(is_directed):
    points, costs = scattered(60, is_directed)
    legs = np.ascontiguousarray(np.argwhere(costs >= 0))
    search = TourSearch(points, points, 1, legs, costs.ravel(), legs, is_directed)
    order = search.greedy()
    for seed in range(200):
        before, order = total(costs, order), search.improved(order, 3, seed)
        assert (order[0], order[-1], sorted(order)) == (0, 59, list(range(60)))
        assert sum(search.costs()) == pytest.approx(total(costs, order))
        assert total(costs, order) <= before + 1e-9


@pytest.mark.parametrize("price", [math.inf, math.nan, 1e308])
def test_the_kernel_ends_whatever_the_prices(price):
    points, costs = scattered(30, True)
    costs[np.random.default_rng(0).random(costs.shape) < 0.2] = price
    legs = np.ascontiguousarray(np.argwhere(np.ones_like(costs)))
    search = TourSearch(points, points, 1, legs, costs.ravel(), legs, True)
    assert sorted(search.improved(list(range(30)), 100, 0)) == list(range(30))


@pytest.mark.parametrize("free_end", [False, True])
def test_one_way_rooms_are_met_in_the_only_order_that_has_a_way(free_end):
    points, costs = scattered(80, True)
    rooms = np.array([0, *np.random.default_rng(0).integers(0, 5, 78), 4])
    costs[rooms[:, None] > rooms] = math.inf
    order, _ = ordered(points, costs, is_directed=True, free_end=free_end)
    assert total(costs, order) < math.inf


def test_places_that_coincide_or_lie_in_line():
    points = np.outer([0, *np.random.default_rng(0).integers(0, 6, 300), 5], (1.0, 0, 0))
    order, asked = ordered(points, cdist(points, points))
    assert (total(cdist(points, points), order), asked) == (5, 301)


def test_ten_thousand_points_of_a_lattice(walled):
    lattice = np.mgrid[10:90:4, 10:190:3.6, 20:60:4].reshape(3, -1).T
    via = np.random.default_rng(0).permutation(lattice)
    route = nk.plan(walled, via[0], None, via=via, order="cheapest")
    assert sorted(route.order) == list(range(10_000))
    assert route.length == pytest.approx(np.linalg.norm(np.diff(via[[0, *route.order]], axis=0), axis=1).sum())
    assert route.length < 1.02 * 3.6 * 10_000  # no two are nearer than 3.6
    with pytest.raises(nk.InputError, match="more than 10000"):
        nk.plan(walled, via[0], None, via=repeat(via[0]), order="cheapest")


def both_sides(count):
    via = np.mgrid[96:105:8, 10 : 10 + 10 * count : 10, 10:51:10].reshape(3, -1).T
    return np.random.default_rng(0).permutation(via)


def test_a_wall_between_near_points_is_crossed_once(walled):
    via = both_sides(16)
    route, again = (nk.plan(walled, (96, 10, 10), None, via=via, order="cheapest") for _ in range(2))
    assert np.count_nonzero(np.diff(via[list(route.order), 0])) == 1
    assert route.length < 1.02 * (2 * 79 * 10 + 25)
    assert route.order == again.order


@pytest.mark.parametrize("goal", [None, (110, 195, 20)])
@pytest.mark.parametrize("repeats", [1, 4])
def test_an_order_that_ran_out_of_expansions_is_no_success(walled, goal, repeats):
    via = [(90, 20, 20), (90, 190, 70), (110, 190, 70), *[(110, 20, 20), (110, 180, 20), (110, 30, 20)] * repeats]
    assert nk.plan(walled, (90, 10, 20), goal, via=via, max_expansions=1).ok  # each leg is straight as they are given
    route = nk.plan(walled, (90, 10, 20), goal, via=via, order="cheapest", max_expansions=1)
    assert route.status is nk.Status.EXPANSION_LIMIT


def test_a_one_way_link_into_a_closed_half_is_taken_last():
    halves = nk.build(nk.Box((99, 0, 0), (101, 64, 64)), bounds=((64, 0, 0), (128, 64, 64)), voxel_size=1)
    via, link = both_sides(4), nk.Link((95, 40, 50), (105, 40, 50), one_way=True)
    route = nk.plan(halves, (96, 10, 10), None, via=via, order="cheapest", rules=link)
    assert via[list(route.order), 0].tolist() == [96] * 20 + [104] * 20
    assert route.length < 1.05 * (2 * 19 * 10 + 14)
    for rules in ([], [link]):
        back = nk.plan(halves, (104, 10, 10), None, via=via, order="cheapest", rules=rules)
        assert back.status is nk.Status.UNREACHABLE


def test_a_round_goes_with_a_whirl(walled):
    x, y, _ = np.mgrid[0:201:50, 0:201:50, 0:81:80] - 100.0
    angles = np.random.default_rng(0).permutation(30) * np.pi / 15
    start, *via = np.column_stack([100 + 60 * np.cos(angles), 100 + 60 * np.sin(angles), 72 + 0 * angles])
    for sense in (1, -1):
        whirl = nk.Flow(sense * 0.03 * np.stack([-y, x, 0 * x], axis=-1), origin=(0, 0, 0), size=(50, 50, 80))
        route = nk.plan(walled, start, None, nk.Hover(), via=via, order="cheapest", return_to_start=True, rules=whirl)
        assert (sense * np.sin(np.diff(angles[1:][list(route.order)])) > 0).all()


@pytest.mark.parametrize("count", [6, 40])
def test_lines_move_whole_and_keep_their_direction(walled, count):
    lanes = [np.array([(10, 10 + 4 * i, 30), (50, 10 + 4 * i, 30), (90, 10 + 4 * i, 30)]) for i in range(count)]
    shuffle = np.random.default_rng(0).permutation(count)
    via = [nk.Line(lanes[i][:: -1 if i % 2 else 1], 1) for i in shuffle]
    route = nk.plan(walled, (10, 6, 30), None, nk.Hover(), via=[*via, (10, 10 + 4 * count, 30)], order="cheapest")
    assert [*shuffle[list(route.order[:-1])], route.order[-1]] == list(range(count + 1))
    assert route.length == pytest.approx(84 * count + 4, rel=0.01)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer's signal")
def test_the_kernel_hears_ctrl_c():
    points, costs = scattered(60, False)
    legs = np.ascontiguousarray(np.argwhere(costs >= 0))
    search = TourSearch(points, points, 1, legs, costs.ravel(), legs, False)
    order, before = search.greedy(), signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    with pytest.raises(KeyboardInterrupt):
        search.improved(order, 2**31 - 1, 0)
    signal.signal(signal.SIGVTALRM, before)
