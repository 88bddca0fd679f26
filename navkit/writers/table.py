"""A route as CSV."""

from __future__ import annotations

import csv
import io

import numpy as np

from navkit._checks import Floats
from navkit.errors import InputError
from navkit.motion import Trajectory
from navkit.planning import Route
from navkit.writers.options import Options

MAX_ROWS = 2_000_000
_FORMULA_MARKS = ("=", "+", "-", "@")


def as_csv(route: Route, options: Options) -> bytes:
    """Numbers are written in full, since a rounded corner is no longer proved clear."""
    header, table, points = ["x", "y", "z"], route.points, route.points
    if route.trajectory is not None:
        states = route.trajectory.sample(_times(route.trajectory, options.step))
        header, points = ["time", *header, "vx", "vy", "vz", "ax", "ay", "az", "heading_deg"], states.position
        table = np.column_stack([states.time, points, states.velocity, states.acceleration, states.heading_deg])
    if route.crs is not None or options.origin is not None:
        header += ["lat", "lon", "alt"]
        table = np.hstack([table, options.earth(route, "CSV").to_latlon(points)])
    names = [] if options.name is None else [_as_text(options.name)]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header + ["name"] * len(names))
    writer.writerows(row + names for row in table.tolist())
    return text.getvalue().encode()


def _times(trajectory: Trajectory, step: float) -> Floats:
    if trajectory.duration / step > MAX_ROWS:
        raise InputError(f"{trajectory.duration:g} s at step={step:g} s would be over {MAX_ROWS} rows: raise step")
    regular = np.round(np.arange(0, trajectory.duration, step), 12)
    return np.union1d(regular, [*trajectory.arrivals, trajectory.duration])


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{name}" if name.lstrip().startswith(_FORMULA_MARKS) else name
