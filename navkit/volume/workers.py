"""The threads or the executor of a build, with its progress bar and its way of stopping.

Up to eight tasks for each of `workers` are out at once. A shared volume reaches a Dask worker through the scheduler and
then from worker to worker, and a process through a temporary file. Any other executor but one of threads gets it with
each batch that found its worker without it.
"""

from __future__ import annotations

import copy
import mmap
import os
import pickle
import tempfile
import threading
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent import futures
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from contextvars import copy_context
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path
from typing import Any, ParamSpec, Protocol, TypeVar, runtime_checkable
from weakref import WeakKeyDictionary, WeakSet

from navkit._core.common import signals
from navkit._core.common.signals import CancelFlag
from navkit._core.voxelize.voxelize import Bins
from navkit._utils import validate
from navkit._utils.progress import Meter, Progress
from navkit.errors import InputError

_Arguments = ParamSpec("_Arguments")
_Task = TypeVar("_Task")
_Result = TypeVar("_Result")
_Shared = TypeVar("_Shared")

_TASKS_AHEAD = 8  # for each thread
_ROOM_TO_START = 10 * 2**20  # bytes; Python waits for ever for a thread that runs out of memory as it starts
_MOST_KEPT = 2  # shared values, on each worker
_prepared = threading.local()
_keys: WeakKeyDictionary[Any, str] = WeakKeyDictionary()  # of the values that this process has shared
_kept: dict[str, Any] = {}  # those that it was sent, by key, the one used last at the end
_keeping = threading.Lock()


class Threads(ThreadPoolExecutor):
    """A pool that raises `MemoryError` when memory runs out. Its kernels heed `stop` as others heed Ctrl-C."""

    def __init__(self, count: int, stop: CancelFlag | None = None) -> None:
        super().__init__(count, "navkit", None if stop is None else partial(signals.watch, stop))
        self._count = count
        self._started: set[int] = set()

    def submit(
        self, work: Callable[_Arguments, _Result], /, *arguments: _Arguments.args, **options: _Arguments.kwargs
    ) -> Future[_Result]:
        def prepared() -> _Result:
            self._started.add(threading.get_ident())
            prepare_to_throw()
            return work(*arguments, **options)

        try:
            if len(self._started) < self._count:
                mmap.mmap(-1, _ROOM_TO_START).close()
            return super().submit(prepared)
        except (OSError, RuntimeError) as error:
            if isinstance(error, BrokenExecutor) or not threading.main_thread().is_alive():  # Python is exiting
                raise
            raise MemoryError("there is no room for another thread: free some memory, or lower workers") from error


def prepare_to_throw() -> None:
    """Throws this thread's first C++ exception, while there is memory for it.

    A thread's first C++ exception allocates, and glibc aborts if that fails. So the first must not be bad_alloc.
    """
    if not hasattr(_prepared, "is_done"):
        with suppress(IndexError):
            Bins((1, 1, 1), 2, 0).rows(1)
        _prepared.is_done = True


prepare_to_throw()


@runtime_checkable
class Cluster(Protocol):
    """What is used of a Dask `distributed.Client`."""

    def submit(self, work: Any, /, *arguments: Any, pure: bool = ..., **placing: Any) -> Any: ...

    def nthreads(self) -> Any: ...


