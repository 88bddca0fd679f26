"""Clouds, terrain and coordinate systems, from arrays to routes."""

import pickle
import re
import sys
import warnings

import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator
from support.worlds import assert_between, assert_same, build_grid, cells_of, dense, each_chunk, shape_across

import navkit as nk

ZURICH = (47.3977, 8.5456)


@pytest.fixture
def pyproj():
    return pytest.importorskip("pyproj")


@each_chunk
@pytest.mark.parametrize("fill", [None, "below"])
def test_points_block_their_voxels(chunk, fill):
    shape = shape_across(chunk)
    points = np.random.default_rng(chunk).uniform(-3, np.add(shape, 3), (99, 3))
    cells = np.floor(points).astype(int)
    expected = np.zeros(shape, bool)
    for x, y, z in cells[((cells[:, :2] >= 0) & (cells[:, :2] < shape[:2])).all(axis=1) & (cells[:, 2] >= 0)]:
        expected[x, y, 0 if fill else z : z + 1] = True
    low = np.array([302584, -5240490, 3611420])
    assert_same(dense(build_grid(nk.Points(points * 0.5 + low, fill), shape, chunk, size=0.5, low=low)), expected)


@each_chunk
@pytest.mark.parametrize("cell", [0.37, 1.0, (2.6, 4.1)])
def test_terrain_blocks_its_columns_and_its_surface_and_little_more(chunk, cell):
    shape, rng, cell = shape_across(chunk), np.random.default_rng(chunk), np.broadcast_to(cell, 2)
    heights = rng.uniform(-1, shape[2] + 1, np.ceil(np.add(shape[:2], 12) / cell).astype(int)) * rng.random()
    centres = [(np.arange(side) + 0.5) * size - 5.3 for side, size in zip(heights.shape, cell, strict=True)]
    found = dense(build_grid(nk.Terrain(heights, (-5.3, -5.3), cell), shape, chunk))
    columns = cells_of(shape[:2])[:, :, None] + rng.random((40, 2))
    surface = [RegularGridInterpolator(centres, heights, method)(columns) for method in ("linear", "nearest")]
    near = [
        np.abs(np.arange(side)[:, None] + 0.5 - at) <= 0.5 + size
        for side, at, size in zip(shape, centres, cell, strict=False)
    ]
    most = np.array([[heights[np.ix_(x, y)].max() for y in near[1]] for x in near[0]])
    z = np.arange(shape[2])
    assert_between(found, z <= np.max(surface, axis=(0, 3))[..., None], z <= most[..., None] + 1e-5)


def test_no_data_is_a_wall_and_zero_is_ground():
    heights = np.ma.masked_array(np.full((20, 20), 500.0))
    heights[8:12, 8:12], heights[2, 2] = np.ma.masked, 0
    volume = nk.build(nk.Terrain(heights, (0, 0), 10), voxel_size=2, radius_tiers=0, headroom=400, chunk_size=64)
    assert not volume.is_free([(100, 100, z) for z in (1, 510, 899)]).any()
    assert volume.is_free([(79, 100, 510), (0, 0, 510), (25, 25, 450)]).all()
    assert nk.plan(volume, (10, 100, 890), (190, 100, 890)).length > 184


def test_missing_terrain_is_blocked_and_tiles_join():
    tiles = [nk.Terrain(np.zeros((10, 10)), (x, 0), 1.01) for x in (0, 10.1)]
    volume = nk.build(tiles, bounds=((0, 0, 0), (30, 10, 300)))
    assert volume.segment_free((0, 0, 5), (19, 10, 5))
    assert not volume.is_free([(25, 5, 5), (25, 5, 299)]).any()


def test_a_raster_is_turned_north_up():
    terrain = nk.Terrain.from_raster([[1, 2, 3], [4, 5, 6]], (2, 0, 10, 0, -2, 20))
    assert terrain.heights.tolist() == [[4, 1], [5, 2], [6, 3]]
    assert terrain.bounds.tolist() == [[10, 16, 1], [16, 20, 6]]


@pytest.mark.parametrize(
    ("crs", "height"), [("EPSG:2994", 30.48), ("EPSG:2994+5703", 100), ("EPSG:2994+6360", 100 * 1200 / 3937)]
)
def test_feet_become_metres_in_the_same_place(pyproj, crs, height):
    cloud = nk.Points([(636_000, 849_000, 0), (636_100, 849_000, 100)], crs=crs)
    assert cloud.xyz[1] - cloud.xyz[0] == pytest.approx((30.48, 0, height))
    expected = pyproj.Transformer.from_crs(2994, 4326).transform(636_000, 849_000)
    assert nk.build(cloud).to_latlon(cloud.xyz[0])[:2] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("crs", [4326, 3857, 32632, 2056])
