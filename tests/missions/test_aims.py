"""A camera that turns in flight: its poses, its missions as their files have them, and its sorties."""

import math

import numpy as np
import pytest
from scipy.spatial import cKDTree

import navkit as nk
from navkit.surveying.aiming import aimed, poses_at

ORIGIN, HOME = nk.LatLon(47, 8, 400), (10, 10, 0)
CAMERA = nk.Camera(fov_deg=75, pixels=(4000, 3000))
CORNERS = [(30, 30, 15), (90, 30, 15), (90, 60, 25), (60, 90, 25), (30, 90, 15), (30, 50, 20)]
EXPORTS = {
    "ardupilot": ("m.plan", {}),
    "px4": ("m.plan", {"autopilot": "px4"}),
    "pilot": ("m.kmz", {"model": "M3E"}),
    "fly": ("m.kmz", {"model": "Mini 4 Pro"}),
    "litchi": ("m.csv", {"format": "litchi"}),
}


def wanted(points):
    """Aims that depend on the place alone, and cross north."""
    x, y, _ = np.transpose(points)
    return 100 * np.sin(x / 9) + 5 * y, -35 + 30 * np.sin((x + y) / 11)


def apart(first, second):
    return np.abs((first - second + 180) % 360 - 180)


@pytest.fixture(scope="module")
def volume():
    return nk.build(nk.Box((0, 0, -1), (120, 120, 0)), voxel_size=1, headroom=70)


def filmed(volume, lift=0, **limits):
    via = [
        nk.Waypoint(CORNERS[0], actions=nk.Video()),
        *CORNERS[1:-1],
        nk.Waypoint(CORNERS[-1], actions=nk.Video(False)),
    ]
    route = nk.plan(volume, HOME, None, nk.Hover(max_speed=2, **limits), via=via, return_to_start=True)
    trajectory = route.trajectory or route.internal.overlong.trajectory
    times = np.linspace(trajectory.arrivals[1], trajectory.arrivals[-2], 300)
    heading, pitch = wanted(trajectory.sample(times).position)
    return aimed(route, times, heading % 360, pitch + lift), times


def camera_of(mission):
    """Follows a mission's items over its modelled flight. Gives the place from home, heading and pitch of its video."""
    flight, is_dji = nk.simulate(mission), mission.autopilot == "dji"
    angles, goals, rates, is_on, rows = np.zeros(2), np.zeros(2), [45, 60], False, []
    for number, item in enumerate(mission.items, 1):
        is_on = {2500: True, 2501: False}.get(item.command, is_on)
        if item.command in (205, 1000):
            goals[1] = item.params[0]
        elif item.command == 115:
            goals[0], rates[0] = item.params[0], min(item.params[1] or 60, 60)
        elif item.command == 16 and mission.autopilot != "ardupilot" and not math.isnan(item.params[3]):
            goals[0] = item.params[3]
        turn = (goals - angles + 180) % 360 - 180
        if len(own := np.flatnonzero(flight.items == number)):
            places, seconds = flight.positions[own], flight.times[own] - flight.times[max(own[0] - 1, 0)]
            gone = np.linalg.norm(places - places[0], axis=1) + 0.01 * seconds + 1e-9
            shares = gone[:, None] / gone[-1]
            reach = np.outer(seconds, rates)
            track = angles + (turn * shares if is_dji else np.clip(turn, -reach, reach))
            rows += [np.column_stack([places, track])] * is_on
            angles = track[-1]
    return np.split(np.concatenate(rows), [3, 4], axis=1)


def test_aims_leave_the_flight_as_it_was_and_are_met(volume):
    route, times = filmed(volume)
    poses = poses_at(route, CAMERA, times)
    heading, pitch = wanted(poses.position)
    assert apart(poses.heading_deg, heading).max() < 1e-6
    assert poses.pitch_deg == pytest.approx(pitch)


def test_poses_keep_to_the_rates_and_the_gimbals_reach(volume):
    route, _ = filmed(volume, max_yaw_rate_deg=10)
    camera = nk.Camera(fov_deg=75, pixels=(4000, 3000), pitch_deg=(-50, 0), max_pitch_rate_deg=2)
    poses = poses_at(route, camera, np.arange(0, route.trajectory.duration, 0.1))
    assert apart(poses.heading_deg[1:], poses.heading_deg[:-1]).max() == pytest.approx(1)
    assert np.abs(np.diff(poses.pitch_deg)).max() == pytest.approx(0.2)
    assert poses.pitch_deg.min() == pytest.approx(-50)


def test_a_surveys_camera_is_where_its_photos_are_taken(volume):
    plan = nk.survey(volume, nk.Box((45, 45, 0), (75, 75, 0)), nk.Hover(), CAMERA, height=20, oblique_deg=30)
    poses = plan.camera(plan.photos.time)
    assert len(set(plan.photos.pitch_deg)) == 2
    assert poses.pitch_deg == pytest.approx(plan.photos.pitch_deg)
    assert poses.position == pytest.approx(plan.photos.position)


