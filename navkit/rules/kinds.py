"""The rules that a request may have, besides `NoFly` and `KeepIn`. They never change, so they can be used again.

A cost is a factor on length, and the factors of all rules that hold a place multiply. A penalty is a cost less 1.
"""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.immutable import Fixed
from navkit._utils.lengths import Length, in_metres
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import KeepIn, NoFly, Shape
from navkit.geometry.fences import Reference, Region
from navkit.geometry.labelled import in_xyz_order
from navkit.geometry.places import Position, checked_place
from navkit.rules.velocity_field import Flow as Flow
from navkit.rules.velocity_field import cell_size

NO_FLY = 1e9  # a cost from which on space is forbidden
LEAST_COST = 1e-6
MAX_TAGS = 32
MAX_FIELD_CELLS = 2**27
_SAMPLED_AT_ONCE = 2**20

Tag: TypeAlias = str | int


def _cost(value: object, name: str) -> float:
    cost = validate.positive(value, name, infinite=True)
    if cost < LEAST_COST:
        raise InputError(f"{name} must be at least {LEAST_COST:g}, not {cost:g}")
    return cost


def _tag(value: object, name: str) -> Tag:
    if isinstance(value, str):
        return value
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not 0 <= value < MAX_TAGS:
        raise InputError(f"{name} must be text or a whole number below {MAX_TAGS}, not {reprlib.repr(value)}")
    return int(value)


def _tags(values: Tag | Iterable[Tag], name: str) -> frozenset[Tag]:
    listed = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return frozenset(_tag(value, f"a tag in {name}") for value in listed)


def _repr(kind: str, *values: object, **named: object) -> str:
    words = [*map(str, values), *(f"{key}={value!r}" for key, value in named.items() if value is not None)]
    return f"{kind}({', '.join(words)})"


class Zone(Region):
    """Multiplies the cost of the way inside a shape, or a list of them that count as one.

    Args:
        cost: At least 1e-6. Below 1 it draws routes in; 1e9 or more is no-fly.
        tag: By which a `ZoneProfile` knows it: text, or a number below 32.
        above: As for `NoFly`.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (40, 20, 0)), headroom=20)
        >>> noisy = nk.Zone(nk.Box((10, 0, 0), (20, 20, 30)), cost=3)
        >>> route = nk.plan(volume, (5, 10, 5), (35, 10, 5), rules=noisy)
        >>> round(route.length), round(route.cost)
        (30, 50)
    """

    __slots__ = ("cost", "tag")

    def __init__(
        self,
        shape: Shape | Sequence[Shape],
        cost: float = 1,
        tag: Tag | None = None,
        *,
        above: Reference | tuple[Reference, Reference] = "datum",
        name: str | None = None,
    ) -> None:
        self.cost = _cost(cost, "a Zone's cost")
        self.tag = None if tag is None else _tag(tag, "tag")
        super().__init__(shape, above=above, name=name)

    def __repr__(self) -> str:
        return _repr("Zone", self._outlines, cost=self.cost, tag=self.tag, name=self.name)


class ZoneProfile(Fixed):
    """How one kind of flight treats tagged zones. Zones without a tag are not affected.

    Args:
        name: What messages call it.
        allow: If given, zones with any other tag are no-fly.
        forbid: The tags whose zones are no-fly.
        penalties: By tag. A zone's cost is multiplied by 1 + its tag's penalty.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (40, 20, 0)), headroom=20)
        >>> park = nk.Zone(nk.Box((10, 0, 0), (20, 20, 30)), tag="park")
        >>> night = nk.ZoneProfile("night", forbid="park")
        >>> nk.plan(volume, (5, 10, 5), (35, 10, 5), rules=[park, night]).status.name
        'UNREACHABLE'
    """

    __slots__ = ("allow", "forbid", "name", "penalties")

    def __init__(
        self,
        name: str,
        *,
        allow: Tag | Iterable[Tag] | None = None,
        forbid: Tag | Iterable[Tag] = (),
        penalties: Mapping[Tag, float] | None = None,
    ) -> None:
        self.name = validate.text(name, "name")
        self.allow, self.forbid = None if allow is None else _tags(allow, "allow"), _tags(forbid, "forbid")
        if not isinstance(penalties, Mapping | None):
            raise InputError(f"penalties must be a dict of tags and numbers, not {reprlib.repr(penalties)}")
        self.penalties = tuple(
            (_tag(tag, "a tag in penalties"), validate.not_negative(penalty, f"the penalty of {tag!r}", infinite=True))
            for tag, penalty in (penalties or {}).items()
        )
        if both := self.forbid & (self.allow or set()):
            raise InputError(f"{self!r} both allows and forbids {', '.join(sorted(map(repr, both)))}")

    def _cost_of(self, zone: Zone) -> float:
        """Returns a zone's cost under this profile: infinite if it is forbidden."""
        if zone.tag is None:
            return zone.cost
        if zone.tag in self.forbid or not (self.allow is None or zone.tag in self.allow):
            return math.inf
        return zone.cost * (1 + dict(self.penalties).get(zone.tag, 0))

    def __repr__(self) -> str:
        return f"ZoneProfile({self.name!r})"


