from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

@disjoint_base
class Stop:
    def request(self) -> None: ...
    @property
    def is_requested(self) -> bool: ...

@disjoint_base
class BitGrid:
    def __new__(cls, low: Sequence[int], high: Sequence[int]) -> BitGrid: ...
    def block_boxes(self, boxes: NDArray[np.int32], chosen: NDArray[np.int32], stop: Stop) -> None: ...
    def block_below(self) -> None: ...
