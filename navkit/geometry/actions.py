"""What a camera does at a `Waypoint`."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from navkit._utils import validate
from navkit.errors import InputError


@dataclass(frozen=True)
class Photo:
    """Takes one photo. A vehicle that can hover stops for it, and a fixed wing takes it in passing.

    A `Hover` waits 1 s to steady, or longer if it or its gimbal must turn, and 1 s afterwards, all within any hold. It
    does not stop if the waypoint has a velocity. A plane takes the photo where its autopilot accepts the waypoint,
    which is half a second early or more. A photo at a start or a goal on the ground is refused.

    Examples:
        >>> nk.Waypoint((20, 30, 10), actions=[nk.Gimbal(-45), nk.Photo()]).actions
        (Gimbal(pitch_deg=-45.0), Photo())
    """


@dataclass(frozen=True)
class Gimbal:
    """Tilts the camera, which looks along the vehicle's heading from then on.

    Attributes:
        pitch_deg: From -90, which is straight down, to 90.

    Examples:
        >>> nk.Gimbal(-90)
        Gimbal(pitch_deg=-90.0)
    """

    pitch_deg: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "pitch_deg", checked_pitch(self.pitch_deg))


@dataclass(frozen=True)
class Video:
    """Starts or stops a recording. A mission stops one that is still running at its last place.

    Attributes:
        on: Whether it starts.

    Examples:
        >>> nk.Video(False)
        Video(on=False)
    """

    on: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "on", validate.flag(self.on, "on"))


@dataclass(frozen=True, init=False, repr=False)
class PhotoEvery:
    """Takes a photo now, and then by level distance or by time, without stopping.

    It replaces any that is running, and a mission ends it at its last place.

    Attributes:
        metres: Between photos. 0 stops them, and takes none.
        seconds: Between photos, in place of `metres`.

    Examples:
        >>> nk.PhotoEvery(20), nk.PhotoEvery(seconds=2)
        (PhotoEvery(metres=20.0), PhotoEvery(seconds=2.0))
    """

    metres: float
    seconds: float

    def __init__(self, metres: float | None = None, *, seconds: float | None = None) -> None:
        for name, value in ("metres", metres), ("seconds", seconds):
            object.__setattr__(self, name, 0.0 if value is None else validate.not_negative(value, name))
        if (metres is None and seconds is None) or (self.metres and self.seconds):
            raise InputError("PhotoEvery takes either metres or seconds")

    def __repr__(self) -> str:
        return f"PhotoEvery(seconds={self.seconds})" if self.seconds else f"PhotoEvery(metres={self.metres})"


Action: TypeAlias = Photo | Gimbal | Video | PhotoEvery


def checked_pitch(pitch_deg: object) -> float:
    pitch = validate.number(pitch_deg, "pitch_deg")
    if abs(pitch) > 90:
        raise InputError(f"pitch_deg must be between -90, which is straight down, and 90, not {pitch:g}")
    return pitch


def checked_actions(actions: Action | Iterable[Action]) -> tuple[Action, ...]:
    """Validates one action or several."""
    listed = tuple(actions) if isinstance(actions, Iterable) and not isinstance(actions, str) else (actions,)
    for action in listed:
        if not isinstance(action, Action):
            kinds = "Photo(), Gimbal(pitch_deg), Video(on) or PhotoEvery(metres)"
            raise InputError(f"each of actions must be {kinds}, not {reprlib.repr(action)}")
    return listed
