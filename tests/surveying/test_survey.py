"""Surveys, judged by their modelled missions, by shapely, and by a ray caster of their own."""

import json
import math
from itertools import pairwise

import numpy as np
import pytest
import shapely
from pyproj import Geod, Transformer
from scipy.spatial import KDTree

import navkit as nk
from navkit.surveying.areas import Area
from navkit.surveying.order import _turn_lengths
from navkit.surveying.profiles import fewest_links, lifted
from tests.support.photo_oracles import TRIGGER_DISTANCE, bilinear, photo_counts, triggered_poses

CAMERA = nk.Camera(fov_deg=(71.6, 56.8), pixels=(4032, 3024), min_interval=0.7)
WING = nk.FixedWing(airspeed=18, max_climb_deg=12)
TORPEDO = nk.FixedWing(airspeed=1.5, turn_radius=10, max_climb_deg=20)
CORNER = np.array([500_000, 5_200_000])


def rectangle(centre, width, height):
    return np.add(centre, np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (width / 2, height / 2))


def length_of(lines):
    return sum(math.dist(*leg) for line in lines for leg in pairwise(line))


def points_on(lines, step=1.0):
    legs = [leg for line in lines for leg in pairwise(line)]
    return np.vstack([np.linspace(*leg, 2 + int(math.dist(*leg) / step)) for leg in legs])


def track_of(plan, step=0.5):
    trajectory = plan.route.trajectory
    return trajectory.at_distance(np.arange(0, trajectory.length, step)).position


def turns_of(plan):
    steps = np.diff(track_of(plan, 2)[:, :2], axis=0) @ (1, 1j)
    return np.abs(np.angle(steps[1:] / steps[:-1])).sum() / math.tau


def direction_of(plan):
    east, north, _ = plan.lines[0][-1] - plan.lines[0][0]
    return round(math.degrees(math.atan2(east, north))) % 180


def modelled(mission, crs):
    """Returns the flight, its places on the map, and which of those are flown with the trigger on."""
    flight, home = nk.simulate(mission), mission.home
    east, north, up = flight.positions.T
    bearings = np.degrees(np.arctan2(east, north))
    lon, lat, _ = Geod(ellps="WGS84").fwd(0 * up + home.lon, 0 * up + home.lat, bearings, np.hypot(east, north))
    is_on = [False]
    for item in mission.items:
        is_on.append(item.params[0] > 0 if item.command == TRIGGER_DISTANCE else is_on[-1])
    places = np.column_stack([*Transformer.from_crs(4326, crs, always_xy=True).transform(lon, lat), up + home.alt])
    return flight, places, np.array(is_on)[flight.items]


def assert_surveyed(volume, terrain, area, file):
    plan = nk.survey(volume, area, nk.Hover(), CAMERA, height=60, overlap=(0.75, 0.7))
    assert plan.ok, plan.message
    mission = nk.export(plan, file, failsafe="retrace")
    flight, places, is_on = modelled(mission, volume.crs)
    ground = bilinear(terrain.heights, terrain.origin, 10)
    assert is_on.mean() > 0.7
    assert np.abs(places[is_on, 2] - ground(places[is_on, :2]) - 60).max() <= 6
    poses = triggered_poses(file, flight.times, places, flight.items, CAMERA.min_interval)
    samples = np.random.default_rng(0).uniform(area.min(axis=0), area.max(axis=0), (600, 2))
    assert np.mean(photo_counts(samples, poses, CAMERA.fov_deg, ground) >= 5) >= 0.99
    return mission


@pytest.fixture(scope="module")
def flat():
    ground = nk.Terrain(np.zeros((120, 120)), origin=CORNER, cell_size=10, crs="EPSG:32632")
    return nk.build(ground, voxel_size=4, headroom=160)


