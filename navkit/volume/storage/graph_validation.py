"""The layout of stored portal graphs, and the proof that a kernel can follow their indices.

It mirrors `portal_graph.pxd`. Messages call a portal graph a chunk's links, as the file's settings do.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._core.octree.portal_graph import count_joined
from navkit.errors import InputError
from navkit.volume.building.chunks import ChunkSpec
from navkit.volume.grid import Index

_NONE = -1
_PLACE = "<i2", 3
_COUNTS = np.dtype(
    [
        ("bricks", "<i4", 3),
        *((name, "<i4") for name in ("portals", "first_region", "regions")),
        *((name, "<i4", (3, 2)) for name in ("border_first", "border_count")),
    ]
)
_PORTAL = np.dtype(
    [("first", *_PLACE), ("last", *_PLACE), ("axis", "u1"), ("level", "u1"), ("unused", "<i2"), ("parts", "<i4", 2)]
)
_PART = np.dtype(
    [
        *((name, "<i4") for name in ("parent", "first_door", "door_count", "first_cost")),
        ("corner", *_PLACE),
        ("level", "u1"),
        ("is_open", "u1"),
    ]
)
_TYPES = _COUNTS, _PORTAL, _PART, np.dtype("<i4"), np.dtype("<f4"), np.dtype("<i4")
ARRAY_COUNT = len(_TYPES)


class _Tables(NamedTuple):
    counts: NDArray[Any]
    portals: NDArray[Any]
    parts: NDArray[Any]
    doors: NDArray[Any]
    costs: NDArray[Any]
    brick_parts: NDArray[Any]


def check_rim(rim: bytes, size: int) -> None:
    """Validates a rim as far as joining chunks needs it. `size` is that of its graph."""
    _require(len(rim) >= _COUNTS.itemsize and len(rim) % 4 == 0, "rim")
    counts, regions = np.frombuffer(rim, _COUNTS, 1)[0], np.frombuffer(rim[_COUNTS.itemsize :], "<i4")
    borders, count = np.frombuffer(rim[: _COUNTS.itemsize], "<i4")[6:], counts["regions"]
    on_border = int(counts["border_count"].sum())
    _require(0 <= count <= size // _PART.itemsize and borders.min() >= 0 and borders.max() < 2**28, "rim")
    _require(len(regions) == (on_border if count > 1 else 0) and (count or not on_border), "rim")
    _require((regions >= 0) & (regions < count), "rim")


def check_graph(arrays: Sequence[bytes], corner: Index, spec: ChunkSpec) -> None:
    """Validates a chunk's portal graph. Each step relies on those before it."""
    _require(all(len(array) % dtype.itemsize == 0 for array, dtype in zip(arrays, _TYPES, strict=True)), "sizes")
    tables = _Tables(*map(np.frombuffer, arrays, _TYPES))
    _require(len(tables.counts) == 1 and tables.counts[0]["portals"] == len(tables.portals), "counts")
    brick_level = spec.brick_level
    _check_bricks(tables, np.array(spec.size_of(corner)), brick_level)
    _check_parts(tables, brick_level, spec.chunk_level - brick_level)
    _check_portals(tables, corner, spec, brick_level)
    _check_doors(tables, spec.chunk_level - brick_level)


def _require(condition: Any, what: str) -> None:
    if not np.all(condition):
        raise InputError(f"the {what} of its links are wrong")


def _check_bricks(tables: _Tables, size: NDArray[Any], brick_level: int) -> None:
    bricks, starts, parts = -(-size >> brick_level), tables.brick_parts.astype(int), tables.parts
    _require(np.array_equal(tables.counts[0]["bricks"], bricks) and len(starts) == bricks.prod() + 1, "bricks")
    counts = np.diff(starts)
    _require(starts[0] == 0 and (counts >= 0).all() and starts[-1] == (parts["level"] == 0).sum(), "bricks")
    lows = np.indices(bricks[::-1]).reshape(3, -1)[::-1].T << brick_level
    _require(parts["corner"][: starts[-1]] == np.repeat(lows, counts, axis=0), "bricks")


