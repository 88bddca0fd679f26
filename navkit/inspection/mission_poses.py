"""The poses of a mission's camera, which follows its items over the modelled flight."""

from __future__ import annotations

import math
from collections import deque
from itertools import pairwise

import numpy as np

from navkit._utils.polylines import interpolated, level_distances_along
from navkit._utils.validate import Floats
from navkit.autopilots.camera import action_of, ignored_items
from navkit.autopilots.copter import CopterModel
from navkit.autopilots.mission import Command, Frame, MissionItem, frame_of, has_position
from navkit.autopilots.steps import numbers_flown
from navkit.checking.flown import FlownMission
from navkit.errors import InputError
from navkit.geometry.actions import Gimbal, Photo, PhotoEvery, Video
from navkit.geometry.camera import Camera
from navkit.surveying.photos import NADIR, pitch_toward

FRAME_SECONDS = 0.1  # between the poses at which a video is measured
_YAW_RATE = 60.0  # degrees a second: the stock limit in a mission
_SHORTEST_TURN = 2.0  # metres of a leg that a multirotor turns to face along
_MOVES = Command.WAYPOINT, Command.SPLINE
_LOOKS = Command.LOOK_AT, Command.LOOK_AT_PLACE, Command.LOOK_AWAY
_TIMED = Command.IMAGES, 214
_FROM_NORTH = 16  # a flag of `GIMBAL`


def mission_poses(flown: FlownMission, camera: Camera, is_filmed: bool) -> Floats:
    """Lists rows of x, y, z, heading, pitch and time for each photo, and for each frame of a video."""
    mission, flight, payload = flown.mission, flown.flight, _Payload(flown, camera, is_filmed)
    ignored = dict(ignored_items(mission, flown.model.autopilot))
    runs = deque(pairwise([0, *(np.flatnonzero(np.diff(flight.items)) + 1).tolist(), len(flight.items)]))
    for number in numbers_flown(mission):
        if number not in ignored:
            payload.take(mission.items[number - 1], number)
        if runs and flight.items[runs[0][0]] == number:
            first, end = runs.popleft()
            rows = slice(max(first - 1, 0), end)
            began, ended = flight.times[rows][[0, -1]]
            times = np.linspace(began, ended, math.ceil((ended - began) / FRAME_SECONDS) + 1)
            places = interpolated(times, flight.times[rows], flown.points[rows])
            payload.fly(mission.items[number - 1], times, places)
    poses = np.concatenate([np.empty((0, 6)), *payload.poses])
    return poses[np.argsort(poses[:, 5], kind="stable")]


