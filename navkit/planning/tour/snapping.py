"""Moves a request's blocked places into free space, or gives them a take-off or a landing.

A place moves in a straight line, never through geometry or into a hard rule, and by preference to space that is
connected to the place before it. The underside of a surface with nothing beneath it is never guessed.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from navkit._core.search.search import FreePlaceSearch
from navkit._utils.validate import Triple
from navkit.geometry import NoFly, Shape
from navkit.motion.stops import speed_at
from navkit.planning.request import Request
from navkit.planning.route import Move
from navkit.planning.tour.takeoff import way_off
from navkit.rules.hard import shapes_in
from navkit.rules.soft import enters
from navkit.volume.ground_queries import ground_depth, top_under
from navkit.volume.overlays.derived_tier import masked
from navkit.volume.overlays.masks import Mask

_SIDES = 6


class Snapped(NamedTuple):
    place: Triple
    lift: tuple[Triple, ...] = ()  # the ends of the legs that lead to it from the ground or the water's surface
    is_guess: bool = False  # whether it was in an occupied voxel, whose sides cannot be told apart


def snapped_places(request: Request) -> tuple[list[Triple], dict[int, tuple[Triple, ...]], list[Move]]:
    """Returns where the route meets each place, the lifts that lead to some of them by index, and what was moved."""
    if not (request.snap or request.may_land):
        return request.places, {}, []
    chosen = _chosen(request)
    moves = [
        Move(name, place, each.place, each.is_guess)
        for name, place, each in zip(request.names, request.places, chosen, strict=True)
        if each.place != place and not each.lift
    ]
    return [each.place for each in chosen], {i: each.lift for i, each in enumerate(chosen) if each.lift}, moves


def _chosen(request: Request) -> list[Snapped]:
    """Gives each place the nearest choice that is joined to the one before it, and the start one joined to the next."""
    if not request.snap:
        return [_lifted(request, index) or Snapped(place) for index, place in enumerate(request.places)]
    choices = [_choices(request, index) for index in range(len(request.places))]
    chosen = list(_nearest_joined(request, request.places[:2], choices[:2]))
    for place, targets in zip(request.places[2:], choices[2:], strict=True):
        chosen.append(_nearest_joined(request, [chosen[-1].place, place], [chosen[-1:], targets])[1])
    return chosen


def _nearest_joined(request: Request, places: list[Triple], choices: list[list[Snapped]]) -> tuple[Snapped, ...]:
    def effort(pair: tuple[Snapped, ...]) -> float:
        return sum(math.dist(place, each.place) for place, each in zip(places, pair, strict=True) if not each.lift)

    pairs = sorted(product(*choices), key=effort)
    if len(pairs) == 1 or len(places) == 1:
        return pairs[0]
    volume, radius = request.volume, request.space.radius
    return next((pair for pair in pairs if volume.connected(pair[0].place, pair[1].place, radius)), pairs[0])


def _choices(request: Request, index: int) -> list[Snapped]:
    """Lists where a place may go: only to itself, if it is free or there is no other choice."""
    place, volume = request.places[index], request.volume
    if request.stops[index].runway or volume.is_free(place, request.space.radius):
        return [Snapped(place)]
    is_guess = not request.base.is_free(np.clip(place, *volume.bounds), 0)
    search, barriers = FreePlaceSearch(request.space.tier, place), [request.base.internal.occupancy]
    if fences := [Mask(fence.mask.solids, fence.mask.keeps_in) for fence in request.rulebook.fence_barriers]:
        barriers.append(masked(request.base, None, fences, with_graph=False).tier)
    found = dict.fromkeys(search.in_sight(barriers, request.snap, side) for side in range(_SIDES))
    targets = [each for each in found if not math.isnan(each[0])]
    if request.vehicle:
        targets = [request.planner.snap_target(request, place, each) for each in targets]
    for shapes in _no_fly_near(request, [place, *targets]):  # voxels cannot tell the sides of a thin one apart
        targets = [each for each in targets if not enters(request.base, shapes, place, each)]
    targets = [each for each in targets if math.dist(place, each) < _tolerance_at(request, index)]
    if is_guess:
        targets = [each for each in targets if not _may_be_underground(request, place, each)]
    if lifted := _lifted(request, index):
        return [lifted, *(Snapped(each, is_guess=is_guess) for each in targets)]
    if request.without_margin and _lifted(request.without_margin(), index):  # moving it would not land there
        return [Snapped(place)]
    return [Snapped(each, is_guess=is_guess) for each in targets] or [Snapped(place)]


def _tolerance_at(request: Request, index: int) -> float:
    """Returns the tolerance of the `Line` that a place is on, or else infinity."""
    return request.stops[index].tolerance or request.stops[index - 1].tolerance or math.inf


def _lifted(request: Request, index: int) -> Snapped | None:
    place = request.places[index]
    if not (request.may_land and _is_end(request, index)) or _tolerance_at(request, index) < math.inf:
        return None
    if speed_at(request.stops[index]) or request.volume.is_free(place, request.space.radius):
        return None
    lift = way_off(request, place)
    return Snapped(lift[-1], lift) if lift else None


def _may_be_underground(request: Request, place: Triple, target: Triple) -> bool:
    """Tells whether a target may be in the free space under a scan or a sheet, which has nothing beneath it."""
    base = request.base
    if not math.isnan(top_under(base, target)):
        return False
    is_covered = base.raycast(target, (0, 0, 1)) < 2 * ground_depth(base, request.space.radius)
    return bool(is_covered or target[2] < place[2] - base.voxel_size / 2)


def _is_end(request: Request, index: int) -> bool:
    """Whether the route is sure to begin or end at the place."""
    may_move = request.reorders and request.via_count > 1 and index <= request.via_count
    return index == 0 or (index == len(request.places) - 1 and not may_move)


def _no_fly_near(request: Request, points: list[Triple]) -> Iterator[list[Shape]]:
    """Yields the shapes of each fence that reach into the box round the points, unless they follow the ground."""
    low, high = np.min(points, axis=0), np.max(points, axis=0)
    for fence in request.rulebook.fence_rules:
        if isinstance(fence, NoFly) and "ground" not in fence.above:
            shapes = shapes_in(request.base, fence, "a fence")
            if near := [each for each in shapes if (each.bounds[0] <= high).all() and (each.bounds[1] >= low).all()]:
                yield near
