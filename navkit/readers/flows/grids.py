"""A model's grid in plan: where places on the map lie among its nodes, and which way its velocities point."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import geodesy
from navkit.readers.flows import components, systems
from navkit.readers.flows.datasets import attribute, kind_of, metres_in, numbers, stated

_NEWTON_STEPS = 8
_UNTURNED = 0.02  # radians: within it, it hardly matters whether velocities are along the grid or eastward
_NO_CRS = "it is in longitude and latitude, and the volume has no coordinate system: build with a crs"


class Grid(NamedTuple):
    dimensions: tuple[str, str]
    locate: Callable[[Floats], Floats]  # from places on the map to fractional indices; refuses those outside
    system: Any = None  # whose axes it follows, if they are not the map's
    is_curvilinear: bool = False


class Stencil:
    """The four nodes about each place, and the window that holds them all."""

    def __init__(self, dataset: Any, grid: Grid, plan: Floats) -> None:
        self.window: dict[str, Any] = {}
        sides = []
        for name, index in zip(grid.dimensions, np.moveaxis(grid.locate(plan), -1, 0), strict=True):
            count = dataset.sizes[name]
            index = index.clip(0, count - 1) if grid.is_curvilinear else index
            first = np.floor(index).astype(np.intp)
            pair = np.stack([first, np.ceil(index).astype(np.intp)]) % count  # longitudes may go round the world
            self.window[name] = slice(pair.min(), pair.max() + 1)
            sides.append(list(zip(pair - pair.min(), (1 - index + first, index - first), strict=True)))
        self._corners = [(i, j, a * b) for (i, a), (j, b) in itertools.product(*sides)]

    def sums(self, block: Floats) -> tuple[Floats, Floats]:
        """Returns the weighted sum over the nodes that have data, and their weight. The block may have layers."""
        is_known = np.isfinite(block)
        both = np.stack([np.where(is_known, block, 0), is_known], axis=-1)
        total = sum(
            both[i, j] * weight.reshape(weight.shape + (1,) * (both.ndim - 2)) for i, j, weight in self._corners
        )
        return np.asarray(total)[..., 0], np.asarray(total)[..., 1]

    def read(self, variable: Any) -> Floats:
        """Reads the window of a variable, with the grid's axes first."""
        return numbers(variable.isel(self.window).load().transpose(*self.window, ...))

    def mean(self, block: Floats) -> Floats:
        total, weight = self.sums(block)
        return total / np.where(weight > 0, weight, np.nan)


def grid_of(dataset: Any, variable: Any, crs: object, corners: Floats) -> Grid:
    """Finds a variable's grid. `corners` are those of the bounds."""
    axes = {kind_of(dataset, name): name for name in variable.dims if name in dataset.variables}
    mapping_name = stated(variable, "grid_mapping")
    mapping = dataset[mapping_name] if mapping_name in dataset.variables else None
    if "lon" in axes and "lat" in axes:
        if crs is None:
            raise InputError(_NO_CRS)
        return _rectilinear(dataset[axes["lon"]], dataset[axes["lat"]], crs, geodesy.WGS84, is_degrees=True)
    if "lon_rho" in dataset.variables and {"xi_u", "eta_v"} & set(variable.dims):
        with contextlib.suppress(InputError):  # where its own nodes do not serve, the centres do
            if crs is not None and (own := _nodes_of(dataset, variable)):
                grid = _curvilinear(*own, crs)
                grid.locate(corners)
                return grid
        return _staggered(dataset, variable, grid_of(dataset, dataset["lon_rho"], crs, corners))
    nodes = _nodes_of(dataset, variable)
    if "x" in axes and "y" in axes:
        x, y = dataset[axes["x"]], dataset[axes["y"]]
        if nodes is None or (stated(x, "units") and (crs is None or mapping is not None)):  # else they may be counts
            system = None
            if crs is not None and mapping is not None:
                step = min(np.abs(np.diff(_along(axis, is_degrees=False))).min() for axis in (x, y))
                system = systems.system_of(mapping, geodesy.moved(corners, crs, geodesy.WGS84), step)
            return _rectilinear(x, y, crs, system, is_degrees=False)
    if nodes is None and "rlon" in axes and "rlat" in axes and mapping is not None:
        nodes = _unrotated(dataset[axes["rlon"]], dataset[axes["rlat"]], mapping)
    if nodes is not None:
        if crs is None:
            raise InputError(_NO_CRS)
        return _curvilinear(*nodes, crs)
    raise InputError(
        f"{variable.name} is not on a grid with longitudes and latitudes, or x and y: add the model's grid file to"
        " the paths, or regrid an unstructured mesh"
    )


