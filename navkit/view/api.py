"""Draws whatever navkit works with, layer by layer, and saves the picture."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.files import check_folder, replacing
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import Box
from navkit.geometry.places import LatLon
from navkit.view import coverage, geometry, routes, rules, voxels
from navkit.view.canvas import Canvas, SlicePlane
from navkit.view.inputs import ViewInputs
from navkit.volume.building.settings import checked_region

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class _Layer(NamedTuple):
    draw: Callable[..., None]  # takes the canvas and the inputs, and then the volume if it needs one
    in_space: bool  # whether it is shown at first
    on_slice: bool
    needs_volume: bool = True


# In the order in which they are drawn.
_LAYERS = {
    "source": _Layer(geometry.draw_sources, True, False, needs_volume=False),
    "water": _Layer(rules.draw_water, True, True, needs_volume=False),
    "costs": _Layer(rules.draw_costs, True, True),
    "forbidden": _Layer(rules.draw_forbidden, False, True),
    "margin": _Layer(voxels.draw_margin, False, True),
    "occupied": _Layer(voxels.draw_occupied, True, True),
    "free": _Layer(voxels.draw_free_cells, False, False),
    "chunks": _Layer(voxels.draw_chunks, False, False),
    "clusters": _Layer(voxels.draw_clusters, False, False),
    "portals": _Layer(voxels.draw_portals, False, False),
    "edges": _Layer(voxels.draw_edges, False, False),
    "dirty": _Layer(voxels.draw_dirty, True, True),
    "rules": _Layer(rules.draw_rules, True, True, needs_volume=False),
    "flow": _Layer(rules.draw_flows, True, True, needs_volume=False),
    "visited": _Layer(routes.draw_visited, True, True, needs_volume=False),
    "path": _Layer(routes.draw_paths, True, True, needs_volume=False),
    "trajectory": _Layer(routes.draw_trajectories, True, True, needs_volume=False),
    "area": _Layer(coverage.draw_areas, True, True, needs_volume=False),
    "photos": _Layer(coverage.draw_photos, True, True, needs_volume=False),
    "cameras": _Layer(coverage.draw_cameras, True, False, needs_volume=False),
    "seen": _Layer(coverage.draw_seen, True, True, needs_volume=False),
    "missed": _Layer(coverage.draw_missed, True, True, needs_volume=False),
}
LAYERS = tuple(_LAYERS)
_OF_OCTREE = {"free", "chunks", "clusters", "portals", "edges"}  # drawn only when they are asked for
_MOST_BYTES = 9_500_000  # of arrays. As text they take half as much again, and with Plotly that is under 20 MB
_MARKS = {
    "sorties": routes.draw_sorties,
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
    """Draws an interactive Plotly figure, in true proportions. A notebook shows it; elsewhere use `save_html`.

    Its file is kept under 20 MB: voxels get 240,000 triangles, sources and rules 120,000 each, and a layer of boxes
    1,500. In a large volume, margins and the octree are drawn 256 voxels across, round the failure or the start.
    A place far outside the map is pinned to the picture's edge. A picture that is far from 0 is drawn from a round
    point near it, which the axes name: subtract `figure.layout.meta["origin"]` from any points that you add.

    Args:
        things: In any order, or in lists: one `Volume` or `Navigator`, routes, trajectories, rules, a `FlowField`,
            a `CoveragePlan` or a `Coverage`, missions, checks, points or `Waypoint`s to mark, and whatever `build`
            takes. A route brings its trajectory, flow and hard rules. `Sorties` take the place of other routes.
            A route does not keep its costs, so pass those yourself. An array of shape (n, 3) is a cloud.
        layers: The names of those to draw, from `navkit.LAYERS`. By default the legend offers all that apply,
            except the octree's: "free", "chunks", "clusters", "portals" and "edges".
        region: The part to show, as a `Box` or its low and high corner. A large volume is drawn coarser, and says so;
            a small enough region is not.
        x: Makes the picture a flat slice at this world coordinate, in metres. Routes are projected onto it.
        y: Likewise.
        z: Likewise.
        radius: Chooses the tier whose margin, free cells and graph are drawn; one is made if none fits. By default
            the first route's.
        title: By default the first route's message.
        origin: For a mission in a volume without a coordinate system: the place of (0, 0, 0).

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=5)
        >>> route = nk.plan(volume, (-5, 0, 0), (5, 0, 0))
        >>> figure = nk.show(volume, route, layers=["occupied", "path"], z=0)
        >>> [trace.name for trace in figure.data if trace.showlegend]
        ['occupied', 'path', 'places']
    """
    inputs = ViewInputs.of(things, None if radius is None else validate.not_negative(radius, "radius"), origin)
    chosen = None if layers is None else checked_layers(layers)
    box = inputs.box(None if region is None else checked_region(region))
    cut = _checked_cut(x, y, z, inputs)
    canvas = drawn_layers(box, cut, inputs, chosen)
    for name, draw in _MARKS.items():
        canvas.begin(name)
        draw(canvas, inputs)
    return canvas.figure(_title_of(inputs, canvas.cut) if title is None else validate.text(title, "title"))


def save_html(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Writes a figure as one file that a browser opens offline. If that fails, an earlier file stays whole.

    Examples:
        >>> from pathlib import Path
        >>> nk.save_html(nk.show(nk.Sphere((0, 0, 0), 2)), "ball.html")
        >>> Path("ball.html").read_text("utf-8")[:15]
        '<!doctype html>'
    """
    if not hasattr(figure, "to_html"):
        raise InputError(f"save_html takes a figure, as show() returns, and then a path, not {reprlib.repr(figure)}")
    file = page_path(path)
    plot = figure.to_html(full_html=False, div_id="navkit", config={"displaylogo": False}, default_height="100vh")
    head = '<meta charset="utf-8"><title>navkit</title><link rel="icon" href="data:,">'
    page = f'<!doctype html><html><head>{head}</head><body style="margin:0">{plot}</body></html>'
    with replacing(file) as draft:
        draft.write_text(page, "utf-8")


