"""Inputs on which voxel and planning tools are known to go wrong."""

import numpy as np
import pytest
import trimesh
from support import oracles
from support.worlds import box_triangles, build_map, cells_of, each_method, mesh_of, outcome, quad, turned

import navkit as nk

FAR_AWAY = nk.Box((-99, -99, -99), (-98, -98, -98))


def test_a_square_kilometre_of_two_triangles_has_no_holes_and_costs_its_area():
    sheet = mesh_of(quad((0, 0, 3.1), (1000, 0, 2), (0, 1000, 1)))
    volume = nk.build(sheet, bounds=((0, 0, 0), (1000, 1000, 500)), radius_tiers=0)
    places = np.random.default_rng(0).uniform(0, 1000, (100000, 2))
    places[:5000, 1] = places[:5000, 0]
    assert not volume.is_free(np.c_[places, 3.1 + places @ (0.002, 0.001)]).any()
    assert not volume.connected((500, 500, 1), (500, 500, 9))
    assert volume.connected((1, 1, 9), (999, 999, 499))
    assert volume.nbytes < 5 * 2000**2  # one bit a voxel would be 125 bytes a column


@pytest.mark.parametrize("shift", [0, 0.25, 1e-9, -1e-9, "turned"])
def test_a_closed_cube_is_sealed(shift):
    rng = np.random.default_rng(0)
    cube = box_triangles((0, 0, 0), (10, 10, 10))
    cube = turned(cube, rng) if shift == "turned" else cube + shift
    weights = np.vstack([np.eye(3), (1 - np.eye(3)) / 2, rng.dirichlet([0.3] * 3, 2000)])
    for links in (True, False):
        volume = nk.build(mesh_of(cube), bounds=([-6] * 3, [16] * 3), radius_tiers=0, hierarchy=links)
        assert not volume.is_free(weights @ cube).any()
        assert nk.plan(volume, (5, 5, 5), (-5, -5, -5)).status is nk.Status.UNREACHABLE


@pytest.mark.parametrize(
    "wire",
    [
        quad((500.1, -20, 5.1), (0, 40, 0), (0, 0, 0.02)),
        [[(500.1, -20, 5.11), (500.1, 20, 5.11), (500.1, 3, 5.11)]],
        [[(500.1, 0, 5.11)] * 3],
    ],
    ids=["2 cm wide", "a line", "a point"],
)
@each_method
def test_a_wire_blocks_a_leg_of_a_kilometre(wire, method):
    volume = nk.build(mesh_of(wire), bounds=((0, -10, 0), (1000, 10, 10)))
    route = nk.plan(volume, (0, 0, 5.11), (1000, 0, 5.11), method=method)
    assert oracles.clearance(route.points, wire) >= 0.5
    assert 1000 < route.length < 1000.1


def test_millimetres_read_as_metres_are_refused_with_a_hint():
    with pytest.raises(nk.InputError, match=r"about [\d,.]+ GB.*voxel_size=.* would fit.*units='mm'"):
        nk.build(mesh_of(box_triangles((0, 0, 0), (80000, 40000, 12000))))


def test_a_y_up_glb_with_one_tower_twice(tmp_path):
    scene = trimesh.Scene()
    scene.add_geometry(trimesh.creation.box(bounds=[(-1, 0, -1), (1, 30, 1)]), geom_name="tower")
    scene.graph.update("twin", matrix=trimesh.transformations.translation_matrix((20, 0, -10)), geometry="tower")
    scene.export(tmp_path / "towers.glb")
    volume = nk.build(tmp_path / "towers.glb")
    drops = volume.raycast([(0, 0, 34), (20, 10, 34), (10, 5, 34)], (0, 0, -1))
    assert drops == pytest.approx([3.5, 3.5, np.inf], abs=1e-5)


def test_large_coordinates_work_and_a_nan_row_is_named():
    points = np.array([302584, -5240490, 3611420]) + np.random.default_rng(0).uniform(0, 9, (30, 3))
    volume = nk.build(mesh_of(points), radius_tiers=0)
    assert not volume.is_free(points).any()
    assert volume.is_free(volume.bounds[1])
    points[17, 1] = np.nan
    for use in (mesh_of, volume.is_free):
        with pytest.raises(nk.InputError, match="row 17"):
            use(points)


@each_method
def test_an_empty_world_of_three_chunks(method):
    volume = nk.build(FAR_AWAY, bounds=((0, 0, 0), (384, 128, 128)))
    route = nk.plan(volume, (1, 2, 3), (383, 127, 100), method=method)
    assert route.points.tolist() == [[1, 2, 3], [383, 127, 100]]
    assert route.stats.chunks_touched == 3


@each_method
@pytest.mark.parametrize("links", [True, False])
def test_a_route_leaves_its_chunk_and_comes_back(method, links):
    wall = quad((0, 20, -1), (300, 0, 0), (0, 0, 30))
    volume = nk.build(mesh_of(wall), bounds=((0, 0, 0), (384, 40, 20)), hierarchy=links)
    route = nk.plan(volume, (10, 10, 10), (10, 30, 10), method=method)
    assert oracles.clearance(route.points, wall) >= 0.5
    assert route.length == pytest.approx(2 * np.hypot(291, 9) + 2, rel=0.002)


@pytest.mark.parametrize(("height", "words"), [(0, "in a voxel of the geometry"), (0.7, "margin")])
def test_a_start_on_the_ground(height, words):
    route = nk.plan(nk.build(mesh_of(quad((0, 0, 0), (40, 0, 0), (0, 40, 0)))), (5.2, 5.2, height), (30, 30, 5))
    assert route.status is nk.Status.START_OCCUPIED
    assert words in route.message
    assert "nearest free point is (5.2, 5.2, 1.004)" in route.message


