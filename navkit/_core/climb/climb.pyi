from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from navkit._core.costs.costs import Costs
from navkit._core.octree.tier import Tier

TOLERANCE: float

@final
class ClimbSpace:
    def __new__(
        cls, solid: Tier, rules: Tier | None, radius: float, low: Sequence[float], high: Sequence[float]
    ) -> ClimbSpace: ...

def place_on_shell(space: ClimbSpace, point: Sequence[float], reach: float) -> tuple[float, float, float] | None: ...
def gap_at(space: ClimbSpace, point: Sequence[float]) -> float: ...
def write_normals(space: ClimbSpace, points: NDArray[np.float64], normals: NDArray[np.float64]) -> None: ...

@final
class ClimbSearch:
    def __new__(
        cls,
        space: ClimbSpace,
        costs: Costs | None,
        start: Sequence[float],
        goal: Sequence[float],
        heuristic_scale: float,
        max_expansions: int,
    ) -> ClimbSearch: ...
    @property
    def expansions(self) -> int: ...
    def advance(self, budget: int) -> int: ...
    def path(self) -> NDArray[np.float64]: ...
