"""A waypoint's actions and `look_at`, from the request to the file, as pymavlink reads that, and back."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pymavlink import mavwp

import navkit as nk
from navkit import Gimbal, Photo, PhotoEvery, Video, Waypoint
from navkit.cli import main

ORIGIN = nk.LatLon(47.5, 8.5, 400)
START, GOAL, MAST = (20, 20, 20), (180, 20, 20), (100, 100, 5)
AUTOPILOTS = pytest.mark.parametrize("autopilot", ["ardupilot", "px4"])
CAMERA = {195, 197, 201, 203, 205, 206, 1000, 2500, 2501}


@pytest.fixture(scope="module")
def field():
    return nk.build(nk.Box((-40, -40, -2), (240, 160, 0)), voxel_size=2, headroom=70)


@pytest.fixture(scope="module")
def plain():
    return nk.build(nk.Box((-600, -600, -8), (2200, 1000, 0)), voxel_size=8, headroom=300)


@pytest.fixture
def written(tmp_path):
    """Exports a route, and gives its mission and the rows after home that pymavlink reads."""

    def write(route, autopilot="ardupilot", **options):
        mission = nk.export(route, tmp_path / "m.waypoints", ORIGIN, autopilot=autopilot, home=0, **options)
        loader = mavwp.MAVWPLoader()
        loader.load(str(tmp_path / "m.waypoints"))
        return mission, loader.wpoints[1:]

    return write


def camera_rows(rows):
    return [(row.command, row.param1) for row in rows if row.command in CAMERA]


def speed_near(flight, place, home):
    row = np.linalg.norm(flight.positions + home - place, axis=1).argmin()
    return math.dist(*flight.positions[[row - 1, row + 1]]) / (flight.times[row + 1] - flight.times[row - 1])


@AUTOPILOTS
def test_a_still_photo_waits_for_the_gimbal_and_the_shutter(field, written, autopilot):
    route = nk.plan(field, START, GOAL, nk.Hover(), via=[Waypoint((100, 20, 20), actions=[Gimbal(-45), Photo()])])
    assert np.linalg.norm(route.trajectory.sample(route.trajectory.arrivals[1]).velocity) < 1e-6
    mission, rows = written(route, autopilot)
    at = [row.command for row in rows].index(203)
    place, settle, photo, after = rows[at - 2 : at + 2]
    (gimbal,) = (row for row in rows[: at - 2] if row.command in (205, 1000))
    assert [(row.command, row.param1) for row in (place, settle, after)] == [(16, 1), (93, 2), (93, 1)]
    assert (gimbal.command, gimbal.param1, gimbal.z) == ((1000, -45, 0) if autopilot == "ardupilot" else (205, -45, 2))
    assert (photo.x, photo.frame) == (1, 2)
    held = written(nk.plan(field, START, GOAL, nk.Hover(), via=[Waypoint((100, 20, 20), hold=4)]), autopilot)[0]
    assert mission.duration == pytest.approx(held.duration, abs=0.3)
    checked = nk.check(field, mission, origin=ORIGIN)
    assert checked.ok
    assert not checked.warnings


@AUTOPILOTS
def test_a_trigger_does_not_stop_the_vehicle_and_ends_with_the_mission(field, written, autopilot):
    via = [(100, 20, 20), Waypoint((100, 20, 20), actions=[Gimbal(-90), PhotoEvery(12), Video()])]
    mission, rows = written(nk.plan(field, START, GOAL, nk.Hover(max_speed=5), via=via), autopilot)
    assert camera_rows(rows)[1:] == [(206, 12), (2500, 0), (206, 0), (2501, 0)]
    assert [row.param3 for row in rows if row.command == 206] == [1, 0]
    assert speed_near(nk.simulate(mission), (100, 20, 20), (20, 20, 0)) > 4
    assert rows[-1].command == 93  # or ArduPilot would end the mission before it stops the video
    assert not nk.check(field, mission, origin=ORIGIN).warnings


@AUTOPILOTS
def test_a_waypoints_look_at_ends_after_it(field, written, autopilot):
    via = [Waypoint((60, 20, 20), actions=Gimbal(-90)), Waypoint((100, 20, 20), look_at=MAST, actions=Photo())]
    look, away, gimbal = (201, 201, 1000) if autopilot == "ardupilot" else (195, 197, 205)
    for other, heading in ((None, 90), ((180, -30, 0), 180)):
        route = nk.plan(field, START, GOAL, nk.Hover(), via=via, look_at=other)
        trajectory = route.trajectory
        headings = trajectory.sample(trajectory.arrivals[2:]).heading_deg
        assert (headings - (0, heading) + 180) % 360 - 180 == pytest.approx([0, 0], abs=1)
        rows = [row for row in written(route, autopilot)[1] if row.command in CAMERA]
        expected = [look, gimbal, look, 203, look] if other else [gimbal, look, 203, away, gimbal]
        assert [row.command for row in rows] == expected
        mast = rows[expected.index(203) - 1]
        assert ((mast.x - ORIGIN.lat) * 111_180, mast.z) == pytest.approx((100, 5), abs=0.2)
        assert bool(rows[expected.index(203) + 1].x) == bool(other)


@AUTOPILOTS
def test_a_round_trip_keeps_actions_and_look_at(field, tmp_path, autopilot):
    places = [
        Waypoint(START, 45, actions=[Video(), Photo()]),
        Waypoint((60, 20, 20), hold=9, actions=[Gimbal(-60), Photo(), Gimbal(-30), Photo()]),
        Waypoint((100, 20, 20), look_at=MAST, actions=[Photo()]),
        Waypoint((100, 20, 20), 200, actions=[Photo()]),
        Waypoint((140, 20, 20), actions=[PhotoEvery(7.5)]),
        Waypoint(GOAL, actions=[PhotoEvery(0), Video(False)]),
    ]
    route = nk.plan(field, places[0], places[-1], nk.Hover(), via=places[1:-1])
    nk.export(route, tmp_path / "m.plan", ORIGIN, autopilot=autopilot, home=0)
    back = nk.read_waypoints(tmp_path / "m.plan")
    assert [each.actions for each in back] == [each.actions for each in places]
    assert [each.look_at and round(each.look_at.alt) for each in back] == [None, None, 405, None, None, None]
    assert (back[0].heading_deg, back[1].hold, back[3].heading_deg) == pytest.approx((45, 9, 200), abs=0.1)


def test_actions_outlive_snapping_reordering_the_ground_and_replanning(field, written):
    via = [Waypoint((x, 20, z), actions=PhotoEvery(x)) for x, z in ((150, 20), (60, 1), (100, 20))]
    options = {"via": via, "order": "cheapest", "snap": 12}
    start, goal = Waypoint((20, 20, 0), actions=Video()), Waypoint((180, 20, 0), actions=Gimbal(0))
    rows = written(nk.plan(field, start, goal, nk.Hover(), **options))[1]
    assert camera_rows(rows) == [(2500, 0), (206, 60), (206, 100), (206, 150), (1000, 0), (206, 0), (2501, 0)]
    assert (rows[0].command, rows[-1].command) == (22, 21)

    navigator = nk.Navigator(field)
    for metres in 5, 6:
        start = Waypoint(START, actions=PhotoEvery(metres))
        rows = written(navigator.plan(start, GOAL, nk.Hover(), return_to_start=True))[1]
        assert camera_rows(rows) == [(206, metres), (206, 0)]
    assert camera_rows(written(nk.plan(field, start, GOAL, radius=1, spare=3))[1]) == [(206, 6), (206, 0)]


def test_what_cannot_be_done_is_refused(field, plain, written):
    with pytest.raises(nk.InputError, match="none on the ground"):
        written(nk.plan(field, START, Waypoint((180, 20, 0), actions=Photo()), nk.Hover()))
    with pytest.raises(nk.InputError, match="no mission to hold them"):
        nk.plan(field, (20, 20, 0), Waypoint((40, 20, 0), actions=Photo()), nk.Walker(radius=2, height=4))
    start = Waypoint((0, 0, 100), actions=[Gimbal(-90), Photo()])
    with pytest.raises(nk.InputError, match="no time to turn"):
        written(nk.plan(plain, start, (1200, 0, 100), nk.FixedWing()))


@AUTOPILOTS
def test_a_plane_acts_in_passing(plain, written, autopilot):
    via = [Waypoint((400, 0, 100), actions=[Gimbal(-90), PhotoEvery(30)]), Waypoint((800, 0, 100), actions=Photo())]
    route = nk.plan(plain, (0, 0, 100), (1200, 0, 100), nk.FixedWing(), via=via)
    rows = written(route, autopilot, parameters={"MIS_TKO_LAND_REQ": 0} if autopilot == "px4" else None)[1]
    gimbal = 1000 if autopilot == "ardupilot" else 205
    assert [row.command for row in rows if row.command != 178][:8] == [16, gimbal, 16, 206, 16, 203, 16, 206]
    assert rows[-1].command == 17


@pytest.mark.parametrize(
    ("autopilot", "items", "verdict", "words"),
    [
        ("px4", [nk.MissionItem(115)], "unproved", "PX4 rejects a mission with command 115"),
        ("ardupilot", [nk.MissionItem(214)], "unproved", "rejects a mission with command 214"),
        ("ardupilot", [nk.MissionItem(1000, params=(-90, 0, math.nan, math.nan))], "unproved", "NaN"),
        ("ardupilot", [nk.MissionItem(203)], "clear", "fifth parameter"),
        ("ardupilot", [nk.MissionItem(206), nk.MissionItem(2501)], "clear", "Item 8 is ignored"),
        ("px4", [nk.MissionItem(1000)], "clear", "taken control"),
        ("px4", [nk.MissionItem(205, params=(-90, 0, 0, 0))], "clear", "seventh parameter"),
    ],
)
def test_check_reports_what_the_autopilot_rejects_or_ignores(field, written, autopilot, items, verdict, words):
    mission = written(nk.plan(field, START, GOAL, nk.Hover()), autopilot)[0]
    checked = nk.check(field, replace(mission, items=(*mission.items, *items)), origin=ORIGIN)
    assert checked.verdict == verdict
    assert words in checked.message
    assert len(checked.warnings) == 1


def test_a_job_has_actions_and_look_at(tmp_path):
    (tmp_path / "job.toml").write_text(
        """
        sources = { type = "Box", low = [0, 0, -2], high = [100, 60, 0] }
        origin = [47.5, 8.5, 400]
        home = 0
        outputs = "m.plan"
        build = { voxel_size = 2, headroom = 60 }
        [plan]
        start = [20, 20, 20]
        goal = [80, 20, 20]
        [[plan.via]]
        place = [50, 20, 20]
        look_at = { lat = 47.5004, lon = 8.5005, alt = 403 }
        actions = [{ type = "Photo" }, { type = "PhotoEvery", metres = 5 }]
        """
    )
    assert main(["plan", str(tmp_path / "job.toml")]) == 0
    stop = nk.read_waypoints(tmp_path / "m.plan")[1]
    assert stop.actions == (Photo(), PhotoEvery(5))
    assert (stop.look_at.lat, stop.look_at.alt) == pytest.approx((47.5004, 403))


def test_the_gimbal_has_turned_before_a_trigger_at_the_start(field, written):
    via = [Waypoint(START, actions=[Gimbal(-90), PhotoEvery(12)])]
    rows = written(nk.plan(field, START, GOAL, nk.Hover(), via=via))[1]
    assert [row.command for row in rows[:8]] == [22, 16, 1000, 178, 178, 178, 16, 206]
    assert rows[6].param1 == 2


def test_px4_gets_no_item_between_an_approach_and_its_landing(plain, written):
    via = [Waypoint((700, 300, 100), actions=PhotoEvery(30))]
    route = nk.plan(plain, nk.Runway((0, 0, 0), 90), nk.Runway((0, 0, 0), 270), nk.FixedWing(), via=via)
    assert [(row.command, row.param1) for row in written(route)[1][-2:]] == [(206, 0), (21, 0)]
    with pytest.raises(nk.InputError, match="between an approach and its landing"):
        written(route, "px4")


@pytest.mark.parametrize(
    ("autopilot", "vehicle", "spacing", "most"),
    [("ardupilot", nk.Hover(), 0.5, 0.6), ("px4", nk.Hover(), 0.5, 0.6), ("ardupilot", nk.FixedWing(), 3, 13)],
)
def test_actions_are_not_put_off_along_close_points(plain, written, autopilot, vehicle, spacing, most):
    points = [(300 + k * spacing, 0, 100) for k in range(30)]
    line = nk.Line([Waypoint(points[0], actions=[Video(True), PhotoEvery(5)]), *points[1:]], 5)
    ending = Waypoint((700, 0, 100), actions=[Video(False), PhotoEvery(0)])
    rows = written(nk.plan(plain, (0, 0, 100), (1000, 0, 100), vehicle, via=[line, ending]), autopilot)[1]
    for command in 2500, 206:
        before = rows[: [row.command for row in rows].index(command)]
        east = [row.y - ORIGIN.lon for row in before if row.command == 16][-1] * 75_345  # metres in a degree there
        assert -0.1 < east - 300 < most


@AUTOPILOTS
def test_each_kind_of_trigger_is_ended_by_its_own_item(field, written, tmp_path, autopilot):
    triggers = [PhotoEvery(seconds=2.5), PhotoEvery(8), PhotoEvery(seconds=3)]
    via = [Waypoint((x, 20, 20), actions=each) for x, each in zip((60, 100, 140), triggers, strict=True)]
    _, rows = written(nk.plan(field, START, GOAL, nk.Hover(), via=via), autopilot)
    found = [(row.command, row.param1 + row.param2) for row in rows if row.command in (206, 2000, 2001)]
    assert found == [(2000, 2.5), (2001, 0), (206, 8), (206, 0), (2000, 3), (2001, 0)]
    back = [action for stop in nk.read_waypoints(tmp_path / "m.waypoints") for action in stop.actions]
    assert back == [each for trigger in triggers for each in (trigger, PhotoEvery(0))]


@pytest.mark.parametrize(
    ("rows", "remedy"),
    [
        (["1000 -30 45 0 0"], "set its yaw to 0"),
        (["2000 0 2 5 0"], "a count of 0"),
        (["214 500 0 0 0"], "command 2000"),
        (["206 9 0 1 0", "2000 0 2 0 0"], "end the one"),
    ],
)
def test_camera_items_without_an_action_are_refused(tmp_path, rows, remedy):
    lines = ["QGC WPL 110", "0 1 0 16 0 0 0 0 47.5 8.5 400 1", "1 0 3 16 0 0 0 0 47.5 8.5 30 1"]
    (tmp_path / "m.txt").write_text("\n".join(lines + [f"{k} 0 2 {row} 0 0 0 1" for k, row in enumerate(rows, 2)]))
    with pytest.raises(nk.InputError, match=remedy):
        nk.read_waypoints(tmp_path / "m.txt")


@pytest.mark.parametrize("arguments", [{}, {"metres": 5, "seconds": 2}, {"seconds": -1}])
def test_a_trigger_has_one_interval(arguments):
    with pytest.raises(nk.InputError, match="seconds"):
        PhotoEvery(**arguments)
