"""Makes grids of the top and of the ground of a cloud that was seen from above.

A gap is closed at the highest of its nearby banks. If the cloud classes both its ground and its buildings, trees do not
count as banks. A gap is within the outline if the cloud lies on both sides of it in three of four directions, or if it
is at most 50 m wide and a quarter of the cloud's width.
"""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from navkit._core.terrain import terrain
from navkit._utils.validate import Floats
from navkit.geometry import Points
from navkit.geometry.clouds.from_above import FAR_BANK, GROUND_CLASSES, has_any
from navkit.geometry.gridding import Cells, Footprint, closed_tops, pooled
from navkit.volume.context import HeightGrid, Kind
from navkit.volume.grid import Grid

_BUILDING_CLASSES = (6, 17)  # and bridges
_CELLS_PER_SPACING = 4  # finer ones would show no more
_LEAST_CELL_LIMIT = 2**24


class SolidScan(NamedTuple):
    """A scan that was seen from above, as the grids of its top and of its ground."""

    tops: HeightGrid  # flat-topped cells of whole voxels; NaN beyond the outline
    ground: tuple[Kind, HeightGrid]


def solid_scan(cloud: Points, footprint: Footprint, grid: Grid, near: Floats) -> SolidScan | None:
    """Grids a scan within `near`, the bounds with their halo. Returns `None` if it is far from that."""
    reach = 2 * footprint.spacing + grid.voxel_size
    far = np.array([[-1], [1]]) * max(FAR_BANK, 8 * footprint.cells.size)
    window = cloud.bounds[:, :2] + np.array([[-reach], [reach]])
    window = np.clip(window, *(near[:, :2] + far))
    if (window[0] >= window[1]).any():
        return None
    most_cells = max(_LEAST_CELL_LIMIT, len(cloud.internal))
    least = math.sqrt(np.ptp(window, axis=0).prod() / most_cells)
    step = max(1, int(footprint.spacing / _CELLS_PER_SPACING / grid.voxel_size), math.ceil(least / grid.voxel_size))

    def gridded(classes: tuple[int, ...] = ()) -> Cells:
        return _cells_of_voxels(grid, window, step).with_points(cloud.internal, classes)

    cells, has_ground = gridded(), has_any(cloud, GROUND_CLASSES)
    origin, size = cells.origin, cells.size
    ratio = max(2, math.ceil(footprint.spacing / size))
    lowest = None if has_ground else pooled(np.fmin, cells.low, ratio, np.nan)
    has_banks = has_ground and has_any(cloud, _BUILDING_CLASSES)  # only then is all else known to be no roof
    tops = closed_tops(cells, footprint, partial(gridded, GROUND_CLASSES + _BUILDING_CLASSES) if has_banks else None)
    del cells

    is_inside = pooled(np.logical_or, ~np.isnan(tops), ratio, False)
    if lowest is None:
        lowest = Cells.empty(origin, ratio * size, is_inside.shape).with_points(cloud.internal, GROUND_CLASSES).low
    ground = np.where(is_inside, terrain.interpolated(terrain.interpolated(lowest)), np.nan)

    top_grid = HeightGrid(tops, origin, np.full(2, size)).within(near)
    ground_grid = HeightGrid(ground, origin, np.full(2, ratio * size)).within(near)
    if top_grid is None or ground_grid is None:
        return None
    return SolidScan(top_grid, ("ground class" if has_ground else "lowest points", ground_grid))


def _cells_of_voxels(grid: Grid, window: Floats, step: int) -> Cells:
    """Makes empty cells over a window, each `step` columns of voxels wide."""
    first, last = np.floor(grid.to_voxels(window) / step)
    size = step * grid.voxel_size
    return Cells.empty(grid.low[:2] + size * first, size, last - first + 1)
