"""The route of a job."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import navkit as nk
from navkit.cli.jobs.calls import Call, Spot, made
from navkit.cli.jobs.job import MISSION_SUFFIXES, Job
from navkit.cli.jobs.overrides import VEHICLE_OF_DOMAIN
from navkit.cli.jobs.places import has_places, highest_waypoint, places_of, stops_in
from navkit.cli.jobs.volume import Site, site_of, tiers_of
from navkit.cli.terminal import working_on


class Outcome(NamedTuple):
    site: Site
    rules: list[Any]
    route: nk.Route | None = None
    radius: float | None = None  # whose margin to show, where no route tells it


def built(job: Job) -> Site:
    """The volume that `planned` would plan in."""
    places = places_of(job) if "waypoints" in job.plan.arguments else {}
    return _site(_with_vehicle(job, places), places)


def shown(job: Job) -> Outcome:
    """With a route only if the job has places."""
    if has_places(job):
        return planned(job)
    rules = made(job.rules)
    site = built(job)
    return Outcome(site, made(rules, site.volume), radius=_needed_tier(_with_vehicle(job, {}), site.volume))


def planned(job: Job, outputs: Sequence[Call] = ()) -> Outcome:
    places = places_of(job)
    job = _with_vehicle(job, places)
    request = made({key: value for key, value in job.plan.arguments.items() if key != "waypoints"}) | places
    request |= made({"rules": job.rules, "vehicle": job.vehicle})
    site = _site(job, places, outputs)
    if _takes_smallest_tier(job):
        request["vehicle"] = replace(request["vehicle"], radius=min(site.volume.radius_tiers))
    request = made(request, site.volume)
    with job.plan.spot.named(), working_on("Planning"):
        return Outcome(site, request["rules"], nk.plan(site.volume, **request))


def missions_of(job: Job) -> list[Call]:
    return [each for each in job.outputs if each.arguments["path"].suffix.lower() in MISSION_SUFFIXES]


def _site(job: Job, places: dict[str, Any], outputs: Sequence[Call] = ()) -> Site:
    return site_of(job, tiers_of(job), lambda top: highest_waypoint(job, places, top), outputs)


def _needed_tier(job: Job, volume: nk.Volume) -> float | None:
    """The radius and spare that the job would plan with, if the tiers were not made for them anyway."""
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
    has_stops = places and any(each.hold or each.velocity or each.heading_deg is not None for each in stops_in(places))
    faces = job.plan.arguments.keys() & ("heading_deg", "look_at")
    has_flow = any(rule.function in (nk.Flow, nk.read_flow) for rule in job.rules)
    flier = nk.Hover if missions_of(job) or has_stops or faces or has_flow else None
    if (kind := VEHICLE_OF_DOMAIN.get(job.plan.get("domain"), flier)) is None:
        return job
    radius = {key: value for key, value in job.plan.arguments.items() if key == "radius"}
    return replace(job, vehicle=Call(kind, radius, Spot()))


def _takes_smallest_tier(job: Job) -> bool:
    """Whether a `Hover` that no job file describes has no radius, while the tiers were chosen."""
    vehicle = job.vehicle
    if vehicle is None or vehicle.function is not nk.Hover or vehicle.spot.file or "radius" in vehicle.arguments:
        return False
    return job.plan.get("radius") is None and _has_chosen_tiers(job)
