"""Routes on the ground, judged against the triangles by rays that owe nothing to navkit."""

import math
from itertools import pairwise

import numpy as np
import pytest

import navkit as nk

VOXEL = 0.1
WALKER = nk.Walker(radius=0.3, height=1.8, max_slope_deg=35, max_step=0.3)
RECAST = nk.Walker(radius=0.6, height=2, max_slope_deg=45, max_step=0.9)


def hits(origin, direction, triangles):
    """Where a line meets triangles, in multiples of its direction, and their slopes in degrees."""
    first, u, v = triangles[:, 0], triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    normals, offsets = np.cross(u, v), origin - first
    across, facing = np.cross(offsets, direction), -normals @ direction
    facing = np.where(np.abs(facing) < 1e-12, np.nan, facing)
    a, b = (v * across).sum(axis=1) / facing, -(u * across).sum(axis=1) / facing
    met = (a >= -1e-9) & (b >= -1e-9) & (a + b <= 1 + 1e-9)
    slopes = np.degrees(np.arctan2(np.hypot(*normals[met, :2].T), np.abs(normals[met, 2])))
    return ((offsets * normals).sum(axis=1) / facing)[met], slopes


def assert_walkable(route, triangles, walker=WALKER, voxel=VOXEL):
    assert route.ok, route.message
    runs = np.append(0, np.cumsum(np.hypot(*np.diff(route.points[:, :2], axis=0).T)))
    along, stride = np.linspace(0, runs[-1], int(2 * runs[-1] / voxel) + 2, retstep=True)
    samples = np.column_stack([np.interp(along, runs, column) for column in route.points.T])
    lows, highs = triangles.min(axis=1) - walker.radius, triangles.max(axis=1) + walker.radius
    slope, floors, steep_rise = math.tan(math.radians(walker.max_slope_deg)), [], 0
    for index, sample in enumerate(samples):
        near = triangles[((lows <= sample) & (sample <= highs))[:, :2].all(axis=1)]
        heights, slopes = hits(sample * (1, 1, 0), np.array([0, 0, 1.0]), near)
        below = np.where(heights <= sample[2] + walker.max_step, heights, -np.inf)
        floor = below.max(initial=-np.inf)
        assert sample[2] - floor <= walker.max_step + 3 * voxel, f"no floor at {sample}"
        assert not ((heights > floor + 1e-6) & (heights < floor + walker.height)).any(), f"low at {sample}"
        rise = abs(floor - floors[-1]) if floors else 0
        assert rise <= walker.max_step + slope * stride, f"a step at {sample}"
        steep_rise = steep_rise + rise if slopes[below.argmax()] > walker.max_slope_deg else 0
        assert steep_rise <= walker.max_step + 3 * voxel, f"steep at {sample}"
        floors.append(floor)
        for turn in index + np.arange(3) * 2 * math.pi / 3:
            spoke = walker.radius * np.array([math.cos(turn), math.sin(turn), 0])
            height = floor + (walker.height if index % 2 else walker.max_step + walker.radius * slope)
            reaches, _ = hits(np.array([*sample[:2], height]), spoke, near)
            assert not (np.abs(reaches) < 1).any(), f"a wall at {sample}"
    nearby = np.lib.stride_tricks.sliding_window_view(np.pad(floors, 4, mode="edge"), 9)
    assert (samples[:, 2] >= nearby.min(axis=1) - voxel).all()
    assert np.median(np.abs(samples[:, 2] - floors)) <= 2 * voxel


def quad(*corners):
    return np.array(corners, float)[[[0, 1, 2], [0, 2, 3]]]


def strip(profile, south=0, north=4):
    """A sheet through (x, z) points."""
    pairs = pairwise(profile)
    return np.vstack([quad((a, south, p), (b, south, q), (b, north, q), (a, north, p)) for (a, p), (b, q) in pairs])


def wall(x, south, north, top=2.5):
    return strip([(x, 0), (x, top)], south, north)


def turned(points, degrees):
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.asarray(points, float) @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def build(triangles):
    mesh = nk.Mesh(triangles.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3), "none")
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    return nk.build(mesh, voxel_size=VOXEL, radius_tiers=(0,), bounds=(low - 0.437, high + 2.5), workers=1)


