from collections.abc import Sequence
from typing import final

from navkit._core.space import Tier

TOLERANCE: float

@final
class ClimbSpace:
    def __new__(
        cls, solid: Tier, rules: Tier | None, radius: float, low: Sequence[float], high: Sequence[float]
    ) -> ClimbSpace: ...
