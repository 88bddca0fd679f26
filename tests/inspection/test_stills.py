"""Inspections by photos: their overlap by plain geometry, and their missions as the files have them."""

import math
from itertools import combinations

import numpy as np
import pytest
import trimesh

import navkit as nk
from navkit.inspection.overlap import views_for

ORIGIN, HOME, RANGE = nk.LatLon(47, 8, 400), (-55, -35, 0), 14
LOW, HIGH = np.array([(0, 0, 0), (4, 4, 10)])
TOWER = trimesh.creation.box(bounds=(LOW, HIGH))
CAMERA = nk.Camera(fov_deg=(74, 59), pixels=(4000, 3000))
EXPORTS = {
    "ardupilot": ("m.plan", {}),
    "px4": ("m.plan", {"autopilot": "px4"}),
    "pilot": ("m.kmz", {"model": "M3E"}),
    "fly": ("m.kmz", {"model": "Mini 4 Pro"}),
    "litchi": ("m.csv", {"format": "litchi", "model": "Mini 4 Pro"}),
}


@pytest.fixture(scope="module")
def volume():
    return nk.build([TOWER, nk.Box((-64, -44, -1), (24, 24, 0))], voxel_size=1, headroom=40)


def inspected(volume, camera=CAMERA, endurance=None, **options):
    return nk.inspect(volume, TOWER, nk.Hover(endurance=endurance), camera, max_range=RANGE, home=HOME, **options)


@pytest.fixture(scope="module")
def plan(volume):
    return inspected(volume)


def views_of_the_tower(photos, most):
    """Counts, for random points on its walls and roof, the most photos that are all 10 degrees apart. It is convex."""
    rng = np.random.default_rng(1)
    normals = np.repeat([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1)], [400] * 4 + [160], axis=0)
    points = np.where(normals, np.where(normals > 0, HIGH, LOW), rng.uniform(LOW, HIGH, normals.shape))
    heading, pitch = np.radians([photos.heading_deg, photos.pitch_deg])
    ahead = np.column_stack([np.sin(heading) * np.cos(pitch), np.cos(heading) * np.cos(pitch), np.sin(pitch)])
    right = np.column_stack([np.cos(heading), -np.sin(heading), 0 * heading])
    axes, (wide, high) = np.stack([ahead, right, np.cross(right, ahead)]), np.tan(np.radians(CAMERA.fov_deg) / 2)
    counts = []
    for point, normal in zip(points, normals, strict=True):
        lengths = np.linalg.norm(point - photos.position, axis=1)
        ways = (point - photos.position) / lengths[:, None]
        depth, across, up = np.abs((axes * ways).sum(axis=2))
        is_framed = ((ahead * ways).sum(axis=1) > 0) & (across <= depth * wide) & (up <= depth * high)
        ways = ways[is_framed & (lengths <= RANGE) & (ways @ normal <= -0.5)]
        is_apart = (ways @ ways.T <= math.cos(math.radians(10))).tolist()
        groups = (group for size in range(most, -1, -1) for group in combinations(range(len(ways)), size))
        counts.append(next(len(group) for group in groups if all(is_apart[i][j] for i, j in combinations(group, 2))))
    return np.array(counts)


def photos_in(file, pitch_rate=60):
    """Follows a file's items over its modelled flight, with a gimbal that starts level. DJI's wait for theirs."""
    mission = nk.read_mission(file, home=None if file.suffix == ".plan" else home_on_earth())
    flight, rows = nk.simulate(mission), []
    place, time, heading, pitch, wanted = np.zeros(3), 0, math.nan, 0, 0
    for number, item in enumerate(mission.items, 1):
        if item.command in (205, 1000):
            wanted = item.params[0]
        elif item.command == 115:
            heading = item.params[0]
        elif item.command == 16 and mission.autopilot != "ardupilot" and not math.isnan(item.params[3]):
            heading = item.params[3]
        elif item.command in (203, 2000):
            rows.append([*(place + HOME), heading, wanted if mission.autopilot == "dji" else pitch])
        if len(own := np.flatnonzero(flight.items == number)):
            reach = pitch_rate * (flight.times[own[-1]] - time)
            place, time = flight.positions[own[-1]], flight.times[own[-1]]
            pitch += np.clip(wanted - pitch, -reach, reach)
    return np.array(rows)


def home_on_earth():
    east, north, _ = HOME
    return nk.LatLon(47 + north / 111_178, 8 + east / 76_061, 400)


