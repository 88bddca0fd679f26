"""The result of planning."""

from __future__ import annotations

import enum
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils.html import html_table
from navkit._utils.validate import Floats, Triple, finite, frozen, point
from navkit.errors import InputError
from navkit.geometry import Water
from navkit.geometry.fences import Fence
from navkit.motion import Domain, Trajectory, Vehicle
from navkit.motion.stops import Stop
from navkit.planning.failure import Failure, Status
from navkit.rules import Flow, HeightBand, Link, Rule, Tether
from navkit.rules.rulebook import Barrier, PlacedTether
from navkit.volume import Volume

if TYPE_CHECKING:
    from pyproj import CRS


class LegKind(enum.Enum):
    """What a leg guarantees.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (100, 40, 0)), voxel_size=1, headroom=40)
        >>> route = nk.plan(volume, (20, 20, 0), (80, 20, 20), nk.Hover())
        >>> [leg.kind.name for leg in route.legs]
        ['TAKEOFF', 'FLIGHT']
    """

    FLIGHT = "flight"
    """Keeps the route's radius and spare from the geometry all along."""
    TAKEOFF = "takeoff"
    """Straight up, along a runway, or away from a wall; keeps the radius, once out of the ground's margin."""
    LANDING = "landing"
    """Likewise."""
    DIVE = "dive"
    """From the water's surface, vertical but for a torpedo; keeps the radius from the geometry and from fences."""
    SURFACING = "surfacing"
    """Likewise."""
    WALK = "walk"
    """On the floor, within the walker's step and headroom, and its slope as far as voxels tell that from a step."""
    CLIMB = "climb"
    """In contact with a surface, and never through one."""
    LINK = "link"
    """Straight; keeps them from fences, and is not checked against the geometry or height bands."""

    @property
    def words(self) -> str:
        """Its name as a message spells it."""
        return self.value.replace("takeoff", "take-off")


class Leg(NamedTuple):
    """A straight piece of a route, between two world points of shape (3,).

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=5)
        >>> [leg.length for leg in nk.plan(volume, (-5, 0, 0), (-5, 3, 4)).legs]
        [5.0]
    """

    kind: LegKind
    start: Floats
    end: Floats

    @property
    def length(self) -> float:
        """In metres."""
        return math.dist(self.start, self.end)


class Contact(NamedTuple):
    """A leg that is no `FLIGHT`: its index in `Route.legs`, its kind, and the `Link` that it follows, if any.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (100, 40, 0)), voxel_size=1, headroom=40)
        >>> route = nk.plan(volume, (20, 20, 0), (80, 20, 20), nk.Hover())
        >>> route.contacts
        (Contact(leg=0, kind=<LegKind.TAKEOFF: 'takeoff'>, link=None),)
    """

    leg: int
    kind: LegKind
    link: Link | None


class Move(NamedTuple):
    """What `snap` did to a blocked place.

    Attributes:
        name: Of the place, such as "start".
        original: Where it was.
        place: Where it is now.
        is_guess: Whether it was in an occupied voxel. Which side of the geometry it was on is then unknown.

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=5)
        >>> (move,) = nk.plan(volume, (-5, 0, 0), (0, 0, 2.7), snap=2).moves
        >>> move.name, move.distance < 1
        ('goal', True)
    """

    name: str
    original: Triple
    place: Triple
    is_guess: bool

    @property
    def distance(self) -> float:
        """In metres."""
        return math.dist(self.original, self.place)

    def __str__(self) -> str:
        guess = " It was inside the geometry, so the side is unknown: the nearest that is joined to the rest was taken."
        place = ", ".join(f"{coordinate:.3f}" for coordinate in self.place)
        moved = f"The {self.name} was moved {self.distance:.3g} m, to ({place})."
        return moved + guess if self.is_guess else moved


