"""A route's height, clearance, speed and acceleration along its length, against their limits."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from navkit._utils import validate
from navkit._utils.polylines import interpolated
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.motion import States
from navkit.planning import Route
from navkit.planning.arguments import checked_volume
from navkit.rules import Flow, HeightBand, Rule
from navkit.rules.rulebook import checked_rules
from navkit.rules.velocity_field import departing
from navkit.surveying.result import CoveragePlan, route_of
from navkit.view.canvas import FAULT, Trace, heading, make_figure
from navkit.volume import Volume

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_SAMPLES = 1500
_GAP = 0.035  # between panels, as a share of the height
_ROUTE = "#2563eb"
_LIMIT_LINE = {"type": "line", "x0": 0, "x1": 1, "line": {"color": FAULT, "dash": "dash", "width": 1.5}}
_LIMIT_LABEL = {"x": 1, "xanchor": "left", "font": {"size": 11, "color": FAULT}, "showarrow": False}


class _Panel(NamedTuple):
    title: str
    values: Floats
    limits: dict[str, float]
    backdrop: tuple[Trace, ...] = ()


def show_profile(
    volume: Volume, route: Route | CoveragePlan, rules: Rule | Iterable[Rule] = (), *, title: str | None = None
) -> Figure:
    """Plots a route's height, its height over the ground or seabed, its clearance, its speed and its acceleration.

    Dashed lines are the limits. The curves are samples, to look at: `plan` has proved what lies between them. In a
    `Flow`, speed is through the air or water, as its limit is.

    Args:
        volume: That it was planned in. Ground and clearance are those of its voxels.
        route: It must have points. Speed and acceleration need a trajectory.
        rules: Bands to draw besides the route's own hard ones.
        title: By default the route's message. A failed route's status and message are shown in any case.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (40, 10, 0)), headroom=10)
        >>> route = nk.plan(volume, (5, 5, 5), (35, 5, 5), rules=nk.HeightBand(2, 8))
        >>> [limit.text for limit in nk.show_profile(volume, route).layout.annotations]
        ["band's low: 2", "band's high: 8", 'radius: 0.5']
    """
    volume, route = checked_volume(volume), route_of(route)
    if not isinstance(route, Route):
        raise InputError(f"route must be a Route, as plan() returns, not {reprlib.repr(route)}")
    if not len(route.points):
        raise InputError(f"the route has no points to plot, though show() marks where it failed: {route.message}")
    given = (
        departing(rule, route.depart) if isinstance(rule, Flow) and rule.times is not None else rule
        for rule in checked_rules(rules)
    )
    listed = list(dict.fromkeys([*route.internal.limits, *filter(None, [route.flow]), *given]))
    states = None
    if route.trajectory is None:
        corners = _distances_along(route.points)
        distances = np.union1d(np.linspace(0, corners[-1], _SAMPLES), corners)
        points = interpolated(distances, corners, route.points)
    else:
        states = route.trajectory.sample(np.linspace(0, route.trajectory.duration, _SAMPLES))
        points, distances = states.position, _distances_along(states.position)
    panels = _place_panels(volume, route, points, listed) + (_motion_panels(route, states, listed) if states else [])
    message = route.message if route.ok else f"{route.status.name}: {route.message}"
    notes = [] if route.ok or title is None else [message]
    return _figure(panels, distances, *heading(message if title is None else validate.text(title, "title"), notes))


def _distances_along(points: Floats) -> Floats:
    return np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])


def _place_panels(volume: Volume, route: Route, points: Floats, rules: list[Rule]) -> list[_Panel]:
    heights = volume.raycast(points, (0, 0, -1))
    heights[np.isinf(heights)] = np.nan
    ground, is_wet = points[:, 2] - heights, route.domain == "underwater"
    floor = np.full(len(points), np.nanmin([*ground, points[:, 2].min()]))
    backdrop: list[Trace] = [
        {"y": floor, "line": {"width": 0}, "hoverinfo": "skip"},
        {"y": np.fmax(ground, floor), "name": "ground", "fill": "tonexty", "line": {"color": "#8896a8", "width": 1}},
    ]
    if route.water:
        backdrop.append({"y": points[:, 2] + route.depth(points), "name": "water", "line": {"color": "#38bdf8"}})
    # The limits of each panel. Only a band over the ground can measure distance.
    limits: dict[str, dict[str, float]] = {"water": {}, "datum": {}, "ground": {}, "distance": {}}
    if route.domain not in ("ground", "climb"):
        limits["distance"]["radius and spare" if route.spare else "radius"] = route.radius + route.spare
    for band in (rule for rule in rules if isinstance(rule, HeightBand)):
        if band.above == "water":
            limits["water"] = {"band's top": -band.high, "band's bottom": -band.low}
        else:
            panel = "distance" if band.measure == "distance" else band.above
            limits[panel] |= {"band's low": band.low, "band's high": band.high}
    panels = [
        _Panel("z (m)", points[:, 2], limits["datum"], tuple(backdrop)),
        _Panel(f"over {'seabed' if is_wet else 'ground'} (m)", heights, limits["ground"]),
        _Panel("clearance (m)", volume.clearance(points), limits["distance"]),
    ]
    return [_Panel("depth (m)", route.depth(points), limits["water"]), *panels] if is_wet else panels


def _motion_panels(route: Route, states: States, rules: list[Rule]) -> list[_Panel]:
    flow = next((rule for rule in rules if isinstance(rule, Flow)), None)
    speeds = np.linalg.norm(states.velocity - (flow.sample(states.position, states.time) if flow else 0), axis=1)
    assert route.vehicle is not None
    by_domain = {domain: route.vehicle.in_domain(domain).limits for domain in route.domains}

    def limits(name: str) -> dict[str, float]:
        found = {f"limit ({domain})": getattr(each, name) for domain, each in by_domain.items()}
        return {label if len(found) > 1 else "limit": limit for label, limit in found.items() if limit is not None}

    panels = [_Panel("speed in flow (m/s)" if flow else "ground speed (m/s)", speeds, limits("speed"))]
    if accel := limits("accel"):
        panels.append(_Panel("accel. (m/s²)", np.linalg.norm(states.acceleration, axis=1), accel))
    if level_accel := limits("level_accel"):
        panels.append(_Panel("level accel. (m/s²)", np.hypot(*states.acceleration[:, :2].T), level_accel))
    return panels


def _figure(panels: list[_Panel], distances: Floats, top: dict[str, Any], margin: int) -> Figure:
    layout: dict[str, Any] = {"title": top, "margin": {"t": margin + 10, "r": 140}, "height": 120 + 135 * len(panels)}
    layout |= {"showlegend": False, "hovermode": "x unified", "shapes": [], "annotations": []}
    layout["xaxis"] = {"title": {"text": "along the route (m)"}, "anchor": f"y{len(panels)}"}
    traces: list[Trace] = []
    for rank, panel in enumerate(panels):
        number, share = str(rank + 1) if rank else "", 1 / len(panels)
        axis = {"title": {"text": panel.title, "font": {"size": 12}}, "rangemode": "tozero" if rank else "normal"}
        layout[f"yaxis{number}"] = axis | {"domain": [max(1 - (rank + 1) * share, 0), 1 - rank * share - _GAP]}
        values = np.where(np.isfinite(panel.values), panel.values, np.nan)
        for trace in (*panel.backdrop, {"y": values, "name": panel.title, "line": {"color": _ROUTE}}):
            traces.append({"type": "scatter", "mode": "lines", "x": distances, "yaxis": f"y{number}"} | trace)
        axes = {"xref": "paper", "yref": f"y{number}"}
        for name, limit in panel.limits.items():
            if math.isfinite(limit):
                layout["shapes"].append(axes | _LIMIT_LINE | {"y0": limit, "y1": limit})
                layout["annotations"].append(axes | _LIMIT_LABEL | {"y": limit, "text": f"{name}: {limit:.4g}"})
    return make_figure(traces, layout)