@pytest.mark.parametrize("kind", EXPORTS)
def test_a_missions_camera_follows_the_plans(volume, tmp_path, kind):
    route, times = filmed(volume)
    name, options = EXPORTS[kind]
    written = nk.export(route, tmp_path / name, origin=ORIGIN, return_height=40, **options)
    mission = nk.read_mission(tmp_path / name)
    places, heading, pitch = camera_of(mission)
    poses = poses_at(route, CAMERA, np.linspace(times[0], times[-1], 3000))
    gaps, rows = cKDTree(poses.position).query(places + HOME)
    assert gaps.max() < 2
    assert cKDTree(places + HOME).query(poses.position)[0].max() < 2
    for errors in apart(heading[:, 0], poses.heading_deg[rows]), apart(pitch[:, 0], poses.pitch_deg[rows]):
        assert errors.mean() < 6
        assert np.percentile(errors, 98) < 16
    assert nk.simulate(mission).duration == pytest.approx(written.duration, rel=0.05)


@pytest.mark.parametrize("kind", [*EXPORTS, "sorties"])
def test_a_turn_on_the_spot_is_filmed(volume, tmp_path, kind):
    via = [nk.Waypoint(CORNERS[0], actions=nk.Video()), nk.Waypoint(CORNERS[1], hold=12), *CORNERS[2:]]
    route = nk.plan(volume, HOME, None, nk.Hover(max_speed=2), via=via, return_to_start=True)
    route = aimed(route, route.trajectory.arrivals[2] + np.arange(0, 13, 3), [0, 120, 240, 300, 0], [0, 0, -60, -60, 0])
    if kind == "sorties":
        route = nk.sorties(volume, route, (20, 10, 0))[0]
    name, options = EXPORTS.get(kind, EXPORTS["ardupilot"])
    nk.export(route, tmp_path / name, origin=ORIGIN, return_height=40, **options)
    places, heading, pitch = camera_of(nk.read_mission(tmp_path / name))
    is_there = np.linalg.norm(places + route.points[0] - CORNERS[1], axis=1) < 1
    assert apart(heading[~is_there], 0).max() < 1
    for aim in (60, 0), (120, 0), (180, -30), (240, -60), (300, -60):
        assert np.maximum(apart(heading, aim[0]), apart(pitch, aim[1]))[is_there].min() < 20


@pytest.mark.parametrize("kind", EXPORTS)
def test_a_quick_sweep_reaches_its_ends_past_crowded_places(volume, tmp_path, kind):
    places = [nk.Waypoint(CORNERS[0], actions=nk.Video()), (40, 30, 15), (40, 30.3, 15), (50, 30, 15)]
    route = nk.plan(volume, HOME, None, nk.Hover(max_speed=2), via=[nk.Line(places, 2, 1)], return_to_start=True)
    times = route.trajectory.arrivals[1] + np.array([2, 4, 6, 8])
    name, options = EXPORTS[kind]
    nk.export(aimed(route, times, [0] * 4, [-30, 25, -80, -30]), tmp_path / name, ORIGIN, return_height=40, **options)
    mission = nk.read_mission(tmp_path / name)
    assert {25, -80} <= {item.params[0] for item in mission.items if item.command in (205, 1000)}


def test_a_pitch_beyond_the_aircrafts_gimbal_is_refused(volume, tmp_path):
    with pytest.raises(nk.InputError, match=r"reaches from -90 to 35: plan with a camera that has pitch_deg="):
        nk.export(filmed(volume, lift=60)[0], tmp_path / "m.kmz", origin=ORIGIN, model="M3E")


@pytest.mark.parametrize(("limits", "options"), [({"endurance": 235}, {}), ({}, {"max_items": 65})])
def test_sorties_restore_the_video_and_the_aim(volume, limits, options):
    sorties = nk.sorties(volume, filmed(volume, **limits)[0], HOME, **options)
    assert len(sorties) > 1, sorties.message
    length = 0
    for route in sorties:
        actions = [action for stop in route.internal.stops for action in stop.actions]
        assert actions == [nk.Video(), nk.Video(False)]
        arrivals = route.trajectory.arrivals
        poses = poses_at(route, CAMERA, np.linspace(arrivals[1], arrivals[-2], 200))
        heading, pitch = wanted(poses.position)
        assert max(apart(poses.heading_deg, heading).max(), apart(poses.pitch_deg, pitch).max()) < 10
        length += np.linalg.norm(np.diff(poses.position, axis=0), axis=1).sum()
    assert length == pytest.approx(sum(map(math.dist, CORNERS, CORNERS[1:])), rel=0.02)
