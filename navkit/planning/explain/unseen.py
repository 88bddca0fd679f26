"""Says where a failure may be owed to space that is blocked for not having been seen."""

from __future__ import annotations

from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from navkit._core.walk.walk import lowest_floors
from navkit.volume import Volume

_AROUND = np.array([(x, y, 0) for x, y in product((-1, 0, 1), repeat=2)])


def unseen_remark(volume: Volume, points: ArrayLike, radius: float) -> str:
    """Sentences to follow a message, about what is within `radius` of the points in plan."""
    assumptions = volume.internal.context.assumptions
    if not assumptions:
        return ""
    near = np.reshape(points, (-1, 1, 3)) + (radius + volume.voxel_size) * _AROUND
    probes = np.clip(near.reshape(-1, 3), *volume.bounds)
    floors = np.empty(len(probes))
    lowest_floors(volume.internal.occupancy, probes, floors)
    is_blocked = ~volume.is_free(probes, 0)
    remarks = {
        "no ground": (
            np.isnan(floors) & is_blocked,
            " Where the map has no ground, as in a terrain's gap or beyond a scan's outline, all is blocked. Add a "
            "terrain there, or read a scan that is only an obstacle with fill='none'.",
        ),
        "solid below": (
            ~(floors < probes[:, 2] + volume.voxel_size) & is_blocked,
            " A mesh or a scan was taken for ground, and is solid below: if it is not, read it with fill='none'.",
        ),
        "round a map": (is_blocked, " The space round the voxel map is blocked: if it is free, pass unknown='free'."),
    }
    return "".join(remark for name, (applies, remark) in remarks.items() if name in assumptions and applies.any())
