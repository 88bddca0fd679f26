"""The space that `check` proves a path in, and its answer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from navkit._core.collision.collision import first_fault
from navkit._utils import validate
from navkit._utils.validate import Floats, Triple
from navkit.geometry import LatLon
from navkit.motion import Domain
from navkit.planning.explain.blocking_rule import rule_at
from navkit.planning.failure import as_text
from navkit.rules import Rule
from navkit.rules.rulebook import Barrier, Rulebook, rulebook_for
from navkit.volume import Volume
from navkit.volume.building.assembly import FreeSpace
from navkit.volume.overlays.derived_tier import with_room_for

if TYPE_CHECKING:
    from navkit.autopilots.mission import Failsafe, Mission
    from navkit.checking.flown import FlownMission

_BATCH = 256  # pieces between looks at Ctrl-C
_OUTSIDE = 2.0**-20  # voxels: added to a point beyond the bounds, since the kernel allows for rounding there
_ABOUT = 2.0**-10 * np.array(list(product((-1, 1), repeat=3)))  # voxels: a fault is on the border of what it meets


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the verdict on a mission rests on, for `report`. It is no part of the public interface."""

    mission: Mission | None = None
    flown: FlownMission | None = None  # `None` if its flight is not modelled
    failsafe: Failsafe | None = None
    rules: tuple[Rule, ...] = ()
    parts: tuple[Check, ...] = ()  # the answer for each of several

    def __reduce__(self) -> tuple[Any, ...]:
        """Leaves the flight and its volume out of a copy or a pickle."""
        return Evidence, ()


@dataclass(frozen=True)
class Check:
    """The answer of `check`. It is true only if all was proved; otherwise it says where the path first is not clear.

    Attributes:
        ok: Whether all of the path is proved clear.
        message: The same in words.
        failed_at: The world point up to which the path is clear.
        distance: Metres along the path to there.
        leg: For points: the fault is between `points[leg]` and the next.
        time: For a trajectory or a mission: seconds to there.
        item: For a mission: the number of the item that is being flown there. Home is 0.
        latlon: For a mission: `failed_at` on the Earth.
        home: For a mission: the home that was assumed.
        warnings: For a mission: each thing that could not be proved, and each camera item that is ignored.
        battery: The share of a whole battery that it uses: for a route with an endurance, or a mission that is given
            one. Of several, the most.

    Examples:
        >>> volume = nk.build(nk.Box((4, -2, 0), (6, 2, 5)), bounds=((0, -5, 0), (10, 5, 10)), voxel_size=1)
        >>> result = nk.check(volume, [(1, 4, 2), (1, 0, 2), (9, 0, 2)])
        >>> bool(result), result.leg, round(result.distance)
        (False, 1, 5)
    """

    ok: bool
    message: str
    failed_at: Triple | None = None
    distance: float | None = None
    leg: int | None = None
    time: float | None = None
    item: int | None = None
    latlon: LatLon | None = None
    home: LatLon | None = None
    warnings: tuple[str, ...] = ()
    battery: float | None = None
    internal: Evidence = field(default=Evidence(), repr=False, compare=False)
    _is_unproved: bool = field(default=False, repr=False)
    _safe_height: float | None = field(default=None, repr=False)  # at which a return that is not clear would be

    @property
    def verdict(self) -> Literal["clear", "not clear", "unproved"]:
        """The answer in a word. A mission is "unproved" if no fault is certain, but something could not be proved."""
        if self.ok:
            return "clear"
        return "unproved" if self._is_unproved else "not clear"

    def __bool__(self) -> bool:
        return self.ok


class ClearanceChecker(NamedTuple):
    """Tests cubics against one tier of a volume, with the hard rules painted in."""

    volume: Volume  # with the barriers blocked
    barriers: Sequence[Barrier]
    base: Volume
    radius: float  # the tier's
    rulebook: Rulebook | None

    def in_voxels(self, points: Floats) -> Floats:
        """Converts world points to voxels, so that a point outside the bounds stays outside."""
        low, high = self.volume.bounds
        local: Floats = self.volume.internal.grid.to_voxels(points)
        return local + np.where(points > high, _OUTSIDE, 0) - np.where(points < low, _OUTSIDE, 0)

    def first_fault(self, controls: Floats, skipped: Sequence[int] = ()) -> tuple[int, float] | None:
        """Finds the first of some cubics in voxels that is not clear, and the parameter at which it is not."""
        tier, pieces = self.volume.internal.tier(self.radius), np.delete(np.arange(len(controls)), list(skipped))
        for first in range(0, len(pieces), _BATCH):
            if fault := first_fault(tier, controls[pieces[first : first + _BATCH]]):
                return int(pieces[first + fault[0]]), fault[1]
        return None

    def describe_fault(self, point: Floats, subject: str = "The path") -> str:
        """Says whether the bounds, a rule or the geometry stops the path at a point."""
        volume, radius = self.volume, self.radius
        low, high = volume.bounds
        place = as_text(round(coordinate, 3) for coordinate in point.tolist())
        depth = min((point - low).min(), (high - point).min())
        if depth < 0 or (depth < 1e-3 * volume.voxel_size and volume.is_free(point, radius)):
            return f"{subject} leaves the bounds at {place}"
        about = np.clip(point + _ABOUT * volume.voxel_size, low, high)
        for probe in about[self.base.is_free(about, radius) & ~volume.is_free(about, radius)][:1].tolist():
            return f"{subject} is not proved to keep to {rule_at(self.base, self.barriers, probe)}, at {place}"
        return f"{subject} is not proved {radius:g} m clear of the geometry at {place}"


def checker_for(volume: Volume, radius: float | None, rules: tuple[Rule, ...], domain: Domain) -> ClearanceChecker:
    """Makes a checker for the tier that fits a radius. The tier is built if the volume has none."""
    volume = with_room_for(volume, 0 if radius is None else validate.not_negative(radius, "radius"))
    space = FreeSpace(0, volume.internal.occupancy, None) if radius == 0 else volume.internal.space(radius)
    if not (rules or volume.water):
        return ClearanceChecker(volume, (), volume, space.radius, None)
    rulebook = rulebook_for(volume, space, rules, domain)
    return ClearanceChecker(rulebook.volume, rulebook.barriers, volume, space.radius, rulebook)
