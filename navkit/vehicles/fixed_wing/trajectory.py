"""A fixed wing's limits as the kernels take them, and its trajectory from their spans."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.validate import Floats, Triple
from navkit.motion.stops import Circle
from navkit.motion.trajectory import Pieces, States, Trajectory
from navkit.motion.vehicle import GRAVITY
from navkit.motion.yaw import AHEAD
from navkit.rules import Flow
from navkit.rules.velocity_field import varies

if TYPE_CHECKING:
    from navkit.vehicles.fixed_wing.vehicle import FixedWing

_WITHIN = 1 - 1e-9  # of each limit, so that rounding never passes it
_QUICKEST = 1e-4  # turn radii in which a bank or a pitch is reached, however high the rates
_NODES, _WEIGHTS = (
    (values + shift) / 2 for values, shift in zip(np.polynomial.legendre.leggauss(4), (1, 0), strict=True)
)


class TurnLimits(NamedTuple):
    """A wing's limits as the kernels take them. Rates are for each metre along the plan view."""

    turn_radius: float
    sharpness: float  # of the curvature
    climb: float  # the steepest slopes
    descent: float
    pitching: float  # of the slope


def turn_limits_of(vehicle: FixedWing) -> TurnLimits:
    """Converts a vehicle's limits. Pitching in a turn changes the bank, so some roll rate is set aside for that."""
    radius, speed = vehicle.least_turn_radius, vehicle.airspeed
    angles = (vehicle.max_climb_deg, vehicle.max_descent_deg or vehicle.max_climb_deg)
    climb, descent = (math.tan(math.radians(angle)) * _WITHIN for angle in angles)
    roll_rate, steepest = math.radians(vehicle.max_roll_rate_deg), max(climb, descent)
    pitch_rate = min(math.radians(vehicle.max_pitch_rate_deg), roll_rate / steepest)
    sharpness = min((roll_rate - steepest * pitch_rate / 2) * GRAVITY / speed**3, 1 / (_QUICKEST * radius**2))
    if vehicle.rudder_seconds:
        pitch_rate, sharpness = math.radians(vehicle.max_pitch_rate_deg), 1 / (radius * speed * vehicle.rudder_seconds)
    pitching = min(pitch_rate / speed, 1 / (_QUICKEST * radius))
    return TurnLimits(radius / _WITHIN, sharpness * _WITHIN, climb, descent, pitching * _WITHIN)


def wind_of(flow: Flow | None) -> Triple:
    """Returns the velocity of a constant flow, and else none."""
    east, north, up = flow.velocity.tolist() if flow and not varies(flow) else (0.0, 0.0, 0.0)
    return east, north, up


def least_circle(vehicle: FixedWing, wind: Triple) -> float:
    """Returns the least radius that can be held downwind, with the bank changing no faster than the vehicle rolls."""
    drift = math.hypot(*wind[:2]) / math.sqrt(vehicle.airspeed**2 - wind[2] ** 2)
    sharpness = drift * (2 - drift) * (1 + drift) ** 3  # at most, round a circle of radius 1
    return max(vehicle.least_turn_radius * (1 + drift) ** 2, math.sqrt(sharpness / turn_limits_of(vehicle).sharpness))


def on_circle(circle: Circle, angle: float, side: int, wind: Floats) -> tuple[float, float, float]:
    """Returns the heading, slope and curvature in the air at an angle round a loiter.

    `side` is 1 for anticlockwise, and `wind` is a share of the airspeed.
    """
    course, level = angle + side * math.pi / 2, math.sqrt(1 - wind[2] ** 2)
    tailwind = wind[0] * math.cos(course) + wind[1] * math.sin(course)
    crab = math.asin((wind[0] * math.sin(course) - wind[1] * math.cos(course)) / level)
    ground_speed = level * math.cos(crab) + tailwind
    return course + crab, -wind[2] / level, side * (ground_speed / level) ** 2 / (circle.radius * math.cos(crab))


