"""Missions, batteries, checks and sorties in flows that vary in place and time."""

import numpy as np
import pytest

import navkit as nk

ORIGIN = nk.LatLon(63.45, 10.38, 0)
ROV = nk.Hover(max_speed=1)
WEST, EAST = (20, 50, -10), (580, 50, -10)
DATES = np.datetime64("2026-03-01T00:00") + np.timedelta64(1, "h") * np.arange(5)
TIDE = nk.Flow([(0.4, 0, 0), (0.4, 0, 0), (-0.5, 0, 0), (-0.5, 0, 0), (-0.5, 0, 0)], times=DATES)


@pytest.fixture(scope="module")
def sea():
    return nk.build(nk.Box((0, 0, -31), (600, 100, -30)), water=nk.Water(level=0), voxel_size=2)


def dive(sea, rules, vehicle=ROV, **options):
    return nk.plan(sea, WEST, EAST, vehicle, domain="underwater", rules=rules, **options)


def speeds_of(mission):
    return [item.params[1] for item in mission.items if item.command == 178 and item.params[0] == 1]


@pytest.mark.parametrize(("current", "speed"), [((-0.4, 0, 0), 0.6), ((0.4, 0, 0), 1.4), ((0, 0.6, 0), 0.8)])
def test_a_legs_speed_solves_the_wind_triangle(sea, tmp_path, current, speed):
    mission = nk.export(dive(sea, nk.Flow(current)), tmp_path / "a.plan", origin=ORIGIN)
    assert speeds_of(mission)[-1] == pytest.approx(speed, abs=0.011)


def test_a_long_leg_gets_a_speed_for_each_part_of_the_current(sea, tmp_path):
    flow = nk.Flow(np.reshape([(0.4, 0, 0), (-0.4, 0, 0)], (2, 1, 1, 3)), origin=(-260, 0, 0), size=560)
    mission = nk.export(dive(sea, flow), tmp_path / "a.plan", origin=ORIGIN)
    flight = nk.simulate(mission)
    east = flight.positions[:, 0]
    through = np.diff(east) / np.diff(flight.times) - (0.4 - 0.8 * east[1:] / 560)
    assert through.max() < 1.02
    assert 1 < (flight.duration - 20) / (700 * np.log(1.4 / 0.6)) < 1.1


def test_a_mission_keeps_its_departure_and_is_flown_in_the_tide_of_that_hour(sea, tmp_path):
    path = tmp_path / "ebb.plan"
    mission = nk.export(dive(sea, TIDE, depart=DATES[2]), path, origin=ORIGIN)
    assert speeds_of(mission)[-1] == 0.5
    assert nk.read_mission(path).depart == DATES[2]
    found = nk.check(sea, path, rules=TIDE, origin=ORIGIN)
    assert found.ok
    assert "up to 0.5 m/s, from a start at 2026-03-01T02:00:00Z" in found.message
    late = nk.check(sea, path, rules=TIDE, origin=ORIGIN, depart="2026-03-01T03:50")
    assert (late.verdict, late.time) == ("unproved", pytest.approx(600, abs=1))


def test_a_current_that_leaves_less_than_the_slowest_speed_is_refused(sea, tmp_path):
    with pytest.raises(nk.InputError, match=r"needs 1\.1 m/s through the flow"):
        nk.export(dive(sea, nk.Flow((-0.9, 0, 0))), tmp_path / "a.plan", origin=ORIGIN)


@pytest.mark.parametrize("vehicle", [ROV, nk.Torpedo(speed=1, drift=0)])
def test_check_proves_a_routes_speeds_through_a_flow(sea, vehicle):
    route = dive(sea, nk.Flow((0.4, 0, 0)), vehicle)
    assert "keeps the vehicle's speeds" in nk.check(sea, route, rules=TIDE).message
    found = nk.check(sea, route, rules=TIDE, depart=DATES[2])
    assert found.verdict == "not clear"
    assert "a speed of 1.9 m/s" in found.message
    assert nk.check(sea, route, rules=nk.Flow((0.6, 0, 0))).ok == (vehicle is ROV)  # a torpedo cannot slow down


def test_the_way_back_meets_the_tide_as_it_is_by_then(sea):
    vehicle = nk.Hover(max_speed=1, endurance=10_000)
    turning = nk.Flow([(0.4, 0, 0), (0.4, 0, 0), (-0.4, 0, 0), (-0.4, 0, 0)], times=[0, 410, 420, 9000])
    assert "uses 4% of the battery, or up to 8% with" in dive(sea, turning, vehicle).message
    assert "uses 4% of the battery, or up to 13% with" in dive(sea, nk.Flow((0.4, 0, 0)), vehicle).message


