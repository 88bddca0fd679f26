"""What to change where a mission lacks room."""

from __future__ import annotations

import math

import numpy as np

from navkit._utils.messages import Argument
from navkit.autopilots.copter import CopterModel
from navkit.checking.findings import Finding
from navkit.checking.flown import FlownMission
from navkit.planning import Route
from navkit.planning.route import Basis
from navkit.volume import Volume

_SHARES = 0.8, 0.6, 0.4, 0.25, 0.0  # of the room between the least spare and the most, to be tried in turn


def room_remedy(route: Route, basis: Basis, flown: FlownMission, finding: Finding) -> str:
    if route.vehicle is None and basis.spare is None:
        return "Plan with a vehicle, such as Hover(), whose route keeps that margin."
    if any(step.follows_terrain for step in flown.steps):
        return f"To follow the terrain takes more room than {Argument('altitude', 'relative')} does."
    if not flown.is_aloft[finding.row] and flown.model.vehicle == "sub":
        return f"Start or end the route under open water, or give a {Argument('home')} from which the dive is clear."
    if not flown.is_aloft[finding.row] and not basis.lack:
        return f"Move that end over more open ground, or give the ground's true height as {Argument('home')}."
    least = _least_spare(flown)
    if not basis.lack:
        return "Move the places near there" + ("." if basis.spare is None else ", or plan without a spare.")
    cause = f"The route was planned without the margin, as {basis.lack}."
    if (spare := _widest_spare(route, basis, flown.site.volume, least, flown.position_error + least)) is None:
        return f"{cause} No spare would fit, since the flight's own error needs {least:g} m: give it more room."
    return (
        f"{cause} Give it more room; or, if its position is known well enough, as with RTK, plan with "
        f"{Argument('spare', spare)}, which would fit."
    )


def _least_spare(flown: FlownMission) -> float:
    model = flown.model
    if not isinstance(model, CopterModel):
        return math.ceil(float(flown.flight.error.max()))
    return math.ceil(10 * (model.error_at(3) + model.least_acceptance / 2)) / 10


def _widest_spare(route: Route, basis: Basis, volume: Volume, least: float, most: float) -> float | None:
    """With which it can be planned. The places in the air bound that."""
    touched = {
        tuple(route.points[row].tolist()) for contact in route.contacts for row in (contact.leg, contact.leg + 1)
    }
    aloft = np.reshape([stop.place for stop in route.internal.stops if stop.place not in touched], (-1, 3))
    most = min(most, volume.clearance(aloft, max_distance=route.radius + most).min(initial=math.inf) - route.radius)
    spares = dict.fromkeys(math.floor(10 * (least + share * (most - least)) + 1e-6) / 10 for share in _SHARES)
    return next((spare for spare in spares if most >= least and basis.replan and basis.replan(spare)), None)
