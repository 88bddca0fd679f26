"""Threads that raise `MemoryError` when memory runs out."""

from __future__ import annotations

import mmap
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import ParamSpec, TypeVar

from navkit._core.common import signals
from navkit._core.common.signals import CancelFlag
from navkit._core.voxelize.voxelize import Bins

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_ROOM_TO_START = 10 * 2**20  # bytes; Python waits for ever for a thread that runs out of memory as it starts
_prepared = threading.local()


class Threads(ThreadPoolExecutor):
    def __init__(self, count: int, stop: CancelFlag | None = None) -> None:
        """With `stop`, their kernels heed it as those of the main thread heed Ctrl-C."""
        super().__init__(count, "navkit", None if stop is None else partial(signals.watch, stop))

    def submit(
        self, work: Callable[_Arguments, _Result], /, *arguments: _Arguments.args, **options: _Arguments.kwargs
    ) -> Future[_Result]:
        def prepared() -> _Result:
            prepare_to_throw()
            return work(*arguments, **options)

        try:
            if len(self._threads) < self._max_workers:
                mmap.mmap(-1, _ROOM_TO_START).close()
            return super().submit(prepared)
        except (OSError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and "can't start new thread" not in str(error):
                raise
            raise MemoryError("there is no room for another thread: free some memory, or lower workers") from None


def prepare_to_throw() -> None:
    """A thread's first C++ exception allocates, and glibc aborts if that fails. So the first must not be bad_alloc."""
    if not hasattr(_prepared, "is_done"):
        with suppress(IndexError):
            Bins((1, 1, 1), 2, 0).rows(1)
        _prepared.is_done = True


prepare_to_throw()
