"""The climber, checked against the triangles."""

import math
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from support.oracles import clearance, segment_triangle_distance
from support.worlds import box_triangles, mesh_of, outcome, quad

import navkit as nk

VOXEL, RADIUS = 0.1, 0.2
CLIMBER = nk.Climber(RADIUS, 0.5)
CUBE = box_triangles((0, 0, 0), (4, 4, 4))
FLOOR = quad((0, 0, 0), (8, 0, 0), (0, 8, 0))
TURN = np.linalg.qr(np.random.default_rng(3).normal(size=(3, 3)))[0]


def built(triangles, voxel=VOXEL, **options):
    options = options if "bounds" in options else {"padding": 1.03} | options
    return nk.build(mesh_of(triangles, "none"), voxel_size=voxel, radius_tiers=(0,), workers=1, **options)


@cache
def cube():
    return built(CUBE)


@cache
def floor():
    return built(FLOOR, bounds=((0, 0, 0), (8, 8, 2)))


def assert_clings(route, triangles, radius=RADIUS, voxel=VOXEL):
    assert route.ok, route.message
    assert clearance(route.points, triangles) >= max(radius, 1e-9)
    reach = radius + (1.5 + math.sqrt(3)) * voxel
    low, high = triangles.min(axis=1) - reach, triangles.max(axis=1) + reach
    for a, b in pairwise(route.points):
        for place in np.linspace(a, b, 2 + int(math.dist(a, b) / voxel / 2)):
            near = triangles[((low <= place) & (place <= high)).all(axis=1)]
            assert segment_triangle_distance(place, place, near).min() <= reach
    assert np.linalg.norm(route.normals, axis=1) == pytest.approx(np.ones(len(route.points)))


def degrees_between(normals, expected):
    return np.degrees(np.arccos(np.clip((normals * expected).sum(axis=-1), -1, 1)))


def unfolded(a, b, side):
    """The geodesic from (x, y) on a cube's bottom to (x, y) on its top, over one side face or two."""
    best = math.inf
    for _ in range(4):
        a, b = (a[1], side - a[0]), (b[1], side - b[0])
        for (ax, ay), (bx, by) in ((a, b), (a[::-1], b[::-1])):
            best = min(best, math.hypot(ax + side + bx, ay - by), math.hypot(ax + side + by, ay + bx))
    return best


@pytest.mark.parametrize("turn", [np.eye(3), TURN], ids=["upright", "turned"])
def test_across_a_cube_is_near_the_unfolded_geodesic(turn):
    triangles = box_triangles((0, 0, 0), (10, 10, 10)) @ turn
    volume = built(triangles, 0.05, padding=0.5)
    for a, b in np.random.default_rng(0).uniform(0.5, 9.5, (3, 2, 2)):
        route = nk.plan(volume, (*a, 0) @ turn, (*b, 10) @ turn, nk.Climber(0.1, 1))
        assert_clings(route, triangles, 0.1, 0.05)
        assert 1 <= route.length / unfolded(a, b, 10) <= 1.05


def test_round_a_sphere_with_radial_normals():
    up, round_ = np.meshgrid(np.linspace(0, np.pi, 25), np.linspace(0, 2 * np.pi, 49))
    grid = 3 * np.stack([np.sin(up) * np.cos(round_), np.sin(up) * np.sin(round_), np.cos(up)], axis=-1)
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    triangles = np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)
    start, goal = grid[3, 5], grid[22, 16]
    route = nk.plan(built(triangles), start, goal, CLIMBER)
    assert_clings(route, triangles)
    assert route.length <= 1.03 * (3 + RADIUS + VOXEL) * math.acos(start @ goal / 9)
    assert degrees_between(route.normals, route.points / np.linalg.norm(route.points, axis=1)[:, None]).max() < 10


def test_normals_of_a_slanted_sheet_are_smooth():
    normal = TURN[2] * np.sign(TURN[2, 2])
    places = np.insert(np.random.default_rng(1).uniform(1, 7, (20, 2)), 2, 0, axis=1) @ TURN + RADIUS * normal
    route = nk.plan(built(FLOOR @ TURN), places[0], None, CLIMBER, via=places[1:])
    assert_clings(route, FLOOR @ TURN)
    assert degrees_between(route.normals, normal).max() < 6
    assert route.length <= 1.01 * np.linalg.norm(np.diff(places, axis=0), axis=1).sum()


