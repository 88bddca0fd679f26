"""Plans in a world whose obstacles come and go."""

from __future__ import annotations

import itertools
import math
import numbers
import threading
from collections.abc import Hashable
from concurrent.futures import Future
from functools import partial
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

from navkit._utils import validate
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry.geodesy import is_same_map
from navkit.live.cache import FrozenRequest, RouteCache, frozen_request
from navkit.live.history import History, Revision
from navkit.live.validity import Proof, is_proved, proof_of
from navkit.motion import Vehicle
from navkit.planning import Route, Search, plan
from navkit.planning.arguments import Place, checked_volume
from navkit.readers import SourceLike
from navkit.rules.rulebook import checked_rules
from navkit.volume import Volume
from navkit.volume.building.settings import RegionLike
from navkit.volume.overlays.edits import Clearing, Obstacle
from navkit.volume.workers import Threads, thread_count

_SLICE = 0.02  # seconds between looks at whether a search is still wanted


class Counters(NamedTuple):
    """What a `Navigator` has done, and has yet to do.

    Attributes:
        hits: Requests that the cache answered.
        misses: Those that it did not.
        pending: Searches that are waiting or running. Identical requests count once.
        dirty_chunks: Those that are still to be rebuilt.

    Examples:
        >>> volume = nk.build(nk.Box((4, 0, 0), (6, 6, 10)), bounds=((0, 0, 0), (10, 10, 10)))
        >>> with nk.Navigator(volume) as navigator:
        ...     routes = [navigator.plan((1, 1, 5), (9, 1, 5)) for _ in range(3)]
        >>> navigator.counters
        Counters(hits=2, misses=1, pending=0, dirty_chunks=0)
    """

    hits: int
    misses: int
    pending: int
    dirty_chunks: int