def cross(profile, walker=WALKER, degrees=0):
    """Whether the walker gets from one end of a strip to the other, both ways."""
    triangles = turned(strip(profile), degrees)
    ends = turned([(profile[0][0] + 1, 1, profile[0][1]), (profile[-1][0] - 1, 3, profile[-1][1])], degrees)
    volume = build(triangles)
    up, down = nk.plan(volume, *ends, walker), nk.plan(volume, *ends[::-1], walker)
    assert up.status == down.status
    if up.ok:
        assert_walkable(up, triangles, walker)
    else:
        assert up.status == nk.Status.UNREACHABLE, up.message
    return up.ok


def stairs(riser, tread, count, x=2):
    return [(x + i * tread, (i + up) * riser) for i in range(count) for up in (0, 1)]


HALL = np.vstack([strip([(0, 0), (12, 0)], 0, 8), wall(6, 0, 6)])
WEST, EAST = (2, 2, 0), (10, 2, 0)


@pytest.fixture(scope="module")
def hall():
    return build(HALL)


def test_an_open_floor_is_crossed_in_one_leg(hall):
    route = nk.plan(hall, (1, 1, 0), (5, 7, 0.25), WALKER)
    assert route.points[:, :2].tolist() == [[1, 1], [5, 7]]
    assert route.points[:, 2] == pytest.approx(VOXEL / 2, abs=VOXEL / 2)
    assert route.trajectory.duration == pytest.approx(route.length / WALKER.speed)
    assert nk.plan(hall, WEST, WEST, WALKER).length == 0


def test_a_wall_is_rounded_tightly(hall):
    route = nk.plan(hall, WEST, EAST, WALKER)
    assert_walkable(route, HALL)
    assert route.length < 1.03 * 2 * math.hypot(4, 4 + WALKER.radius * math.sqrt(2))


@pytest.mark.parametrize("degrees", [0, 25, 45])
@pytest.mark.parametrize(("limit", "slope"), [(10, 5), (10, 11), (35, 29), (35, 36), (35, 65), (55, 50), (55, 57)])
def test_ramps(limit, slope, degrees):
    walker = nk.Walker(0.3, 1.8, limit, 0.4)
    top = 5 * math.sin(math.radians(slope))
    end = 2 + 5 * math.cos(math.radians(slope))
    assert cross([(0, 0), (2, 0), (end, top), (end + 2, top)], walker, degrees) == (slope < limit)


@pytest.mark.parametrize("seed", range(12))
def test_steep_flanks_do_not_cancel_across_crests_and_gullies(seed):
    rng = np.random.default_rng(seed)
    limit, degrees, rise = rng.uniform(15, 35), rng.uniform(0, 90), rng.uniform(0.55, 0.7)
    walker = nk.Walker(0.3, 1.8, limit, 0.4)
    for excess in (rng.uniform(8, 15), -8):
        run = rise / math.tan(math.radians(limit + excess))
        volume = build(turned(strip([(i * run, i % 2 * rise) for i in range(-3, 5)]), degrees))
        places = turned([(share * run, y, share * rise) for share in (0.3, 0.5, 0.7) for y in (1.5, 2, 2.5)], degrees)
        assert {nk.plan(volume, place, place, walker).ok for place in places} == {excess < 0}


@pytest.mark.parametrize("degrees", [0, 30])
@pytest.mark.parametrize(("riser", "limit", "ok"), [(0.18, 45, True), (0.2, 15, True), (0.31, 45, False)])
def test_stairs_may_be_steeper_than_the_slope(riser, limit, ok, degrees):
    profile = [(0, 0), *stairs(riser, 0.32, 10), (7, 10 * riser)]
    assert cross(profile, nk.Walker(0.3, 1.8, limit, 0.3), degrees) == ok


@pytest.mark.parametrize(("height", "ok"), [(0.05, True), (0.2, True), (0.301, False), (2, False)])
def test_a_ledge(height, ok):
    assert cross([(0, 0), (3, 0), (3, height), (6, height)]) == ok


