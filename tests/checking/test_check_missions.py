"""Whether a mission is proved, as its autopilot flies it."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.mission_samples import EARTH, LOITER, ORIGIN, SPLINE, at, box_gaps, checked, degrees, mission_of, speed, up
from support.mission_site import GROUND, LAND, RETURN, TOWER, UP

import navkit as nk
from navkit.cli import main

ROOF = nk.Box((-45, -45, 6), (-35, -35, 7))
ROUND_THE_TOWER = (UP, at(20, 20, 10), at(40, 0, 10))
CIRCLE = {"command": LOITER, "params": (0, 0, 100, 0)}


@pytest.fixture(scope="module")
def volume():
    return nk.build([GROUND, TOWER, ROOF], headroom=30, hierarchy=False)


def plain(*things):
    sources = [nk.Box((-400, -400, -4), (1400, 500, -0.1)), *things]
    return nk.build(sources, bounds=((-400, -400, -4), (1400, 500, 200)), voxel_size=2, hierarchy=False)


def jump(target, repeats):
    return nk.MissionItem(177, params=(target, repeats, 0, 0))


@pytest.mark.parametrize(
    ("items", "fault"),
    [
        ((*ROUND_THE_TOWER, LAND), None),
        ((UP, speed(5), at(40, 0, 10)), 3),
        ((UP, at(0, 0, 488 + 32, frame=5), at(40, 0, 32, frame=6)), None),
        ((UP, at(40, 0, 498, frame=0)), 2),
        ((UP, nk.MissionItem(16, 3, alt=32), at(40, 0, 0)), None),  # zeros keep the position, and the altitude
        ((UP, at(0, 0, 32), at(40, 0, 0, command=21)), None),
        ((UP, at(40, 0, 50, command=21)), 2),  # flown at the altitude before
        ((UP, at(0, 0, 32), at(25, 0, 32), LAND), 4),  # within the error of position of the tower's wall
        ((UP, at(0, 20, 10), LAND, UP, at(40, 20, 10)), None),
        ((UP, at(0, 0, 10), *ROUND_THE_TOWER[1:], jump(2, 1)), 2),
        ((UP, at(0, 0, 10), *ROUND_THE_TOWER[1:], jump(2, 0)), None),
        ((*ROUND_THE_TOWER, jump(2, -1), at(0, 0, 10)), None),
        ((*ROUND_THE_TOWER, jump(2, 3), at(0, 0, 10)), 5),
        ((UP, jump(4, 1), at(20, 20, 10), at(40, 0, 10)), 4),
        ((*ROUND_THE_TOWER, RETURN), 4),
        ((*ROUND_THE_TOWER, at(40, 0, 32), RETURN), None),  # a return never descends on the way
        ((UP, at(20, 0, 10, command=18, params=(1, 0, 14, 0))), None),
        ((UP, at(10, 0, 10, command=18, params=(1, 0, 9, 0))), 2),
        ((UP, at(20, 0, 10, command=18, params=(0.5, 0, 14, 0)), at(0, 0, 10)), 3),
        ((UP, at(10, 0, 10, command=19, params=(5, 0, 9, 0))), None),  # a multicopter hovers
        ((UP, at(0, 30, 10, SPLINE), at(40, 30, 10, SPLINE)), None),
        ((at(30, 0, 10), at(40, 0, 10)), None),
        ((at(20, 0, 10),), 1),
    ],
)
def test_the_first_item_that_is_not_clear(volume, items, fault):
    result = checked(volume, *items)
    assert (result.verdict, result.item) == ("not clear" if fault else "clear", fault), result.message


def test_a_fault_is_named_and_placed(volume):
    result = checked(volume, UP, speed(5), at(40, 0, 10))
    assert "flight to item 3" in result.message
    assert f"{result.latlon.lon:.7f}" in result.message
    assert 18 - 6.5 <= result.failed_at[0] <= 18 - 4.5
    assert (result.latlon.lat, result.latlon.lon) == pytest.approx(degrees(*result.failed_at[:2]), abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_the_verdict_is_that_of_the_flight_with_its_error_and_the_margin(seed):
    rng, verdicts = np.random.default_rng(seed), set()
    boxes = [nk.Box(low, low + rng.uniform(0.1, 9, 3)) for low in rng.uniform((-50, -50, 9), (40, 40, 40), (7, 3))]
    volume = nk.build([GROUND, *boxes], bounds=((-60, -60, -2), (60, 60, 60)), hierarchy=False)
    for _ in range(25):
        mission = mission_of(*(at(*point) for point in rng.uniform((-50, -50, 9), (50, 50, 50), (3, 3))))
        flight, result = nk.simulate(mission), nk.check(volume, mission, 1, origin=ORIGIN, failsafe="continue")
        room = (box_gaps(flight.positions, *boxes) - flight.error - 1 - 4).min()
        assert room >= 0 if result else room < 0.9
        verdicts.add(result.verdict)
    assert verdicts == {"clear", "not clear"}


def test_a_corner_that_is_cut_and_a_stop_that_is_overshot_are_not_clear(volume):
    exact = {"position_error": 0}
    corner = at(16.2, -40, 10), at(16.2, 3.8, 10), at(56, 3.8, 10)
    assert not checked(volume, *corner, **exact)
    assert checked(volume, speed(2), corner[0], corner[1]._replace(params=(1, 0, 0, 0)), corner[2], **exact)
    assert not checked(volume, at(-55, 0, 10), at(16.3, 0, 10), **exact)
    assert checked(volume, speed(1), at(-55, 0, 10), at(16.3, 0, 10), **exact)


def test_the_two_missions_that_collided_are_not_clear(shared_data):
    logs, wall = shared_data.parent / "flights" / "logs", nk.Box((100, -10, 0), (104, 10, 20))
    volume = nk.build([nk.Box((-10, -10, -1), (110, 10, 0)), wall])
    options = {"position_error": 0, "failsafe": "continue"}
    assert (
        nk.check(volume, logs / "wallsnap5.waypoints", origin=ORIGIN, vehicle="copter", **options).verdict
        == "not clear"
    )
    volume = nk.build(shared_data / "terrain" / "davosdorf.tif", voxel_size=5, hierarchy=False)
    assert nk.check(volume, logs / "davosr8.waypoints", vehicle="plane", **options).verdict == "not clear"


def test_the_autopilots_own_samples_get_an_answer(shared_data):
    for file in sorted((shared_data / "missions" / "ardupilot").glob("[cp]*_*.txt")):
        if "fence" not in file.name and "terrain" not in file.name:
            mission = nk.read_mission(file, vehicle=file.name.split("_")[0])
            ground = nk.Terrain(np.zeros((2, 2)), (-3000, -3000), 3000)
            volume = nk.build(ground, voxel_size=8, headroom=600, hierarchy=False)
            result = nk.check(volume, mission, origin=mission.home, failsafe="continue")
            assert "cannot be proved" not in result.message, file.name


@pytest.mark.parametrize("planned", [-488, -10, 30])
def test_home_is_put_on_the_ground(volume, planned):
    result = checked(volume, UP, at(40, 0, 10), planned=(0, 0, planned))
    assert (result.item, result.home.alt, result.warnings) == (2, 487.5, ())
    assert "on the map's ground" in result.message


def test_a_home_just_above_the_ground_does_not_lift_the_mission():
    coarse = nk.build([GROUND, TOWER], voxel_size=5, bounds=((-60, -60, -5), (60, 60, 60)), hierarchy=False)
    result = checked(coarse, up(30), at(40, 0, 30), planned=(0, 0, 4.9))
    assert (result.home.alt, result.ok) == (483, False)


def test_a_home_just_above_a_floor_stays_under_the_roof(volume):
    assert checked(volume, up(3), planned=(-40, -40, 0.3)).home.alt == 487.5


@pytest.mark.parametrize(("planned", "words"), [((500, 0, 20), "no ground at home"), ((-40, -40, 20), "may be a roof")])
def test_a_home_that_is_a_guess_is_unproved_until_it_is_given(volume, planned, words):
    result = checked(volume, at(0, 30, 10), planned=planned)
    assert (result.verdict, result.ok, words in result.warnings[0]) == ("unproved", False, True)
    assert checked(volume, at(0, 30, 10), planned=planned, home=0)


def test_home_as_given(volume):
    assert checked(volume, UP).home.alt == 488
    for home in (22, (0, 0, 22), nk.LatLon(ORIGIN.lat, ORIGIN.lon, 510)):
        assert checked(volume, UP, at(40, 0, 10), home=home)
    with pytest.raises(nk.InputError, match="give home"):
        checked(volume, UP, planned=None)


def test_a_roof_over_home_is_not_the_ground(volume):
    assert checked(volume, UP, planned=(-40, -40, 0)).item == 1
    assert checked(volume, up(3), planned=(-40, -40, 0))
    assert checked(volume, up(3), at(-20, -40, 3), RETURN, planned=(-40, -40, 0), position_error=0).item == 3
    assert checked(volume, UP, planned=(-40, -40, 7))


def test_autopilots_differ(volume):
    assert checked(volume, *ROUND_THE_TOWER, RETURN, return_height=31)
    assert checked(volume, *ROUND_THE_TOWER, RETURN, parameters={"RTL_ALT": 3100})
    assert checked(volume, *ROUND_THE_TOWER, RETURN, autopilot="px4", position_error=0)
    aside = at(40, 0, 10, command=22)
    assert checked(volume, aside)
    assert not checked(volume, aside, autopilot="px4")
    assert not nk.check(volume, mission_of(aside, autopilot=None), origin=ORIGIN, autopilot="px4")
    assert not checked(volume, UP, at(10, 0, -1e-9), autopilot="px4")
    assert checked(volume, UP, nk.MissionItem(16, 3, alt=20), autopilot="px4").verdict == "unproved"


@pytest.mark.parametrize(
    ("things", "items", "vehicle"),
    [
        ((), (at(0, 0, 80), at(500, 0, 80), at(1000, 0, 0)), "plane"),  # its altitude of 0 is home's level
        ((nk.Box((190, -50, 0), (210, 50, 60)),), (at(0, 0, 84), at(1000, 0, 70)), "plane"),  # a step, not a ramp
        ((nk.Cylinder((500, 70, 0), 5, 0, 120),), (at(0, 0, 80), at(500, 0, 80, 19, params=(60, 0, 30, 0))), "plane"),
        (
            (nk.Cylinder((500, 257, 0), 1, 0, 120),),
            (up(80), at(231, 0, 80), at(500, 0, 80, 18, params=(1, 0, 269, 0))),
            "copter",
        ),
    ],
    ids=["zero altitude", "small descent", "timed loiter", "wide orbit"],
)
def test_items_are_flown_as_ardupilot_stores_them(things, items, vehicle):
    options = {"vehicle": vehicle, "radius": 2, "home": 0}
    items += (at(1200, 0, 70, **CIRCLE),) * (vehicle == "plane")
    assert checked(plain(*things), *items, **options).verdict == "not clear"
    assert not things or checked(plain(), *items, **options)


def test_a_planes_turn_its_runway_and_its_way_home_are_proved():
    corner = (
        speed(20, 0),
        at(0, 0, 80),
        at(900, 0, 80, params=(0, 1, 0, 0)),
        at(900, 350, 80),
        at(500, 350, 80, **CIRCLE),
    )
    assert checked(plain(), *corner, vehicle="plane")
    assert checked(plain(nk.Box((950, 0, 0), (990, 200, 120))), *corner, vehicle="plane").item == 4
    unended, ridge = corner[:-1], nk.Box((300, 100, 0), (600, 250, 150))
    assert "after the last item" in checked(plain(ridge), *unended, vehicle="plane").message
    circuit = up(40), speed(20, 0), at(400, 0, 50), at(700, 0, 44), at(1200, 0, 0, 21)
    assert checked(plain(), *circuit, vehicle="plane")
    assert checked(plain(nk.Box((30, -3, 0), (34, 3, 5))), *circuit, vehicle="plane").item == 1
    assert checked(plain(nk.Box((1130, -3, 0), (1134, 3, 5))), *circuit, vehicle="plane").item == 5


def test_a_building_under_a_long_shallow_approach_is_not_the_runway():
    ground, bounds = nk.Box((-3800, -400, -2), (500, 400, 0)), ((-3800, -400, -2), (500, 400, 200))
    items = at(-3500, 0, 30), speed(20, 0), at(-3000, 0, 30), at(0, 0, 0, 21)
    volume = nk.build([ground, nk.Box((-2570, -50, 0), (-2530, 50, 27))], voxel_size=2, bounds=bounds, hierarchy=False)
    result = checked(volume, *items, vehicle="plane")
    assert (result.verdict, result.item) == ("not clear", 4)
    assert -2590 < result.failed_at[0] < -2570


@pytest.mark.parametrize("height", [2.1, 4])
def test_a_low_thing_on_a_runway_is_seen(height):
    items = speed(20, 0), at(0, 0, 45), at(300, 0, 45), at(800, 0, 0, 21)
    assert checked(plain(), *items, vehicle="plane")
    assert checked(plain(nk.Box((770, -1, 0), (775, 1, height))), *items, vehicle="plane").item == 4


def test_a_file_that_names_no_vehicle_is_unproved_where_that_matters():
    legs = at(0, 0, 80), at(900, 0, 80), at(900, 350, 80), at(500, 350, 80, **CIRCLE)
    assert checked(plain(), *legs, vehicle=None)
    assert checked(plain(nk.Box((400, -20, 0), (420, 20, 150))), *legs, vehicle=None).verdict == "not clear"
    mast = plain(nk.Cylinder((400, 350, 0), 9, 0, 150))
    result = checked(mast, *legs, vehicle=None)
    assert (result.verdict, "give vehicle=" in result.warnings[0]) == ("unproved", True)
    assert checked(mast, *legs, vehicle=None, parameters={"WPNAV_SPEED": 500})
    assert checked(mast, *legs, vehicle=None, parameters={"NAVL1_PERIOD": 15}).verdict == "not clear"
    assert (checked(mast, *legs).verdict, checked(mast, *legs, vehicle="plane").verdict) == ("clear", "not clear")


def test_altitudes_above_terrain_follow_the_maps_ground():
    hill = nk.Terrain(
        np.tile(np.interp(np.arange(60), [0, 20, 30, 40, 59], [0, 0, 15, 0, 0])[:, None], 12), (-50, -60), 10
    )
    volume = nk.build(hill, voxel_size=1, headroom=60, hierarchy=False)
    assert checked(volume, up(14), at(500, 0, 14, frame=10), speed(4))
    assert not checked(volume, up(14), at(500, 0, 14))
    masted = nk.build([hill, nk.Cylinder((255, 0), 1, 0, 30)], voxel_size=1, headroom=60, hierarchy=False)
    assert checked(masted, up(14), at(500, 0, 14, frame=11)).item == 2


def test_terrain_is_not_followed_over_a_wall(volume):
    result = checked(volume, up(14), at(40, 0, 14, frame=10))
    assert (result.verdict, "cannot tell a roof from the ground" in result.message) == ("unproved", True)


def test_a_return_from_a_landing_on_higher_ground_is_proved():
    plateau, hut = nk.Box((60, -40, 0), (140, 40, 20)), nk.Box((70, -30, 20), (76, 30, 28))
    volume = nk.build([nk.Box((-50, -50, -1), (200, 50, 0)), plateau, hut], headroom=40, hierarchy=False)
    items = up(45), at(110, 0, 45)
    assert checked(volume, *items, failsafe="return")
    assert checked(volume, *items, LAND, failsafe="return").item == 3
    assert checked(volume, *items, LAND, failsafe="return", return_height=35)


def test_the_failsafe_return_must_be_clear_and_its_least_height_is_given(volume):
    result = checked(volume, *ROUND_THE_TOWER, failsafe=None)
    assert (result.verdict, result.item) == ("not clear", 3)
    assert "least safe height is 31 m" in result.message  # over 25 m, with 0.5, 4 and the flight's 1.24
    assert checked(volume, *ROUND_THE_TOWER, failsafe="return", return_height=31)
    assert not checked(volume, *ROUND_THE_TOWER, failsafe="return", return_height=30)
    assert all(checked(volume, *ROUND_THE_TOWER, failsafe=action) for action in ("hover", "land", "retrace"))


def test_a_return_from_under_a_roof_or_across_a_fence_has_no_safe_height():
    volume = nk.build([GROUND, nk.Box((20, -20, 20), (40, 20, 21))], headroom=30, hierarchy=False)
    assert checked(volume, up(8), at(50, 0, 8), failsafe="return", return_height=12)
    assert not checked(volume, up(8), at(50, 0, 8), failsafe="return", return_height=40)
    post = nk.NoFly(nk.Cylinder((-20, 0), 0.2, 0, np.inf), name="post")
    result = checked(volume, up(8), at(-20, 30, 8), at(-50, -20, 8), rules=post, failsafe="return")
    assert all(words in result.message for words in ("name='post'", "No height is safe"))


def test_a_planes_failsafe_return_is_flown_from_all_along():
    volume = plain(nk.Box((300, 100, 0), (400, 150, 110)))
    legs = speed(20, 0), at(0, -100, 80), at(900, -100, 80), at(900, 200, 80), at(1150, 200, 80, **CIRCLE)
    assert checked(volume, *legs, vehicle="plane")
    result = checked(volume, *legs, vehicle="plane", failsafe=None)
    least = int(re.search(r"least safe height is (\d+)", result.message)[1])
    assert 115 < least < 150
    assert checked(volume, *legs, vehicle="plane", failsafe=None, return_height=least)
    with pytest.raises(nk.InputError, match="a plane has no failsafe='hover'"):
        checked(volume, *legs, vehicle="plane", failsafe="hover")


@pytest.mark.parametrize("side", [-1, 1])
def test_a_plane_that_flies_straight_from_home_may_turn_back_either_way(side):
    volume = plain(nk.Cylinder((550, side * 125), 10, 0, 200))
    legs = speed(20, 0), at(250, 0, 100), at(900, 0, 100), at(1150, 0, 100, **CIRCLE)
    assert checked(volume, *legs, vehicle="plane")
    assert checked(volume, *legs, vehicle="plane", failsafe="return").item == 3


def test_a_failsafe_landing_must_be_dry():
    volume = nk.build(
        [nk.Box((-20, -20, -6), (20, 20, 0)), nk.Box((20, -20, -6), (90, 20, -5))], water=nk.Water(-1), headroom=30
    )
    assert checked(volume, UP, at(15, 0, 10), failsafe="land")
    assert "in the water" in checked(volume, UP, at(60, 0, 10), failsafe="land").message


def test_a_failsafe_landing_keeps_out_of_a_fence_that_is_flown_over(volume):
    crowd, items = nk.NoFly(nk.Box((-30, -5, 0), (-20, 5, 8)), name="crowd"), (up(20), at(-50, 0, 20))
    assert checked(volume, *items, rules=crowd, failsafe="hover")
    result = checked(volume, *items, rules=crowd, failsafe="land")
    assert (result.verdict, "name='crowd'" in result.message) == ("not clear", True)


def test_a_missions_own_fences_are_kept(volume):
    def with_fence(kind, x, y, radius, **options):
        fence = kind(nk.Cylinder(nk.LatLon(*degrees(x, y), 0), radius, -np.inf, np.inf))
        mission = mission_of(UP, at(0, 40, 10), at(-40, 40, 10), fences=(fence,))
        return nk.check(volume, mission, origin=ORIGIN, **options)

    assert with_fence(nk.NoFly, 40, 40, 30)
    assert with_fence(nk.KeepIn, 0, 0, 60)
    assert with_fence(nk.NoFly, -40, 40, 5).item == with_fence(nk.KeepIn, 0, 0, 50).item == 3
    assert "failsafe return" in with_fence(nk.NoFly, -10, 20, 2).message
    assert with_fence(nk.NoFly, -10, 20, 2, failsafe="retrace")


@pytest.mark.parametrize(
    ("item", "words"),
    [
        (at(0, 9, 10, frame=1), "frame is 1"),
        (at(0, 9, 10, command=192), "command 192"),
        (nk.MissionItem(179), "moves home"),
        (at(0, 70, 10), "leaves the bounds"),
        (at(0, 0, 70), "16 m more headroom"),
    ],
)
def test_what_cannot_be_known_is_unproved(volume, item, words):
    result = checked(volume, UP, item)
    assert (result.verdict, bool(result), result.item) == ("unproved", False, 2)
    assert words in result.warnings[0]


def test_a_return_that_may_go_to_a_rally_point_is_unproved(volume):
    mission = mission_of(UP, at(0, 20, 10), rally_points=(nk.LatLon(*degrees(20, -6), 0),))
    assert nk.check(volume, mission, origin=ORIGIN).verdict == "unproved"
    assert nk.check(volume, mission, origin=ORIGIN, failsafe="continue")


@pytest.mark.parametrize(
    ("items", "options", "words"),
    [
        ((speed(3),), {}, "no item"),
        ((UP, jump(9, 1)), {}, "jumps to 9"),
        ((UP, nk.MissionItem(16, 3, lat=95, lon=8, alt=5)), {}, "item 2.*no latitude"),
        ((UP,), {"failsafe": "pray"}, "failsafe"),
        ((UP,), {"position_error": -1}, "position_error"),
        ((UP,), {"return_height": 20, "parameters": {"RTL_ALT": 3000}}, "keep one"),
        ((UP,), {"parameters": {"FS_THR_ENABLE": 3}, "failsafe": None}, "FS_THR_ENABLE is 3.*failsafe"),
        ((UP,), {"parameters": {"NAV_RCL_ACT": 3}, "autopilot": "px4", "failsafe": None}, "NAV_RCL_ACT is 3"),
    ],
)
def test_misuse_is_refused(volume, items, options, words):
    with pytest.raises(nk.InputError, match=words):
        checked(volume, *items, **options)


@pytest.mark.parametrize(("action", "failsafe"), [(1, None), (3, "land")])
def test_a_failsafe_in_the_parameters_is_proved_if_it_is_a_return_or_is_stated(volume, action, failsafe):
    result = checked(volume, UP, parameters={"FS_THR_ENABLE": action}, failsafe=failsafe)
    assert result.ok
    assert f"set to {failsafe or 'return'}" in result.message


def test_a_missions_options_need_a_mission(volume):
    with pytest.raises(nk.InputError, match="origin="):
        nk.check(volume, nk.Mission(ORIGIN, (UP,)))
    with pytest.raises(nk.InputError, match="only to a mission"):
        nk.check(volume, [(0, 0, 5)], home=0)


def test_a_datum_that_is_not_known_is_unproved():
    volume = nk.build(nk.Terrain(np.full((60, 60), 400.0), (462_000, 5_260_000), 1, crs="EPSG:32632"))
    lat, lon, _ = volume.to_latlon((462_030, 5_260_030, 0))
    mission = nk.Mission(nk.LatLon(lat, lon, 400), (nk.MissionItem(22, 0, alt=408),), vehicle="copter")
    result = nk.check(volume, mission)
    assert (result.verdict, "sea level" in result.warnings[0]) == ("unproved", True)
    assert nk.check(volume, replace(mission, items=(up(8),)))


def test_a_long_leg_bends_on_the_map():
    """A steady course from west to east passes south of the straight line, here by 8 m."""
    volume = nk.build(
        [nk.Box((-10_000, -30, -4), (10_000, 30, 0)), nk.Box((-9, -14, 0), (9, -12, 60))], voxel_size=2, hierarchy=False
    )
    ends = at(-9900, 0, 30), at(9900, 0, 30)
    assert abs(EARTH.inv(ORIGIN.lon, ORIGIN.lat, ORIGIN.lon, ends[0].lat)[2]) > 8
    assert not checked(volume, *ends, home=0)


def test_the_command_lists_the_warnings_of_building(tmp_path, capsys):
    cloud, file = tmp_path / "thin.xyz", Path(tmp_path / "a.waypoints")
    cloud.write_text("x y z\n" + "".join(f"{x} {y} 0\n" for x in range(-30, 31, 5) for y in range(-30, 31, 5)))
    file.write_text("QGC WPL 110\n0 1 0 16 0 0 0 0 47.5 8.5 400 1\n1 0 3 22 0 0 0 0 0 0 10 1\n")
    flags = "--origin 47.5,8.5,400 --fill none --vehicle copter --json"
    assert main(["check", str(cloud), str(file), *flags.split()]) == 1  # the raised tier does not fit
    out, err = capsys.readouterr()
    assert "too sparse" in json.loads(out)["warnings"][0]
    assert err.count("too sparse") == 1


@pytest.fixture(scope="module")
def reef():
    sources = (
        nk.Box((-9, -30, -31), (60, 30, -30)),
        nk.Box((20, -9, -30), (30, 9, -10)),
        nk.Box((40, 15, -2), (50, 25, 2)),
    )
    return nk.build(sources, water=nk.Water(0), voxel_size=1, hierarchy=False)


def test_a_submarines_depth_is_in_doubt_where_its_home_is_off_the_water(reef):
    dive = at(0, 0, -12), at(50, 0, -12)
    assert checked(reef, *dive, vehicle="sub").verdict == "not clear"
    result = checked(reef, *dive, planned=(0, 0, 6), vehicle="sub")
    assert (result.verdict, "6.00 m above the volume's water level" in result.warnings[0]) == ("unproved", True)
    assert checked(reef, *dive, home=6, vehicle="sub")


def test_a_submarine_dives_from_home_and_skips_what_is_no_depth(reef):
    assert checked(reef, at(45, 20, -8), vehicle="sub", planned=(45, 20, 0)).item == 1
    round_it = at(0, 0, -12), at(25, -25, -12), at(50, 0, -12)
    assert checked(reef, *round_it, vehicle="sub")
    assert checked(reef, round_it[0], at(25, -25, 476, frame=0), round_it[2], vehicle="sub").item == 3
    under_a_hull = at(0, 20, -8), at(55, 20, -8)
    assert checked(reef, *under_a_hull, vehicle="sub", failsafe=None)
    assert "ascent" in checked(reef, *under_a_hull, vehicle="sub", failsafe="land").message


def test_rules_that_can_be_read_only_once_are_kept():
    volume = nk.build(nk.Box((-20, -20, -1), (60, 20, 0)), bounds=((-20, -20, -1), (60, 20, 40)), voxel_size=1)
    rules = iter([nk.NoFly(nk.Box((15, -20, 0), (20, 20, 40)))])
    assert checked(volume, up(10), at(40, 0, 10), rules=rules).verdict == "not clear"
