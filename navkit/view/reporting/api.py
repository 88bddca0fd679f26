"""`report`, which puts the page together."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from html import escape
from itertools import cycle

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.files import replacing
from navkit._utils.simplify import thin
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import Box, LatLon
from navkit.geometry.georeference import Georeference, georeference
from navkit.planning.arguments import checked_volume
from navkit.rules import Rule
from navkit.rules.rulebook import checked_rules
from navkit.view.api import checked_layers, drawn_layers, page_path
from navkit.view.canvas import FAULT, INK, SERIES, escaped
from navkit.view.inputs import ViewInputs
from navkit.view.reporting.flights import ReportedFlight, gathered
from navkit.view.reporting.measures import Measures, measured
from navkit.view.reporting.page import Page
from navkit.view.reporting.style import SCRIPT, STYLE
from navkit.view.reporting.top_view import top_view
from navkit.volume import Volume
from navkit.volume.building.settings import checked_region

_LEFT_OUT = frozenset({"path", "trajectory", "margin", "forbidden"})  # unless they are asked for
_MARGIN = 0.12  # round the flight, as a share of its longest side


def report(
    volume: Volume,
    flight: object,
    path: str | os.PathLike[str],
    *,
    rules: Rule | Iterable[Rule] = (),
    origin: LatLon | None = None,
    title: str | None = None,
    layers: str | Iterable[str] | None = None,
    region: Box | ArrayLike | Sequence[LatLon] | None = None,
) -> None:
    """Writes a flight report: one HTML page that opens offline and prints.

    It begins with the verdict, which is green only for missions that are proved clear. Then come the figures, a top
    view, the 3D view, the autopilot's settings, the coverage, each flight's profile, and the waypoints.

    Args:
        volume: The map. Each mission is checked in it.
        flight: A `Route`, a `CoveragePlan`, `Sorties`, a `Mission` or its file, a mission's `Check`, or a list of
            those, such as `[plan, missions]`. Missions take the place of routes, and a plan or a `Coverage` adds what
            is covered. A mission from `export` is checked as it was exported, and any other with the defaults of
            `check`: for other settings, give the `Check` itself. The keys of a dict name its missions. Whatever
            else `show` takes is drawn in the 3D view.
        path: The .html file. If writing fails, an earlier file stays whole.
        rules: To check and to draw, besides those that the flight was planned with. A `Check` is not made again.
        origin: The place of (0, 0, 0), in a volume without a coordinate system. By default that of the missions.
        title: The page's heading.
        layers: Those of the 3D view, as for `show`. The flights are always drawn.
        region: The part that the 3D view shows, as for `show`. By default it is framed on the flight.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (60, 20, 0)), voxel_size=1, headroom=30)
        >>> route = nk.plan(volume, (10, 10, 0), (50, 10, 12), nk.Hover())
        >>> mission = nk.export(route, "yard.plan", nk.LatLon(47.5, 8.5, 400))
        >>> nk.report(volume, mission, "yard.html")
        >>> from pathlib import Path
        >>> "The mission is proved clear" in Path("yard.html").read_text("utf-8")
        True
    """
    volume, file = checked_volume(volume), page_path(path)
    title = "Flight report" if title is None else validate.text(title, "title")
    chosen, part = None if layers is None else checked_layers(layers), region is not None and checked_region(region)
    flights, inputs = gathered(volume, flight, checked_rules(rules), origin)
    if not flights:
        cause = "".join(f": {each.message}" for each in inputs.failed_sorties)
        raise InputError(f"a report needs a route, a plan, sorties, a mission or a mission's Check{cause}")
    measures = [measured(volume, each) for each in flights]
    page = Page(volume, flights, measures, inputs, _earth(volume, flights, origin))
    box = _frame(volume, flights, measures, inputs)
    sections = [
        page.banner(),
        f"<h1>{escape(title)}</h1>",
        page.figures(),
        page.table(),
        f'<section class="whole"><h2>Top view</h2>{page.key()}',
        top_view(box, flights, measures, inputs, page.earth),
        "</section>",
        _space_view(inputs.box(part) if part else box, flights, measures, inputs, chosen),
        page.settings(),
        page.coverage(),
        page.profiles(),
        page.waypoints(),
        page.footer(),
    ]
    with replacing(file) as draft:
        draft.write_text(_document(f"{page.verdict[1]}. {title}", sections), "utf-8", "replace")


def _document(title: str, sections: Iterable[str]) -> str:
    from plotly.offline import get_plotlyjs

    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">'
    head += f'<title>{escape(title)}</title><link rel="icon" href="data:,"><style>{STYLE}</style>'
    scripts = f"<script>{get_plotlyjs()}</script><script>{SCRIPT}</script>"
    return f'<!doctype html><html lang="en"><head>{head}</head><body>{"".join(sections)}{scripts}</body></html>'


def _earth(volume: Volume, flights: list[ReportedFlight], origin: LatLon | None) -> Georeference | None:
    if volume.crs is not None or origin is not None:
        return georeference(volume.crs, origin, "a report")
    return next((each.flown.site.earth for each in flights if each.flown), None)


def _frame(
    volume: Volume, flights: list[ReportedFlight], measures: list[Measures | None], inputs: ViewInputs
) -> Floats:
    """Returns the box round the flights and their task, down to the ground under them."""
    parts = [inputs.marks, *(each.track.points for each in flights if each.track)]
    parts += [np.array([each.fault[2]]) for each in flights if each.fault and each.fault[2] is not None]
    parts += [each.home[None] for each in flights if each.home is not None]
    for found in filter(None, measures):
        parts += [np.column_stack([found.points[:, :2], z])[np.isfinite(z)] for z in (found.below, found.ground)]
    points = inputs.clamped(np.concatenate(parts))[0]
    if not len(points := points[np.isfinite(points).all(axis=1)]):
        return volume.bounds
    box = np.array([points.min(axis=0), points.max(axis=0)])
    margin = max(_MARGIN * np.ptp(box, axis=0).max(), 8 * volume.voxel_size)
    box += margin * np.array([[-1, -1, -0.1], [1, 1, 0.25]])
    ground = volume.ground(np.stack(np.meshgrid(*np.linspace(box[0, :2], box[1, :2], 30).T), axis=-1))
    box[:, 2] = np.nanmin([box[0, 2], *ground.ravel()]), np.nanmax([box[1, 2], *ground.ravel()])
    return box


def _space_view(
    box: Floats,
    flights: list[ReportedFlight],
    measures: list[Measures | None],
    inputs: ViewInputs,
    chosen: set[str] | None,
) -> str:
    inputs.flights = [[(each.name, each.track.points)] for each in flights if each.track]  # what must not be hidden
    canvas = drawn_layers(box, None, inputs, chosen, _LEFT_OUT)
    for flight, colour in zip(flights, cycle(SERIES)):
        if flight.track:
            points, name = flight.track.points, escaped(flight.name)
            canvas.begin(name)
            width = 3 if inputs.inspected else 6  # or it would hide its target
            canvas.lines(
                points[thin(points, {0, len(points) - 1}, tolerance=canvas.size / 5000)[0]][None], colour, width
            )
            labels = [f"{name}: {mark.kind} {mark.number}" for mark in flight.marks]
            canvas.marks([mark.point for mark in flight.marks], colour, 2.5, hovertext=labels, hoverinfo="text")
    marks = {
        "home": ([each.home for each in flights if each.home is not None], INK, "square"),
        "least clearance": ([each.nearest.point for each in measures if each and each.nearest], INK, "circle-open"),
        "fault": ([each.fault[2] for each in flights if each.fault and each.fault[2] is not None], FAULT, "diamond"),
    }
    for name, (places, colour, symbol) in marks.items():
        if places:
            canvas.begin(name)
            canvas.marks(inputs.clamped(np.array(places))[0], colour, 7, symbol, hoverinfo="name")
    notes, canvas.notes = canvas.notes, []
    figure = canvas.figure("").update_layout(margin_t=0, legend={"orientation": "h", "y": 1, "yanchor": "top", "x": 0})
    figure.update_layout(legend={"bgcolor": "rgba(255,255,255,0.7)", "font_size": 11}, modebar_orientation="v")
    data = figure.to_json().replace("<", "\\u003c")
    hint = '<span class="on-screen">Drag to turn the view, and click the legend to switch a layer.</span>'
    return (
        '<section class="whole"><h2>3D view</h2><figure><div id="space"></div><img id="still" alt="The 3D view">'
        f"<figcaption>{hint} {escape(' '.join(notes))}</figcaption></figure></section>"
        f'<script type="application/json" id="figure">{data}</script>'
    )
