from collections.abc import Sequence

from typing_extensions import disjoint_base

from navkit._core.octree.octree import Octree
from navkit._core.octree.paging import Page, Pager, PageTable

@disjoint_base
class Tier:
    def __new__(
        cls,
        octrees: Sequence[Octree | Page] | Pager,
        low: Sequence[float],
        high: Sequence[float],
        voxel_size: float,
        size: Sequence[int],
        chunk_level: int,
        brick_level: int = 0,
    ) -> Tier: ...
    @property
    def page_table(self) -> PageTable | None: ...
    @property
    def octrees(self) -> tuple[Octree | Page, ...]: ...
    @property
    def nbytes(self) -> int: ...
