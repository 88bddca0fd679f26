"""How fast a vehicle may fly a survey's lanes, how steeply, and how it turns between them."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from navkit._utils.validate import Floats
from navkit.vehicles import FixedWing, Hover

_STEEPEST = 3.0  # of a hovering vehicle's lane: photos are taken by level distance
_SLOPE_USED = 0.85  # of a wing's limit; the rest rounds the corners, and corrects errors
_EASED = 1.15  # times the least radius: a turn that is rolled into and out of
_RUN_IN = 4.0  # seconds
_TOO_STEEP = 20  # times the time: the price of ground that cannot be followed


class Pace(NamedTuple):
    """A vehicle in its wind. A way is a level unit vector, as a complex number, and is flown in both directions."""

    vehicle: Hover | FixedWing
    wind: complex
    fastest: float = math.inf  # over the ground, for the camera's interval

    @property
    def turn_radius(self) -> float:
        """Over the ground, or 0 for a vehicle that can stop."""
        if isinstance(self.vehicle, Hover):
            return 0
        return _EASED * self.vehicle.least_turn_radius * (1 + abs(self.wind) / self.vehicle.airspeed)

    @property
    def run_in(self) -> float:
        """The metres in which a wing settles before a lane."""
        return _RUN_IN * self.vehicle.limits.speed if self.turn_radius else 0

    def keeps_up(self, way: complex) -> bool:
        """Tells whether the camera does, also downwind. A multirotor slows down for it."""
        return not self.turn_radius or max(self._over_ground(way, self.vehicle.limits.speed)) <= self.fastest

    def steepest(self, way: complex) -> float:
        """Returns the slope over the ground that a lane may have, both up and down."""
        if isinstance(vehicle := self.vehicle, Hover):
            return _STEEPEST
        degrees = min(vehicle.max_climb_deg, vehicle.max_descent_deg or math.inf)
        downwind = max(self._over_ground(way, vehicle.airspeed))
        return _SLOPE_USED * math.sin(math.radians(degrees)) * vehicle.airspeed / downwind

    def seconds_per_metre(self, way: complex, slopes: Floats) -> float:
        """Estimates the mean over ground of these slopes along the way."""
        if not self.keeps_up(way):
            return math.inf
        limits, steep = self.vehicle.limits, np.abs(slopes)
        rates = (1 / (limits.climb or math.inf), 1 / (limits.descent or math.inf))
        level = [np.hypot(1, steep) / min(each, self.fastest) for each in self._over_ground(way, limits.speed)]
        seconds = np.mean([np.maximum(each, steep * rate) for each in level for rate in rates], axis=0)
        return float(np.mean(seconds * np.where(steep > self.steepest(way), _TOO_STEEP, 1)))

    def turn_seconds(self, spacing: float) -> float:
        """Estimates the time from the end of one lane to the start of the next."""
        limits = self.vehicle.limits
        speed = min(limits.speed, self.fastest)
        metres = max(spacing, 2 * self.turn_radius) + (math.pi - 2) * self.turn_radius + 2 * self.run_in
        return metres / speed + speed / (limits.accel or math.inf)

    def _over_ground(self, way: complex, speed: float) -> tuple[float, float]:
        wind = self.wind / way
        ahead = math.sqrt(max(speed**2 - wind.imag**2, 0))
        return max(ahead + wind.real, 1e-3 * speed), max(ahead - wind.real, 1e-3 * speed)
