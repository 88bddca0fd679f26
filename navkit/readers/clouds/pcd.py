"""The Point Cloud Library's PCD: ascii, binary and binary_compressed.

pypcd4 fails on text with tabs or trailing spaces, and would add pydantic to the install.

`VIEWPOINT` is not applied to the points.
"""

from __future__ import annotations

import re
import reprlib
import struct
from pathlib import Path
from typing import Any, NamedTuple

import lzf
import numpy as np
from numpy.typing import NDArray

from navkit._utils import text
from navkit.errors import InputError
from navkit.readers import zero_tails
from navkit.readers.model import Cloud, Options, cloud_of
from navkit.readers.tables import rows

_KEYWORDS = {"version", "fields", "size", "type", "count", "width", "height", "viewpoint", "points"}
_DATA_LINE = re.compile(rb"(?:(\r\n)|[\r\n])[ \t]*data[ \t]+(\w+)[ \t]*(?(1)\r?\n|(?:\r?\n|\r|\Z))", re.IGNORECASE)
_ASCII = re.compile(r"[\r\n][ \t]*data[ \t]+ascii", re.IGNORECASE)
_MAX_RATIO = 88  # in LZF, three bytes stand for at most 264
_TYPES = {"f2", "f4", "f8", *(kind + size for kind in "iu" for size in "1248")}


class _Axis(NamedTuple):
    dtype: np.dtype[Any]
    column: int  # among a point's values
    offset: int  # among its bytes


class _Layout(NamedTuple):
    axes: list[_Axis]
    columns: int
    stride: int
    points: int


def read(file: Path, options: Options) -> Cloud:
    data = file.read_bytes()
    if _ASCII.search(text.preview(data)):  # all of it is text then, in any encoding
        data = text.decode(data).encode()
    end = _DATA_LINE.search(data)
    if end is None:
        raise InputError("its header has no DATA line: it is cut off, or no PCD file")
    header = text.decode(data[: end.start()])
    layout, body = _layout(_entries(header)), data[end.end() :]
    if not layout.points:
        raise InputError("it declares no points")
    match end[2].decode().lower():
        case "ascii":
            return cloud_of(_ascii(body, layout, first_line=header.count("\n") + 3))
        case "binary":
            return cloud_of(_binary(body, layout))
        case "binary_compressed":
            return cloud_of(_compressed(body, layout))
        case other:
            raise InputError(f"its DATA is {reprlib.repr(other)}, not ascii, binary or binary_compressed")


def _entries(header: str) -> dict[str, list[str]]:
    entries = {}
    for number, line in enumerate(text.without_comments(header).split("\n"), 1):
        if words := line.lower().split():
            keyword = "fields" if words[0] == "columns" else words[0]  # its name in early versions
            if keyword not in _KEYWORDS or keyword in entries:
                raise InputError(f"line {number}: {reprlib.repr(line)} does not belong in a PCD header")
            entries[keyword] = words[1:]
    return entries


def _whole_numbers(entries: dict[str, list[str]], keyword: str, length: int, default: int) -> list[int]:
    words = entries.get(keyword, [str(default)] * length)
    if len(words) != length or not all(word.isdecimal() and len(word) < 19 for word in words):
        wanted = "a whole number" if length == 1 else f"a whole number for each of {length} fields"
        raise InputError(f"its {keyword.upper()} must be {wanted}, not {reprlib.repr(' '.join(words))}")
    return [int(word) for word in words]


def _layout(entries: dict[str, list[str]]) -> _Layout:
    names = entries.get("fields", [])
    if any(names.count(axis) != 1 for axis in "xyz"):
        raise InputError(f"its FIELDS must name x, y and z once each, and are {reprlib.repr(' '.join(names))}")
    sizes, counts = _whole_numbers(entries, "size", len(names), 4), _whole_numbers(entries, "count", len(names), 1)
    kinds = entries.get("type", ["f"] * len(names))
    if len(kinds) != len(names):
        raise InputError(f"its TYPE has {len(kinds)} entries for {len(names)} fields")
    widths = [size * count for size, count in zip(sizes, counts, strict=True)]
    axes = []
    for at in map(names.index, "xyz"):
        code = f"{kinds[at]}{sizes[at]}"
        if code not in _TYPES or counts[at] != 1:
            raise InputError(f"its field {names[at]} must be one number, not {counts[at]} of type {code.upper()}")
        axes.append(_Axis(np.dtype("<" + code), sum(counts[:at]), sum(widths[:at])))
    grid = _whole_numbers(entries, "width", 1, 0)[0] * _whole_numbers(entries, "height", 1, 1)[0]
    (points,) = _whole_numbers(entries, "points", 1, grid)
    if grid not in (0, points):
        raise InputError(f"it declares {points} POINTS, but a WIDTH and HEIGHT that make {grid}")
    return _Layout(axes, sum(counts), sum(widths), points)


def _check_count(held: int, declared: int) -> None:
    if held != declared:
        cause = f"it declares {declared} points and holds {held}"
        raise InputError(f"it is cut off: {cause}" if held < declared else cause)


def _ascii(body: bytes, layout: _Layout, first_line: int) -> list[NDArray[Any]]:
    if layout.columns > len(body):
        _check_count(0, layout.points)
    shape = rows.Shape(None, ".", [axis.column for axis in layout.axes], layout.columns, layout.columns)
    xyz = rows.coordinates(text.decode(body), shape, first_line)
    _check_count(len(xyz), layout.points)
    # Some writers declare float32 and print more digits than it has; those have lost nothing.
    narrow = [column.astype(axis.dtype) for column, axis in zip(xyz.T, layout.axes, strict=True)]
    return [
        short if np.array_equal(short, full, equal_nan=True) else full
        for short, full in zip(narrow, xyz.T, strict=True)
    ]


def _binary(body: bytes, layout: _Layout) -> list[NDArray[Any]]:
    size = layout.points * layout.stride
    if len(body) < size or body[size:].strip(b"\0 \r\n"):  # PCL pads its files to a whole page
        _check_count(len(body) // layout.stride, layout.points)
    xyz: list[NDArray[Any]] = [
        np.ndarray(layout.points, axis.dtype, body, axis.offset, (layout.stride,)) for axis in layout.axes
    ]
    if zero_tails.start_of_tail(body) <= size - 2 * layout.stride:
        zero_tails.check_points(xyz)
    return xyz


def _compressed(body: bytes, layout: _Layout) -> list[NDArray[Any]]:
    packed_size, size = struct.unpack_from("<II", body.ljust(8))
    if len(body) < 8 + packed_size:
        raise InputError(f"it is cut off after {len(body)} bytes of compressed data")
    if size != layout.points * layout.stride:
        raise InputError(f"it declares {layout.points} points of {layout.stride} bytes, but {size} bytes of data")
    try:
        raw = lzf.decompress(body[8 : 8 + packed_size], size) if size <= _MAX_RATIO * packed_size else None
    except ValueError:
        raw = None
    if raw is None or len(raw) != size:
        raise InputError(f"its compressed data is damaged: it does not unpack to the {size} bytes that it declares")
    # It is stored field after field, not point after point.
    return [np.frombuffer(raw, axis.dtype, layout.points, axis.offset * layout.points) for axis in layout.axes]
