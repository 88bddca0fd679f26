"""Lengths and points along a polyline."""

from __future__ import annotations

import numpy as np

from navkit._utils.validate import Floats


def distances_along(points: Floats) -> Floats:
    """Returns the length up to each point."""
    return np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())


def level_distances_along(points: Floats) -> Floats:
    """Returns the same in plan view."""
    return np.append(0, np.hypot(*np.diff(points[:, :2], axis=0).T).cumsum())


def interpolated(marks: Floats, along: Floats, rows: Floats) -> Floats:
    """Returns the rows at `marks`, linear between the rising lengths or times `along` at which they are given."""
    return np.column_stack([np.interp(marks, along, column) for column in rows.T])
