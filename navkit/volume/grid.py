"""Where a volume's voxels and chunks lie in the world."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats, Triple

Index = tuple[int, int, int]

LEAST_SLACK = 2.0**-20


@dataclass(frozen=True)
class Grid:
    """Voxels from the corner `low`, enough to cover the box up to `high`, in chunks of side 2**chunk_level."""

    low: Triple
    high: Triple
    voxel_size: float
    chunk_level: int

    @cached_property
    def slack(self) -> float:
        """In voxels: geometry blocks what it comes this near, which outweighs all rounding of world coordinates."""
        return max(LEAST_SLACK, 4 * math.ulp(max(map(abs, self.low + self.high))) / self.voxel_size)

    @cached_property
    def size(self) -> Index:
        """In voxels. A last voxel that only rounding would call for is left out."""
        x, y, z = (
            max(1, math.ceil((high - low) / self.voxel_size - self.slack / 2))
            for low, high in zip(self.low, self.high, strict=True)
        )
        return x, y, z

    @cached_property
    def chunks(self) -> Index:
        x, y, z = (-(-voxels >> self.chunk_level) for voxels in self.size)
        return x, y, z

    def window(self, halo: int) -> Floats:
        """Returns the first voxel and one past the last, with `halo` more all round, shape (2, 3)."""
        return np.array([[-halo] * 3, np.add(self.size, halo)], dtype=float)

    def chunk_corners(self) -> list[Index]:
        """Returns the first voxel of each chunk, in the order of the kernels' tables: x runs fastest."""
        xs, ys, zs = (range(0, voxels, 1 << self.chunk_level) for voxels in self.size)
        return [(x, y, z) for z in zs for y in ys for x in xs]

    def chunk_boxes(self) -> Floats:
        """Returns the low and high world corner of each chunk, shape (n, 2, 3)."""
        return self.to_world(np.array(self.chunk_corners(), float)[:, None] + [[0], [1 << self.chunk_level]])

    def chunks_of(self, world: Floats) -> NDArray[np.intp]:
        """Returns the index of the chunk that is nearest to each of the points, which have shape (n, 3)."""
        x, y, z = self._chunk_places(world).T
        return np.asarray((z * self.chunks[1] + y) * self.chunks[0] + x)

    def chunks_meeting(self, corners: Floats) -> list[int]:
        """Returns the indices of the chunks that a world box, its low and its high corner, meets."""
        if (corners[0] > self.high).any() or (corners[1] < self.low).any():
            return []
        xs, ys, zs = (range(first, last + 1) for first, last in self._chunk_places(corners).T.tolist())
        return [(z * self.chunks[1] + y) * self.chunks[0] + x for z in zs for y in ys for x in xs]

    def _chunk_places(self, world: Floats) -> NDArray[np.intp]:
        return np.asarray(np.clip(self.to_voxels(world), 0, np.subtract(self.size, 1)), np.intp) >> self.chunk_level

    def to_voxels(self, world: Floats) -> Floats:
        """Measures points, or their x and y alone, in voxels from the low corner."""
        with np.errstate(over="ignore"):
            voxels: Floats = world - np.array(self.low[: world.shape[-1]], float)
            voxels /= self.voxel_size
        return voxels

    def to_world(self, voxels: Floats) -> Floats:
        """Converts points in voxels to world points, no higher than the high corner."""
        world: Floats = np.minimum(np.array(self.low) + voxels * self.voxel_size, self.high)
        return world
