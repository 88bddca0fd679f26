"""A camera's actions as mission items and back, and the items that an autopilot rejects or ignores."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise

from navkit.autopilots.autopilot import Autopilot
from navkit.autopilots.mission import CAMERA_COMMANDS, Command, Mission, MissionItem
from navkit.geometry.actions import Action, Gimbal, Photo, PhotoEvery, Video

_BY_ANGLES = 2  # MAV_MOUNT_MODE_MAVLINK_TARGETING
_TAKE_GIMBAL = 1001
_LAST_NAVIGATION = 95  # MAV_CMD_NAV_LAST


def item_of(action: Action, autopilot: Autopilot) -> MissionItem:
    """Returns the item for an action. None holds a NaN, which ArduPilot refuses."""
    match action:
        case Photo():  # wired cameras take no `IMAGES` item, and all take this
            return MissionItem(Command.PHOTO, lat=1)
        case Video(on):
            return MissionItem(Command.VIDEO_START if on else Command.VIDEO_STOP)
        case PhotoEvery(seconds=seconds) if seconds:
            return MissionItem(Command.IMAGES, params=(0, seconds, 0, 0))
        case PhotoEvery(metres):
            return MissionItem(Command.PHOTO_EVERY, params=(metres, 0, int(metres > 0), 0))
        case Gimbal(pitch_deg):
            command = autopilot.gimbal_command
            return MissionItem(command, params=(pitch_deg, 0, 0, 0), alt=_BY_ANGLES if command == Command.MOUNT else 0)


def action_of(item: MissionItem) -> Action | None:
    """Returns the action that an item is, if there is one."""
    first, second, third, _ = item.params
    if (item.command == Command.PHOTO and item.lat == 1) or (item.command == Command.IMAGES and third == 1):
        return Photo()
    if item.command in (Command.VIDEO_START, Command.VIDEO_STOP):
        return Video(item.command == Command.VIDEO_START)
    if item.command == Command.PHOTO_EVERY and 0 <= first < math.inf:
        return PhotoEvery(first)
    if item.command == Command.IMAGES and third == 0 and 0 < second < math.inf:
        return PhotoEvery(seconds=second)
    if item.command == Command.IMAGES_STOP:
        return PhotoEvery(0)
    if item.command in (Command.MOUNT, Command.GIMBAL) and abs(first) <= 90:
        return Gimbal(first)
    return None


def rejections(mission: Mission, autopilot: Autopilot) -> Iterator[tuple[int, str]]:
    """Yields the number of each item for which the autopilot rejects the whole mission, with the reason."""
    for number, item in enumerate(mission.items, 1):
        if item.command in autopilot.rejected_commands:
            yield number, f"{autopilot.title} rejects a mission with command {item.command}: remove it"
        elif item.command in CAMERA_COMMANDS and not autopilot.takes_nan and math.isnan(sum(item.params)):
            yield number, f"{autopilot.title} rejects a mission with a NaN in command {item.command}: write 0"


def ignored_items(mission: Mission, autopilot: Autopilot) -> Iterator[tuple[int, str]]:
    """Yields the number of each camera item that does nothing, with the reason."""
    has_gimbal = autopilot.gimbal_command == Command.GIMBAL  # PX4 heeds that item only once it has taken control
    dropped = set(_dropped(mission)) if autopilot.drops_late_items else set()
    for number, item in enumerate(mission.items, 1):
        has_gimbal |= item.command in (Command.MOUNT, _TAKE_GIMBAL)
        if number in dropped and item.command in CAMERA_COMMANDS:
            yield number, "the flight is over or at its next waypoint before it starts: put a delay (93) after it"
        elif item.command == Command.PHOTO and not any((*item.params, item.lat)):
            yield number, "it takes a photo only with 1 as its fifth parameter"
        elif item.command == Command.GIMBAL and not has_gimbal:
            yield number, f"no command {_TAKE_GIMBAL} has taken control of the gimbal"
        elif item.command == autopilot.gimbal_command == Command.MOUNT and item.alt != _BY_ANGLES and any(item.params):
            yield number, f"its angles count only with {_BY_ANGLES} as its seventh parameter"


def _dropped(mission: Mission) -> Iterator[int]:
    """Yields the items that run beside a move which takes no time, or after the last. Only the first starts."""
    items = mission.items
    moves = [row for row, item in enumerate(items) if item.command <= _LAST_NAVIGATION or item.command == Command.JUMP]
    for before, after in pairwise([*moves, len(items)]):
        if after == len(items) or (
            items[after].command == items[before].command == Command.WAYPOINT
            and items[after][-3:] == items[before][-3:]
            and items[after].params[0] < 1
        ):
            yield from range(before + 3, after + 1)
