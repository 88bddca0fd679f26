"""What a plan says that it covers, against a ray caster that shares no code with navkit."""

import math
import pickle

import numpy as np
import pytest
from pyproj import Transformer
from support.photo_oracles import bilinear, photo_counts, triggered_poses
from support.raster_samples import rasterio

import navkit as nk
from navkit.surveying.areas import Area
from navkit.surveying.measure import SurveyGoal, measured

FOV = 71.6, 56.7
CAMERA = nk.Camera(fov_deg=FOV, pixels=(4032, 3024))
GOAL = SurveyGoal(CAMERA, height=40, tolerance=4, spacing=16, overlap=(0.75, 0.7))
FIELD = np.array([(60, 60), (180, 60), (180, 140), (60, 140)], float)
LEVEL = np.zeros((24, 20))


def site(*things, heights=LEVEL):
    return nk.build([nk.Terrain(heights, cell_size=10), *things], voxel_size=1, headroom=100)


def flown(volume, goal=GOAL, *, z=40, rows=range(52, 150, 16), pitch=-90, every=10, area=FIELD, rules=()):
    """Measures level lines that run east and west in turn."""
    lines = [np.array([(40, y, z), (200, y, z)], float)[:: (-1) ** rank] for rank, y in enumerate(rows)]
    begin, end = [nk.Gimbal(pitch), nk.PhotoEvery(every)], nk.PhotoEvery(0)
    via = [
        each for a, b in lines for each in (nk.Waypoint(a, actions=begin, hold=3), nk.Waypoint(b, actions=end, hold=1))
    ]
    route = nk.plan(volume, (20, 20, z), None, nk.Hover(), via=via, rules=rules)
    return measured(volume, Area([area]), route, lines, goal)


def shares(plan):
    assert plan.coverage + sum(each.share for each in plan.missed) == pytest.approx(1)
    return {each.reason: each.share for each in plan.missed}


def scattered(low, high, count=4000):
    return np.random.default_rng(0).uniform(low, high, (count, 2))


@pytest.fixture(scope="module")
def level():
    return site()


@pytest.mark.parametrize("pitch", [-90, -60])
def test_coverage_and_missed_ground_agree_with_the_ray_caster(pitch):
    x, y = np.mgrid[5:240:10, 5:200:10]
    heights = 6 * np.sin(x / 25) * np.cos(y / 30)
    boxes = [[(80, 70, -9), (100, 110, 28)], [(106, 70, -9), (126, 110, 28)], [(140, 100, 12), (170, 130, 14)]]
    plan = flown(site(*(nk.Box(*box) for box in boxes), heights=heights), pitch=pitch)
    poses = list(zip(plan.photos.position, plan.photos.heading_deg, plan.photos.pitch_deg, strict=True))

    def counts(xy, boxes=boxes):
        return photo_counts(xy, poses, FOV, bilinear(heights, (0, 0), 10), boxes)

    xy = scattered(FIELD[0], FIELD[2])
    truth, found = np.mean(counts(xy) >= 5), shares(plan)
    assert truth < np.mean(counts(xy, ()) >= 5) - 0.15
    assert truth - 0.05 <= plan.coverage + found.get("GSD too coarse", 0) <= truth + 0.01  # voxels thicken the boxes
    points = {each.reason: each.points[:, :2] for each in plan.missed}
    thicker = [np.add(box, [[-1], [1]]) for box in boxes]
    unseen = np.vstack([points[reason] for reason in ("hidden", "in a narrow gap", "too few photos")])
    assert np.mean(counts(unseen, thicker) < 5) > 0.95


def test_photos_follow_the_actions_and_the_cameras_interval(level):
    photos = flown(level, rows=[60, 80], pitch=-70, every=25).photos
    assert photos.position[:, 0] == pytest.approx([*range(40, 200, 25), *range(200, 40, -25)], abs=0.1)
    assert photos.heading_deg[[3, 10]] == pytest.approx([90, 270])
    assert set(photos.pitch_deg) == {-70}
    slow = GOAL._replace(camera=nk.Camera(fov_deg=FOV, pixels=(4032, 3024), min_interval=4))
    plan = flown(level, slow)
    assert np.diff(plan.photos.time).min() == pytest.approx(4)
    assert not plan
    assert list(shares(plan)) == ["too few photos"]


def test_a_photo_after_a_take_off_is_taken_at_its_own_place(level):
    via = [(60, 60, 40), nk.Waypoint((100, 60, 40), look_at=(100, 100, 0), actions=nk.Photo())]
    route = nk.plan(level, (20, 20, 0), (20, 20, 0), nk.Hover(), via=via)
    photos = measured(level, Area([FIELD]), route, [], GOAL).photos
    assert photos.position.tolist() == [pytest.approx([100, 60, 40], abs=0.01)]
    assert (math.cos(math.radians(photos.heading_deg[0])), photos.pitch_deg[0]) == pytest.approx((1, -45), abs=0.01)


def test_the_gsd_is_that_of_the_true_height(level):
    plan = flown(level)
    assert (plan.ok, plan.coverage, plan.missed) == (True, 1, ())
    assert plan.gsd == pytest.approx(40 * 2 * math.tan(math.radians(FOV[0] / 2)) / 4032)
    assert shares(high := flown(level, z=55)) == {"GSD too coarse": 1}
    assert not high.ok


