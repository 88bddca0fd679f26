"""Grids of heights or depths: GeoTIFF, Esri ASCII, NetCDF, BAG and other elevation formats."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from navkit._checks import Floats
from navkit.errors import InputError
from navkit.geometry import Terrain, frames
from navkit.readers._raster_ascii import ascii_grid
from navkit.readers._raster_gdal import DRIVERS, gdal_grid
from navkit.readers._raster_grid import Grid, metres_in, warn

SUFFIXES: tuple[str, ...] = (".asc", *DRIVERS)
_SURE_SENTINELS = np.array([-9999, -9999.9, -9999.99, -32767, -32768, -99999, -999999], dtype=np.float32)
_LIKELY_SENTINELS = np.array([-999, -999.9, -999.99, -8888, -88888, 9999, 32767, 65535, 99999, 1e6], dtype=np.float32)
_SENTINEL_GAP = 100  # how far beyond all other values a likely one must lie


def read(path: Path, crs: object, height_unit: float | None, depths: bool) -> Terrain:
    """The terrain in a raster of up to `MAX_CELLS` cells, with its scale, offset and unit applied.

    Cells without data become NaN, which blocks. So do, with a warning, markers that the file fails to declare:
    -9999, -32768 and their kin, anything beyond a billion, and values such as -999 or 65535 where they lie more than
    100 beyond all others. In a scaled band, where any number may be a height, that last rule holds for -9999 and its
    kin too, and the gap must also exceed 5% of the others' range. Zero is a height, unless declared otherwise.

    Args:
        path: The file. Its suffix tells the format.
        crs: The coordinate system, in place of the file's. A grid in degrees that has none needs it.
        height_unit: The metres in one unit of height. By default the band's own unit, then the coordinate system's.
        depths: The values grow downward. A file that says so itself needs no such option, and is negated just once.

    Raises:
        InputError: The file is damaged, cut off or too large, is a colour image, or is not placed on a map.
    """
    grid = ascii_grid(path, wants_crs=crs is None) if path.suffix.lower() == ".asc" else gdal_grid(path)
    heights = _without_sentinels(grid) * grid.scale + grid.offset
    if np.isnan(heights).all():
        raise InputError("it has no heights: every cell is marked as no data")
    if height_unit is None and grid.unit:
        height_unit = metres_in(grid.unit)
        if height_unit is None:
            raise InputError(f"its values are in {grid.unit[:40]!r}, which is no known length: pass units=")

    transform, system = grid.transform, None
    if crs is not None or grid.crs is not None:
        system = frames.as_crs(grid.crs if crs is None else crs)
    elif grid.axis_unit.lower().startswith("degree") or _is_in_degrees(heights, transform):
        raise InputError(
            "its coordinates look like degrees, and it names no coordinate system: pass crs='EPSG:4326' for WGS 84"
        )
    elif factor := metres_in(grid.axis_unit):
        transform = tuple(term * factor for term in transform)
        height_unit = height_unit or 1.0

    points_down = system is not None and any(axis.direction == "down" for axis in system.axis_info)
    is_down = depths or grid.positive == "down" or (points_down and grid.positive != "up")
    if is_down and np.nanmax(heights) < 0:
        warn("this raster is read as depths, but all its values are negative: that puts the seabed above the water")
    if not is_down and not grid.positive and grid.name.lower().startswith("dep") and np.nanmin(heights) >= 0:
        warn(f"this raster's {grid.name!r} is read as heights: pass depths=True if its values grow downward")
    if is_down != points_down:  # `Terrain` itself turns over a system that points down
        heights = 0.0 - heights
    return Terrain.from_raster(heights, transform, system, height_unit)


def _without_sentinels(grid: Grid) -> Floats:
    values = grid.values
    is_marker = np.abs(values) >= 1e9
    rounded = np.where(is_marker, 0, values).astype(np.float32)  # -9999.9 is another number in each type
    is_packed = (grid.scale, grid.offset) != (1, 0)
    if not is_packed:
        is_marker |= np.isin(rounded, _SURE_SENTINELS)
    is_suspect = np.isin(rounded, np.concatenate([_SURE_SENTINELS, _LIKELY_SENTINELS]))
    if is_suspect.any():
        is_plain = ~(is_marker | is_suspect | np.isnan(values))
        low, high = values.min(where=is_plain, initial=np.inf), values.max(where=is_plain, initial=-np.inf)
        # Packing stretches the heights over a whole type, so that a true summit is 32767.
        gap = max(_SENTINEL_GAP, (high - low) / 20 if is_packed else 0)
        is_marker |= is_suspect & ((values < low - gap) | (values > high + gap))
    if not is_marker.any():
        return values
    markers = ", ".join(f"{value:g}" for value in np.unique(values[is_marker])[:4])
    warn(f"{is_marker.sum():,} cells of this raster hold {markers}, which is taken for no data: they are blocked")
    return np.where(is_marker, np.nan, values)


def _is_in_degrees(heights: Floats, transform: tuple[float, ...]) -> bool:
    rows, columns = heights.shape
    corners = np.array([[0, 0, 1], [columns, 0, 1], [0, rows, 1], [columns, rows, 1]]) @ np.reshape(transform, (2, 3)).T
    low, high = corners.min(axis=0), corners.max(axis=0)
    # A whole country, or a patch near the origin, gives itself away by being many times higher than wide.
    is_steep = np.nanmax(heights) - np.nanmin(heights) > 20 * (high - low).max()
    is_fine = np.abs(np.reshape(transform, (2, 3))[:, :2]).max() < 1
    return frames.looks_like_degrees(low, high) or bool(is_steep and is_fine and (np.abs(corners) <= (361, 91)).all())
