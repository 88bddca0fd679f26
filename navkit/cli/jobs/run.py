"""Runs a job: builds or loads its volume, and plans its route."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import navkit as nk
from navkit._utils import extras
from navkit.cli.jobs.calls import Call, Location, evaluate, walk
from navkit.cli.jobs.job import Job
from navkit.cli.jobs.overrides import VEHICLE_OF_DOMAIN
from navkit.cli.jobs.places import highest_waypoint, places_of, to_local
from navkit.cli.terminal import working_on
from navkit.volume.building.settings import default_headroom
from navkit.writers.formats import suffixes

_DEFAULT_RADIUS = 0.5


class JobResult(NamedTuple):
    """What a job's outputs are written from."""

    volume: nk.Volume
    sources: list[Any]  # none for a saved volume
    rules: list[Any]
    route: nk.Route | None = None
    radius: float | None = None  # whose margin to show, where no route tells it


def build_volume(job: Job) -> tuple[nk.Volume, list[Any]]:
    """Returns the volume that `plan_route` would plan in, and its sources."""
    places = places_of(job) if "waypoints" in job.plan.arguments else {}
    return _prepare(_with_vehicle(job, places), places)


def prepare_view(job: Job) -> JobResult:
    """Prepares what a view shows. It plans a route only if the job has places."""
    if job.plan.arguments.keys() & ("start", "goal", "via", "waypoints"):
        return plan_route(job)
    rules = evaluate(job.rules)
    volume, sources = build_volume(job)
    return JobResult(volume, sources, evaluate(rules, volume), radius=_needed_tier(_with_vehicle(job, {}), volume))


def plan_route(job: Job, outputs: Sequence[Call] = ()) -> JobResult:
    """Builds the job's volume and plans in it. `outputs` that its map cannot give are refused first."""
    places = places_of(job)
    job = _with_vehicle(job, places)
    request = evaluate(job.plan.without("waypoints").arguments) | places
    request |= evaluate({"rules": job.rules, "vehicle": job.vehicle})
    volume, sources = _prepare(job, places, outputs)
    if _takes_smallest_tier(job):
        request["vehicle"] = replace(request["vehicle"], radius=min(volume.radius_tiers))
    request = evaluate(request, volume)
    with job.plan.location.in_errors(), working_on("Planning"):
        return JobResult(volume, sources, request["rules"], nk.plan(volume, **request))


def missions_of(job: Job) -> list[Call]:
    return [each for each in job.outputs if each.arguments["path"].suffix.lower() in suffixes(is_mission=True)]


def _prepare(job: Job, places: dict[str, Any], outputs: Sequence[Call] = ()) -> tuple[nk.Volume, list[Any]]:
    return prepare_volume(job, _tiers_of(job), lambda top: highest_waypoint(job, places, top), outputs)


def _tiers_of(job: Job) -> list[float]:
    return [radius + (job.plan.get("spare") or 0) for radius in radii_of(job)]


def _needed_tier(job: Job, volume: nk.Volume) -> float | None:
    """Returns the radius and spare that the job would plan with, unless the tiers were made for just that."""
    if not _has_chosen_tiers(job):
        return None
    if job.plan.get("radius") is not None or (job.vehicle and not _takes_smallest_tier(job)):
        return max(_tiers_of(job))
    return float(min(volume.radius_tiers) + (job.plan.get("spare") or 0))


def _has_chosen_tiers(job: Job) -> bool:
    return bool(job.saved_volume or "radius_tiers" in job.build.arguments)


def _with_vehicle(job: Job, places: dict[str, Any]) -> Job:
    """Gives a job without a vehicle the one that it needs, if any."""
    if job.vehicle:
        return job
    stops = [each for each in walk(places) if isinstance(each, nk.Waypoint)]
    has_stops = any(stop.hold or stop.velocity or stop.heading_deg is not None for stop in stops)
    faces = job.plan.arguments.keys() & ("heading_deg", "look_at")
    has_flow = any(rule.function in (nk.Flow, nk.read_flow) for rule in job.rules)
    default = nk.Hover if missions_of(job) or has_stops or faces or has_flow else None
    if (kind := VEHICLE_OF_DOMAIN.get(job.plan.get("domain"), default)) is None:
        return job
    radius = {key: value for key, value in job.plan.arguments.items() if key == "radius"}
    return replace(job, vehicle=Call(kind, radius, Location()))


