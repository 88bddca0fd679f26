"""Moves a request's blocked places into free space, or gives them a take-off or a landing."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from navkit._checks import Triple
from navkit._core.snapping import Seeker
from navkit.geometry import NoFly, Shape
from navkit.motion import FixedWing, Hover
from navkit.motion.hover import speed_at
from navkit.planning.columns import Ground, columns_beside, ground_depth, ground_under, is_in_water, top_under
from navkit.planning.outline import may_climb
from navkit.planning.request import Request
from navkit.planning.route import Move
from navkit.planning.rules.barriers import shapes_in
from navkit.planning.rules.pricing import enters
from navkit.planning.wing_ends import with_room
from navkit.volume import Volume
from navkit.volume.masking import masked
from navkit.volume.masks import Mask

_SIDES = 6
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
    is_guess = not request.base.is_free(np.clip(place, *volume.bounds), 0)
    hovers = request.piloting is not None and isinstance(request.piloting.vehicle, Hover)
    may_lift = hovers and request.domain == "air" and _is_end(request, index) and not speed_at(request.stops[index])
    above = _lifted(request, place) if may_lift and is_inside else None
    if above and place != request.places[0] and _is_over_edge(request.base, above):
        above = None  # the vehicle is known to fit only where it starts
    seeker, barriers = Seeker(request.space.tier, place), [request.base._occupancy]
    if fences := request.book and [Mask(own.mask.solids, own.mask.keeps_in) for own in request.book.fence_barriers]:
        barriers.append(masked(request.base, None, fences, with_links=False).tier)
    found = dict.fromkeys(seeker.in_sight(barriers, request.snap, side) for side in range(_SIDES))
    targets = [each for each in found if not math.isnan(each[0])]
    if request.piloting and isinstance(wing := request.piloting.vehicle, FixedWing):
        targets = [with_room(request, wing.least_turn_radius, place, each) for each in targets]
    for shapes in _no_fly_near(request, [place, *targets]):  # voxels cannot tell the sides of a thin one apart
        targets = [each for each in targets if not enters(request.base, shapes, place, each)]
    if is_guess:
        targets = [each for each in targets if not _may_be_underground(request, place, each)]
    choices = [Snapped(above, is_lifted=True)] if above else []
    return choices + [Snapped(each, is_guess=is_guess) for each in targets] or [Snapped(place)]


def _may_be_underground(request: Request, place: Triple, target: Triple) -> bool:
    """Under a scan or a sheet of terrain there is free space too, with nothing beneath it."""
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
    """The shapes of each fence that reach into the box round the points, unless they follow the ground."""
    low, high = np.min(points, axis=0), np.max(points, axis=0)
    for fence in request.book.fence_rules if request.book else ():
        if isinstance(fence, NoFly) and "ground" not in fence.above:
            shapes = shapes_in(request.base, fence, "a fence")
            if near := [own for own in shapes if (own.bounds[0] <= high).all() and (own.bounds[1] >= low).all()]:
                yield near


def _lifted(request: Request, place: Triple) -> Triple | None:
    """The first free place above one on the ground, if the column is open. A band may put it higher than `snap`."""
    base, radius, voxel = request.base, request.space.radius, request.volume.voxel_size
    floor, ceiling = base.bounds[:, 2]
    first = math.floor((place[2] - floor) / voxel + 1e-6)
    heights = floor + voxel * (np.arange(first, base.shape[2]) + _LIFT)
    column = np.column_stack([np.tile(place[:2], (len(heights), 1)), np.minimum(heights, ceiling)])
    shifts = np.subtract([place, *columns_beside(base, place)], place)
    is_clear = base.is_free(column, radius)
    is_allowed = request.volume.is_free(np.clip(column + shifts[:, None], *base.bounds), radius).all(axis=0)
    if not is_allowed.any() or heights[is_clear.argmax()] - _LIFT * voxel > place[2] + request.snap:
        return None
    clear, top = (tuple(column[own.argmax()].tolist()) for own in (is_clear, is_allowed))
    ground = ground_under(base, top, request.radius, radius)
    is_roofed = base.is_free(column[heights < ground.top], 0).any()
    is_wet = ground.is_submerged or is_in_water(base, place)
    if is_roofed or is_wet or not (ground.is_open and _stands_on(ground, base, radius, place)):
        return None
    foot = min(place[2], ground.top)  # a mission leaves from the ground, and lands on it
    return top if base.segment_free(clear, top, radius) and may_climb(request, top, foot) else None


def _is_over_edge(volume: Volume, point: Triple) -> bool:
    """A vehicle that came down there might miss what the voxel holds, or strike it."""
    return any(ground_under(volume, own).is_edge for own in [point, *columns_beside(volume, point)])


def _stands_on(ground: Ground, volume: Volume, radius: float, place: Triple) -> bool:
    """Only a slope explains a place below the ground's top voxel. Under level ground, that voxel may be a low roof."""
    voxel = volume.voxel_size
    is_solid = not volume.is_free(np.subtract(place, [[0, 0, voxel], [0, 0, 2 * voxel]]), 0).any()
    lowest = ground.low if is_solid else ground.top - voxel
    return lowest - 1e-6 * voxel <= place[2] <= ground.top + ground_depth(volume, radius)
