"""What a hover trajectory does, case by case."""

import math
import pickle

import numpy as np
import pytest
from support import oracles
from support.flight_oracles import (
    angle_between,
    assert_within_limits,
    assert_yaw_rate,
    compass,
    least_clearance,
    rest_to_rest,
)
from support.worlds import box_triangles, mesh_of, outcome

import navkit as nk

HOVER = nk.Hover()
A, B, C = (10, 10, 10), (110, 10, 10), (110, 110, 10)
TOWER = box_triangles((50, 40, 0), (70, 80, 60))
UTM = np.array([500_000, 5_200_000, 0])


@pytest.fixture(scope="module")
def yard():
    return nk.build(mesh_of(TOWER), bounds=((0, 0, 0), (120, 120, 60)))


def fly(volume, start, goal, vehicle=HOVER, **options):
    route = nk.plan(volume, start, goal, vehicle, **options)
    assert route.ok, route.message
    assert_within_limits(route.trajectory, vehicle)
    assert_yaw_rate(route.trajectory, vehicle)
    return route.trajectory


def whole(trajectory):
    return trajectory.sample(np.linspace(0, trajectory.duration, 2001))


def speeds(states):
    return np.linalg.norm(states.velocity, axis=-1)


@pytest.mark.parametrize("length", [0, 1e-9, 0.01, 1, 20, 100])
def test_a_straight_flight_takes_the_least_time_from_rest_to_rest(yard, length):
    goal = (10 + length, 10, 10)
    trajectory = fly(yard, A, goal)
    assert trajectory.duration == pytest.approx(rest_to_rest(length, HOVER), rel=1e-3)
    assert trajectory.length == pytest.approx(length, rel=1e-5)
    ends = trajectory.sample([-5, 0, trajectory.duration, 1e9])
    assert ends.position.tolist() == [list(A)] * 2 + [list(goal)] * 2
    assert not ends.velocity.any()
    assert not ends.acceleration.any()
    assert np.isfinite(ends.orientation).all()


def test_it_cruises_on_a_long_leg(yard):
    assert speeds(fly(yard, A, B).sample([3, 6, 9.9])) == pytest.approx(10)


def test_climb_and_descent_have_their_own_rates(yard):
    vehicle = nk.Hover(max_climb=3, max_descent=1.5)
    rise = whole(fly(yard, A, (30, 20, 5), vehicle, via=[(20, 10, 50)])).velocity[:, 2]
    assert (rise.min(), rise.max()) == pytest.approx((-1.5, 3))


def test_the_derivatives_are_those_of_the_position(yard):
    trajectory = fly(yard, A, C)
    times, step = np.random.default_rng(0).uniform(0.1, trajectory.duration - 0.1, 300), 1e-6
    before, now, after = (trajectory.sample(times + shift) for shift in (-step, 0, step))
    for lower, higher in (("position", "velocity"), ("velocity", "acceleration"), ("acceleration", "jerk")):
        slope = (getattr(after, lower) - getattr(before, lower)) / (2 * step)
        assert slope == pytest.approx(getattr(now, higher), abs=1e-5)


def test_sampling_by_distance_follows_the_curve(yard):
    trajectory = fly(yard, A, C, via=[nk.Waypoint(B, hold=2), (100, 60, 30)])
    states = trajectory.at_distance(np.linspace(0, trajectory.length, 5001))
    steps = np.linalg.norm(np.diff(states.position, axis=0), axis=1)
    assert np.median(steps) == pytest.approx(trajectory.length / 5000, rel=1e-6)
    assert steps.sum() == pytest.approx(trajectory.length, rel=1e-4)
    assert trajectory.curve.length == pytest.approx(trajectory.length)
    assert trajectory.sample(1.0).position.shape == (3,)
    assert trajectory.sample(np.ones((2, 5))).orientation.shape == (2, 5, 4)


def test_a_tolerance_that_would_exhaust_the_memory_is_refused(yard):
    with pytest.raises(nk.InputError, match="tolerance of 1e-30 m"):
        fly(yard, A, C).times_within(1e-30)


