"""Turns world geometry into Plotly's traces, in space or on a slice, and lays them out."""

from __future__ import annotations

import html
import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navkit._utils.validate import Floats

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Trace = dict[str, Any]

INK, FAULT = "#1f2937", "#dc2626"
SERIES = "#2563eb", "#c026d3", "#ea580c", "#0d9488", "#a16207", "#7c3aed", "#4d7c0f", "#0ea5e9", "#92400e", "#f472b6"
_PLAIN_RANGE = 100  # times the picture's size from 0, within which float32 places a vertex to a fraction of a pixel
_ROUND_THE_BOX = np.array([0, 1, 3, 2, 0, 4, 5, 1, 5, 7, 3, 7, 6, 2, 6, 4])  # corners, by the bits x, y and z
_LIGHTING = {"ambient": 0.62, "diffuse": 0.6, "specular": 0.03, "roughness": 1, "facenormalsepsilon": 0}
_PIXELS = 600
SEE_THROUGH = 0.17
EYE = np.array([0.85, -1.7, 1.55])  # from the scene's middle, in half its diagonal


class SlicePlane(NamedTuple):
    axis: int
    at: float


def escaped(text: str, width: int = 110) -> str:
    """Wraps and escapes a user's text for Plotly, which reads some HTML, and mathematics between dollars."""
    return "<br>".join(html.escape(line, quote=False).replace("$", "&#36;") for line in textwrap.wrap(text, width))


def make_figure(traces: Sequence[Trace], layout: dict[str, Any]) -> Figure:
    from navkit.view.plotly_figure import Figure

    return Figure({"data": traces, "layout": {"template": "plotly_white", "font": {"color": INK}} | layout})


def heading(title: str, notes: Sequence[str]) -> tuple[dict[str, Any], int]:
    """Returns a layout's title with small notes under it, and the margin that it needs."""
    small = [
        f'<span style="font-size:12px">{line}</span>' for note in notes for line in escaped(note, 140).split("<br>")
    ]
    text = "<br>".join(filter(None, [escaped(title), *small]))
    place = {"x": 0, "xanchor": "left", "y": 1, "yanchor": "top", "pad": {"l": 12, "t": 24}}
    return {"text": text, "font": {"size": 15}} | place, 38 + 20 * text.count("<br>")


