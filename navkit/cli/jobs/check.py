"""Checks a job's missions, or those that are named after its maps."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import navkit as nk
from navkit._utils.files import series_of, within
from navkit._utils.messages import Argument
from navkit._utils.text import preview
from navkit.autopilots.mission import PASSIVE_COMMANDS, Frame, frame_of, has_position
from navkit.cli.jobs.calls import Location, as_list, evaluate
from navkit.cli.jobs.departures import with_times
from navkit.cli.jobs.inspection import is_inspection
from navkit.cli.jobs.job import Job
from navkit.cli.jobs.places import to_local
from navkit.cli.jobs.run import JobResult, missions_of, prepare_volume, radii_of
from navkit.cli.jobs.survey import as_covering, is_survey
from navkit.cli.terminal import working_on
from navkit.readers.api import mission_in
from navkit.readers.formats import MISSIONS, SOURCES, suffixes
from navkit.readers.missions import wpl

KINDS = {"copter": "copter", "plane": "plane", "sub": "sub", "hover": "copter", "fixed-wing": "plane"}
_RETURN_HEIGHT = 100.0  # metres: the greatest of the stock autopilots'
_AUTOPILOT_KEYS = "autopilot", "failsafe", "return_height", "parameters"


def maps_and_missions(files: Sequence[str]) -> tuple[list[str], list[Path]]:
    """Splits the missions off the end of the files. Where a map may have the same suffix, the content tells."""
    maps, missions = list(files), list[Path]()
    while len(maps) > 1 and (suffix := (path := Path(maps[-1])).suffix.lower()) in suffixes(MISSIONS):
        if suffix in suffixes(SOURCES) and not _opens_as_mission(path):
            break
        missions.insert(0, Path(maps.pop()))
    return maps, missions


def _opens_as_mission(path: Path) -> bool:
    """Goes by the first lines alone, so that a faulty mission is refused, and not taken for a cloud."""
    with suppress(OSError), path.open("rb") as stream:
        start = stream.read(4096)
        return wpl.recognises(start) or "curvesize" in preview(start).lower()
    return True


def checked_missions(job: Job, paths: Sequence[Path], kind: str | None) -> tuple[JobResult, dict[str, nk.Check]]:
    """Checks the missions, or else the job's own, in one volume. Returns what to draw, and each file's answer."""
    if is_survey(job) or (job.file and is_inspection(job)):
        job = as_covering(job, job.survey if is_survey(job) else job.inspect)
    job = replace(job, build=job.build.without("path"))  # a check writes no volume
    requests = {str(path): _request(job, path, kind) for path in paths or _own_paths(job)}
    radius = job.check.arguments.get("radius", max(radii_of(job)))

    def highest(top: float) -> float | None:
        heights = [_highest(request["path"], job, top) for request in requests.values()]
        return max((z for z in heights if z is not None), default=None)

    stops = [] if job.origin else [stop for request in requests.values() for stop in _stops(request)]
    volume, sources = prepare_volume(job, [radius], highest, stops and stops + job.homes)
    checks, drawn = {}, []
    for name, request in evaluate(requests, volume).items():
        with (
            within(name) if len(requests) > 1 else nullcontext(),
            job.check.location.in_errors(),
            working_on("Checking"),
        ):
            checks[name] = nk.check(volume, **request)
        drawn += [request["path"], checks[name]]
    return JobResult(volume, sources, request["rules"], radius=radius, checked=drawn), checks


def _own_paths(job: Job) -> list[Any]:
    """Lists what `[check]` names, or else the first mission among the outputs. One that was split has many files."""
    path = evaluate(job.check.get("path")) or next((each.arguments["path"] for each in missions_of(job)), None)
    if path is None:
        raise job.check.location.error("needs a path, since no output is a mission; or name a mission after the job")
    return (isinstance(path, Path) and not path.exists() and series_of(path)) or [path]


def _request(job: Job, path: Any, kind: str | None) -> dict[str, Any]:
    """Returns the arguments of `check`. What `[check]` leaves out is as the job would plan."""
    own = "underwater" if job.vehicle and job.vehicle.function is nk.Torpedo else None
    request: dict[str, Any] = {"domain": job.plan.get("domain") or own, "rules": evaluate(job.rules)}
    if job.vehicle or job.plan.get("radius") is not None:
        request["radius"] = max(radii_of(job))
    request |= evaluate(job.check.arguments)
    if not isinstance(path, Path):
        return request | {"path": to_local(path, job.origin)}
    of_job = job.vehicle and ("plane" if job.vehicle.function is nk.FixedWing else "copter")
    named = kind or request.pop("vehicle", of_job)
    vehicle = "sub" if request["domain"] == "underwater" else KINDS.get(named, named)
    outputs = [each.arguments for each in missions_of(job)]
    output = next((each for each in outputs if path in (each["path"], *series_of(each["path"]))), {})
    given = job.export.arguments | output
    stated: dict[str, Any] = evaluate({key: value for key, value in given.items() if key in _AUTOPILOT_KEYS})
    if job.plan.get("spare") is not None:  # the user's budget for errors takes the place of the default one
        stated["position_error"] = 0.0
    if job.vehicle:
        stated |= {key: value for key, value in job.vehicle.arguments.items() if key in ("endurance", "reserve")}
    if own and job.vehicle:
        stated["drift"] = job.vehicle.arguments.get("drift", nk.Torpedo.drift)
    with (job.check.locations["path"] if path == job.check.get("path") else Location()).in_errors():
        mission = mission_in(path, vehicle, is_home_given=job.home is not None)
    is_sortie = path != output.get("path", path)
    is_chosen = "best_departure" in job.plan.arguments or (is_sortie and job.plan.get("depart") is not None)
    if mission.depart is not None:
        request["rules"] = evaluate(with_times(job.rules, mission.depart))
    elif is_chosen and "depart" not in request:
        raise nk.InputError(f"{path} does not say when it departs: give {Argument('depart', is_noun=True)}")
    else:
        stated["depart"] = job.plan.get("depart")
    home = job.home
    if home is None and mission.home is None and len(job.homes) == 1:  # the survey's: not every file holds one
        home = to_local(job.homes[0], job.origin)
    return stated | request | {"path": mission, "origin": job.origin, "home": home}


def _climb(mission: nk.Mission, arguments: Mapping[str, Any]) -> float:
    """Returns the room that a return needs. The least safe height is within that of the map's top."""
    stated = arguments.get("return_height", 0)
    return float(max(_RETURN_HEIGHT, mission.return_height or 0, 0 if isinstance(stated, str) else stated))


