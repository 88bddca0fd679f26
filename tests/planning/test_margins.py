"""The margin that a flight keeps by default, its take-offs and landings, and what happens without the room."""

import re

import numpy as np
import pytest
from support.mission_samples import ORIGIN, box_gaps, simulated

import navkit as nk

GROUND, WALL = nk.Box((-60, -60, -2), (60, 60, 0)), nk.Box((0, -20, 0), (4, 20, 30))
TAKEOFF, FLIGHT, LANDING = nk.LegKind.TAKEOFF, nk.LegKind.FLIGHT, nk.LegKind.LANDING


@pytest.fixture(scope="module")
def yard():
    return nk.build([GROUND, WALL])


def positions(route):
    return route.trajectory.sample(np.linspace(0, route.trajectory.duration, 3000)).position


def refusal(route, folder, **options):
    with pytest.raises(nk.InputError) as error:
        nk.export(route, folder / "a.plan", ORIGIN, failsafe="continue", **options)
    assert not list(folder.iterdir())
    return str(error.value)


def test_a_multirotor_keeps_five_and_a_half_metres_and_a_bare_path_nothing(yard):
    route = nk.plan(yard, (-30, 0, 10), (30, 0, 10), nk.Hover())
    assert route.spare == 5.5
    assert 6 <= box_gaps(positions(route), GROUND, WALL).min() < 7.5
    assert nk.plan(yard, (-30, 0, 10), (30, 0, 10)).spare == 0
    assert nk.plan(yard, (-30, 0, 10), (30, 0, 10), nk.Hover(), spare=1).spare == 1


def test_a_plane_and_a_submarine_keep_their_own():
    land = nk.build(nk.Box((0, 0, -4), (900, 400, 0)), voxel_size=4, headroom=120)
    assert nk.plan(land, (100, 200, 60), (800, 200, 60), nk.FixedWing()).spare == 20 + 4
    sea = nk.build(GROUND, water=nk.Water(30))
    dive = nk.plan(sea, (-30, 0, 10), (30, 0, 25), nk.Hover(), domain="underwater")
    assert (dive.spare, dive.vehicle.max_speed, dive.vehicle.max_climb) == (2, 1, None)
    assert nk.plan(sea, (-30, 0, 10), (30, 0, 25), nk.Hover(max_speed=10), domain="underwater").vehicle.max_speed == 10
    with pytest.raises(nk.InputError, match="its own airspeed"):
        nk.plan(sea, (-30, 0, 10), (30, 0, 25), nk.FixedWing(), domain="underwater")


@pytest.mark.filterwarnings("ignore:the datum shift")
def test_a_poor_datum_shift_widens_it():
    volume = nk.build(nk.Terrain(np.zeros((9, 9)), (400_000, 3_950_000), 10, crs=3095), voxel_size=1, headroom=60)
    assert volume.datum_error > 2
    route = nk.plan(volume, (400_020, 3_950_040, 30), (400_070, 3_950_040, 30), nk.Hover())
    assert route.spare == pytest.approx(1.5 + 3 + volume.datum_error)


def test_a_multirotor_climbs_and_descends_at_a_real_ones_rates(yard):
    route = nk.plan(yard, (-30, 0, 10), (-30, 0, 10), nk.Hover(), via=[(-30, 0, 50)])
    rates = route.trajectory.sample(np.linspace(0, route.trajectory.duration, 500)).velocity[:, 2]
    assert (rates.max(), rates.min()) == pytest.approx((2.5, -1.5), abs=0.01)


def test_a_radius_above_the_largest_tier_makes_its_tier(yard):
    route = nk.plan(yard, (-30, 0, 10), (30, 0, 10), radius=2)
    assert 2 <= box_gaps(np.linspace(route.points[:-1], route.points[1:], 99), WALL).min() < 3.5


@pytest.mark.parametrize(
    ("things", "goal", "words"),
    [
        ([WALL], (7, 0, 10), "the goal lacks the room"),
        ([nk.Box((0, -60, 0), (1, -4, 30)), nk.Box((0, 4, 0), (1, 60, 30))], (30, 30, 10), "no way was found that has"),
    ],
    ids=["an end", "the only way"],
)
def test_without_the_room_it_plans_as_with_no_margin_and_export_names_a_spare(things, goal, words, tmp_path):
    volume = nk.build([GROUND, *things], bounds=((-60, -60, -2), (60, 60, 30)))
    route = nk.plan(volume, (-30, 0, 10), goal, nk.Hover())
    assert (route.ok, route.spare, words in route.message) == (True, 0, True)
    assert (route.points == nk.plan(volume, (-30, 0, 10), goal).points).all()
    message = refusal(route, tmp_path)
    assert words in message
    assert re.search(r"at \([-\d., ]+\)", message)
    spare = float(re.search(r"spare=([\d.]+\d)", message)[1])
    mission = nk.export(
        nk.plan(volume, (-30, 0, 10), goal, nk.Hover(), spare=spare), tmp_path / "a.plan", ORIGIN, failsafe="continue"
    )
    flight, points = simulated(mission)
    assert (box_gaps(points, *things) - flight.error).min() >= 0.5


def test_indoors_no_wider_tier_is_made(tmp_path):
    room = nk.build([GROUND, nk.Box((-60, -60, 4), (60, 60, 5))])
    assert nk.plan(room, (-30, 0, 0), (30, 0, 2), nk.Hover()).legs[0].kind is TAKEOFF
    assert not room.internal.wider


