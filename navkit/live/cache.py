"""Routes that were found lately."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Hashable
from time import monotonic

from navkit.planning import Route


class Cache:
    """When it is full, the route that was used longest ago goes. Its owner locks it."""

    def __init__(self, capacity: int, ttl: float) -> None:
        self._capacity, self._ttl = capacity, ttl
        self._entries: OrderedDict[Hashable, tuple[Route, float]] = OrderedDict()
        self.hits = self.misses = 0

    def get(self, key: Hashable) -> Route | None:
        entry = self._entries.pop(key, None)
        if entry is None or monotonic() >= entry[1]:
            self.misses += 1
            return None
        self._entries[key] = entry
        self.hits += 1
        return entry[0]

    def put(self, key: Hashable, route: Route) -> None:
        self._entries[key] = route, monotonic() + self._ttl
        if len(self._entries) > self._capacity:
            self._entries.popitem(last=False)

    def clear(self) -> None:
        self._entries.clear()
