"""The surface that is to be inspected, as even samples of its exposed sides."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from navkit._core.sight.sight import Sight
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import Mesh, Points
from navkit.readers import SourceLike, as_sources
from navkit.surveying.result import Missed
from navkit.volume import Volume
from navkit.volume.visibility import sight_of


@dataclass(frozen=True, eq=False, repr=False)
class Target:
    """Samples of the exposed surface, and of nothing else. `len` counts them.

    Attributes:
        points: In world coordinates, shape (n, 3).
        normals: Unit vectors, shape (n, 3).
        is_oriented: Whether each is seen only from where its normal points. A cloud's are seen from either side.
        areas: The square metres that each stands for.
        uncounted: What is "buried" or "sealed in", with its share of all sides.
        sight: What hides them.
        for_measuring: Gives other, denser samples of the same surface, which a plan was not fitted to.
    """

    points: Floats
    normals: Floats
    is_oriented: NDArray[np.bool_]
    areas: Floats
    uncounted: tuple[Missed, ...]
    sight: Sight
    for_measuring: Callable[[], Target]

    def __len__(self) -> int:
        return len(self.points)


def target_of(volume: Volume, target: SourceLike, max_range: float, places: Floats | None = None) -> Target:
    """Samples a target for planning. `places` are where the vehicle is, shape (n, 3): by default the open air."""
    import trimesh
    from scipy.spatial import KDTree

    def sampled(count: int) -> Target:
        if isinstance(source, Points):
            chosen = np.random.default_rng(count).permutation(len(source.xyz))[:count]
            points = source.xyz[chosen]
            near = source.xyz[KDTree(source.xyz).query(points, k=12)[1]]
            near = near - near.mean(axis=1, keepdims=True)
            normals, area = np.linalg.eigh(np.einsum("nki,nkj->nij", near, near))[1][:, :, 0].copy(), 1.0
        elif isinstance(source, Mesh):
            mesh = trimesh.Trimesh(source.vertices, source.faces, process=False)
            points, faces = trimesh.sample.sample_surface(mesh, count, seed=count)[:2]
            points, normals = np.vstack([points] * 2), np.vstack([mesh.face_normals[faces], -mesh.face_normals[faces]])
            is_open = volume.is_free(points + 2 * volume.voxel_size * normals, 0)
            points, normals, area = points[is_open], normals[is_open], mesh.area / count
        else:
            raise InputError("target must be a mesh or a cloud")
        is_oriented, areas = np.full(len(points), isinstance(source, Mesh)), np.full(len(points), area)
        return Target(points, normals, is_oriented, areas, (), sight_of(volume.internal), lambda: sampled(40_000))

    (source,) = as_sources(target)
    return sampled(6_000)
