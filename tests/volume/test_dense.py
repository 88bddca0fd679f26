"""Voxels as arrays and meshes, and distances to them."""

import numpy as np
import pandas as pd
import pytest

import navkit as nk
from navkit.volume import dense

ORIGIN = np.array([500_000, 5_200_000, -7])


def noise(seed, shape=None):
    rng = np.random.default_rng(seed)
    cells = rng.random(shape or rng.integers(2, 40, 3)) < rng.choice([0.002, 0.1, 0.6, 0.999])
    cells[0, 0, 0] = True
    return cells, nk.build(nk.Voxels(cells, ORIGIN, 2), voxel_size=2, chunk_size=2 ** (3 + seed % 5), radius_tiers=1)


@pytest.mark.parametrize("seed", range(10))
def test_a_voxel_map_comes_back_as_it_went_in(seed):
    cells, volume = noise(seed, (300, 5, 270) if seed == 0 else None)
    assert np.array_equal(volume.to_array(), cells)
    region = nk.Box(ORIGIN + 2.5, ORIGIN + 2 * np.array(cells.shape) + 9)
    assert np.array_equal(volume.to_array(region), cells[1:, 1:, 1:])
    assert volume.voxel_bounds(region).tolist() == [list(ORIGIN + 2), list(ORIGIN + 2 * np.array(cells.shape))]
    centres = ORIGIN + 2 * np.argwhere(cells) + 1
    assert np.array_equal(np.unique(volume.occupied_centres(), axis=0), centres)
    assert np.array_equal(volume.to_voxel_grid().points, centres)
    every = ORIGIN + 2 * np.moveaxis(np.indices(cells.shape), 0, -1) + 1
    assert np.array_equal(volume.to_array(radius=1), ~volume.is_free(every, 1))


@pytest.mark.parametrize("seed", range(10))
def test_the_mesh_has_the_voxels_volume_and_area(seed):
    cells, volume = noise(seed, (300, 5, 270) if seed == 0 else None)
    mesh = volume.to_trimesh().apply_translation(-ORIGIN)
    faces = sum(np.count_nonzero(np.diff(np.pad(cells, 1), axis=axis)) for axis in range(3))
    assert (mesh.volume, mesh.area) == pytest.approx((8 * cells.sum(), 4 * faces))


def test_faces_are_merged():
    assert len(nk.build(nk.Voxels(np.ones((30, 20, 10)), size=0.5)).to_trimesh().faces) == 12


@pytest.mark.parametrize("level", [1, 2, 3, 6])
def test_a_coarse_cell_is_blocked_if_any_of_its_voxels_is(level):
    cells, volume = noise(3, (21, 37, 10))
    expected = np.zeros(-(-np.array(cells.shape) >> level), bool)
    expected[tuple(np.argwhere(cells).T >> level)] = True
    assert np.array_equal(
        dense.cells_in(volume.internal.occupancy, np.array([[0, 0, 0], expected.shape]), level), expected
    )


@pytest.mark.parametrize("seed", range(5))
def test_clearance_is_the_distance_to_the_nearest_voxel(seed):
    cells, volume = noise(seed)
    points = np.random.default_rng(seed).uniform(volume.bounds[0] - 5, volume.bounds[1] + 5, (40, 3))
    gaps = np.maximum(np.abs(points[:, None] - (ORIGIN + 2 * np.argwhere(cells) + 1)) - 1, 0)
    expected = np.linalg.norm(gaps, axis=2).min(axis=1)
    assert volume.clearance(points) == pytest.approx(expected, abs=1e-5)
    assert np.array_equal(np.isinf(volume.clearance(points, max_distance=3)), expected > 3)


def test_regions_are_checked():
    volume = nk.build(nk.Box((0, 0, 0), (2000, 2000, 0.1)), bounds=((0, 0, 9), (2000, 2000, 999)), hierarchy=False)
    for region, words in [(None, "give a smaller region"), (nk.Box((0, 0, 0), (1, 1, 1)), "outside"), ((0, 1), "Box")]:
        with pytest.raises(nk.InputError, match=words):
            volume.to_array(region)


def test_the_graph_of_a_region_is_part_of_the_whole():
    volume = noise(1, (30, 30, 9))[1]
    whole, part = volume.hierarchy(), volume.hierarchy(nk.Box(ORIGIN + 17, ORIGIN + 35))

    def edges(graph):
        return {graph.portals[pair].tobytes() for pair in graph.edges}

    assert set() < edges(part) < edges(whole)


def test_pandas_takes_a_trajectory():
    trajectory = nk.plan(nk.build(nk.Box((0, 0, 0), (30, 9, 0))), (1, 2, 3), (25, 7, 4), nk.Hover()).trajectory
    table = pd.DataFrame(trajectory.to_table(0.5))
    assert table.time.tolist() == [*np.arange(0, trajectory.duration, 0.5), trajectory.duration]
    assert table[["x", "y", "z"]].iloc[[0, -1]].to_numpy().tolist() == [[1, 2, 3], [25, 7, 4]]
    assert np.diff(table.time) @ table.vx[1:] == pytest.approx(24, rel=0.05)


def test_too_many_centres_are_refused_before_any_is_listed(monkeypatch):
    solid = nk.build(nk.Box((0, 0, 0), (513, 512, 512)), voxel_size=1, radius_tiers=0, headroom=0, hierarchy=False)
    monkeypatch.delattr("navkit.volume.dense._places_of")
    with pytest.raises(nk.InputError, match="voxels are blocked"):
        solid.occupied_centres()
