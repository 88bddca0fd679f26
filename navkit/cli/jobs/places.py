"""The places of a job, given as numbers or in a file."""

from __future__ import annotations

import math
import warnings
from pathlib import Path
from typing import Any

import navkit as nk
from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.cli.jobs.calls import evaluate
from navkit.cli.jobs.job import Job
from navkit.geometry.georeference import georeference
from navkit.geometry.places import SWAP_ADVICE
from navkit.readers.api import mission_in

_ENDS = ("start", "goal", "via")
_LOCAL_REACH = 20e3  # metres from its origin, beyond which a map without a coordinate system seldom goes


def places_of(job: Job) -> dict[str, Any]:
    """Returns the arguments of `plan` that are places."""
    given = job.plan.arguments
    places = {"goal": None} | evaluate({key: given[key] for key in (*_ENDS, "look_at") if key in given})
    if "waypoints" in given:
        if given.keys() & _ENDS:
            others = "start, goal and via" if job.plan.locations["waypoints"].file else "--from, --to and --via"
            raise job.plan.locations["waypoints"].error(f"takes the place of {others}: give either")
        start, *via, goal = _waypoints(job)
        places |= {"start": start, "via": via, "goal": goal}
    if "start" not in places or (places["goal"] is None and not places.get("via")):
        by_flags = "give --from and --to, or --waypoints (see 'navkit plan --help')"
        raise job.plan.location.error("needs start and goal, or waypoints" if job.file else by_flags)
    return {key: to_local(place, job.origin) for key, place in places.items()}


def stops_in(places: dict[str, Any]) -> list[Any]:
    """Lists the start, the via points with those of lines, and the goal, as far as there are any."""
    listed = [places.get("start"), *places.get("via", ()), places.get("goal")]
    stops = (stop for each in listed for stop in (each.points if isinstance(each, nk.Line) else [each]))
    return [stop for stop in stops if stop is not None]


def highest_waypoint(job: Job, places: dict[str, Any], top: float) -> float | None:
    """Returns the z that the default bounds must reach, given the map's `top`.

    Only a file's waypoints and places above the ground count: the user chose the others with the map in mind.
    """
    stops: list[Any] = [getattr(each, "place", each) for each in stops_in(places)]
    heights = [top + each.height for each in stops if isinstance(each, nk.AboveGround)]
    if "waypoints" in job.plan.arguments:
        fixed = (each for each in stops if not isinstance(each, nk.AboveGround))
        heights += [each.alt if isinstance(each, nk.LatLon) else each[2] for each in fixed]
    return float(max(heights) + (job.plan.get("spare") or 0)) if heights else None


def is_mission(path: Path | None) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):  # they come when it is read for use
            return path is not None and mission_in(path, None, is_home_given=True) is not None
    except nk.InputError:
        return False


def to_local(place: Any, origin: nk.LatLon | None) -> Any:
    """Converts the `LatLon`s in a place to points of a local map. Without an origin it changes nothing."""
    if origin is None:
        return place
    if isinstance(place, list):
        return [to_local(each, origin) for each in place]
    if isinstance(place, nk.Waypoint):
        camera = {"look_at": to_local(place.look_at, origin), "actions": place.actions}
        return nk.Waypoint(to_local(place.place, origin), place.heading_deg, place.velocity, place.hold, **camera)
    if isinstance(place, nk.Line):
        return nk.Line(to_local(list(place.points), origin), place.tolerance, place.max_speed)
    if isinstance(place, nk.Runway):
        return nk.Runway(to_local(place.place, origin), place.heading_deg, place.glide_deg)
    if isinstance(place, nk.Loiter):
        return nk.Loiter(to_local(place.place, origin), place.radius, place.clockwise)
    if isinstance(place, nk.AboveGround):
        return nk.AboveGround(to_local(place.where, origin)[:2], place.height)
    if isinstance(place, nk.LatLon):
        return _local_point(place, origin)
    return place


def _local_point(place: nk.LatLon, origin: nk.LatLon) -> Floats:
    earth = georeference(None, origin, "")
    point = earth.point_of(place)
    if abs(place.lon) <= 90:
        swapped = earth.point_of(nk.LatLon(place.lon, place.lat, 0))
        if math.hypot(*swapped[:2]) < _LOCAL_REACH < (distance := math.hypot(*point[:2])):
            raise nk.InputError(
                f"({place.lat}, {place.lon}) is {distance / 1000:,.0f} km from {Argument('origin', is_noun=True)}, and "
                f"would be near it with the latitude and longitude of either swapped. {SWAP_ADVICE}"
            )
    return point


def _waypoints(job: Job) -> list[nk.Waypoint]:
    path = job.plan.get("waypoints")
    with job.plan.locations["waypoints"].in_errors():
        try:
            waypoints = nk.read_waypoints(path, home=_home(job) if job.home is not None and is_mission(path) else None)
        except nk.InputError:
            if job.home is None:
                raise
            waypoints = nk.read_waypoints(path, home=_home(job))  # Litchi's table needs it, and any other refuses it
        if len(waypoints) < 2:
            raise nk.InputError(f"{path} has one waypoint, and a route needs a start and a goal")
    return waypoints


def _home(job: Job) -> nk.LatLon | float:
    if isinstance(job.home, nk.LatLon):
        return job.home
    z = job.home[2] if isinstance(job.home, list) else job.home
    return float(z + (job.origin.alt if job.origin else 0))
