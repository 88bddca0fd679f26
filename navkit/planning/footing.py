"""What `check` takes for the ground at the foot of a take-off or a landing."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from navkit._checks import Floats
from navkit.planning.columns import BELOW_TOP, Ground, ground_depth, ground_under, keeps_clear
from navkit.volume import Volume


class Footing(NamedTuple):
    volume: Volume
    radius: float  # the tier's
    own_radius: float  # the vehicle's, which may be less

    def ground_under(self, point: Floats) -> float | None:
        """The top of the first occupied voxel below."""
        low, high = self.volume.bounds
        start = at_height(point, min(point[2], high[2]))
        if not ((low <= start) & (start <= high)).all():
            return None
        drop = self.volume.raycast(start, (0, 0, -1))
        if not 0 < drop < math.inf:
            return None if drop else float(start[2])
        size = self.volume.voxel_size
        return float(low[2] + size * round((start[2] - drop - low[2]) / size))  # a ray stops a hair off the plane

    def is_over_edge(self, point: Floats) -> bool:
        return self.ground_under(point) is not None and self._surface_under(point).is_edge

    def lowest_floor(self, point: Floats, top: float) -> float | None:
        """A wire, a crown or a bridge looks like ground from above, but has room for the vehicle under it."""
        size = self.volume.voxel_size
        levels = np.arange(top - size / 2, self.volume.bounds[0, 2], -size)
        starts = np.column_stack([np.tile(point[:2], (len(levels), 1)), levels])
        drops = np.asarray(self.volume.raycast(starts, (0, 0, -1)))
        floors = (levels - drops)[(drops > max(self.radius, size)) & np.isfinite(drops)]
        return float(floors[-1]) if len(floors) else None

    def foot_under(self, point: Floats, stands_at: float | None = None) -> Floats:
        """The point down to which a column must be free: below it, the ground's own dilation blocks.

        Where the vehicle is known to stand at some z, what is over that is an obstacle, and not the ground. Elsewhere
        an edge is, since the vehicle may come down beside what its voxel holds.
        """
        size, top = self.volume.voxel_size, self.ground_under(point)
        if top is None:
            top = self.volume.bounds[0, 2] if stands_at is None else stands_at
        elif stands_at is None:
            if self.is_over_edge(point):
                return at_height(point, top - size / 2)
        elif top > stands_at + BELOW_TOP * size or self._surface_under(point).is_roof_over(stands_at):
            return at_height(point, min(top - size / 2, stands_at + ground_depth(self.volume, self.radius)))
        floor = -math.inf if stands_at is None else stands_at
        low, high = (
            min(max(top + ground_depth(self.volume, radius), floor), point[2])
            for radius in (self.own_radius, self.radius)
        )
        is_clear = keeps_clear(self.volume, (point[0], point[1]), low, high, self.own_radius)
        return at_height(point, high if is_clear else low)

    def _surface_under(self, point: Floats) -> Ground:
        x, y, z = np.clip(point, *self.volume.bounds).tolist()
        return ground_under(self.volume, (x, y, z))


def at_height(point: Floats, z: float) -> Floats:
    return np.array([point[0], point[1], z])
