import numpy as np
from numpy.typing import NDArray

from navkit._core.costs import Costs
from navkit._core.space import Tier

def path_cost(costs: Costs, tier: Tier, points: NDArray[np.float64]) -> float: ...
