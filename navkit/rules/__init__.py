"""Flight rules: what users state, and the form in which the kernels take it.

Hard rules are painted into a derived tier (`volume.overlays`). Soft costs stay analytic and are integrated exactly
along each segment, except that those which follow the ground are tiers of their own.
"""

from navkit.rules.kinds import Flow, HeightBand, Link, Rule, Tabu, Tether, Zone

__all__ = ["Flow", "HeightBand", "Link", "Rule", "Tabu", "Tether", "Zone"]
