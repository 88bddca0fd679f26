"""Point clouds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.immutable import Fixed
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import geodesy
from navkit.geometry.clouds.blocks import Blocks, Classes
from navkit.geometry.coordinates import placed, rounding_of

if TYPE_CHECKING:
    from pyproj import CRS

CloudFill = Literal["below", "none", "points"] | None
UNFILLED: tuple[CloudFill, ...] = ("none", "points")


class Points(Fixed):
    """A scan, Z up. One that was seen from above is solid below, with its gaps closed, and unknown beyond its outline.

    In any other, such as a room's or a statue's, each point blocks its voxel, and no route passes between the points.

    Args:
        xyz: Shape (n, 3), in metres, or else in the units of `crs`.
        fill: `"none"` blocks the surface alone, and `"below"` all beneath it, whatever the scan shows. `"points"` takes
            each point for an obstacle of its own, so that routes may pass between them.
        crs: As for `Mesh`.
        rounding: As for `Mesh`.
        classes: The LAS class of each point. 2, 8, 9 and 40 are the bare ground, and 7 and 18 are noise.

    Attributes:
        bounds: The low and high corner of `xyz`.
        noise: The points that are classed as noise. Each blocks its own voxel, and fills nothing.

    Examples:
        >>> cloud = nk.Points([(0, 0, 0), (4, 2, 1), (2, 1, 90)], classes=[2, 2, 7])
        >>> cloud.bounds.tolist(), cloud.noise.tolist()
        ([[0.0, 0.0, 0.0], [4.0, 2.0, 1.0]], [[2.0, 1.0, 90.0]])
    """

    __slots__ = ("bounds", "crs", "fill", "internal", "noise", "rounding", "unread")
    unread: Floats  # as for `Terrain`

    def __init__(
        self,
        xyz: ArrayLike,
        fill: CloudFill = None,
        *,
        crs: object = None,
        rounding: float | None = None,
        classes: ArrayLike | None = None,
    ) -> None:
        points, codes = placed(xyz, "xyz", None)[0], None
        if not len(points):
            raise InputError("xyz is empty: a cloud needs at least one point")
        if classes is not None:
            codes = validate.array(classes, "classes")
            if codes.shape != (len(points),) or codes.dtype == bool or not 0 <= codes.min() <= codes.max() <= 255:
                raise InputError(f"classes must be a LAS class number for each of the {len(points)} points")
            codes = codes.astype(np.uint8)
        blocks, system = not_all_noise(Blocks([(points, codes)])), None
        if crs is not None:
            conversion = geodesy.conversion_for(blocks.sample(geodesy.SAMPLE), crs)
            blocks, system = blocks.mapped(conversion.apply), conversion.target
        rounding = rounding_of(xyz, crs) if rounding is None else validate.not_negative(rounding, "rounding")
        self._set(blocks, fill, system, rounding)

    def _set(self, blocks: Blocks, fill: CloudFill, crs: CRS | None, rounding: float) -> None:
        self.internal, self.crs, self.rounding = blocks, crs, rounding
        self.bounds: Floats = blocks.corners
        self.noise: Floats = blocks.noise
        self.fill: CloudFill = validate.choice(fill, "a cloud's fill", (None, "below", *UNFILLED))

    @property
    def xyz(self) -> Floats:
        """The points that are not noise. Those of a large file come into memory only when this is asked for.

        Examples:
            >>> nk.Points([(0, 0, 0), (2, 1, 90)], classes=[2, 7]).xyz.tolist()
            [[0.0, 0.0, 0.0]]
        """
        return self.internal.whole[0]

    @property
    def classes(self) -> Classes | None:
        """The classes of `xyz`, or `None`.

        Examples:
            >>> nk.Points([(0, 0, 0), (2, 1, 90)], classes=[2, 7]).classes.tolist()
            [2]
        """
        return self.internal.whole[1]

    def __repr__(self) -> str:
        return f"Points({len(self.internal)} points, fill={self.fill!r})"


def points_of(blocks: Blocks, fill: CloudFill, crs: CRS | None, rounding: float) -> Points:
    """Makes a cloud of blocks that are in metres already."""
    cloud = Points.__new__(Points)
    cloud._set(blocks, fill, crs, rounding)
    return cloud


def not_all_noise(blocks: Blocks) -> Blocks:
    if not len(blocks):
        raise InputError("all of its points are classed as noise")
    return blocks
