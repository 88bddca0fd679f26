"""Whether a mission in the air is over what may be a seabed."""

from __future__ import annotations

import math

import numpy as np

from navkit._utils.messages import Argument, Code
from navkit._utils.validate import Floats
from navkit.geometry.georeference import Georeference
from navkit.planning.explain.seabed import LOWEST_POLDER
from navkit.volume import Volume


def seabed_warnings(volume: Volume, earth: Georeference, points: Floats) -> list[str]:
    """Lists a doubt if a point is below sea level, over ground that is lower than any polder.

    A map does not tell a seabed from a pit or a depression, so its `Water` must. The z of a model is no height.
    """
    if volume.water or not (volume.crs or volume.internal.context.ground.terrain):
        return []
    points = np.clip(points, *volume.bounds)
    altitudes = earth.to_latlon(points)[:, 2]
    points, altitudes = points[altitudes <= 0], altitudes[altitudes <= 0]
    beds = altitudes - points[:, 2] + volume.ground(points)
    for row in np.flatnonzero(beds < LOWEST_POLDER)[:1]:
        sea, dry = round(float(points[row, 2] - altitudes[row]), 1), math.floor(volume.bounds[0, 2]) - 1
        water, domain = Argument("water", Code("Water(level)")), Argument("domain", "underwater")
        return [
            f"The flight is below sea level, over ground at an altitude of {beds[row]:.0f} m, which is taken for a "
            f"seabed: build with {water} at a level of {sea + 0:g}, and plan above that or with {domain}. If it is dry "
            f"land, such as a pit or a depression, say so with a level of {dry}, which is under the ground."
        ]
    return []
