"""A vehicle that is another in each domain."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from navkit._utils import validate
from navkit.errors import InputError
from navkit.motion.vehicle import (
    Capabilities,
    Domain,
    Limits,
    Vehicle,
)
from navkit.vehicles.hover.vehicle import Hover
from navkit.vehicles.hybrid.planner import HybridPlanner
from navkit.vehicles.surface.vehicle import Walker


@dataclass(frozen=True, kw_only=True)
class Hybrid(Vehicle):
    """One vehicle that is another in each domain. It changes between the air and either of the others.

    A place on a walkable floor counts as on the ground. A change keeps the limits and the `Flow` of both its sides, and
    its leg counts as "air". `max_expansions` limits each of its searches, not their sum.

    Attributes:
        air: How it flies.
        underwater: How it swims.
        ground: How it walks or drives.
        change_cost: Of each take-off, landing, dive and surfacing, in the units of `costs`.
        costs: Of a metre in each domain, by its name. By default 1.
        rules: By domain: those that hold there alone, besides the request's.

    Examples:
        >>> bed = nk.Box((0, 0, -21), (60, 20, -20))
        >>> lake = nk.build(bed, water=nk.Water(level=0), bounds=((0, 0, -21), (60, 20, 20)))
        >>> route = nk.plan(lake, (5, 10, 10), (50, 10, -10), nk.Hybrid(air=nk.Hover(), underwater=nk.Hover()))
        >>> route.domains[0], route.domains[-1]
        ('air', 'underwater')
    """

    capabilities: ClassVar = Capabilities(
        ("hybrid",), can_stop=True, flow="grid", unsupported=("radius", "order", "snap", "partial", "record")
    )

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
            if not isinstance(getattr(self, name), Mapping) or getattr(self, name).keys() - self._parts.keys():
                raise InputError(
                    f"a Hybrid's {name} must be a dict by the domains that it has: {', '.join(self._parts)}"
                )
        rules = {name: tuple(each) if isinstance(each, Iterable) else each for name, each in self.rules.items()}
        object.__setattr__(self, "rules", rules)  # an iterator would serve the first request alone
        object.__setattr__(self, "change_cost", validate.not_negative(self.change_cost, "change_cost"))
        object.__setattr__(
            self, "costs", {name: validate.positive(cost, f"costs[{name!r}]") for name, cost in self.costs.items()}
        )
        object.__setattr__(self, "radius", min(part.radius for part in self._parts.values()))

    @property
    def limits(self) -> Limits:
        return Limits(max(part.limits.speed for part in self._parts.values()))

    def planner(self) -> HybridPlanner:
        return HybridPlanner(self, {})

    def in_domain(self, domain: Domain) -> Vehicle:
        return self._parts[domain].in_domain(domain) if domain in self._parts else self

    @property
    def _parts(self) -> dict[Domain, Vehicle]:
        parts: dict[Domain, Vehicle | None] = {"air": self.air, "underwater": self.underwater, "ground": self.ground}
        return {domain: part for domain, part in parts.items() if part is not None}

    def _cost_in(self, domain: str) -> float:
        """Of a metre in that domain."""
        return self.costs.get(domain, 1.0)
