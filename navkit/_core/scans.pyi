from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from navkit._core.bitgrid import BitGrid, Stop

def block_points(
    grid: BitGrid,
    points: NDArray[np.float64],
    chosen: NDArray[np.int32],
    anchor: Sequence[float],
    voxel_size: float,
    slack: float,
    squash: bool,
    stop: Stop,
) -> None: ...
def block_tops(grid: BitGrid, tops: NDArray[np.int32]) -> None: ...
