"""Small generated worlds, and ways between a volume and a dense grid."""

import numpy as np
import pytest
from scipy import ndimage

import navkit as nk

CHUNKS = (4, 8, 16, 32, 64, 128, 256)  # in voxels
METHODS = ("auto", "direct", "hierarchical")
each_chunk = pytest.mark.parametrize("chunk", CHUNKS)
each_method = pytest.mark.parametrize("method", METHODS)


def shape_across(chunk, turn=0):
    """Odd sides, of which the one that `turn` picks crosses a border of such chunks."""
    sides = (29, 23, 19) if chunk < 16 else (chunk + 21, 37, 19) if chunk < 128 else (chunk + 13, 35, 11)
    return tuple(np.roll(sides, turn + chunk.bit_length()).tolist())


def build_grid(source, shape, chunk, *, size=1.0, low=(0, 0, 0), cut=0.0, **settings):
    """A volume of `shape` voxels, with `cut` of a voxel taken off the last ones."""
    bounds = (low, np.add(low, np.subtract(shape, cut) * size))
    settings = {"radius_tiers": (0,), "workers": 1} | settings
    volume = nk.build(source, voxel_size=size, chunk_size=chunk * size, bounds=bounds, **settings)
    assert volume.shape == tuple(shape)
    return volume


def build_map(blocked, chunk, **settings):
    """A volume whose world coordinates are the grid's indices."""
    return build_grid(nk.Voxels(blocked), blocked.shape, chunk, **settings)


def cells_of(shape):
    return np.moveaxis(np.indices(shape), 0, -1)


def dense(volume, radius=0):
    """True where blocked."""
    centres = volume.anchor + (cells_of(volume.shape) + 0.5) * volume.voxel_size
    return ~volume.is_free(np.minimum(centres, volume.bounds[1]), radius)


def assert_same(found, expected):
    assert_between(found, expected, expected)


def assert_between(found, least, most):
    assert least.any(), "the case blocks nothing"
    assert not most.all(), "the case blocks everything"
    assert not (least & ~found).any(), f"wrongly free: {np.argwhere(least & ~found)[:5].tolist()}"
    assert not (found & ~most).any(), f"wrongly blocked: {np.argwhere(found & ~most)[:5].tolist()}"


def mesh_of(triangles, fill=None):
    vertices = np.reshape(triangles, (-1, 3))
    return nk.Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3), fill)


def quad(corner, u, v):
    a, u, v = np.array([corner, u, v], float)
    return np.array([[a, a + u, a + u + v], [a, a + u + v, a + v]])


def box_triangles(low, high):
    """The last two are the lid."""
    sides = np.diag(np.subtract(high, low))
    return np.concatenate([quad(low + far * sides[k], sides[k - 1], sides[k - 2]) for k in range(3) for far in (0, 1)])


def turned(triangles, rng):
    centre = triangles.mean(axis=(0, 1))
    return (triangles - centre) @ np.linalg.qr(rng.normal(size=(3, 3)))[0] + centre


def random_triangles(rng, shape, count, spread=6):
    """In and a little round the grid, with lines, points and slivers among them."""
    triangles = rng.uniform(-2, np.add(shape, 2), (count, 1, 3))
    triangles = triangles + rng.normal(size=(count, 3, 3)) * spread * rng.random((count, 1, 1))
    triangles[0::7, 2] = triangles[0::7, 1]
    triangles[1::7, 2] = triangles[1::7, :2].mean(axis=1)
    triangles[2::14] = triangles[2::14, :1]
    return triangles


def clutter(rng, shape, boxes=12, dust=0.002):
    """Blocks and single voxels, so that free cubes come in every size."""
    blocked = rng.random(shape) < dust
    for low, side in zip(rng.integers(0, shape, (boxes, 3)), rng.integers(1, 11, (boxes, 3)), strict=True):
        blocked[tuple(map(slice, low, low + side))] = True
    return blocked


def rooms(rng, shape, door=1, open_share=0.38):
    """Walls one voxel thick, some with a square hole."""
    blocked = np.zeros(shape, bool)
    planes = [np.cumsum(rng.integers(door + 4, door + 14, side)) for side in shape]
    planes = [np.r_[-1, at[at < side - door], side] for at, side in zip(planes, shape, strict=True)]
    for axis in range(3):
        np.moveaxis(blocked, axis, 0)[planes[axis][1:-1]] = True
    for room in np.ndindex(*(len(at) - 1 for at in planes)):
        for axis in range(3):
            if room[axis] and rng.random() < open_share:
                first = [rng.integers(at[i] + 1, at[i + 1] - door + 1) for at, i in zip(planes, room, strict=True)]
                hole = [slice(i, i + door) for i in first]
                hole[axis] = planes[axis][room[axis]]
                blocked[tuple(hole)] = False
    return blocked


def points_in(rng, mask, count):
    """Anywhere within random voxels of the mask."""
    return rng.choice(np.argwhere(mask), count) + rng.uniform(0.001, 0.999, (count, 3))


def at(grid, points):
    return grid[tuple(np.floor(points).astype(int).T)]


def outcome(route):
    """All of a route that must repeat."""
    return route.status, route.message, route.points.tobytes(), route.length, route.cost, route.radius, route.spare


def random_shape(rng, extent, size):
    """A box, a ball, a cylinder or a star-shaped prism, about `size` from its centre."""
    centre, radii = rng.uniform(0, 1, 3) * extent, rng.uniform(0.4, 1, 3) * size
    heights = (-np.inf, np.inf) if rng.random() < 0.3 else (centre[2] - radii[2], centre[2] + radii[2])
    kind = rng.integers(4)
    if kind < 3:
        return [
            nk.Box(centre - radii, centre + radii),
            nk.Sphere(centre, radii[0]),
            nk.Cylinder(centre, radii[0], *heights),
        ][kind]
    angles = (np.arange(7) + rng.uniform(0, 0.8, 7)) * 2 * np.pi / 7
    star = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.5, 1, (7, 1)) * size
    return nk.Prism(
        centre[:2] + star[:: rng.choice([-1, 1])], *heights, holes=[centre[:2] + star / 4][: rng.integers(2)]
    )


def random_costs(rng, shape, kind):
    """Rules whose costs are constant in each voxel of 1 m."""
    if kind == "boxes":
        lows = rng.integers(-4, shape, (14, 3))
        sizes = rng.integers(2, max(shape) // 2, (14, 3))
        return [
            nk.Zone(nk.Box(low, low + size), rng.choice([0.3, 0.6, 2, 4, 10]))
            for low, size in zip(lows, sizes, strict=True)
        ]
    if kind == "smooth":
        waves = ndimage.gaussian_filter(rng.normal(size=shape), 4)
        return [nk.CostField(np.exp(0.7 * waves / waves.std()))]
    side = {"noise": 1, "blocks": 4}[kind]
    return [nk.CostField(rng.uniform(0.5, 6, -(-np.array(shape) // side)), size=side)]