def test_a_plane_meets_the_wind_of_each_place():
    volume = nk.build(nk.Terrain(np.zeros((60, 30)), cell_size=100), voxel_size=20, headroom=300)
    items = [
        nk.MissionItem(kind, 3, lat=63.4635, lon=10.38 + x / 49_900, alt=150) for kind, x in ((16, 1000), (17, 5000))
    ]
    mission = nk.Mission(nk.LatLon(63.4635, 10.4, 0), tuple(items), vehicle="plane")

    def battery(*winds):
        flow = nk.Flow(np.reshape([(wind, 0, 0) for wind in winds], (2, 1, 1, 3)), origin=(2900, 0, 0), size=100)
        return nk.check(volume, mission, rules=flow, origin=ORIGIN, endurance=5000, failsafe="continue").battery

    assert battery(5, -5) == pytest.approx((battery(5, 5) + battery(-5, -5)) / 2, rel=0.08)
    assert battery(5, 5) < 0.95 * battery(5, -5) < 0.9 * battery(-5, -5)


def lasting(seconds):
    return nk.Flow([(0.2, 0, 0)] * 2, times=[0, seconds])


def test_the_flow_must_last_for_the_way_back_that_a_battery_counts(sea, tmp_path):
    vehicle, path = nk.Hover(max_speed=1, endurance=9000), tmp_path / "a.plan"
    there_and_back = 560 / 1.2 + 560 / 0.8
    assert "The way back" in dive(sea, lasting(there_and_back - 10), vehicle).failure.message
    assert dive(sea, lasting(there_and_back + 20), vehicle).ok
    nk.export(dive(sea, lasting(900)), path, origin=ORIGIN)
    short, long = (nk.check(sea, path, rules=lasting(end), origin=ORIGIN, endurance=9000) for end in (900, 1500))
    assert (short.verdict, long.ok) == ("unproved", True)


def test_the_wind_must_last_for_a_failsafe_return(tmp_path):
    field, path = nk.build(nk.Box((0, 0, -1), (1200, 100, 0)), voxel_size=2, headroom=60), tmp_path / "a.plan"
    route = nk.plan(field, (20, 50, 20), (1120, 50, 20), nk.Hover(max_speed=10), rules=lasting(200))
    with pytest.raises(nk.InputError, match="with its failsafe"):
        nk.export(route, path, origin=ORIGIN)
    nk.export(route, path, origin=ORIGIN, failsafe="land")
    assert nk.check(field, path, rules=lasting(400), origin=ORIGIN, failsafe="return").ok


def test_one_moment_of_a_model_does_not_stand_for_a_departure_at_another(sea):
    xarray = pytest.importorskip("xarray")
    east = np.broadcast_to(TIDE.velocity[:, :1, None, None], (5, 2, 2, 2))
    axes = {name: (name, [0.0, 600.0], {"units": "m"}) for name in ("depth", "y", "x")}
    fields = {name: (("time", *axes), values, {"units": "m s-1"}) for name, values in (("uo", east), ("vo", 0 * east))}
    model = xarray.Dataset(fields, axes | {"time": DATES})
    for options in {}, {"time": DATES[1]}:
        with pytest.raises(nk.InputError, match="read it with time='all'"):
            dive(sea, nk.read_flow(model, sea, **options), depart=DATES[2])
    for time in "all", DATES[2]:
        route = dive(sea, nk.read_flow(model, sea, time=time), depart=DATES[2])
        assert route.trajectory.duration == pytest.approx(560 / 0.5, rel=0.02)


def test_each_sortie_leaves_after_the_last_and_passes_its_own_check(sea, tmp_path):
    vehicle, area = nk.Hover(max_speed=1, endurance=1500), nk.Box((200, 20, 0), (400, 80, 0))
    plan = nk.survey(sea, area, vehicle, height=10, spacing=10, domain="underwater", rules=TIDE, depart=DATES[1])
    flights = nk.sorties(sea, plan, (300, 10, 0), turnaround=900, origin=ORIGIN)
    assert len(flights) > 1, flights.message
    assert flights[0].depart == plan.route.depart == DATES[1]
    gaps = np.diff([route.depart for route in flights]) / np.timedelta64(1, "s")
    assert gaps - [sortie.time for sortie in flights.table[:-1]] == pytest.approx(930, abs=30)
    assert nk.check(sea, flights, rules=TIDE).ok
    missions = nk.export(flights, tmp_path / "a.plan", origin=ORIGIN)
    assert [mission.depart for mission in missions] == [route.depart for route in flights]
    late = nk.sorties(sea, plan, (300, 10, 0), turnaround=4 * 3600, origin=ORIGIN)
    assert "after the end of Flow" in late.message


@pytest.mark.parametrize(
    ("source", "z", "is_named"),
    [
        (nk.Terrain(np.full((10, 10), -40.0), cell_size=10), -25, True),
        (nk.Terrain(np.full((10, 10), -40.0), cell_size=10), -50, True),
        (nk.Terrain(np.full((10, 10), -6.0), cell_size=10), -2, False),
        (nk.Box((0, 0, -41), (100, 100, -40)), -25, False),
    ],
)
def test_a_seabed_that_is_planned_in_as_air_is_named(source, z, is_named):
    route = nk.plan(nk.build(source, voxel_size=1, headroom=30), (20, 20, z), (80, 80, z))
    assert route.ok == (z > -40)
    assert ("If that is a seabed, build with water=" in route.message) == is_named
