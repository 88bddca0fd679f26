"""Planners are lent out and taken back, since allocating one would outlast a short search."""

from __future__ import annotations

from collections import deque

from navkit._core.search.search import Outcome, Planner

NO_LIMIT = 2**62
SLICE = 10_000  # expansions between looks at Ctrl-C
PENDING = int(Outcome.PENDING)

_MAX_KEPT_BYTES = 2**25
_idle: deque[Planner] = deque(maxlen=16)


def borrow() -> Planner:
    """Returns an idle planner, or a new one."""
    try:
        return _idle.pop()
    except IndexError:
        return Planner()


def give_back(planner: Planner) -> None:
    """Releases a planner's world, and keeps the planner unless it has grown large."""
    if planner.release() <= _MAX_KEPT_BYTES:
        _idle.append(planner)


def run(planner: Planner) -> int:
    """Searches to the end, and returns the `Outcome`."""
    while (outcome := planner.advance(SLICE)) == PENDING:
        pass
    return outcome