def test_up_a_wall_and_under_an_overhang():
    triangles = np.concatenate([FLOOR, quad((6, 0, 0), (0, 8, 0), (0, 0, 3)), quad((2, 0, 3), (4, 0, 0), (0, 8, 0))])
    route = nk.plan(built(triangles), (3, 4, RADIUS), (3, 4, 3 - RADIUS), CLIMBER)
    assert_clings(route, triangles)
    assert route.points[:, 0].max() > 5.3
    assert route.normals[[0, -1]] == pytest.approx(np.array([(0, 0, 1), (0, 0, -1)]), abs=0.02)
    assert route.trajectory.duration == pytest.approx(route.length / CLIMBER.speed)


def test_inside_a_tank_and_never_out_of_it():
    route = nk.plan(cube(), (2, 2, RADIUS), (1, 3, 4 - RADIUS), CLIMBER)
    assert_clings(route, CUBE)
    assert ((route.points > 0) & (route.points < 4)).all()
    assert nk.plan(cube(), (2, 2, RADIUS), (2, 2, -RADIUS), CLIMBER).status is nk.Status.UNREACHABLE


@pytest.mark.parametrize("radius", [0, 0.03, 0.2, 0.7])
@pytest.mark.parametrize("turn", [np.eye(3), TURN], ids=["level", "turned"])
def test_round_the_edge_of_a_thin_sheet(turn, radius):
    off = max(radius, 0.2)
    route = nk.plan(built(FLOOR @ turn), (2, 4, off) @ turn, (2, 4, -off) @ turn, nk.Climber(radius, 1))
    assert_clings(route, FLOOR @ turn, radius)
    assert 4 < route.length < 4.2 + math.pi * (radius + 0.2)


def test_a_point_on_a_sheet_takes_the_open_side_or_else_the_top():
    volume, ground = built(CUBE @ TURN), built(FLOOR)
    for x, y in np.random.default_rng(2).uniform(0.1, 3.9, (20, 2)):
        place = nk.plan(volume, *[(x, y, 0) @ TURN] * 2, CLIMBER).points[0] @ TURN.T
        assert place[2] < 0
        assert math.dist(place[:2], (x, y)) < 2 * VOXEL
        assert nk.plan(ground, (x, y, 0), (x, y, 0), CLIMBER).points[0, 2] > 0


def test_a_settled_place_stays():
    first = nk.plan(cube(), (1, 1, 0), (4, 3, 2), CLIMBER)
    assert outcome(nk.plan(cube(), *first.points[[0, -1]], CLIMBER)) == outcome(first)


@pytest.mark.parametrize(("gap", "is_joined"), [(0.2, True), (2 * RADIUS + 5.1 * VOXEL, False)])
def test_two_bodies(gap, is_joined):
    triangles = np.concatenate([CUBE, CUBE + np.array([4 + gap, 0, 0])])
    route = nk.plan(built(triangles), (2, 2, 4), (7, 2, 4), CLIMBER, partial=True)
    assert route.status is (nk.Status.SUCCESS if is_joined else nk.Status.UNREACHABLE)
    assert is_joined or ("separate bodies" in route.message and 4 < route.points[-1, 0] < 4.5)


@pytest.mark.parametrize(("width", "fits"), [(0.39, False), (0.8, True)])
def test_a_slot_into_a_tank(width, fits):
    lid = [quad((0, 0, 4), (2, 0, 0), (0, 4, 0)), quad((2 + width, 0, 4), (2 - width, 0, 0), (0, 4, 0))]
    triangles = np.concatenate([CUBE[:-2], *lid])
    route = nk.plan(built(triangles), (1, 2, 4 + RADIUS), (1, 2, 4 - RADIUS), CLIMBER)
    assert route.ok is fits
    if fits:
        assert_clings(route, triangles)


@pytest.mark.parametrize("seed", range(4))
def test_clutter(seed):
    rng = np.random.default_rng(seed)
    triangles = np.concatenate([FLOOR, rng.uniform((1, 1, 0), (7, 7, 1), (12, 1, 3)) + rng.normal(size=(12, 3, 3))])
    volume, radius = built(triangles), rng.uniform(0, 0.4)
    route = nk.plan(volume, (0.3, 0.3, 0), (7.7, 7.7, 0), nk.Climber(radius, 1), via=[(4, 4, 0.3)], snap=1)
    assert_clings(route, triangles, radius)


