"""OctoMap and binvox files, against writers that follow the formats' descriptions cell by cell."""

from functools import partial

import numpy as np
import pytest
from support.reader_samples import read_bytes
from support.voxel_samples import CUBE, FREE, OCCUPIED, PAIR, bt, ot, run_lengths

from navkit.errors import InputError, NavkitWarning


def read_octomap(data, unknown):
    return read_bytes(data, ".bt", unknown=unknown)


def read_binvox(data):
    return read_bytes(data, ".binvox")


def dense(voxels):
    """How many boxes cover each cell."""
    grid = np.zeros(voxels.shape, dtype=int)
    for x, y, z, far_x, far_y, far_z in voxels.boxes:
        grid[x:far_x, y:far_y, z:far_z] += 1
    return grid


def cell_count(voxels):
    return np.prod(voxels.boxes[:, 3:] - voxels.boxes[:, :3], axis=1, dtype=np.int64).sum()


@pytest.mark.parametrize(("unknown", "open_states"), [("blocked", [FREE]), ("free", [0, FREE])])
@pytest.mark.parametrize("write", [bt, ot, partial(ot, kind="ColorOcTree")], ids=["bt", "ot", "colour"])
def test_octomap_puts_each_cell_in_its_place(unknown, open_states, write):
    states = np.random.default_rng(1).integers(0, 3, (7, 5, 9))
    leaves = {(x - 3, y + 10, z - 20, 0): int(state) for (x, y, z), state in np.ndenumerate(states) if state}
    voxels = read_bytes(write(leaves), ".bt" if write is bt else ".ot", unknown=unknown)
    assert voxels.bounds.tolist() == [[-1.5, 5, -10], [2, 7.5, -5.5]]
    assert np.array_equal(dense(voxels), ~np.isin(states, open_states))


def test_octomap_keeps_a_coarse_leaf_as_one_box():
    voxels = read_octomap(bt({(-4096, 0, 4096, 12): OCCUPIED, (0, 0, 0, 0): FREE}, res=1), "free")
    assert voxels.boxes.tolist() == [[0, 0, 4096, 4096, 4096, 8192]]
    assert voxels.bounds.tolist() == [[-4096, 0, 0], [1, 4096, 8192]]