def assert_safe(volume, file, endurance=None):
    home = None if file.suffix == ".plan" else HOME
    checked = nk.check(volume, file, origin=ORIGIN, home=home, return_height=30, endurance=endurance)
    assert checked.ok, checked.message


def assert_same_photos(found, photos):
    assert len(found) == len(photos)
    assert found[:, :3] == pytest.approx(photos.position, abs=0.2)  # PX4's lag, after a second to steady
    assert np.abs((found[:, 3] - photos.heading_deg + 180) % 360 - 180).max() < 0.6
    assert found[:, 4] == pytest.approx(photos.pitch_deg, abs=0.6)


@pytest.mark.parametrize(("overlap", "views"), [(0, 1), (0.2, 2), (0.5, 2), (0.7, 3), (0.75, 4), (0.8, 5), (0.9, 10)])
def test_an_overlap_asks_for_the_views_that_a_strip_gives(overlap, views):
    assert views_for(overlap) == views


@pytest.mark.parametrize(("overlap", "views", "most_photos"), [(None, 3, 22), (0.8, 5, 40)])
def test_the_overlap_is_kept_and_truly_reported(volume, plan, overlap, views, most_photos):
    plan = plan if overlap is None else inspected(volume, overlap=overlap)
    counts = views_of_the_tower(plan.photos, views)
    assert plan.ok, plan.message
    assert len(plan.photos) <= most_photos
    assert plan.coverage == pytest.approx(np.mean(counts > 0), abs=0.01)
    assert np.mean(counts >= 3) > 0.97
    assert np.mean(counts == views) > 0.9  # the margin leaves some points too few directions for five
    told = float(plan.message.split("Of what it sees, ")[1].split("%")[0]) / 100
    assert told == pytest.approx(np.mean(counts[counts > 0] == views), abs=0.015)


@pytest.mark.parametrize("kind", EXPORTS)
def test_a_file_is_safe_and_holds_every_photo(volume, plan, tmp_path, kind):
    name, options = EXPORTS[kind]
    nk.export(plan, tmp_path / name, ORIGIN, return_height=30, **options)
    assert_safe(volume, tmp_path / name)
    assert_same_photos(photos_in(tmp_path / name), plan.photos)


def test_a_slow_gimbal_has_turned_before_each_photo(volume, tmp_path):
    plan = inspected(volume, nk.Camera(fov_deg=(74, 59), pixels=(4000, 3000), max_pitch_rate_deg=8), overlap=0)
    for autopilot in "ardupilot", "px4":
        nk.export(plan, tmp_path / "m.plan", ORIGIN, autopilot=autopilot, return_height=30)
        assert_same_photos(photos_in(tmp_path / "m.plan", 8), plan.photos)


@pytest.mark.parametrize(
    ("kind", "endurance", "max_items"), [("ardupilot", 220, None), ("px4", None, 60), ("litchi", None, 12)]
)
def test_sorties_lose_no_photo(volume, plan, tmp_path, kind, endurance, max_items):
    flown = inspected(volume, endurance=endurance) if endurance else plan  # whose photos are the same
    name, options = EXPORTS[kind]
    shared = {"origin": ORIGIN, "return_height": 30, "max_items": max_items}
    flights = nk.sorties(volume, flown, HOME, autopilot=options.get("autopilot"), model=options.get("model"), **shared)
    assert len(flights) > 1, flights.message
    assert sum(each.photos for each in flights.table) == len(plan.photos)
    nk.export(flights, tmp_path / name, **options, **shared)
    files = sorted(tmp_path.iterdir())
    for file in files:
        assert_safe(volume, file, endurance)
    assert_same_photos(np.vstack([photos_in(file) for file in files]), plan.photos)


def test_djis_way_round_a_corner_is_kept_before_two_photos_at_one_stop(volume, tmp_path):
    via = [nk.Waypoint((5, 12.1, 8), heading, actions=nk.Photo()) for heading in (150, 200)]
    route = nk.plan(volume, (-8, 0, 8), None, nk.Hover(), via=via)
    nk.export(route, tmp_path / "m.kmz", ORIGIN, model="M3E", failsafe="hover")
    assert nk.check(volume, tmp_path / "m.kmz", origin=ORIGIN, home=(-8, 0, 0)).ok


def seconds_at_each_photo(file):
    """Lists the modelled times of a file's photos."""
    mission = nk.read_mission(file)
    flight = nk.simulate(mission)
    numbers = [number for number, item in enumerate(mission.items, 1) if item.command in (203, 2000)]
    return np.array([flight.times[flight.items < number].max() for number in numbers])


