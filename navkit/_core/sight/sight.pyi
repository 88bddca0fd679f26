from typing import final

import numpy as np
from numpy.typing import NDArray

from navkit._core.octree.tier import Tier
from navkit._core.terrain.terrain import Surfaces
from navkit._utils.validate import Floats

@final
class Triangles:
    def __new__(cls, corners: Floats, forgiven: float = 0) -> Triangles: ...
    def find_crossed(self, a: Floats, b: Floats, ends: NDArray[np.int64], found: NDArray[np.bool_]) -> None: ...

@final
class Sight:
    def __new__(
        cls,
        occupancy: Tier,
        objects: Tier | None,
        terrain: Surfaces | None,
        has_scan: bool,
        triangles: Triangles | None = None,
    ) -> Sight: ...
    def find_lookouts(
        self, blocked: Tier, ways: Floats, nearest: float, points: Floats, normals: Floats, places: Floats
    ) -> None: ...
    def find_seen(self, eyes: Floats, points: Floats, seen: NDArray[np.bool_]) -> None: ...

@final
class Views:
    def __new__(cls, sight: Sight, eyes: Floats, axes: Floats, across: float, along: float, reach: float) -> Views: ...
    def count(self, enough: int, points: Floats, results: Floats) -> None: ...

@final
class Samples:
    def __new__(
        cls,
        sight: Sight,
        points: Floats,
        normals: Floats,
        voxel_faces: Floats,
        is_oriented: NDArray[np.bool_],
        reach: float,
        least_cosine: float,
    ) -> Samples: ...
    def seen_from(self, eyes: Floats, counts: NDArray[np.int64]) -> bytes: ...
    def find_seen(self, eyes: Floats, indices: NDArray[np.int64], seen: NDArray[np.bool_]) -> None: ...
    def count_framed(
        self, eyes: Floats, axes: Floats, across: float, along: float, enough: int, counts: NDArray[np.int32]
    ) -> None: ...
