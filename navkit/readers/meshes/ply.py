"""PLY, binary and text: vertices with faces, triangle strips and edges, or alone as a cloud.

trimesh does not serve: it fills in a concave polygon, and reads a cut-off file as a smaller mesh.
"""

from __future__ import annotations

import re
import reprlib
import struct
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.text import decode, floats_in, preview
from navkit._utils.validate import Floats, Ints
from navkit.errors import InputError
from navkit.geometry import primitives, triangulation
from navkit.readers import zero_tails
from navkit.readers.model import Cloud, Model, Options, Part, checked_indices, checked_vertices, cloud_of, rounding_of

# Codes that both `struct` and NumPy understand.
_TYPES = {
    **{"char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I", "float": "f", "double": "d"},
    **{"int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I"},
    **{"int64": "q", "uint64": "Q", "float16": "e", "float32": "f", "float64": "d"},
}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_INDEX_LISTS = ("vertex_indices", "vertex_index")
_ASCII = re.compile(r"[\r\n][ \t]*format\s+ascii", re.IGNORECASE)
_HEADER_END = re.compile(rb"(?:(\r\n)|[\r\n])[ \t]*end_header[ \t]*(?(1)\r?\n|(?:\r?\n|\r|\Z))", re.IGNORECASE)


class _Property(NamedTuple):
    name: str
    code: str
    length_code: str | None  # for a list


class _Element(NamedTuple):
    name: str
    rows: int
    properties: list[_Property]


class _Column(NamedTuple):
    """One property of every row: all its values in order, and how many belong to each row."""

    values: NDArray[Any]
    sizes: Ints


_Table = dict[str, _Column]


def read(file: Path, options: Options) -> Model | Cloud:
    data = file.read_bytes()
    if _ASCII.search(preview(data)):  # all of it is text then, in any encoding
        data = decode(data).encode()
    tables = _tables(data)
    columns = tables.pop("vertex", {})
    if not all(axis in columns and (columns[axis].sizes == 1).all() for axis in "xyz"):
        raise InputError("it has no vertices with the properties x, y and z")
    xyz = [columns[axis].values for axis in "xyz"]
    geometry = {name: table for name, table in tables.items() if _is_geometry(name, table)}
    if not geometry:
        return cloud_of(xyz)
    vertices = checked_vertices(np.column_stack(xyz))
    faces = primitives.joined([_faces(name, table, vertices) for name, table in geometry.items()])
    return Model(Part(vertices, faces), rounding=rounding_of(xyz))


def _is_geometry(element: str, table: _Table) -> bool:
    """Tells geometry from materials, cameras and the like."""
    return element in ("face", "tristrips", "edge") or any(name.startswith("vert") for name in table)


def _faces(element: str, table: _Table, vertices: Floats) -> Ints:
    corners = next((table[name] for name in _INDEX_LISTS if name in table), None)
    if element == "face" and corners is not None:
        return triangulation.triangulate(vertices, checked_indices(corners.values, len(vertices)), corners.sizes)
    if element == "tristrips" and corners is not None:
        restarts = np.union1d(np.flatnonzero(corners.values == -1), np.cumsum(corners.sizes))
        strips = (checked_indices(run[run != -1], len(vertices)) for run in np.split(corners.values, restarts))
        return primitives.joined([primitives.triangle_strip(strip) for strip in strips])
    if element == "edge" and "vertex1" in table and "vertex2" in table:
        ends = np.column_stack([table["vertex1"].values, table["vertex2"].values])
        return primitives.lines(checked_indices(ends.ravel(), len(vertices)))
    raise InputError(f"its element {element!r} ({', '.join(table)}) is geometry in a form that navkit cannot read")


def _tables(data: bytes) -> dict[str, _Table]:
    """Reads the elements that have rows, by name."""
    if not data[:256].lstrip(b"\xef\xbb\xbf \t\r\n").lower().startswith(b"ply"):
        raise InputError("it does not start with 'ply'")
    end = _HEADER_END.search(data)
    if end is None:
        raise InputError("it is cut off: its header has no 'end_header'")
    form, elements = _header(decode(data[: end.start()]))
    body = data[end.end() :]
    if form == "ascii":  # as doubles, so that one reader serves both forms and no digit is lost
        body = floats_in(decode(body)).tobytes()
    tables: dict[str, _Table] = {}
    offset, zeros = 0, len(body) if form == "ascii" else zero_tails.start_of_tail(body)
    for element in elements:
        if element.name in tables:
            raise InputError(f"it declares the element {element.name!r} twice")
        if element.rows and element.properties:
            layout = body, offset, element, _BYTE_ORDERS[form]
            tables[element.name], offset = _equal_rows(*layout) or _ragged_rows(*layout)
            if offset > zeros:
                _check_tail(element.name, tables[element.name])
    if body[offset:].strip(b"" if form == "ascii" else b" \r\n"):
        raise InputError("it holds more data than its header declares")
    return tables


