"""A route or a check in words, and as JSON."""

from __future__ import annotations

import dataclasses
from typing import Any

import navkit as nk


def as_text(route: nk.Route, *, with_points: bool) -> str:
    lines = [f"{route.status.name}: {route.message}"]
    if with_points:
        lines += [f"{x!r:>22} {y!r:>22} {z!r:>22}" for x, y, z in route.points.tolist()]
    return "\n".join(lines)


def as_record(route: nk.Route) -> dict[str, Any]:
    return {
        "status": route.status.name,
        "ok": route.ok,
        "message": route.message,
        "length": route.length if route.ok else None,
        "cost": route.cost if route.ok else None,
        "radius": route.radius,
        "spare": route.spare,
        "points": route.points.tolist(),
        "stats": route.stats._asdict(),
    }


def check_record(result: nk.Check) -> dict[str, Any]:
    fields = dataclasses.asdict(result)
    names = ("ok", "message", "item", "point", "place", "home", "warnings")
    return {"status": "CLEAR" if result else "NOT_CLEAR", **{name: fields[name] for name in names}}