def _check_parts(tables: _Tables, brick_level: int, top: int) -> None:
    parts, counts = tables.parts, tables.counts[0]
    levels = parts["level"].astype(int)
    first_region = int((levels < top).sum())
    _require((np.diff(levels, prepend=0, append=top) >= 0).all() and (parts["is_open"] <= 1).all(), "levels")
    _require((counts["first_region"], counts["regions"]) == (first_region, len(parts) - first_region), "regions")
    _require(parts["parent"][first_region:] == _NONE, "parents")
    children = parts[:first_region]
    _require((children["parent"] >= 0) & (children["parent"] < len(parts)), "parents")
    parents, level = parts[children["parent"]], levels[:first_region] + 1
    _require((parents["level"] == level) & (parents["is_open"] >= children["is_open"]), "parents")
    _require(len(np.unique(children["parent"])) == (levels > 0).sum(), "parents")
    shift = (brick_level + level)[:, None]
    _require(parents["corner"] == children["corner"] >> shift << shift, "clusters")


def _check_portals(tables: _Tables, corner: Index, spec: ChunkSpec, brick_level: int) -> None:
    portals, counts, side = tables.portals, tables.counts[0], 1 << spec.chunk_level
    _require(portals["axis"] < 3, "portals")
    first, last, cuts = portals["first"], portals["last"], portals["axis"][:, None] == np.arange(3)
    is_inside = (first >= 0) & (first <= last) & (last < np.subtract(spec.size, corner)) & (last < side + cuts)
    plane = first[cuts].astype(int)
    _require(is_inside.all() and (plane == last[cuts]).all() and np.add(first, corner)[cuts].all(), "portals")
    _require((plane | side) & -(plane | side) == 1 << (brick_level + portals["level"].astype(int)), "portals")
    is_border = plane[:, None] == (0, side)
    is_part = (portals["parts"] >= 0) & (portals["parts"] < tables.brick_parts[-1])
    _require(np.where(is_border, portals["parts"] == _NONE, is_part), "portals")
    for axis, face in np.ndindex(3, 2):
        rows = np.flatnonzero(is_border[:, face] & cuts[:, axis])
        _require(len(rows) == counts["border_count"][axis, face], "borders")
        _require(rows == counts["border_first"][axis, face] + np.arange(len(rows)), "borders")


def _check_doors(tables: _Tables, top: int) -> None:
    """Checks that each part lists the doors that lead out of it, and is connected within."""
    parts = tables.parts
    doors = np.flatnonzero(tables.portals["parts"].ravel() != _NONE)
    owners, levels = tables.portals["parts"].ravel()[doors], np.repeat(tables.portals["level"], 2)[doors]
    listed, listers, joined = [], [], [np.empty((0, 2), np.int32)]
    for level in range(top + 1):
        is_listed = (parts["is_open"][owners] == 0) | (level == 0)
        listed.append(doors[is_listed])
        listers.append(owners[is_listed])
        if level < top:
            joined.append(owners[levels == level].reshape(-1, 2))
            outer = levels > level
            doors, owners, levels = doors[outer], parts["parent"][owners[outer]], levels[outer]
    lister = np.concatenate(listers)
    counts = np.bincount(lister, minlength=len(parts))
    _require(np.array_equal(tables.doors, np.concatenate(listed)[np.argsort(lister, kind="stable")]), "doors")
    _require((parts["door_count"] == counts) & (parts["first_door"] == counts.cumsum() - counts), "doors")
    squares = counts**2 * (parts["level"] > 0)
    _require(parts["first_cost"] == np.where(squares, squares.cumsum() - squares, _NONE), "costs")
    _require(len(tables.costs) == squares.sum() and ((tables.costs >= 0) & (tables.costs < 2**30)).all(), "costs")
    pairs, children = np.concatenate(joined), int(tables.counts[0]["first_region"])
    _require((pairs < children).all() and np.equal(*parts["parent"][pairs].T).all(), "connections")
    _require(count_joined(children, pairs) == (parts["level"] > 0).sum(), "connections")
