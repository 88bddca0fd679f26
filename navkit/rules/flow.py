"""Wind and currents: reading a `Flow`, its extremes, its cost, and where it is too strong for a vehicle."""

from __future__ import annotations

import functools
import math
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navkit._utils.dates import Time
from navkit._utils.validate import Floats, Triple
from navkit.errors import InputError
from navkit.geometry import Voxels
from navkit.motion.vehicle import Limits
from navkit.readers.flows.datasets import Model
from navkit.readers.flows.steps import When
from navkit.rules.kinds import Flow
from navkit.rules.velocity_field import read_at
from navkit.volume import Volume
from navkit.volume.building.solids import cell_boxes
from navkit.volume.grid import Grid
from navkit.volume.overlays.masks import Mask, MaskPart

STRONGEST = 0.95  # of a limit: in a stronger flow the vehicle could hardly hold its place
_FINEST = 0.01  # voxels, of a cell: the work of proving a trajectory grows as that shrinks
_LEAST_STEP = 0.125  # voxels
_CHANGE = 0.05  # of the vehicle's speed, between the samples of a cost


class FlowRow(NamedTuple):
    """A flow for the kernels, in voxels and seconds. `FlowGrid` in `_core/costs/flow.pxd` explains the fields."""

    values: Floats
    times: Floats
    first: Floats
    size: Floats
    scale: float
    speed: float
    step: float
    samples: Floats
    time_samples: float
    fastest: float
    strongest: Floats


def read_flow(
    path: Model,
    volume: Volume,
    *,
    time: When = 0,
    u: str | None = None,
    v: str | None = None,
    bounds: ArrayLike | None = None,
) -> Flow:
    """Reads the currents of a model, or else its wind, resampled to the volume's axes.

    Depths count from the volume's largest water, and the wind's heights from its ground.

    Where files overlap in time, the one that begins later holds. Land has no current, and the lowest and highest layers
    hold beyond them. Pressure levels need a geopotential height. A projected model lies on the sphere or ellipsoid that
    its grid mapping states, and a `w` that is marked as downward is negated.

    Args:
        path: A NetCDF file; a list of them, which share out the times or the variables; or an xarray `Dataset`.
        volume: For currents, one that was built with `water=`.
        time: A step's number from 0, or a date, gives a steady flow. A first and a last, or `"all"`, gives one that
            changes. `None` leaves an end open.
        u: The name of the variable that points east or along the grid's x, if it is unusual.
        v: Likewise north, or along y.
        bounds: The part that the model must cover, beyond which the flow is as at its rim. By default all the water,
            or for wind the whole volume.

    Examples:
        >>> import netCDF4
        >>> with netCDF4.Dataset("sea.nc", "w") as file:
        ...     for axis in "depth", "y", "x":
        ...         _ = file.createDimension(axis, 2)
        ...         file.createVariable(axis, "f8", [axis])[:] = 0, 50
        ...         file[axis].units = "m"
        ...     for name, speed in ("uo", 0.5), ("vo", 0):
        ...         file.createVariable(name, "f8", ["depth", "y", "x"])[:] = speed
        ...         file[name].units = "m s-1"
        >>> volume = nk.build(nk.Box((0, 0, -11), (40, 20, -10)), water=nk.Water(level=0))
        >>> nk.read_flow("sea.nc", volume).sample((20, 10, -5)).round(3).tolist()
        [0.5, 0.0, 0.0]
    """
    from navkit.readers.flows.resampling import read_model  # here, so that planning does not wait for it

    if not isinstance(volume, Volume):
        raise InputError(f"volume must be a Volume, not a {type(volume).__name__}")
    air = covered = volume.bounds if bounds is None else bounds
    level = None
    if volume.water:
        boxes = [
            np.clip(volume.bounds if each.bounds is None else each.bounds, *volume.bounds) for each in volume.water
        ]
        for box, body in zip(boxes, volume.water, strict=True):
            box[:, 2] = np.minimum(box[:, 2], body.level)
        largest = int(np.ptp(boxes, axis=1).prod(axis=1).argmax())
        covered, level = boxes[largest] if bounds is None else bounds, volume.water[largest].level
    ground = functools.partial(_surface, volume)
    flow = Flow(*read_model(path, volume.crs, covered, time=time, u=u, v=v, level=level, air=air, ground=ground))
    is_span = isinstance(time, list | tuple) or np.ndim(cast(Any, time)) or str(time) == "all"
    return flow if is_span else read_at(flow, cast(Time, time))


def _surface(volume: Volume, plan: Floats) -> Floats:
    """Returns the height of the ground or the water. Where there is neither, it is that of the lowest elsewhere."""
    heights = np.reshape(volume.ground(plan.reshape(-1, 2)), plan.shape[:-1])
    for body in volume.water:
        low, high = np.asarray(volume.bounds if body.bounds is None else body.bounds)[:, :2]
        heights = np.where(((plan >= low) & (plan <= high)).all(axis=-1), np.fmax(heights, body.level), heights)
    is_known = np.isfinite(heights)
    return np.where(is_known, heights, heights[is_known].min() if is_known.any() else volume.bounds[0, 2])


