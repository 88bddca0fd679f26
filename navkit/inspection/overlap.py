"""The overlap of photos of any surface.

Along a strip of photos that overlap by a share `o`, every point is in 1 / (1 - o) of them, rounded down. On any other
shape it is that count which is kept, of views whose directions differ enough to give depth.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._core.stills.stills import Tally
from navkit._utils.validate import Floats, Ints
from navkit.inspection.candidates import elevation_sines
from navkit.inspection.goals import InspectionGoal
from navkit.inspection.targets import part_of
from navkit.inspection.visibility import Seen, Viewer

PARALLAX_DEG = 10  # the least between two views that both count: Smith et al. give a pair half its worth at 11


class Overlap(NamedTuple):
    views: Ints  # of each sample, up to those that are asked for
    needs: Ints  # as many, or fewer where the places cannot give them
    tally: Tally  # of the samples that have fewer than are asked for, with the photos entered
    places: Floats  # of that tally

    @property
    def is_short(self) -> NDArray[np.bool_]:
        return self.views < self.needs


def views_for(overlap: float) -> int:
    """Returns the views that are asked of each point."""
    return max(math.floor(round(1 / (1 - overlap), 6)), 2) if overlap else 1


def tally_of(viewer: Viewer, goal: InspectionGoal, places: Floats, seen: Seen) -> Tally:
    target, cosine = viewer.target, math.cos(math.radians(PARALLAX_DEG))
    tally = Tally(target.points, target.areas, *goal.camera.footprint(0.5), views_for(goal.overlap), cosine)
    tally.add_places(places, *seen)
    return tally


def overlap_of(viewer: Viewer, poses: Floats, others: Floats, goal: InspectionGoal) -> Overlap:
    """Counts the views that rows of x, y, z, heading and pitch give, and those that `others` places could."""
    stops, rows = np.unique(poses[:, :3], axis=0, return_inverse=True)

    def views_in(tally: Tally) -> Ints:
        for row, (heading, pitch) in zip(rows.ravel().tolist(), poses[:, 3:].tolist(), strict=True):
            tally.take(row, heading, pitch)
        return np.array(tally.views(), np.int64)

    views = views_in(tally_of(viewer, goal, stops, viewer.seen_from(stops)))
    needs, is_lacking = views.copy(), views < views_for(goal.overlap)
    rest, places = viewer.of(part_of(viewer.target, is_lacking)), np.vstack([stops, others])
    tally = tally_of(rest, goal, places, rest.seen_from(places))
    needs[is_lacking] = tally.settle_needs(*elevation_sines(goal.camera))
    views_in(tally)
    return Overlap(views, needs, tally, places)
