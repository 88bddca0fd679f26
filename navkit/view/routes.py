"""The layers that show routes and missions, and where they failed."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import count, cycle
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils.validate import Floats, Triple
from navkit.autopilots.mission import Command
from navkit.motion import Trajectory
from navkit.planning import Route
from navkit.view.canvas import FAULT, INK, SERIES, Canvas, Trace, escaped
from navkit.view.inputs import ViewInputs
from navkit.view.voxels import draw_boxes

_Drawn = TypeVar("_Drawn", Route, Trajectory)

_MOST_SAMPLES = 20_000  # of all trajectories
_MOST_LABELS = 12
_TIME_AND_SPEED = "%{customdata[0]:.1f} s, %{customdata[1]:.2f} m/s"
_PLACE = "#047857"


def draw_visited(canvas: Canvas, inputs: ViewInputs) -> None:
    if visited := [route.visited for route in inputs.routes if route.visited is not None]:
        draw_boxes(canvas, inputs, np.concatenate(visited), "rgba(202,138,4,0.35)", "visited cells", 1)


def draw_paths(canvas: Canvas, inputs: ViewInputs) -> None:
    def draw(routes: list[Route], colour: str, dash: str, **style: Any) -> None:
        if routes:
            width = 6 if routes[0].trajectory is None else 2  # which is drawn over it
            line = {"color": colour, "width": width / (2 if canvas.cut else 1), "dash": dash}
            points = _with_gaps([route.points for route in routes])
            canvas.marks(points, colour, 2, mode="lines+markers", line=line, **style)

    found = [route for route in inputs.routes if route.ok]
    if len(found) == 1:
        draw(found, SERIES[0] if found[0].trajectory is None else INK, "solid")
    for routes, colour, name in _by_colour(found, inputs) if len(found) > 1 else ():
        draw(routes, colour, "solid", **({} if routes[0].trajectory else name))
    draw([route for route in inputs.routes if not route.ok and len(route.points)], FAULT, "dash")


def _by_colour(things: Sequence[_Drawn], inputs: ViewInputs) -> Iterator[tuple[list[_Drawn], str, Trace]]:
    """Groups routes or trajectories by colour, with a name for the legend while each has a colour of its own."""
    ranks = {id(each): rank for rank, route in enumerate(inputs.routes) for each in (route, route.trajectory)}
    others = count(len(inputs.routes))
    ranked = [(ranks[id(each)] if id(each) in ranks else next(others), each) for each in things]
    are_few = max(rank for rank, _ in ranked) < len(SERIES)
    for index, colour in enumerate(SERIES):
        if group := [each for rank, each in ranked if rank % len(SERIES) == index]:
            yield group, colour, {"name": f"route {index + 1}", "showlegend": True} if are_few else {}


def draw_sorties(canvas: Canvas, inputs: ViewInputs) -> None:
    for number, (route, colour) in enumerate(zip(inputs.routes if inputs.sorties else (), cycle(SERIES)), 1):
        flight, most = route.trajectory, max(_MOST_SAMPLES // len(inputs.routes), 20)
        points = route.points if flight is None else flight.sample(_times(flight, canvas, most)).position
        canvas.begin(f"sortie {number}")
        canvas.lines(points[None], colour, 3 if canvas.cut else 6)


def draw_trajectories(canvas: Canvas, inputs: ViewInputs) -> None:
    if not inputs.trajectories:
        return
    most = min(max(_MOST_SAMPLES // len(inputs.trajectories), 20), 1500)
    for trajectories, colour, name in _by_colour(inputs.trajectories, inputs):
        states = [trajectory.sample(_times(trajectory, canvas, most)) for trajectory in trajectories]
        points = _with_gaps([each.position for each in states])
        facts = _with_gaps([np.column_stack([each.time, np.linalg.norm(each.velocity, axis=1)]) for each in states])
        hover: Trace = {"customdata": facts.astype(np.float32), "hovertemplate": _TIME_AND_SPEED}
        if len(inputs.trajectories) > 1:
            canvas.points(points, mode="lines", line={"color": colour, "width": 3 if canvas.cut else 7}, **hover | name)
            continue
        speeds = np.nan_to_num(facts[:, 1]).astype(np.float32)
        scale = {"color": speeds, "colorscale": "Plasma", "cmin": 0, "cmax": 1.15 * float(speeds.max()) or 1}
        scale |= {"showscale": True, "colorbar": canvas.colour_bar("speed (m/s)")}
        if canvas.cut:  # a flat line has one colour
            canvas.points(points, mode="markers", marker=scale | {"size": 4}, **hover)
        else:
            canvas.points(points, mode="lines", line=scale | {"width": 9}, **hover)
    turns = np.linspace(0, math.tau, 65)
    circles = [[circle.point_at(turn) for turn in turns] for each in inputs.trajectories for circle in each.circles]
    canvas.lines(np.reshape(circles, (-1, len(turns), 3)), "#9c179e", 4)


def draw_mission(canvas: Canvas, inputs: ViewInputs) -> None:
    for number, (legs, colour) in enumerate(zip(inputs.flights, cycle(SERIES)), 1):
        if len(inputs.flights) > 1:
            canvas.begin(f"mission {number}")
        points = _with_gaps([line for _, line in legs])
        names = [name for name, line in legs for _ in range(len(line) + 1)][:-1]
        line = {"color": colour, "width": 3 if canvas.cut else 6}
        canvas.marks(points, colour, 2, mode="lines+markers", line=line, hovertext=names)
    if any(item.command == Command.RETURN for mission in inputs.missions for item in mission.items):
        canvas.notes.append("A return to launch is drawn at the autopilot's default height.")


def draw_bounds(canvas: Canvas, inputs: ViewInputs) -> None:
    """Draws the volume's bounds if a place is outside them."""
    if inputs.volume and (np.clip(inputs.marks, *inputs.volume.bounds) != inputs.marks).any():
        canvas.boxes(inputs.volume.bounds[None], "#64748b", 3)