def strongest_at(flow: Flow, points: Floats, times: Floats) -> Triple:
    """Returns the greatest of the flow's velocities at the points and times."""
    velocities = flow.sample(points, times).reshape(-1, 3)
    east, north, up = velocities[np.linalg.norm(velocities, axis=1).argmax()].tolist()
    return east, north, up


def along_vertical(flow: Flow, begin: Triple, end: Triple, seconds: float = 0) -> Floats:
    """Samples a vertical leg for so long, at its ends and the flow's layers and times. Those are its extremes."""
    layers = flow.origin[2] + flow.size[2] * (np.arange(flow._steps.shape[3]) + 0.5)
    heights = np.clip([begin[2], end[2], *layers], min(begin[2], end[2]), max(begin[2], end[2]))
    times = np.unique(np.clip([0, seconds, *flow._seconds], 0, seconds))
    return flow.sample([(*begin[:2], z) for z in np.unique(heights)], times[:, None]).reshape(-1, 3)


def fastest_change(flow: Flow, speeds: Floats) -> Floats:
    """Bounds how fast the flow round a vehicle changes, in m/s², by its speeds over the ground along each axis."""
    changes: Floats = speeds @ flow._gradients + flow._unsteadiness
    return changes


def flow_row(grid: Grid, flow: Flow, limits: Limits) -> FlowRow:
    size, speed, voxel = flow.size / grid.voxel_size, limits.speed, grid.voxel_size
    if (size[np.array(flow._steps.shape[1:4]) > 1] < _FINEST).any():
        raise InputError(f"{flow!r} has cells under {_FINEST:g} voxels: its size is in metres, not in degrees")
    samples = np.minimum(flow._gradients * voxel / (_CHANGE * speed), 1 / np.maximum(size / 4, _LEAST_STEP))
    time_samples = min(flow._unsteadiness / (_CHANGE * speed), speed / voxel / _LEAST_STEP)
    most = math.hypot(*samples) + time_samples * voxel / speed
    step = max(1 / most, _LEAST_STEP) if most else math.inf
    ahead = flow._peaks[max(int(np.searchsorted(flow._seconds, 0, "right")) - 1, 0) :]
    fastest, first = float(ahead[:, 0].max()) / speed, grid.to_voxels(flow.origin) + size / 2
    if flow.times is not None:
        fastest = min(fastest, STRONGEST)
    times = flow._seconds
    strongest = STRONGEST * _limits(limits) / speed
    return FlowRow(
        flow._steps, times, first, size, 1 / speed, speed / voxel, step, samples, time_samples, fastest, strongest
    )


def share_to_hold(velocities: Floats, limits: Limits) -> Floats:
    """Returns the share of its limits that a vehicle needs to hold its place in each of these flows."""
    rise = velocities[..., 2]
    shares: Floats = (np.stack([np.linalg.norm(velocities, axis=-1), rise, -rise], -1) / _limits(limits)).max(axis=-1)
    return shares


def is_ever_too_strong(flow: Flow, limits: Limits) -> bool:
    return bool((flow._peaks > STRONGEST * _limits(limits)).any())


def too_strong(flow: Flow, limits: Limits) -> NDArray[np.bool_]:
    """Tells for each cell whether a vehicle with these limits could hardly hold its place there at all its times."""
    strongest = STRONGEST * _limits(limits)
    is_strong = np.zeros(flow._steps.shape[1:4], bool)
    speed, rise, sink = flow._peaks.min(axis=0) > strongest
    if speed:  # two velocities that are strong, and so alike, have no slack between them
        pairs = pairwise([flow._steps[0], *flow._steps])
        is_strong |= np.all([(one * other).sum(axis=3) > strongest[0] ** 2 for one, other in pairs], axis=0)
    if rise:
        is_strong |= flow._steps[..., 2].min(axis=0) > strongest[1]
    if sink:
        is_strong |= flow._steps[..., 2].max(axis=0) < -strongest[2]
    return is_strong


def _limits(limits: Limits) -> Floats:
    """Lists those that a flow's speed, rise and sink work against."""
    return np.array([limits.speed, limits.descent or math.inf, limits.climb or math.inf])


def too_strong_mask(grid: Grid, flow: Flow, limits: Limits) -> Mask | None:
    """Masks all that too strong cells reach: up to their neighbours' centres, and outward from the rim."""
    if not (is_strong := too_strong(flow, limits)).any():
        return None
    cells = Voxels(is_strong).boxes.reshape(-1, 2, 3)
    corners = grid.to_voxels(flow.origin + (cells + np.array([[-0.5], [0.5]])) * flow.size)
    corners[:, 0][cells[:, 0] == 0], corners[:, 1][cells[:, 1] == flow._steps.shape[1:4]] = -1e9, 1e9
    return Mask([MaskPart(cell_boxes(corners.reshape(-1, 6), grid, 1))])
