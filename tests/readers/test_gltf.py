import base64

import numpy as np
import pytest
from support.reader_samples import CORNERS, add_accessor, assert_refused, expected, gltf_tree, save, triangles

from navkit.errors import FileError
from navkit.readers import read

QUARTER_TURN_ABOUT_Z = [0, 0, 0.5**0.5, 0.5**0.5]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.gltf"


def test_a_y_up_tower_instanced_twice_gives_two_upright_towers(path):
    nodes = [{"mesh": 0}, {"mesh": 0, "translation": [10, 0, 20]}]
    tree = gltf_tree([[0, 0, 0], [1, 0, 0], [0, 30, 0]], [0, 1, 2], nodes=nodes, scenes=[{"nodes": [0, 1]}])
    towers = [[[0, 0, 0], [1, 0, 0], [0, 0, 30]], [[10, -20, 0], [11, -20, 0], [10, -20, 30]]]
    assert triangles(read(save(path, tree))) == triangles(read(path, up="y")) == towers


def test_transforms_nest_in_float64(path):
    mirror_far_away = [-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 5240490.123, 0, 0, 1]
    child = {"mesh": 0, "translation": [1, 0, 0], "rotation": QUARTER_TURN_ABOUT_Z, "scale": [2, 3, 4]}
    tree = gltf_tree([[1, 1, 1]], [0], mode=0, nodes=[{"matrix": mirror_far_away, "children": [1]}, child])
    assert read(save(path, tree), up="z").vertices[0] == pytest.approx([5240492.123, 2, 4], abs=1e-8, rel=0)


@pytest.mark.parametrize(
    ("mode", "faces"),
    [
        (0, [[0, 0, 0], [1, 1, 1], [2, 2, 2], [3, 3, 3]]),
        (1, [[0, 1, 1], [2, 3, 3]]),
        (2, [[0, 1, 1], [1, 2, 2], [2, 3, 3], [3, 0, 0]]),
        (3, [[0, 1, 1], [1, 2, 2], [2, 3, 3]]),
        (5, [[0, 1, 2], [2, 1, 3]]),
        (6, [[0, 1, 2], [0, 2, 3]]),
    ],
)
def test_modes_with_and_without_indices(path, mode, faces):
    tree = gltf_tree(faces=[0, 1, 2, 3], mode=mode)
    assert read(save(path, tree)).faces.tolist() == faces
    del tree["meshes"][0]["primitives"][0]["indices"]
    assert read(save(path, tree)).faces.tolist() == faces


def test_sparse_accessors(path):
    tree = gltf_tree()
    tree["accessors"][0]["sparse"] = {
        "count": 1,
        "indices": {"bufferView": add_accessor(tree, np.array([[2]], "<u2")), "componentType": 5123},
        "values": {"bufferView": add_accessor(tree, np.array([[7, 8, 9]], "<f4"))},
    }
    assert read(save(path, tree), up="z").vertices.tolist() == [*CORNERS[:2], [7, 8, 9], CORNERS[3]]
    del tree["accessors"][0]["bufferView"]
    assert read(save(path, tree), up="z").vertices.tolist() == [[0, 0, 0], [0, 0, 0], [7, 8, 9], [0, 0, 0]]


def test_quantized_and_interleaved_positions(path):
    tree = gltf_tree(faces=[0, 1], mode=1, extensionsRequired=["KHR_mesh_quantization", "KHR_texture_basisu"])
    index = add_accessor(tree, np.array([[5, 32767, 0, 0], [5, 0, -32768, 0]], "<i2"))
    tree["accessors"][0] = tree["accessors"][index] | {"type": "VEC3", "normalized": True, "byteOffset": 2}
    tree["bufferViews"][index]["byteStride"] = 8
    assert read(save(path, tree), up="z").vertices.tolist() == [[1, 0, 0], [0, -1, 0]]


def test_morph_weights_apply(path):
    tree = gltf_tree()
    tree["meshes"][0]["primitives"][0]["targets"] = [{"POSITION": add_accessor(tree, np.ones((4, 3), "<f4"))}]
    tree["meshes"][0]["weights"] = [0.5]
    assert triangles(read(save(path, tree), up="z")) == expected(vertices=np.add(CORNERS, 0.5))


