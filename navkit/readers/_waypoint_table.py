"""Waypoints as a table of text."""

from __future__ import annotations

import reprlib

import numpy as np

from navkit.errors import InputError
from navkit.geometry import LatLon, Waypoint, frames
from navkit.readers import _columns, _rows, xyz
from navkit.readers._opening import within
from navkit.readers._options import Options


def waypoints_of(text: str) -> list[Waypoint]:
    table = xyz.table_of(text, Options(depths=True))
    columns = table.columns
    if table.gap is not None:
        raise InputError(f"line {table.gap}: it may be a broken waypoint or a remark: mend or remove it")
    if not table.header and frames.looks_like_degrees(table.xyz.min(axis=0), table.xyz.max(axis=0)):
        raise InputError("its numbers may be degrees or metres: add a header, such as lat,lon,alt or x,y,z")
    if columns.is_depth:
        raise InputError("it has a column of depths: give altitudes, which are negative under water")
    unit = 1.0 if columns.is_degrees else columns.unit or 1.0
    scale = np.array([unit, unit, columns.height_unit or unit])
    extras = _columns.extras(table.header)
    waypoints = []
    for number, row, point in _rows.each_row(table.body, table.shape, table.first_line):
        with within(f"line {number}"):
            if _rows.is_comment(row[0]):
                raise InputError(
                    f"{reprlib.repr(row[0])} may be a name or start a comment: rename it, or remove the row"
                )
            if not np.isfinite(point).all():
                raise InputError("a coordinate is NaN or infinite")
            x, y, z = (scale * point).tolist()
            given = {name: _optional(row[at], table.shape.decimal) for name, at in extras.items() if at < len(row)}
            place = LatLon(y, x, z) if columns.is_degrees else (x, y, z)
            waypoints.append(Waypoint(place, given.get("heading_deg"), hold=given.get("hold") or 0))
    return waypoints


def _optional(cell: str, decimal: str) -> float | None:
    return None if cell.lower() in ("", "nan") else _rows.number(cell, decimal)
