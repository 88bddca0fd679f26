"""Polygons are covered exactly, as judged by winding numbers."""

import numpy as np
import pytest
from support.reader_samples import WRITERS, area, dae, dae_primitive, obj, row, save, triangles

from navkit.readers import read

WALL = [(0, 0), (4, 0), (4, 6), (6, 6), (6, 0), (10, 0), (10, 10), (0, 10)]  # with a doorway
DART = [(0, 0), (5, 3), (10, 0), (5, 10)]
KEYHOLE = [(0, 0), (10, 0), (10, 10), (0, 10), (0, 0), (3, 3), (3, 7), (7, 7), (7, 3), (3, 3)]
PROBES = np.random.default_rng(0).random((400, 2)) * 10


def upright(outline):
    return np.insert(np.array(outline, dtype=float), 1, 0, axis=1)


def inside(outline):
    spokes = (np.array(outline) - PROBES[:, None]) @ (1, 1j)
    return np.abs(np.angle(np.roll(spokes, -1, axis=1) / spokes).sum(axis=1)) > np.pi


def covered(outline, faces):
    return np.any([inside(triangle) for triangle in np.array(outline)[faces]], axis=0)


@pytest.mark.parametrize("name", ["text.obj", "text.ply", "big.ply", "text.dae"])
@pytest.mark.parametrize("outline", [WALL, DART, KEYHOLE], ids=["wall", "dart", "keyhole"])
def test_concave_polygons_from_any_corner_either_way_round(tmp_path, name, outline):
    for start in range(len(outline)):
        for step in 1, -1:
            face = np.roll(np.arange(len(outline)), start)[::step].tolist()
            mesh = read(save(tmp_path / name, WRITERS[name](upright(outline), [face])))
            assert (covered(outline, mesh.faces) == inside(outline)).all()


def test_polygons_that_cross_themselves_lose_nothing(tmp_path):
    random = np.random.default_rng(1)
    for _ in range(100):
        outline = random.integers(0, 5, (random.integers(4, 10), 2)) * 2.5
        mesh = read(save(tmp_path / "a.obj", obj(upright(outline), [range(len(outline))])))
        assert covered(outline, mesh.faces)[inside(outline)].all()


def test_a_tilted_wall_keeps_its_door_and_window_open(tmp_path):
    rings = [[(0, 0), (10, 0), (10, 10), (0, 10)], [(2, 0), (4, 0), (4, 5), (2, 5)], [(6, 3), (6, 6), (8, 6), (8, 3)]]
    flat = np.concatenate(rings)
    polygon = dae_primitive("polygons", 1, f"<ph><p>0 1 2 3</p><h>4 5 6 7</h><h>{row(range(8, 12))}</h></ph>")
    random = np.random.default_rng(2)
    for _ in range(20):
        tilted = (upright(flat) @ np.linalg.qr(random.normal(size=(3, 3)))[0]).round(4)
        mesh = read(save(tmp_path / "a.dae", dae(tilted, primitive=polygon)))
        assert (covered(flat, mesh.faces) == inside(rings[0]) & ~inside(rings[1]) & ~inside(rings[2])).all()
        assert area(mesh) == pytest.approx(84, abs=0.01)


def test_a_spike_without_area_still_blocks(tmp_path):
    outline = [(0, 0), (4, 0), (4, 4), (3, 2), (2, 4), (2, 50), (2, 4), (0, 4)]
    mesh = read(save(tmp_path / "a.obj", obj(upright(outline), [range(8)])))
    assert [2, 0, 50] in [corner for triangle in triangles(mesh) for corner in triangle]
    assert area(mesh) == pytest.approx(14)
