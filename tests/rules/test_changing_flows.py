"""Flows with times: sampling, routes against Zermelo's optimum, refusals, and the best departure."""

import datetime
import pickle
import re

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.interpolate import RegularGridInterpolator
from scipy.optimize import brentq, fsolve

import navkit as nk

SPEED = 1.5
ROV = nk.Hover(max_speed=SPEED, max_accel=1, max_jerk=2, max_climb=None, max_descent=None)
START, GOAL = (200, 0, -20), (3800, 0, -20)
PERIOD = 6000
TIMES = np.arange(0, 4 * PERIOD + 1, PERIOD / 80)
NORTHINGS = np.arange(-1400, 1500, 200.0)
DATES = ["2026-03-01T06:00", "2026-03-01T12:00"]


def sea_with(*shapes):
    return nk.build([nk.Box((0, -1500, -50), (4000, 1500, -40)), *shapes], water=nk.Water(), voxel_size=10)


@pytest.fixture(scope="module")
def sea():
    return sea_with()


def swim(volume, flow, start=START, goal=GOAL, rules=(), **options):
    return nk.plan(volume, start, goal, ROV, domain="underwater", rules=[flow, *rules], **options)


def shear(y, t):
    return 6e-4 * y + 0 * t, 0 * y


def tide(y, t):
    return 0.4 * np.cos(2 * np.pi * t / PERIOD) + 0 * y, 0.9 * np.sin(2 * np.pi * t / PERIOD) + 0 * y


def sheared_tide(y, t):
    return 8e-4 * y * np.cos(2 * np.pi * t / PERIOD), 0.5 * np.sin(2 * np.pi * t / PERIOD) + 0 * y


def flow_of(current):
    t, y = np.meshgrid(TIMES, NORTHINGS, indexing="ij")
    values = np.stack([*current(y, t), 0 * y], axis=-1)[:, None, :, None]
    if current is shear:
        return nk.Flow(values[0], (0, -1500, -50), (4000, 200, 50))
    return nk.Flow(values, (0, -1500, -50), (4000, 200, 50), times=TIMES)


def zermelo(current, depart):
    """Shoots with Zermelo's equation for the heading, for a current whose east part alone varies, and only with y."""

    def rates(t, state):
        (east, north), heading = current(state[1], t), state[2]
        slope = current(state[1] + 1, t)[0] - east
        return SPEED * np.cos(heading) + east, SPEED * np.sin(heading) + north, -slope * np.cos(heading) ** 2

    def miss(guess):
        end = solve_ivp(rates, (depart, depart + 1000 * guess[1]), (*START[:2], guess[0]), rtol=1e-8).y[:2, -1]
        return end - GOAL[:2]

    guess = fsolve(miss, (0, 2.4))
    assert np.abs(miss(guess)).max() < 0.01
    return 1000 * guess[1]


def through_the_water(route, current, depart=0):
    times = np.linspace(0, route.trajectory.duration, 20_000)
    states = route.trajectory.sample(times)
    return states.velocity[:, :2] - np.transpose(current(states.position[:, 1], depart + times))


def test_a_sample_is_linear_in_place_and_time():
    rng = np.random.default_rng(0)
    values, times, size = rng.normal(size=(5, 3, 4, 2, 3)), [-3, 0, 1, 7, 20], np.array([2, 3, 4])
    axes = [times, *(1 + edge * (np.arange(count) + 0.5) for edge, count in zip(size, (3, 4, 2), strict=True))]
    asked = rng.uniform(-5, 22, (300, 4))
    expected = RegularGridInterpolator(axes, values)(asked.clip([a[0] for a in axes], [a[-1] for a in axes]))
    flow = pickle.loads(pickle.dumps(nk.Flow(values, (1, 1, 1), size, times=times)))
    assert flow.sample(asked[:, 1:], asked[:, 0]) == pytest.approx(expected)


@pytest.mark.parametrize(
    "time",
    [5400, "2026-03-01T07:30", "2026-03-01T08:30+01:00", np.datetime64("2026-03-01T07:30:00.000000000"),
     datetime.datetime(2026, 3, 1, 7, 30, tzinfo=datetime.UTC)],
)  # fmt: skip
def test_a_time_is_a_date_in_any_form_or_seconds(sea, time):
    flow = nk.Flow([(1, 0, 0), (-1, 0, 0)], times=DATES)
    assert flow.sample(START, time).tolist() == [0.5, 0, 0]
    route = swim(sea, flow, goal=(300, 0, -20), depart=time)
    assert route.depart == np.datetime64("2026-03-01T07:30")
    assert route.flow.sample(START, 0).tolist() == route.flow.sample(START, "2026-03-01T07:30").tolist() == [0.5, 0, 0]
    assert swim(sea, route.flow, goal=(300, 0, -20)).depart == route.depart


