"""What `check` takes for the ground at the foot of a take-off or a landing.

A take-off or a landing cannot keep the whole margin from the ground, so this is proved instead:

- A multirotor's column keeps the radius, from 1.5 radii and two voxels above the ground's voxel. It widens to the whole
  margin as over a slope of 45°.
- The first take-off and a return go by the point of arming. The error of position is 0.5 m there, and grows to its
  whole within 4.5 m.
- The column of any other landing widens as over a slope of 25°. A wire, an edge or a steep slope is not ground.
- A runway keeps the whole margin. Within 400 m that rests on the ground's voxel, which must be level to 1%.
- A no-fly shape holds down to the ground, and a height band from the top of the climb.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from navkit._utils import validate
from navkit._utils.validate import Floats
from navkit.volume import Volume
from navkit.volume.ground_queries import BELOW_TOP, Ground, columns_beside, ground_depth, ground_under


class GroundContact(NamedTuple):
    """Finds the ground under a vehicle of some radius."""

    volume: Volume
    radius: float  # the vehicle's

    def ground_under(self, point: Floats) -> float | None:
        """Returns the top of the first occupied voxel below a point."""
        low, high = self.volume.bounds
        start = at_height(point, min(point[2], high[2]))
        if not ((low <= start) & (start <= high)).all():
            return None
        drop = self.volume.raycast(start, (0, 0, -1))
        if not 0 < drop < math.inf:
            return None if drop else float(start[2])
        size = self.volume.voxel_size
        return float(low[2] + size * round((start[2] - drop - low[2]) / size))  # a ray stops a hair off the plane

    def ground_stood_on(self, point: Floats, z: float) -> float | None:
        """Returns the ground under a vehicle that stood at `z`. Rounding may have moved it off its column of voxels."""
        others = columns_beside(self.volume, validate.point(np.clip(point, *self.volume.bounds), "point"))
        tops = [self.ground_under(np.array(other)) for other in others]
        tops = [top for top in tops if top is not None and top <= z + BELOW_TOP * self.volume.voxel_size]
        return max((top for top in (self.ground_under(point), *tops) if top is not None), default=None)

    def foot_under(self, point: Floats, stands_at: float | None = None) -> Floats:
        """Returns the point down to which a column must be free: below it, the ground's dilation blocks.

        Where the vehicle is known to stand at some z, what is over that is an obstacle, and not the ground. Elsewhere
        an edge is, since the vehicle may come down beside what its voxel holds.
        """
        size, top = self.volume.voxel_size, self.ground_under(point)
        if top is None:
            top = self.volume.bounds[0, 2] if stands_at is None else stands_at
        elif stands_at is None:
            if self._surface_under(point).is_edge:
                return at_height(point, top - size / 2)
        elif top > stands_at + BELOW_TOP * size or self._surface_under(point).is_roof_over(stands_at):
            return at_height(point, min(top - size / 2, stands_at + ground_depth(self.volume, self.radius)))
        elif (stood_on := self.ground_stood_on(point, stands_at)) is not None:
            top = stood_on
        floor = -math.inf if stands_at is None else stands_at
        return at_height(point, min(max(top + ground_depth(self.volume, self.radius), floor), point[2]))

    def _surface_under(self, point: Floats) -> Ground:
        x, y, z = np.clip(point, *self.volume.bounds).tolist()
        return ground_under(self.volume, (x, y, z))


def at_height(point: Floats, z: float) -> Floats:
    return np.array([point[0], point[1], z])


def ground_remark(volume: Volume, radius: float) -> str:
    """Says how much above the ground is not checked."""
    depth = ground_depth(volume, radius)
    return f"In take-offs and landings, what is within {depth:g} m above the ground's voxel counts as ground."
