"""A survey's lanes in plan view: parallel ones across an area, or ones that follow a corridor."""

from __future__ import annotations

import cmath
import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from navkit._utils import extras
from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import rings
from navkit.surveying.areas import Area
from navkit.surveying.pace import Pace

_SWING = 0.85  # seconds of flight by which an autopilot may miss a bend, for each radian of it
MAX_LANES = 1000
_DIRECTIONS, _EDGES = 12, 6  # that are tried: evenly spread ones, and those of the longest edges
_INSIDE = 1 - 1e-6  # so that a strip does not meet an edge that it only touches


class Pattern(NamedTuple):
    """How lanes lie. Lengths are metres."""

    spacing: float
    reach: float = 0  # beyond the area, at each end of a lane
    trigger: float = 0  # between photos; 0 without a camera

    @property
    def strip(self) -> float:
        """How far to each side a lane serves the ground. For photos, every point lies between two lanes."""
        return self.spacing if self.trigger else self.spacing / 2

    def offsets(self, width: float) -> Floats:
        """Spreads lanes evenly over a width, from 0."""
        count = max(math.ceil(_INSIDE * width / self.spacing), 1)
        if count > MAX_LANES:
            raise InputError(
                f"the area needs {count:,} lanes, {self.spacing:.3g} m apart, and a survey has at most {MAX_LANES:,}: "
                f"split it, or give a greater {Argument('height', is_noun=True)} or {Argument('spacing', is_noun=True)}"
            )
        return width / count * (np.arange(count + 1.0) if self.trigger else np.arange(count) + 0.5)


def way_of(angle_deg: float) -> complex:
    """Turns a compass direction into a unit vector."""
    return cmath.rect(1, math.radians(90 - angle_deg))


def as_complex(xy: Floats) -> np.typing.NDArray[np.complex128]:
    return np.asarray(xy[..., 0] + 1j * xy[..., 1])


def _turned(xy: Floats, way: complex) -> Floats:
    return np.asarray(xy @ [[way.real, way.imag], [-way.imag, way.real]])


def across(area: Area, way: complex, pattern: Pattern, pace: Pace) -> list[Floats]:
    """Lays straight lanes. One is cut at a bay or a hole, unless it is quicker to fly on than to turn."""
    origin = area.rings[0][0]
    turned = Area([_turned(ring - origin, way.conjugate()) for ring in area.rings])
    south, north = turned.bounds[:, 1]
    levels = south + pattern.offsets(north - south)
    strip = _INSIDE * pattern.strip * (north - south) / (len(levels) - bool(pattern.trigger)) / pattern.spacing
    rows, spans = turned.spans(levels)
    starts, steps = np.concatenate(turned.rings), np.concatenate([rings.steps(ring) for ring in turned.rings])
    # The ground in a strip is beside a span of its middle, or beside an edge that runs through it.
    lowest, highest = np.sort([starts[:, 1], starts[:, 1] + steps[:, 1]], axis=0)
    near, edges = np.nonzero((lowest < levels[:, None] + strip) & (highest > levels[:, None] - strip))
    rises = np.where(steps[edges, 1] == 0, 1e-12, steps[edges, 1])
    shares = np.clip((levels[near] + [[-strip], [strip]] - starts[edges, 1]) / rises, 0, 1)
    beside = np.sort(starts[edges, 0] + shares * steps[edges, 0], axis=0).T
    rows, spans = np.append(rows, near), np.vstack([spans, beside]) + np.array([-pattern.reach, pattern.reach])
    bridged = pattern.spacing + math.pi * pace.turn_radius + 2 * pace.run_in
    shifts = rows * (np.ptp(spans) + 2 * bridged)  # puts the rows end to end, to merge all spans at once
    order = np.argsort(spans[:, 0] + shifts)
    rows, spans, shifts = rows[order], spans[order], shifts[order]
    reached = np.maximum.accumulate(spans[:, 1] + shifts)
    firsts = np.flatnonzero(np.append(True, (spans[:, 0] + shifts)[1:] > reached[:-1] + bridged))
    ends = np.column_stack([spans[firsts, 0], np.maximum.reduceat(spans[:, 1], firsts)])
    return list(origin + _turned(np.stack([ends, np.repeat(levels[rows[firsts], None], 2, axis=1)], axis=-1), way))


def ways_to_try(area: Area) -> list[complex]:
    edges = as_complex(np.concatenate([rings.steps(ring) for ring in area.rings]))
    longest = edges[np.argsort(-np.abs(edges), kind="stable")[:_EDGES]]
    angles = [*np.angle(longest), *np.arange(_DIRECTIONS) * math.pi / _DIRECTIONS]
    return [cmath.rect(1, angle) for angle in {round(each % math.pi, 6): each for each in angles}.values()]


def seconds_for(lanes: list[Floats], way: complex, gradients: Floats, pattern: Pattern, pace: Pace) -> float:
    """Estimates the time that straight lanes take, over ground of these gradients."""
    metres = sum(math.dist(*lane) for lane in lanes)
    slopes = (as_complex(gradients) / way).real
    return metres * pace.seconds_per_metre(way, slopes) + len(lanes) * pace.turn_seconds(pattern.spacing)


def along(area: Area, pattern: Pattern, pace: Pace, tolerance: float) -> list[Floats]:
    """Lays a corridor's lanes. A wing's are cut at the bends that it cannot fly within the tolerance."""
    shapely, lanes = extras.geo("shapely", "a corridor"), []
    for line in area.centre_lines:
        centre = shapely.simplify(shapely.LineString(line), min(pattern.spacing, area.width) / 20)
        for offset in pattern.offsets(area.width) - area.width / 2:
            curve = shapely.line_merge(shapely.offset_curve(centre, offset, join_style="mitre", mitre_limit=2))
            for part in shapely.get_parts(shapely.simplify(curve, pattern.spacing / 1000)):
                pieces = _cut_at_bends(shapely.get_coordinates(part), pace, tolerance)
                lanes += [_extended(piece, pattern.reach) for piece in pieces if len(piece) > 1]
    return lanes


def _cut_at_bends(lane: Floats, pace: Pace, tolerance: float) -> list[Floats]:
    legs, radius = np.diff(as_complex(lane)), pace.turn_radius
    halves = np.abs(np.angle(legs[1:] / legs[:-1])) / 2
    room = np.minimum(np.abs(legs[1:]), np.abs(legs[:-1])) / 2
    is_sharp = (radius * (1 / np.cos(halves) - 1) > tolerance) | (radius * np.tan(halves) > room)
    if radius:
        is_sharp |= 2 * halves * _SWING * (pace.vehicle.limits.speed + abs(pace.wind)) > tolerance
    return [lane[first : last + 1] for first, last in pairwise([0, *np.flatnonzero(is_sharp) + 1, len(lane) - 1])]


def _extended(lane: Floats, reach: float) -> Floats:
    outward, longer = lane[[0, -1]] - lane[[1, -2]], lane.copy()
    longer[[0, -1]] += reach * outward / np.hypot(*outward.T)[:, None]
    return longer
