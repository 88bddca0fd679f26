"""The layers that show a survey: its area, its photos and the ground that it misses."""

from __future__ import annotations

import numpy as np

from navkit._utils.validate import Floats
from navkit.surveying.result import BEYOND_ANY_FLIGHT, CoveragePlan
from navkit.view.canvas import FAULT, Canvas
from navkit.view.inputs import ViewInputs
from navkit.volume import Volume

_MOST_MARKS = 20_000  # of one trace
_AREA, _PHOTO, _EXCUSED = "#047857", "#0891b2", "#d97706"


def draw_areas(canvas: Canvas, inputs: ViewInputs) -> None:
    for plan in inputs.plans:
        for outline in plan.outlines:
            canvas.lines(_lifted(outline, plan, inputs.volume)[None], _AREA, 6)


def draw_photos(canvas: Canvas, inputs: ViewInputs) -> None:
    for photos in filter(None, (plan.photos for plan in inputs.plans)):
        facts = np.column_stack([np.arange(len(photos)), photos.heading_deg, photos.pitch_deg])
        text = "photo %{customdata[0]}: heading %{customdata[1]:.0f}°, pitch %{customdata[2]:.0f}°"
        canvas.marks(_thinned(photos.position), _PHOTO, 3, customdata=_thinned(facts), hovertemplate=text)


def draw_missed(canvas: Canvas, inputs: ViewInputs) -> None:
    """Draws what no flight can cover in amber, and the rest in red."""
    for plan in inputs.plans:
        for reason, _, points in plan.missed:
            colour = _EXCUSED if reason in BEYOND_ANY_FLIGHT else FAULT
            canvas.marks(_lifted(_thinned(points), plan, inputs.volume), colour, 2, "square", hovertemplate=reason)


def _thinned(rows: Floats) -> Floats:
    return rows[:: len(rows) // _MOST_MARKS + 1]


def _lifted(points: Floats, plan: CoveragePlan, volume: Volume | None) -> Floats:
    """Raises points of the ground out of its voxels, and onto what covers them from the flight."""
    if volume is None:
        return points
    above = np.column_stack([points[:, :2], np.full(len(points), plan.route.points[:, 2].max(initial=-np.inf))])
    above = np.clip(above, *volume.bounds)
    drops = volume.raycast(above, (0, 0, -1))
    tops = np.fmax(points[:, 2], np.where(drops > 0, above[:, 2] - drops, np.nan))
    return np.column_stack([points[:, :2], tops + 2 * volume.voxel_size])