def test_lengths_are_true_whatever_the_map(pyproj, crs):
    lons, lats, _ = pyproj.Geod(ellps="WGS84").fwd([ZURICH[1]] * 3, [ZURICH[0]] * 3, [0, 0, 90], [0, 300, 400])
    xy = np.transpose(pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(lons, lats))
    volume = nk.build(nk.Mesh(np.column_stack([xy, [400] * 3]), [(0, 1, 2)], crs=crs), voxel_size=2, padding=10)
    ends = [nk.LatLon(lats[i], lons[i], 420) for i in (1, 2)]
    route = nk.plan(volume, ends[0], nk.Waypoint(ends[1], hold=1), nk.Hover(), look_at=ends[0])
    assert route.length == pytest.approx(500, rel=1e-3)
    assert volume.to_latlon(route.points[-1]) == pytest.approx((lats[2], lons[2], 420), abs=1e-7)
    assert volume.is_free([ends[0], nk.LatLon(*ZURICH, 400)]).tolist() == [True, False]
    assert nk.check(volume, ends)
    assert pickle.loads(pickle.dumps(route)).crs == volume.crs


def test_sources_in_different_systems_land_on_one_another(pyproj):
    heights = np.full((40, 40), 400.0)
    heights[20, 20] = 480
    terrain = nk.Terrain(heights, (ZURICH[1] - 20.5e-4, ZURICH[0] - 20.5e-4), 1e-4, crs=4326)
    east, north = pyproj.Transformer.from_crs(4326, 32632).transform(*ZURICH)
    with pytest.warns(nk.NavkitWarning, match="vertical datum"):
        volume = nk.build([nk.Points([(east + 50, north, 420)], crs=32632), terrain], voxel_size=2)
    assert volume.crs.to_epsg() == 32632
    places = [(east, north, 479), (east + 50, north, 420), (east, north, 486), (east - 35, north, 420)]
    assert volume.is_free(places).tolist() == [False, False, True, True]


def test_two_vertical_datums_are_refused(pyproj):
    clouds = [nk.Points([(500_000, 5_200_000, 0)], crs=crs) for crs in ("EPSG:32632+5773", "EPSG:32632+5709")]
    with pytest.raises(nk.InputError, match=r"EGM96.*Amsterdam"):
        nk.build(clouds)


def plane(spacing, side=30):
    xy = cells_of((round(side / spacing),) * 2).reshape(-1, 2) * spacing + 0.01
    return np.column_stack([xy, xy[:, 0] * 0.1])


@pytest.mark.parametrize(
    ("points", "words"),
    [
        (plane(1.9), "sparse.*tier is raised"),
        (np.random.default_rng(0).uniform(0, 30, (3000, 3)), "separate obstacles.*voxel_size=2"),
        ((plane(0.3) + np.array([500_000, 5_200_000, 0])).astype(np.float32), "float32"),
    ],
)
def test_doubtful_clouds_get_a_warning(points, words):
    with pytest.warns(nk.NavkitWarning) as caught:
        nk.build(nk.Points(points, "none"))
    assert any(re.search(words, str(warning.message)) for warning in caught)


@pytest.mark.parametrize("spacing", [0.45, 0.05])
def test_a_dense_cloud_is_closed_and_gets_no_warning(spacing):
    with warnings.catch_warnings(action="error"):
        volume = nk.build(nk.Points(plane(spacing), "none"), radius_tiers=0, bounds=((1, 1, -5), (28, 28, 10)))
    assert not volume.connected((5, 5, -4), (5, 5, 9))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: nk.Points(np.empty((0, 3))), "empty"),
        (lambda: nk.Points([(0, 0, 0), (1, np.nan, 0)]), "row 1"),
        (lambda: nk.Points([(0, 0, 0)], fill="inside"), "fill"),
        (lambda: nk.Terrain([[np.nan]]), "no data"),
        (lambda: nk.Terrain([1, 2]), "2D"),
        (lambda: nk.Terrain([[1]], cell_size=0), "cell_size"),
        (lambda: nk.LatLon(120, 30, 0), "latitude comes first"),
        (lambda: nk.plan(nk.build(nk.Sphere((0, 0, 0), 1)), nk.LatLon(1, 2, 3), (0, 0, 2)), "start is a LatLon"),
        (lambda: nk.Points([(500_000, 5_200_000, 0)], crs=4326), "no place"),
        (lambda: nk.Points([(0, 0, 0)], crs="the moon, roughly"), "crs"),
    ],
)
def test_misuse_is_named(pyproj, call, words):
    with pytest.raises(nk.InputError, match=words):
        call()


