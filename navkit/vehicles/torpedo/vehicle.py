"""An underwater vehicle that holds its speed, and steers with fins."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from navkit._utils import validate
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.motion.energy import submerged_power
from navkit.motion.vehicle import STEEPEST_DEG, Airframe, Domain, Effort, Limits, PoweredVehicle
from navkit.vehicles.fixed_wing.vehicle import FixedWing, Terms
from navkit.vehicles.torpedo.planner import TorpedoPlanner


class _Finned(FixedWing):
    """A torpedo as the wing's planner takes it."""

    terms = Terms("torpedo", "run", "water", "current", "speed", "max_pitch_deg", "max_pitch_deg")
    rudder_seconds = 1.0


@dataclass(frozen=True)
class Torpedo(PoweredVehicle):
    """An underwater vehicle that holds its speed and cannot turn on the spot. Its limits hold through the water.

    It does not bank, takes a second to steer into its tightest turn, and takes no `Loiter` or `Runway`. Its drift must
    stay within the map and the water. Where the bounds end at the surface, a place there is lowered by 0.35 m.

    Attributes:
        speed: Metres a second.
        turn_radius: The least, in metres in plan view.
        max_pitch_deg: The steepest path, up or down.
        radius: Of a ball that holds it, in metres.
        drift: Its sideways error of position, as a share of the distance since its last fix.
        max_pitch_rate_deg: Degrees a second.
        endurance: Seconds in which running at `speed` empties the battery.
        reserve: The share of the battery that is kept back.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -31), (300, 100, -30)), water=nk.Water(level=0), voxel_size=1)
        >>> route = nk.plan(volume, (20, 50, -15), (260, 50, -15), nk.Torpedo(speed=2))
        >>> route.domain, round(route.trajectory.duration)
        ('underwater', 120)
    """

    capabilities: ClassVar = FixedWing.capabilities._replace(domains=("underwater",), loiters=False, uses_runways=False)

    speed: float = 1.5
    turn_radius: float = 10
    max_pitch_deg: float = 20
    _: KW_ONLY
    radius: float = 1.0
    drift: float = 0.01
    max_pitch_rate_deg: float = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("speed", "turn_radius", "max_pitch_rate_deg")
        self._check("max_pitch_deg", most=STEEPEST_DEG)
        object.__setattr__(self, "drift", validate.not_negative(self.drift, "drift"))
        if self.drift >= 1:
            raise InputError(f"drift is a share of the distance, such as 0.01 for 1%, not {self.drift:g}")

    @property
    def wing(self) -> FixedWing:
        """The same limits as a `FixedWing` has them, whose planner it shares."""
        angles = {"max_climb_deg": self.max_pitch_deg, "max_pitch_rate_deg": self.max_pitch_rate_deg}
        return _Finned(self.radius, self.speed, self.turn_radius, **angles)

    @property
    def limits(self) -> Limits:
        return self.wing.limits

    def planner(self) -> TorpedoPlanner:
        return TorpedoPlanner(self)

    def power(self, effort: Effort, domain: Domain) -> Floats:
        return submerged_power(effort, self.speed)

    def airframe(self, domain: Domain) -> Airframe:
        return "sub"
