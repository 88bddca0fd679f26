"""Ground and seabed, as a grid of heights."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.immutable import Fixed
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import geodesy, gridding, labelled
from navkit.geometry.no_data import span_of, without_no_data
from navkit.geometry.points import Points

if TYPE_CHECKING:
    from pyproj import CRS

MAX_CELLS = 100_000_000  # of a file, or of gridded points
_FINEST = 64  # cells between neighbouring points
_CELL_RANGE = 1e-12, 1e15  # metres; beyond it, sums in cells overflow
_MAX_GROWTH = 50  # in cells, from resampling
_MAX_SPAN = 16  # old cells under one side of a new one
_TOUCH = 1e-6  # of an old cell, which a new one may overlap by rounding alone
_CELLS_AT_ONCE = 2**17  # which bounds the memory of resampling, and the wait for Ctrl-C
_TOO_DISTORTED = "the grid is too distorted to be put on one flat map: cut out the part that you need"


class Terrain(Fixed):
    """Solid below a surface. A route is clear both of the cells as flat-topped columns and of the bilinear surface
    through their centres. Where there is no height, all is blocked. Lengths are metres, or the units of `crs`.

    On a diagonal slope, a route may be kept above both by up to half a cell's rise. Tiles join with no wall on their
    seam.

    Args:
        heights: Shape (nx, ny), with x east and y north: for an image whose first row is its northern one, pass
            `image[::-1].T`. An xarray `DataArray` goes by the names of its axes. NaN, a masked value, a marker such as
            -9999, and the zeros that reprojection leaves round high ground are no height.
        origin: The south-west corner of cell `[0, 0]`, (x, y). A third number is added to the heights. By default
            that of a `DataArray`'s coordinates, or else (0, 0).
        cell_size: One length, or those along x and y. By default a `DataArray`'s, or else 1.
        crs: As for `Mesh`. A grid that must be projected anew is resampled, to the highest of what each cell covers.

    Examples:
        >>> slope = nk.Terrain([[10, 10], [14, 14]], cell_size=20)
        >>> nk.build(slope, voxel_size=1).ground((20, 20))
        12.0
    """

    __slots__ = ("_is_outside", "_overhang", "_span", "cell_size", "crs", "heights", "origin", "unread")
    unread: Floats  # boxes in plan where its file holds more; set only on a part that was read for some bounds

    def __init__(
        self,
        heights: ArrayLike,
        origin: ArrayLike | None = None,
        cell_size: ArrayLike | None = None,
        *,
        crs: object = None,
    ) -> None:
        heights = labelled.in_xyz_order(heights)
        stated = labelled.placement_of(heights, crs is not None) if origin is None or cell_size is None else None
        default_origin, default_size = stated or ((0, 0), 1.0)
        corner = validate.finite(default_origin if origin is None else origin, "origin")
        sides = validate.finite(default_size if cell_size is None else cell_size, "cell_size")
        if corner.shape not in ((2,), (3,)):
            raise InputError(f"a Terrain's origin must be (x, y), not of shape {corner.shape}")
        if sides.shape not in ((), (2,)) or not (sides > 0).all():
            raise InputError(f"cell_size must be one or two lengths above 0, not {sides.tolist()}")
        self._set(_checked_heights(heights) + corner[2:].sum(), _affine_of(corner[:2], sides), crs, None)
        _with_heights(self)

    @classmethod
    def from_raster(
        cls, image: ArrayLike, transform: Sequence[float], crs: object = None, height_unit: float | None = None
    ) -> Terrain:
        """Makes a terrain from heights indexed `[row, column]` and rasterio's affine `transform` of cell corners.

        `height_unit` is the metres in one unit of height, in place of what `crs` implies.
        """
        affine = validate.finite(tuple(transform)[:6], "transform")
        if affine.shape != (6,) or np.linalg.det(affine.reshape(2, 3)[:, :2]) == 0:
            raise InputError(f"transform must be six numbers that give cells an area, not {affine.tolist()}")
        heights = _checked_heights(labelled.in_image_order(image)).T
        return _with_heights(terrain_from(heights, affine.reshape(2, 3), crs, height_unit))

    @classmethod
    def from_points(cls, xyz: ArrayLike | Points, cell_size: float | None = None, *, crs: object = None) -> Terrain:
        """Grids soundings, or any points of the ground. Each cell has its highest point.

        A cell without one is no lower than the points round it, and one beyond their outline has no height.

        Args:
            xyz: Shape (n, 3), or a `Points`, whose noise is left out.
            cell_size: In metres. By default the step of points that lie on a square grid, or else half their spacing.
            crs: As for `Mesh`, for an array.
        """
        if isinstance(xyz, Points) and crs is not None:
            raise InputError("crs is for an array: give it to the Points, or to read")
        cloud = xyz if isinstance(xyz, Points) else Points(xyz, crs=crs)
        footprint = gridding.footprint_of(cloud.internal)
        if footprint is None:
            raise InputError("xyz covers no area: its points are too few, or lie along a line")
        wanted = _natural_cell(cloud.xyz, footprint.spacing) if cell_size is None else cell_size
        size = validate.positive(wanted, "cell_size")
        shape = np.ptp(cloud.bounds[:, :2], axis=0) / size + 1.5
        if size < footprint.spacing / _FINEST or shape.prod() > MAX_CELLS:
            least = max(footprint.spacing / _FINEST, size * math.sqrt(shape.prod() / MAX_CELLS))
            raise InputError(f"cell_size={size:g} is too small for these points: give at least {1.1 * least:.2g}")
        cells = gridding.Cells.empty(cloud.bounds[0, :2] - size / 2, size, shape).with_points(cloud.internal)
        heights = cells.high.copy()
        np.copyto(heights, gridding.closed_tops(cells, footprint), where=np.isnan(heights))
        return terrain_from(np.nan_to_num(heights, nan=-np.inf), _affine_of(cells.origin, size), cloud.crs)

    def _set(
        self,
        grid: Floats,
        affine: Floats,
        crs: object,
        height_unit: float | None,
        centre: Floats | None = None,
        overhang: int = 0,
    ) -> None:
        """Stores the grid upright and in metres. `affine` takes a cell's (i, j, 1) to its corner."""
        source = target = None
        scale: float | None = 1.0
        height_scale = height_unit or 1
        if crs is not None:
            centre = affine @ [*np.divide(grid.shape, 2), 1] if centre is None else centre
            source, target, scale, height_scale = geodesy.conversion_of(geodesy.as_crs(crs), centre, height_unit)
        if height_scale != 1:
            grid *= height_scale
        self._overhang = overhang + bool(scale is None or affine[0, 1] or affine[1, 0])
        if scale is None:
            grid, affine = _resampled(grid, affine, source, target)
        elif affine[0, 1] or affine[1, 0]:
            grid, affine = _resampled(grid, affine * scale, None, None)
        else:
            affine = affine * scale
        steps = np.diag(affine)
        _check_cells(np.abs(steps))
        grid = np.ascontiguousarray(np.flip(grid, tuple(np.flatnonzero(steps < 0))))
        span, is_outside = span_of(grid), None
        if np.isinf(span).any():
            is_outside = validate.frozen(np.isinf(grid))
            grid[is_outside] = np.nan
            span = span_of(grid)
        self._span = (-math.inf, math.inf) if math.isnan(span[0]) else span  # all of a void is blocked
        self.heights: Floats = validate.frozen(grid)
        self._is_outside = is_outside
        self.origin: Floats = validate.frozen(affine[:, 2] + np.minimum(steps, 0) * grid.shape)
        self.cell_size: Floats = validate.frozen(np.abs(steps))
        self.crs: CRS | None = target

    @property
    def bounds(self) -> Floats:
        """The low and high corner of the surface, shape (2, 3)."""
        far = self.origin + self.cell_size * self.heights.shape
        return np.array([[*self.origin, self._span[0]], [*far, self._span[1]]])

    def __repr__(self) -> str:
        cells, size = " x ".join(map(str, self.heights.shape)), " x ".join(f"{side:g}" for side in self.cell_size)
        return f"Terrain({cells} cells of {size} m)"