@pytest.fixture(scope="module")
def hills():
    x, y = np.mgrid[:80, :80] * 10.0
    terrain = nk.Terrain(25 * np.sin(x / 60) * np.cos(y / 80), origin=CORNER, cell_size=10, crs="EPSG:32632")
    return nk.build(terrain, voxel_size=4, headroom=160), terrain


@pytest.fixture(scope="module")
def davos(shared_data):
    terrain = nk.read(shared_data / "terrain" / "davosdorf.tif")
    return nk.build(terrain, voxel_size=5, headroom=130), terrain


def site(*objects, **options):
    ground = nk.Terrain(np.zeros((40, 30)), cell_size=10)
    return nk.build([ground, *objects], **{"voxel_size": 2, "headroom": 100} | options)


def test_a_mission_over_hills_keeps_its_band_and_sees_the_ground(hills, tmp_path):
    assert_surveyed(*hills, rectangle(CORNER + 400, 240, 160), tmp_path / "a.plan")


@pytest.mark.parametrize("centre", [(781180, 188995), (782298, 188005), (783416, 188995)])
def test_davos_plots_keep_their_band_with_few_waypoints(davos, centre, tmp_path):
    mission = assert_surveyed(*davos, rectangle(centre, 500, 400), tmp_path / "a.plan")
    assert sum(item.command == 16 for item in mission.items) <= 1382 // 5


def test_a_wing_surveys_the_davos_valley_floor(davos, tmp_path):
    volume, terrain = davos
    area = [(782800, 185950), (783100, 185800), (783750, 187100), (783450, 187250)]
    plan = nk.survey(volume, area, WING, CAMERA, height=100)
    assert plan.ok, plan.message
    assert plan.route.trajectory.length <= 1.35 * length_of(plan.lines)
    assert turns_of(plan) <= 0.75 * len(plan.lines)
    _, places, is_on = modelled(nk.export(plan, tmp_path / "a.plan", failsafe="continue"), volume.crs)
    ground = bilinear(terrain.heights, terrain.origin, 10)
    assert np.abs(places[is_on, 2] - ground(places[is_on, :2]) - 100).max() <= 10


def test_a_torpedo_surveys_the_seabed(shared_data):
    terrain = nk.read(shared_data / "terrain" / "bathy5m_clip.tif")
    volume = nk.build(terrain, voxel_size=0.5, water=nk.Water(0))
    area = rectangle(volume.bounds.mean(axis=0)[:2], 260, 200)
    plan = nk.survey(volume, area, TORPEDO, height=5, tolerance=1, spacing=20, domain="underwater")
    assert plan.ok, plan.message
    assert plan.route.trajectory.length <= 1.35 * length_of(plan.lines)
    assert turns_of(plan) <= 0.75 * len(plan.lines)
    track, ground = track_of(plan), bilinear(terrain.heights, terrain.origin, 5.0013)
    flown = track[KDTree(track).query(points_on(plan.lines))[1]]
    assert np.abs(flown[:, 2] - ground(flown[:, :2]) - 5).max() <= 1


def test_a_delft_survey_goes_round_a_no_fly_zone(shared_data, tmp_path):
    volume = nk.build(nk.read(shared_data / "delft" / "delft_ahn3_cropped_1.laz", crs=7415), voxel_size=1, headroom=60)
    centre = volume.bounds.mean(axis=0)[:2]
    zone = nk.NoFly(nk.Cylinder(centre, 10, -10, 500))
    plan = nk.survey(volume, rectangle(centre, 130, 160), nk.Hover(), CAMERA, height=40, rules=zone)
    assert plan.ok, plan.message
    assert plan.coverage > 0.9
    assert "kept out by rules[0]" in plan.message
    home = nk.AboveGround((centre[0] + 8, centre[1] + 60), 0)  # in a street, since it starts over a roof
    mission = nk.export(plan, tmp_path / "a.plan", failsafe="retrace", home=home)
    assert 10 + 4.5 <= np.hypot(*(modelled(mission, 28992)[1][:, :2] - centre).T).min() <= 20


