"""JSON, and checks of what it holds."""

from __future__ import annotations

import json
import reprlib
from typing import Any

from navkit._utils.text import decode, preview
from navkit.errors import InputError


def parse(data: bytes) -> Any:
    try:
        return json.loads(decode(data), object_pairs_hook=_members)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"its JSON is damaged or cut off ({error})") from error


def top_keys(data: bytes) -> set[str]:
    """Returns the keys of the JSON object that a file holds, and none if it starts as something else."""
    return set(parse(data)) if preview(data).lstrip().startswith("{") else set()


def as_object(value: object, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{name} must be a JSON object, not {reprlib.repr(value)}")
    return value


def as_list(value: object, name: str) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f"{name} must be a list, not {reprlib.repr(value)}")
    return value


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuses a name with two values.

    Of two members with one name `json` keeps only the last, which could lose a zone or a mesh.
    """
    members = dict(pairs)
    if len(members) < len(pairs):
        for name, value in pairs:
            if value != members[name]:
                raise InputError(f"the name {name[:80]!r} is used twice in one JSON object")
    return members
