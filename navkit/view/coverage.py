"""The layers that show a survey or an inspection: its area, its cameras, and what it sees and misses."""

from __future__ import annotations

from itertools import cycle

import numpy as np

from navkit._utils.validate import Floats
from navkit.inspection.measure import video_of
from navkit.planning.route import with_any_battery
from navkit.surveying.measure import percent
from navkit.surveying.photos import axes_of
from navkit.surveying.result import BEYOND_ANY_FLIGHT, CoveragePlan
from navkit.view.canvas import FAULT, Canvas
from navkit.view.inputs import ViewInputs
from navkit.volume import Volume

_MOST_MARKS = 20_000  # of one trace
_AREA, _PHOTO, _EXCUSED = "#047857", "#0891b2", "#d97706"
_SEEN, _BY_REASON = "#16a34a", (FAULT, _EXCUSED, "#7c3aed", "#db2777")
_MOST_CAMERAS, _OF_VIDEO = 1500, 200
_FRUSTUM, _NEAR_SLICE = 1 / 90, 1 / 200  # of the picture's size
_CORNERS = np.array([(0, 0, 0), (1, -1, 1), (1, 1, 1), (1, 1, -1), (1, -1, -1)])  # ahead, to the right and up
_ROUND_THE_FRAME = _CORNERS[[0, 1, 2, 0, 3, 4, 0, 1, 4, 3, 2]]


def draw_areas(canvas: Canvas, inputs: ViewInputs) -> None:
    for plan in inputs.plans:
        for outline in plan.outlines:
            canvas.lines(_lifted(outline, plan, inputs.volume)[None], _AREA, 6)


def draw_photos(canvas: Canvas, inputs: ViewInputs) -> None:
    for photos in filter(None, (plan.photos for plan in inputs.plans)):
        facts = np.column_stack([np.arange(len(photos)), photos.heading_deg, photos.pitch_deg])
        text = "photo %{customdata[0]}: heading %{customdata[1]:.0f}°, pitch %{customdata[2]:.0f}°"
        canvas.marks(_thinned(photos.position), _PHOTO, 3, customdata=_thinned(facts), hovertemplate=text)


def draw_cameras(canvas: Canvas, inputs: ViewInputs) -> None:
    """Draws an inspection's frames as small pyramids, and some of those of a video."""
    for found in inputs.inspected:
        poses, camera = found.photos, found.camera_model
        if isinstance(found, CoveragePlan) and not poses and (route := with_any_battery(found.route)).trajectory:
            poses = video_of(route, camera) if camera else poses
        if poses and camera:
            most = _MOST_CAMERAS if len(poses) <= _MOST_CAMERAS else _OF_VIDEO
            sides = np.append(1, camera.footprint(1 / 2)) * _FRUSTUM * canvas.size
            paths = poses.position[:, None] + _ROUND_THE_FRAME * sides @ axes_of(poses)
            canvas.lines(_thinned(paths, most), _PHOTO, 1.5)
            if len(poses) > most:
                canvas.add_note("some", f"Of {len(poses):,} poses of the camera, some are drawn.")


def draw_seen(canvas: Canvas, inputs: ViewInputs) -> None:
    for found in inputs.inspected:
        _draw_surface(canvas, found.seen, _SEEN, 1.5, f"seen: {percent(found.coverage)}")


def _draw_surface(canvas: Canvas, points: Floats, colour: str, size: float, name: str) -> None:
    """Draws samples under a name of their own. A slice has those that are near it."""
    boxes = points[:, None] + canvas.size * _NEAR_SLICE * np.array([[-1], [1]])
    if len(points := _thinned(points[canvas.in_view(boxes)])):
        canvas.marks(points, colour, size, name=name, showlegend=True, hoverinfo="name")


def draw_missed(canvas: Canvas, inputs: ViewInputs) -> None:
    """Gives each of an inspection's reasons a colour. For a survey, what no flight can cover is amber, the rest red."""
    for found in inputs.inspected:
        for (reason, share, points), colour in zip(found.missed, cycle(_BY_REASON)):
            _draw_surface(canvas, points, colour, 2.5, f"{reason}: {percent(share)}")
    for plan in (plan for plan in inputs.plans if plan.outlines):
        for reason, _, points in plan.missed:
            colour = _EXCUSED if reason in BEYOND_ANY_FLIGHT else FAULT
            canvas.marks(_lifted(_thinned(points), plan, inputs.volume), colour, 2, "square", hovertemplate=reason)


def _thinned(rows: Floats, most: int = _MOST_MARKS) -> Floats:
    return rows[:: (len(rows) - 1) // most + 1 or 1]


def _lifted(points: Floats, plan: CoveragePlan, volume: Volume | None) -> Floats:
    """Raises points of the ground out of its voxels, and onto what covers them from the flight."""
    if volume is None:
        return points
    above = np.column_stack([points[:, :2], np.full(len(points), plan.route.points[:, 2].max(initial=-np.inf))])
    above = np.clip(above, *volume.bounds)
    drops = volume.raycast(above, (0, 0, -1))
    tops = np.fmax(points[:, 2], np.where(drops > 0, above[:, 2] - drops, np.nan))
    return np.column_stack([points[:, :2], tops + 2 * volume.voxel_size])
