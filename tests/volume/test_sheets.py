"""A mesh of the ground is solid under its lowest surface, and other meshes are not."""

import warnings

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation
from support import voxel_oracles as oracle
from support.worlds import (
    assert_between,
    box_triangles,
    build_grid,
    cells_of,
    dense,
    each_chunk,
    mesh_of,
    quad,
    shape_across,
)

import navkit as nk


def hills(corners, heights):
    nodes = np.dstack(
        [corners[0] + cells_of(heights.shape) * np.ptp(corners, axis=0) / np.subtract(heights.shape, 1), heights]
    )
    a, b, c, d = nodes[:-1, :-1], nodes[1:, :-1], nodes[1:, 1:], nodes[:-1, 1:]
    return np.concatenate([np.stack(face, axis=2).reshape(-1, 3, 3) for face in ((a, b, c), (a, c, d))])


HILLS = hills(np.array([(0, 0), (80, 60)]), np.random.default_rng(0).uniform(0, 4, (9, 7)))


def is_solid_below(source):
    low = source.bounds[0]
    size = np.ptp(source.bounds, axis=0).max() / 100
    volume = nk.build(source, voxel_size=size, radius_tiers=0, padding=5 * size, hierarchy=False)
    return not volume.is_free(
        np.column_stack([source.vertices[:, :2], np.full(len(source.vertices), low[2] - 3 * size)])
    ).all()


@each_chunk
def test_ground_blocks_all_beneath_it_and_no_more(chunk):
    shape, rng = shape_across(chunk), np.random.default_rng(chunk)
    corners = np.array([(2.3, -4.1), np.subtract(shape[:2], (3.7, 1.2))])
    triangles = hills(corners, np.add.outer(np.linspace(-3, 8, 5), rng.uniform(0, 1, 4)))
    least, most = (oracle.touched(triangles, shape, slack, below=True) for slack in (0, 2e-6))
    assert_between(dense(build_grid(mesh_of(triangles), shape, chunk)), least, most)


@pytest.mark.parametrize("floor", [-5, 8])
def test_bridges_and_rooms_on_the_ground_keep_their_space(floor):
    deck, house = quad((10, 0, 15), (8, 0, 0), (0, 60, 0)), box_triangles((40, 20, 0), (55, 35, 20))
    volume = nk.build(mesh_of([*HILLS, *deck, *house]), bounds=((0, 0, floor), (80, 60, 30)), chunk_size=8)
    assert volume.is_free([(14, 30, 10), (47, 27, 10)]).all()
    assert not volume.is_free([(14, 30, -3), (47, 27, -3)]).any()


def test_ground_with_an_underside_of_its_own_is_solid_between_the_two():
    volume = nk.build(mesh_of([*HILLS, *(HILLS - (0, 0, 1))]), voxel_size=0.2, radius_tiers=0, padding=3)
    assert not volume.is_free(HILLS.mean(axis=1)[:, None] - np.outer([0.5, 2], (0, 0, 1))).any()


def test_a_skirt_round_ground_does_not_make_it_a_building():
    skirt = box_triangles((0, 0, -12), (80, 60, 0))[:8]
    assert not nk.build(mesh_of([*HILLS, *skirt])).is_free((40, 30, -6))


def test_a_stray_line_far_away_does_not_hide_the_ground():
    volume = nk.build(mesh_of([*HILLS, [(0, 0, 0), (9e4, 7e4, 0), (9e4, 7e4, 0)]]), bounds=((0, 0, -9), (80, 60, 20)))
    assert not volume.is_free((60, 10, -5))


@pytest.mark.parametrize("length", [100, 600])
def test_a_channel_between_steep_banks_is_ground(length):
    banks = np.clip((np.abs(np.arange(101.0) - 50) - 44) * 3, 0, 15)
    assert is_solid_below(mesh_of(hills(np.array([(0, 0), (100, length)]), np.tile(banks[:, None], 9))))


