"""Moves a request's blocked places into free space, or gives them a take-off or a landing."""

from __future__ import annotations

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from navkit._checks import Triple
from navkit._core.snapping import Seeker
from navkit.motion.hover import speed_at
from navkit.planning.outline import ground_under
from navkit.planning.request import Request
from navkit.planning.route import Move
from navkit.volume.masking import masked
from navkit.volume.masks import Mask

_SIDES = 6
_DEEPEST = 3  # voxels: how far below the top of solid ground a vehicle may stand, since voxels round a slope up
_LIFT = 0.25  # voxels into free space at which a take-off ends, so that there is room for the default spare


class Snapped(NamedTuple):
    place: Triple
    is_lifted: bool = False  # from the ground, by a leg
    is_guess: bool = False  # whether it was in an occupied voxel, whose sides cannot be told apart


def snapped_places(request: Request) -> tuple[list[Snapped], list[Move]]:
    """Each place takes the nearest choice that is joined to the one before it, and the start one joined to the next."""
    choices = [_choices(request, index) for index in range(len(request.places))]
    chosen = list(_nearest_joined(request, request.places[:2], choices[:2]))
    for place, own in zip(request.places[2:], choices[2:], strict=True):
        chosen.append(_nearest_joined(request, [chosen[-1].place, place], [chosen[-1:], own])[1])
    moves = [
        Move(name, place, each.place, each.is_guess)
        for name, place, each in zip(request.names, request.places, chosen, strict=True)
        if each.place != place and not each.is_lifted
    ]
    return chosen, moves


def _nearest_joined(request: Request, places: list[Triple], choices: list[list[Snapped]]) -> tuple[Snapped, ...]:
    def effort(pair: tuple[Snapped, ...]) -> float:
        return sum(math.dist(place, each.place) for place, each in zip(places, pair, strict=True) if not each.is_lifted)

    pairs = sorted(product(*choices), key=effort)
    if len(pairs) == 1 or len(places) == 1:
        return pairs[0]
    volume, radius = request.volume, request.space.radius
    return next((pair for pair in pairs if volume.connected(pair[0].place, pair[1].place, radius)), pairs[0])


def _choices(request: Request, index: int) -> list[Snapped]:
    """The place itself, if it is free or there is no other."""
    place, volume = request.places[index], request.volume
    if volume.is_free(place, request.space.radius):
        return [Snapped(place)]
    is_inside = bool(((volume.bounds[0] <= place) & (place <= volume.bounds[1])).all())
    is_guess = is_inside and not request.base.is_free(place, 0)
    may_lift = request.piloting and index in (0, len(request.places) - 1) and not speed_at(request.stops[index])
    above = _lifted(request, place) if may_lift and is_inside else None
    seeker, barriers = Seeker(request.space.tier, place), [request.base._occupancy]
    if fences := request.book and [Mask(own.mask.solids, own.mask.keeps_in) for own in request.book.fence_barriers]:
        barriers.append(masked(request.base, None, fences, with_links=False).tier)
    found = dict.fromkeys(seeker.in_sight(barriers, request.snap, side) for side in range(_SIDES))
    choices = [Snapped(above, is_lifted=True)] if above else []
    return choices + [Snapped(each, is_guess=is_guess) for each in found if not math.isnan(each[0])] or [Snapped(place)]


def _lifted(request: Request, place: Triple) -> Triple | None:
    """The first free place above one on the ground, if the column is open. A band may put it higher than `snap`."""
    base, radius, voxel = request.base, request.space.radius, request.volume.voxel_size
    floor, ceiling = base.bounds[:, 2]
    first = math.floor((place[2] - floor) / voxel + 1e-6)
    heights = floor + voxel * (np.arange(first, base.shape[2]) + _LIFT)
    column = np.column_stack([np.tile(place[:2], (len(heights), 1)), np.minimum(heights, ceiling)])
    is_clear, is_allowed = base.is_free(column, radius), request.volume.is_free(column, radius)
    if not is_allowed.any() or heights[is_clear.argmax()] - _LIFT * voxel > place[2] + request.snap:
        return None
    clear, top = (tuple(column[own.argmax()].tolist()) for own in (is_clear, is_allowed))
    ground = ground_under(base, radius, top)
    depth = (ground.top - place[2]) / voxel
    is_solid = not base.is_free(np.subtract(place, [[0, 0, voxel], [0, 0, 2 * voxel]]), 0).any()
    if not (ground.is_open and -1.5 * radius / voxel - 2 <= depth <= (_DEEPEST if is_solid else 1) + 1e-6):
        return None
    is_fenced = request.book is not None and not request.book.allows_climb(base, place, top[2])
    return top if base.segment_free(clear, top, radius) and not is_fenced else None
