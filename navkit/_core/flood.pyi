from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from navkit._core.costs import Costs
from navkit._core.space import Tier

@final
class FlowFieldSearch:
    def __new__(
        cls, tier: Tier, costs: Costs | None, goal: Sequence[float], span: float, finest: float
    ) -> FlowFieldSearch: ...
    def sample(
        self, points: NDArray[np.float64], wanted: NDArray[np.bool_], answers: NDArray[np.float64], budget: int
    ) -> int: ...
