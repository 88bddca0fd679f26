"""A camera as a pinhole, mounted so that the image's width lies across the track."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.immutable import Fixed
from navkit._utils.messages import Argument
from navkit.errors import InputError
from navkit.geometry.actions import checked_pitch

_Pair = tuple[float, float]
_FULL_FRAME = math.hypot(36, 24)  # millimetres
_EQUIVALENTS = 20, 35  # of the wide lenses that aircraft have
_SMALL_SENSOR = 17.0  # millimetres of diagonal: up to the "1 inch" type, whose true wide lenses are under 13 mm
_USUAL_EQUIVALENT, _FOUR_THIRDS = 24, 22.5  # millimetres: other lengths on that sensor may well be true
_SQUARE = 1.11  # the most by which a pixel's sides may differ, since makers round; 3:2 is 1.125 times 4:3
_PRESETS = {  # focal length, sensor, pixels, least interval for JPEG, and the gimbal's highest pitch
    "Mavic 3E": (12.29, (17.3, 13.0), (5280, 3956), 0.7, 35),
    "Mavic 2 Pro": (10.26, (13.2, 8.8), (5472, 3648), 2, 30),
    "Mini 4 Pro": (6.72, (9.6, 7.2), (4032, 3024), 2, 60),
    "Phantom 4 Pro": (8.8, (13.2, 8.8), (5472, 3648), 2, 30),
    "Sony RX1R II": (35, (35.9, 24.0), (7952, 5304), 1, 30),
}


class Camera(Fixed):
    """A camera, given by its lens and sensor or by its field of view. Each pair is (across, along) the track.

    Args:
        focal_mm: The true focal length, not the 35 mm equivalent that makers advertise.
        sensor_mm: The sensor's width and height. The width alone will do.
        fov_deg: The field of view, in place of those two. One angle is that across the track, and not the diagonal.
        pixels: The image's width and height.
        min_interval: The least seconds between two photos.
        pitch_deg: The lowest and the highest pitch of its gimbal, or the one pitch of a fixed mount. -90 is straight
            down.
        max_pitch_rate_deg: The degrees a second by which its gimbal can tilt.

    Examples:
        >>> camera = nk.Camera(focal_mm=8.8, sensor_mm=(13.2, 8.8), pixels=(5472, 3648))
        >>> [round(metres) for metres in camera.footprint(100)], round(camera.gsd(100), 4)
        ([150, 100], 0.0274)
    """

    __slots__ = ("focal_mm", "fov_deg", "max_pitch_rate_deg", "min_interval", "pitch_deg", "pixels", "sensor_mm")

    def __init__(
        self,
        *,
        focal_mm: float | None = None,
        sensor_mm: ArrayLike | None = None,
        fov_deg: ArrayLike | None = None,
        pixels: ArrayLike,
        min_interval: float = 0,
        pitch_deg: ArrayLike = (-90, 30),
        max_pitch_rate_deg: float = 60,
    ) -> None:
        counts = _one_or_two(pixels, "pixels", lambda count: validate.count(count, "pixels"))
        if len(counts) != 2:
            raise InputError(f"pixels must be the image's width and height, such as (5472, 3648), not {counts[0]}")
        self.pixels: tuple[int, int] = counts[0], counts[1]
        if (focal_mm is None, sensor_mm is None) != (fov_deg is not None,) * 2:
            raise InputError("a Camera takes either focal_mm and sensor_mm, or fov_deg")
        self.focal_mm = None if focal_mm is None else validate.positive(focal_mm, "focal_mm")
        self.sensor_mm = None if sensor_mm is None else self._sides(sensor_mm, "sensor_mm", validate.positive)
        if self.focal_mm and self.sensor_mm:
            _check_true_focal_length(self.focal_mm, self.sensor_mm)
            spans = self.sensor_mm[0] / self.focal_mm, self.sensor_mm[1] / self.focal_mm
        else:
            spans = self._sides(fov_deg, "fov_deg", _checked_span)
        self.fov_deg: _Pair = _angle(spans[0]), _angle(spans[1])
        self.min_interval = validate.not_negative(min_interval, "min_interval")
        pitches = _one_or_two(pitch_deg, "pitch_deg", checked_pitch)
        self.pitch_deg: _Pair = min(pitches), max(pitches)
        self.max_pitch_rate_deg = validate.positive(max_pitch_rate_deg, "max_pitch_rate_deg")

    @classmethod
    def preset(cls, name: str, **changes: Any) -> Camera:
        """Gives the camera of a "Mavic 3E", "Mavic 2 Pro", "Mini 4 Pro" or "Phantom 4 Pro", or a "Sony RX1R II".

        `changes` are arguments of `Camera` that replace the preset's own, such as `pitch_deg=(-90, 0)`.
        """
        for known, (focal, sensor, pixels, interval, top) in _PRESETS.items():
            if _plain(known) == _plain(validate.text(name, "name")):
                own: dict[str, Any] = {"pixels": pixels, "min_interval": interval, "pitch_deg": (-90, top)}
                own |= {} if "fov_deg" in changes else {"focal_mm": focal, "sensor_mm": sensor}
                return cls(**own | changes)
        raise InputError(f"there is no camera {name!r}: give its lens and sensor, or one of {', '.join(_PRESETS)}")

    def footprint(self, distance: float) -> _Pair:
        """Gives the metres (across, along) that a photo covers of a plane that faces it at `distance` metres."""
        distance = validate.not_negative(distance, "distance")
        return distance * _span(self.fov_deg[0]), distance * _span(self.fov_deg[1])

    def gsd(self, distance: float) -> float:
        """Gives the ground sampling distance, in metres for each pixel across, at `distance` metres."""
        return self.footprint(distance)[0] / self.pixels[0]

    def distance_for(self, gsd: float) -> float:
        """Gives the metres at which a pixel covers `gsd` metres."""
        return validate.positive(gsd, "gsd") / self.gsd(1)

    def __eq__(self, other: object) -> bool:
        return repr(self) == repr(other) if isinstance(other, Camera) else NotImplemented

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        optics = f"focal_mm={self.focal_mm}, sensor_mm={self.sensor_mm}"
        if self.focal_mm is None:
            optics = f"fov_deg={tuple(round(angle, 9) for angle in self.fov_deg)}"
        gimbal = f"pitch_deg={self.pitch_deg}, max_pitch_rate_deg={self.max_pitch_rate_deg}"
        return f"Camera({optics}, pixels={self.pixels}, min_interval={self.min_interval}, {gimbal})"

    def _sides(self, given: object, name: str, checked: Callable[[object, str], float]) -> _Pair:
        """Returns an image's sides from its width, or from both if they have the shape of its pixels."""
        sides, shape = _one_or_two(given, name, lambda side: checked(side, name)), self.pixels[1] / self.pixels[0]
        if len(sides) == 1:
            return sides[0], sides[0] * shape
        if not 1 / _SQUARE < sides[1] / sides[0] / shape < _SQUARE:
            raise InputError(
                f"{name} has a shape of {sides[0] / sides[1]:.2f} to 1, and pixels one of {1 / shape:.2f} to 1: give "
                f"both as (across, along), or for a cropped image give only the first of {name}"
            )
        return sides[0], sides[1]


