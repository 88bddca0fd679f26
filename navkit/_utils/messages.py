"""How messages name arguments, and how warnings are issued.

A message holds an `Argument` wherever it tells the user what to pass. Python spells that `snap=2`, and the command
line, which runs the library inside `spelt_by`, spells it `--snap 2`.
"""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from navkit.errors import NavkitWarning


class Code(str):
    """A value that is shown as Python source, without quotes: `Code("Water(level=0)")`."""

    def __repr__(self) -> str:
        return str(self)


class Argument(NamedTuple):
    """An argument that a message names, with the value to give it if one is known."""

    name: str
    value: object = None
    is_noun: bool = False  # whether Python spells it without a value as `snap`, and not as `snap=`

    def in_python(self) -> str:
        if self.value is None:
            return self.name if self.is_noun else f"{self.name}="
        return f"{self.name}={self.value:.15g}" if isinstance(self.value, float) else f"{self.name}={self.value!r}"

    def __str__(self) -> str:
        return _spelling.get()(self)


_spelling: ContextVar[Callable[[Argument], str]] = ContextVar("spelling", default=Argument.in_python)


@contextmanager
def spelt_by(spelling: Callable[[Argument], str]) -> Iterator[None]:
    """Spells every `Argument` with this function while the block runs."""
    token = _spelling.set(spelling)
    try:
        yield
    finally:
        _spelling.reset(token)


def warn(message: str) -> None:
    """Issues a `NavkitWarning` that points at the first caller outside navkit."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] in ("navkit", "contextlib"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, NavkitWarning, stacklevel=level)
