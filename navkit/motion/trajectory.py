"""A vehicle's state at every instant of a route."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.html import html_table
from navkit._utils.validate import Floats, Triple
from navkit.curves import Bezier
from navkit.curves.arclength import ArcLength
from navkit.curves.curve import MAX_SAMPLES
from navkit.errors import InputError
from navkit.geometry import Loiter
from navkit.motion.stops import Circle
from navkit.motion.yaw import Facing, headings

MAX_ROWS = 2_000_000
_COLUMNS = "time", "x", "y", "z", "vx", "vy", "vz", "ax", "ay", "az", "heading_deg"
_YAW_STEP = 0.02  # seconds between the times at which the heading is worked out
_STEADY_YAW_STEP = 0.25  # likewise, where the heading that is wanted does not change
_MAX_YAW_STEPS = 4096  # in one piece


class States(NamedTuple):
    """Samples of a trajectory. For times of shape (n,), vectors have shape (n, 3); all are float64.

    Attributes:
        time: Seconds from the start.
        position: World coordinates, in metres.
        velocity: Metres a second.
        acceleration: Metres a second squared, without gravity.
        jerk: Metres a second cubed.
        orientation: Quaternions (x, y, z, w), as scipy has them, from the body (x forward, y left, z up) to the world.
            A hovering vehicle's is its heading alone: how it tilts is the autopilot's affair. A fixed wing's
            has its bank and its flight path through the air.
        heading_deg: The compass heading, from 0 to 360.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (100, 40, 0)), voxel_size=1, headroom=40)
        >>> trajectory = nk.plan(volume, (20, 20, 20), (80, 20, 20), nk.Hover()).trajectory
        >>> states = trajectory.sample(trajectory.duration / 2)
        >>> states.position.round().tolist(), round(float(states.heading_deg))
        ([50.0, 20.0, 20.0], 90)
    """

    time: Floats
    position: Floats
    velocity: Floats
    acceleration: Floats
    jerk: Floats
    orientation: Floats
    heading_deg: Floats


@dataclass(eq=False)
class Pieces:
    """A motion in pieces of constant jerk."""

    start: Triple
    goal: Triple
    final_velocity: Triple
    bounds: Floats  # that it stays within, but for rounding
    durations: Floats
    states: Floats  # at the start of each: the place from `start`, velocity, acceleration and jerk; shape (n, 4, 3)

    @cached_property
    def joints(self) -> Floats:
        """The times at which the pieces begin, and the last one ends."""
        return np.concatenate([[0.0], np.cumsum(self.durations)])

    def times_by(self, steps: Floats) -> Floats:
        """Returns the times that part each piece into its number of equal steps."""
        marks = np.concatenate([[0], np.cumsum(steps)])
        times: Floats = np.interp(np.arange(marks[-1] + 1), marks, self.joints)
        return times

    def motion(self, times: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        index = np.minimum(np.searchsorted(self.joints, times, side="right") - 1, len(self.durations) - 1)
        t = np.minimum(times - self.joints[index], self.durations[index])[..., None]
        place, velocity, acceleration, jerk = np.moveaxis(self.states[index], -2, 0)
        place = place + t * (velocity + t / 2 * (acceleration + t / 3 * jerk))
        has_ended = (times >= self.joints[-1])[..., None]
        return (
            np.where(has_ended, self.goal, np.clip(place + np.array(self.start), *self.bounds)),
            np.where(has_ended, self.final_velocity, velocity + t * (acceleration + t / 2 * jerk)),
            np.where(has_ended, 0.0, acceleration + t * jerk),
            np.where(has_ended, 0.0, jerk),
        )

    @cached_property
    def controls(self) -> Floats:
        """The Bezier control points of each piece, from the start."""
        powers = self.durations[:, None, None] ** np.arange(4)[:, None]
        from_derivatives = np.array([[1, 0, 0, 0], [1, 1 / 3, 0, 0], [1, 2 / 3, 1 / 6, 0], [1, 1, 1 / 2, 1 / 6]])
        controls: Floats = np.einsum("ij,njk->nik", from_derivatives, self.states * powers)
        return controls

    @cached_property
    def arc(self) -> ArcLength:
        return ArcLength(self.controls)


class Trajectory:
    """A motion that is continuous in position, velocity and acceleration, and proved clear. `plan` makes it.

    Attributes:
        duration: Seconds.
        arrivals: The second at which the start, each `via` point and the goal is met; for a hold, when it begins.
        contact_times: When each take-off, landing and link begins and ends. There, only that leg's guarantee holds.
        fixes: When each run at the surface begins and ends, that was added for a `Torpedo` to find its position.
        drift: A `Torpedo`'s, for which there is room beside the curve too.
        radius: The vehicle's, in metres.
        spare: The clearance beyond `radius` that is proved all along the curve, in metres.

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (100, 40, 0)), voxel_size=1, headroom=40)
        >>> trajectory = nk.plan(volume, (20, 20, 20), (80, 20, 20), nk.Hover()).trajectory
        >>> trajectory
        Trajectory(8.90 s, 60.00 m)
    """

    circles: tuple[Circle, ...] = ()
    fixes: tuple[tuple[float, float], ...] = ()
    drift: float | None = None
    banks = True  # whether a wing leans into its turns, as a torpedo does not
    dives: tuple[Floats, ...] = ()  # the corners of each box in which a torpedo dives or ascends

    def __init__(
        self,
        pieces: Pieces,
        facing: Facing,
        arrivals: tuple[float, ...],
        radius: float,
        spare: float,
        contacts: tuple[tuple[float, float], ...] = (),
    ) -> None:
        self.pieces, self.facing = pieces, facing
        self.duration = float(self.pieces.joints[-1])
        self.arrivals, self.radius, self.spare, self.contact_times = arrivals, radius, spare, contacts

    @property
    def length(self) -> float:
        """Metres along the curve."""
        return self.pieces.arc.length

    @property
    def loiters(self) -> tuple[Loiter, ...]:
        """A fixed wing's circles at the start and the goal, if any, with the radius and direction that are flown."""
        return tuple(Loiter(*circle) for circle in self.circles)

    @property
    def curve(self) -> Bezier:
        """The same curve without its timing, to sweep or draw."""
        return Bezier.from_controls(self.pieces.controls + np.array(self.pieces.start))

    def sample(self, times: ArrayLike) -> States:
        """Gives the states at `times` in seconds, of any shape. Those before 0 or after the end give the nearer end."""
        clamped = np.clip(validate.finite(times, "times"), 0, self.duration)
        heading = np.interp(clamped, *self._headings)
        half_yaw = np.radians(90 - heading) / 2
        level = np.zeros_like(half_yaw)
        orientation = np.stack([level, level, np.sin(half_yaw), np.cos(half_yaw)], axis=-1)
        compass = heading % 360 % 360  # the first may round up to 360
        return States(clamped, *self.pieces.motion(clamped), orientation, compass)

    def to_table(self, step: float = 0.1) -> dict[str, Floats]:
        """Gives columns for `pandas.DataFrame`, with a row each `step` seconds, at each arrival and at the end.

        They are `time`, `x`, `y`, `z`, `vx`, `vy`, `vz`, `ax`, `ay`, `az` and `heading_deg`, in metres and seconds.
        """
        if self.duration / validate.positive(step, "step") > MAX_ROWS:
            raise InputError(f"{self.duration:g} s at step={step:g} s would be over {MAX_ROWS} rows: raise step")
        regular = np.round(np.arange(0, self.duration, step), 12)
        states = self.sample(np.union1d(regular, [*self.arrivals, self.duration]))
        columns = states.time, *states.position.T, *states.velocity.T, *states.acceleration.T, states.heading_deg
        return dict(zip(_COLUMNS, columns, strict=True))

    def at_distance(self, distances: ArrayLike) -> States:
        """Gives the states where `distances` in metres, of any shape, are first reached; outside, the nearer end."""
        parameters = self.pieces.arc.parameter_at(distances)
        return self.sample(np.interp(parameters, np.arange(len(self.pieces.joints)), self.pieces.joints))

    def times_within(self, tolerance: float) -> Floats:
        """Lists seconds, shape (n,), whose positions, joined straight, stay within `tolerance` metres of the curve."""
        durations, states = self.pieces.durations, self.pieces.states
        accelerations = np.linalg.norm([states[:, 2], states[:, 2] + durations[:, None] * states[:, 3]], axis=2)
        steps = durations * np.sqrt(accelerations.max(axis=0) / (8 * validate.positive(tolerance, "tolerance")))
        if not steps.sum() <= MAX_SAMPLES:
            raise InputError(f"a tolerance of {tolerance:g} m needs over {MAX_SAMPLES:,} times along this trajectory")
        return self.pieces.times_by(np.maximum(np.ceil(steps), 1))

    def __repr__(self) -> str:
        return f"Trajectory({self.duration:.2f} s, {self.length:.2f} m)"

    def _repr_html_(self) -> str:
        speeds = np.linalg.norm(
            self.sample(self.pieces.times_by(np.full(len(self.pieces.joints) - 1, 4))).velocity, axis=1
        )
        facts = {
            "Duration": f"{self.duration:.2f} s",
            "Length": f"{self.length:.2f} m",
            "Top speed": f"{speeds.max():.3g} m/s",
            "Clearance": f"{self.radius:g} m, and {self.spare:.3g} m to spare",
        }
        return html_table("Trajectory", facts)

    @cached_property
    def _headings(self) -> tuple[Floats, Floats]:
        """Times, and the unwrapped heading at each. It is linear in between, which keeps the rate."""
        is_steady = (np.abs(self.pieces.states[:, 2:]).max(axis=(1, 2)) < 1e-9) & (self.facing.look_at is None)
        seconds = np.where(is_steady, _STEADY_YAW_STEP, _YAW_STEP)
        steps = np.minimum(np.ceil(self.pieces.durations / seconds), _MAX_YAW_STEPS)
        pinned = [time for pin in self.facing.pins for time in (pin.begin, pin.end)]
        aimed = self.facing.aims.times.clip(0, self.duration) if self.facing.aims else ()
        times = np.union1d(self.pieces.times_by(steps), [*pinned, *aimed])
        return times, headings(self.facing, times, *self.pieces.motion(times)[:2])