@pytest.mark.parametrize("spare", [0.7, 1, 2])
def test_an_explicit_spare_holds_the_flights_error_by_slowing_down(yard, tmp_path, spare):
    route = nk.plan(yard, (-50, 0, 10), (-1.5 - spare, 10, 10), nk.Hover(), via=[(20, 0, 10)], spare=spare)
    mission = nk.export(route, tmp_path / "a.plan", ORIGIN, failsafe="continue")
    flight, points = simulated(mission)
    assert flight.error.max() <= spare
    assert (box_gaps(points, WALL) - flight.error).min() >= 0.5
    assert (max(item.params[1] for item in mission.items if item.command == 178) < 10) == (spare < 1.24)
    assert nk.check(yard, mission, origin=ORIGIN, failsafe="continue")


def test_a_spare_below_any_flights_error_is_refused(yard, tmp_path):
    assert "even slowed down" in refusal(nk.plan(yard, (-50, 0, 10), (-20, 0, 10), nk.Hover(), spare=0.2), tmp_path)


def test_a_route_without_a_vehicle_is_told_to_take_one(yard, tmp_path):
    assert "Hover()" in refusal(nk.plan(yard, (-20, 0, 10), (5, 0, 10)), tmp_path)


def test_ends_on_the_ground_take_off_to_15_metres_and_land(yard):
    route = nk.plan(yard, (-40, -40, 0), (40, -40, 0), nk.Hover())
    assert [leg.kind for leg in route.legs] == [TAKEOFF, FLIGHT, LANDING]
    assert route.points == pytest.approx(
        np.array([(-40, -40, 0), (-40, -40, 15.6), (40, -40, 15.6), (40, -40, 0)]), abs=0.6
    )
    assert not route.moves


@pytest.mark.parametrize("top", [25, 60], ids=["beside it", "over it"])
def test_three_metres_from_a_wall_do_for_home_but_not_for_a_landing_elsewhere(tmp_path, top):
    volume = nk.build([GROUND, WALL], bounds=((-60, -60, -2), (60, 60, top)))
    route = nk.plan(volume, (-3, 0, 0), (-40, 0, 17), nk.Hover(), return_to_start=True)
    assert route.spare == 5.5
    assert nk.check(volume, route)
    mission = nk.export(route, tmp_path / "a.plan", ORIGIN, failsafe="retrace")
    assert nk.check(volume, tmp_path / "a.plan", origin=ORIGIN, failsafe="retrace")
    points = simulated(mission)[1]
    assert box_gaps(points, WALL).min() > 2.5
    assert box_gaps(points[np.hypot(points[:, 0] + 3, points[:, 1]) > 4], WALL).min() >= 4.5
    (tmp_path / "a.plan").unlink()
    assert "the goal lacks the room" in refusal(nk.plan(volume, (-40, 0, 0), (-3, 0, 0), nk.Hover()), tmp_path)


def test_a_low_wall_is_in_the_way_of_a_landing_whose_place_is_in_doubt():
    volume = nk.build([GROUND, nk.Box((0, -20, 0), (1, 20, 3))])
    assert [nk.plan(volume, (-40, 0, 0), (x, 0, 0), nk.Hover()).spare for x in (-2.5, -7)] == [0, 5.5]


def test_snap_does_not_move_a_place_on_the_ground_for_the_margin(yard):
    route = nk.plan(yard, (-40, 0, 0), (-3, 0, 0), nk.Hover(), snap=20)
    assert (route.legs[-1].kind, route.moves) == (LANDING, ())


def test_many_routes_keep_it_each_by_itself(yard):
    goals = [(30, 0, 10), (-2, 0, 10)]
    assert [route.spare for route in nk.plan_many(yard, (-30, 0, 10), goals, nk.Hover())] == [5.5, 0]
    assert nk.plan_nearest(yard, (-30, 0, 10), goals[:1] * 2, nk.Hover()).spare == 5.5
    search = nk.Search(yard, (-30, 0, 10), (6.9 + 4, 0, 10), nk.Hover())
    assert next(filter(None, (search.step(50) for _ in range(9999)))).ok


def test_a_hybrid_reports_the_spare_that_it_keeps(yard):
    assert nk.plan(yard, (-30, 0, 10), (30, 0, 10), nk.Hybrid(air=nk.Hover()), spare=1).spare == 1


@pytest.mark.parametrize("order", [1, -1])
def test_a_dive_or_an_ascent_does_not_pass_through_a_fence(order):
    volume = nk.build(nk.Box((0, 0, -21), (40, 40, -20)), water=nk.Water(0), voxel_size=1, headroom=25)
    ends, net = [(10, 10, 0), (30, 10, -12)][::order], nk.NoFly(nk.Box((5, 5, -2.2), (15, 15, -2)))
    assert nk.plan(volume, *ends, nk.Hover(), domain="underwater").ok
    assert not nk.plan(volume, *ends, nk.Hover(), domain="underwater", rules=net).ok


def test_no_take_off_reaches_past_an_edge_that_cuts_the_ground():
    volume = nk.build(nk.Box((-9, -9, -1), (29, 29, 0)), bounds=((0, 0, -1), (20, 20, 1.9)), radius_tiers=0.1)
    inside, on_edge = (nk.plan(volume, (x, 10, 0.9), (10, 10, 1.4), nk.Hover(radius=0.1), spare=0) for x in (5, 0))
    assert nk.check(volume, inside)
    assert not on_edge.ok
