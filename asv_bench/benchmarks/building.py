"""Building a volume: each stage, the whole, and beside Open3D and edt."""

from __future__ import annotations

from importlib.util import find_spec
from typing import ClassVar

import numpy as np

from navkit._core.common.signals import CancelFlag
from navkit._core.graph.graph import build_portal_graph
from navkit._core.octree.bitgrid import BitGrid
from navkit._core.octree.octree import Octree
from navkit._core.voxelize.voxelize import block_triangles, dilated

from .adapters import grids
from .common import CITIES, SMALL, build, median_ratio, needs_peer, scene, seconds, unit

STEPS = {
    "voxelizing": {"radius_tiers": 0, "hierarchy": False},
    "and dilation": {"hierarchy": False},
    "and links": {},
}


class Stages:
    """On the first chunk of `city()`."""

    corner, size, level = (0, 0, 0), (256, 256, 256), 8

    def setup(self) -> None:
        self.vertices, self.faces = scene("city").vertices / 0.5, scene("city").faces
        self.voxels = self.voxelize()
        self.tier = dilated(self.voxels, 1, CancelFlag())

    def voxelize(self) -> BitGrid:
        voxels = BitGrid((-2, -2, -2), (258, 258, 258))
        chosen = np.arange(len(self.faces), dtype=np.int32)
        block_triangles(voxels, self.vertices, self.faces, chosen, 2.0**-20, None, CancelFlag())
        return voxels

    def time_voxelize(self) -> None:
        self.voxelize()

    def time_dilate(self) -> None:
        dilated(self.voxels, 1, CancelFlag())

    def time_octree(self) -> None:
        Octree(self.tier, self.corner, self.size, self.level)

    def time_links(self) -> None:
        build_portal_graph(self.tier, self.corner, self.size, self.level)


class Steps:
    """Whole builds that stop after each step."""

    params: ClassVar = [CITIES, list(STEPS)]
    param_names: ClassVar = ["scene", "step"]

    def setup(self, name: str, step: str) -> None:
        scene(name)

    def time_build(self, name: str, step: str) -> None:
        build(name, **STEPS[step])

    def peakmem_build(self, name: str, step: str) -> None:
        build(name, **STEPS[step])


class Whole:
    params: ClassVar = ["city", "maze", "hills"]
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
        return median_ratio(
            lambda: seconds(lambda: build(name)), lambda: seconds(lambda: build(name, hierarchy=False)), 15
        )


class BesideOpen3D:
    params: ClassVar = ["city", "hills"]
    param_names: ClassVar = ["scene"]

    def setup(self, name: str) -> None:
        needs_peer("open3d")
        scene(name)

    @unit("times faster")
    def track_whole_build_against_its_voxelization(self, name: str) -> float:
        return median_ratio(lambda: grids.open3d_voxels(scene(name))[0], lambda: seconds(lambda: build(name)), 3)


def tier_seconds(name: str, voxels: int) -> float:
    """What a further tier adds to a build, its links included."""

    def extra() -> float:
        with_it = seconds(lambda: build(name, radius_tiers=(0, voxels / 2)))
        return with_it - seconds(lambda: build(name, radius_tiers=0))

    return float(np.median([extra() for _ in range(1 if SMALL else 3)]))


class BesideEdt:
    params: ClassVar = [1, 2, 4, 8]
    param_names: ClassVar = ["voxels of radius"]

    def setup_cache(self) -> dict[int, float]:
        """edt's time does not depend on the radius, so one transform a round serves all tiers."""
        if not find_spec("edt"):
            return {}
        blocked, rounds = build("city").to_array(), []
        for _ in range(1 if SMALL else 3):
            peer = grids.edt_dilation(blocked, 1)[0]
            rounds.append([peer / tier_seconds("city", voxels) for voxels in self.params])
        return dict(zip(self.params, np.median(rounds, axis=0).tolist(), strict=True))

    def setup(self, ratios: dict[int, float], voxels: int) -> None:
        needs_peer("edt")

    @unit("times faster")
    def track_further_tier(self, ratios: dict[int, float], voxels: int) -> float:
        return ratios[voxels]
