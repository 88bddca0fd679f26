"""What vehicles can do."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass

from navkit import _checks
from navkit.errors import InputError

LIMIT_RANGE = (1e-6, 1e9)


@dataclass(frozen=True)
class Hover:
    """A vehicle that can stop, and move in any direction. Its limits hold at every instant, as vector norms.

    Attributes:
        radius: Of a ball that holds it, in metres.
        max_speed: Metres a second.
        max_accel: Metres a second squared, without gravity.
        max_jerk: Metres a second cubed.
        max_climb: Upward speed, in metres a second. `None` leaves it to `max_speed`.
        max_descent: Downward speed, likewise.
        max_yaw_rate_deg: Degrees a second.
        endurance: Seconds of flight. A route that takes longer, less the reserve, is `INFEASIBLE`.
        reserve: The share of the endurance that is kept back.
    """

    radius: float = 0.5
    max_speed: float = 10
    max_accel: float = 4
    max_jerk: float = 10
    max_climb: float | None = None
    max_descent: float | None = None
    _: KW_ONLY
    max_yaw_rate_deg: float = 90
    endurance: float | None = None
    reserve: float = 0.2

    def __post_init__(self) -> None:
        object.__setattr__(self, "radius", _checks.not_negative(self.radius, "radius"))
        rates = [name for name in ("max_climb", "max_descent") if getattr(self, name) is not None]
        for name in ("max_speed", "max_accel", "max_jerk", "max_yaw_rate_deg", *rates):
            object.__setattr__(self, name, _checked_limit(getattr(self, name), name))
        if self.endurance is not None:
            object.__setattr__(self, "endurance", _checks.positive(self.endurance, "endurance", infinite=True))
        object.__setattr__(self, "reserve", _checks.not_negative(self.reserve, "reserve"))
        if self.reserve >= 1:
            raise InputError(f"reserve is a share of the endurance, so it must be below 1, not {self.reserve:g}")

    @property
    def usable_seconds(self) -> float:
        """The endurance less the reserve."""
        return math.inf if self.endurance is None else self.endurance * (1 - self.reserve)


def _checked_limit(value: object, name: str) -> float:
    limit = _checks.positive(value, name)
    if not LIMIT_RANGE[0] <= limit <= LIMIT_RANGE[1]:
        raise InputError(f"{name} must be between {LIMIT_RANGE[0]:g} and {LIMIT_RANGE[1]:g}, not {limit:g}")
    return limit