def test_geometry_beyond_the_bounds_is_kept_clear_of():
    triangles = np.concatenate([FLOOR, quad((0, -0.15, 0), (8, 0, 0), (0, 0, 2))])
    volume = built(triangles, bounds=((0, 0, 0), (8, 8, 2)))
    assert_clings(nk.plan(volume, (1, 0, 0), (7, 0, 0), CLIMBER), triangles)


def test_hard_rules():
    box = (3, 2, -1), (5, 8, 1)
    route = nk.plan(floor(), (1, 4, 0), (7, 4, 0), CLIMBER, rules=nk.NoFly(nk.Box(*box)))
    assert_clings(route, FLOOR)
    assert clearance(route.points, box_triangles(*box)) >= RADIUS
    assert route.length < 8.4
    wall = nk.NoFly(nk.Box((3, -1, -1), (5, 9, 1)))
    assert nk.plan(floor(), (1, 4, 0), (7, 4, 0), CLIMBER, rules=wall).status is nk.Status.UNREACHABLE
    assert nk.plan(floor(), (1, 4, 0), (3.1, 4, 0), CLIMBER, rules=wall).status is nk.Status.GOAL_OCCUPIED
    assert nk.plan(floor(), (1, 4, 0), (3.1, 4, 0), CLIMBER, rules=wall, snap=1).points[-1, 0] <= 3 - RADIUS


@pytest.mark.parametrize(("cost", "least"), [(1.1, 6.2), (10, 2 + 2 * math.hypot(2, 2))])
def test_costs(cost, least):
    route = nk.plan(floor(), (1, 4, 0), (7, 4, 0), CLIMBER, rules=nk.Zone(nk.Box((3, 2, -1), (5, 6, 1)), cost))
    assert_clings(route, FLOOR)
    assert route.cost == pytest.approx(least, rel=0.02)


def test_places_off_the_surface():
    route = nk.plan(floor(), (1, 1, 1.5), (7, 4, 0), CLIMBER)
    assert route.status is nk.Status.START_OCCUPIED
    assert "pass snap" in route.message
    assert not nk.plan(floor(), (1, 1, 1.5), (7, 4, 0), CLIMBER, snap=0.5).ok
    route = nk.plan(floor(), (1, 1, 1.5), (7, 4, 0), CLIMBER, snap=1.5)
    assert_clings(route, FLOOR)
    assert route.points[0] == pytest.approx((1, 1, 0.3), abs=0.05)
    assert nk.plan(floor(), (1, 1, 0), (9, 4, 0), CLIMBER).status is nk.Status.OUT_OF_BOUNDS
    short = nk.plan(floor(), (1, 1, 0), (7, 4, 1.9), CLIMBER, partial=True)
    assert short.status is nk.Status.GOAL_OCCUPIED
    assert short.points[-1] == pytest.approx((7, 4, 0.3), abs=0.05)


def test_slices_and_limits():
    ends = (1, 1, 0), (3, 2, 4)
    whole, search = nk.plan(cube(), *ends, CLIMBER), nk.Search(cube(), *ends, CLIMBER)
    slices = 1
    while (sliced := search.step(37)) is None:
        slices += 1
    assert slices > 10
    assert outcome(sliced) == outcome(whole)
    assert outcome(nk.plan(built(CUBE, chunk_size=1.6), *ends, CLIMBER)) == outcome(whole)
    for limit in (0, 50):
        assert nk.plan(cube(), *ends, CLIMBER, max_expansions=limit).status is nk.Status.EXPANSION_LIMIT


def test_from_keel_to_deck(shared_data):
    ship = nk.read(shared_data / "meshes" / "aurora_collision.stl")
    volume = nk.build(ship, voxel_size=VOXEL, radius_tiers=(0,), padding=1)
    ends, ways = np.array([(0, 0, -3.2), (0, 12, 17)]), np.array([(0, 0, 1), (0, 0, -1)])
    keel, deck = ends + ways * (volume.raycast(ends, ways)[:, None] - RADIUS)
    route = nk.plan(volume, keel, deck, CLIMBER)
    assert_clings(route, ship.vertices[ship.faces])
    assert route.normals[0, 2] < -0.7
    assert route.normals[-1, 2] > 0.9