class CostField(Fixed):
    """A cost for each cell of a grid, and 1 outside it.

    Args:
        values: Indexed `[x, y, z]`, each at least 1e-6. A cell of 1e9 or more is no-fly.
        origin: The low corner of cell `[0, 0, 0]`, in metres.
        size: A cell's edge, or its three edges, in metres.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (40, 20, 0)), headroom=20)
        >>> field = nk.CostField([[[1]], [[2]]], size=(20, 20, 30))  # the eastern half costs double
        >>> round(nk.plan(volume, (5, 10, 5), (35, 10, 5), rules=field).cost)
        45
    """

    __slots__ = ("name", "origin", "size", "values")

    def __init__(
        self, values: ArrayLike, origin: ArrayLike = (0, 0, 0), size: ArrayLike = 1.0, *, name: str | None = None
    ) -> None:
        costs = np.array(validate.array(in_xyz_order(values), "values"), dtype=np.float64, order="C")
        if costs.ndim != 3 or not costs.size:
            raise InputError(f"a CostField's values must be a 3D array with a cell or more, not of shape {costs.shape}")
        if not (costs >= LEAST_COST).all():
            cell = tuple(np.argwhere(~(costs >= LEAST_COST))[0].tolist())
            raise InputError(f"a CostField's values must be at least {LEAST_COST:g}, and {cell} has {costs[cell]:g}")
        self.values: Floats = validate.frozen(costs)
        self.origin: Floats = validate.frozen(np.array(validate.point(origin, "origin")))
        self.size: Floats = validate.frozen(cell_size(size))
        self.name = None if name is None else validate.text(name, "name")

    @classmethod
    def from_function(
        cls, cost: Callable[[Floats], ArrayLike], bounds: ArrayLike, size: ArrayLike, *, name: str | None = None
    ) -> CostField:
        """Samples `cost`, which takes world points of shape (n, 3) and gives n costs, at the centres of cells.

        The cells cover `bounds`, a low and a high corner such as `volume.bounds`.
        """
        corners, edges = validate.rows(bounds, "bounds"), cell_size(size)
        if not callable(cost) or len(corners) != 2 or (corners[0] >= corners[1]).any():
            raise InputError("from_function needs a function of points, and bounds of a low and a high corner")
        counts = np.maximum(np.ceil((corners[1] - corners[0]) / edges - 1e-9), 1)
        if counts.prod() > MAX_FIELD_CELLS:
            raise InputError(f"size gives {counts.prod():.3g} cells, and the limit is {MAX_FIELD_CELLS}")
        values = np.empty(counts.astype(int))
        for first in range(0, values.size, _SAMPLED_AT_ONCE):
            cells = np.unravel_index(np.arange(first, min(first + _SAMPLED_AT_ONCE, values.size)), values.shape)
            given = validate.array(cost(corners[0] + (np.column_stack(cells) + 0.5) * edges), "what cost returns")
            if given.shape != cells[0].shape:
                raise InputError(f"cost must return one number for each of {len(cells[0])} points, not {given.shape}")
            values[cells] = given
        return cls(values, corners[0], edges, name=name)

    def __repr__(self) -> str:
        return _repr("CostField", f"shape={self.values.shape}", name=self.name)


