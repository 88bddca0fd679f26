"""Warnings about sources that can be built, but probably not as their user means them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress

import numpy as np

from navkit._utils.messages import Argument, warn
from navkit._utils.validate import Floats
from navkit.geometry import Mesh, Points, Source, geodesy

_NEAR = 1000.0  # metres


def warn_about(sources: Sequence[Source], voxel_size: float) -> None:
    """Warns of each mesh or cloud that seems to be in degrees, or that float32 has moved too far."""
    for source in sources:
        if not isinstance(source, Mesh | Points):
            continue
        low, high = source.bounds
        with np.errstate(over="ignore"):
            level, height = (high - low)[:2].max(), (high - low)[2]
        if source.crs is None and geodesy.looks_like_degrees(low, high) and 10 * level < min(height, 5):
            degrees = Argument("crs", "EPSG:4326")
            warn(f"{source!r} looks like longitude and latitude. If it is, read it with {degrees}.")
        if source.rounding > voxel_size / 4:
            warn(
                f"{source!r} was stored as float32, which has moved it by up to {source.rounding:.2g} m: over a "
                "quarter voxel. Keep that much spare, or export it in float64 or about a nearer origin."
            )


def warn_if_far_apart(sources: Sequence[Source], unread: Floats) -> None:
    """Warns of a source without a system that lies far from the others, and from what is unread of their files.

    It is taken to be on their map, and blocks nothing there if it is not.
    """
    has_crs = [getattr(source, "crs", None) is not None for source in sources]
    if not any(has_crs):
        return
    boxes = np.array([*(source.bounds[:, :2] for source in compress(sources, has_crs)), *unread])
    low, high = boxes.min(axis=(0, 1)), boxes.max(axis=(0, 1))
    for source, is_placed in zip(sources, has_crs, strict=True):
        if not (is_placed or getattr(source, "is_geographic", False)):
            gap = np.maximum(low - source.bounds[1, :2], source.bounds[0, :2] - high).max()
            if gap > max(*(high - low), _NEAR):
                problem = f"{source!r} has no coordinate system, and lies {gap:,.0f} m from the sources that have one"
                warn(f"{problem}: read it with {Argument('crs')} and {Argument('offset')}")