def test_via_points_are_flown_through_or_held(yard):
    through, held = (fly(yard, A, C, via=[place]) for place in ((100, 20, 10), nk.Waypoint((100, 20, 10), hold=3)))
    passing = through.sample(through.arrivals[1])
    assert passing.position == pytest.approx((100, 20, 10), abs=1e-9)
    assert speeds(passing) > 7
    waiting = held.sample(held.arrivals[1] + np.linspace(0, 3, 7))
    assert np.abs(waiting.position - (100, 20, 10)).max() < 1e-9
    assert speeds(waiting).max() < 1e-9


def test_via_points_in_a_line_do_not_slow_a_cruise(yard):
    trajectory = fly(yard, A, B, via=[(x, 10, 10) for x in range(30, 100, 10)])
    assert trajectory.duration == pytest.approx(rest_to_rest(100, HOVER))


def test_a_repeat_merges_and_a_reversal_stops(yard):
    once, twice = fly(yard, A, C, via=[B]), fly(yard, A, C, via=[A, B, B, C])
    assert twice.duration == once.duration
    assert twice.arrivals == (0, 0, once.arrivals[1], once.arrivals[1], once.duration, once.duration)
    back = fly(yard, A, A, via=[B])
    assert speeds(back.sample(back.arrivals[1])) < 1e-9
    assert back.duration == pytest.approx(2 * rest_to_rest(100, HOVER))


def test_a_fine_zigzag_keeps_the_limits(yard):
    via = [(10 + 0.2 * i, 10 + 0.2 * (i % 2), 10) for i in range(1, 12)]
    trajectory = fly(yard, A, (13, 10, 10), via=via)
    assert trajectory.sample(trajectory.arrivals[1:-1]).position == pytest.approx(np.array(via), abs=1e-9)


def test_it_slows_down_for_the_corner_of_a_narrow_corridor():
    walls = [((0, 2.5, 0), (80, 80, 3)), ((82.5, 0, 0), (83, 80, 3)), ((0, -1, 0), (83, 0, 3))]
    triangles, vehicle = np.concatenate([box_triangles(*wall) for wall in walls]), nk.Hover(max_speed=15)
    volume = nk.build(mesh_of(triangles), voxel_size=0.25, bounds=((0, 0, 0), (82.5, 80, 3)))
    trajectory = fly(volume, (1, 1.25, 1.5), (81.25, 79, 1.5), vehicle)
    states = whole(trajectory)
    assert speeds(states).max() == pytest.approx(15)
    assert 1 < speeds(states)[np.linalg.norm(states.position[:, :2] - (80, 2.5), axis=1).argmin()] < 6
    assert least_clearance(trajectory, vehicle, triangles) >= 0.55 - 1e-3


def test_it_starts_and_ends_at_a_waypoints_velocity(yard):
    start, goal = nk.Waypoint((20, 20, 20), velocity=(-4, 6, 2)), nk.Waypoint((100, 100, 10), velocity=(0, 10, 0))
    trajectory = fly(yard, start, goal)
    ends = trajectory.sample([0, trajectory.duration - 1e-9])
    assert ends.velocity == pytest.approx(np.array([start.velocity, goal.velocity]), abs=1e-6)
    assert least_clearance(trajectory, HOVER, TOWER) >= 0.55 - 1e-3


def test_a_start_that_cannot_brake_in_time_is_infeasible(yard):
    fly(yard, nk.Waypoint((34, 60, 10), velocity=(10, 0, 0)), A)  # 14.5 m to stop, and 15 m of room
    route = nk.plan(yard, nk.Waypoint((45, 60, 10), velocity=(10, 0, 0)), A, HOVER)
    assert (route.status, route.ok, route.trajectory) == (nk.Status.INFEASIBLE, False, None)
    assert "brake" in route.message
    assert "14.5 m" in route.message
    assert route.points[[0, -1]].tolist() == [[45, 60, 10], list(A)]


@pytest.mark.parametrize(("velocity", "limit"), [((11, 0, 0), "max_speed"), ((0, 0, -3), "max_descent")])
def test_a_velocity_above_a_limit_is_infeasible(yard, velocity, limit):
    route = nk.plan(yard, nk.Waypoint(A, velocity=velocity), B, nk.Hover(max_descent=2))
    assert route.status is nk.Status.INFEASIBLE
    assert limit in route.message