def test_a_wing_skips_lanes_and_returns_to_its_loiter(flat):
    home = nk.Loiter((*CORNER + 150, 90))
    plan = nk.survey(flat, rectangle(CORNER + 600, 600, 300), WING, CAMERA, height=90, home=home)
    assert plan.ok, plan.message
    steps = np.abs(np.diff([line[0, 1] for line in plan.lines]))
    assert np.median(steps) >= 2 * WING.least_turn_radius
    assert turns_of(plan) <= 0.75 * len(plan.lines) + 2
    assert np.hypot(*(plan.route.points[[0, -1], :2] - CORNER - 150).T).max() < 70


def test_a_wing_leaves_room_to_turn_at_the_edge_of_the_map(flat):
    plan = nk.survey(flat, nk.Box(*flat.bounds), WING, height=90, spacing=200, angle_deg=90)
    assert plan.route.ok, plan.message
    assert not plan.ok
    assert "no room to turn" in plan.message


def test_a_slope_that_a_wing_cannot_follow_is_named(hills):
    plan = nk.survey(
        hills[0], rectangle(np.add(CORNER, (400, 500)), 300, 100), WING, height=80, spacing=50, angle_deg=90
    )
    assert not plan.ok
    assert "max_climb_deg" in plan.message
    assert max(np.abs(np.diff(line[:, 2]) / np.diff(line[:, 0])).max() for line in plan.lines) <= math.tan(0.21)


def test_home_gets_a_take_off_and_a_landing(flat, tmp_path):
    home = nk.AboveGround(CORNER + 300, 0)
    plan = nk.survey(flat, rectangle(CORNER + 500, 200, 100), nk.Hover(), CAMERA, gsd=0.02, home=home)
    assert [contact.kind.name for contact in plan.route.contacts] == ["TAKEOFF", "LANDING"]
    assert plan.gsd == pytest.approx(0.02, rel=0.01)
    assert {len(line) for line in plan.lines} == {2}
    commands = [item.command for item in nk.export(plan, tmp_path / "a.plan").items]
    assert commands.count(TRIGGER_DISTANCE) == 2 * len(plan.lines)


@pytest.mark.parametrize("angle", [0, 37, 90])
def test_lanes_cover_a_concave_area_and_keep_out_of_its_bay_and_hole(flat, angle):
    outline = [(0, 0), (700, 0), (700, 700), (450, 700), (450, 400), (250, 400), (250, 700), (0, 700)]
    polygon = shapely.Polygon(CORNER + 200 + outline, [rectangle(np.add(CORNER, (550, 400)), 300, 200)])
    plan = nk.survey(flat, polygon, nk.Hover(), height=30, spacing=30, angle_deg=angle)
    assert plan.coverage == 1
    lines = shapely.MultiLineString([line[:, :2] for line in plan.lines])
    assert polygon.difference(lines.buffer(15.01)).area < 1e-6
    assert lines.difference(polygon.buffer(30)).length < 1e-6
    assert plan.route.length < 1.25 * lines.length


def test_a_corridor_follows_its_line(flat):
    line = np.add(CORNER, [(200, 200), (600, 250), (700, 700), (1000, 800)])
    for vehicle in nk.Hover(), WING:
        plan = nk.survey(flat, line, vehicle, CAMERA, height=90, width=60)
        assert plan.ok, plan.message
        assert length_of(plan.lines) < 4.5 * length_of([line])


