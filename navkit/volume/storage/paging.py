"""Which pages of a volume's file are in memory."""

from __future__ import annotations

import math
import os
import threading
from collections import Counter, OrderedDict
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Protocol, TypeVar, cast

from navkit._core.octree.octree import Octree
from navkit._core.octree.paging import Page, Pager
from navkit._core.octree.portal_graph import PortalGraph
from navkit._utils.messages import Argument
from navkit.errors import InputError
from navkit.volume.building.chunks import blocked_octree
from navkit.volume.building.limits import format_bytes

lock = threading.Lock()  # of all page caches and their files; never held while a page is unpacked
if hasattr(os, "register_at_fork"):  # a child must not inherit it from a thread that it lacks
    os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)


class _Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


_Content = TypeVar("_Content", bound=_Sized)


class PageCache(Pager):
    """Holds up to `max_bytes` of pages, and drops those that were read longest ago. A subclass fetches them."""

    def __init__(self, chunk_level: int, max_bytes: float) -> None:
        super().__init__(blocked_octree(chunk_level), keeps_all=max_bytes == math.inf)
        self.max_bytes, self.nbytes = max_bytes, 0
        self._contents: OrderedDict[Hashable, _Sized] = OrderedDict()
        self._pins: Counter[Page] = Counter()

    def fetch(self, page: Page) -> Octree | PortalGraph:
        raise NotImplementedError

    def read(self, page: Page) -> Octree | PortalGraph:
        """Returns a page's content, and fetches it if it is not in memory."""
        return self.cached(page.number, lambda: self.fetch(page))

    def cached(self, key: Hashable, make: Callable[[], _Content]) -> _Content:
        """Returns what is in memory under a key, or else makes it. All of it counts toward `max_bytes`."""
        with lock:
            if key in self._contents:
                self._contents.move_to_end(key)
                return cast(_Content, self._contents[key])
        content = make()
        with lock:
            if key in self._contents:
                return cast(_Content, self._contents[key])
            self._contents[key] = content
            self.nbytes += content.nbytes
            if self.nbytes > self.max_bytes:
                self._make_room()
        return content

    def prefetch(self, pages: Iterable[Page]) -> None:
        """Reads as many of the pages as fit beside those that are pinned."""
        with lock:
            pinned = set(self._pins)
        room = self.max_bytes - _size_of(pinned)
        for page in pages:
            if page not in pinned:
                room -= page.nbytes
            if room >= 0:
                self.read(page)

    def pin(self, pages: Collection[Page]) -> None:
        """Keeps the pages from being dropped, until `unpin`."""
        with lock:
            if (needed := _size_of({*self._pins, *pages})) > self.max_bytes:
                limit = f"{Argument('max_bytes', is_noun=True)} is {format_bytes(self.max_bytes)}"
                raise InputError(f"the pinned regions would take {format_bytes(needed)}, and {limit}")
            self._pins.update(pages)

    def unpin(self, pages: Collection[Page]) -> None:
        with lock:
            self._pins -= Counter(pages)

    def _make_room(self) -> None:
        pinned = {page.number for page in self._pins}
        for number in [number for number in self._contents if number not in pinned]:
            self.nbytes -= self._contents.pop(number).nbytes
            if self.nbytes <= self.max_bytes:
                return


def _size_of(pages: Iterable[Page]) -> int:
    return sum(page.nbytes for page in pages)
