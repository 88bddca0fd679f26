"""An autopilot's mission, in MAVLink's terms."""

from __future__ import annotations

import enum
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from navkit._utils.dates import Instant
from navkit.autopilots.aircraft import Aircraft
from navkit.geometry.fences import Fence
from navkit.geometry.places import LatLon

Failsafe = Literal["return", "hover", "land", "retrace", "continue"]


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
    SPLINE = 82
    VTOL_TAKEOFF = 84
    VTOL_LAND = 85
    DELAY = 93
    YAW = 115
    JUMP = 177
    SPEED = 178
    SET_HOME = 179
    LOOK_AT_PLACE = 195
    LOOK_AWAY = 197
    LOOK_AT = 201
    PHOTO = 203
    MOUNT = 205
    PHOTO_EVERY = 206
    PARACHUTE = 208
    AUX_FUNCTION = 218
    TAG = 600
    JUMP_TO_TAG = 601
    GIMBAL = 1000
    IMAGES = 2000
    IMAGES_STOP = 2001
    VIDEO_START = 2500
    VIDEO_STOP = 2501
    GATE = 4501


class Frame(enum.IntEnum):
    """MAV_FRAME: what an item's altitude is measured from."""

    SEA_LEVEL = 0
    NONE = 2
    HOME = 3
    TERRAIN = 10


class SpeedKind(enum.IntEnum):
    """SPEED_TYPE: which speed a `SPEED` item sets."""

    AIR, GROUND, CLIMB, DESCENT = 0, 1, 2, 3


class MissionItem(NamedTuple):
    """One step of a mission, as MAVLink has it.

    Attributes:
        command: A MAV_CMD.
        frame: A MAV_FRAME.
        params: The first four parameters. One that is not set is NaN.
        lat: Degrees.
        lon: Degrees.
        alt: Metres, in its `frame`.

    Examples:
        >>> waypoint = nk.MissionItem(command=16, frame=3, params=(5, 0, 0, 0), lat=47.5, lon=8.501, alt=20)
        >>> flight = nk.simulate(nk.Mission(nk.LatLon(47.5, 8.5, 400), (waypoint,), vehicle="copter"))
        >>> flight.positions[-1].round().tolist()
        [75.0, 0.0, 20.0]
    """

    command: int
    frame: int = Frame.NONE
    params: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    lat: float = 0.0
    lon: float = 0.0
    alt: float = 0.0


def has_position(item: MissionItem) -> bool:
    """Tells whether an item names a place. Zeros, like NaN, stand for wherever the vehicle is."""
    return bool(item.lat or item.lon) and not (math.isnan(item.lat) and math.isnan(item.lon))


def frame_of(item: MissionItem) -> int:
    """Returns an item's `Frame`. MAVLink has a twin of each, whose coordinates are sent as whole numbers."""
    return {5: Frame.SEA_LEVEL, 6: Frame.HOME, 11: Frame.TERRAIN}.get(item.frame, item.frame)


@dataclass(frozen=True, repr=False)
class Mission:
    """An autopilot's mission, as `read_mission` reads it or `export` has written it.

    Attributes:
        home: Where the vehicle is taken to be armed; `None` if the file does not say.
        items: In order, without home. The first is number 1.
        fences: Its `NoFly` and `KeepIn` shapes.
        autopilot: "ardupilot", "px4" or "dji"; `None` if the file does not say.
        vehicle: "copter", "plane" or "sub"; `None` if the file does not say.
        message: After `export`: what was written, and which home was assumed.
        rally_points: Where a return may go in place of home. Their altitudes are above home.
        duration: After `export`: the seconds that `simulate` gives, to the end of a last loiter's first full circle.
        battery: After `export`: the share of a whole battery that this flight uses, if the vehicle has an `endurance`.
        battery_needed: The same with the costliest way back, which is what must fit.
        omitted_fences: After `export`: those of the route that the file does not hold.
        radius: The vehicle's, in metres, where navkit wrote the mission. `check` takes it by default.
        position_error: After `export`: the metres that it kept for GNSS and the map. `check` takes it by default.
        drift: A `Torpedo`'s, where navkit wrote the mission. `check` takes it by default.
        flies_row_0: Whether its file has the first item in the row for home. Its flight is then not known.
        aircraft: For DJI: its `name`, and the `app` that flies it.
        failsafe: What it does on losing its link, where the mission says. `check` takes it by default.
        return_height: The metres above home of a return, where the mission says. `check` takes it by default.
        depart: When it must start, where navkit wrote it for a `Flow` with times. `check` takes it by default.
        warnings: After `export`: what it warned of.
        is_home_given: After `export`: whether it was told `home`. `check` then takes that by default.
        conditions: After `export`: the other arguments with which it was proved. `check` takes them by default.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (60, 20, 0)), bounds=((0, 0, -1), (60, 20, 30)), voxel_size=1)
        >>> route = nk.plan(volume, (10, 10, 12), (50, 10, 12), nk.Hover())
        >>> mission = nk.export(route, "yard.plan", nk.LatLon(47.5, 8.5, 400), home=0)
        >>> mission.autopilot, mission.vehicle, [int(item.command) for item in mission.items]
        ('ardupilot', 'copter', [22, 16, 178, 178, 178, 16])
    """

    home: LatLon | None
    items: tuple[MissionItem, ...]
    fences: tuple[Fence, ...] = ()
    autopilot: str | None = None
    vehicle: str | None = None
    message: str = ""
    rally_points: tuple[LatLon, ...] = ()
    duration: float | None = None
    omitted_fences: tuple[Fence, ...] = ()
    radius: float | None = None
    position_error: float | None = field(default=None, compare=False)
    flies_row_0: bool = field(default=False, compare=False)
    aircraft: Aircraft | None = None
    failsafe: Failsafe | None = None
    return_height: float | None = None
    battery: float | None = field(default=None, compare=False)
    battery_needed: float | None = field(default=None, compare=False)
    depart: Instant | None = None
    drift: float | None = None
    warnings: tuple[str, ...] = field(default=(), compare=False)
    is_home_given: bool = field(default=False, compare=False)
    conditions: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def size(self) -> int:
        """What `max_items` limits: the items with home, or for DJI the waypoints."""
        if self.aircraft:
            return sum(item.command in (Command.WAYPOINT, Command.SPLINE) for item in self.items)
        return len(self.items) + 1

    def __repr__(self) -> str:
        return f"Mission({self.message or f'{len(self.items)} items, home {self.home}'})"


VEHICLE_TYPES = {"plane": 1, "copter": 2, "sub": 12}  # MAV_TYPE

CAMERA_COMMANDS = frozenset(
    {
        *(80, 195, 196, 197, 198, 201, 204, 205, 220, 1000, 1001),  # gimbals
        *(200, 202, 203, 206, 214, 530, 531, 532, 534, 2000, 2001, 2003, 2500, 2501, 2502, 2503),
    }
)

# Commands that leave the path as it is. What is not listed may move the vehicle.
PASSIVE_COMMANDS = frozenset(
    {
        *(Command.DELAY, 112, 114, Command.YAW, Command.SPEED),  # waiting and pace
        *(188, 189, 215, Command.TAG),  # marks in the mission
        *(181, 182, 183, 184, 187, 207, 211, 216, 42600),  # relays, servos, the fence's switch and payloads
        *CAMERA_COMMANDS,
        *(Command.PARACHUTE, Command.AUX_FUNCTION, Command.GATE),  # but only in the uses that `steps` lets pass
    }
)
