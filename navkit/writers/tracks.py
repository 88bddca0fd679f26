"""The line that stands for a route in the formats that are to look at, not to fly."""

from __future__ import annotations

from navkit._utils.validate import Floats
from navkit.planning import Route

TOLERANCE = 0.005  # metres between a trajectory and the line that stands for it


def track_of(route: Route) -> Floats:
    if route.trajectory is None:
        return route.points
    return route.trajectory.sample(route.trajectory.times_within(TOLERANCE)).position


def lon_lat_alt(places: Floats) -> list[list[float]]:
    return [[round(lon, 9), round(lat, 9), round(alt, 4)] for lat, lon, alt in places.tolist()]