def test_octomap_without_free_space_warns_only_if_the_unknown_is_blocked(recwarn):
    data = bt({(0, 0, 0, 0): OCCUPIED, (2, 0, 0, 0): OCCUPIED})
    assert cell_count(read_octomap(data, "free")) == 2
    assert not recwarn
    with pytest.warns(NavkitWarning, match="unknown='free'"):
        assert cell_count(read_octomap(data, "blocked")) == 3


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (bt(PAIR, size=10**15), "states 1000000000000000 nodes"),
        (bt(PAIR, res=0), "'res'"),
        (bt(PAIR, res="nan"), "'res'"),
        (bt(PAIR).replace(b"res", b"#"), "'res'"),
        (bt(PAIR) + b"\1\0", "more data"),
        (bt(PAIR, depth=17), "deeper than 16"),
        (ot(PAIR)[:-1], "cut off"),
        (ot(PAIR) + b"\1", "more data"),
        (ot(PAIR, size=3), "states 3 nodes"),
        (ot(PAIR, depth=17), "deeper than 16"),
        (ot(PAIR, kind="CountingOcTree"), "only an OcTree or a ColorOcTree"),
        (ot(PAIR)[:-5] + b"\xff\xff\xff\xff\0", "NaN"),
        (ot({}), "root alone"),
        (bt({}), "empty map"),
        (b"binterr1.3", "no OctoMap"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_octomap_faults_are_named(data, cause):
    with pytest.raises(InputError, match=cause):
        read_octomap(data, "blocked")


@pytest.mark.parametrize(
    ("name", "occupied", "free"), [("geb079", 185_673, 950_759), ("power_plant", 142_645, 7_857_355)]
)
def test_real_octomaps_have_their_known_counts(shared_data, name, occupied, free):
    data = (shared_data / f"voxels/{name}.bt").read_bytes()
    assert cell_count(read_octomap(data, "free")) == occupied
    cautious = read_octomap(data, "blocked")
    assert np.prod(cautious.shape) - cell_count(cautious) == free


@pytest.mark.parametrize("kind", ["OcTree", "ColorOcTree"])
def test_a_full_tree_is_read_as_octomaps_own_library_labels_it(tmp_path, kind):
    octomap = pytest.importorskip("octomap")
    tree, plain = getattr(octomap, kind)(0.25), octomap.OcTree(0.25)
    for each in (tree, plain):
        each.insertPointCloud(np.random.default_rng(0).normal(0, 2, (3000, 3)), np.zeros(3))
    tree.write(bytes(tmp_path / "scan.ot"))
    for unknown, blocked_labels in (("free", [1]), ("blocked", [1, -1])):
        voxels = read_bytes((tmp_path / "scan.ot").read_bytes(), ".ot", unknown=unknown)
        labels = plain.getLabels(voxels.origin + 0.25 * (np.indices(voxels.shape).reshape(3, -1).T + 0.5))
        assert np.array_equal(dense(voxels).ravel(), np.isin(labels, blocked_labels))


def test_real_octomap_without_free_space(shared_data):
    with pytest.warns(NavkitWarning, match="unknown='free'"):
        read_octomap((shared_data / "voxels/laberynth.bt").read_bytes(), "blocked")


@pytest.mark.parametrize("share", [0, 0.3, 0.9, 0.995, 1])
def test_binvox_puts_each_cell_in_its_place(share):
    grid = np.random.default_rng(2).random((12, 5, 8)) < share
    voxels = read_binvox(run_lengths(grid))
    assert np.array_equal(dense(voxels), grid)
    assert voxels.bounds.tolist() == [[1, 2, 3], [7, 4.5, 7]]


def test_binvox_keeps_a_solid_block_as_one_box():
    data = b"#binvox 1\r\ndim 255 255 255\r\nscale 1\r\ndata\r\n" + b"\7\xff" * 255**2 + b"\r\n"
    assert read_binvox(data).boxes.tolist() == [[0, 0, 0, 255, 255, 255]]


def test_binvox_without_a_scale_needs_units():
    data = run_lengths(np.ones((2, 2, 2)), header="")
    with pytest.raises(InputError, match="no scale: pass units="):
        read_binvox(data)
    assert read_bytes(data, ".binvox", units=0.25).size == 0.25


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CUBE.replace(b"4 4 4", b"9999999999 9999999999 9999999999"), "cut off"),
        (CUBE.replace(b"4 4 4", b"4 4 3"), "go on past"),
        (CUBE.replace(b"4 4 4", b"4 -4 -4"), "'dim'"),
        (CUBE.replace(b"4 4 4", b"4 4"), "line 2"),
        (CUBE.replace(b"scale 6", b"scale six"), "line 4"),
        (CUBE.replace(b"scale 6", b"scale 0"), "'scale'"),
        (b"solid cube\n", "no binvox"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_binvox_faults_are_named(data, cause):
    with pytest.raises(InputError, match=cause):
        read_binvox(data)


def test_files_cut_off_anywhere_are_refused():
    for data, read in ((CUBE, read_binvox), (bt(PAIR), lambda data: read_octomap(data, "free"))):
        read(data)
        for length in range(len(data)):
            with pytest.raises(InputError):
                read(data[:length])


def test_real_binvox_has_the_cells_that_trimesh_finds(shared_data):
    import trimesh

    path = shared_data / "voxels/chair_model.binvox"
    voxels = read_binvox(path.read_bytes())
    assert cell_count(voxels) == 1932
    assert np.array_equal(dense(voxels), trimesh.load(path).matrix)
    assert voxels.size == pytest.approx(0.663756 / 32)
