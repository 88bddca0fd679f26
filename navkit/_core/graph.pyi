from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from navkit._core.links import PortalGraph
from navkit._core.paging import Page
from navkit._core.space import Tier

@disjoint_base
class Graph:
    def __new__(cls, tier: Tier, graphs: Sequence[PortalGraph | Page]) -> Graph: ...
    @property
    def tier(self) -> Tier: ...
    @property
    def portal_graphs(self) -> tuple[PortalGraph | Page, ...]: ...
    @property
    def nbytes(self) -> int: ...
    def find_components(self, points: NDArray[np.float64], components: NDArray[np.int32]) -> None: ...
