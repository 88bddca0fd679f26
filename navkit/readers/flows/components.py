"""Which of a model's variables are the velocity, and what their values mean."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from navkit._utils import extras
from navkit._utils.messages import Argument, Code
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.readers.flows.datasets import attribute, metres_in, numbers

_FASTEST = 100  # metres a second: any more is a fill value that the file does not declare
_NAMES = {  # standard names, then those of variables
    "u": ("eastward_sea_water_velocity", "sea_water_x_velocity", "x_sea_water_velocity", "uo", "water_u", "u"),
    "v": ("northward_sea_water_velocity", "sea_water_y_velocity", "y_sea_water_velocity", "vo", "water_v", "v"),
    "w": ("upward_sea_water_velocity", "downward_sea_water_velocity", "wo", "water_w", "w"),
}
_WIND_NAMES = {
    "u": ("eastward_wind", "x_wind", "air_u", "u10", "uwnd", "uwind", "u"),
    "v": ("northward_wind", "y_wind", "air_v", "v10", "vwnd", "vwind", "v"),
    "w": ("upward_air_velocity",),
}
_PER_SECOND = ("/s", "/sec", "/second", "s-1", "sec-1", "second-1")
_OTHER_SPEEDS = dict.fromkeys(("knot", "knots", "kt", "kts", "kn"), 1852 / 3600) | {"km/h": 1 / 3.6, "kmh-1": 1 / 3.6}
_MASKS = ("mask_rho", "mask_u", "mask_v")  # of ROMS: 0 on land


def components_of(dataset: Any, u: str | None, v: str | None, *, has_water: bool) -> tuple[list[Any], bool]:
    """Finds the two or three components of the current, if there is water for it, or else of the wind.

    Also tells whether they are wind.
    """
    variables = [dataset[name] for name in dataset.data_vars if dataset[name].ndim > 1]
    currents = _named([each for each in variables if not _is_wind(each)], _NAMES)
    wind = _named([each for each in variables if _is_wind(each)], _WIND_NAMES)
    names = ", ".join(str(each.name) for each in variables[:40]) or "none"
    if u is not None:
        if missing := [name for name in (u, v) if name not in dataset.data_vars]:
            raise InputError(f"it has no variable {missing[0]!r}: its grids are {names}")
        words = _words(dataset[u])
        is_current = u.lower() in _NAMES["u"][:-1] or bool(words & {"water", "current", "momentum"})
        is_wind = not is_current and ("wind" in words or _is_wind(dataset[u]) or not has_water)
        found = [dataset[u], dataset[v], (wind if is_wind else currents)[2]]
    else:
        has_currents, has_wind = (pair[0] is not None and pair[1] is not None for pair in (currents, wind))
        if not (has_currents or has_wind):
            raise InputError(
                f"it has no currents or wind by a usual name: give {Argument('u')} and {Argument('v')}, of its"
                f" grids ({names})"
            )
        is_wind = has_wind and not (has_water and has_currents)
        found = wind if is_wind else currents
    if not (is_wind or has_water):
        water = Argument("water", Code("Water(level)"))
        raise InputError(f"its currents need a volume that was built with {water}, to count depths from")
    return found if found[2] is not None and found[2].ndim == found[0].ndim else found[:2], is_wind


def is_eastward(u: Any) -> bool:
    """Tells whether a component is said to point east, and not along its grid."""
    return bool(_words(u) & {"eastward", "east"}) and not is_along_grid(u)


def is_along_grid(u: Any) -> bool:
    return "x" in attribute(u, "standard_name").split("_")


def speeds(dataset: Any, variable: Any, window: dict[str, Any], *, is_wind: bool) -> Floats:
    """Reads a window in metres a second, with NaN for land. Its axes are the window's slices, in that order."""
    order = [name for name, part in window.items() if isinstance(part, slice)]
    values = numbers(variable.isel(window).load().transpose(*order))
    values[_is_invalid(variable, values)] = np.nan
    values *= _speed_unit(variable)
    values[np.abs(values) >= _FASTEST] = np.nan
    for name in () if is_wind else _MASKS:
        if name in dataset and set(dataset[name].dims) == set(order[:2]):
            mask = dataset[name].isel(window, missing_dims="ignore").transpose(*order[:2])
            values[~(numbers(mask) > 0.5)] = np.nan
    return values


def _is_invalid(variable: Any, values: Floats) -> Any:
    """Finds what NetCDF counts as missing and xarray does not: values out of the valid range, or never written."""
    attributes, encoding = variable.attrs, variable.encoding
    stored = np.dtype(encoding.get("dtype", float))
    limits = np.ravel(attributes.get("valid_range", []))
    low, high = limits if len(limits) == 2 else (attributes.get("valid_min"), attributes.get("valid_max"))
    packed = values
    is_invalid = np.zeros(values.shape, bool)
    if stored.kind in "iu":
        packed = np.rint((values - encoding.get("add_offset", 0)) / encoding.get("scale_factor", 1))
        if "_FillValue" not in encoding and stored.itemsize > 1:
            is_invalid = packed == extras.geo("netCDF4", "reading a flow").default_fillvals[stored.str[1:]]
    for limit, is_beyond in (low, np.less), (high, np.greater):
        if (kind := np.asarray(limit).dtype.kind) in "iuf":
            is_invalid |= is_beyond(values if kind == "f" else packed, limit)
    return is_invalid


def _words(variable: Any) -> set[str]:
    text = f"{variable.name} {attribute(variable, 'standard_name')} {attribute(variable, 'long_name')}"
    return set(re.findall("[a-z]+", text.lower()))


def _is_wind(variable: Any) -> bool:
    if (standard := attribute(variable, "standard_name")) not in ("", "unknown", "undefined"):
        return standard.endswith(("_wind", "_air_velocity"))
    name = str(variable.name).lower()
    if len(name) == 1:  # which serves water and air alike
        return "wind" in attribute(variable, "long_name")
    return any(name in names for names in _WIND_NAMES.values())


def _named(variables: list[Any], names: dict[str, tuple[str, ...]]) -> list[Any]:
    known = {str(variable.name).lower(): variable for variable in variables}
    for prefix in "surface_", "":  # HF radar sees only the surface
        known |= {attribute(each, "standard_name").removeprefix(prefix): each for each in reversed(variables)}
    return [next((known[name] for name in choices if name in known), None) for choices in names.values()]


def is_downward(w: Any) -> bool:
    words = " ".join(attribute(w, name) for name in ("positive", "standard_name", "long_name"))
    ways = set(re.findall(r"\b(up|down)(?:wards?)?\b", words.replace("_", " ")))
    if len(ways) > 1:
        raise InputError(f"{w.name} is called both upward and downward: correct its positive or its names")
    return "down" in ways


def _speed_unit(variable: Any) -> float:
    units = (attribute(variable, "units") or "m/s").replace(" per ", "/").translate(str.maketrans("", "", " .*^"))
    if units in _OTHER_SPEEDS:
        return _OTHER_SPEEDS[units]
    return metres_in(next((units.removesuffix(end) for end in _PER_SECOND if units.endswith(end)), ""), variable)
