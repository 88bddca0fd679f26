"""What `coverage` counts and sees, against areas worked out by hand and a plain ray caster."""

import numpy as np
import pytest
import trimesh

import navkit as nk

CAMERA = nk.Camera(fov_deg=74, pixels=(4000, 3000), pitch_deg=(-90, 90))
ORIGIN = nk.LatLon(47, 8, 400)
WALL = nk.Mesh([(0, 0, 0), (4, 0, 0), (4, 0, 4), (0, 0, 4)], [(0, 1, 2), (0, 3, 2)], fill="none")
SOUTH, NORTH = (2, -6, 2, 0, 0), (2, 6, 2, 180, 0)
GROUND = nk.Box((-20, -20, -2), (24, 24, 0))


def boxes(*corners):
    joined = trimesh.util.concatenate([trimesh.creation.box(bounds=np.array(each, float)) for each in corners])
    return nk.Mesh(joined.vertices, joined.faces, fill="none")


def shares(parts):
    return {each.reason: pytest.approx(each.share, abs=0.005) for each in parts}


def score(sources, target, poses, max_range=10, **options):
    volume = nk.build(sources, **({"padding": 9} | options))
    return nk.coverage(volume, target, CAMERA, poses, max_range=max_range)


def is_clear(corners, eye, points):
    """Finds where each line meets each triangle's plane, and whether that is on the inner side of its edges."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    at_eye, at_points = ((eye - corners[:, 0]) * normals).sum(1), points @ normals.T - (corners[:, 0] * normals).sum(1)
    turns = np.array([(points - eye) @ np.cross(corners[:, i] - eye, corners[:, i - 1] - eye).T for i in range(3)])
    return ~((at_eye * at_points < 0) & ((turns > 0).all(0) | (turns < 0).all(0))).any(axis=1)


@pytest.mark.parametrize("shift", [(0, 0, 0), (500_000, 5_000_000, 300)])
def test_slivers_in_a_heap_agree_with_a_plain_ray_caster(shift):
    random = np.random.default_rng(1)
    corners = random.uniform(0, 8, (60, 1, 3)) + random.normal(size=(60, 3, 3)) * np.c_[[2, 2, 2]]
    corners[:30, 2] = corners[:30, 1] + 0.1
    mesh = trimesh.Trimesh(corners.reshape(-1, 3), np.arange(180).reshape(-1, 3), process=False)
    poses = np.array([(4, -6, 4, 5, 0), (13, 4, 8, 270, -25), (4, 4, 14, 30, -80), (-4, 9, 0, 110, 30)], float)
    points, faces = trimesh.sample.sample_surface(mesh, 20_000, seed=0)
    normals = mesh.face_normals[faces] * random.choice([-1, 1], (len(faces), 1))
    points, seen = points + 1e-6 * normals, np.zeros(len(points), bool)
    for eye, (heading, pitch) in zip(poses[:, :3], np.radians(poses[:, 3:]), strict=True):
        turn = trimesh.transformations.euler_matrix(pitch, 0, -heading)[:3, :3]
        right, ahead, up = ((points - eye) @ turn).T
        away = np.linalg.norm(points - eye, axis=1)
        framed = np.maximum(abs(right), abs(up) * 4 / 3) < ahead * np.tan(np.radians(37))
        seen |= framed & (away < 11) & (((eye - points) * normals).sum(1) > away / 2) & is_clear(corners, eye, points)
    target = nk.Mesh(mesh.vertices + shift, mesh.faces, fill="none")
    found = score(target, target, poses + np.append(shift, (0, 0)), 11)
    assert 0.1 < found.coverage == pytest.approx(seen.mean(), abs=0.007)


@pytest.mark.parametrize(
    ("pose", "missed"),
    [
        (SOUTH, {"too oblique": 0.5}),
        ((2, -6, 2, 90, 0), {"too oblique": 0.5, "out of frame": 0.5}),
        ((12, -6, 2, 0, 0), {"out of range": 1}),
    ],
)
def test_a_thin_wall_has_two_sides_and_each_miss_a_reason(pose, missed):
    assert shares(score(WALL, WALL, [pose], 8).missed) == missed


def test_faces_that_coincide_count_once():
    half_doubled = nk.Mesh(WALL.vertices, [*WALL.faces, (2, 1, 0)], fill="none")
    assert score(WALL, half_doubled, [SOUTH, NORTH]).coverage == 1
    doubled, single = (score(WALL, each, [(2, -4, 0, 0, 0)]).coverage for each in (half_doubled, WALL))
    assert doubled == pytest.approx(single, abs=0.005)


def test_the_rest_of_the_volume_hides_by_its_voxels():
    screen = nk.Box((-3, -3, -3), (1.99, -2.6, 7))
    assert shares(score([WALL, screen], WALL, [SOUTH, NORTH]).missed) == {"hidden": 0.25}


@pytest.mark.parametrize("ground", [GROUND, nk.Terrain(np.zeros((9, 9)), cell_size=5, origin=(-20, -20))])
def test_sides_in_the_ground_or_sealed_in_do_not_count(ground):
    hut = boxes([(0, 0, 0), (4, 4, 4)])
    found = score([hut, ground], hut, [(2, 2, 10, 0, -90)], voxel_size=0.1, padding=0, headroom=8)
    assert found.coverage == pytest.approx(1 / 5, abs=0.005)
    assert shares(found.uncounted) == {"buried": 1 / 12, "sealed in": 1 / 2}


def test_inside_a_tank_only_its_inside_counts():
    tank = boxes([(0, 0, 0), (4, 4, 4)])
    poses = [(2, 2, 2, heading, pitch) for heading in range(0, 360, 45) for pitch in (-90, -40, 0, 40, 90)]
    for padding in 0, 3:
        found = score(tank, tank, poses, padding=padding)
        assert found.coverage == 1
        assert sum(each.share for each in found.uncounted) == pytest.approx(0.5, abs=0.005)


def test_a_room_that_the_vehicle_cannot_enter_still_counts():
    hut = boxes([(0, 0, 0), (4, 4, 4)])
    is_roof = (hut.vertices[hut.faces][..., 2] == 4).all(axis=1)
    holed = nk.Mesh(hut.vertices, np.delete(hut.faces, np.argmax(is_roof), axis=0), fill="none")
    assert score(holed, holed, [SOUTH], radius_tiers=[3]).uncounted == ()


@pytest.mark.parametrize(("width", "sealed"), [(0.4, 0), (0.05, 5 / 12)])  # the wall under a crack is in sight
def test_an_opening_that_only_voxels_close_exposes_a_room_and_a_crack_does_not(width, sealed):
    hut = boxes([(0, 0, 0), (2, 2, 2)])
    is_roof = (hut.vertices[hut.faces][..., 2] == 2).all(axis=1)
    lid = [(0, 0, 2), (2 - width, 0, 2), (2 - width, 2, 2), (0, 2, 2)]
    room = nk.Mesh([*hut.vertices, *lid], [*hut.faces[~is_roof], (8, 9, 10), (8, 10, 11)], fill="none")
    found = score(room, room, [SOUTH], voxel_size=0.25)
    assert sum(each.share for each in found.uncounted) == pytest.approx(sealed, abs=0.02)


def test_the_sides_of_a_narrow_gap_count():
    plates = boxes([(0, 0, 0), (2, 2, 1)], [(0, 0, 1.06), (2, 2, 2)])
    assert sum(each.share for each in score(plates, plates, [SOUTH]).uncounted) == pytest.approx(0.5, abs=0.005)


def test_walls_on_the_bounds_count_and_may_be_seen_from_beyond_them():
    hut = boxes([(0, 0, 0), (4, 4, 4)])
    assert score(hut, hut, [SOUTH], padding=0).coverage == pytest.approx(1 / 5, abs=0.005)


def test_a_shape_picks_the_volumes_surface():
    ball = nk.Sphere((0, 0, 0), 5)
    found = score([ball, nk.Box((9, 0, 0), (12, 3, 3))], ball, [(0, -15, 0, 0, 0)], 20, voxel_size=0.2, padding=11)
    cap = np.radians(60) - np.arcsin(np.sin(np.radians(60)) / 3)
    assert 0.6 < found.coverage / ((1 - np.cos(cap)) / 2) <= 1  # the voxels could as well hold steps


def test_a_shape_does_not_round_off_the_edges_of_a_box():
    tower = nk.Box((0, 0, 0), (4, 4, 10))
    found = score(tower, tower, [(2, -9, 5, 0, 0)], 20, voxel_size=1, padding=12)
    assert found.seen[:, 1].max() < 0  # only the wall that faces the camera


def test_a_shape_counts_the_foot_of_a_wall_in_the_grounds_voxels():
    tower = nk.Box((0, 0, 0), (4, 4, 10))
    found = score([tower, GROUND], tower, [(2, 2, 15, 0, -90)], voxel_size=1)
    assert min(each.points[:, 2].min() for each in found.missed) < 0.1


@pytest.mark.parametrize("voxel_size", [0.25, 0.5])
def test_a_shape_does_not_count_the_inside_of_a_thin_closed_wall(voxel_size):
    hut = boxes([(0.1, 0.1, 0.1), (4.1, 4.1, 4.1)])
    poses = [(2, -6, 2, 0, 0), (2, 10, 2, 180, 0), (-6, 2, 2, 90, 0), (10, 2, 2, 270, 0), (2, 2, 10, 0, -90)]
    found = score(hut, nk.Box((-1, -1, -1), (5, 5, 5)), [*poses, (2, 2, -6, 0, 90)], voxel_size=voxel_size)
    assert found.coverage > 0.95
    assert [each.reason for each in found.uncounted] == ["sealed in"]


def test_a_shape_picks_terrain_by_its_sloping_area():
    x = np.arange(40) + 0.5
    terrain = nk.Terrain(np.tile(np.maximum(x - 20.5, 0)[:, None] * 2, 40), cell_size=1)
    volume = nk.build(terrain, headroom=40)
    part = nk.Box((15.51, 15, -1), (25.49, 25, 30))
    found = nk.coverage(volume, part, CAMERA, [(20, 20, 70, 0, -90)], max_range=80, max_incidence_deg=30)
    assert found.coverage == pytest.approx(1 / (1 + 5**0.5), abs=0.01)


@pytest.mark.filterwarnings("ignore::navkit.NavkitWarning")
@pytest.mark.parametrize("voxel_size", [0.1, 0.5])
def test_a_sparse_cloud_hides_its_own_far_side(voxel_size):
    ranks = np.arange(2000) + 0.5
    z, turn = 1 - ranks / 1000, ranks * np.pi * (3 - 5**0.5)
    ball = nk.Points(5 * np.c_[np.sqrt(1 - z**2)[:, None] * np.c_[np.cos(turn), np.sin(turn)], z], fill="none")
    found = score(ball, ball, [(0, -15, 0, 0, 0)], 30, voxel_size=voxel_size, padding=11)
    cap = np.radians(60) - np.arcsin(np.sin(np.radians(60)) / 3)
    assert found.coverage == pytest.approx((1 - np.cos(cap)) / 2, abs=0.01)
    assert found.seen[:, 1].max() < 0


def test_poses_beyond_the_gimbal_do_not_count():
    camera, volume = nk.Camera(fov_deg=74, pixels=(4, 3)), nk.build(WALL, padding=9)
    found = nk.coverage(volume, WALL, camera, [(2, -4, -1, 0, 40)], max_range=10)
    assert found.coverage == 0
    assert "pitch_deg do not count: 1" in found.message


def test_any_number_of_threads_gives_the_same():
    poses, steps = np.random.default_rng(0).uniform(-8, 8, (1500, 5)) * (1, 1, 1, 22, 10), []
    volume, options = nk.build(WALL, padding=9), {"max_range": 2, "progress": lambda *step: steps.append(step)}
    one, three = (nk.coverage(volume, WALL, CAMERA, poses, workers=count, **options) for count in (1, 3))
    assert 0 < one.coverage == three.coverage < 1
    assert steps[-1][0] == steps[-1][1] > 1


@pytest.mark.parametrize(
    ("target", "poses", "words"),
    [
        (nk.Box((50, 0, 0), (60, 5, 5)), [SOUTH], "target is outside the volume.*build the volume with"),
        (nk.Mesh(WALL.vertices * (9, 1, 1), WALL.faces), [SOUTH], "6.% of target is outside the volume"),
        (nk.Mesh(np.add(WALL.vertices, (0, 5, 0)), WALL.faces), [SOUTH], "only free space"),
        (nk.Box((0, 5, 0), (4, 6, 4)), [SOUTH], "no surface"),
        (nk.Mesh(WALL.vertices, [(0, 1, 1)]), [SOUTH], "no surface"),
        ([WALL, GROUND], [SOUTH], "only one kind"),
        (WALL, [(2, -6, 2)], r"shape \(n, 5\)"),
        (WALL, [(2, -6, 2, np.nan, 0)], "poses"),
    ],
)
def test_refusals(target, poses, words):
    with pytest.raises(nk.InputError, match=words):
        score(WALL, target, poses)


@pytest.fixture(scope="module")
def yard():
    return nk.build([TOWER, nk.Box((-50, -50, -1), (50, 50, 0))], voxel_size=1, headroom=40)


TOWER = boxes([(-5, -5, 0), (5, 5, 20)])
STOPS = [(0, -18, 12), (18, -10, 16), (18, 14, 12)]
FLIGHTS = {
    "stills": [
        nk.Waypoint(place, heading, actions=[nk.Gimbal(pitch), nk.Photo()])
        for place, heading, pitch in zip(STOPS, (15, 290, 240), (-10, -30, 5), strict=True)
    ],
    "look at": [
        nk.Waypoint(place, look_at=(0, 0, 8), actions=[nk.Gimbal(-20), action])
        for place, action in zip(STOPS, (nk.Video(), nk.Photo(), nk.Video(False)), strict=True)
    ],
    "by distance": [
        nk.Waypoint(place, 300, hold=4, actions=[nk.Gimbal(-15), nk.PhotoEvery(metres)])
        for place, metres in zip(STOPS[1:], (5, 0), strict=True)
    ],
}


@pytest.fixture(params=[("m.plan", {}), ("m.plan", {"autopilot": "px4"}), ("m.kmz", {"model": "M3E"})], ids=str)
def scores(request, yard, tmp_path):
    """Gives the coverage of a flight's route, and that of its mission's file."""
    (name, export), options = request.param, {"max_range": 20, "origin": ORIGIN, "home": (20, -30, 0)}

    def of_flight(kind):
        route = nk.plan(yard, options["home"], None, nk.Hover(max_speed=3), via=FLIGHTS[kind], return_to_start=True)
        nk.export(route, tmp_path / name, ORIGIN, **export)
        return [nk.coverage(yard, TOWER, CAMERA, each, **options) for each in (route, tmp_path / name)]

    return of_flight


def test_a_missions_stills_are_those_of_its_route(scores):
    planned, flown = scores("stills")
    assert 0.1 < planned.coverage == pytest.approx(flown.coverage, abs=0.005)
    assert flown.photos.position == pytest.approx(np.array(STOPS), abs=0.3)
    assert flown.photos.heading_deg == pytest.approx([15, 290, 240], abs=1)
    assert flown.photos.pitch_deg == pytest.approx([-10, -30, 5])


def test_a_missions_video_faces_what_it_looks_at(scores):
    photos = scores("look at")[1].photos
    assert photos.position[[0, -1]] == pytest.approx(np.array(STOPS)[[0, -1]], abs=2)  # ArduPilot cuts corners
    assert np.diff(photos.time).max() <= 0.1001
    off = photos.heading_deg - np.degrees(np.arctan2(*-photos.position[:, :2].T))
    assert np.abs((off + 180) % 360 - 180).max() < 2


def test_a_missions_trigger_counts_level_metres(scores):
    planned, flown = scores("by distance")
    assert flown.photos.position[:, 1] == pytest.approx([-10, -5, 0, 5, 10], abs=0.2)
    assert flown.photos.position == pytest.approx(planned.photos.position, abs=0.3)
    assert flown.photos.heading_deg == pytest.approx(300, abs=1)


def test_a_flight_without_pictures_must_be_said_to_be_filmed(yard):
    route = nk.plan(yard, (-20, 0, 30), (20, 0, 30), nk.Hover())
    with pytest.raises(nk.InputError, match="filmed=True"):
        nk.coverage(yard, TOWER, CAMERA, route, max_range=12)
    assert nk.coverage(yard, TOWER, CAMERA, [route], max_range=12, filmed=True).coverage == pytest.approx(
        1 / 9, abs=0.01
    )
