"""The `Flow` rule: a velocity at each place and time."""

from __future__ import annotations

import copy
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navkit._core.costs.costs import sample_flow
from navkit._utils import validate
from navkit._utils.dates import Instant, Time, Times, after, checked_time, checked_times, seconds_between, time_text
from navkit._utils.immutable import Fixed
from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry.labelled import in_xyz_order


class Flow(Fixed):
    """A wind or current: the velocity of the air or water, in metres a second.

    In a flow, `route.cost` is the travel time at `max_speed`, times that speed and any other costs. So it differs by
    direction, and `cost_matrix` needs a `vehicle`. Links, and a `Hybrid`'s changes of domain, are chosen in the flow as
    it is when their leg or the route begins.

    Args:
        velocity: (x, y, z), the same everywhere; or a grid of them, of shape (nx, ny, nz, 3). It is then linear between
            the cells' centres, and beyond those as at the nearest. With `times` it has a leading axis of time.
        origin: The low corner of the grid's first cell, a world point.
        size: A cell's edge, or its three edges, in metres.
        times: Two or more, in rising order: dates (UTC unless they state a zone) or seconds. It is linear between.

    Attributes:
        times: As given, or `None` if it is steady. Those of a route's flow are seconds from the departure.
        depart: The departure that its times count from, if they do.

    Examples:
        >>> shear = nk.Flow([[[(2, 0, 0), (6, 0, 0)]]], size=20)  # two layers, with their centres at 10 and 30 m
        >>> shear.sample((0, 0, 20)).tolist()
        [4.0, 0.0, 0.0]
        >>> tide = nk.Flow([(1, 0, 0), (-1, 0, 0)], times=["2026-03-01T06:00", "2026-03-01T12:00"])
        >>> tide.sample((0, 0, 0), times="2026-03-01T07:30").tolist()
        [0.5, 0.0, 0.0]
    """

    __slots__ = (
        *("_given_times", "_gradients", "_peaks", "_seconds", "_source", "_steps", "_unsteadiness"),
        *("_read_at", "depart", "origin", "size", "times", "velocity"),
    )

    def __init__(
        self, velocity: ArrayLike, origin: ArrayLike = (0, 0, 0), size: ArrayLike = 1.0, times: Times | None = None
    ) -> None:
        self.times: NDArray[Any] | None = None if times is None else _checked_steps(times)
        self.depart: Instant | None = None
        self._source: Flow | None = None  # that it is a departure in
        self._read_at: Instant | None = None  # the date or the step's number, if it is one moment of a model
        self._given_times = given = self.times
        seconds = np.zeros(1) if given is None else given
        self._seconds: Floats = seconds_between(seconds[0], seconds) if seconds.dtype.kind == "M" else seconds
        # Of shape (nt, nx, ny, nz, 3), also where it is steady or uniform.
        self._steps: Floats = validate.frozen(_checked_velocity(velocity, given))
        steps = self._steps[:, 0, 0, 0] if self._steps[0].size == 3 else self._steps
        self.velocity: Floats = steps[0] if given is None else steps
        self.origin: Floats = validate.frozen(np.array(validate.point(origin, "origin")))
        self.size: Floats = validate.frozen(cell_size(size))
        changes = [max(_greatest(np.diff(step, axis=axis)) for step in self._steps) for axis in range(3)]
        # No velocity changes faster than this along each axis, per second; and at one place, in m/s².
        self._gradients: Floats = changes / self.size
        spans = enumerate(np.diff(self._seconds).tolist())
        self._unsteadiness = max(
            (_greatest(self._steps[i + 1] - self._steps[i]) / span for i, span in spans), default=0.0
        )
        # The most speed, rise and sink at each time.
        self._peaks: Floats = np.array(
            [(_greatest(step), step[..., 2].max(), -step[..., 2].min()) for step in self._steps]
        )

    def sample(self, points: ArrayLike, times: Times | None = None) -> Floats:
        """Returns the velocity at world points, shape (..., 3).

        Args:
            points: Of shape (..., 3).
            times: One, or one for each point: dates or seconds. Where its own times are dates, seconds count from the
                first. By default the departure, or else its first time. Beyond its times it is as at the nearest.
        """
        places = validate.finite(points, "points")
        if places.shape[-1:] != (3,):
            raise InputError(f"points must have shape (..., 3), not {places.shape}")
        seconds = np.zeros(()) if self.times is None else self._in_seconds(times)
        try:
            shape = np.broadcast_shapes(seconds.shape, places.shape[:-1])
        except ValueError:
            raise InputError(f"times of shape {seconds.shape} do not match points of shape {places.shape}") from None
        rows = np.ascontiguousarray(np.broadcast_to(places, (*shape, 3)).reshape(-1, 3))
        first, each = self.origin + self.size / 2, np.broadcast_to(seconds, shape).flatten()
        return sample_flow(self._steps, self._seconds, first, self.size, rows, each).reshape(*shape, 3)

    def _in_seconds(self, times: Times | None) -> Floats:
        assert self._given_times is not None
        if times is None:
            return np.array(self._seconds[0] if self.depart is None else 0.0)
        values = checked_times(times, "times")
        if values.dtype.kind != "M":
            return values
        if self._given_times.dtype.kind != "M":
            raise InputError(f"the times of {self!r} are seconds, so it takes no dates")
        return np.asarray(seconds_between(self._given_times[0], values) + self._seconds[0])

    def __repr__(self) -> str:
        if self._given_times is not None:
            first, last = map(time_text, self._given_times[[0, -1]])
            return f"Flow(shape={self.velocity.shape}, from {first} to {last})"
        return f"Flow(shape={self.velocity.shape})" if varies(self) else f"Flow({tuple(self.velocity.tolist())})"