class Canvas:
    """Collects the traces of one picture.

    Graphics cards work in float32, so far from 0 all is drawn from a round `origin`, which the axes name.
    """

    def __init__(self, box: Floats, cut: SlicePlane | None, budget: float = 1) -> None:
        self.budget = budget  # the share of their usual triangles that layers may use
        self.box, self.cut, self.size = box, cut, float(np.ptp(box, axis=0).max()) or 1.0
        self.axes = [axis for axis in range(3) if cut is None or axis != cut.axis]
        unit = 10.0 ** math.ceil(math.log10(self.size))
        is_far = np.abs(box[0]) > _PLAIN_RANGE * self.size
        is_far[:2] = is_far[:2].any()
        self.origin = np.where(is_far, np.floor(box[0] / unit) * unit, 0)
        self.traces: list[Trace] = []
        self.notes: list[str] = []
        self._layer, self._is_shown = "", True
        self._solids: list[int] = []
        self._scales = 0

    def begin(self, layer: str, *, is_shown: bool = True) -> None:
        """Starts a layer, whose traces the legend switches together."""
        self._layer, self._is_shown = layer, is_shown

    def add_note(self, label: str, note: str) -> None:
        """Adds a label to the current layer's legend, and a note under the title if the layer is shown."""
        for trace in self.traces:
            if trace["legendgroup"] == self._layer and trace["showlegend"]:
                trace["name"] += f" ({label})"
        if self._is_shown:
            self.notes.append(note)

    def has(self, layer: str) -> bool:
        return any(trace["legendgroup"] == layer for trace in self.traces)

    @property
    def nbytes(self) -> int:
        """The size of the arrays, which are nearly all of a file but for Plotly itself."""
        return sum(value.nbytes for trace in self.traces for value in trace.values() if isinstance(value, np.ndarray))

    def mesh(self, vertices: Floats, faces: NDArray[np.int64], *, is_solid: bool = False, **style: Any) -> None:
        if self.cut is None and len(faces):
            corners = dict(zip("ijk", np.ascontiguousarray(faces.T, np.min_scalar_type(len(vertices))), strict=True))
            light = {"lighting": _LIGHTING, "lightposition": {"x": -2000, "y": 1000, "z": 3000}, "flatshading": True}
            if is_solid:
                self._solids.append(len(self.traces))
            self._add("mesh3d", self._columns(vertices) | corners | light | style)

    def lines(self, paths: Floats, colour: str, width: float = 2, **style: Any) -> None:
        """Draws each of `paths`, shape (n, k, 3), as one line."""
        if len(paths):
            points = np.concatenate([paths, np.full_like(paths[:, :1], np.nan)], axis=1).reshape(-1, 3)[:-1]
            line = {"color": colour, "width": width / (2 if self.cut else 1)}
            self.points(points, **{"mode": "lines", "line": line, "hoverinfo": "skip"} | style)

    def boxes(self, boxes: Floats, colour: str, width: float = 2, **style: Any) -> None:
        """Draws the edges of boxes, given by their low and high corners, shape (n, 2, 3)."""
        self.lines(boxes[:, _ROUND_THE_BOX[:, None] >> np.arange(3) & 1, np.arange(3)], colour, width, **style)

    def points(self, points: ArrayLike, **style: Any) -> None:
        self._add("scatter" if self.cut else "scatter3d", self._columns(points) | style)

    def marks(self, points: ArrayLike, colour: str, size: float, symbol: str = "circle", **style: Any) -> None:
        marker = {"color": colour, "size": size * (2 if self.cut else 1), "symbol": symbol}
        self.points(points, **{"mode": "markers", "marker": marker} | style)

    def image(self, values: NDArray[Any], box: Floats, **style: Any) -> None:
        """Draws cells that fill a flat box, indexed by its two other axes. In space it must be level."""
        sides, (low, high) = zip("xy", self.axes, values.shape, strict=False), box - self.origin
        edges = {name: np.linspace(low[axis], high[axis], count + 1) for name, axis, count in sides}
        if self.cut:
            smoothing = "fast" if max(values.shape) > _PIXELS else False  # or the browser would skip thin walls
            self._add("heatmap", edges | {"z": np.ascontiguousarray(values.T), "zsmooth": smoothing} | style)
            return
        centres = {name: (at[1:] + at[:-1]) / 2 for name, at in edges.items()}
        heights = np.where(np.isnan(values.T), np.nan, box[0, 2] - self.origin[2]).astype(np.float32)
        colours = np.ascontiguousarray(np.nan_to_num(values.T, nan=np.nanmin(values)))
        self._add("surface", centres | {"z": heights, "surfacecolor": colours, "hoverinfo": "skip"} | style)

    def arrows(self, points: Floats, vectors: Floats, length: float, colour: str) -> None:
        """Draws arrows, scaled so that the longest has `length`."""
        longest = np.linalg.norm(vectors, axis=1).max(initial=0)
        if longest:
            way = vectors * (length / longest)
            across = np.cross(way, np.eye(3)[self.cut.axis if self.cut else 2]) / 7
            tips, necks = points + way / 2, points + way / 5
            self.lines(np.stack([points - way / 2, tips, necks + across, necks - across, tips], axis=1), colour, 3)

    def colour_bar(self, title: str) -> dict[str, Any]:
        self._scales += 1
        place = {"x": 1.02 + 0.08 * (self._scales - 1), "xanchor": "left", "y": 0, "yanchor": "bottom", "len": 0.3}
        return {"title": {"text": title, "side": "right"}, "thickness": 10} | place

    def in_view(self, boxes: Floats) -> NDArray[np.bool_]:
        """Tells which of the boxes, shape (n, 2, 3), are in the picture."""
        low, high = self.box.copy()
        if self.cut:
            low[self.cut.axis] = high[self.cut.axis] = self.cut.at
        return np.asarray(((boxes[:, 0] <= high) & (boxes[:, 1] >= low)).all(axis=1))

    def figure(self, title: str) -> Figure:
        top, margin = heading(title, self.notes)
        layout = {
            "title": top,
            "meta": {"origin": self.origin.tolist()},
            "legend": {"itemsizing": "constant", "tracegroupgap": 0, "itemdoubleclick": False},
            "showlegend": True,
            "margin": {"l": 60 if self.cut else 0, "r": 0, "t": margin, "b": 50 if self.cut else 0},
        }
        return make_figure(self.traces, layout | (self._flat_layout() if self.cut else self._spatial_layout()))

    def _axis(self, axis: int, margin: float) -> dict[str, Any]:
        start = self.origin[axis]
        shift = f" {'+' if start < 0 else '-'} {abs(start):.15g}" if start else ""
        extent = self.box[:, axis] - self.origin[axis] + (-margin, margin)
        return {"title": {"text": f"{'xyz'[axis]}{shift} (m)"}, "range": extent.tolist(), "exponentformat": "none"}

    def _flat_layout(self) -> dict[str, Any]:
        across, up = (self._axis(axis, 0) | {"constrain": "domain", "zeroline": False} for axis in self.axes)
        return {"xaxis": across, "yaxis": up | {"scaleanchor": "x"}}

    def _spatial_layout(self) -> dict[str, Any]:
        margin = self.size / 40
        sides = np.ptp(self.box, axis=0) + 2 * margin
        ratios = 2 * sides / np.linalg.norm(sides)
        scene: dict[str, Any] = {
            f"{name}axis": self._axis(axis, margin) | {"nticks": 3 + int(5 * ratios[axis]), "showspikes": False}
            for axis, name in enumerate("xyz")
        }
        scene |= {"aspectmode": "manual", "aspectratio": dict(zip("xyz", ratios.tolist(), strict=True))}
        scene["camera"] = {"eye": dict(zip("xyz", EYE.tolist(), strict=True)), "center": {"x": 0, "y": 0, "z": -0.2}}
        buttons = [
            {"label": label, "method": "restyle", "args": [{"opacity": opacity}, self._solids]}
            for label, opacity in (("Solid", 1), ("See-through", SEE_THROUGH))
        ]
        place = {"x": 0.01, "xanchor": "left", "y": 0.01, "yanchor": "bottom"}
        menu = {"type": "buttons", "direction": "right", "buttons": buttons, "showactive": False} | place
        return {"scene": scene, "updatemenus": [menu] if self._solids else []}

    def _columns(self, points: ArrayLike) -> dict[str, NDArray[np.float32]]:
        local = np.clip(np.reshape(points, (-1, 3)) - self.origin, -1e30, 1e30).astype(np.float32)
        return {name: np.ascontiguousarray(local[:, axis]) for name, axis in zip("xyz", self.axes, strict=False)}

    def _add(self, kind: str, trace: Trace) -> None:
        is_first = not self.has(self._layer)
        switch = {"legendgroup": self._layer, "showlegend": is_first, "visible": self._is_shown or "legendonly"}
        self.traces.append({"type": kind, "name": self._layer} | switch | trace)
