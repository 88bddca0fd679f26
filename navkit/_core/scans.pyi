import numpy as np
from numpy.typing import NDArray

from navkit._core.bitgrid import BitGrid

def block_cells(grid: BitGrid, cells: NDArray[np.int32], side: int, squash: bool) -> None: ...
def block_tops(grid: BitGrid, tops: NDArray[np.int32]) -> None: ...
