"""PCD, PLY clouds, arrays, and the options that came with coordinate systems."""

import struct

import numpy as np
import pytest
import trimesh
from support.pcd_samples import ENCODINGS, POINTS, pcd
from support.reader_samples import CORNERS, assert_refused, binary_ply, binary_stl, obj, save, text_ply, text_stl

from navkit.cli import main
from navkit.errors import InputError, NavkitWarning
from navkit.geometry import Points
from navkit.readers import as_sources, read


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_pcd_fields_of_any_type_and_order(tmp_path, encoding):
    with pytest.warns(NavkitWarning, match="1 of 3 points"):
        cloud = read(save(tmp_path / "a.PCD", pcd(encoding, [[np.nan, 1e9, 0], *POINTS])), fill="below")
    assert (cloud.xyz.tolist(), cloud.rounding, cloud.fill) == (POINTS, 0.25, "below")


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_pcd_counts_are_checked(tmp_path, encoding):
    path, whole = tmp_path / "a.pcd", pcd(encoding)
    assert_refused(path, pcd(encoding, declared=10**15), "declares 1000000000000000 points")
    assert_refused(path, pcd(encoding, declared=1), "declares 1 points")
    for length in range(1, len(whole) - 2, 3):
        assert_refused(path, whole[:length], "cannot read")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b" X ", b" u ", "must name x, y and z"),
        (b"SIZE 4 2", b"SIZE 4 3", "field z must be one number"),
        (b"SIZE 4 2", b"SIZE 2", "SIZE must be a whole number for each of 5"),
        (b"COUNT 3", b"COUNT 99999999999999", "cut off"),
        (b"HEIGHT 1", b"HEIGHT 2", "WIDTH and HEIGHT that make 4"),
        (b"DATA ascii", b"DATA zip", "DATA is 'zip'"),
        (b"-1.5", b"oops", "line 13: 'oops'"),
    ],
)
def test_broken_pcd(tmp_path, old, new, cause):
    assert_refused(tmp_path / "a.pcd", pcd("ascii").replace(old, new), cause)


def test_ascii_pcd_keeps_digits_beyond_its_declared_type(tmp_path):
    cloud = read(save(tmp_path / "a.pcd", pcd("ascii", [[1, 5240490.123, 3]]).replace(b"\n", b"\r\n")))
    assert (cloud.xyz.tolist(), cloud.rounding) == ([[1, 5240490.123, 3]], 0)


def test_lzf_copies_and_damage(tmp_path):
    def compressed(packed, points):
        header = f"FIELDS x y z\nSIZE 1 1 1\nTYPE U U U\nPOINTS {points}\nDATA binary_compressed\n"
        return header.encode() + struct.pack("<II", len(packed), 3 * points) + packed

    path = tmp_path / "a.pcd"
    packed = b"\x02abc" + b"\x20\x02" + b"\xe0\x03\x01"  # three literals, a copy, and a long one that overlaps itself
    assert read(save(path, compressed(packed, 6))).xyz.T.tolist() == [list(b"abcabc"), *[list(b"bcbcbc")] * 2]
    for damaged, points in (packed, 5), (packed, 7), (packed[:-1], 6), (b"\x00a\x40\x05", 2), (packed, 2**30):
        assert_refused(path, compressed(damaged, points), "compressed data is damaged")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_ascii_pcd_as_windows_saves_it(tmp_path, encoding):
    text = "# Gebäude\n" + pcd("ascii").decode()
    assert read(save(tmp_path / "a.pcd", text.replace("\n", "\r\n").encode(encoding))).xyz.tolist() == POINTS


def test_real_pcd_files(shared_data):
    narrow, wide = (read(shared_data / "points" / name) for name in ("samp11-utm.pcd", "autzen-utm.pcd"))
    assert (len(narrow.xyz), narrow.rounding, len(wide.xyz), wide.rounding) == (38010, 0.25, 1065, 0)
    assert narrow.bounds == pytest.approx(np.array([[512701, 5403547, 295], [512835, 5403850, 404]]), abs=1)


