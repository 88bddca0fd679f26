from typing import final

import numpy as np
from numpy.typing import NDArray

from navkit._core.octree.tier import Tier
from navkit._core.sight.sight import Samples
from navkit._utils.validate import Floats, Ints, Triple

@final
class Track:
    def __new__(
        cls,
        samples: Samples,
        tier: Tier,
        points: Floats,
        is_anchored: bool,
        weights: Floats,
        sines: tuple[float, float],
        corner_cost: float,
    ) -> Track: ...
    def shorten(self, price: float, most: float) -> float: ...
    def points(self) -> list[Triple]: ...

@final
class Aimer:
    def __new__(
        cls,
        eyes: Floats,
        offsets: Ints,
        indices: NDArray[np.int32],
        points: Floats,
        weights: Floats,
        columns: int,
        pitches: Floats,
        reaches: NDArray[np.int32],
        across: float,
        along: float,
    ) -> Aimer: ...
    @property
    def framed(self) -> float: ...
    def improve(self, run: int, shift: int, urges: bool) -> None: ...
    def finish(self, goal: float, times: Floats, aims: Floats, is_framed: NDArray[np.bool_]) -> list[int]: ...
