"""Files, and whatever else users hand to `build`, as sources. Geometry that cannot be read is an error, never dropped.

The formats are parsed here because trimesh and pycollada skip parts that they do not know, split concave polygons as
if they were convex, or narrow coordinates to float32.
"""

from navkit.readers.api import read
from navkit.readers.fences.dispatch import read_fences
from navkit.readers.missions.dispatch import read_mission, read_waypoints
from navkit.readers.sources import SourceLike, as_sources

__all__ = ["SourceLike", "as_sources", "read", "read_fences", "read_mission", "read_waypoints"]
