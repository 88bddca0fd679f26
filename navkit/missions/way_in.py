"""The way from home to a multirotor's start, where that is no straight climb.

A mission without one is not safe to start at home. ArduCopter refuses it on the ground, and flies straight to its first
waypoint once in the air. PX4 climbs to that waypoint's altitude by itself, and then does the same.
"""

from __future__ import annotations

import numpy as np

from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.planning import LegKind, Route, plan
from navkit.planning.failure import as_text
from navkit.planning.route import Basis
from navkit.rules import Flow, Link
from navkit.vehicles import Hover
from navkit.volume import Volume


def way_in(route: Route, basis: Basis, volume: Volume, home: Floats) -> Route:
    """Plans a take-off at home and a flight to the route's start, by the route's rules. Raises if there is none."""
    rules = [rule for rule in basis.rules if not isinstance(rule, Flow | Link)]  # the mission is proved in the flow
    if (np.clip(home, *volume.bounds) != home).any():
        cause = "Home is outside the bounds."
    elif (way := plan(volume, home, route.points[0], Hover(route.radius), spare=basis.spare, rules=rules)).failure:
        cause = f"As a route from home: {way.failure._replace(remedies=()).message}"  # those are for `plan`
    elif all(contact.kind is not LegKind.TAKEOFF for contact in way.contacts):
        cause = "There is no ground at home. Add the ground to the map."
    else:
        return way
    raise InputError(
        f"no mission is written, since no way is proved from home, at {as_text(home.round(2))}, to the start: give a "
        f"{Argument('home', is_noun=True)} on the map's open ground, or plan from there. {cause}"
    )
