"""Point clouds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from navkit import _checks
from navkit._checks import Floats
from navkit.errors import InputError
from navkit.geometry._fixed import Fixed
from navkit.geometry._placing import placed, rounding_of

if TYPE_CHECKING:
    from pyproj import CRS

_ROW, _BLOCK = 2**8, 2**14  # points


class Points(Fixed):
    """A scan, Z up. Each point blocks the voxel that it is in, and the space between points is free.

    Args:
        xyz: Shape (n, 3), in metres, or else in the units of `crs`.
        fill: `"below"` also blocks all beneath each point, which stands in for the walls that an airborne scan misses.
        crs: As for `Mesh`.
        rounding: As for `Mesh`.
    """

    __slots__ = ("bounds", "crs", "fill", "rounding", "xyz")

    def __init__(
        self, xyz: ArrayLike, fill: Literal["below"] | None = None, *, crs: object = None, rounding: float | None = None
    ) -> None:
        points, system = placed(xyz, "xyz", crs)
        if not len(points):
            raise InputError("xyz is empty: a cloud needs at least one point")
        self.xyz: Floats = points
        self.crs: CRS | None = system
        self.fill: Literal["below"] | None = _checks.choice(fill, "a cloud's fill", (None, "below"))
        self.rounding = rounding_of(xyz, crs) if rounding is None else _checks.not_negative(rounding, "rounding")
        self.bounds: Floats = _checks.frozen(_corners(points))

    def __repr__(self) -> str:
        return f"Points({len(self.xyz)} points, fill={self.fill!r})"


def _corners(points: Floats) -> Floats:
    """NumPy reduces long rows far quicker than rows of three, and a block stays in the cache for both reductions."""
    whole = len(points) // _BLOCK * _BLOCK
    blocks = points[:whole].reshape(-1, _BLOCK // _ROW, 3 * _ROW)
    low, high = np.tile(points[0], _ROW), np.tile(points[0], _ROW)
    for block in blocks:
        np.minimum(low, block.min(axis=0), out=low)
        np.maximum(high, block.max(axis=0), out=high)
    extremes = np.concatenate([points[whole:], low.reshape(-1, 3), high.reshape(-1, 3)])
    return np.array([extremes.min(axis=0), extremes.max(axis=0)])