class _Payload:
    """The vehicle's heading and the camera's state. Headings are on the map. It points down until an item turns it."""

    def __init__(self, flown: FlownMission, camera: Camera, is_filmed: bool) -> None:
        self._site, self._camera, self._is_filmed, model = flown.site, camera, is_filmed, flown.model
        self._north = -flown.site.earth.true_heading(flown.points[0], 0)
        self._is_dji, self._hovers = bool(flown.mission.aircraft), isinstance(model, CopterModel)
        self._has_yaw_item = isinstance(model, CopterModel) and model.heading_command == Command.YAW
        self._now = np.array([*flown.points[0], self._north, np.clip(NADIR, *camera.pitch_deg), 0])  # as a pose
        self._heading, self._pitch, self._rate = self._now[3], self._now[4], _YAW_RATE  # that it turns to
        self._pan, self._is_pan_from_north = 0.0, False
        self._target: Floats | None = None
        self._is_turning = self._is_recording = self._is_tilt_even = False  # the first: by a `YAW` item on this leg
        self._is_photo_waiting = False  # for that turn
        self._trigger, self._due, self._ready = PhotoEvery(0), 0.0, 0.0  # metres or seconds to go; and a time
        self.poses: list[Floats] = []

    def take(self, item: MissionItem, number: int) -> None:
        first, second, third, fourth = np.nan_to_num(item.params).tolist()
        match action := action_of(item):
            case Photo() if self._is_turning and self._has_yaw_item:
                self._is_photo_waiting = True
            case Photo():
                self._keep(self._now[None])
            case Video(on):
                self._is_recording = on
            case PhotoEvery():
                running = self._trigger.seconds if item.command == Command.PHOTO_EVERY else self._trigger.metres
                if action != PhotoEvery(0) or self._is_dji or not running:  # else it ends the other kind of trigger
                    self._trigger, self._due = action, 0.0
            case Gimbal(pitch):
                self._pitch, self._is_tilt_even = pitch, self._is_dji and item.command == Command.MOUNT
                self._pan = second if item.command == Command.GIMBAL else third
                self._is_pan_from_north = item.command == Command.GIMBAL and np.nan_to_num(item.lat) // _FROM_NORTH % 2
            case _ if item.command == Command.YAW:
                self._heading = self._now[3] + math.copysign(first, third) if fourth else self._north + first
                self._rate, self._is_turning = min(second or _YAW_RATE, _YAW_RATE), True
            case _ if item.command in _LOOKS:
                self._target = self._place(item) if item.command != Command.LOOK_AWAY and has_position(item) else None
            case _ if item.command in _TIMED:
                raise InputError(
                    f"the photos of item {number} cannot be followed: start them by command {Command.IMAGES} with an "
                    f"interval and a count of 0, and end them by {Command.IMAGES_STOP}"
                )

    def _place(self, item: MissionItem) -> Floats:
        point: Floats = self._site.earth.to_world(np.array([item.lat, item.lon, item.alt]))
        if frame_of(item) != Frame.SEA_LEVEL:
            base = self._site.volume.ground(point) if frame_of(item) == Frame.TERRAIN else math.nan
            point[2] = item.alt + (self._site.home[2] if math.isnan(base) else base)
        return point

    def fly(self, item: MissionItem, times: Floats, places: Floats) -> None:
        """Turns the vehicle and the gimbal while an item is flown, and takes what is due."""
        headings, pitches = self._wanted(item, places)
        turns = np.column_stack([(headings - self._now[3] + 180) % 360 - 180, pitches - self._now[4]])
        turns[:, 0] = np.unwrap(turns[:, 0], period=360)
        reach = np.outer(times - times[0], (self._rate, self._camera.max_pitch_rate_deg))
        made = np.clip(turns, -reach, reach)
        if self._is_dji and self._target is None:  # it waits for each turn, which is even along a leg
            gone = np.linalg.norm(places - places[0], axis=1) if item.command in _MOVES else times - times[0]
            is_even = [not math.isnan(item.params[3]), self._is_tilt_even or item.command == Command.GIMBAL]
            made = np.where(is_even, turns * ((gone + 1e-9) / (gone[-1] + 1e-9))[:, None], made)
        if not self._hovers:
            made[:, 0] = turns[:, 0]
        poses = np.column_stack([places, self._now[3:5] + made, times])
        is_turned = np.abs(made[:, 0] - turns[:, 0]) < 1
        if self._is_photo_waiting:
            self._keep(poses[is_turned][:1])
        self._keep(poses[1:] if self._is_recording or self._is_filmed else self._triggered(poses))
        self._now, self._is_photo_waiting, self._is_turning = poses[-1], False, False

    def _wanted(self, item: MissionItem, places: Floats) -> tuple[Floats, Floats]:
        if item.command in _MOVES and not self._is_turning:
            east, north, _ = places[-1] - places[0]
            if not (self._has_yaw_item or math.isnan(item.params[3])):
                self._heading = self._north + item.params[3]
            elif math.hypot(east, north) > _SHORTEST_TURN:
                self._heading = math.degrees(math.atan2(east, north))
            self._rate = _YAW_RATE
        headings, pitches = np.full(len(places), self._heading), np.full(len(places), self._pitch)
        if not self._hovers and len(places) > 1:
            headings = np.degrees(np.arctan2(*np.gradient(places[:, :2], axis=0).T))
        elif self._target is not None:
            headings = np.degrees(np.arctan2(*(self._target - places)[:, :2].T))
            self._heading = headings[-1]
        if self._target is not None and not self._is_dji:
            pitches = pitch_toward(self._target, places)
        return headings, pitches.clip(*self._camera.pitch_deg)

    def _triggered(self, poses: Floats) -> Floats:
        """Returns the poses at which the trigger is due and the camera is ready."""
        times, step, rows = poses[:, 5], self._trigger.metres or self._trigger.seconds, []
        gone = level_distances_along(poses[:, :3]) if self._trigger.metres else times - times[0]
        while step and self._due <= gone[-1]:
            time = max(float(np.interp(self._due, gone, times)) if self._due > 0 else times[0], self._ready)
            if time > times[-1]:
                break
            rows.append([np.interp(time, times, column) for column in poses.T])
            self._due = float(np.interp(time, times, gone)) + step
            self._ready = time + max(self._camera.min_interval, FRAME_SECONDS)
        self._due -= gone[-1]
        return np.reshape(rows, (-1, 6))

    def _keep(self, poses: Floats) -> None:
        poses = poses.copy()
        poses[:, 3] = (self._pan + (self._north if self._is_pan_from_north else poses[:, 3])) % 360
        self.poses.append(poses)