@pytest.mark.parametrize(("height", "ok"), [(1.79, False), (2.0, True)])
def test_a_low_beam(height, ok):
    triangles = np.vstack([strip([(0, 0), (6, 0)]), strip([(3, height), (3.2, height)])])
    assert nk.plan(build(triangles), (1, 2, 0), (5, 2, 0), WALKER).ok == ok


@pytest.mark.parametrize(("width", "ok"), [(0.59, False), (0.9, True)])
def test_a_door_and_a_plank(width, ok):
    door = [strip([(0, 0), (6, 0)]), wall(3, 0, 2), wall(3, 2 + width, 4)]
    plank = [strip([(0, 0), (2, 0)]), strip([(4, 0), (6, 0)]), strip([(2, 0), (4, 0)], 2, 2 + width - 0.2 * (not ok))]
    for triangles in map(np.vstack, (door, plank)):
        route = nk.plan(build(triangles), (1, 1, 0), (5, 1, 0), WALKER)
        assert route.ok == ok
        if ok:
            assert_walkable(route, triangles)


def test_the_body_keeps_off_a_wall_just_over_a_step():
    volume = build(np.vstack([strip([(0, 0), (6, 0)]), wall(3, 0, 4, top=0.35)]))
    assert nk.plan(volume, (1, 2, 0), (2.71, 2, 0), WALKER).status == nk.Status.GOAL_OCCUPIED


def test_storeys():
    flight = strip([*stairs(0.18, 0.3, 15, x=3), (10, 2.7)], 0, 2)
    triangles = np.vstack([strip([(0, 0), (10, 0)], 0, 6), flight, strip([(0, 2.7), (10, 2.7)], 2, 6)])
    volume = build(triangles)
    route = nk.plan(volume, (5, 4, 0), (5, 4, 2.7), WALKER)
    assert_walkable(route, triangles)
    assert route.length > 10
    assert nk.plan(volume, (1, 4, 0), (9, 4, 0), WALKER).length == pytest.approx(8)
    lift = nk.plan(volume, (5, 4, 0), (5, 4, 2.7), WALKER, rules=nk.Link((4, 4, 0), (4, 4, 2.7)))
    assert lift.ok
    assert lift.length < 5


@pytest.mark.parametrize(
    ("place", "words"), [((2, 2, 1), "not on a floor"), ((2, 2, -0.3), "not on a floor"), ((5.8, 2, 0), "of a wall")]
)
def test_a_bad_place_is_explained(hall, place, words):
    route = nk.plan(hall, place, EAST, WALKER)
    assert route.status == nk.Status.START_OCCUPIED
    assert words in route.message


def test_the_top_of_the_bounds_is_a_ceiling():
    volume = nk.build(nk.Box((0, 0, -1), (4, 4, 0)), voxel_size=VOXEL, headroom=1)
    assert "more headroom" in nk.plan(volume, (1, 1, 0), (3, 3, 0), WALKER).message


def test_snapping_stays_on_its_side(hall):
    for x, side in ((5.85, -1), (6.15, 1)):
        route = nk.plan(hall, (x, 2, 0), EAST, WALKER, snap=1)
        assert_walkable(route, HALL)
        assert 0.3 <= side * (route.points[0, 0] - 6) <= 0.6
    assert nk.plan(hall, (2, 2, 1), EAST, WALKER, snap=1).ok
    assert not nk.plan(hall, (2, 2, 1), EAST, WALKER, snap=0.5).ok
    assert not nk.plan(hall, (2, 2, -0.3), EAST, WALKER, snap=1).ok


@pytest.mark.parametrize("heights", [(0, 0.001), (-1, 5), (1.5, 1.6)])
@pytest.mark.parametrize("fenced", [False, True])
def test_no_fly_shapes_from_the_soles_to_the_head(hall, heights, fenced):
    rules = [nk.NoFly(nk.Box((5, 6, heights[0]), (7, 8, heights[1])), name="wet paint")]
    rules += [nk.KeepIn(nk.Box((0, 0, 0), (12, 8, 4)))] * fenced
    route = nk.plan(hall, WEST, EAST, WALKER, rules=rules)
    assert route.status == nk.Status.UNREACHABLE
    assert nk.plan(hall, WEST, (2, 7, 0), WALKER, rules=rules).ok


