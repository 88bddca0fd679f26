"""A route as an autopilot takes it: straight legs that survive rounding, and the ground under its start."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from navkit._checks import Floats, Triple, frozen
from navkit._core.outline import Outliner, top_below
from navkit.motion.hover import Stop
from navkit.volume import Volume

if TYPE_CHECKING:
    from navkit.planning.request import Request

ROUNDING = 0.013  # metres that a mission's whole centimetres and 1e-7 degrees may move a point, and a little more


class Ground(NamedTuple):
    height: float  # the foot of the highest occupied voxel under a point, or else the floor of the bounds
    doubt: float  # how much higher the surface may be: a voxel, or infinity where there is none
    is_open: bool  # whether only the ground's own margin is in the column


class Outline(NamedTuple):
    points: Floats
    reaches: Floats  # how far along both its legs each corner may be cut; infinity for up to their middles
    stops: dict[int, Stop]  # by index
    spare: float  # that the legs keep beyond the radius and ROUNDING
    has_headroom: bool  # whether they are clear up to a voxel higher
    ground: Ground


def ground_under(volume: Volume, radius: float, point: Triple) -> Ground:
    """`radius` is a tier's. On a slope of 45 degrees, its margin is 1.5 times as deep."""
    top, margin_top = top_below(volume._occupancy, point), top_below(volume._tier(radius), point)
    floor, voxel = volume._grid.low[2], volume.voxel_size
    is_open = not margin_top > (floor if math.isnan(top) else top) + 1.5 * radius + 2.001 * voxel
    return Ground(floor, math.inf, is_open) if math.isnan(top) else Ground(top - voxel, voxel, is_open)


def outline_of(
    request: Request, corners: Floats, rows: Sequence[int], stops: Sequence[Stop], margin: float
) -> Outline | None:
    """Of a polygon that keeps `margin` from the request's tier, with `stops` at its `rows`. `None` if it lacks room."""
    outliner = Outliner(request.space.tier, corners, rows, ROUNDING)
    if margin < ROUNDING and outliner.widen():
        margin = ROUNDING
    spare = request.space.radius - request.radius + margin - ROUNDING
    if spare < -1e-12:
        return None
    table, rows, has_headroom = outliner.survey(request.piloting is not None)
    ground = ground_under(request.volume, request.space.radius, stops[0].place)
    frozen(table)
    return Outline(
        table[:, :3], table[:, 3], dict(zip(rows, stops, strict=True)), max(spare, 0.0), has_headroom, ground
    )
