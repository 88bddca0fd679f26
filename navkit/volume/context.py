"""What a volume knows besides its voxels."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

from navkit.geometry import Water
from navkit.volume.ground import GroundModel

if TYPE_CHECKING:
    from pyproj import CRS

# What was blocked although no source shows it: under a source that was taken for ground, the columns without ground,
# and the space round a voxel map.
Assumption = Literal["solid below", "no ground", "round a map"]


class Context(NamedTuple):
    overhangs: tuple[bool, ...]  # whether geometry reaches past the three low faces, and then the three high ones
    crs: CRS | None
    water: tuple[Water, ...]
    ground: GroundModel
    datum_error: float  # metres
    assumptions: frozenset[Assumption]
