"""`inspect` as users call it. The scenes are boxes, whose faces give the expected shares by arithmetic."""

import re
import signal

import numpy as np
import pytest
import trimesh

import navkit as nk
from navkit.inspection import targets

CAMERA = nk.Camera(fov_deg=(90, 74), pixels=(4000, 3000), pitch_deg=(-90, 90))
GROUND, LOW, HIGH = nk.Box((-10, -10, -1), (14, 14, 0)), (0, 0, 0), (4, 4, 4)


def box(low, high):
    solid = trimesh.creation.box(bounds=[low, high])
    return nk.Mesh(solid.vertices, solid.faces)


CUBE = box(LOW, HIGH)


@pytest.fixture(scope="module")
def yard():
    return nk.build([GROUND, CUBE], voxel_size=0.5, headroom=8)


@pytest.fixture(autouse=True)
def few_samples(monkeypatch):
    monkeypatch.setattr(targets, "_PLANNING", (1000, 1000))
    monkeypatch.setattr(targets, "_MEASURING", (5000, 5000))


def inspected(volume, target=CUBE, vehicle=None, camera=CAMERA, **options):
    options = {"max_range": 6, "spare": 0.5, "overlap": 0} | options
    return nk.inspect(volume, target, vehicle or nk.Hover(radius=0.3), camera, **options)


def shares(plan):
    return {each.reason: each.share for each in plan.missed}


def share_of_cube_seen(photos, max_range=6):
    """Of the five faces over the ground. Nothing hides a convex solid's face from in front of it."""
    rng, rows = np.random.default_rng(1), np.arange(4000)
    normals = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1)])[rows % 5]
    points = np.where(normals, 2 + 2 * normals, rng.uniform(0, 4, normals.shape))
    is_seen = np.zeros(len(rows), bool)
    for eye, heading, pitch in zip(photos.position, *np.radians([photos.heading_deg, photos.pitch_deg]), strict=True):
        ahead = np.array([np.sin(heading) * np.cos(pitch), np.cos(heading) * np.cos(pitch), np.sin(pitch)])
        right, rays = np.array([np.cos(heading), -np.sin(heading), 0]), points - eye
        sides = np.abs(rays @ np.array([right, np.cross(right, ahead)]).T)
        is_framed = (sides <= np.outer(rays @ ahead, np.tan(np.radians(CAMERA.fov_deg) / 2))).all(axis=1)
        lengths = np.linalg.norm(rays, axis=1)
        is_seen |= is_framed & (lengths <= max_range) & (-(rays * normals).sum(axis=1) >= lengths / 2)
    return is_seen.mean()


def test_a_plan_sees_what_it_says_and_is_the_same_each_time(yard):
    steps = []
    plan, again = inspected(yard), inspected(yard, progress=lambda *step: steps.append(step))
    assert plan.ok
    assert plan.coverage >= 0.98
    assert plan.coverage == pytest.approx(share_of_cube_seen(plan.photos), abs=0.01)
    assert plan.coverage + sum(shares(plan).values()) == pytest.approx(1)
    assert sum(each.share for each in plan.uncounted) == pytest.approx(7 / 12, abs=0.01)  # the inside and the base
    assert "flown outside" in plan.message
    assert again.message == plan.message
    assert np.array_equal(again.photos.position, plan.photos.position)
    assert [done for done, _ in steps] == list(range(1, steps[-1][1] + 1))


def test_a_fence_puts_a_face_out_of_reach_and_both_shares_are_given(yard):
    plan = inspected(yard, rules=nk.NoFly(nk.Box((4, -10, -1), (14, 14, 20))))
    assert plan.ok
    assert plan.route.points[:, 0].max() < 4
    assert shares(plan)["out of reach with this margin"] == pytest.approx(1 / 5, abs=0.01)
    assert np.allclose(plan.missed[0].points[:, 0], 4, atol=0.01)
    of_seeable, of_all = map(float, re.findall(r"([\d.]+)%", plan.message)[:2])
    assert of_all == pytest.approx(100 * plan.coverage, abs=0.1)
    assert of_seeable == pytest.approx(of_all / 0.8, abs=1)
    assert "loosen the rules" in plan.message