class HeightBand(Fixed):
    """Keeps the vehicle's centre between two heights, in metres or as text such as `"400ft"`. Either may be `None`.

    Limits over the ground are rounded to the safe side. The floor counts from the top of the column's highest voxel,
    and the ceiling from its lowest bare ground. Without bare ground, the ceiling counts from two voxels below the
    lowest top nearby, which covers pits of up to 45° within a voxel. `measure="distance"` reaches 64 voxels.

    Args:
        above: "ground", "datum" for world heights, or "water" for its level. Over the ground, `low` counts from the
            surface beneath, and so does `high`, unless a terrain or a scan's ground class gives the bare ground.
        penalty: Makes the band soft: the way outside it costs 1 + `penalty` times its length.
        measure: For the ground: "vertical", or "distance" for that from the nearest surface in any direction.

    Examples:
        >>> volume = nk.build([nk.Box((0, 0, -1), (40, 20, 0)), nk.Box((18, 0, 0), (22, 20, 6))], headroom=20)
        >>> route = nk.plan(volume, (5, 10, 5), (35, 10, 5), rules=nk.HeightBand(4, 15))
        >>> bool(route.points[:, 2].max() >= 6 + 4)  # over the wall, too
        True
    """

    __slots__ = ("above", "high", "low", "measure", "name", "penalty")

    def __init__(
        self,
        low: Length | None,
        high: Length | None,
        above: Literal["ground", "datum", "water"] = "ground",
        penalty: float | None = None,
        *,
        measure: Literal["vertical", "distance"] = "vertical",
        name: str | None = None,
    ) -> None:
        self.low = -math.inf if low is None else validate.number(in_metres(low), "low", infinite=True)
        self.high = math.inf if high is None else validate.number(in_metres(high), "high", infinite=True)
        self.above = validate.choice(above, "above", ("ground", "datum", "water"))
        self.penalty = None if penalty is None else validate.not_negative(penalty, "penalty", infinite=True)
        self.measure = validate.choice(measure, "measure", ("vertical", "distance"))
        self.name = None if name is None else validate.text(name, "name")
        if not self.low < self.high:
            raise InputError(f"a HeightBand's low ({self.low:g}) must be below its high ({self.high:g})")
        if above == "ground" and (self.high <= 0 or -math.inf < self.low < 0):
            raise InputError(f"heights above the ground cannot be negative, as in {self!r}")
        if above != "ground" and measure == "distance":
            raise InputError(f"measure='distance' is from the geometry, so it cannot be above={above!r}")

    @property
    def _cost(self) -> float:
        """The factor outside the band."""
        return math.inf if self.penalty is None else 1 + self.penalty

    def __repr__(self) -> str:
        measure = None if self.measure == "vertical" else self.measure
        named = {"above": self.above, "penalty": self.penalty, "measure": measure, "name": self.name}
        return _repr("HeightBand", f"{self.low:g}", f"{self.high:g}", **named)


class DepthBand(HeightBand):
    """Keeps the vehicle's centre between two depths, in positive metres. Either may be `None`.

    It is the `HeightBand` from `-deepest` to `-shallowest` above the water.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -21), (40, 20, -20)), water=nk.Water(level=0))
        >>> nk.plan(volume, (5, 10, -5), (35, 10, -15), domain="underwater", rules=nk.DepthBand(2, 10)).status.name
        'GOAL_OCCUPIED'
    """

    __slots__ = ()

    def __init__(
        self,
        shallowest: Length | None,
        deepest: Length | None,
        penalty: float | None = None,
        *,
        name: str | None = None,
    ) -> None:
        least = 0 if shallowest is None else validate.not_negative(in_metres(shallowest), "shallowest")
        most = math.inf if deepest is None else validate.not_negative(in_metres(deepest), "deepest", infinite=True)
        if least >= most:
            raise InputError(f"a DepthBand's shallowest ({least:g}) must be less than its deepest ({most:g})")
        super().__init__(-most, -least, "water", penalty, name=name)

    @property
    def shallowest(self) -> float:
        """In metres below the water's level."""
        return 0 - self.high

    @property
    def deepest(self) -> float:
        """In metres below the water's level. It may be infinite."""
        return -self.low

    def __repr__(self) -> str:
        return _repr("DepthBand", f"{self.shallowest:g}", f"{self.deepest:g}", penalty=self.penalty, name=self.name)


class PreferClearance(Fixed):
    """Keeps routes `distance` metres off the geometry where there is room.

    Nearer than that, the cost rises in three steps to 1 + `penalty`.

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=10)
        >>> for rules in (), nk.PreferClearance(4):
        ...     route = nk.plan(volume, (-9, 0, 0), (9, 0, 0), rules=rules)
        ...     print(bool(volume.clearance(route.points).min() > 2))
        False
        True
    """

    __slots__ = ("distance", "penalty")

    def __init__(self, distance: float, penalty: float = 2) -> None:
        self.distance, self.penalty = validate.positive(distance, "distance"), _soft(penalty)

    def __repr__(self) -> str:
        return _repr("PreferClearance", self.distance, penalty=self.penalty)


