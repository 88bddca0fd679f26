"""Terrain: its gaps and seams, the ground that it gives, and walking on it."""

import warnings

import numpy as np
import pytest
from scipy import ndimage
from scipy.interpolate import RegularGridInterpolator
from support.worlds import cells_of, mesh_of, quad

import navkit as nk


def rough(seed, cell, rise, side=14):
    heights = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(side, side)), 1)
    return nk.Terrain(100 + heights / np.abs(np.diff(heights)).mean() * rise * cell, (500_000.3, 5_200_000.7), cell)


def surface_of(terrain):
    centres = (terrain.origin[k] + (np.arange(terrain.heights.shape[k]) + 0.5) * terrain.cell_size[k] for k in (0, 1))
    return RegularGridInterpolator(tuple(centres), terrain.heights)


def inner_bounds(terrain, headroom=5):
    return terrain.bounds + np.array([[*terrain.cell_size, -1], [*-terrain.cell_size, headroom]])


def tilts_along(route, terrain):
    """Of the ground under the route in degrees, and the heights of the route over it."""
    points = route.trajectory.at_distance(np.arange(0, route.trajectory.length, 0.05)).position
    surface, xy = surface_of(terrain), points[:, :2]
    rises = [(surface(xy + step) - surface(xy - step)) / 2e-5 for step in 1e-5 * np.eye(2)]
    return np.degrees(np.arctan(np.hypot(*rises))), points[:, 2] - surface(xy)


@pytest.mark.parametrize("marker", [-32768, -9999, -9999.9, 3e38, 65535])
@pytest.mark.parametrize("make", [nk.Terrain, lambda image: nk.Terrain.from_raster(image.T, (1, 0, 0, 0, 1, 0))])
def test_a_marker_in_an_array_is_no_data(marker, make):
    heights = np.full((5, 5), 500.0)
    heights[2, 3] = marker
    with pytest.warns(nk.NavkitWarning, match="no data"):
        assert np.argwhere(np.isnan(make(heights).heights)).tolist() == [[2, 3]]


@pytest.mark.parametrize("level", [40, 1500, -60])
@pytest.mark.parametrize("degrees", [2, 45])
def test_the_zeros_that_reprojection_leaves_are_no_data(level, degrees):
    heights = ndimage.rotate(np.full((60, 80), float(level)), degrees, order=0)
    with pytest.warns(nk.NavkitWarning, match="no data"):
        assert np.array_equal(np.isnan(nk.Terrain(heights).heights), heights == 0)


def test_those_zeros_are_found_where_some_of_the_ground_is_low():
    heights = ndimage.rotate(np.tile(np.linspace(1, 100, 80), (60, 1)), 15, order=0)
    with pytest.warns(nk.NavkitWarning, match="no data"):
        assert np.array_equal(np.isnan(nk.Terrain(heights).heights), heights == 0)


def test_a_sea_and_level_ground_at_zero_are_data():
    radii = np.linalg.norm(cells_of((41, 41)) - 20, axis=-1)
    island, tower, cliff = (
        np.maximum(19 - radii, 0) * 30,
        (radii < 5) * 300.0,
        np.repeat([0.0, 150], 200).reshape(20, 20),
    )
    town = (cells_of((103, 103)) % 10 >= 3).all(axis=-1) * 30.0
    for heights in (island, tower, cliff, town):
        assert nk.Terrain(heights).heights.tolist() == heights.tolist()


def test_tiles_of_one_grid_are_that_grid():
    whole = rough(0, 5, 0.3)
    tiles = [
        nk.Terrain(whole.heights[x : x + 8, y : y + 7], whole.origin + 5 * np.array([x, y]), 5)
        for x in (6, 0)
        for y in (0, 7)
    ]
    assert nk.build(tiles).digest == nk.build(whole).digest


