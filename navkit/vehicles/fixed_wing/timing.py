"""A ground track flown through a flow that varies: when each place is passed, and what that asks of the vehicle.

The track is a wing's spans in some constant wind. At a speed s along its unit tangent d, the velocity through the
fluid is u = s d - w, whose length is the airspeed. That gives s, and the times are its integral.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navkit._utils import validate
from navkit._utils.validate import Floats, Triple
from navkit.motion.trajectory import Pieces, States, Trajectory
from navkit.motion.vehicle import GRAVITY
from navkit.motion.yaw import AHEAD
from navkit.rules import Flow
from navkit.rules.velocity_field import cells_crossed, cells_spanned, local_gradients
from navkit.vehicles.fixed_wing.trajectory import WingTrajectory, air_length, hermite, kinematics, quaternions

SLOWEST = 0.02  # of the airspeed: with less headway it has stalled
_CHANGE = 0.02  # of the headway, by which the flow may change in a step
_TURN = 0.04  # radians in a step
_NODES = np.array([0, 0.5, 1])  # of a step
_ROUGHLY, _SETTLED = 1e-3, 1e-7  # of the duration
_MAX_ROUNDS = 60
_MAX_TRIES = 20
_INSTANT = 1e-4  # seconds
_STILL = np.zeros(3)


class Motion(NamedTuple):
    """At some places along a track."""

    tangent: Floats
    bend: Floats  # the tangent's change for each metre
    speed: Floats  # over the ground
    through: Floats  # the velocity through the fluid
    headway: Floats  # the lesser of `speed` and of the part of `through` that is along the track

    @classmethod
    def of(cls, tangent: Floats, bend: Floats, flow: Floats, airspeed: float) -> Motion:
        along, least = _dot(flow, tangent), SLOWEST * airspeed
        ahead = np.sqrt(np.maximum(airspeed**2 - _dot(flow, flow) + along**2, least**2))
        speed = np.maximum(along + ahead, least)
        return cls(tangent, bend, speed, speed[..., None] * tangent - flow, np.minimum(speed, ahead))

    @property
    def turning(self) -> Floats:
        """The acceleration across the track."""
        return self.speed[..., None] ** 2 * self.bend

    @property
    def level_speed(self) -> Floats:
        """Through the fluid."""
        speed: Floats = np.hypot(self.through[..., 0], self.through[..., 1])
        return speed

    def acceleration(self, change: Floats) -> Floats:
        """Over the ground, where the flow round the vehicle changes at this rate."""
        along = _dot(self.through, change - self.turning) / _dot(self.through, self.tangent)
        return self.turning + along[..., None] * self.tangent

    def rate_weights(self) -> tuple[Floats, Floats]:
        """Returns what turns `turning`, less the flow's rate of change, into the rates of heading and of pitch."""
        level = self.level_speed[..., None]
        left, up = self.through[..., [1, 0, 2]] * (-1, 1, 0) / level**2, np.array([0, 0, 1]) / level
        held = self.through / _dot(self.through, self.tangent)[..., None]  # as the airspeed is
        return left - _dot(left, self.tangent)[..., None] * held, up - _dot(up, self.tangent)[..., None] * held


