"""A mission as a model of its autopilot flies it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats, frozen
from navkit.errors import InputError

MAX_SECONDS = 12 * 3600.0


class Pad(NamedTuple):
    """Where a multirotor leaves the ground or meets it."""

    item: int
    point: Floats  # from home


@dataclass(frozen=True, repr=False, eq=False)
class Flight:
    """What `simulate` gives. Its arrays are read-only, with a row for each moment.

    Attributes:
        times: Seconds from the start, shape (n,).
        positions: Metres east, north and up from home, shape (n, 3).
        error: Metres, shape (n,). The real flight stays within the balls of these radii round the positions, though
            it may pass them sooner or later. This is the error of control alone, without that of GNSS or of the map.
        items: The number of the item that is being flown, shape (n,).
    """

    times: Floats
    positions: Floats
    error: Floats
    items: NDArray[np.int64]
    _pads: tuple[Pad, ...] = ()

    @property
    def duration(self) -> float:
        """Seconds."""
        return float(self.times[-1])

    def __repr__(self) -> str:
        return f"Flight({self.duration:.1f} s, error up to {self.error.max():.2f} m)"


def flight_of(rows: Floats, pads: tuple[Pad, ...] = ()) -> Flight:
    """Of a kernel's rows of time, east, north, up, error and item, which it stops adding after `MAX_SECONDS`."""
    if rows[-1, 0] > MAX_SECONDS:
        hours = MAX_SECONDS / 3600
        raise InputError(
            f"the flight is still at item {rows[-1, 5]:.0f} after {hours:g} hours, the most that is simulated"
        )
    times, positions, error = (frozen(rows[:, columns].copy()) for columns in (0, slice(1, 4), 4))
    return Flight(times, positions, error, frozen(rows[:, 5].astype(np.int64)), pads)
