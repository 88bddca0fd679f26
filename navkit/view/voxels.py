"""The layers that show a volume's voxels, cells and graph."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from navkit._core.octree.tier import Tier
from navkit._utils.validate import Floats
from navkit.geometry import Box
from navkit.view.canvas import EYE, FAULT, SEE_THROUGH, Canvas
from navkit.view.inputs import ViewInputs
from navkit.volume import Hierarchy, Volume, dense
from navkit.volume.overlays.derived_tier import recipe_of

GROUND_COLOURS = [[0, "#8896a8"], [0.5, "#bcc5d1"], [1, "#f3efe6"]]
_LEVEL_COLOURS = "#93c5fd", "#34d399", "#f59e0b", "#a855f7", "#ec4899", "#0f766e"
_MOST_CELLS = 2**26  # that are looked at for a picture of everything; a region gets four times as many
_MOST_PIXELS = 2**20
_MOST_TRIANGLES = 240_000
_MOST_TRANSLUCENT_TRIANGLES = 50_000
_MOST_BOXES = 1500
_FOCUS = 256  # voxels across, in which details are drawn
_HINT = "Pass region=Box(low, high) to see"


def draw_occupied(canvas: Canvas, inputs: ViewInputs, volume: Volume) -> None:
    window = _window(canvas, volume)
    if canvas.cut:
        level = _draw_slice(canvas, volume, volume.internal.occupancy, "#475569")
    else:
        most = _MOST_CELLS if np.array_equal(window[1] - window[0], volume.shape) else 4 * _MOST_CELLS
        level, vertices, faces = surface_of(volume, window, canvas.budget * _MOST_TRIANGLES, most_cells=most)
        is_translucent = inputs.sources or inputs.inspected or inputs.is_hidden_from(EYE)
        canvas.mesh(vertices, faces, is_solid=True, opacity=SEE_THROUGH if is_translucent else 1, **by_height(vertices))
    if level:
        cell = f"{volume.voxel_size * 2**level:g} m"
        note = f"Voxels are drawn coarser, as cells of {cell}, so gaps look narrower. {_HINT} part at full detail."
        canvas.add_note(f"{cell} cells", note)


def draw_margin(canvas: Canvas, inputs: ViewInputs, volume: Volume) -> None:
    if inputs.tier:
        tier = volume.internal.tier(inputs.tier)
        draw_translucent(canvas, inputs, volume, tier, "#f59e0b", f"margin of {inputs.tier:g} m")


def draw_translucent(canvas: Canvas, inputs: ViewInputs, volume: Volume, tier: Tier, colour: str, name: str) -> None:
    """Draws what a tier blocks, to be seen through."""
    if canvas.cut:
        _draw_slice(canvas, volume, tier, colour, name=name, opacity=0.55)
        return
    window = _focus(canvas, inputs, volume)
    level, vertices, faces = surface_of(volume, window, canvas.budget * _MOST_TRANSLUCENT_TRIANGLES, tier)
    canvas.mesh(vertices, faces, color=colour, opacity=0.3, name=name, hoverinfo="skip")
    _note_if_partial(level > 0 or _is_part(canvas, inputs, volume), canvas, name)


def draw_free_cells(canvas: Canvas, inputs: ViewInputs, volume: Volume) -> None:
    """Draws the free cells, the largest first, down to the size of which there are too many."""
    window, tier, room = _focus(canvas, inputs, volume), volume.internal.tier(inputs.tier), _MOST_BOXES
    top = volume.internal.grid.chunk_level
    above = np.empty((0, 3), np.int64)
    for level in range(top, 1, -1):
        cells = dense.coarsened(window, level)
        free = np.argwhere(~dense.cells_in(tier, cells, level)) + cells[0]
        largest, above = free[~np.isin(_keys(free >> 1), _keys(above))], free
        if (room := room - len(largest)) < 0:
            break
        boxes = volume.internal.grid.to_world((largest[:, None] + np.array([[0], [1]]) << level).astype(float))
        name = f"free cells of {volume.voxel_size * 2**level:g} m"
        canvas.boxes(boxes, _LEVEL_COLOURS[(level - 2) % len(_LEVEL_COLOURS)], hovertext=name, hoverinfo="text")
    if room < 0:
        canvas.add_note("the larger", f"Free cells of {volume.voxel_size * 2**level:g} m and less are not drawn.")
    _note_if_partial(_is_part(canvas, inputs, volume), canvas, "free cells")


def draw_chunks(canvas: Canvas, inputs: ViewInputs, volume: Volume) -> None:
    draw_boxes(canvas, inputs, volume.internal.grid.chunk_boxes(), "#0f766e", "chunks")


def draw_dirty(canvas: Canvas, inputs: ViewInputs, _: Volume) -> None:
    draw_boxes(canvas, inputs, inputs.dirty, FAULT, "dirty chunks", 5)


def draw_clusters(canvas: Canvas, inputs: ViewInputs, volume: Volume) -> None:
    if graph := _hierarchy(canvas, inputs, volume):
        finest = graph.clusters[graph.cluster_levels == 0]
        draw_boxes(canvas, inputs, finest, "#60a5fa", "clusters", is_part=_is_part(canvas, inputs, volume))


def draw_portals(canvas: Canvas, inputs: ViewInputs, volume: Volume) -> None:
    if graph := _hierarchy(canvas, inputs, volume):
        draw_boxes(canvas, inputs, graph.portals, "#16a34a", "portals", 3, is_part=_is_part(canvas, inputs, volume))


def draw_edges(canvas: Canvas, inputs: ViewInputs, volume: Volume) -> None:
    if graph := _hierarchy(canvas, inputs, volume):
        edges = graph.portals.mean(axis=1)[graph.edges]
        edges = edges[canvas.in_view(np.sort(edges, axis=1))]
        canvas.lines(edges[_nearest(canvas, inputs, edges, 5 * _MOST_BOXES)], "#a855f7", 1.5)
        _note_if_partial(_is_part(canvas, inputs, volume) or len(edges) > 5 * _MOST_BOXES, canvas, "edges")


def draw_boxes(
    canvas: Canvas,
    inputs: ViewInputs,
    boxes: Floats,
    colour: str,
    name: str,
    width: float = 2,
    *,
    is_part: bool = False,
) -> None:
    boxes = boxes[canvas.in_view(boxes)]
    canvas.boxes(boxes[_nearest(canvas, inputs, boxes, _MOST_BOXES)], colour, width)
    _note_if_partial(is_part or len(boxes) > _MOST_BOXES, canvas, name)


def _draw_slice(canvas: Canvas, volume: Volume, tier: Tier, colour: str, **style: object) -> int:
    """Draws what a tier blocks on the slice, and returns the level of its cells."""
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


def _centre(canvas: Canvas, inputs: ViewInputs) -> Floats:
    """Returns the place round which details are drawn: a failure, or else a route's start, or else the middle."""
    inside = inputs.marks[((inputs.marks >= canvas.box[0]) & (inputs.marks <= canvas.box[1])).all(axis=1)]
    return np.asarray(inside[0] if len(inside) else canvas.box.mean(axis=0))


