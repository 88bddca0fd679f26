"""Shapes by latitude and longitude, holes, and outlines that cross, against pyproj and shapely."""

import pickle
import tracemalloc

import numpy as np
import pyproj
import pytest
import shapely

import navkit as nk
from navkit.geometry.geographic_shapes import placed
from navkit.geometry.self_intersection import crossing_of

UTM35, GEOD = pyproj.CRS(32635), pyproj.Geod(ellps="WGS84")
SQUARE = [(0, 0), (10, 0), (10, 10), (0, 10)]


def places(corners):
    return [nk.LatLon(lat, lon, 0) for lon, lat in corners]


def on_map(corners, crs):
    return np.column_stack(pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(*np.transpose(corners)))


def about(lon, lat, crs, half=500):
    x, y = on_map([(lon, lat)], crs)[0]
    return np.array([[x - half, y - half, 0], [x + half, y + half, 100]])


def area_of(shape):
    return shapely.Polygon(shape.outline, shape.holes)


def rim_distances(shape, points):
    if isinstance(shape, nk.Prism):
        return shapely.distance(shapely.LinearRing(shape.outline), shapely.points(points))
    return np.abs(np.hypot(*(points - shape.centre[:2]).T) - shape.radius)


@pytest.mark.parametrize(
    ("corners", "code"),
    [
        ([(24, 60), (25.5, 60), (25.2, 60.7), (24.3, 60.4)], 32635),
        ([(26, -0.8), (28, 0.8), (26, 0.8)], 32635),
        ([(179.7, -17), (180.4, -17.1), (180.2, -16.5)], 32760),
    ],
)
def test_long_edges_are_followed_to_a_centimetre(corners, code):
    given = [((lon + 180) % 360 - 180, lat) for lon, lat in corners]
    prism = placed(nk.Prism(places(given), 5, 50), pyproj.CRS(code), "zone")
    true = shapely.get_coordinates(shapely.segmentize(shapely.LinearRing(corners), 0.003))
    assert rim_distances(prism, on_map(true, code)).max() < 0.01
    assert (prism.floor, prism.ceiling, prism.is_geographic) == (5, 50, False)
    assert len(prism.outline) < 1500


@pytest.mark.parametrize("code", [32635, 3035])
@pytest.mark.parametrize("radius", [0.5, 300, 9000, 80_000])
def test_a_radius_is_true_metres(radius, code):
    shape = placed(nk.Cylinder(nk.LatLon(60, 23, 0), radius, 0, 9), pyproj.CRS(code), "zone")
    azimuths = np.random.default_rng(0).uniform(0, 360, 200)
    rim = np.column_stack(GEOD.fwd([23] * 200, [60] * 200, azimuths, [radius] * 200)[:2])
    assert rim_distances(shape, on_map(rim, code)).max() < 0.01


def test_spheres_and_boxes():
    ball = placed(nk.Sphere(nk.LatLon(60, 27, 40), 1000), UTM35, "zone")
    assert ball.radius == pytest.approx(999.6, abs=0.01)
    assert ball.centre == pytest.approx([*on_map([(27, 60)], UTM35)[0], 40], abs=0.01)
    box = placed(nk.Box(nk.LatLon(-17, 179.9, 3), nk.LatLon(-16.9, -179.9, 8)), pyproj.CRS(32760), "zone")
    assert area_of(box).contains(shapely.Point(on_map([(180, -16.95)], 32760)[0]))
    assert (box.floor, box.ceiling) == (3, 8)
    assert area_of(box).area < 3e8


@pytest.mark.parametrize(("lon", "lat", "code"), [(4.36, 52, 28992), (151.2, -33.9, 32756), (-155, -60, 32705)])
def test_far_shapes_give_none(lon, lat, code):
    low, high = nk.LatLon(60, 25, 0), nk.LatLon(61, 26, 9)
    for shape in (nk.Box(low, high), nk.Sphere(low, 900), nk.Cylinder(low, 90_000, 0, 9)):
        assert placed(shape, pyproj.CRS(code), "zone", about(lon, lat, code)) is None


