"""Snapping, links, partial routes, orders, batches and flow fields."""

import pickle
from itertools import pairwise, permutations

import numpy as np
import pytest
from support.flight_oracles import assert_within_limits
from support.oracles import clearance
from support.rule_oracles import depth_in, factors, grid_costs
from support.worlds import box_triangles, build_map, cells_of, clutter, mesh_of, points_in, quad, random_costs, rooms

import navkit as nk

HOUSE = np.concatenate([quad((0, 0, 0), (80, 0, 0), (0, 60, 0)), box_triangles((30.2, 20, 0), (50.2, 40, 12.2))])
OUTSIDE, INSIDE = (10, 30, 5), (40, 30, 5)
TAKEOFF, FLIGHT, LANDING, LINK = nk.LegKind.TAKEOFF, nk.LegKind.FLIGHT, nk.LegKind.LANDING, nk.LegKind.LINK


@pytest.fixture(scope="module", params=[True, False], ids=["links", "no links"])
def house(request):
    """Closed, on open ground."""
    return nk.build(mesh_of(HOUSE), chunk_size=16, hierarchy=request.param)


@pytest.fixture(scope="module")
def city():
    scene = nk.scenes.city(256, queries=12)
    return nk.build(scene.mesh, bounds=scene.bounds), scene.queries


def test_snap_moves_an_end_to_the_nearest_free_point_and_reports_it(house):
    assert nk.plan(house, (29.7, 30, 5), OUTSIDE, snap=0.1).status is nk.Status.START_OCCUPIED
    route = nk.plan(house, (29.7, 30, 5), OUTSIDE, snap=1)
    (move,) = route.moves
    assert (move.name, move.is_guess, tuple(route.points[0])) == ("start", False, move.place)
    assert move.distance == pytest.approx(0.2, abs=0.01)
    assert "start was moved 0.2" in route.message
    assert nk.plan(house, (-1, 30, 5), OUTSIDE, snap=2).points[0, 0] == pytest.approx(0, abs=0.01)


def test_snap_never_passes_through_a_wall_or_a_fence(house):
    assert nk.plan(house, (30.7, 30, 5), OUTSIDE, snap=9).status is nk.Status.UNREACHABLE
    net = nk.Zone(nk.Box((28.7, 0, 0), (28.8, 60, 99)), tag="net")
    route = nk.plan(house, (29.7, 30, 5), OUTSIDE, snap=4, rules=[net, nk.ZoneProfile("p", forbid="net")])
    assert route.status is nk.Status.START_OCCUPIED


@pytest.mark.parametrize(("other", "x"), [(OUTSIDE, 29.5), (INSIDE, 31)])
def test_from_inside_a_wall_snap_takes_the_side_of_the_other_end(house, other, x):
    route = nk.plan(house, other, (30.2, 30, 5), snap=2)
    assert route.points[-1, 0] == pytest.approx(x, abs=0.01)
    assert "side is unknown" in route.message


def test_a_vehicle_on_the_ground_takes_off_and_lands(house):
    vehicle, band = nk.Hover(), nk.HeightBand(6, None)
    route = nk.plan(house, nk.Waypoint((10, 30, 0), hold=1), (40, 30, 12.2), vehicle, snap=2, rules=band)
    kinds = [leg.kind for leg in route.legs]
    assert (kinds[0], set(kinds[1:-1]), kinds[-1]) == (TAKEOFF, {FLIGHT}, LANDING)
    assert route.points[[0, -1]].tolist() == [[10, 30, 0], [40, 30, 12.2]]
    assert (route.points[[1, -2], :2] == route.points[[0, -1], :2]).all()
    (_, airborne), (descending, _) = route.trajectory.contact_times
    assert clearance(route.trajectory.sample(np.linspace(airborne, descending, 300)).position, HOUSE) >= 0.5
    assert route.trajectory.arrivals == (0, route.trajectory.duration)
    assert_within_limits(route.trajectory, vehicle)
    assert nk.check(house, pickle.loads(pickle.dumps(route)), rules=band)


