"""Puts the values of flags into a job's document, in place of those that they contradict.

Maps, `-o`, `--via` and `--home` replace the job's whole list. A band, a wind or a flow replaces the job's rules of that
type, and files of fences add to the rules. A .nav file also stands for `[read]` and `[build]`, but for `max_bytes`, and
is not compared with them.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import navkit as nk
from navkit._utils.messages import warn
from navkit.cli.jobs.calls import Flagged, as_list
from navkit.cli.jobs.schema import form_of
from navkit.cli.suggestions import same_name
from navkit.readers import formats
from navkit.vehicles import VEHICLES

Table = dict[str, Any]

VEHICLE_OF_DOMAIN: dict[str, type] = {"ground": nk.Walker, "climb": nk.Climber}
_REPEATED = ("outputs", "plan.via")
_HOMES = ("home", "survey.home", "inspect.home")
_PLACES = ("plan.start", "plan.goal", "plan.via", "plan.look_at", *_HOMES)
_EXCLUSIVE = (
    ({"plan.waypoints"}, {"plan.start", "plan.goal", "plan.via"}),
    ({"build.bounds"}, {"build.padding", "build.headroom"}),
    ({"plan.depart"}, {"plan.best_departure"}),
    ({"survey.gsd"}, {"survey.height"}),
    ({"view.x"}, {"view.y"}, {"view.z"}),
)
_FLOWS = ["Flow", "read_flow"]
_LENS = ("camera.focal_mm", "camera.sensor_mm", "camera.fov_deg")
_OF_PRESET = ("focal_mm", "sensor_mm", "pixels", "min_interval", "pitch_deg", "max_pitch_rate_deg")
_DEFAULTS_FOR = {"read": "sources", "export": "outputs", "view": "outputs"}
_HYBRID_PARTS = {"air": nk.Hover, "underwater": nk.Hover, "ground": nk.Walker}


class Setting(NamedTuple):
    """A flag as it was given, and the key of the job that it sets."""

    key: str  # in the job, such as "plan.snap"
    flag: str
    value: Any


def override(document: Table, maps: list[Flagged], settings: Sequence[Setting]) -> None:
    """Writes the maps and the flags into a job's document."""
    for key, convert in ("latlon", _in_degrees), ("above_ground", _above_ground):
        if any(each.key == key for each in settings):
            settings = [convert(each) for each in settings if each.key != key]
    for key in _HOMES:
        if len(homes := [each for each in settings if each.key == key]) > 1:
            several = homes[0]._replace(value=[each.value for each in homes])
            settings = [*(each for each in settings if each.key != key), several]
    if maps:
        _set_maps(document, maps)
    settings = _with_camera_table(document, settings)
    for each in settings:
        _clear_for(document, each)
    for each in settings:
        if not each.key.startswith(("vehicle.", "zones.", "flow.")):
            _set(document, each)
    for each in settings:
        if each.key.startswith("zones."):
            _set_for_zones(document, each)
        elif each.key.startswith("flow."):
            _set_for_flow(document, each)
    _set_vehicle(document, settings)


