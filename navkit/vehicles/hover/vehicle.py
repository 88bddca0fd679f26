"""A vehicle that can stop, and move in any direction."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

from navkit._utils.validate import Floats
from navkit.motion.energy import rotor_power, submerged_power
from navkit.motion.vehicle import (
    AircraftDefault,
    Airframe,
    Capabilities,
    Domain,
    Effort,
    Limits,
    PoweredVehicle,
    is_stated,
)
from navkit.vehicles.hover.planner import HoverPlanner

_SPEED, _CLIMB, _DESCENT = map(AircraftDefault, (10, 2.5, 1.5))
_UNDER_WATER: dict[str, Any] = {"max_speed": 1.0, "max_climb": None, "max_descent": None}  # as ArduSub comes


@dataclass(frozen=True)
class Hover(PoweredVehicle):
    """A vehicle that can stop, and move in any direction. Its limits hold at every instant, as vector norms.

    Attributes:
        radius: Of a ball that holds it, in metres.
        max_speed: Metres a second. The default is 10, and 1 under water.
        max_accel: Metres a second squared, without gravity.
        max_jerk: Metres a second cubed.
        max_climb: Upward speed, in metres a second: by default 2.5 in the air. `None` leaves it to `max_speed`.
        max_descent: Downward speed, likewise: by default 1.5 in the air.
        max_yaw_rate_deg: Degrees a second.
        endurance: Seconds in which a hover at sea level, with its payload, empties the battery. Under water, a run at
            `max_speed`. A route that needs more than all but the reserve, with its way back, is `INFEASIBLE`.
        reserve: The share of the battery that is kept back.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (400, 200, 0)), voxel_size=2, headroom=60)
        >>> route = nk.plan(volume, (50, 100, 20), (350, 100, 20), nk.Hover(max_speed=12))
        >>> round(route.trajectory.duration, 1)
        28.4
    """

    capabilities: ClassVar = Capabilities(
        can_stop=True, takes_velocity=True, vertical_takeoff=True, follows_lines=True, flow="grid", is_symmetric=True
    )

    radius: float = 0.5
    max_speed: float = _SPEED
    max_accel: float = 4
    max_jerk: float = 10
    max_climb: float | None = _CLIMB
    max_descent: float | None = _DESCENT
    _: KW_ONLY
    max_yaw_rate_deg: float = 90

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("max_speed", "max_accel", "max_jerk", "max_yaw_rate_deg")
        self._check("max_climb", "max_descent", optional=True)

    @property
    def limits(self) -> Limits:
        return Limits(self.max_speed, self.max_accel, None, self.max_climb, self.max_descent, self.max_yaw_rate_deg)

    def planner(self) -> HoverPlanner:
        return HoverPlanner(self)

    def in_domain(self, domain: Domain) -> Hover:
        if domain != "underwater":
            return self
        unstated = [name for name in _UNDER_WATER if not is_stated(getattr(self, name))]
        return replace(self, **{name: _UNDER_WATER[name] for name in unstated})

    def power(self, effort: Effort, domain: Domain) -> Floats:
        return submerged_power(effort, self.max_speed) if domain == "underwater" else rotor_power(effort)

    def airframe(self, domain: Domain) -> Airframe:
        return "sub" if domain == "underwater" else "copter"