@pytest.mark.parametrize("kind", ["Polygon", "LineString", "LatLon", "Prism", "KML"])
def test_areas_in_degrees_are_the_same_as_in_metres(flat, kind, tmp_path):
    outline = rectangle(CORNER + 500, 200, 90)
    ring = np.column_stack(Transformer.from_crs(32632, 4326, always_xy=True).transform(*outline[[0, 1, 2, 3, 0]].T))
    area = [nk.LatLon(lat, lon, 0) for lon, lat in ring]
    if kind == "Prism":
        area = nk.Prism(area, 0, 1)
    elif kind == "KML":
        places = " ".join(f"{lon},{lat}" for lon, lat in ring.tolist())
        boundary = f"<outerBoundaryIs><LinearRing><coordinates>{places}</coordinates></LinearRing></outerBoundaryIs>"
        (area := tmp_path / "a.kml").write_text(f"<kml><Placemark><Polygon>{boundary}</Polygon></Placemark></kml>")
    elif kind != "LatLon":
        coordinates = [ring.tolist()] if kind == "Polygon" else ring.tolist()
        (area := tmp_path / "a.geojson").write_text(json.dumps({"type": kind, "coordinates": coordinates}))
    plan = nk.survey(flat, area, nk.Hover(), height=30, spacing=31, angle_deg=90)
    assert sorted(line[0, 1] - CORNER[1] for line in plan.lines) == pytest.approx([470, 500, 530], abs=0.01)
    assert length_of(plan.lines) == pytest.approx(600, abs=0.1)


def test_lanes_rise_over_a_tree_and_go_round_a_mast():
    tree, mast = nk.Cylinder((150, 150), 8, 0, 35), nk.Cylinder((250, 150), 1, 0, 120)
    plan = nk.survey(site(tree, mast), rectangle((200, 150), 300, 60), nk.Hover(), height=30, spacing=20, angle_deg=90)
    assert plan.route.ok
    assert "too near the geometry" in plan.message
    track, lines = track_of(plan), points_on(plan.lines)
    assert lines[np.hypot(*(lines[:, :2] - (150, 150)).T) < 8, 2].min() >= 35 + 6
    assert np.hypot(*(track[:, :2] - (250, 150)).T).min() >= 1 + 6
    assert np.abs(lines[np.abs(lines[:, 0] - 150) > 30, 2] - 30).max() <= 3


def test_ground_that_fences_cut_off_is_a_gap():
    ring = nk.Prism(rectangle((200, 150), 120, 120), -10, 500, holes=[rectangle((200, 150), 80, 80)])
    area = rectangle((200, 150), 340, 200)
    plan = nk.survey(site(), area, nk.Hover(), height=30, spacing=25, rules=nk.NoFly(ring), home=(20, 20, 0))
    assert plan.route.ok, plan.message
    assert "no way leads there" in plan.message
    assert np.abs(track_of(plan)[:, :2] - (200, 150)).max(axis=1).min() >= 66


def test_the_direction_suits_the_shape_the_slope_and_the_wind(flat):
    options = {"height": 40, "spacing": 20}
    assert direction_of(nk.survey(flat, rectangle(CORNER + 600, 100, 400), nk.Hover(), **options)) == 0
    square = rectangle(CORNER + 600, 400, 400)
    for wind, across in ((7, 0, 0), 0), ((0, 7, 0), 90):
        assert direction_of(nk.survey(flat, square, nk.Hover(), rules=nk.Flow(wind), **options)) == across
    slope = nk.build(nk.Terrain(np.mgrid[:40, :40][1] * 5.0, cell_size=10), voxel_size=4, headroom=60)
    assert direction_of(nk.survey(slope, rectangle((200, 200), 200, 260), nk.Hover(), **options)) == 90


