"""Moving AI voxel maps (.3dmap): the line `voxel X Y Z`, then one blocked cell a line.

`numpy.loadtxt` parses the rows. This module only reads the first line, and checks the cells.
"""

from __future__ import annotations

import reprlib
from pathlib import Path

import numpy as np

from navkit._utils import text
from navkit.errors import InputError
from navkit.geometry import Voxels
from navkit.readers.model import Options


def read(file: Path, options: Options) -> Voxels:
    lines = text.without_comments(text.decode(file.read_bytes())).split("\n")
    numbers = [number for number, line in enumerate(lines, 1) if line and not line.isspace()]
    if not numbers:
        raise InputError("it is empty")
    header, *rows = [lines[number - 1] for number in numbers]
    keyword, *sides = header.split()
    if keyword.lower() != "voxel" or len(sides) != 3:
        raise InputError(f"a voxel map starts with 'voxel X Y Z', not {reprlib.repr(header)}")
    shape = text.integers(sides)
    cells = text.triples(rows, numbers[1:], extra_columns=False)
    bad = (cells < 0) | (cells >= shape) | (cells != np.floor(cells))
    if bad.any():
        row = int(bad.any(axis=1).argmax())
        raise InputError(f"line {numbers[row + 1]}: {rows[row].strip()} is no cell of a {' x '.join(sides)} map")
    return Voxels.from_cells(cells, shape)
