"""The report's profile: a flight with its error between the ground and what is overhead, and its clearance."""

from __future__ import annotations

import numpy as np

from navkit._utils.validate import Floats
from navkit.view.canvas import FAULT
from navkit.view.reporting.drawing import Drawing, ticks
from navkit.view.reporting.flights import ReportedFlight
from navkit.view.reporting.measures import Measures
from navkit.view.reporting.top_view import CROSS, RING

_MOST_LABELS = 300


def side_view(flight: ReportedFlight, found: Measures, colour: str) -> str:
    """Returns the two panels of a flight's profile, and their key."""
    length = max(float(found.distances[-1]), 1.0)
    panels = [("z (m)", "heights", _heights(flight, found, colour, length))]
    if found.nearest:
        panels.append(("clearance (m)", "clearances", _clearances(flight, found, colour, length)))
    for at, text in ticks(0, length, 7):
        panels[-1][2].tick(0, at, text)
    drawn = "".join(
        f'<div class="axis">{name}</div><div class="panel {style}">{drawing.markup(name)}</div>'
        for name, style, drawing in panels
    )
    floor = "seabed" if flight.is_underwater else "ground"
    entries = [
        ("flight", "modelled flight" if flight.flown else "planned route", True),
        ("error", "error of flight and position", flight.flown),
        ("ground", floor, np.isfinite(found.ground).any()),
        ("below", "top of the voxels below", np.isfinite(found.below).any()),
        ("above", "overhead", np.isfinite(found.above).any()),
        ("water", "water level", np.isfinite(found.water).any()),
        ("needed", "clearance needed" if flight.flown else "radius and spare", found.nearest),
    ]
    key = "".join(f'<span><i class="{style}"></i>{text}</span>' for style, text, is_drawn in entries if is_drawn)
    return (
        f'<figure style="--flight:{colour}">{drawn}<div class="axis along">distance flown (m)</div>'
        f'<figcaption class="key">{key}</figcaption></figure>'
    )


def _panel(length: float, low: float, high: float, aspect: float, count: int) -> Drawing:
    drawing = Drawing([(0, low), (length, high)], aspect)
    for at, text in ticks(low, high, count):
        drawing.path([[(0, at), (length, at)]], "grid")
        drawing.tick(1, at, text)
    drawing.path(([(at, low), (at, high)] for at, _ in ticks(0, length, 7)), "grid")
    return drawing


def _heights(flight: ReportedFlight, found: Measures, colour: str, length: float) -> Drawing:
    x, z = found.distances, found.points[:, 2]
    levels = np.concatenate([z - found.error, z + found.error, found.ground, found.below, found.above, found.water])
    low, high = float(np.nanmin(levels)), float(np.nanmax(levels))
    room = max(high - low, 5) / 10
    drawing = _panel(length, low - room, high + room, 4.2, 6)
    drawing.band(x, low - room, found.below, "below")
    drawing.band(x, low - room, found.ground, "ground")
    drawing.band(x, found.above, high + room, "above")
    drawing.path([np.column_stack([x, found.water])], "water")
    if flight.flown:
        drawing.band(x, z - found.error, z + found.error, "error", colour)
    drawing.path([np.column_stack([x, z])], "flight", colour)
    assert flight.track is not None
    corners, points = flight.track.distances, flight.track.points

    def place_at(row: int) -> Floats:
        return np.array([corners[row], points[row, 2]])

    if flight.fault and (fault := flight.fault[2]) is not None:
        gaps = np.linalg.norm(points - fault, axis=1)
        if flight.flown or gaps.min() < room:
            drawing.symbol(place_at(int(gaps.argmin())), CROSS)
            drawing.label(place_at(int(gaps.argmin())), "fault", "strong", FAULT, 11)
    if flight.flown:
        ends = dict(zip(flight.flown.flight.items.tolist(), range(len(points)), strict=True))
        marks = [mark for mark in flight.marks if mark.item in ends]
        for mark in marks[:: len(marks) // _MOST_LABELS + 1]:
            drawing.label(place_at(ends[mark.item]), str(mark.number), "", colour, 9)
    if found.nearest:
        drawing.symbol((found.nearest.distance, found.nearest.point[2]), RING)
    return drawing


def _clearances(flight: ReportedFlight, found: Measures, colour: str, length: float) -> Drawing:
    assert found.nearest is not None
    needed = np.where(found.is_aloft, flight.radius + found.error + getattr(flight.route, "spare", 0), np.nan)
    usual = np.percentile(found.clearance[np.isfinite(found.clearance)], 90)
    drawing = _panel(length, 0, max(1.25 * max(usual, np.nanmax(needed)), 1), 9, 4)
    at = int(found.distances.searchsorted(found.nearest.distance))
    curve = np.insert(np.column_stack([found.distances, found.clearance]), at, (found.nearest[2], found.nearest[0]), 0)
    drawing.path([np.column_stack([found.distances, needed])], "needed")
    drawing.path([curve], "flight", colour)
    drawing.symbol(curve[at], RING)
    return drawing