class Navigator:
    """A volume with obstacles that change. Any thread may use it; `close` it, or use it in a `with` block.

    A request sees every edit that was made before it: what `update` has not yet rebuilt is rebuilt first.

    Args:
        volume: From `build`. It is never changed.
        cache_size: How many routes to keep. 0 keeps none.
        cache_ttl: For how many seconds.
        workers: How many threads serve `submit`. By default one for each core.

    Examples:
        >>> volume = nk.build(nk.Box((4, 0, 0), (6, 6, 10)), bounds=((0, 0, 0), (10, 10, 10)))
        >>> with nk.Navigator(volume) as navigator:
        ...     route = navigator.plan((1, 1, 5), (9, 1, 5))
        ...     door = navigator.add_obstacle(nk.Box((4, 6, 0), (6, 10, 10)))
        ...     route.ok, navigator.is_valid(route)
        (True, False)
    """

    def __init__(
        self, volume: Volume, *, cache_size: int = 256, cache_ttl: float = math.inf, workers: int | None = None
    ) -> None:
        self._base, self._history = checked_volume(volume), History(volume)
        self._cache = RouteCache(
            validate.count(cache_size, "cache_size", least=0),
            validate.not_negative(cache_ttl, "cache_ttl", infinite=True),
        )
        self._pool = Threads(thread_count(workers))
        self._lock = threading.Lock()  # never held while anything is built, searched or called back
        self._handles = itertools.count(1)
        self._obstacles: dict[int, Obstacle] = {}
        self._waiting: dict[Hashable, list[Future[Route]]] = {}
        self._proofs: WeakKeyDictionary[Route, Proof] = WeakKeyDictionary()
        self._is_closed = False

    @property
    def volume(self) -> Volume:
        """The last snapshot that was committed. It lacks the edits that have not been rebuilt."""
        return self._history.volume_at(self._history.committed)

    @property
    def counters(self) -> Counters:
        """The counters as they stand now."""
        with self._lock:
            dirty = len(self._history.dirty(self._history.now))
            return Counters(self._cache.hits, self._cache.misses, len(self._waiting), dirty)

    @property
    def dirty_boxes(self) -> Floats:
        """The low and high world corner of each chunk that is still to be rebuilt, shape (n, 2, 3)."""
        with self._lock:
            dirty = [index for index, _ in self._history.dirty(self._history.now)]
        return self._base.internal.grid.chunk_boxes()[dirty]

    def add_obstacle(self, source: SourceLike) -> int:
        """Blocks anything that `build` takes, and returns a handle for it.

        A terrain or a scan blocks only its own footprint, and does not move the bare ground that heights count from.
        """
        obstacle = Obstacle(self._base, source)
        with self._lock:
            handle = next(self._handles)
            self._obstacles[handle] = obstacle
            self._edit(None, obstacle)
        return handle

    def move_obstacle(self, handle: int, source: SourceLike) -> None:
        """Puts `source`, which is the obstacle in its new place or shape, in its stead in one step."""
        obstacle = Obstacle(self._base, source)
        with self._lock:
            self._edit(self._obstacle(handle), obstacle)
            self._obstacles[handle] = obstacle

    def remove_obstacle(self, handle: int) -> None:
        """Takes away what `add_obstacle` returned the handle for."""
        with self._lock:
            self._edit(self._obstacle(handle), None)
            del self._obstacles[handle]

    def clear(self, region: RegionLike) -> None:
        """Frees the voxels that are wholly inside the box, of the volume's own geometry and of obstacles so far.

        Near a face of the bounds that geometry reaches past, the tiers stay blocked, as that geometry is not stored.
        """
        clearing = Clearing(self._base, region)
        with self._lock:
            self._edit(None, clearing)

    def update(self, max_chunks: int | None = None) -> int:
        """Rebuilds dirty chunks, up to `max_chunks`, and returns how many are left. Edits are committed whole."""
        if max_chunks is None:
            self._history.volume_at(self._history.now)
        else:
            self._history.update(validate.count(max_chunks, "max_chunks", least=0))
        return self.counters.dirty_chunks

    def plan(self, start: Place, goal: Place | None, vehicle: Vehicle | None = None, **options: Any) -> Route:
        """Plans a route as `navkit.plan` does, through the cache."""
        request = frozen_request((start, goal, vehicle), options)
        with self._lock:
            revision = self._history.now
            route = self._cache.get((revision.number, request.key))
        if route is None:
            route = plan(self._history.volume_at(revision), *request.arguments, **request.options)
            self._keep(revision, request, route)
        return route

    def submit(self, start: Place, goal: Place | None, vehicle: Vehicle | None = None, **options: Any) -> Future[Route]:
        """Plans in the background, in the world as it is now. The future can be cancelled until it is done."""
        request = frozen_request((start, goal, vehicle), options)
        future: Future[Route] = Future()
        with self._lock:
            if self._is_closed:
                raise InputError("this Navigator is closed, and takes no more background requests")
            revision = self._history.now
            key = revision.number, request.key
            if (route := self._cache.get(key)) is not None:
                future.set_result(route)
            elif key in self._waiting:
                self._waiting[key].append(future)
            else:
                self._pool.submit(self._serve, revision, request)
                self._waiting[key] = [future]
        return future

    def is_valid(self, route: Route) -> bool:
        """Tells whether a route is proved to hold after all edits so far. It may no longer be the cheapest.

        A route that this navigator did not plan is always proved again. It is never valid with a tether, or with a
        take-off, a landing or a dive that was planned on other voxels.
        """
        if not isinstance(route, Route):
            raise InputError(f"is_valid needs a Route, not a {type(route).__name__}")
        crs = self._base.crs
        if crs is not None and route.crs is not None and route.crs is not crs and not is_same_map(route.crs, crs):
            raise InputError(f"the route is in {route.crs.name}, and the volume in {crs.name}")
        with self._lock:
            revision, proof = self._history.now, self._proofs.get(route)
        if not route.ok:
            return False
        if not (proof and proof.holds_at(revision)):
            rules = proof.rules if proof else (*route.fences, *route.internal.limits)
            if not is_proved(self._history.volume_at(revision), route, rules):
                return False
            if proof:
                with self._lock:
                    self._proofs[route] = proof._replace(number=revision.number)
        # A mission strays from its route, and returns home, so `export` must prove it in the world as it now is.
        if route.internal.basis:
            route.internal.basis.volume = partial(self._history.volume_at, revision)
        return True

    def close(self) -> None:
        """Cancels the background requests. All else stays usable."""
        with self._lock:
            self._is_closed = True
            futures = [future for waiting in self._waiting.values() for future in waiting]
        for future in futures:
            future.cancel()
        self._pool.shutdown(wait=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Navigator({self.volume!r}, obstacles={len(self._obstacles)}, {self.counters})"

    def _obstacle(self, handle: int) -> Obstacle:
        if isinstance(handle, bool) or not isinstance(handle, numbers.Integral) or handle not in self._obstacles:
            raise InputError(f"there is no obstacle with the handle {handle!r}: it was removed, or never added")
        return self._obstacles[handle]

    def _edit(self, removed: Obstacle | None, added: Obstacle | Clearing | None) -> None:
        """Records an edit and empties the cache.

        Any edit may change what a search finds, even far from its route, so no cached one outlives it.
        """
        self._history.edit(removed, added)
        self._cache.clear()

    def _keep(self, revision: Revision, request: FrozenRequest, route: Route) -> None:
        rules = checked_rules(request.options.get("rules", ()))
        proof = proof_of(route, self._base, revision.number, rules) if route.ok else None
        with self._lock:
            if proof:
                self._proofs[route] = proof
            if revision is self._history.now:
                self._cache.put((revision.number, request.key), route)

    def _serve(self, revision: Revision, request: FrozenRequest) -> None:
        key = revision.number, request.key
        search: Search | None = None
        outcome: Route | Exception | None = None
        while (futures := self._released(key, outcome is not None)) is None:
            try:
                search = search or Search(self._history.volume_at(revision), *request.arguments, **request.options)
                if (outcome := search.step(seconds=_SLICE)) is not None:
                    self._keep(revision, request, outcome)
            except Exception as error:  # noqa: BLE001 - the futures raise it
                outcome = error
        for future in futures:
            if not future.set_running_or_notify_cancel():
                continue
            if isinstance(outcome, Route):
                future.set_result(outcome)
            else:
                future.set_exception(outcome)

    def _released(self, key: Hashable, is_done: bool) -> list[Future[Route]] | None:
        """Returns the futures of a search, once it is done or none of them wants it."""
        with self._lock:
            is_wanted = not all(future.cancelled() for future in self._waiting[key])
            return None if is_wanted and not is_done else self._waiting.pop(key)