class WingTrajectory(Trajectory):
    """A trajectory that is sampled from spans. Its cubic pieces, for `curve` and `check`, are within 1e-6 turn radii.

    Args:
        sections: From each stop to the next: rows as `SectionPlanner.spans` gives them.
        passes: For each section, the metres through the air after which it passes further stops, as on a `Line`.
        ends: The start and the goal.
        bounds: The volume's.
    """

    def __init__(
        self,
        sections: Sequence[Floats],
        passes: Sequence[Sequence[float]],
        ends: tuple[Triple, Triple],
        bounds: Floats,
        airspeed: float,
        wind: Floats,
        radius: float,
        spare: float,
    ) -> None:
        spans = np.concatenate([section[:-1] for section in sections])
        self.spans = spans if len(spans) else sections[0]
        self.spans[:, :3] -= self.spans[0, :3]
        self._airspeed, self.wind = airspeed, wind
        durations = air_length(self.spans, self.spans[:, 8]) / airspeed
        begin, end = (
            kinematics(self.spans, lengths, airspeed, self.wind) for lengths in (0 * durations, self.spans[:, 8])
        )
        pieces = Pieces(*ends, tuple(end[1][-1].tolist()), bounds, durations, hermite(begin, end, durations))
        counts = np.cumsum([0, *(len(section) - 1 for section in sections)])
        arrivals = np.concatenate([[0.0], np.cumsum(durations)])[counts]
        times = [0.0]
        for (first, last), lengths in zip(pairwise(arrivals.tolist()), passes, strict=True):
            times += [*(min(first + length / airspeed, last) for length in lengths), last]
        super().__init__(pieces, AHEAD, tuple(times), radius, spare)

    def sample(self, times: ArrayLike) -> States:
        """As `Trajectory.sample`. The orientation has the bank, and the heading and flight path in the air."""
        clamped = np.clip(validate.finite(times, "times"), 0, self.duration)
        index = np.minimum(np.searchsorted(self.pieces.joints, clamped, side="right") - 1, len(self.spans) - 1)
        spans, flown = self.spans[index], (clamped - self.pieces.joints[index]) * self._airspeed
        lengths = flown / np.hypot(1, spans[..., 4])
        for _ in range(3):  # Newton's
            lengths = lengths - (air_length(spans, lengths) - flown) / np.hypot(
                1, spans[..., 4] + spans[..., 7] * lengths
            )
        place, *motion = kinematics(spans, lengths, self._airspeed, self.wind)
        position = np.clip(place + np.array(self.pieces.start), *self.pieces.bounds)
        position = np.where((clamped >= self.duration)[..., None], self.pieces.goal, position)
        heading, slope, curvature = _attitude(spans, lengths)
        bank = np.arctan(self._airspeed**2 * curvature / np.hypot(1, slope) / GRAVITY)
        orientation = quaternions(heading, -np.arctan(slope), -bank * self.banks)
        return States(clamped, position, *motion, orientation, (90 - np.degrees(heading)) % 360 % 360)  # type: ignore[call-arg]


def kinematics(spans: Floats, lengths: Floats, airspeed: float, wind: Floats) -> list[Floats]:
    """Returns the place from the start, the velocity, the acceleration and the jerk, so far along each span."""
    headings = _attitude(spans[..., None, :], lengths[..., None] * _NODES)[0]
    heading, slope, curvature = _attitude(spans, lengths)
    shift = np.stack([np.cos(headings) @ _WEIGHTS, np.sin(headings) @ _WEIGHTS, (spans[..., 4] + slope) / 2], -1)
    drift = air_length(spans, lengths)[..., None] / airspeed * wind
    zero, sharpness, pitching = 0 * slope, spans[..., 6, None], spans[..., 7, None]
    ahead = np.stack([np.cos(heading), np.sin(heading), zero], -1)
    left, up = np.stack([-ahead[..., 1], ahead[..., 0], zero], -1), np.array([0, 0, 1])
    slope, curvature = slope[..., None], curvature[..., None]
    # The place's derivatives by length, and then the length's by time.
    first, second, third = (
        ahead + slope * up,
        curvature * left + pitching * up,
        sharpness * left - curvature**2 * ahead,
    )
    square = 1 + slope**2
    rate = airspeed / np.sqrt(square)
    change = -(rate**2) * slope * pitching / square
    bend = rate**3 * pitching**2 * (3 * slope**2 - 1) / square**2
    return [
        spans[..., :3] + lengths[..., None] * shift + drift,
        rate * first + wind,
        rate**2 * second + change * first,
        rate**3 * third + 3 * rate * change * second + bend * first,
    ]


def _attitude(spans: Floats, lengths: Floats) -> tuple[Floats, Floats, Floats]:
    """Returns the heading, the slope and the curvature."""
    heading, slope, curvature, sharpness, pitching = (spans[..., column] for column in range(3, 8))
    return (
        heading + lengths * (curvature + lengths * sharpness / 2),
        slope + lengths * pitching,
        curvature + lengths * sharpness,
    )


def air_length(spans: Floats, lengths: Floats) -> Floats:
    slopes = spans[..., 4, None] + (spans[..., 7] * lengths)[..., None] * _NODES
    total: Floats = lengths * (np.hypot(1, slopes) @ _WEIGHTS)
    return total


def hermite(begin: list[Floats], end: list[Floats], durations: Floats) -> Floats:
    """Fits cubics to the places and velocities at their ends, except in an instant, where rounding would swamp that."""
    t = np.maximum(durations, 1e-3)[:, None]
    lag, change = (end[0] - begin[0]) / t - begin[1], end[1] - begin[1]
    is_brief = durations[:, None] < t
    acceleration = np.where(is_brief, begin[2], (6 * lag - 2 * change) / t)
    return np.stack([*begin[:2], acceleration, np.where(is_brief, begin[3], (6 * change - 12 * lag) / t**2)], axis=1)


def quaternions(yaw: Floats, pitch: Floats, roll: Floats) -> Floats:
    """Composes turns about z, then the new y, then the new x."""
    (cy, cp, cr), (sy, sp, sr) = (turn(np.array([yaw, pitch, roll]) / 2) for turn in (np.cos, np.sin))
    parts = (
        cy * cp * sr - sy * sp * cr,
        cy * sp * cr + sy * cp * sr,
        sy * cp * cr - cy * sp * sr,
        cy * cp * cr + sy * sp * sr,
    )
    return np.stack(parts, axis=-1)
