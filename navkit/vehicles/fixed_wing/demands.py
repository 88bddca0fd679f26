"""Proves a wing's limits through a flow that varies, and tightens those of its track where they do not hold.

Each demand is a part that the track makes, and a bound on what the flow adds. Both are taken at the nodes of a
`Timing`, between which the flow changes by at most 1% of the headway, and nearly evenly.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from navkit._utils.validate import Floats, Triple
from navkit.motion.vehicle import GRAVITY
from navkit.vehicles.fixed_wing.timing import Timing
from navkit.vehicles.fixed_wing.trajectory import TurnLimits

if TYPE_CHECKING:
    from navkit.vehicles.fixed_wing.vehicle import FixedWing

AT_NODES = 0.98  # of each rate, which leaves the rest for what lies between the nodes
_OF_SLOPE = 0.999
_SETTLING = 1.0  # seconds in which it rolls through the step in bank at a cell's face
_BRIEF = 1e-6  # seconds, in which rounding swamps a change of bank


class Shares(NamedTuple):
    """At each node, the share of the track's own part that each limit leaves room for. From 1 up the limit holds."""

    turn: Floats
    roll: Floats
    climb: Floats
    descent: Floats
    pitch: Floats

    @property
    def least(self) -> float:
        return float(np.min(self))


class Excess(NamedTuple):
    """Where a limit is furthest from holding."""

    limit: str  # a field of `Shares`
    place: Triple


def shares_of(vehicle: FixedWing, timing: Timing) -> Shares:
    motion, durations, limits = timing.motion, timing.durations[:, None], vehicle.limits
    weights = motion.rate_weights()
    turn, pitch = ((each * motion.turning).sum(axis=-1) for each in weights)
    veer, heave = ((np.abs(each) * timing.change[:, None]).sum(axis=-1) for each in weights)
    flows = motion.speed[..., None] * motion.tangent - motion.through
    mean_veer = (weights[0] * (flows[:, 2:] - flows[:, :1])).sum(axis=-1) / np.maximum(durations, _BRIEF)
    bank, sway = (np.arctan(vehicle.airspeed * rate / GRAVITY) for rate in (turn, turn - mean_veer))
    roll_rate = math.radians(vehicle.max_roll_rate_deg)
    if vehicle.rudder_seconds:  # its rudder takes the place of the bank
        bank, sway = (rate * vehicle.least_turn_radius / motion.level_speed for rate in (turn, turn - mean_veer))
        roll_rate = 1 / vehicle.rudder_seconds
    roll = np.abs(np.diff(bank) @ [[1.5, 0.5, -0.5], [-0.5, 0.5, 1.5]]) * 2 / np.maximum(durations, _BRIEF)
    rise = motion.speed * motion.tangent[..., 2]
    lift, between = rise - motion.through[..., 2], heave * motion.level_speed * durations / 4
    assert limits.climb is not None
    assert limits.descent is not None
    return Shares(
        _share(np.abs(turn), AT_NODES * motion.level_speed / vehicle.least_turn_radius - veer),
        _share(roll, AT_NODES * roll_rate - _range_near(sway - bank, timing.times) / _SETTLING),
        _share(rise, _OF_SLOPE * limits.climb + lift - between),
        _share(-rise, _OF_SLOPE * limits.descent - lift - between),
        _share(np.abs(pitch), AT_NODES * math.radians(vehicle.max_pitch_rate_deg) - heave),
    )


def _range_near(values: Floats, times: Floats) -> Floats:
    """Returns for each step how far the values differ within the settling time of it."""
    (kept,) = np.nonzero(times[:, 2] - times[:, 0] >= _BRIEF)
    if not len(kept):
        return np.zeros((len(times), 1))
    first, last = np.searchsorted(times[kept, 2], [times[:, 0] - _SETTLING, times[:, 2] + _SETTLING])
    windows = np.column_stack([first, last + 1]).clip(0, len(kept)).ravel()
    values = values[np.append(kept, kept[-1])]
    high, low = (each.reduceat(each.reduce(values, axis=1), windows)[::2] for each in (np.maximum, np.minimum))
    ranges: Floats = (high - low)[:, None]
    return ranges


def _share(part: Floats, room: Floats) -> Floats:
    return np.where(part <= room, 1.0, np.maximum(room, 0) / np.maximum(part, 1e-300) * (part > 0))


def worst_of(shares: Shares, timing: Timing) -> Excess:
    limit, step, node = np.unravel_index(np.argmin(shares), np.shape(shares))
    x, y, z = (timing.places[step, node] + timing.start).tolist()
    return Excess(Shares._fields[limit], (x, y, z))


def tightened(limits: TurnLimits, shares: Shares, timing: Timing, slack: float) -> TurnLimits:
    """Returns limits for the track under which the same manoeuvres would fit, with a `slack` below 1."""
    slope, curvature, sharpness, pitching = (timing.spans[:, column, None] for column in range(4, 8))
    slope, curvature = slope + pitching * timing.lengths, curvature + sharpness * timing.lengths

    def lowered(limit: float, used: Floats, share: Floats) -> float:
        return float(np.min(slack * np.abs(used) * share, where=(share < 1) & (used != 0), initial=limit))

    # In a steady turn the bank and the pitch still change, as the flow comes round.
    steady = np.minimum(np.where(sharpness, 1, np.sqrt(shares.roll)), np.where(pitching, 1, shares.pitch))
    return TurnLimits(
        1 / max(lowered(1 / limits.turn_radius, curvature, np.minimum(shares.turn, steady)), 1e-300),
        lowered(limits.sharpness, sharpness, shares.roll),
        lowered(limits.climb, slope, shares.climb),
        lowered(limits.descent, slope, shares.descent),
        lowered(limits.pitching, pitching, shares.pitch),
    )
