"""Allowed places to look from, and what each sees.

A first round lies along jittered normals. Later rounds search the whole cone of each sample that is still unseen, each
twice as densely as the last, until one finds next to nothing.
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
from navkit.inspection.sampling import frames_of
from navkit.inspection.visibility import Seen, Viewer

# By how near any place came to seeing a sample.
REASONS = "out of reach with this margin", "hidden", "beyond the gimbal", "left out"
OUT_OF_REACH, HIDDEN, BEYOND_GIMBAL, SEEABLE = range(len(REASONS))
_JITTER, _STAND_OFF = 0.3, (0.35, 0.85)  # radians, and shares of the range
_FEWEST, _ENOUGH, _MOST = 2**3, 2**6, 2**11  # places that a round tries for each sample
_NEAR = 1.5  # ranges from a known place, beyond which a sample gets only one round
_NEGLIGIBLE = 3e-4  # of what can be seen
_TRIES, _EYES = 2**18, 2**11  # at a time, to bound the memory
_STEPS = 1.2207440846057596 ** -np.arange(1, 4)  # Roberts' sequence, which fills a cube evenly


class Candidates(NamedTuple):
    places: Floats  # world points in `space`, shape (m, 3)
    seen: Seen  # the samples that each sees, at any heading and any pitch that the gimbal can take
    is_seeable: NDArray[np.bool_]  # for each sample, whether any place sees it: the goal is a share of these, by area
    space: AllowedSpace  # its `holds` tests other places
    reasons: NDArray[np.int8]  # for each sample, which of `REASONS` holds if a flight misses it


def candidates_for(space: AllowedSpace, viewer: Viewer, goal: InspectionGoal) -> Candidates:
    """Finds places from which all that can be seen is seen."""
    target, rng = viewer.target, np.random.default_rng(0)
    ways = target.normals * np.where(target.is_oriented, 1, rng.choice([-1, 1], len(target)))[:, None]
    ways += rng.normal(0, _JITTER, ways.shape)
    nearest = space.request.space.radius
    near, far = (max(share * goal.max_range, nearest) for share in _STAND_OFF)
    distances = rng.uniform(near, far, len(ways))
    places = target.points + ways * (distances / np.linalg.norm(ways, axis=1))[:, None]
    return completed(places[space.holds(places)], space, viewer, goal.camera)


def completed(places: Floats, space: AllowedSpace, viewer: Viewer, camera: Camera, other_area: float = 0) -> Candidates:
    """Adds to allowed places until all that can be seen is. `other_area` can be seen too, and is not the viewer's."""
    from scipy.spatial import KDTree

    search = _Search(space, viewer, camera)
    search.add(places)
    tried, count, areas = 0, _FEWEST, viewer.target.areas
    while count <= _MOST and len(unseen := np.flatnonzero(search.reasons < SEEABLE)):
        if count > _FEWEST and len(known := np.vstack([places, *(each[0] for each in search.found)])):
            far = _NEAR * viewer.max_range
            unseen = unseen[KDTree(known).query(viewer.target.points[unseen], distance_upper_bound=far)[0] < far]
        for part in np.array_split(unseen, len(unseen) * count // _TRIES + 1):
            search.try_round(part[search.reasons[part] < SEEABLE], range(tried, tried + count))
        is_seeable = search.reasons == SEEABLE
        gain = areas[unseen[is_seeable[unseen]]].sum()
        if count >= _ENOUGH and gain < _NEGLIGIBLE * (other_area + areas[is_seeable].sum()):
            break
        tried, count = tried + count, 2 * count
    places, counts, indices = map(np.concatenate, zip(*search.found, strict=True))
    seen = Seen(np.append(0, np.cumsum(counts)), indices)
    return Candidates(places, seen, search.reasons == SEEABLE, space, search.reasons)


def elevation_sines(camera: Camera) -> tuple[float, float]:
    """Returns the sines of the lowest and the highest line of sight that some pitch brings into the frame."""
    half = camera.fov_deg[1] / 2
    lowest, highest = max(camera.pitch_deg[0] - half, -90), min(camera.pitch_deg[1] + half, 90)
    return math.sin(math.radians(lowest)), math.sin(math.radians(highest))


def _patterns(samples: NDArray[np.intp], ranks: range, nearest: float, viewer: Viewer) -> Floats:
    """Spreads offsets through the cone about the z axis from which each sample may be seen, shape (n, ranks, 3).

    Each starts elsewhere in the sequence: else one gap in a pattern would be missed for all of a face. The squarest
    offsets come first.
    """
    slant, turn, away = (0.5 + (samples[:, None] * _MOST + ranks) * _STEPS[:, None, None]) % 1
    order = slant.argsort(axis=1)
    slant, turn, away = (np.take_along_axis(each, order, axis=1) for each in (slant, turn, away))
    cosines = 1 - slant * (1 - math.cos(math.radians(viewer.max_incidence_deg)))
    sines, turn = np.sqrt(1 - cosines**2), math.tau * turn
    distances = nearest + (viewer.max_range - nearest) * away
    return np.asarray(np.stack([sines * np.cos(turn), sines * np.sin(turn), cosines], axis=2) * distances[..., None])


class _Search:
    def __init__(self, space: AllowedSpace, viewer: Viewer, camera: Camera) -> None:
        self._space, self._viewer, self._sines = space, viewer, elevation_sines(camera)
        self.reasons = np.full(len(viewer.target), OUT_OF_REACH, np.int8)
        self.found: list[tuple[Floats, NDArray[np.int64], NDArray[np.int32]]] = []  # places, counts and samples

    def add(self, places: Floats) -> None:
        """Keeps those allowed places that see anything."""
        for part in np.array_split(places, len(places) // _EYES + 1):
            offsets, samples = self._viewer.seen_from(part)
            rays = self._viewer.target.points.take(samples, axis=0) - np.repeat(part, np.diff(offsets), axis=0)
            is_framed = self._is_framed(rays)
            self._reach(samples[~is_framed], BEYOND_GIMBAL)
            self.reasons[samples[is_framed]] = SEEABLE
            counts = np.diff(np.append(0, np.cumsum(is_framed))[offsets])
            self.found.append((part[counts > 0], counts[counts > 0], samples[is_framed]))

    def try_round(self, samples: NDArray[np.intp], ranks: range) -> None:
        """Tries places round each sample, on each side that it has, and adds the first that sees it."""
        target = self._viewer.target
        two_sided = samples[~target.is_oriented[samples]]
        normals = np.vstack([target.normals[samples], -target.normals[two_sided]])
        samples = np.append(samples, two_sided)
        offsets = _patterns(samples, ranks, self._space.request.space.radius, self._viewer) @ frames_of(normals)
        eyes = (target.points[samples, None] + offsets).reshape(-1, 3)
        rows = np.flatnonzero(self._space.is_free(eyes))
        owners = samples[rows // len(ranks)]
        is_seen = self._viewer.sees(eyes[rows], owners)
        at_best = np.where(is_seen, BEYOND_GIMBAL + self._is_framed(-offsets.reshape(-1, 3)[rows]), HIDDEN)
        news = np.flatnonzero(at_best > self.reasons[owners])
        news = news[self._space.holds(eyes[rows[news]])]
        for reason in HIDDEN, BEYOND_GIMBAL:
            self._reach(owners[news[at_best[news] == reason]], reason)
        hits = news[at_best[news] == SEEABLE]
        self.add(eyes[rows[hits[np.unique(owners[hits], return_index=True)[1]]]])

    def _is_framed(self, rays: Floats) -> NDArray[np.bool_]:
        lengths = np.sqrt(np.einsum("ij,ij->i", rays, rays))
        return np.asarray((self._sines[0] * lengths <= rays[:, 2]) & (rays[:, 2] <= self._sines[1] * lengths))

    def _reach(self, samples: NDArray[np.integer], reason: int) -> None:
        self.reasons[samples] = np.maximum(self.reasons[samples], reason)
