"""The files that a job writes."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import navkit as nk
from navkit._utils.files import check_folder, numbered, series_of, together
from navkit._utils.messages import Argument, warn
from navkit.cli.jobs.calls import Call, Location, as_list, evaluate
from navkit.cli.jobs.job import VIEW_SUFFIX, Job, format_of
from navkit.cli.jobs.overrides import Setting
from navkit.cli.jobs.places import is_mission
from navkit.cli.jobs.run import JobResult, missions_of
from navkit.cli.jobs.schema import SECTIONS
from navkit.cli.jobs.sorties import arming_place, may_split, must_split, outgrows, split
from navkit.cli.suggestions import did_you_mean
from navkit.cli.terminal import working_on
from navkit.errors import TooLongError
from navkit.surveying.result import route_of
from navkit.writers import formats

_PROFILE_KEYS = ("path", "profile", "title")
_MISSION = "a mission", {"is_mission": True}
_OUTPUTS_FOR: dict[str, tuple[str, dict[str, bool] | None]] = {  # of the flags that set a key, or any key of a section
    "home": _MISSION,
    "export": _MISSION,
    "export.name": ("a track", {"is_mission": False}),
    "export.step": ("a table", {"takes_step": True}),
    "view": ("a view", None),
}


class Cut(NamedTuple):
    """The job's flight as sorties. Each autopilot may need others."""

    sorties: nk.Sorties
    files: Sequence[Path] = ()
    missions: Sequence[nk.Mission] = ()


class Written(NamedTuple):
    files: list[str]
    missions: list[nk.Mission]  # but for those of sorties
    cuts: Sequence[Cut] = ()


def is_view(output: Call) -> bool:
    return _path(output).suffix.lower() == VIEW_SUFFIX


def _has(output: Call, fields: dict[str, bool]) -> bool:
    return (row := format_of(output)) is not None and fields.items() <= row._asdict().items()


def _refuse_unused(job: Job, outputs: Sequence[Call], settings: Sequence[Setting]) -> None:
    """Refuses a flag that applies to none of the outputs. A job's sections are defaults, and may go unused."""
    for key, flag, value in settings:
        section, _, name = key.partition(".")
        if section not in _OUTPUTS_FOR or (
            key == "home" and (len(job.homes) > 1 or is_mission(job.plan.get("waypoints")))
        ):
            continue
        if key == "export.format":
            if not any("format" in each.arguments for each in outputs):
                raise nk.InputError(f"{flag} applies to no output: give -o with {formats.find(Path(), value).suffix}")
            continue
        kind, fields = _OUTPUTS_FOR.get(key, _OUTPUTS_FOR[section])
        if not (users := [each for each in outputs if (is_view(each) if fields is None else _has(each, fields))]):
            suffixes = (VIEW_SUFFIX,) if fields is None else formats.suffixes(**fields)
            litchi = ", or .csv and --format litchi" if kind == _MISSION[0] else ""
            raise nk.InputError(
                f"{flag} applies to {kind} that is written: give -o with {' or '.join(suffixes)}{litchi}"
            )
        if section == "view" and name not in _PROFILE_KEYS and all(_options(job, use).get("profile") for use in users):
            raise nk.InputError(f"{flag} does not apply to a profile: give either")


def check_outputs(job: Job, outputs: Sequence[Call], settings: Sequence[Setting] = ()) -> None:
    """Refuses outputs that cannot be written, the volume's file among them, before the work begins."""
    _refuse_unused(job, outputs, settings)
    taken = dict.fromkeys(job.inputs, "an input")
    for output in [*_volume_output(job), *outputs]:
        path = _path(output)
        with output.location.in_errors():
            check_folder(path)
        _refuse_taken(path, taken, output.location)
        taken[path] = "already an output"
    for output in outputs:
        _check_options(job, output)


def write_outputs(job: Job, outputs: Sequence[Call], result: JobResult, *, reports: bool = True) -> Written:
    """Writes all of the outputs or none, as sorties where it must. Tracks and views show those of the first mission.

    A page is a flight report if `reports` is set, unless its options ask for a slice, a tier or a profile.
    """
    flown: dict[str, nk.Mission] = {}  # the files of the first mission
    missions, cuts, planned = list[nk.Mission](), list[Cut](), {}
    if result.route is not None and must_split(job, result.route):
        planned = {each and _path(each): split(job, result, each) for each in missions_of(job) or (None,)}
    elif result.route is not None:
        unwritten = [each for each in missions_of(job) if each not in outputs and outgrows(job, result, each)]
        planned = {_path(each): split(job, result, each) for each in unwritten}
    sorties = min(planned.values(), key=lambda each: each.ok, default=None)
    with together() as drafts:
        for output in sorted(outputs, key=lambda each: (is_view(each), each not in missions_of(job))):
            path, flight = _path(output), result.route if sorties is None else sorties
            with output.location.in_errors(), working_on("Writing"):
                if _has_nothing_for(output, _options(job, output), flight):
                    _warn_unwritten(output)
                elif is_view(output) and reports and not _asks_for_view(_options(job, output)):
                    _write_report(job, result, [sorties, flown], path, **_options(job, output))
                elif is_view(output):
                    nk.save_html(_figure(result, sorties, origin=job.origin, **_options(job, output)), path)
                elif output not in missions_of(job):
                    nk.export(flight or [], path, job.origin, **_options(job, output))
                elif isinstance(done := _export_mission(job, output, result, planned.get(path)), Cut):
                    cuts.append(done)
                    sorties = cuts[0].sorties
                    if len(cuts) == 1:
                        flown = {file.name: each for file, each in zip(done.files, done.missions, strict=True)}
                else:
                    missions.append(done)
                    flown = flown or {path.name: done}
        for path in drafts:
            _refuse_taken(path, dict.fromkeys(job.inputs, "an input"), Location())
    files = [str(path) for path in (*map(_path, _volume_output(job)), *drafts)]
    return Written(files, missions, cuts or ([] if sorties is None else [Cut(sorties)]))


