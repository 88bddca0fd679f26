"""What vehicles can do."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from navkit._utils import validate
from navkit.errors import InputError

LIMIT_RANGE = (1e-6, 1e9)
GRAVITY = 9.80665
STEEPEST_DEG = 80  # of a bank, a climb or a descent
_SUB_SPEED = 1.0  # m/s, as ArduSub comes


class _InAir(float):
    """A default, which only an aircraft has, and which the user has not vouched for."""


_SPEED, _CLIMB, _DESCENT, _AIRSPEED, _BANK, _PATH_ANGLE = map(_InAir, (10, 2.5, 1.5, 20, 30, 10))


@dataclass(frozen=True, kw_only=True)
class _Powered:
    endurance: float | None = None
    reserve: float = 0.2

    def __post_init__(self) -> None:
        if self.endurance is not None:
            object.__setattr__(self, "endurance", validate.positive(self.endurance, "endurance", infinite=True))
        object.__setattr__(self, "reserve", validate.not_negative(self.reserve, "reserve"))
        if self.reserve >= 1:
            raise InputError(f"reserve is a share of the endurance, so it must be below 1, not {self.reserve:g}")

    @property
    def usable_seconds(self) -> float:
        """The endurance less the reserve, in seconds; infinite without one."""
        return math.inf if self.endurance is None else self.endurance * (1 - self.reserve)

    def _check(self, *names: str, most: float = LIMIT_RANGE[1], optional: bool = False) -> None:
        for name in names:
            if not (isinstance(getattr(self, name), _InAir) or (optional and getattr(self, name) is None)):
                limit = validate.positive(getattr(self, name), name)
                if not LIMIT_RANGE[0] <= limit <= most:
                    raise InputError(f"{name} must be between {LIMIT_RANGE[0]:g} and {most:g}, not {limit:g}")
                object.__setattr__(self, name, limit)


@dataclass(frozen=True)
class Hover(_Powered):
    """A vehicle that can stop, and move in any direction. Its limits hold at every instant, as vector norms.

    Attributes:
        radius: Of a ball that holds it, in metres.
        max_speed: Metres a second. The default is 10, and 1 under water.
        max_accel: Metres a second squared, without gravity.
        max_jerk: Metres a second cubed.
        max_climb: Upward speed, in metres a second: by default 2.5 in the air. `None` leaves it to `max_speed`.
        max_descent: Downward speed, likewise: by default 1.5 in the air.
        max_yaw_rate_deg: Degrees a second.
        endurance: Seconds of flight. A route that takes longer, less the reserve, is `INFEASIBLE`.
        reserve: The share of the endurance that is kept back.
    """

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
        object.__setattr__(self, "radius", validate.not_negative(self.radius, "radius"))
        self._check("max_speed", "max_accel", "max_jerk", "max_yaw_rate_deg")
        self._check("max_climb", "max_descent", optional=True)

    def _under_water(self) -> Hover:
        defaults: dict[str, Any] = {"max_speed": _SUB_SPEED, "max_climb": None, "max_descent": None}
        return replace(self, **{name: own for name, own in defaults.items() if isinstance(getattr(self, name), _InAir)})


@dataclass(frozen=True)
class FixedWing(_Powered):
    """A vehicle that holds its speed and cannot turn on the spot: a plane, or a torpedo. Its limits hold in the air.

    Attributes:
        radius: Of a ball that holds it, in metres.
        airspeed: Metres a second. The default is 20; under water it must be given.
        turn_radius: The least, in metres in plan view. If given, it overrides `max_bank_deg`.
        max_bank_deg: In a coordinated turn.
        max_climb_deg: The steepest flight path.
        max_descent_deg: Likewise downward. `None` is as steep as the climb.
        max_roll_rate_deg: Degrees of bank a second.
        max_pitch_rate_deg: Degrees of flight path a second.
        endurance: Seconds, as for `Hover`, with `reserve`.
    """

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
        object.__setattr__(self, "radius", validate.not_negative(self.radius, "radius"))
        self._check("airspeed", "max_roll_rate_deg", "max_pitch_rate_deg")
        self._check("turn_radius", optional=True)
        self._check("max_bank_deg", "max_climb_deg", most=STEEPEST_DEG)
        self._check("max_descent_deg", most=STEEPEST_DEG, optional=True)

    @property
    def least_turn_radius(self) -> float:
        """In metres: as given, or from the airspeed and the bank."""
        return self.turn_radius or self.airspeed**2 / (GRAVITY * math.tan(math.radians(self.max_bank_deg)))

    def _is_stated(self, name: str) -> bool:
        return not isinstance(getattr(self, name), _InAir | None)

    def _under_water(self) -> FixedWing:
        if not self._is_stated("airspeed"):
            raise InputError("under water a FixedWing needs its own airspeed, and should be given its turn_radius")
        return self


@dataclass(frozen=True)
class Walker(_Powered):
    """An upright cylinder on wheels or legs. Its places are those of its feet, on the floor.

    Attributes:
        radius: Of its body, in metres.
        height: The headroom that it needs, in metres.
        max_slope_deg: Of a floor that it can stand on.
        max_step: The highest step that it takes, up or down, in metres.
        speed: Metres a second.
        endurance: Seconds, as for `Hover`, with `reserve`.
    """

    radius: float = 0.3
    height: float = 1.8
    max_slope_deg: float = 45
    max_step: float = 0.3
    speed: float = 1.5

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("radius", "max_step"):
            object.__setattr__(self, name, validate.not_negative(getattr(self, name), name))
        self._check("height", "speed")
        self._check("max_slope_deg", most=STEEPEST_DEG)
        if self.max_step >= self.height:
            raise InputError(f"max_step ({self.max_step:g} m) must be below height ({self.height:g} m)")


@dataclass(frozen=True)
class Climber(_Powered):
    """A ball that clings to any surface, walls and overhangs included. Its places are those of its centre.

    Attributes:
        radius: In metres.
        speed: Metres a second.
        endurance: Seconds, as for `Hover`, with `reserve`.
    """

    radius: float = 0.25
    speed: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "radius", validate.not_negative(self.radius, "radius"))
        self._check("speed")


@dataclass(frozen=True, kw_only=True)
class Hybrid:
    """One vehicle that is another in each domain. It changes between the air and either of the others.

    Attributes:
        air: How it flies.
        underwater: How it swims.
        ground: How it walks or drives.
        change_cost: Of each take-off, landing, dive and surfacing, in the units of `costs`.
        costs: Of a metre in each domain, by its name. By default 1.
        rules: By domain: those that hold there alone, besides the request's.
    """

    air: Hover | None = None
    underwater: Hover | None = None
    ground: Walker | None = None
    change_cost: float = 10
    costs: Mapping[str, float] = field(default_factory=dict, hash=False)
    rules: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        for name, kind in (("air", Hover), ("underwater", Hover), ("ground", Walker)):
            if not isinstance(getattr(self, name), kind | None):
                raise InputError(f"a Hybrid's {name} must be a {kind.__name__}(...) or None")
        if self.air is None:
            raise InputError("a Hybrid needs air=Hover(...), since it changes domain through the air")
        for name in ("costs", "rules"):
            if not isinstance(getattr(self, name), Mapping) or getattr(self, name).keys() - self._vehicles.keys():
                raise InputError(
                    f"a Hybrid's {name} must be a dict by the domains that it has: {', '.join(self._vehicles)}"
                )
        rules = {name: tuple(own) if isinstance(own, Iterable) else own for name, own in self.rules.items()}
        object.__setattr__(self, "rules", rules)  # an iterator would serve the first request alone
        object.__setattr__(self, "change_cost", validate.not_negative(self.change_cost, "change_cost"))
        object.__setattr__(
            self, "costs", {name: validate.positive(cost, f"costs[{name!r}]") for name, cost in self.costs.items()}
        )

    @property
    def _vehicles(self) -> dict[str, Hover | Walker]:
        """By domain."""
        return {name: own for name in ("air", "underwater", "ground") if (own := getattr(self, name)) is not None}

    def _cost_in(self, domain: str) -> float:
        """Of a metre in that domain."""
        return self.costs.get(domain, 1.0)


Vehicle = Hover | FixedWing | Walker | Climber
