"""Inspections by video, against a count of the frames that hold each point of a ball."""

from functools import cache

import numpy as np
import pytest
from scipy.spatial import ConvexHull

import navkit as nk

RADIUS, RANGE, YAW_RATE, PITCH_RATE, FRAME = 4, 7, 40, 25, 0.1
CAMERA = nk.Camera(fov_deg=(75, 55), pixels=(640, 480), pitch_deg=(-85, 70), max_pitch_rate_deg=PITCH_RATE)
VEHICLE = nk.Hover(radius=0.3, max_speed=2, max_yaw_rate_deg=YAW_RATE)


def directions(count):
    heights, turns = 1 - (2 * np.arange(count) + 1) / count, np.pi * (3 - 5**0.5) * np.arange(count)
    return np.column_stack([np.sqrt(1 - heights**2) * np.cos(turns), np.sqrt(1 - heights**2) * np.sin(turns), heights])


HULL = ConvexHull(RADIUS * directions(600))


def planned(**options):
    ball = nk.Mesh(HULL.points, HULL.simplices)
    volume = nk.build(ball, voxel_size=0.4, padding=RANGE + 1)
    return nk.inspect(volume, ball, VEHICLE, CAMERA, max_range=RANGE, mode="video", spare=1, **options)


plan_with = cache(planned)


def frames_of(plan):
    return plan.camera(np.arange(0, plan.route.trajectory.duration, FRAME))


def share_seen(frames):
    """Nothing hides a point of a ball that faces the camera."""
    ways = directions(3000)
    planes = HULL.equations[(ways @ HULL.equations[:, :3].T / -HULL.equations[:, 3]).argmax(axis=1)]
    normals = planes[:, :3]
    points = ways * (-planes[:, 3] / (ways * normals).sum(axis=1))[:, None]
    seen = np.zeros(len(normals), bool)
    wide, high = np.tan(np.radians(CAMERA.fov_deg) / 2)
    for eye, heading, pitch in zip(frames.position, *np.radians([frames.heading_deg, frames.pitch_deg]), strict=True):
        ahead = np.array([np.sin(heading) * np.cos(pitch), np.cos(heading) * np.cos(pitch), np.sin(pitch)])
        right = np.array([np.cos(heading), -np.sin(heading), 0])
        rays = points - eye
        depths, lengths = rays @ ahead, np.linalg.norm(rays, axis=1)
        is_framed = (np.abs(rays @ right) <= depths * wide) & (np.abs(rays @ np.cross(right, ahead)) <= depths * high)
        seen |= is_framed & (lengths <= RANGE) & (-(rays * normals).sum(axis=1) >= lengths / 2)
    return seen.mean()


@pytest.mark.parametrize("options", [{}, {"coverage": 0.8}], ids=str)
def test_the_frames_hold_what_the_plan_reports(options):
    plan = plan_with(**options)
    assert plan.ok
    assert plan.coverage >= options.get("coverage", 0.98)
    assert share_seen(frames_of(plan)) == pytest.approx(plan.coverage, abs=0.01)


def test_the_camera_keeps_to_its_rates_and_its_reach():
    frames = frames_of(plan_with())
    assert np.abs(np.diff(np.unwrap(frames.heading_deg, period=360))).max() <= YAW_RATE * FRAME + 1e-6
    assert np.abs(np.diff(frames.pitch_deg)).max() <= PITCH_RATE * FRAME + 1e-6
    assert -85 - 1e-9 <= frames.pitch_deg.min() < frames.pitch_deg.max() <= 70 + 1e-9


def test_the_flight_keeps_its_margin():
    assert (
        np.linalg.norm(frames_of(plan_with()).position, axis=1).min() >= RADIUS + 1.27
    )  # the faces lie 0.03 m inside the ball


def test_a_lower_goal_gives_a_shorter_flight():
    assert plan_with(coverage=0.8).route.length < 0.9 * plan_with().route.length


def test_a_flight_from_home_returns_there():
    plan = planned(home=(-10, 0, 0))
    assert plan.ok
    assert plan.route.points[[0, -1]] == pytest.approx(np.array([(-10, 0, 0)] * 2))
    assert share_seen(frames_of(plan)) >= 0.97


def test_a_video_is_repeatable():
    first, second = frames_of(plan_with()), frames_of(planned())
    for name in "position", "heading_deg", "pitch_deg":
        assert np.array_equal(getattr(first, name), getattr(second, name))


@pytest.mark.filterwarnings("ignore::navkit.NavkitWarning")
def test_a_mission_sees_what_its_plan_does(tmp_path):
    hull = ConvexHull(np.indices((2, 2, 2)).reshape(3, -1).T * (14, 10, 6))
    hall, camera = nk.Mesh(hull.points, hull.simplices), nk.Camera(fov_deg=74, pixels=(4000, 3000))
    volume = nk.build([hall, nk.Box((-14, -10, -1), (24, 20, 0))], voxel_size=0.5, headroom=12)
    home, origin = nk.AboveGround((-12, 0), 0), nk.LatLon(47, 8, 400)
    plan = nk.inspect(volume, hall, nk.Hover(), camera, max_range=9, spare=2, mode="video", home=home)
    nk.export(plan, tmp_path / "video.plan", origin, failsafe="hover")
    flown = nk.coverage(volume, hall, camera, tmp_path / "video.plan", max_range=9, origin=origin)
    assert flown.coverage == pytest.approx(plan.coverage, abs=0.004)
