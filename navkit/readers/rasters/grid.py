"""A raster as its file has it, before units and gaps are settled."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, NamedTuple

from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry.terrain import MAX_CELLS
from navkit.readers.units import METRES

_CROP = "cut out the part that you need, as with `gdal_translate -projwin`"
_OTHER_UNITS = dict.fromkeys(("us survey f", "foot us", "us ft"), METRES["ftus"])
_OTHER_UNITS |= {"international f": METRES["ft"], "fathom": 1.8288, "decimet": 0.1, "dm": 0.1}


class Grid(NamedTuple):
    """A band as its file has it."""

    values: Floats  # [row, column], NaN where the file declares no data
    transform: tuple[float, ...]
    crs: object = None
    scale: float = 1.0
    offset: float = 0.0
    unit: str = ""
    name: str = ""
    positive: str = ""  # "up" or "down", where the file says
    axis_unit: str = ""  # of x and y, where there is no crs to tell
    stored_as: str = "float64"


def check_size(columns: int, rows: int) -> None:
    if columns * rows > MAX_CELLS:
        raise InputError(f"it declares {columns:,} x {rows:,} cells, and the limit is {MAX_CELLS:,}: {_CROP}")


def sidecar_of(path: Path, name: str, ending: str) -> Path | None:
    options = (path.with_name(name + form) for form in (ending, ending.upper()))
    return next((option for option in options if option.is_file()), None)


def with_crs(grid: Grid, crs: Any) -> Grid:
    if not crs:
        return grid
    if crs.is_projected or crs.is_geographic:
        return grid._replace(crs=crs.to_wkt(version="WKT2_2019"))
    name = crs.units_factor[0]  # a site's own grid, which has a unit but no place on Earth
    return grid._replace(axis_unit=name, unit=grid.unit or name) if metres_in(name) else grid


def metres_in(unit: str) -> float | None:
    """From free text, such as "meters above sea level" or "US survey foot"."""
    words = re.findall(r"[^\s_()-]+", unit.lower())
    for start, metres in _OTHER_UNITS.items():
        if " ".join(words).startswith(start):
            return metres
    return METRES.get(words[0]) if words and not re.search(r"/|-\d", unit) else None  # "m s-1" is no length
