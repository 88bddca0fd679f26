"""Says where a failure may be owed to space that is blocked for not having been seen."""

from __future__ import annotations

from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from navkit._core.walk.walk import lowest_floors
from navkit._utils.messages import Argument
from navkit._utils.validate import Triple
from navkit.volume import Volume

_AROUND = np.array([(x, y, 0) for x, y in product((-1, 0, 1), repeat=2)])


def is_over_no_data(volume: Volume, point: Triple) -> bool:
    """Tells whether a point's column is blocked to the top of the bounds for having no ground."""
    if "no ground" not in volume.internal.context.assumptions:
        return False
    return bool(np.isnan(volume.ground(point[:2])) and not volume.is_free((*point[:2], volume.bounds[1, 2]), 0))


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
    # Without its fill a scan has no walls, trunks or hillsides, so that is no remedy for one that shows the ground.
    kinds = {kind for kind, _ in volume.internal.context.ground.grids}
    if "no ground" in assumptions and (np.isnan(floors) & is_blocked).any():
        other = "" if "ground class" in kinds else f", or read a scan that is only an obstacle with {no_fill}"
        notes.append(
            "Where the map has no ground, as in a terrain's gap or beyond a scan's outline, all is blocked. Add a "
            f"terrain there{other}."
        )
    if "solid below" in assumptions and (~(floors < probes[:, 2] + volume.voxel_size) & is_blocked).any():
        if kinds - {"terrain"}:
            notes.append("A scan does not show what is under trees and roofs, so that is blocked: keep to open sky.")
        else:
            notes.append(f"A mesh was taken for ground, and is solid below: if it is not, read it with {no_fill}.")
    places = " and ".join(word for word in ("inside", "round") if f"{word} a map" in assumptions)
    if places and is_blocked.any():
        notes.append(
            f"The unknown space {places} the voxel map is blocked: if it is free, pass {Argument('unknown', 'free')}."
        )
    return tuple(notes)
