from collections.abc import Sequence
from typing import final

from navkit._core.costs.costs import Costs
from navkit._core.octree.tier import Tier
from navkit._utils.validate import Floats

TOLERANCE: float

@final
class ClimbSpace:
    def __new__(
        cls, solid: Tier, rules: Tier | None, radius: float, low: Sequence[float], high: Sequence[float]
    ) -> ClimbSpace: ...

def place_on_shell(space: ClimbSpace, point: Sequence[float], reach: float) -> tuple[float, float, float] | None: ...
def gap_at(space: ClimbSpace, point: Sequence[float]) -> float: ...
def write_normals(space: ClimbSpace, points: Floats, normals: Floats) -> None: ...

@final
class ClimbSearch:
    def __new__(
        cls,
        space: ClimbSpace,
        costs: Costs | None,
        start: Sequence[float],
        goal: Sequence[float],
        heuristic_scale: float,
        max_expansions: int,
    ) -> ClimbSearch: ...
    @property
    def expansions(self) -> int: ...
    def advance(self, budget: int) -> int: ...
    def path(self) -> Floats: ...