def test_yaw_follows_the_travel_a_heading_or_a_point(yard):
    trajectory = fly(yard, A, C)
    states = whole(trajectory)
    travel = np.degrees(np.arctan2(*states.velocity[1:-1, :2].T))
    assert angle_between(compass(trajectory, states.time[1:-1]), travel).max() < 0.1
    assert angle_between(compass(trajectory, states.time), states.heading_deg).max() < 1e-9
    assert angle_between(compass(fly(yard, A, C, heading_deg=-70), states.time), 290).max() < 1e-9
    towards = np.degrees(np.arctan2(*((60, 60) - states.position[:, :2]).T))
    assert angle_between(compass(fly(yard, A, C, look_at=(60, 60, 0)), states.time), towards).max() < 0.1


def test_yaw_is_defined_in_a_vertical_climb(yard):
    assert whole(fly(yard, A, (10, 10, 40))).heading_deg == pytest.approx(0)
    assert whole(fly(yard, nk.Waypoint(A, heading_deg=120), (10, 10, 40))).heading_deg == pytest.approx(120)
    assert whole(fly(yard, A, (40, 10, 40), via=[nk.Waypoint((10, 10, 40), hold=1)])).heading_deg == pytest.approx(90)


def test_it_waits_to_turn_between_two_headings(yard):
    vehicle = nk.Hover(max_yaw_rate_deg=10)
    trajectory = fly(yard, nk.Waypoint(A, 350), nk.Waypoint((11, 10, 10), 100), vehicle)
    assert trajectory.duration == pytest.approx(11, abs=1e-3)
    assert angle_between(compass(trajectory, [0, trajectory.duration]), [350, 100]).max() < 1e-6
    moving = [nk.Waypoint((x, 10, 10), heading, (5, 0, 0)) for x, heading in ((10, 0), (40, 180))]
    assert "max_yaw_rate_deg" in nk.plan(yard, *moving, vehicle).message


@pytest.mark.parametrize("spare", [0.2, 1, 3.3])
def test_it_keeps_a_spare_that_no_tier_was_built_for(yard, spare):
    route = nk.plan(yard, (40, 60, 10), (80, 60, 10), HOVER, spare=spare)
    assert (route.spare, route.trajectory.spare) == pytest.approx((spare, spare))
    assert 0.5 + spare <= oracles.clearance(route.points, TOWER) <= 0.5 + spare + 2
    assert least_clearance(route.trajectory, HOVER, TOWER) >= 0.5 + spare - 1e-3
    assert yard.radius_tiers == (0.5,)


@pytest.mark.parametrize("face", range(6))
def test_a_made_tier_keeps_clear_of_geometry_outside_the_bounds(face):
    outside, beside, opposite = np.full((3, 3), 5.0)
    outside[face % 3], beside[face % 3], opposite[face % 3] = (-1.2, 0.2, 10) if face < 3 else (11.2, 9.8, 0)
    volume = nk.build(nk.Sphere(outside, 0.01), bounds=((0, 0, 0), (10, 10, 10)), chunk_size=4)
    assert nk.plan(volume, beside, opposite).ok
    assert nk.plan(volume, beside, opposite, spare=1).status is nk.Status.START_OCCUPIED
    assert nk.plan(volume, (5, 5, 5), opposite, spare=1).ok


def test_the_default_spare_gives_way_only_where_there_is_no_room(yard):
    trajectory = fly(yard, (49 - 1e-3, 60, 10), (80, 60, 10))
    assert trajectory.spare == 0
    states = whole(trajectory)
    far = states.position[np.linalg.norm(states.position - (49, 60, 10), axis=1) > 3]
    assert yard.segment_free(far, far, spare=0.05).all()


def test_nothing_is_lost_at_utm_coordinates(yard):
    moved = nk.build(mesh_of(TOWER + UTM), bounds=yard.bounds + UTM)
    near, far = fly(yard, A, C, via=[(30, 70, 20)]), fly(moved, A + UTM, C + UTM, via=[UTM + np.array([30, 70, 20])])
    assert far.duration == pytest.approx(near.duration, abs=1e-9)
    assert np.abs(whole(far).position - UTM - whole(near).position).max() < 2e-9