def test_there_is_no_take_off_beside_a_wall_or_through_a_fence(house):
    beside = nk.plan(house, (29.9, 30, 0), OUTSIDE, nk.Hover(), snap=20, spare=0)
    fenced = nk.plan(
        house, (20, 30, 0), OUTSIDE, nk.Hover(), snap=20, spare=0, rules=nk.NoFly(nk.Box((19, 29, 0.7), (21, 31, 0.8)))
    )
    assert all(not route.contacts and len(route.moves) == 1 for route in (beside, fenced))


@pytest.mark.parametrize(("height", "status", "moved_to"), [(0.7, "SUCCESS", [1.5]), (1.2, "START_OCCUPIED", [])])
def test_there_is_no_take_off_through_a_low_roof(height, status, moved_to):
    sheets = np.concatenate([quad((0, 0, 0), (40, 0, 0), (0, 40, 0)), quad((0, 0, height), (12, 0, 0), (0, 12, 0))])
    volume = nk.build(mesh_of(sheets), headroom=10)
    route = nk.plan(volume, (5, 5, 0), (30, 30, 8), nk.Hover(), snap=3)
    assert (route.status.name, route.contacts) == (status, ())
    assert [move.place[2] for move in route.moves] == pytest.approx(moved_to, abs=0.01)
    assert nk.plan(volume, (5, 5, height), (30, 30, 8), nk.Hover(), snap=3).legs[0].kind is TAKEOFF


@pytest.mark.parametrize(("level", "status", "moved_to"), [(0.3, "SUCCESS", [1]), (8, "GOAL_OCCUPIED", [])])
def test_there_is_no_landing_under_water(level, status, moved_to):
    volume = nk.build(mesh_of(HOUSE), water=nk.Water(level, ((0, 0), (20, 60))))
    route = nk.plan(volume, (60, 30, 5), (10, 30, 0), nk.Hover(), snap=2)
    assert (route.status.name, route.contacts) == (status, ())
    assert [move.place[2] for move in route.moves] == pytest.approx(moved_to, abs=0.01)
    assert nk.plan(volume, (60, 30, 5), (25, 30, 0), nk.Hover(), snap=2).legs[-1].kind is LANDING


def test_a_lake_bed_is_not_taken_for_home(tmp_path):
    route = nk.plan(nk.build(mesh_of(HOUSE), water=nk.Water(8)), (10, 30, 11), (20, 30, 11), nk.Hover())
    with pytest.raises(nk.NavkitError, match="over water"):
        nk.export(route, tmp_path / "route.plan", origin=nk.LatLon(47, 8, 400))


def test_a_mission_counts_from_the_ground_under_a_take_off_in_its_margin(house, tmp_path):
    route = nk.plan(house, (10, 30, 2), (20, 30, 9), nk.Hover(), snap=2, rules=nk.HeightBand(6, None))
    assert route.legs[0].kind is TAKEOFF
    assert nk.export(route, tmp_path / "route.plan", origin=nk.LatLon(47, 8, 400)).home.alt == 400


def test_there_is_no_landing_over_a_low_fence(house):
    rules = [nk.HeightBand(6, None), nk.NoFly(nk.Box((5, 25, 0), (15, 35, 0.4)))]
    route = nk.plan(house, (20, 30, 9), (10, 30, 2), nk.Hover(), snap=2, rules=rules)
    assert route.status is nk.Status.GOAL_OCCUPIED
    assert nk.plan(house, (20, 30, 9), (10, 30, 2), nk.Hover(), snap=2, rules=rules[:1]).legs[-1].kind is LANDING


def test_a_round_without_a_goal_may_have_a_stop_on_the_ground(house):
    via = [(28, 5, 5), (20, 5, 5), (10, 5, 0)]
    route = nk.plan(house, (1, 5, 5), None, nk.Hover(), via=via, order="cheapest", snap=2)
    assert (route.ok, route.order, route.contacts) == (True, (2, 1, 0), ())


def test_snap_keeps_to_its_side_of_a_fence_in_the_same_voxel(house):
    net = nk.NoFly(nk.Box((20.3, -9, -9), (20.4, 99, 99)))
    assert nk.plan(house, (20.1, 30, 5), (25, 30, 5), snap=3, rules=net).status is nk.Status.UNREACHABLE
    assert nk.plan(house, (20.45, 30, 5), (25, 30, 5), snap=3, rules=net)
    assert nk.plan(house, (20.35, 30, 5), (25, 30, 5), snap=3, rules=net)


