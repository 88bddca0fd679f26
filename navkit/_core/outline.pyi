from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from navkit._core.space import Tier

@final
class Outliner:
    def __new__(
        cls, tier: Tier, points: NDArray[np.float64], stops: Sequence[int], contacts: Sequence[int], margin: float
    ) -> Outliner: ...
    def widen(self) -> bool: ...
    def survey(self, with_reaches: bool, lift: int) -> tuple[NDArray[np.float64], list[int], bool]: ...

def surfaces_below(tier: Tier, point: Sequence[float]) -> tuple[float, float, float]: ...
