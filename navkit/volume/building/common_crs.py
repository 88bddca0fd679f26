"""Brings sources into one coordinate system."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from navkit._utils.messages import Argument, warn
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import Mesh, Points, Shape, Source, Terrain, Voxels, geodesy
from navkit.geometry.geographic_shapes import check_degrees, placed
from navkit.geometry.points import points_of
from navkit.geometry.terrain import reprojected
from navkit.volume.grid import Grid

if TYPE_CHECKING:
    from pyproj import CRS

_Placed = Mesh | Points | Terrain | Voxels
_GEOID_NAME = re.compile(r"EGM|mean.sea.level", re.I)  # what EGM96 stands for; a national datum may be metres off it
_LEAST_GAP = 5.0  # metres: a smaller one may be a foundation, or the terrain's own error


def in_one_frame(sources: Sequence[Source], crs: CRS | None = None) -> tuple[list[Source], CRS | None]:
    """Moves the sources to `crs`, or else to that of the first which has one.

    A source without is taken to be in it already.
    """
    systems = [source.crs for source in sources if isinstance(source, _Placed) and source.crs is not None]
    if crs is not None:
        systems.insert(0, crs)
    if not systems:
        return list(sources), None
    doubt = _doubt_of_datums(systems)
    moved = [_moved(source, systems[0]) if isinstance(source, _Placed) else source for source in sources]
    if doubt:
        _check_levels(moved, systems[0], doubt)
        warn(f"{doubt}, so all heights are taken to be from the same one. {_how_to_state()}.")
    return moved, systems[0]


def unread_of(sources: Sequence[Source], crs: CRS | None) -> Floats:
    """Returns the boxes, in the plan of `crs`, where the sources' files hold more than `read` was asked for."""
    boxes = [
        box if source.crs is None else geodesy.moved_box(box, source.crs, crs)
        for source in sources
        if isinstance(source, _Placed)
        for box in getattr(source, "unread", ())
    ]
    return np.reshape(boxes, (-1, 2, 2))


def extent_of(sources: Sequence[Source]) -> Floats | None:
    """Returns the box round the sources that are no shapes, if there are any."""
    boxes = [source.bounds for source in sources if not isinstance(source, Shape)]
    return np.array([np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))]) if boxes else None


def with_shapes_placed(sources: Sequence[Source], crs: CRS | None, bounds: Floats | None, reach: float) -> list[Source]:
    """Converts geographic shapes to metres, and drops those that are far beyond `reach` of the bounds."""
    near = None if bounds is None else bounds + np.array([[-reach], [reach]])
    shapes = ((repr(each), each) for each in sources if isinstance(each, Shape))
    check_degrees(shapes, crs, extent_of(sources) if near is None else near)
    found = [placed(each, crs, "a source", near) if isinstance(each, Shape) else each for each in sources]
    return [source for source in found if source is not None]


def datum_error(sources: Sequence[Source], crs: CRS | None, grid: Grid) -> float:
    """Adds the stated error of the shift from `crs` to WGS 84 to the worst error of a source's place in `crs`."""
    errors = [_shift_error(each, crs) + _rounding(each, grid) for each in sources if isinstance(each, _Placed)]
    own = 0.0 if crs is None else geodesy.shift_error(np.add(grid.low, grid.high)[:2] / 2, crs, geodesy.WGS84)
    return own + max(errors, default=0)


def _shift_error(source: _Placed, crs: CRS | None) -> float:
    if source.crs is None or crs is None or geodesy.is_same_map(source.crs, crs):
        return 0.0
    return geodesy.shift_error(source.bounds.mean(axis=0)[:2], source.crs, crs)


def _rounding(source: _Placed, grid: Grid) -> float:
    """Returns how far float32 may have moved a point, if that is over a quarter voxel along an axis."""
    if not isinstance(source, Mesh | Points) or source.rounding <= grid.voxel_size / 4:
        return 0.0
    error = math.sqrt(3) * source.rounding
    warn(
        f"{source!r} was stored as float32, which has moved it by up to {error:.2g} m. Default margins allow for "
        f"that: add it to any {Argument('spare', is_noun=True)} of your own."
    )
    return error


