"""The tiles of derived tiers, which a volume shares with its snapshots, within a bound on their bytes."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Hashable
from typing import NamedTuple

from navkit._core.octree.octree import Octree
from navkit._core.octree.portal_graph import PortalGraph
from navkit.volume.storage.paging import PageCache

MAX_BYTES = 256_000_000  # of a volume that has no `max_bytes` of its own
_OVERHEAD = 1000  # bytes of a tile's key and objects


class Tile(NamedTuple):
    octree: Octree
    graph: PortalGraph | None
    is_shared: bool = False  # with other tiles, so that its bytes count once

    @property
    def nbytes(self) -> int:
        if self.is_shared:
            return _OVERHEAD
        return self.octree.nbytes + (self.graph.nbytes if self.graph else 0) + _OVERHEAD


class TileCache:
    """Keeps tiles among the pages of a volume that has `max_bytes`, and otherwise by itself.

    There, tiers point straight into their tiles, so none can be dropped alone. Past the bound all are dropped, and a
    new generation begins: whoever keeps a derived tier for a later request keeps it under that number.
    """

    def __init__(self, page_cache: PageCache | None) -> None:
        self._pages = page_cache if page_cache and page_cache.max_bytes < math.inf else None
        self.is_paged, self.generation, self.nbytes = self._pages is not None, 0, 0
        self._tiles: dict[Hashable, Tile] = {}
        self.failures: dict[int, BaseException | None] = {}  # by the thread that has yet to hear of it

    def get(self, key: Hashable, derive: Callable[[], Tile]) -> Tile:
        if self._pages:
            return self._pages.cached(key, derive)
        if (tile := self._tiles.get(key)) is None:
            tile = self._tiles.setdefault(key, derive())
            self.nbytes += tile.nbytes
            if self.nbytes > MAX_BYTES:
                self._clear()
        return tile

    def report(self, failure: BaseException | None) -> None:
        """Notes that this thread took a tile for blocked, as it could not be derived. Its tier is not used again."""
        self.failures[threading.get_ident()] = failure
        self._clear()

    def raise_if_failed(self) -> None:
        if failure := self.failures.pop(threading.get_ident(), None):
            raise failure.with_traceback(None)

    def _clear(self) -> None:
        self._tiles, self.nbytes, self.generation = {}, 0, self.generation + 1
