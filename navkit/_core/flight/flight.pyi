import enum
from collections.abc import Mapping, Sequence
from typing import Any

from typing_extensions import disjoint_base

from navkit._utils.validate import Floats

@disjoint_base
class Wind:
    def __init__(self, values: Floats, first: Floats, size: Floats, times: Floats) -> None: ...

def fly_copter(
    table: Floats, settings: dict[str, float], wind: Wind, strongest: float, most_seconds: float
) -> bytearray: ...

THINNING: int

class ItemKind(enum.IntEnum):
    TAKEOFF = 0
    WAYPOINT = 1
    LAND = 2
    LOITER_TURNS = 3
    LOITER_TIME = 4
    LOITER_TO_ALTITUDE = 5
    LOITER_FOREVER = 6
    RETURN = 7

def fly_plane(
    rows: Sequence[tuple[Any, ...]],
    start: Sequence[float],
    heading: Sequence[float],
    wind: Wind,
    tuning: Mapping[str, float],
    airframes: Sequence[Mapping[str, float]],
    errors: Mapping[str, float],
    seconds: float,
) -> Floats: ...
