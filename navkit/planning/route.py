"""The result of planning. It is small and stands alone: it holds no volume."""

from __future__ import annotations

import enum
import math
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from navkit._checks import Floats, frozen
from navkit.motion import Hover, Trajectory
from navkit.planning.outline import Outline

if TYPE_CHECKING:
    from pyproj import CRS


class Status(enum.Enum):
    """How planning ended. Only `SUCCESS` may be flown."""

    SUCCESS = "success"
    START_OCCUPIED = "start_occupied"
    GOAL_OCCUPIED = "goal_occupied"
    OUT_OF_BOUNDS = "out_of_bounds"
    UNREACHABLE = "unreachable"
    EXPANSION_LIMIT = "expansion_limit"
    INFEASIBLE = "infeasible"  # there is a way, but none was found that this vehicle can fly


class LegKind(enum.Enum):
    """What a leg guarantees."""

    FLIGHT = "flight"  # keeps the route's radius and spare from the geometry all along


class Leg(NamedTuple):
    """A straight piece of a route."""

    kind: LegKind
    start: Floats
    end: Floats

    @property
    def length(self) -> float:
        return math.dist(self.start, self.end)


class Stats(NamedTuple):
    """What planning took. It is no part of the result.

    Attributes:
        method: "direct", "hierarchical" or "corridor"; "straight" where the ends see each other; "none" where the
            request failed without a search.
        voxel_expansions: Of Lazy Theta*.
        portal_expansions: Of the outer search over portals.
        chunks_touched: How many chunks were expanded in, or lie on the route.
        seconds: Spent in planning.
    """

    method: str
    voxel_expansions: int
    portal_expansions: int
    chunks_touched: int
    seconds: float

    @property
    def expansions(self) -> int:
        """Of both layers, as `max_expansions` and `Search.step` count them."""
        return self.voxel_expansions + self.portal_expansions


@dataclass(frozen=True, eq=False, repr=False)
class Route:
    """A path, or the reason why there is none.

    Attributes:
        status: How planning ended.
        message: The same in words, with what to change.
        points: The corners from the start to the goal, shape (n, 3), read-only. Empty where there is no path. An
            `INFEASIBLE` route keeps the path that could not be flown, to look at.
        length: In metres; infinite where there is no path.
        cost: What the search minimised: the length. Infinite on failure.
        radius: The vehicle's, in metres.
        spare: The clearance that is proved beyond `radius` along the legs, in metres. The trajectory has at least this.
        stats: What planning took.
        trajectory: `None` without a vehicle, or on failure.
        crs: The volume's coordinate reference system.
        vehicle: That it was planned for.
        outline: What `export` makes a mission from. Its fields may change between releases.
    """

    status: Status
    message: str
    points: Floats
    length: float
    cost: float
    radius: float
    spare: float
    stats: Stats
    trajectory: Trajectory | None = None
    crs: CRS | None = None
    vehicle: Hover | None = None
    outline: Outline | None = None

    @property
    def ok(self) -> bool:
        """Whether the route may be flown."""
        return self.status is Status.SUCCESS

    @property
    def legs(self) -> tuple[Leg, ...]:
        """From each point to the next."""
        return tuple(Leg(LegKind.FLIGHT, start, end) for start, end in pairwise(self.points))

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        frozen(self.points)

    def __bool__(self) -> bool:
        """As `ok`, so that `if route:` never takes a failure for a route."""
        return self.ok

    def __repr__(self) -> str:
        summary = f"{len(self.points)} points, {self.length:.2f} m" if self.ok else self.message
        return f"Route({self.status.name}: {summary})"
