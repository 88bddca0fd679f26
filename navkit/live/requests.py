"""The arguments of a request, held by value so that it can wait, and be recognised again."""

from __future__ import annotations

import dataclasses
import numbers
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from navkit.geometry import Loiter, Runway, Waypoint
from navkit.rules import Rule


class Question(NamedTuple):
    arguments: tuple[Any, ...]
    options: dict[str, Any]
    key: Hashable


def question(arguments: tuple[Any, ...], options: dict[str, Any]) -> Question:
    arguments, options = _copied(arguments), {name: _copied(options[name]) for name in sorted(options)}
    return Question(arguments, options, _key((arguments, options)))


def _copied(value: Any) -> Any:
    """Safe from later changes, and from being read only once."""
    if hasattr(value, "__array__") and not isinstance(value, np.generic):
        return np.array(value, subok=True)  # a mask is kept, for `plan` to refuse
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) and not hasattr(value, "_fields"):
        return tuple(map(_copied, value))
    return value


def _key(value: Any) -> Any:
    """Rules never change and may be large, so they count by identity. What is not known here matches nothing."""
    if isinstance(value, numbers.Number):
        return type(value), value, str(value)  # -0.0 equals 0.0, and gives other bytes
    if value is None or isinstance(value, str | Rule):
        return type(value), value
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, Mapping):
        return dict, _key(tuple(value.items()))
    if isinstance(value, tuple | list):
        return type(value), *map(_key, value)
    if isinstance(value, Waypoint | Loiter | Runway):
        return type(value), *(_key(getattr(value, name)) for name in value.__slots__)
    if dataclasses.is_dataclass(value):
        return type(value), *(_key(getattr(value, field.name)) for field in dataclasses.fields(value))
    return object()