def contact_pieces(trajectory: Trajectory) -> list[int]:
    """Lists the pieces of take-offs, landings and links, with the holds on the ground before and after them."""
    if not trajectory.contact_times:
        return []
    pieces = trajectory.pieces
    middles = (pieces.joints[:-1] + pieces.joints[1:]) / 2
    is_contact = ~pieces.states[:, 1:].any(axis=(1, 2))
    for begin, end in trajectory.contact_times:
        is_contact |= (begin <= middles) & (middles <= end)
    return np.flatnonzero(is_contact).tolist()


def chained(parts: Sequence[Trajectory], asked: Sequence[int], spare: float) -> Trajectory:
    """Joins trajectories, each from where the last ends. `asked` counts the parts up to each place that it reports."""
    first, last = parts[0].pieces, parts[-1].pieces
    begins = np.cumsum([0, *(part.duration for part in parts)]).tolist()
    states = [part.pieces.states.copy() for part in parts]
    for shifted, part in zip(states, parts, strict=True):
        shifted[:, 0] += np.subtract(part.pieces.start, first.start)
    durations = np.concatenate([part.pieces.durations for part in parts])
    pieces = Pieces(first.start, last.goal, last.final_velocity, first.bounds, durations, np.concatenate(states))
    timed = list(zip(begins, parts, strict=False))
    pins = tuple(pin._replace(begin=pin.begin + at, end=pin.end + at) for at, part in timed for pin in part.facing.pins)
    return Trajectory(
        pieces,
        parts[0].facing._replace(rate=min(part.facing.rate for part in parts), pins=pins),
        tuple(begins[count - 1] + parts[count - 1].arrivals[-1] if count else parts[0].arrivals[0] for count in asked),
        min(part.radius for part in parts),
        spare,
        tuple((begin + at, end + at) for at, part in timed for begin, end in part.contact_times),
    )
