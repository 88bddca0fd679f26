"""Brings sources into one coordinate system."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from navkit._checks import Floats
from navkit.errors import InputError, NavkitWarning
from navkit.geometry import Box, Mesh, Points, Shape, Source, Terrain, frames
from navkit.geometry.projecting import corners_of, placed
from navkit.geometry.terrain import resampled

if TYPE_CHECKING:
    from pyproj import CRS

_Placed = Mesh | Points | Terrain


def in_one_frame(sources: Sequence[Source], crs: CRS | None = None) -> tuple[list[Source], CRS | None]:
    """`crs`, or else that of the first source that has one. A source without is taken to be in it already."""
    systems = [source.crs for source in sources if isinstance(source, _Placed) and source.crs is not None]
    systems = systems if crs is None else [crs, *systems]
    if not systems:
        return list(sources), None
    _check_datums(systems)
    return [_moved(source, systems[0]) if isinstance(source, _Placed) else source for source in sources], systems[0]


def world_bounds(bounds: Box, crs: CRS | None) -> Floats:
    """Of geographic bounds, the box that holds their four corners."""
    if not bounds.is_geographic:
        return bounds.bounds
    if crs is None:
        raise InputError("bounds are LatLons, but no source has a coordinate system: read one with crs=")
    corners = frames.moved(corners_of(bounds), frames.WGS84, crs)
    return np.array([[*corners.min(axis=0), bounds.low[2] + 0.0], [*corners.max(axis=0), bounds.high[2] + 0.0]])


def with_shapes_placed(sources: Sequence[Source], crs: CRS | None, bounds: Floats | None, reach: float) -> list[Source]:
    """Geographic shapes in metres, without those that are far beyond `reach` of the bounds."""
    near = None if bounds is None else bounds + np.array([[-reach], [reach]])
    found = [placed(each, crs, "a source", near) if isinstance(each, Shape) else each for each in sources]
    return [source for source in found if source is not None]


def _check_datums(systems: Sequence[CRS]) -> None:
    datums = {frames.vertical_datum(system) for system in systems}
    named = sorted(datum for datum in datums if datum is not None)
    if len(named) > 1:
        raise InputError(
            f"the sources' heights are measured from {' and from '.join(named)}, which navkit does not convert "
            "between. Convert them first, or override a source's crs if you know that they agree"
        )
    if None in datums and (named or not all(frames.is_same_map(system, systems[0]) for system in systems)):
        unstated = ", ".join(sorted({system.name for system in systems if frames.vertical_datum(system) is None}))
        warnings.warn(
            f"no vertical datum is stated with {unstated}, so all heights are taken to be from "
            f"{named[0] if named else 'the same one'}. A compound crs, such as 'EPSG:32632+5773', states it.",
            NavkitWarning,
            stacklevel=4,
        )


def _moved(source: _Placed, crs: CRS) -> _Placed:
    if source.crs is None or frames.is_same_map(source.crs, crs):
        return source

    def moved(xyz: Floats) -> Floats:
        return np.column_stack([frames.moved(xyz[:, :2], source.crs, crs), xyz[:, 2]])

    if isinstance(source, Mesh):
        return Mesh(moved(source.vertices), source.faces, source.fill, rounding=source.rounding)
    if isinstance(source, Points):
        return Points(moved(source.xyz), source.fill, rounding=source.rounding)
    heights, affine = resampled(
        source.heights, np.column_stack([np.diag(source.cell_size), source.origin]), source.crs, crs
    )
    return Terrain(heights, affine[:, 2], np.diag(affine))