def page_path(path: str | os.PathLike[str]) -> Path:
    is_path = isinstance(path, str | os.PathLike) and "\0" not in str(path)
    if not is_path or Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"a page needs a path that ends in .html, not {reprlib.repr(path)}")
    check_folder(Path(path))
    return Path(path)


def drawn_layers(
    box: Floats, cut: SlicePlane | None, inputs: ViewInputs, chosen: set[str] | None, left_out: Collection[str] = ()
) -> Canvas:
    """Draws the chosen layers, or else all but the octree's and those that are left out."""
    names = set(LAYERS) - _OF_OCTREE - set(left_out) if chosen is None else chosen
    for budget in (1, 1 / 2, 1 / 4):  # each layer has a budget, but several may use theirs up at once
        canvas = Canvas(box, cut, budget)
        _draw_layers(canvas, inputs, names, chosen is not None)
        if canvas.nbytes <= _MOST_BYTES:
            break
    if empty := [name for name in LAYERS if name in (chosen or ()) and not canvas.has(name)]:
        canvas.notes.append(f"There is nothing to draw here for: {', '.join(empty)}.")
    return canvas


def _draw_layers(canvas: Canvas, inputs: ViewInputs, names: set[str], are_chosen: bool) -> None:
    is_off = {
        "path": all(route.trajectory for route in inputs.routes),
        "photos": inputs.sorties or inputs.inspected,  # they hide flights
    }
    try:
        for name, layer in _LAYERS.items():
            if name in names:
                is_usual = layer.on_slice if canvas.cut else layer.in_space
                canvas.begin(name, is_shown=are_chosen or (is_usual and not is_off.get(name)))
                if not layer.needs_volume:
                    layer.draw(canvas, inputs)
                elif inputs.volume:
                    layer.draw(canvas, inputs, inputs.volume)
    finally:
        if inputs.volume is not None:
            inputs.volume.internal.raise_if_unread()


def checked_layers(layers: str | Iterable[str]) -> set[str]:
    listed = layers if isinstance(layers, Iterable) and not isinstance(layers, str) else [layers]
    return {validate.choice(name, "each of layers", LAYERS) for name in listed}


def _checked_cut(x: float | None, y: float | None, z: float | None, inputs: ViewInputs) -> SlicePlane | None:
    cuts = [SlicePlane(axis, validate.number(at, "xyz"[axis])) for axis, at in enumerate((x, y, z)) if at is not None]
    if not cuts:
        return None
    if len(cuts) > 1 or inputs.volume is None:
        raise InputError("a slice needs a volume, and one of x, y and z")
    (axis, at), (low, high) = cuts[0], inputs.volume.bounds[:, cuts[0].axis]
    if not low <= at <= high:
        raise InputError(f"{'xyz'[axis]}={at:.10g} is outside the volume, which reaches from {low:.10g} to {high:.10g}")
    return cuts[0]


def _title_of(inputs: ViewInputs, cut: SlicePlane | None) -> str:
    if inputs.sorties:
        subject = inputs.sorties[0].message
    elif len(inputs.routes) > 1:
        subject = f"{len(inputs.routes)} routes, of which {sum(not route.ok for route in inputs.routes)} failed"
    elif inputs.plans and inputs.routes[0].ok:
        subject = inputs.plans[0].message
    elif inputs.routes:
        subject = inputs.routes[0].message if inputs.routes[0].ok else "There is no route to fly."
    elif inputs.inspected and all(inputs.checks):
        subject = inputs.inspected[0].message
    elif len(inputs.checks) > 1:
        subject = f"{sum(map(bool, inputs.checks))} of {len(inputs.checks)} missions are proved clear."
    elif inputs.checks and inputs.checks[0]:
        subject = inputs.checks[0].message
    else:
        subject = repr(inputs.volume or next(iter(inputs.sources + inputs.trajectories), ""))
    return subject if cut is None else f"Slice at {'xyz'[cut.axis]} = {cut.at:.10g} m. {subject}"
