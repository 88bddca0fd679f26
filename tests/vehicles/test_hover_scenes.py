"""Hover trajectories through whole scenes and random worlds."""

import json
from itertools import pairwise

import numpy as np
import pytest
from support.flight_oracles import assert_within_limits, assert_yaw_rate, least_clearance, rest_to_rest
from support.worlds import build_grid, mesh_of, random_triangles

import navkit as nk


def flights(scene):
    volume = nk.build(scene.mesh, bounds=scene.bounds)
    return volume, scene.vertices[scene.faces], [nk.plan(volume, *ends, nk.Hover()) for ends in scene.queries]


@pytest.fixture(scope="module")
def city():
    return flights(nk.scenes.city())


@pytest.fixture(scope="module")
def maze():
    return flights(nk.scenes.maze())


def assert_flyable(volume, triangles, route, vehicle):
    assert route.ok, route.message
    assert_within_limits(route.trajectory, vehicle)
    assert least_clearance(route.trajectory, vehicle, triangles) >= vehicle.radius + route.trajectory.spare - 1e-3
    assert nk.check(volume, route)


@pytest.mark.parametrize("scene", ["city", "maze"])
def test_scenes_are_flown_clear_with_the_margin_or_five_centimetres_to_spare(scene, request):
    volume, triangles, routes = request.getfixturevalue(scene)
    for route in routes:
        assert_flyable(volume, triangles, route, nk.Hover())
        assert route.trajectory.spare == (0.05 if "does not keep the margin" in route.message else 5.5)


def test_the_city_takes_little_longer_than_a_straight_flight(city):
    free = nk.Hover(max_climb=None, max_descent=None)
    routes = [nk.plan(city[0], *route.points[[0, -1]], free, spare=0) for route in city[2]]
    assert np.mean([route.trajectory.duration / rest_to_rest(route.length, free) for route in routes]) <= 1.05


def test_the_maze_is_quicker_than_stopping_at_each_corner(maze):
    stopping = [sum(rest_to_rest(leg.length, nk.Hover()) for leg in route.legs) for route in maze[2]]
    assert np.mean(np.divide([route.trajectory.duration for route in maze[2]], stopping)) <= 0.85


@pytest.mark.parametrize("index", range(6))
def test_real_meshes_are_flown_clear(shared_data, index):
    entry = json.loads((shared_data / "routes.json").read_text())[index]
    mesh, vehicle = nk.read(shared_data / entry["file"], up=entry["up"]), nk.Hover(entry["radius"])
    volume = nk.build(mesh, voxel_size=entry["voxel_size"], radius_tiers=entry["radius"], bounds=entry["bounds"])
    for listed in entry["routes"]:
        route = nk.plan(volume, listed["start"], listed["goal"], vehicle)
        assert_flyable(volume, mesh.vertices[mesh.faces], route, vehicle)
        assert route.trajectory.spare >= (0.005 if "bwt" in entry["file"] else 0.05)  # the tank's manholes are tight


def test_a_vehicle_can_mostly_replan_in_flight(city):
    volume, triangles, routes = city
    replanned = []
    for route in routes[:25]:
        for now in np.array([0.2, 0.5, 0.8]) * route.trajectory.duration:
            state = route.trajectory.sample(now)
            again = nk.plan(volume, nk.Waypoint(state.position, velocity=state.velocity), route.points[-1], nk.Hover())
            replanned.append(again.ok)
            if again.ok:
                assert again.trajectory.sample(0).velocity == pytest.approx(state.velocity, abs=1e-9)
                assert_flyable(volume, triangles, again, nk.Hover())
    assert np.mean(replanned) >= 0.95


def random_vehicle(rng, radius):
    rates = [rng.uniform(0.5, 5) if rng.random() < 0.5 else None for _ in range(2)]
    speed, accel, jerk = rng.uniform(2, 25), rng.uniform(1, 10), 10 ** rng.uniform(0, 2)
    return nk.Hover(radius, speed, accel, jerk, *rates, max_yaw_rate_deg=rng.uniform(20, 200))


def random_stop(rng, place):
    kind = rng.integers(6)
    heading = rng.uniform(-400, 400) if rng.random() < 0.3 else None
    return nk.Waypoint(place, heading, rng.uniform(-0.5, 0.5, 3) if kind == 0 else None, 0.7 if kind == 1 else 0)


@pytest.mark.parametrize("seed", range(24))
def test_wherever_there_is_a_path_there_is_a_trajectory(seed):
    rng, shape = np.random.default_rng(seed), (41, 33, 21)
    size, radius = rng.choice([0.1, 0.37, 1.0]), rng.choice([0, 0.7, 1.0])
    triangles = random_triangles(rng, shape, 90) * size
    volume = build_grid(mesh_of(triangles), shape, 16, size=size, cut=rng.random(), radius_tiers=radius * size)
    places = rng.uniform(-size, volume.bounds[1] + size, (40, 3))
    places = np.clip(np.where(rng.random((40, 1)) < 0.3, np.round(places / size) * size, places), *volume.bounds)
    places = places[volume.is_free(places)]
    places = places[volume.connected(places, places[len(places) // 2])][:12]
    flown = 0
    for group in np.array_split(places, 3):
        if len(group) < 2:
            continue
        vehicle, stops = random_vehicle(rng, radius * size), [random_stop(rng, place) for place in group]
        route = nk.plan(volume, stops[0], stops[-1], vehicle, via=stops[1:-1], spare=0 if seed % 4 == 0 else None)
        if route.status is nk.Status.INFEASIBLE and any(stop.velocity for stop in stops):
            continue
        flown += 1
        assert_flyable(volume, triangles, route, vehicle)
        assert_yaw_rate(route.trajectory, vehicle)
        assert all(a <= b for a, b in pairwise(route.trajectory.arrivals))
        for stop, arrival in zip(stops, route.trajectory.arrivals, strict=True):
            state = route.trajectory.sample([arrival, arrival + stop.hold])
            assert np.abs(state.position - stop.place).max() < 1e-9
            assert stop.velocity is None or np.abs(state.velocity - stop.velocity).max() < 1e-6
            assert stop.heading_deg is None or np.abs((state.heading_deg - stop.heading_deg + 9) % 360 - 9).max() < 1e-6
    assert flown
