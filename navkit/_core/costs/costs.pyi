from collections.abc import Sequence
from typing import Any

from typing_extensions import disjoint_base

from navkit._core.octree.tier import Tier
from navkit._utils.validate import Floats

@disjoint_base
class Costs:
    def __new__(
        cls, zones: Sequence[Any], fields: Sequence[Any], masks: Sequence[Any], floor: Any, flow: Any = None
    ) -> Costs: ...

def path_cost(costs: Costs, tier: Tier, points: Floats, depart: float = 0.0) -> float: ...
def path_arrival(costs: Costs, tier: Tier, points: Floats, depart: float) -> float: ...
def sample_flow(
    values: Floats, steps: Floats, first: Floats, size: Floats, points: Floats, times: Floats
) -> Floats: ...
