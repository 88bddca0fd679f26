from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from navkit._core.space import Tier

def points_free(tier: Tier, points: NDArray[np.float64], free: NDArray[np.bool_]) -> None: ...
def segments_free(
    tier: Tier, spare: float, a: NDArray[np.float64], b: NDArray[np.float64], free: NDArray[np.bool_]
) -> None: ...
def cast_rays(
    tier: Tier,
    limit: float,
    origins: NDArray[np.float64],
    directions: NDArray[np.float64],
    lengths: NDArray[np.float64],
) -> None: ...
def nearest_free(tier: Tier, limit: float, points: NDArray[np.float64], nearest: NDArray[np.float64]) -> None: ...
def clearances(tier: Tier, limit: float, points: NDArray[np.float64], distances: NDArray[np.float64]) -> None: ...
def surfaces_below(tier: Tier, point: Sequence[float]) -> tuple[float, float, float]: ...
