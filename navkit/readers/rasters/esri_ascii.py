"""Esri ASCII grids. GDAL would read a word that is no number as 0, and overlook a wrong count of columns."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from navkit._utils.files import within
from navkit._utils.messages import Argument
from navkit._utils.text import decode, floats, floats_in, lines, preview, without_comments
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.readers.model import Header, Options
from navkit.readers.rasters.bands import Band, Piece, header_for
from navkit.readers.rasters.gdal import opened_raster, workspace
from navkit.readers.rasters.terrain import Grid, check_size, sidecar_of, with_crs

_KEYS = ("ncols", "nrows", "xllcorner", "yllcorner", "xllcenter", "yllcenter", "cellsize", "dx", "dy", "nodata")
_HEADER_LINE = re.compile(r"""^[ \t",;]*(ncols|nrows|[xy]llc[a-z]+|cellsize)[ \t",;]+[-+.\d]""", re.I | re.M)


def recognises(data: bytes) -> bool:
    """Any line of the header will do, so that a damaged grid is not taken for points."""
    text = preview(data)
    return "\0" not in text and _HEADER_LINE.search(text.replace("\r", "\n")) is not None


def header(file: Path, options: Options) -> Header | None:
    """Lets tiles be passed over. One that the bounds touch is read whole."""
    with file.open("rb") as stream:
        text = without_comments(preview(stream.read(2**16)).replace("\r", "\n"))
    if "," in text:  # what commas mean depends on all of them
        return None
    try:
        shape, transform, *_ = _layout(without_commas(text))
    except InputError:  # `read` names the line
        return None
    grid = placed(Grid(np.empty((0, 0)), transform), "\n", file, options)
    return header_for(grid, shape, partial(opened_band, file, options))


@contextmanager
def opened_band(file: Path, options: Options) -> Iterator[Band]:
    grid = read(file, options)

    def pieces(rows: range, columns: range) -> list[Piece]:
        return [Piece(rows.start, columns.start, grid.values[rows.start : rows.stop, columns.start : columns.stop])]

    yield Band(grid, grid.values.shape, pieces)


def read(file: Path, options: Options) -> Grid:
    """Reads esri's text: lines of a keyword and a number, then the rows from north to south, wrapped in any way."""
    text = without_commas(without_comments(decode(file.read_bytes())))
    (rows, columns), transform, no_data, number, start = _layout(text)
    values = values_in(text[start:], number)
    if len(values) != columns * rows:
        cause = "it is cut off, or damaged" if len(values) < columns * rows else "its header does not fit its rows"
        last = text.rstrip().count("\n") + 1
        raise InputError(f"it has {len(values):,} values by line {last}, not {columns} x {rows}: {cause}")
    widths = (len(line.split()) for _, at, line in lines(text) if at >= start)
    if columns % rows and all(width in (0, rows) for width in widths):
        raise InputError(f"it has {columns} lines of {rows} values: 'ncols' and 'nrows' are swapped")
    values[values == no_data] = np.nan
    return placed(Grid(values.reshape(rows, columns), transform), text, file, options)


