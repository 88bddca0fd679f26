"""Bodies of water."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.immutable import Fixed
from navkit._utils.validate import Floats
from navkit.errors import InputError


class Water(Fixed):
    """All that is below the height `level` and not solid, within `bounds` if they are given.

    Args:
        level: Of the surface, in metres.
        bounds: The low and the high corner, each (x, y), or (x, y, z) for water with a floor, as in a tank.

    Attributes:
        bounds: Shape (2, 3), up to `level`. They may be infinite.

    Examples:
        >>> lake = nk.build(nk.Terrain(np.full((20, 20), -10.0)), water=nk.Water(level=0))
        >>> [nk.plan(lake, (2, 2, z), (18, 18, z)).ok for z in (2, -5)]
        [True, False]
    """

    __slots__ = ("bounds", "level")

    def __init__(self, level: float = 0, bounds: ArrayLike | None = None) -> None:
        self.level = validate.number(level, "level")
        corners = np.array([[-math.inf] * 3, [math.inf] * 3])
        if bounds is not None:
            given = validate.finite(bounds, "bounds")
            if given.shape not in ((2, 2), (2, 3)):
                raise InputError(f"a Water's bounds must be a low and a high corner, not of shape {given.shape}")
            corners[:, : given.shape[1]] = given
        corners[1, 2] = min(corners[1, 2], self.level)
        if (corners[0] >= corners[1]).any():
            raise InputError(f"a Water's low corner must be below its high corner and its level of {self.level:g}")
        self.bounds: Floats = validate.frozen(corners)

    def __repr__(self) -> str:
        bounds = f", {self.bounds.tolist()}" if np.isfinite(self.bounds[0, 0]) else ""
        return f"Water({self.level:g}{bounds})"
