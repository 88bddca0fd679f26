"""The camera's items among those of a mission, with the waits that they need.

An item after a waypoint starts when that is reached. ArduPilot runs such items one by one beside the next move, and
drops those that are left when it ends. Neither autopilot waits for the gimbal.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navkit._utils.validate import Triple
from navkit.autopilots.autopilot import FlightModel
from navkit.autopilots.camera import item_of
from navkit.autopilots.copter import CopterModel
from navkit.autopilots.mission import Command, Frame, MissionItem
from navkit.errors import InputError
from navkit.geometry.actions import Action, Gimbal, Photo, PhotoEvery, Video
from navkit.missions.corners import Corner, DraftItem
from navkit.motion.stops import Stop
from navkit.motion.vehicle import Limits
from navkit.motion.yaw import turn_between
from navkit.planning import Route

_STEADYING, _GIMBAL_TURN, _EXPOSURE = 1, 2, 1  # seconds
YAW_RATE = 45  # degrees a second, which both autopilots reach with their stock parameters
_TILT_RATE = 60  # degrees a second, at which a usual gimbal crosses its range in `_GIMBAL_TURN`
_SETTLING = 0.5  # seconds that a turn loses in starting and stopping
_PLANE_ITEM = 0.2  # seconds in which ArduPlane starts and ends one item
_SAME_PLACE = 0.6  # metres


def with_actions(
    drafts: list[DraftItem], corners: Sequence[Corner], route: Route, model: FlightModel
) -> list[DraftItem]:
    """Adds the items for the actions of a route's stops, and for the places that it looks at."""
    looks = route.trajectory and route.trajectory.facing.look_at
    if not (looks or any(stop.actions or stop.look_at for stop in route.internal.stops)):
        return drafts
    script = _Script(route, model, corners, [draft for draft in drafts if draft.corner >= 0])
    met = stops_by_corner(route.internal.stops, corners)
    last = max(met)
    for k in range(len(corners)):
        script.visit(k, met.get(k, []), is_last=k == last)
    script.finish(is_followed=drafts[-1].corner < 0)
    return [each for draft in drafts for each in (script.items[draft.corner] if draft.corner >= 0 else [draft])]


def stops_by_corner(stops: Sequence[Stop], corners: Sequence[Corner]) -> dict[int, list[Stop]]:
    """Gives each stop its corner. One without, as on the ground, is met at the corner before it, or at the first."""
    own = {id(corner.stop): k for k, corner in reversed(list(enumerate(corners)))}
    met: dict[int, list[Stop]] = {}
    k = 0
    for index, stop in enumerate(stops):
        k = own.get(id(stop), k)
        met.setdefault(k, []).append(stop)
        is_end = index in (0, len(stops) - 1)
        needs_place = stop.look_at or Photo() in stop.actions or (stop.actions and not is_end)
        if needs_place and id(stop) not in own and math.dist(stop.place, corners[k].base) > _SAME_PLACE:
            raise InputError(
                f"the mission has no waypoint at {_text(stop.place)}, as it has none on the ground: give the actions "
                "and the look_at there to a via point"
            )
    return met


class _Rest(NamedTuple):
    """The last stop for a photo."""

    corner: int
    yaw: float | None  # that the vehicle had turned to, if it was given one
    owed: float  # seconds of its hold that went by before the photo, and so were not the gimbal's to turn in


