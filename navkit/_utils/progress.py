"""Counts the steps of long work, for a bar or for the user's function.

A reader wraps its loop in `counted`, and whoever called it decides what is shown.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

from navkit.errors import InputError

if TYPE_CHECKING:
    from tqdm import tqdm

Progress = bool | Callable[[int, int], object] | None
_Item = TypeVar("_Item")

_QUIET_SECONDS = 1.0  # work that ends sooner shows no bar


class Meter:
    """The steps that are done, of those that are known so far."""

    def __init__(self, progress: Progress, title: str, unit: str) -> None:
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            raise InputError(f"progress must be None, True, False or a function of (done, total), not {progress!r}")
        self._progress, self._title, self._unit = progress, title, unit
        self._bar: tqdm[Any] | None = None
        self._began = time.monotonic()
        self.done = self.total = 0

    def advance(self) -> None:
        self.done += 1
        if callable(self._progress):
            self._progress(self.done, self.total)
        elif self._bar is not None:
            self._bar.total = self.total
            self._bar.update()
        elif self._progress or (self._progress is None and self._is_watched()):
            from tqdm import tqdm

            self._bar = tqdm(desc=self._title, total=self.total, initial=self.done, unit=self._unit)

    def follow(self, done: int, total: int) -> None:
        """Counts another meter's steps as its own, when given as that one's `progress`."""
        self.total += total if done == 1 else 0
        self.advance()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _is_watched(self) -> bool:
        """Tells whether someone has been watching a terminal or a notebook for a while."""
        if time.monotonic() - self._began < _QUIET_SECONDS or sys.stderr is None:
            return False
        return "ipykernel" in sys.modules or sys.stderr.isatty()


_meter: ContextVar[Meter | None] = ContextVar("meter", default=None)


@contextmanager
def reading(progress: Progress = None) -> Iterator[None]:
    """Shows what `counted` counts in the block, unless an outer block does so already."""
    meter = Meter(progress, "Reading", "block")
    token = _meter.set(_meter.get() or meter)
    try:
        yield
    finally:
        _meter.reset(token)
        meter.close()


def counted(blocks: Iterable[_Item], count: int | None = None) -> Iterator[_Item]:
    """Yields the blocks of a read, and reports each once it is dealt with. `count` is for those without a length."""
    meter, count = _meter.get(), len(blocks) if isinstance(blocks, Sized) else count or 0
    if meter is None or count < 2:
        yield from blocks
        return
    meter.total += count
    for block in blocks:
        yield block
        meter.advance()
