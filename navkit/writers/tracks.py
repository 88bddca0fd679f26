"""The line that stands for a route in the formats that are to look at, not to fly."""

from __future__ import annotations

from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.missions.options import ExportOptions
from navkit.planning import Route

TOLERANCE = 0.005  # metres between a trajectory and the line that stands for it


def track_of(route: Route) -> Floats:
    if route.trajectory is None:
        return route.points
    return route.trajectory.sample(route.trajectory.times_within(TOLERANCE)).position


def lon_lat_alt(places: Floats) -> list[list[float]]:
    return [[round(lon, 9), round(lat, 9), round(alt, 4)] for lat, lon, alt in places.tolist()]


def above_sea_level(route: Route, options: ExportOptions, format_name: str) -> list[list[float]]:
    """Returns the track for a format that has no other datum."""
    earth = options.earth(route, format_name)
    if not earth.is_sea_level:
        raise InputError(
            f"{format_name} needs heights above sea level, not from {earth.datum or 'no stated datum'}: read the "
            "volume's source with a compound crs, such as 'EPSG:32632+5773', or export .geojson"
        )
    return lon_lat_alt(earth.to_latlon(track_of(route)))
