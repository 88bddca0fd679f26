from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from navkit._core.costs import Costs
from navkit._core.shell import ClimbSpace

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
