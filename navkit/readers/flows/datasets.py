"""A model's files as xarray datasets, of which nothing is read until it is indexed."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from navkit._utils import extras
from navkit._utils.files import opening, within
from navkit._utils.lengths import METRES
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.readers.rasters.truncation import check_whole

if TYPE_CHECKING:
    from xarray import Dataset
else:
    Dataset = Any  # for those who read the hints without xarray

Model: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Dataset
SUFFIXES = (".nc", ".nc4", ".cdf", ".netcdf")
_AXES = {
    "lon": ("longitude", "lon", "degrees_east", "degree_east", "degree_e", "degrees_e"),
    "lat": ("latitude", "lat", "degrees_north", "degree_north", "degree_n", "degrees_n"),
    "rlon": ("grid_longitude", "rlon"),
    "rlat": ("grid_latitude", "rlat"),
    "x": ("projection_x_coordinate", "x"),
    "y": ("projection_y_coordinate", "y"),
    "z": ("depth", "z", "lev", "level", "height", "altitude"),
    "time": ("time", "t", "mt", "ocean_time"),
}


@contextmanager
def opened(model: Model) -> Iterator[list[Any]]:
    """Yields a dataset for each file. Within, an `InputError` gives the cause alone."""
    xarray = extras.geo("xarray", "reading a flow")
    options = {"decode_times": False, "decode_timedelta": False, "decode_coords": False}
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore", xarray.SerializationWarning)  # such as of two fill values, which both hold
        if isinstance(model, xarray.Dataset):
            with within("cannot read the Dataset"):
                yield [xarray.decode_cf(model, **options)]
            return
        paths: list[Any] = list(model) if isinstance(model, list | tuple) else [model]
        if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
            raise InputError("path must be a file's path, a list of one or more, or an xarray Dataset")
        extras.geo("netCDF4", "reading a flow")
        datasets = []
        for path in paths:
            with opening(path, SUFFIXES) as file, _refusing_damage():
                check_whole(file)
                dataset = xarray.open_dataset(file.resolve(), engine="netcdf4", cache=False, **options)
                datasets.append(stack.enter_context(dataset))
        others = " with the other files" if len(paths) > 1 else ""
        with within(f"cannot read {paths[0]}{others}"), _refusing_damage(), np.errstate(all="ignore"):
            yield datasets


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, RuntimeError, ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"it is damaged, or not NetCDF ({getattr(error, 'strerror', error)})") from error


def stated(variable: Any, name: str) -> str:
    """Returns an attribute, also one that xarray has moved in decoding."""
    return "" if variable is None else str(variable.attrs.get(name, variable.encoding.get(name, ""))).strip()


def attribute(variable: Any, name: str) -> str:
    return stated(variable, name).lower()


def numbers(variable: Any) -> Floats:
    """Reads a variable, with NaN for no data."""
    if variable.dtype.kind not in "biuf":
        raise InputError(f"{variable.name} does not hold numbers")
    return np.array(variable.values, dtype=float)


def metres_in(unit: str, variable: Any) -> float:
    if unit not in METRES:
        raise InputError(f"{variable.name} has the units {stated(variable, 'units')!r}, which are not known")
    return METRES[unit]


def kind_of(dataset: Any, name: str) -> str | None:
    """Tells which axis a dimension or a variable stands for, if any."""
    variable = dataset.variables.get(name)
    units = attribute(variable, "units")
    if " since " in units or (variable is not None and variable.dtype.kind == "M"):
        return "time"
    for word in (units, attribute(variable, "standard_name"), str(name).lower(), attribute(variable, "axis")):
        for kind, words in _AXES.items():
            if word in words:
                return kind
    return "z" if stated(variable, "positive") or stated(variable, "formula_terms") else None
