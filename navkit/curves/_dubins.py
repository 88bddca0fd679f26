"""The shortest way in the plane for a vehicle that cannot turn tighter than a radius."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from navkit._core.wing import wing as kernel
from navkit._utils import validate
from navkit._utils.validate import Floats
from navkit.errors import InputError


class Dubins(NamedTuple):
    """Three pieces, of which any may have no length.

    Attributes:
        start: x and y in metres, and the compass heading in degrees.
        turn_radius: In metres.
        word: L, S or R for each piece: left, straight or right.
        lengths: Of each, in metres.

    Examples:
        >>> path = nk.curves.dubins((0, 0, 0), (50, 0, 180), turn_radius=10)
        >>> path.at_distance(path.length / 2).round(6).tolist()
        [25.0, 10.0, 90.0]
    """

    start: tuple[float, float, float]
    turn_radius: float
    word: str
    lengths: tuple[float, float, float]

    @property
    def length(self) -> float:
        """The length of all three pieces, in metres."""
        return sum(self.lengths)

    def at_distance(self, distances: ArrayLike) -> Floats:
        """Returns x, y and the compass heading at `distances` in metres, shape (..., 3).

        Beyond an end it gives that end.
        """
        left, heading = validate.finite(distances, "distances"), np.array(math.radians(90 - self.start[2]))
        place = np.zeros(left.shape, complex)
        for letter, length in zip(self.word, self.lengths, strict=True):
            step, left = np.clip(left, 0, length), left - length
            turn = ("RSL".index(letter) - 1) * step / self.turn_radius
            place = place + step * np.sinc(turn / math.tau) * np.exp(1j * (heading + turn / 2))
            heading = heading + turn
        compass = (90 - np.degrees(heading)) % 360 % 360  # the first may round up to 360
        return np.stack([self.start[0] + place.real, self.start[1] + place.imag, compass], -1)


def dubins(start: ArrayLike, goal: ArrayLike, turn_radius: float) -> Dubins:
    """Finds the shortest way between two poses, each x, y and a compass heading in degrees. Lengths are metres.

    Examples:
        >>> path = nk.curves.dubins((0, 0, 0), (50, 0, 180), turn_radius=10)
        >>> path.word, round(path.length, 1)
        ('RSR', 61.4)
    """
    radius = validate.positive(turn_radius, "turn_radius")
    x, y, heading = first = validate.point(start, "start")
    goal_x, goal_y, goal_heading = validate.point(goal, "goal")
    if not math.hypot(goal_x - x, goal_y - y) / radius < 1e100:
        raise InputError("start and goal are too many turn radii apart")
    angles = math.radians(90 - heading % 360), math.radians(90 - goal_heading % 360)
    turn, straight, middle, last = kernel.dubins((0, 0, 0), angles[0], (goal_x - x, goal_y - y, 0), angles[1], radius)
    letters = ["L" if math.copysign(1, angle) > 0 else "R" for angle in (turn, middle, last)]
    word = letters[0] + (letters[1] if middle else "S") + letters[2]
    return Dubins(first, radius, word, (abs(turn) * radius, abs(middle) * radius + straight, abs(last) * radius))