def _takes_smallest_tier(job: Job) -> bool:
    """Tells whether the vehicle takes its radius from chosen tiers, as a `Hover` from flags without one does."""
    vehicle = job.vehicle
    if vehicle is None or vehicle.function is not nk.Hover or vehicle.location.file or "radius" in vehicle.arguments:
        return False
    return job.plan.get("radius") is None and _has_chosen_tiers(job)


def radii_of(job: Job) -> list[float]:
    """Returns the radius of the request, or else that of the vehicle, or those of a hybrid's flying parts."""
    if job.plan.get("radius") is not None:
        return [job.plan.get("radius")]
    if job.vehicle and job.vehicle.function is not nk.Hybrid:
        return [job.vehicle.get("radius")]
    parts = [each for each in walk(job.vehicle) if isinstance(each, Call) and each.function is nk.Hover]
    return sorted({part.get("radius") for part in parts}) or [_DEFAULT_RADIUS]


def prepare_volume(
    job: Job, tiers: Sequence[float], highest: Callable[[float], float | None], outputs: Sequence[Call] = ()
) -> tuple[nk.Volume, list[Any]]:
    """Builds or loads the job's volume, and returns it with its sources.

    Args:
        tiers: The default radius tiers.
        highest: Gives a z that the default bounds must reach, from the map's top.
        outputs: Those that the map cannot give are refused before it is built.
    """
    if job.saved_volume:
        volume = _loaded(job)
        _check_origin(job, [volume], outputs)
        return volume, []
    settings = {"radius_tiers": tiers} | evaluate(job.build.arguments)
    with working_on("Reading"):
        sources = evaluate(job.sources)
    _check_origin(job, sources, outputs)
    if "bounds" in settings:
        settings["bounds"] = to_local(settings["bounds"], job.origin)
    elif "headroom" not in settings:
        settings["headroom"] = _headroom(sources, highest, settings["radius_tiers"], job.build.get("voxel_size"))
    with job.build.location.in_errors(), _client(settings.pop("scheduler", None)) as client, working_on("Building"):
        return nk.build(sources, executor=client, **settings), sources


def _loaded(job: Job) -> nk.Volume:
    unused = [location for key, location in (job.read.locations | job.build.locations).items() if key != "max_bytes"]
    unused += [location for key, location in job.sources[0].locations.items() if key != "path"]
    if unused or len(job.sources) > 1:
        what = unused[0].key if unused else "another map"
        raise Location(job.file).error(f"a .nav file is built already, and cannot be combined with {what}")
    with job.sources[0].location.in_errors(), working_on("Loading"):
        return nk.load(job.sources[0].get("path"), job.build.arguments.get("max_bytes"))


def _check_origin(job: Job, maps: Sequence[Any], outputs: Sequence[Call]) -> None:
    """Refuses an origin for a map with a coordinate system, and a geographic output for a map with neither."""
    has_crs = any(getattr(each, "crs", None) for each in maps)
    if job.origin and has_crs:
        name = f"{job.file}: origin" if job.file else "--origin"
        raise nk.InputError(f"{name} is for a map without a coordinate system, and this one has its own")
    if job.origin or has_crs:
        return
    for output in outputs:
        if (path := output.arguments["path"]).suffix.lower() in suffixes(is_geographic=True):
            origin, crs = ("origin = [lat, lon, alt]", "crs") if job.file else ("--origin LAT,LON,ALT", "--crs")
            raise output.location.error(
                f"{path} needs {origin}, the place of 0,0,0, since the map states no coordinate system. If it is in "
                f"one, as a survey usually is, name that with {crs} instead"
            )


def _headroom(
    sources: Sequence[Any], highest: Callable[[float], float | None], tiers: Any, voxel_size: float
) -> float | None:
    """Returns the headroom that reaches `highest`. A voxel map gets none, since what is above it is unknown."""
    boxes = [source.bounds for source in sources if not getattr(source, "is_geographic", False)]
    corners = np.array([box for box in boxes if np.isfinite(box).all()])
    if not len(corners) or any(isinstance(source, nk.Voxels) for source in sources):
        return None
    top = float(corners[:, 1, 2].max())
    if (z := highest(top)) is None:
        return None
    sides, tier = (0, np.ptp(corners, axis=(0, 1)).max()), np.max(tiers, initial=0)
    least, usual = (default_headroom(side, tier, voxel_size) for side in sides)
    return float(max(z - top + least, usual))


def _client(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    distributed = extras.imported("distributed", "a scheduler", "dask")
    try:
        client: AbstractContextManager[Any] = distributed.Client(address)
    except (OSError, ValueError) as error:
        raise nk.InputError(f"the scheduler {address} cannot be used: {error}") from error
    return client
