from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from navkit._core.octree.bitgrid import BitGrid
from navkit._core.octree.paging import Page
from navkit._core.octree.portal_graph import PortalGraph
from navkit._core.octree.tier import Tier
from navkit._utils.validate import Floats

def build_portal_graph(
    grid: BitGrid, low: Sequence[int], volume_size: Sequence[int], level: int, brick_level: int = 0
) -> PortalGraph: ...

@disjoint_base
class Graph:
    def __new__(
        cls, tier: Tier, graphs: Sequence[PortalGraph | Page] | None, coarser: Graph | None = None
    ) -> Graph: ...
    @property
    def tier(self) -> Tier: ...
    @property
    def coarser(self) -> Graph | None: ...
    @property
    def portal_graphs(self) -> tuple[PortalGraph | Page, ...]: ...
    @property
    def nbytes(self) -> int: ...
    def find_components(self, points: Floats, components: NDArray[np.int32]) -> None: ...
    def find_joined(self, a: Floats, b: Floats, joined: NDArray[np.bool_]) -> None: ...

def graph_arrays(
    graph: Graph, chunks: Iterable[int]
) -> tuple[int, NDArray[np.int32], NDArray[np.int32], NDArray[np.int32], Floats]: ...
def sealed_boxes(graph: Graph, chunk: int) -> NDArray[np.int32]: ...
