"""A route's track as GeoJSON, to look at on a map."""

from __future__ import annotations

import json

from navkit.missions.options import ExportOptions
from navkit.planning import Route
from navkit.writers.tracks import TOLERANCE, lon_lat_alt, track_of


def write(route: Route, options: ExportOptions) -> bytes:
    earth = options.earth(route, "GeoJSON")
    properties = {"name": options.name or "Route", "length_m": route.length, "height_datum": earth.datum}
    if route.trajectory is not None:
        times = route.trajectory.times_within(TOLERANCE).round(4).tolist()
        properties |= {"length_m": route.trajectory.length, "duration_s": route.trajectory.duration, "times_s": times}
    line = {"type": "LineString", "coordinates": lon_lat_alt(earth.unconverted.to_latlon(track_of(route)))}
    feature = {"type": "Feature", "properties": properties, "geometry": line}
    return json.dumps({"type": "FeatureCollection", "features": [feature]}, ensure_ascii=False).encode() + b"\n"
