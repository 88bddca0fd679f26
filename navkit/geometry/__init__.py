"""What a volume is built from: meshes, voxel maps and shapes, all in metres with Z up."""

from navkit.geometry.mesh import Mesh
from navkit.geometry.places import Waypoint
from navkit.geometry.shapes import Box, Cylinder, Prism, Shape, Sphere
from navkit.geometry.voxels import Voxels

Source = Mesh | Voxels | Shape

__all__ = ["Box", "Cylinder", "Mesh", "Prism", "Shape", "Source", "Sphere", "Voxels", "Waypoint"]