class Timing:
    """A track in steps, each with a node at its start, its middle and its end. Arrays have those two axes first.

    Steps are cut until the flow changes little in each, or until the vehicle is found to stall.

    Attributes:
        wind: That which the spans are laid out in, as a share of the airspeed.
        spans: That which each step is in.
        places: From `start`.
        change: Bounds each component of the rate at which the flow round the vehicle changes, all along each step.
        stall: The first world point at which it makes no headway, if there is one.
    """

    def __init__(
        self, spans: Floats, wind: Floats, start: Triple, flow: Flow, airspeed: float, begin: float = 0
    ) -> None:
        self.wind, self.start, self.flow, self.airspeed = wind, start, flow, airspeed
        self.spans, self.lengths = spans, spans[:, 8, None] * _NODES
        self.times = np.full(self.lengths.shape, float(begin))
        self.stall: Triple | None = None
        curvature = np.abs([spans[:, 5], spans[:, 5] + spans[:, 6] * spans[:, 8], spans[:, 7]]).max(axis=0)
        parts = curvature * spans[:, 8] / _TURN / (1 - np.linalg.norm(wind))  # upwind, the track turns faster
        reach = np.diff(kinematics(spans[:, None], self.lengths[:, ::2], 1, wind)[0], axis=1)[:, 0]
        parts = np.maximum(parts, 2 * cells_spanned(flow, reach))
        for is_rough in (True, *[False] * _MAX_ROUNDS):
            self._cut(np.maximum(np.ceil(parts), 1).astype(int))
            self._integrate(_ROUGHLY if is_rough else _SETTLED)
            points = self.places + start
            cells = cells_crossed(flow, points, self.times)
            crossed = np.ptp(cells, axis=1).max(axis=1)
            velocity = self.motion.speed[..., None] * self.motion.tangent
            rates = np.column_stack([np.ones(len(cells)), (1 + _CHANGE) * np.abs(velocity).max(axis=1)])
            self.change: Floats = np.einsum("na,nac->nc", rates, local_gradients(flow, cells))
            headway = self.motion.headway.min(axis=1)
            if (is_stalled := headway <= SLOWEST * airspeed).any() and not is_rough:
                x, y, z = points[is_stalled.argmax(), 0].tolist()
                self.stall = x, y, z
                return
            parts = np.maximum(crossed / 0.8, np.linalg.norm(self.change, axis=1) * self.durations / _CHANGE / headway)
            if parts.max() <= 1 and not is_stalled.any():
                return
            parts = np.where(is_stalled, 16, np.minimum(np.where(parts > 0.8, 1.25 * parts, 1), 256))
        raise AssertionError("the steps along a track did not settle")

    @property
    def durations(self) -> Floats:
        return self.times[:, 2] - self.times[:, 0]

    @property
    def paces(self) -> Floats:
        """Seconds for each metre of a span's length."""
        paces: Floats = self._stretch / self.motion.speed
        return paces

    def _cut(self, parts: NDArray[np.int_]) -> None:
        steps = np.repeat(np.arange(len(parts)), parts)
        shares = ((np.arange(len(steps)) - (parts.cumsum() - parts)[steps])[:, None] + _NODES) / parts[steps, None]
        self.spans = self.spans[steps]
        self.lengths, self.times = (
            values[steps, :1] + shares * (values[steps, 2:] - values[steps, :1])
            for values in (self.lengths, self.times)
        )

    def _integrate(self, tolerance: float) -> None:
        """By Simpson's rule. In a flow with times it is repeated until they settle, which the earliest do first."""
        self.places, tangent, bend, self._stretch = _over_ground(self.spans[:, None], self.lengths, self.wind)
        points, flows = self.places + self.start, np.empty(self.places.shape)
        runs = (self.lengths[:, 2:] - self.lengths[:, :1]) * self._stretch
        first, begin, tries = 0, self.times[0, 0], 0
        while first < len(points):
            ahead = slice(first, None)
            flows[ahead] = self.flow.sample(points[ahead], self.times[ahead])
            seconds = runs[ahead] / Motion.of(tangent[ahead], bend[ahead], flows[ahead], self.airspeed).speed
            within = seconds @ np.array([[0, 5, 4], [0, 8, 16], [0, -1, 4]]) / 24
            times = (begin + np.append(0, within[:-1, 2].cumsum()))[:, None] + within
            is_moved = np.abs(times - self.times[ahead]).max(axis=1) > tolerance * (times[-1, 2] - self.times[0, 0])
            self.times[ahead] = times
            if self.flow.times is None or not is_moved.any():
                break
            tries += 1
            if settled := int(is_moved.argmax()) or int(tries > _MAX_TRIES):  # a step too long to settle is cut later
                first, begin, tries = first + settled, times[settled - 1, 2], 0
        self.motion = Motion.of(tangent, bend, flows, self.airspeed)


