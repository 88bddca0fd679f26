"""From a request to a `Route`."""

from navkit.planning.api import Search, plan
from navkit.planning.batch.departures import Departures, best_departure
from navkit.planning.batch.estimates import estimate_cost
from navkit.planning.batch.flow_fields import FlowField, Guidance, flow_field
from navkit.planning.batch.many import cost_matrix, plan_many, plan_nearest
from navkit.planning.failure import Failure, Remedy, Status
from navkit.planning.route import Contact, Leg, LegKind, Move, Route, Stats

__all__ = [
    "Contact",
    "Departures",
    "Failure",
    "FlowField",
    "Guidance",
    "Leg",
    "LegKind",
    "Move",
    "Remedy",
    "Route",
    "Search",
    "Stats",
    "Status",
    "best_departure",
    "cost_matrix",
    "estimate_cost",
    "flow_field",
    "plan",
    "plan_many",
    "plan_nearest",
]
