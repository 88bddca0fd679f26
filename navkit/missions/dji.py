"""The mission of a DJI aircraft: straight legs with a stop at each end, where the camera is worked."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from navkit._utils.messages import Argument
from navkit._utils.validate import Floats, Triple
from navkit.autopilots.aircraft import FLY, LITCHI, Aircraft
from navkit.autopilots.camera import item_of
from navkit.autopilots.dji import DJI, LEAST_TAKEOFF
from navkit.autopilots.mission import Command, Frame, Mission, MissionItem, SpeedKind
from navkit.errors import InputError, TooLongError
from navkit.geometry.actions import Action, Gimbal, Photo, PhotoEvery, Video
from navkit.missions.actions import stops_by_corner
from navkit.missions.aims import with_aims
from navkit.missions.copter import CopterFitter
from navkit.missions.corners import SLOWEST, Corner, DraftItem, speed_item
from navkit.motion.stops import Stop
from navkit.planning import LegKind
from navkit.planning.failure import as_text

_ROUNDING = 0.03  # metres by which a leg's length may change in a file
_SAME_PLACE = 0.01  # metres
_SCALE = 0.99  # metres on a map for each on the ground, at the least
_OFF = PhotoEvery(0)


class DJIFitter(CopterFitter):
    """Fits the corners as for any multirotor, and lists the items that `autopilots.dji` describes."""

    @property
    def _aircraft(self) -> Aircraft:
        assert self.fitter.blank.aircraft is not None
        return self.fitter.blank.aircraft

    def _drafts(self, corners: list[Corner]) -> list[DraftItem]:
        site, app, kinds = self.fitter.site, self._aircraft.app, [contact.kind for contact in self.route.contacts]
        lead = [self.route.points[1]] if kinds.count(LegKind.TAKEOFF) > 1 else []  # it then turns from a wall
        height = [*lead, corners[0].point][0][2] - site.home[2]
        height = max(math.floor(10 * height) / 10 if app.holds_return_height else 0, LEAST_TAKEOFF)
        script = _Script(self, self._aircraft, DraftItem(MissionItem(Command.TAKEOFF, Frame.HOME, alt=height)))
        speeds = self._speeds(corners)
        script.set_speed(speeds[0])
        for point in lead:
            script.add_waypoint(point, 0, None)
        met = stops_by_corner(self.route.internal.stops, corners)
        for k, corner in enumerate(corners):
            onward = next((each.point for each in corners[k + 1 : k + 4] if _is_beside(each.point, corner.point)), None)
            script.visit(k, corner, met.get(k, []), speeds[k], onward)
            if k == max(met):
                script.end_shooting()
        if self.returns:
            script.drafts.append(DraftItem(MissionItem(Command.RETURN)))
        elif LegKind.LANDING in kinds:
            script.drafts.append(DraftItem(MissionItem(Command.LAND), script.place))
        return with_aims(script.drafts, corners, self.route, self.fitter)

    def _speed(self, before: Corner, corner: Corner, most: float) -> float:
        """Returns the speed along a leg, which is also all that sets the rates of climb and descent."""
        speed, leg = min(self._allowed_speed(before, corner, most), self._top_speed), corner.point - before.point
        if leg[2]:
            rate = (self._limits.climb if leg[2] > 0 else self._limits.descent) or math.inf
            speed = min(speed, rate * math.hypot(*leg) / abs(leg[2]))
        speed = min(speed, self._aircraft.app.max_speed) * corner.pace
        return max(math.floor(100 * speed + 1e-6) / 100, min(SLOWEST, speed))


class _Script:
    """Follows the aircraft and its camera from waypoint to waypoint."""

    def __init__(self, owner: CopterFitter, aircraft: Aircraft, takeoff: DraftItem) -> None:
        self.drafts = [takeoff]
        self.place: Floats | None = None  # of the last waypoint
        self._aircraft, self._earth = aircraft, owner.fitter.site.earth
        self._facing = owner.route.trajectory.facing if owner.route.trajectory else None
        self._shortest = aircraft.app.legs[0] + _ROUNDING
        self._row, self._speed, self._stop = 0, 0.0, Stop((0, 0, 0))  # the last waypoint's
        self._heading: float | None = None  # to which it has turned there
        self._aim: Triple | None = None
        self._pitch: float | None = None
        self._asked: Gimbal | None = None  # which holds again after a look_at
        self._trigger, self._is_recording = _OFF, False
        self._line_speed = math.inf
        self._due = math.inf  # level metres to the next photo, where each needs a waypoint

    def set_speed(self, speed: float) -> None:
        if speed != self._speed:
            self.drafts.append(speed_item(SpeedKind.GROUND, speed))
        self._speed = speed

    def add_waypoint(self, point: Floats, k: int, heading: float | None, hold: float = 0) -> None:
        self.place, self._row, self._heading = point, len(self.drafts), None
        yaw = math.nan if heading is None else self._from_north(heading)
        self.drafts.append(DraftItem(MissionItem(Command.WAYPOINT, params=(hold, 0, 0, yaw)), point, k))

    def visit(self, k: int, corner: Corner, stops: list[Stop], speed: float, onward: Floats | None) -> None:
        """Adds the leg to corner `k`, and what is done there. `onward` is the next place that is beside it."""
        stop, point = corner.stop or Stop((0, 0, 0)), corner.point
        heading = next((each.facing_deg for each in stops if each.facing_deg is not None), None)
        own = next((each.look_at for each in stops if each.look_at), None)
        shared = self._facing.look_at if self._facing and heading is None and own is None else None
        if heading is None and own is None and self._facing:
            heading = Stop(tuple(point.tolist()), self._facing.heading, look_at=shared).facing_deg
        is_shooting = self._is_recording or self._trigger != _OFF
        actions = [action for each in stops for action in each.actions]
        is_own = _is_needed(stop) and not (self._facing and self._facing.aims)  # a video has no place to be exact at
        if self.place is None or (gap := math.dist(self.place, point)) >= self._shortest:
            self._look(shared or (own if is_shooting else None))
            self._fly_to(point, k, min(speed, self._line_speed), heading, stop.hold)
        elif gap > _SAME_PLACE and is_own and _is_needed(self._stop):
            raise InputError(
                f"two places at {as_text(corner.base)} are {gap:.2f} m apart, and DJI's waypoints need "
                f"{self._shortest:g} m: part them further, or make them one"
            )
        else:
            if is_own:
                self.place, self.drafts[self._row] = point, self.drafts[self._row]._replace(point=point, corner=k)
            self.drafts += [DraftItem(MissionItem(Command.DELAY, params=(stop.hold, -1, -1, -1)))] * (stop.hold > 0)
            stop = stop if _is_needed(stop) else self._stop
        self._stop = stop
        self._line_speed = corner.stop.max_speed if corner.stop else self._line_speed
        if target := own or shared:
            self._tilt_to(target)
        elif self._asked and not (actions and isinstance(actions[0], Gimbal)):
            self._act(self._asked)
        for action in actions:
            if isinstance(action, Photo | PhotoEvery) and action != _OFF:
                is_run = heading is None and action != Photo() and onward is not None
                self._turn(_bearing(point, onward) if is_run and onward is not None else heading)
            self._act(action)

    def end_shooting(self) -> None:
        for action in [_OFF] * (self._trigger != _OFF) + [Video(False)] * self._is_recording:
            self._act(action)

    def _fly_to(self, point: Floats, k: int, speed: float, heading: float | None, hold: float) -> None:
        """Adds a leg, with the waypoints that its photos and its length need."""
        if (start := self.place) is None:
            self.add_waypoint(point, k, heading, hold)
            return
        self.set_speed(speed)
        level, length = math.dist(start[:2], point[:2]), math.dist(start, point)
        near, photos = self._shortest * level / length, []  # in plan view
        while self._due < level - near:
            photos.append(max(self._due, near) / level)
            self._due += self._trigger.metres
        longest = _SCALE * self._aircraft.app.legs[1]
        for first, last in pairwise([0.0, *photos, 1.0]):
            parts = max(math.ceil((last - first) * length / longest), 1)
            for share in np.linspace(first, last, parts + 1)[1 : -1 if last == 1 else None]:
                self._pass(start + share * (point - start), k)
            if last < 1:
                self._add(Photo())
        self.add_waypoint(point, k, heading, hold)
        self._due -= level
        if self._due < self._shortest:
            self._add(Photo())
            self._due += self._trigger.metres

    def _pass(self, point: Floats, k: int) -> None:
        """Adds a waypoint within a leg, at which the camera is aimed as on that leg."""
        heading = self._facing.heading if self._facing else None
        self.add_waypoint(point, k, Stop(tuple(point.tolist()), heading, look_at=self._aim).facing_deg)
        if self._aim:
            self._tilt_to(self._aim)

    def _look(self, target: Triple | None) -> None:
        """Faces a place on the leg that follows. The gimbal keeps the pitch that it has at the leg's start."""
        if self.place is None:
            return
        if target != self._aim:
            item = MissionItem(Command.LOOK_AT_PLACE if target else Command.LOOK_AWAY)
            self.drafts.append(DraftItem(item, np.array(target) if target else None))
        self._aim = target
        if target:
            self._tilt_to(target)
        elif self._asked and (self._is_recording or self._trigger != _OFF):
            self._act(self._asked)

    def _turn(self, heading: float | None) -> None:
        """Turns before a photo, since a waypoint's own heading may not have been reached on arrival."""
        if heading is not None and heading != self._heading:
            self.drafts.append(DraftItem(MissionItem(Command.YAW, params=(self._from_north(heading), 0, 0, 0))))
            self._heading = heading

    def _from_north(self, heading: float) -> float:
        assert self.place is not None
        return round(self._earth.true_heading(self.place, heading), 2) % 360

    def _tilt_to(self, target: Triple) -> None:
        assert self.place is not None
        pitch = math.degrees(math.atan2(target[2] - self.place[2], math.dist(self.place[:2], target[:2])))
        self._tilt(round(pitch, 1), f"the look_at from {as_text(self.place.round(2))}")

    def _tilt(self, pitch: float, cause: str) -> None:
        low, high = self._aircraft.pitch_deg
        if not low <= pitch <= high:
            raise InputError(
                f"{cause} needs a pitch of {pitch:g} degrees, and in {self._aircraft.app.title} the gimbal of "
                f"{Argument('model', self._aircraft.name)} reaches from {low:g} to {high:g}: look from higher up"
            )
        if pitch != self._pitch:
            self._add(Gimbal(pitch))
        self._pitch = pitch

    def _act(self, action: Action) -> None:
        match action:
            case Gimbal(pitch_deg):
                self._asked = action
                self._tilt(pitch_deg, repr(action))
            case PhotoEvery() if not self._aircraft.app.triggers_by_distance:
                self._trigger, self._due = action, action.metres or math.inf
                if action.seconds or 0 < action.metres < 2 * self._shortest:
                    raise InputError(
                        f"{self._aircraft.app.title} takes photos reliably only at waypoints, so it has no {action!r}: "
                        f"take them by distance, {2 * self._shortest:g} m apart or more"
                    )
                if action.metres and self.drafts[-1].item.command != Command.PHOTO:
                    self._add(Photo())
            case _:
                self._trigger = action if isinstance(action, PhotoEvery) else self._trigger
                self._is_recording = action.on if isinstance(action, Video) else self._is_recording
                self._add(action)

    def _add(self, action: Action) -> None:
        self.drafts.append(DraftItem(item_of(action, DJI)))


