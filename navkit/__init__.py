"""Fast, provably clear 3D routes through meshes and voxel maps. Metres, seconds, Z up."""

from navkit import curves, scenes
from navkit.errors import FileError, InputError, MissingExtraError, NavkitError, NavkitWarning
from navkit.geometry import (
    Box,
    Cylinder,
    KeepIn,
    LatLon,
    Mesh,
    Mission,
    NoFly,
    Points,
    Prism,
    Sphere,
    Terrain,
    Voxels,
    Waypoint,
)
from navkit.motion import Hover, States, Trajectory
from navkit.planning import Check, Leg, LegKind, Route, Search, Stats, Status, check, estimate_cost, plan
from navkit.readers import read, read_fences, read_mission, read_waypoints
from navkit.volume import Hierarchy, Volume, build
from navkit.writers import export

__version__ = "0.1.0"

__all__ = [
    "Box",
    "Check",
    "Cylinder",
    "FileError",
    "Hierarchy",
    "Hover",
    "InputError",
    "KeepIn",
    "LatLon",
    "Leg",
    "LegKind",
    "Mesh",
    "MissingExtraError",
    "Mission",
    "NavkitError",
    "NavkitWarning",
    "NoFly",
    "Points",
    "Prism",
    "Route",
    "Search",
    "Sphere",
    "States",
    "Stats",
    "Status",
    "Terrain",
    "Trajectory",
    "Volume",
    "Voxels",
    "Waypoint",
    "build",
    "check",
    "curves",
    "estimate_cost",
    "export",
    "plan",
    "read",
    "read_fences",
    "read_mission",
    "read_waypoints",
    "scenes",
]
