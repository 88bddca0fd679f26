"""Sorties, judged by the files that they export: flown in the model, with a trigger and a camera of the tests' own."""

import math
import pickle
import warnings
from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.spatial import KDTree

import navkit as nk
from tests.support.photo_oracles import triggered_poses
from tests.surveying.test_survey import CAMERA, CORNER, TORPEDO, modelled, points_on, rectangle

ORIGIN = nk.LatLon(47, 8, 0)
HOME = (20, 20, 0)


@pytest.fixture(scope="module")
def flat():
    return nk.build(nk.Terrain(np.zeros((200, 200)), origin=(-500, -500), cell_size=10), voxel_size=4, headroom=160)


@pytest.fixture(scope="module")
def hill():
    x, y = np.mgrid[:60, :60] * 10.0
    heights = 50 * np.exp(-((x - 250) ** 2 + (y - 250) ** 2) / 80**2)
    return nk.build(nk.Terrain(heights, origin=CORNER, cell_size=10, crs="EPSG:32632"), voxel_size=4, headroom=120)


def exported(sorties, file, *origin, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", nk.NavkitWarning)
        missions = nk.export(sorties, file, *origin, **options)
    return missions, sorted(file.parent.glob(f"*{file.suffix}"))


def assert_holds_every_photo(volume, plan, sorties, file):
    assert sorties.ok, sorties.message
    vehicle, taken = plan.route.vehicle, []
    for mission, each, sortie in zip(*exported(sorties, file, return_height="least"), sorties.table, strict=True):
        assert nk.check(volume, each, return_height=sortie.return_height).ok
        flight, places, _ = modelled(mission, volume.crs)
        assert flight.duration == pytest.approx(sortie.time, abs=1)
        assert flight.duration <= vehicle.endurance * (1 - vehicle.reserve)
        assert np.hypot(*(places[[0, -1], :2] - sortie.home[:2]).T).max() < 1
        poses = triggered_poses(each, flight.times, places, flight.items, CAMERA.min_interval)
        assert sortie.photos <= len(poses) <= 1.05 * sortie.photos + 1
        taken += [eye for eye, *_ in poses]
    trigger = np.median(np.hypot(*np.diff(plan.photos.position[:, :2], axis=0).T))
    gaps = KDTree(np.array(taken)[:, :2]).query(plan.photos.position[:, :2])[0]
    assert (gaps < 0.6 * trigger).all()


def assert_follows_every_line(lines, sorties, tolerance):
    tracks = [route.trajectory.at_distance(np.arange(0, route.trajectory.length)).position for route in sorties]
    assert KDTree(np.vstack(tracks)).query(points_on(lines))[0].max() <= tolerance + 0.5


def test_a_davos_survey_is_cut_into_missions_that_hold_every_photo(shared_data, tmp_path):
    volume = nk.build(nk.read(shared_data / "terrain" / "davosdorf.tif"), voxel_size=5, headroom=130)
    centre = 782298, 188005
    plan = nk.survey(
        volume, rectangle(centre, 300, 300), nk.Hover(endurance=600), CAMERA, height=60, overlap=(0.75, 0.7)
    )
    sorties = nk.sorties(volume, plan, nk.AboveGround(centre, 0))
    assert 1 < len(sorties) <= math.ceil(sum(sortie.time for sortie in sorties.table) / 480) + 1
    assert_holds_every_photo(volume, plan, sorties, tmp_path / "a.plan")


def test_a_survey_that_outlasts_its_battery_is_measured_and_names_sorties(flat, tmp_path):
    field = nk.Box((50, 50, 0), (250, 250, 0))
    plan = nk.survey(flat, field, nk.Hover(endurance=100), CAMERA, height=60)
    assert (plan.ok, plan.needs_sorties, plan.coverage) == (False, True, 1)
    assert "sorties" in plan.message
    with pytest.raises(nk.InputError, match="sorties"):
        nk.export(plan, tmp_path / "a.plan", ORIGIN)
    poor = nk.survey(
        flat, nk.Box((1400, 50, 0), (1500, 150, 0)), nk.Hover(endurance=10), CAMERA, height=60, spacing=200
    )
    assert not poor.needs_sorties
    with pytest.raises(nk.InputError, match="would not mend"):
        nk.sorties(flat, poor, HOME)


def test_each_sortie_has_a_return_height_that_is_vouched_for_and_a_stated_one_is_never_raised(hill, tmp_path):
    home = nk.AboveGround(CORNER + 100, 0)
    plan = nk.survey(hill, rectangle(CORNER + 300, 220, 220), nk.Hover(endurance=500), CAMERA, height=35)
    sorties = nk.sorties(hill, plan, home)
    assert_holds_every_photo(hill, plan, sorties, tmp_path / "a.plan")
    highest = max(sorties.table, key=lambda sortie: sortie.return_height)
    setting = f"RTL_ALT to {100 * highest.return_height:.0f}"
    assert highest.return_height > 50
    assert setting in sorties.message
    with pytest.raises(nk.InputError, match=f"{setting}.*return_height='least'"):
        nk.export(sorties, tmp_path / "b.plan")
    with pytest.raises(nk.InputError, match="other return heights"):
        nk.export(sorties, tmp_path / "b.plan", max_items=30, return_height="least")
    assert not list(tmp_path.glob("b*"))
    nk.export(sorties, tmp_path / "tracks.geojson")
    missions = nk.export(nk.sorties(hill, plan, home, return_height="least"), tmp_path / "a.plan")
    assert [each.return_height for each in missions] == [each.return_height for each in sorties.table]
    alone = nk.export(highest.route, tmp_path / "alone.plan", return_height="least")
    assert setting in alone.message
    assert not nk.check(hill, tmp_path / "alone.plan")
    found = nk.check(hill, tmp_path / "alone.plan", return_height="least")
    assert (found.ok, f"return at {highest.return_height:g} m" in found.message) == (True, True)
    with pytest.raises(nk.InputError, match="least safe height"):
        nk.export(sorties, tmp_path / "b.plan", return_height=20)
    with pytest.raises(nk.InputError, match="least safe height"):
        nk.export(highest.route, tmp_path / "b.plan")
    vouched = nk.export(nk.sorties(hill, plan, home, return_height=70), tmp_path / "c.plan")
    assert all("return at 70 m" in mission.message for mission in vouched)


def test_a_line_that_is_too_long_resumes_with_overlap_and_its_camera(flat):
    ends = [(0, 100, 40), (500, 100, 40), (500, 160, 40), (0, 160, 40), (0, 220, 40), (500, 220, 40)]
    line = nk.Line([nk.Waypoint(ends[0], actions=[nk.Gimbal(-60), nk.Video(), nk.PhotoEvery(20)]), *ends[1:]], 3)
    sorties = nk.sorties(flat, [line], (250, 150, 0), vehicle=nk.Hover(endurance=260))
    assert len(sorties) > 1
    assert_follows_every_line([ends], sorties, 3)
    acting = [[stop for stop in route.internal.stops if stop.actions] for route in sorties]
    for first, last in acting:
        assert first.actions == (nk.Gimbal(-60), nk.Video(), nk.PhotoEvery(20))
        assert last.actions == (nk.PhotoEvery(0), nk.Video(False))
    for before, after in pairwise(acting):
        assert 10 < math.dist(before[1].place, after[0].place) <= 20 + 1e-6


def test_no_fewer_sorties_in_the_same_order_would_do_and_each_photo_is_taken_once(flat, tmp_path):
    drone, angles = nk.Hover(endurance=280), np.linspace(0, 5, 7)
    places = [(20 + 200 * math.cos(angle), 20 + 200 * math.sin(angle), 30) for angle in angles]
    via = [nk.Waypoint(place, look_at=(*place[:2], 0), actions=nk.Photo()) for place in places]
    route = nk.plan(flat, HOME, None, drone, via=via, return_to_start=True)
    sorties = nk.sorties(flat, route, HOME)
    stills = [stop for each in sorties for stop in each.internal.stops if stop.actions]
    assert [(stop.place, stop.look_at) for stop in stills] == [(each.place, each.look_at) for each in via]

    def fits(some):
        try:
            return nk.export(nk.plan(flat, HOME, HOME, drone, via=some), tmp_path / "a.plan", ORIGIN) is not None
        except nk.InputError:
            return False

    assert len(sorties) > 1
    for cuts in combinations(range(1, len(via)), len(sorties) - 2):
        assert not all(fits(via[a:b]) for a, b in pairwise((0, *cuts, len(via))))


def test_the_gimbal_is_restored_where_it_overrides_no_look_at(flat):
    via = [nk.Waypoint((100, 20, 30), actions=[nk.Gimbal(-30), nk.Photo()]), nk.Waypoint((110, 20, 30), hold=100)]
    via += [nk.Waypoint((100, 60, 30), hold=100, look_at=(0, 0, 0)), nk.Waypoint((90, 60, 30), actions=nk.Photo())]
    _, second = nk.sorties(flat, via, HOME, vehicle=nk.Hover(endurance=320))
    assert [stop.actions for stop in second.internal.stops if stop.actions] == [(nk.Gimbal(-30), nk.Photo())]


def test_a_place_beyond_a_battery_is_named_and_a_second_home_reaches_it(flat):
    via, drone = [(100, 100, 30), (1400, 1400, 30), (100, 200, 30)], nk.Hover(endurance=250)
    sorties = nk.sorties(flat, via, HOME, vehicle=drone)
    assert (sorties.ok, len(sorties)) == (False, 0)
    assert "No battery reaches the point via[1], at (1400, 1400, 30)" in sorties.message
    far = nk.sorties(flat, [*via, (1400, 1300, 30), (1300, 1400, 30)], HOME, vehicle=drone)
    assert "3 of the job's 5 points" in far.message
    lanes = nk.survey(flat, nk.Box((1300, 1300, 0), (1400, 1400, 0)), drone, height=40, spacing=50)
    assert "4 of the job's 4 points" in nk.sorties(flat, lanes, HOME).message
    sorties = nk.sorties(flat, via, [HOME, (1300, 1300, 0)], vehicle=drone)
    assert [sortie.home for sortie in sorties.table] == [HOME, (1300, 1300, 0), HOME]
    assert "(9000, 0, 0)" in nk.sorties(flat, via[:1], [HOME, (9000, 0, 0)], vehicle=drone).message


def test_the_way_round_a_zone_and_the_wind_are_paid_for(flat, tmp_path):
    rules = [nk.NoFly(nk.Box((100, -300, -10), (120, 300, 200))), nk.Flow((4, 0, 0))]
    plan = nk.survey(
        flat, nk.Box((200, 0, 0), (400, 200, 0)), nk.Hover(endurance=500), height=40, spacing=25, rules=rules
    )
    sorties = nk.sorties(flat, plan, HOME, failsafe="continue")
    assert sorties.ok, sorties.message
    assert all(np.abs(route.points[:, 1]).max() > 300 for route in sorties)
    assert all(mission.battery <= 0.8 for mission in exported(sorties, tmp_path / "a.plan", ORIGIN)[0])
    assert_follows_every_line(plan.lines, sorties, 4)


def test_export_cuts_again_for_its_own_limit_and_the_cut_is_repeatable(flat, tmp_path):
    plan = nk.survey(flat, nk.Box((50, 50, 0), (250, 250, 0)), nk.Hover(), CAMERA, height=60)
    whole, limited = nk.sorties(flat, plan, HOME), nk.sorties(flat, plan, HOME, max_items=20)
    assert len(whole) == 1
    assert repr(limited) == repr(nk.sorties(flat, plan, HOME, max_items=20))
    assert "within a line" not in limited.message
    missions, _ = exported(pickle.loads(pickle.dumps(whole)), tmp_path / "a.plan", ORIGIN, max_items=20)
    assert len(missions) == len(limited) > 1
    assert max(len(mission.items) for mission in missions) < 20
    assert len(exported(limited, tmp_path / "b.waypoints", ORIGIN)[0]) == len(limited)
    assert "max_items" in nk.sorties(flat, plan, HOME, max_items=4).message


def test_a_wing_resumes_a_line_after_a_run_in(flat):
    arc = [(500 + 700 * math.cos(angle), 500 + 700 * math.sin(angle), 90) for angle in np.linspace(0, 6, 25)]
    line = nk.Line([nk.Waypoint(arc[0], actions=nk.PhotoEvery(30)), *arc[1:]], 15)
    sorties = nk.sorties(flat, [line], nk.Loiter((500, 500, 80)), vehicle=nk.FixedWing(airspeed=18, endurance=400))
    assert "within a line" in sorties.message
    assert "way back" not in sorties[0].message
    assert_follows_every_line([arc], sorties, 15)
    run_in, resumed = sorties[1].places[1:3]
    assert math.dist(run_in, resumed) == pytest.approx(4 * 18, abs=2)


def test_a_wing_flies_sorties_from_a_runway(flat):
    wing = nk.FixedWing(airspeed=18, max_climb_deg=12, endurance=560)
    plan = nk.survey(flat, nk.Box((200, 200, 0), (800, 700, 0)), wing, CAMERA, height=100)
    sorties = nk.sorties(flat, plan, nk.Runway((500, 0, 0), 90), failsafe="continue")
    assert len(sorties) > 1, sorties.message
    assert sum(sortie.photos for sortie in sorties.table) >= len(plan.photos)
    assert_follows_every_line(plan.lines, sorties, 10)


def test_a_dji_file_holds_the_return_height_so_that_nothing_is_to_be_set(hill, tmp_path):
    plan = nk.survey(hill, rectangle(CORNER + 300, 150, 150), nk.Hover(endurance=500), CAMERA, height=35)
    sorties = nk.sorties(hill, plan, nk.AboveGround(CORNER + 100, 0))
    with pytest.warns(nk.NavkitWarning) as told:
        missions = nk.export(sorties, tmp_path / "a.kmz", autopilot="dji", model="M3E")
    rows = next(str(each.message) for each in told if "this table" in str(each.message)).splitlines()[2:]
    assert [float(row.split()[5]) for row in rows] == [mission.return_height for mission in missions]
    assert max(mission.return_height for mission in missions) > 50
    assert all(nk.check(hill, file).ok for file in tmp_path.iterdir())


def test_export_writes_for_the_autopilot_that_the_sorties_were_cut_for(flat, tmp_path):
    job = {"plan": [(100, 100, 30)], "home": HOME, "vehicle": nk.Hover(), "origin": ORIGIN}
    nk.export(nk.sorties(flat, **job, autopilot="px4"), tmp_path / "a.plan")
    assert nk.read_mission(tmp_path / "a-01.plan").autopilot == "px4"
    for_dji = nk.sorties(flat, **job, model="M30")
    nk.export(for_dji, tmp_path / "b.kmz")
    assert nk.read_mission(tmp_path / "b-01.kmz").aircraft.name == "M30"


def test_a_torpedo_runs_sorties():
    seabed = nk.Terrain(np.full((50, 50), -20.0), cell_size=10)
    volume = nk.build(seabed, voxel_size=2, water=nk.Water(0))
    torpedo = nk.FixedWing(airspeed=TORPEDO.airspeed, turn_radius=10, max_climb_deg=20, endurance=1100)
    plan = nk.survey(volume, nk.Box((150, 150, 0), (350, 300, 0)), torpedo, height=8, spacing=25, domain="underwater")
    sorties = nk.sorties(volume, plan, (100, 200, -6))
    assert len(sorties) > 1, sorties.message
    assert_follows_every_line(plan.lines, sorties, 1)


def test_what_cannot_be_cut_is_refused(flat):
    drone, via = nk.Hover(), [(100, 100, 30)]
    for plan, home, words in [
        (via, HOME, "via points with"),
        (nk.plan(flat, HOME, (100, 100, 30), drone), HOME, "no via points"),
        (nk.plan(flat, HOME, (200, 200, 0), drone, via=via), HOME, "make that a home"),
        (nk.plan(flat, (0, 0, 30), None, via=via), HOME, "with a vehicle"),
        (nk.plan(flat, HOME, (0, 0, -50), drone, via=via), HOME, "would not mend"),
        (nk.plan(flat, HOME, HOME, drone, via=via), [], "empty"),
        (nk.plan(flat, HOME, HOME, drone, via=via), (1, 2), "home must"),
    ]:
        with pytest.raises(nk.InputError, match=words):
            nk.sorties(flat, plan, home)


def test_a_sortie_climbs_over_home_where_a_low_return_would_meet_the_slope(shared_data, tmp_path):
    volume = nk.build(nk.read(shared_data / "terrain" / "davosdorf.tif"), voxel_size=5, headroom=130)
    home, via = nk.AboveGround((782298, 188005), 0), [nk.AboveGround((782560, 187790), 85)]
    with pytest.raises(nk.InputError, match="without climbing"):
        nk.export(nk.plan(volume, home, home, nk.Hover(), via=via), tmp_path / "a.kmz", model="M3E")
    nk.export(nk.sorties(volume, via, home, vehicle=nk.Hover(), model="M3E"), tmp_path / "a.kmz", model="M3E")
    assert nk.check(volume, tmp_path / "a-01.kmz")
