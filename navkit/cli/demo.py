"""`navkit demo`."""

from __future__ import annotations

import argparse
from time import perf_counter
from typing import TYPE_CHECKING

import navkit as nk
from navkit import scenes
from navkit.cli.report import as_text

if TYPE_CHECKING:
    from navkit.cli.options import Commands


def add_command(commands: Commands) -> None:
    summary = "build a generated city, and plan a route across it"
    commands.add_parser("demo", help=summary, description=summary).set_defaults(run=run)


def run(_: argparse.Namespace) -> int:
    city = scenes.city()
    began = perf_counter()
    volume = nk.build(city.mesh, bounds=city.bounds)
    print(f"Built a city of {len(city.faces)} triangles in {perf_counter() - began:.2f} s: {volume}")
    start, goal = city.queries[0]
    route = nk.plan(volume, start, goal)
    print(f"Planned across it in {route.stats.seconds * 1000:.1f} ms, by {route.stats.method} search.")
    print(as_text(route, with_points=True))
    return 0 if route.ok else 1
