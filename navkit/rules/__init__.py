"""Flight rules: what users state, and the form in which the kernels take it."""

from navkit.rules.kinds import (
    CostField,
    DepthBand,
    Flow,
    HeightBand,
    Link,
    PreferClearance,
    PreferOpen,
    Rule,
    Tabu,
    Tether,
    Zone,
    ZoneProfile,
)

__all__ = [
    "CostField",
    "DepthBand",
    "Flow",
    "HeightBand",
    "Link",
    "PreferClearance",
    "PreferOpen",
    "Rule",
    "Tabu",
    "Tether",
    "Zone",
    "ZoneProfile",
]
