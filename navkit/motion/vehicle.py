"""What every vehicle declares, and what navkit asks of it. The vehicles themselves are in `navkit.vehicles`."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

import numpy as np

from navkit._utils import validate
from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.errors import InputError

if TYPE_CHECKING:
    from navkit.planning.vehicle_planner import VehiclePlanner

Domain = Literal["air", "underwater", "ground", "climb", "hybrid"]
Airframe = Literal["copter", "plane", "sub"]
FREE_DOMAINS: tuple[Domain, ...] = ("air", "underwater")  # those in which a route is searched through a tier
LIMIT_RANGE = (1e-6, 1e9)
GRAVITY = 9.80665
STEEPEST_DEG = 80  # of a bank, a climb, a descent or a floor


class Capabilities(NamedTuple):
    """What a request may ask of a vehicle. Anything else is refused before planning."""

    domains: tuple[Domain, ...] = FREE_DOMAINS  # the first is the default
    can_stop: bool = False  # for a hold or a `Link`, and to face other than where it is going
    takes_velocity: bool = False  # at a `Waypoint`
    vertical_takeoff: bool = False  # from the ground or the water's surface, and back
    loiters: bool = False  # at a `Loiter`
    uses_runways: bool = False
    follows_lines: bool = False  # whether it takes a `Line`, which `solve` then holds its trajectory to
    flow: Literal["none", "grid"] = "none"  # the kinds of `Flow` that it plans in
    drifts: bool = False  # whether its planner allows for a constant flow by itself, so that the search need not
    is_symmetric: bool = False  # whether the way back costs the same, unless the rules differ by direction
    unsupported: tuple[str, ...] = ()  # options of `plan`


class Limits(NamedTuple):
    """What a trajectory keeps to, through the air or the water, in metres and seconds. `None` is no limit."""

    speed: float
    accel: float | None = None
    level_accel: float | None = None
    climb: float | None = None
    descent: float | None = None
    yaw_rate_deg: float = 1e6


class Effort(NamedTuple):
    """What a vehicle's power depends on, at some moments."""

    speed: Floats  # through the air or the water
    climb: Floats  # likewise, and 0 in a descent
    load: Floats  # lift or thrust over weight
    density: Floats  # of the air, as a share of that at sea level


class Vehicle(ABC):
    """Base of the vehicles. Each is a frozen dataclass, since requests are cached by their values."""

    capabilities: ClassVar[Capabilities]
    radius: float
    endurance: float | None = None
    reserve: float = 0

    @property
    @abstractmethod
    def limits(self) -> Limits: ...

    @abstractmethod
    def planner(self) -> VehiclePlanner: ...

    def in_domain(self, domain: Domain) -> Vehicle:
        """Returns the vehicle with the defaults of that domain."""
        return self

    def airframe(self, domain: Domain) -> Airframe | None:
        """Names the kind of autopilot that flies its missions there, if any does."""
        return None

    def power(self, effort: Effort, domain: Domain) -> Floats:
        """Returns its power, as a multiple of that at which `endurance` is stated. By default time alone counts."""
        return np.ones_like(effort.density)

    @property
    def usable_seconds(self) -> float:
        """The endurance less the reserve, in seconds; infinite without one."""
        return math.inf if self.endurance is None else self.endurance * (1 - self.reserve)


class AircraftDefault(float):
    """A default that holds in the air alone, and that the user has not vouched for."""


def is_stated(limit: float | None) -> bool:
    """Tells a limit that the user gave from a default."""
    return not isinstance(limit, AircraftDefault | None)


@dataclass(frozen=True, kw_only=True)
class PoweredVehicle(Vehicle):
    """A vehicle that takes an endurance. Its subclass declares `radius`."""

    endurance: float | None = None
    reserve: float = 0.2

    def __post_init__(self) -> None:
        if self.endurance is not None:
            object.__setattr__(self, "endurance", validate.positive(self.endurance, "endurance", infinite=True))
        for name in ("reserve", "radius"):
            object.__setattr__(self, name, validate.not_negative(getattr(self, name), name))
        if self.reserve >= 1:
            raise InputError(f"reserve is a share of the endurance, so it must be below 1, not {self.reserve:g}")

    def _check(self, *names: str, most: float = LIMIT_RANGE[1], optional: bool = False) -> None:
        """Replaces each named limit by a checked float."""
        for name in names:
            given = getattr(self, name)
            if isinstance(given, AircraftDefault) or (optional and given is None):
                continue
            label = str(Argument(name, is_noun=True))
            limit = validate.positive(given, label)
            if not LIMIT_RANGE[0] <= limit <= most:
                raise InputError(f"{label} must be between {LIMIT_RANGE[0]:g} and {most:g}, not {limit:g}")
            object.__setattr__(self, name, limit)
