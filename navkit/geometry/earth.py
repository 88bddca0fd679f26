"""Where a world is on the Earth: by its coordinate system, or by an origin if it is local."""

from __future__ import annotations

import math
import reprlib
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from navkit._checks import Floats
from navkit.errors import InputError
from navkit.geometry import frames
from navkit.geometry.places import LatLon

if TYPE_CHECKING:
    from pyproj import CRS


class Georeference(NamedTuple):
    crs: CRS
    lift: float  # the altitude of z = 0
    datum: str | None  # what altitudes are measured from, if that is known

    @property
    def is_sea_level(self) -> bool:
        return self.datum not in (None, frames.ELLIPSOID)

    def to_latlon(self, points: Floats) -> Floats:
        """World points, shape (..., 3), as latitude, longitude and altitude."""
        degrees = frames.moved(points[..., :2], self.crs, frames.WGS84)
        return np.concatenate([degrees[..., ::-1], points[..., 2:] + self.lift], axis=-1)

    def to_world(self, places: Floats) -> Floats:
        level = frames.moved(places[..., 1::-1], frames.WGS84, self.crs)
        return np.concatenate([level, places[..., 2:] - self.lift], axis=-1)

    def true_heading(self, point: Floats, heading_deg: float) -> float:
        """A heading on the map as one from true north."""
        east, north, _ = self.to_world(self.to_latlon(point) + np.array([1e-5, 0, 0])) - point
        return (heading_deg - math.degrees(math.atan2(east, north))) % 360


def georeference(crs: CRS | None, origin: LatLon | None, user: str) -> Georeference:
    """`origin` is the place of (0, 0, 0) in a world without a `crs`, with its altitude above sea level."""
    if origin is not None and not isinstance(origin, LatLon):
        raise InputError(f"origin must be a LatLon(lat, lon, alt), not {reprlib.repr(origin)}")
    if crs is not None:
        if origin is not None:
            raise InputError(f"origin is for a local volume, and this one is already in {crs.name}: leave it out")
        return Georeference(crs, 0.0, frames.vertical_datum(crs))
    if origin is None:
        raise InputError(
            f"{user} needs origin=LatLon(lat, lon, alt), the place of (0, 0, 0), since the volume has no "
            "coordinate system"
        )
    local = frames.as_crs(f"+proj=aeqd +lat_0={origin.lat!r} +lon_0={origin.lon!r} +datum=WGS84")
    return Georeference(local, origin.alt, "mean sea level")