@pytest.mark.parametrize("voxel", [1, 10, 70])
def test_tiles_in_degrees_have_no_wall_on_their_seam(voxel):
    tiles = [nk.Terrain(np.full((60, 60), 500), (west, 46), 1 / 3600, crs=4326) for west in (11.05 - 1 / 60, 11.05)]
    bounds = nk.LatLon(46.004, 11.045, 490), nk.LatLon(46.012, 11.055, 800)
    with warnings.catch_warnings(action="error"):
        volume = nk.build(tiles, voxel_size=voxel, radius_tiers=0, bounds=bounds)
    assert not volume.to_array()[:, :, 2 + 10 // voxel :].any()


def test_a_gap_in_one_tile_stays_beside_another():
    heights = np.zeros((10, 10))
    heights[9, 5] = np.nan
    volume = nk.build([nk.Terrain(heights), nk.Terrain(np.zeros((5, 5)), (10, 0), 2)], voxel_size=3)
    assert volume.is_free([(9.5, 5.5, 10), (10, 1, 10)], 0).tolist() == [False, True]


def test_a_patch_in_a_navigator_blocks_its_footprint_alone():
    with nk.Navigator(nk.build(nk.Box((0, 0, -1), (100, 60, 0)), chunk_size=16)) as navigator:
        navigator.add_obstacle(nk.Terrain(np.full((4, 4), 2.0), (40, 20), 2))
        assert len(navigator.dirty_boxes) <= 4
        navigator.update()
        places = (44, 24, 1.9), (44, 24, 3.1), (38.9, 24, 1.1), (5, 5, 20)
        assert navigator.volume.is_free(places).tolist() == [False, True, True, True]


def test_a_labelled_grid_goes_by_its_names_and_coordinates():
    xarray = pytest.importorskip("xarray")
    image = xarray.DataArray([[1, 2, 3], [4, 5, 6]], {"y": [215, 205], "x": [105, 115, 125]}, ("y", "x"))
    for terrain in (
        nk.Terrain(image),
        nk.Terrain(image, (100, 200), 10),
        nk.Terrain(image.T),
        nk.Terrain.from_raster(image.T, (10, 0, 100, 0, -10, 220)),
    ):
        assert terrain.heights.tolist() == [[4, 1], [5, 2], [6, 3]]
        assert terrain.bounds[:, :2].tolist() == [[100, 200], [130, 220]]
    cube = (image == 3).expand_dims(z=1)
    assert nk.Voxels(cube).boxes.tolist() == [[2, 1, 0, 3, 2, 1]]
    assert nk.CostField(cube + 1).values[2, 1, 0] == 2
    with pytest.raises(nk.InputError, match="crs="):
        nk.Terrain(image.rename(x="lon", y="lat"))
    with pytest.raises(nk.InputError, match="evenly"):
        nk.Terrain(image.assign_coords(x=[0, 1, 5]))


def test_the_ground_is_the_terrain_whatever_stands_on_it():
    terrain = rough(1, 7, 0.3)
    volume = nk.build([terrain, nk.Box((500_020, 5_200_020, 0), (500_060, 5_200_060, 150))], voxel_size=2)
    xy = np.random.default_rng(0).uniform(*inner_bounds(terrain)[:, :2], (4, 50, 2))
    assert volume.ground(xy) == pytest.approx(surface_of(terrain)(xy), abs=1e-7)
    assert np.isnan(volume.ground((0, 0)))


def test_without_a_terrain_the_ground_is_the_lowest_surface():
    volume = nk.build([nk.Box((0, 0, -3), (20, 20, 0.2)), mesh_of(quad((0, 0, 5), (30, 0, 0), (0, 9, 0)), "none")])
    assert volume.ground([(5, 5), (25, 5), (25, 15)]) == pytest.approx([0.5, 5.5, np.nan], nan_ok=True)
    with pytest.raises(nk.InputError, match=r"start.*no ground there"):
        nk.plan(volume, nk.AboveGround((25, 15), 2), (5, 15, 2))


def test_a_place_above_the_ground_serves_as_any_other():
    volume = nk.build(nk.Terrain(np.tile(100 + np.arange(9.0), (9, 1)), (5e5, 52e5), 10, crs=32632))
    lat, lon, _ = volume.to_latlon((500_070, 5_200_075, 0))
    start, goal = nk.AboveGround((500_010, 5_200_015), 5), nk.AboveGround(nk.LatLon(lat, lon, 999), 12)
    expected = pytest.approx(np.array([(500_010, 5_200_015, 106), (500_070, 5_200_075, 119)]), abs=1e-6)
    assert volume.to_world([start, goal]) == expected
    assert nk.plan(volume, start, nk.Waypoint(goal, hold=1), nk.Hover(), look_at=start).points == expected
    assert nk.plan_many(volume, start, [goal])[0].points == expected
    assert nk.plan(volume, start, goal, rules=[nk.Link(start, goal, 1), nk.Tether(start, 99)]).cost == pytest.approx(1)
    assert nk.check(volume, [start, goal])
    assert nk.show(volume, start).data
    with nk.Navigator(volume) as navigator:
        assert navigator.plan(start, goal).points == expected
    for where, height in (((1, 2, 3), 1), ((1, 2), -1)):
        with pytest.raises(nk.InputError, match="must be"):
            nk.AboveGround(where, height)


def town(kind):
    """Ground at z = x / 10, with a roof at 50 m."""
    if kind == "terrain":
        return [nk.Terrain(np.tile(np.arange(0.5, 12)[:, None], 10), cell_size=10), nk.Box((40, 30, 0), (80, 70, 50))]
    xy = cells_of((121, 101)).reshape(-1, 2)
    is_roof = (np.abs(xy - (60, 50)) <= 20).all(axis=1)
    return nk.Points(np.column_stack([xy, np.where(is_roof, 50, xy[:, 0] / 10)]), classes=np.where(is_roof, 6, 2))


@pytest.mark.parametrize("kind", ["terrain", "scan"])
def test_a_ceiling_counts_from_the_bare_ground_and_a_floor_from_the_roof(kind):
    volume, start = nk.build(town(kind), voxel_size=1, headroom=90, chunk_size=32), (10, 50, 30)
    area = nk.Box((-9, -9, 0), (200, 200, 70))
    for rule in (
        nk.HeightBand(None, 70),
        nk.KeepIn(area, above="ground"),
        nk.NoFly(nk.Cylinder((60, 50), 99, 70, np.inf), above="ground"),
    ):
        assert [nk.plan(volume, start, (60, 50, z), rules=rule).ok for z in (73, 76.1)] == [True, False]
    assert [nk.plan(volume, start, (60, 50, z), rules=nk.HeightBand(10, 70)).ok for z in (59.9, 62)] == [False, True]


@pytest.mark.parametrize(("cell", "voxel"), [(10, 0.5), (10, 0.1), (2, 1), (0.3, 0.1), (10, 4)])
@pytest.mark.parametrize("heading", [0, 45, 110])
def test_a_plane_is_walked_up_to_the_limit_and_no_further(cell, voxel, heading):
    way = np.array([np.cos(np.radians(heading)), np.sin(np.radians(heading))])
    for degrees in (29.9, 30.1):
        heights = (cells_of((round(30 / cell),) * 2) + 0.5) * cell @ way * np.tan(np.radians(degrees))
        volume = nk.build(nk.Terrain(heights, cell_size=cell), voxel_size=voxel, hierarchy=False)
        with warnings.catch_warnings(action="error"):
            route = nk.plan(volume, nk.AboveGround((8, 9), 0), nk.AboveGround((22, 20), 0), nk.Walker(max_slope_deg=30))
        assert route.ok == (degrees < 30), route.message
        assert route.points[:, 2] == pytest.approx(route.points[:, :2] @ way * np.tan(np.radians(degrees)), abs=1e-4)


@pytest.mark.parametrize(("cell", "voxel"), [(5, 0.5), (1, 0.1), (0.4, 0.1)])
def test_no_walk_on_rough_terrain_is_steeper_than_the_limit(cell, voxel):
    detours = 0
    for seed in range(6):
        terrain = rough(seed, cell, 0.2, 24)
        volume = nk.build(terrain, voxel_size=voxel, bounds=inner_bounds(terrain), hierarchy=False)
        for ends in np.random.default_rng(seed).uniform(*volume.bounds[:, :2], (8, 2, 2)):
            route = nk.plan(volume, *(nk.AboveGround(end, 0) for end in ends), nk.Walker(max_slope_deg=25), snap=cell)
            if route.ok:
                tilts, heights = tilts_along(route, terrain)
                legs = np.diff(route.points, axis=0)
                assert tilts.max() <= 25 + 1e-3
                assert (np.abs(legs[:, 2]) <= np.tan(np.radians(25)) * np.hypot(*legs[:, :2].T) + 1e-4).all()
                assert np.abs(heights).max() <= 1.5 * voxel
                detours += len(route.points) > 3
    assert detours > 10


@pytest.mark.parametrize("voxel", [0.1, 0.5])
@pytest.mark.parametrize("is_added", [False, True])
def test_a_wall_that_a_flat_topped_cell_hides_stops_a_walker(voxel, is_added):
    slope = nk.Terrain(np.tile([[2.0], [6], [10], [14]], 2), cell_size=10)
    wall = nk.Box((10.5, 0, 0), (11, 15, 5.5))  # 1.2 m high, and under its cell's top at 6 m
    with nk.Navigator(nk.build([slope] if is_added else [slope, wall], voxel_size=voxel, hierarchy=False)) as navigator:
        if is_added:
            navigator.add_obstacle(wall)
        route = navigator.plan(nk.AboveGround((6, 5), 0), nk.AboveGround((30, 5), 0), nk.Walker())
    assert route.ok
    assert route.points[:, 1].max() >= 15.3


def test_a_walker_takes_no_cliff_between_two_terrains_and_no_gap():
    low, ends = nk.Terrain(np.zeros((4, 4)), cell_size=5), (nk.AboveGround((5, 10), 0), nk.AboveGround((35, 10), 0))
    assert nk.plan(nk.build([low, nk.Terrain(np.zeros((5, 5)), (20, 0), 4)]), *ends, nk.Walker()).ok
    assert not nk.plan(nk.build([low, nk.Terrain(np.full((5, 5), 0.9), (20, 0), 4)]), *ends, nk.Walker()).ok
    assert not nk.plan(nk.build([low, nk.Terrain(np.zeros((5, 5)), (21, 0), 4)]), *ends, nk.Walker()).ok


def test_a_walker_crosses_a_bridge_over_terrain_where_the_voxels_show_its_steps():
    heights = np.zeros((30, 8))
    heights[10:20] = -5
    sources = [nk.Terrain(heights), nk.Box((8, 2, -0.3), (22, 6, 0.05))]
    ends = nk.AboveGround((3, 4), 0), nk.AboveGround((27, 4), 0)
    assert nk.plan(nk.build(sources, voxel_size=0.1), *ends, nk.Walker()).length == pytest.approx(24, abs=0.1)
    assert "voxel_size of 0.1" in nk.plan(nk.build(sources), *ends, nk.Walker()).message


def test_a_hybrid_takes_off_from_a_slope():
    heights = np.tile(np.arange(8.0)[:, None] * 2, 3)
    volume = nk.build([nk.Terrain(heights, cell_size=10), nk.Box((39, 0, 0), (41, 30, 14))])
    route = nk.plan(
        volume, nk.AboveGround((12, 15), 0), nk.AboveGround((62, 15), 0), nk.Hybrid(air=nk.Hover(), ground=nk.Walker())
    )
    assert route.ok, route.message
    assert route.points[:, 2].max() > 14


def test_a_default_walker_crosses_davos(shared_data):
    file = shared_data / "terrain" / "davosdorf.tif"
    terrain, middle = nk.read(file), np.array([783_360, 186_670])
    volume = nk.build(file, bounds=((*(middle - 250), 1500), (*(middle + 250), 1800)))
    route = nk.plan(volume, nk.AboveGround(middle - 200, 0), nk.AboveGround(middle + 200, 0), nk.Walker())
    assert 565 < route.length < 600
    assert tilts_along(route, terrain)[0].max() <= 45
