"""The layers of a picture, in the order in which they are drawn."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from navkit.view import geometry, routes, rules, voxels
from navkit.view.canvas import Canvas
from navkit.view.inputs import Things
from navkit.volume import Volume

_Painter = Callable[[Canvas, Things], None]


class Layer(NamedTuple):
    draw: _Painter
    in_space: bool  # whether it is shown at first
    on_slice: bool


def _of_volume(draw: Callable[[Canvas, Things, Volume], None]) -> _Painter:
    return lambda canvas, things: None if things.volume is None else draw(canvas, things, things.volume)


PAINTERS = {
    "source": Layer(geometry.draw_sources, True, False),
    "water": Layer(rules.draw_water, True, True),
    "costs": Layer(_of_volume(rules.draw_costs), True, True),
    "forbidden": Layer(_of_volume(rules.draw_forbidden), False, True),
    "margin": Layer(_of_volume(voxels.draw_margin), False, True),
    "occupied": Layer(_of_volume(voxels.draw_occupied), True, True),
    "free": Layer(_of_volume(voxels.draw_free_cells), False, False),
    "chunks": Layer(_of_volume(voxels.draw_chunks), False, False),
    "clusters": Layer(_of_volume(voxels.draw_clusters), False, False),
    "portals": Layer(_of_volume(voxels.draw_portals), False, False),
    "edges": Layer(_of_volume(voxels.draw_edges), False, False),
    "dirty": Layer(_of_volume(voxels.draw_dirty), True, True),
    "rules": Layer(rules.draw_rules, True, True),
    "flow": Layer(rules.draw_flows, True, True),
    "visited": Layer(routes.draw_visited, True, True),
    "path": Layer(routes.draw_paths, True, True),
    "trajectory": Layer(routes.draw_trajectories, True, True),
}
LAYERS = tuple(PAINTERS)
