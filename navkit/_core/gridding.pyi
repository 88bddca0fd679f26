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