@pytest.mark.parametrize(("lon", "lat", "code"), [(25, 60, 32635), (180, -17, 32760), (0, -90, 3031)])
def test_a_shape_that_holds_the_bounds_is_never_dropped(lon, lat, code):
    near, west = about(lon, lat, code), (lon - 60 + 180) % 360 - 180
    shapes = [nk.Cylinder(nk.LatLon(lat + 1, lon, 0), 400_000, 0, 9)]
    if lat > -90:
        shapes.append(nk.Box(nk.LatLon(-70, west, 0), nk.LatLon(70, (west + 300) % 360 - 180, 9)))
    for shape in shapes:
        prism = placed(shape, pyproj.CRS(code), "zone", near)
        points = np.random.default_rng(0).uniform(near[0, :2], near[1, :2], (50, 2))
        assert shapely.contains_xy(area_of(prism), *points.T).all()


def test_the_whole_earth_but_a_hole():
    hole = [(24.999, 59.999), (25.001, 59.999), (25, 60.001)]
    earth = nk.Prism(places([(-180, -90), (180, -90), (180, 90), (-180, 90), (-180, -90)]), 0, 9, holes=[places(hole)])
    area = area_of(placed(earth, UTM35, "zone", about(25, 60, UTM35)))
    assert shapely.contains_xy(area, *on_map([(25, 60), (25.004, 60)], UTM35).T).tolist() == [False, True]


