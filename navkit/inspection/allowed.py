"""The places that an inspection may look from."""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats
from navkit.inspection.targets import Target
from navkit.planning.request import Request
from navkit.planning.tour.takeoff import way_off
from navkit.planning.tour.unwinding import within_tethers

_PROBES = 2**9
_INSIDE = 2.0  # times as much of the target as is outside, which an enclosed space must border on to be taken


class AllowedSpace(NamedTuple):
    """What is free with the request's margin and hard rules, joined to `origin`, and within reach of its tethers."""

    request: Request
    origin: Floats  # a free place: where the flight from home comes into free space, if there is a home

    def is_free(self, places: Floats) -> NDArray[np.bool_]:
        """The quick part of `holds`."""
        return np.asarray(self.request.volume.is_free(places, self.request.space.radius))

    def holds(self, places: Floats) -> NDArray[np.bool_]:
        """Tells which of these world points, of shape (n, 3), are allowed."""
        is_held = self.is_free(places)
        is_held[is_held] = self.request.volume.connected(places[is_held], self.origin, self.request.space.radius)
        is_held[is_held] = within_tethers(self.request, tuple(self.origin.tolist()), places[is_held])
        return is_held


def origin_at_home(request: Request) -> Floats:
    """Returns where the flight from home comes into free space, or NaN if there is none."""
    home, volume = request.places[0], request.volume
    way = () if volume.is_free(home, request.space.radius) else way_off(request, home)
    return volume.nearest_free(np.clip(way[-1] if way else home, *volume.bounds), request.space.radius)


def origin_near(request: Request, target: Target, max_range: float) -> tuple[Floats, bool]:
    """Chooses among the connected spaces beside a target: returns a place in one, or NaN, and whether it is enclosed.

    A hollow model of a solid has as much surface inside as outside, and a tank's frames and bulkheads give it more.
    """
    volume, radius, rng = request.volume, request.space.radius, np.random.default_rng(0)
    exposed = 1 - sum(each.share for each in target.uncounted)
    sides = [(exposed, target.points), *((each.share, each.points) for each in target.uncounted)]
    points = np.vstack([rng.choice(points, round(share * _PROBES)) for share, points in sides if len(points)])
    points = np.clip(points + rng.normal(0, 2 * volume.voxel_size, points.shape), *volume.bounds)
    left = volume.nearest_free(points, radius, max_distance=max_range)
    left, outside = left[~np.isnan(left[:, 0])], _outside(request)
    best = 0.0, np.full(3, np.nan), False
    while len(left) * _INSIDE > best[0]:
        is_joined = volume.connected(np.vstack([left, outside]), left[0], radius)
        is_own, is_open = is_joined[: len(left)], bool(is_joined[len(left) :].any())
        if (score := is_own.sum() * (_INSIDE if is_open else 1)) > best[0]:
            best = score, left[0], not is_open
        left = left[1:][~is_own[1:]]
    return best[1:]


def _outside(request: Request) -> Floats:
    """Returns free places that are in plain view of the volume's upper corners."""
    given = request.given
    low, high = given.bounds + np.array([[0.5], [-0.5]]) * given.voxel_size
    corners = np.array([(x, y, high[2]) for x, y in product(*zip(low[:2], high[:2], strict=True))])
    free = request.volume.nearest_free(corners, request.space.radius)
    corners, free = corners[~np.isnan(free[:, 0])], free[~np.isnan(free[:, 0])]
    return np.asarray(free[given.segment_free(corners, free, 0)])
