"""The report's map: shaded relief, fences, the flights with numbered waypoints, and latitudes and longitudes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np
from scipy.ndimage import gaussian_filter

from navkit._utils.validate import Floats
from navkit.geometry import Cylinder, Prism, Shape, Sphere
from navkit.geometry.fences import KeepIn, NoFly
from navkit.geometry.georeference import Georeference
from navkit.view.canvas import FAULT, SERIES, Canvas
from navkit.view.inputs import ViewInputs
from navkit.view.reporting.drawing import Drawing, round_step, ticks
from navkit.view.reporting.flights import ReportedFlight
from navkit.view.reporting.measures import Measures
from navkit.view.rules import shapes_of
from navkit.volume import Volume

_PIXELS, _TALLEST = 520, 620  # across the relief, and down the map
_MOST_LABELS, _MOST_DOTS = 1500, 4000
_LOW, _HIGH, _WET, _NO_DATA = (203, 213, 196), (250, 244, 230), (150, 200, 235), (255, 255, 255)
_SUN = np.array([-0.5, 0.5, math.sqrt(0.5)])
_HOME = '<rect class="home" x="-8" y="-8" width="16" height="16" rx="3"/><text class="in-home" y="4">H</text>'
RING = '<circle class="ring" r="6"/>'
CROSS = '<path class="cross" d="M-7-7L7 7M-7 7L7-7"/>'


def top_view(
    box: Floats,
    flights: Sequence[ReportedFlight],
    measures: Sequence[Measures | None],
    inputs: ViewInputs,
    earth: Georeference | None,
) -> str:
    """Returns a figure of what is in a box, in true proportions."""
    assert inputs.volume is not None
    middle, sides = box[:, :2].mean(axis=0), np.ptp(box[:, :2], axis=0)
    aspect = float(np.clip(sides[0] / sides[1], 1.2, 2))
    sides = max(sides[0], sides[1] * aspect) * np.array([1, 1 / aspect])
    drawing = Drawing([middle - sides / 2, middle + sides / 2], aspect, _TALLEST * aspect)
    notes = [_draw_relief(drawing, inputs.volume, [each for each in measures if each])]
    notes.append(_draw_graticule(drawing, earth) if earth else _draw_grid(drawing))
    # A mission's own fences are placed on the Earth, and those of an exported one are among its rules.
    fences = [
        fence for each in flights if each.mission and not each.mission.conditions for fence in each.mission.fences
    ]
    fenced = replace(inputs, rules=[*inputs.rules, *fences], crs=earth.crs) if fences and earth else inputs
    notes += _draw_areas(drawing, fenced, box)
    _draw_flights(drawing, flights, measures)
    _draw_scale(drawing)
    names = "Numbers count the waypoints as the ground station does" if flights[0].mission else "Numbers count corners"
    notes.append(f"{names}, and are left out where they would overlap. A ring marks each least clearance.")
    style = f"max-width:{_TALLEST * aspect:.0f}px"
    picture = f'<div class="map" style="{style}">{drawing.markup("Top view")}</div>'
    return f"<figure>{picture}<figcaption>{' '.join(notes)}</figcaption></figure>"


def _draw_relief(drawing: Drawing, volume: Volume, measures: list[Measures]) -> str:
    """Shades the surface from above. A roof that would hide most of the flight is cut away."""
    (low, high), top, note = drawing.box, volume.bounds[1, 2], ""
    if measures and np.concatenate([np.isfinite(each.above) for each in measures]).mean() > 0.5:
        top = min(float(np.median(np.concatenate([each.points[:, 2] for each in measures]))), top)
        note = f", cut at z = {top:.1f} m to show what is under the roof"
    cell = (high[0] - low[0]) / _PIXELS
    x, y = np.arange(low[0] + cell / 2, high[0], cell), np.arange(high[1] - cell / 2, low[1], -cell)
    points = np.stack(np.broadcast_arrays(x, y[:, None], top), axis=-1)
    is_in = (np.clip(points, *volume.bounds) == points)[..., :2].all(axis=-1)
    heights = np.full(is_in.shape, -np.inf)
    if is_in.any():
        heights[is_in] = top - volume.raycast(points[is_in], (0, 0, -1))
    if not (is_known := np.isfinite(heights)).any():
        return "The map has nothing here."
    least, most = heights[is_known].min(), heights[is_known].max()
    levels = np.where(is_known, heights - least, 0)
    ground = np.where(is_known, volume.ground(points) - least, np.nan)
    is_bare = np.abs(levels - ground) <= 2 * volume.voxel_size  # where the ground's own heights avoid voxels' steps
    blur = min(volume.voxel_size / cell, 6)
    weight = np.maximum(gaussian_filter(is_bare * 1.0, blur), 1e-9)
    levels = np.where(is_bare, gaussian_filter(np.where(is_bare, ground, 0), blur) / weight, levels)
    south, east = np.nan_to_num(np.gradient(np.where(is_known, levels, np.nan), cell))
    light = (np.dstack([-east, south, np.ones_like(east)]) @ _SUN) / np.sqrt(1 + east**2 + south**2)
    shares = np.clip(levels / (most - least or 1), 0, 1)[..., None]
    colours = np.add(_LOW, shares * np.subtract(_HIGH, _LOW)) * (0.68 + 0.38 * np.clip(light, 0, 1))[..., None]
    colours[~is_bare] *= 0.62
    colours[~is_known] = _NO_DATA
    for body in volume.water:
        is_wet = (np.clip(points, *body.bounds) == points)[..., :2].all(axis=-1) & (heights < body.level)
        colours[is_wet] *= np.divide(_WET, 235)
    drawing.image(np.clip(colours, 0, 255).astype(np.uint8))
    blank = "" if is_known.all() else " Where it is white, the map has nothing."
    return f"The relief reaches from z = {least:.0f} to {most:.0f} m{note}.{blank}"


def _draw_grid(drawing: Drawing) -> str:
    for axis in range(2):
        for rank, (at, text) in enumerate(ticks(drawing.box[0, axis], drawing.box[1, axis], 6)):
            line = drawing.box.copy()
            line[:, axis] = at
            drawing.path([line], "grid")
            drawing.tick(axis, at, text, "turned" * axis + " roomy" * (rank % 2 and len(text) > 4))
    return "The axes are x and y in metres, since the map has no place on the Earth."


def _draw_graticule(drawing: Drawing, earth: Georeference) -> str:
    """Draws meridians and parallels, each labelled where it meets the bottom edge or the left one."""
    corners = drawing.box[[[0, 0], [1, 0], [1, 1], [0, 1]], [0, 1]]
    degrees = earth.to_latlon(np.column_stack([corners, np.zeros(4)]))[:, 1::-1]
    degrees[:, 0] = np.unwrap(degrees[:, 0], period=360)
    low, high = degrees.min(axis=0), degrees.max(axis=0)
    for axis, letters in enumerate(("EW", "NS")):
        for rank, (at, text) in enumerate(ticks(low[axis], high[axis], 6)):
            places = np.linspace(low, high, 9)
            places[:, axis] = at
            line = earth.to_world(np.column_stack([places[:, ::-1], np.zeros(9)]))[:, :2]
            drawing.path([line], "grid")
            line = line[line[:, 1 - axis].argsort()]
            crossing = float(np.interp(drawing.box[0, 1 - axis], line[:, 1 - axis], line[:, axis]))
            angle = (at + 180) % 360 - 180
            words = f"{abs(angle):.{len(text.partition('.')[2])}f}° {letters[angle < 0]}"
            if 0.06 < drawing.shares((crossing, crossing))[axis] < 0.94:  # clear of the corners
                drawing.tick(axis, crossing, words, "turned" * axis + " roomy" * (rank % 2))
    return "Latitudes and longitudes are in WGS 84."


def _draw_areas(drawing: Drawing, inputs: ViewInputs, box: Floats) -> list[str]:
    canvas, notes = Canvas(np.column_stack([drawing.box, box[:, 2] + (-1e6, 1e6)]), None), []
    for kind, style, note in (
        (NoFly, "no-fly", "No-fly zones are red"),
        (KeepIn, "keep-in", "Keep-in fences are dashed"),
    ):
        rules = [rule for rule in inputs.rules if isinstance(rule, kind)]
        if shapes := [shape for rule in rules for shape in shapes_of(rule, canvas, inputs)]:
            notes.append(f"{note}, whatever their heights.")
            for shape in shapes:
                drawing.path(_rings(shape), style, is_closed=True)
    if outlines := [outline for plan in inputs.plans for outline in plan.outlines]:
        drawing.path(outlines, "area")
        notes.append("The area to survey has a green outline.")
    if missed := [each.points for plan in inputs.plans if plan.outlines for each in plan.missed]:
        points = np.concatenate(missed)
        drawing.dots(points[:: len(points) // _MOST_DOTS + 1], "missed", FAULT)
        notes.append("Red dots are ground that is not covered.")
    return notes


def _rings(shape: Shape) -> list[Floats]:
    if isinstance(shape, Cylinder | Sphere):
        turns = np.linspace(0, math.tau, 64, endpoint=False)
        return [shape.centre[:2] + shape.radius * np.column_stack([np.cos(turns), np.sin(turns)])]
    if isinstance(shape, Prism):
        return [shape.outline, *shape.holes]
    return [shape.bounds[[[0, 0], [1, 0], [1, 1], [0, 1]], [0, 1]]]


def _draw_flights(drawing: Drawing, flights: Sequence[ReportedFlight], measures: Sequence[Measures | None]) -> None:
    coloured = list(zip(flights, measures, cycle(SERIES)))
    for flight, _, colour in coloured:
        if flight.fault and (place := flight.fault[2]) is not None:
            drawing.label(place, "fault", "strong", FAULT, 11)
        if flight.home is not None:
            drawing.label(flight.home, "  ", "", lift=-4)  # keeps numbers off its sign
        if flight.track:
            drawing.path([flight.track.points], "flight dashed" if flight.fault else "flight", colour)
            drawing.dots([mark.point for mark in flight.marks], "waypoints", colour)
    for flight, found, colour in coloured:
        marks = flight.marks[:: len(flights) * len(flight.marks) // _MOST_LABELS + 1]
        for mark in [*marks[:1], *flight.marks[-1:], *marks[1:]]:
            drawing.label(mark.point, str(mark.number), "", colour, 11 if _is_at(mark.point, flight.home) else 6)
        if found and found.nearest:
            drawing.symbol(found.nearest.point, RING)
    for flight in flights:
        if flight.home is not None:
            drawing.symbol(flight.home, _HOME)
        if flight.fault and (place := flight.fault[2]) is not None:
            drawing.symbol(place, CROSS)


def _is_at(point: Floats, home: Floats | None) -> bool:
    return home is not None and math.dist(point[:2], home[:2]) < 1


def _draw_scale(drawing: Drawing) -> None:
    sides = np.ptp(drawing.box, axis=0)
    length, start = round_step(sides[0] / 12), drawing.box[0] + 0.04 * sides[1]
    drawing.path([[start, start + np.array([length, 0])]], "scale")
    drawing.symbol(start, f'<text class="label" y="-6">{length:g} m</text>')
