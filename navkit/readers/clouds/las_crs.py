"""The coordinate system and units of a LAS file.

laspy's own `parse_crs` passes over liblas's record and the keys for units and heights, and takes a user-defined
projection for the degrees that it is based on.

Here the system comes from the WKT record, or else from the GeoTIFF keys, which also give the units and the vertical
datum. Heights with no unit of their own have the map's. A `crs` without a vertical part leaves the file's unit of
height in force. Geocentric points get a local map, with heights above the ellipsoid.
"""

from __future__ import annotations

import struct
from typing import Any, NamedTuple

import numpy as np

from navkit._utils.messages import Argument, warn
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.readers.rasters.gdal import opened_raster, workspace

Records = dict[tuple[str, int], bytes]  # the variable-length records, by user and number

_WKT_RECORDS = (("LASF_Projection", 2112), ("liblas", 2112))
_KEY_RECORD = ("LASF_Projection", 34735)
_MODEL, _GEOGRAPHIC, _PROJECTED, _UNIT, _VERTICAL, _HEIGHT_UNIT = 1024, 2048, 3072, 3076, 4096, 4099
_DATUM, _ELLIPSOID, _PROJECTION, _METHOD = 2050, 2056, 3074, 3075
_MODEL_PROJECTED, _MODEL_GEOGRAPHIC, _MODEL_GEOCENTRIC, _USER_DEFINED = 1, 2, 3, 32767
_HIGHEST = 100e3  # metres from the ellipsoid


class Declared(NamedTuple):
    crs: Any = None
    unit: float | None = None
    height_unit: float | None = None
    geocentric: Any = None  # the system of X, Y and Z from the Earth's centre, for which `crs` is that of degrees


def declared(records: Records) -> Declared:
    import pyproj

    keys = _keys(records.get(_KEY_RECORD, b""))
    unit, height_unit = _metres(pyproj, keys.get(_UNIT)), _metres(pyproj, keys.get(_HEIGHT_UNIT))
    try:
        crs = _from_wkt(pyproj, records, is_needed=not keys) or _from_keys(pyproj, records, keys, unit)
    except pyproj.exceptions.CRSError as error:
        raise InputError("the coordinate system that it declares is damaged or unknown: give crs") from error
    if keys.get(_MODEL) == _MODEL_GEOCENTRIC or (crs is not None and crs.is_geocentric):
        return _geocentric(pyproj, crs)
    if crs is None:
        return Declared(None, unit, height_unit)
    if len(crs.axis_info) == 2 and not crs.is_engineering and (vertical := _vertical(pyproj, keys.get(_VERTICAL))):
        if keys[_VERTICAL] < 5200:  # a datum alone, which has no unit
            height_unit = height_unit or (crs.axis_info[0].unit_conversion_factor if crs.is_projected else 1.0)
        crs = pyproj.CRS(pyproj.crs.CompoundCRS(f"{crs.name} + {vertical.name}", [crs, vertical]).to_wkt())
    if len(crs.axis_info) > 2:
        height_unit = height_unit or crs.axis_info[2].unit_conversion_factor
    if crs.is_engineering:  # a site's own grid
        return Declared(None, crs.axis_info[0].unit_conversion_factor, height_unit)
    return Declared(crs, None, height_unit)


def _geocentric(pyproj: Any, crs: Any) -> Declared:
    """Keys may name only the datum's degrees, or nothing: frames about the Earth's centre agree within two metres."""
    description = (crs or pyproj.CRS.from_epsg(4978)).geodetic_crs.to_json_dict()
    description.pop("id", None)

    def like(code: int) -> Any:
        model = pyproj.CRS.from_epsg(code).to_json_dict()
        return pyproj.CRS.from_json_dict(description | {key: model[key] for key in ("type", "coordinate_system")})

    return Declared(like(4979), geocentric=crs if crs is not None and crs.is_geocentric else like(4978))


def in_degrees(xyz: Floats, system: Declared) -> Floats:
    """Converts geocentric points to longitude, latitude and height above the ellipsoid."""
    import pyproj

    transformer = pyproj.Transformer.from_crs(system.geocentric, system.crs, always_xy=True)
    places = np.column_stack(transformer.transform(*xyz.T.tolist() if len(xyz) == 1 else xyz.T))
    if not (np.abs(places[:, 2]) < _HIGHEST).all():
        raise InputError(f"it says that it is geocentric, but is not at the Earth's surface: give {Argument('crs')}")
    return places


