"""Refuses a mission in the air over what may be a seabed."""

from __future__ import annotations

import math

import numpy as np

from navkit._utils.messages import Argument, Code
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry.georeference import Georeference
from navkit.volume import Volume

_LOWEST_POLDER = -10.0  # metres


def check_dry(volume: Volume, earth: Georeference, points: Floats) -> None:
    """Raises `InputError` if a point is below sea level, over ground that is lower than any polder.

    A map does not tell a seabed from a pit or a depression, so its `Water` must. The z of a model is no height.
    """
    if volume.water or not (volume.crs or volume.internal.context.ground.terrain):
        return
    points = np.clip(points, *volume.bounds)
    altitudes = earth.to_latlon(points)[:, 2]
    beds = altitudes - points[:, 2] + volume.ground(points)
    for row in np.flatnonzero((altitudes <= 0) & (beds < _LOWEST_POLDER))[:1]:
        sea, dry = round(float(points[row, 2] - altitudes[row]), 1), math.floor(volume.bounds[0, 2]) - 1
        wet, below = (Argument("water", Code(f"Water(level={level + 0:g})")) for level in (sea, dry))
        raise InputError(
            f"the flight is below sea level, over ground at an altitude of {beds[row]:.0f} m, which is taken for a "
            f"seabed: build with {wet}, and plan above that or with {Argument('domain', 'underwater')}. If it is dry "
            f"land, such as a pit or a depression, say so by building with {below}"
        )
