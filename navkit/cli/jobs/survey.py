"""Runs a job's survey."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import Any

import navkit as nk
from navkit._utils import validate
from navkit.cli.jobs.calls import Call, Location, evaluate
from navkit.cli.jobs.job import Job
from navkit.cli.jobs.places import to_local
from navkit.cli.jobs.run import JobResult, prepare_volume, solved, tiers_of, volumes
from navkit.surveying.areas import extremes_in
from navkit.surveying.goals import checked_goal

_ROOM = 1.25  # times the height, for the turns between lines


def is_survey(job: Job) -> bool:
    """Tells whether the job has a survey and no other flight, for the commands that take either."""
    return "area" in job.survey.arguments and not job.has_places


def as_covering(job: Job, section: Call) -> Job:
    """Gives the job a vehicle, and a section's `spare`, `domain` and `depart` where a plan has them."""
    shared = {key: value for key, value in section.arguments.items() if key in ("spare", "domain", "depart")}
    vehicle = job.vehicle or Call(nk.Hover, {}, Location())
    return replace(job, vehicle=vehicle, plan=replace(job.plan, arguments=shared))


def plan_survey(job: Job, outputs: Sequence[Call] = ()) -> JobResult:
    """Builds the job's volume and plans its survey. `outputs` that its map cannot give are refused first."""
    if "area" not in job.survey.arguments:
        raise job.survey.location.error("needs an area" if job.file else "give --area (see 'navkit survey --help')")
    job = as_covering(job, job.survey)
    request, lift = _request(job)
    with job.survey.locations["area"].in_errors():
        stops = [nk.AboveGround(corner, lift) for corner in _corners(request["area"])]
    stops += to_local(job.homes, job.origin)
    return solved(job, job.survey, request, volumes(job, tiers_of(job), lambda top: top + lift, outputs, stops))


def survey_volume(job: Job) -> tuple[nk.Volume, list[Any]]:
    """Returns a volume with room for the job's survey, and its sources."""
    job = as_covering(job, job.survey)
    _, lift = _request(job)
    return prepare_volume(job, tiers_of(job), lambda top: top + lift)


def request_of(job: Job, section: Call) -> dict[str, Any]:
    """Returns the arguments of a survey or an inspection."""
    home = {"home": job.homes[0]} if len(job.homes) == 1 else {}
    given = section.without("home").arguments | {"rules": job.rules, "vehicle": job.vehicle}
    request: dict[str, Any] = home | evaluate(given)
    request |= {key: to_local(request[key], job.origin) for key in request.keys() & ("area", "home")}
    with Location(job.file).in_errors():
        camera = nk.Camera.preset(job.camera) if isinstance(job.camera, str) else None
    return request | {"camera": camera or evaluate(job.camera)}


def _request(job: Job) -> tuple[dict[str, Any], float]:
    """Returns the arguments of `survey`, and the room that it needs over the map's top."""
    request = request_of(job, job.survey)
    with job.survey.location.in_errors():
        goal = checked_goal(
            **{key: request.get(key, job.survey.get(key)) for key in signature(checked_goal).parameters}
        )
    return request, _ROOM * goal.height + goal.tolerance + request.get("spare", 0)


def _corners(area: Any) -> list[Any]:
    """Lists places that have the area between them."""
    if isinstance(area, Path):
        return extremes_in(area)
    if isinstance(area, list) and any(isinstance(corner, nk.LatLon) for corner in area):
        return area
    corners = validate.finite(area, "area")
    return list(corners[:, :2]) if corners.ndim == 2 and corners.shape[1] > 1 else []  # `survey` refuses others
