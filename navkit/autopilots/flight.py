"""What goes into a flight model, and the flight that comes out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats, Triple, frozen
from navkit.autopilots.mission import Command
from navkit.errors import InputError

MAX_SECONDS = 12 * 3600.0


class NotModelledError(InputError):
    """A valid item whose flight is not known."""

    def __init__(self, item: int, reason: str) -> None:
        super().__init__(item, reason)
        self.item, self.reason = item, reason

    def __str__(self) -> str:
        return f"item {self.item} of the mission cannot be simulated: {self.reason}"


class Speeds(NamedTuple):
    """What the mission has commanded, in m/s. Zero leaves it to the parameters."""

    level: float = 0.0  # a plane's equivalent airspeed, or else the speed over the ground
    climb: float = 0.0
    descent: float = 0.0


class Step(NamedTuple):
    """An item that moves the vehicle or holds it."""

    item: int  # its number in the mission
    command: Command
    point: Triple  # from home; NaN for a coordinate that the vehicle keeps
    params: tuple[float, ...]  # the item's four, with 0 for one that is not set
    speeds: Speeds
    follows_terrain: bool = False  # on the way to it

    @property
    def delay(self) -> float:
        """The seconds for which a `DELAY` waits."""
        if self.params[0] < 0:
            raise NotModelledError(self.item, "it waits for a time of day: give it a number of seconds")
        return self.params[0]


class WindGrid(NamedTuple):
    """A wind or current that varies, as a flight meets it."""

    values: Floats  # of shape (nt, nx, ny, nz, 3)
    first: Floats  # the first node, from home
    size: Floats  # between nodes
    times: Floats  # from the flight's start


class Pad(NamedTuple):
    """Where a multirotor leaves the ground or meets it."""

    item: int
    point: Floats  # from home


@dataclass(frozen=True, repr=False, eq=False)
class Flight:
    """A modelled flight, as `simulate` returns it. Its arrays are read-only, with a row for each moment.

    Attributes:
        times: Seconds from the start, shape (n,).
        positions: Metres east, north and up from home, shape (n, 3).
        error: Metres, shape (n,). The real flight stays within the balls of these radii round the positions, though
            it may pass them sooner or later. This is the error of control alone, without that of GNSS or of the map.
        items: The number of the item that is being flown, shape (n,).

    Examples:
        >>> takeoff = nk.MissionItem(command=22, frame=3, alt=20)
        >>> flight = nk.simulate(nk.Mission(nk.LatLon(47.5, 8.5, 400), (takeoff,), vehicle="copter"))
        >>> flight.positions[-1].round().tolist(), round(flight.duration)
        ([0.0, 0.0, 20.0], 15)
    """

    times: Floats
    positions: Floats
    error: Floats
    items: NDArray[np.int64]

    @property
    def duration(self) -> float:
        """Seconds."""
        return float(self.times[-1])

    def __repr__(self) -> str:
        return f"Flight({self.duration:.1f} s, error up to {self.error.max():.2f} m)"


def flight_of(rows: Floats) -> Flight:
    """Makes a flight of a kernel's rows of time, east, north, up, error and item, which end after `MAX_SECONDS`."""
    if rows[-1, 0] > MAX_SECONDS:
        item, hours = int(rows[-1, 5]), MAX_SECONDS / 3600
        raise InputError(f"the flight is still at item {item} after {hours:g} hours, the most that is simulated")
    times, positions, error = (frozen(rows[:, columns].copy()) for columns in (0, slice(1, 4), 4))
    return Flight(times, positions, error, frozen(rows[:, 5].astype(np.int64)))
