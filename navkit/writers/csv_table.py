"""A route as CSV."""

from __future__ import annotations

import csv
import io

import numpy as np

from navkit.missions.options import ExportOptions
from navkit.planning import Route

_FORMULA_MARKS = ("=", "+", "-", "@")


def write(route: Route, options: ExportOptions) -> bytes:
    """Numbers are written in full, since a rounded corner is no longer proved clear."""
    header, table, points = ["x", "y", "z"], route.points, route.points
    if route.trajectory is not None:
        columns = route.trajectory.to_table(options.step)
        header, table = list(columns), np.column_stack(list(columns.values()))
        points = table[:, 1:4]
    if route.crs is not None or options.origin is not None:
        header += ["lat", "lon", "alt"]
        table = np.hstack([table, options.earth(route, "CSV").unconverted.to_latlon(points)])
    names = [] if options.name is None else [_as_text(options.name)]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header + ["name"] * len(names))
    writer.writerows(row.tolist() + names for row in table)
    return text.getvalue().encode()


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{name}" if name.lstrip().startswith(_FORMULA_MARKS) else name
