"""QGC WPL 110: a mission as a table of text, whose row 0 is home.

pymavlink is the tests' independent judge of this format, so navkit does not use it too.
"""

from __future__ import annotations

import re
import reprlib

from navkit._utils.files import within
from navkit._utils.text import decode, floats, integers, without_comments
from navkit.autopilots.mission import Command, Mission, MissionItem, has_position
from navkit.errors import InputError
from navkit.geometry import LatLon, Waypoint
from navkit.readers.missions.waypoints import waypoints_of
from navkit.readers.tables import rows

_HEADER = re.compile(r'^[ \t",;]*QGC[ \t",;]+WPL[ \t",;]+(\w+)[ \t",;]*$', re.MULTILINE | re.IGNORECASE)
_FIELDS = 12  # number, current, frame, command, four parameters, latitude, longitude, altitude, autocontinue


def recognises(data: bytes) -> bool:
    return _HEADER.search(decode(data)) is not None


def read_waypoints(data: bytes, home: LatLon | float | None) -> list[Waypoint]:
    return waypoints_of(read(data), home)


def read(data: bytes) -> Mission:
    text = decode(data)
    header = _HEADER.search(text)
    if header is None:
        raise InputError("it has no line 'QGC WPL 110', with which a mission starts")
    if header[1] != "110":
        raise InputError(f"it is QGC WPL {header[1]}, and navkit reads version 110")
    items: list[MissionItem] = []
    home = None
    for number, line in enumerate(text[header.end() :].split("\n"), text.count("\n", 0, header.end()) + 1):
        if line.strip(' \t,;"') and not rows.is_comment(line):
            with within(f"line {number}"):
                items.append(_item(line, len(items)))
                home = _home(items[0])
    if not items:
        raise InputError("it has no rows under its header")
    return Mission(home, tuple(items[1:]))


def _item(line: str, expected: int) -> MissionItem:
    cells = _cells(without_comments(line))
    if len(cells) != _FIELDS:
        raise InputError(f"{reprlib.repr(line)} has {len(cells)} values where {_FIELDS} belong")
    number, _, frame, command = integers(cells[:4]).tolist()
    if number != expected:  # jumps go by these numbers
        raise InputError(f"it is numbered {number}, where {expected} is due: a row is missing, or out of order")
    first, second, third, fourth, lat, lon, alt, _ = floats(cells[4:]).tolist()
    return MissionItem(command, frame, (first, second, third, fourth), lat, lon, alt)


def _cells(line: str) -> list[str]:
    line = line.strip(" \t,;")
    splits = [rows.cells(line, delimiter) for delimiter in (";", None, ",")]  # a comma may be a decimal mark
    cells = next((cells for cells in splits if len(cells) == _FIELDS), None) or max(splits, key=len)
    return [cell.rstrip(",").replace(",", ".").replace("\u2212", "-") for cell in cells]


def _home(row: MissionItem) -> LatLon | None:
    if row.command not in (0, Command.WAYPOINT, Command.SET_HOME):
        raise InputError(
            f"row 0 is home and is never flown, but this one has command {row.command}: add a row for home"
        )
    return LatLon(row.lat, row.lon, row.alt, datum="sea level") if has_position(row) else None