def departing(flow: Flow, depart: Time | None, argument: str = "depart") -> Flow:
    """Returns the flow with its times as seconds from a departure. A steady one stays as it is.

    `depart` is on the clock that the flow was made with, and by default its own departure or else its first time.
    """
    if depart is not None and (moment := flow._read_at) is not None:
        is_date = isinstance(moment, np.datetime64)
        if not (is_date and time_text(checked_time(depart, argument)) == time_text(moment)):
            raise InputError(
                f"the flow is its model's at {time_text(moment) if is_date else f'step {moment:g}'} alone, and the "
                f"departure is at {time_text(checked_time(depart, argument))}: read it with {Argument('time', 'all')}"
            )
    if (given := flow._given_times) is None or (depart is None and flow.depart is not None):
        return flow
    first, last = (checked_time(time, "times") for time in given[[0, -1]])
    time, name = first if depart is None else checked_time(depart, argument), Argument(argument, is_noun=True)
    if isinstance(first, np.datetime64):
        time = time if isinstance(time, np.datetime64) else after(first, min(max(time, -1e12), 1e12))
    elif isinstance(time, np.datetime64):
        raise InputError(f"{name} is a date, and the times of {flow!r} are seconds: give it in seconds too")
    if seconds_between(first, time) < 0 or seconds_between(last, time) > 0:
        remedy = "depart within those, or give a flow that covers it"
        raise InputError(f"{name} is {time_text(time)}, outside the times of {flow!r}: {remedy}")
    return flow if flow.depart is not None and time == flow.depart else _counted_from(flow, time)


def later(flow: Flow, seconds: float) -> Flow:
    """Returns a request's flow as it is for one who sets off so much later."""
    return flow if flow.depart is None or not seconds else _counted_from(flow, after(flow.depart, seconds))


def last_time(flow: Flow) -> float:
    """Returns the seconds that a request's flow lasts after the departure."""
    return math.inf if flow.times is None else float(flow._seconds[-1])


def top_speed(flow: Flow) -> float:
    """Returns its greatest speed, anywhere and at any time."""
    return float(flow._peaks[:, 0].max())


def read_at(flow: Flow, moment: Time) -> Flow:
    """Marks a new flow as one moment of a model, which says nothing of a departure at another."""
    object.__setattr__(flow, "_read_at", checked_time(moment, "time"))
    return flow


def source_of(flow: Flow) -> Flow:
    """Returns the flow as it was made, before its times were counted from a departure."""
    return flow._source or flow


