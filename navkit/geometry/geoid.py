"""EGM96: the height of sea level above the WGS 84 ellipsoid.

`egm96.npz` is NGA's public-domain grid of 15 minutes, as PROJ distributes it in `egm96_15.gtx`: 721 rows from the South
Pole and 1,440 columns from 180 W, in whole centimetres. It is differenced along both axes, which packs it to a sixth.
"""

from __future__ import annotations

from functools import cache
from importlib import resources

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navkit._utils import validate
from navkit._utils.validate import Floats
from navkit.errors import InputError

_PER_DEGREE = 4


def geoid_height(lat: ArrayLike, lon: ArrayLike) -> Floats:
    """Returns the metres by which sea level, as EGM96 has it, is above the WGS 84 ellipsoid.

    A height above the ellipsoid, such as a GNSS receiver's, is the height above sea level plus this. The degrees may
    be arrays, which broadcast.

    Examples:
        >>> round(float(nk.geoid_height(47.37, 8.54)), 1)
        47.3
    """
    north, east = validate.finite(lat, "lat"), validate.finite(lon, "lon")
    if (np.abs(north) > 90).any():
        raise InputError("lat must be between -90 and 90: latitude comes first")
    grid = _centimetres()
    rows, columns = (north + 90) * _PER_DEGREE, (east + 180) % 360 * _PER_DEGREE
    row, column = np.minimum(rows.astype(int), len(grid) - 2), columns.astype(int)
    west, beyond = column % grid.shape[1], (column + 1) % grid.shape[1]
    below, above = (grid[at, west] + (columns - column) * (grid[at, beyond] - grid[at, west]) for at in (row, row + 1))
    heights: Floats = (below + (rows - row) * (above - below)) / 100
    return heights


@cache
def _centimetres() -> NDArray[np.int16]:
    with resources.files(__package__).joinpath("egm96.npz").open("rb") as stream:
        grid: NDArray[np.int16] = np.load(stream)["differences"].cumsum(0, np.int16).cumsum(1, np.int16)
    return grid
