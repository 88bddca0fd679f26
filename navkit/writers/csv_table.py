"""A route as CSV."""

from __future__ import annotations

import csv
import io

import numpy as np

from navkit.missions.options import ExportOptions
from navkit.planning import Route

_FORMULA_MARKS = ("=", "+", "-", "@")


def write(route: Route, options: ExportOptions) -> bytes:
    """Writes a row for each corner, or for each step of a trajectory.

    Numbers are written in full, since a rounded corner is no longer proved clear.
    """
    header, table, points = ["x", "y", "z"], route.points, route.points
    if route.trajectory is not None:
        columns = route.trajectory.to_table(options.step)
        header, table = list(columns), np.column_stack(list(columns.values()))
        points = table[:, 1:4]
    if route.crs is not None or options.origin is not None:
        header += ["lat", "lon", "alt"]
        table = np.hstack([table, options.earth(route, "CSV").unconverted.to_latlon(points)])
    names = []
    if options.name is not None:
        header.append("name")
        is_formula = options.name.lstrip().startswith(_FORMULA_MARKS)  # a spreadsheet would run it
        names.append(f"'{options.name}" if is_formula else options.name)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(row.tolist() + names for row in table)
    return text.getvalue().encode()
