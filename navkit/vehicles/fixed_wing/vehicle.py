"""A vehicle that holds its speed and cannot turn on the spot."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, NamedTuple

from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.motion.energy import submerged_power, wing_power
from navkit.motion.vehicle import (
    GRAVITY,
    STEEPEST_DEG,
    AircraftDefault,
    Airframe,
    Capabilities,
    Domain,
    Effort,
    Limits,
    PoweredVehicle,
    is_stated,
)
from navkit.vehicles.fixed_wing.planner import WingPlanner

_AIRSPEED, _BANK, _PATH_ANGLE = map(AircraftDefault, (20, 30, 10))


class Terms(NamedTuple):
    """What messages call a vehicle, its surroundings and its arguments."""

    name: str = "fixed wing"
    verb: str = "fly"
    fluid: str = "air"
    flow: str = "wind"
    speed: str = "airspeed"
    climb: str = "max_climb_deg"
    descent: str = "max_descent_deg"


@dataclass(frozen=True)
class FixedWing(PoweredVehicle):
    """A vehicle that holds its speed and cannot turn on the spot, as a plane does. Its limits hold in the air.

    It takes no holds or links, and uses only the direction of a `Waypoint`'s velocity. Three or more points in line are
    flown as a line, and a `heading_deg` along that line means the track, not the nose.

    In a wind that varies, the roll rate holds as a mean over any second, and a `Loiter` is proved for one lap. Under
    water it has no dives or drift: use a `Torpedo` for those.

    Attributes:
        radius: Of a ball that holds it, in metres.
        airspeed: Metres a second. The default is 20; under water it must be given.
        turn_radius: The least, in metres in plan view. If given, it overrides `max_bank_deg`.
        max_bank_deg: In a coordinated turn.
        max_climb_deg: The steepest flight path.
        max_descent_deg: Likewise downward. `None` is as steep as the climb.
        max_roll_rate_deg: Degrees of bank a second.
        max_pitch_rate_deg: Degrees of flight path a second.
        endurance: Seconds in which level flight at `airspeed`, at sea level, empties the battery.
        reserve: The share of the battery that is kept back.

    Examples:
        >>> round(nk.FixedWing(airspeed=15, max_bank_deg=30).least_turn_radius, 1)
        39.7
    """

    capabilities: ClassVar[Capabilities] = Capabilities(
        takes_velocity=True, loiters=True, uses_runways=True, follows_lines=True, flow="grid", drifts=True
    )

    terms: ClassVar = Terms()
    rudder_seconds: ClassVar[float | None] = None  # into its tightest turn, if it steers without banking

    radius: float = 0.5
    airspeed: float = _AIRSPEED
    turn_radius: float | None = None
    max_bank_deg: float = _BANK
    max_climb_deg: float = _PATH_ANGLE
    max_descent_deg: float | None = None
    _: KW_ONLY
    max_roll_rate_deg: float = 45
    max_pitch_rate_deg: float = 15

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("airspeed", "max_roll_rate_deg", "max_pitch_rate_deg")
        self._check("turn_radius", optional=True)
        self._check("max_bank_deg", "max_climb_deg", most=STEEPEST_DEG)
        self._check("max_descent_deg", most=STEEPEST_DEG, optional=True)

    @property
    def least_turn_radius(self) -> float:
        """In metres: as given, or from the airspeed and the bank."""
        return self.turn_radius or self.airspeed**2 / (GRAVITY * math.tan(math.radians(self.max_bank_deg)))

    @property
    def limits(self) -> Limits:
        angles = self.max_climb_deg, self.max_descent_deg or self.max_climb_deg
        climb, descent = (self.airspeed * math.sin(math.radians(angle)) for angle in angles)
        return Limits(self.airspeed, None, self.airspeed**2 / self.least_turn_radius, climb, descent)

    def planner(self) -> WingPlanner:
        return WingPlanner(self)

    def in_domain(self, domain: Domain) -> FixedWing:
        if domain == "underwater" and not is_stated(self.airspeed):
            raise InputError("under water a FixedWing needs its own airspeed, and should be given its turn_radius")
        return self

    def power(self, effort: Effort, domain: Domain) -> Floats:
        return (submerged_power if domain == "underwater" else wing_power)(effort, self.airspeed)

    def airframe(self, domain: Domain) -> Airframe:
        return "sub" if domain == "underwater" else "plane"
