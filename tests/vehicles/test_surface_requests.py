"""What walkers and climbers share: links, partial routes, limits and explanations."""

import numpy as np
import pytest

import navkit as nk

WALKER = nk.Walker(radius=0.3, height=1.8, max_slope_deg=30, max_step=0.3)
WEST, EAST, ISLAND = (1, 1, 0), (9, 1, 0), (18, 3, 0)
FERRY = nk.Link((9, 3, 0), (13, 3, 0))
FENCE = nk.NoFly(nk.Box((7, -5, -5), (7.1, 15, 9)))
each_vehicle = pytest.mark.parametrize("vehicle", [WALKER, nk.Climber(0.2, 0.5)], ids=["walker", "climber"])


@pytest.fixture(scope="module")
def quays():
    solids = [nk.Box((0, 0, -0.2), (10, 6, 0)), nk.Box((5, 0, 0), (5.2, 4, 2.5)), nk.Box((12, 0, -0.2), (20, 6, 0))]
    return nk.build(solids, voxel_size=0.1, radius_tiers=(0,), headroom=2.5, padding=0.6, workers=1)


@each_vehicle
def test_the_way_to_a_link_does_not_enter_the_surface(quays, vehicle):
    route = nk.plan(quays, EAST, ISLAND, vehicle, rules=FERRY)
    assert [leg.kind for leg in route.legs].count(nk.LegKind.LINK) == 1
    assert route.points[:, 2] == pytest.approx(route.points[0, 2], abs=0.01)
    assert route.cost == pytest.approx(route.length) == route.trajectory.length


@each_vehicle
def test_links_do_not_hide_a_bad_place(quays, vehicle):
    assert nk.plan(quays, (1, 1, 2), ISLAND, vehicle, rules=FERRY).status == nk.Status.START_OCCUPIED
    assert nk.plan(quays, EAST, (18, 3, 2), vehicle, rules=FERRY).status == nk.Status.GOAL_OCCUPIED


@each_vehicle
def test_a_link_off_the_surface_is_explained(quays, vehicle):
    route = nk.plan(quays, EAST, ISLAND, vehicle, rules=nk.Link((9, 3, 0), (13, 3, 1.5)))
    assert route.status == nk.Status.UNREACHABLE
    assert route.message.count("has an end (13, 3, 1.5)") == 1


def test_a_link_keeps_the_whole_walker_out_of_fences(quays):
    route = nk.plan(quays, EAST, ISLAND, WALKER, rules=[FERRY, nk.NoFly(nk.Box((11, 0, 1.5), (11.1, 6, 1.6)))])
    assert route.status == nk.Status.UNREACHABLE
    assert "through a fence" in route.message
    assert nk.plan(quays, EAST, ISLAND, WALKER, rules=[FERRY, nk.NoFly(nk.Box((11, 0, 2.5), (11.1, 6, 2.6)))]).ok


@each_vehicle
@pytest.mark.parametrize("goal", [(18, 3, 2), (18, 5.5, 0)])
def test_a_partial_route_takes_links(quays, vehicle, goal):
    rules = [FERRY, nk.NoFly(nk.Box((16, -5, -5), (16.1, 15, 9)))] if goal[2] == 0 else [FERRY]
    route = nk.plan(quays, EAST, goal, vehicle, rules=rules, partial=True)
    assert not route.ok
    assert route.points[-1, 0] > 15
    assert [contact.link for contact in route.contacts] == [FERRY]


@each_vehicle
def test_a_partial_route_keeps_what_its_expansions_found(quays, vehicle):
    route = nk.plan(quays, WEST, EAST, vehicle, max_expansions=300, partial=True)
    assert (route.status, route.stats.expansions) == (nk.Status.EXPANSION_LIMIT, 300)
    assert route.points[-1, 0] > 4


def test_the_search_for_a_cause_is_counted_and_limited(quays):
    whole = nk.plan(quays, WEST, EAST, WALKER, rules=FENCE)
    assert "NoFly" in whole.message
    short = nk.plan(quays, WEST, EAST, WALKER, rules=FENCE, max_expansions=whole.stats.expansions - 1)
    assert (short.status, short.stats.expansions) == (nk.Status.UNREACHABLE, whole.stats.expansions - 1)
    assert "max_expansions" in short.message


def test_a_keep_in_on_the_floor_is_not_blamed_for_a_fence(quays):
    rules = [nk.KeepIn(nk.Box((0, 0, 0), (20, 6, 4))), FENCE]
    assert "rules[1], NoFly" in nk.plan(quays, WEST, EAST, WALKER, rules=rules).message
    assert "rules[1], NoFly" in nk.plan(quays, (7, 1, 0), EAST, WALKER, rules=rules).message


@each_vehicle
def test_a_velocity_is_refused(quays, vehicle):
    with pytest.raises(nk.InputError, match="the start has a velocity"):
        nk.plan(quays, nk.Waypoint(WEST, velocity=(0, 9, 0)), EAST, vehicle)
    assert nk.plan(quays, nk.Waypoint(WEST, velocity=np.zeros(3)), EAST, vehicle).ok


@each_vehicle
def test_a_snap_that_falls_short_is_named(quays, vehicle):
    message = nk.plan(quays, (1, 1, 2), EAST, vehicle, snap=0.5).message
    assert "within snap=0.5" in message
    assert "pass snap" not in message
