"""Which voxels a mesh, a shape or a map blocks: all that it touches, and no others."""

import numpy as np
import pytest
from scipy import ndimage
from support import voxel_oracles as oracle
from support.worlds import (
    assert_between,
    assert_same,
    box_triangles,
    build_grid,
    cells_of,
    clutter,
    dense,
    each_chunk,
    mesh_of,
    quad,
    random_triangles,
    shape_across,
    turned,
)

import navkit as nk

SLACK = 2e-6  # voxels: twice what navkit allows itself
SIZE, LOW = 0.3, np.array([-7.1, 1000.03, 2.9])


def world(voxels):
    return LOW[: np.shape(voxels)[-1]] + np.multiply(voxels, SIZE)


def blocked_by(source, shape, chunk):
    return dense(build_grid(source, shape, chunk, size=SIZE, low=LOW, cut=(0.3, 0, 0.9)))


@each_chunk
@pytest.mark.parametrize("kind", ["anywhere", "on the lattice", "huge"])
def test_triangles(chunk, kind):
    rng = np.random.default_rng([chunk, len(kind)])
    shape = shape_across(chunk, len(kind))
    triangles = random_triangles(rng, shape, 60)
    if kind == "on the lattice":
        triangles = np.round(triangles / 2) * 2
    if kind == "huge":
        reach = rng.normal(size=(4, 3, 3)) * 1e4
        reach[0, 2] = reach[0, 1]
        triangles = rng.uniform(0, shape, (4, 1, 3)) + reach - reach.mean(axis=1, keepdims=True)
    found = blocked_by(mesh_of(world(triangles)), shape, chunk)
    assert_between(found, oracle.touched(triangles, shape, 1e-8), oracle.touched(triangles, shape, SLACK))


@each_chunk
@pytest.mark.parametrize("step", [1e-3, 0.5, 1])
@pytest.mark.parametrize("fill", ["none", "below"])
def test_small_triangles_in_a_row(chunk, step, fill):
    rng, shape = np.random.default_rng([chunk, int(2 * step)]), shape_across(chunk)
    places = np.linspace(-2, np.add(shape, 2), 150) + rng.normal(size=(150, 3))
    triangles = np.round((places[:, None] + rng.uniform(0, 2, (150, 3, 3))) / step) * step
    least, most = (oracle.touched(triangles, shape, slack, below=fill == "below") for slack in (1e-8, SLACK))
    assert_between(blocked_by(mesh_of(world(triangles), fill), shape, chunk), least, most)


def test_geometry_wholly_outside_blocks_nothing():
    outside = [
        mesh_of(box_triangles((-3, -3, -3), (12, 12, 12))),
        nk.Sphere((-5, -5, -5), 8),
        nk.Box([20] * 3, [30] * 3),
    ]
    assert not dense(build_grid(outside, (9, 9, 9), 4)).any()


def test_doubling_flipping_and_splitting_a_mesh_change_nothing():
    triangles = random_triangles(np.random.default_rng(0), (20, 20, 20), 40)
    sources = [
        mesh_of(triangles),
        mesh_of(np.concatenate([triangles[::-1], triangles[:, ::-1]])),
        [mesh_of(triangles[:11]), [mesh_of(triangles[11:])]],
    ]
    assert len({build_grid(source, (20, 20, 20), 8).digest for source in sources}) == 1


@each_chunk
def test_boxes(chunk):
    rng, shape = np.random.default_rng(chunk), shape_across(chunk)
    lows = rng.uniform(-4, shape, (14, 3))
    boxes = np.stack([lows, lows + rng.uniform(0, 12, (14, 3)) * (rng.random((14, 3)) < 0.8)], axis=1)
    boxes[::2] = boxes[::2].round()
    cells = cells_of(shape)
    expected = np.any([((cells <= high) & (cells + 1 >= low)).all(axis=-1) for low, high in boxes], axis=0)
    assert_same(blocked_by([nk.Box(*world(box)) for box in boxes], shape, chunk), expected)