def _highest(mission: object, job: Job, top: float) -> float | None:
    """Returns a z that the mission and its returns stay under, wherever on the map its home turns out to be."""
    if not isinstance(mission, nk.Mission):
        return None
    lift = job.origin.alt if job.origin else 0
    home = mission.home if job.home is None else job.home
    if isinstance(home, nk.LatLon):
        home = home.alt - lift
    base = top if home is None else max(top, as_list(home)[-1])
    climb = _climb(mission, job.check.arguments)
    climb += max((place.alt for place in mission.rally_points), default=0)
    flown = [item for item in mission.items if item.command not in PASSIVE_COMMANDS and math.isfinite(item.alt)]
    heights = [item.alt - lift if frame_of(item) == Frame.SEA_LEVEL else base + item.alt for item in flown]
    return float(max([base + climb, *heights]))


def _stops(request: dict[str, Any]) -> list[nk.LatLon | nk.AboveGround]:
    """Lists the places that a part of a large map must hold, with room for a return over each."""
    if not isinstance(mission := request["path"], nk.Mission):
        return []
    climb = _climb(mission, request)
    places = [(place, climb) for place in (mission.home, *mission.rally_points) if place]
    for item in mission.items:
        is_valid = abs(item.lat) <= 90 and abs(item.lon) <= 180 and math.isfinite(item.alt)
        if item.command not in PASSIVE_COMMANDS and has_position(item) and is_valid:
            is_absolute = frame_of(item) == Frame.SEA_LEVEL
            places.append((nk.LatLon(item.lat, item.lon, item.alt * is_absolute), item.alt * (not is_absolute)))
    return [stop for place, lift in places for stop in (place, nk.AboveGround(place, max(lift, climb)))]
