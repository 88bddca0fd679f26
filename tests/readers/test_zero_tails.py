"""Files of the right size whose end was never written."""

import base64
import struct

import numpy as np
import pytest
from support.las_samples import las_file, wkt_of
from support.reader_samples import (
    add_accessor,
    assert_refused,
    binary_ply,
    binary_stl,
    expected,
    gltf_tree,
    save,
    triangles,
)

from navkit.readers import read

VERTICES = np.random.default_rng(0).uniform(-9, 9, (30, 3)).astype("f4")
FACES = np.arange(30).reshape(10, 3)
ZEROS = "cut off: it has only zeros"


def zeroed(data, count):
    return data[:-count] + bytes(count)


def ply(points, elements="", rows=b""):
    axes = "".join(f"property float {axis}\n" for axis in "xyz")
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n{axes}{elements}end_header\n"
    return header.encode() + np.array(points, "<f4").tobytes() + rows


def pcd(points):
    return f"FIELDS x y z\nPOINTS {len(points)}\nDATA binary\n".encode() + np.array(points, "<f4").tobytes()


def beside(folder, tree, index, count=0):
    """Moves a buffer to a file of its own, with zeros for its last bytes."""
    data = base64.b64decode(tree["buffers"][index]["uri"].partition(",")[2])
    save(folder / "a.bin", zeroed(data, count) if count else data)
    tree["buffers"][index]["uri"] = "a.bin"
    return tree


STRIP = "element tristrips 1\nproperty list int int vertex_indices\n", struct.pack("<31i", 30, *range(30))
EDGES = "element edge 15\nproperty int vertex1\nproperty int vertex2\n", struct.pack("<30i", *range(30))
FILES = {  # and the fewest zeros that can be told
    "mesh.stl": (binary_stl(VERTICES, FACES), 50),
    "little.ply": (binary_ply(VERTICES, FACES), 13),
    "big.ply": (binary_ply(VERTICES, FACES, ">"), 13),
    "strip.ply": (ply(VERTICES, *STRIP), 12),
    "edges.ply": (ply(VERTICES, *EDGES), 8),
    "cloud.ply": (ply(VERTICES), 24),
    "camera.ply": (ply(VERTICES, "element camera 1\nproperty float focal\n", struct.pack("<f", 2)), 28),
    "cloud.pcd": (pcd(VERTICES), 24),
    "padded.pcd": (pcd(VERTICES) + bytes(100), 124),
    "cloud.las": (las_file(VERTICES), 56),
}


@pytest.mark.parametrize("name", FILES)
def test_a_tail_of_zeros_is_refused(tmp_path, name):
    data, least = FILES[name]
    read(save(tmp_path / name, data))
    for count in range(least, 360, 7):
        assert_refused(tmp_path / name, zeroed(data, count), ZEROS)


def test_a_las_file_that_has_lost_its_system(tmp_path):
    wkt = wkt_of(32632)
    assert_refused(tmp_path / "a.las", zeroed(las_file(form=6, wkt=wkt), len(wkt) + 61), ZEROS)


@pytest.mark.parametrize(("buffer", "least", "most"), [(0, 36, 360), (1, 6, 60)])
def test_a_gltf_buffer(tmp_path, buffer, least, most):
    for count in range(least, most + 1, 3):
        assert_refused(tmp_path / "a.gltf", beside(tmp_path, gltf_tree(VERTICES, FACES), buffer, count), ZEROS)


def test_one_lost_vertex_is_outside_the_bounds_that_gltf_states(tmp_path):
    tree = gltf_tree(VERTICES + 20, FACES)
    tree["accessors"][0] |= {"min": [11] * 3, "max": [29] * 3}
    assert_refused(tmp_path / "a.gltf", beside(tmp_path, tree, 0, 12), ZEROS)


@pytest.mark.parametrize("name", ["TRANSLATION", "SCALE"])
def test_gltf_instances(tmp_path, name):
    tree = gltf_tree()
    index = add_accessor(tree, VERTICES)
    tree["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {name: index}}}
    assert_refused(tmp_path / "a.gltf", beside(tmp_path, tree, index, 24), ZEROS)


def test_a_mesh_may_end_at_the_origin(tmp_path):
    vertices, faces = [*VERTICES[:6].tolist(), *[[0, 0, 0]] * 3], [[2, 3, 7], [1, 6, 0], [4, 5, 8]]
    files = {"a.stl": binary_stl(vertices, faces) + bytes(200), "a.ply": binary_ply(vertices, faces)}
    for name, content in (files | {"a.gltf": beside(tmp_path, gltf_tree(vertices, faces), 0)}).items():
        assert triangles(read(save(tmp_path / name, content), up="z")) == expected(faces, vertices)


@pytest.mark.parametrize("missed", [[29], [3, 11, 12, 27, 28, 29]])
@pytest.mark.parametrize("write", [ply, pcd])
def test_a_cloud_may_end_at_the_origin(tmp_path, write, missed):
    points = VERTICES.copy()
    points[missed] = 0
    assert read(save(tmp_path / f"a.{write.__name__}", write(points))).xyz.tolist() == points.tolist()
