"""One route through several domains."""

import numpy as np
import pytest
from support.flight_oracles import assert_within_limits
from support.oracles import clearance
from support.worlds import box_triangles

import navkit as nk

DRONE, ROV, ROVER = nk.Hover(), nk.Hover(max_speed=1.5), nk.Walker(0.3, 0.8, 35, 0.3, 2)
ICE = (60, -9, -0.5), (209, 99, 0.5)


def runs(route):
    kinds = [(domain, leg.kind.value) for domain, leg in zip(route.domains, route.legs, strict=True)]
    return [kind for index, kind in enumerate(kinds) if kinds[index - 1 : index] != [kind]]


@pytest.fixture(scope="module")
def lake():
    """Frozen over east of x = 60."""
    return nk.build(
        [nk.Box((0, 0, -21), (200, 60, -20)), nk.Box(*ICE)], water=nk.Water(), bounds=((0, 0, -21), (200, 60, 30))
    )


@pytest.fixture(scope="module")
def gorge():
    """Two terraces, with a gap from x = 40 to 46."""
    terraces = [nk.Box((0, 0, -5), (40, 10, 0.01)), nk.Box((46, 0, -5), (90, 10, 0.01))]
    return nk.build(terraces, voxel_size=0.125, bounds=((0, 0, -5), (90, 10, 6)))


def test_it_flies_to_open_water_and_dives_to_a_submerged_goal(lake):
    hybrid = nk.Hybrid(
        air=DRONE, underwater=ROV, costs={"underwater": 4}, rules={"underwater": [nk.DepthBand(None, 15)]}
    )
    route = nk.plan(lake, (10, 30, 20), nk.Waypoint((120, 30, -10), hold=2), hybrid)
    assert runs(route) == [("air", "flight"), ("air", "dive"), ("underwater", "flight")]
    assert route.points[[0, -1]].tolist() == [[10, 30, 20], [120, 30, -10]]
    ((dives, submerged),) = route.trajectory.contact_times
    states = route.trajectory.sample(np.arange(0, route.trajectory.duration, 0.05))
    assert clearance(states.position, box_triangles(*ICE)) >= 0.5
    assert states.position[states.time < dives, 2].min() >= 0.5 >= states.position[states.time > submerged, 2].max() + 1
    assert np.linalg.norm(states.velocity[states.time > dives], axis=1).max() <= 1.5
    assert route.trajectory.arrivals == pytest.approx((0, route.trajectory.duration - 2))
    assert 45 < route.points[route.domains.index("underwater"), 0] < 60
    assert_within_limits(route.trajectory, DRONE)


def test_it_surfaces_on_the_way_back(lake):
    route = nk.plan(lake, (10, 30, 20), (30, 30, -10), nk.Hybrid(air=DRONE, underwater=ROV), return_to_start=True)
    assert [kind for _, kind in runs(route)] == ["flight", "dive", "flight", "surfacing", "flight"]
    assert route.cost == pytest.approx(route.length + 2 * 10)


def test_it_walks_where_that_is_cheaper_and_flies_over_the_gap(gorge):
    def plan(goal, **costs):
        return nk.plan(gorge, (2, 5, 0.01), goal, nk.Hybrid(air=DRONE, ground=ROVER, change_cost=1, costs=costs))

    assert runs(plan((38, 5, 0.01), air=5)) == [("ground", "walk")]
    assert [kind for _, kind in runs(plan((38, 5, 0.01), ground=5))] == ["takeoff", "flight", "landing"]
    route = plan((88, 5, 0.01), air=5)
    assert [kind for _, kind in runs(route)] == ["walk", "takeoff", "flight", "landing", "walk"]
    assert sum(leg.length for leg in route.legs if leg.kind is nk.LegKind.FLIGHT) < 8
    assert (
        np.abs(np.diff(route.trajectory.sample(np.arange(0, route.trajectory.duration, 0.01)).position, axis=0)).max()
        <= 0.1
    )


