"""The share of a battery that a motion takes, from power curves that are scaled by the vehicle's `endurance`.

A curve gives power as a multiple of that at which the endurance is stated. The airframe is not known, so each has the
shape of a typical one, and none falls below 1: no motion is promised to last longer than the endurance.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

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
_ROUNDS = 6  # in which the times along legs settle, in a flow that changes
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
    until: float = 0.0  # seconds from the departure to the end of that way back


class Fluid(Protocol):
    """A `Flow`, whose package builds on this one. Its times count from the departure."""

    times: Any

    def sample(self, points: Floats, times: Floats) -> Floats: ...


class StraightLegs(NamedTuple):
    """Legs that are flown as fast as the limits allow through a flow, with no ramps. A row is one part of each."""

    points: Floats
    through: Floats  # the velocities through the flow
    seconds: Floats  # vast where it makes no headway
    taken: Floats  # seconds for each whole leg, without such waits

    @classmethod
    def of(
        cls, flow: Fluid | None, starts: Floats, ends: Floats, limits: Limits, most: float, begins: Floats | float
    ) -> StraightLegs:
        """`most` limits the speed over the ground."""
        lengths = np.linalg.norm(ends - starts, axis=1)
        ahead = ((ends - starts) / np.maximum(lengths, 1e-12)[:, None])[None]
        marks = (np.arange(_LEG_STEPS) + 0.5) / _LEG_STEPS
        points = starts + marks[:, None, None] * (ends - starts)
        rates = np.where(ahead[..., 2] > 0, limits.climb or math.inf, limits.descent or math.inf)
        seconds = np.tile(lengths / _LEG_STEPS / limits.speed, (_LEG_STEPS, 1))
        for _ in range(_rounds(flow)):
            flows = _flows(flow, points, begins + np.cumsum(seconds, axis=0) - seconds / 2)
            tail = (flows * ahead).sum(axis=2)
            room = limits.speed**2 - (flows**2).sum(axis=2) + tail**2
            speeds = np.minimum(np.where(room > 0, tail + np.sqrt(np.abs(room)), 0), most)
            steepest = (rates + np.sign(ahead[..., 2]) * flows[..., 2]) / np.maximum(np.abs(ahead[..., 2]), 1e-12)
            speeds = np.maximum(np.where(ahead[..., 2] == 0, speeds, np.minimum(speeds, steepest)), _CRAWL)
            # Where it makes no headway the times stay, or the next round would meet only the flow's last one.
            seconds = np.where(speeds > _CRAWL, lengths / _LEG_STEPS / speeds, seconds)
        return cls(points, speeds[..., None] * ahead - flows, lengths / _LEG_STEPS / speeds, seconds.sum(axis=0))


def _rounds(flow: Fluid | None) -> int:
    return 1 if flow is None or flow.times is None else _ROUNDS


def _flows(flow: Fluid | None, points: Floats, times: Floats) -> Floats:
    return flow.sample(points, times) if flow else np.zeros_like(points)


class Consumption(NamedTuple):
    """How a vehicle with an endurance drains its battery in one place and on one day."""

    vehicle: Vehicle
    domain: Domain
    flow: Fluid | None = None
    lift: float = 0.0  # the altitude of z = 0 above sea level

    def along(self, times: Floats, points: Floats) -> Floats:
        """Integrates the power over timed world points. Returns the share that is used up to each, from 0."""
        seconds = np.diff(times)
        velocities = np.diff(points, axis=0) / np.where(seconds > 0, seconds, math.inf)[:, None]
        turns = np.hypot(*np.diff(velocities[:, :2], axis=0).T) / np.maximum((seconds[:-1] + seconds[1:]) / 2, 1e-3)
        loads = np.hypot(1, np.append(turns, 0)[: len(seconds)] / GRAVITY)
        middles = (points[:-1] + points[1:]) / 2
        shares = seconds * self._rates(
            middles, velocities - _flows(self.flow, middles, times[:-1] + seconds / 2), loads
        )
        return np.concatenate([[0.0], np.cumsum(shares)])

    def of(self, trajectory: Trajectory) -> float:
        """Returns the share that a trajectory uses."""
        times = np.linspace(0, trajectory.duration, 2 + min(int(trajectory.duration / _STEP), _MOST_STEPS))
        return float(self.along(times, trajectory.pieces.motion(times)[0])[-1])

    def straight(
        self, starts: Floats, ends: Floats, limits: Limits, ground_speed: float = math.inf, begins: Floats | float = 0
    ) -> Floats:
        """Returns the share for each straight leg, as fast as the limits allow through the flow, with no ramps."""
        return self._shares(StraightLegs.of(self.flow, starts, ends, limits, ground_speed, begins))

    def by_way_of(self, corners: Floats, begin: float) -> tuple[float, float]:
        """Returns the share for a path, and when it ends. A vehicle stops at each corner, or first turns a circle."""
        limits, lengths = self.vehicle.limits, np.linalg.norm(np.diff(corners, axis=0), axis=1)
        seconds = math.tau * limits.speed / limits.level_accel if limits.level_accel else 0.0
        if limits.accel:
            seconds += np.minimum(2 * np.sqrt(lengths / limits.accel), limits.speed / limits.accel).sum()
        load = np.hypot(1, (limits.level_accel or limits.accel or 0) / GRAVITY)
        turning = self._rates(corners, np.array([limits.speed, 0, 0]), load).max()
        taken = lengths / limits.speed
        for _ in range(_rounds(self.flow)):
            begins = begin + np.cumsum(taken) - taken
            legs = StraightLegs.of(self.flow, corners[:-1], corners[1:], limits, math.inf, begins)
            taken = legs.taken
        return float(self._shares(legs).sum() + seconds * turning), float(begin + seconds + taken.sum())

    def _shares(self, legs: StraightLegs) -> Floats:
        shares: Floats = (legs.seconds * self._rates(legs.points, legs.through, np.ones_like(legs.seconds))).sum(axis=0)
        return shares

    def _rates(self, points: Floats, through: Floats, loads: Floats) -> Floats:
        """Returns the share that is used in a second, at these velocities through the air or the water."""
        speeds, climbs = np.linalg.norm(through, axis=-1), np.maximum(through[..., 2], 0)
        effort = Effort(speeds, climbs, loads, air_density(points[..., 2] + self.lift))
        return self.vehicle.power(effort, self.domain) / (self.vehicle.endurance or math.inf)
