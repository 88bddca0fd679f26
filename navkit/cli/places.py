"""The places that `navkit plan` is given, as numbers or in a file."""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np

import navkit as nk
from navkit.geometry.earth import georeference


def read_places(options: argparse.Namespace) -> list[nk.Waypoint]:
    """From the start to the goal. With --latlon, home and the bounds become `LatLon`s too."""
    if options.latlon:
        options.bounds = options.bounds and [nk.LatLon(*corner) for corner in options.bounds]
        options.home = nk.LatLon(*options.home) if isinstance(options.home, list) else options.home
    if options.waypoints is None:
        if options.start is None or options.goal is None:
            raise nk.InputError("give --from and --to, or --waypoints (see 'navkit plan --help')")
        places = [options.start, *options.via, options.goal]
        return [nk.Waypoint(nk.LatLon(*place) if options.latlon else place) for place in places]
    if options.start or options.goal or options.via:
        raise nk.InputError("--waypoints takes the place of --from, --to and --via: give either")
    waypoints = nk.read_waypoints(options.waypoints, home=_home_of_waypoints(options))
    if len(waypoints) < 2:
        raise nk.InputError(f"{options.waypoints} has one waypoint, and a route needs a start and a goal")
    return waypoints


def is_mission(path: str | None) -> bool:
    try:
        return path is not None and nk.read_mission(path) is not None
    except nk.InputError:
        return False


def _home_of_waypoints(options: argparse.Namespace) -> nk.LatLon | float | None:
    if options.home is None or not is_mission(options.waypoints):
        return None
    if isinstance(options.home, nk.LatLon):
        return options.home
    z = options.home[2] if isinstance(options.home, list) else options.home
    return float(z + (options.origin.alt if options.origin else 0))


def by_origin(place: Any, origin: nk.LatLon | None) -> Any:
    """A `LatLon` as a point of a local map. Without an origin, the volume's own coordinate system places it."""
    if origin is None or not isinstance(place, nk.LatLon):
        return place
    return georeference(None, origin, "").to_world(np.array([place.lat, place.lon, place.alt]))


def height_of(waypoint: nk.Waypoint) -> float:
    return waypoint.place.alt if isinstance(waypoint.place, nk.LatLon) else waypoint.place[2]