def axes_of(dataset: Any, found: list[Any], grids: list[Grid], crs: object, plan: Floats) -> Floats:
    """Returns the ways on the map that u and v point, shape (..., 2, 2)."""
    u, grid = found[0], grids[0]
    if crs is None or (grid.system is None and not components.is_eastward(u)):
        return np.eye(2)
    if not grid.is_curvilinear or components.is_eastward(u):
        return systems.axes_on_map(plan, crs, geodesy.WGS84 if components.is_eastward(u) else grid.system)
    compass = systems.axes_on_map(plan, crs, geodesy.WGS84)
    if "angle" in dataset.variables and "lon_rho" in dataset.variables:  # of ROMS: from east to the first axis
        stencil = Stencil(dataset, grid_of(dataset, dataset["angle"], crs, plan), plan)
        angle = stencil.read(dataset["angle"])
        angle = np.radians(angle) if attribute(dataset["angle"], "units").startswith("deg") else angle
        angle = np.arctan2(stencil.mean(np.sin(angle)), stencil.mean(np.cos(angle)))
        cos, sin = np.cos(angle), np.sin(angle)
        return np.asarray(np.stack([np.stack([cos, sin], -1), np.stack([-sin, cos], -1)], -2) @ compass)
    here = grid.locate(plan)
    ways = np.linalg.pinv(np.stack([grid.locate(plan + offset) - here for offset in np.eye(2)], axis=-2))
    ways /= np.linalg.norm(ways, axis=-1, keepdims=True).clip(1e-300)
    ways = np.where(np.linalg.det(ways)[..., None, None] > 0.1, ways, np.nan)
    is_stated = components.is_along_grid(u) or grids[0].dimensions != grids[1].dimensions
    if not is_stated and np.nanmax(np.abs(ways - compass), initial=0) > _UNTURNED:
        raise InputError(
            f"its grid is turned from north, and {u.name} does not say which way it points: give it a standard_name,"
            " such as eastward_sea_water_velocity or eastward_wind, or else sea_water_x_velocity or x_wind"
        )
    if np.isnan(ways).any():
        raise InputError(f"the axes of {u.name} are not in the order y, x")
    return np.asarray(ways)


def check_covers(name: str, values: Floats, needed: Floats) -> None:
    """Refuses places beyond rising values, each of which stands for half a step on either side."""
    if needed.min() < 1.5 * values[0] - 0.5 * values[1] or needed.max() > 1.5 * values[-1] - 0.5 * values[-2]:
        raise InputError(
            f"it does not cover the bounds: its {name} runs from {values[0]:.8g} to {values[-1]:.8g},"
            f" and they need {needed.min():.8g} to {needed.max():.8g}"
        )


def _along(coordinate: Any, *, is_degrees: bool) -> Floats:
    values = numbers(coordinate)
    if is_degrees:
        values = np.unwrap(values, period=360)
    else:
        values *= metres_in(attribute(coordinate, "units") or "m", coordinate)
    steps = np.diff(values)
    if len(values) < 2 or not (np.isfinite(values).all() and ((steps > 0).all() or (steps < 0).all())):
        raise InputError(f"{coordinate.name} must have two values or more, all finite and different, in order")
    return values


def _rectilinear(x: Any, y: Any, crs: object, system: Any, *, is_degrees: bool) -> Grid:
    axes = [_along(axis, is_degrees=is_degrees) for axis in (x, y)]
    gap, way = 360 - np.ptp(axes[0]), np.sign(axes[0][1] - axes[0][0])
    if is_degrees and 0 < gap < 1.5 * np.abs(np.diff(axes[0])).max():  # round the world
        axes[0] = np.append(axes[0], axes[0][0] + 360 * way)
    is_in_metres = system is not None and not is_degrees and stated(x, "units")  # which the map may not be
    scale = system.axis_info[0].unit_conversion_factor if is_in_metres else 1.0

    def locate(plan: Floats) -> Floats:
        places = plan.copy() if system is None else systems.moved(plan, crs, system) * scale
        if is_degrees:
            west = (axes[0][0] + axes[0][-1]) / 2 - 180
            places[..., 0] = (places[..., 0] - west) % 360 + west
        for k, (values, name) in enumerate(zip(axes, (x.name, y.name), strict=True)):
            order = np.argsort(values)
            check_covers(name, values[order], places[..., k])
            places[..., k] = np.interp(places[..., k], values[order], order)
        return places

    return Grid((x.name, y.name), locate, system)