class Stats(NamedTuple):
    """What planning took. It is no part of the result.

    Attributes:
        method: "direct", "hierarchical" or "corridor"; "surface" for a walker or a climber; "hybrid"; "straight" where
            the ends see each other; "none" where the request failed without a search.
        voxel_expansions: Of Lazy Theta*.
        portal_expansions: Of the outer search over portals.
        chunks_touched: How many chunks were expanded in, or lie on the route. With a margin or rules it counts tiles.
        sight_lines: How many straight lines the search and tightening tested.
        seconds: Spent in planning.
        pose_expansions: The steps of a fixed wing's search with heading.

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=5)
        >>> stats = nk.plan(volume, (-5, 0, 0), (-5, 3, 4)).stats
        >>> stats.method, stats.expansions
        ('straight', 0)
    """

    method: str
    voxel_expansions: int
    portal_expansions: int
    chunks_touched: int
    sight_lines: int
    seconds: float
    pose_expansions: int = 0

    @property
    def expansions(self) -> int:
        """Of all searches, as `max_expansions` and `Search.step` count them."""
        return self.voxel_expansions + self.portal_expansions + self.pose_expansions


@dataclass(slots=True)
class Basis:
    """What a route was planned in, and `export` proves its mission in."""

    volume: Callable[[], Volume | None]  # `None` once it is gone; a `Navigator` gives that in which it last held
    rules: tuple[Rule, ...] = ()
    barriers: tuple[Barrier, ...] = ()
    spare: float | None = None  # the user's own
    lack: str = ""  # why it does not keep the default margin
    replan: Callable[[float], Route] | None = None  # with a spare, if it lacks that margin
    tethers: tuple[PlacedTether, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return Basis, (StrongRef(self.volume()), self.rules, self.barriers, self.spare, self.lack, None, self.tethers)


@dataclass(frozen=True)
class StrongRef:
    """A reference that is called as a weak one is. A vehicle's route keeps its volume alive, and a path does not."""

    volume: Volume | None

    def __call__(self) -> Volume | None:
        return self.volume


class Overlong(NamedTuple):
    """What a route that fails by its battery alone would have had with a larger one."""

    trajectory: Trajectory
    message: str
    cost: float
    spare: float


class PaidOut(NamedTuple):
    """A cable at its longest."""

    length: float
    corners: Floats  # from the anchor


class Internal(NamedTuple):
    """What navkit's other packages need of a route. It is no part of the public interface."""

    basis: Basis | None = None
    stops: tuple[Stop, ...] = ()  # as they were met, with the ends of contacts
    limits: tuple[HeightBand | Tether, ...] = ()  # the hard rules besides fences, which an edit can break
    domains: tuple[Domain, ...] = ()  # of each leg, if they may differ
    asked: tuple[tuple[str, Stop], ...] = ()  # with via points: the request's own stops by name, one for each arrival
    overlong: Overlong | None = None
    way_back: Floats | None = None  # corners from the goal to the start, if the battery must last for those too
    cables: tuple[PaidOut, ...] = ()  # of its tethers
    depart: np.datetime64 | float | None = None  # of a route through several flows


_NO_INTERNAL = Internal()


@dataclass(frozen=True, eq=False, repr=False)
class Route:
    """A path, or the reason why there is none.

    Attributes:
        status: How planning ended.
        message: The same in words, with what to change.
        points: The corners from the start to the goal, shape (n, 3), read-only. Empty where there is no path. An
            `INFEASIBLE` route keeps the path that could not be flown, to look at, and a `partial` one the way so far.
        length: In metres; infinite where there is no path.
        cost: The integral of the rules' costs along `points`; without any, the length. Infinite on failure.
        radius: The vehicle's, in metres.
        spare: The clearance that is proved beyond `radius` along the legs, in metres. The trajectory has at least this.
        stats: What planning took.
        trajectory: `None` without a vehicle, or on failure.
        crs: The volume's coordinate reference system.
        vehicle: That it was planned for.
        fences: The request's `NoFly` and `KeepIn` rules, and its forbidden zones as `NoFly`. A `Hybrid`'s has
            only the rules that hold in all its domains.
        contacts: The legs that are not flights, each with its index, its kind and any `Link` that it follows.
        order: The indices in `via`, as they are met. A `Line` has one.
        moves: Of the places that `snap` moved.
        visited: With `record=True`, the low and high corner of each cell or cluster that was expanded, shape (n, 2, 3).
        domain: Where it runs.
        water: The volume's.
        normals: A `Climber`'s unit vectors out of the surface at `points`, shape (n, 3).
        places: The start, the `via` points with all of each `Line`, and the goal, as asked for, in world coordinates.
        failure: The cause, the place and the remedies that a failed route's `message` is made of.
        flow: The request's wind or current, which its speed limits are relative to. Its times are seconds from
            the departure, as the trajectory's are.
        goal_index: After `plan_nearest`, which goal it leads to.
        battery: The share of a whole battery that the flight uses, also where that is too much. `None` without an
            `endurance`.
        paid_out: The most metres of cable that it needs of a `Tether`. `None` without one, or if that does not suit it.

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=5)
        >>> route = nk.plan(volume, (-5, 0, 0), (-5, 3, 4))
        >>> route.message
        'Found a route of 5.00 m that keeps 0.5 m from the geometry.'
        >>> route.points.tolist()
        [[-5.0, 0.0, 0.0], [-5.0, 3.0, 4.0]]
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
    vehicle: Vehicle | None = None
    fences: tuple[Fence, ...] = ()
    contacts: tuple[Contact, ...] = ()
    order: tuple[int, ...] = ()
    moves: tuple[Move, ...] = ()
    visited: Floats | None = None
    goal_index: int | None = None
    domain: Domain = "air"
    normals: Floats | None = None
    water: tuple[Water, ...] = ()
    places: tuple[Triple, ...] = ()
    failure: Failure | None = None
    flow: Flow | None = None
    battery: float | None = None
    paid_out: float | None = None
    internal: Internal = _NO_INTERNAL

    if not TYPE_CHECKING:  # the generated one makes a call for each field, which a short query would feel

        def __init__(self, **fields):
            self.__dict__.update(fields)

    @property
    def ok(self) -> bool:
        """Whether the route may be flown."""
        return self.status is Status.SUCCESS

    @property
    def depart(self) -> np.datetime64 | float | None:
        """When it sets off, if its flow has times: a date in UTC or seconds, as those were given."""
        return self.flow.depart if self.flow else self.internal.depart

    @property
    def failed_at(self) -> Triple | None:
        """The place that a failure is about, if there is one: blocked, cut off, or where a turn did not fit."""
        return self.failure.place if self.failure else None

    @property
    def legs(self) -> tuple[Leg, ...]:
        """From each point to the next."""
        on_surfaces = {"ground": LegKind.WALK, "climb": LegKind.CLIMB}
        kinds = [on_surfaces.get(domain, LegKind.FLIGHT) for domain in self.domains]
        legs = [Leg(kind, *ends) for kind, ends in zip(kinds, pairwise(self.points), strict=True)]
        for index, kind, _ in self.contacts:
            legs[index] = legs[index]._replace(kind=kind)
        return tuple(legs)

    @property
    def domains(self) -> tuple[Domain, ...]:
        """Of each leg. One that changes the domain counts as the air's."""
        return self.internal.domains or (self.domain,) * max(len(self.points) - 1, 0)

    def depth(self, points: ArrayLike | None = None) -> Floats:
        """Metres below the water's level, of its own points or of others, such as its trajectory's.

        It is negative above the water, and NaN where there is none in the column. Of two bodies, the higher counts.
        """
        if not self.water:
            raise InputError("depth needs a volume that was built with water=")
        places = self._places(points)
        depths = np.full(places.shape[:-1], np.nan)
        for body in self.water:
            is_over = (places >= body.bounds[0]).all(axis=-1) & (places[..., :2] <= body.bounds[1, :2]).all(axis=-1)
            depths = np.where(is_over, np.fmax(depths, body.level - places[..., 2]), depths)
        return depths

    def ned(self, points: ArrayLike | None = None, origin: ArrayLike | None = None) -> Floats:
        """Metres north, east and down from `origin`: by default the start, or the surface above a submerged one."""
        if origin is None and not len(self.points):
            raise InputError("ned needs an origin, since the route has no start")
        zero = np.array(self.points[0] if origin is None else point(origin, "origin"))
        if origin is None and self.water and self.depth(zero) > 0:
            zero[2] += self.depth(zero)
        offsets = self._places(points) - zero
        turned: Floats = offsets[..., [1, 0, 2]] * (1, 1, -1)
        return turned

    def _places(self, points: ArrayLike | None) -> Floats:
        places = self.points if points is None else finite(points, "points")
        if places.shape[-1:] != (3,):
            raise InputError(f"points must have shape (..., 3), not {places.shape}")
        return places

    def explain(self) -> str:
        """The result, and what it took, in plain words."""
        lines = [self.message if self.ok else f"There is no route to fly ({self.status.name}). {self.message}"]
        if self.ok:
            span = math.dist(self.points[0], self.points[-1])
            detour = f", {self.length / span:.2f} times the straight line" if span else ""
            legs = "1 leg" if len(self.points) == 2 else f"{len(self.points) - 1} legs"
            lines.append(f"It has {legs}{detour}.")
            if not math.isclose(self.cost, self.length):
                lines.append(f"The rules make it cost {self.cost:.2f}, where a metre of plain flight costs 1.")
        if len(self.order) > 1:
            lines.append(f"It meets the via points in the order {', '.join(map(str, self.order))}.")
        for leg, kind, link in self.contacts:
            lines.append(f"Leg {leg} follows {link!r}." if link else f"Leg {leg} is a {kind.words}.")
        stats = self.stats
        work = f"{stats.expansions} expansions and {stats.sight_lines} sight lines"
        search = {"none": "no search", "straight": "one straight line"}.get(
            stats.method, f"{stats.method} search, with {work}"
        )
        return "\n".join([*lines, f"Planning took {stats.seconds * 1000:.3g} ms, by {search}."])

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the volume of a path without a vehicle."""
        if self.vehicle:
            return self.__dict__
        return self.__dict__ | {"internal": self.internal._replace(basis=None)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        frozen(self.points)

    def __bool__(self) -> bool:
        """As `ok`, so that `if route:` never takes a failure for a route."""
        return self.ok

    def __repr__(self) -> str:
        summary = f"{len(self.points)} points, {self.length:.2f} m" if self.ok else self.message
        duration = f", {self.trajectory.duration:.1f} s" if self.trajectory else ""
        return f"Route({self.status.name}: {summary}{duration})"

    def _repr_html_(self) -> str:
        facts = {
            "Result": self.message,
            "Legs": len(self.points) - 1 if self.ok else None,
            "Cost": f"{self.cost:.2f}" if self.ok and not math.isclose(self.cost, self.length) else None,
            "Clearance": f"{self.radius:g} m, and {self.spare:.3g} m to spare" if self.ok else None,
            "Battery": None if self.battery is None else f"{self.battery:.0%}",
            "Vehicle": self.vehicle,
            "Planned in": f"{self.stats.seconds * 1000:.3g} ms",
        }
        return html_table(f"Route: {self.status.name}", facts)


def with_any_battery(route: Route) -> Route:
    """Returns a route that fails by its battery alone as a success, to be measured or cut. Others stay as they are."""
    if (overlong := route.internal.overlong) is None:
        return route
    internal = route.internal._replace(overlong=None)
    return replace(route, status=Status.SUCCESS, failure=None, internal=internal, **overlong._asdict())