def test_a_missing_extra_gives_the_command(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "laspy", None)
    (tmp_path / "scan.las").write_bytes(b"LASF" + bytes(400))
    with pytest.raises(nk.MissingExtraError, match=r"pip install '\.\[geo\]' in navkit's checkout"):
        nk.read(tmp_path / "scan.las")


def test_the_three_sources_of_delft_land_on_one_another(shared_data, pyproj):
    folder = shared_data / "delft"
    model = nk.read(folder / "delft.json", fill="none")
    mesh, scan = (nk.read(folder / name, crs=7415) for name in ("delft_testarea.obj", "delft_ahn3_cropped_1.laz"))
    volume = nk.build(model, padding=5)
    assert volume.crs.to_epsg() == 7415
    for points in (mesh.vertices, scan.xyz[::10]):
        over_model = points[np.isfinite(volume.raycast(points + np.array([0, 0, 50]), (0, 0, -1)))]
        shifts = np.vstack([np.zeros(3), 2 * np.eye(3), -2 * np.eye(3)])
        touching = 1 - volume.is_free(over_model + shifts[:, None], 0).mean(axis=1)
        assert touching.argmax() == 0
        assert touching[0] > 0.4  # the scan also has the trees and cars


def test_turning_a_voxel_map_keeps_all_of_its_runs(tmp_path):
    path = tmp_path / "bar.binvox"
    path.write_bytes(b"#binvox 1\ndim 4 4 4\ntranslate 0 0 0\nscale 4\ndata\n" + bytes([1, 3, 0, 61]))
    volume = nk.build(nk.read(path, up="x"), voxel_size=1)
    assert (cells_of((4, 4, 4))[dense(volume)] + volume.anchor).tolist() == [[x, -1, 0] for x in (-3, -2, -1)]


@pytest.mark.parametrize("count", [1, 2**14, 50_001])
def test_a_clouds_bounds_and_voxels_take_in_every_point(count):
    points = np.random.default_rng(count).uniform(0, 70, (count, 3))
    cloud = nk.Points(points)
    assert cloud.bounds.tolist() == [points.min(axis=0).tolist(), points.max(axis=0).tolist()]
    expected = np.zeros((70, 70, 70), bool)
    expected[tuple(points.astype(int).T)] = True
    with warnings.catch_warnings(action="ignore"):
        assert_between(dense(build_grid(cloud, expected.shape, 32)), expected, expected)


@pytest.mark.parametrize("west", [179.999, -180.001, 204.5])
def test_a_grid_may_run_beyond_180_degrees(west):
    heights = np.zeros((20, 20))
    heights[15, 5] = 9
    volume = nk.build(nk.Terrain(heights, (west, -16.801), 1e-4, crs=4326), voxel_size=2)
    spike, plain = (nk.LatLon(-16.80045, (west + east + 180) % 360 - 180, 6) for east in (15.5e-4, 4.5e-4))
    assert not volume.is_free(spike)
    assert volume.is_free(plain)


def test_a_map_that_is_torn_at_the_antimeridian_is_refused():
    with pytest.raises(nk.InputError, match="too distorted"):
        nk.Terrain(np.zeros((20, 20)), (20_037_400, -1_900_000), 10, crs=3857)


def test_a_cloud_across_the_antimeridian_has_north_up():
    south, north = nk.Points([(179.999, -16.801, 0), (-179.999, -16.8, 0)], crs=4326).xyz
    assert north - south == pytest.approx((213.2, 110.7, 0), abs=0.1)


@pytest.mark.filterwarnings("ignore:no datum shift")
@pytest.mark.parametrize(("crs", "lon", "lat"), [("EPSG:4805", 31, 47.5), ("EPSG:4813", 1, -6), ("EPSG:4806", 0, 42)])
def test_longitudes_from_another_prime_meridian_keep_lengths_and_north(pyproj, crs, lon, lat):
    step = np.diff(nk.Points([[lon, lat, 0], [lon, lat + 0.001, 0]], crs=crs).xyz, axis=0)[0]
    length = pyproj.Geod(ellps="WGS84").inv(0, lat, 0, lat + 0.001)[2]
    assert step == pytest.approx([0, length, 0], abs=0.2)


