"""One checker for the paths of all tools: the exact distance to the scene's triangles, by the tests' oracle."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from tests.oracles import clearance

from ..benchmarks.adapters.answers import Answer
from ..benchmarks.common import scene
from .table import Row, missing

RADIUS = 0.5
TOLERANCE = 1e-3  # for the chords that stand for a curve


class Tool(NamedTuple):
    name: str
    module: str
    answer: Callable[[Any], Answer]


def compete(name: str, queries: Sequence[Any], tools: list[Tool]) -> list[Row]:
    """The tools take turns at each query, so that a slow spell of the machine falls on all. navkit comes first."""
    answers: dict[str, list[Answer]] = {tool.name: [] for tool in tools if find_spec(tool.module)}
    for query in queries:
        for tool in tools:
            if tool.name in answers:
                answers[tool.name].append(tool.answer(query))
    own = answers[tools[0].name]
    return [_row(name, t.name, answers[t.name], own) if t.name in answers else missing(t.name) for t in tools]


def _row(name: str, tool: str, answers: list[Answer], own: list[Answer]) -> Row:
    solved = [answer for answer in answers if answer.points is not None]
    remarks = [f"solves {len(solved)} of {len(answers)}"] if len(solved) < len(answers) else []
    if solved:
        remarks += [_clearness(name, solved), *_measure("length", "m", answers, own)]
        remarks += [*_measure("duration", "s", answers, own), *_top_speed(solved)]
    return Row(tool, float(np.mean([answer.seconds for answer in answers])), "; ".join(remarks))


def _clearness(name: str, solved: list[Answer]) -> str:
    triangles = scene(name).vertices[scene(name).faces]
    gaps = np.array([clearance(answer.points, triangles) for answer in solved])
    return f"{(gaps >= RADIUS - TOLERANCE).sum()} of {len(gaps)} clear, least {gaps.min():.2f} m"


def _measure(field: str, symbol: str, answers: list[Answer], own: list[Answer]) -> list[str]:
    """navkit's mean, or a peer's against it where both solve, in bold if it is less."""
    values, reference = (np.array([getattr(answer, field) for answer in side]) for side in (answers, own))
    both = np.isfinite(values + reference)
    if not both.any():
        return []
    if answers is own:
        return [f"{field} {values[both].mean():.1f} {symbol}"]
    change = values[both].sum() / reference[both].sum() - 1
    return [f"**{field} {change:+.1%}**" if change < 0 else f"{field} {change:+.1%}"]


def _top_speed(solved: list[Answer]) -> list[str]:
    speeds = [
        np.linalg.norm(np.diff(answer.points, axis=0), axis=1).max() * (len(answer.points) - 1) / answer.duration
        for answer in solved
    ]
    return [f"up to {max(speeds):.1f} m/s"] if np.isfinite(speeds).all() else []
