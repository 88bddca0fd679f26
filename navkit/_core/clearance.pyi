import numpy as np
from numpy.typing import NDArray

from navkit._core.space import Tier

def first_fault(tier: Tier, controls: NDArray[np.float64]) -> tuple[int, float] | None: ...
