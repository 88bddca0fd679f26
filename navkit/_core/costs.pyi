from collections.abc import Sequence
from typing import Any

from typing_extensions import disjoint_base

@disjoint_base
class Costs:
    def __new__(
        cls, zones: Sequence[Any], fields: Sequence[Any], masks: Sequence[Any], floor: Any, flow: Any = None
    ) -> Costs: ...
