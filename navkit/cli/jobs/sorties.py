"""Cuts a job's flight into sorties, where one battery, one mission or one home will not do."""

from __future__ import annotations

import math
from inspect import signature
from typing import Any

import navkit as nk
from navkit.cli.jobs.calls import Call, Location, evaluate
from navkit.cli.jobs.job import Job, format_of
from navkit.cli.jobs.places import to_local
from navkit.cli.jobs.run import JobResult
from navkit.cli.terminal import working_on
from navkit.errors import TooLongError
from navkit.missions.assemble import mission_of
from navkit.missions.options import ExportOptions
from navkit.planning import LegKind
from navkit.surveying.result import route_of
from navkit.volume.ground_queries import ground_under
from navkit.writers.formats import FORMATS


def may_split(job: Job, flight: nk.Route | nk.CoveragePlan) -> bool:
    """Tells whether sorties would do the same job. They would not for a route that is to end somewhere else."""
    if isinstance(flight, nk.CoveragePlan) or len(job.homes) > 1:
        return True
    is_round = job.plan.get("return_to_start") or flight.places[0] == flight.places[-1]
    return bool(is_round and len(flight.places) > 2)


def must_split(job: Job, flight: nk.Route | nk.CoveragePlan) -> bool:
    """Tells whether the plan alone calls for sorties. A mission's own limits show only when it is fitted."""
    if flight.needs_sorties if isinstance(flight, nk.CoveragePlan) else flight.internal.overlong:
        return may_split(job, flight)
    return flight.ok and len(job.homes) > 1


def arming_place(job: Job, result: JobResult) -> Any:
    """Returns the home for `export`. Where the map has no ground, as under a lone model, it is the one planned from."""
    if job.home is None and job.homes and isinstance(plan := result.route, nk.CoveragePlan):
        start = tuple(plan.route.points[0].tolist())
        if plan.route.domain == "air" and math.isnan(ground_under(result.volume, start).top):
            return start
    return job.home


def outgrows(job: Job, result: JobResult, output: Call) -> bool:
    """Tells whether the flight would be split for a mission that is not being written."""
    flight = result.route
    assert flight is not None
    if flight.ok and may_split(job, flight) and (row := format_of(output)):
        try:
            with working_on("Fitting"):
                options = _exporting(job, output, home=arming_place(job, result))[1]
                mission_of(route_of(flight), options, row.holds_fences)
        except nk.InputError as error:  # any other fault is for the command that writes it to report
            return isinstance(error, TooLongError)
    return False


def split(job: Job, result: JobResult, output: Call | None) -> nk.Sorties:
    """Returns the sorties of a job's flight just as `export` cuts them for an output, or else for `[export]`."""
    assert result.route is not None
    given, options = _exporting(job, output)
    if output and format_of(output) is FORMATS["litchi"]:
        given["model"] = "Litchi"
    shared = {key: value for key, value in given.items() if key in signature(nk.sorties).parameters}
    shared |= {} if job.turnaround is None else {"turnaround": job.turnaround}
    homes = to_local(job.homes, job.origin) or [_home_under(route_of(result.route), job.home)]
    with working_on("Splitting"):
        return nk.sorties(result.volume, result.route, homes, **shared).fitted_to(options)


def _exporting(job: Job, output: Call | None, **more: Any) -> tuple[dict[str, Any], ExportOptions]:
    """Returns the arguments that are given to `export`, and the options that it makes of them."""
    given = {"origin": job.origin, **more} | evaluate(job.export.arguments | (output.arguments if output else {}))
    exporting, row = Call(nk.export, given, Location()), format_of(output) if output else None
    arguments: dict[str, Any] = {key: exporting.get(key) for key in signature(ExportOptions).parameters}
    arguments["dialect"] = row and row.dialect
    return given, ExportOptions(**arguments)


def _home_under(route: nk.Route, z: float | None) -> Any:
    """Returns the home that `export` takes where no place is given."""
    x, y, _ = start = route.points[0].tolist()
    if z is not None:
        return x, y, z
    if route.domain != "air" or any(contact.kind is LegKind.TAKEOFF for contact in route.contacts):
        return start
    return nk.AboveGround((x, y), 0)
