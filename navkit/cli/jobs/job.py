"""The one description that every command runs. A job file and flags both fill it."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import navkit as nk
from navkit._utils.files import opening
from navkit._utils.text import decode
from navkit.cli.jobs.calls import Call, Flagged, Location, as_list, evaluate, walk
from navkit.cli.jobs.departures import first_departure, with_times
from navkit.cli.jobs.overrides import Setting, is_saved_volume, override
from navkit.cli.jobs.schema import JOB, SECTIONS
from navkit.cli.jobs.validation import checked
from navkit.writers import formats

JOB_SUFFIX, VIEW_SUFFIX = ".toml", ".html"
_COMMON_MISTAKES = {
    r'"[^"]*\\': "write a path with /, or in 'single quotes'",
    "[\u2018\u2019\u201c\u201d]": "use straight quotes",
    "\u00a0": "the line has a no-break space: type a plain one",
    r"=\s*(True|False)\b": "write true and false in lower case",
    r"=\s*None\b": "leave the key out for None",
    r"=\s*\(": "write a list in [square brackets]",
    r"=\s*-?\d+,\d+\s*$": "write decimals with a point",
    r"[=,\[]\s*-?[\d.]+ ?(ft|feet|[ck]?m)\b": 'put a length with a unit in quotes, as in "400ft"',
}


@dataclass(frozen=True)
class Job:
    """A validated job. Its paths lead from the current folder."""

    file: Path | None
    sources: list[Call]
    origin: nk.LatLon | None
    home: Any  # one place, or the ground's z under the start
    homes: list[Any]  # every place that is given as one, also for a survey or an inspection
    turnaround: float | None
    vehicle: Call | None
    camera: Call | str | None
    rules: list[Call]
    outputs: list[Call]
    read: Call
    build: Call
    plan: Call
    survey: Call
    inspect: Call
    check: Call
    export: Call
    view: Call

    @property
    def saved_volume(self) -> Path | None:
        return next((path for path in _paths(self.sources) if is_saved_volume(path)), None)

    @property
    def has_places(self) -> bool:
        return bool(self.plan.arguments.keys() & ("start", "goal", "via", "waypoints"))

    @property
    def inputs(self) -> list[Path]:
        """The files that it reads, but for the mission to check, which is often one of its outputs."""
        building = self.build.without("path")
        flights = [self.plan, self.survey, self.inspect]
        return _paths([self.file, self.sources, self.vehicle, self.rules, flights, self.view, building])


def load_job(files: Sequence[str], settings: Sequence[Setting]) -> Job:
    """Makes a job from at most one job file, maps and flags. The maps and flags override the file."""
    jobs = [Path(name) for name in files if is_job(name)]
    if len(jobs) > 1:
        raise nk.InputError(f"give one job file, not {jobs[0]} and {jobs[1]}")
    if mission := next((name for name in files if name.lower().endswith(formats.suffixes(is_mission=True))), None):
        raise nk.InputError(
            f"{mission} is a mission, not a map: 'navkit check MAP MISSION' checks it, and draws it with -o; "
            "'navkit plan MAP --waypoints MISSION' plans through its places"
        )
    location = Location(jobs[0] if jobs else None)
    document: dict[str, Any] = {name: {} for name in SECTIONS} | (_read_toml(jobs[0]) if jobs else {})
    checked(document, JOB, location)  # first alone, so that no flag hides a mistake or trips over it
    override(document, [Flagged("", name) for name in files if not is_job(name)], settings)
    parts = (whole := checked(document, JOB, location)).arguments
    if not parts.get("sources"):
        raise location.error("needs sources" if jobs else f"give a map, or a job file ({JOB_SUFFIX})")
    home, *own = (evaluate(part.arguments.get("home")) for part in (whole, parts["survey"], parts["inspect"]))
    homes = _places(own[0]) or _places(own[1]) or _places(home)
    if isinstance(target := parts["inspect"].arguments.get("target"), Path):
        target = Call(dict, {"path": target}, parts["inspect"].locations["target"])
    if target:
        parts["inspect"].arguments["target"] = _source(target, parts["read"])
    if isinstance(home, list):
        home = _places(home)[0] if len(_places(home)) == 1 else None
    return Job(
        file=location.file,
        sources=[_source(each, parts["read"]) for each in _listed(document, parts, "sources", location)],
        origin=evaluate(parts.get("origin")),
        home=home,
        homes=homes,
        turnaround=parts.get("turnaround"),
        vehicle=parts.get("vehicle"),
        camera=parts.get("camera"),
        rules=with_times(as_list(parts.get("rules", [])), first_departure([parts[name] for name in SECTIONS])),
        outputs=[_with_format(each, parts["export"]) for each in _listed(document, parts, "outputs", location)],
        **{name: parts[name] for name in SECTIONS},
    )


def is_job(name: str) -> bool:
    return name.lower().endswith(JOB_SUFFIX)


def _places(home: Any) -> list[Any]:
    """Lists the places among none, a height, a place, or a list of places."""
    if home is None or isinstance(home, int | float):
        return []
    return home if isinstance(home, list) and not (home and isinstance(home[0], int | float)) else [home]


def _read_toml(path: Path) -> dict[str, Any]:
    with opening(path, [JOB_SUFFIX]):
        text = decode(path.read_bytes())
        try:
            return tomllib.loads(text)
        except ValueError as error:  # also for an integer of thousands of digits
            raise nk.InputError(f"it is not TOML: {error}{_remedy(str(error), text)}") from None


def _remedy(error: str, text: str) -> str:
    """Suggests how to mend the line that tomllib refused. Before Python 3.14 only its message has the line's number."""
    number = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1] if number else ""
    return next((f": {remedy}" for pattern, remedy in _COMMON_MISTAKES.items() if re.search(pattern, line)), "")


def _listed(document: dict[str, Any], parts: dict[str, Any], key: str, location: Location) -> list[Call]:
    """Lists the sources or the outputs. A file's name stands for a table with that path."""
    calls = as_list(parts.get(key, []))
    for index, given in enumerate(as_list(document.get(key, []))):
        if isinstance(calls[index], Path):
            where = Location() if isinstance(given, Flagged) else location.at(key).at(index)
            calls[index] = Call(dict, {"path": calls[index]}, where)
    return calls


def format_of(output: Call) -> formats.Format | None:
    """Returns the format that an output is written in. A view has none, and nor has an unknown suffix."""
    path, name = output.arguments["path"], output.arguments.get("format")
    if name is None and path.suffix.lower() not in formats.suffixes():
        return None
    with output.locations.get("format", output.location).in_errors():
        return formats.find(path, name)


def _with_format(output: Call, export: Call) -> Call:
    """Gives an output the format of `[export]`, unless it has its own, or its suffix is that of another."""
    if "format" in output.arguments or "format" not in export.arguments:
        return output
    given = replace(output, arguments=output.arguments | {"format": export.arguments["format"]})
    with export.locations["format"].in_errors():
        own = formats.find(output.arguments["path"], export.arguments["format"]).suffix
    return output if output.arguments["path"].suffix.lower() in {VIEW_SUFFIX, *formats.suffixes()} - {own} else given


def _source(source: Call, reading: Call) -> Call:
    """Turns a source that has a path into a call of `read`, with `[read]` as its defaults."""
    if "path" not in source.arguments:
        return source
    return replace(source, function=nk.read, arguments=reading.arguments | source.arguments)


def _paths(value: Any) -> list[Path]:
    return [each for each in walk(value) if isinstance(each, Path)]
