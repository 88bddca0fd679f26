"""Sweeps, judged by trimesh and by the volumes and areas of known solids."""

import io

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

from navkit.curves import Bezier, CatmullRom, ribbon, sweep, tube
from navkit.errors import InputError

LINE = [(0, 0, 0), (4, 0, 0)]
BENDS = np.array([(0, 0, 0), (8, 2, 1), (12, 9, 5), (4, 14, -2), (-4, 8, 3)], dtype=float)
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
COMB = [(0, 0), (2, 0), (5, 0), (5, 2), (4, 2), (4, 1), (3, 1), (3, 2), (2, 2), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)]
PLUS = [(1, 0), (2, 0), (2, 1), (3, 1), (3, 2), (2, 2), (2, 3), (1, 3), (1, 2), (0, 2), (0, 1), (1, 1)]


def circle(size, **options):
    a = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    anchors = size * np.column_stack([np.cos(a), np.sin(a), 0 * a])
    return Bezier(anchors, np.cross((0, 0, 1), anchors) * a[1] / 3, closed=True, **options)


def polygon_area(sides, radius):
    return sides / 2 * radius**2 * np.sin(2 * np.pi / sides)


def test_a_cone_has_its_volume_and_leaning_normals():
    curve = Bezier(LINE, radius=[1, 0.5], scale=2)
    cone = tube(curve, sides=12)
    assert cone.is_volume
    assert cone.volume == pytest.approx(4 / 3 * polygon_area(12, 1) * (4 + 2 + 1))
    sleeve = tube(curve, caps=False)
    assert not sleeve.is_watertight
    assert_allclose(sleeve.vertex_normals[:, 0], 1 / np.sqrt(17))


def test_a_torus():
    torus = tube(circle(5, radius=1), max_turn_deg=1)
    assert torus.is_volume
    assert torus.euler_number == 0
    assert torus.volume == pytest.approx(10 * np.pi * polygon_area(16, 1), rel=1e-4)
    core = torus.vertices * (1, 1, 0)
    core *= 5 / np.linalg.norm(core, axis=1, keepdims=True)
    assert_allclose(torus.vertex_normals, torus.vertices - core, atol=1e-3)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("kind", [Bezier, CatmullRom])
@pytest.mark.parametrize("anchors", [BENDS, BENDS[[0, 0, 1, 2, 2, 3, 4, 4]]], ids=["plain", "repeats"])
def test_tubes_are_watertight_and_face_outward(anchors, kind, closed):
    curve = kind(anchors, closed=closed, radius=0.2)
    welded, split = tube(curve), tube(curve, seams=True)
    assert welded.is_volume
    assert welded.volume == pytest.approx(curve.length * polygon_area(16, 0.2), rel=0.01)
    assert trimesh.Trimesh(split.vertices, split.faces).is_volume
    assert_array_equal(split.triangles, welded.triangles)


@pytest.mark.parametrize("frames", ["rotation_minimizing", "frenet", "fixed_up"])
@pytest.mark.parametrize("closed", [False, True])
def test_reversals_and_vertical_runs_are_still_watertight(frames, closed):
    for anchors in (LINE, [(0, 0, 0), (0, 0, 3), (0, 0, 1)]):
        mesh = tube(CatmullRom(anchors, closed=closed, frames=frames))
        assert mesh.is_watertight
        assert_allclose(np.linalg.norm([mesh.vertex_normals, mesh.vertex_attributes["tangent"]], axis=2), 1)


def test_corners_are_mitred():
    frame = sweep(Bezier([(0, 0, 0), (4, 0, 0), (4, 4, 0), (0, 4, 0)], closed=True), SQUARE)
    assert frame.volume == pytest.approx(5**2 - 3**2)
    assert len(frame.vertices) == 16


@pytest.mark.parametrize(("section", "area"), [(COMB, 8), (COMB[::-1], 8), (PLUS, 5)])
def test_concave_sections_are_capped(section, area):
    bar = sweep(Bezier(LINE, scale=2), section)
    assert bar.is_volume
    assert bar.volume == pytest.approx(4 * area * 2**2)
    assert_allclose(bar.bounds[1], [4, *(2 * np.max(section, axis=0))])


def test_seams_give_flat_faces_their_own_normals():
    bar = sweep(Bezier(LINE), SQUARE, seams=True)
    assert_allclose(bar.vertex_normals[bar.faces], np.repeat(bar.face_normals[:, None], 3, axis=1), atol=1e-12)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("make", [ribbon, lambda c: tube(c, seams=True), lambda c: sweep(c, SQUARE, seams=True)])
