from collections.abc import Iterable
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats

def grid_points(
    points: Floats,
    chosen: NDArray[np.uint8] | None,
    origin: Floats,
    size: float,
    low: Floats,
    high: Floats,
    counts: NDArray[np.int32] | None,
) -> None: ...
def count_eighths(
    points: Floats, origin: Floats, size: float, low: Floats, high: Floats, counts: NDArray[np.int32]
) -> None: ...
def plan_moments(
    vertices: Floats, faces: NDArray[np.int64], origin: Floats
) -> tuple[float, tuple[float, float], tuple[float, float]]: ...
def grid_triangles(
    vertices: Floats,
    faces: NDArray[np.int64],
    chosen: NDArray[np.int32] | None,
    origin: Floats,
    size: float,
    low: Floats,
    high: Floats,
    edges_for: Floats | None = None,
) -> None: ...
def closed(grid: Floats, bridged: float) -> Floats: ...
def interpolated(grid: Floats) -> Floats: ...

@final
class Surfaces:
    def __new__(cls, grids: Iterable[Any]) -> Surfaces: ...
    def lowest_at(self, points: Floats, heights: Floats) -> None: ...
    def lowest_in_squares(self, west: float, south: float, side: float, heights: Floats) -> None: ...
