"""Flight rules: what users state, and the form in which the kernels take it."""

from navkit.rules.kinds import Flow, HeightBand, Link, Rule, Tabu, Tether, Zone

__all__ = ["Flow", "HeightBand", "Link", "Rule", "Tabu", "Tether", "Zone"]
