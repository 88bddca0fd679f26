"""A route as an autopilot takes it: straight legs that survive rounding, and the ground under its start."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from navkit._checks import Floats, Triple, frozen
from navkit._core.outline import Outliner, surfaces_below
from navkit.motion import Hover
from navkit.motion.hover import Stop
from navkit.volume import Volume

if TYPE_CHECKING:
    from navkit.planning.request import Request

ROUNDING = 0.013  # metres that a mission's whole centimetres and 1e-7 degrees may move a point, and a little more
_STEEPEST = 2  # voxels by which the ground may fall to the next column; more is an edge


class Ground(NamedTuple):
    """Under a point. Where there is none, `low` is the floor of the bounds and `top` is NaN."""

    low: float  # the surface is no lower,
    top: float  # and no higher
    is_edge: bool  # whether it may be a wire, or the edge of a roof, with the true ground far below
    beneath: float  # the height of the next surface under it, or NaN
    is_open: bool  # whether only the ground's own margin is in the column
    is_submerged: bool = False  # whether it is the bed of a body of water


class Outline(NamedTuple):
    points: Floats
    reaches: Floats  # how far along both its legs each corner may be cut; infinity for up to their middles
    stops: dict[int, Stop]  # by index
    spare: float  # that the legs keep beyond the radius and ROUNDING
    has_headroom: bool  # whether they are clear as much higher as the ground may be
    ground: Ground


def is_in_water(volume: Volume, point: Triple) -> bool:
    return any(((body.bounds[0] <= point) & (point < body.bounds[1])).all() for body in volume.water)


def ground_under(volume: Volume, radius: float, point: Triple) -> Ground:
    """`radius` is a tier's. On a slope of 45 degrees, its margin is 1.5 times as deep."""
    top, lowest, beneath = surfaces_below(volume._occupancy, point)
    floor, voxel = volume._grid.low[2], volume.voxel_size
    margin_top = surfaces_below(volume._tier(radius), point)[0]
    is_open = not margin_top > (floor if math.isnan(top) else top) + 1.5 * radius + 2.001 * voxel
    if math.isnan(top):
        return Ground(floor, top, False, beneath, is_open)
    is_edge = not top - lowest < (_STEEPEST + 0.5) * voxel
    is_submerged = is_in_water(volume, (point[0], point[1], top))
    return Ground((top if is_edge else lowest) - voxel, top, is_edge, beneath, is_open, is_submerged)


def outline_of(
    request: Request, corners: Floats, rows: Sequence[int], stops: Sequence[Stop], margin: float
) -> Outline | None:
    """Of a polygon that keeps `margin` from the request's tier, with `stops` at its `rows`. `None` if it lacks room."""
    outliner = Outliner(
        request.space.tier,
        corners,
        rows,
        [row for row, stop in zip(rows, stops, strict=True) if stop.is_contact],
        ROUNDING,
    )
    if margin < ROUNDING and outliner.widen():
        margin = ROUNDING
    spare = request.space.radius - request.radius + margin - ROUNDING
    if spare < -1e-12:
        return None
    if request.book and request.book.has_bands:
        spare = max(margin - ROUNDING, 0)
    ground = ground_under(request.base, request.space.radius, stops[0].place)
    x, y, top = stops[0].place
    if request.book and not request.book.allows_climb(request.base, (x, y, ground.low), top):
        ground = ground._replace(is_open=False)
    hovers = request.piloting is not None and isinstance(request.piloting.vehicle, Hover)
    lift = 0 if math.isnan(ground.top) else round((ground.top - ground.low) / request.volume.voxel_size)
    table, rows, has_headroom = outliner.survey(hovers, lift)
    frozen(table)
    return Outline(
        table[:, :3], table[:, 3], dict(zip(rows, stops, strict=True)), max(spare, 0.0), has_headroom, ground
    )