@pytest.mark.parametrize("autopilot", ["ardupilot", "px4"])
@pytest.mark.parametrize("rate", [20, 45])
def test_a_photo_waits_for_its_own_turn_and_little_longer(volume, tmp_path, autopilot, rate):
    headings, pitches = [0, 10, 350, 80, 260, 260], [0, -10, -10, -10, -20, -90]
    via = [
        nk.Waypoint((-20, -20, 15), heading, actions=[nk.Gimbal(pitch), nk.Photo()])
        for heading, pitch in zip(headings, pitches, strict=True)
    ]
    route = nk.plan(volume, HOME, None, nk.Hover(max_yaw_rate_deg=rate), via=via, return_to_start=True)
    nk.export(route, tmp_path / "m.plan", ORIGIN, autopilot=autopilot, failsafe="hover")
    turning = np.maximum(np.array([10, 20, 90, 180, 0]) / rate, np.abs(np.diff(pitches)) / 60)
    left = np.diff(seconds_at_each_photo(tmp_path / "m.plan")) - 1 - turning  # after a second's exposure
    assert left.min() > -1e-6
    assert left.max() < 1.7


def test_a_given_home_does_not_lengthen_the_checked_flight(volume, tmp_path):
    route = nk.plan(volume, HOME, None, nk.Hover(endurance=600), via=[(-20, -20, 15)], return_to_start=True)
    written = nk.export(route, tmp_path / "m.plan", ORIGIN, return_height=30)
    checked = nk.check(volume, tmp_path / "m.plan", origin=ORIGIN, home=HOME, return_height=30, endurance=600)
    assert checked.battery == pytest.approx(written.battery, abs=0.05 / 600)


@pytest.mark.parametrize("kind", ["ardupilot", "px4", "pilot"])
def test_the_remedy_for_a_flight_under_a_jib_works(tmp_path, kind):
    roofed = nk.build([nk.Box((0, 0, -1), (120, 40, 0)), nk.Box((80, 0, 20), (120, 40, 60))], voxel_size=1, headroom=9)
    route = nk.plan(roofed, (15, 20, 0), None, nk.Hover(endurance=200), via=[(100, 20, 10)], return_to_start=True)
    name, options = EXPORTS[kind]
    with pytest.raises(nk.InputError, match="to hover on losing its link, and give failsafe='hover'"):
        nk.export(route, tmp_path / name, ORIGIN, **options)
    nk.export(route, tmp_path / name, ORIGIN, failsafe="hover", **options)


def test_a_litchi_file_that_lacks_its_margin_says_what_to_give(volume, tmp_path):
    flights = nk.sorties(volume, inspected(volume, spare=1.5, overlap=0), HOME, model="Litchi", failsafe="hover")
    nk.export(flights, tmp_path / "m.csv", ORIGIN, format="litchi")
    (file,), given = tmp_path.iterdir(), {"origin": ORIGIN, "home": HOME, "failsafe": "hover"}
    assert "give position_error" in nk.check(volume, file, radius=8, **given).message
    assert nk.check(volume, file, position_error=0, **given).ok


def test_a_tether_is_named_for_what_it_cannot_reach_and_holds_in_sorties(volume):
    home, options = (-18, 0, 0), {"max_range": 7, "spare": 1, "overlap": 0}
    with pytest.raises(nk.InputError, match="out of reach with this margin and tether: lengthen the tether"):
        nk.inspect(volume, TOWER, nk.Hover(), CAMERA, home=home, rules=nk.Tether((-18, 0, 2), 6), **options)
    tether = nk.Tether((-18, 0, 2), 22)
    plan = nk.inspect(volume, TOWER, nk.Hover(), CAMERA, home=home, rules=tether, **options)
    assert plan.missed[0].reason == "out of reach with this margin and tether"
    flights = nk.sorties(volume, plan, home, origin=ORIGIN, failsafe="hover", max_items=45)
    assert len(flights) > 1, flights.message
    assert max(np.linalg.norm(route.points - tether.anchor, axis=1).max() for route in flights) < 22


def test_a_take_off_climbs_no_higher_than_its_tether(volume):
    route = nk.plan(volume, (-18, 0, 0), (-12, 0, 6), nk.Hover(), spare=1, rules=nk.Tether((-18, 0, 2), 12))
    assert route.ok, route.message
    assert route.paid_out < 12
