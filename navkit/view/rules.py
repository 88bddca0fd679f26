"""The layers that show rules, costs, water and flows."""

from __future__ import annotations

from typing import Any

import numpy as np

from navkit._core.costs.costs import path_cost
from navkit._utils.dates import time_text
from navkit._utils.validate import Floats
from navkit.geometry import KeepIn, Shape
from navkit.geometry.fences import Region
from navkit.geometry.geographic_shapes import placed
from navkit.rules import Flow, Link, Tabu, Tether, Zone
from navkit.rules.hard import between
from navkit.rules.kinds import NO_FLY
from navkit.rules.velocity_field import departing
from navkit.view.canvas import FAULT, Canvas, escaped
from navkit.view.geometry import ShapeDetail, merged, shape_triangles
from navkit.view.inputs import ViewInputs
from navkit.view.voxels import draw_translucent
from navkit.volume import Volume
from navkit.volume.overlays.derived_tier import masked

_WATER, _CABLE = "#38bdf8", "#7c3aed"
_MOST_NAMED = 40  # shapes that get a trace, and so a label, of their own
_COST_CELLS, _ARROWS = 96, 10  # along the longer side


def draw_rules(canvas: Canvas, inputs: ViewInputs) -> None:
    _draw_regions(canvas, inputs)
    for rule in inputs.rules:
        if isinstance(rule, Link | Tabu | Tether):
            ends = [rule.anchor] if isinstance(rule, Tether) else [rule.start, rule.end]
            points = [inputs.in_world(end, "a rule's place") for end in ends]
            hover: dict[str, Any] = {"hovertext": escaped(repr(rule), 60), "hoverinfo": "text", "mode": "lines+markers"}
            canvas.marks(points, FAULT if isinstance(rule, Tabu) else _CABLE, 4, "square", **hover)
    for cable in (cable for route in inputs.routes for cable in route.internal.cables):
        label = f"The tether at its longest, {cable.length:.1f} m"
        canvas.lines(cable.corners[None], _CABLE, 3, hovertext=label, hoverinfo="text")


def _draw_regions(canvas: Canvas, inputs: ViewInputs) -> None:
    if canvas.cut:
        return
    regions = [rule for rule in inputs.rules if isinstance(rule, Region)]
    groups: dict[tuple[str, float, str], list[Shape]] = {}
    for rule in regions:
        look = _colour_of(rule), 0.1 if isinstance(rule, KeepIn) else 0.3
        label = repr(rule) if len(regions) <= _MOST_NAMED else ""
        groups.setdefault((*look, label), []).extend(shapes_of(rule, canvas, inputs))
    detail = ShapeDetail.of([shape for shapes in groups.values() for shape in shapes], canvas)
    for (colour, opacity, label), shapes in groups.items():
        if parts := [shape_triangles(shape, canvas.box, detail.corners) for shape in shapes[:: detail.stride]]:
            hover: dict[str, Any] = {"hovertext": escaped(label, 60), "hoverinfo": "text" if label else "skip"}
            canvas.mesh(*merged(parts), color=colour, opacity=opacity, **hover)
    detail.add_note(canvas)


def draw_forbidden(canvas: Canvas, inputs: ViewInputs, volume: Volume) -> None:
    """Draws all that the hard rules block, as the planner sees it. The water's barrier is left out."""
    if masks := [barrier.mask for barrier in inputs.rulebook.barriers if barrier.is_fence or barrier.is_band]:
        draw_translucent(
            canvas,
            inputs,
            volume,
            masked(volume, None, masks, with_graph=False, is_coarse=True).tier,
            FAULT,
            "forbidden space",
        )


def draw_costs(canvas: Canvas, inputs: ViewInputs, volume: Volume) -> None:
    if not inputs.rulebook.costs:
        return
    plane = _plane(canvas, inputs, volume)
    points, costs, tier = _samples(plane, _COST_CELLS), inputs.rulebook.costs, volume.internal.tier(inputs.tier)
    step = np.array([[0, 0, 0], [0, 0, volume.voxel_size / 64]])
    below = np.minimum(points, volume.bounds[1] - step[1]).reshape(-1, 3)
    factors = np.array([path_cost(costs, tier, point + step) for point in below]) / step[1, 2]
    values = np.where(np.abs(factors - 1) < 1e-4, np.nan, factors).astype(np.float32).reshape(points.shape[:3])
    if not np.isnan(values).all():
        low, high = ("zmin", "zmax") if canvas.cut else ("cmin", "cmax")
        scale = {"colorscale": "YlOrRd", low: min(np.nanmin(values), 1), high: max(np.nanmax(values), 1)}
        image = values.squeeze(canvas.cut.axis if canvas.cut else 2)
        canvas.image(image, plane, colorbar=canvas.colour_bar("cost of a metre"), opacity=0.7, **scale)
        if not canvas.cut:
            height = f"at z = {plane[0, 2]:.4g} m"
            canvas.add_note(height, f"Costs are drawn {height}, where they are not 1.")


