"""A request's rules, made ready for one tier of one volume. The last few are kept, since that takes long."""

from __future__ import annotations

import contextlib
import copy
import math
import threading
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from navkit._core.costs.costs import Costs
from navkit._utils import validate
from navkit._utils.dates import Time, checked_time
from navkit._utils.validate import Triple
from navkit.geometry import KeepIn, NoFly, Shape
from navkit.geometry.fences import Fence, Region
from navkit.geometry.geographic_shapes import check_degrees
from navkit.geometry.places import Position
from navkit.motion import Domain
from navkit.motion.vehicle import Limits
from navkit.rules import hard, kinds
from navkit.rules.conflicts import check_together
from navkit.rules.flow import flow_row, too_strong_mask
from navkit.rules.kinds import NO_FLY, Flow, HeightBand, Link, Rule, Tabu, Tether, Zone
from navkit.rules.soft import CostTable, MaskRow
from navkit.rules.velocity_field import departing, source_of
from navkit.volume import Volume
from navkit.volume.building.assembly import FreeSpace
from navkit.volume.overlays.derived_tier import masked
from navkit.volume.overlays.masks import Mask, MaskPart, blocks

_CACHE_SIZE = 4
_RINGS = 3  # of a preferred clearance
_lock = threading.Lock()
_cache: WeakKeyDictionary[Volume, dict[tuple[Hashable, ...], Rulebook]] = WeakKeyDictionary()


class Barrier(NamedTuple):
    """A hard rule."""

    name: str
    mask: Mask
    is_fence: bool = True  # whether it also holds on the way up from the ground, and along a link
    band: HeightBand | None = None  # that it stands for
    has_margin: bool = True  # whether the radius and any spare are kept from it, or only the vehicle's centre

    @property
    def is_band(self) -> bool:
        return self.band is not None


class Shortcut(NamedTuple):
    """A link, in one direction."""

    start: Triple
    end: Triple
    cost: float
    link: Link


def checked_rules(rules: Rule | Iterable[Rule] | None) -> tuple[Rule, ...]:
    """Returns one rule or several as a tuple. `Rulebook` checks that they are rules."""
    if rules is None:
        return ()
    if isinstance(rules, str | bytes) or not isinstance(rules, Iterable):
        return (rules,)
    return tuple(rules)


def rules_departing(rules: tuple[Rule, ...], depart: Time | None) -> tuple[Rule, ...]:
    """Counts the times of a flow among the rules from the departure. Without such a flow, that makes no difference."""
    if depart is not None:
        checked_time(depart, "depart")
    if Flow not in map(type, rules):
        return rules
    return tuple(departing(rule, depart) if isinstance(rule, Flow) else rule for rule in rules)


def rulebook_for(
    volume: Volume, space: FreeSpace, rules: tuple[Rule, ...], domain: Domain = "air", limits: Limits | None = None
) -> Rulebook:
    """Compiles rules for one tier, or finds them in the cache.

    Rules are known by their identity. Equal ones that are made anew still share the tiles that were derived.
    """
    if Flow not in map(type, rules):
        limits = None  # only a flow depends on the vehicle
    elif any(isinstance(rule, Flow) and rule.depart is not None for rule in rules):
        sources = tuple(source_of(rule) if isinstance(rule, Flow) else rule for rule in rules)
        return rulebook_for(volume, space, sources, domain, limits).for_departure(rules)
    key = (volume.internal.tiles.generation, rules, space.tier, domain, limits)
    with contextlib.suppress(KeyError, TypeError):  # what cannot be hashed is no rule, as the rulebook will say
        return _cache[volume][key]
    rulebook = Rulebook(rules)
    rulebook.prepare(volume, space, domain, limits)
    with _lock:
        kept = [item for item in _cache.get(volume, {}).items() if item[0][0] == key[0]]
        _cache[volume] = dict([*kept[1 - _CACHE_SIZE :], (key, rulebook)])
    return rulebook


class PlacedTether(NamedTuple):
    """A `Tether` in world coordinates."""

    name: str
    anchor: Triple
    length: float
    reels_in: bool


