"""The places of a job, given as numbers or in a file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import navkit as nk
from navkit.cli.jobs.calls import made
from navkit.cli.jobs.job import Job
from navkit.geometry.georeference import georeference

_ENDS = ("start", "goal", "via")


def has_places(job: Job) -> bool:
    return any(key in job.plan.arguments for key in (*_ENDS, "waypoints"))


def places_of(job: Job) -> dict[str, Any]:
    """The arguments of `plan` that are places."""
    given = job.plan.arguments
    places = {"goal": None} | made({key: given[key] for key in (*_ENDS, "look_at") if key in given})
    if "waypoints" in given:
        if given.keys() & _ENDS:
            others = "start, goal and via" if job.plan.spots["waypoints"].file else "--from, --to and --via"
            raise job.plan.spots["waypoints"].error(f"takes the place of {others}: give either")
        start, *via, goal = _waypoints(job)
        places |= {"start": start, "via": via, "goal": goal}
    if "start" not in places or (places["goal"] is None and not places.get("via")):
        by_flags = "give --from and --to, or --waypoints (see 'navkit plan --help')"
        raise job.plan.spot.error("needs start and goal, or waypoints" if job.file else by_flags)
    return {key: by_origin(place, job.origin) for key, place in places.items()}


def stops_in(places: dict[str, Any]) -> list[nk.Waypoint]:
    return [each for each in (places["start"], *places.get("via", ()), places["goal"]) if isinstance(each, nk.Waypoint)]


def highest_waypoint(job: Job, places: dict[str, Any], top: float) -> float | None:
    """The z that the default bounds must hold for the places that no one chose with the map's `top` in mind.

    Those are a file's waypoints, and all that are above the ground.
    """
    listed = [places.get("start"), *places.get("via", ()), places.get("goal")]
    stops: list[Any] = [getattr(each, "place", each) for each in listed]
    heights = [top + each.height for each in stops if isinstance(each, nk.AboveGround)]
    if "waypoints" in job.plan.arguments:
        fixed = (each for each in stops if not isinstance(each, nk.AboveGround))
        heights += [each.alt if isinstance(each, nk.LatLon) else each[2] for each in fixed]
    return float(max(heights) + (job.plan.get("spare") or 0)) if heights else None


def is_mission(path: Path | None) -> bool:
    try:
        return path is not None and nk.read_mission(path) is not None
    except nk.InputError:
        return False


def by_origin(place: Any, origin: nk.LatLon | None) -> Any:
    """`LatLon`s as points of a local map. Without an origin, the volume's own coordinate system places them."""
    if origin is None:
        return place
    if isinstance(place, list):
        return [by_origin(each, origin) for each in place]
    if isinstance(place, nk.Waypoint):
        return nk.Waypoint(by_origin(place.place, origin), place.heading_deg, place.velocity, place.hold)
    if isinstance(place, nk.Runway):
        return nk.Runway(by_origin(place.place, origin), place.heading_deg, place.glide_deg)
    if isinstance(place, nk.Loiter):
        return nk.Loiter(by_origin(place.place, origin), place.radius, place.clockwise)
    if isinstance(place, nk.AboveGround):
        return nk.AboveGround(by_origin(place.where, origin)[:2], place.height)
    if isinstance(place, nk.LatLon):
        return georeference(None, origin, "").point_of(place)
    return place


def _waypoints(job: Job) -> list[nk.Waypoint]:
    path = job.plan.get("waypoints")
    with job.plan.spots["waypoints"].named():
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
