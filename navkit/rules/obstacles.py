"""The geometry and the hard rules, undilated, for proofs whose radius varies along the way.

Such a proof takes balls: rows of a world point and a radius, each swept to the next.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._core.collision import collision
from navkit._core.octree.tier import Tier
from navkit._utils.validate import Floats
from navkit.rules.rulebook import Barrier
from navkit.volume import Volume
from navkit.volume.overlays.masked_tier import blocks, masked
from navkit.volume.overlays.masks import Mask

GEOMETRY, UNSEEN = "the geometry", "the edge of the map, which cuts through its source"
_HAIR = 1e-3  # voxels


class Fault(NamedTuple):
    row: int
    trouble: str  # what follows a subject


class Layer(NamedTuple):
    tier: Tier
    barriers: Sequence[Barrier]  # none for the geometry


class Obstacles:
    """`solids` must be kept clear of by the whole radius, and `limits` by the vehicle's centre."""

    def __init__(self, volume: Volume, barriers: Sequence[Barrier] = ()) -> None:
        self.volume = volume
        bare = [own._replace(mask=Mask(own.mask.solids, own.mask.keeps_in)) for own in barriers]
        # The surface is no obstacle to a vehicle under water.
        solid = [own for own in bare if own.has_margin and (own.is_fence or not own.mask.keeps_in)]
        self.solids = [Layer(volume.internal.occupancy, ()), *self._layers(solid)]
        self.limits = self._layers([own for own in bare if not own.has_margin])

    def _layers(self, barriers: Sequence[Barrier]) -> list[Layer]:
        masks = [own.mask for own in barriers]
        return [Layer(masked(self.volume, None, masks, with_graph=False).tier, barriers)] if masks else []

    def first_touch(self, balls: Floats) -> tuple[int, str] | None:
        """The row, and the name of the solid that it touches."""
        touches = [(int(row), UNSEEN) for row in np.flatnonzero(self._beyond_faces(balls).any(axis=1))[:1]]
        for layer in self.solids:
            for row in collision.touching_steps(layer.tier, self._under_top(layer, balls, slice(2, 3)), 1):
                touches.append((row, self._name_near(layer, balls[row : row + 2])))
        self.volume.internal.raise_if_unread()
        return min(touches, default=None)

    def first_beyond_limits(self, balls: Floats, tolerance: float) -> tuple[int, str] | None:
        """The first row whose centre is farther than `tolerance` beyond a limit, and the name of that."""
        for layer in self.limits:
            table = self._under_top(layer, balls, slice(2, 3))
            rows = np.array(collision.touching_steps(layer.tier, table, len(table)), int)
            centres = np.clip(table[rows, :3], *self.volume.bounds)
            free = np.empty_like(centres)
            collision.nearest_free(layer.tier, tolerance, centres, free)
            for row in rows[np.isnan(free[:, 0])][:1].tolist():
                return row, self._name_near(layer, balls[row : row + 1])
        return None

    def pushes(self, balls: Floats, layers: Sequence[Layer], stride: int) -> Iterator[tuple[NDArray[np.intp], Floats]]:
        """Some rows of each stretch that touches, and the least moves that would free them; NaN inside an obstacle."""
        beyond = self._beyond_faces(balls)
        rows = _sparse(np.flatnonzero(beyond.any(axis=1)), stride)
        yield rows, beyond[rows, :3] - beyond[rows, 3:]
        for layer in layers:
            rows = _sparse(
                np.array(collision.touching_steps(layer.tier, np.ascontiguousarray(balls), len(balls)), int), stride
            )
            ahead = np.minimum(rows + 1, len(balls) - 1)
            centres, radii = (balls[rows, :3] + balls[ahead, :3]) / 2, np.maximum(balls[rows, 3], balls[ahead, 3])
            away = centres - self._nearest(layer, centres, np.inf)
            gaps = np.linalg.norm(away, axis=1)
            with np.errstate(divide="ignore", invalid="ignore"):
                moves = away * (np.maximum(radii - gaps, _HAIR) / gaps)[:, None]
            if (is_inside := gaps == 0).any():
                free = np.empty((is_inside.sum(), 3))
                collision.nearest_free(layer.tier, np.inf, centres[is_inside], free)
                out = free - centres[is_inside]
                with np.errstate(divide="ignore", invalid="ignore"):
                    moves[is_inside] = out * (1 + radii[is_inside] / np.linalg.norm(out, axis=1))[:, None]
            yield rows, moves

    def first_touching_prism(self, prisms: Floats, layers: Sequence[Layer] | None = None) -> tuple[int, str] | None:
        """Of rows as `collision.first_touching_prism` takes them, and by default all the solids."""
        for layer in self.solids if layers is None else layers:
            within = self._under_top(layer, prisms, slice(8, 10))
            if (row := collision.first_touching_prism(layer.tier, within)) >= 0:
                alone = (own for own in layer.barriers if self._touches_alone(own, within[row : row + 1]))
                return row, next((own.name for own in alone), GEOMETRY)
        self.volume.internal.raise_if_unread()
        top = self.volume.bounds[1, 2] if self.volume.internal.overhangs[-1] else np.inf
        return next(((int(row), UNSEEN) for row in np.flatnonzero(prisms[:, 9] + prisms[:, 10] > top)), None)

    def fence_in_column(self, foot: Floats, top: float) -> str | None:
        """The name of one that forbids a vertical line down to the ground, where no ball fits."""
        x, y, z = np.clip(foot, *self.volume.bounds).tolist()
        fences = (own for layer in self.solids for own in layer.barriers if own.is_fence and not own.mask.keeps_in)
        return next((own.name for own in fences if blocks(self.volume, own.mask, (x, y, z), top)), None)

    def _under_top(self, layer: Layer, table: Floats, heights: slice) -> Floats:
        """A rule that reaches the top of the bounds may go on above it."""
        table = np.array(table, order="C")
        if layer.barriers:
            table[:, heights] = np.minimum(table[:, heights], self.volume.bounds[1, 2])
        return table

    def _touches_alone(self, barrier: Barrier, prisms: Floats) -> bool:
        return collision.first_touching_prism(self._layers([barrier])[0].tier, prisms) >= 0

    def _beyond_faces(self, balls: Floats) -> Floats:
        """How far each reaches through the three low and the three high faces, where geometry may be beyond them."""
        if not any(self.volume.internal.overhangs):
            return np.zeros((0, 6))
        low, high = self.volume.bounds
        depths: Floats = np.maximum(np.hstack([low - balls[:, :3], balls[:, :3] - high]) + balls[:, 3:], 0)
        return depths * self.volume.internal.overhangs

    def _nearest(self, layer: Layer, points: Floats, limit: float) -> Floats:
        places = np.empty_like(points)
        collision.nearest_blocked(layer.tier, limit, np.ascontiguousarray(points), places)
        return places

    def _name_near(self, layer: Layer, balls: Floats) -> str:
        if not layer.barriers:
            return GEOMETRY
        nearest = self._nearest(layer, balls[-1:, :3].copy(), np.inf)[0]
        about = nearest + _HAIR * self.volume.voxel_size * (np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1)
        probes = np.clip(about, *self.volume.bounds).tolist()
        named = (own for own in layer.barriers if any(blocks(self.volume, own.mask, probe) for probe in probes))
        return next(named, layer.barriers[0]).name


def _sparse(rows: NDArray[np.intp], stride: int) -> NDArray[np.intp]:
    """Every so many, and the first of each run."""
    is_first = np.diff(rows, prepend=-2) > 1
    kept: NDArray[np.intp] = rows[is_first | (rows % stride == 0)]
    return kept
