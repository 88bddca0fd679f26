"""A job's tables as calls to the library, which are made only when a command needs them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import navkit as nk


class Spot(NamedTuple):
    """Where a value was given: a key of a job file, or a flag."""

    file: Path | None = None
    key: str = ""

    def at(self, key: str | int) -> Spot:
        if self.file is None:
            return self
        return Spot(self.file, f"{self.key}[{key}]" if isinstance(key, int) else f"{self.key}.{key}".lstrip("."))

    def __str__(self) -> str:
        return ": ".join(str(part) for part in self if part)

    def error(self, message: str) -> nk.InputError:
        return nk.InputError(f"{self}: {message}".removeprefix(": "))

    @contextmanager
    def named(self) -> Iterator[None]:
        """Puts the spot before whatever the library refuses."""
        try:
            yield
        except nk.NavkitError as error:
            raise self.error(str(error)) from error


class Flagged(NamedTuple):
    """A value from the command line, among those of a job file."""

    flag: str
    value: Any


@dataclass(frozen=True)
class Call:
    function: Callable[..., Any]
    arguments: dict[str, Any]
    spot: Spot
    spots: dict[str, Spot] = field(default_factory=dict)  # of the arguments

    def get(self, key: str) -> Any:
        """An argument, or the library's default for it, or `None`."""
        if key in self.arguments:
            return self.arguments[key]
        parameter = inspect.signature(self.function).parameters.get(key)
        return None if parameter is None or parameter.default is parameter.empty else parameter.default


def made(value: Any, volume: nk.Volume | None = None) -> Any:
    """`value` with its calls made. Without a volume, those that need one are left, so that the rest can fail early."""
    if isinstance(value, dict):
        return {key: made(each, volume) for key, each in value.items()}
    if isinstance(value, list):
        items = [(each, made(each, volume)) for each in value]
        return [part for each, result in items for part in (as_list(result) if isinstance(each, Call) else [result])]
    if not isinstance(value, Call):
        return value
    arguments = made(value.arguments, volume)
    needs = {"volume": volume} if value.function is nk.read_flow else {}
    if volume is None and (needs or any(isinstance(each, Call) for each in within(arguments))):
        return replace(value, arguments=arguments)
    with value.spot.named():
        return value.function(**arguments, **needs)


def within(value: Any) -> Iterator[Any]:
    """`value`, and all that is nested in it."""
    yield value
    inner = value.arguments if isinstance(value, Call) else value
    for each in inner.values() if isinstance(inner, dict) else inner if isinstance(inner, list) else ():
        yield from within(each)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
