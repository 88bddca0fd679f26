"""The shortest track from which a surface is in sight, whichever way the camera points.

Few places cover the surface, and a tour joins them. Its legs see far more than they do, so its corners are pulled in.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from navkit._core.cover.cover import greedy_cover
from navkit._core.video.video import Track
from navkit._utils.validate import Floats
from navkit.geometry.camera import Camera
from navkit.inspection.candidates import Candidates, elevation_sines
from navkit.inspection.stills import visit_order
from navkit.inspection.visibility import Viewer
from navkit.planning.pathfinder import Path, Pathfinder, joined, run
from navkit.planning.request import Request

# By round: how much the last of the surface in sight is worth, as times the track's mean length for a square metre.
_PRICES = 24, 16, 8, 4, 2, 1
_TURN = 1.0  # ranges of flight that take as long as turning back does


def track_for(
    viewer: Viewer, candidates: Candidates, camera: Camera, weights: Floats, share: float, home: Floats | None
) -> Floats:
    """Returns the corners of a track that has a `share` of the samples' weight in sight: at least two."""
    request = candidates.space.request
    places = candidates.places[greedy_cover(*candidates.seen, weights, share)]
    places = places[visit_order(request, places, home)]
    corners = _routed(request, places if home is None else np.vstack([home, places, home]))
    rate = joined([corners]).length / weights.sum()
    sines, turn = elevation_sines(camera), _TURN * viewer.max_range
    track = Track(viewer.kernel, request.space.tier, corners, home is not None, weights, sines, turn)
    for price in _PRICES:
        track.shorten(price * rate, (1 - share) * weights.sum())
    request.volume.internal.raise_if_unread()
    corners = np.array(track.points())
    if request.rulebook.tethers:  # the kernel knows nothing of their reach
        is_held = candidates.space.holds(corners)
        corners = corners[is_held] if is_held.any() else places
    return corners if len(corners) > 1 else corners[[0, 0]]


def _routed(request: Request, places: Floats) -> Floats:
    """Adds the corners of the ways round what blocks a straight leg."""
    is_clear = request.volume.segment_free(places[:-1], places[1:], request.space.radius)
    finder, parts = Pathfinder(request), [places[:1]]
    for (start, goal), is_straight in zip(pairwise(map(tuple, places.tolist())), is_clear, strict=True):
        path = None if is_straight else run(finder.shortest(start, goal))
        parts.append(path.points[1:] if isinstance(path, Path) else np.array([goal]))
    finder.close(0)
    return np.vstack(parts)
