"""How a hovering vehicle gets between free space and an end on the ground, or on the water's surface.

An end is on the ground within the vehicle's radius and a voxel of the ground's voxel. Its column keeps the radius from
1.5 radii and two voxels above that voxel, widens from there, and rises until the margin and any height band hold.
Beside a very high wall, a second leg leads sideways from its top.
"""

from __future__ import annotations

import math

import numpy as np

from navkit._utils.validate import Floats, Triple
from navkit.planning.explain.blocking_rule import rule_at
from navkit.planning.margins import COPTER_ERROR, PAD_ERROR, near_home
from navkit.planning.request import Request
from navkit.rules.obstacles import UNSEEN, Obstacles
from navkit.volume.ground_queries import (
    SAME_PLACE,
    column_radii,
    columns_beside,
    ground_at,
    ground_depth,
    ground_under,
    is_at_surface,
    is_in_water,
    is_on_ground,
)

CLIMB_OUT = 15.0  # metres over the ground
_TALLEST = 60.0  # metres: a taller column is left sideways, where that can be done
_INSET = 0.25  # voxels into free space at which a column ends, so that there is room for the default spare


def way_off(request: Request, place: Triple) -> tuple[Triple, ...]:
    """Lists the ends of the legs from a blocked place into free space, if it has such a way."""
    low, high = request.base.bounds
    if not ((low <= place) & (place <= high)).all():
        return ()
    return _dive(request, place) if request.domain == "underwater" else _take_off(request, place)


def is_open_column(request: Request, above: Triple, top: float) -> bool:
    """Whether a climb from ground whose voxel ends at `top` keeps the radius, and widens to the tier."""
    foot = min(top + ground_depth(request.base, request.radius), above[2])
    column = np.linspace((*above[:2], foot), above, 2 + math.ceil((above[2] - foot) / request.base.voxel_size))
    radii = column_radii(request.base, column[:, 2], foot, request.radius, request.space.radius, None)
    return _first_touch(request, column, radii) is None


def _dive(request: Request, place: Triple) -> tuple[Triple, ...]:
    base = request.base
    if not is_at_surface(base, place, request.radius):
        return ()
    column = _column(request, place, upward=False)
    radii = np.full(len(column), min(request.space.radius, request.radius + COPTER_ERROR))
    allowed = _allowed(request, np.vstack([place, column]), np.append(radii[:1], radii))[1:]
    way = tuple(map(tuple, column[allowed][:1].tolist()))
    return () if way and request.rulebook.fence_in_climb(base, way[0], place[2]) else way


def _take_off(request: Request, place: Triple) -> tuple[Triple, ...]:
    """Plans a take-off, or in reverse a landing. Away from the start that needs room for the error of position."""
    base, radius, tier = request.base, request.radius, request.space.radius
    has_margin, is_home = request.without_margin is not None, math.dist(place, request.places[0]) <= SAME_PLACE
    reach = ground_depth(base, tier) if request.snap and not has_margin else 0
    ground = ground_at(base, place) if is_on_ground(base, place, radius, reach) else None
    if ground is None or ground.is_submerged or is_in_water(base, place):
        return ()
    above = (place[0], place[1], min(ground.top + ground_depth(base, 0), base.bounds[1, 2]))
    beside = [ground_under(base, point) for point in [above, *columns_beside(base, above)]]
    if not is_home and any(each.is_edge for each in beside):  # it might miss what the voxel holds, or strike it
        return ()
    top = ground.top if is_home else min(each.top for each in beside)  # wherever a mission's rounding puts it
    foot = top + ground_depth(base, radius)
    column = _column(request, (*place[:2], max(place[2], ground.top)), upward=True)
    widest = min(tier, radius + COPTER_ERROR) if is_home else tier
    radii = column_radii(base, column[:, 2], foot, radius, widest, top if has_margin and not is_home else None)
    allowed = _allowed(request, column, radii, foot)
    if not len(column):
        return ()
    heights = column[:, 2] - ground.top
    is_open = math.isinf(base.raycast(column[0], (0, 0, 1)))
    tops = column[allowed & (heights >= CLIMB_OUT)] if is_open else column[:0]
    for tether in request.rulebook.tethers:  # a short one leaves only the lowest way
        tops = tops[np.linalg.norm(tops - tether.anchor, axis=1) < tether.length]
    way = tuple(map(tuple, (tops if len(tops) else column[allowed])[:1].tolist()))
    if is_home and has_margin and not (way and way[0][2] - ground.top <= _TALLEST):
        rows = min(int(np.searchsorted(heights, CLIMB_OUT)) + 1, len(column))
        way = _sideways(request, column[:rows], radii[:rows], foot) or way
    is_fenced = way and request.rulebook.fence_in_climb(base, (*place[:2], min(place[2], ground.top)), way[0][2])
    return () if is_fenced else way


def _column(request: Request, place: Triple, upward: bool) -> Floats:
    """Returns a point in each voxel beyond a place, as far as the bounds."""
    base = request.base
    floor, ceiling = base.bounds[:, 2]
    heights = np.minimum(floor + base.voxel_size * (np.arange(base.shape[2]) + (_INSET if upward else 0.5)), ceiling)
    heights = heights[heights > place[2]] if upward else heights[heights < place[2]][::-1]
    return np.column_stack([np.tile(place[:2], (len(heights), 1)), heights])


def _allowed(request: Request, column: Floats, radii: Floats, foot: float = -math.inf) -> np.typing.NDArray[np.bool_]:
    """Tells which points are free, and are reached before the column touches the geometry."""
    allowed: np.typing.NDArray[np.bool_] = request.volume.is_free(column, request.space.radius)
    if (row := _first_touch(request, column, radii, foot)) is not None:
        allowed[row + 1 :] = False
    return allowed


def _first_touch(request: Request, points: Floats, radii: Floats, foot: float = -math.inf) -> int | None:
    """Finds where a column first touches. Below its `foot` the ground is within the radius, so only its axis counts."""
    water = [rule for rule in request.rulebook.barriers if rule.has_margin and not rule.is_fence]
    obstacles = Obstacles(request.base, water)
    balls = np.column_stack([points[:, :2], np.maximum(points[:, 2], foot), radii])
    touches = obstacles.first_touch(balls), obstacles.first_touch(np.column_stack([points, 0 * radii]))
    # Geometry is touched by the step from a row, and the edge of the map by the row itself.
    return min((row - (name == UNSEEN) for row, name in filter(None, touches)), default=None)


def _sideways(request: Request, column: Floats, radii: Floats, foot: float) -> tuple[Triple, ...]:
    """Leads from the top of a column beside a wall, straight to the nearest free place."""
    top, tier = column[-1], request.space.radius
    free = request.volume.nearest_free(top, tier, max_distance=tier)
    if math.isnan(free[0]) or rule_at(request.base, request.rulebook.barriers, tuple(top.tolist())):
        return ()
    farther = free + (free - top) * _INSET * request.base.voxel_size / max(math.dist(free, top), 1e-9)
    leg = np.linspace(top, farther if request.volume.is_free(farther, tier) else free, 32)
    away = np.linalg.norm(leg[:, :2] - top[:2], axis=1)
    widening = np.minimum(radii[-1] - PAD_ERROR + near_home(tier, away), tier)
    if _first_touch(request, np.vstack([column, leg]), np.append(radii, widening), foot) is not None:
        return ()
    return tuple(top.tolist()), tuple(leg[-1].tolist())
