from collections.abc import Iterable
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

def grid_points(
    points: _Floats,
    chosen: NDArray[np.uint8] | None,
    origin: _Floats,
    size: float,
    low: _Floats,
    high: _Floats,
    counts: NDArray[np.int32] | None,
) -> None: ...
def count_eighths(
    points: _Floats, origin: _Floats, size: float, low: _Floats, high: _Floats, counts: NDArray[np.int32]
) -> None: ...
def plan_moments(
    vertices: _Floats, faces: NDArray[np.int64], origin: _Floats
) -> tuple[float, tuple[float, float], tuple[float, float]]: ...
def grid_triangles(
    vertices: _Floats,
    faces: NDArray[np.int64],
    chosen: NDArray[np.int32] | None,
    origin: _Floats,
    size: float,
    low: _Floats,
    high: _Floats,
    edges_for: _Floats | None = None,
) -> None: ...
def closed(grid: NDArray[np.float64], bridged: float) -> NDArray[np.float64]: ...
def interpolated(grid: NDArray[np.float64]) -> NDArray[np.float64]: ...

@final
class Surfaces:
    def __new__(cls, grids: Iterable[Any]) -> Surfaces: ...
    def lowest_at(self, points: NDArray[np.float64], heights: NDArray[np.float64]) -> None: ...
    def lowest_in_squares(self, west: float, south: float, side: float, heights: NDArray[np.float64]) -> None: ...
