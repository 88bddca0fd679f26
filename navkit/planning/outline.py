"""A route as an autopilot takes it: straight legs that survive rounding, and the ground under its start."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from navkit._checks import Floats, frozen
from navkit._core.outline import Outliner
from navkit.motion import Hover
from navkit.motion.hover import Stop
from navkit.planning.columns import Ground, ground_under

if TYPE_CHECKING:
    from navkit.planning.request import Request

ROUNDING = 0.013  # metres that a mission's whole centimetres and 1e-7 degrees may move a point, and a little more


class Outline(NamedTuple):
    points: Floats
    reaches: Floats  # how far along both its legs each corner may be cut; infinity for up to their middles
    stops: dict[int, Stop]  # by index
    spare: float  # that the legs keep beyond the radius and ROUNDING
    has_headroom: bool  # whether they are clear as much higher as the ground may be
    ground: Ground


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
