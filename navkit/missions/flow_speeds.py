"""The speeds over the ground at which a mission's legs keep a vehicle's speed through a wind or current."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats
from navkit.autopilots.copter import CopterModel
from navkit.checking.flown import FlownMission
from navkit.missions.corners import Corner
from navkit.rules import Flow

_SHARES = np.linspace(0, 1, 17)  # of a leg, at which the flow is sampled
_ROUNDS = 8  # in which the times of the legs settle
_OFF_TIME, _OFF_SECONDS = 0.01, 20.0  # by which the flight may be early or late: a share of its time, and seconds
_WORTH = 1.03  # times the last speed, up to which a higher one is not worth an item
_SPREAD = 0.05  # of the vehicle's speed, by which the flow may change along one leg
_SHORTEST = 60.0  # seconds for the parts of a leg
_CRAWL = 0.01  # m/s
_WINDOW = 2.0  # seconds over which a flight's speed is measured


class FlowPace(NamedTuple):
    """A vehicle that flies from corner to corner through a flow, whose times count from the mission's start."""

    flow: Flow
    speed: float  # through the flow
    model: CopterModel
    home: Floats

    def speeds(self, corners: Sequence[Corner], written: Callable[[int, float], float]) -> list[float]:
        """Returns the most level speed for the leg to each corner. `written` gives what the mission makes of one."""
        return self._settled(corners, written)[0]

    def split(self, corners: list[Corner]) -> list[Corner]:
        """Adds corners on the legs along which the flow changes, so that each part may have its own speed."""
        along = self._settled(corners, lambda _, speed: speed)[1]
        changes = np.abs(np.diff(along, axis=1)).sum(axis=1) / (_SPREAD * self.speed)
        parts = corners[:1]
        for (before, corner), change in zip(pairwise(corners), changes[1:], strict=True):
            most = math.dist(before.base[:2], corner.base[:2]) // (_SHORTEST * self.speed)
            count = int(max(min(math.ceil(change), most), 1))
            parts += [*map(Corner, np.linspace(before.base, corner.base, count + 1)[1:-1]), corner]
        return parts

    def _settled(self, corners: Sequence[Corner], written: Callable[[int, float], float]) -> tuple[list[float], Floats]:
        """Returns the speed of each leg, and the speeds that the flow allows along it."""
        points = np.array([self.home, *(corner.point for corner in corners)])
        legs = np.diff(points, axis=0)
        places = points[:-1, None] + _SHARES[:, None] * legs[:, None]
        lengths, values = np.hypot(*legs[:, :2].T), self.model.values
        ways = (legs[:, 0] + 1j * legs[:, 1]) / np.maximum(lengths, 1e-9)
        climbs = np.abs(legs[:, 2]) / np.where(legs[:, 2] > 0, values["climb"], values["descent"])
        holds = np.array([corner.stop.hold if corner.stop else 0.0 for corner in corners])
        seconds = lengths / self.speed
        for _ in range(1 if self.flow.times is None else _ROUNDS):
            times = (np.cumsum(seconds + holds) - seconds - holds)[:, None] + _SHARES * seconds[:, None]
            off = _OFF_TIME * times + _OFF_SECONDS
            flows = self.flow.sample(places, 0 if self.flow.times is None else np.array([times - off, times + off]))
            flows = (flows[..., 0] + 1j * flows[..., 1]).reshape(-1, *times.shape) * ways[:, None].conj()
            along = over_ground(flows, self.speed).min(axis=0)
            speeds = along.min(axis=1).tolist()
            for k in range(2, len(speeds)):
                speeds[k] = speeds[k - 1] if speeds[k - 1] <= speeds[k] <= _WORTH * speeds[k - 1] else speeds[k]
            asked = np.array([written(k, speed) for k, speed in enumerate(speeds)])
            made = np.minimum(asked[:, None], over_ground(flows, self.model.top_airspeed)).clip(_CRAWL)
            seconds = np.maximum(lengths * (1 / made).mean(axis=(0, 2)), climbs) + asked / values["accel"]
        return speeds, along


def over_ground(flows: NDArray[Any], speed: float) -> Floats:
    """Solves the wind triangle. The real part of a flow is along the leg."""
    ahead: Floats = np.maximum(flows.real + np.sqrt(np.maximum(speed**2 - flows.imag**2, 0)), _CRAWL)
    return ahead


def fastest_through(flown: FlownMission, flow: Flow) -> tuple[int, float]:
    """Returns the row at which a flight's level speed through the flow is highest, and that speed."""
    times, points = flown.flight.times, flown.points
    rows = np.flatnonzero(np.diff(times // (_WINDOW / 4), prepend=-1))
    later = np.minimum(np.searchsorted(times, times[rows] + _WINDOW), len(times) - 1)
    seconds = np.maximum(times[later] - times[rows], 1e-9)
    flows = flow.sample((points[rows] + points[later]) / 2, times[rows] + seconds / 2)
    speeds = np.hypot(*((points[later] - points[rows]) / seconds[:, None] - flows)[:, :2].T)
    return int(rows[speeds.argmax()]), float(speeds.max())