@pytest.mark.parametrize("times", [[0], [1, 1], [2, 1], [0, 1, 2], [0, np.nan], ["soon", "later"], [0, DATES[0]], 5])
def test_bad_times_are_refused(times):
    with pytest.raises(nk.InputError, match="times"):
        nk.Flow([(1, 0, 0), (0, 0, 0)], times=times)


@pytest.mark.parametrize("method", ["auto", "hierarchical"])
@pytest.mark.parametrize(("current", "depart"), [(shear, 0), (tide, 1500), (sheared_tide, 0), (sheared_tide, 2000)])
def test_a_route_is_as_quick_as_zermelos_and_its_commands_reach_the_goal(sea, current, depart, method):
    flow = flow_of(current)
    route = swim(sea, flow, depart=depart, method=method)
    assert 0.999 < route.trajectory.duration / zermelo(current, depart) < 1.03
    assert np.linalg.norm(through_the_water(route, current, depart), axis=1).max() < 1.001 * SPEED
    # The commands are the velocity through the route's flow. They are steered blindly, through the formula's current.
    times = np.linspace(0, route.trajectory.duration, 4001)
    states = route.trajectory.sample(times)
    commands, step, place = (states.velocity - route.flow.sample(states.position, times))[:, :2], times[1], START[:2]
    for time, command in zip(depart + times + step / 2, (commands[1:] + commands[:-1]) / 2, strict=False):
        middle = place + step / 2 * (command + current(place[1], time))
        place = place + step * (command + current(middle[1], time))
    assert np.linalg.norm(place - GOAL[:2]) < route.length / 1000


def test_each_leg_sets_off_when_the_last_has_arrived_and_held(sea):
    route = swim(sea, flow_of(sheared_tide), GOAL, via=[nk.Waypoint(START, hold=900)])
    left = route.trajectory.arrivals[1] + 900
    assert 0.999 < (route.trajectory.duration - left) / zermelo(sheared_tide, left) < 1.03
    assert np.linalg.norm(through_the_water(route, sheared_tide), axis=1).max() < 1.001 * SPEED


@pytest.mark.parametrize("rules", [(), [nk.Zone(nk.Sphere(START, 30), 1.1)]])
def test_the_side_of_an_island_is_chosen_by_the_tide_on_arrival(rules):
    volume = sea_with(nk.Cylinder((3000, 0), 300, -40, 10))
    east = np.sign(NORTHINGS)[None, :, None, None] * np.array([0.7, 0, 0])
    flow = nk.Flow(
        [0 * east, east / 10, -east, -east, east, east],
        (0, -1500, -50),
        (4000, 200, 50),
        [-9000, 0, 600, 5000, 5600, 20_000],
    )
    for depart, side in (0, -1), (5000, 1):
        trajectory = swim(volume, flow, rules=rules, depart=depart).trajectory
        x, y, _ = trajectory.sample(np.linspace(0, trajectory.duration, 500)).position.T
        assert side * np.interp(3000, x, y) > 300


def test_a_quickly_changing_wind_keeps_the_limits_through_the_air():
    volume = nk.build([nk.Box((0, 0, -1), (200, 60, 0)), nk.Box((90, 0, 0), (110, 40, 40))], voxel_size=2, headroom=5)
    rng, times, drone = np.random.default_rng(1), np.arange(0, 300, 8.0), nk.Hover(max_speed=10)
    for _ in range(5):
        winds = rng.uniform(-1, 1, (len(times), 3)) * (4, 4, 0.5)
        trajectory = nk.plan(volume, (15, 15, 0), (185, 15, 20), drone, rules=nk.Flow(winds, times=times)).trajectory
        clock = np.linspace(0, trajectory.duration, 5000)
        through = trajectory.sample(clock).velocity - np.transpose([np.interp(clock, times, w) for w in winds.T])
        assert 9 < np.linalg.norm(through, axis=1).max() <= 10
        assert -drone.max_descent <= through[:, 2].min() <= through[:, 2].max() <= drone.max_climb


def test_a_flow_blocks_only_when_it_is_too_strong(sea):
    flow = nk.Flow([(0, 2, 0), (0, 0, 0), (0, 0, 0), (0, -2, 0), (0, -2, 0)], times=[0, 1000, 5000, 6000, 50_000])
    assert swim(sea, flow, depart=1000).trajectory.duration == pytest.approx(2400, rel=0.01)
    route = swim(sea, flow, goal=(900, 0, -20), depart=5500)
    assert route.status is nk.Status.INFEASIBLE
    assert "too strong" in route.message
    assert route.failure.remedies[0].argument == "depart"


