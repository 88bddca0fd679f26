from collections.abc import Sequence
from typing import final

from navkit._core.graph import Graph
from navkit._core.space import Tier

@final
class FreePlaceSearch:
    def __new__(cls, tier: Tier, point: Sequence[float]) -> FreePlaceSearch: ...
    def in_sight(self, barriers: Sequence[Tier], limit: float, side: int) -> tuple[float, float, float]: ...
    def in_component(self, graph: Graph, component: int) -> tuple[float, float, float]: ...
