"""JSON, and checks of what it holds."""

from __future__ import annotations

import gc
import json
import reprlib
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from navkit.errors import InputError

# Ctrl-C is heard only where the parser calls Python, and a list of vertices may fill most of a file.
_HEARING: dict[str, Any] = {"parse_int": lambda word: int(word), "parse_float": lambda word: float(word)}
_CHARACTERS_AT_ONCE = 2**23


def parse(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_members, **(_HEARING if len(text) > _CHARACTERS_AT_ONCE else {}))
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"its JSON is damaged or cut off ({error})") from error


@contextmanager
def collector_paused() -> Iterator[None]:
    """JSON has no cycles. Looking for them in millions of lists doubles a read's time, and is deaf to Ctrl-C."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    except KeyboardInterrupt as interrupt:
        traceback.clear_frames(interrupt.__traceback__)  # or the collector would first look through all of it
        raise
    finally:
        if was_running:
            gc.enable()


def as_object(value: object, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{name} must be a JSON object, not {reprlib.repr(value)}")
    return value


def as_list(value: object, name: str) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f"{name} must be a list, not {reprlib.repr(value)}")
    return value


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of two members with one name `json` keeps only the last, which could lose a zone or a mesh."""
    members = dict(pairs)
    if len(members) < len(pairs):
        for name, value in pairs:
            if value != members[name]:
                raise InputError(f"the name {name[:80]!r} is used twice in one JSON object")
    return members