def terrain_from(
    grid: Floats,
    affine: Floats,
    crs: object = None,
    height_unit: float | None = None,
    centre: Floats | None = None,
    overhang: int = 0,
) -> Terrain:
    """Makes a terrain of checked heights, whose array it takes over. It may be void, as a tile or a window may.

    Heights of -infinity lie outside what the source covers. A new map is made about `centre`, or else about the grid.
    """
    terrain = Terrain.__new__(Terrain)
    terrain._set(grid, affine, crs, height_unit, centre, overhang)
    return terrain


def is_void(source: object) -> bool:
    """Tells whether a source is a terrain without any height."""
    return isinstance(source, Terrain) and math.isinf(source._span[0])


def _with_heights(terrain: Terrain) -> Terrain:
    if is_void(terrain):
        raise InputError("heights has too little data to be resampled: every new cell touches one without")
    return terrain


def covered_heights(terrain: Terrain) -> Floats:
    """Returns the heights with -infinity outside what the source covers, and NaN only for its gaps.

    Another tile may cover what is outside this one, but only its own data covers a gap.
    """
    return terrain.heights if terrain._is_outside is None else np.where(terrain._is_outside, -np.inf, terrain.heights)


def overhang_of(terrain: Terrain) -> int:
    """Returns by how many cells the heights may reach past what the source covers: one for each resampling."""
    return terrain._overhang