class PreferOpen(Fixed):
    """Size modulation: a preference for the octree's large free cells.

    The cost falls evenly with each doubling, from 1 + `penalty` in a leaf of 4 voxels to 1 in a cell of 32.

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=10)
        >>> route = nk.plan(volume, (-9, 0, 0), (9, 0, 0), rules=nk.PreferOpen())
        >>> route.cost > route.length
        True
    """

    __slots__ = ("penalty",)

    def __init__(self, penalty: float = 1) -> None:
        self.penalty = _soft(penalty)

    def __repr__(self) -> str:
        return _repr("PreferOpen", penalty=self.penalty)


def _soft(penalty: float) -> float:
    if validate.not_negative(penalty, "penalty") + 1 >= NO_FLY:
        raise InputError(f"a preference's penalty must be below {NO_FLY:g}, not {penalty:g}: it forbids nothing")
    return float(penalty)


class Link(Fixed):
    """A way between two free places that is not checked against the geometry, such as a lift or a hatch.

    Args:
        cost: Of using it, in metres of plain flight. By default its length.
        one_way: Whether it leads only from `start` to `end`.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, 4), (10, 10, 5)), bounds=[(0, 0, 0), (10, 10, 10)])
        >>> hatch = nk.Link((5, 5, 2), (5, 5, 7))
        >>> nk.plan(volume, (1, 5, 2), (9, 5, 7), rules=hatch).points.tolist()
        [[1.0, 5.0, 2.0], [5.0, 5.0, 2.0], [5.0, 5.0, 7.0], [9.0, 5.0, 7.0]]
    """

    __slots__ = ("cost", "end", "name", "one_way", "start")

    def __init__(
        self,
        start: ArrayLike | Position,
        end: ArrayLike | Position,
        cost: float | None = None,
        *,
        one_way: bool = False,
        name: str | None = None,
    ) -> None:
        self.start, self.end = checked_place(start, "start"), checked_place(end, "end")
        self.cost = None if cost is None else validate.not_negative(cost, "a Link's cost", infinite=True)
        self.one_way = validate.flag(one_way, "one_way")
        self.name = None if name is None else validate.text(name, "name")
        if self.start == self.end:
            raise InputError(f"a Link needs two places, and both are {self.start}")

    def __repr__(self) -> str:
        return _repr("Link", self.start, self.end, cost=self.cost, one_way=self.one_way or None, name=self.name)


class Tabu(Fixed):
    """An edge that a route may not take, such as a leg of an earlier one.

    Routes stay `radius` metres off its middle half; by default a voxel. Its ends remain usable.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (40, 20, 0)), headroom=20)
        >>> start, goal = (5, 10, 5), (35, 10, 5)
        >>> nk.plan(volume, start, goal, rules=nk.Tabu(start, goal, radius=3)).length > 31
        True
    """

    __slots__ = ("end", "radius", "start")

    def __init__(self, start: ArrayLike | Position, end: ArrayLike | Position, radius: float | None = None) -> None:
        self.start, self.end = checked_place(start, "start"), checked_place(end, "end")
        self.radius = None if radius is None else validate.not_negative(radius, "radius")

    def __repr__(self) -> str:
        return _repr("Tabu", self.start, self.end, radius=self.radius)


class Tether(Fixed):
    """A cable of `length` metres from `anchor`. A route neither needs more of it, nor wraps it round anything.

    Args:
        anchor: Where it is paid out.
        length: In metres.
        reels_in: Whether it is kept taut. If not, it lies along all of the route, as a fibre does that the vehicle
            pays out, and may go round anything.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (40, 20, 0)), headroom=20)
        >>> [nk.plan(volume, (5, 10, 5), (35, 10, 5), rules=nk.Tether((5, 10, 1), length)).ok for length in (20, 40)]
        [False, True]
    """

    __slots__ = ("anchor", "length", "reels_in")

    def __init__(self, anchor: ArrayLike | Position, length: float, *, reels_in: bool = True) -> None:
        self.anchor, self.length = checked_place(anchor, "anchor"), validate.positive(length, "a Tether's length")
        self.reels_in = validate.flag(reels_in, "reels_in")

    def __repr__(self) -> str:
        return _repr("Tether", self.anchor, f"{self.length:g}", reels_in=None if self.reels_in else False)


Preference = PreferClearance | PreferOpen
Rule = NoFly | KeepIn | Zone | CostField | HeightBand | ZoneProfile | Preference | Link | Tabu | Flow | Tether
