"""Runs a job's inspection, or measures what missions see of its target."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np

import navkit as nk
from navkit.cli.jobs.calls import Call
from navkit.cli.jobs.job import Job
from navkit.cli.jobs.places import to_local
from navkit.cli.jobs.run import JobResult, Prepared, solved, tiers_of, volumes
from navkit.cli.jobs.survey import as_covering, request_of
from navkit.cli.terminal import working_on
from navkit.geometry import geodesy
from navkit.inspection.goals import checked_goal


def is_inspection(job: Job) -> bool:
    """Tells whether the job has an inspection and no other flight, for the commands that take any."""
    return bool(job.inspect.arguments) and not (job.has_places or "area" in job.survey.arguments)


def plan_inspection(job: Job, outputs: Sequence[Call] = ()) -> JobResult:
    """Builds the job's volume and plans its inspection. `outputs` that its map cannot give are refused first."""
    job = as_covering(job, job.inspect)
    request, reach = inspection_request(job)
    stops = _corners(request.get("target"), reach)

    def prepared() -> Iterator[Prepared]:
        places = stops and stops + to_local(job.homes, job.origin)
        for volume, sources, is_part in volumes(job, tiers_of(job), lambda top: top + reach, outputs, places, reach):
            if "target" not in job.inspect.arguments:
                request["target"] = whole_map(volume, sources)
            yield volume, sources, is_part

    return solved(job, job.inspect, request, prepared())


def inspection_volume(job: Job) -> tuple[nk.Volume, list[Any]]:
    """Returns a volume with room for the job's inspection, and its sources."""
    job = as_covering(job, job.inspect)
    _, reach = inspection_request(job)
    return next(volumes(job, tiers_of(job), lambda top: top + reach, (), (), reach))[:2]


def audit(job: Job, result: JobResult, request: dict[str, Any], filmed: bool) -> nk.Coverage:
    """Measures what the missions that were checked see together."""
    missions = [each for each in result.checked if isinstance(each, nk.Mission)]
    homes = [each.home for each in result.checked if isinstance(each, nk.Check)]
    if len(missions) < len(homes):
        raise job.inspect.location.error("only a mission has a camera whose coverage can be measured")
    given = {key: value for key, value in request.items() if key in signature(nk.coverage).parameters}
    given = {"target": whole_map(result.volume, result.sources)} | given | {"origin": job.origin, "home": None}
    placed = [replace(mission, home=home or mission.home) for mission, home in zip(missions, homes, strict=True)]
    with job.inspect.location.in_errors(), working_on("Measuring"):
        return nk.coverage(result.volume, poses=placed, filmed=filmed, **given)


def inspection_request(job: Job) -> tuple[dict[str, Any], float]:
    """Returns the arguments of `inspect`, and the camera's range."""
    if job.camera is None:
        remedy = "needs a camera" if job.file else "give --camera, or --fov-deg and --pixels"
        raise job.inspect.location.error(remedy)
    request = request_of(job, job.inspect)
    with job.inspect.location.in_errors():
        names = signature(checked_goal).parameters
        return request, checked_goal(**{key: request.get(key, job.inspect.get(key)) for key in names}).max_range


def whole_map(volume: nk.Volume, sources: list[Any]) -> Any:
    """Returns the default target: the map's own surfaces, or else those of its voxels."""
    is_exact = bool(sources) and all(isinstance(source, nk.Mesh | nk.Points) for source in sources)
    return sources if is_exact else nk.Box(*volume.bounds)


def _corners(target: Any, reach: float) -> list[Any]:
    """Lists places that have the target between them, with room over it."""
    if target is None or getattr(target, "is_geographic", False):
        return []
    corners = target.bounds + np.outer((0, 1), (0, 0, reach))
    if getattr(target, "crs", None) is None:
        return list(corners)
    places = zip(geodesy.moved(corners[:, :2], target.crs, geodesy.WGS84).tolist(), corners[:, 2], strict=True)
    return [nk.LatLon(lat, lon, z) for (lon, lat), z in places]
