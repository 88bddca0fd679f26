"""Runs a job: builds or loads its volume, and plans its route."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import navkit as nk
from navkit._utils import extras
from navkit._utils.messages import Argument, warn
from navkit._utils.progress import reading
from navkit.cli.jobs import part
from navkit.cli.jobs.calls import Call, Location, evaluate, walk
from navkit.cli.jobs.departures import best_departure
from navkit.cli.jobs.job import Job, format_of
from navkit.cli.jobs.overrides import VEHICLE_OF_DOMAIN
from navkit.cli.jobs.places import highest_waypoint, places_of, stops_in, to_local
from navkit.cli.terminal import working_on
from navkit.geometry.bounds import checked_bounds
from navkit.readers.api import checked_options
from navkit.readers.windows import files_of, frame_of, read_site, read_whole, with_headers
from navkit.surveying.result import route_of
from navkit.volume.building.settings import default_headroom

_DEFAULT_RADIUS = 0.5
_CONFINED = (nk.Status.UNREACHABLE, nk.Status.INFEASIBLE, nk.Status.OUT_OF_BOUNDS)  # which more of the map may mend
Prepared = tuple[nk.Volume, list[Any], bool]  # with its sources, and whether it is a part that the user did not choose


class JobResult(NamedTuple):
    """What a job's outputs are written from."""

    volume: nk.Volume
    sources: list[Any]  # none for a saved volume
    rules: list[Any]
    route: nk.Route | nk.CoveragePlan | None = None
    radius: float | None = None  # whose margin to show, where no route tells it
    checked: Sequence[Any] = ()  # missions, each with the answer of `check`
    departures: nk.Departures | None = None  # that the route is the best of


def build_volume(job: Job) -> tuple[nk.Volume, list[Any]]:
    """Returns the volume that `plan_route` would plan in, and its sources."""
    places = places_of(job) if "waypoints" in job.plan.arguments else {}
    return next(_prepare(_with_vehicle(job, places), places))[:2]


def prepare_view(job: Job) -> JobResult:
    """Prepares what a view shows. It plans a route only if the job has places."""
    if job.has_places:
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
    stops = stops_in(places) + to_local(job.homes, job.origin)
    section = replace(job.plan, function=best_departure) if "best_departure" in request else job.plan
    return solved(job, section, request, _prepare(job, places, outputs, stops))


def solved(job: Job, section: Call, request: dict[str, Any], prepared: Iterator[Prepared]) -> JobResult:
    """Calls a section's function in each of the volumes in turn, until no wider one would help."""
    for volume, sources, is_part in prepared:
        if _takes_smallest_tier(job):
            request["vehicle"] = replace(request["vehicle"], radius=min(volume.radius_tiers))
        arguments = evaluate(request, volume)
        with section.location.in_errors(), working_on("Planning"):
            found = section.function(volume, **arguments)
        departures, found = (found, found.route) if isinstance(found, nk.Departures) else (None, found)
        result, route = JobResult(volume, sources, arguments["rules"], found, departures=departures), route_of(found)
        if not (is_part and route.failure and route.status in _CONFINED) or route.internal.overlong:
            break
        bounds = Argument("bounds", is_noun=True)
        failure = route.failure.with_notes(f"Only a part of the map was searched, and wider {bounds} may hold a way.")
        route = replace(route, failure=failure, message=failure.message)
        is_route = isinstance(found, nk.Route)
        result = result._replace(route=route if is_route else replace(found, route=route, message=route.message))
    return result


def missions_of(job: Job) -> list[Call]:
    return [each for each in job.outputs if getattr(format_of(each), "is_mission", False)]


def _prepare(
    job: Job, places: dict[str, Any], outputs: Sequence[Call] = (), stops: Sequence[Any] = ()
) -> Iterator[Prepared]:
    return volumes(job, tiers_of(job), lambda top: highest_waypoint(job, places, top), outputs, stops)


def tiers_of(job: Job) -> list[float]:
    return [radius + (job.plan.get("spare") or 0) for radius in radii_of(job)]


def _needed_tier(job: Job, volume: nk.Volume) -> float | None:
    """Returns the radius and spare that the job would plan with, unless the tiers were made for just that."""
    if not _has_chosen_tiers(job):
        return None
    if job.plan.get("radius") is not None or (job.vehicle and not _takes_smallest_tier(job)):
        return max(tiers_of(job))
    return float(min(volume.radius_tiers) + (job.plan.get("spare") or 0))


