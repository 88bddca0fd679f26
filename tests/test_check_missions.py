"""Whether a mission's legs are clear."""

import json

import numpy as np
import pytest
from pyproj import Geod

import navkit as nk
from navkit.autopilots.mission import MissionItem
from navkit.cli import main

ORIGIN = nk.LatLon(47.5, 8.5, 400)
GROUND, TOWER = nk.Box((-60, -60, -2), (60, 60, -0.1)), nk.Box((18, -2, 0), (22, 2, 24.9))
ROOF = nk.Box((-45, -45, 6), (-35, -35, 7))


@pytest.fixture(scope="module")
def volume():
    return nk.build([GROUND, TOWER, ROOF], headroom=30, hierarchy=False)


def degrees(x, y):
    lon, lat, _ = Geod(ellps="WGS84").fwd(ORIGIN.lon, ORIGIN.lat, np.degrees(np.arctan2(x, y)), np.hypot(x, y))
    return lat, lon


def at(x, y, alt, command=16, frame=3, params=(0, 0, 0, 0)):
    return MissionItem(command, frame, params, *degrees(x, y), alt)


def jump(target, repeats):
    return MissionItem(177, params=(target, repeats, 0, 0))


UP, RETURN, LAND = MissionItem(22, 3, alt=10), MissionItem(20), MissionItem(21, 3)
ROUND_THE_TOWER = (UP, at(20, 20, 10), at(40, 0, 10))


def checked(volume, *items, planned=(0, 0, 400), autopilot="ardupilot", vehicle="copter", rally=(), **options):
    home = planned and nk.LatLon(*degrees(*planned[:2]), planned[2])
    mission = nk.Mission(home, items, autopilot=autopilot, vehicle=vehicle, rally_points=rally)
    return nk.check(volume, mission, origin=ORIGIN, **options)


@pytest.mark.parametrize(
    ("items", "fault"),
    [
        ((*ROUND_THE_TOWER, LAND), None),
        ((UP, MissionItem(178), at(40, 0, 10)), 3),
        ((UP, at(0, 0, 430, frame=5), at(40, 0, 30, frame=6)), None),
        ((UP, at(40, 0, 410, frame=0)), 2),
        ((UP, MissionItem(16, 3, alt=30), at(40, 0, 0)), None),  # zeros keep the position, and the altitude
        ((UP, at(0, 70, 10)), 2),
        ((UP, at(0, 0, 30), at(40, 0, 0, command=21)), None),
        ((UP, at(40, 0, 50, command=21)), 2),  # flown at the altitude before
        ((UP, at(23, 0, 0, command=21)), 2),
        ((UP, at(0, 0, 30), at(22.6, 0, 30), LAND), 4),  # beside the tower's wall
        ((UP, at(0, 20, 10), LAND, UP, at(40, 20, 10)), None),
        ((UP, at(0, 0, 10), *ROUND_THE_TOWER[1:], jump(2, 1)), 2),
        ((UP, at(0, 0, 10), *ROUND_THE_TOWER[1:], jump(2, 0)), None),
        ((*ROUND_THE_TOWER, jump(2, -1), at(0, 0, 10)), None),
        ((*ROUND_THE_TOWER, jump(2, 3), at(0, 0, 10)), 5),
        ((UP, jump(4, 1), at(20, 20, 10), at(40, 0, 10)), 4),
        ((*ROUND_THE_TOWER, RETURN), 4),
        ((*ROUND_THE_TOWER, at(40, 0, 30), RETURN), None),  # a return never descends on the way
        ((UP, at(20, 0, 10, command=18, params=(1, 0, 8, 0))), None),
        ((UP, at(10, 0, 10, command=18, params=(1, 0, 9, 0))), 2),
        ((UP, at(20, 0, 10, command=18, params=(0.5, 0, 8, 0)), at(0, 0, 10)), 3),
        ((UP, at(10, 0, 10, command=19, params=(5, 0, 9, 0))), None),  # a multicopter hovers
        ((at(30, 0, 10), at(40, 0, 10)), None),
        ((at(20, 0, 10),), 1),
    ],
)
def test_the_first_item_that_is_not_clear(volume, items, fault):
    result = checked(volume, *items)
    assert (result.ok, result.item) == (fault is None, fault), result.message


def test_a_fault_is_named_and_placed(volume):
    result = checked(volume, UP, MissionItem(178), at(40, 0, 10))
    assert "leg from item 1 to item 3" in result.message
    assert f"{result.latlon.lon:.7f}" in result.message
    assert 16 <= result.failed_at[0] <= 17.5
    assert (result.latlon.lat, result.latlon.lon) == pytest.approx(degrees(*result.failed_at[:2]), abs=1e-9)


