"""What vehicles can do."""

from __future__ import annotations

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
    """

    radius: float = 0.5
    max_speed: float = 10
    max_accel: float = 4
    max_jerk: float = 10
    max_climb: float | None = None
    max_descent: float | None = None
    _: KW_ONLY
    max_yaw_rate_deg: float = 90

    def __post_init__(self) -> None:
        object.__setattr__(self, "radius", _checks.not_negative(self.radius, "radius"))
        rates = [name for name in ("max_climb", "max_descent") if getattr(self, name) is not None]
        for name in ("max_speed", "max_accel", "max_jerk", "max_yaw_rate_deg", *rates):
            object.__setattr__(self, name, _checked_limit(getattr(self, name), name))


def _checked_limit(value: object, name: str) -> float:
    limit = _checks.positive(value, name)
    if not LIMIT_RANGE[0] <= limit <= LIMIT_RANGE[1]:
        raise InputError(f"{name} must be between {LIMIT_RANGE[0]:g} and {LIMIT_RANGE[1]:g}, not {limit:g}")
    return limit