def _layout(text: str) -> tuple[tuple[int, int], tuple[float, ...], float, int, int]:
    """Returns the shape, the transform, the value for no data, and the line and the index at which the values start."""
    header: dict[str, float] = {}
    for number, start, line in lines(text + "\n"):  # noqa: B007
        if not line.strip():
            continue
        key, *words = line.lower().split()
        key = key.removesuffix("_value").replace("centre", "center")
        if key in _KEYS:
            if len(words) != 1 or key in header:
                raise InputError(f"line {number}: '{key}' must be given once, with one number")
            header[key] = float(_numbers(number, words)[0])
        elif header or re.match(r"[-+.\d]", key):
            break  # titles may stand above the header
    if not all(header.get(key, 0) >= 1 and header[key].is_integer() for key in ("ncols", "nrows")):
        raise InputError("it is no Esri ASCII grid: that starts with 'ncols' and 'nrows', each a whole number above 0")
    columns, rows = int(header["ncols"]), int(header["nrows"])
    check_size(columns, rows)
    dx, dy = (header.get(key, header.get("cellsize", 0.0)) for key in ("dx", "dy"))
    if not (0 < dx < np.inf and 0 < dy < np.inf):
        raise InputError("its header needs a 'cellsize' above 0")
    west = header.get("xllcorner", header.get("xllcenter", np.nan) - dx / 2)
    south = header.get("yllcorner", header.get("yllcenter", np.nan) - dy / 2)
    if not np.isfinite([west, south]).all():
        raise InputError("its header needs 'xllcorner' and 'yllcorner', or 'xllcenter' and 'yllcenter'")
    return (rows, columns), (dx, 0.0, west, 0.0, -dy, south + rows * dy), header.get("nodata", np.nan), number, start


def values_in(text: str, first_line: int) -> Floats:
    """Parses all the words of a text as numbers, and names the line of one that is none."""
    try:
        return floats_in(text)
    except InputError:
        for number, line in enumerate(text.split("\n"), first_line):
            _numbers(number, line.split())
        raise


def placed(grid: Grid, text: str, file: Path, options: Options) -> Grid:
    """Gives a grid the system of the .prj beside it, and refuses it if its text seems to end too soon."""
    if not text[-1].isspace() and _ends_short(text[text.rfind("\n") + 1 :].split(), grid.values.ravel()):
        last = grid.values[-1, -1]
        raise InputError(f"it seems cut off inside its last number, {last:g}: if it is whole, add a final line end")
    projection = sidecar_of(file, file.stem, ".prj") if options.crs is None else None
    return grid if projection is None else _with_projection(grid, projection)


def without_commas(text: str) -> str:
    """Puts spaces between numbers and points within them, whichever way a spreadsheet or a locale wrote them."""
    text = text.replace(";", " ").replace('"', " ")
    if "," not in text:
        return text
    if re.search(r"\.\d|,\d+,|(?i:ncols)\s*,", text) or not re.search(r"\d,\d", text):
        return text.replace(",", " ")  # if they marked thousands, the count of values is wrong
    if not re.search(r"\d,(?!\d{3}(?!\d))\d|(?<!\d)(0|\d{4,}),\d", text):
        raise InputError("its commas may mark decimals or thousands: write decimals with a point, and no commas")
    return text.replace(",", ".")


def _ends_short(last_words: list[str], values: Floats) -> bool:
    """Tells whether the last number seems to have lost digits: it is shorter and far smaller than the rest."""
    others = np.abs(values[:-1])
    is_small = abs(values[-1]) < others.min(where=~np.isnan(others), initial=np.inf) / 2
    return bool(is_small and len(last_words) > 1 and len(last_words[-1]) < len(last_words[-2]))


def _numbers(line_number: int, words: list[str]) -> Floats:
    with within(f"line {line_number}"):
        return floats(words)


def _with_projection(grid: Grid, projection: Path) -> Grid:
    """Adds the system of a .prj file.

    GDAL knows Esri's older, keyword form of .prj too, but only beside a grid: so it is shown one of one cell.
    """
    text = decode(projection.read_bytes()).strip()
    with workspace() as folder:
        (folder / "cell.prj").write_text(text, encoding="utf-8")
        (folder / "cell.asc").write_text("ncols 1\nnrows 1\nxllcorner 5\nyllcorner 5\ncellsize 1\n0\n")
        with opened_raster(str(folder / "cell.asc"), ("AAIGrid",)) as dataset:
            if not dataset.crs:
                raise InputError(f"{projection.name} holds no known coordinate system: pass {Argument('crs')}")
            grid = with_crs(grid, dataset.crs)
    height_unit = re.search(r"^zunits\s+(meters|feet)", text, re.I | re.M)
    return grid._replace(unit=height_unit[1]) if height_unit else grid
