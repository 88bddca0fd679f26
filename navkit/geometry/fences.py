"""Shapes that a vehicle must stay out of, or inside."""

from __future__ import annotations

import reprlib
from collections.abc import Sequence
from typing import Literal, cast

from navkit._utils import validate
from navkit._utils.immutable import Fixed
from navkit.errors import InputError
from navkit.geometry.self_intersection import crossing_of
from navkit.geometry.shapes import Prism, Shape, Sphere

Reference = Literal["datum", "ground"]


def _reference(above: object) -> Reference:
    return cast(Reference, validate.choice(above, "above", ("datum", "ground")))


class Region(Fixed):
    """The shapes of a rule, and what their heights are measured from.

    Args:
        shape: One shape, or a list of them, which count as one.
        above: "datum" for world heights, or "ground" for heights that count as a `HeightBand`'s do; or a pair of
            these, for the floor and for the ceiling.
        name: What messages call it.
    """

    __slots__ = ("above", "name", "shapes")

    def __init__(
        self,
        shape: Shape | Sequence[Shape],
        *,
        above: Reference | tuple[Reference, Reference] = "datum",
        name: str | None = None,
    ) -> None:
        kind = type(self).__name__
        self.shapes: tuple[Shape, ...] = tuple(shape) if isinstance(shape, list | tuple) else (shape,)  # type: ignore[assignment]
        if not self.shapes or not all(isinstance(each, Shape) for each in self.shapes):
            raise InputError(f"a {kind} needs a Box, Sphere, Cylinder or Prism, not {reprlib.repr(shape)}")
        floor, ceiling = above if isinstance(above, tuple | list) and len(above) == 2 else (above, above)
        self.above: tuple[Reference, Reference] = _reference(floor), _reference(ceiling)
        if "ground" in self.above and any(isinstance(each, Sphere) for each in self.shapes):
            raise InputError(f"a {kind}'s Sphere cannot be measured from the ground: use a Cylinder")
        self.name = None if name is None else validate.text(name, "name")
        for each in self.shapes:
            if isinstance(each, Prism) and (fault := fault_of(each)):
                raise InputError(f"the outline of {self!r} {fault}, so it has no clear inside: redraw or split it")

    @property
    def shape(self) -> Shape:
        """Its only shape. One that has several raises `AttributeError`: use `shapes`."""
        if len(self.shapes) > 1:
            raise AttributeError(f"{self!r} has no one shape: use its shapes")
        return self.shapes[0]

    @property
    def _outlines(self) -> str:
        return repr(self.shape) if len(self.shapes) == 1 else f"{len(self.shapes)} shapes"

    def __repr__(self) -> str:
        name = "" if self.name is None else f", name={self.name!r}"
        return f"{type(self).__name__}({self._outlines}{name})"


class NoFly(Region):
    """A hard rule: the vehicle keeps its radius from the shape.

    Above the ground, its floor counts as a `HeightBand`'s ceiling does, and its ceiling as a band's floor.

    Args:
        shape: One shape, or a list of them, which count as one.
        above: "datum" for world heights, or "ground" for metres that count as a `HeightBand`'s do; or a pair of
            these, for the floor and for the ceiling.
        name: What messages call it.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (40, 40, 0)), voxel_size=1, bounds=((0, 0, 0), (40, 40, 20)))
        >>> crane = nk.NoFly(nk.Cylinder((20, 20), 8, 0, 100), name="crane")
        >>> round(nk.plan(volume, (5, 20, 10), (35, 20, 10), rules=[crane]).length)
        37
    """

    __slots__ = ()


class KeepIn(Region):
    """A hard rule: the vehicle stays inside the shape by its radius. Of several such rules, each holds.

    The arguments are those of `NoFly`.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (40, 40, 0)), voxel_size=1, bounds=((0, 0, 0), (40, 40, 20)))
        >>> site = nk.KeepIn(nk.Box((0, 0, 0), (20, 40, 20)))
        >>> [nk.plan(volume, (5, 5, 10), (x, 30, 10), rules=[site]).ok for x in (15, 30)]
        [True, False]
    """

    __slots__ = ()


Fence = NoFly | KeepIn


def fault_of(prism: Prism) -> str | None:
    """Says why an outline cannot be a rule's, in words that follow "the outline", or returns `None`."""
    crossing = crossing_of(prism)
    if crossing is None:
        return None
    x, y = crossing
    place = f"latitude {y:.7f}, longitude {(x + 180) % 360 - 180:.7f}" if prism.is_geographic else f"({x:.9g}, {y:.9g})"
    return f"crosses itself{', or has a hole that is not inside it,' if prism.holes else ''} at {place}"
