"""A request for a route, checked."""

from __future__ import annotations

import reprlib
from typing import Literal, NamedTuple

from numpy.typing import ArrayLike

from navkit import _checks
from navkit._checks import Triple
from navkit._core import planner
from navkit.errors import InputError
from navkit.volume import Volume
from navkit.volume.assembly import FreeSpace
from navkit.volume.workspaces import NO_LIMIT

Method = Literal["auto", "direct", "hierarchical"]
METHODS: dict[Method, int] = {
    "auto": int(planner.Method.AUTO),
    "direct": int(planner.Method.DIRECT),
    "hierarchical": int(planner.Method.HIERARCHICAL),
}
DEFAULT_HEURISTIC_SCALE = 1.05
MAX_HEURISTIC_SCALE = 1000


class Request(NamedTuple):
    volume: Volume
    space: FreeSpace
    start: Triple
    goal: Triple
    radius: float
    method: int
    heuristic_scale: float
    max_expansions: int


def checked_volume(volume: object) -> Volume:
    if not isinstance(volume, Volume):
        raise InputError(f"volume must be a Volume, as build() returns, not {reprlib.repr(volume)}")
    return volume


def checked_request(
    volume: Volume,
    start: ArrayLike,
    goal: ArrayLike,
    radius: float | None,
    spare: float | None,
    method: Method,
    heuristic_scale: float | None,
    max_expansions: int | None,
) -> Request:
    space = checked_volume(volume)._space(radius)
    radius = space.radius if radius is None else float(radius)
    if spare is not None:
        space = volume._space(radius + _checks.not_negative(spare, "spare"), "radius plus spare")
    return Request(
        volume,
        space,
        _checks.point(start, "start"),
        _checks.point(goal, "goal"),
        radius,
        METHODS[_checks.choice(method, "method", METHODS)],
        DEFAULT_HEURISTIC_SCALE if heuristic_scale is None else _checked_scale(heuristic_scale),
        NO_LIMIT if max_expansions is None else min(_checks.count(max_expansions, "max_expansions", least=0), NO_LIMIT),
    )


def _checked_scale(heuristic_scale: float) -> float:
    scale = _checks.not_negative(heuristic_scale, "heuristic_scale")
    if scale > MAX_HEURISTIC_SCALE:
        raise InputError(f"heuristic_scale must be at most {MAX_HEURISTIC_SCALE}, not {scale:g}")
    return scale
