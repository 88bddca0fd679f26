"""The heights of a model's layers: depths, heights over the ground, pressures, or levels that follow the terrain."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from navkit._utils import extras
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.readers.flows.datasets import attribute, kind_of, metres_in, numbers, stated

_GRAVITY = 9.80665
_ALTITUDES = {"altitude": 1, "height_above_mean_sea_level": 1, "geopotential_height": 1, "geopotential": 1 / _GRAVITY}

_TERMS = {  # cf_xarray needs these to name its result. Models often lack them, and the datum drops out of a depth
    "eta": {"standard_name": "sea_surface_height_above_geoid"},
    "depth": {"standard_name": "sea_floor_depth_below_geoid"},
    "zlev": {"standard_name": "altitude"},
}


class Surfaces(NamedTuple):
    """What a model's depths and heights count from."""

    level: float | None  # of the water
    ground: Callable[[Floats], Floats]  # its height, at places in plan


def layer_dimension(dataset: Any, variable: Any, others: list[str | None]) -> str | None:
    """Finds the dimension of the layers, if there are several. `others` are those of the plan and of time."""
    names = [name for name in variable.dims if name not in others and variable.sizes[name] != 1]
    for name in names:
        is_length = attribute(dataset.variables.get(name), "units") in ("m", "hpa", "pa", "millibars")
        if len(names) > 1 or name not in dataset.variables or not (kind_of(dataset, name) == "z" or is_length):
            if len(names) > 1 and kind_of(dataset, name) == "z" and name != names[-1]:
                continue
            raise InputError(
                f"{variable.name} has {variable.sizes[name]} values of {name}, which are not known as depths or"
                f" heights: choose one, as with `dataset.isel({name}=0)`"
            )
    return names[0] if names else None


def altitudes_of(dataset: Any, dimension: str) -> Any:
    """Finds the variable that gives the altitudes of a weather model's layers, or `None`."""
    variables = (dataset[name] for name in dataset.variables if dimension in dataset[name].dims)
    return next((each for each in variables if attribute(each, "standard_name") in _ALTITUDES), None)


def wind_heights(
    dataset: Any, dimension: str, at_places: Callable[[Any], Floats], ground: Callable[[], Floats]
) -> Floats:
    """Returns the layers' z, with the layers as the last axis."""
    coordinate, altitudes = dataset[dimension], altitudes_of(dataset, dimension)
    if altitudes is not None:
        scale = _ALTITUDES[attribute(altitudes, "standard_name")]
        return at_places(altitudes) * scale * (1000 if attribute(altitudes, "units") == "km" else 1)
    units = attribute(coordinate, "units")
    is_height = "height" in f"{dimension} {attribute(coordinate, 'standard_name')}".lower()
    if stated(coordinate, "formula_terms") or units in ("hpa", "pa", "millibars") or not (units or is_height):
        raise InputError(
            f"its wind is on levels of {dimension}, and it has no geopotential_height or altitude for them: add that,"
            f" or choose one, as with `dataset.isel({dimension}=0)`"
        )
    heights = numbers(coordinate) * metres_in(units or "m", coordinate)
    return heights if "altitude" in dimension.lower() else heights + ground()[..., None]


def depths(dataset: Any, dimension: str, at_places: Callable[[Any], Floats]) -> Floats:
    """Returns the layers' depths below the surface, with the layers as the last axis."""
    coordinate = dataset[dimension]
    if stated(coordinate, "formula_terms"):
        return _following_terrain(dataset, coordinate, at_places)
    values = numbers(coordinate) * metres_in(attribute(coordinate, "units") or "m", coordinate)
    is_share = not attribute(coordinate, "units") and (np.abs(values) <= 1).all()
    if attribute(coordinate, "standard_name").startswith("ocean_") or (is_share and dimension.lower().startswith("s")):
        raise InputError(f"{dimension} is terrain-following, and has no formula_terms to give its depths")
    if not np.isfinite(values).all() or len(np.unique(values)) < max(len(values), 2):
        raise InputError(f"{dimension} must have two values or more, all finite and different")
    return -values if attribute(coordinate, "positive") == "up" or (values <= 0).all() else values


def _following_terrain(dataset: Any, coordinate: Any, at_places: Callable[[Any], Floats]) -> Floats:
    """Evaluates CF's formula for the coordinate, from its terms at the places."""
    xarray = extras.geo("xarray", "reading a flow")
    extras.geo("cf_xarray", "reading a terrain-following grid")
    name, formula = coordinate.name, stated(coordinate, "formula_terms")
    terms = dict(re.findall(r"(\w+)\s*:\s*(\S+)", formula))
    if missing := [each for each in terms.values() if each not in dataset.variables]:
        raise InputError(f"the depths of its terrain-following {name} need {', '.join(missing)}, which it lacks")
    attributes = {"standard_name": stated(coordinate, "standard_name"), "formula_terms": formula}
    columns = xarray.Dataset(coords={name: (name, numbers(coordinate), attributes)})
    for term, source in terms.items():
        if source != name:
            values = at_places(dataset[source])
            values = np.nan_to_num(values) if term == "eta" else values  # it has none on land
            layers = [name] if name in dataset[source].dims else []
            columns[source] = (["i", "j"][: values.ndim - len(layers)] + layers, values, _TERMS.get(term))
    try:
        stretch = 1
        if attributes["standard_name"] == "ocean_s_coordinate_g1":
            # cf_xarray 0.11 has s for S in this formula's term of the tide, which only stretches the column.
            stretch = 1 + columns[terms["eta"]] / columns[terms["depth"]]
            columns[terms["eta"]].values[...] = 0
        columns.cf.decode_vertical_coords(outnames={name: "layer_z"})
        below = ((columns[terms["eta"]] - columns["layer_z"]) * stretch).transpose("i", "j", name)
    except (KeyError, ValueError, NotImplementedError) as error:
        raise InputError(f"the formula of its terrain-following {name} is not one of CF's for the ocean") from error
    return np.asarray(below.values)


def between_layers(total: Floats, weight: Floats, heights: Floats, z: Floats) -> Floats:
    """Interpolates each column to `z`, among the layers that have data. The outermost hold beyond them."""
    heights = np.broadcast_to(heights, total.shape)
    order = np.argsort(heights, axis=-1)
    total, weight, heights = (np.take_along_axis(each, order, -1) for each in (total, weight, heights))
    below = np.zeros((*total.shape[:2], len(z)), np.int16)
    for layer in range(1, heights.shape[-1] - 1):
        below += heights[..., layer, None] <= z

    def pair(values: Floats) -> tuple[Floats, Floats]:
        return np.take_along_axis(values, below, -1), np.take_along_axis(values, below + 1, -1)

    low, high = pair(heights)
    share = ((z - low) / np.where(high > low, high - low, np.nan)).clip(0, 1)
    total, weight = (a + share * (b - a) for a, b in (pair(total), pair(weight)))
    return np.asarray(total / np.where(weight > 1e-12, weight, np.nan))
