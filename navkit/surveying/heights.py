"""Lifts a lane from plan view to its height over the ground: over what is in the way, or else cut short of that."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.messages import Argument
from navkit._utils.validate import Floats, Ints
from navkit.planning.explain.blocking_rule import rule_at
from navkit.planning.request import Request
from navkit.surveying.areas import Area
from navkit.surveying.lanes import as_complex
from navkit.surveying.pace import Pace
from navkit.surveying.profiles import fewest_links, lifted
from navkit.volume import Volume

Mask = NDArray[np.bool_]
Gap = tuple[Floats, str]
_HOVER_SHARE, _WING_SHARE = 1 / 3, 3 / 5  # of the tolerance, that is left to the flight
_MOST_SHARE = 0.7  # that the flight's part may come to in height, over a steep slope
_BETWEEN = 0.03  # that is kept for the ground between stations
HIGHEST = 2  # times the height, to which a lane rises
_ROUNDS = 12
_ROUNDED_OUT = 3.5  # voxels, by which a margin may be wider than was asked
_PLANE_LAG, _ROUNDED = 3.0, 0.5  # seconds; and the share of a bend's height over that time to each side that is missed
_GENTLER = 0.9  # times the steepest slope, for a lane whose bends are too sharp
_LEAST_PAD, _PAD_BY_RADIUS = 0.1, 1 / 30  # metres beyond the margin, in which corners are rounded
_TURN = np.linspace(0, 2 * math.pi, 17)


class Piece(NamedTuple):
    """A part of a lane that is flown without a break."""

    points: Floats
    tolerance: float  # of the flight from them
    run_ins: Floats  # the place before its first point and that after its last; those points, if it needs none


class _Stations(NamedTuple):
    xy: Floats
    along: Floats  # metres from the first
    corners: Ints  # of the lane in plan view


def surface(volume: Volume, domain: str, xy: Floats) -> Floats:
    """Returns the height of the bare ground, or from the air that of the water on it."""
    heights: Floats = volume.ground(xy)
    for body in volume.water if domain == "air" else ():
        is_over = ((body.bounds[0, :2] <= xy) & (xy <= body.bounds[1, :2])).all(axis=-1)
        heights = np.where(is_over, np.maximum(heights, body.level), heights)
    return heights


def gradients(volume: Volume, domain: str, xy: Floats, step: float) -> Floats:
    """Returns the rise of the surface to the east and to the north, over a step to each side; 0 where unknown."""
    heights = surface(volume, domain, xy[:, None, None] + step * np.array([np.eye(2), -np.eye(2)]))
    return np.nan_to_num((heights[:, 0] - heights[:, 1]) / (2 * step))


def _runs(mask: Mask) -> Iterator[slice]:
    return (slice(*ends) for ends in np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2))


class Lifter:
    """Finds the heights of lanes in a request's free space, which has its margin and its hard rules."""

    def __init__(self, request: Request, area: Area, pace: Pace, height: float, tolerance: float) -> None:
        self._request, self._area, self._pace, self._height, self._tolerance = request, area, pace, height, tolerance
        self._radius = request.space.radius
        self._pad = max(_LEAST_PAD, _PAD_BY_RADIUS * pace.turn_radius)
        self._step = min(tolerance / 2, 2 * request.given.voxel_size)
        self.flight_tolerance = tolerance * (_WING_SHARE if pace.turn_radius else _HOVER_SHARE)

    def lift(self, lane: Floats, steepest: float = math.inf) -> tuple[list[Piece], list[Gap]]:
        """Returns what is flown of a lane, and its gaps: where it is off the height, or cut over the area."""
        volume, domain, stations = self._request.given, self._request.domain, self._stations(lane)
        wanted = surface(volume, domain, stations.xy) + self._height
        # A flight that is a metre off its line is off its height by up to this much.
        gains = np.hypot(1, np.hypot(*gradients(volume, domain, stations.xy, self.flight_tolerance).T))
        flight = min(self.flight_tolerance, _MOST_SHARE * self._tolerance / gains.max())
        half = (1 - _BETWEEN) * self._tolerance - flight * gains
        legs = np.diff(as_complex(lane))
        steepest = min(steepest, *map(self._pace.steepest, (legs / np.abs(legs)).tolist()))
        low, high, is_obstructed = self._bounds(stations, wanted, half, steepest)
        pieces, flown, is_cramped = [], np.full(len(low), np.nan), np.zeros(len(low), bool)
        for run in _runs(np.isfinite(low)):
            along = stations.along[run]
            if np.ptp(along) < min(self._height, stations.along[-1]) / 2:  # not worth the way there
                is_obstructed[run] = True
                continue
            rows, heights = fewest_links(along, low[run], high[run], wanted[run], steepest, self._pace.run_in / 2)
            if self._rounding(along[rows], heights) > flight:
                return self.lift(lane, _GENTLER * steepest)
            points = np.column_stack([stations.xy[run], np.interp(along, along[rows], heights)])
            (first, before), (last, after) = self._end(points, steepest), self._end(points[::-1], steepest)
            last = len(points) - 1 - last
            is_cramped[run] = True
            if first < last:
                kept = slice(run.start + first, run.start + last + 1)
                is_cramped[kept], flown[kept] = False, points[first : last + 1, 2]
                rows = np.unique(np.clip(np.append(rows, stations.corners - run.start), first, last))
                pieces.append(Piece(points[rows], flight, np.array([before, after])))
        is_off = ~(np.abs(flown - wanted) <= half + _BETWEEN * self._tolerance / 2)
        places = np.column_stack([stations.xy, np.nan_to_num(wanted, nan=volume.bounds[0, 2])])
        matters, gaps = self._area.contains(places) | np.isfinite(flown), []
        for run in _runs(is_off):
            if matters[run].any():
                reason = self._reason(places[run], np.isnan(wanted[run]), is_obstructed[run], is_cramped[run], steepest)
                gaps.append((places[max(run.start - 1, 0) : run.stop + 1], reason))
        return pieces, gaps

    def _rounding(self, along: Floats, heights: Floats) -> float:
        """Returns the metres by which a plane's autopilot, whose height lags, must miss the sharpest crest or dip."""
        if self._pace.vehicle.airframe(self._request.domain) != "plane":
            return 0
        reach = _PLANE_LAG * (self._pace.vehicle.limits.speed + abs(self._pace.wind))
        chords = np.interp(along[1:-1, None] + (-reach, reach), along, heights).mean(axis=1)
        return _ROUNDED * float(np.abs(heights[1:-1] - chords).max(initial=0))

    def _stations(self, lane: Floats) -> _Stations:
        lengths = np.hypot(*np.diff(lane, axis=0).T)
        corners = np.append(0, np.cumsum(np.ceil(lengths / self._step))).astype(int)
        columns = (*lane.T, np.append(0, np.cumsum(lengths)))
        x, y, along = (np.interp(np.arange(corners[-1] + 1), corners, column) for column in columns)
        return _Stations(np.column_stack([x, y]), along, corners)

    def _bounds(
        self, stations: _Stations, wanted: Floats, half: Floats, steepest: float
    ) -> tuple[Floats, Floats, Mask]:
        """Returns heights between which a lane is free, or NaN, and which stations have something in their way."""
        top = wanted + (HIGHEST - 1) * self._height
        low, high = self._free(stations, np.arange(len(wanted)), wanted - half, wanted + half, top)
        is_obstructed = ~(low < wanted + half)
        for run in _runs(is_obstructed):  # it does not climb the side of what it must go round
            if np.isnan(low[run]).any():
                low[run] = np.nan
        is_obstructed |= high < wanted
        for attempt in range(len(low) + _ROUNDS):
            for run in _runs(np.isfinite(low)):
                low[run] = lifted(stations.along[run], low[run], steepest)
            rows = np.flatnonzero(low > high)
            if not len(rows):
                break
            limit = top[rows] if attempt < _ROUNDS else np.full(len(rows), -np.inf)
            low[rows], high[rows] = self._free(stations, rows, low[rows], low[rows] + 2 * half[rows], limit)
        return low, high, is_obstructed

    def _free(self, stations: _Stations, rows: Ints, low: Floats, high: Floats, top: Floats) -> tuple[Floats, Floats]:
        """Returns the lowest free part of each range, or else a range as thick that begins above it and below `top`.

        It is free as far as both neighbours, so that a line is free between two stations that are in their ranges.
        """
        sides = stations.xy[np.clip(rows + np.array([[-1], [1]]), 0, len(stations.xy) - 1)]
        thick, low = high - low, np.where(low <= top, low, np.nan)
        behind, ahead = (np.column_stack([side, low + thick / 2]) for side in sides)
        is_open = self._are_free(behind, ahead, self._pad + np.nanmax(thick, initial=0) / 2)
        doubtful = np.flatnonzero((~is_open | np.isin(rows, stations.corners[1:-1])) & np.isfinite(low))
        if not len(doubtful):
            return low, high
        step = min(self._request.given.voxel_size, self._tolerance / 4)  # so that no layer of voxels is passed over
        levels = low[doubtful, None] + step * np.arange(np.max((top + thick - low)[doubtful]) / step + 1)
        before, here, after = (
            np.concatenate([np.repeat(xy[doubtful, None], levels.shape[1], axis=1), levels[..., None]], axis=-1)
            for xy in (sides[0], stations.xy[rows], sides[1])
        )
        is_free = self._request.volume.is_free(np.array([before, here, after]), self._radius).all(axis=0)
        is_free &= step * np.cumsum(is_free, axis=1) <= 4 * self._tolerance + 2 * self._pad  # the rest is not needed
        for side in before, after:
            is_free[is_free] = self._are_free(side[is_free], here[is_free], self._pad)
        first = is_free.argmax(axis=1)
        count = (is_free & (np.cumsum(~is_free, axis=1) <= first[:, None])).sum(axis=1)
        floor = low[doubtful] + step * first
        high = high.copy()
        ceiling = np.where(floor < high[doubtful], high[doubtful], floor + thick[doubtful])
        high[doubtful] = np.minimum(ceiling, floor + step * (count - 1))
        low[doubtful] = np.where((count > 0) & (floor <= top[doubtful]), floor, np.nan)
        return low, high

    def _are_free(self, starts: Floats, ends: Floats, pad: float) -> Mask:
        is_free: Mask = np.isfinite(starts[..., 2])
        is_free[is_free] = self._request.volume.segment_free(starts[is_free], ends[is_free], self._radius, spare=pad)
        return is_free

    def _end(self, points: Floats, steepest: float) -> tuple[int, Floats]:
        """Returns the first station before which a wing has room to turn and run in, and where that run begins."""
        radius, run_in = self._pace.turn_radius, self._pace.run_in
        if not radius:
            return 0, points[0]
        straight = run_in * (2 if self._request.domain == "air" else 1)  # a plane's mission swings wider than its route
        circle = straight + radius * (np.sin(_TURN) + 1j * (1 - np.cos(_TURN)))
        for row in range(0, len(points) - 1, math.ceil(radius / 4 / self._step)):
            outward = points[row] - points[row + 1]
            way = complex(*outward[:2]) / math.hypot(*outward[:2])
            own = outward[2] / math.hypot(*outward[:2])
            for slope, climb in ((own, 0), (max(own, 0), 0), (steepest, steepest)):
                heights = points[row, 2] + np.append(0, slope * straight + climb * radius * np.minimum(_TURN, math.pi))
                for turn in circle, circle.conjugate():
                    level = complex(*points[row, :2]) + way * np.append(0, turn)
                    path = np.column_stack([level.real, level.imag, heights])
                    if self._are_free(path[:-1], path[1:], self._pad).all():
                        return row, path[0] + (path[1] - path[0]) * run_in / straight
        return len(points), points[0]

    def _reason(self, places: Floats, is_unknown: Mask, is_obstructed: Mask, is_cramped: Mask, steepest: float) -> str:
        request = self._request
        is_outside = (np.clip(places, *request.given.bounds) != places).any(axis=1)
        blocked = places[is_obstructed & ~is_outside & ~is_unknown]
        for place in blocked[:: len(blocked) // 8 + 1].tolist():
            if rule := rule_at(request.base, request.rulebook.barriers, tuple(place)):
                return f"kept out by {rule}"
        if (is_unknown & ~is_outside).any():
            return "the map has no ground"
        near = self._radius + 2 * self._tolerance + _ROUNDED_OUT * request.given.voxel_size
        if len(blocked) and (request.given.clearance(blocked) <= near).any():
            height, voxel = (Argument(name, is_noun=True) for name in ("height", "voxel_size"))
            return f"too near the geometry, for which a greater {height} or a smaller {voxel} may help"
        if is_cramped.any():
            return "no room to turn, for which wider bounds or a tighter turn may help"
        if is_obstructed.any():
            return "at the edge of the map or of a rule"
        climb = f"a greater {Argument('max_climb_deg', is_noun=True)}, " if self._pace.turn_radius else ""
        return (
            f"the ground is steeper than the {math.degrees(math.atan(steepest)):.2g}° that a lane may be, for which "
            f"{climb}a wider {Argument('tolerance', is_noun=True)} or another {Argument('angle_deg', is_noun=True)} "
            "may help"
        )
