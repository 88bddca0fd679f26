"""Waypoints as a table of text."""

from __future__ import annotations

import re
import reprlib
from collections.abc import Mapping
from functools import partial

import numpy as np

from navkit._utils import validate
from navkit._utils.files import within
from navkit._utils.messages import Argument
from navkit._utils.text import decode
from navkit.autopilots.mission import Mission
from navkit.autopilots.waylines import Point
from navkit.errors import InputError
from navkit.geometry import LatLon, Waypoint, geodesy
from navkit.readers.missions import litchi
from navkit.readers.missions.wayline_waypoints import waypoints_at
from navkit.readers.model import Options
from navkit.readers.tables import column_names, points, rows
from navkit.readers.vectors.model import VectorFile

_IN_METRES = re.compile(r"\W*speed\W*(m/s\W*)?", re.IGNORECASE)


def read(file: VectorFile, home: LatLon | float | None) -> list[Waypoint]:
    waypoints, litchi_points = _rows(file.data)
    if litchi_points:
        return waypoints_at(litchi_points, home)
    refuse_home(home)
    return waypoints


def read_mission(data: bytes, is_home_given: bool) -> Mission:
    if not (litchi_points := _rows(data)[1]):
        raise InputError(
            "it lacks Litchi's columns, such as curvesize(m), and so is no mission: "
            f"use {Argument('read_waypoints', is_noun=True)} for its places"
        )
    return litchi.mission_of(litchi_points)


def _rows(data: bytes) -> tuple[list[Waypoint], list[Point]]:
    """Reads the rows of a plain table into the first list, and those of Litchi's into the second."""
    table = points.table_of(decode(data), Options(depths=True))
    columns = table.columns
    if table.gap is not None:
        raise InputError(f"line {table.gap}: it may be a broken waypoint or a remark: mend or remove it")
    if not table.header and geodesy.looks_like_degrees(table.xyz.min(axis=0), table.xyz.max(axis=0)):
        raise InputError("its numbers may be degrees or metres: add a header, such as lat,lon,alt or x,y,z")
    if columns.is_depth:
        raise InputError("it has a column of depths: give altitudes, which are negative under water")
    unit = 1.0 if columns.is_degrees else columns.unit or 1.0
    scale = np.array([unit, unit, columns.height_unit or unit])
    extras = column_names.extras(table.header)
    headings = [litchi.column_of(cell) for cell in table.header]
    is_litchi = columns.is_degrees and not litchi.COLUMNS.isdisjoint(headings)
    litchi_rows = litchi.LitchiRows(headings, float(scale[2]))
    if is_litchi and "speed" in headings and not _IN_METRES.fullmatch(speed := table.header[headings.index("speed")]):
        raise InputError(f"its column {reprlib.repr(speed)} is not Litchi's speed(m/s): convert it")
    waypoints, litchi_points = [], []
    for number, row, point in rows.each_row(table.body, table.shape, table.first_line):
        with within(f"line {number}"):
            if rows.is_comment(row[0]):
                raise InputError(
                    f"{reprlib.repr(row[0])} may be a name or start a comment: rename it, or remove the row"
                )
            if not np.isfinite(point).all():
                raise InputError("a coordinate is NaN or infinite")
            x, y, z = (scale * point).tolist()
            given = {name: _optional(row[at], table.shape.decimal) for name, at in extras.items() if at < len(row)}
            heading, hold = given.get("heading_deg"), given.get("hold") or 0
            if is_litchi:
                cell = partial(_named, dict(zip(headings, row, strict=False)), table.shape.decimal)
                litchi_points.append(litchi_rows.point(f"line {number}", cell, LatLon(y, x, z), heading, hold))
            else:
                waypoints.append(Waypoint(LatLon(y, x, z) if columns.is_degrees else (x, y, z), heading, hold=hold))
    return waypoints, litchi_points


def refuse_home(home: LatLon | float | None) -> None:
    if home is not None:
        raise InputError(
            f"{Argument('home', is_noun=True)} applies only to a mission or Litchi's CSV: "
            "this file's altitudes are taken as they are"
        )


def _optional(cell: str, decimal: str) -> float | None:
    return None if cell.lower() in ("", "nan") else rows.number(cell, decimal)


def _named(cells: Mapping[str, str], decimal: str, name: str) -> float | None:
    value = _optional(cells.get(litchi.column_of(name), ""), decimal)
    return None if value is None else validate.number(value, name)
