"""An ocean model's currents as a rule for a volume."""

from __future__ import annotations

import os

import numpy as np
from numpy.typing import ArrayLike

from navkit.errors import InputError
from navkit.readers.rasters.currents import read_currents
from navkit.rules import Flow
from navkit.volume import Volume


def read_flow(path: str | os.PathLike[str], volume: Volume, *, time: int = 0, bounds: ArrayLike | None = None) -> Flow:
    """The currents of a NetCDF file, resampled to the volume's axes. Depths count from its largest body of water.

    Args:
        path: A file whose velocities share one grid of depths and of longitude and latitude, or x and y.
        volume: One that was built with `water=`.
        time: The number of the time step, from 0.
        bounds: The part that the file must cover, beyond which the current is as at its rim. By default all the water.
    """
    if not isinstance(volume, Volume) or not volume.water:
        raise InputError("read_flow needs a volume that was built with water=Water(level), to count depths from")
    boxes = [np.clip(volume.bounds if own.bounds is None else own.bounds, *volume.bounds) for own in volume.water]
    for box, water in zip(boxes, volume.water, strict=True):
        box[:, 2] = np.minimum(box[:, 2], water.level)
    largest = int(np.ptp(boxes, axis=1).prod(axis=1).argmax())
    covered = boxes[largest] if bounds is None else bounds
    return Flow(*read_currents(path, volume.crs, covered, time=time, level=volume.water[largest].level))
