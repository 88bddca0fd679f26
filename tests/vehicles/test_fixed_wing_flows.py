"""A fixed wing in flows that vary. The oracles use scipy's interpolation and integration, and positions alone."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline, RegularGridInterpolator
from scipy.optimize import brentq, fsolve
from scipy.spatial.transform import Rotation

import navkit as nk

PLANE = nk.FixedWing()
AUV = nk.Torpedo(drift=0)


@pytest.fixture(scope="module")
def sky():
    return nk.build(nk.Box((-1500, -1500, -16), (1500, 1500, 0)), voxel_size=16, headroom=400)


@pytest.fixture(scope="module")
def ocean():
    return nk.build(nk.Box((-200, -1200, -64), (4200, 1200, -56)), voxel_size=8, water=nk.Water(level=0))


def field(values, origin=(0, 0, 0), size=(1, 1, 1), times=None):
    """A flow of shape (nt, nx, ny, nz, 3), and the same as a function of times and points."""
    axes = [np.array([0.0] if times is None else times)]
    axes += [low + edge * (np.arange(n) + 0.5) for low, edge, n in zip(origin, size, values.shape[1:], strict=False)]
    used = [i for i, axis in enumerate(axes) if len(axis) > 1]
    between = RegularGridInterpolator([axes[i] for i in used], values.squeeze())

    def at(t, points):
        places = np.column_stack([t, points])[:, used]
        return between(np.clip(places, *np.transpose([axes[i][[0, -1]] for i in used])))

    return nk.Flow(values[0] if times is None else values, origin, size, times), at


def gusts(seed, strength=5):
    rng = np.random.default_rng(seed)
    values = (rng.uniform(-1, 1, (4, 8, 8, 3, 3)) + rng.uniform(-0.7, 0.7, 3)) * strength * (1, 1, 0.05)
    return field(values, (-1600, -1600, 0), (400, 400, 130), [0, 150, 400, 2000])


def assert_flyable(route, wing, flow):
    assert route.ok, route.message
    times, step = np.linspace(0, route.trajectory.duration, 20_000, retstep=True)
    states = route.trajectory.sample(times)
    places, middles = states.position, times[1:] - step / 2
    air = np.diff(places, axis=0) / step - flow(middles, (places[1:] + places[:-1]) / 2)
    level = np.hypot(*air[:, :2].T)
    turn_rate = np.diff(np.unwrap(np.arctan2(air[:, 1], air[:, 0]))) / step
    pitch = np.degrees(np.arctan2(air[:, 2], level))
    bank, second = np.degrees(np.arctan(wing.airspeed * turn_rate / 9.80665)), int(1 / step) + 1
    assert np.abs(np.linalg.norm(air, axis=1) / wing.airspeed - 1).max() < 2e-3
    assert (np.abs(turn_rate) / level[1:]).max() <= 1 / wing.least_turn_radius
    assert np.abs(pitch).max() <= wing.max_climb_deg
    assert np.abs(np.diff(pitch)).max() / step <= wing.max_pitch_rate_deg
    assert np.abs(bank[second:] - bank[:-second]).max() <= wing.max_roll_rate_deg * second * step
    assert np.quantile(np.abs(np.diff(states.velocity, axis=0) / step - states.acceleration[1:]), 0.98) < 0.05
    commands = wing.airspeed * Rotation.from_quat(states.orientation).apply([1, 0, 0])
    sailed = CubicSpline(times, commands).antiderivative()
    drift = solve_ivp(
        lambda t, drift: flow([t], [places[0] + sailed(t) + drift])[0],
        times[[0, -1]],
        np.zeros(3),
        rtol=1e-7,
        atol=1e-4,
    ).y[:, -1]
    assert np.linalg.norm(places[0] + sailed(times[-1]) + drift - places[-1]) < route.length / 1000


@pytest.mark.parametrize("seed", range(4))
def test_limits_and_headings_hold_through_a_changing_wind(sky, seed):
    rng, (flow, at) = np.random.default_rng(seed), gusts(seed)
    places, headings = rng.uniform((-700, -700, 100), (700, 700, 250), (3, 3)), rng.uniform(0, 360, 3)
    start, via, goal = map(nk.Waypoint, places, headings)
    route = nk.plan(sky, start, goal, PLANE, via=[via], rules=flow)
    assert_flyable(route, PLANE, at)
    met = route.trajectory.sample(route.trajectory.arrivals)
    assert np.abs(met.position - places).max() < 1e-3
    assert np.abs((met.heading_deg - headings + 180) % 360 - 180).max() < 0.2


@pytest.mark.parametrize("goal", [(4000, 0), (3000, 500)])
def test_a_shear_is_ridden_as_zermelo_would(ocean, goal):
    rate, speed = 1.2 / 1200, AUV.speed
    flow, at = field(np.array([-1.2, 1.2]).reshape(1, 1, 2, 1, 1) * (1, 0, 0), (0, -2400, 0), (1, 2400, 1))

    def miss(guess):
        def motion(t, place):  # in a linear shear, the tangent of the best heading falls at its rate
            heading = np.arctan(guess[0] - rate * t)
            return speed * np.cos(heading) + rate * place[1], speed * np.sin(heading)

        return solve_ivp(motion, (0, guess[1]), (0, 0), rtol=1e-9).y[:, -1] - goal

    least = fsolve(miss, (1, 2000))[1]
    route = nk.plan(ocean, (0, 0, -30), (*goal, -30), AUV, rules=flow)
    assert_flyable(route, AUV.wing, at)
    assert 0.999 < route.trajectory.duration / least < 1.03


def test_a_strong_wind_that_hardly_varies_is_flown_as_a_constant_one(sky):
    flow, at = field(np.array([11.99, 12.01]).reshape(1, 2, 1, 1, 1) * (1, 0, 0), size=(500, 1, 1))
    ends = nk.Waypoint((0, 0, 100), 90), nk.Waypoint((0, 300, 130), 270)
    route, constant = (nk.plan(sky, *ends, PLANE, rules=rule) for rule in (flow, nk.Flow((12, 0, 0))))
    assert_flyable(route, PLANE, at)
    assert route.trajectory.duration < 1.05 * constant.trajectory.duration


def test_a_tide_is_crossed_on_nearly_one_heading(ocean):
    times = np.linspace(0, 6000, 61)
    across = 1.1 * np.sin(times * 2 * np.pi / 3000)
    flow, at = field(across.reshape(-1, 1, 1, 1, 1) * (0, 1, 0), times=times)
    carried = CubicSpline(times, across).antiderivative()
    least = brentq(lambda t: np.hypot(4000, carried(t)) - AUV.speed * t, 1000, 5000)
    route = nk.plan(ocean, (0, -300, -30), (4000, -300, -30), AUV, rules=flow)
    assert_flyable(route, AUV.wing, at)
    assert 0.999 < route.trajectory.duration / least < 1.03


def test_lines_are_followed_in_a_changing_wind(sky):
    flow, at = gusts(5, 4)
    lanes = [[(0, -500, 90), (30, 0, 110), (0, 500, 100)], [(150, 500, 100), (150, -500, 90)]]
    route = nk.plan(sky, lanes[0][0], lanes[1][-1], PLANE, via=[nk.Line(lane, 3) for lane in lanes], rules=flow)
    assert_flyable(route, PLANE, at)
    met = route.trajectory.sample(route.trajectory.arrivals[1:-1]).position
    assert np.linalg.norm(met - np.concatenate(lanes), axis=1).max() < 3


def test_a_loiter_is_wide_enough_for_the_wind_that_it_is_met_in(sky):
    flow, at = field(np.array([0, 8, 8]).reshape(3, 1, 1, 1, 1) * (1.0, 0, 0), times=[0, 60, 900])
    route = nk.plan(sky, nk.Loiter((-900, 0, 100)), nk.Loiter((900, 0, 100)), PLANE, rules=flow)
    assert_flyable(route, PLANE, at)
    downwind = PLANE.least_turn_radius * (28 / 20) ** 2
    assert downwind < route.trajectory.loiters[1].radius < 1.15 * downwind
    tight = nk.plan(sky, (-900, 0, 100), nk.Loiter((900, 0, 100), radius=100), PLANE, rules=flow)
    assert (tight.status, "Loiter" in tight.message) == (nk.Status.INFEASIBLE, True), tight.message


def test_a_shear_too_sharp_to_steer_through_is_refused(sky):
    values = np.array([-12, 12]).reshape(2, 1, 1, 1) * (0, 1, 0)
    route = nk.plan(sky, (-900, 0, 100), (900, 0, 100), PLANE, rules=nk.Flow(values, size=10))
    assert route.status is nk.Status.INFEASIBLE
    assert abs(route.failed_at[0] - 10) < 10


def test_a_wing_that_is_at_its_goal_takes_no_time(sky):
    assert nk.plan(sky, (0, 0, 100), (0, 0, 100), PLANE, rules=gusts(0)[0]).trajectory.duration == 0


def test_a_stop_on_the_edge_of_the_free_space_is_named_and_its_remedy_works():
    sea = nk.build(nk.Box((0, -300, -90), (1000, 300, -80)), water=nk.Water(), voxel_size=10)
    routes = [nk.plan(sea, (200, 0, z), (700, 0, -30), nk.Torpedo(drift=0), max_expansions=2000) for z in (-50, -49)]
    assert "The start is at the very edge" in routes[0].message
    assert "that place 1 m further" in routes[0].message
    assert routes[1].ok
