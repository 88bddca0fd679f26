"""A picture of whatever navkit works with."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.files import check_folder, replacing
from navkit.errors import InputError
from navkit.geometry import Box
from navkit.geometry.places import LatLon
from navkit.view import routes
from navkit.view.canvas import Canvas, Cut
from navkit.view.inputs import Things
from navkit.view.layers import LAYERS, PAINTERS
from navkit.volume.building.settings import checked_region

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_MOST_BYTES = 9_500_000  # of arrays. As text they take half as much again, and with Plotly that is under 20 MB
_MARKS = {
    "mission": routes.draw_mission,
    "bounds": routes.draw_bounds,
    "places": routes.draw_places,
    "failure": routes.draw_failures,
}


def show(
    *things: object,
    layers: str | Iterable[str] | None = None,
    region: Box | ArrayLike | Sequence[LatLon] | None = None,
    x: float | None = None,
    y: float | None = None,
    z: float | None = None,
    radius: float | None = None,
    title: str | None = None,
    origin: LatLon | None = None,
) -> Figure:
    """An interactive Plotly figure, in true proportions. A notebook draws it; elsewhere use `save_html` or `.show()`.

    Args:
        things: In any order, or in lists: one `Volume` or `Navigator`, routes, trajectories, rules, a `FlowField`,
            one `Mission`, a `Check`, points or `Waypoint`s to mark, and whatever `build` takes. A route brings its
            trajectory, its flow and its hard rules.
        layers: The names of those to draw, from `navkit.LAYERS`. By default the legend offers all that apply,
            and the usual ones are switched on.
        region: The part to show, as a `Box` or its low and high corner. A large volume is drawn coarser, and says so;
            a small enough region is not.
        x: Makes the picture a flat slice at this world coordinate, in metres. Routes are projected onto it.
        y: Likewise.
        z: Likewise.
        radius: Chooses the tier whose margin, free cells and graph are drawn; one is made if none fits. By default
            the first route's.
        title: By default the first route's message.
        origin: For a mission in a volume without a coordinate system: the place of (0, 0, 0).
    """
    sorted_things = Things.of(things, None if radius is None else validate.not_negative(radius, "radius"), origin)
    chosen = None if layers is None else _checked_layers(layers)
    box = sorted_things.box(None if region is None else checked_region(region))
    cut = _checked_cut(x, y, z, sorted_things)
    for allowance in (1, 1 / 2, 1 / 4):  # each layer has a budget, but several may use theirs up at once
        canvas = Canvas(box, cut, allowance)
        _draw_layers(canvas, sorted_things, chosen)
        if canvas.nbytes <= _MOST_BYTES:
            break
    if empty := [name for name in LAYERS if name in (chosen or ()) and not canvas.has(name)]:
        canvas.notes.append(f"There is nothing to draw here for: {', '.join(empty)}.")
    for name, draw in _MARKS.items():
        canvas.begin(name)
        draw(canvas, sorted_things)
    return canvas.figure(_title_of(sorted_things, canvas.cut) if title is None else validate.text(title, "title"))


def save_html(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Writes a figure as one file that a browser opens offline. If that fails, an earlier file stays whole."""
    if not hasattr(figure, "to_html"):
        raise InputError(f"save_html takes a figure, as show() returns, and then a path, not {reprlib.repr(figure)}")
    if (
        not isinstance(path, str | os.PathLike)
        or Path(path).suffix.lower() not in (".html", ".htm")
        or "\0" in str(path)
    ):
        raise InputError(f"a picture needs a path that ends in .html, not {reprlib.repr(path)}")
    check_folder(Path(path))
    plot = figure.to_html(full_html=False, div_id="navkit", config={"displaylogo": False}, default_height="100vh")
    head = '<meta charset="utf-8"><title>navkit</title><link rel="icon" href="data:,">'
    with replacing(Path(path)) as draft:
        draft.write_text(
            f'<!doctype html><html><head>{head}</head><body style="margin:0">{plot}</body></html>', "utf-8"
        )


def _draw_layers(canvas: Canvas, things: Things, chosen: set[str] | None) -> None:
    try:
        for name, layer in PAINTERS.items():
            if chosen is None or name in chosen:
                is_usual = layer.on_slice if canvas.cut else layer.in_space
                is_covered = name == "path" and all(route.trajectory for route in things.routes)
                canvas.begin(name, is_shown=chosen is not None or (is_usual and not is_covered))
                layer.draw(canvas, things)
    finally:
        if things.volume is not None:
            things.volume.internal.raise_if_unread()


def _checked_layers(layers: str | Iterable[str]) -> set[str]:
    listed = layers if isinstance(layers, Iterable) and not isinstance(layers, str) else [layers]
    return {validate.choice(name, "each of layers", LAYERS) for name in listed}


def _checked_cut(x: float | None, y: float | None, z: float | None, things: Things) -> Cut | None:
    cuts = [Cut(axis, validate.number(at, "xyz"[axis])) for axis, at in enumerate((x, y, z)) if at is not None]
    if not cuts:
        return None
    if len(cuts) > 1 or things.volume is None:
        raise InputError("a slice needs a volume, and one of x, y and z")
    (axis, at), (low, high) = cuts[0], things.volume.bounds[:, cuts[0].axis]
    if not low <= at <= high:
        raise InputError(f"{'xyz'[axis]}={at:.10g} is outside the volume, which reaches from {low:.10g} to {high:.10g}")
    return cuts[0]


def _title_of(things: Things, cut: Cut | None) -> str:
    if len(things.routes) > 1:
        subject = f"{len(things.routes)} routes, of which {sum(not route.ok for route in things.routes)} failed"
    elif things.routes:
        subject = things.routes[0].message if things.routes[0].ok else "There is no route to fly."
    elif things.checks and things.checks[0]:
        subject = things.checks[0].message
    else:
        subject = repr(things.volume or next(iter(things.sources + things.trajectories), ""))
    return subject if cut is None else f"Slice at {'xyz'[cut.axis]} = {cut.at:.10g} m. {subject}"
