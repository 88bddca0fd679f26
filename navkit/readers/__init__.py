"""Turns files into sources, fences, missions and waypoints. `formats` lists the readers.

Geometry that cannot be read is an error, and is never dropped.
"""

from navkit.readers.api import read, read_fences, read_mission, read_waypoints
from navkit.readers.sources import SourceLike, as_sources

__all__ = ["SourceLike", "as_sources", "read", "read_fences", "read_mission", "read_waypoints"]