@pytest.mark.parametrize("planned", [0, 390, 430])
def test_home_is_put_on_the_ground(volume, planned):
    result = checked(volume, UP, at(40, 0, 10), planned=(0, 0, planned))
    assert (result.item, result.home.alt) == (2, 399.5)
    assert "on the map's ground" in result.message
    assert f"{planned}.00 m" in result.warnings[0]


def test_a_home_just_above_the_ground_does_not_lift_the_mission():
    coarse = nk.build([GROUND, TOWER], voxel_size=5, bounds=((-60, -60, -5), (60, 60, 60)), hierarchy=False)
    # 0.2 m over the tower
    result = checked(coarse, MissionItem(22, 3, alt=25.2), at(40, 0, 25.2), planned=(0, 0, 404.9))
    assert result.home.alt == 395
    assert "404.90 m" in result.warnings[0]
    assert not result


def test_a_home_just_above_a_floor_stays_under_the_roof(volume):
    assert checked(volume, MissionItem(22, 3, alt=3), planned=(-40, -40, 400.3)).home.alt == 399.5


def test_a_home_that_is_a_guess_is_warned_of(volume):
    assert "could not be confirmed" in checked(volume, at(0, 0, 10), planned=(500, 0, 420)).warnings[0]
    assert "has no home" in checked(volume, at(0, 0, 10, command=22), planned=None).warnings[0]
    seabed = nk.build(nk.Terrain(np.full((20, 20), -9.0), (462_000, 5_260_000), 1, crs="EPSG:32632"))
    lat, lon, _ = seabed.to_latlon((462_010, 5_260_010, 0))
    dive = nk.Mission(nk.LatLon(lat, lon, 0), (MissionItem(16, 3, lat=lat, lon=lon, alt=-6),), vehicle="sub")
    assert "could not be confirmed" in nk.check(seabed, dive).warnings[0]


def test_home_as_given(volume):
    assert checked(volume, UP).home.alt == 400
    for home in (20, (0, 0, 20), nk.LatLon(47.5, 8.5, 420)):
        assert checked(volume, UP, at(40, 0, 10), home=home)
    with pytest.raises(nk.InputError, match="give home"):
        checked(volume, UP, planned=None)


def test_a_roof_over_home_is_not_the_ground(volume):
    assert checked(volume, UP, planned=(-40, -40, 400)).item == 1
    assert checked(volume, MissionItem(22, 3, alt=3), planned=(-40, -40, 400))
    assert checked(volume, MissionItem(22, 3, alt=3), at(-20, -40, 3), RETURN, planned=(-40, -40, 400)).item == 3
    on_top = checked(volume, UP, planned=(-40, -40, 407))
    assert on_top
    assert "7.00 m above the lowest surface" in on_top.warnings[0]
    assert checked(volume, UP, planned=(20, 0, 424.9)).warnings == ()  # the tower is solid


def test_autopilots_differ(volume):
    assert checked(volume, *ROUND_THE_TOWER, RETURN, autopilot="px4")
    assert checked(volume, *ROUND_THE_TOWER, RETURN, return_height=30)
    aside = at(40, 0, 10, command=22)
    assert checked(volume, aside)
    assert not checked(volume, aside, autopilot="px4")
    assert not checked(volume, aside, autopilot=None)
    assert not checked(volume, UP, at(10, 0, -1e-9), autopilot="px4")
    assert not checked(volume, UP, at(10, 0, 10, command=19, params=(5, 0, 9, 0)), vehicle=None)


def test_a_return_may_go_to_a_rally_point(volume):
    items = (UP, at(20, 20, 10), RETURN)
    assert checked(volume, *items)
    assert "rally point" in checked(volume, *items, rally=(nk.LatLon(*degrees(20, -6), 0),)).message


def test_a_failsafe_return_is_warned_of(volume):
    result = checked(volume, *ROUND_THE_TOWER)
    assert result
    assert result.warnings == (
        "A failsafe return at a height of 15 m is not clear from the leg from item 2 to item 3. "
        "One of 26 m would be clear.",
    )
    assert checked(volume, *ROUND_THE_TOWER, return_height=26).warnings == ()
    assert checked(volume, *ROUND_THE_TOWER, return_height=25).warnings