@each_method
@pytest.mark.parametrize("step", [0, 1e-13, 0.01, 20])
def test_ends_that_are_equal_or_close(method, step):
    volume = nk.build(nk.Box((0, 0, 0), (1, 1, 1)), bounds=((0, 0, 0), (128, 128, 128)))
    start, goal = [70.1, 70.2, 70.3], [70.1 + step, 70.2, 70.3]
    route = nk.plan(volume, start, goal, method=method)
    assert route.points.tolist() == [start, goal]
    assert route.length == pytest.approx(step, abs=1e-13)


@each_method
@pytest.mark.parametrize("axis", range(3))
def test_a_diagonal_wall_of_voxels_that_share_only_edges(method, axis):
    cells = cells_of((20, 20, 20))
    blocked = cells[..., axis] == cells[..., axis - 1]
    start, goal = np.roll([12, 5.5, 8], axis), np.roll([8, 5.5, 12], axis)
    for links in (True, False):
        volume = build_map(blocked, 8, hierarchy=links)
        assert not volume.segment_free(start, goal)
        assert nk.plan(volume, start, goal, method=method).status is nk.Status.UNREACHABLE


@each_method
def test_a_mast_just_across_a_chunk_border(method):
    mast = [[(127.9, 20, -1), (127.9, 20, 30), (127.9, 20, 30)]]
    volume = nk.build(mesh_of(mast), bounds=((0, 0, 0), (256, 40, 20)))
    route = nk.plan(volume, (128.2, 1, 10), (128.2, 39, 10), method=method)
    assert oracles.clearance(route.points, mast) >= 0.5
    assert route.length < 38.1


@each_method
@pytest.mark.parametrize("high", [(128, 32, 16), (30.1, 20.3, 10.7)])
def test_ends_on_the_corners_of_the_bounds(method, high):
    volume = nk.build(nk.Sphere(np.divide(high, 2), 3), bounds=((0, 0, 0), high))
    for ends in (volume.bounds, volume.bounds[::-1]):
        route = nk.plan(volume, *ends, method=method)
        assert len(route.points) > 2
        assert (route.points[[0, -1]] == ends).all()
    assert nk.plan(volume, (0, 0, 0), np.nextafter(high, np.inf)).status is nk.Status.OUT_OF_BOUNDS


@each_method
@pytest.mark.parametrize("links", [True, False])
def test_the_padding_of_a_chunk_is_not_free(method, links):
    volume = nk.build(
        mesh_of(quad((150, 0, 0), (0, 40, 0), (0, 0, 20))), bounds=((0, 0, 0), (300, 40, 20)), hierarchy=links
    )
    assert nk.plan(volume, (10, 20, 10), (290, 20, 10), method=method).status is nk.Status.UNREACHABLE


def test_one_wall_in_any_type_and_order():
    wall = np.zeros((20, 14, 9))
    wall[10, :11] = 1
    grids = [np.array(wall, dtype, order=order) for dtype in (bool, np.uint8, float) for order in "CF"]
    volumes = [nk.build(nk.Voxels(grid, size=0.5)) for grid in [*grids, wall * -0.25]]
    routes = [nk.plan(volume, (1, 1, 1), (9, 1, 3)) for volume in volumes]
    assert len(routes[0].points) > 2
    assert len({volume.digest for volume in volumes}) == len(set(map(outcome, routes))) == 1


@pytest.mark.parametrize("thickness", [1e-15, 1e-9, 1e-7])
def test_bounds_that_are_all_but_flat_still_plan(thickness):
    volume = nk.build(nk.Cylinder((10, 10), 3, -5, 5), bounds=((0, 0, 0), (20, 20, thickness)))
    route = nk.plan(volume, (1, 10, 0), (19, 10, thickness), nk.Hover())
    assert route.ok
    assert np.linalg.norm(route.trajectory.sample(np.arange(0, 9, 0.01)).position - (10, 10, 0), axis=1).min() >= 3.5


def test_a_taller_obstacle_opens_no_way_above_a_voxel_map():
    wall = np.zeros((20, 10, 10), bool)
    wall[10] = True
    volume = nk.build([nk.Voxels(wall), nk.Cylinder((5, 8), 0.2, 0, 10.1)])
    assert nk.plan(volume, (2, 5, 5), (18, 5, 5)).status is nk.Status.UNREACHABLE


def test_the_order_of_voxel_maps_does_not_matter():
    maps = [nk.Voxels(np.ones((2, 2, 2)), (offset,) * 3, 0.5) for offset in (0, 5.2)]
    assert nk.build(maps).digest == nk.build(maps[::-1]).digest


def test_a_source_cannot_be_changed_after_its_checks():
    mesh = nk.Mesh(np.eye(3), [(0, 1, 2)])
    with pytest.raises(AttributeError, match="make a new Mesh"):
        mesh.vertices = mesh.vertices * np.nan


def test_a_triangle_too_small_to_have_a_normal_blocks_its_voxel():
    for corners in np.random.default_rng(0).uniform(1, 11, (100, 3, 3)) * 1e-162:
        volume = nk.build(nk.Mesh(corners, [[0, 1, 2]]), voxel_size=1, radius_tiers=0, bounds=[(0, 0, 0), (4, 4, 4)])
        assert volume.to_array().sum() == 1
