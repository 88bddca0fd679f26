"""Zones in GeoJSON, with the layers and circles of ED-318, and in the JSON of ED-269.

The standard `json` parser reads the file, so that fences need no extra.
"""

from __future__ import annotations

import re
import reprlib
from typing import TYPE_CHECKING, Any

import numpy as np

from navkit._utils import validate
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import geodesy
from navkit.geometry.fences import Fence
from navkit.readers.fences.zone_limits import limits_of, radius_of, states_ceiling
from navkit.readers.fences.zones import Zones
from navkit.readers.json_values import as_list, as_object, parse

if TYPE_CHECKING:
    from pyproj import CRS

_Members = dict[str, Any]
_NAMES = ("name", "title", "label", "identifier", "designator", "id")
_STRUCTURE = ("type", "bbox", "crs", "properties", "geometry", "geometries", "coordinates", "horizontalProjection")
_WGS84 = re.compile(r".*(CRS:?84h?|EPSG\b.*\b(4326|4979))/?", re.I)
_EPSG = re.compile(r".*EPSG\b.*\b(\d{4,6})/?", re.I)


def read(data: bytes, zones: Zones) -> list[Fence]:
    document = parse(data)
    root = {"features": document} if isinstance(document, list) else as_object(document, "its content")
    if root.get("type") in ("CityJSON", "Topology"):
        raise InputError(f"it is {'TopoJSON' if root['type'] == 'Topology' else 'CityJSON'}, not GeoJSON")
    key = next((key for key in ("features", "UASZoneList") if key in root), None)
    if key is None and not {"geometry", "geometries", "coordinates"} & root.keys():
        raise InputError('it is JSON, but not GeoJSON: it has no "features", "geometry" or "coordinates"')
    crs = _system(root, None)
    for number, entry in enumerate([root] if key is None else as_list(root[key], key), 1):
        feature = as_object(entry, f"feature {number}")
        properties = _extra(feature) | as_object(feature.get("properties") or {}, f"feature {number}'s properties")
        with zones.feature(f"feature {number}", _name(properties)):
            _add(feature.get("geometry", feature), properties, _system(feature, crs), zones)
    return zones.fences()


def _add(value: object, properties: _Members, crs: CRS | None, zones: Zones) -> None:
    if value is None or value == []:
        zones.leave_out("feature without geometry")
        return
    if isinstance(value, list):  # ED-269's volumes
        for volume in value:
            _add(volume, properties, crs, zones)
        return
    geometry = as_object(value, "a geometry")
    kind, coordinates = geometry.get("type"), geometry.get("coordinates")
    properties, crs = properties | _extra(geometry), _system(geometry, crs)
    layer = properties.get("layer")
    is_layered = isinstance(layer, dict) and not layer.keys().isdisjoint(("lowerReference", "upperReference"))
    options = zones.options._replace(units="m") if is_layered else zones.options  # ED-318's default
    if "horizontalProjection" in geometry:
        _add(geometry["horizontalProjection"], properties, crs, zones)
    elif kind == "GeometryCollection":
        _add(as_list(geometry.get("geometries"), "geometries"), properties, crs, zones)
    elif kind in ("Polygon", "MultiPolygon"):
        for polygon in [coordinates] if kind == "Polygon" else as_list(coordinates, "coordinates") or [[]]:
            rings = [_positions(ring) for ring in as_list(polygon, "a polygon's coordinates")]
            if any(ring[:, 2].any() for ring in rings) and not states_ceiling(properties):
                zones.options.warn("the corners' altitudes are neither a floor nor a ceiling, and are not used")
            zones.add_polygon(rings, limits_of(properties, options), crs)
    elif kind in ("Point", "MultiPoint", "Circle"):
        centres = _positions(coordinates if kind == "MultiPoint" else [geometry.get("center", coordinates)])
        radius = radius_of(properties, zones.options)
        if radius is None and kind == "Circle":
            raise InputError("its circle has no radius")
        if radius is None or not len(centres):
            zones.leave_out(f"{kind} without a radius")
            return
        for centre in centres if crs is None else geodesy.moved(centres[:, :2], crs, geodesy.WGS84):
            zones.add_circle(centre, radius, limits_of(properties, options))
    elif kind in ("LineString", "MultiLineString"):
        zones.leave_out(kind)
    else:
        raise InputError(f"the geometry type {reprlib.repr(kind)} is unknown")


def _extra(members: _Members) -> _Members:
    """Returns the members that GeoJSON has no use for, where ED-269 and ED-318 keep heights."""
    return {key: value for key, value in members.items() if key not in _STRUCTURE}


def _name(properties: _Members) -> str | None:
    by_key = {key.lower(): value for key, value in properties.items()}
    for value in map(by_key.get, _NAMES):
        if isinstance(value, list) and value and isinstance(value[0], dict):  # ED-318 has one for each language
            value = value[0].get("text")
        if isinstance(value, str | int) and str(value).strip():
            return str(value).strip()
    return None


def _positions(value: object) -> Floats:
    """Reads a ring as shape (n, 3), with 0 for a missing altitude."""
    rows = []
    for position in as_list(value, "a ring"):
        if not isinstance(position, list) or not 2 <= len(position) <= 4:
            raise InputError(f"a position must be [longitude, latitude], not {reprlib.repr(position)}")
        x, y, z = [*position, None][:3]
        rows.append([validate.number(each, "a coordinate") for each in (x, y, z or 0)])
    return np.array(rows).reshape(-1, 3)


def _system(members: _Members, outer: CRS | None) -> CRS | None:
    """Reads a `crs` member, as GeoJSON had until 2016. `None` is WGS 84."""
    name = members.get("crs")
    if name is None:
        return outer
    if isinstance(name, dict):
        details = as_object(name.get("properties"), "its crs's properties")
        name = f"EPSG:{details['code']}" if "code" in details else details.get("name", details.get("href"))
    if _WGS84.fullmatch(str(name)[:200]):
        return None
    code = _EPSG.fullmatch(str(name)[:200])
    if code is None:
        raise InputError(f"its crs {str(name)[:100]!r} is no EPSG code: convert the file to WGS 84")
    return geodesy.as_crs(f"EPSG:{code[1]}")
