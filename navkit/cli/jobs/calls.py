"""A job's tables as calls to the library, which are made only when a command needs them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import navkit as nk


class Location(NamedTuple):
    """Where a value was given: a key of a job file, or a flag."""

    file: Path | None = None
    key: str = ""

    def at(self, key: str | int) -> Location:
        """Returns the location of a key or an item within this one."""
        if self.file is None:
            return self
        return Location(self.file, f"{self.key}[{key}]" if isinstance(key, int) else f"{self.key}.{key}".lstrip("."))

    def __str__(self) -> str:
        return ": ".join(str(part) for part in self if part)

    def error(self, message: str) -> nk.InputError:
        return nk.InputError(f"{self}: {message}" if str(self) else message)

    @contextmanager
    def in_errors(self) -> Iterator[None]:
        """Puts the location before the message of any error that the library raises in the block."""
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
    """A table of the job, as a function and the arguments to call it with."""

    function: Callable[..., Any]
    arguments: dict[str, Any]
    location: Location
    locations: dict[str, Location] = field(default_factory=dict)  # of the arguments

    def get(self, key: str) -> Any:
        """Returns an argument, or else the library's default for it, or else `None`."""
        if key in self.arguments:
            return self.arguments[key]
        parameter = inspect.signature(self.function).parameters.get(key)
        return None if parameter is None or parameter.default is parameter.empty else parameter.default

    def without(self, key: str) -> Call:
        return replace(self, arguments={name: value for name, value in self.arguments.items() if name != key})


def evaluate(value: Any, volume: nk.Volume | None = None) -> Any:
    """Makes the calls in `value`, and returns it with their results.

    Without a volume, the calls that need one are left, so that the others can fail before it is built.
    """
    if isinstance(value, dict):
        return {key: evaluate(each, volume) for key, each in value.items()}
    if isinstance(value, list):
        items = [(each, evaluate(each, volume)) for each in value]
        return [part for each, result in items for part in (as_list(result) if isinstance(each, Call) else [result])]
    if not isinstance(value, Call):
        return value
    arguments = evaluate(value.arguments, volume)
    needs = {"volume": volume} if value.function is nk.read_flow else {}
    if volume is None and (needs or any(isinstance(each, Call) for each in walk(arguments))):
        return replace(value, arguments=arguments)
    with value.location.in_errors():
        return value.function(**arguments, **needs)


def walk(value: Any) -> Iterator[Any]:
    """Yields `value` and all that is nested in it."""
    yield value
    if isinstance(value, Call):
        value = value.arguments
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from walk(each)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
