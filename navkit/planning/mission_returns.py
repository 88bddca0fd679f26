"""Whether a failsafe's straight return to launch is clear from along a mission. This is sampled: it only warns."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from navkit._checks import Floats
from navkit.autopilots.mission import Mission
from navkit.planning.footing import at_height
from navkit.planning.mission_legs import MissionLeg, return_levels
from navkit.planning.mission_site import Site

_MAX_SAMPLES = 50_000  # a longer mission is sampled more thinly than once a voxel


def failsafe_warnings(site: Site, mission: Mission, legs: Sequence[MissionLeg]) -> list[str]:
    legs = [leg for leg in legs if not leg.is_return]
    if mission.vehicle not in (None, "copter"):
        return [f"A {mission.vehicle}'s failsafe return was not checked."]
    low, high = site.volume.bounds
    if site.home is None or not ((low <= site.home) & (site.home <= high))[:2].all():
        return ["A failsafe return was not checked, since home is not on the map."]
    notes = ["Failsafe returns to the rally points were not checked."] if mission.rally_points else []
    starts, owners = _samples(legs, site.volume.voxel_size)
    blocked = np.flatnonzero(~_are_clear(site, site.home, starts, site.return_height))
    if not len(blocked):
        return notes
    names = list(dict.fromkeys(legs[owner].name for owner in np.unique(owners[blocked])))
    others = f", nor from {len(names) - 1} more" if len(names) > 1 else ""
    height = _clear_height(site, site.home, starts)
    advice = "No greater height on the map is clear" if height is None else f"One of {height} m would be clear"
    warning = f"A failsafe return at a height of {site.return_height:g} m is not clear from the {names[0]}{others}."
    return [f"{warning} {advice}.", *notes]


def _samples(legs: Sequence[MissionLeg], spacing: float) -> tuple[Floats, NDArray[np.intp]]:
    """Points along the legs, and the leg of each."""
    chords = [(owner, piece[0], piece[3]) for owner, leg in enumerate(legs) for piece in leg.controls]
    lengths = np.array([math.dist(start, end) for _, start, end in chords])
    counts = np.ceil(lengths / max(spacing, lengths.sum() / _MAX_SAMPLES)).astype(int) + 1
    points = [np.linspace(start, end, count) for (_, start, end), count in zip(chords, counts, strict=True)]
    return np.concatenate(points), np.repeat([owner for owner, _, _ in chords], counts)


def _are_clear(site: Site, home: Floats, starts: Floats, height: float) -> NDArray[np.bool_]:
    volume, radius = site.volume, site.footing.radius
    levels = return_levels(site, starts, home, height)
    if not volume._overhangs[-1]:  # nothing stands higher than the map, so its top is the worse place to be
        levels = np.minimum(levels, volume.bounds[1, 2])
    tops = np.column_stack([starts[:, :2], levels])
    overhead = np.column_stack([np.broadcast_to(home[:2], (len(starts), 2)), levels])
    foot = site.footing.foot_under(at_height(home, levels.max()), home[2])
    feet = np.minimum(overhead, foot)
    legs = ((starts, tops), (tops, overhead), (overhead, feet))
    clear: NDArray[np.bool_] = np.logical_and.reduce([volume.segment_free(a, b, radius) for a, b in legs])
    return clear


def _clear_height(site: Site, home: Floats, starts: Floats) -> int | None:
    """A whole number of metres that is clear from all the starts: the least, unless something overhangs."""
    low, high = math.floor(site.return_height), math.floor(float(site.volume.bounds[1, 2] - home[2]))
    if high <= low or not _are_clear(site, home, starts, high).all():
        return None
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if _are_clear(site, home, starts, middle).all() else (middle, high)
    return high
