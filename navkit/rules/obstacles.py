"""The geometry and the hard rules, undilated, for proofs whose radius varies along the way.

Such a proof takes balls: rows of a world point and a radius, each swept to the next.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._core.collision import collision
from navkit._core.octree.tier import Tier
from navkit._utils.validate import Floats
from navkit.rules.hard import ceiling_mask
from navkit.rules.rulebook import Barrier, PlacedTether
from navkit.volume import Volume
from navkit.volume.overlays.derived_tier import masked
from navkit.volume.overlays.masks import Mask, blocks

GEOMETRY, UNSEEN = "the geometry", "the edge of the map, which cuts through its source"
_TOLERANCE = 1e-3  # voxels


class Fault(NamedTuple):
    row: int
    trouble: str  # what follows a subject


class Group(NamedTuple):
    """Obstacles that are tested together, in one tier."""

    tier: Tier
    barriers: Sequence[Barrier]  # none for the geometry


class Obstacles:
    """Tests balls and prisms against the geometry and the hard rules.

    `solids` must be kept clear of by the whole radius, and `limits` by the vehicle's centre. A return to launch keeps
    the `return_limits`, which are those without the bands' lower limits.
    """

    def __init__(self, volume: Volume, barriers: Sequence[Barrier] = (), tethers: Sequence[PlacedTether] = ()) -> None:
        self.volume, self.tethers = volume, tethers
        undilated = [rule._replace(mask=Mask(rule.mask.solids, rule.mask.keeps_in)) for rule in barriers]
        # The surface is no obstacle to a vehicle under water.
        solid = [rule for rule in undilated if rule.has_margin and (rule.is_fence or not rule.mask.keeps_in)]
        self.solids = [Group(volume.internal.occupancy, ()), *self._groups(solid)]
        self.limits = self._groups([rule for rule in undilated if not rule.has_margin])
        limits = (rule for group in self.limits for rule in group.barriers)
        self.return_limits = [rule for rule in limits if rule.band is None or rule.band.high < math.inf]
        self._return_tiers: dict[tuple[int, int], Tier] = {}  # by the limit's index and its drop

    def _groups(self, barriers: Sequence[Barrier]) -> list[Group]:
        masks = [rule.mask for rule in barriers]
        return [Group(masked(self.volume, None, masks, with_graph=False).tier, barriers)] if masks else []

    def first_touch(self, balls: Floats) -> tuple[int, str] | None:
        """Finds the first row that touches a solid, and that solid's name."""
        touches = [(int(row), UNSEEN) for row in np.flatnonzero(self._beyond_faces(balls).any(axis=1))[:1]]
        for group in self.solids:
            for row in collision.touching_steps(group.tier, self._under_top(group, balls, slice(2, 3)), 1):
                touches.append((row, self._name_near(group, balls[row : row + 2])))
        self.volume.internal.raise_if_unread()
        return min(touches, default=None)

    def first_beyond_limits(self, balls: Floats, tolerance: float) -> tuple[int, str] | None:
        """Finds the first row whose centre is farther than `tolerance` beyond a limit, and that limit's name."""
        for group in self.limits:
            table = self._under_top(group, balls, slice(2, 3))
            rows = np.array(collision.touching_steps(group.tier, table, len(table)), int)
            centres = np.clip(table[rows, :3], *self.volume.bounds)
            free = np.empty_like(centres)
            collision.nearest_free(group.tier, tolerance, centres, free)
            for row in rows[np.isnan(free[:, 0])][:1].tolist():
                return row, self._name_near(group, balls[row : row + 1])
        return None

    def first_beyond_return_limits(self, prisms: Floats) -> tuple[int, str] | None:
        """Finds the first prism that breaks one of `return_limits`, and its name.

        A return may rise above the bounds, where there are no voxels. It is then lowered, and each ceiling with it.
        """
        size, top = self.volume.voxel_size, self.volume.bounds[1, 2]
        drops = np.maximum(np.ceil((prisms[:, 9] - top) / size), 0)
        table, touches = np.array(prisms, order="C"), []
        table[:, 8:10] = np.minimum(table[:, 8:10], top - _TOLERANCE * size)
        for index, rule in enumerate(self.return_limits):
            for drop, rows in (0, np.arange(len(drops))), (int(drops.max(initial=0)), np.flatnonzero(drops)):
                if len(rows) and (row := collision.first_touching_prism(self._tier(index, drop), table[rows])) >= 0:
                    touches.append((int(rows[row]), rule.name))
        self.volume.internal.raise_if_unread()
        return min(touches, default=None)

    def _tier(self, index: int, drop: int) -> Tier:
        if (index, drop) not in self._return_tiers:
            rule = self.return_limits[index]
            mask = ceiling_mask(self.volume, rule.band, drop) if rule.band else rule.mask
            self._return_tiers[index, drop] = masked(self.volume, None, [mask], with_graph=False).tier
        return self._return_tiers[index, drop]

    def pushes(self, balls: Floats, groups: Sequence[Group], stride: int) -> Iterator[tuple[NDArray[np.intp], Floats]]:
        """Yields rows of each stretch that touches, and the least moves that free them; NaN inside an obstacle."""
        beyond = self._beyond_faces(balls)
        rows = _sparse(np.flatnonzero(beyond.any(axis=1)), stride)
        yield rows, beyond[rows, :3] - beyond[rows, 3:]
        for group in groups:
            touching = collision.touching_steps(group.tier, np.ascontiguousarray(balls), len(balls))
            rows = _sparse(np.array(touching, int), stride)
            ahead = np.minimum(rows + 1, len(balls) - 1)
            centres, radii = (balls[rows, :3] + balls[ahead, :3]) / 2, np.maximum(balls[rows, 3], balls[ahead, 3])
            away = centres - self._nearest(group, centres, np.inf)
            gaps = np.linalg.norm(away, axis=1)
            with np.errstate(divide="ignore", invalid="ignore"):
                moves = away * (np.maximum(radii - gaps, _TOLERANCE) / gaps)[:, None]
            if (is_inside := gaps == 0).any():
                free = np.empty((is_inside.sum(), 3))
                collision.nearest_free(group.tier, np.inf, centres[is_inside], free)
                out = free - centres[is_inside]
                with np.errstate(divide="ignore", invalid="ignore"):
                    moves[is_inside] = out * (1 + radii[is_inside] / np.linalg.norm(out, axis=1))[:, None]
            yield rows, moves

    def first_touching_prism(self, prisms: Floats, groups: Sequence[Group] | None = None) -> tuple[int, str] | None:
        """Finds the first prism that touches `groups`, by default the solids. Rows are as the kernel takes them."""
        for group in self.solids if groups is None else groups:
            within = self._under_top(group, prisms, slice(8, 10))
            if (row := collision.first_touching_prism(group.tier, within)) >= 0:
                alone = (rule for rule in group.barriers if self._touches_alone(rule, within[row : row + 1]))
                return row, next((rule.name for rule in alone), GEOMETRY)
        self.volume.internal.raise_if_unread()
        top = self.volume.bounds[1, 2] if self.volume.internal.overhangs[-1] else np.inf
        return next(((int(row), UNSEEN) for row in np.flatnonzero(prisms[:, 9] + prisms[:, 10] > top)), None)

    def fence_in_column(self, foot: Floats, top: float) -> str | None:
        """Names a fence that forbids a vertical line down to the ground, where no ball fits."""
        x, y, z = np.clip(foot, *self.volume.bounds).tolist()
        fences = (rule for group in self.solids for rule in group.barriers if rule.is_fence and not rule.mask.keeps_in)
        return next((rule.name for rule in fences if blocks(self.volume, rule.mask, (x, y, z), top)), None)

    def _under_top(self, group: Group, table: Floats, heights: slice) -> Floats:
        """Lowers rows to the top of the bounds, since a rule that reaches that may go on above it."""
        if not group.barriers:
            return np.ascontiguousarray(table)
        table = np.array(table, order="C")
        table[:, heights] = np.minimum(table[:, heights], self.volume.bounds[1, 2])
        return table

    def _touches_alone(self, barrier: Barrier, prisms: Floats) -> bool:
        return collision.first_touching_prism(self._groups([barrier])[0].tier, prisms) >= 0

    def _beyond_faces(self, balls: Floats) -> Floats:
        """Returns how far each ball reaches through those of the bounds' six faces that may have geometry beyond."""
        (low, high), overhangs = self.volume.bounds, self.volume.internal.overhangs
        if not (any(overhangs) and len(balls)):
            return np.zeros((0, 6))
        reach = balls[:, 3].max()
        gaps = [balls[:, i].min() - low[i] for i in range(3)] + [high[i] - balls[:, i].max() for i in range(3)]
        if np.compress(overhangs, gaps).min() >= reach:
            return np.zeros((0, 6))
        depths: Floats = np.maximum(np.hstack([low - balls[:, :3], balls[:, :3] - high]) + balls[:, 3:], 0)
        return depths * overhangs

    def _nearest(self, group: Group, points: Floats, limit: float) -> Floats:
        places = np.empty_like(points)
        collision.nearest_blocked(group.tier, limit, np.ascontiguousarray(points), places)
        return places

    def _name_near(self, group: Group, balls: Floats) -> str:
        if not group.barriers:
            return GEOMETRY
        nearest = self._nearest(group, balls[-1:, :3].copy(), np.inf)[0]
        about = nearest + _TOLERANCE * self.volume.voxel_size * (np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1)
        probes = np.clip(about, *self.volume.bounds).tolist()
        named = (rule for rule in group.barriers if any(blocks(self.volume, rule.mask, probe) for probe in probes))
        return next(named, group.barriers[0]).name


def _sparse(rows: NDArray[np.intp], stride: int) -> NDArray[np.intp]:
    """Keeps every so many rows, and the first of each run."""
    is_first = np.diff(rows, prepend=-2) > 1
    return np.compress(is_first | (rows % stride == 0), rows)
