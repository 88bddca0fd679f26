from collections.abc import Sequence

from typing_extensions import disjoint_base

from navkit._core.octree.octree import Octree
from navkit._core.octree.paging import Page

@disjoint_base
class Tier:
    def __new__(
        cls,
        octrees: Sequence[Octree | Page],
        low: Sequence[float],
        high: Sequence[float],
        voxel_size: float,
        size: Sequence[int],
        chunk_level: int,
    ) -> Tier: ...
    @property
    def octrees(self) -> tuple[Octree | Page, ...]: ...
    @property
    def nbytes(self) -> int: ...