def test_gpu_instances(path):
    tree = gltf_tree([[1, 0, 0]], [0], mode=0)
    attributes = {
        "TRANSLATION": add_accessor(tree, np.array([[0, 0, 0], [0, 0, 5]], "<f4")),
        "ROTATION": add_accessor(tree, np.array([[0, 0, 0, 1], QUARTER_TURN_ABOUT_Z], "<f4")),
    }
    tree["nodes"][0] |= {"scale": [2, 2, 2], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}}
    assert read(save(path, tree), up="z").vertices == pytest.approx(np.array([[2, 0, 0], [0, 2, 10]]))


def test_the_default_scene_or_else_all(path):
    tree = gltf_tree(nodes=[{"mesh": 0}, {"mesh": 0}], scenes=[{"nodes": [0]}, {"nodes": [1]}])
    assert len(read(save(path, tree)).faces) == 4
    del tree["scene"]
    assert len(read(save(path, tree)).faces) == 8


def test_external_buffers(path):
    tree = gltf_tree(images=[{"uri": "absent.png"}])
    data = base64.b64decode(tree["buffers"][0]["uri"].partition(",")[2])
    tree["buffers"][0]["uri"] = "my%20data.bin"
    with pytest.raises(FileError, match=r"a\.gltf: its buffer .*my data\.bin"):
        read(save(path, tree))
    save(path.with_name("my data.bin"), data)
    assert triangles(read(path, up="z")) == expected()
    save(path.with_name("my data.bin"), data[:-1])
    assert_refused(path, tree, "cut off")
    for uri in "../data.bin", path.with_name("my data.bin").as_uri():
        tree["buffers"][0]["uri"] = uri
        assert_refused(path, tree, "outside its folder")


def test_draco_is_refused_even_when_not_marked_as_required(path):
    tree = gltf_tree()
    tree["meshes"][0]["primitives"][0]["extensions"] = {"KHR_draco_mesh_compression": {}}
    assert len(read(save(path, tree)).faces) == 4  # it has an uncompressed copy
    del tree["accessors"][0]["bufferView"]
    assert_refused(path, tree, "KHR_draco_mesh_compression.*gltf-transform")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"extensionsRequired": ["EXT_meshopt_compression"]}, "EXT_meshopt_compression.*gltf-transform"),
        ({"extensionsRequired": ["ACME_voxels"]}, "ACME_voxels"),
        ({"extensions": {"CESIUM_RTC": {"center": [1, 2, 3]}}}, "CESIUM_RTC"),
        ({"asset": {"version": "1.0"}}, "glTF 1.0"),
        ({"nodes": [{"mesh": 0, "skin": 0}]}, "skin"),
        ({"nodes": [{"mesh": -1}]}, r"meshes\[-1\]"),
        ({"nodes": [{"mesh": 0, "children": [0]}]}, "contains itself"),
        ({"nodes": [{"mesh": 0, "scale": [1, 2]}]}, "wrong type or size"),
        ({"nodes": [{"mesh": 0, "scale": [1, 2, np.nan]}]}, "must be finite"),
        ({"nodes": [*({"children": [n + 1] * 2} for n in range(60)), {"mesh": 0}]}, "instances expand"),
        ({"meshes": [{"primitives": [{"attributes": {}}]}]}, "POSITION"),
        ({"mode": 7}, "unknown mode"),
        ({"faces": [0, 1, 2, 3]}, "no multiple of 3"),
    ],
)
def test_refusals(path, changes, cause):
    assert_refused(path, gltf_tree(**changes), cause)


def test_primitives_that_share_vertices_do_not_each_copy_them(tmp_path):
    tree = gltf_tree(np.arange(3000).reshape(-1, 3), [[5, 7, 6]])
    tree["meshes"][0]["primitives"] *= 10
    mesh = read(save(tmp_path / "a.gltf", tree), up="z")
    assert len(mesh.vertices) == 30
    assert triangles(mesh) == [[[15, 16, 17], [21, 22, 23], [18, 19, 20]]] * 10