def is_saved_volume(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".nav"


def _as_latlon(value: Any) -> Any:
    if isinstance(value, dict):  # a place on the ground
        return value | {"where": _as_latlon([*value["where"], 0])}
    return dict(zip(("lat", "lon", "alt"), value, strict=True)) if isinstance(value, list) else value


def _in_degrees(setting: Setting) -> Setting:
    if setting.key == "survey.area" and isinstance(setting.value, list):
        return setting._replace(value=[_as_latlon([*corner, 0]) for corner in setting.value])
    if setting.key == "build.bounds":
        return setting._replace(value=[_as_latlon(corner) for corner in setting.value])
    return setting._replace(value=_as_latlon(setting.value)) if setting.key in _PLACES else setting


def _above_ground(setting: Setting) -> Setting:
    if setting.key not in _PLACES or setting.key == "home":
        return setting
    place = setting.value
    where, height = (place, place["alt"]) if isinstance(place, dict) else (place[:2], place[2])
    return setting._replace(value={"where": where, "height": height})


def _set_maps(document: Table, maps: list[Flagged]) -> None:
    document["sources"] = maps
    if any(is_saved_volume(each.value) for each in maps):  # it stands for the job's reading and building too
        document["read"] = {}
        document["build"] = {key: value for key, value in document["build"].items() if key == "max_bytes"}


def _with_camera_table(document: Table, settings: Sequence[Setting]) -> Sequence[Setting]:
    """Makes a table for a camera's numbers, from its preset unless they give a lens. Returns the settings left."""
    if not (numbers := [each for each in settings if each.key.startswith("camera.")]):
        return settings
    named = next((each for each in reversed(settings) if each.key == "camera"), None)
    lens = next((each.flag for each in numbers if each.key in _LENS), None)
    if named and lens:
        raise nk.InputError(f"--camera names a lens: give either that, or {lens} with its other numbers")
    camera = named.value if named else document.get("camera")
    if isinstance(camera, str) and not lens:
        preset = nk.Camera.preset(camera)
        document["camera"] = {key: np.asarray(getattr(preset, key)).tolist() for key in _OF_PRESET}
    elif not isinstance(camera, dict):
        document["camera"] = {}
    return [each for each in settings if each.key != "camera"]


def _slot(document: Table, key: str) -> tuple[Table, str]:
    """Returns the table that holds a dotted key, and the key's name in it."""
    section, _, name = key.rpartition(".")
    return document.get(section, {}) if section else document, name


def _clear_for(document: Table, setting: Setting) -> None:
    """Removes what the job file says against a setting."""
    if setting.key == "rules":
        kind = setting.value["type"]
        replaced = _FLOWS if kind in _FLOWS else [] if kind == "read_fences" else [kind]
        rules = as_list(document.get("rules", []))
        document["rules"] = [rule for rule in rules if not same_name(rule["type"], replaced)]
        return
    sides = next((sides for sides in _EXCLUSIVE if any(setting.key in side for side in sides)), ())
    keys = [key for side in sides if setting.key not in side for key in side]
    if not setting.key.startswith("vehicle."):
        keys.append(setting.key)
    for key in keys:
        table, name = _slot(document, key)
        entries = as_list(document.get(_DEFAULTS_FOR.get(key.partition(".")[0], ""), []))
        for each in (table, *(each for each in entries if isinstance(each, dict) and "path" in each)):
            each.pop(name, None)


def _set(document: Table, setting: Setting) -> None:
    table, name = _slot(document, setting.key)
    value = Flagged(setting.flag, setting.value)
    table[name] = [*table.get(name, []), value] if setting.key in (*_REPEATED, "rules") else value


def _rules_of(document: Table, kind: str) -> list[Table]:
    rules = [each.value if isinstance(each, Flagged) else each for each in as_list(document.get("rules", []))]
    return [each for each in rules if same_name(each["type"], [kind])]


def _set_for_flow(document: Table, setting: Setting) -> None:
    if not (files := _rules_of(document, "read_flow")):
        raise nk.InputError(f"{setting.flag} is for the file of a flow: give one with --flow")
    for each in files:
        each[setting.key.removeprefix("flow.")] = Flagged(setting.flag, setting.value)


def _set_for_zones(document: Table, setting: Setting) -> None:
    files = _rules_of(document, "read_fences")
    option = setting.key.removeprefix("zones.")
    without = formats.suffixes([row for row in formats.FENCES if option not in row.options])
    users = [each for each in files if Path(each["path"]).suffix.lower() not in without]
    if not users:
        names = ", ".join(row.name for row in formats.FENCES if option in row.options)
        raise nk.InputError(f"{setting.flag} is for zones in {names}, and none are given")
    for each in users:
        each[option] = Flagged(setting.flag, setting.value)


def _set_vehicle(document: Table, settings: Sequence[Setting]) -> None:
    """Applies the vehicle's flags, and first chooses a vehicle if they name or imply one."""
    given = {each.key: Flagged(each.flag, each.value) for each in settings}
    limits = {key.removeprefix("vehicle."): value for key, value in given.items() if key.startswith("vehicle.")}
    kind, vehicle = limits.pop("type", None), document.get("vehicle")
    if kind and not (vehicle and same_name(kind.value, [vehicle["type"]])):
        vehicle = _new_vehicle(document, kind.value)
    elif not vehicle and (kind_name := _implied_kind(document, limits)):
        vehicle = _new_vehicle(document, kind_name)
    if not vehicle:
        return
    if radius := given.get("plan.radius"):
        limits["radius"] = radius
        del document["plan"]["radius"]
    for name, value in limits.items():
        parts = [vehicle[part] for part, its in _HYBRID_PARTS.items() if part in vehicle and name in form_of(its).keys]
        for table in parts or [vehicle]:
            table[name] = value


def _implied_kind(document: Table, limits: Table) -> str | None:
    """Names the class of vehicle that the domain or the limits call for, if any."""
    domain = document["plan"].get("domain")
    domain = domain.value if isinstance(domain, Flagged) else domain
    if domain == "hybrid":
        return "Hybrid"
    if not limits:
        return None
    if domain in VEHICLE_OF_DOMAIN:
        return VEHICLE_OF_DOMAIN[domain].__name__
    kind: type = max(VEHICLES, key=lambda kind: len(limits.keys() & form_of(kind).keys.keys()))
    if kind is not nk.Hover:  # which is what anyone would expect
        flag = next(limit.flag for name, limit in limits.items() if name in form_of(kind).keys)
        warn(f"{flag} implies a {kind.__name__}: give --vehicle to confirm that, or to choose another")
    return kind.__name__


def _new_vehicle(document: Table, kind: str) -> Table:
    vehicle: Table = {"type": kind}
    if same_name(kind, ["Hybrid"]):
        vehicle |= {part: {} for part in _HYBRID_PARTS if part != "underwater" or "water" in document["build"]}
    document["vehicle"] = Flagged("--vehicle", vehicle)
    return vehicle
