"""Solid shapes, in metres."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from navkit import _checks
from navkit._checks import Floats
from navkit.errors import InputError
from navkit.geometry._fixed import Fixed


class Box(Fixed):
    """The solid between two corners, each (x, y, z), with its sides along the axes. It may be flat."""

    __slots__ = ("high", "low")

    def __init__(self, low: ArrayLike, high: ArrayLike) -> None:
        self.low: Floats = _checks.frozen(np.array(_checks.point(low, "low")))
        self.high: Floats = _checks.frozen(np.array(_checks.point(high, "high")))
        if (self.low > self.high).any():
            raise InputError(f"a Box's low {self.low.tolist()} must not exceed its high {self.high.tolist()}")

    @property
    def bounds(self) -> Floats:
        """The low and high corner, shape (2, 3)."""
        return np.array([self.low, self.high])

    def __repr__(self) -> str:
        return f"Box({self.low.tolist()}, {self.high.tolist()})"


class Sphere(Fixed):
    """A solid ball about `centre`, (x, y, z)."""

    __slots__ = ("centre", "radius")

    def __init__(self, centre: ArrayLike, radius: float) -> None:
        self.centre: Floats = _checks.frozen(np.array(_checks.point(centre, "centre")))
        self.radius = _checks.positive(radius, "radius")

    @property
    def bounds(self) -> Floats:
        """The low and high corner, shape (2, 3)."""
        return np.array([self.centre - self.radius, self.centre + self.radius])

    def __repr__(self) -> str:
        return f"Sphere({self.centre.tolist()}, {self.radius})"


class Cylinder(Fixed):
    """An upright solid cylinder about `centre`, (x, y), between two heights, which may be infinite.

    A third number in `centre` is allowed and has no effect.
    """

    __slots__ = ("ceiling", "centre", "floor", "radius")

    def __init__(self, centre: ArrayLike, radius: float, floor: float, ceiling: float) -> None:
        place = _checks.array(centre, "centre")
        if place.shape not in ((2,), (3,)):
            raise InputError(f"a Cylinder's centre must be (x, y), not of shape {place.shape}")
        self.centre: Floats = _checks.frozen(_checks.rows([place[:2]], "centre", 2)[0])
        self.radius = _checks.positive(radius, "radius")
        self.floor, self.ceiling = _heights(floor, ceiling)

    @property
    def bounds(self) -> Floats:
        """The low and high corner, shape (2, 3)."""
        return np.array([[*(self.centre - self.radius), self.floor], [*(self.centre + self.radius), self.ceiling]])

    def __repr__(self) -> str:
        return f"Cylinder({self.centre.tolist()}, {self.radius}, {self.floor}, {self.ceiling})"


class Prism(Fixed):
    """An upright solid over a polygon, between two heights, which may be infinite.

    `outline` has shape (n, 2), runs either way round, and may repeat its first corner at the end. Where it crosses
    itself, all that it winds round is solid.
    """

    __slots__ = ("ceiling", "floor", "outline")

    def __init__(self, outline: ArrayLike, floor: float, ceiling: float) -> None:
        corners = _checks.rows(outline, "outline", 2)
        corners = corners[(corners != np.roll(corners, -1, axis=0)).any(axis=1)]
        if len(corners) < 3:
            raise InputError(f"a Prism's outline needs at least 3 distinct corners, not {len(corners)}")
        self.outline: Floats = _checks.frozen(corners)
        self.floor, self.ceiling = _heights(floor, ceiling)

    @property
    def bounds(self) -> Floats:
        """The low and high corner, shape (2, 3)."""
        return np.array([[*self.outline.min(axis=0), self.floor], [*self.outline.max(axis=0), self.ceiling]])

    def __repr__(self) -> str:
        return f"Prism({len(self.outline)} corners, {self.floor}, {self.ceiling})"


Shape = Box | Sphere | Cylinder | Prism


def _heights(floor: float, ceiling: float) -> tuple[float, float]:
    low = _checks.number(floor, "floor", infinite=True)
    high = _checks.number(ceiling, "ceiling", infinite=True)
    if low > high or low == np.inf or high == -np.inf:
        raise InputError(f"floor ({low:g}) must be below ceiling ({high:g})")
    return low, high
