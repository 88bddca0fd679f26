"""Building a volume: each stage, the whole, and beside Open3D."""

from __future__ import annotations

from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from typing import ClassVar

import numpy as np

from navkit._core.bitgrid import BitGrid, Stop
from navkit._core.dilate import dilated
from navkit._core.linking import links_of
from navkit._core.octree import Octree
from navkit._core.voxelize import block_triangles

from .common import build, median_ratio, scene, seconds, skip_unless, unit


class Stages:
    """On the first chunk of `city()`."""

    corner, size, level = (0, 0, 0), (256, 256, 256), 8

    def setup(self) -> None:
        self.vertices, self.faces = scene("city").vertices / 0.5, scene("city").faces
        self.voxels = self.voxelize()
        self.tier = dilated(self.voxels, 1, Stop())

    def voxelize(self) -> BitGrid:
        voxels = BitGrid((-2, -2, -2), (258, 258, 258))
        chosen = np.arange(len(self.faces), dtype=np.int32)
        block_triangles(voxels, self.vertices, self.faces, chosen, 2.0**-20, None, Stop())
        return voxels

    def time_voxelize(self) -> None:
        self.voxelize()

    def time_dilate(self) -> None:
        dilated(self.voxels, 1, Stop())

    def time_octree(self) -> None:
        Octree(self.tier, self.corner, self.size, self.level)

    def time_links(self) -> None:
        links_of(self.tier, self.corner, self.size, self.level)


class Whole:
    params: ClassVar = ["city", "maze"]
    param_names: ClassVar = ["scene"]

    def setup(self, name: str) -> None:
        scene(name)

    def time_build(self, name: str) -> None:
        build(name)

    def peakmem_build(self, name: str) -> None:
        build(name)

    @unit("bytes")
    def track_nbytes(self, name: str) -> int:
        return build(name).nbytes

    @unit("times the build without")
    def track_with_links(self, name: str) -> float:
        return median_ratio(lambda: seconds(lambda: build(name)), lambda: seconds(lambda: build(name, links=False)), 15)


def open3d_seconds() -> float:
    import open3d

    city = scene("city")
    vertices, faces = open3d.utility.Vector3dVector(city.vertices), open3d.utility.Vector3iVector(city.faces)
    mesh, kept = open3d.geometry.TriangleMesh(vertices, faces), []
    return seconds(lambda: kept.append(open3d.geometry.VoxelGrid.create_from_triangle_mesh(mesh, 0.5)))


class BesideOpen3D:
    def setup(self) -> None:
        skip_unless(find_spec("open3d"), "needs navkit[peers]")
        scene("city")

    @unit("times faster")
    def track_whole_build_against_its_voxelization(self) -> float:
        """Open3D gets a process of its own: tidying up its millions of freed cells would fall to whatever runs next."""
        with ProcessPoolExecutor(1) as peer:
            return median_ratio(lambda: peer.submit(open3d_seconds).result(), lambda: seconds(lambda: build("city")))
