"""Each tier blocks exactly the voxels whose cube is nearer than its radius to an occupied one."""

import numpy as np
import pytest
from support import voxel_oracles as oracle
from support.worlds import (
    assert_same,
    box_triangles,
    build_grid,
    cells_of,
    clutter,
    dense,
    each_chunk,
    mesh_of,
    random_triangles,
    shape_across,
    turned,
)

import navkit as nk

MARGIN = 8
INNER = (slice(MARGIN, -MARGIN),) * 3


@each_chunk
@pytest.mark.parametrize("radii", [(0.01, 1, 1.42), (1.74, 2, 2.6), (0, 3.1, 5.3)])
def test_tiers_of_a_map_that_reaches_beyond_the_bounds(chunk, radii):
    rng, shape = np.random.default_rng([chunk, int(radii[2])]), shape_across(chunk, int(radii[2]))
    blocked = clutter(rng, np.add(shape, 2 * MARGIN), boxes=8, dust=0.0005)
    source = nk.Voxels(blocked, [-MARGIN / 2] * 3, 0.5)
    volume = build_grid(source, shape, chunk, size=0.5, cut=0.4, radius_tiers=np.divide(radii, 2))
    for radius in radii:
        assert_same(dense(volume, radius / 2), oracle.dilated(blocked, radius)[INNER])
    assert_same(dense(volume, 0), blocked[INNER])


@pytest.mark.parametrize("chunk", [4, 16, 64])
@pytest.mark.parametrize("fill", [None, "below", "inside"])
def test_tiers_of_a_mesh_that_reaches_beyond_the_bounds(chunk, fill):
    rng, shape = np.random.default_rng(chunk), shape_across(chunk)
    wider = np.add(shape, 2 * MARGIN)
    if fill == "inside":
        triangles = turned(box_triangles([4.5] * 3, [14.5] * 3), rng) + 1
    else:
        triangles = random_triangles(rng, wider, 25, spread=3)
    blocked = oracle.touched(triangles, wider, 1e-6, below=fill == "below")
    blocked = oracle.filled(blocked) if fill == "inside" else blocked
    volume = build_grid(mesh_of(triangles - MARGIN, fill), shape, chunk, radius_tiers=(2.7,))
    assert_same(dense(volume, 2.7), oracle.dilated(blocked, 2.7)[INNER])


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("place", [-2.5, 11.5])
def test_a_shape_outside_each_face_reaches_in(axis, place):
    centre = np.roll([place, 4.5, 4.5], axis)
    gaps = np.linalg.norm(np.maximum(np.abs(cells_of((9, 9, 9)) + 0.5 - centre) - 1, 0), axis=-1)
    assert_same(dense(build_grid(nk.Sphere(centre, 0.1), (9, 9, 9), 4, radius_tiers=3.5), 3.5), gaps < 3.5)


@pytest.mark.parametrize(("radius", "chunk"), [(17.5, 8), (31.2, 32), (63.5, 64), (64, 256)])
@pytest.mark.parametrize("axis", range(3))
def test_radii_up_to_the_limit(radius, chunk, axis):
    shape, centre = np.roll([141, 9, 7], axis), np.roll([70.5, -9.5, 2.5], axis)
    gaps = np.linalg.norm(np.maximum(np.abs(cells_of(shape) + 0.5 - centre) - 1, 0), axis=-1)
    volume = build_grid(nk.Box(centre, centre), shape.tolist(), chunk, radius_tiers=radius)
    assert_same(dense(volume, radius), gaps < radius)


def test_a_radius_is_rounded_up_to_a_tier():
    volume = build_grid(nk.Sphere((9, 9, 9), 1), (19, 19, 19), 16, radius_tiers=(3, 0.3, 3))
    assert volume.radius_tiers == (0.3, 3)
    assert dense(volume, 0).sum() < dense(volume, 0.3).sum() < dense(volume, 3).sum()
    for radius, tier in [(None, 0.3), (0.01, 0.3), (0.1 + 0.2, 0.3), (0.3001, 3)]:
        assert_same(dense(volume, radius), dense(volume, tier))