def _counted_from(flow: Flow, depart: Instant) -> Flow:
    moved, seconds = copy.copy(flow), validate.frozen(seconds_between(depart, flow._given_times))
    for name, value in (("depart", depart), ("times", seconds), ("_seconds", seconds), ("_source", source_of(flow))):
        object.__setattr__(moved, name, value)
    return moved


def varies(flow: Flow | None) -> bool:
    """Tells whether there is a flow that differs from place to place, or from time to time."""
    return flow is not None and flow._steps.size > 3


def cells_crossed(flow: Flow, points: Floats, seconds: Floats) -> Floats:
    """Returns where times and points are in the flow's steps and cells, shape (..., 4). Centres are whole numbers."""
    steps = np.interp(seconds, flow._seconds, np.arange(len(flow._seconds)))
    cells = np.clip((points - flow.origin) / flow.size - 0.5, 0, np.array(flow._steps.shape[1:4]) - 1)
    return np.concatenate([steps[..., None], cells], axis=-1)


def cells_spanned(flow: Flow, offsets: Floats) -> Floats:
    """Returns the most cells that each offset spans along an axis on which the flow has several."""
    cells: Floats = (np.abs(offsets) / flow.size * (np.array(flow._steps.shape[1:4]) > 1)).max(axis=-1)
    return cells


def local_gradients(flow: Flow, cells: Floats) -> Floats:
    """Bounds how fast each component changes with time, x, y and z, shape (n, 4, 3).

    It holds round each of n groups of `cells_crossed`, shape (n, m, 4), if a group spans no more than one cell.
    """
    counts, spread = np.array(flow._steps.shape[:4]), np.ptp(cells, axis=1) / 10  # a curve bulges beyond its samples
    low, high = np.floor(cells.min(axis=1) - spread), np.ceil(cells.max(axis=1) + spread)
    boxes = np.clip([low, high], 0, counts - 1).astype(int)
    is_new = np.append(True, np.diff(boxes, axis=1).any(axis=(0, 2)))
    low, high = boxes[:, is_new, :, None]
    rows = [np.minimum(low[:, axis] + np.arange(min(count, 3)), high[:, axis]) for axis, count in enumerate(counts)]
    t, x, y, z = (np.expand_dims(each, tuple({1, 2, 3, 4} - {axis})) for axis, each in enumerate(rows, 1))
    values = flow._steps[t, x, y, z]
    edges = np.maximum(np.diff(flow._seconds[t], axis=1), 1e-300)[..., None], *flow.size
    slopes = [np.abs(np.diff(values, axis=axis)) / edge for axis, edge in enumerate(edges, 1)]
    steepest = np.stack([each.max(axis=(1, 2, 3, 4), initial=0) for each in slopes], axis=1)
    bounds: Floats = steepest[is_new.cumsum() - 1]
    return bounds


def cell_size(size: ArrayLike) -> Floats:
    edges = [size] * 3 if validate.array(size, "size").ndim == 0 else validate.point(size, "size")
    return np.array([validate.positive(edge, "size") for edge in edges])


def _checked_steps(times: Times) -> NDArray[Any]:
    values = checked_times(times, "a Flow's times")
    if values.ndim != 1 or len(values) < 2 or not (values[1:] > values[:-1]).all():
        raise InputError("a Flow's times must be two or more, each later than the last: a steady flow has none")
    return validate.frozen(values)


def _checked_velocity(velocity: ArrayLike, times: NDArray[Any] | None) -> Floats:
    values = np.ascontiguousarray(validate.finite(in_xyz_order(velocity), "a Flow's velocity"))
    steps, count = (values[None], 1) if times is None else (values, len(times))
    if steps.ndim not in (2, 5) or steps.shape[-1] != 3 or len(steps) != count or not steps.size:
        shapes = (
            "(3,) or (nx, ny, nz, 3)" if times is None else f"({count}, 3) or ({count}, nx, ny, nz, 3), by its times"
        )
        raise InputError(f"a Flow's velocity must have shape {shapes}, not {values.shape}")
    rows = steps.reshape(count, -1, 3)
    return rows[:, 0].reshape(count, 1, 1, 1, 3).copy() if (rows == rows[:, :1]).all() else steps


def _greatest(velocities: Floats) -> float:
    return math.sqrt(np.einsum("...i,...i", velocities, velocities).max(initial=0))