@pytest.mark.parametrize("wind", [(0, 0, 0), (1.5, 0, 0), (0, 3, 0), (7, 0, 0), (0, 7, 0)])
def test_the_camera_keeps_up_and_only_the_lanes_are_slowed(flat, wind, tmp_path):
    camera = nk.Camera(fov_deg=(71.6, 56.8), pixels=(4032, 3024), min_interval=2)
    area = rectangle(CORNER + 500, 200, 60)
    options = {"height": 60, "angle_deg": 90, "rules": nk.Flow(wind), "home": nk.AboveGround(CORNER + 100, 0)}
    plan = nk.survey(flat, area, nk.Hover(max_speed=15), camera, **options)
    trigger, trajectory = 0.2 * 54 * 2 * math.tan(math.radians(28.4)), plan.route.trajectory
    assert np.median(np.diff(plan.photos.time)) == pytest.approx(2, abs=0.01)
    speeds = np.hypot(*trajectory.sample(np.arange(0, trajectory.duration, 0.5)).velocity[:, :2].T)
    assert np.hypot(*trajectory.sample(plan.photos.time).velocity[:, :2].T).max() <= 1.001 * trigger / 2
    assert speeds.max() > 14
    for autopilot in "ardupilot", "px4":
        flight, places, is_on = modelled(nk.export(plan, tmp_path / "a.plan", autopilot=autopilot), flat.crs)
        speeds = np.hypot(*np.diff(places[:, :2], axis=0).T) / np.maximum(np.diff(flight.times), 1e-9)
        is_over = shapely.contains_xy(shapely.Polygon(area).buffer(2), *places[1:, :2].T)
        assert speeds[is_on[1:] & is_over].max() <= 1.05 * trigger / 2
        assert speeds.max() > 9


def test_crosshatch_and_oblique_passes(flat):
    area = rectangle(CORNER + 500, 100, 100)
    photos = nk.survey(flat, area, nk.Hover(), CAMERA, height=60, angle_deg=0, crosshatch=True, oblique_deg=40).photos
    poses = set(zip(photos.pitch_deg.round().tolist(), (photos.heading_deg.round() % 360).tolist(), strict=True))
    assert poses >= {(pitch, heading) for pitch in (-90, -50) for heading in (0, 90, 180, 270)}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"area": rectangle((390, 150), 100, 100)}, "40 m outside the map"),
        ({"area": [(50, 50), (150, 150), (150, 50), (50, 150)]}, "crosses itself"),
        ({"area": [(50, 50), (150, 150)]}, "encloses no ground"),
        ({"area": shapely.LineString([(50, 50), (150, 150)])}, "give width="),
        ({"area": [1, 2, 3]}, "list of"),
        ({"height": None, "gsd": 0.001}, "coarser gsd .* smaller spare"),
        ({"height": None, "gsd": "1mm"}, "gsd=0.001 needs a height"),
        ({"height": None, "gsd": 2}, "in metres.* gsd='2cm'"),
        ({"home": nk.AboveGround((900, 0), 0)}, "^home is"),
        ({"height": 150}, "more headroom"),
        ({"gsd": 0.02}, "either gsd= or height="),
        ({"camera": None}, "needs height= and spacing="),
        ({"overlap": (80, 70)}, "two shares"),
        ({"tolerance": 40}, "less than the height"),
        ({"spacing": 0.01}, "split it"),
        ({"vehicle": nk.Walker()}, "must be a Hover"),
        ({"vehicle": WING}, "cannot fly so slowly.* lower airspeed"),
        ({"width": 20, "crosshatch": True}, "takes no crosshatch"),
        ({"camera": nk.Camera(fov_deg=70, pixels=(40, 30), pitch_deg=-90), "oblique_deg": 30}, "pitch of -60"),
        ({"rules": nk.HeightBand(None, 20)}, "no lane can be flown .* HeightBand"),
    ],
)
def test_what_cannot_be_surveyed_is_refused_with_its_remedy(changes, words):
    usual = {"area": rectangle((200, 150), 100, 100), "vehicle": nk.Hover(), "camera": CAMERA, "height": 40}
    with pytest.raises(nk.InputError, match=words):
        nk.survey(site(), **usual | changes)


def test_an_area_agrees_with_shapely():
    rng = np.random.default_rng(0)
    polygon = shapely.union_all(shapely.buffer(shapely.points(rng.uniform(0, 10, (40, 2))), 1, quad_segs=2))
    area = Area([shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(shapely.get_parts(polygon))])
    points = rng.uniform(-2, 12, (2000, 2))
    assert area.size == pytest.approx(polygon.area)
    assert (area.contains(points) == shapely.contains_xy(polygon, *points.T)).all()