@pytest.mark.parametrize("seed", range(20))
def test_cutting_changes_nothing_near_the_bounds(seed):
    rng = np.random.default_rng(seed)
    angles = np.sort(rng.uniform(0, 2 * np.pi, 30))
    corners = (25, 60) + rng.uniform(0.01, 0.3, (30, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    centre = np.add((25, 60), rng.uniform(-0.15, 0.15, 2))
    prism = placed(nk.Prism(places(corners), 0, 9), UTM35, "zone", about(*centre, UTM35, 3000))
    points = centre + rng.uniform(-0.02, 0.02, (500, 2))
    inside = False if prism is None else shapely.contains_xy(area_of(prism), *on_map(points, UTM35).T)
    assert (shapely.contains_xy(shapely.Polygon(corners), *points.T) == inside).all()


def test_placing_is_remembered_and_shapes_pickle():
    shape, near = nk.Prism(places([(25, 60), (25.1, 60), (25, 60.1)]), 0, 9), about(25, 60, UTM35)
    first = placed(shape, UTM35, "zone", near)
    assert placed(shape, UTM35, "zone", near.copy()) is first
    assert placed(shape, UTM35, "zone", near + 1e6) is None
    assert placed(first, None, "zone") is first
    assert np.array_equal(placed(pickle.loads(pickle.dumps(shape)), UTM35, "zone", near).outline, first.outline)


HERE = nk.LatLon(60, 25, 0)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: nk.Box(HERE, (1, 2, 3)), "all be LatLons"),
        (lambda: nk.Box(HERE, nk.LatLon(61, 24, 9)), "south and west"),
        (lambda: nk.Prism([HERE, (1, 2), (3, 4)], 0, 1), "all be LatLons"),
        (lambda: nk.Prism([HERE] * 3, 0, 1), "3 distinct"),
        (lambda: nk.Prism(SQUARE, 0, 1, holes=[places(SQUARE)]), "both be LatLons"),
        (lambda: nk.Prism(SQUARE, 0, 1, holes=SQUARE), r"holes\[0\]"),
        (lambda: nk.Prism(places([(0, 80), (120, 80), (-120, 80)]), 0, 1), "round a pole"),
        (lambda: nk.Sphere(HERE, 1).bounds, "no bounds in metres"),
        (lambda: placed(nk.Sphere(HERE, 1), None, "the mast"), "the mast.*no coordinate system"),
        (lambda: nk.build(nk.Sphere(HERE, 1)), "no coordinate system"),
        (lambda: nk.build(nk.Sphere((0, 0, 0), 1), bounds=(HERE, nk.LatLon(61, 26, 9))), "bounds are LatLons"),
        (lambda: nk.build(nk.Sphere((0, 0, 0), 1), bounds=(HERE, (1, 2, 3))), "both are LatLons"),
        (lambda: nk.NoFly(nk.Prism([(0, 0), (4, 4), (4, 0), (0, 4)], 0, 1), name="A"), r"'A'.*itself at \(2, 2\)"),
        (lambda: nk.KeepIn(nk.Prism(places([(0, 0), (4, 2), (4, 0), (0, 2)]), 0, 1)), "latitude 1.0+, longitude 2"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(nk.InputError, match=message):
        make()


def test_building_with_geographic_shapes_and_bounds():
    ground = nk.Terrain(np.zeros((100, 100)), about(25, 60, UTM35)[0, :2], 10, crs=UTM35)
    shapes = [nk.Cylinder(HERE, 40, 0, 30), nk.Sphere(nk.LatLon(-33, 151, 0), 50)]
    bounds = nk.LatLon(59.999, 24.998, 0), nk.LatLon(60.001, 25.002, 60)
    volume = nk.build([*shapes, ground], voxel_size=2, radius_tiers=0, bounds=bounds)
    corners = on_map([(lon, lat) for lon in (24.998, 25.002) for lat in (59.999, 60.001)], UTM35)
    assert np.allclose(volume.bounds, [[*corners.min(axis=0), 0], [*corners.max(axis=0), 60]], rtol=0, atol=1e-6)
    probes = [nk.LatLon(60.0003, 25, 20), nk.LatLon(60.0005, 25, 20), nk.LatLon(60, 25, 40)]
    assert volume.is_free(probes).tolist() == [False, True, True]


def test_building_leaves_holes_free():
    holes = [[(1, 1), (6, 1), (6, 5), (1, 6)], [(4, 4), (4, 9), (9, 8), (8, 3)]]
    volume = nk.build(nk.Prism(SQUARE, 0, 2, holes=holes), voxel_size=0.1, radius_tiers=0)
    points = np.random.default_rng(0).uniform((0, 0, 0), (10, 10, 2), (3000, 3))
    free, flat = volume.is_free(points), shapely.points(points[:, :2])
    assert shapely.contains(shapely.union_all([shapely.Polygon(hole) for hole in holes]), flat[free]).all()
    deep = shapely.contains(shapely.Polygon(holes[0]).buffer(-0.15), flat)
    assert free[deep & (shapely.distance(shapely.LinearRing(holes[1]), flat) > 0.15)].all()


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (0.1, 0.3), (0.7, 5e6)])
@pytest.mark.parametrize(
    ("outline", "holes", "crosses"),
    [
        ([(0, 0), (5, 0), (5, 0), (10, 0), (10, 10), (0, 0)], [], False),
        ([(0, 0), (9, 3), (9, 9), (3, 1), (0, 9)], [], False),  # a corner on an edge
        ([(0, 0), (1, 1), (2, 0), (2, 2), (1, 1), (0, 2)], [], False),  # two corners that touch
        ([(0, 0), (3, 0), (3, 3), (9, 5), (6, 4), (3, 3), (0, 3)], [], False),  # a spike
        ([*SQUARE, (0, 0), (3, 3), (3, 6), (6, 6), (6, 3), (3, 3)], [], False),  # a keyhole
        (SQUARE, [[(0, 5), (4, 4), (4, 6)], [(4, 4), (8, 2), (8, 4)]], False),
        ([(0, 0), (1, 1), (2, 2), (2, 0), (1, 1), (0, 2)], [], True),
        ([(0, 0), (2, 2), (2, 0), (1, 1), (0, 2)], [], True),
        ([(0, 0), (1, 1), (2, 1), (3, 2), (3, 0), (2, 1), (1, 1), (0, 2)], [], True),  # along a shared edge
        (SQUARE * 2, [], True),
        (SQUARE, [[(5, 5), (15, 5), (5, 8)]], True),
        (SQUARE, [[(15, 5), (18, 5), (15, 8)]], True),
        (SQUARE, [[(1, 1), (9, 1), (1, 9)], [(2, 2), (3, 2), (2, 3)]], True),
    ],
)
def test_touching_is_not_crossing(outline, holes, crosses, scale, shift):
    for way in (1, -1):
        first, *others = (np.array(ring)[::way] * scale + shift for ring in (outline, *holes))
        assert (crossing_of(nk.Prism(first, 0, 1, holes=others)) is not None) == crosses


def test_crossings_agree_with_shapely():
    rng = np.random.default_rng(0)
    for _ in range(500):
        corners = rng.uniform(0, 9, (rng.integers(3, 8), 2))
        crossing, ring = crossing_of(nk.Prism(corners, 0, 1)), shapely.LinearRing(corners)
        assert (crossing is None) == ring.is_simple
        assert crossing is None or ring.distance(shapely.Point(crossing)) < 1e-9


def test_a_long_outline_takes_little_memory():
    angles = np.linspace(0, 2 * np.pi, 100_000, endpoint=False)
    corners = (1000 + 20 * np.sin(500 * angles))[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    tracemalloc.start()
    assert crossing_of(nk.Prism(corners, 0, 1)) is None
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6
    corners[70_000] *= -2
    assert crossing_of(nk.Prism(corners, 0, 1)) is not None