def _nodes_of(dataset: Any, variable: Any) -> tuple[tuple[str, str], Floats] | None:
    """Finds longitudes and latitudes that are given node by node: their dimensions, and the nodes on a unit sphere."""
    found: dict[str | None, Any] = {}
    for name in (*stated(variable, "coordinates").split(), *dataset.variables):
        if name in dataset.variables and dataset[name].ndim == 2 and set(dataset[name].dims) <= set(variable.dims):
            prefix = str(name).removeprefix("nav_")[:3]
            found.setdefault(kind_of(dataset, name) or prefix, dataset[name])
    if "lon" not in found or "lat" not in found:
        return None
    y, x = found["lon"].dims
    degrees = np.stack([numbers(found[kind].load().transpose(x, y)) for kind in ("lon", "lat")], axis=-1)
    return None if (degrees == degrees[0, 0]).all() else ((x, y), _on_sphere(degrees))  # some tools blank them


def _unrotated(x: Any, y: Any, mapping: Any) -> tuple[tuple[str, str], Floats]:
    import pyproj

    try:
        system = pyproj.CRS.from_cf(mapping.attrs)
        to_degrees = pyproj.Transformer.from_crs(system, system.source_crs, always_xy=True)
    except (pyproj.exceptions.ProjError, KeyError) as error:
        raise InputError(f"its grid mapping, {mapping.name}, is not a rotated pole") from error
    degrees = to_degrees.transform(*np.meshgrid(numbers(x), numbers(y), indexing="ij"))
    return (x.name, y.name), _on_sphere(np.stack(degrees, axis=-1))


def _on_sphere(degrees: Floats) -> Floats:
    lon, lat = np.radians(np.moveaxis(degrees, -1, 0))
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def _curvilinear(dimensions: tuple[str, str], nodes: Floats, crs: object) -> Grid:
    last = np.array(nodes.shape[:2]) - 1
    if not last.all() or not np.isfinite(nodes).all(axis=-1).any():
        raise InputError("its grid must have two nodes or more each way, with longitudes and latitudes")

    def locate(plan: Floats) -> Floats:
        """Inverts the bilinear map of the cells by Newton's method, from the nearest node."""
        places = _on_sphere(geodesy.moved(plan, crs, geodesy.WGS84)).reshape(-1, 3)
        middle = places.mean(axis=0)
        away = np.linalg.norm(nodes - middle, axis=-1)
        near = np.argwhere(away <= np.nanmin(away) + 2 * np.linalg.norm(places - middle, axis=1).max())
        index = near[KDTree(nodes[tuple(near.T)]).query(places)[1]].astype(float)
        for _ in range(_NEWTON_STEPS):
            cell = np.clip(np.floor(index), 0, last - 1).astype(np.intp)
            (i, j), (s, t) = cell.T, (index - cell).T[..., None]
            corner = nodes[i, j]
            a, b = nodes[i + 1, j] - corner, nodes[i, j + 1] - corner
            twist = nodes[i + 1, j + 1] - corner - a - b
            miss = places - (corner + s * a + t * b + s * t * twist)
            a, b = a + t * twist, b + s * twist
            with np.errstate(all="ignore"):  # a cell without area gives no index, and is refused below
                step = (
                    np.stack([_triple(miss, b, places), _triple(a, miss, places)], -1) / _triple(a, b, places)[:, None]
                )
            index = np.nan_to_num(index + step, nan=-1, posinf=-1, neginf=-1)
            if np.abs(step).max() < 1e-7:
                break
        is_inside = (index >= -0.5) & (index <= last + 0.5) & (np.abs(step) < 0.01)
        if not is_inside.all() or not (np.linalg.norm(miss, axis=1) < np.linalg.norm(a, axis=1)).all():
            x, y, z = np.nanmean(nodes, axis=(0, 1))
            lat, lon = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
            raise InputError(
                f"it does not cover the bounds: its grid lies about latitude {lat:.3f}, longitude {lon:.3f}"
            )
        return index.reshape(plan.shape)

    return Grid(dimensions, locate, geodesy.WGS84, is_curvilinear=True)


def _triple(a: Floats, b: Floats, c: Floats) -> Floats:
    return np.asarray((np.cross(a, b) * c).sum(axis=-1))


def _staggered(dataset: Any, variable: Any, centres: Grid) -> Grid:
    """Places the faces of ROMS's cells that have no coordinates of their own: each follows the centre of its number."""
    names = {str(name).partition("_")[0]: name for name in variable.dims}
    if not {"xi", "eta"} <= names.keys():
        raise InputError(f"{variable.name} has no longitudes and latitudes")
    dimensions, shift = (names["xi"], names["eta"]), np.zeros(2)
    for k, face in enumerate(("xi_u", "eta_v")):
        more = dataset.sizes[dimensions[k]] - dataset.sizes[centres.dimensions[k]]
        if more not in ((-1, 0, 1) if dimensions[k] == face else (0,)):
            raise InputError(f"{dimensions[k]} was not cut to the same part as {centres.dimensions[k]}")
        if dimensions[k] == face:
            shift[k] = 0.5 if more == 1 else -0.5
    return centres._replace(dimensions=dimensions, locate=lambda plan: centres.locate(plan) + shift)