def test_a_move_from_under_the_ground_is_a_guess(house):
    assert nk.plan(house, (10, 30, -1), OUTSIDE, snap=3).moves[0].is_guess


def test_a_sliced_search_may_end_without_searching(house):
    search = nk.Search(house, OUTSIDE, INSIDE, rules=nk.Link((5, 5, 5), (9, 9, 9)))
    assert search.step(10**9).status is nk.Status.UNREACHABLE


def test_a_partial_route_takes_links(house):
    route = nk.plan(house, INSIDE, (90, 30, 5), rules=nk.Link((48, 30, 5), (53, 30, 5)), partial=True)
    assert [leg.kind for leg in route.legs] == [FLIGHT, LINK, FLIGHT]
    assert route.points[-1] == pytest.approx((80, 30, 5), abs=0.01)


@pytest.mark.parametrize("vehicle", [None, nk.Hover()])
def test_links_are_used_where_they_pay_and_marked(house, vehicle):
    hatch = nk.Link((40, 30, 14), (40, 30, 10), 1, name="hatch")
    door = nk.Link((32, 30, 5), (28, 30, 5), 2, one_way=True)
    route = nk.plan(house, OUTSIDE, INSIDE, vehicle, rules=[door, hatch])
    (leg,) = (leg for leg in route.legs if leg.kind is LINK)
    assert (tuple(leg.start), tuple(leg.end), route.contacts[0].link) == (hatch.start, hatch.end, hatch)
    assert route.cost == pytest.approx(route.length - 4 + 1)
    assert "hatch" in route.explain()
    assert nk.check(house, route)
    assert nk.plan(house, INSIDE, OUTSIDE, vehicle, rules=[door, hatch]).cost == pytest.approx(8 + 2 + 18)
    assert not nk.plan(house, OUTSIDE, (70, 30, 5), vehicle, rules=[nk.Link((12, 30, 5), (68, 30, 5), 99)]).contacts


def test_a_link_through_a_fence_is_not_used(house):
    rules = [nk.Link((28, 30, 5), (32, 30, 5), name="door"), nk.NoFly(nk.Sphere((30.2, 30, 5), 0.1))]
    route = nk.plan(house, OUTSIDE, INSIDE, rules=rules)
    assert route.status is nk.Status.UNREACHABLE
    assert "name='door'), is forbidden" in route.message


@pytest.mark.parametrize(
    ("goal", "status", "gap"),
    [((47, 30, 5), "UNREACHABLE", 4), ((50.2, 30, 5), "GOAL_OCCUPIED", 0.8), ((90, 30, 5), "OUT_OF_BOUNDS", 10)],
)
def test_a_partial_route_leads_to_the_closest_reachable_point(house, goal, status, gap):
    route = nk.plan(house, OUTSIDE, goal, nk.Hover(), partial=True)
    assert (route.status.name, route.ok, route.trajectory, route.cost) == (status, False, None, np.inf)
    assert np.linalg.norm(route.points[-1] - goal) == pytest.approx(gap, abs=0.01)
    assert tuple(route.points[0]) == OUTSIDE
    assert clearance(route.points, HOUSE) >= 0.5