@pytest.mark.parametrize(("density", "fill"), [(0.5, None), (2, None), (0.5, "none")])
def test_no_route_passes_between_the_points_of_a_sparse_wall(density, fill):
    size, rng, faces = np.array([20, 12, 5]), np.random.default_rng(0), []
    for axis, place in (0, 0), (0, 10.1), (0, 20), (1, 0), (1, 12), (2, 0), (2, 5):
        faces.append(rng.uniform(0, size, (int(density * size.prod() / size[axis]), 3)))
        faces[-1][:, axis] = place
    with pytest.warns(nk.NavkitWarning, match="smallest tier is raised"):
        volume = nk.build(nk.Points(np.vstack(faces), fill), headroom=0)
    for vehicle, spare in (None, None), (nk.Hover(radius=0.2), None), (nk.Hover(radius=0.2), 0.1):
        assert not nk.plan(volume, (5, 6, 2.5), (15, 6, 2.5), vehicle, spare=spare).ok


def wall(across, up):
    y, z = np.meshgrid(np.arange(-6, 26, across), np.arange(-6, 26, up))
    return np.column_stack([np.full(y.size, 10.1), y.ravel(), z.ravel()])


@pytest.mark.filterwarnings("ignore:.*too sparse")
@pytest.mark.parametrize("points", [wall(2.6, 2.6), wall(0.05, 2.1)], ids=["even", "rings"])
@pytest.mark.parametrize("fill", [None, "none", "points"])
def test_a_sparse_obstacle_is_closed_unless_its_points_are_separate(points, fill):
    volume = nk.build(nk.Box((0, 0, 0), (1, 1, 1)), voxel_size=0.4, radius_tiers=0.2, bounds=((0, 0, 0), (20, 16, 16)))
    with nk.Navigator(volume) as navigator:
        navigator.add_obstacle(nk.Points(points, fill))
        for vehicle, spare in (None, None), (nk.Hover(radius=0.1), 0.05):
            assert navigator.plan((3, 8, 8), (17, 8, 8), vehicle, spare=spare).ok == (fill == "points")


@pytest.mark.filterwarnings("ignore:.*too sparse")
def test_no_route_crosses_a_wire_between_its_points():
    wire = np.arange(120)[:, None] * (3, 0, 0) + (0.1, 0.1, 10.1)
    volume = nk.build(nk.Points(wire, "none"), bounds=((25, -9, 5), (40, 9, 15)))
    assert not volume.segment_free((31.6, -8, 10.1), (31.6, 8, 10.1))


def test_a_cloud_in_degrees_is_refused_unless_it_may_be_a_pole_on_a_map():
    cloud = nk.Points([(8.54, 47.39, 0), (8.55, 47.4, 20)])
    for others in [], [nk.Box((8.53, 47.38, 0), (8.56, 47.41, 9)), nk.Sphere((8.54, 47.39, 9), 30)]:
        with pytest.raises(nk.InputError, match="longitude and latitude"):
            nk.build([cloud, *others], padding=5)
    for ground in nk.Terrain(np.zeros((6, 6)), cell_size=10), nk.Box((0, 0, -1), (60, 60, 0)):
        with pytest.warns(nk.NavkitWarning, match="longitude and latitude"):
            assert not nk.build([cloud, ground]).is_free((8.55, 47.4, 20))


def test_a_cloud_in_degrees_is_refused_on_a_terrain_in_degrees():
    cloud = nk.Points([(8.54, 47.39, 0), (8.55, 47.4, 20)])  # as metres it is on the map too, 3 km from its place
    terrain = nk.Terrain(np.zeros((20, 20)), (8.4, 47.3), 0.01, crs=4326)
    with pytest.raises(nk.InputError, match="longitude and latitude"):
        nk.build([terrain, cloud], voxel_size=200)
    with nk.Navigator(nk.build(terrain, voxel_size=200)) as navigator, pytest.raises(nk.InputError, match="latitude"):
        navigator.add_obstacle(cloud)


@pytest.mark.filterwarnings("ignore:.*float32")
def test_the_default_margin_allows_for_float32():
    cloud = nk.Points(np.float32([(4e7, 0, 0), (4e7 + 100, 100, 0)]))  # in steps of 4 m
    route = nk.plan(nk.build(cloud, voxel_size=2, headroom=60), (4e7 + 30, 50, 30), (4e7 + 70, 50, 30), nk.Hover())
    assert route.spare == pytest.approx(1.5 + 3 + np.linalg.norm([2, 2, 2]))
