"""Places where a hybrid route may change its domain, each by a vertical leg."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from navkit._core.collision.collision import surfaces_below
from navkit._utils.validate import Floats, Triple
from navkit.motion import Domain
from navkit.planning.request import Request
from navkit.planning.tour.takeoff import is_open_column
from navkit.vehicles.hover.in_flow import vertical_speed
from navkit.vehicles.hover.vehicle import Hover
from navkit.vehicles.surface.surface import Surface
from navkit.volume.ground_queries import ground_under, is_in_water, top_under

_ALONG = 9  # transitions on the straight line between two places
_ACROSS = 5  # and along each side of a body of water
_LIFT = 0.25  # voxels into free space


class Transition(NamedTuple):
    """From a place in the air, down to one in `domain`."""

    above: Triple
    below: Triple
    domain: Domain


def water_transitions(parts: Mapping[Domain, Request], start: Triple, goal: Triple) -> Iterator[Transition]:
    air, sea = parts["air"], parts["underwater"]
    base, radius = air.base, max(air.space.radius, sea.space.radius)
    for body in base.water:
        low, high = np.clip(body.bounds, *base.bounds)[:, :2]
        shares = (np.indices((_ACROSS, _ACROSS)).reshape(2, -1).T + 0.5) / _ACROSS
        inset = np.minimum(radius + 2 * base.voxel_size, (high - low) / 2)
        line = np.clip(np.linspace(start[:2], goal[:2], _ALONG), low + inset, high - inset)
        for x, y in dict.fromkeys(map(tuple, np.vstack([line, low + shares * (high - low)]).tolist())):
            above, below = _first_free(air, (x, y, body.level), 1), _first_free(sea, (x, y, body.level), -1)
            transition = Transition(above, below, "underwater") if above and below else None
            if (
                transition
                and base.segment_free(transition.below, transition.above, radius)
                and _is_allowed(parts, transition)
            ):
                yield transition


def ground_transitions(
    parts: Mapping[Domain, Request], floor: Surface, start: Triple, goal: Triple
) -> Iterator[Transition]:
    """Yields transitions at the ends, and on the ground under the line between them."""
    base = parts["air"].base
    line: Floats = np.clip(np.linspace(start, goal, _ALONG) + np.array([0, 0, 2 * base.voxel_size]), *base.bounds)
    grounds = [(x, y, top_under(base, (x, y, z))) for x, y, z in line.tolist()]
    for place in [start, goal, *(ground for ground in grounds if np.isfinite(ground[2]))]:
        if (feet := floor.settled(place, 0)) and (transition := ground_transition(parts, feet)):
            yield transition


def ground_transition(parts: Mapping[Domain, Request], feet: Triple) -> Transition | None:
    """Makes a transition over a place, if the column above it is open as for any take-off."""
    air = parts["air"]
    above = _first_free(air, feet, 1)
    if above is None or is_in_water(air.base, feet):
        return None
    ground = ground_under(air.base, above)
    # A terrain's flat-topped cell may stand higher than the surface that the feet are on.
    highest, reach = surfaces_below(air.base.internal.undilated[-1], above)[0], 1.001 * air.base.voxel_size
    is_own = ground.top >= feet[2] - reach and not highest > feet[2] + reach
    transition = Transition(above, feet, "ground")
    return transition if is_own and is_open_column(air, above, ground.top) and _is_allowed(parts, transition) else None


def transition_vehicle(
    parts: Mapping[Domain, Request], domain: Domain, begin: Triple, end: Triple, seconds: float = 0
) -> Hover | None:
    """Makes the vehicle that flies a transition within the limits of both sides, in the flow of each, if any can."""
    both = parts["air"], parts[domain]
    sides = [(part.vehicle, part.rulebook.flow) for part in both if isinstance(part.vehicle, Hover)]
    speed = min(vertical_speed(flow, vehicle, begin, end, seconds) for vehicle, flow in sides)
    accel, jerk = min(vehicle.max_accel for vehicle, _ in sides), min(vehicle.max_jerk for vehicle, _ in sides)
    return Hover(max_speed=speed, max_accel=accel, max_jerk=jerk) if speed else None


def _first_free(request: Request, place: Triple, sign: int) -> Triple | None:
    """Finds the first free point straight up or down."""
    volume = request.volume
    heights = volume.bounds[0, 2] + volume.voxel_size * (np.arange(volume.shape[2]) + 0.5 - sign * _LIFT)
    heights = heights[sign * (heights - place[2]) > 0][::sign]
    column = np.column_stack([np.tile(place[:2], (len(heights), 1)), heights])
    free = column[volume.is_free(column, request.space.radius)][:1].tolist()
    return tuple(free[0]) if free else None


def _is_allowed(parts: Mapping[Domain, Request], transition: Transition) -> bool:
    """Tells whether the fences and the flows on both sides allow a transition."""
    sides = (parts["air"], parts[transition.domain])
    is_fenced = any(part.rulebook.fence_in_climb(part.base, transition.below, transition.above[2]) for part in sides)
    return (
        not is_fenced and transition_vehicle(parts, transition.domain, transition.below, transition.above) is not None
    )
