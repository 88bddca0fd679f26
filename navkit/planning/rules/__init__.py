"""Flight rules: what users state, and the form in which the kernels take it."""

from navkit.planning.rules.kinds import (
    CostField,
    Flow,
    HeightBand,
    Link,
    PreferClearance,
    PreferOpen,
    Profile,
    Rule,
    Tabu,
    Zone,
)

__all__ = [
    "CostField",
    "Flow",
    "HeightBand",
    "Link",
    "PreferClearance",
    "PreferOpen",
    "Profile",
    "Rule",
    "Tabu",
    "Zone",
]