def test_a_surface_model_that_is_steep_everywhere_is_ground():
    crowns = np.random.default_rng(0).uniform(0, 12, (41, 41))
    assert is_solid_below(mesh_of(hills(np.array([(0, 0), (40, 40)]), crowns)))


@pytest.mark.parametrize("degrees", [0, 10, 40])
def test_a_long_strip_is_ground_whichever_way_it_runs(degrees):
    strip = hills(np.array([(0, 0), (1000, 10)]), np.random.default_rng(0).uniform(0, 1, (100, 3)))
    assert is_solid_below(mesh_of(strip @ Rotation.from_euler("z", degrees, degrees=True).as_matrix()))


def test_a_hole_in_the_ground_is_closed_unless_another_source_lies_in_it():
    slope = hills(np.array([(0, 0), (80, 60)]), np.tile(np.arange(21.0)[:, None], 16))
    holed = mesh_of(slope[(np.abs(slope.mean(axis=1)[:, :2] - (40, 32)) > 8).any(axis=1)])
    places = cells_of((30, 30)).reshape(-1, 2) + np.array([25.1, 17.1])
    volume = nk.build(holed, radius_tiers=0)
    assert not volume.is_free(np.column_stack([places, places[:, 0] / 4 - 0.5])).any()
    assert volume.is_free(np.column_stack([places, places[:, 0] / 4 + 0.8])).all()
    assert nk.build([holed, mesh_of(quad((32, 24, 1), (16, 0, 0), (0, 16, 0)))]).is_free((40, 32, 4))


HULL = trimesh.creation.icosphere(3).triangles * (20, 5, 4)


@pytest.mark.parametrize(
    "triangles",
    [
        HULL,
        HULL[HULL[:, :, 2].mean(axis=1) < 0],
        box_triangles((0, 0, 0), (200, 150, 3)),
        np.delete(box_triangles((0, 0, 0), (30, 20, 6)), [8, 9], axis=0),
        np.vstack(
            [
                np.delete(box_triangles((x, y, 0), (x + 6, y + 6, 3)), [8, 9], axis=0)
                for x, y in 6 * cells_of((9, 9)).reshape(-1, 2)
            ]
        ),
        np.vstack([quad((x, y, 3), (2, 0, 0), (0, 1, 0.5)) for x, y in 5 * cells_of((12, 12)).reshape(-1, 2)]),
    ],
    ids=["hull", "open boat", "low building", "hall with no floor", "rooms with no floor", "solar panels"],
)
def test_what_is_not_ground_stays_a_surface(triangles):
    assert not is_solid_below(mesh_of(triangles))


def test_the_failure_under_ground_names_the_way_out():
    ends = (10, 10, -3), (70, 50, -3)
    assert "fill='none'" in nk.plan(nk.build(mesh_of(HILLS), padding=5), *ends).message
    assert nk.plan(nk.build(mesh_of(HILLS, "none"), padding=5), *ends).ok


@pytest.mark.parametrize(
    ("name", "is_ground"),
    [
        *((name, True) for name in ("munkholmen.dae", "munkholmen_seabed.dae", "LakeBottom.dae")),
        *((name, False) for name in ("aurora_collision.stl", "tower_crane.dae", "tunnel_tile_1.dae", "bwt_4x3.stl")),
        *((name, False) for name in ("willowgarage_collision.dae", "powerplant.dae")),
    ],
)
def test_real_meshes(shared_data, name, is_ground):
    mesh = nk.read(shared_data / "meshes" / name)
    assert is_solid_below(mesh) == is_ground


@pytest.mark.parametrize("names", [["munkholmen.dae", "munkholmen_seabed.dae"], ["LakeBottom.dae"]])
def test_no_place_under_a_real_bed_is_free(shared_data, names):
    meshes = [nk.read(shared_data / "meshes" / name) for name in names]
    volume = nk.build(meshes, voxel_size=1, bounds=((-300, -300, -115), (300, 300, 40)))
    for mesh in meshes:
        middles = mesh.vertices[mesh.faces].mean(axis=1)
        middles = middles[middles[:, 2] < 3.5]  # of the island: its ground, and no roof
        assert not volume.is_free(middles[:, None] - np.outer([0.5, 1.5, 3, 20], (0, 0, 1))).any()


