"""binvox: a text header, then pairs of bytes, a value and how many cells in a row have it.

trimesh does not serve: it takes a cell's edge as scale / (dim - 1), where OctoMap's converter has scale / dim.
"""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np

from navkit._utils import text
from navkit._utils.files import within
from navkit._utils.messages import Argument
from navkit._utils.validate import Floats, Ints
from navkit.errors import InputError
from navkit.geometry import Voxels
from navkit.readers.model import Options

_FIELDS = {"dim": 3, "translate": 3, "scale": 1}  # and how many numbers each has


def read(file: Path, options: Options) -> Voxels:
    """Reads the grid in the coordinates of the model that it was made from. Any value but zero blocks its cell.

    Cells run along y first, then z, then x, and `dim` gives the sides in the order x, z, y. `translate` is the low
    corner, and `scale` the length of the longest side. Without a scale a cell is one of the `units` given. The
    runs must fill the grid exactly. binvox records neither units nor an up axis.
    """
    data = file.read_bytes()
    fields, start = _header(data)
    if "dim" not in fields or not all(side >= 1 and side.is_integer() for side in fields["dim"].tolist()):
        raise InputError("its header needs a line 'dim' with three whole numbers above 0")
    dim = [int(side) for side in fields["dim"]]
    if "scale" not in fields and options.units is None:
        raise InputError(f"it has no scale: pass {Argument('units')}, the metres in one cell")
    scale = float(fields["scale"][0]) if "scale" in fields else max(dim)
    if scale <= 0:
        raise InputError(f"its 'scale' must be above 0, not {scale:g}")

    values, counts = np.frombuffer(data, np.uint8, (len(data) - start) // 2 * 2, start).reshape(-1, 2).T
    edges = np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
    total = math.prod(dim)
    if int(edges[-1]) < total:
        raise InputError(f"it is cut off at byte {len(data)}, after {edges[-1]} of the {total} cells that 'dim' states")
    used = int(np.searchsorted(edges, total))
    if edges[used] != total or data[start + 2 * used :].strip(b"\r\n\0"):
        raise InputError(f"its runs go on past the {total} cells that 'dim' states, at byte {start + 2 * used}")
    runs = edges[np.flatnonzero(np.diff(values[:used] != 0, prepend=False, append=False))]
    boxes = _boxes(runs[0::2], runs[1::2], dim)[:, [0, 2, 1, 3, 5, 4]]
    return Voxels.from_boxes(boxes, (dim[0], dim[2], dim[1]), fields.get("translate", np.zeros(3)), scale / max(dim))


def _header(data: bytes) -> tuple[dict[str, Floats], int]:
    """Reads the numbers after each keyword, and the offset of the runs."""
    if not data[:64].lstrip().lower().startswith(b"#binvox"):
        raise InputError("it is no binvox file: it does not start with '#binvox'")
    fields: dict[str, Floats] = {}
    lines, start = text.binary_header(data)
    for number, (key, *words) in enumerate(lines, 1):
        if key in _FIELDS:
            with within(f"line {number}"):
                fields[key] = text.floats(words)
                if len(words) != _FIELDS[key] or not np.isfinite(fields[key]).all():
                    raise InputError(f"'{key}' takes {_FIELDS[key]} finite number(s)")
    return fields, start


def _boxes(starts: Ints, stops: Ints, dim: list[int]) -> Ints:
    """Covers each run with up to five boxes: part of a row, whole rows, whole slices, whole rows, part of a row."""
    row, sheet = dim[2], dim[1] * dim[2]
    row_start = np.minimum(-(-starts // row) * row, stops)
    row_stop = np.maximum(stops // row * row, row_start)
    sheet_start = np.minimum(-(-row_start // sheet) * sheet, row_stop)
    sheet_stop = np.maximum(row_stop // sheet * sheet, sheet_start)
    cuts = np.array([starts, row_start, sheet_start, sheet_stop, row_stop, stops])
    is_used = cuts[:-1] < cuts[1:]
    first, last = (np.column_stack(np.unravel_index(ends[is_used], dim)) for ends in (cuts[:-1], cuts[1:] - 1))
    return np.hstack([first, last + 1])
