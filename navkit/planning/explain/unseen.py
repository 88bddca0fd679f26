"""Says where a failure may be owed to space that is blocked for not having been seen."""

from __future__ import annotations

from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from navkit._core.walk.walk import lowest_floors
from navkit._utils.messages import Argument
from navkit.volume import Volume

_AROUND = np.array([(x, y, 0) for x, y in product((-1, 0, 1), repeat=2)])


def unseen_notes(volume: Volume, points: ArrayLike, radius: float) -> tuple[str, ...]:
    """Returns sentences to follow a message, about what is within `radius` of the points in plan."""
    assumptions = volume.internal.context.assumptions
    if not assumptions:
        return ()
    near = np.reshape(points, (-1, 1, 3)) + (radius + volume.voxel_size) * _AROUND
    probes = np.clip(near.reshape(-1, 3), *volume.bounds)
    floors = np.empty(len(probes))
    lowest_floors(volume.internal.occupancy, probes, floors)
    is_blocked = ~volume.is_free(probes, 0)
    notes, no_fill = [], Argument("fill", "none")
    if "no ground" in assumptions and (np.isnan(floors) & is_blocked).any():
        notes.append(
            "Where the map has no ground, as in a terrain's gap or beyond a scan's outline, all is blocked. Add a "
            f"terrain there, or read a scan that is only an obstacle with {no_fill}."
        )
    if "solid below" in assumptions and (~(floors < probes[:, 2] + volume.voxel_size) & is_blocked).any():
        notes.append(
            f"A mesh or a scan was taken for ground, and is solid below: if it is not, read it with {no_fill}."
        )
    if "round a map" in assumptions and is_blocked.any():
        notes.append(f"The space round the voxel map is blocked: if it is free, pass {Argument('unknown', 'free')}.")
    return tuple(notes)