def _entries(record: bytes) -> list[tuple[int, ...]]:
    """Lists each GeoTIFF key, the record that holds its value, a count, and the value or its place."""
    return list(struct.iter_unpack("<4H", record[8 : len(record) // 8 * 8]))


def _keys(record: bytes) -> dict[int, int]:
    """Returns the GeoTIFF keys whose value is a code."""
    return {key: value for key, place, _, value in _entries(record) if place == 0 and value}


def _metres(pyproj: Any, code: int | None) -> float | None:
    if code is None or code == _USER_DEFINED:
        return None
    units = pyproj.database.get_units_map("EPSG", "linear").values()
    return next((float(unit.conv_factor) for unit in units if unit.code == str(code)), None)


def _from_wkt(pyproj: Any, records: Records, *, is_needed: bool) -> Any:
    for record in _WKT_RECORDS:
        if text := records.get(record, b"").split(b"\0")[0].decode(errors="replace").strip("'\" \n"):
            try:
                return pyproj.CRS.from_wkt(text)
            except pyproj.exceptions.CRSError:
                if is_needed:
                    raise
    return None


def _from_keys(pyproj: Any, records: Records, keys: dict[int, int], unit: float | None) -> Any:
    is_degrees = (
        keys.get(_MODEL, None if keys.keys() & {_PROJECTED, _PROJECTION, _METHOD} else _MODEL_GEOGRAPHIC)
        == _MODEL_GEOGRAPHIC
    )
    is_projected = not is_degrees and keys.get(_MODEL) != _MODEL_GEOCENTRIC
    code = keys.get(_PROJECTED if is_projected else _GEOGRAPHIC, _USER_DEFINED)
    if code == _USER_DEFINED:
        parts = (_DATUM, _ELLIPSOID) if is_degrees else (_PROJECTION, _METHOD)
        is_spelled_out = any(keys.get(key, _USER_DEFINED) != _USER_DEFINED for key in parts)
        return _spelled_out(pyproj, records, is_degrees=is_degrees) if is_spelled_out else None
    crs = pyproj.CRS.from_epsg(code)
    if not crs.is_projected or unit is None or abs(crs.axis_info[0].unit_conversion_factor - unit) < 1e-9:
        return crs
    description = crs.to_json_dict()  # a map that EPSG has in one unit, used in another
    description.pop("id", None)
    description["name"] += f" in units of {unit:.7g} m"
    for axis in description["coordinate_system"]["axis"]:
        axis["unit"] = {"type": "LinearUnit", "name": f"{unit:.7g} m", "conversion_factor": unit}
    return pyproj.CRS.from_json_dict(description)


def _spelled_out(pyproj: Any, records: Records, *, is_degrees: bool) -> Any:
    """Reads a projection that the keys spell out.

    GDAL reads such keys, but only in a GeoTIFF: so it is shown one of one cell.
    """
    with workspace() as folder:
        (folder / "cell.tif").write_bytes(_geotiff(records, is_degrees=is_degrees))
        with opened_raster(str(folder / "cell.tif"), ("GTiff",)) as dataset:
            crs = pyproj.CRS(dataset.crs.to_wkt()) if dataset.crs else None
    if crs is not None and (crs.is_geographic if is_degrees else crs.is_projected):
        return crs
    warn(
        f"the projection in a LAS file's GeoTIFF keys is not known, so only {Argument('crs')} can place it on the Earth"
    )
    return None


def _geotiff(records: Records, *, is_degrees: bool) -> bytes:
    """Makes a GeoTIFF with the keys of the map alone.

    LAS pads their list with zeros, and may end its texts with them.
    """
    entries = {entry[0]: entry for entry in _entries(records[_KEY_RECORD]) if 0 < entry[0] < _VERTICAL}
    entries[_MODEL] = _MODEL, 0, 1, _MODEL_GEOGRAPHIC if is_degrees else _MODEL_PROJECTED
    keys = b"".join(struct.pack("<4H", *entry) for entry in [(1, 1, 0, len(entries)), *sorted(entries.values())])
    numbers, texts = (records.get(("LASF_Projection", tag), b"") for tag in (34736, 34737))
    # Tag, type, count and value: a width, a height, the bits in a cell, and where that lies and how long it is.
    tags = [(256, 3, 1, 1), (257, 3, 1, 1), (258, 3, 1, 8), (273, 4, 1, 8), (279, 4, 1, 1)]
    body = b""
    for tag, kind, size, data in (
        (34735, 3, 2, keys),
        (34736, 12, 8, numbers),
        (34737, 2, 1, texts.replace(b"\0", b"|")),
    ):
        padded = data + bytes(16 - len(data) % 8)  # TIFF would look for a short value in the tag itself
        tags.append((tag, kind, len(padded) // size, 8 + len(body)))
        body += padded
    directory = struct.pack("<H", len(tags)) + b"".join(struct.pack("<HHII", *tag) for tag in tags) + bytes(4)
    return b"II*\0" + struct.pack("<I", 8 + len(body)) + body + directory


def _vertical(pyproj: Any, code: int | None) -> Any:
    if code is None or code == _USER_DEFINED:
        return None
    try:
        if 5100 < code < 5200:  # GeoTIFF 1.0 names the datum here
            datum = pyproj.crs.Datum.from_epsg(code)
            return pyproj.crs.VerticalCRS(f"{datum.name} height", datum)
        crs = pyproj.CRS.from_epsg(code)
    except pyproj.exceptions.CRSError:
        return None
    return crs if crs.is_vertical and not crs.is_compound else None
