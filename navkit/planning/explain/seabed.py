"""Says where a map that is planned in as air may be one of a seabed."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils.messages import Argument, Code
from navkit.volume import Volume

LOWEST_POLDER = -10.0  # metres: little land is lower


def seabed_note(volume: Volume, places: ArrayLike) -> str:
    """Returns a note if a place in the air is below sea level, over low ground. A model's z is no height."""
    if volume.internal.water or not (volume.internal.crs or volume.internal.context.ground.terrain):
        return ""
    points = np.clip(np.reshape(places, (-1, 3)), *volume.bounds)
    if not (below := points[points[:, 2] <= 0]).size:
        return ""
    if not (lowest := np.nanmin([0, *volume.ground(below)])) < LOWEST_POLDER:
        return ""
    water, domain = Argument("water", Code("Water(level=0)")), Argument("domain", "underwater")
    return (
        f"The ground is as low as z={lowest:.0f} here, and the volume has no water, so this was planned in air. "
        f"If that is a seabed, build with {water}, and plan with {domain}."
    )
