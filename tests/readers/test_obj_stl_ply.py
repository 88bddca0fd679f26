"""OBJ, STL, PLY and Moving AI maps."""

import pytest
from support.reader_samples import (
    CORNERS,
    FACES,
    assert_refused,
    binary_ply,
    binary_stl,
    expected,
    obj,
    save,
    text_ply,
    text_stl,
    triangles,
)

from navkit.errors import InputError
from navkit.readers import read

VERTICES = obj(faces=[])


@pytest.mark.parametrize(
    ("statements", "faces"),
    [
        (
            "mtllib absent.mtl\nusemtl x\nvt 0 0\nvn 0 0 1\nf 1/1/1 2/1/1 3/1/1\nf 1//1 2//1 4//1",
            [[0, 1, 2], [0, 1, 3]],
        ),
        ("f -1 -2 -3\nv 9 9 9 0.5 0.5 0.5\nf -2 -3 -5", [[3, 2, 1], [3, 2, 0]]),
        ("f 1 2 \\\n 3 # from C:\\\ng part\\\nf 2 3 4", [[0, 1, 2], [1, 2, 3]]),
        ("l 1 2 3\nl 4/1 1/1\np 2 4", [[0, 1, 1], [1, 2, 2], [3, 0, 0], [1, 1, 1], [3, 3, 3]]),
        ("f 1 4\n", [[0, 3, 3]]),
    ],
)
def test_obj_statements(tmp_path, statements, faces):
    assert triangles(read(save(tmp_path / "a.obj", VERTICES + statements))) == expected(faces)


@pytest.mark.parametrize(
    ("statements", "cause"),
    [
        ("", "4 vertices but no faces"),
        ("f 1 2 3\nf 1 2", "cut off"),
        ("f 1/1/1 2/1/1 3/", "cut off"),
        ("f 1 2 3\nv 1 2 3.", "cut off"),
        ("v 1 2\nf 1 2 3\n", "line 6: expected 3"),
        ("v 1,5 2 3\nf 1 2 3\n", "line 6: '1,5' is not a number: write decimals with a point"),
        ("v 1 2 1.#INF00\nf 1 2 3\n", "line 6: a coordinate is NaN or infinite"),
        ("f 0 1 2\n", "line 6: the index 0"),
        ("f -5 1 2\n", "index -5"),
        ("f 1 2 2.5\n", "whole number"),
        ("f 1 2 3\ncstype bspline\n", "free-form"),
        ("f 1 2 3\ncall other.obj\n", "line 7: 'call'"),
        ("f 1 2 3\n\0\0\0\0", "zero bytes"),
    ],
)
def test_obj_refusals(tmp_path, statements, cause):
    assert_refused(tmp_path / "a.obj", VERTICES + statements, cause)


@pytest.mark.parametrize(
    "content",
    [
        binary_stl(header=b"solid part\nfacet normal"),
        binary_stl() + b"\r\n",
        text_stl().upper(),
        text_stl(faces=FACES[:1]) + text_stl(faces=FACES[1:]),
        text_stl().replace("normal 0 0 0", "normal -1.#IND nan 0").replace("Gebäude", "solid vertex 1"),
    ],
    ids=["solid-header", "padded", "upper-case", "two-solids", "odd-normals-and-name"],
)
def test_stl_dialects(tmp_path, content):
    assert triangles(read(save(tmp_path / "a.stl", content))) == expected()


def test_stl_refusals(tmp_path):
    path = tmp_path / "a.stl"
    assert_refused(path, binary_stl(header=b"solid")[:-60], "declares 4 triangles and holds 2")
    assert_refused(path, binary_stl() + binary_stl()[84:], "declares 4 triangles but has data for 8")
    assert_refused(path, text_stl().replace("endloop", "vertex 1 1 1 endloop"), "facet 1 has 'vertex'")
    assert_refused(path, "solid a\nendsolid a\n", "no geometry")


@pytest.mark.parametrize("write", [text_ply, binary_ply])
def test_ply_faces_of_mixed_sizes(tmp_path, write):
    mesh = read(save(tmp_path / "a.ply", write(CORNERS, [[0, 3], [0, 1, 2], [3], [1, 2, 3]])))
    assert sorted(mesh.faces.tolist()) == [[0, 1, 2], [0, 3, 3], [1, 2, 3], [3, 3, 3]]


def test_ply_edges_and_strips(tmp_path):
    more = (
        "element edge 1\nproperty int vertex1\nproperty int vertex2\nelement material 1\nproperty float shine\n"
        "element tristrips 1\nproperty list int int vertex_indices\n"
    )
    mesh = read(save(tmp_path / "a.ply", text_ply(faces=[], more=more) + "0 3\n0.5\n8 0 1 2 3 -1 3 1 0\n"))
    assert mesh.faces.tolist() == [[0, 3, 3], [0, 1, 2], [2, 1, 3], [3, 1, 0]]


def test_ply_refusals(tmp_path):
    path = tmp_path / "a.ply"
    assert_refused(path, text_ply() + "3 0 1 2 255\n", "more data than its header declares")
    assert_refused(path, text_ply().replace("face 4", "face 4000000000000"), "cut off at face 5")
    assert_refused(path, text_ply().replace("vertex_indices", "corners"), "element 'face'")
    assert_refused(path, text_ply().replace("element face", "element range_grid"), "element 'range_grid'")


def test_a_huge_voxel_map_stays_sparse(tmp_path):
    text = "voxel 100000 200000 300000\r\n1\t2 3\r\n\r\n99999 0 7\r\n"
    voxels = read(save(tmp_path / "a.3DMAP", text.encode("utf-16")))
    assert voxels.bounds.tolist() == [[0, 0, 0], [100000, 200000, 300000]]
    assert voxels.boxes.tolist() == [[1, 2, 3, 2, 3, 4], [99999, 0, 7, 100000, 1, 8]]


def test_a_voxel_map_turns_and_scales_like_a_mesh(tmp_path):
    path = save(tmp_path / "a.3dmap", "voxel 4 5 6\n1 2 0\n")
    voxels = read(path, up="y", units=0.5)
    assert voxels.bounds.tolist() == [[0, -3, 0], [2, 0, 2.5]]
    assert (voxels.origin + voxels.size * (voxels.boxes[0, :3] + 0.5)).tolist() == [0.75, -0.25, 1.25]
    with pytest.raises(InputError, match="fill does not apply"):
        read(path, fill="inside")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 2 3\n", "starts with 'voxel X Y Z'"),
        ("voxel 4 4 4\n1 1 1\n\n1 4 1\n", "line 4: 1 4 1 is no cell"),
        ("voxel 4 4 4\n1 1 1\n1 1", "line 3: .*cut off"),
        ("voxel 4 4 4\n1 1 1 2 2 2\n", "line 2: expected 3"),
        ("voxel 4 0 4\n", "at least 1"),
    ],
)
def test_voxel_map_refusals(tmp_path, text, cause):
    assert_refused(tmp_path / "a.3dmap", text, cause)


def test_a_real_voxel_map(shared_data):
    path = shared_data / "warframe" / "Complex.3dmap"
    voxels = read(path)
    assert (voxels.shape, len(voxels.boxes)) == ((246, 154, 205), len(path.read_text().splitlines()) - 1)
