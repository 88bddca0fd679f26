"""WPML's action groups, as the steps and the triggers of a wayline's points."""

from __future__ import annotations

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from navkit._utils import validate
from navkit._utils.files import within
from navkit.autopilots.waylines import NO_TRIGGER, Point
from navkit.errors import InputError
from navkit.geometry.actions import Action, Photo, PhotoEvery, Video
from navkit.readers.missions.wpml_values import number, word

SETTINGS = ("focus", "zoom", "setFocusType", "customDirName", "gimbalAngleLock", "gimbalAngleUnlock")
_SHOTS: dict[str, Action] = {"takePhoto": Photo(), "startRecord": Video(True), "stopRecord": Video(False)}
_AIMED_SHOTS = ("orientedShoot", "accurateShoot")
_UNMATCHED = ("panoShot", "recordPointCloud", "startContinuousShooting", "stopContinuousShooting")
_KNOWN = (
    *(*_SHOTS, *_AIMED_SHOTS, *SETTINGS, *_UNMATCHED),
    *("hover", "rotateYaw", "gimbalRotate", "gimbalEvenlyRotate", "startTimeLapse", "stopTimeLapse"),
)
_REPEATS = ("multipleDistance", "multipleTiming")
_WIDE = 24  # millimetres: the focal length without zoom
_MOST_POINTS = 1_000_000  # that all groups together span


def add_actions(folder: Element, points: Sequence[Point]) -> None:
    """Applies a wayline's groups to its points, wherever in it they are written."""
    for action in folder.iterfind("startActionGroup/action"):
        with within("startActionGroup"):
            _act(action, points[0])
    groups = []
    for rank, group in enumerate(folder.iter("actionGroup"), 1):
        with within(f"action group {rank}"):
            start, end = (number(group, f"actionGroup{side}Index") for side in ("Start", "End"))
            if not (start.is_integer() and end.is_integer() and 0 <= start <= end and start < len(points)):
                raise InputError(f"it runs from index {start:g} to {end:g}, and the last is {len(points) - 1}")
            kind = word(group, "actionTrigger/actionTriggerType", ("reachPoint", "betweenAdjacentPoints", *_REPEATS))
        groups.append((int(start), kind != "reachPoint", rank, min(int(end), len(points) - 1), kind, group))
    if sum((end - start + 1) * len(group) for start, _, _, end, _, group in groups) > _MOST_POINTS:
        raise InputError(f"its action groups hold over {_MOST_POINTS:,} actions: split the mission")
    for start, _, rank, end, kind, group in sorted(groups):
        with within(f"action group {rank}"):
            for action in group.iterfind("action"):
                _apply(action, group, kind, points[start : end + 1])
    # A time lapse that starts at a point runs until an action stops it.
    lapse = NO_TRIGGER
    events = {start: group for start, is_leg, _, _, _, group in groups if not is_leg and _lapses(group)}
    for index, point in enumerate(points[:-1]):
        lapse = _lapses(events[index])[-1] if index in events else lapse
        if lapse != NO_TRIGGER:
            _trigger([point], lapse)


def _name(action: Element) -> str:
    return word(action, "actionActuatorFunc", _KNOWN)


def _lapses(group: Element) -> list[PhotoEvery]:
    actions = [action for action in group.iterfind("action") if _name(action).endswith("TimeLapse")]
    return [_lapse(action) if _name(action) == "startTimeLapse" else NO_TRIGGER for action in actions]


def _lapse(action: Element) -> PhotoEvery:
    return PhotoEvery(seconds=validate.positive(number(action, "*/minShootInterval"), "minShootInterval"))


def _apply(action: Element, group: Element, kind: str, span: Sequence[Point]) -> None:
    name = _name(action)
    if name == "gimbalEvenlyRotate" and len(span) == 2:
        span[-1].pitch = number(action, "*/gimbalPitchRotateAngle")
    elif name == "gimbalEvenlyRotate":  # it has that pitch when it arrives
        span[-1].tilt(number(action, "*/gimbalPitchRotateAngle"))
        span[-1].steps.insert(0, span[-1].steps.pop())
    elif kind == "reachPoint":
        for point in span:
            _act(action, point)
    elif name == "startTimeLapse":
        _trigger(span[:-1], _lapse(action))
    elif kind in _REPEATS and name == "takePhoto" and len(span) > 1:
        interval = validate.positive(number(group, "actionTrigger/actionTriggerParam"), "actionTriggerParam")
        _trigger(span[:-1], PhotoEvery(seconds=interval) if kind == "multipleTiming" else PhotoEvery(interval))
    elif name == "hover" and kind in _REPEATS:
        raise InputError("it hovers again and again along its legs, for a time that navkit cannot tell")
    else:
        _act(action, span[0])
        if kind in _REPEATS and len(span) > 1 and name not in (*SETTINGS, "gimbalRotate"):
            span[0].unmatched = f"no action stands for a repeated {name}: remove it in DJI's app"


def _trigger(points: Sequence[Point], trigger: PhotoEvery) -> None:
    for point in points:
        if point.trigger not in (NO_TRIGGER, trigger):
            point.unmatched = "two triggers take photos on its leg: remove one in DJI's app"
        point.trigger = trigger


def _act(action: Element, point: Point) -> None:
    name = _name(action)
    if number(action, "*/focalLength", 0) > _WIDE:
        point.unmatched = "no action stands for its zoom, so its pictures would change: remove it in DJI's app"
    if name in _SHOTS:
        point.act(_SHOTS[name])
    elif name == "hover":
        point.wait(validate.not_negative(number(action, "*/hoverTime"), "hoverTime"))
    elif name == "rotateYaw":
        point.turn(number(action, "*/aircraftHeading"))
    elif name in _AIMED_SHOTS:
        point.turn(number(action, "*/gimbalYawRotateAngle"))
        point.tilt(number(action, "*/gimbalPitchRotateAngle"))
        point.act(Photo())
    elif name in ("gimbalRotate", "gimbalEvenlyRotate"):
        _rotate_gimbal(action, point)
    elif name in _UNMATCHED:
        point.unmatched = f"no action stands for its {name}: remove it in DJI's app"


def _rotate_gimbal(action: Element, point: Point) -> None:
    """A yaw from north becomes the aircraft's heading, which points the camera the same way."""
    pitch, roll, yaw = (
        number(action, f"*/gimbal{axis}RotateAngle") if number(action, f"*/gimbal{axis}RotateEnable", 0) else None
        for axis in ("Pitch", "Roll", "Yaw")
    )
    is_from_north = word(action, "*/gimbalHeadingYawBase", default="north") == "north"
    if roll or (yaw and not is_from_north) or word(action, "*/gimbalRotateMode", default="") == "relativeAngle":
        point.unmatched = "no action rolls a gimbal or turns it by an angle: give it a pitch, and turn the aircraft"
        return
    if yaw is not None and is_from_north:
        point.turn(yaw)
    if pitch is not None:
        point.tilt(pitch)