def draw_places(canvas: Canvas, inputs: ViewInputs) -> None:
    surveys = [plan.route for plan in inputs.plans]  # whose via points are not the user's
    named = [(home, "home") for home in dict.fromkeys(row.home for each in inputs.sorties for row in each.table)]
    named = named or [pair for route in inputs.routes for pair in _named_places(route, with_via=route not in surveys)]
    named += [(point, f"point {rank}") for rank, point in enumerate(inputs.points)]
    if not named:
        return
    places, labels = _clamped(inputs, *zip(*named, strict=True))
    canvas.marks(places, _PLACE, 5, hovertext=labels)
    if len(labels) <= _MOST_LABELS:
        # At the picture's edge there may be no room for two poles, so the failure's label does for both.
        faults = inputs.clamped(np.reshape([route.failed_at for route in inputs.routes if route.failed_at], (-1, 3)))[0]
        is_near = (np.linalg.norm(places[:, None] - faults, axis=2) < canvas.size / 20).any(axis=1)
        rows = zip(named, labels, is_near, strict=True)
        texts = ["" if near and label != name else label for (_, name), label, near in rows]
        _label(canvas, places, texts, _PLACE, canvas.size / 10)


def draw_failures(canvas: Canvas, inputs: ViewInputs) -> None:
    faults = [(route.failed_at, route.status.name, route.message) for route in inputs.routes if not route.ok]
    for number, check in enumerate(inputs.checks, 1):
        if not check.ok:
            which = f" (mission {number})" if len(inputs.checks) > 1 else ""
            faults.append((check.failed_at, check.verdict.upper().replace(" ", "_") + which, check.message))
    canvas.notes[:0] = [f"{status}: {message}" for _, status, message in faults[:1]]
    if placed := [fault for fault in faults if fault[0] is not None]:
        places, statuses, messages = zip(*placed, strict=True)
        points, labels = _clamped(inputs, places, statuses)
        texts = [escaped(f"{label}: {message}", 60) for label, message in zip(labels, messages, strict=True)]
        canvas.marks(points, FAULT, 7, "diamond", hovertext=texts, hoverinfo="text")
        if len(labels) <= _MOST_LABELS:
            _label(canvas, points, labels, FAULT, canvas.size / 4)


def _named_places(route: Route, *, with_via: bool) -> list[tuple[Triple, str]]:
    if not route.places:
        return []
    start, *others = route.places if with_via else (route.places[0], route.places[-1])
    labels = [f"via {rank}" for rank in range(len(others) - 1)] + ["" if others[-1:] == [start] else "goal"]
    return [(start, "start"), *zip(others, labels, strict=False)]


def _clamped(inputs: ViewInputs, places: ArrayLike, labels: Sequence[str]) -> tuple[Floats, list[str]]:
    """Returns where to draw the places, and their labels, which say how far off those at the edge really are."""
    points, gaps = inputs.clamped(np.array(places, float))
    return points, [f"{label} ({_length(gap)} away)" if gap else label for label, gap in zip(labels, gaps, strict=True)]


def _length(metres: float) -> str:
    return f"{metres:.4g} m" if metres < 1000 else f"{metres / 1000:.4g} km"


def _label(canvas: Canvas, places: ArrayLike, texts: Sequence[str], colour: str, height: float) -> None:
    """Draws labels on poles, since a place may be among the geometry, or inside it."""
    tops = np.add(places, [0, 0, 0 if canvas.cut else height])
    tops[:, 2] = np.maximum(np.minimum(tops[:, 2], canvas.box[1, 2]), np.array(places)[:, 2])
    canvas.lines(np.stack([places, tops], axis=1), colour, 3)
    words: Trace = {"text": texts, "textposition": "top center", "textfont": {"color": colour, "size": 14}}
    if canvas.cut:  # inwards, or the picture's edge would cut them off
        is_right = tops[:, canvas.axes[0]] > canvas.box[:, canvas.axes[0]].mean()
        words |= {"textposition": np.where(is_right, "top left", "top right").tolist(), "cliponaxis": False}
    canvas.points(tops, mode="text", hoverinfo="skip", **words)


def _times(trajectory: Trajectory, canvas: Canvas, most: int) -> Floats:
    """Chooses times to sample: evenly, for the colours, and closer in the turns."""
    in_turns = trajectory.times_within(canvas.size / 5000)
    stride = math.ceil(2 * len(in_turns) / most)
    return np.union1d(np.linspace(0, trajectory.duration, most // 2), in_turns[::stride])


def _with_gaps(parts: list[Floats]) -> Floats:
    return np.concatenate([rows for part in parts for rows in (part, np.full_like(part[:1], np.nan))][:-1])
