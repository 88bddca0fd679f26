from collections.abc import Sequence

from typing_extensions import disjoint_base

from navkit._core.octree.bitgrid import BitGrid

@disjoint_base
class Octree:
    def __new__(
        cls,
        grid: BitGrid = ...,
        low: Sequence[int] = ...,
        size: Sequence[int] = ...,
        level: int = 0,
        brick_level: int = 0,
    ) -> Octree: ...
    @property
    def serial(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    def to_bytes(self) -> tuple[bytes, bytes, bytes]: ...
    def is_sound(self, level: int) -> bool: ...
    def __setstate__(self, state: tuple[bytes, ...]) -> None: ...