@pytest.mark.parametrize(
    ("item", "words"),
    [
        (at(0, 9, 10, command=82), "spline"),
        (at(0, 9, 10, frame=10), "above terrain"),
        (at(0, 9, 10, frame=11), "above terrain"),
        (at(0, 9, 10, frame=1), "frame is 1"),
        (at(0, 9, 10, command=192), "command 192"),
        (at(0, 9, 10, command=18), "default radius"),
        (MissionItem(179), "moves home"),
        (jump(9, 1), "jumps to 9"),
        (MissionItem(16, 3, lat=95, lon=8, alt=5), "no latitude"),
    ],
)
def test_what_cannot_be_known_is_refused(volume, item, words):
    with pytest.raises(nk.InputError, match=f"item 2.*{words}"):
        checked(volume, UP, item)


def test_other_misuse(volume):
    with pytest.raises(nk.InputError, match="plane's take-off"):
        checked(volume, UP, vehicle="plane")
    with pytest.raises(nk.InputError, match="no item"):
        checked(volume, MissionItem(178))
    with pytest.raises(nk.InputError, match="origin="):
        nk.check(volume, nk.Mission(ORIGIN, (UP,)))
    with pytest.raises(nk.InputError, match="only to a mission"):
        nk.check(volume, [(0, 0, 5)], home=0)


def test_a_change_of_datum_is_warned_of():
    volume = nk.build(nk.Terrain(np.full((20, 20), 400.0), (462_000, 5_260_000), 1, crs="EPSG:32632"))
    lat, lon, _ = volume.to_latlon((462_010, 5_260_010, 0))
    mission = nk.Mission(nk.LatLon(lat, lon, 400), (MissionItem(22, 0, alt=403),))
    with pytest.warns(nk.NavkitWarning, match="sea level"):
        assert "sea level" in nk.check(volume, mission).warnings[0]
    assert nk.check(volume, nk.Mission(mission.home, (MissionItem(22, 3, alt=3),))).warnings == ()


@pytest.mark.filterwarnings("ignore::navkit.NavkitWarning")
@pytest.mark.parametrize("name", ["a.plan", "a.waypoints"])
@pytest.mark.parametrize("options", [{}, {"autopilot": "px4"}, {"altitude": "amsl"}, {"home": -0.1}])
@pytest.mark.parametrize("sources", [[GROUND, TOWER], [TOWER]])
def test_exported_missions_are_clear(tmp_path, name, options, sources):
    volume = nk.build(sources, bounds=((-5, -15, -0.5), (45, 15, 30)))
    route = nk.plan(volume, (0, 0, 10), (40, 0, 5), nk.Hover())
    nk.export(route, tmp_path / name, ORIGIN, **options)
    result = nk.check(volume, tmp_path / name, origin=ORIGIN)
    assert result, result.message


def test_the_command_lists_the_warnings_of_building(tmp_path, capsys):
    cloud, file = tmp_path / "thin.xyz", tmp_path / "a.waypoints"
    cloud.write_text("x y z\n" + "".join(f"{x} {y} 0\n" for x in range(-30, 31, 5) for y in range(-30, 31, 5)))
    file.write_text("QGC WPL 110\n0 1 0 16 0 0 0 0 47.5 8.5 400 1\n1 0 3 22 0 0 0 0 0 0 10 1\n")
    assert main(["check", str(cloud), str(file), "--origin", "47.5,8.5,400", "--fill", "none", "--json"]) == 0
    out, err = capsys.readouterr()
    assert "too sparse" in json.loads(out)["warnings"][0]
    assert err.count("too sparse") == 1


def test_a_submarine_must_be_clear_from_the_waters_level_too():
    bed, reef = nk.Box((-9, -9, -31), (60, 9, -30)), nk.Box((20, -9, -30), (30, 9, -10))
    volume = nk.build([bed, reef], water=nk.Water(0), voxel_size=1, hierarchy=False)
    dive = {"planned": (0, 0, 406), "vehicle": "sub"}
    result = checked(volume, at(0, 0, -12), at(50, 0, -12), **dive)
    assert (result.item, result.home.alt) == (2, 400)
    assert "6.00 m above the volume's water level" in result.warnings[0]
    given = checked(volume, at(0, 0, -12), at(50, 0, -12), home=6, **dive)
    assert given
    assert "water level" in given.warnings[0]


def test_a_plane_circles_under_water_where_a_submarine_hovers():
    bed, reef = nk.Box((-30, -30, -31), (30, 30, -30)), nk.Box((18, -2, -30), (22, 2, -5))
    volume = nk.build([bed, reef], water=nk.Water(0), voxel_size=1, hierarchy=False)
    loiter = at(0, 0, -12), at(10, 0, -12, command=19, params=(5, 0, 9, 0))
    assert checked(volume, *loiter, vehicle="sub")
    glider = checked(volume, *loiter, vehicle="plane", domain="underwater")
    assert (glider.item, glider.home.alt) == (2, 400)
