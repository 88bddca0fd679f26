from collections.abc import Sequence
from typing import final

from navkit._utils.validate import Floats
from navkit._core.costs import Costs
from navkit._core.shell import Cling

@final
class ClimbSearch:
    def __new__(
        cls,
        cling: Cling,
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
