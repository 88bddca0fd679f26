"""An autopilot's mission, in MAVLink's terms."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import NamedTuple

from navkit.geometry.fences import Fence
from navkit.geometry.places import LatLon


class Command(enum.IntEnum):
    """MAV_CMD."""

    WAYPOINT = 16
    LOITER_FOREVER = 17
    LOITER_TURNS = 18
    LOITER_TIME = 19
    RETURN = 20
    LAND = 21
    TAKEOFF = 22
    LOITER_TO_ALTITUDE = 31
    YAW = 115
    JUMP = 177
    SPEED = 178
    LOOK_AT_PLACE = 195
    LOOK_AT = 201


class Frame(enum.IntEnum):
    """MAV_FRAME: what an item's altitude is measured from."""

    SEA_LEVEL = 0
    NONE = 2
    HOME = 3
    TERRAIN = 10


class Item(NamedTuple):
    """One step of a mission. A parameter that is not set is NaN."""

    command: int
    frame: int = Frame.NONE
    params: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    lat: float = 0.0
    lon: float = 0.0
    alt: float = 0.0


@dataclass(frozen=True, repr=False)
class Mission:
    """What `read_mission` reads, and what `export` has written.

    Attributes:
        home: Where the vehicle is taken to be armed; `None` if the file does not say.
        items: In order, without home. The first is number 1.
        fences: Its `NoFly` and `KeepIn` shapes.
        autopilot: "ardupilot" or "px4"; `None` if the file does not say.
        vehicle: "copter", "plane" or "sub"; likewise.
        message: After `export`: what was written, and which home was assumed.
    """

    home: LatLon | None
    items: tuple[Item, ...]
    fences: tuple[Fence, ...] = ()
    autopilot: str | None = None
    vehicle: str | None = None
    message: str = ""

    def __repr__(self) -> str:
        return f"Mission({self.message or f'{len(self.items)} items, home {self.home}'})"


FIRMWARE_TYPES = {"ardupilot": 3, "px4": 12}  # MAV_AUTOPILOT
VEHICLE_TYPES = {"plane": 1, "copter": 2, "sub": 12}  # MAV_TYPE
