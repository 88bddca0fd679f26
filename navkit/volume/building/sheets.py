"""Tells a mesh of ground or seabed from any other, and finds its underside.

Such a mesh is solid under its lowest surface alone, so that its bridges, crowns and rooms keep the space beneath them.

It may have a skirt, or an underside of its own within 2 m. A hole that is wider than about 1% of the mesh is closed
level with its edges, unless another source lies there.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._core.terrain import terrain
from navkit._core.terrain.terrain import grid_triangles, plan_moments
from navkit._utils.validate import Floats
from navkit.geometry import Mesh
from navkit.geometry.gridding import Cells, has_area, inner, spread
from navkit.volume.building.chunks import Soup
from navkit.volume.context import HeightGrid

_CELLS, _MOST_CELLS = 128**2, 2**19  # over what it covers, and over its box
_FEW_FACES = 256
_DEVIATIONS = 2.5  # of the area about its middle, which hold all of any compact shape
_INNER_SHARE = 0.7  # of the cells that it covers; a lattice or a scatter has fewer
_OPEN_SHARE = 0.25  # of them, that have one layer
_THICKEST = 2.0  # metres, of a sheet that has an underside of its own. Rooms are higher.
_THICKEST_SHARE = 0.015  # of its width
_WALL_SHARE, _SKIRT_SHARE = 0.25, 1.0  # of the area that it covers
_UNWALLED_SHARE = 0.05  # of the rim. A channel has walls too, but its ends are open.
_FEW_SLOPES = 30  # as a roof has
_RIM = 5  # cells, in which the side of a round hull falls away
_STEEP = 1.7  # rise over run: 60 degrees


class GroundMesh(NamedTuple):
    """A mesh that is taken for ground or seabed."""

    mesh: Mesh
    thickness: float  # in metres; 0 for a single layer
    cover: Cells  # its heights, coarsely


def as_ground(mesh: Mesh) -> GroundMesh | None:
    """Takes a mesh for ground, or returns `None` if it has no area, two layers, or walls for a rim."""
    if mesh.fill is not None or _is_loose(mesh) or (cover := _cells_over_bulk(mesh)) is None:
        return None
    grid_triangles(mesh.vertices, mesh.faces, None, *cover)
    is_covered = ~np.isnan(cover.low)
    is_inner, count = inner(is_covered), int(is_covered.sum())
    if is_inner.sum() <= _INNER_SHARE * count:
        return None
    spans = (cover.high - cover.low)[is_covered]
    is_thin = spans <= min(_THICKEST, _THICKEST_SHARE * cover.size * math.sqrt(count))
    slopes = np.array([np.diff(cover.low, axis=axis, append=np.nan)[is_inner] for axis in range(2)]) / cover.size
    if is_thin.mean() < _OPEN_SHARE or math.hypot(*np.median(slopes, axis=1)) > _STEEP:
        return None
    is_uneven = len(np.unique(np.round(np.hypot(*slopes), 3))) > _FEW_SLOPES
    if _is_walled(mesh, cover, is_uneven):
        return None
    return GroundMesh(mesh, float(np.median(spans[is_thin])), cover)


def holes_of(sheet: GroundMesh, others: Sequence[Floats]) -> HeightGrid | None:
    """Returns the ground across its holes, such as water leaves, but for those in the bounds of other sources."""
    origin, size, low, _ = sheet.cover
    is_hole = np.isnan(low) & ~np.isnan(terrain.closed(low, 0))
    for corners in others:
        (west, south), (east, north) = np.clip((corners[:, :2] - origin) // size + [[0], [1]], 0, low.shape).astype(int)
        is_hole[west:east, south:north] = False
    if not is_hole.any():
        return None
    beneath = spread(np.fmin, terrain.interpolated(low), 1)  # so that the cells which a hole only grazes hide no ground
    return HeightGrid(np.where(spread(np.logical_or, is_hole, 1), beneath, np.nan), origin, np.full(2, size))


def _is_walled(mesh: Mesh, cover: Cells, is_uneven: bool) -> bool:
    """Tells whether it is an open hull, or a roof on walls with no floor. Uneven ground may have a skirt round it."""
    whole = cover._replace(low=cover.low.copy(), high=cover.high.copy())
    grid_triangles(mesh.vertices, mesh.faces, None, *whole, np.full_like(cover.low, np.nan))
    is_covered = ~np.isnan(cover.low)
    is_inner = inner(is_covered)
    is_rim = is_covered & ~is_inner
    relief = spread(np.fmax, whole.high, _RIM) - spread(np.fmin, whole.low, _RIM)
    lowest, usual = np.quantile(relief[is_rim], [_UNWALLED_SHARE, 0.5]) - np.median(relief[is_inner])
    outer_walls = is_rim.sum() * usual if lowest > 0 else 0
    inner_walls = np.fmax(spread(np.fmin, cover.low, 1) - whole.low, 0)[is_inner].sum()
    has_skirt = is_uneven and np.median(spread(np.fmin, whole.low, 1)[is_rim]) < np.median(cover.low[is_inner])
    share = _SKIRT_SHARE if has_skirt else _WALL_SHARE
    return bool(outer_walls + inner_walls > share * is_covered.sum() * cover.size)


def _is_loose(mesh: Mesh) -> bool:
    """Tells whether it is a few triangles that hardly touch. Many such would cover no area together."""
    if len(mesh.faces) > _FEW_FACES:
        return False
    corners = mesh.vertices[mesh.faces]
    corners = corners[(corners != np.roll(corners, 1, axis=1)).any(axis=2).all(axis=1)]
    distinct = len({*map(tuple, corners.reshape(-1, 3).tolist())})
    return distinct > 2.5 * len({frozenset(map(tuple, face)) for face in corners.tolist()})


def _cells_over_bulk(mesh: Mesh) -> Cells | None:
    """Makes cells over the box that holds a mesh's area in plan, without stray lines far away."""
    if not has_area(mesh.bounds):
        return None
    start = mesh.bounds[0, :2]
    area, sums, squares = plan_moments(mesh.vertices, mesh.faces, start)
    if not area:
        return None
    middle = np.divide(sums, area)
    reach = _DEVIATIONS * np.sqrt(np.maximum(np.divide(squares, area) - middle**2, 0))
    corners = np.clip([[*(start + middle + side * reach), 0] for side in (-1, 1)], *mesh.bounds)
    count = np.clip(_CELLS * np.ptp(corners[:, :2], axis=0).prod() / area, _CELLS, _MOST_CELLS)
    return Cells.over(corners, count) if has_area(corners) else None


def underside(surfaces: Soup, box: Floats, rows: NDArray[np.int32], thickness: float, xs: range, ys: range) -> Floats:
    """Returns, in voxels, the height up to which each column is solid, indexed [x, y], or NaN.

    A thick sheet is solid too. `box` is the low and high corner of the surfaces, beyond which no rim is looked for.
    """
    origin, shape = np.array([xs.start, ys.start], float), (len(xs), len(ys))
    cover = Cells.empty(origin, 1, shape)
    grid_triangles(surfaces.vertices, surfaces.faces, rows, *cover)
    heights = np.where(cover.high - cover.low <= 2 * thickness, cover.high, cover.low)
    (west, south), (east, north) = np.clip((box[:, :2] - origin) // 1 + [[0], [1]], 0, shape).astype(int)
    if not np.isnan(heights[west:east, south:north]).any():
        return heights
    rim = Cells.empty(origin, 1, shape)
    grid_triangles(surfaces.vertices, surfaces.faces, rows, *rim, heights)
    return np.where(np.isnan(heights), rim.low, heights)