def _check_tail(element: str, table: _Table) -> None:
    """Refuses an element whose last rows are lost in the zeros that end the file."""
    if element == "vertex" and all(axis in table and (table[axis].sizes == 1).all() for axis in "xyz"):
        zero_tails.check_points([table[axis].values for axis in "xyz"])
    for corners in (table[name] for name in _INDEX_LISTS if name in table):
        if not corners.sizes[-1] or corners.values[-3:].tolist() == [0, 0, 0]:
            raise zero_tails.cut_off("faces")
    if all(name in table and not table[name].values[-1:].any() for name in ("vertex1", "vertex2")):
        raise zero_tails.cut_off("edges")


def _header(text: str) -> tuple[str, list[_Element]]:
    form = None
    elements: list[_Element] = []

    def code(type_name: str) -> str:
        return "d" if form == "ascii" else _TYPES[type_name]

    for number, line in enumerate(text.split("\n"), 1):
        match line.lower().split():
            case [] | ["ply"] | ["comment" | "obj_info", *_]:
                pass
            case ["format", name, _] if name in _BYTE_ORDERS and form is None and not elements:
                form = name
            case ["element", name, rows] if rows.isdecimal() and len(rows) < 19:
                elements.append(_Element(name, int(rows), []))
            case ["property", kind, name] if elements and kind in _TYPES:
                elements[-1].properties.append(_Property(name, code(kind), None))
            case ["property", "list", length, kind, name] if elements and length in _TYPES and kind in _TYPES:
                elements[-1].properties.append(_Property(name, code(kind), code(length)))
            case _:
                raise InputError(f"line {number}: {reprlib.repr(line)} does not belong in a PLY header")
    if form is None:
        raise InputError("its header has no 'format' line")
    return form, elements


def _equal_rows(body: bytes, offset: int, element: _Element, order: str) -> tuple[_Table, int] | None:
    """Reads an element in one go, and returns it with the offset after it.

    `None` unless all rows are as long as the first.
    """
    first, end = _ragged_rows(body, offset, element, order, rows=1)
    stride = end - offset
    end = offset + stride * element.rows
    if end > len(body):
        return None
    table = {}
    for name, code, length_code in element.properties:
        size = int(first[name].sizes[0])
        if length_code:
            lengths: NDArray[Any] = np.ndarray(element.rows, order + length_code, body, offset, (stride,))
            if (lengths != size).any():
                return None
            offset += lengths.itemsize
        item = np.dtype(order + code)
        values: NDArray[Any] = np.ndarray((element.rows, size), item, body, offset, (stride, item.itemsize))
        table[name] = _Column(values.ravel(), np.broadcast_to(np.int64(size), element.rows))
        offset += size * item.itemsize
    return table, end


def _ragged_rows(body: bytes, offset: int, element: _Element, order: str, rows: int = 0) -> tuple[_Table, int]:
    """Reads an element, or its first `rows`, value by value."""
    found: dict[str, tuple[list[float], list[int]]] = {name: ([], []) for name, _, _ in element.properties}
    if len(found) < len(element.properties):
        raise InputError(f"its element {element.name!r} declares a property twice")
    widths = {code: struct.calcsize(order + code) for code in _TYPES.values()}
    for row in range(rows or element.rows):
        try:
            for name, code, length_code in element.properties:
                size = 1
                if length_code:
                    (size,) = struct.unpack_from(order + length_code, body, offset)
                    if size < 0 or size % 1:
                        raise InputError(f"{element.name} {row + 1} has a list whose length is {size}")
                    size = int(size)
                    offset += widths[length_code]
                found[name][0].extend(struct.unpack_from(f"{order}{size}{code}", body, offset))
                found[name][1].append(size)
                offset += size * widths[code]
        except struct.error:
            raise InputError(f"it is cut off at {element.name} {row + 1} of {element.rows}") from None
    return {name: _Column(np.array(values), np.array(sizes)) for name, (values, sizes) in found.items()}, offset
