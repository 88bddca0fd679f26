import numpy as np
from numpy.typing import NDArray

def fly_copter(
    table: NDArray[np.float64], settings: dict[str, float], wind: tuple[float, float, float], most_seconds: float
) -> bytearray: ...