@each_chunk
def test_spheres(chunk):
    rng, shape = np.random.default_rng(chunk), shape_across(chunk, 1)
    balls = [(rng.uniform(-2, np.add(shape, 2)), radius) for radius in (0.01, 0.4, 1.7, 4.2, 9.9)]
    balls += [(np.array([8, 8, 8]), 5), (np.array([5, -1000, 5]), 1002.5)]
    cells = cells_of(shape)
    gaps = np.min([oracle.point_gaps(centre, cells) - radius for centre, radius in balls], axis=0)
    found = blocked_by([nk.Sphere(world(centre), radius * SIZE) for centre, radius in balls], shape, chunk)
    assert_between(found, gaps <= 0, gaps <= SLACK)


@each_chunk
def test_cylinders(chunk):
    rng, shape = np.random.default_rng(chunk), shape_across(chunk, 2)
    cells, sources, expected = cells_of(shape), [], np.zeros(shape, bool)
    for radius, floor, ceiling in [(0.01, -np.inf, np.inf), (2.6, 3, 3), (7.3, -np.inf, 6.5), (4.1, 8.2, np.inf)]:
        centre = rng.uniform(0, shape[:2])
        sources.append(nk.Cylinder(world(centre), radius * SIZE, LOW[2] + floor * SIZE, LOW[2] + ceiling * SIZE))
        beside = oracle.point_gaps(centre, cells[..., :2]) <= radius
        expected |= beside & (cells[..., 2] <= ceiling) & (cells[..., 2] + 1 >= floor)
    assert_same(blocked_by(sources, shape, chunk), expected)


@each_chunk
@pytest.mark.parametrize("step", [1e-3, 0.5, 4])
def test_prisms_block_all_that_their_outline_winds_round(chunk, step):
    rng, shape = np.random.default_rng([chunk, int(step * 2)]), shape_across(chunk)
    outline = np.round(rng.uniform(-5, np.add(shape[:2], 5), (7, 2)) / step) * step
    corners = np.c_[outline, np.full(7, 0.5)]
    edges = np.stack([corners, corners, np.roll(corners, 1, axis=0)], axis=1)
    spokes = (outline - (cells_of(shape[:2])[:, :, None] + 0.5)) @ [1, 1j]
    wound = np.abs(np.angle(np.roll(spokes, 1, axis=2) * spokes.conj()).sum(axis=2, keepdims=True)) > 1
    heights = (np.arange(shape[2]) >= 2) & (np.arange(shape[2]) <= 7)
    least, most = ((oracle.touched(edges, (*shape[:2], 1), slack) | wound) & heights for slack in (1e-8, SLACK))
    prism = nk.Prism(world(outline), LOW[2] + 2.5 * SIZE, LOW[2] + 7.5 * SIZE)
    assert_between(blocked_by(prism, shape, chunk), least, most)


@each_chunk
def test_a_map_is_taken_one_to_one_with_its_whole_extent(chunk):
    blocked = clutter(np.random.default_rng(chunk), shape_across(chunk), dust=0.05)
    blocked[:2] = blocked[:, :, -3:] = False
    voxels = nk.Voxels(blocked, LOW, SIZE)
    volume = nk.build(voxels, voxel_size=SIZE, chunk_size=chunk * SIZE, workers=1)
    assert (volume.bounds == voxels.bounds).all()
    assert_same(dense(volume), blocked)


@pytest.mark.parametrize("unknown", ["blocked", "free"])
def test_padding_keeps_a_map_one_to_one_and_follows_unknown(unknown):
    blocked = clutter(np.random.default_rng(0), (9, 10, 11), boxes=1, dust=0.1)
    volume = nk.build(nk.Voxels(blocked, LOW, SIZE, unknown=unknown), voxel_size=SIZE, padding=1.7 * SIZE)
    assert_same(dense(volume), np.pad(blocked, 2, constant_values=unknown == "blocked"))