def _has_chosen_tiers(job: Job) -> bool:
    return bool(job.saved_volume or "radius_tiers" in job.build.arguments)


def _with_vehicle(job: Job, places: dict[str, Any]) -> Job:
    """Gives a job without a vehicle the one that it needs, if any."""
    if job.vehicle:
        return job
    stops = [each for each in stops_in(places) if isinstance(each, nk.Waypoint)]
    has_stops = any(stop.hold or stop.velocity or stop.actions or stop.heading_deg is not None for stop in stops)
    faces = job.plan.arguments.keys() & ("heading_deg", "look_at") or any(stop.look_at for stop in stops)
    has_flow = any(rule.function in (nk.Flow, nk.read_flow) for rule in job.rules)
    default = nk.Hover if missions_of(job) or len(job.homes) > 1 or has_stops or faces or has_flow else None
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
    job: Job, tiers: Sequence[float], highest: Callable[[float], float | None], stops: Sequence[Any] = ()
) -> tuple[nk.Volume, list[Any]]:
    """Builds or loads the job's volume, and returns it with its sources."""
    return next(volumes(job, tiers, highest, (), stops))[:2]


def volumes(
    job: Job,
    tiers: Sequence[float],
    highest: Callable[[float], float | None],
    outputs: Sequence[Call],
    stops: Sequence[Any],
    aside: float = 0,
) -> Iterator[Prepared]:
    """Yields the job's volume, or else, for a map that is too large, ever wider parts round the stops.

    Args:
        tiers: The default radius tiers.
        highest: Gives a z that the default bounds must reach, from the map's top.
        outputs: Those that the map cannot give are refused before it is built.
        aside: The metres by which the default bounds of a model reach past its sides.
    """
    if job.saved_volume:
        volume = _loaded(job)
        _check_origin(job, [volume], outputs)
        yield volume, [], False
        return
    settings = {"radius_tiers": tiers} | evaluate(job.build.arguments)
    sizing = part.Sizing.of(job.build, settings)
    with job.build.location.in_errors():
        box = checked_bounds(to_local(settings["bounds"], job.origin)) if "bounds" in settings else None
    may_cut = bool(stops) and not settings.keys() & {"bounds", "padding", "path"}
    with working_on("Reading"), reading(settings.get("progress")):
        items = _opened(job, box.is_geographic if box else part.are_geographic(stops))
        _check_origin(job, [frame_of(items)], outputs)
        if box is not None:
            settings["bounds"] = to_local(settings["bounds"], job.origin)
            site = read_site(items, box, sizing.reach)
        elif not (may_cut and part.is_too_large(items, sizing)):
            items = read_whole(items)
    if box is not None:
        yield _built(job, site, settings), site.sources, False
    elif may_cut and part.is_too_large(items, sizing):
        for attempt, site in enumerate(part.sites_round(items, stops, sizing)):
            used = Argument("bounds", site.corners.round(1).ravel().tolist())
            reason = "no route is in that part" if attempt else "the map is too large to build whole"
            warn(f"{reason}, so a {'wider ' if attempt else ''}part round the places is used: {used}")
            yield _built(job, site, settings), site.sources, True
    else:
        if "headroom" not in settings:
            settings["headroom"] = _headroom(items, highest, settings["radius_tiers"], sizing.voxel_size)
        if aside and "padding" not in settings and not any(isinstance(each, nk.Terrain | nk.Voxels) for each in items):
            settings["bounds"] = part.widened(items, replace(sizing, headroom=settings.pop("headroom")), aside)
        yield _built(job, items, settings), items, False


def _opened(job: Job, is_geographic: bool) -> list[Any]:
    """Lists the job's sources, with the files that can be read in part still unread."""
    items: list[Any] = []
    for source in job.sources:
        if source.function is not nk.read or "bounds" in source.arguments:
            items += evaluate([source])
            continue
        given = evaluate(source.arguments)
        with source.location.in_errors():
            items += with_headers(files_of(given.pop("path"), checked_options(given)), is_geographic)
    return items


def _built(job: Job, source: Any, settings: dict[str, Any]) -> nk.Volume:
    others = {key: value for key, value in settings.items() if key != "scheduler"}
    with job.build.location.in_errors(), _client(settings.get("scheduler")) as client, working_on("Building"):
        return nk.build(source, executor=client, **others)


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
        if (row := format_of(output)) and row.is_geographic:
            path = output.arguments["path"]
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
