"""Files of the right size that end in zeros, as a download or a copy leaves them if it reserves its space first.

Zeros that replace less than one triangle or two points cannot be told from geometry at the origin. Nor can a tail of
zeros in a cloud that has such points elsewhere, as a depth camera's has.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navkit.errors import InputError

_BLOCK = 2**16


def cut_off(part: str) -> InputError:
    return InputError(f"it is cut off: it has only zeros where its last {part} belong. Copy or export it again")


def start_of_tail(data: bytes | memoryview) -> int:
    """Finds the offset from which all bytes are zero."""
    for end in range(len(data), 0, -_BLOCK):
        start = max(end - _BLOCK, 0)
        if kept := len(bytes(data[start:end]).rstrip(b"\0")):
            return start + kept
    return 0


def check_points(columns: Sequence[NDArray[Any]]) -> None:
    """Refuses x, y and z whose last points are lost in the zeros that end a file.

    One point may well lie at the origin.
    """
    if len(columns[0]) < 2 or any(column[-2:].any() for column in columns):
        return
    placed = np.flatnonzero(np.any(columns, axis=0))
    # A depth camera writes zeros for each ray that hit nothing, and so has them among its other points too.
    if not len(placed) or placed[-1] + 1 - len(placed) < 2:
        raise cut_off("points")
