"""The formats that `export` writes, with a row for each."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from navkit._utils import validate
from navkit._utils.messages import Argument
from navkit.errors import InputError
from navkit.missions.options import Dialect, ExportOptions
from navkit.writers import csv_table, geojson, glb, gpx, kml, litchi, qgc_plan, wpl, wpml


class Format(NamedTuple):
    """One row of the table."""

    suffix: str
    write: Callable[[Any, ExportOptions], bytes]  # of the proved `Mission` if `is_mission`, and else of the `Route`
    is_mission: bool = False
    holds_fences: bool = False
    is_geographic: bool = False  # it needs an origin or a coordinate system
    takes_step: bool = False
    dialect: Dialect | None = None  # of a mission, which tells its autopilot


# By the name that `format=` takes. Of two rows with one suffix, the first is that suffix's default.
FORMATS = {
    "plan": Format(".plan", qgc_plan.write, is_mission=True, holds_fences=True, is_geographic=True, dialect="mavlink"),
    "waypoints": Format(".waypoints", wpl.write, is_mission=True, is_geographic=True, dialect="mavlink"),
    "csv": Format(".csv", csv_table.write, takes_step=True),
    "kmz": Format(".kmz", wpml.write, is_mission=True, is_geographic=True, dialect="wpml"),
    "litchi": Format(".csv", litchi.write, is_mission=True, is_geographic=True, dialect="litchi"),
    "geojson": Format(".geojson", geojson.write, is_geographic=True),
    "glb": Format(".glb", glb.write),
    "gpx": Format(".gpx", gpx.write, is_geographic=True),
    "kml": Format(".kml", kml.write, is_geographic=True),
}


def suffixes(**wanted: bool) -> tuple[str, ...]:
    """Lists the suffixes whose default format has these fields, as in `suffixes(is_mission=True)`."""
    defaults: dict[str, Format] = {}
    for row in FORMATS.values():
        defaults.setdefault(row.suffix, row)
    return tuple(suffix for suffix, row in defaults.items() if wanted.items() <= row._asdict().items())


def find(file: Path, name: str | None, *, is_for_dji: bool = False) -> Format:
    """Returns the format of this name, or else that of the file's suffix."""
    if name is not None:
        return FORMATS[validate.choice(validate.text(name, "format").lower(), "format", FORMATS)]
    if is_for_dji and file.suffix.lower() == FORMATS["litchi"].suffix:
        raise InputError(
            f"{file} would be a track, which no DJI aircraft flies: give {Argument('format', 'litchi')} for a mission, "
            f"or {Argument('format', 'csv')} for the track"
        )
    for row in FORMATS.values():
        if row.suffix == file.suffix.lower():
            return row
    what = file.suffix or "a file without a suffix"
    raise InputError(f"{file}: cannot write {what}: use {', '.join(suffixes())}, or pass format=")