def _focus(canvas: Canvas, inputs: ViewInputs, volume: Volume) -> dense.Window:
    window = _window(canvas, volume)
    if dense.cell_count(window, 0) <= 2 * _FOCUS**3 and np.ptp(window, axis=0).max() <= 4 * _FOCUS:
        return window
    middle = volume.internal.grid.to_voxels(_centre(canvas, inputs)).astype(np.int64)
    first = np.maximum(np.minimum(middle - _FOCUS // 2, window[1] - _FOCUS), window[0])
    return np.array([first, np.minimum(first + _FOCUS, window[1])])


def _is_part(canvas: Canvas, inputs: ViewInputs, volume: Volume) -> bool:
    """Tells whether details are drawn in less than the whole picture."""
    return not np.array_equal(_focus(canvas, inputs, volume), _window(canvas, volume))


def _nearest(canvas: Canvas, inputs: ViewInputs, boxes: Floats, count: int) -> NDArray[np.intp]:
    return np.argsort(np.linalg.norm(boxes.mean(axis=1) - _centre(canvas, inputs), axis=1), kind="stable")[:count]


def _note_if_partial(is_part: bool, canvas: Canvas, name: str) -> None:
    if is_part:
        canvas.add_note("in part", f"Only part of the {name} is drawn. {_HINT} another.")


def _hierarchy(canvas: Canvas, inputs: ViewInputs, volume: Volume) -> Hierarchy | None:
    if not volume.has_hierarchy:
        return None
    built = recipe_of(volume.internal.space(inputs.tier)).base  # a derived tier has no graph as a whole
    inner = _focus(canvas, inputs, volume) + np.array([[0.5], [-0.5]])
    return volume.hierarchy(Box(*volume.internal.grid.to_world(inner)), built and built.radius)


def _keys(cells: dense.Ints) -> dense.Ints:
    return cells[:, 0] << 40 | cells[:, 1] << 20 | cells[:, 2]


def _level_for(window: dense.Window, most_cells: int) -> int:
    return next(level for level in range(32) if dense.cell_count(window, level) <= most_cells)


def surface_of(
    volume: Volume, window: dense.Window, most_triangles: float, tier: Tier | None = None, most_cells: int = _MOST_CELLS
) -> tuple[int, Floats, dense.Ints]:
    """Meshes a tier, by default the geometry, at the finest level that fits. Returns that, vertices and faces."""
    tier, level = tier or volume.internal.occupancy, _level_for(window, most_cells)
    while len((found := dense.surface(tier, window, level))[1]) > most_triangles:
        level += 1
    return level, volume.internal.grid.to_world(found[0].astype(float)), found[1]