def test_failures_say_why(lake):
    hybrid = nk.Hybrid(air=DRONE, underwater=ROV)
    assert nk.plan(lake, (10, 30, 20), (120, 30, -20.2), hybrid).status is nk.Status.GOAL_OCCUPIED
    assert "snap" not in nk.plan(lake, (10, 30, 20), (120, 30, -20.2), hybrid).message
    assert nk.plan(lake, (10, 30, 99), (120, 30, -10), hybrid).status is nk.Status.OUT_OF_BOUNDS
    net = nk.NoFly(nk.Box((-9, -9, 0), (70, 99, 0.01)))
    assert "domain can change" in nk.plan(lake, (10, 30, 20), (120, 30, -10), hybrid, rules=net).message
    for options, words in (({"snap": 1}, "snap does not apply"), ({"domain": "air"}, "domain='hybrid'")):
        with pytest.raises(nk.InputError, match=words):
            nk.plan(lake, (10, 30, 20), (120, 30, -10), hybrid, **options)
    with pytest.raises(nk.InputError, match="needs a Hybrid"):
        nk.plan(lake, (10, 30, 20), (120, 30, -10), DRONE, domain="hybrid")


def test_a_change_keeps_both_vehicles_limits_in_wind_and_current(lake):
    wind, current = nk.Flow((3, 0, 0.3)), nk.Flow((0, 1.3, 0))
    drone = nk.Hover(max_accel=0.5, max_descent=0.6)
    hybrid = nk.Hybrid(air=drone, underwater=ROV, rules={"air": iter([wind]), "underwater": current})
    for _ in range(2):
        route = nk.plan(lake, (10, 30, 5), (20, 30, -5), hybrid, return_to_start=True)
        states = route.trajectory.sample(np.arange(0, route.trajectory.duration, 0.01))
        is_wet = states.position[:, 2] < 0
        assert np.linalg.norm(states.velocity[is_wet] - (0, 1.3, 0), axis=1).max() <= 1.5
        assert states.velocity[~is_wet, 2].min() - 0.3 >= -0.6
        assert np.linalg.norm(states.acceleration[~is_wet], axis=1).max() <= 0.5
    assert hybrid in {hybrid}


def test_it_does_not_dive_through_a_layer_that_it_cannot_hold(lake):
    values = np.zeros((1, 1, 10, 3))
    values[0, 0, 8] = (3, 0, 0)
    hybrid = nk.Hybrid(air=DRONE, underwater=ROV, rules={"underwater": nk.Flow(values, (0, 0, -10))})
    assert nk.plan(lake, (10, 30, 5), (20, 30, -10), hybrid).status is nk.Status.UNREACHABLE


def test_it_keeps_the_fences_that_hold_in_all_its_domains(lake):
    shared, aloft = (nk.NoFly(nk.Cylinder((x, 5), 2, -30, 40)) for x in (20, 40))
    hybrid = nk.Hybrid(air=DRONE, underwater=ROV, rules={"air": aloft})
    assert nk.plan(lake, (10, 30, 20), (120, 30, -10), hybrid, rules=shared).fences == (shared,)


def test_a_refusal_names_what_a_hybrid_lacks(gorge):
    request = gorge, (5, 5, 0), (30, 5, 0), nk.Hybrid(air=DRONE, ground=ROVER)
    with pytest.raises(nk.InputError, match="radius does not apply to a Hybrid"):
        nk.plan(*request, radius=0.1)
    with pytest.raises(nk.InputError, match="runs in domain='hybrid'"):
        nk.plan(*request, domain="ground")


def test_its_trajectory_states_the_spare_of_its_legs(lake):
    route = nk.plan(lake, (10, 30, 20), (120, 30, -10), nk.Hybrid(air=DRONE, underwater=ROV), spare=1)
    assert route.spare == route.trajectory.spare == 1
    assert clearance(route.trajectory.sample(np.arange(0, 200, 0.05)).position, box_triangles(*ICE)) >= 1.5
