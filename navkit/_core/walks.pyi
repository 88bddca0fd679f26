from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from navkit._core.costs import Costs
from navkit._core.floors import Floors

@final
class WalkSearch:
    def __new__(
        cls,
        floors: Floors,
        costs: Costs | None,
        start: Sequence[float],
        goal: Sequence[float],
        heuristic_scale: float,
        max_expansions: int,
    ) -> WalkSearch: ...
    @property
    def expansions(self) -> int: ...
    def advance(self, budget: int) -> int: ...
    def path(self) -> NDArray[np.float64]: ...