def test_a_keep_in_may_stand_on_the_floor(hall):
    assert nk.plan(hall, WEST, EAST, WALKER, rules=nk.KeepIn(nk.Box((0, 0, 0), (12, 8, 4)))).ok
    assert not nk.plan(hall, WEST, EAST, WALKER, rules=nk.KeepIn(nk.Box((0, 0, 0), (12, 6.5, 4)))).ok


def test_costs(hall):
    mud, road = nk.Zone(nk.Box((0, 3, 0), (3, 5, 1)), cost=10), nk.Zone(nk.Box((3, 0, 0), (4, 8, 1)), cost=0.1)
    around = nk.plan(hall, (2, 1, 0), (2, 7, 0), WALKER, rules=mud)
    assert around.cost == pytest.approx(2 + 2 * math.hypot(1, 2), rel=0.03)
    assert nk.plan(hall, (2, 1, 0), (2, 7, 0), WALKER, rules=road).cost < 2.9


def test_a_partial_route_ends_at_the_ledge():
    volume = build(strip([(0, 0), (4, 0), (4, -2), (8, -2)]))
    route = nk.plan(volume, (1, 2, 0), (7, 2, -2), WALKER, partial=True)
    assert route.status == nk.Status.UNREACHABLE
    assert route.points[-1] == pytest.approx((3.7, 2, 0), abs=0.15)


def test_the_expansion_limit(hall):
    route = nk.plan(hall, WEST, EAST, WALKER, max_expansions=50)
    assert (route.status, route.stats.voxel_expansions) == (nk.Status.EXPANSION_LIMIT, 50)


def test_slices_and_earlier_legs_change_nothing(hall):
    whole, search = nk.plan(hall, WEST, EAST, WALKER), nk.Search(hall, WEST, EAST, WALKER)
    while (sliced := search.step(7)) is None:
        pass
    assert sliced.points.tobytes() == whole.points.tobytes()
    tour = nk.plan(hall, (11, 1, 0), EAST, WALKER, via=[WEST])
    assert tour.points[-len(whole.points) :].tobytes() == whole.points.tobytes()


def test_coarse_voxels(hall):
    wall = [nk.Box((0, 0, -1), (20, 8, 0.01)), nk.Box((10, 0, 0), (20, 8, 0.9))]
    ends = (3, 4, 0.01), (17, 4, 0.9)
    with pytest.raises(nk.InputError, match=r"steps of up to 1 m.*voxel_size of 0\.1 or less"):
        nk.plan(nk.build(wall, voxel_size=0.5, headroom=3), *ends, nk.Walker())
    assert nk.plan(nk.build(wall, voxel_size=0.1, headroom=3), *ends, nk.Walker()).status is nk.Status.UNREACHABLE
    with pytest.raises(nk.InputError, match="too coarse"):
        nk.plan(hall, WEST, EAST, nk.Walker(height=0.2, max_step=0.05))


def recast_world(path):
    mesh = nk.read(path, up="y")
    return nk.build(mesh, voxel_size=0.2, radius_tiers=(0,), workers=1), mesh.vertices[mesh.faces]


def test_recasts_queries(shared_data):
    volume, triangles = recast_world(shared_data / "meshes" / "nav_test.obj")
    lines = (shared_data / "meshes" / "nav_mesh_test.txt").read_text().splitlines()
    queries = np.array([line.split()[1:7] for line in lines if line.startswith("pf")], float).reshape(-1, 2, 3)
    assert len(queries) == 21
    for start, goal in queries[..., [0, 2, 1]] * (1, -1, 1):
        assert_walkable(nk.plan(volume, start, goal, RECAST), triangles, RECAST, 0.2)


@pytest.mark.parametrize("goal", [(45.8, -3, 10), (16.3, 86.5, 15)])
def test_the_levels_of_the_dungeon(shared_data, goal):
    volume, triangles = recast_world(shared_data / "meshes" / "dungeon.obj")
    assert_walkable(nk.plan(volume, (-11.9, -1.4, 0), goal, RECAST, snap=1), triangles, RECAST, 0.2)
