"""Which way a hovering vehicle faces: what is wanted, as nearly as its yaw rate allows. Angles are compass degrees."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats, Triple

_STEEPEST = 0.05  # the least level share of a direction that still gives a heading


class Pin(NamedTuple):
    """A heading that must hold for a time."""

    begin: float
    end: float
    heading: float


class Aims(NamedTuple):
    """Where a camera points at rising times. It turns evenly between them, and so the headings are unwrapped."""

    times: Floats
    headings: Floats
    pitches: Floats

    def at(self, times: Floats) -> Aims:
        return Aims(times, np.interp(times, self.times, self.headings), np.interp(times, self.times, self.pitches))


class Facing(NamedTuple):
    """Which way to face: without `heading`, `look_at` and `aims`, in the direction of travel."""

    heading: float | None
    look_at: Triple | None
    rate: float
    pins: tuple[Pin, ...] = ()
    aims: Aims | None = None


AHEAD = Facing(None, None, math.inf)


def turn_between(heading: float, other: float) -> float:
    """Returns the turn the short way, from -180 to 180."""
    return (other - heading + 180) % 360 - 180


def headings(facing: Facing, times: Floats, positions: Floats, velocities: Floats) -> Floats:
    """Returns unwrapped headings at rising `times`, within the rate from one to the next.

    The times include the ends of the pins, and each pin must be within reach of the one before it.
    """
    wanted, is_defined = _wanted(facing, times, positions, velocities)
    pins: list[Pin] = []
    for pin in facing.pins:
        first = np.searchsorted(times, pin.begin)
        heading = wanted[first] + turn_between(wanted[first], pin.heading)
        if pins and abs(heading - pins[-1].heading) > facing.rate * (pin.begin - pins[-1].end):
            reachable = pins[-1].heading + turn_between(pins[-1].heading, pin.heading)
            wanted[first:] += reachable - heading
            heading = reachable
        last = np.searchsorted(times, pin.end, side="right")
        wanted[last : last + np.argmax(np.append(is_defined[last:], True))] = heading  # until another is defined
        pins.append(pin._replace(heading=heading))
    reach = facing.rate * times
    result = (_highest_below(wanted, reach) - _highest_below(-wanted, reach)) / 2
    for pin in pins:
        leeway = facing.rate * np.abs(times - np.clip(times, pin.begin, pin.end))
        result = np.clip(result, pin.heading - leeway, pin.heading + leeway)
    return result


def _wanted(facing: Facing, times: Floats, positions: Floats, velocities: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Returns headings, and which are defined. At rest and in the vertical the last one stands, or else the next."""
    if facing.aims:
        return facing.aims.at(times).headings, np.ones(len(times), bool)
    if facing.heading is not None:
        return np.full(len(positions), facing.heading % 360), np.ones(len(positions), bool)
    east, north, up = (velocities if facing.look_at is None else np.array(facing.look_at) - positions).T
    is_defined = np.hypot(east, north) > _STEEPEST * np.abs(up) + 1e-8
    if not is_defined.any():
        return np.full(len(positions), facing.pins[0].heading % 360 if facing.pins else 0.0), is_defined
    defined = np.unwrap(np.degrees(np.arctan2(east[is_defined], north[is_defined])), period=360)
    return defined[np.maximum(np.cumsum(is_defined) - 1, 0)], is_defined


def _highest_below(values: Floats, reach: Floats) -> Floats:
    """Returns the highest sequence that is nowhere above `values`, and changes no faster than `reach` does."""
    from_before = np.minimum.accumulate(values - reach) + reach
    from_after = np.minimum.accumulate((values + reach)[::-1])[::-1] - reach
    return np.minimum(from_before, from_after)
