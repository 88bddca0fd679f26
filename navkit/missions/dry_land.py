"""Tells a seabed that was planned over as if it were in the air from land that is below sea level."""

from __future__ import annotations

import math

import numpy as np

from navkit._utils.messages import Argument, Code
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry.georeference import Georeference
from navkit.volume import Volume

_LOWEST_POLDER = -10.0  # metres: outside the depressions, only pits are lower
# South, north, west and east in degrees, and an altitude that is a little under the lowest land.
_DEPRESSIONS = {
    "Jordan Rift": (30.3, 33.1, 35.2, 35.8, -450),
    "Lake Assal": (11.5, 11.8, 42.3, 42.5, -160),
    "Turpan": (42.3, 43.1, 88.4, 90.1, -160),
    "Qattara, Siwa and Faiyum": (28.6, 30.6, 25.0, 31.2, -140),
    "Karagiye": (43.1, 43.8, 51.5, 52.1, -140),
    "Danakil": (13.0, 14.5, 40.0, 41.0, -130),
    "Laguna del Carbón": (-49.8, -49.3, -68.7, -68.1, -110),
    "Death Valley": (35.8, 36.8, -117.3, -116.5, -90),
    "Salton Trough": (32.4, 33.8, -116.3, -115.2, -75),
    "Lake Enriquillo": (18.3, 18.7, -71.9, -71.3, -50),
    "Saharan chotts": (33.8, 34.6, 5.8, 8.2, -45),
    "Caspian shores": (36.5, 50.5, 45.5, 55.0, -30),
    "Lake Eyre": (-29.6, -27.7, 136.6, 138.1, -20),
}


def check_dry(volume: Volume, earth: Georeference, points: Floats) -> None:
    """Raises `InputError` if a point is below sea level, over ground that is lower than the land is there.

    A volume that has water says itself where that stands, and the z of a model is no height.
    """
    if volume.water or not (volume.crs or volume.internal.context.ground.terrain):
        return
    points = np.clip(points, *volume.bounds)
    lat, lon, alt = earth.to_latlon(points).T
    lowest = np.full(len(points), _LOWEST_POLDER)
    for south, north, west, east, floor in _DEPRESSIONS.values():
        lowest[(south <= lat) & (lat <= north) & (west <= lon) & (lon <= east) & (floor < lowest)] = floor
    beds = alt - points[:, 2] + volume.ground(points)
    for row in np.flatnonzero((alt <= 0) & (beds < lowest))[:1]:
        sea, dry = round(float(points[row, 2] - alt[row]), 1), math.floor(volume.bounds[0, 2])
        wet, below = (Argument("water", Code(f"Water(level={level + 0:g})")) for level in (sea, dry))
        raise InputError(
            f"the flight is below sea level, over ground at an altitude of {beds[row]:.0f} m, which is taken for a "
            f"seabed: build with {wet}, and plan above that or with {Argument('domain', 'underwater')}. If it is dry "
            f"land, such as a pit, say so by building with {below}"
        )
