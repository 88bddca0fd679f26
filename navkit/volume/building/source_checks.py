"""Refuses sources that could be built, but would not block the place that their user means."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from navkit._utils.messages import Argument, warn
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import Box, Mesh, Points, Shape, Source, geodesy

if TYPE_CHECKING:
    from pyproj import CRS

_NEAR = 1000.0  # metres
_REGION = 100_000.0  # metres: shapes and obstacles may be listed for far more than the map

_SAME_REGION = 2.0  # degrees


def check_in_metres(sources: Sequence[Source], crs: CRS | None, *, has_map: bool = False) -> None:
    """Refuses a source that seems to be in degrees. On a map it may be a pole, unless the map is at those degrees."""
    maps = [source for source in sources if not isinstance(source, Shape) or _may_be_ground(source)]
    doubtful = list(filter(_looks_like_degrees, maps))
    for source in doubtful:
        doubt = f"{source!r} looks like longitude and latitude. If it is, read it with {Argument('crs', 'EPSG:4326')}"
        if len(doubtful) == len(maps) and not has_map:
            raise InputError(f"{doubt}. If it is in metres, move it to the origin with {Argument('offset')}")
        if crs is not None and _is_at_its_degrees(source.bounds.mean(axis=0)[:2], crs):
            raise InputError(f"{doubt}. If it is in the map's metres, read it with the volume's crs")
        warn(f"{doubt}.")


def _may_be_ground(shape: Shape) -> bool:
    return isinstance(shape, Box) and not (shape.is_geographic or geodesy.looks_like_degrees(*shape.bounds))


def _is_at_its_degrees(place: Floats, crs: CRS) -> bool:
    away = (geodesy.moved(place, crs, geodesy.WGS84) - place + 180) % 360 - 180
    return bool(np.abs(away).max() < _SAME_REGION)


def _looks_like_degrees(source: Source) -> bool:
    if not isinstance(source, Mesh | Points) or source.crs is not None:
        return False
    low, high = source.bounds
    with np.errstate(over="ignore"):
        level, height = (high - low)[:2].max(), (high - low)[2]
    return geodesy.looks_like_degrees(low, high) and bool(10 * level < min(height, 5))


def check_together(sources: Sequence[Source], moved: Sequence[Source], unread: Floats) -> None:
    """Refuses a source without a system that lies far from the others, and from what is unread of their files.

    It is taken to be on their map, and would block nothing there. `moved` are the sources in one frame.
    """
    has_crs = [getattr(source, "crs", None) is not None for source in sources]
    if any(has_crs):
        boxes = np.array([*(source.bounds[:, :2] for source in compress(moved, has_crs)), *unread])
        plan = np.array([boxes.min(axis=(0, 1)), boxes.max(axis=(0, 1))])
        for source in sources:
            check_near(source, plan, _REGION if isinstance(source, Shape) else _NEAR)


def check_near(source: Source, plan: Floats, reach: float = _REGION) -> None:
    """Refuses a source without a system that misses a map by more than `reach`, and by more than the map's size."""
    if getattr(source, "crs", None) is not None or getattr(source, "is_geographic", False):
        return
    gap = np.maximum(plan[0] - source.bounds[1, :2], source.bounds[0, :2] - plan[1]).max()
    if gap > max(*(plan[1] - plan[0]), reach):
        remedy = f"read it with {Argument('crs')} and {Argument('offset')}"
        remedy = "give it in the map's coordinates or as LatLons" if isinstance(source, Shape) else remedy
        raise InputError(
            f"{source!r} has no coordinate system, and lies {gap:,.0f} m from the map: {remedy}, or leave it out"
        )
