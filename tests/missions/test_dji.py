"""Missions for DJI aircraft: what they hold, and the ways in and home that are proved with them."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import navkit as nk
from navkit import Gimbal, Photo, PhotoEvery, Video, Waypoint
from navkit.autopilots.aircraft import aircraft_named
from navkit.autopilots.mission import Command

ORIGIN = nk.LatLon(47.5, 8.5, 400)
HOME, GOAL = (0, 0, 0), (200, 0, 20)
APPS = pytest.mark.parametrize("model", ["M3E", "Mini 4 Pro", "Litchi"])


def ground_with(*boxes):
    return nk.build([nk.Box((-80, -80, -2), (240, 120, 0)), *boxes], voxel_size=2, headroom=130)


@pytest.fixture(scope="module")
def field():
    return ground_with()


@pytest.fixture(scope="module")
def tower():
    return ground_with(nk.Box((90, -10, 0), (110, 10, 120)))


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fitted(route, model="M3E", **options):
    return nk.export(route, "mission", ORIGIN, format="litchi" if model == "Litchi" else "kmz", model=model, **options)


def place_of(item):
    """Metres east, north and up, by the lengths of a degree at the origin."""
    return np.array([(item.lon - ORIGIN.lon) * 75_344, (item.lat - ORIGIN.lat) * 111_181, item.alt])


def waypoints(mission):
    return [place_of(item) for item in mission.items if item.command == Command.WAYPOINT]


def photos(mission):
    """Lists the place, the heading and the pitch of each single photo."""
    taken, place, heading, pitch = [], None, None, None
    for item in mission.items:
        if item.command == Command.WAYPOINT:
            place, heading = place_of(item), None
        heading = item.params[0] if item.command == Command.YAW else heading
        pitch = item.params[0] if item.command == Command.GIMBAL else pitch
        taken += [(place, heading, pitch)] * (item.command == Command.PHOTO)
    return taken


def by_hand(*places, security=1.2, slopes=0, ending=(), **fields):
    items = [nk.MissionItem(Command.TAKEOFF, 3, (slopes, 0, 0, 0), alt=security)]
    for x, y, z in places:
        items.append(nk.MissionItem(16, 3, (0, 0, 0, math.nan), ORIGIN.lat + y / 111_181, ORIGIN.lon + x / 75_344, z))
    items += [nk.MissionItem(command) for command in ending]
    return nk.Mission(ORIGIN, tuple(items), (), "dji", "copter", aircraft=aircraft_named("M3E"), **fields)


def verdict(volume, mission, **options):
    return nk.check(volume, mission, 0.5, origin=ORIGIN, **options).verdict


@APPS
def test_it_stops_at_every_waypoint_and_keeps_to_straight_legs(tower, model):
    route = nk.plan(tower, HOME, (200, 0, 0), nk.Hover(max_speed=20))
    mission = fitted(route, model, failsafe="continue")
    flight = nk.simulate(mission)
    speeds = np.linalg.norm(np.gradient(flight.positions, flight.times, axis=0), axis=1)
    assert mission.size == len(waypoints(mission)) > 2
    assert mission.items[-1].command == Command.LAND
    assert max(item.params[1] for item in mission.items if item.command == Command.SPEED) == (
        12 if "Mini" in model else 15
    )
    for place in waypoints(mission):
        assert speeds[np.linalg.norm(flight.positions - place, axis=1) < 0.3].min() < 1
    assert verdict(tower, mission) == "clear"
    assert "No DJI aircraft has flown" in mission.message


def test_pilot_gets_the_least_safe_return_height_and_the_other_apps_name_it(tower):
    route = nk.plan(tower, HOME, GOAL, nk.Hover())
    with pytest.raises(nk.InputError, match="raise its maximum altitude") as refusal:
        fitted(route)
    height = refusal.value.safe_height
    assert fitted(route, failsafe="hover").return_height == height
    lower = ground_with(nk.Box((90, -10, 0), (110, 10, 60)))
    assert fitted(nk.plan(lower, HOME, GOAL, nk.Hover())).return_height == height - 60
    assert 120 + 4 < height < 120 + 10
    with pytest.raises(nk.InputError, match=f"least safe height is {height:g} m"):
        fitted(route, return_height=height - 1)
    with pytest.raises(nk.InputError, match=f"set DJI Fly's return altitude to {height:g}"):
        fitted(route, "Air 3")
    assert f"return altitude to {height:g} m" in fitted(route, "Air 3", return_height=height).message
    assert f"maximum altitude to {height:g} m or more" in fitted(route, return_height=height).message
    with pytest.raises(nk.InputError, match="from 20 to 500 m"):
        fitted(route, "Litchi", return_height=600)


def test_the_way_in_is_flown_as_the_file_says():
    volume = ground_with(nk.Box((60, -20, 0), (70, 20, 30)))
    high, low = [(150, 0, 45), (200, 0, 45)], [(150, 0, 15), (200, 0, 15)]
    missions = by_hand(*high), by_hand(*high, slopes=1), by_hand(*low), by_hand(*low, security=45)
    assert [verdict(volume, each, failsafe="hover") for each in missions] == ["clear", *["not clear"] * 2, "clear"]
    with pytest.raises(nk.InputError, match="way in from home"):
        fitted(nk.plan(volume, *low, nk.Hover()), home=HOME)


@pytest.mark.parametrize(("ending", "failsafe"), [((), "return"), ((Command.RETURN,), "continue")])
def test_near_home_a_return_may_or_may_not_climb(field, ending, failsafe):
    def beyond(x, y=0):
        places = (0, 0, 50), (x, y, 50), (x, y, 15)
        return by_hand(*places, ending=ending, return_height=60, failsafe=failsafe)

    wall = ground_with(nk.Box((16, -20, 0), (22, 20, 30)))
    assert (verdict(wall, beyond(40)), verdict(wall, beyond(70))) == ("not clear", "clear")
    roof = ground_with(nk.Box((20, -20, 58), (30, 20, 62)))
    assert (verdict(roof, beyond(40)), verdict(field, beyond(40))) == ("not clear", "clear")


def test_an_m300_may_fly_in_below_its_security_height(field):
    volume = ground_with(nk.Box((60, -20, 0), (70, 20, 30)))
    m3e = by_hand((150, 0, 15), (200, 0, 15), security=45, failsafe="hover")
    m300 = replace(m3e, aircraft=aircraft_named("M300 P1"))
    assert (verdict(volume, m3e), verdict(volume, m300), verdict(field, m300)) == ("clear", "not clear", "clear")


def test_a_return_height_that_nobody_states_is_the_least_that_an_app_takes():
    volume = ground_with(nk.Box((90, -10, 0), (110, 10, 40)))
    mission = by_hand((0, 40, 20), (200, 40, 20), (200, 0, 20))
    assert (verdict(volume, mission), verdict(volume, mission, return_height=50)) == ("not clear", "clear")


def test_check_names_the_maximum_altitude_and_proves_no_speed_beyond_the_model(field):
    high = by_hand((0, 0, 122), (100, 0, 122))
    assert "maximum altitude to 122 m" in nk.check(field, high, 0.5, origin=ORIGIN).message
    items = high.items[0], nk.MissionItem(Command.SPEED, params=(1, 20, -1, 0)), *high.items[1:]
    assert verdict(field, replace(high, items=items)) == "unproved"


def test_the_wind_is_held_to_the_weakest_aircraft_of_the_app():
    mission = by_hand((0, 0, 30), (100, 0, 30))
    assert nk.simulate(mission, wind=(0, 11, 0)).duration > 0
    with pytest.raises(nk.InputError, match=r"rated for 10\.7"):
        nk.simulate(replace(mission, aircraft=aircraft_named("Mini 4 Pro")), wind=(0, 11, 0))


def test_a_return_from_beside_home_lands_there():
    flight = nk.simulate(by_hand((40, 0, 20), (4, 0, 20), ending=[Command.RETURN]))
    assert flight.positions[-1] == pytest.approx((4, 0, 0), abs=0.1)


def test_check_keeps_to_what_the_file_sets(tower):
    mission = by_hand((0, 40, 20), (200, 40, 20), (200, 0, 20), return_height=50, failsafe="return")
    assert (verdict(tower, mission), verdict(tower, replace(mission, return_height=130))) == ("not clear", "clear")
    for other in {"return_height": 130}, {"failsafe": "hover"}:
        with pytest.raises(nk.InputError, match="change it there"):
            verdict(tower, mission, **other)


@pytest.mark.parametrize("change", [{"command": Command.SPLINE}, {"params": (0, 5, 0, 0)}])
def test_a_curved_turn_is_never_clear(field, change):
    mission = by_hand((0, 0, 30), (100, 0, 30), (100, 60, 30))
    items = (*mission.items[:2], mission.items[2]._replace(**change), mission.items[3])
    assert (verdict(field, mission), verdict(field, replace(mission, items=items))) == ("clear", "unproved")


def test_dji_fly_gets_a_waypoint_for_each_photo_of_a_survey(field):
    camera, area = nk.Camera.preset("Mavic 3E"), [(0, 0), (150, 0), (150, 60), (0, 60)]
    plan = nk.survey(field, area, nk.Hover(), camera, height=50)
    mission = fitted(plan.route, "Mini 4 Pro", home=0)
    taken = photos(mission)
    assert all(item.command != Command.PHOTO_EVERY for item in mission.items)
    assert {pitch for _, _, pitch in taken} == {-90}
    assert len(taken) >= len(plan.photos) > 20
    for place in plan.photos.position:
        assert min(math.dist(place, own) for own, _, _ in taken) < 1
    assert fitted(plan.route, home=0).size < 20
    with pytest.raises(nk.InputError, match=r"one for each photo.*sorties"):
        fitted(plan.route, "Mini 4 Pro", home=0, max_items=20)


@APPS
def test_a_look_at_becomes_a_heading_and_a_pitch(field, model):
    via = [
        Waypoint((50, 0, 30), actions=[Gimbal(-10)]),
        Waypoint((100, 0, 30), look_at=(100, 20, 10), actions=[Photo()]),
        Waypoint((100, 0, 30), heading_deg=180, actions=[Photo()]),
    ]
    mission = fitted(nk.plan(field, HOME, GOAL, nk.Hover(), via=via), model)
    assert [(round(heading) % 360, pitch) for _, heading, pitch in photos(mission)] == [(0, -45), (180, -10)]
    assert min(math.dist(*leg) for leg in pairwise(waypoints(mission))) > 0.6


def test_the_last_place_ends_a_video_and_a_trigger(field):
    via = [Waypoint((50, 0, 30), actions=[Video(), PhotoEvery(10)])]
    items = fitted(nk.plan(field, HOME, GOAL, nk.Hover(), via=via)).items
    assert [(item.command, item.params[0]) for item in items[-2:]] == [(206, 0), (2501, 0)]


@pytest.mark.parametrize(
    ("model", "via", "words"),
    [
        ("M3E", [Waypoint((50, 0, 30), actions=[Gimbal(40)])], "from -90 to 35"),
        ("M30", [Waypoint((50, 0, 30), look_at=(55, 0, 60))], "from -120 to 45"),
        ("Air 3", [Waypoint((50, 0, 30), actions=[PhotoEvery(seconds=2)])], "only at waypoints"),
        ("Litchi", [Waypoint((x, 0, 30), actions=[Photo()]) for x in (50, 50.3)], "0.30 m apart"),
        ("Litchi", [(20 + k, 10 * (k % 2), 30) for k in range(100)], "is 99 for Litchi"),
        ("M9", [], "77/0/66"),
    ],
)
def test_what_the_aircraft_cannot_do_is_refused(field, model, via, words):
    with pytest.raises(nk.InputError, match=words):
        fitted(nk.plan(field, HOME, GOAL, nk.Hover(), via=via), model)


def test_long_legs_are_cut_and_heights_and_wings_refused():
    volume = nk.build(nk.Box((-300, -300, -16), (300, 5000, 0)), voxel_size=16, headroom=700)
    mission = fitted(nk.plan(volume, (0, 0, 60), (0, 4500, 60), nk.Hover()), "Litchi", home=0)
    assert max(math.dist(*leg) for leg in pairwise(waypoints(mission))) < 1999
    with pytest.raises(nk.InputError, match="from -200 to 500 m"):
        fitted(nk.plan(volume, (0, 0, 60), (0, 500, 560), nk.Hover()), "Litchi", home=0)
    with pytest.raises(nk.InputError, match="not for a plane"):
        fitted(nk.plan(volume, (0, 500, 200), (0, 2000, 200), nk.FixedWing()), home=0)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("a.kmz", {}, "model='M3E'"),
        ("a.kmz", {"autopilot": "px4"}, "for DJI aircraft"),
        ("a.kmz", {"model": "Litchi"}, "format='litchi'"),
        ("a.plan", {"model": "M3E"}, "write a .kmz"),
        ("a.kmz", {"model": "M3E", "parameters": {"RTL_ALT": 3000}}, "no parameters"),
        ("a.kmz", {"model": "Air 3", "max_items": 201}, "holds 200 waypoints"),
    ],
)
def test_the_file_and_the_options_must_agree(field, name, options, words):
    with pytest.raises(nk.InputError, match=words):
        nk.export(nk.plan(field, HOME, GOAL, nk.Hover()), name, ORIGIN, **options)


def test_sorties_for_dji_fly_hold_every_photo_and_name_the_return_height(tower):
    area = [(130, -40), (220, -40), (220, 60), (130, 60)]
    plan = nk.survey(tower, area, nk.Hover(), nk.Camera.preset("Mavic 3E"), height=50)
    flights = nk.sorties(tower, plan, HOME, model="Air 3", max_items=40, origin=ORIGIN)
    with pytest.raises(nk.InputError, match="return altitude to 128"):  # the tower, a voxel and the margin
        nk.export(flights, "a.kmz", ORIGIN, model="Air 3", max_items=40)
    with pytest.raises(nk.InputError, match="set the app's maximum altitude to 128"):
        nk.export(nk.sorties(tower, plan, HOME, model="M3E", origin=ORIGIN), "a.kmz", ORIGIN, model="M3E")
    missions = nk.export(flights, "a.kmz", ORIGIN, model="Air 3", max_items=40, return_height="least")
    taken = np.array([place for mission in missions for place, _, _ in photos(mission)])
    assert len(missions) > 1
    assert max(mission.size for mission in missions) <= 40
    assert np.linalg.norm(plan.photos.position[:, None] - taken, axis=2).min(axis=1).max() < 1


def test_the_model_takes_a_little_longer_than_djis_sample_states(shared_data):
    mission = nk.read_mission(shared_data / "missions" / "dji_mavic3e.kmz")
    flight = nk.simulate(mission)
    first, *_, last = (number for number, item in enumerate(mission.items, 1) if item.command == Command.WAYPOINT)
    assert 241 < flight.times[flight.items == last][-1] - flight.times[flight.items == first][-1] < 1.1 * 241