def test_a_shortfall_is_not_exported_unless_it_was_accepted(level, tmp_path):
    plan = flown(level, rows=range(52, 110, 16))
    assert (plan.ok, plan.route.ok) == (False, True)
    assert plan.missed[0].points[:, 1].min() > 110
    with pytest.raises(nk.InputError, match=r"too few photos.*98% is needed.*coverage=0\.\d"):
        nk.export(plan, tmp_path / "a.csv")
    accepted = flown(level, GOAL._replace(coverage=0.6), rows=range(52, 110, 16))
    nk.export(pickle.loads(pickle.dumps(accepted)), tmp_path / "a.csv")
    assert nk.check(level, accepted)
    assert not nk.check(site(nk.Box((100, 40, 0), (102, 60, 50))), accepted)
    assert {"area", "photos", "missed"} <= {trace.name for trace in nk.show(plan).data}


def test_a_roof_is_measured_in_place_of_the_ground_under_it():
    assert flown(site(nk.Box((100, 80, 0), (140, 120, 3)))).coverage == 1
    assert flown(site(nk.Box((0, 0, 60), (240, 200, 62)))).coverage == 1  # a ceiling over the flight
    tall = flown(site(nk.Box((100, 80, 0), (140, 120, 30))))  # so near that the photos do not overlap on it
    assert not tall.ok
    assert shares(tall)["too few photos"] == pytest.approx(1 / 6, abs=0.02)
    assert np.median(tall.missed[0].points[:, 2]) == pytest.approx(30, abs=1)


def test_fenced_ground_is_missed_but_does_not_fail_a_plan(level):
    fenced = flown(level, rows=range(52, 110, 16), rules=nk.NoFly(nk.Box((0, 112, 0), (240, 200, 200))))
    assert fenced.ok
    assert list(shares(fenced)) == ["inside a fence"]


def test_ground_that_more_photos_would_show_fails_a_plan():
    walls = site(*(nk.Box((x, 50, 0), (x + 2, 150, 20)) for x in range(60, 180, 20)))
    assert flown(walls, every=4).ok
    plan = flown(walls, every=20)
    assert not plan.ok
    assert shares(plan)["hidden"] > 0.1


def test_ground_without_data_fails_a_plan():
    heights = LEVEL.copy()
    heights[14:, 12:] = np.nan
    plan = flown(site(heights=heights), rows=range(52, 110, 16))
    assert not plan.ok
    assert shares(plan)["no data"] == pytest.approx(1 / 12, abs=0.02)


def test_a_sonar_covers_half_a_spacing_where_its_line_is_at_its_height(level):
    sonar = SurveyGoal(None, height=40, tolerance=4, spacing=20)
    assert flown(level, sonar, rows=[70, 90, 110, 130]).coverage == 1
    assert shares(flown(level, sonar, rows=[70, 90, 130])) == {"no line at its height": pytest.approx(0.25, abs=0.005)}
    ramp = np.maximum(np.arange(5, 240, 10.0) - 125, 0)[:, None] / 5 + LEVEL  # 4 m high at x = 145
    plan = flown(site(heights=ramp), sonar, rows=[70, 90, 110, 130])
    assert plan.coverage == pytest.approx((145 - 60 + math.pi * 10 / 4) / 120, abs=0.015)


@pytest.mark.parametrize("centre", [(781180, 188995), (782298, 188005), (783416, 188995)])
def test_the_mission_for_a_davos_plot_has_its_ground_in_five_photos(shared_data, tmp_path, centre):
    file, (low, high) = shared_data / "terrain" / "davosdorf.tif", centre + np.array([(-250, -200), (250, 200)])
    volume = nk.build(nk.read(file, bounds=[(*low - 100, 0), (*high + 100, 5000)]), voxel_size=2, headroom=120)
    camera = nk.Camera(fov_deg=FOV, pixels=(4032, 3024), min_interval=2)
    plan = nk.survey(volume, nk.Box((*low, 0), (*high, 0)), nk.Hover(), camera, height=60, overlap=(0.75, 0.7))
    mission = nk.export(plan, tmp_path / "plot.plan", return_height=600)
    flight = nk.simulate(tmp_path / "plot.plan")
    with rasterio.open(file) as raster:
        ground = bilinear(raster.read(1)[::-1].T.astype(float), raster.bounds[:2], raster.res[0])
        home = mission.home
        about_home = f"+proj=aeqd +lat_0={home.lat} +lon_0={home.lon} +datum=WGS84"
        xy = Transformer.from_crs(about_home, raster.crs.to_wkt(), always_xy=True).transform(*flight.positions.T[:2])
    positions = np.column_stack([*xy, flight.positions[:, 2] + home.alt])
    poses = triggered_poses(tmp_path / "plot.plan", flight.times, positions, flight.items, interval=2)
    assert len(poses) == pytest.approx(len(plan.photos), rel=0.05)
    assert np.mean(photo_counts(scattered(low, high, 1500), poses, FOV, ground) >= 5) >= 0.99
    assert plan.coverage >= 0.99


def test_timed_photos_are_an_interval_apart(level):
    ends = nk.Waypoint((40, 100, 40), actions=nk.PhotoEvery(seconds=3)), nk.Waypoint((200, 100, 40))
    route = nk.plan(level, *ends, nk.Hover())
    plan = measured(level, Area([FIELD]), route, [np.array([end.place for end in ends])], GOAL)
    assert plan.photos.time == pytest.approx(np.arange(0, route.trajectory.duration, 3))
