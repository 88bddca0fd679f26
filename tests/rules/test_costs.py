"""Soft costs, against dense sampling, a dense Dijkstra and closed forms."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from support.flight_oracles import assert_within_limits
from support.oracles import clearance
from support.rule_oracles import along, cost_along, depth_in, factors, grid_costs, tracks
from support.worlds import (
    box_triangles,
    build_map,
    cells_of,
    clutter,
    each_method,
    points_in,
    random_costs,
    random_shape,
)

import navkit as nk


@pytest.fixture(scope="module")
def open_space():
    return build_map(np.zeros((100, 100, 20), bool), 64)


@pytest.mark.parametrize("kind", ["boxes", "smooth", "blocks", "noise"])
@pytest.mark.parametrize(("method", "chunk"), [("auto", 256), ("direct", 32), ("hierarchical", 16)])
def test_cost_is_no_higher_than_a_dense_dijkstras(kind, method, chunk):
    shape, ratios = (40, 36, 14), []
    for seed in range(3):
        rng = np.random.default_rng([seed, chunk])
        blocked, rules = clutter(rng, shape), random_costs(rng, shape, kind)
        volume, start = build_map(blocked, chunk), points_in(rng, ~blocked, 1)[0].astype(int)
        dense = grid_costs(blocked, factors(rules, cells_of(shape).reshape(-1, 3) + 0.5).reshape(shape), start)
        for goal in points_in(rng, np.isfinite(dense) & (dense > 0), 4).astype(int):
            route = nk.plan(volume, start + 0.5, goal + 0.5, rules=rules, method=method)
            assert not blocked[tuple(along(route.points, 0.01)[0].astype(int).T)].any()
            assert route.cost == pytest.approx(cost_along(rules, route.points), rel=5e-3)
            ratios.append(route.cost / dense[tuple(goal)])
    assert np.mean(ratios) <= 1
    assert max(ratios) <= 1.05


@pytest.mark.parametrize("seed", range(6))
def test_cost_is_the_integral_through_zones_of_every_shape(open_space, seed):
    rng = np.random.default_rng(seed)
    shapes = [[random_shape(rng, (100, 100, 20), 35) for _ in range(rng.integers(1, 3))] for _ in range(8)]
    rules = [nk.Zone(each, rng.uniform(0.4, 2)) for each in shapes]
    rules.append(nk.CostField(rng.uniform(0.8, 1.3, (5, 7, 3)), (11.3, -9, 2.2), (13, 11.1, 5)))
    ends = rng.uniform(0, 1, (2, 3)) * (100, 100, 20)
    for goal in (ends[1], (*ends[0, :2], 19.5)):
        route = nk.plan(open_space, ends[0], goal, rules=rules)
        assert route.cost == pytest.approx(cost_along(rules, route.points, 0.002), rel=1e-3)
        assert route.cost <= cost_along(rules, [ends[0], goal]) * 1.001


@each_method
@pytest.mark.parametrize("cost", [0.25, 0.7, 1.5, 4])
@pytest.mark.parametrize("voxel", [1, 0.25])
def test_a_route_through_two_media_obeys_snells_law(method, cost, voxel):
    volume = nk.build(nk.Voxels(np.zeros((10, 10, 1)), size=10), voxel_size=voxel)
    best = minimize_scalar(lambda y: np.hypot(42.3, y - 10) + cost * np.hypot(42.7, 90 - y), bounds=(0, 100))
    route = nk.plan(
        volume, (5, 10, 5), (90, 90, 5), rules=[nk.Zone(nk.Box((47.3, -9, -9), (200, 200, 99)), cost)], method=method
    )
    assert best.fun * (1 - 1e-6) <= route.cost <= best.fun * 1.01


@pytest.mark.parametrize("method", ["auto", "direct"])
def test_a_cheap_lane_far_from_the_straight_line_is_taken(method):
    volume = nk.build(nk.Voxels(np.zeros((30, 20, 2)), size=10))
    lane = nk.Zone(nk.Box((0, 90, 0), (300, 93, 20)), 0.1)
    route = nk.plan(volume, (5, 30, 10), (295, 30, 10), rules=lane, method=method)
    assert route.cost < 1.02 * (120 * np.sqrt(0.99) + 29)


def test_a_thin_dear_slab_is_charged_and_a_dearer_one_avoided(open_space):
    slab = nk.Box((50, 0, 0), (50.01, 60, 20))
    through, round_it = (
        nk.plan(open_space, (10, 30, 9), (90, 30, 9), rules=nk.Zone(slab, cost)) for cost in (101, 1e6)
    )
    assert through.cost == pytest.approx(81)
    assert round_it.cost == round_it.length == pytest.approx(100, rel=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_a_trajectory_keeps_out_of_dear_zones(open_space, seed):
    rng, vehicle = np.random.default_rng(seed), nk.Hover(radius=0)
    rules = [nk.Zone(nk.Cylinder((x, rng.uniform(40, 60)), 9, -99, 99), 1000) for x in (25, 50, 75)]
    route = nk.plan(open_space, (5, 50, 9), (95, 50, 9), vehicle, rules=rules)
    flown = route.trajectory.sample(np.linspace(0, route.trajectory.duration, 2000)).position
    assert route.cost < 115
    assert cost_along(rules, flown) < 1.05 * route.cost
    assert_within_limits(route.trajectory, vehicle)


def test_a_profile_prices_and_forbids_by_tag(open_space):
    strip = nk.Box((40, -9, -9), (60, 70, 99))
    zones = [nk.Zone(strip, 1.1, "housing"), nk.Zone(nk.Box((0, 0, 0), (100, 9, 20)), 2, 7)]

    def plan(**profile):
        return nk.plan(open_space, (10, 30, 9), (90, 30, 9), rules=[*zones, nk.ZoneProfile("night", **profile)])

    assert plan().cost == pytest.approx(82)
    assert plan(penalties={"housing": 0.5}).cost == pytest.approx(60 + 20 * 1.1 * 1.5)
    for route in (plan(forbid="housing"), plan(allow=[7])):
        assert depth_in(strip, tracks(route)).max() <= 0
    refused = nk.plan(open_space, (50, 30, 9), (90, 30, 9), rules=[*zones, nk.ZoneProfile("night", forbid=["housing"])])
    assert "rules[0], Zone(" in refused.message
    assert "ZoneProfile('night') forbids" in refused.message


def test_a_users_function_is_sampled_at_the_centres_of_cells(open_space):
    field = nk.CostField.from_function(lambda points: 1 + points[:, 1] / 10, open_space.bounds, 10)
    assert field.values.shape == (10, 10, 2)
    assert field.values[3, :, 1].tolist() == [1.5 + row for row in range(10)]
    assert nk.plan(open_space, (5, 25, 9), (95, 25, 9), rules=field).points[:, 1].min() < 10


@pytest.mark.parametrize("above", ["ground", "datum"])
def test_a_soft_band_draws_the_route_in(above):
    volume = nk.build(nk.Box((0, 0, -1), (200, 20, 0)), headroom=50)
    route = nk.plan(volume, (5, 10, 5), (195, 10, 5), rules=nk.HeightBand(20, 30, above, penalty=3))
    middles, lengths = along(route.points, 0.05)
    assert lengths[(middles[:, 2] >= 20) & (middles[:, 2] <= 30)].sum() > 175
    assert route.cost == pytest.approx(190 + 2 * 15 * np.sqrt(15), rel=0.03)


@pytest.mark.parametrize(("rule", "kept"), [(nk.PreferClearance(4), 3.9), (nk.PreferOpen(3), 1.5)])
def test_preferences_keep_off_walls_where_there_is_room(rule, kept):
    low, high = (20, -10, -10), (40, 22, 40)
    volume = nk.build(nk.Box(low, high), bounds=((0, 0, 0), (64, 64, 16)))
    plain, wide = (nk.plan(volume, (4, 10, 8), (60, 10, 8), rules=rules) for rules in ((), rule))
    assert clearance(plain.points, box_triangles(low, high)) < 1.3
    assert clearance(wide.points, box_triangles(low, high)) > kept
    narrow = nk.build(nk.Box(low, high), bounds=((0, 0, 0), (64, 24, 16)))
    assert nk.plan(narrow, (4, 10, 8), (60, 10, 8), rules=rule).ok


def test_a_sliced_search_with_costs_gives_the_same_bytes():
    city, rng = nk.scenes.city(128, queries=2), np.random.default_rng(1)
    volume = nk.build(city.mesh, bounds=city.bounds)
    rules = [
        *(nk.Zone(random_shape(rng, (128, 128, 40), 20), cost) for cost in (0.5, 2, 3, 9)),
        nk.HeightBand(8, 25, penalty=1),
    ]
    for ends in city.queries:
        search = nk.Search(volume, *ends, rules=rules)
        while (route := search.step(97)) is None:
            pass
        assert route.points.tobytes() == nk.plan(volume, *ends, rules=rules).points.tobytes()
        assert nk.estimate_cost(volume, *ends, rules=rules) == pytest.approx(route.cost, rel=0.3)


def test_a_field_holds_on_the_far_faces_of_the_bounds(open_space):
    field = nk.CostField.from_function(lambda points: np.full(len(points), 5), open_space.bounds, 10)
    assert nk.plan(open_space, (5, 100, 20), (35, 100, 20), rules=field).cost == pytest.approx(150)


@pytest.mark.parametrize("value", [9e8, 1e-6])
def test_fields_that_multiply_beyond_what_a_search_can_rank_are_refused(value):
    volume, field = nk.build(nk.Box((0, 0, -1), (8, 8, 0))), nk.CostField([[[1]], [[value]]], size=(3, 9, 9))
    assert nk.plan(volume, (1, 1, 2), (7, 7, 2), rules=[field] * 3).ok
    with pytest.raises(nk.InputError, match="multiply"):
        nk.plan(volume, (1, 1, 2), (7, 7, 2), rules=[field] * 6)


@pytest.mark.parametrize(
    "dear_at",
    [
        lambda x: nk.CostField([[[1e8]]], (x, 0, 0), (1, 8, 8)),
        lambda x: nk.Zone(nk.Box((x, 0, 0), (x + 1, 8, 8)), 1e8, above="ground"),
    ],
    ids=["fields", "zones over the ground"],
)
def test_costs_that_lie_apart_do_not_count_as_multiplied(dear_at):
    volume, ends = nk.build(nk.Box((0, 0, -1), (20, 8, 0))), [(1, 1, 2), (1, 7, 2)]
    assert nk.plan(volume, *ends, rules=[dear_at(x) for x in range(4, 19, 3)]).cost == pytest.approx(6)
    with pytest.raises(nk.InputError, match="multiply"):
        nk.plan(volume, *ends, rules=[dear_at(4)] * 5)


@pytest.fixture(scope="module")
def city():
    scene = nk.scenes.city(256, queries=4)
    return nk.build(scene.mesh, bounds=scene.bounds), scene.queries


def hills_of_cost(cell):
    return nk.CostField.from_function(
        lambda points: 2 + np.sin(points[:, 0] / 48) * np.cos(points[:, 1] / 64), [(0, 0, 0), (256, 256, 128)], cell
    )


FAR_COSTS = {
    "a coarse field": lambda: hills_of_cost(32),
    "a fine field": lambda: hills_of_cost(4),
    "a soft band": lambda: nk.HeightBand(10, 30, penalty=2),
    "a preferred clearance": lambda: nk.PreferClearance(3),
    "cheap zones": lambda: [nk.Zone(nk.Cylinder((x, y), 20, 0, 60), 0.6) for x, y in [(70, 90), (150, 170), (190, 60)]],
}


@pytest.mark.parametrize("name", FAR_COSTS)
def test_a_far_route_with_costs_takes_few_expansions_and_costs_little_more(city, name):
    (volume, queries), rules = city, FAR_COSTS[name]()
    own, direct = ([nk.plan(volume, *ends, rules=rules, method=how) for ends in queries] for how in ("auto", "direct"))
    assert all(nk.check(volume, route.points) for route in own)
    assert max(route.stats.expansions for route in own) < 1500
    assert np.mean([a.cost / b.cost for a, b in zip(own, direct, strict=True)]) < 1.03


@pytest.mark.parametrize("y", [88, 93, 101])
def test_a_lane_of_a_field_is_found_between_the_corners_of_portals(y):
    volume, values = nk.build(nk.Voxels(np.zeros((30, 20, 2)), size=10), voxel_size=0.5), np.full((1, 200, 1), 4.0)
    values[0, y : y + 4] = 1
    route = nk.plan(volume, (5, 30, 10), (295, 30, 10), rules=nk.CostField(values, size=(300, 1, 20)))
    assert route.stats.method == "hierarchical"
    assert route.cost == pytest.approx(290 + 2 * (y - 30) * np.sqrt(15), rel=0.02)


def test_a_dear_wall_is_passed_by_a_gap_beyond_the_coarse_map():
    volume = nk.build(nk.Voxels(np.zeros((20, 40, 2)), size=10), voxel_size=0.5)
    rules = [nk.Zone(nk.Box((70, -9, -9), (130, 300, 99)), 1000), nk.Zone(nk.Box((0, 390, 0), (9, 400, 9)), 0.9)]
    route = nk.plan(volume, (20, 20, 10), (180, 20, 10), rules=rules)
    assert route.cost == pytest.approx(60 + 2 * np.hypot(50, 280), rel=0.01)


def test_the_rings_of_a_preferred_clearance_are_each_charged():
    volume = nk.build(nk.Box((0, 0, -1), (8, 8, 0)), bounds=((0, 0, -1), (8, 8, 20)), voxel_size=0.25, radius_tiers=0)
    route = nk.plan(volume, (4, 4, 1), (4, 4, 15), radius=0, rules=nk.PreferClearance(9, penalty=7))
    assert route.cost == pytest.approx(8 * 2.25 + 4 * 3 + 2 * 3 + 5.75, rel=1e-3)  # the ground's voxels end at 0.25 m
