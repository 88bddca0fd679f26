from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from navkit._core.octree.tier import Tier

@disjoint_base
class Costs:
    def __new__(
        cls, zones: Sequence[Any], fields: Sequence[Any], masks: Sequence[Any], floor: Any, flow: Any = None
    ) -> Costs: ...

def path_cost(costs: Costs, tier: Tier, points: NDArray[np.float64]) -> float: ...
