"""A route as an autopilot takes it: straight legs that survive rounding, and the ground under its start."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from navkit._checks import Floats, Triple, frozen
from navkit._core.outline import Outliner
from navkit.motion import Hover
from navkit.motion.hover import Stop
from navkit.planning.columns import ROUNDING, Ground, columns_beside, ground_under, is_open_beside

if TYPE_CHECKING:
    from navkit.planning.request import Request


class Outline(NamedTuple):
    points: Floats
    reaches: Floats  # how far along both its legs each corner may be cut; infinity for up to their middles
    stops: dict[int, Stop]  # by index
    spare: float  # that the legs keep beyond the radius and ROUNDING
    has_headroom: bool  # whether they are clear as much higher as the ground may be
    ground: Ground
    floor: float  # of the bounds, where the map ends there; else minus infinity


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
    ground = ground_under(request.base, stops[0].place, request.radius, request.space.radius)
    hovers = request.piloting is not None and isinstance(request.piloting.vehicle, Hover)
    lift = 0 if math.isnan(ground.top) else round((ground.top - ground.low) / request.volume.voxel_size)
    table, rows, has_headroom = outliner.survey(hovers, lift)
    frozen(table)
    x, y, z = table[0, :3].tolist()  # which may have been moved to where rounding leaves it clear
    ground = ground._replace(is_open=ground.is_open and may_climb(request, (x, y, z), ground.low))
    floor = -math.inf if request.base._overhangs[2] else request.base._grid.low[2]
    stops_by_row = dict(zip(rows, stops, strict=True))
    return Outline(table[:, :3], table[:, 3], stops_by_row, max(spare, 0.0), has_headroom, ground, floor)


def may_climb(request: Request, top: Triple, low: float) -> bool:
    """Whether an open column, from `low` up, is unfenced and still open once a mission has rounded its place."""
    base, book = request.base, request.book
    if book and any(book.fence_in_climb(base, (x, y, low), z) for x, y, z in [top, *columns_beside(base, top)]):
        return False
    return is_open_beside(base, top, request.radius)
