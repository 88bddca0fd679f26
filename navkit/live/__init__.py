"""Worlds that change: edits, a route cache and background requests."""

from navkit.live.navigator import Counters, Navigator

__all__ = ["Counters", "Navigator"]
