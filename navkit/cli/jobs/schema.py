"""The keys of a job and their types. They come from the library's signatures, so that the two cannot drift apart.

A hint is a type annotation, a `Form`, a function whose result will do, or a tuple of these as alternatives.
"""

from __future__ import annotations

import datetime
import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, is_dataclass
from functools import cache
from pathlib import Path
from types import GenericAlias, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import navkit as nk
from navkit.geometry import Shape
from navkit.rules import Rule
from navkit.vehicles import VEHICLES


class Numbers:
    """A number, nested lists of numbers, or a `.npy` file."""


class Point:
    """Three numbers."""


@dataclass(frozen=True, eq=False)
class Form:
    """A table whose keys are the arguments of a function."""

    function: Callable[..., Any]
    keys: Mapping[str, Any]
    required: Collection[str] = ()


def members(hint: Any) -> list[Any]:
    """Lists a hint's alternatives."""
    if isinstance(hint, tuple):
        return [member for each in hint for member in members(each)]
    return members(get_args(hint)) if get_origin(hint) in (Union, UnionType) else [hint]


def _one_or_more(*hints: Any) -> tuple[Any, ...]:
    return *hints, GenericAlias(list, hints)


# In place of the library's aliases, which hold types that TOML lacks. A table's keys are text, and so a tag is.
_ALIASES = {
    "AreaLike": Path | Numbers | list[nk.LatLon],
    "ArrayLike": Numbers,
    "Outline": Numbers | list[nk.LatLon],
    "Parameters": Path | dict[str, float],
    "Place": Point | nk.LatLon | nk.AboveGround | nk.Waypoint | nk.Loiter | nk.Runway,
    "Tag": str,
    "Time": float | str | datetime.date,
    "Times": Numbers | list[str | datetime.date],
    "object": str | int,
    # No key has these types, whose libraries are not imported until they are needed.
    "Figure": Any,
    "SourceLike": Any,
}

# The keys that hold lengths or places, in whatever table. Their numbers may have a unit, as in "400ft".
LENGTHS = {
    *("alt", "anchor", "bounds", "ceiling", "cell_size", "centre", "chunk_size", "deepest", "distance", "end", "floor"),
    *(
        "goal",
        "headroom",
        "height",
        "high",
        "home",
        "length",
        "level",
        "look_at",
        "low",
        "max_step",
        "origin",
        "outline",
    ),
    *("padding", "place", "position_error", "radius", "radius_tiers", "region", "return_height", "shallowest", "size"),
    *("snap", "spare", "start", "turn_radius", "via", "voxel_size", "where", "x", "y", "z"),
    *("gsd", "max_range", "metres", "points", "spacing", "tolerance", "width"),
}


def _where(lat: float, lon: float, alt: float = 0) -> nk.LatLon:
    return nk.LatLon(lat, lon, alt)


_WHERE = Form(_where, dict.fromkeys(("lat", "lon", "alt"), float), ("lat", "lon"))
_PUBLIC = [getattr(nk, name) for name in nk.__all__]
_RULES = _one_or_more(Rule, nk.read_fences, nk.read_flow)
_RETYPED: dict[Callable[..., Any], dict[str, Any]] = {
    nk.Hybrid: {"rules": GenericAlias(dict, (str, _RULES))},
    nk.read_flow: {"time": _one_or_more(int, str, datetime.date)},
    nk.AboveGround: {"where": (Numbers, _WHERE)},
    nk.Waypoint: {"actions": _one_or_more(nk.Photo, nk.Gimbal, nk.Video, nk.PhotoEvery)},
}


def _form(function: Callable[..., Any], *left_out: str, **retyped: Any) -> Form:
    """Makes a function's or a class's form from its signature. `retyped` replaces hints, or adds keys."""
    annotated = function
    if inspect.isclass(function) and not (is_dataclass(function) or issubclass(function, tuple)):
        annotated = function.__init__
    hints = get_type_hints(annotated, localns=_ALIASES) | {"path": Path}
    parameters = [
        each
        for each in inspect.signature(function).parameters.values()
        if each.name not in ("volume", *left_out) and each.kind is not each.VAR_POSITIONAL
    ]
    keys = {each.name: hints[each.name] for each in parameters}
    return Form(function, keys | retyped, [each.name for each in parameters if each.default is each.empty])


@cache
def form_of(function: Callable[..., Any]) -> Form:
    return _form(function, **_RETYPED.get(function, {}))


def forms_in(hint: Any) -> list[Form]:
    """Lists the tables that a hint allows, with those of subclasses."""
    forms = []
    for kind in members(hint):
        if isinstance(kind, Form):
            forms.append(kind)
        elif kind in _PUBLIC:
            forms += [form_of(each) for each in _PUBLIC if kind in getattr(each, "__mro__", [each])]
    return forms


def _section(function: Callable[..., Any], *left_out: str, **retyped: Any) -> Form:
    """Makes a form in which nothing is required, since flags may give it, and other commands do not need it."""
    return Form(function, _form(function, *left_out, **retyped).keys)


_SURFACE = Path, nk.read, Shape, nk.Mesh, nk.Points
SECTIONS = {
    "read": _section(nk.read, "path", "bounds"),
    "build": _section(nk.build, "source", "executor", progress=bool, scheduler=str),
    "plan": _section(nk.plan, "vehicle", "rules", waypoints=Path, best_departure=GenericAlias(list, _ALIASES["Time"])),
    "survey": _section(nk.survey, "vehicle", "camera", "rules", home=_one_or_more(_ALIASES["Place"])),
    "inspect": _section(
        nk.inspect, "vehicle", "camera", "rules", "progress", target=_SURFACE, home=_one_or_more(_ALIASES["Place"])
    ),
    "check": _section(nk.check, "rules", "origin", "home", path=(Path, list[Point | nk.LatLon | nk.AboveGround])),
    "export": _section(nk.export, "route", "path", "origin", "home"),
    "view": _section(nk.show, "origin", layers=GenericAlias(list, Literal[nk.LAYERS]), source=bool, profile=bool),
}
OUTPUT = Form(dict, {"path": Path, **SECTIONS["export"].keys, **SECTIONS["view"].keys}, ["path"])
JOB = Form(
    dict,
    {
        "sources": _one_or_more(*_SURFACE, nk.Terrain, nk.Voxels),
        "origin": nk.LatLon,
        "home": (float, Point, nk.LatLon, list[Point | nk.LatLon]),
        "turnaround": float,
        "vehicle": VEHICLES,
        "camera": (str, nk.Camera),
        "rules": _RULES,
        "outputs": _one_or_more(Path, OUTPUT),
        **SECTIONS,
    },
)