def _one_or_two(given: object, name: str, checked: Callable[[Any], Any]) -> list[Any]:
    values = validate.finite(given, name)
    if values.shape not in ((), (2,)):
        raise InputError(f"{name} must be one number or two, not {reprlib.repr(given)}")
    return [checked(value) for value in values.reshape(-1).tolist()]


def _span(angle_deg: float) -> float:
    """Returns the width that an angle of view covers at a distance of 1."""
    return 2 * math.tan(math.radians(angle_deg) / 2)


def _angle(span: float) -> float:
    return 2 * math.degrees(math.atan(span / 2))


def _checked_span(angle_deg: object, name: str) -> float:
    if (angle := validate.positive(angle_deg, name)) >= 180:
        raise InputError(f"{name} must be under 180, not {angle:g}")
    return _span(angle)


def _check_true_focal_length(focal_mm: float, sensor_mm: _Pair) -> None:
    """Refuses what is far likelier to be a wide lens's 35 mm equivalent than a long lens on a small sensor."""
    diagonal = math.hypot(*sensor_mm)
    is_usual = focal_mm == _USUAL_EQUIVALENT and diagonal <= _FOUR_THIRDS
    if is_usual or (diagonal <= _SMALL_SENSOR and _EQUIVALENTS[0] <= focal_mm <= _EQUIVALENTS[1]):
        raise InputError(
            f"{focal_mm:g} mm on a sensor {sensor_mm[0]:g} mm wide looks like a 35 mm equivalent focal length: give "
            f"the true one, {Argument('focal_mm', round(focal_mm * diagonal / _FULL_FRAME, 2))}; or, if it is so long "
            f"a lens, give {Argument('fov_deg', round(_angle(sensor_mm[0] / focal_mm), 2))} in place of lens and sensor"
        )


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())).removeprefix("dji")
