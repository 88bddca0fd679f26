"""Whether a path or a flown mission keeps to its tethers."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from navkit.checking.findings import Finding
from navkit.checking.flown import FlownMission
from navkit.planning.api import request_for
from navkit.planning.failure import Failure
from navkit.planning.pathfinder import Pathfinder, joined, run
from navkit.planning.tour.tethers import Track, paid_out
from navkit.rules.obstacles import Obstacles
from navkit.rules.rulebook import PlacedTether, Rulebook
from navkit.volume import Volume

_AT_HOME = 2.0  # metres in plan view, within which a mission ends where it began


def tether_failure(volume: Volume, tethers: Sequence[PlacedTether], radius: float, track: Track) -> Failure | None:
    """Tells where a tether runs out or wraps, if one does."""
    if not tethers:
        return None
    start, rulebook = np.clip(track.points[0], *volume.bounds), Rulebook(())
    rulebook.tethers = list(tethers)
    request = request_for(volume, start, start, None, radius=radius)._replace(rulebook=rulebook)
    finder = Pathfinder(request)
    found = run(paid_out(request, finder, track))
    finder.close(0)
    return found if isinstance(found, Failure) else None


def tether_finding(flown: FlownMission, obstacles: Obstacles) -> Finding | None:
    """Follows the tethers along the modelled flight. A failsafe's return is not followed."""
    if not obstacles.tethers:
        return None
    volume, points = obstacles.volume, flown.points
    is_round = math.dist(points[0, :2], points[-1, :2]) < _AT_HOME
    if is_round and len(aloft := np.clip(points[flown.is_aloft], *volume.bounds)):
        is_round = bool(volume.segment_free(aloft[0], aloft[-1], 0))
    track = Track(points, joined([points]).length, 0, is_round)
    if (failure := tether_failure(volume, obstacles.tethers, flown.site.radius, track)) is None:
        return None
    row = int(np.linalg.norm(points - (failure.place or points[0]), axis=1).argmin())
    return Finding(row, "The flight does not suit its tether", failure.message)
