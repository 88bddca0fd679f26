"""An ocean model's currents as a rule for a volume."""

from __future__ import annotations

import os

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils.messages import Argument, Code
from navkit.errors import InputError
from navkit.readers.rasters.currents import read_currents
from navkit.rules import Flow
from navkit.volume import Volume


def read_flow(path: str | os.PathLike[str], volume: Volume, *, time: int = 0, bounds: ArrayLike | None = None) -> Flow:
    """Reads the currents of a NetCDF file, resampled to the volume's axes. Depths count from its largest water.

    Args:
        path: A file whose velocities share one grid of depths and of longitude and latitude, or x and y.
        volume: One that was built with `water=`.
        time: The number of the time step, from 0.
        bounds: The part that the file must cover, beyond which the current is as at its rim. By default all the water.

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
    if not isinstance(volume, Volume) or not volume.water:
        water = Argument("water", Code("Water(level)"))
        raise InputError(f"read_flow needs a volume that was built with {water}, to count depths from")
    boxes = [np.clip(volume.bounds if body.bounds is None else body.bounds, *volume.bounds) for body in volume.water]
    for box, body in zip(boxes, volume.water, strict=True):
        box[:, 2] = np.minimum(box[:, 2], body.level)
    largest = int(np.ptp(boxes, axis=1).prod(axis=1).argmax())
    covered = boxes[largest] if bounds is None else bounds
    return Flow(*read_currents(path, volume.crs, covered, time=time, level=volume.water[largest].level))