def reprojected(terrain: Terrain, crs: CRS, lift: int) -> Terrain:
    """Moves a terrain that has a coordinate system to the map of `crs`, and adds `lift` times the geoid's height."""
    assert terrain.crs is not None
    heights, affine = covered_heights(terrain), _affine_of(terrain.origin, terrain.cell_size)
    if lift:
        centres = terrain.origin + (np.moveaxis(np.indices(heights.shape), 0, -1) + 0.5) * terrain.cell_size
        heights = heights + lift * geodesy.geoid_under(centres, terrain.crs)
    if is_moved := not geodesy.is_same_map(terrain.crs, crs):
        heights, affine = _resampled(heights, affine, terrain.crs, crs)
    return terrain_from(heights, affine, overhang=terrain._overhang + is_moved)


def _natural_cell(xyz: Floats, spacing: float) -> float:
    steps = np.concatenate([np.diff(np.unique(xyz[:, axis])) for axis in range(2)])
    step = float(np.median(steps))
    is_grid = step > spacing / 2 and np.allclose(steps / step, np.round(steps / step), atol=0.01)
    return step if is_grid else spacing / 2


def _affine_of(origin: Floats, cell_size: ArrayLike) -> Floats:
    return np.column_stack([np.diag(np.broadcast_to(cell_size, 2)), origin])


def _check_cells(sides: Floats) -> None:
    if not _CELL_RANGE[0] <= sides.min() <= sides.max() <= _CELL_RANGE[1]:
        limits = " and ".join(f"{side:g}" for side in _CELL_RANGE)
        raise InputError(f"a cell's sides must be between {limits} m, not {sides.tolist()}")