BOX = box_triangles((0, 0, 0), (10, 10, 10))
HOLED = np.vstack([BOX[2:], quad((0, 0, 0), (0, 10, 0), (0, 0, 7))])


@pytest.mark.parametrize(
    "triangles", [BOX[:-2], HOLED, np.vstack([BOX + 20, HOLED]), np.vstack([HOLED, HOLED[:, ::-1]])]
)
def test_a_mesh_that_leaks_is_reported(triangles):
    with pytest.warns(nk.NavkitWarning, match="leaks"):
        nk.build(mesh_of(triangles, "inside"))


def test_closed_solids_cracks_and_streets_are_no_leak():
    cracked = np.vstack([BOX[2:], quad((0, 0, 0), (0, 10, 0), (0, 0, 9.99))])
    city = nk.scenes.city(128)
    with warnings.catch_warnings(action="error"):
        for mesh in (mesh_of(BOX, "inside"), mesh_of(cracked, "inside")):
            assert not nk.build(mesh).is_free((5, 5, 5))
        nk.build(nk.Mesh(city.vertices, city.faces, "inside"))


WALLED = np.arange(20)[:, None, None] == np.full((10, 10), 10)


@pytest.mark.parametrize("room", [{"padding": 5}, {"headroom": 5}, {"bounds": ((0, -9, 0), (20, 10, 10))}])
def test_the_space_round_a_voxel_map_follows_unknown(room):
    ends = (2, 5, 5), (18, 5, 5)
    closed = nk.plan(nk.build(nk.Voxels(WALLED), **room), *ends)
    assert closed.status is nk.Status.UNREACHABLE
    assert "unknown='free'" in closed.message
    assert nk.plan(nk.build(nk.Voxels(WALLED, unknown="free"), **room), *ends).ok


def test_the_space_between_voxel_maps_is_unknown_but_that_over_a_terrain_is_not():
    maps = [nk.Voxels(np.zeros((5, 5, 5)), (x, 0, 0)) for x in (0, 5, 20)]
    assert nk.build(maps).is_free([(x, 2, 2) for x in (2, 5, 15, 22)]).tolist() == [True, True, False, True]
    assert nk.build([*maps, nk.Terrain(np.zeros((25, 5)))]).is_free((15, 2, 2))


def test_a_mesh_within_a_voxel_map_does_not_open_the_sky():
    crate = mesh_of(box_triangles((6, 2, 0), (14, 8, 2)))
    assert not nk.plan(nk.build([nk.Voxels(WALLED), crate], headroom=5), (2, 5, 5), (18, 5, 5)).ok


@pytest.mark.parametrize("name", ["geb079.bt", "chair_model.binvox"])
def test_real_voxel_maps_keep_their_unknown(shared_data, name):
    for unknown in ("blocked", "free"):
        source = nk.read(shared_data / "voxels" / name, unknown=unknown)
        size = 4 * source.size
        volume = nk.build(source, voxel_size=size, radius_tiers=0, padding=4 * size)
        assert volume.is_free(source.bounds[0] - 3 * size) == (unknown == "free")


@pytest.mark.parametrize("source", [mesh_of(BOX / 100), nk.Voxels(WALLED, size=0.001), nk.Points(np.eye(3) / 10)])
def test_a_map_smaller_than_a_voxel_is_refused(source):
    with pytest.raises(nk.InputError, match=r"less than one voxel.*scale or units"):
        nk.build(source)
    assert nk.build(source, voxel_size=0.005, radius_tiers=0).shape[0] > 3


def test_a_flight_inside_a_closed_building_is_said_to_be_sealed_in():
    volume = nk.build(mesh_of(BOX), padding=3)
    assert "sealed in" in nk.plan(volume, (2, 2, 2), (8, 8, 8), nk.Hover()).message
    assert "sealed in" not in nk.plan(volume, (-2, -2, 2), (12, 12, 8), nk.Hover()).message