def _export_mission(job: Job, output: Call, result: JobResult, sorties: nk.Sorties | None) -> nk.Mission | Cut:
    """Writes the flight as one mission, unless it is cut already, or turns out too long for one."""
    assert result.route is not None
    path, options = _path(output), _options(job, output)
    if sorties is None:
        try:
            mission = nk.export(result.route, path, job.origin, home=arming_place(job, result), **options)
        except TooLongError as error:
            if not may_split(job, result.route):
                round_trip = Argument("return_to_start", True)
                raise nk.InputError(
                    f"{str(error).rstrip('.')}. Only a round is split into sorties: see {round_trip}"
                ) from None
            if not (sorties := split(job, result, output)).ok:
                raise nk.InputError(f"one mission is not enough, and sorties fail too. {sorties.message}") from None
        else:
            if earlier := series_of(path):
                warn(f"{path} is the whole job, so {', '.join(each.name for each in earlier)} are of an earlier one")
            return cast("nk.Mission", mission)
    return Cut(sorties, numbered(path, len(sorties)), as_list(nk.export(sorties, path, job.origin, **options)))


def _refuse_taken(path: Path, taken: dict[Path, str], location: Location) -> None:
    if other := next((other for other in taken if _is_same_file(path, other)), None):
        raise location.error(f"cannot write {path}: it is {taken[other]} of the job. Choose another name")


def _volume_output(job: Job) -> list[Call]:
    return [job.build] if "path" in job.build.arguments else []


def _warn_unwritten(output: Call) -> None:
    path = _path(output)
    if is_view(output):
        fate = "is still the earlier file" if path.exists() else "is not written"
        warn(f"the route has no points for a profile, so {path} {fate}: a plain view shows where it failed")
    else:
        for each in filter(Path.exists, [path, *series_of(path)]):
            warn(f"there is no route to fly, so {each} is still the earlier file")


def _has_nothing_for(
    output: Call, options: dict[str, Any], route: nk.Route | nk.CoveragePlan | nk.Sorties | None
) -> bool:
    """Tells whether a failed route leaves an output empty. It still gets a view, and a profile if it has points."""
    if route is None or route.ok:
        return False
    if isinstance(route, nk.Sorties):
        return not is_view(output)
    return not is_view(output) or (options.get("profile", False) and not len(route_of(route).points))


def _asks_for_view(options: dict[str, Any]) -> bool:
    return bool(options.get("profile")) or any(options.get(key) is not None for key in ("x", "y", "z", "radius"))


def _write_report(job: Job, result: JobResult, flights: list[Any], path: Path, **options: Any) -> None:
    things = [result.route, *flights, result.sources if options.get("source") else None]
    own = {key: options.get(key) for key in ("title", "layers", "region")}
    nk.report(result.volume, things, path, rules=result.rules, origin=job.origin, **own)


def _figure(
    result: JobResult, sorties: nk.Sorties | None, *, source: bool = False, profile: bool = False, **options: Any
) -> Any:
    volume, sources, rules, route = result[:4]
    if not profile:
        options.setdefault("radius", result.radius)
        return nk.show(volume, sources if source else None, rules, route, sorties or None, result.checked, **options)
    if route is None:
        raise nk.InputError("a profile is of a route: give a start and a goal")
    return nk.show_profile(volume, route, rules, title=options.get("title"))


def _check_options(job: Job, output: Call) -> None:
    suffix, suffixes = _path(output).suffix, (*formats.suffixes(), VIEW_SUFFIX)
    if not (is_view(output) or format_of(output)):
        guess = did_you_mean(suffix, suffixes, after="; ")
        raise output.location.error(f"cannot write {_path(output)}: use {', '.join(suffixes)}{guess}")
    for key, location in output.locations.items():
        if key != "path" and key not in SECTIONS["view" if is_view(output) else "export"].keys:
            raise location.error(f"does not apply to a {suffix} file")
        if key not in _PROFILE_KEYS and output.arguments.get("profile"):
            raise location.error("does not apply to a profile")
    if _options(job, output).get("source") and job.saved_volume:
        raise output.location.error(f"{job.saved_volume} holds no source geometry to show: give the maps themselves")


def _options(job: Job, output: Call) -> dict[str, Any]:
    defaults = job.view if is_view(output) else job.export.without("format")
    options: dict[str, Any] = evaluate(defaults.arguments | output.without("path").arguments)
    if format_of(output) is formats.FORMATS["csv"] and missions_of(job):  # beside a mission, it is not meant as one
        options["format"] = "csv"
    return {"source": True} | options if "source" in options.get("layers", ()) else options


def _path(output: Call) -> Path:
    return Path(output.arguments["path"])


def _is_same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)
