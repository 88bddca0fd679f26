"""Checks a job's values against the schema, and turns its tables into calls. No file is opened yet."""

from __future__ import annotations

import datetime
import os
import reprlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import numpy as np

import navkit as nk
from navkit._utils.files import opening
from navkit._utils.lengths import in_metres
from navkit.cli.jobs.calls import Call, Flagged, Location
from navkit.cli.jobs.schema import JOB, LENGTHS, OUTPUT, SECTIONS, Form, Numbers, Point, forms_in, members
from navkit.cli.suggestions import advice, same_name

# Tables that need no `type`, since their keys tell it.
_INFERRED_FROM_KEYS = (nk.LatLon, nk.AboveGround, nk.Waypoint, nk.Line, nk.read)
_UNTYPED = (JOB, OUTPUT, *SECTIONS.values())
_WORDS = {
    bool: "true or false",
    float: "a number",
    int: "a whole number",
    datetime.date: "a date",
    str: "text in quotes",
    Path: "a file's name",
    Point: "[x, y, z]",
    Numbers: "numbers, or a .npy file",
    nk.LatLon: "{lat, lon, alt}",
}


def checked(value: Any, hint: Any, location: Location) -> Any:
    """Checks a value against a hint, and returns it with its tables as calls and its file names as paths."""
    if isinstance(value, Flagged):
        value, location = value.value, Location(None, value.flag)
    kinds = members(hint)
    if isinstance(value, dict):
        return _table(value, kinds, location)
    if isinstance(value, list):
        return _list(value, kinds, location)
    if isinstance(value, str):
        return _text(value, kinds, location)
    if isinstance(value, datetime.date) and datetime.date in kinds:
        return value
    if isinstance(value, bool) and bool in kinds:
        return value
    if _is_number(value) and (float in kinds or Numbers in kinds or (int in kinds and value % 1 == 0)):
        return int(value) if int in kinds else value
    raise _mismatch(value, kinds, location)


def _text(word: str, kinds: list[Any], location: Location) -> Any:
    if Path in kinds:
        return _path(word, location)
    if Numbers in kinds and word.lower().endswith(".npy"):
        return Call(_read_array, {"path": _path(word, location)}, location)
    if str in kinds:
        return word
    if choices := _choices(kinds):
        return _choice(word, choices, location)
    raise _mismatch(word, kinds, location)


def _read_array(path: Path) -> np.typing.NDArray[Any]:
    with opening(path, [".npy"]), path.open("rb") as stream:
        try:
            return np.lib.format.read_array(stream, allow_pickle=False)
        except ValueError as error:
            raise nk.InputError(f"it is not an array of numbers from numpy.save: {error}") from None


def _choice(word: str, choices: list[str], location: Location) -> str:
    if (choice := same_name(word, choices)) is None:
        raise location.error(f"{word!r} is unknown: {advice(word, choices)}")
    return choice


def _path(word: str, location: Location) -> Path:
    if not word:
        raise location.error("a file's name cannot be empty")
    if any(letter < " " for letter in word):
        raise location.error(f"{word!r} has a control character: write a path with /, or in 'single quotes'")
    return location.file.parent / os.path.expanduser(word) if location.file else Path(word)


def _list(items: list[Any], kinds: list[Any], location: Location) -> Any:
    is_triple = len(items) == 3 and all(map(_is_number, items))
    if (Point in kinds and is_triple) or (Numbers in kinds and _are_numbers(items)):
        return items
    if kinds == [nk.LatLon] and is_triple:
        return _table(dict(zip(("lat", "lon", "alt"), items, strict=True)), kinds, location)
    if inner := tuple(get_args(kind) for kind in kinds if _is_list(kind)):
        return [checked(item, inner, location.at(index)) for index, item in enumerate(items)]
    raise _mismatch(items, kinds, location)


def _table(table: dict[str, Any], kinds: list[Any], location: Location) -> Any:
    if inner := tuple(get_args(kind)[1] for kind in kinds if _is_mapping(kind)):
        return {key: checked(value, inner, location.at(key)) for key, value in table.items()}
    if not (forms := forms_in(tuple(kinds))):
        raise _mismatch(table, kinds, location)
    form = _form_for(table, forms, location)
    given = {key: value for key, value in table.items() if key != "type" or form in _UNTYPED}
    locations = {key: location.at(key) for key in given}
    locations |= {key: Location(None, value.flag) for key, value in given.items() if isinstance(value, Flagged)}
    if unknown := [key for key in given if key not in form.keys]:
        raise locations[unknown[0]].error(_unknown_key(unknown[0], form, locations[unknown[0]]))
    given |= {key: _in_metres(value, locations[key]) for key, value in given.items() if key in LENGTHS}
    arguments = {key: checked(value, form.keys[key], locations[key]) for key, value in given.items()}
    if missing := [key for key in form.required if key not in given and type(None) not in members(form.keys[key])]:
        raise location.error(f"needs {' and '.join(missing)}")
    return Call(form.function, dict.fromkeys(form.required) | arguments, location, locations)  # TOML cannot write None


def _in_metres(value: Any, location: Location) -> Any:
    if isinstance(value, list):
        return [_in_metres(each, location) for each in value]
    if not isinstance(value, str) or value == "least" or value.lower().endswith(".npy"):
        return value
    with location.in_errors():
        return in_metres(value)


def _form_for(table: dict[str, Any], forms: list[Form], location: Location) -> Form:
    """Chooses among the forms by the table's `type`, or else by its keys."""
    by_name = {form.function.__name__: form for form in forms}
    if "type" in table and forms[0] not in _UNTYPED:
        return by_name[_choice(checked(table["type"], str, location.at("type")), list(by_name), location.at("type"))]
    if len(forms) == 1:
        return forms[0]
    for form in forms:
        if form.function in _INFERRED_FROM_KEYS and table.keys() & form.required:
            return form
    if named := [key for key, value in table.items() if isinstance(value, str) and same_name(value, by_name)]:
        raise location.at(named[0]).error("unknown key: did you mean type?")
    raise location.error(f"needs a type, one of {', '.join(by_name)}")


def _unknown_key(key: str, form: Form, location: Location) -> str:
    if location.file is None:
        return f"does not apply to a {form.function.__name__}"
    if key in JOB.keys:
        return "unknown key here: it belongs at the top of the file, before the first [table]"
    sections = [name for name, section in SECTIONS.items() if key in section.keys]
    if sections and form in (JOB, *SECTIONS.values()):
        return f"unknown key here: it belongs in [{sections[0]}]"
    return f"unknown key: {advice(key, form.keys)}"


def _mismatch(value: Any, kinds: list[Any], location: Location) -> nk.InputError:
    words = [_WORDS[kind] for kind in _WORDS if kind in kinds] + [repr(choice) for choice in _choices(kinds)]
    has_tables = any(form.function is not nk.LatLon for form in forms_in(tuple(kinds)))
    if has_tables or any(map(_is_mapping, kinds)):
        words.append("a table")
    if any(map(_is_list, kinds)):
        words.append("a list")
    return location.error(f"must be {' or '.join(words)}, not {reprlib.repr(value)}")


def _choices(kinds: list[Any]) -> list[str]:
    return [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind) if choice]


def _is_mapping(kind: Any) -> bool:
    return get_origin(kind) in (dict, Mapping)


def _is_list(kind: Any) -> bool:
    origin = get_origin(kind)
    return isinstance(origin, type) and issubclass(origin, Iterable) and not _is_mapping(kind)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _are_numbers(value: Any) -> bool:
    return all(map(_are_numbers, value)) if isinstance(value, list) else _is_number(value)