@pytest.mark.parametrize("method", ["auto", "direct", "hierarchical"])
@pytest.mark.parametrize("rules", [(), [nk.PreferOpen()]], ids=["plain", "costs"])
def test_a_partial_route_at_the_limit_is_clear(city, method, rules):
    volume, ((start, goal), *_) = city
    whole = nk.plan(volume, start, goal, method=method, rules=rules).stats.expansions
    for limit in (0, whole // 3, whole - 1):
        route = nk.plan(volume, start, goal, method=method, rules=rules, partial=True, max_expansions=limit)
        assert route.status is nk.Status.EXPANSION_LIMIT
        assert (route.points[0] == start).all()
        assert nk.check(volume, route.points)
    assert np.linalg.norm(route.points[-1] - goal) < 0.6 * np.linalg.norm(start - goal)


@pytest.mark.parametrize("has_goal", [True, False])
def test_the_cheapest_order_is_that_of_brute_force(city, has_goal):
    volume, queries = city
    start, *via, goal = queries[:7, 0]
    costs = nk.cost_matrix(volume, queries[:7, 0])
    best = min(
        sum(costs[step] for step in pairwise([0, *order, *[6] * has_goal])) for order in permutations(range(1, 6))
    )
    route = nk.plan(volume, start, goal if has_goal else None, nk.Hover(), via=via, order="cheapest")
    assert route.cost == pytest.approx(best, rel=0.01)
    met = route.trajectory.sample(route.trajectory.arrivals).position
    assert met[1:6] == pytest.approx(np.array(via)[list(route.order)])
    assert sorted(route.order) == [0, 1, 2, 3, 4]


def test_a_long_round_is_ordered_and_returns(house):
    angles = np.random.default_rng(0).permutation(40) * np.pi / 20
    start, *via = np.column_stack([40 + 25 * np.cos(angles), 30 + 25 * np.sin(angles), 5 + 0 * angles])
    route = nk.plan(house, start, None, via=via, order="cheapest", return_to_start=True)
    assert (route.points[-1] == start).all()
    assert route.length == pytest.approx(2 * 40 * 25 * np.sin(np.pi / 40))


def test_a_route_beyond_the_endurance_is_infeasible(house):
    def planned(**battery):
        return nk.plan(house, OUTSIDE, (70, 30, 5), nk.Hover(**battery), return_to_start=True)

    seconds = 1000 * planned(endurance=1000).battery
    assert planned(endurance=1.01 * seconds, reserve=0).ok
    route = planned(endurance=1.2 * seconds)
    assert (route.status, route.trajectory, len(route.points) > 2) == (nk.Status.INFEASIBLE, None, True)
    assert "reserve of 20%" in route.message


def test_many_routes_come_in_order_and_as_one_by_one(city):
    volume, queries = city
    starts, goals = queries[:, 0], np.vstack([queries[:-1, 1], (0, 0, -9)])
    rules = [nk.NoFly(nk.Cylinder((120, 120), 4, 0, 999)), nk.Zone(nk.Sphere((60, 160, 9), 40), 3)]
    alone = [nk.plan(volume, *ends, nk.Hover(), rules=rules) for ends in zip(starts, goals, strict=True)]
    together = nk.plan_many(volume, starts, goals, nk.Hover(), workers=3, rules=iter(rules))
    assert [route.points.tobytes() for route in together] == [route.points.tobytes() for route in alone]
    assert together[-1].status is nk.Status.OUT_OF_BOUNDS
    from_one = nk.plan_many(volume, starts[0], goals)
    assert nk.cost_matrix(volume, starts[:1], goals).tolist() == [[route.cost for route in from_one]]
    assert nk.plan_many(volume, [], []) == []
    with pytest.raises(nk.InputError, match="3 starts and 2 goals"):
        nk.plan_many(volume, starts[:3], goals[:2])


@pytest.mark.parametrize(
    ("first", "vehicle"),
    [
        ((2, 20, 40), nk.Hover(max_climb=0.5, max_descent=None, endurance=60)),
        (nk.Waypoint((2, 20, 5), velocity=(9, 0, 0)), nk.Hover()),
    ],
    ids=["a slow climb", "a velocity"],
)
def test_a_cost_matrix_has_no_way_back_that_the_vehicle_cannot_fly(first, vehicle):
    volume = nk.build(nk.Box((0, 0, -1), (80, 40, 0)), headroom=50)
    costs = nk.cost_matrix(volume, [first, (60, 20, 0)], vehicle=vehicle)
    assert costs[0, 1] < costs[1, 0] == np.inf


@pytest.mark.parametrize("seed", range(6))
def test_the_nearest_goal_is_the_cheapest_to_reach(seed):
    rng = np.random.default_rng(seed)
    blocked = rooms(rng, (70, 60, 12), door=2, open_share=0.6)
    volume, rules = (
        build_map(blocked, 32, hierarchy=seed != 0),
        random_costs(rng, blocked.shape, "boxes")[: seed % 2 * 9],
    )
    start, *goals = points_in(rng, ~blocked, 9)
    goals.append(points_in(rng, blocked, 1)[0])
    costs = nk.cost_matrix(volume, [start], goals, rules=rules)[0]
    route = nk.plan_nearest(volume, start, goals, rules=rules)
    assert route.ok == np.isfinite(costs).any()
    if route.ok:
        assert (route.points[-1] == goals[route.goal_index]).all()
        assert route.cost <= 1.05 * costs.min()
        assert nk.check(volume, route)


@pytest.mark.parametrize("kind", [None, "boxes", "blocks"])
def test_agents_that_follow_a_flow_field_arrive_at_its_cost(kind):
    rng, shape = np.random.default_rng(3), (48, 40, 12)
    blocked, rules = clutter(rng, shape, boxes=25), random_costs(rng, shape, kind) if kind else []
    volume, goal = build_map(blocked, 32), points_in(rng, ~blocked, 1)[0].astype(int)
    dense = grid_costs(blocked, factors(rules, cells_of(shape).reshape(-1, 3) + 0.5).reshape(shape), goal)
    field, agents = nk.flow_field(volume, goal + 0.5, rules=rules), points_in(rng, dense > 9, 60) // 1 + 0.5
    promised, spent = field.sample(agents).cost, 0
    assert (np.isfinite(promised) == ~blocked[tuple(agents.astype(int).T)]).all()
    agents, promised = agents[np.isfinite(promised)], promised[np.isfinite(promised)]
    assert np.mean(promised / dense[tuple(agents.astype(int).T)]) < 1.02
    for _ in range(900):
        steps = (
            0.1 * field.sample(agents).direction * (np.linalg.norm(agents - goal - 0.5, axis=1, keepdims=True) > 0.1)
        )
        spent += (
            factors(rules, agents + steps / 2) * np.linalg.norm(steps, axis=1)
            if rules
            else np.linalg.norm(steps, axis=1)
        )
        agents += steps
        assert not blocked[tuple(agents.astype(int).T)].any()
    assert np.linalg.norm(agents - goal - 0.5, axis=1).max() <= 0.1
    assert (spent < 1.05 * promised + 1).all()


def test_a_flow_field_keeps_to_fences_and_takes_links(house):
    ball = nk.Sphere((20, 30, 5), 4)
    field = nk.flow_field(house, INSIDE, rules=[nk.NoFly(ball), nk.Link((28, 30, 5), (32, 30, 5), 1)])
    direction, cost = field.sample([OUTSIDE, (20, 30, 5), (28, 30, 5)])
    assert depth_in(ball, OUTSIDE + np.outer(np.arange(9), direction[0])).max() < -0.5
    assert (28 < cost[0] < 31, cost[1], cost[2]) == (True, np.inf, pytest.approx(9, abs=0.01))
    assert direction[1:].tolist() == [[0, 0, 0], [1, 0, 0]]
    with pytest.raises(nk.InputError, match="goal"):
        nk.flow_field(house, (30.2, 30, 5))


def test_stats_and_visited_cells(city):
    volume, ((start, goal), *_) = city
    route = nk.plan(volume, start, goal, method="direct", record=True)
    assert len(route.visited) == route.stats.expansions < route.stats.sight_lines
    assert ((route.visited[0, 0] <= start) & (start <= route.visited[0, 1])).all()
    assert ((route.visited[-1, 0] <= goal) & (goal <= route.visited[-1, 1])).all()
    assert f"direct search, with {route.stats.expansions} expansions" in route.explain()
    assert nk.plan(volume, start, goal).visited is None


def test_the_nearest_goal_is_passed_over_if_the_vehicle_cannot_fly_to_it():
    volume = nk.build(nk.Box((0, 0, -1), (100, 20, 0)), headroom=20)
    into_the_ground = nk.Waypoint((15, 10, 1), velocity=(0, 0, 9))
    route = nk.plan_nearest(volume, (10, 10, 5), [(90, 10, 5), into_the_ground, (50, 10, 5)], nk.Hover())
    assert (route.ok, route.goal_index) == (True, 2)
    route = nk.plan_nearest(volume, (10, 10, 5), [(90, 10, -1), into_the_ground], nk.Hover())
    assert (route.status, route.goal_index) == (nk.Status.INFEASIBLE, 1)
