"""Arrays whose axes have names, as xarray's do, in navkit's order."""

from __future__ import annotations

from typing import Any

import numpy as np

from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.errors import InputError

_AXES = ("x lon longitude easting", "y lat latitude northing", "z depth height altitude")
_AXIS_OF = {name: axis for axis, names in enumerate(_AXES) for name in names.split()}


def _axes_of(values: Any) -> list[Any]:
    """Returns the names of x, y and z, as far as it has those."""
    names = [name for name in getattr(values, "dims", ()) if str(name).lower() in _AXIS_OF]
    return sorted(names, key=lambda name: _AXIS_OF[str(name).lower()])


def in_xyz_order(values: Any) -> Any:
    """Reorders a labelled array to be indexed from the west, the south and the bottom.

    Any other array comes back as it is.
    """
    if len(names := _axes_of(values)) < 2:
        return values
    for name in names:
        if name in values.coords:
            values = values.sortby(name, ascending=str(name).lower() != "depth")
    return values.transpose(*names, ...)


def in_image_order(values: Any) -> Any:
    """Transposes a labelled array to [row, column], and reverses neither."""
    return values.transpose(*names[::-1], ...) if len(names := _axes_of(values)) == 2 else values


def placement_of(values: Any, has_crs: bool) -> tuple[Floats, Floats] | None:
    """Returns the south-west corner and the cells' sides, where the coordinates of an ordered grid give them."""
    names = _axes_of(values)[:2]
    if len(names) < 2 or not all(name in values.coords and values.sizes[name] > 1 for name in names):
        return None
    if not has_crs and str(names[0]).lower().startswith("lon"):
        raise InputError(f"heights is in longitude and latitude: pass {Argument('crs', 'EPSG:4326')} for WGS 84")
    centres = [np.asarray(values[name], float) for name in names]
    sides = np.array([np.ptp(along) / (len(along) - 1) for along in centres])
    if not all(np.allclose(np.diff(along), side, rtol=0.05) for along, side in zip(centres, sides, strict=True)):
        raise InputError(f"heights' {names[0]} and {names[1]} are not evenly spaced: interpolate it to a regular grid")
    return np.array([along[0] for along in centres]) - sides / 2, sides