def _doubt_of_datums(systems: Sequence[CRS]) -> str | None:
    """Refuses vertical datums that differ, or are likely to. Returns the reason if they only may."""
    datums = {geodesy.vertical_datum(system) for system in systems}
    named = sorted(datum for datum in datums if datum is not None)
    others = [datum for datum in named if datum != geodesy.ELLIPSOID]
    is_convertible = None not in datums and len(others) == 1 and _GEOID_NAME.search(others[0])
    if len(named) > 1 and not is_convertible:
        raise InputError(
            f"the sources' heights are measured from {' and from '.join(named)}, which navkit does not convert "
            "between. Convert them first, or override a source's crs if you know that they agree"
        )
    if None not in datums or (not named and all(geodesy.is_same_survey(system, systems[0]) for system in systems)):
        return None
    unstated = ", ".join(sorted({system.name for system in systems if geodesy.vertical_datum(system) is None}))
    doubt = f"no vertical datum is stated with {unstated}"
    if named and not geodesy.is_sea_level(named[0]):  # most maps that state none count from sea level
        raise InputError(
            f"{doubt}, and other heights are from {named[0]}, up to 107 m from sea level. {_how_to_state()}"
        )
    return doubt


def _how_to_state() -> str:
    return (
        f"Add it to the crs, as in 'EPSG:32632+5773' for sea level (heights in feet then need {Argument('units', 'ft')}"
        "). The ellipsoid is +4979 on WGS 84, +4937 on ETRS89 and +6319 on NAD83(2011)"
    )


def _check_levels(sources: Sequence[Source], crs: CRS, doubt: str) -> None:
    """Refuses a source whose foot misses a terrain by about the geoid's height, as one from GNSS does."""
    maps = [source for source in sources if isinstance(source, _Placed)]
    boxes = np.reshape([source.bounds for source in maps], (-1, 2, 3))
    for terrain in (source for source in maps if isinstance(source, Terrain)):
        cells = (boxes[..., :2] - terrain.origin) // terrain.cell_size
        for index in np.flatnonzero(((cells >= 0) & (cells < terrain.heights.shape)).all(axis=(1, 2))):
            (west, south), (east, north) = cells[index].astype(int)
            gap = boxes[index, 0, 2] - np.fmin.reduce(terrain.heights[west : east + 1, south : north + 1], axis=None)
            geoid = abs(geodesy.geoid_under(boxes[index, :1, :2], crs)[0])
            if abs(gap) > _LEAST_GAP and abs(abs(gap) - geoid) < geoid / 3:
                raise InputError(
                    f"{doubt}, and {maps[index]!r} starts {abs(gap):.0f} m {'over' if gap > 0 else 'under'} the "
                    f"terrain: one may count from the ellipsoid, {geoid:.0f} m from sea level there. {_how_to_state()}"
                )


def _moved(source: _Placed, crs: CRS) -> _Placed:
    if (source_crs := source.crs) is None:
        return source
    datums = geodesy.vertical_datum(source_crs), geodesy.vertical_datum(crs)
    lift = 0 if None in datums else (datums[1] == geodesy.ELLIPSOID) - (datums[0] == geodesy.ELLIPSOID)
    is_same_map = geodesy.is_same_map(source_crs, crs)
    if is_same_map and not lift:
        return source
    if isinstance(source, Voxels):
        raise InputError(f"a voxel map in {source_crs.name} cannot be moved to {crs.name}: make it the first source")
    if math.isinf(_shift_error(source, crs)):
        raise InputError(
            f"no exact datum shift is known from {source_crs.name} to {crs.name}, so {source!r} may land tens of "
            f"metres off. Convert it first, or read it with a {Argument('crs')} on the same datum if the two agree"
        )

    def moved(xyz: Floats) -> Floats:
        heights = xyz[:, 2] + (lift * geodesy.geoid_under(xyz[:, :2], source_crs) if lift else 0)
        return np.column_stack([xyz[:, :2] if is_same_map else geodesy.moved(xyz[:, :2], source_crs, crs), heights])

    if isinstance(source, Mesh):
        return Mesh(moved(source.vertices), source.faces, source.fill, rounding=source.rounding)
    if isinstance(source, Points):
        return points_of(source.internal.mapped(moved), source.fill, None, source.rounding)
    return reprojected(source, crs, lift)
