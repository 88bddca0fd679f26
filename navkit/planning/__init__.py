"""From a request to a `Route`."""

from navkit.planning.checking import Check, check
from navkit.planning.estimates import estimate_cost
from navkit.planning.route import Leg, LegKind, Route, Stats, Status
from navkit.planning.search import Search, plan

__all__ = ["Check", "Leg", "LegKind", "Route", "Search", "Stats", "Status", "check", "estimate_cost", "plan"]