class Rulebook:
    """A request's compiled rules. It holds no reference to the volume that it is for, which would keep that alive.

    Attributes:
        volume: Has one tier, with the hard rules blocked in it.
        barriers: The hard rules.
        fence_rules: Those of them that have an outline.
        costs: The soft ones, if there are any.
        least: No factor of costs is lower.
        shortcuts: The links that can be used.
        unusable: Why the others cannot.
    """

    def __init__(self, rules: tuple[Rule, ...]) -> None:
        check_together(rules)
        self.rules = rules
        self.barriers: list[Barrier] = []
        self.fence_rules: tuple[Fence, ...] = ()
        self._profile = next((rule for rule in rules if isinstance(rule, kinds.ZoneProfile)), None)
        self.flow = next((rule for rule in rules if isinstance(rule, Flow)), None)
        self.tethers: list[PlacedTether] = []
        self.costs: Costs | None = None
        self.least = 1.0
        self.shortcuts: list[Shortcut] = []
        self.unusable: list[str] = []

    def prepare(self, volume: Volume, space: FreeSpace, domain: Domain, limits: Limits | None) -> None:
        """Compiles the rules for one tier. `limits` are those of a vehicle that plans in a gridded flow."""
        grid = volume.internal.grid
        self._radius, self._table = space.radius, CostTable(grid)
        if volume.water and domain != "climb":  # a hull crawler works above the water and below it
            name = "the surface or the edge of the water" if domain == "underwater" else "the water"
            mask = hard.water_mask(grid, volume.water, space.radius, keeps_in=domain == "underwater")
            self.barriers.append(Barrier(name, mask, is_fence=False))
        named = [(f"rules[{index}], {rule!r}", rule) for index, rule in enumerate(self.rules)]
        for name, rule in named:
            self._add(volume, space, rule, name)
        shapes = [(name, shape) for name, rule in named if isinstance(rule, Region) for shape in rule.shapes]
        check_degrees(shapes, volume.crs, volume.bounds)
        self._flow_row = partial(flow_row, grid, limits=limits) if limits else None
        self._price()
        if self.flow and limits and (strong := too_strong_mask(grid, self.flow, limits)):
            name = f"{self.flow!r}, which is too strong for the vehicle there"
            self.barriers.append(Barrier(name, strong, is_fence=False, has_margin=False))
        self.volume = with_barriers(volume, space, self.barriers)
        self._add_links(volume)

    def for_departure(self, rules: tuple[Rule, ...]) -> Rulebook:
        """Returns it for the same rules, but with the flow's times counted from a departure. They share their space."""
        moved = copy.copy(self)
        moved.rules, moved.flow = rules, next(rule for rule in rules if isinstance(rule, Flow))
        moved._price()
        return moved

    def _price(self) -> None:
        self.costs, self.least = self._table.finish(self._flow_row(self.flow) if self.flow and self._flow_row else None)

    @property
    def least_rate(self) -> float:
        """No way between two places costs less than this for each metre between them."""
        return 0 if self.shortcuts else self.least

    @property
    def has_clock(self) -> bool:
        """Whether its costs depend on the time."""
        return self.costs is not None and self.flow is not None and self.flow.times is not None

    @cached_property
    def has_directions(self) -> bool:
        """Whether the way back may cost other than the way there."""
        return self.flow is not None or any(shortcut.link.one_way for shortcut in self.shortcuts)

    @cached_property
    def limits(self) -> tuple[HeightBand | Tether, ...]:
        """The hard bands and the tethers."""
        bands = (rule for rule in self.rules if isinstance(rule, HeightBand) and rule._cost >= NO_FLY)
        return (*bands, *(rule for rule in self.rules if isinstance(rule, Tether)))

    @cached_property
    def fence_barriers(self) -> list[Barrier]:
        return [barrier for barrier in self.barriers if barrier.is_fence]

    def fence_in_climb(self, volume: Volume, foot: Triple, top: float) -> str | None:
        """Names a fence that forbids a climb from the ground. The margin may be outside a keep-in that is on it."""
        if not self.fence_barriers:
            return None
        x, y = volume.internal.grid.to_voxels(np.array(foot[:2]))
        west, south, _, east, north, _ = self._fence_extents.T
        is_near = (west <= x) & (x <= east) & (south <= y) & (y <= north)
        aloft = (*foot[:2], min(foot[2] + self._radius + 2 * volume.voxel_size, top))
        for (name, mask, *_), near in zip(self.fence_barriers, is_near.tolist(), strict=True):
            if (near or mask.keeps_in) and blocks(volume, mask, aloft if mask.keeps_in else foot, top):
                return name
        return None

    @cached_property
    def _fence_extents(self) -> np.typing.NDArray[np.int64]:
        return np.array([barrier.mask.extent for barrier in self.fence_barriers]).reshape(-1, 6)

    def _add(self, volume: Volume, space: FreeSpace, rule: Rule, name: str) -> None:
        grid = volume.internal.grid
        if isinstance(rule, NoFly | KeepIn):
            mask = hard.region_mask(volume, rule, name, space.radius, keeps_in=isinstance(rule, KeepIn))
            self.barriers.append(Barrier(name, mask))
            self.fence_rules += (rule,)
        elif isinstance(rule, Zone):
            self._add_zone(volume, rule, name)
        elif isinstance(rule, HeightBand):
            self._add_band(volume, rule, name)
        elif isinstance(rule, kinds.CostField):
            self._table.add_field(rule)
            if forbidden := hard.field_mask(grid, rule, space.radius):
                self.barriers.append(Barrier(name, forbidden))
        elif isinstance(rule, Tabu):
            start, end = _point(rule.start, name, volume), _point(rule.end, name, volume)
            self.barriers.append(Barrier(name, hard.tabu_mask(grid, start, end, rule.radius), has_margin=False))
        elif isinstance(rule, Tether):
            self.tethers.append(PlacedTether(name, _point(rule.anchor, repr(rule), volume), rule.length, rule.reels_in))
        elif isinstance(rule, kinds.PreferClearance):
            self._add_clearance(volume, rule, name)
        elif isinstance(rule, kinds.PreferOpen) and rule.penalty:
            factors = [1 + rule.penalty * share for share in (1, 1, 1, 2 / 3, 1 / 3, 0)]
            self._table.add_mask(MaskRow(space.tier, factors[0], factors, grain=4))

    def _add_zone(self, volume: Volume, zone: Zone, name: str) -> None:
        cost = self._profile._cost_of(zone) if self._profile else zone.cost
        if cost >= NO_FLY:
            reason = "" if zone.cost >= NO_FLY else f", which {self._profile!r} forbids"
            self.barriers.append(Barrier(name + reason, hard.region_mask(volume, zone, name, self._radius)))
            self.fence_rules += (NoFly(zone.shapes, above=zone.above, name=zone.name),)
        elif cost != 1 and "ground" in zone.above:
            shapes = hard.shapes_in(volume, zone, name)
            self._add_soft(volume, hard.region_mask(volume, zone, name, 0), cost, shapes)
        elif cost != 1:
            self._table.add_zone(hard.shapes_in(volume, zone, name), cost)

    def _add_band(self, volume: Volume, band: HeightBand, name: str) -> None:
        if band._cost >= NO_FLY:
            mask = hard.band_mask(volume, band, name)
            self.barriers.insert(0, Barrier(name, mask, is_fence=False, band=band, has_margin=False))
        elif band._cost != 1 and band.above == "ground":
            self._add_soft(volume, hard.band_mask(volume, band, name), band._cost)
        elif band._cost != 1:
            self._table.add_zone(hard.outside_of(band, volume, name), band._cost)

    def _add_clearance(self, volume: Volume, rule: kinds.PreferClearance, name: str) -> None:
        hard.check_reach(name, rule.distance / volume.voxel_size)
        everywhere = hard.all_of(volume.internal.grid)
        for ring in reversed(range(_RINGS)):  # each holds those after it
            distance = rule.distance - (rule.distance - self._radius) * (_RINGS - 1 - ring) / _RINGS
            if distance > self._radius and rule.penalty:
                far = MaskPart(everywhere, low=distance / volume.voxel_size, by_distance=True)
                self._add_soft(volume, Mask([far], keeps_in=True), (1 + rule.penalty) ** (1 / _RINGS), inner_count=ring)

    def _add_soft(
        self, volume: Volume, mask: Mask, cost: float, shapes: Sequence[Shape] = (), inner_count: int = 0
    ) -> None:
        tier = masked(volume, None, [mask], with_graph=False).tier
        self._table.add_mask(MaskRow(tier, cost, inner_count=inner_count), shapes)

    def _add_links(self, volume: Volume) -> None:
        links = [(index, rule) for index, rule in enumerate(self.rules) if isinstance(rule, Link)]
        if not links:
            return
        fenced = masked(volume, None, [barrier.mask for barrier in self.fence_barriers], with_graph=False)
        fences = Volume(volume.internal.with_spaces(fenced))
        for index, link in links:
            name = f"rules[{index}], {link!r}"
            start, end = _point(link.start, name, volume), _point(link.end, name, volume)
            cost = math.dist(start, end) if link.cost is None else link.cost
            if not self.volume.is_free([start, end]).all():
                self.unusable.append(f"{name}, has an end that is not free")
            elif cost >= NO_FLY or not fences.segment_free(start, end):
                self.unusable.append(f"{name}, is forbidden by its cost or by a fence")
            else:
                self.shortcuts.append(Shortcut(start, end, cost, link))
                if not link.one_way:
                    self.shortcuts.append(Shortcut(end, start, cost, link))


NO_RULES: Rulebook = Rulebook(())


def with_barriers(volume: Volume, space: FreeSpace, barriers: Sequence[Barrier]) -> Volume:
    """Returns a volume of one tier: `space`, with the barriers blocked in it."""
    masks = [barrier.mask for barrier in barriers]
    return Volume(
        volume.internal.with_spaces(masked(volume, space, masks, space.graph is not None) if masks else space)
    )


def _point(place: Triple | Position, name: str, volume: Volume) -> Triple:
    return validate.point(volume.internal.in_world(place, name), name)
