from collections.abc import Sequence
from enum import IntEnum
from typing import final

from navkit._core.space import Tier

class Footing(IntEnum):
    UNTESTED = 0
    FIRM = 1
    NO_FLOOR = 2
    STEEP = 3
    LOW = 4
    EDGE = 5
    RULED_OUT = 6

@final
class Floors:
    def __new__(
        cls, occupancy: Tier, keep_out: Tier | None, keep_in: Tier | None, gait: dict[str, float]
    ) -> Floors: ...
    def footing(self, point: Sequence[float]) -> tuple[int, float]: ...
    def nearest(self, point: Sequence[float], reach: float) -> tuple[float, float, float] | None: ...