@pytest.mark.parametrize("scale", [0.25, 0.7, 1, 2, 3.3])
@pytest.mark.parametrize("offset", [(0, 0, 0), (-3, 2, 1), (0.5, -1.37, 0.01)])
def test_a_map_of_another_size_blocks_the_voxels_that_it_overlaps(scale, offset):
    shape = (21, 18, 15)
    blocked = np.random.default_rng(1).random([int(20 / scale)] * 3) < 0.02 * min(scale, 1) ** 3
    expected = np.zeros(shape, bool)
    for low in np.argwhere(blocked) * scale + offset:
        first, end = np.floor(low + 1e-9).astype(int), np.ceil(low + scale - 1e-9).astype(int)
        expected[tuple(map(slice, first.clip(0), end.clip(0)))] = True
    assert_same(blocked_by(nk.Voxels(blocked, world(offset), scale * SIZE, unknown="free"), shape, 8), expected)


def solid(triangles, shape, margin=24):
    """`margin` must hold all of the mesh that is outside the grid."""
    surface = oracle.touched(triangles + margin, np.add(shape, 2 * margin), 1e-6)
    return oracle.filled(surface)[(slice(margin, -margin),) * 3]


@each_chunk
def test_fill_inside_of_overlapping_solids_that_the_bounds_cut(chunk):
    rng, shape = np.random.default_rng(chunk), shape_across(chunk)
    centres = np.minimum(chunk, np.subtract(shape, 9)) + rng.uniform(-5, 5, (3, 3))
    triangles = np.concatenate([turned(box_triangles(c - 6, c + 6), rng) for c in [*centres, np.ones(3)]])
    expected = solid(triangles, shape)
    assert expected.sum() > oracle.touched(triangles, shape).sum() + 500
    assert_same(blocked_by(mesh_of(world(triangles), "inside"), shape, chunk), expected)


def test_fill_inside_of_a_solid_longer_than_any_chunk():
    rod = box_triangles((1.5, 1.5, 1.5), (600.5, 40.5, 8.5))
    expected = np.zeros((603, 43, 11), bool)
    expected[1:601, 1:41, 1:9] = True
    assert_same(blocked_by(mesh_of(world(rod), "inside"), expected.shape, 64), expected)


@pytest.mark.parametrize("height", [7, 20])
def test_a_hollow_stays_free_if_it_is_open_to_the_air_even_beyond_the_bounds(height):
    box, shape = box_triangles((2.5, 2.5, 2.5), (13.5, 13.5, 13.5)), (17, 17, height)
    assert_same(dense(build_grid(mesh_of(box[:-2], "inside"), shape, 8)), oracle.touched(box[:-2], shape))
    assert dense(build_grid(mesh_of(box, "inside"), shape, 8))[2:14, 2:14, 2:14].all()


def test_bounds_deep_within_a_solid_are_all_blocked():
    assert dense(build_grid(mesh_of(box_triangles([-40] * 3, [50] * 3), "inside"), (9, 9, 9), 4)).all()


def test_fill_belongs_to_its_own_mesh():
    boxes = [box_triangles((x, 1.5, 1.5), (x + 6, 7.5, 7.5)) for x in (1.5, 11.5)]
    volume = build_grid([mesh_of(boxes[0], "inside"), mesh_of(boxes[1])], (20, 9, 9), 8)
    assert volume.is_free([(4, 4, 4), (14, 4, 4)]).tolist() == [False, True]


@each_chunk
@pytest.mark.parametrize("turn", range(3))
def test_fill_below(chunk, turn):
    rng, shape = np.random.default_rng([chunk, turn]), shape_across(chunk, turn)
    sheets = random_triangles(rng, shape, 14, spread=5)
    sheets[3:6, :, 2] += np.array([[shape[2]], [1000], [-shape[2]]])
    sheets[6, 0, 2] += 500
    loose = random_triangles(rng, shape, 7)
    least, most = (
        oracle.touched(sheets, shape, slack, below=True) | oracle.touched(loose, shape, slack) for slack in (0, SLACK)
    )
    found = blocked_by([mesh_of(world(sheets), "below"), mesh_of(world(loose))], shape, chunk)
    assert_between(found, least, most)


def test_a_sheet_above_the_bounds_fills_the_columns_beneath_it():
    found = dense(build_grid(mesh_of(quad((2.5, 2.5, 900), (5, 0, 9), (0, 7, 0)), "below"), (13, 13, 21), 4))
    assert ndimage.find_objects(found.astype(int)) == [np.s_[2:8, 2:10, 0:21]]
    assert found[2:8, 2:10].all()