def test_a_roof_is_beyond_a_camera_that_cannot_look_down(yard):
    plan = inspected(yard, camera=nk.Camera(fov_deg=(50, 38.6), pixels=(4000, 3000), pitch_deg=(0, 0)))
    assert plan.ok
    assert not plan.photos.pitch_deg.any()
    reason, share, points = plan.missed[0]
    assert reason == "beyond the gimbal"
    assert share * np.mean(points[:, 2] > 4) == pytest.approx(1 / 5, abs=0.01)
    assert not ((points[:, 2] > 0.5) & (points[:, 2] < 4)).any()  # lower down, the ground's voxels hide level views


def test_a_face_behind_a_screen_is_hidden():
    volume = nk.build([GROUND, CUBE, nk.Box((5, -4, 0), (5.4, 8, 8))], voxel_size=0.25, headroom=4)
    plan = inspected(volume, max_incidence_deg=45)
    assert plan.ok
    assert shares(plan)["hidden"] == pytest.approx(1 / 5, abs=0.01)


def test_a_home_in_a_flooded_tank_inspects_its_inside():
    tank = box((0, 0, -8), (8, 6, -2))
    volume = nk.build(tank, voxel_size=0.25, padding=3, water=nk.Water(level=0))
    plan = inspected(volume, tank, home=(4, 3, -5), domain="underwater", max_range=4)
    assert plan.ok
    assert plan.coverage >= 0.98
    assert (np.abs(plan.route.points - (4, 3, -5)) <= np.subtract((4, 3, 3), 0.8)).all()
    assert np.allclose(plan.route.points[[0, -1]], (4, 3, -5))
    assert sum(each.share for each in plan.uncounted) == pytest.approx(1 / 2, abs=0.01)


def test_a_job_that_outlasts_a_battery_is_measured_and_cut_into_sorties(yard):
    home = nk.AboveGround((-6, -6), 0)
    plan = inspected(yard, vehicle=nk.Hover(radius=0.3, endurance=60), home=home, overlap=0.7)
    assert not plan.ok
    assert plan.needs_sorties
    assert plan.coverage >= 0.98
    assert "sorties" in plan.message


@pytest.mark.parametrize(("home", "words"), [((2, 2, 500), "outside the bounds"), ((2, 2, -0.5), "of the geometry")])
def test_a_bad_home_fails_before_any_looking(yard, home, words):
    plan = inspected(yard, home=home, progress=lambda *_: pytest.fail("it looked"))
    assert not plan.ok
    assert words in plan.message
    assert "snap" not in plan.message


def test_ctrl_c_is_heard(yard):
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
    with pytest.raises(KeyboardInterrupt):
        inspected(yard, max_range=1.5, overlap=0.9)
    signal.signal(signal.SIGVTALRM, before)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"gsd": "0.2mm"}, "needs a distance of 0.4 m.*keeps 0.8 m.*a coarser gsd, a longer lens, or a smaller spare"),
        ({"max_range": 0.5}, "a greater max_range"),
        ({"max_range": None}, "give gsd.* or max_range"),
        ({"max_range": None, "gsd": 2}, "for millimetres"),
        ({"target": box((50, 0, 0), (54, 4, 4))}, "outside the volume.*build the volume with the target"),
        ({"target": box((7, 7, 3), (9, 9, 5))}, "only free space"),
        ({"vehicle": "drone"}, "must be a Hover"),
        ({"camera": None}, "must be a Camera"),
        ({"coverage": 98}, "at most 1"),
        ({"max_incidence_deg": 120}, "at most 90"),
        ({"overlap": 70}, "from 0 to 0.95"),
        ({"mode": "video"}, "leave it out for a video"),
        ({"rules": nk.NoFly(nk.Box((-7, -7, -1), (11, 11, 20)))}, "loosen the rules"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_remedy(yard, options, words):
    with pytest.raises(nk.InputError, match=words):
        inspected(yard, **options)
