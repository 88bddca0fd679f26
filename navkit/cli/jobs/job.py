"""The one description that every command runs. A job file and flags both fill it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import navkit as nk
from navkit.cli.jobs.calls import Call, Flagged, Spot, as_list, made, within
from navkit.cli.jobs.files import JOB_SUFFIX, read_toml
from navkit.cli.jobs.overrides import Setting, is_saved_volume, override
from navkit.cli.jobs.schema import JOB, SECTIONS
from navkit.cli.jobs.validation import checked

MISSION_SUFFIXES = (".plan", ".waypoints")


@dataclass(frozen=True)
class Job:
    """Its values have the right types, and its paths lead from the current folder."""

    file: Path | None
    sources: list[Call]
    origin: nk.LatLon | None
    home: Any
    vehicle: Call | None
    rules: list[Call]
    outputs: list[Call]
    read: Call
    build: Call
    plan: Call
    check: Call
    export: Call
    view: Call

    @property
    def saved_volume(self) -> Path | None:
        return next((path for path in _paths(self.sources) if is_saved_volume(path)), None)

    @property
    def inputs(self) -> list[Path]:
        """Without the mission to check, which is often the job's own output."""
        building = {key: value for key, value in self.build.arguments.items() if key != "path"}
        return _paths([self.file, self.sources, self.vehicle, self.rules, self.plan, self.view, building])


def job_of(files: Sequence[str], settings: Sequence[Setting]) -> Job:
    """`files` holds at most one job file, and maps. Those and the settings take the place of the job's own."""
    jobs = [Path(name) for name in files if is_job(name)]
    if len(jobs) > 1:
        raise nk.InputError(f"give one job file, not {jobs[0]} and {jobs[1]}")
    if mission := next((name for name in files if name.lower().endswith(MISSION_SUFFIXES)), None):
        raise nk.InputError(
            f"{mission} is a mission, not a map: 'navkit check MAP MISSION' checks it, and draws it with -o; "
            "'navkit plan MAP --waypoints MISSION' plans through its places"
        )
    spot = Spot(jobs[0] if jobs else None)
    document: dict[str, Any] = {name: {} for name in SECTIONS} | (read_toml(jobs[0]) if jobs else {})
    checked(document, JOB, spot)  # first alone, so that no flag hides a mistake or trips over it
    override(document, [Flagged("", name) for name in files if not is_job(name)], settings)
    parts = checked(document, JOB, spot).arguments
    if not parts.get("sources"):
        raise spot.error("needs sources" if jobs else f"give a map, or a job file ({JOB_SUFFIX})")
    return Job(
        file=spot.file,
        sources=[_source(each, parts["read"]) for each in _listed(document, parts, "sources", spot)],
        origin=made(parts.get("origin")),
        home=made(parts.get("home")),
        vehicle=parts.get("vehicle"),
        rules=as_list(parts.get("rules", [])),
        outputs=_listed(document, parts, "outputs", spot),
        **{name: parts[name] for name in SECTIONS},
    )


def is_job(name: str) -> bool:
    return name.lower().endswith(JOB_SUFFIX)


def _listed(document: dict[str, Any], parts: dict[str, Any], key: str, spot: Spot) -> list[Call]:
    """The sources or the outputs, where a file's name stands for a table with that path."""
    return [
        Call(dict, {"path": each}, Spot() if isinstance(given, Flagged) else spot.at(key).at(index))
        if isinstance(each, Path)
        else each
        for index, (given, each) in enumerate(zip(*(as_list(it.get(key, [])) for it in (document, parts)), strict=True))
    ]


def _source(source: Call, reading: Call) -> Call:
    if "path" not in source.arguments:
        return source
    return replace(source, function=nk.read, arguments=reading.arguments | source.arguments)


def _paths(value: Any) -> list[Path]:
    return [each for each in within(value) if isinstance(each, Path)]