def draw_water(canvas: Canvas, inputs: ViewInputs) -> None:
    for body in inputs.volume.water if inputs.volume else {body for route in inputs.routes for body in route.water}:
        if not canvas.in_view(body.bounds[None]).all():
            continue
        box = np.clip(body.bounds, *canvas.box)
        if canvas.cut:
            scale = {"colorscale": [[0, _WATER], [1, _WATER]], "showscale": False}
            canvas.image(np.ones((1, 1)), box, opacity=0.25, hoverinfo="skip", **scale)
        else:
            corners = box[[[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]], [0, 1, 2]]
            canvas.mesh(corners, np.array([[0, 1, 2], [0, 2, 3]]), color=_WATER, opacity=0.22, hoverinfo="skip")


def draw_flows(canvas: Canvas, inputs: ViewInputs) -> None:
    flows = [rule for rule in inputs.rules if isinstance(rule, Flow)]
    if not (flows or inputs.fields):
        return
    plane = _plane(canvas, inputs, inputs.volume)
    points = _samples(plane, _ARROWS * (2 if canvas.cut else 1)).reshape(-1, 3)
    points = points[inputs.volume.is_free(points, 0)] if inputs.volume else points
    length = 0.8 * np.ptp(plane, axis=0).max() / _ARROWS / (2 if canvas.cut else 1)
    if flows:
        vectors = np.concatenate([flow.sample(points) for flow in flows])
        canvas.arrows(np.tile(points, (len(flows), 1)), vectors, length, "#0284c7")
        fastest = f"{np.linalg.norm(vectors, axis=1).max(initial=0):.3g} m/s"
        times = (time_text(departing(flow, None).depart or 0) for flow in flows if flow.times is not None)
        when = "".join(f", at {text}" for text in dict.fromkeys(times))
        canvas.add_note(f"up to {fastest}", f"The longest arrow of the flow is {fastest}{when}.")
    for field in inputs.fields:
        canvas.arrows(points, field.sample(points).direction, length, "#059669")


def _colour_of(rule: Region) -> str:
    if isinstance(rule, Zone) and rule.cost < NO_FLY:
        return "#f59e0b" if rule.cost >= 1 else "#06b6d4"
    return "#16a34a" if isinstance(rule, KeepIn) else FAULT


def shapes_of(rule: Region, canvas: Canvas, inputs: ViewInputs) -> list[Shape]:
    """Returns a rule's shapes that are in view. Heights above the ground count from it under each shape's middle."""
    shapes = []
    for given in rule.shapes:
        shape = placed(given, inputs.crs, repr(rule), canvas.box, rule.above)
        if shape and "ground" in rule.above:
            lift = np.where(np.array(rule.above) == "ground", _ground_at(shape, canvas, inputs), 0)
            shape = between(shape, *shape.bounds[:, 2] + lift)
        if shape and canvas.in_view(shape.bounds[None]).all():
            shapes.append(shape)
    return shapes


def _ground_at(shape: Shape, canvas: Canvas, inputs: ViewInputs) -> float:
    if inputs.volume is None:
        return float(canvas.box[0, 2])
    sky = np.clip([*shape.bounds[:, :2].mean(axis=0), np.inf], *inputs.volume.bounds)
    return float(max(sky[2] - inputs.volume.raycast(sky, (0, 0, -1)), inputs.volume.bounds[0, 2]))


def _plane(canvas: Canvas, inputs: ViewInputs, volume: Volume | None) -> Floats:
    """Returns the slice as a flat box, or else a level one at the routes' middle height."""
    plane = np.clip(canvas.box, *volume.bounds) if volume else canvas.box.copy()
    axis, at = canvas.cut or (2, np.median(inputs.marks[:, 2]) if len(inputs.marks) else plane[:, 2].mean())
    plane[:, axis] = np.clip(at, *plane[:, axis])
    return plane


def _samples(box: Floats, along: int) -> Floats:
    """Returns the centres of about square cells that fill a box, shape (nx, ny, nz, 3)."""
    sides = np.ptp(box, axis=0)
    counts = np.maximum(np.round(along * sides / (sides.max() or 1)), 1).astype(int)
    return np.asarray(box[0] + sides * (np.moveaxis(np.indices(counts), 0, -1) + 0.5) / counts)
