from collections.abc import Iterable
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

@final
class Surfaces:
    def __new__(cls, grids: Iterable[Any]) -> Surfaces: ...
    def lowest_at(self, points: NDArray[np.float64], heights: NDArray[np.float64]) -> None: ...
    def lowest_in_squares(self, west: float, south: float, side: float, heights: NDArray[np.float64]) -> None: ...
