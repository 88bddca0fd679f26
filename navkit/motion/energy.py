"""The share of a battery that a motion takes, from power curves that are scaled by the vehicle's `endurance`.

A curve gives power as a multiple of that at which the endurance is stated. The airframe is not known, so each has the
shape of a typical one, and none falls below 1: no motion is promised to last longer than the endurance.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from navkit._utils.validate import Floats
from navkit.motion.vehicle import GRAVITY, Domain, Effort, Limits, Vehicle

if TYPE_CHECKING:
    from navkit.motion.trajectory import Trajectory

_DOWNWASH = 5.0  # m/s, in a hover
_INDUCED = 0.5  # of a hover's power, and of a wing's at the speed for the best range
_ROTOR_DRAG = 17.6  # m/s at which drag alone takes a hover's power, which makes 1.09 in all at 13 m/s
_GLIDE_RATIO = 10.0
_STALL = 0.7  # of the cruising speed: a wing that is slower is on its runway
_HOTEL = 0.2  # of a submarine's power at its own speed
_STEP, _MOST_STEPS = 0.25, 100_000  # seconds between the samples of a trajectory, and how many
_LEG_STEPS = 16
_CRAWL = 1e-9  # m/s, where a flow allows no headway


def rotor_power(effort: Effort) -> Floats:
    """Momentum theory with a body's drag, as a multiple of a hover at sea level."""
    root = np.sqrt(effort.density)
    speed = effort.speed * root
    square = (speed / _DOWNWASH) ** 2 / 2
    level = 1 - _INDUCED + _INDUCED / np.sqrt(np.hypot(square, 1) + square) + (speed / _ROTOR_DRAG) ** 3
    power: Floats = np.maximum(level, 1) * effort.load**1.5 / root + effort.climb / _DOWNWASH
    return power


def wing_power(effort: Effort, cruise: float) -> Floats:
    """Parasite and induced drag, as a multiple of level flight at `cruise` at sea level."""
    root = np.sqrt(effort.density)
    speed = np.maximum(effort.speed * root / cruise, _STALL)
    level = (1 - _INDUCED) * speed**3 + _INDUCED * effort.load**2 / speed
    power: Floats = np.maximum(level, 1) / root + _GLIDE_RATIO * effort.climb / cruise
    return power


def submerged_power(effort: Effort, cruise: float) -> Floats:
    """A hotel load and drag, as a multiple of a run at `cruise`."""
    return np.maximum(_HOTEL + (1 - _HOTEL) * (effort.speed / cruise) ** 3, 1)


def air_density(altitudes: Floats) -> Floats:
    """Of the standard atmosphere, as a share of that at sea level. Denser air earns no credit."""
    density: Floats = (1 - 2.25577e-5 * np.clip(altitudes, 0, 20_000)) ** 4.25588
    return density


class Battery(NamedTuple):
    """Shares of a whole battery."""

    used: float  # by the flight
    needed: float  # by the flight up to its worst point, and the way back from there; at least `used`


class Consumption(NamedTuple):
    """How a vehicle with an endurance drains its battery in one place and on one day."""

    vehicle: Vehicle
    domain: Domain
    flow: Callable[[Floats], Floats] | None = None  # the velocity at world points, as `Flow.sample` gives it
    lift: float = 0.0  # the altitude of z = 0 above sea level

    def along(self, times: Floats, points: Floats) -> Floats:
        """Integrates the power over timed world points. Returns the share that is used up to each, from 0."""
        seconds = np.diff(times)
        velocities = np.diff(points, axis=0) / np.where(seconds > 0, seconds, math.inf)[:, None]
        turns = np.hypot(*np.diff(velocities[:, :2], axis=0).T) / np.maximum((seconds[:-1] + seconds[1:]) / 2, 1e-3)
        loads = np.hypot(1, np.append(turns, 0)[: len(seconds)] / GRAVITY)
        shares = seconds * self._rates((points[:-1] + points[1:]) / 2, velocities, loads)
        return np.concatenate([[0.0], np.cumsum(shares)])

    def of(self, trajectory: Trajectory) -> float:
        """Returns the share that a trajectory uses."""
        times = np.linspace(0, trajectory.duration, 2 + min(int(trajectory.duration / _STEP), _MOST_STEPS))
        return float(self.along(times, trajectory.pieces.motion(times)[0])[-1])

    def straight(self, starts: Floats, ends: Floats, limits: Limits, ground_speed: float = math.inf) -> Floats:
        """Returns the share for each straight leg, as fast as the limits allow through the flow, with no ramps."""
        lengths = np.linalg.norm(ends - starts, axis=1)
        ahead = ((ends - starts) / np.maximum(lengths, 1e-12)[:, None])[None]
        marks = (np.arange(_LEG_STEPS) + 0.5) / _LEG_STEPS
        points = starts + marks[:, None, None] * (ends - starts)
        flows = self.flow(points) if self.flow else np.zeros_like(points)
        tail = (flows * ahead).sum(axis=2)
        room = limits.speed**2 - (flows**2).sum(axis=2) + tail**2
        speeds = np.minimum(np.where(room > 0, tail + np.sqrt(np.abs(room)), 0), ground_speed)
        rates = np.where(ahead[..., 2] > 0, limits.climb or math.inf, limits.descent or math.inf)
        steepest = (rates + np.sign(ahead[..., 2]) * flows[..., 2]) / np.maximum(np.abs(ahead[..., 2]), 1e-12)
        speeds = np.maximum(np.where(ahead[..., 2] == 0, speeds, np.minimum(speeds, steepest)), _CRAWL)
        drains = self._rates(points, speeds[..., None] * ahead, np.ones_like(speeds))
        shares: Floats = lengths * (drains / speeds).mean(axis=0)
        return shares

    def by_way_of(self, corners: Floats) -> float:
        """Returns the share for a path. One that can stop does so at each corner, and a wing first turns a circle."""
        limits = self.vehicle.limits
        seconds = math.tau * limits.speed / limits.level_accel if limits.level_accel else 0.0
        if limits.accel:
            lengths = np.linalg.norm(np.diff(corners, axis=0), axis=1)
            seconds += np.minimum(2 * np.sqrt(lengths / limits.accel), limits.speed / limits.accel).sum()
        load = np.hypot(1, (limits.level_accel or limits.accel or 0) / GRAVITY)
        turning = self._replace(flow=None)._rates(corners, np.array([limits.speed, 0, 0]), load).max()
        return float(self.straight(corners[:-1], corners[1:], limits).sum() + seconds * turning)

    def _rates(self, points: Floats, velocities: Floats, loads: Floats) -> Floats:
        """Returns the share that is used in a second."""
        through = velocities - self.flow(points) if self.flow else velocities
        speeds, climbs = np.linalg.norm(through, axis=-1), np.maximum(through[..., 2], 0)
        effort = Effort(speeds, climbs, loads, air_density(points[..., 2] + self.lift))
        return self.vehicle.power(effort, self.domain) / (self.vehicle.endurance or math.inf)
