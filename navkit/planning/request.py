"""A request for a route, once its arguments are checked."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from navkit._core.costs.costs import path_arrival, path_cost
from navkit._utils.dates import Time
from navkit._utils.validate import Floats, Triple
from navkit.motion import Domain, Vehicle
from navkit.motion.stops import Stop
from navkit.motion.vehicle import FREE_DOMAINS
from navkit.motion.yaw import Facing
from navkit.rules import Flow, Rule
from navkit.rules.rulebook import NO_RULES, Rulebook, rulebook_for
from navkit.rules.velocity_field import varies
from navkit.volume import Volume
from navkit.volume.building.assembly import FreeSpace
from navkit.volume.overlays.derived_tier import with_room_for
from navkit.volume.planner_pool import NO_LIMIT

if TYPE_CHECKING:
    from navkit.planning.vehicle_planner import VehiclePlanner


class Request(NamedTuple):
    given: Volume
    base: Volume  # the same with a tier for the spare clearance
    volume: Volume  # the same with the hard rules blocked
    space: FreeSpace  # the tier that is searched
    stops: list[Stop]  # the start, the via points, the goal and the start again, as far as it has those
    places: list[Triple]  # of the stops
    names: list[str]  # likewise, for messages
    via_count: int
    radius: float
    spare: float | None  # the user's own
    method: int
    heuristic_scale: float
    max_expansions: int
    reorders: bool
    snap: float
    partial: bool
    records: bool
    domain: Domain
    facing: Facing
    planner: VehiclePlanner
    vehicle: Vehicle | None = None
    rulebook: Rulebook = NO_RULES
    turn_penalty: float = 0  # metres that a path is charged for each corner
    is_part: bool = False  # of a route through several domains, so that it keeps no margin and does not land
    unwinds: bool = False  # whether its legs must unwind a tether, since the cheapest did not suit that
    without_margin: Callable[[], Request] | None = None  # if it keeps the default margin: the same request without
    lack: str = ""  # why it does not keep that margin
    depart: Time | None = None  # the user's own
    spent: int = 0  # expansions that the attempt with that margin took from `max_expansions`

    @property
    def stated_limit(self) -> int | None:
        """The user's own `max_expansions`."""
        limit = self.max_expansions + self.spent
        return None if limit == NO_LIMIT else limit

    @property
    def may_land(self) -> bool:
        """Whether an end on the ground, or on the water's surface, gets a vertical leg."""
        return self.vehicle is not None and self.vehicle.capabilities.vertical_takeoff and not self.is_part

    @property
    def tier_spare(self) -> float:
        """The metres by which the tier is wider than the radius."""
        return max(self.space.radius - self.radius, 0.0)

    def cost_of(self, path: tuple[Floats, float], clock: float = 0) -> float:
        """Prices a path, given as its points and their length, that sets off so many seconds after the departure."""
        costs = self.rulebook.costs
        return path_cost(costs, self.space.tier, path[0], clock) if costs else path[1]

    def arrival(self, points: Floats, clock: float) -> float:
        """Estimates when such a path ends. It is 0 where no cost depends on the time."""
        costs = self.rulebook.costs
        return path_arrival(costs, self.space.tier, points, clock) if costs and self.rulebook.has_clock else 0.0

    def with_stops(self, stops: list[Stop], names: list[str]) -> Request:
        return self._replace(stops=stops, places=[stop.place for stop in stops], names=names)

    def with_space(self, rules: tuple[Rule, ...], spare: float) -> Request:
        """Moves the request to the smallest tier that fits, making one if there is none, and applies the rules."""
        volume, space, is_free = self.base, self.space, self.domain in FREE_DOMAINS
        if is_free and space.radius != self.radius + spare:
            volume = with_room_for(volume, self.radius + spare)
            space = volume.internal.space(self.radius + spare)
        if rules or volume.internal.water or not is_free:
            in_flow = self.vehicle.limits if self.vehicle and _prices_flow(self.vehicle, rules) else None
            rulebook = rulebook_for(volume, space, rules, self.domain, in_flow)
            ruled = rulebook.volume
            return self._replace(base=volume, volume=ruled, space=ruled.internal.spaces[0], rulebook=rulebook)
        return self if space is self.space else self._replace(base=volume, volume=volume, space=space)


def _prices_flow(vehicle: Vehicle, rules: tuple[Rule, ...]) -> bool:
    can = vehicle.capabilities
    return can.flow == "grid" and (not can.drifts or any(isinstance(rule, Flow) and varies(rule) for rule in rules))
