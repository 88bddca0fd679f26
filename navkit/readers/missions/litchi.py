"""The columns that Litchi adds to a table of waypoints: how it counts heights, and what its camera does."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence

from navkit.autopilots.aircraft import AIRCRAFT
from navkit.autopilots.dji import LEAST_TAKEOFF
from navkit.autopilots.mission import Command, Frame, Mission, MissionItem
from navkit.autopilots.waylines import Point, items_of
from navkit.errors import InputError
from navkit.geometry import LatLon
from navkit.geometry.actions import Photo, PhotoEvery, Video

COLUMNS = {"altitudemode", "curvesize", "rotationdir", "gimbalpitchangle"}  # its older files lack the first
ACTIONS = (Command.DELAY, Command.PHOTO, Command.VIDEO_START, Command.VIDEO_STOP, Command.YAW, Command.GIMBAL)
NO_ACTION, MOST_ACTIONS = -1, 15
_AT_TARGET, BY_PITCH = 1, 2  # gimbal modes; the second tilts evenly between two rows that have it
_NO_CURVE = 0.2  # metres: the least that Litchi takes

Cell = Callable[[str], float | None]  # a row's number in a column, if it has one


def column_of(heading: str) -> str:
    """Reduces a heading to its letters and digits, without its unit."""
    return re.sub(r"[(\[].*|[\W_]", "", unicodedata.normalize("NFKC", heading).lower())


def mission_of(points: Sequence[Point]) -> Mission:
    """The file does not say how the mission ends, so it is taken to return, which leaves the most to prove."""
    points[0].damping = points[-1].damping = 0  # they are no corners
    items = MissionItem(Command.TAKEOFF, Frame.HOME, alt=LEAST_TAKEOFF), *items_of(points), MissionItem(Command.RETURN)
    return Mission(None, items, autopilot="dji", vehicle="copter", aircraft=AIRCRAFT["Litchi"])


class LitchiRows:
    """Reads one row after another, since the gimbal stays as it was set."""

    def __init__(self, headings: Sequence[str], unit: float) -> None:
        self._headings, self._unit = headings, unit
        self._pitch: float | None = None
        self._is_by_pitch = False

    def point(self, label: str, cell: Cell, place: LatLon, heading: float | None, hold: float) -> Point:
        item = MissionItem(Command.WAYPOINT, self._frame(cell, "altitudemode"), lat=place.lat, lon=place.lon)
        point = Point(label, item._replace(alt=place.alt), cell("speed") or 0, heading, target=self._target(cell))
        if point.speed < 0:
            raise InputError("its speed is negative, which flies the mission backward: put the rows in flying order")
        curve = self._unit * abs(cell("curvesize") or 0)
        point.damping = curve if round(curve, 1) > _NO_CURVE else 0
        point.wait(hold)
        was_by_pitch, self._is_by_pitch = self._is_by_pitch, cell("gimbalmode") == BY_PITCH
        if self._is_by_pitch and (pitch := cell("gimbalpitchangle") or 0) != self._pitch:
            if was_by_pitch:
                point.pitch = self._pitch = pitch
            else:
                self._act(point, Command.GIMBAL, pitch)
        for number in range(1, MOST_ACTIONS + 1):
            if (kind := cell(f"actiontype{number}")) is not None and kind != NO_ACTION:
                if kind not in range(len(ACTIONS)):
                    raise InputError(f"its actiontype{number} is none of Litchi's, which run from -1 to 5")
                self._act(point, ACTIONS[int(kind)], cell(f"actionparam{number}") or 0)
        metres, seconds = (max(cell(f"photo_{name}interval") or 0, 0) for name in ("dist", "time"))
        if metres and seconds:
            point.unmatched = "it takes photos by time and by distance at once: set one of the intervals to -1"
        elif metres and self._unit != 1:
            point.unmatched = "its photo_distinterval may be in feet or in metres: export it from Litchi in metres"
        else:
            point.trigger = PhotoEvery(metres, seconds=seconds)
        return point

    def _act(self, point: Point, command: Command, value: float) -> None:
        if command == Command.DELAY:
            point.wait(value / 1000)
        elif command == Command.YAW:
            point.turn(value)
        elif command == Command.GIMBAL:
            point.tilt(value)
            self._pitch = value
        else:
            point.act(Photo() if command == Command.PHOTO else Video(command == Command.VIDEO_START))

    def _target(self, cell: Cell) -> MissionItem | None:
        lat, lon = cell("poi_latitude") or 0, cell("poi_longitude") or 0
        if cell("gimbalmode") != _AT_TARGET or not (lat or lon):
            return None
        self._pitch, height = None, self._unit * (cell("poi_altitude") or 0)
        return MissionItem(Command.LOOK_AT_PLACE, self._frame(cell, "poi_altitudemode"), lat=lat, lon=lon, alt=height)

    def _frame(self, cell: Cell, column: str) -> Frame:
        mode = cell(column) if column_of(column) in self._headings else 0
        if mode not in (0, 1):
            raise InputError(f"its {column} is neither Litchi's 0, above the take-off, nor 1, above the ground")
        return Frame.TERRAIN if mode else Frame.HOME
