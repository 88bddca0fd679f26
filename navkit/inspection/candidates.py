"""Allowed places to look from, and what each sees.

A first round lies along jittered normals. Later rounds search the whole cone of each sample that is still unseen.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats
from navkit.geometry.camera import Camera
from navkit.inspection.allowed import AllowedSpace
from navkit.inspection.goals import InspectionGoal
from navkit.inspection.visibility import Seen, Viewer


class Candidates(NamedTuple):
    places: Floats  # world points in `space`, shape (m, 3)
    seen: Seen  # the samples that each sees, at any heading and any pitch that the gimbal can take
    is_seeable: NDArray[np.bool_]  # for each sample, whether any place sees it: the goal is a share of these, by area
    space: AllowedSpace  # its `holds` tests other places


def candidates_for(space: AllowedSpace, viewer: Viewer, goal: InspectionGoal) -> Candidates:
    """Finds places from which all that can be seen is seen."""
    target, rng = viewer.target, np.random.default_rng(0)
    chosen = rng.integers(len(target), size=len(target))
    ways = target.normals[chosen] * np.where(target.is_oriented[chosen], 1, rng.choice([-1, 1], len(chosen)))[:, None]
    ways = ways + rng.normal(0, 0.3, ways.shape)
    ways *= (goal.max_range * rng.uniform(0.35, 0.85, len(ways)) / np.linalg.norm(ways, axis=1))[:, None]
    places = target.points[chosen] + ways
    places = places[space.holds(places)]
    offsets, indices = viewer.seen_from(places)
    rays = target.points[indices] - np.repeat(places, np.diff(offsets), axis=0)
    lowest, highest = elevation_sines(goal.camera)
    sines = rays[:, 2] / np.linalg.norm(rays, axis=1)
    kept = (lowest <= sines) & (sines <= highest)
    seen = Seen(np.append(0, np.cumsum(kept))[offsets], indices[kept])
    return Candidates(places, seen, np.bincount(seen.indices, minlength=len(target)) > 0, space)


def elevation_sines(camera: Camera) -> tuple[float, float]:
    """Returns the sines of the lowest and the highest line of sight that some pitch brings into the frame."""
    half = camera.fov_deg[1] / 2
    lowest, highest = max(camera.pitch_deg[0] - half, -90), min(camera.pitch_deg[1] + half, 90)
    return math.sin(math.radians(lowest)), math.sin(math.radians(highest))
