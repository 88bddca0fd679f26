from collections.abc import Sequence
from enum import IntEnum
from typing import final

from navkit._core.costs.costs import Costs
from navkit._core.octree.tier import Tier
from navkit._core.terrain.terrain import Surfaces
from navkit._utils.validate import Floats

def lowest_floors(tier: Tier, points: Floats, heights: Floats) -> None: ...

class FloorStatus(IntEnum):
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
        cls,
        occupancy: Tier,
        keep_out: Tier | None,
        keep_in: Tier | None,
        gait: dict[str, float],
        terrain: Surfaces | None = None,
        objects: Tier | None = None,
        keeps_to_terrain: bool = False,
    ) -> Floors: ...
    def status(self, point: Sequence[float]) -> tuple[int, float]: ...
    def nearest(self, point: Sequence[float], reach: float) -> tuple[float, float, float] | None: ...

@final
class WalkSearch:
    def __new__(
        cls,
        floors: Floors,
        costs: Costs | None,
        start: Sequence[float],
        goal: Sequence[float],
        heuristic_scale: float,
        max_expansions: int,
    ) -> WalkSearch: ...
    @property
    def expansions(self) -> int: ...
    def advance(self, budget: int) -> int: ...
    def path(self) -> Floats: ...
