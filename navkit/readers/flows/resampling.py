"""Currents or wind from a model, on a regular grid in a volume's metres."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navkit._utils import validate
from navkit._utils.messages import Argument, warn
from navkit._utils.validate import Floats, Triple
from navkit.errors import InputError
from navkit.geometry import geodesy
from navkit.readers.flows import components, datasets, grids, layers, steps

_FEWEST = 8  # cells along an axis
_MOST = (512, 512, 256)
_MOST_IN_ALL = 4_000_000  # over all times: 100 MB
# Cells to a step of the model's grid, and to its thinnest layer. They round off its kinks, which are sharper in wind.
_PER_STEP_OF_CURRENT, _PER_STEP_OF_WIND = (16, 16, 4), (128, 128, 4)


class Resampled(NamedTuple):
    """The arguments of a `Flow`."""

    velocity: Floats
    origin: Triple
    size: Triple
    times: NDArray[Any] | None


def read_model(
    model: datasets.Model,
    crs: object,
    bounds: ArrayLike,
    *,
    time: steps.When = 0,
    u: str | None = None,
    v: str | None = None,
    level: float | None = 0.0,
    air: ArrayLike | None = None,
    ground: Callable[[Floats], Floats] = lambda plan: np.zeros(plan.shape[:-1]),
) -> Resampled:
    """Reads velocities along the map's axes, at the centres of cells.

    Land has no current, and takes no part in the values beside it.

    Args:
        model: As `read_flow` takes it, with `time`, `u` and `v`.
        crs: The volume's. It may be `None` for a file in x and y, which are then taken as the volume's own.
        bounds: The low and high corner of what the cells must cover.
        level: The height of the water's surface, from which depths are measured. Without one, only wind is read.
        air: Takes the place of `bounds` for wind.
        ground: Gives the z from which the wind's heights count, at places in plan.
    """
    box = _checked_bounds(bounds)
    if not (u is v is None or (isinstance(u, str) and isinstance(v, str) and u != v)):
        raise InputError(f"{Argument('u')} and {Argument('v')} must name two variables, or both be left out")
    crs = None if crs is None else geodesy.as_crs(crs)
    with datasets.opened(model) as files:
        parts = steps.merged(files)
        found, winds = zip(
            *(components.components_of(part, u, v, has_water=level is not None) for part in parts), strict=True
        )
        if len(set(winds)) > 1:
            raise InputError("some of the files have wind, and others currents")
        is_wind = winds[0]
        box = _checked_bounds(air) if is_wind and air is not None else box
        blends, times = steps.chosen(parts, [each[0] for each in found], time)
        corners = _plan_grid(box[:, 0], box[:, 1])

        @functools.lru_cache(2)
        def field(part: int) -> _Field:
            return _Field(parts[part], found[part], crs, corners, layers.Surfaces(None if is_wind else level, ground))

        first = blends[0][0][0]
        counts = _cell_counts(field(first.part).extent(box, first.number), len(blends), is_wind=is_wind)
        size = (box[1] - box[0]) / counts
        x, y, z = (box[0, k] + (np.arange(count) + 0.5) * size[k] for k, count in enumerate(counts))
        sampler = functools.lru_cache(2)(lambda part: field(part).sampler(_plan_grid(x, y), z))
        velocity, has_data = np.zeros((len(blends), *counts, 3)), []
        for values, blend in zip(velocity, blends, strict=True):
            for step, share in blend:
                sampled, is_known = sampler(step.part)(step.number)
                if is_wind and not is_known.all():
                    raise InputError("its wind has no data in a part of the bounds")
                values += share * sampled
                has_data.append(is_known.any())
        if not any(has_data):
            raise InputError("it has only land inside the bounds: use a finer model, or give the current as a Flow")
        if not all(has_data):
            raise InputError(
                f"some of its steps have no data inside the bounds: give a {Argument('time')} without them"
            )
    origin, edges = validate.point(box[0], "bounds"), validate.point(size, "bounds")
    return Resampled(velocity[0] if times is None else velocity, origin, edges, times)


class _Field:
    """The velocity in one dataset. It is wind where the surfaces have no level of water."""

    def __init__(self, dataset: Any, found: list[Any], crs: object, corners: Floats, surfaces: layers.Surfaces) -> None:
        self._dataset, self._found, self._crs, self._corners, self._surfaces = dataset, found, crs, corners, surfaces
        self._known: list[grids.Grid] = []
        for variable in found:
            if len(set(variable.dims)) < variable.ndim:
                raise InputError(f"it is damaged: {variable.name} has a dimension twice")
        self._grids = [self._grid(variable) for variable in found]
        self._layers = [
            layers.layer_dimension(dataset, variable, [*grid.dimensions, steps.time_dimension(dataset, variable)])
            for variable, grid in zip(found, self._grids, strict=True)
        ]

    def extent(self, box: Floats, number: int) -> Floats:
        """Counts the model's steps across the bounds, along x, y and z. Refuses bounds that it does not cover."""
        plan = _plan_grid(*np.linspace(box[0, :2], box[1, :2], 33).T)
        index, sizes = self._grids[0].locate(plan), [self._dataset.sizes[name] for name in self._grids[0].dimensions]
        moves = [np.abs(np.diff(index, axis=along)) for along in range(2)]
        across = [np.minimum(move, sizes - move).sum(axis=along).max() for along, move in enumerate(moves)]
        level, dimension = self._surfaces.level, self._layers[0]
        if dimension is None:
            if level is None:
                warn("the wind has one layer, which is taken for every height: it is usually stronger higher up")
            else:
                warn("the currents have one layer, which is taken for every depth")
            return np.array([*across, np.nan])
        heights = np.sort(self._heights(plan)(dimension, number), axis=-1)
        if level is None and (top := heights[..., -1].max()) < box[1, 2]:
            warn(f"the wind's top layer is taken for all above it, from z = {top:.0f} m: it is usually stronger there")
        if level is not None and heights.ndim == 1:  # a terrain-following grid reaches the seabed by design
            depths = level - heights[::-1]
            reaches_surface = depths[0] <= depths[1] - depths[0]
            grids.check_covers(dimension, depths, np.maximum(level - box[:, 2], depths[0] if reaches_surface else 0))
        thick = np.diff(heights, axis=-1)
        inside = thick[(heights[..., 1:] > box[0, 2]) & (heights[..., :-1] < box[1, 2]) & (thick > 0)]
        return np.array([*across, (box[1, 2] - box[0, 2]) / inside.min(initial=np.inf)])

    def sampler(self, plan: Floats, z: Floats) -> Callable[[int], tuple[Floats, NDArray[np.bool_]]]:
        """Returns a function from a step's number to the velocities, and where the model has any."""
        dataset, heights = self._dataset, functools.lru_cache(2)(self._heights(plan))
        stencils = {grid: grids.Stencil(dataset, grid, plan) for grid in self._grids}
        axes = grids.axes_of(dataset, self._found, self._grids, self._crs, plan)

        def sample(number: int) -> tuple[Floats, NDArray[np.bool_]]:
            velocity = np.zeros((*plan.shape[:2], len(z), 3))
            for k, (variable, grid, layer) in enumerate(zip(self._found, self._grids, self._layers, strict=True)):
                window = stencils[grid].window | ({layer: slice(None)} if layer else {})
                window |= self._at_step(variable, number, window)
                block = components.speeds(dataset, variable, window, is_wind=self._surfaces.level is None)
                if layer is None:
                    velocity[..., k] = stencils[grid].mean(block)[..., None]
                else:
                    velocity[..., k] = layers.between_layers(*stencils[grid].sums(block), heights(layer, number), z)
            if len(self._found) == 3 and components.is_downward(self._found[2]):
                velocity[..., 2] *= -1
            is_known = np.isfinite(velocity[..., 0] + velocity[..., 1])
            velocity[np.isnan(velocity)] = 0
            velocity[..., :2] = velocity[..., :2] @ axes
            return velocity, is_known

        return sample

    def _grid(self, variable: Any) -> grids.Grid:
        """Variables over the same dimensions share a grid, which only the first need describe."""
        for grid in self._known:
            if set(grid.dimensions) <= set(variable.dims):
                return grid
        self._known.append(grids.grid_of(self._dataset, variable, self._crs, self._corners))
        return self._known[-1]

    def _at_step(self, variable: Any, number: int, kept: Any) -> dict[str, int]:
        """Indexes a variable's time, and its other dimensions that have one value."""
        time = steps.time_dimension(self._dataset, variable)
        single = {name: 0 for name, count in variable.sizes.items() if count == 1 and name not in kept}
        return single | ({time: number} if time else {})

    def _heights(self, plan: Floats) -> Callable[[str, int], Floats]:
        """Returns a function from a dimension of layers and a step's number to the layers' z at the places."""
        dataset, (level, ground) = self._dataset, self._surfaces
        stencil = functools.cache(lambda grid: grids.Stencil(dataset, grid, plan))
        ground_here = functools.cache(lambda: ground(plan))

        def heights(dimension: str, number: int) -> Floats:
            def at_places(variable: Any) -> Floats:
                part = variable.isel(self._at_step(variable, number, ()))
                if part.ndim < 2:
                    return datasets.numbers(part)
                about = stencil(self._grid(variable))
                return about.mean(about.read(part))

            if level is None:
                return layers.wind_heights(dataset, dimension, at_places, ground_here)
            return level - layers.depths(dataset, dimension, at_places)

        return heights


def _checked_bounds(bounds: ArrayLike) -> Floats:
    box = validate.finite(bounds, "bounds")
    if box.shape != (2, 3) or not (box[0] < box[1]).all():
        raise InputError("bounds must be a low corner and a high one, of three numbers each")
    return box


def _plan_grid(x: Floats, y: Floats) -> Floats:
    return np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1)


def _cell_counts(extent: Floats, times: int, *, is_wind: bool) -> list[int]:
    """Counts the cells along each axis, from the model's steps across the bounds: NaN along z for one layer."""
    fewest = np.where(np.isnan(extent), 1, _FEWEST)
    extent = np.nan_to_num(extent)
    counts = np.clip(np.ceil(extent * (_PER_STEP_OF_WIND if is_wind else _PER_STEP_OF_CURRENT)), fewest, _MOST)
    while counts.prod() * times > _MOST_IN_ALL and (counts > fewest).any():
        counts = np.maximum(np.floor(counts * 0.95), fewest)
    if (counts[:2] < extent[:2]).any():
        warn(f"the flow is coarser than the model: give smaller {Argument('bounds')}, or a shorter {Argument('time')}")
    return [int(count) for count in counts]