class Workers:
    """Use it in a `with` block: whatever ends the block, Ctrl-C included, stops the kernels that are running."""

    def __init__(
        self,
        threads: int | None,
        progress: Progress,
        executor: Executor | Cluster | None = None,
        title: str = "Building",
        unit: str = "chunk",
    ) -> None:
        self._meter = Meter(progress, title, unit)
        self.stop = CancelFlag()
        self.threads = thread_count(threads)
        if isinstance(executor, Cluster) and threads is None:
            self.threads = sum(executor.nthreads().values()) or self.threads
        elif not isinstance(executor, Cluster | Executor | None):
            raise InputError(f"executor must be a concurrent.futures.Executor or a Dask Client, not {executor!r}")
        self.executor = executor
        self._pool = Threads(self.threads, self.stop)
        self._queues: list[Iterable[Future[Any]]] = []
        self._on_cluster: WeakSet[Any] = WeakSet()  # Dask's futures
        self._folders = ExitStack()

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop.request()
        for future in chain(*self._queues, list(self._on_cluster)):
            future.cancel()
        self._pool.shutdown()
        self._folders.close()
        self._meter.close()

    def run(self, work: Callable[[], _Result]) -> _Result:
        """Calls `work` on a thread of the pool, so that this one hears Ctrl-C."""
        return self._pool.submit(copy_context().run, work).result()

    def map(self, work: Callable[[_Task], _Result], tasks: Sequence[_Task]) -> Iterator[_Result]:
        """Does the tasks on the pool, and yields their results in order."""
        return self._results((self._pool.submit(work, task) for task in tasks), len(tasks))

    def send(self, work: Callable[[_Task], _Result], tasks: Iterable[_Task], count: int) -> Iterator[_Result]:
        """Does the tasks as `map` does, but on the executor, and draws them as it needs them."""
        return self._results((self._sent(work, task) for task in tasks), count)

    def share(
        self, shared: _Shared, work: Callable[[_Shared, _Task], _Result], tasks: Sequence[_Task]
    ) -> list[_Result]:
        """Does up to `threads` tasks on the executor, whose workers keep `shared` for later calls. It must not change.

        A task first goes with a key alone, and is sent again with a parcel if its worker lacks the value.
        """
        if isinstance(self.executor, ThreadPoolExecutor):
            return list(self.send(partial(work, shared), tasks, len(tasks)))
        with_kept = partial(_with_kept, work, _keys.setdefault(shared, uuid.uuid4().hex))
        placings, parcel, results = self._placings(len(tasks)), None, {}
        running = {self._sent(with_kept, task, **placings[index]): index for index, task in enumerate(tasks)}
        self._queues.append(running)
        while running:
            for future in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
                index = running.pop(future)
                if done := future.result():
                    results[index] = done[0]
                else:
                    parcel = parcel or self._parcel(shared, placings[index])
                    running[self._sent(with_kept, tasks[index], parcel, **placings[index])] = index
        return [results[index] for index in range(len(tasks))]

    def _placings(self, count: int) -> list[dict[str, Any]]:
        """Deals tasks out to a cluster's threads. Left to itself, Dask would crowd them where a large parcel is."""
        threads = self.executor.nthreads() if isinstance(self.executor, Cluster) else {}
        slots = [{"workers": [name], "allow_other_workers": True} for name in threads for _ in range(threads[name])]
        return list(islice(cycle(slots or [{}]), count))

    def _parcel(self, shared: object, placing: dict[str, Any]) -> object:
        """Pickles a value, and if it can, leaves it where only those who lack it will fetch it."""
        data = pickle.dumps(shared, pickle.HIGHEST_PROTOCOL)
        if isinstance(self.executor, Cluster):  # what is scattered instead would be lost with its worker
            self._on_cluster.add(remote := self.executor.submit(bytes, data, pure=False, **placing))
            return remote
        if isinstance(self.executor, futures.ProcessPoolExecutor):  # a task cannot choose its process
            with suppress(OSError):
                folder = tempfile.TemporaryDirectory(prefix="navkit-", ignore_cleanup_errors=True)
                (file := Path(self._folders.enter_context(folder), "shared")).write_bytes(data)
                return file
        return data

    def _sent(self, work: Callable[..., _Result], task: object, *more: object, **placing: Any) -> Future[_Result]:
        if not isinstance(self.executor, Cluster):
            assert self.executor is not None
            return self.executor.submit(_on_a_copy, work, task, *more)
        # Dask's own `get_executor` fails a task whose worker dies just as its result is fetched.
        remote = self.executor.submit(_on_a_copy, work, task, *more, pure=False, **placing)
        self._on_cluster.add(remote)
        return self._pool.submit(remote.result)

    def _results(self, submitting: Iterator[Future[_Result]], count: int) -> Iterator[_Result]:
        self._meter.total += count
        running: deque[Future[_Result]] = deque()
        self._queues.append(running)
        for _ in range(count):
            running.extend(islice(submitting, _TASKS_AHEAD * self.threads - len(running)))
            result = running[0].result()
            running.popleft()
            self._meter.advance()
            yield result


def _on_a_copy(work: Callable[..., _Result], task: object, *more: object) -> _Result:
    """Works on a deep copy of the task.

    Dask leaves arrays where they lay in its message, which need not be aligned as kernels need them.
    """
    return work(copy.deepcopy(task), *more)


def _with_kept(
    work: Callable[[Any, _Task], _Result], key: str, task: _Task, parcel: Path | bytes | None = None
) -> list[_Result]:
    """Lists the task's result, or nothing if this worker lacks the shared value and there is no parcel."""
    with _keeping:
        if key in _kept:
            shared = _kept.pop(key)
        elif parcel is None:
            return []
        else:
            shared = pickle.loads(parcel.read_bytes() if isinstance(parcel, Path) else parcel)
        _kept[key] = shared
        for old in list(_kept)[:-_MOST_KEPT]:
            del _kept[old]
    try:
        return [work(shared, task)]
    except Exception:
        with _keeping:
            _kept.pop(key, None)  # a volume remembers that its file could not be read
        raise


def thread_count(workers: int | None) -> int:
    """Validates a number of threads. By default there is one for each core."""
    if workers is not None:
        return validate.count(workers, "workers")
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
