"""Keeps a wing to a path whose bends it would otherwise cut, as they are for the flow and not for the geometry."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from navkit._utils.polylines import distances_along, interpolated, level_distances_along
from navkit._utils.validate import Floats
from navkit.planning.request import Request
from navkit.vehicles.fixed_wing.poses import Pose, WingInWind

_SPACING = 2  # turn radii from a corner to the nearest pose
_GROWTH = 1.25  # of those distances
_FROM_ENDS = 3  # turn radii
_ROOM = 1.2  # margins round a pose
_STEEPEST = 0.9  # of the limits, from a pose to the path's end


def poses_along(request: Request, wing: WingInWind, path: Floats, margin: float) -> Iterator[tuple[int, Pose]]:
    """Yields poses on the path, each with the index of the corner after it.

    They are to both sides of each corner, at growing distances, for a climb may need more room than a turn.
    """
    limits, along = wing.limits, distances_along(path)
    spacing, lengths = _SPACING * limits.turn_radius, np.diff(along)
    if len(path) < 3 or along[-1] <= 2 * _FROM_ENDS * limits.turn_radius:
        return
    count = math.ceil(math.log(along[-1] / spacing, _GROWTH))
    offsets = np.minimum(spacing * _GROWTH ** np.arange(count), lengths[:, None] / 2)
    marks = np.union1d(along[1:-1, None] + offsets[1:], along[1:-1, None] - offsets[:-1])
    marks = marks[np.minimum(marks, along[-1] - marks) >= _FROM_ENDS * limits.turn_radius]

    behind, places, ahead = (interpolated(marks + shift, along, path) for shift in (-spacing / 2, 0, spacing / 2))
    headings, slopes = wing.attitude(ahead - behind)
    runs = level_distances_along(path)
    rest, rise = _STEEPEST * (runs[-1] - np.interp(marks, along, runs)), path[-1, 2] - places[:, 2]
    fits = (-limits.descent * rest <= rise) & (rise <= limits.climb * rest)
    fits &= (-limits.descent <= slopes) & (slopes <= limits.climb)
    fits &= request.volume.segment_free(places, places, request.space.radius, spare=_ROOM * margin + 1e-4)
    last = -math.inf
    for row in np.flatnonzero(fits):
        if marks[row] - last >= spacing / 4:
            last = marks[row]
            yield int(np.searchsorted(along, last)), Pose(tuple(places[row].tolist()), headings[row], slopes[row])