class _Script:
    """Follows the camera from corner to corner, and lists for each its own item and those that come after it."""

    def __init__(self, route: Route, model: FlightModel, corners: Sequence[Corner], moves: list[DraftItem]) -> None:
        self.items = [[move] for move in moves]
        self._model, self._corners = model, corners
        self._hovers = isinstance(model, CopterModel)
        self._waits = model.autopilot.name == "dji"  # for its gimbal
        self._facing = route.trajectory.facing if route.trajectory else None
        self._limits = route.vehicle.limits if route.vehicle else Limits(model.values["speed"])
        self._aim: tuple[Triple | None, bool] = None, False  # the place looked at, and whether it is a stop's own
        self._gimbal: Gimbal | None = None
        self._is_triggered = self._is_timed = self._is_recording = False
        self._idle: tuple[int, int] | None = 0, 1  # the corner and the item from which the camera has had no work
        self._rest: _Rest | None = None

    def visit(self, k: int, stops: list[Stop], is_last: bool) -> None:
        """Adds the items for corner `k`. The camera is aimed on the leg to it, if there is one."""
        items, lead = self.items[k], self.items[max(k - 1, 0)]
        actions = [action for stop in stops for action in stop.actions]
        target = next((stop.look_at for stop in stops if stop.look_at), None)
        has_heading = self._hovers and any(stop.facing_deg is not None for stop in stops)
        self._look(lead, target or (None if has_heading else self._facing and self._facing.look_at), bool(target))
        if self._hovers and (items[0].item.params[0] or any(stop.is_still for stop in stops)):
            is_turned = has_heading or bool(self._facing and self._facing.heading is not None)
            self._at_rest(k, actions, is_turned, holds=any(stop.hold for stop in stops))
        else:
            self._in_passing(k, actions)
        if is_last:
            self._act(items, *[PhotoEvery(0)] * self._is_triggered, *[Video(False)] * self._is_recording)

    def finish(self, is_followed: bool) -> None:
        """Gives every item the time to start, by a wait or by moving it past a waypoint that is too near.

        `is_followed` tells whether a landing comes after the last corner.
        """
        carried = 0.0  # metres by which the present items were put off
        for k, (items, following) in enumerate(zip(self.items, self.items[1:], strict=False)):
            least = _SAME_PLACE if self._hovers else _PLANE_ITEM * (len(items) - 1) * self._limits.speed
            may_wait = following[0].item.command != Command.WAYPOINT or following[0].item.params[0] >= 1
            leg = math.dist(self._corners[k].point, self._corners[k + 1].point)
            is_far = carried + leg >= least
            if may_wait or leg >= least or (is_far and self._hovers):  # its every leg takes a while
                carried = 0
            elif self._hovers and (k == 0 or items[0].item.params[0]):  # it is at rest anyway; speeds need time too
                following[0] = _held(following[0], _GIMBAL_TURN)
            else:
                first = 2 if is_far else 1  # one item always starts
                carried = carried + leg if items[first:] else 0
                following[1:1], items[first:] = items[first:], []
        for k, items in enumerate(self.items):
            commands = [each.item.command for each in items]
            if Command.DELAY not in commands and commands.count(Command.PHOTO) > 1:
                raise InputError(f"two photos in passing at {self._place_of(k)} would be one: part them further")
        last = self.items[-1]
        if len(last) > 1 and self._hovers and not is_followed and last[-1].item.command != Command.DELAY:
            last.append(delay(_EXPOSURE))
        if len(last) > 1 and not self._hovers and not self._model.autopilot.drops_late_items:
            raise InputError(
                f"{self._model.autopilot.title} takes no item between an approach and its landing: end the photos "
                "and the video at a via point, with PhotoEvery(0) or Video(False)"
            )

    def _look(self, items: list[DraftItem], target: Triple | None, is_own: bool) -> None:
        """Looks at a place, or stops doing so. That resets the gimbal, which then gets its last pitch again."""
        if (target, is_own) == self._aim:
            return
        self._aim, self._idle, autopilot = (target, is_own), None, self._model.autopilot
        if target:
            items.append(DraftItem(MissionItem(autopilot.look_at_command), np.array(target)))
            return
        is_by_zeros = autopilot.look_at_command == Command.LOOK_AT
        ending = MissionItem(Command.LOOK_AT, Frame.HOME) if is_by_zeros else MissionItem(Command.LOOK_AWAY)
        items.append(DraftItem(ending))
        self._act(items, *filter(None, [self._gimbal]))

    def _act(self, items: list[DraftItem], *actions: Action) -> None:
        for action in actions:
            self._idle = None
            item = item_of(action, self._model.autopilot)
            if isinstance(action, PhotoEvery) and self._is_triggered and self._is_timed != bool(action.seconds):
                # Each kind of trigger runs until its own item ends it.
                items.append(DraftItem(MissionItem(Command.IMAGES_STOP if self._is_timed else Command.PHOTO_EVERY)))
                items += [DraftItem(item)] * _shoots(action)
            else:
                items.append(DraftItem(item))
            match action:
                case Gimbal():
                    self._gimbal = action
                case Video(on):
                    self._is_recording = on
                case PhotoEvery():
                    self._is_triggered, self._is_timed = _shoots(action), action.seconds > 0

    def _turns_gimbal(self, action: Action) -> bool:
        return isinstance(action, Gimbal) and (action != self._gimbal or self._aim[0] is not None)

    def _in_passing(self, k: int, actions: list[Action]) -> None:
        """Acts without a wait. For a photo, the gimbal turns on the leg before, unless that has photos of its own."""
        is_free = k > 0 and not self._is_triggered and self._aim[0] is None
        if is_free and any(map(_shoots, actions)) and self._turns_gimbal(actions[0]):
            self._act(self.items[k - 1], actions.pop(0))
        is_turning = k == 0 and self._aim[0] is not None
        for action in actions:
            if is_turning and action == Photo():
                remedy = "plan it without a velocity" if self._hovers else "aim it at an earlier via point"
                raise InputError(f"the gimbal has no time to turn for the photo at {self._place_of(k)}: {remedy}")
            is_turning |= self._turns_gimbal(action)
            self._act(self.items[k], action)

    def _at_rest(self, k: int, actions: list[Action], is_turned: bool, holds: bool) -> None:
        """Acts once the vehicle is steady, and waits before and after each photo. The hold runs meanwhile."""
        items, model = self.items[k], self._model
        hold, _, _, yaw = items[0].item.params
        if not actions and not (k == 0 and self._aim[1]):
            return
        items[0] = _held(items[0], _STEADYING)
        wait, passed = 0.0, self._least_seconds_to(k) + _STEADYING
        rest = self._rest if self._rest and self._rest.corner == k - 1 else None
        facing = yaw if is_turned and not self._aim[0] else None
        if k == 0 and is_turned and isinstance(model, CopterModel) and model.heading_command == Command.YAW:
            turn = MissionItem(Command.YAW, params=(yaw, 0, 0, 0))  # no leg has turned it
            items += [DraftItem(turn), delay(180 / YAW_RATE)]
        elif is_turned or self._aim[0]:
            angle = abs(turn_between(rest.yaw, facing)) if rest and rest.yaw is not None and facing is not None else 180
            rate = min(self._limits.yaw_rate_deg, YAW_RATE)
            wait = min(angle / rate + _SETTLING, 180 / rate) - passed
        if k > 0 and self._idle and not self._waits and actions[1:2] == [Photo()] and self._turns_gimbal(actions[0]):
            (corner, index), turns = self._idle, list[DraftItem]()  # early, since a slow gimbal needs the leg's time
            tilting, was, tilt = float(_GIMBAL_TURN), self._gimbal, actions.pop(0)
            if rest and rest.corner == corner and was and isinstance(tilt, Gimbal):
                usual = (
                    abs(tilt.pitch_deg - was.pitch_deg) / _TILT_RATE + _SETTLING - _waits_in(self.items[corner][index:])
                )
                tilting = max(usual, rest.owed) - passed
            self._act(turns, tilt)
            self.items[corner][index:index], wait = turns, max(wait, tilting)
        for action in actions:
            if _shoots(action) and wait > 0:
                items.append(delay(wait))
                wait = 0
            wait = max(wait, _GIMBAL_TURN * self._turns_gimbal(action))
            self._act(items, action)
            if action == Photo():
                items.append(delay(_EXPOSURE))
        if actions[-1:] == [Photo()] and not (self._is_triggered or self._is_recording or self._aim[0]):
            self._idle = k, len(items)
        spent = _STEADYING + _waits_in(items)
        if holds and hold > spent:
            items.append(delay(hold - spent))
        if actions[-1:] == [Photo()]:
            self._rest = _Rest(k, facing, min(hold, spent) - _EXPOSURE)

    def _least_seconds_to(self, k: int) -> float:
        """Returns a time that the leg to corner `k` cannot be flown in less than."""
        length, values = math.dist(self._corners[max(k - 1, 0)].point, self._corners[k].point), self._model.values
        accel = math.hypot(values["accel"], values["vertical_accel"])
        is_from_rest = bool(self._rest and self._rest.corner == k - 1)
        ramps = 2 * math.sqrt(length / accel) if is_from_rest else 0
        return max(length / self._limits.speed, ramps)

    def _place_of(self, k: int) -> str:
        return _text(self._corners[k].base.tolist())


def _shoots(action: Action) -> bool:
    return isinstance(action, Photo) or (isinstance(action, PhotoEvery) and action != PhotoEvery(0))


def _waits_in(items: Sequence[DraftItem]) -> float:
    return sum(each.item.params[0] for each in items if each.item.command == Command.DELAY)


def _held(move: DraftItem, seconds: float) -> DraftItem:
    return move._replace(item=move.item._replace(params=(seconds, *move.item.params[1:])))


def delay(seconds: float) -> DraftItem:
    return DraftItem(MissionItem(Command.DELAY, params=(math.ceil(seconds), -1, -1, -1)))


def _text(place: Sequence[float]) -> str:
    return f"({', '.join(f'{coordinate:.2f}' for coordinate in place)})"