def test_a_flow_that_overpowers_the_vehicle_on_its_way_is_refused_without_a_flood(sea):
    rising = nk.Flow([(0, 0, 0), (-2, 0, 0), (-2, 0, 0)], times=[0, 1000, 1e5])
    route = swim(sea, rising, max_expansions=30_000)
    assert route.status is nk.Status.INFEASIBLE
    assert "too strong" in route.message
    assert route.stats.expansions < 20_000


def test_a_race_that_runs_when_the_vehicle_gets_there_is_avoided(sea):
    race = np.zeros((20, 15, 1, 3))
    race[12:14, 5:10, 0, 0] = 2.5  # with the vehicle, so it is not merely slow
    flow = nk.Flow([0 * race, 0 * race, race, race], (0, -1500, -50), 200, times=[0, 3000, 3500, 20_000])
    assert swim(sea, flow, depart=0).length == pytest.approx(3600, rel=0.01)
    trajectory = swim(sea, flow, depart=2500).trajectory
    times = np.linspace(0, trajectory.duration, 3000)
    assert np.linalg.norm(flow.sample(trajectory.sample(times).position, 2500 + times), axis=1).max() < SPEED


def test_a_trip_must_lie_within_the_flows_times(sea):
    flow = nk.Flow([(0.1, 0, 0), (0, 0, 0)], times=DATES)
    route = swim(sea, flow, depart="2026-03-01T11:30")
    assert route.status is nk.Status.INFEASIBLE
    assert "until about 2026-03-01T12:10" in route.message
    assert re.search(r"until about 2\d{3} s,", swim(sea, nk.Flow(flow.velocity, times=[0, 2000])).message)
    for depart in "2026-03-01T05:59", "2026-03-01T12:01", -1, 1e300:
        with pytest.raises(nk.InputError, match="outside the times"):
            swim(sea, flow, depart=depart)
    with pytest.raises(nk.InputError, match="seconds"):
        swim(sea, flow_of(tide), depart=DATES[0])


def test_a_hybrid_meets_each_flow_at_its_own_time():
    volume = nk.build(
        nk.Box((0, 0, -21), (300, 40, -20)), water=nk.Water(), voxel_size=4, bounds=((0, 0, -21), (300, 40, 20))
    )
    times, east = [0, 100, 140, 900], [0.8, 0.8, -0.8, -0.8]
    current = nk.Flow(np.outer(east, (1, 0, 0)), times=times)
    vehicle = nk.Hybrid(air=nk.Hover(max_speed=5), underwater=ROV, rules={"underwater": current})
    route = nk.plan(volume, (10, 20, 10), (290, 20, -10), vehicle, depart=90)
    clock = np.linspace(0, route.trajectory.duration, 3000)
    states = route.trajectory.sample(clock)
    through = states.velocity - np.outer(np.interp(90 + clock, times, east), (1, 0, 0))
    assert route.depart == 90
    assert 0.9 * SPEED < np.linalg.norm(through[states.position[:, 2] < 0], axis=1).max() <= SPEED


@pytest.mark.parametrize("strength", [0.4, 1])
def test_the_best_departure_has_the_durations_of_the_optimum(sea, strength):
    def current(y, t):
        return np.multiply(strength, tide(y, t))

    def optimum(depart):  # in a uniform flow the heading is constant
        def gap(seconds):
            times = np.linspace(depart, depart + seconds, 2000)
            return (
                np.linalg.norm(np.subtract(GOAL, START)[:2] - np.trapezoid(current(0, times), times)) - SPEED * seconds
            )

        return brentq(gap, 1, 10_000)

    found = nk.best_departure(sea, START, GOAL, ROV, flow_of(current), (0, PERIOD), count=13, domain="underwater")
    assert found.times.tolist() == list(range(0, PERIOD + 1, 500))
    assert found.durations == pytest.approx([optimum(time) for time in found.times], rel=0.03)
    assert strength == 1 or found.is_planned.sum() < 7
    assert found.route.trajectory.duration == found.durations.min()
    assert found.route.depart == found.times[found.durations.argmin()]


def test_departures_without_a_route_take_for_ever(sea):
    def choose(flow, window=None, **options):
        return nk.best_departure(sea, START, (900, 0, -20), ROV, flow, window, count=7, domain="underwater", **options)

    mild, strong = (nk.Flow([(-speed, 0, 0), (0, 0, 0)], times=DATES) for speed in (1, 2))
    assert np.isinf(choose(mild).durations).tolist() == [False] * 6 + [True]
    assert np.isinf(choose(strong).durations).tolist() == [True] * 2 + [False] * 4 + [True]
    assert choose(strong).route.depart == np.datetime64("2026-03-01T11:00")
    assert not choose(strong, (0, 600))
    for flow, window in (nk.Flow((1, 0, 0)), None), (mild, DATES[::-1]), (mild, DATES[0]), (mild, (0, 1e6)):
        with pytest.raises(nk.InputError, match=r"flow must|window"):
            choose(flow, window)