@pytest.mark.parametrize("budget", [1, 7, 10_000])
def test_slices_and_pickles_give_the_same_bytes(yard, budget):
    request = (yard, nk.Waypoint((40, 60, 10), velocity=(0, 5, 0)), (80, 60, 10), HOVER)
    route, search = nk.plan(*request, via=[(60, 20, 20)]), nk.Search(*request, via=[(60, 20, 20)])
    steps = 1
    while (sliced := search.step(budget)) is None:
        steps += 1
    assert steps == math.ceil(route.stats.expansions / budget)
    sliced = pickle.loads(pickle.dumps(sliced))
    assert outcome(sliced) == outcome(route)
    assert all(
        a.tobytes() == b.tobytes() for a, b in zip(*map(whole, (sliced.trajectory, route.trajectory)), strict=True)
    )


def test_a_failure_names_its_via_point(yard):
    route = nk.plan(yard, A, C, HOVER, via=[B, (50, 60, 10)])
    assert (route.status, route.trajectory) == (nk.Status.GOAL_OCCUPIED, None)
    assert "via[1]" in route.message
    assert "via[0]" in nk.plan(yard, A, C, via=[(60, 60, 10)]).message
    assert nk.plan(yard, A, C, via=[B, B]).points.tolist() == [list(A), list(B), list(C)]


@pytest.mark.parametrize("value", [0, -1, math.nan, math.inf, "3", 1e-300])
@pytest.mark.parametrize("name", ["max_speed", "max_accel", "max_jerk", "max_climb", "max_descent", "max_yaw_rate_deg"])
def test_bad_limits_are_named(name, value):
    with pytest.raises(nk.InputError, match=name):
        nk.Hover(**{name: value})


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda volume: nk.plan(volume, A, B, "drone"), "vehicle"),
        (lambda volume: nk.plan(volume, A, B, HOVER, radius=0.2), "below the vehicle"),
        (lambda volume: nk.plan(volume, A, B, nk.Hover(radius=99)), "over 64 voxels"),
        (lambda volume: nk.plan(volume, A, B, HOVER, via=C), r"via\[0\]"),
        (lambda volume: nk.plan(volume, A, B, HOVER, via=nk.Waypoint(C)), "via must be a list"),
        (lambda volume: nk.plan(volume, A, B, HOVER, heading_deg=0, look_at=C), "not both"),
        (lambda volume: nk.plan(volume, nk.Waypoint(A, hold=1), B), "needs a vehicle"),
        (lambda volume: nk.plan(volume, A, B, HOVER).trajectory.sample([0, math.nan]), "times"),
        (lambda _: nk.Waypoint(A, velocity=(1, 0, 0), hold=1), "both a hold and a velocity"),
        (lambda _: nk.Waypoint(A, hold=-1), "hold"),
    ],
)
def test_misuse_is_named(yard, call, words):
    with pytest.raises(nk.InputError, match=words):
        call(yard)


def test_a_stop_just_ahead_of_a_moving_start_is_coasted_to(yard):
    start = nk.Waypoint(A, velocity=(10, 0, 0))
    assert fly(yard, start, nk.Waypoint((15, 10, 10), velocity=(10, 0, 0))).duration == pytest.approx(0.5)
    assert fly(yard, start, B, via=[(12, 10, 10)]).duration == pytest.approx(100 / 10 + 2.9 / 2)
    assert fly(yard, start, (25, 10, 10)).duration == pytest.approx(2.9 + 0.05)


def test_a_waypoints_heading_stands_in_the_climb_after_it(yard):
    trajectory = fly(yard, A, (30, 10, 40), via=[nk.Waypoint((30, 10, 10), heading_deg=180 + 360e12, hold=1)])
    assert trajectory.sample([trajectory.arrivals[1] + 3, trajectory.duration]).heading_deg == pytest.approx(180)


def test_a_leg_too_short_to_time_takes_none(yard):
    assert fly(yard, (0, 5, 5), (1e-100, 5, 5)).duration == 0
