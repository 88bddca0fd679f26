"""The map that a model lies on, and the ways that its axes point."""

from __future__ import annotations

from typing import Any

import numpy as np

from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import geodesy
from navkit.readers.flows.datasets import attribute

_DEFINITIONS = ("proj4", "proj4_string", "proj4string", "proj4text", "proj4_params", "epsg_code")  # beside CF's own
_FIGURES = (  # what CF can state the Earth's shape by
    *("crs_wkt", "spatial_ref", "earth_radius", "semi_major_axis"),
    *("reference_ellipsoid_name", "horizontal_datum_name", "geographic_crs_name"),
)
_UNNAMED = ("", "unknown", "undefined")
_EARTH_RADIUS = 6_371_000


def system_of(mapping: Any, corners: Floats, step: float) -> Any:
    """Returns the coordinate system of x and y, whose nodes are `step` metres apart.

    `corners` are those of the bounds, in degrees.
    """
    import pyproj

    stated = dict(mapping.attrs)
    if "semi_major_axis" in stated and not ("semi_minor_axis" in stated or np.any(stated.get("inverse_flattening"))):
        stated.pop("inverse_flattening", None)
        stated["earth_radius"] = stated.pop("semi_major_axis")  # for which pyproj would take WGS 84
    try:
        if any(attribute(mapping, name) not in _UNNAMED for name in _FIGURES):
            return pyproj.CRS.from_cf(stated)
        if name := next((name for name in _DEFINITIONS if name in stated), None):
            return pyproj.CRS(str(stated[name]))
        usual, sphere = (pyproj.CRS.from_cf(stated | more) for more in ({}, {"earth_radius": _EARTH_RADIUS}))
    except (pyproj.exceptions.CRSError, KeyError) as error:
        raise InputError(f"its grid mapping, {mapping.name}, is not a known coordinate system") from error
    apart = np.abs(moved(corners, geodesy.WGS84, usual) - moved(corners, geodesy.WGS84, sphere)).max()
    if apart > step / 4:
        raise InputError(
            f"its grid mapping, {mapping.name}, does not give the Earth's shape, and a sphere would put the currents"
            f" {apart:,.0f} m from where WGS 84 does: give it the model's earth_radius, or its semi_major_axis and"
            f" inverse_flattening, as in `ncatted -a earth_radius,{mapping.name},c,d,{_EARTH_RADIUS} FILE`"
        )
    return usual


def moved(xy: Floats, source: object, target: object) -> Floats:
    """Converts places between systems.

    A model's sphere or ellipsoid is no datum: its longitudes and latitudes are those of WGS 84 as they stand.
    """
    first, second = _bare_figure(source), _bare_figure(target)
    if first is None and second is None:
        return geodesy.moved(xy, source, target)
    return geodesy.moved(geodesy.moved(xy, source, first or geodesy.WGS84), second or geodesy.WGS84, target)


def _bare_figure(crs: object) -> Any:
    """Returns the degrees of a system that has no datum; `None` if it has one."""
    system: Any = geodesy.as_crs(crs)
    base = system.geodetic_crs
    is_sphere = base.ellipsoid.semi_major_metre == base.ellipsoid.semi_minor_metre
    is_unnamed = base.datum.name.lower().startswith(("unknown", "undefined"))
    return base if (is_sphere or is_unnamed) and not (system.is_bound or base.prime_meridian.longitude) else None


def axes_on_map(plan: Floats, crs: object, source: object) -> Floats:
    """Returns unit vectors along the two axes of `source`, at places on the map: shape (..., 2, 2)."""
    places = moved(plan, crs, source)
    step = 1e-5 if source == geodesy.WGS84 else 1.0
    here = moved(places, source, crs)
    ways = np.stack([moved(places + offset, source, crs) - here for offset in step * np.eye(2)], axis=-2)
    return np.asarray(ways / np.linalg.norm(ways, axis=-1, keepdims=True))
