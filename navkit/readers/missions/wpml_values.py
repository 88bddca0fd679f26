"""The values of WPML's elements. One that a flight depends on is never guessed."""

from __future__ import annotations

import reprlib
from collections.abc import Collection
from xml.etree.ElementTree import Element

from navkit._utils import text, validate
from navkit._utils.files import within
from navkit.errors import InputError


def word(parent: Element, path: str, choices: Collection[str] = (), default: str | None = None) -> str:
    """Returns the text of the element at `path`, which must be there unless it has a default."""
    found, tag = {(element.text or "").strip() for element in parent.iterfind(path)} - {""}, path.rpartition("/")[2]
    if len(found) > 1:
        raise InputError(f"it has <{tag}> twice, with different values: keep one")
    if (value := next(iter(found), default)) is None:
        raise InputError(f"it has no <{tag}>")
    if found and choices and value not in choices:
        raise InputError(f"its <{tag}> is {reprlib.repr(value)}, and navkit knows {', '.join(choices)}")
    return value


def numbers(parent: Element, path: str, counts: Collection[int], default: str | None = None) -> list[float]:
    cells, tag = word(parent, path, default=default).split(","), path.rpartition("/")[2]
    with within(f"<{tag}>"):
        if len(cells) not in counts:
            raise InputError(f"it has {len(cells)} numbers where {min(counts)} belong: write decimals with a point")
        return [validate.number(text.number(cell), "each number") for cell in cells]


def number(parent: Element, path: str, default: float | None = None) -> float:
    return numbers(parent, path, [1], None if default is None else repr(default))[0]