@pytest.mark.parametrize("seed", range(8))
def test_a_profile_is_within_one_corner_of_a_search_over_a_lattice(seed):
    along, steepest = np.arange(60.0), (0.6, 3)[seed % 2]
    wanted = lifted(along, np.random.default_rng(seed).normal(0, 0.7, 60).cumsum(), steepest)
    rows, heights = fewest_links(along, wanted - 1, wanted + 1, wanted, steepest)
    assert (rows[0], rows[-1]) == (0, 59)
    assert np.abs(np.interp(along, rows, heights) - wanted).max() <= 1 + 1e-6
    assert np.abs(np.diff(heights) / np.diff(rows)).max() <= steepest + 1e-6
    levels, counts = wanted[:, None] + np.linspace(-1, 1, 7), np.full((60, 7), np.inf)
    counts[0] = 1
    for last, first in zip(*np.tril_indices(60, -1), strict=True):
        rises = levels[last] - levels[first, :, None]
        lines = levels[first, :, None] + np.linspace(0, 1, last - first + 1)[:, None, None] * rises
        fits = (np.abs(lines - wanted[first : last + 1, None, None]) <= 1 + 1e-9).all(axis=0)
        fits &= np.abs(rises) <= steepest * (last - first)
        counts[last] = np.minimum(counts[last], np.where(fits, counts[first, :, None] + 1, np.inf).min(axis=0))
    assert len(rows) <= counts[-1].min() + 1


@pytest.mark.parametrize(
    ("place", "outward", "length"),
    [(5, -1, 5), (2j, 1, math.pi), (-5j, 1, math.pi + 3), (0, 1, 7 * math.pi / 3), (2 + 2j, -1, math.pi)],
)
def test_turns_have_the_lengths_of_known_paths(place, outward, length):
    assert _turn_lengths(np.array([0j, place]), np.array([1 + 0j, outward]))[0, 1] == pytest.approx(length, abs=1e-4)


@pytest.mark.parametrize(("vehicle", "speed"), [(None, None), (WING, None), (nk.Hover(), (6, 0, 0))])
def test_a_lines_max_speed_is_refused_where_it_cannot_be_kept(vehicle, speed):
    line = nk.Line([nk.Waypoint((100, 150, 50), velocity=speed), (300, 150, 50)], tolerance=5, max_speed=4)
    with pytest.raises(nk.InputError, match="max_speed"):
        nk.plan(site(), (50, 150, 50), None, vehicle, via=[line])


def test_a_blocked_home_is_offered_only_what_a_survey_takes():
    volume = site(nk.Box((10, 10, 0), (30, 30, 9)))
    plan = nk.survey(volume, rectangle((200, 150), 100, 100), nk.Hover(), CAMERA, height=40, home=(20, 20, 2))
    assert "Move it there" in plan.message
    assert "snap" not in plan.message


def test_the_remedy_for_too_many_items_works(hills, tmp_path):
    job = hills[0], rectangle(CORNER + 400, 400, 300), nk.Hover(), CAMERA
    wide = nk.export(nk.survey(*job, height=60, tolerance=8), tmp_path / "a.plan", failsafe="hover")
    count = len(wide.items) + 1
    with pytest.raises(nk.InputError, match="a wider tolerance"):
        nk.export(nk.survey(*job, height=60, tolerance=2), tmp_path / "a.plan", failsafe="hover", max_items=count)


def test_coarse_voxels_are_named_where_they_lift_a_lane(davos):
    plan = nk.survey(davos[0], rectangle((782298, 188005), 500, 400), nk.Hover(), height=30, spacing=50)
    assert "smaller voxel_size" in plan.message
    assert "edge of the map" not in plan.message
