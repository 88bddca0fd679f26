from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from navkit._core.shell import ClimbSpace

def place_on_shell(space: ClimbSpace, point: Sequence[float], reach: float) -> tuple[float, float, float] | None: ...
def gap_at(space: ClimbSpace, point: Sequence[float]) -> float: ...
def write_normals(space: ClimbSpace, points: NDArray[np.float64], normals: NDArray[np.float64]) -> None: ...
