"""The layers that show a volume's own structure."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from navkit._core.octree.tier import Tier
from navkit._utils.validate import Floats
from navkit.geometry import Box
from navkit.view.canvas import EYE, FAULT, SEE_THROUGH, Canvas
from navkit.view.inputs import Things
from navkit.volume import Hierarchy, Volume, dense

GROUND_COLOURS = [[0, "#8896a8"], [0.5, "#bcc5d1"], [1, "#f3efe6"]]
_LEVEL_COLOURS = "#93c5fd", "#34d399", "#f59e0b", "#a855f7", "#ec4899", "#0f766e"
_MOST_CELLS = 2**26  # that are looked at for a picture of everything; a region gets four times as many
_MOST_PIXELS = 2**20
_MOST_TRIANGLES = 240_000
_MOST_SHEER_TRIANGLES = 50_000
_MOST_BOXES = 1500
_FOCUS = 256  # voxels across, in which details are drawn
_HINT = "Pass region=Box(low, high) to see"


def draw_occupied(canvas: Canvas, things: Things, volume: Volume) -> None:
    window = _window(canvas, volume)
    if canvas.cut:
        level = paint(canvas, volume, volume.internal.occupancy, "#475569")
    else:
        most = _MOST_CELLS if np.array_equal(window[1] - window[0], volume.shape) else 4 * _MOST_CELLS
        level, vertices, faces = surface_of(
            volume, volume.internal.occupancy, window, most, canvas.allowance * _MOST_TRIANGLES
        )
        is_sheer = things.sources or things.is_hidden_from(EYE)
        canvas.mesh(vertices, faces, is_solid=True, opacity=SEE_THROUGH if is_sheer else 1, **by_height(vertices))
    if level:
        cell = f"{volume.voxel_size * 2**level:g} m"
        note = f"Voxels are drawn coarser, as cells of {cell}, so gaps look narrower. {_HINT} part at full detail."
        canvas.remark(f"{cell} cells", note)


def draw_margin(canvas: Canvas, things: Things, volume: Volume) -> None:
    if things.tier:
        draw_sheer(canvas, things, volume, volume.internal.tier(things.tier), "#f59e0b", f"margin of {things.tier:g} m")


def draw_sheer(canvas: Canvas, things: Things, volume: Volume, tier: Tier, colour: str, name: str) -> None:
    """What a tier blocks, to be seen through."""
    if canvas.cut:
        paint(canvas, volume, tier, colour, name=name, opacity=0.55)
        return
    window = _focus(canvas, things, volume)
    level, vertices, faces = surface_of(volume, tier, window, _MOST_CELLS, canvas.allowance * _MOST_SHEER_TRIANGLES)
    canvas.mesh(vertices, faces, color=colour, opacity=0.3, name=name, hoverinfo="skip")
    _remark_if(level > 0 or _is_part(canvas, things, volume), canvas, name)


def draw_free_cells(canvas: Canvas, things: Things, volume: Volume) -> None:
    """The largest first, down to the size of which there are too many."""
    window, tier, room = _focus(canvas, things, volume), volume.internal.tier(things.tier), _MOST_BOXES
    top = volume.internal.grid.chunk_level
    above = np.empty((0, 3), np.int64)
    for level in range(top, 1, -1):
        cells = dense.coarsened(window, level)
        free = np.argwhere(~dense.cells_in(tier, cells, level)) + cells[0]
        own, above = free[~np.isin(_keys(free >> 1), _keys(above))], free
        if (room := room - len(own)) < 0:
            break
        boxes = volume.internal.grid.to_world((own[:, None] + np.array([[0], [1]]) << level).astype(float))
        name = f"free cells of {volume.voxel_size * 2**level:g} m"
        canvas.boxes(boxes, _LEVEL_COLOURS[(level - 2) % len(_LEVEL_COLOURS)], hovertext=name, hoverinfo="text")
    if room < 0:
        canvas.remark("the larger", f"Free cells of {volume.voxel_size * 2**level:g} m and less are not drawn.")
    _remark_if(_is_part(canvas, things, volume), canvas, "free cells")


def draw_chunks(canvas: Canvas, things: Things, volume: Volume) -> None:
    draw_boxes(canvas, things, volume.internal.grid.chunk_boxes(), "#0f766e", "chunks")


def draw_dirty(canvas: Canvas, things: Things, _: Volume) -> None:
    draw_boxes(canvas, things, things.dirty, FAULT, "dirty chunks", 5)


def draw_clusters(canvas: Canvas, things: Things, volume: Volume) -> None:
    if graph := _hierarchy(canvas, things, volume):
        finest = graph.clusters[graph.cluster_levels == 0]
        draw_boxes(canvas, things, finest, "#60a5fa", "clusters", is_part=_is_part(canvas, things, volume))


def draw_portals(canvas: Canvas, things: Things, volume: Volume) -> None:
    if graph := _hierarchy(canvas, things, volume):
        draw_boxes(canvas, things, graph.portals, "#16a34a", "portals", 3, is_part=_is_part(canvas, things, volume))


def draw_edges(canvas: Canvas, things: Things, volume: Volume) -> None:
    if graph := _hierarchy(canvas, things, volume):
        edges = graph.portals.mean(axis=1)[graph.edges]
        edges = edges[canvas.meeting(np.sort(edges, axis=1))]
        canvas.lines(edges[_nearest(canvas, things, edges, 5 * _MOST_BOXES)], "#a855f7", 1.5)
        _remark_if(_is_part(canvas, things, volume) or len(edges) > 5 * _MOST_BOXES, canvas, "edges")


def draw_boxes(
    canvas: Canvas, things: Things, boxes: Floats, colour: str, name: str, width: float = 2, *, is_part: bool = False
) -> None:
    boxes = boxes[canvas.meeting(boxes)]
    canvas.boxes(boxes[_nearest(canvas, things, boxes, _MOST_BOXES)], colour, width)
    _remark_if(is_part or len(boxes) > _MOST_BOXES, canvas, name)


def paint(canvas: Canvas, volume: Volume, tier: Tier, colour: str, **style: object) -> int:
    """What a tier blocks on the slice. Returns the level of its cells."""
    assert canvas.cut is not None
    window = _window(canvas, volume)
    level = _level_for(window, _MOST_PIXELS)
    cells = dense.coarsened(window, level)
    values = dense.cells_in(tier, cells, level).squeeze(canvas.cut.axis).view(np.uint8)
    scale = {"colorscale": [[0, "rgba(255,255,255,0)"], [1, colour]], "zmin": 0, "zmax": 1, "showscale": False}
    canvas.image(values, volume.anchor + volume.voxel_size * (cells << level), **scale | style)
    return level


def by_height(vertices: Floats) -> dict[str, object]:
    heights = vertices[:, 2] - vertices[:, 2].min(initial=np.inf)
    shades = (255 * heights / (heights.max(initial=0) or 1)).astype(np.uint8)
    return {"intensity": shades, "colorscale": GROUND_COLOURS, "cmin": 0, "cmax": 255, "showscale": False}


def _window(canvas: Canvas, volume: Volume) -> dense.Window:
    box = np.clip(canvas.box, *volume.bounds)
    if canvas.cut:
        box[:, canvas.cut.axis] = canvas.cut.at
    return volume.internal.window(Box(*box))


def _centre(canvas: Canvas, things: Things) -> Floats:
    """A failure, or else the start of a route, or else the middle."""
    inside = things.marks[((things.marks >= canvas.box[0]) & (things.marks <= canvas.box[1])).all(axis=1)]
    return np.asarray(inside[0] if len(inside) else canvas.box.mean(axis=0))


def _focus(canvas: Canvas, things: Things, volume: Volume) -> dense.Window:
    window = _window(canvas, volume)
    if dense.cell_count(window, 0) <= 2 * _FOCUS**3 and np.ptp(window, axis=0).max() <= 4 * _FOCUS:
        return window
    middle = volume.internal.grid.to_voxels(_centre(canvas, things)).astype(np.int64)
    first = np.maximum(np.minimum(middle - _FOCUS // 2, window[1] - _FOCUS), window[0])
    return np.array([first, np.minimum(first + _FOCUS, window[1])])


def _is_part(canvas: Canvas, things: Things, volume: Volume) -> bool:
    """Whether details are drawn in less than the whole picture."""
    return not np.array_equal(_focus(canvas, things, volume), _window(canvas, volume))


def _nearest(canvas: Canvas, things: Things, boxes: Floats, count: int) -> NDArray[np.intp]:
    return np.argsort(np.linalg.norm(boxes.mean(axis=1) - _centre(canvas, things), axis=1), kind="stable")[:count]


def _remark_if(is_part: bool, canvas: Canvas, name: str) -> None:
    if is_part:
        canvas.remark("in part", f"Only part of the {name} is drawn. {_HINT} another.")


def _hierarchy(canvas: Canvas, things: Things, volume: Volume) -> Hierarchy | None:
    if not volume.has_hierarchy:
        return None
    inner = _focus(canvas, things, volume) + np.array([[0.5], [-0.5]])
    return volume.hierarchy(Box(*volume.internal.grid.to_world(inner)), things.tier)


def _keys(cells: dense.Ints) -> dense.Ints:
    return cells[:, 0] << 40 | cells[:, 1] << 20 | cells[:, 2]


def _level_for(window: dense.Window, most_cells: int) -> int:
    return next(level for level in range(32) if dense.cell_count(window, level) <= most_cells)


def surface_of(
    volume: Volume, tier: Tier, window: dense.Window, most_cells: int, most_triangles: float
) -> tuple[int, Floats, dense.Ints]:
    """At the finest level that fits."""
    level = _level_for(window, most_cells)
    while len((found := dense.surface(tier, window, level))[1]) > most_triangles:
        level += 1
    return level, volume.internal.grid.to_world(found[0].astype(float)), found[1]
