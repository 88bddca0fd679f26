"""A flight's figures: its least clearance, its heights, and its samples for a profile.

They are measured against the voxels, and are no proof: the verdict is that of `check`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from navkit._utils.polylines import interpolated
from navkit._utils.validate import Floats
from navkit.surveying.result import CoveragePlan
from navkit.vehicles.torpedo.dives import level_over
from navkit.view.reporting.flights import ReportedFlight, Track
from navkit.volume import Volume

_SAMPLES = 1500
_STEP = 0.5  # metres between the samples that are compared with a plan
_MOST_SAMPLES = 200_000
_TOLERANCE, _SHARE = 0.02, 0.01  # the least clearance is found to within so many metres, or this share of it


class Extreme(NamedTuple):
    """A least or greatest value, and where the flight has it."""

    value: float
    point: Floats
    distance: float
    row: int  # of the track


class Measures(NamedTuple):
    """A flight's samples, at `distances` along it, and its extremes. What is not known is NaN or `None`."""

    distances: Floats
    points: Floats
    error: Floats
    is_aloft: NDArray[np.bool_]
    ground: Floats  # the z of the bare ground
    below: Floats  # that of the first surface under the flight
    above: Floats  # and over it
    water: Floats
    clearance: Floats
    nearest: Extreme | None
    highest: Extreme | None  # above the ground
    deepest: Extreme | None
    over_ground: float  # the share of the way under which the ground is known


class _Line:
    """A track that is sampled by the distance along it."""

    def __init__(self, track: Track) -> None:
        self.track, self.corners = track, track.distances

    def values(self, column: Floats, distances: Floats) -> Floats:
        return np.interp(distances, self.corners, column)

    def points(self, distances: Floats) -> Floats:
        return interpolated(distances, self.corners, self.track.points)

    def is_aloft(self, distances: Floats) -> NDArray[np.bool_]:
        return self.values(self.track.is_aloft.astype(float), distances) >= 1

    def spaced(self, step: float) -> Floats:
        """Returns even distances, with those where the flight leaves the ground, or is highest or lowest."""
        length, heights = self.corners[-1], self.track.points[:, 2]
        edges = np.flatnonzero(np.diff(self.track.is_aloft))
        rows = np.concatenate([edges, edges + 1, [heights.argmin(), heights.argmax()]])
        count = int(np.clip(length / step, _SAMPLES, _MOST_SAMPLES))
        return np.union1d(np.linspace(0, length, count), self.corners[rows])

    def extreme(self, distances: Floats, values: Floats, sign: int) -> Extreme | None:
        if not np.isfinite(values).any():
            return None
        best = int(np.where(np.isfinite(values), sign * values, -np.inf).argmax())
        row = min(int(self.corners.searchsorted(distances[best])), len(self.corners) - 1)
        return Extreme(float(values[best]), self.points(distances[[best]])[0], float(distances[best]), row)


def measured(volume: Volume, flight: ReportedFlight) -> Measures | None:
    if flight.track is None:
        return None
    line = _Line(flight.track)
    distances = line.spaced(math.inf)
    points = line.points(distances)
    inside = np.clip(points, *volume.bounds)
    is_on_map = (inside == points)[:, :2].all(axis=1)
    gaps = [np.where(is_on_map, volume.raycast(inside, (0, 0, way)), np.inf) for way in (-1, 1)]
    down, up = (np.where(np.isfinite(gap), gap, np.nan) for gap in gaps)
    is_aloft, water = line.is_aloft(distances), np.nan_to_num(level_over(volume, points), neginf=np.nan)
    clearance = np.where(is_aloft & is_on_map, volume.clearance(points), np.nan)
    fine = np.union1d(line.spaced(volume.voxel_size / 2), line.corners)
    heights = (places := line.points(fine))[:, 2] - lowest_ground(volume, places)
    ground = volume.ground(points)
    return Measures(
        distances,
        points,
        line.values(flight.track.error, distances),
        is_aloft,
        ground,
        inside[:, 2] - down,
        np.where(is_aloft | (up > 0), inside[:, 2] + up, np.nan),
        water,
        clearance,
        _nearest(volume, line, distances, clearance),
        line.extreme(fine, heights, 1),
        line.extreme(distances, water - points[:, 2], 1) if flight.is_underwater else None,
        float(np.isfinite(ground).mean()),
    )


def share_flown(plan: CoveragePlan, flights: Sequence[ReportedFlight]) -> float:
    """Returns the share of a plan's photos, and of its lines' points, that some flight passes within its error."""
    places = np.concatenate([plan.photos.position, *plan.lines])
    is_passed = np.zeros(len(places), bool)
    for track in filter(None, (flight.track for flight in flights)):
        line = _Line(track)
        distances = line.spaced(_STEP)
        gaps, rows = KDTree(line.points(distances)).query(places)
        is_passed |= gaps <= line.values(track.error, distances[rows]) + plan.route.spare / 2 + _STEP
    return float(is_passed.mean()) if len(places) else 1.0


def lowest_ground(volume: Volume, points: Floats) -> Floats:
    """Returns the least z that the ground may have. Where it is known only as a voxel's top, that is a voxel lower."""
    ground: Floats = volume.ground(points)
    levels = (ground[np.isfinite(ground)] - volume.bounds[0, 2]) / volume.voxel_size
    return ground - volume.voxel_size * bool((np.abs(levels - levels.round()) < 1e-3).all())


def _nearest(volume: Volume, line: _Line, distances: Floats, clearance: Floats) -> Extreme | None:
    """Halves each stretch that may hide less clearance, which changes by no more than the distance that is flown."""
    while len(distances) < _MOST_SAMPLES and np.isfinite(clearance).any():
        least = np.nanmin(clearance)
        with np.errstate(invalid="ignore"):
            bounds = np.maximum((clearance[:-1] + clearance[1:] - np.diff(distances)) / 2, 0)
            rows = np.flatnonzero(bounds < least - max(_TOLERANCE, _SHARE * least))
        if not len(rows):
            break
        middles = (distances[rows] + distances[rows + 1]) / 2
        found = np.where(line.is_aloft(middles), volume.clearance(line.points(middles)), np.nan)
        distances, clearance = np.insert(distances, rows + 1, middles), np.insert(clearance, rows + 1, found)
    return line.extreme(distances, clearance, -1)