class TimedTrajectory(Trajectory):
    """A track at the times of its `Timing`. Every sample is on the track, and so as clear as that was proved."""

    def __init__(self, track: WingTrajectory, timing: Timing) -> None:
        self._flow, self._airspeed, self._wind = timing.flow, timing.airspeed, timing.wind
        motion, durations = timing.motion, timing.durations
        self._spans, self._lengths = timing.spans, timing.lengths[:, ::2]
        self._runs = durations[:, None] / timing.paces[:, ::2]  # in a step's time, at the pace of each of its ends
        velocity, acceleration = motion.speed[..., None] * motion.tangent, motion.acceleration(_STILL)
        self._jerks = (acceleration[:, 2] - acceleration[:, 0]) / np.maximum(durations, 1e-9)[:, None]
        begin, end = ([timing.places[:, i], velocity[:, i], acceleration[:, i], self._jerks] for i in (0, 2))
        ends = track.pieces.start, track.pieces.goal, tuple(velocity[-1, 2].tolist())
        pieces = Pieces(*ends, track.pieces.bounds, durations, hermite(begin, end, durations))
        in_calm = np.append(0, (air_length(self._spans[:, None], self._lengths) @ (-1, 1)).cumsum()) / self._airspeed
        shares = np.array(track.arrivals) / (track.duration or 1)
        arrivals = np.interp(shares * in_calm[-1], in_calm, pieces.joints)
        super().__init__(pieces, AHEAD, tuple(arrivals.tolist()), track.radius, track.spare)
        self.circles = track.circles

    def sample(self, times: ArrayLike) -> States:
        """As `Trajectory.sample`. The orientation has the bank, and the heading and flight path in the fluid."""
        clamped, pieces = np.clip(validate.finite(times, "times"), 0, self.duration), self.pieces
        step = np.minimum(np.searchsorted(pieces.joints, clamped, side="right") - 1, len(self._spans) - 1)
        share = np.minimum((clamped - pieces.joints[step]) / np.maximum(pieces.durations[step], 1e-300), 1)
        (first, last), (leaving, arriving) = (np.moveaxis(each[step], -1, 0) for each in (self._lengths, self._runs))
        lengths = first + share**2 * (3 - 2 * share) * (last - first)
        lengths += share * (1 - share) * ((1 - share) * leaving - share * arriving)
        place, tangent, bend, _ = _over_ground(self._spans[step], np.asarray(lengths), self._wind)
        position = np.clip(place + pieces.start, *pieces.bounds)
        position = np.where((clamped >= self.duration)[..., None], pieces.goal, position)
        flow = self._flow.sample(position, clamped)
        motion = Motion.of(tangent, bend, flow, self._airspeed)
        velocity = motion.through + flow
        change = (self._flow.sample(position + _INSTANT * velocity, clamped + _INSTANT) - flow) / _INSTANT
        bank = np.arctan(self._airspeed * _dot(motion.rate_weights()[0], motion.turning - change) / GRAVITY)
        east, north, up = np.moveaxis(motion.through, -1, 0)
        heading = np.arctan2(north, east)
        orientation = quaternions(heading, -np.arctan2(up, motion.level_speed), -bank * self.banks)
        compass = (90 - np.degrees(heading)) % 360 % 360
        return States(clamped, position, velocity, motion.acceleration(change), self._jerks[step], orientation, compass)


def _over_ground(spans: Floats, lengths: Floats, wind: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Returns the place, the tangent and the bend of a track, and its metres for each metre of a span's length."""
    place, velocity, acceleration, _ = kinematics(spans, lengths, 1, wind)
    speed = np.linalg.norm(velocity, axis=-1, keepdims=True)
    tangent = velocity / speed
    bend = (acceleration - _dot(acceleration, tangent)[..., None] * tangent) / speed**2
    return place, tangent, bend, speed[..., 0] * np.hypot(1, spans[..., 4] + spans[..., 7] * lengths)


def _dot(a: Floats, b: Floats) -> Floats:
    products: Floats = np.einsum("...i,...i", a, b)
    return products
