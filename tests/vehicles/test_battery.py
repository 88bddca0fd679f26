"""The battery, against published figures, sums by hand and an integration that shares no code with navkit's."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.integrate import trapezoid
from scipy.optimize import brentq
from support.mission_samples import LAND, ORIGIN, at, checked, mission_of, speed, up

import navkit as nk
from navkit.motion.energy import Consumption, air_density
from navkit.planning.route import with_any_battery

G, PAD, ALOFT = 9.80665, (0, 0, 0), (0, 0, 40)
GROUND = nk.Box((-600, -600, -4), (600, 600, 0))


@pytest.fixture(scope="module")
def field():
    return nk.build(GROUND, voxel_size=4, headroom=200)


def steady(vehicle, velocity, domain="air", altitude=0):
    """The power of a steady motion, as a multiple of that at which the endurance is stated."""
    points = np.array([np.zeros(3), velocity], float)
    return vehicle.endurance * Consumption(vehicle, domain, lift=altitude).along(np.arange(2.0), points)[-1]


def needed(message):
    return float(message.split("or up to ")[1].split("%")[0]) / 100


def test_the_curves_meet_published_figures():
    drone = nk.Hover(endurance=2400)
    assert air_density(np.array([-400, 0, 1000, 3000])) * 1.225 == pytest.approx([1.225, 1.225, 1.112, 0.909], abs=1e-3)
    assert steady(drone, (0, 0, 0)) == 1
    assert steady(drone, (0, 0, 0), altitude=3000) == pytest.approx(math.sqrt(1.225 / 0.909), rel=1e-3)
    # Bauersfeld and Scaramuzza: 1.092 hovers at the speed for the best range, which is 13 m/s for a Mavic 3.
    speeds = np.arange(1, 25, 0.25)
    powers = np.array([steady(drone, (each, 0, 0)) for each in speeds])
    assert 12 <= speeds[(powers / speeds).argmin()] <= 14
    assert steady(drone, (13, 0, 0)) == pytest.approx(1.092, abs=0.01)
    # A Mavic 3E hovers for 38 minutes and cruises for 45, which is not promised.
    assert powers.min() == steady(drone, (9, 0, 0)) == steady(drone, (0, 0, -3)) == 1
    # A REMUS 100 runs for 22 hours at 1.5 m/s, and for 8 at 2.6 m/s.
    assert 4 < 22 / steady(nk.Hover(max_speed=1.5, endurance=1), (2.6, 0, 0), "underwater") < 8


def rotor(airspeed, climb, load, density):
    downwash = 5 / math.sqrt(density)
    induced = brentq(lambda v: v * math.hypot(airspeed, v) - downwash**2, 0, 2 * downwash)
    hover = 1 / math.sqrt(density)
    level = hover * (1 + induced / downwash) / 2 + density * (airspeed / 17.6) ** 3
    return max(level, hover) * load**1.5 + climb / 5


def wing(airspeed, climb, load, density):
    ratio = airspeed / 20
    return max((density * ratio**3 + load**2 / (density * ratio)) / 2, density**-0.5) + 10 * climb / 20


@pytest.mark.parametrize(
    ("vehicle", "power", "via"),
    [
        (nk.Hover(max_speed=16, endurance=900), rotor, nk.Waypoint((100, 200, 2620), hold=20)),
        (nk.FixedWing(endurance=900), wing, (100, 200, 2620)),
    ],
)
def test_a_route_uses_the_integral_of_its_power(vehicle, power, via):
    plateau = nk.build(nk.Box((-600, -600, 2496), (600, 600, 2500)), voxel_size=4, headroom=200)
    wind = np.array([4, -3, 0])
    route = nk.plan(plateau, (-200, 0, 2560), (200, -200, 2580), vehicle, via=[via], rules=nk.Flow(wind))
    states = route.trajectory.sample(np.linspace(0, route.trajectory.duration, 1500))
    through, loads = states.velocity - wind, np.hypot(1, np.hypot(*states.acceleration[:, :2].T) / G)
    densities = (1 - 0.0065 * states.position[:, 2] / 288.15) ** (G / (287.053 * 0.0065) - 1)
    powers = list(map(power, np.linalg.norm(through, axis=1), through[:, 2].clip(0), loads, densities))
    assert route.battery == pytest.approx(trapezoid(powers, states.time) / 900, rel=0.005)
    assert route.battery > 1.15 * route.trajectory.duration / 900
    assert nk.check(plateau, route).battery == route.battery


def test_time_alone_counts_on_a_surface_and_nothing_without_an_endurance():
    floor = nk.build(nk.Box((0, 0, -1), (30, 10, 0)), voxel_size=0.5, headroom=20)
    route = nk.plan(floor, (2, 5, 0), (26, 5, 0), nk.Walker(max_step=1, endurance=21))
    assert route.ok
    assert route.battery == pytest.approx(route.trajectory.duration / 21)
    assert nk.plan(floor, (2, 5, 10), (26, 5, 10), nk.Hover()).battery is None
    assert nk.plan(floor, (2, 5, 10), (26, 5, 10), nk.Hover(endurance=math.inf)).battery == 0


def test_a_flight_that_does_not_land_keeps_enough_to_get_back_against_the_wind(field):
    def planned(goal, wind, endurance=200):
        return nk.plan(field, ALOFT, goal, nk.Hover(endurance=endurance), rules=nk.Flow((wind, 0, 0)))

    assert planned((500, 0, 40), 0).ok
    downwind = planned((500, 0, 40), 7)
    assert (downwind.status, downwind.battery < 0.2) == (nk.Status.INFEASIBLE, True)
    assert needed(downwind.message) - downwind.battery == pytest.approx(500 / 3 / 200, abs=0.03)
    assert "sorties" in downwind.message
    assert planned((500, 0, 0), 7).ok


def test_the_way_back_is_the_short_one_only_where_that_is_clear(field):
    wall = nk.Box((20, -600, 0), (30, 400, 200))
    walled = nk.build([GROUND, wall], bounds=field.bounds, voxel_size=4)
    request = ALOFT, (60, 0, 40), nk.Hover(endurance=200)
    via = [(0, 450, 40), (60, 450, 40)]
    assert nk.plan(field, *request, via=via).ok
    assert not nk.plan(walled, *request, via=via).ok
    for one_way in False, True:
        hatch = nk.Link((0, 0, 40), (60, 0, 40), one_way=one_way)
        assert nk.plan(walled, *request[:2], nk.Hover(endurance=60), rules=hatch).ok != one_way


def test_a_route_that_is_only_too_long_keeps_its_flight(field):
    request = field, PAD, (500, 0, 0)
    whole, short = nk.plan(*request, nk.Hover()), nk.plan(*request, nk.Hover(endurance=60))
    with ThreadPoolExecutor(1) as pool:
        (sent,) = nk.plan_many(field, [PAD], [request[2]], nk.Hover(endurance=60), executor=pool)
    with nk.Navigator(field) as navigator:
        live = navigator.plan(*request[1:], nk.Hover(endurance=60))
    for route in short, sent, live, pickle.loads(pickle.dumps(short)):
        assert (route.ok, route.trajectory, route.cost, route.battery) == (False, None, math.inf, short.battery)
        kept = with_any_battery(route)
        assert (kept.ok, kept.cost, kept.trajectory.duration) == (True, whole.cost, whole.trajectory.duration)


def test_a_mission_is_flown_at_the_altitude_of_its_origin(field, tmp_path):
    route = nk.plan(field, PAD, (300, 0, 40), nk.Hover(endurance=600), return_to_start=True)
    low, high = (nk.export(route, tmp_path / "a.plan", nk.LatLon(47, 8, altitude)) for altitude in (0, 3000))
    assert low.battery > low.duration / 600
    assert high.battery / low.battery == pytest.approx(1.16, abs=0.02)
    again = nk.check(field, tmp_path / "a.plan", origin=nk.LatLon(47, 8, 3000), endurance=600)
    assert (again.ok, again.battery) == (True, pytest.approx(high.battery, rel=1e-3))


def test_a_round_trip_must_afford_its_failsafes_return(field, tmp_path):
    route = nk.plan(field, PAD, (300, 0, 20), nk.Hover(endurance=250), return_to_start=True)
    assert nk.export(route, tmp_path / "a.plan", ORIGIN).battery < 0.6
    with pytest.raises(nk.InputError, match=r"with a failsafe return.*sorties"):
        nk.export(route, tmp_path / "b.plan", ORIGIN, return_height=150)
    assert nk.export(route, tmp_path / "b.plan", ORIGIN, return_height=150, failsafe="continue")


@pytest.mark.parametrize("autopilot", ["ardupilot", "px4"])
def test_no_return_needs_more_than_is_reported(field, autopilot):
    """Each return is a mission of its own, which flies part of the way and then returns."""
    items = [up(20), speed(8), at(400, 0, 20), at(400, 300, 60), at(0, 300, 20), at(0, 100, 0, LAND)]
    options = {"endurance": 1000, "wind": (5, 2, 0), "autopilot": autopilot, "return_height": 50}
    whole = checked(field, *items, failsafe="return", **options)
    returns = [checked(field, *items[:count], nk.MissionItem(20), **options).battery for count in (3, 4, 5)]
    assert max(returns) - 0.005 <= needed(whole.message) <= max(returns) + 0.06


def test_check_finds_where_a_battery_falls_short(field):
    items = up(20), at(500, 0, 20), at(500, 0, 0, LAND)
    assert checked(field, *items).battery is None
    assert checked(field, *items, endurance=140).ok
    assert not checked(field, *items, endurance=140, reserve=0.5).ok
    assert not checked(field, *items, endurance=140, failsafe="return").ok
    assert not checked(field, *items, endurance=140, failsafe="retrace").ok
    assert not checked(field, *items[:2], endurance=140).ok
    short = checked(field, *items, endurance=60)
    assert (short.verdict, short.item, short.battery > 1) == ("not clear", 2, True)
    assert 35 < short.time < 48
    with pytest.raises(nk.InputError, match="endurance"):
        checked(field, *items, endurance=-1)


def test_a_planes_mission_counts_its_return(field):
    items = speed(18, 0), at(-300, 0, 100), at(300, 0, 100), at(300, 0, 100, 17)
    found = checked(field, *items, vehicle="plane", failsafe="return", endurance=600)
    seconds = nk.simulate(mission_of(*items, vehicle="plane")).duration
    assert seconds < 600 * found.battery < 1.3 * seconds
    assert needed(found.message) > found.battery + 300 / 18 / 600


def test_a_submarine_may_end_at_the_surface():
    sea = nk.build(nk.Box((0, 0, -31), (200, 40, -30)), voxel_size=2, water=nk.Water(level=0), headroom=40)
    deep, surfaced = (
        nk.plan(sea, (20, 20, -10), (180, 20, z), nk.Hover(endurance=300), domain="underwater") for z in (-10, 0)
    )
    assert (deep.ok, surfaced.ok) == (False, True)
    assert surfaced.battery == pytest.approx(surfaced.trajectory.duration / 300)


def test_a_wing_pays_for_its_launch_and_approach_and_needs_no_way_back_from_a_runway(field):
    ends = nk.Runway((-300, 0, 0), 90), nk.Runway((300, 0, 0), 90)
    route = nk.plan(field, *ends, nk.FixedWing(airspeed=15, endurance=250), via=[(0, 300, 80)])
    assert route.ok
    assert "way back" not in route.message
    assert 250 * route.battery == pytest.approx((route.length + 10 * route.points[:, 2].max()) / 15, rel=0.1)
