import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats, Ints

def greedy_cover(
    starts: Ints,
    members: NDArray[np.int32],
    weights: Floats,
    share: float,
    needs: NDArray[np.int32] | None = None,
    costs: Floats | None = None,
) -> list[int]: ...