def test_normals_tangents_and_uvs_agree_with_the_faces(make, closed):
    mesh = make(CatmullRom(BENDS, closed=closed, scale=0.3))
    normals, tangents, uv = mesh.vertex_normals, mesh.vertex_attributes["tangent"], mesh.visual.uv
    assert_allclose((normals * tangents).sum(axis=1), 0, atol=1e-12)
    assert_allclose([uv.min(axis=0), uv.max(axis=0)], [(0, 0), (1, 1)], atol=1e-12)
    edges, uv_edges = mesh.triangles[:, 1:] - mesh.triangles[:, :1], uv[mesh.faces[:, 1:]] - uv[mesh.faces[:, :1]]
    assert (np.linalg.det(uv_edges) > 0).all()
    along_u = trimesh.unitize(np.linalg.solve(uv_edges, edges)[:, 0])
    assert np.einsum("fi,fci->fc", along_u, tangents[mesh.faces]).min() > 0.95
    assert np.einsum("fi,fci->fc", mesh.face_normals, normals[mesh.faces]).min() > 0.95


def test_welded_uvs_do_not_jump():
    torus = tube(circle(5))
    assert np.ptp(torus.visual.uv[torus.faces], axis=1).max() == pytest.approx(2 / 16)


def test_a_ribbon_is_an_annulus_that_faces_up():
    band = ribbon(circle(5, width=2), max_turn_deg=1)
    assert band.area == pytest.approx(np.pi * (6**2 - 4**2), rel=1e-4)
    assert_allclose(band.face_normals[:, 2], 1)
    assert_allclose(np.linalg.norm(band.vertices, axis=1), 6 - 2 * band.visual.uv[:, 1], atol=1e-3)


def test_an_open_section():
    gutter = sweep(Bezier(LINE), [(3, 4), (0, 0), (0, 0), (-3, 4)], closed_section=False)
    assert gutter.area == pytest.approx(40)
    assert_allclose(gutter.face_normals[:, 2], 0.6)


def test_rings_follow_spacing_and_roll():
    assert len(ribbon(Bezier(LINE)).vertices) == 4
    assert_allclose(ribbon(Bezier(LINE), spacing=0.5).vertices[::2, 0], np.arange(9) / 2, atol=1e-9)
    edge = ribbon(Bezier(LINE, roll_deg=[0, 90]), max_turn_deg=10).vertices[::2]
    assert_allclose(np.degrees(np.arctan2(edge[:, 2], edge[:, 1])), np.arange(10) * 10, atol=1e-6)


def test_utm_coordinates_lose_nothing():
    origin = np.array([500000, 5200000, 0])
    near, far = (tube(CatmullRom(BENDS + shift, radius=0.01)) for shift in (0, origin))
    assert_allclose(far.vertices - origin, near.vertices, rtol=0, atol=2e-9)
    assert_allclose(far.vertex_normals, near.vertex_normals, atol=1e-6)


def test_a_tube_survives_a_file():
    mesh = tube(CatmullRom(BENDS))
    loaded = trimesh.load_mesh(io.BytesIO(mesh.copy().export(file_type="glb")), file_type="glb", process=False)
    assert loaded.is_volume
    assert_allclose(loaded.visual.uv, mesh.visual.uv, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("curve", lambda: tube(LINE)),
        ("curve", lambda: ribbon(Bezier([(1, 1, 1), (1, 1, 1)]))),
        ("sides", lambda: tube(Bezier(LINE), sides=2)),
        ("caps", lambda: tube(Bezier(LINE), caps="flat")),
        ("spacing", lambda: tube(Bezier(LINE), spacing=-1)),
        ("max_turn_deg", lambda: tube(Bezier(LINE), max_turn_deg=0)),
        ("max_turn_deg", lambda: tube(circle(1), max_turn_deg=1e-9)),
        ("section", lambda: sweep(Bezier(LINE), [(0, 0), (1, 1), (2, 2)])),
        ("section", lambda: sweep(Bezier(LINE), [(0, 0), (2, 2), (2, 0), (0, 1)])),
        ("section", lambda: sweep(Bezier(LINE), [(0, 0), (0, 0)], closed_section=False)),
    ],
)
def test_bad_input_is_named(name, call):
    with pytest.raises(InputError, match=name):
        call()
