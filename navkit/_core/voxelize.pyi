from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from navkit._core.bitgrid import BitGrid, CancelFlag

def block_triangles(
    grid: BitGrid,
    vertices: NDArray[np.float64],
    faces: NDArray[np.int64],
    chosen: NDArray[np.int32],
    slack: float,
    ceiling: int | None,
    cancel: CancelFlag,
) -> None: ...

@final
class Bins:
    def __new__(cls, chunks: Sequence[int], level: int, halo: int) -> Bins: ...
    def rows(self, chunk: int) -> NDArray[np.int32]: ...
    def used(self) -> list[int]: ...
    def add_triangles(
        self, vertices: NDArray[np.float64], faces: NDArray[np.int64], below: bool, cancel: CancelFlag
    ) -> None: ...
    def add_boxes(self, boxes: NDArray[np.int32], cancel: CancelFlag) -> None: ...
    def add_points(
        self,
        points: NDArray[np.float64],
        anchor: Sequence[float],
        voxel_size: float,
        slack: float,
        below: bool,
        cancel: CancelFlag,
    ) -> None: ...