@pytest.mark.parametrize("write", [text_ply, binary_ply])
def test_a_ply_without_faces_is_a_cloud(tmp_path, write):
    with pytest.warns(NavkitWarning, match="1 of 5 points"):
        cloud = read(save(tmp_path / "a.ply", write([*CORNERS, [0, np.nan, 0]], [])), units=2)
    assert cloud.xyz.tolist() == np.multiply(CORNERS, 2).tolist()


@pytest.mark.parametrize("name", ["mesh.stl", "mesh.ply", "cloud.ply"])
def test_float32_rounding_is_in_metres(tmp_path, name):
    far = np.add(CORNERS, (500_000, 5_000_000, 0))
    shape = trimesh.PointCloud(far) if "cloud" in name else trimesh.Trimesh(far, [[0, 1, 2]], process=False)
    shape.export(path := tmp_path / name)
    assert read(path).rounding == 0.25
    assert read(path, units="cm", up="y").rounding == 0.0025
    assert read(path, crs=32632, units="cm").rounding == 0.25


def test_rounding_of_degrees_and_of_text(tmp_path):
    degrees = np.multiply(CORNERS, 0.001) + np.array([10, 60, 0])
    assert read(save(tmp_path / "a.stl", binary_stl(degrees)), crs=4326).rounding == pytest.approx(0.212, abs=0.001)
    assert read(save(tmp_path / "a.stl", text_stl(degrees)), crs=4326).rounding == 0


def test_a_crs_sets_the_level_units_and_units_the_heights(tmp_path):
    path = save(tmp_path / "a.obj", "v 636000 849000 100\np 1\n")
    in_feet = "EPSG:2994"
    assert read(path, crs=in_feet).vertices[0] == pytest.approx([193852.8, 258775.2, 30.48])
    mesh = read(path, crs=in_feet, units="m")
    assert mesh.vertices[0] == pytest.approx([193852.8, 258775.2, 100])
    assert mesh.crs.axis_info[0].unit_name == "metre"


@pytest.mark.parametrize(
    ("name", "content", "option"),
    [
        ("a.obj", obj(), {"depths": True}),
        ("a.obj", obj(), {"unknown": "free"}),
        ("a.xyz", "1 2 3", {"fill": "inside"}),
        ("a.csv", "lon,lat,z\n1,2,3", {"up": "y"}),
        ("a.pcd", pcd("ascii"), {"depths": True}),
        ("a.3dmap", "voxel 1 1 1\n0 0 0", {"crs": 32632}),
        ("a.las", "unread", {"up": "y"}),
        ("a.tif", "unread", {"fill": "below"}),
        ("a.city.json", "unread", {"up": "y"}),
        ("a.bt", "unread", {"units": "cm"}),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_option_that_does_not_apply_is_refused(tmp_path, name, content, option):
    with pytest.raises(InputError, match=f"{name}: {next(iter(option))}.* does not apply"):
        read(save(tmp_path / name, content), **option)


def test_arrays_and_trimesh_clouds_are_points():
    sources = as_sources([np.array(POINTS), trimesh.PointCloud(POINTS), np.float32(POINTS)])
    assert [(type(cloud), cloud.xyz.tolist()) for cloud in sources] == [(Points, POINTS)] * 3
    assert [cloud.rounding for cloud in sources] == [0, 0, 0.25]
    with pytest.raises(InputError, match=r"source\[0\].*NaN.*row 1"):
        as_sources([np.array([[0, 0, 0], [np.nan, 0, 0]])])
    with pytest.raises(InputError, match=r"Terrain.*Voxels"):
        as_sources(np.zeros((4, 4)))


def test_the_command_line_passes_options_on_and_warns_in_one_line(tmp_path, capsys):
    path = save(tmp_path / "a.csv", "x,y,depth\n500000,5000000,20\nnan,0,0\n500010,5000010,10\n")
    route = ["plan", str(path), "--from", "500002,5000008,-15", "--to", "500008,5000002,-15"]
    assert main([*route, "--depths", "--crs", "EPSG:32632"]) == 0
    assert f"navkit: warning: {path}: left out 1 of 3 points for having NaN or infinity\n" in capsys.readouterr().err
    assert main([*route, "--unknown", "free"]) == 2
    assert "unknown does not apply" in capsys.readouterr().err
