"""Fast, provably clear 3D routes through meshes and voxel maps. Metres, seconds, Z up."""

from navkit import scenes
from navkit.errors import FileError, InputError, NavkitError
from navkit.geometry import Box, Cylinder, Mesh, Prism, Sphere, Voxels
from navkit.planning import Leg, LegKind, Route, Search, Stats, Status, estimate_cost, plan
from navkit.readers import read
from navkit.volume import Hierarchy, Volume, build
from navkit.writers import export

__all__ = [
    "Box",
    "Cylinder",
    "FileError",
    "Hierarchy",
    "InputError",
    "Leg",
    "LegKind",
    "Mesh",
    "NavkitError",
    "Prism",
    "Route",
    "Search",
    "Sphere",
    "Stats",
    "Status",
    "Volume",
    "Voxels",
    "build",
    "estimate_cost",
    "export",
    "plan",
    "read",
    "scenes",
]