def _is_needed(stop: Stop) -> bool:
    """Tells whether something is asked for at a stop's very place."""
    return not stop._replace(is_contact=False).is_plain


def _is_beside(point: Floats, other: Floats) -> bool:
    return math.dist(point[:2], other[:2]) > _SAME_PLACE


def _bearing(point: Floats, onward: Floats) -> float:
    return math.degrees(math.atan2(*(onward - point)[:2]))


def check_app_limits(mission: Mission, aircraft: Aircraft, most: int, points: Sequence[Triple]) -> None:
    """Raises `InputError` unless the app loads a mission whose waypoints are at these points from home."""
    app, heights = aircraft.app, [point[2] for point in points]
    if mission.size < 2:
        raise InputError(f"{app.title} needs two waypoints, and the route has one place in the air: add a via point")
    if mission.size > most:
        each = "" if app.triggers_by_distance else ", with one for each photo"
        raise TooLongError(
            f"the route needs {mission.size} waypoints{each}, and {Argument('max_items', is_noun=True)} is {most} for "
            f"{app.title}: cut it into flights with sorties",
            mission.size,
        )
    if worst := next((height for height in heights if not app.heights[0] <= height <= app.heights[1]), None):
        raise InputError(
            f"a waypoint is {worst:.0f} m above home, and {app.title} takes from {app.heights[0]:g} to "
            f"{app.heights[1]:g} m: take off nearer to that height"
        )
    if (length := sum(map(math.dist, points, points[1:]))) > app.max_length:
        raise TooLongError(
            f"the mission is {length / 1000:.1f} km long, and {app.title} takes {app.max_length / 1000:g} km: cut it "
            "into flights with sorties",
            math.ceil(most * length / app.max_length),  # as a share of the waypoints, by which sorties are cut
        )


def app_settings(mission: Mission, aircraft: Aircraft) -> Iterator[str]:
    """Yields the sentences that say what the file cannot set."""
    app, ending = aircraft.app, mission.items[-1].command
    settings = ["the return path to Preset, not Optimal, where there is that choice"]
    if not app.holds_return_height:
        settings.insert(0, f"the return altitude to {mission.return_height:g} m")
    if app is LITCHI:
        finish = {Command.LAND: "Land", Command.RETURN: "RTH"}.get(Command(ending), "None")
        modes = ["Path Mode to Straight Lines", "Heading Mode to Custom", f"Finish Action to {finish}"]
        modes.append(f"Cruising Speed to {mission.items[1].params[1]:g} m/s")  # of the way in
        settings = [*modes, f"the action on signal loss to {mission.failsafe}", *settings]
    yield f"In {app.title}, set {'; '.join(settings)}. Start the mission on the ground at home."
    if app is FLY:
        yield "Do not edit or save it there, since that turns its straight legs into curves."
    if any(item.command == Command.LOOK_AT_PLACE for item in mission.items):
        yield "The camera is aimed at a look_at at each waypoint, and only roughly between them."
    yield "No DJI aircraft has flown navkit's files: watch the first flight closely."