def _checked_heights(heights: ArrayLike) -> Floats:
    is_masked = isinstance(heights, np.ma.MaskedArray)
    stored = validate.array(np.ma.getdata(heights) if is_masked else heights, "heights")
    grid = stored.astype(np.float64)
    if is_masked:
        grid[np.ma.getmaskarray(np.ma.asarray(heights))] = np.nan
    if grid.ndim != 2 or grid.size == 0:
        raise InputError(f"heights must be a 2D array with at least one cell, not one of shape {grid.shape}")
    if np.isinf(grid).any():
        raise InputError(f"heights is infinite at {np.argwhere(np.isinf(grid))[0].tolist()}: use NaN for no height")
    grid = without_no_data(grid, stored.dtype)
    if np.isnan(grid).all():
        raise InputError("heights has no data: every cell is NaN, masked or a marker")
    return grid


def _resampled(grid: Floats, affine: Floats, source: CRS | None, target: CRS | None) -> tuple[Floats, Floats]:
    """Returns an upright grid in `target`, and its affine. Each cell is the highest of those that it may overlap.

    The rim that the old grid does not reach is -infinity. The new cells are counted from the map's origin, and their
    size is a round one, so that every part of a grid gets the same cells.
    """

    def carrier(start: CRS | None, end: CRS | None) -> Callable[[Floats], Floats]:
        return lambda xy: xy if start is None else geodesy.moved(xy, start, end)

    forth, back = carrier(source, target), carrier(target, source)
    probes = np.stack(np.meshgrid(*(np.linspace(0, side, 17) for side in grid.shape), indexing="ij"), axis=-1)
    outline = forth(probes @ affine[:, :2].T + affine[:, 2])
    place = back(np.zeros(2) if target is not None and geodesy.is_local(target) else outline[8, 8])
    steps = np.linalg.norm(forth(place + affine[:, :2].T) - forth(place), axis=-1)
    _check_cells(steps)
    fraction, power = math.frexp(steps.min())
    size = math.ldexp(round(fraction * 32) / 32, power)  # whose multiples are exact
    low = np.floor(outline.min(axis=(0, 1)) / size) * size
    counts = np.ceil((outline.max(axis=(0, 1)) - low) / size)
    if not 0 < counts.prod() <= _MAX_GROWTH * grid.size + 10_000:
        raise InputError(_TOO_DISTORTED)
    shape = counts.astype(int)
    result, width = np.empty(shape), _CELLS_AT_ONCE // shape[1] + 1
    for west in range(0, shape[0], width):
        strip = result[west : west + width]
        xs, ys = west + np.arange(len(strip) + 1), np.arange(shape[1] + 1)
        places = back(np.stack(np.meshgrid(xs, ys, indexing="ij"), axis=-1) * size + low)
        if source is not None and source.is_geographic:  # longitudes come back within 180°; the grid's may go beyond
            turn = math.tau / source.axis_info[0].unit_conversion_factor
            places[..., 0] -= turn * np.round((places[..., 0] - affine[0] @ [*np.divide(grid.shape, 2), 1]) / turn)
        strip[:] = _highest(grid, (places - affine[:, 2]) @ np.linalg.inv(affine[:, :2]).T)
    return result, np.array([[size, 0, low[0]], [0, size, low[1]]])


def _highest(grid: Floats, corners: Floats) -> Floats:
    """Returns the greatest height under each new cell. `corners`, (nx + 1, ny + 1, 2), are in cells of `grid`."""
    around = np.array([corners[:-1, :-1], corners[1:, :-1], corners[:-1, 1:], corners[1:, 1:]])
    first, last = np.floor([around.min(axis=0) + _TOUCH, around.max(axis=0) - _TOUCH]).astype(int)
    if (last - first).max() > _MAX_SPAN:
        raise InputError(_TOO_DISTORTED)
    is_outside = ((last < 0) | (first >= grid.shape)).any(axis=-1)
    result = np.full(is_outside.shape, -np.inf)
    for offset in product(range(int((last - first).max()) + 1), repeat=2):
        index = np.clip(np.minimum(first + offset, last), 0, np.array(grid.shape) - 1)
        result = np.maximum(result, grid[index[..., 0], index[..., 1]])
    return np.where(is_outside, -np.inf, result)
