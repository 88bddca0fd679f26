"""The heights of the waypoints that keep a plane on its `Line`s.

Its height lags the autopilot's demand by seconds, and that demand is a step wherever a leg is too short or too level
for a ramp. A linear programme finds the least changes of height that mend a flight, by a model of this. Legs are parted
where that is not enough.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from navkit._utils.polylines import level_distances_along
from navkit._utils.validate import Floats
from navkit.autopilots.autopilot import FlightModel
from navkit.missions.corners import Corner, line_tolerances
from navkit.missions.plane_slopes import Slopes

_LAGS = -np.log(1 - (np.arange(10) + 0.5) / 10)  # equal shares of a lag of one second
_SHORTEST = 1.2  # seconds of flight in a leg that is parted
_MOST_SHIFT = 1.2  # seconds of flight, in height
_AIM, _ENOUGH = 0.8, 0.93  # of the room in height
_CHANGE = 0.01  # the cost of a metre of change, where a leg's whole room costs 1
_CLEAR_OF_RAMP = 0.05  # metres from the least rise of a ramp, for rounding
_PARTINGS = 2


class Samples(NamedTuple):
    """Places of the flights that are abreast of a line."""

    along: Floats  # metres of the mission's legs, in plan view
    leg: NDArray[np.intp]  # the corner at its end
    aside: Floats
    low: Floats  # metres below the line
    tolerance: Floats
    speed: Floats  # over the ground


class HeightFitter(NamedTuple):
    model: FlightModel
    acceptance: Callable[[Sequence[Corner], int], float]
    slopes: Slopes

    @property
    def speed(self) -> float:
        return self.slopes.vehicle.airspeed

    def fit(self, corners: list[Corner], free: set[int], samples: Samples, room: Floats) -> None:
        """Moves the corners whose ids are `free`, and adds others, to bring each sample within its room."""
        wanted = self._response(corners, samples) @ _heights(corners) + samples.low
        for done in range(_PARTINGS + 1):
            columns = np.flatnonzero([id(corner) in free for corner in corners])
            response = self._response(corners, samples)
            low = wanted - response @ _heights(corners)
            rises = self._rises(corners, columns, response[:, columns], low, samples, room)
            excess = np.abs(low - response[:, columns] @ rises) / room
            if done == _PARTINGS or not (added := self._part(corners, samples, excess)):
                break
            free = free | added
        for k, rise in zip(columns.tolist(), rises.tolist(), strict=True):
            corners[k].shift[2] += rise

    def _rises(
        self,
        corners: list[Corner],
        columns: NDArray[np.intp],
        response: sparse.csc_array[np.float64],
        low: Floats,
        samples: Samples,
        room: Floats,
    ) -> Floats:
        """Solves for each corner's move up, its move down, and the share of its room that each leg takes."""
        from scipy.optimize import Bounds, LinearConstraint, milp  # it is slow to import

        legs = np.unique(np.searchsorted(runs_of(corners), samples.along), return_inverse=True)[1]
        rooms = sparse.csc_array((room, (np.arange(len(legs)), legs)))
        changes = sparse.csc_array(
            sparse.eye(len(corners) - 1, len(corners), 1) - sparse.eye(len(corners) - 1, len(corners))
        )[:, columns]
        moves, (least, most) = sparse.hstack([response, -response]), self._leeway(corners, samples)
        constraints = [
            LinearConstraint(sparse.hstack([moves, rooms]), lb=low),
            LinearConstraint(sparse.hstack([moves, -rooms]), ub=low),
            LinearConstraint(
                sparse.hstack([changes, -changes, sparse.csc_array((len(least), rooms.shape[1]))]), least, most
            ),
        ]
        shifts, counts = np.array([corners[k].shift[2] for k in columns]), (2 * len(columns), rooms.shape[1])
        reach = np.maximum(_MOST_SHIFT * self.speed + np.append(-shifts, shifts), 0)
        bounds = Bounds(np.repeat([0, _AIM], counts), np.append(reach, np.full(counts[1], math.inf)))
        solved = milp(np.repeat([_CHANGE, 1], counts), constraints=constraints, bounds=bounds).x
        if solved is None:
            return np.zeros(len(columns))
        rises: Floats = solved[: len(columns)] - solved[len(columns) : counts[0]]
        return rises

    def _leeway(self, corners: Sequence[Corner], samples: Samples) -> tuple[Floats, Floats]:
        """Returns how much each leg's rise may fall and grow, within rates and slopes, as the ramp or step it is."""
        values, runs, rises = self.model.values, runs_of(corners), np.diff(_heights(corners))
        order = np.argsort(samples.along)
        seconds = np.diff(runs) / np.interp(runs[1:], samples.along[order], samples.speed[order])
        least, most = self.slopes.between(corners)
        least, most = np.maximum(least, -values["sink"] * seconds), np.minimum(most, values["climb"] * seconds)
        if ramp := values["least_ramp"]:
            is_ramp, step, ramp = np.abs(rises) >= ramp, ramp - _CLEAR_OF_RAMP, ramp + _CLEAR_OF_RAMP
            least = np.maximum(least, np.where(is_ramp, np.where(rises > 0, ramp, -math.inf), -step))
            most = np.minimum(most, np.where(is_ramp, np.where(rises < 0, -ramp, math.inf), step))
        return np.minimum(least - rises, 0), np.maximum(most - rises, 0)

    def _part(self, corners: list[Corner], samples: Samples, excess: Floats) -> set[int]:
        """Parts each leg whose demand leads out of the room, near the worst place. Returns the new corners' ids."""
        runs, least, added = runs_of(corners), _SHORTEST * self.speed, set[int]()
        tolerances, are_ramps = line_tolerances(corners), self._are_ramps(corners)
        causes = samples.along - samples.speed * self.model.values["height_lag"] / 2
        worst = np.argsort(-excess)[: np.count_nonzero(excess > _ENOUGH)]
        legs, firsts = np.unique(np.searchsorted(runs, causes[worst]).clip(1, len(runs) - 1), return_index=True)
        for k, cause in zip(legs[::-1].tolist(), causes[worst[firsts]][::-1].tolist(), strict=True):
            (before, after), length, tolerance = corners[k - 1 : k + 1], runs[k] - runs[k - 1], tolerances[k]
            if not tolerance or length < 2 * least:
                continue
            if are_ramps[k - 1] or (rise := abs(after.base[2] - before.base[2])) < tolerance:
                near = min(self.speed * self.model.values["height_lag"], length / 2)
                shares = [min(max(cause - runs[k - 1], near, least), length - max(near, least)) / length]
            else:  # steps, each as high as the tolerance
                shares = np.linspace(0, 1, min(math.ceil(rise / tolerance), int(length / least)) + 1)[1:-1].tolist()
            way, change = after.base - before.base, after.shift - before.shift
            parts = [Corner(before.base + share * way, shift=before.shift + share * change) for share in shares]
            corners[k:k] = parts
            added |= set(map(id, parts))
        return added

    @property
    def _short(self) -> float:
        """How far before a waypoint its ramp ends."""
        values = self.model.values
        return abs(values["loiter_radius"]) if values["is_px4"] else 0

    def _are_ramps(self, corners: Sequence[Corner]) -> NDArray[np.bool_]:
        if self.model.values["is_px4"]:
            return np.diff(runs_of(corners)) > self._short
        return np.abs(np.diff(_heights(corners))) >= (self.model.values["least_ramp"] or math.inf)

    def _response(self, corners: Sequence[Corner], samples: Samples) -> sparse.csc_array[np.float64]:
        """Returns the share that each corner's height has in that of each sample."""
        values, runs, rises = self.model.values, runs_of(corners), np.diff(_heights(corners))
        if values["is_px4"]:
            early = np.full(len(corners), values["switch_share"] * values["damping"] * values["period"] * self.speed)
        else:
            early = np.array([self.acceptance(corners, k) for k in range(len(corners))])
        switches, speeds = np.maximum.accumulate(runs - early), np.repeat(samples.speed, len(_LAGS))
        along = (samples.along[:, None] - samples.speed[:, None] * values["height_lag"] * _LAGS).ravel()
        legs = np.searchsorted(switches, along).clip(1, len(runs) - 1) - 1
        # What is left of each leg's rise, on its ramp, or after a step that is taken at the greatest rate.
        on_ramp = (runs[legs + 1] - along - self._short) / np.maximum(np.diff(runs)[legs] - self._short, 1e-9)
        seconds = np.abs(rises) / np.where(rises > 0, values["climb"], values["sink"])
        on_step = 1 - (along - switches[legs]) / np.maximum(speeds * seconds[legs], 1e-9)
        left = np.maximum(on_ramp * self._are_ramps(corners)[legs], on_step).clip(0, 1)
        rows = np.tile(np.arange(len(along)) // len(_LAGS), 2)
        shares = np.append(left, 1 - left) / len(_LAGS), (rows, np.append(legs, legs + 1))
        return sparse.csc_array(shares, shape=(len(samples.along), len(corners)))


def runs_of(corners: Sequence[Corner]) -> Floats:
    """Returns the length of the legs up to each corner, in plan view."""
    return level_distances_along(np.array([corner.base for corner in corners]))


def _heights(corners: Sequence[Corner]) -> Floats:
    return np.array([corner.base[2] + corner.shift[2] for corner in corners])
