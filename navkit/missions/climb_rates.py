"""Keeps a mission to a vehicle's rates of climb and descent where no item sets them, as on PX4 and ArduSub.

These autopilots fly a leg straight, so its level speed also sets its vertical one. A leg that is too steep for that is
bent from side to side. Where it has no room to bend, it is cut by stops into steps too short to gather speed in.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.autopilots.copter import CopterModel
from navkit.autopilots.mission import Command, SpeedKind
from navkit.checking.findings import Finding
from navkit.checking.flown import FlownMission
from navkit.missions.corners import STOP_SECONDS, CornerFitter, DraftItem, speed_item
from navkit.motion.vehicle import Limits

_BENDS = 3.0, 1.5, 0.75  # metres aside, to be tried in turn
_SIDES = np.array([1, 1j, -1, -1j, *np.exp(1j * np.pi * np.array([0.25, 0.75, 1.25, 1.75]))])  # from a leg's left
_LEAST_STEP = 0.3  # metres
_EXCESS = 1.05  # times a limit, since places are rounded and corners are cut
_WINDOW = 1.0  # seconds over which a flight's rate is measured


def rates_of(limits: Limits) -> dict[str, float]:
    """Returns a vehicle's greatest vertical speeds, by the names that a model has for them."""
    return {
        "climb": min(limits.climb or math.inf, limits.speed),
        "descent": min(limits.descent or math.inf, limits.speed),
    }


def excess_rates(model: CopterModel, limits: Limits) -> dict[str, float]:
    """Returns those of the vehicle's rates that the autopilot's parameters exceed, and that no item sets."""
    if model.takes_climb_rates:
        return {}
    return {
        key: rate for key, rate in rates_of(limits).items() if model.parameters[key].names and rate < model.values[key]
    }


def rate_remedy(model: CopterModel, rates: dict[str, float]) -> str:
    """Names the parameters that spare a mission its bends and steps. The oldest name of each is the model's."""
    units = {key: list(model.parameters[key].names.items())[-1] for key in rates}
    values = {name: math.floor(100 * rates[key] + 1e-6) / 100 / unit for key, (name, unit) in units.items()}
    settings = " and ".join(f"{name} to {value:g}" for name, value in values.items())
    return f"set {settings}, on the vehicle and in {Argument('parameters', is_noun=True)}"


class RateLimiter(NamedTuple):
    """Slows, bends or cuts the legs of a draft that would be flown too fast up or down."""

    fitter: CornerFitter
    model: CopterModel
    rates: dict[str, float]  # from `excess_rates`

    def limited(self, drafts: Sequence[DraftItem], widths: Sequence[float]) -> list[DraftItem]:
        """Returns the drafts with speeds and waypoints added. The leg to each corner may bend by its width."""
        result, last, asked, written = list[DraftItem](), None, self.model.values["speed"], None
        for draft in drafts:
            if draft.item.command == Command.SPEED and draft.item.params[0] == SpeedKind.GROUND:
                asked = draft.item.params[1]
                continue
            if draft.item.command == Command.WAYPOINT and last is not None:
                start, end = result[last].point, draft.point
                assert start is not None
                assert end is not None
                most, places = self._leg(start, end, widths[draft.corner])
                turn = [result.pop()] if result[-1].item.command == Command.YAW else []  # what follows it would wait
                if (speed := min(asked, most)) != written:
                    result.append(speed_item(SpeedKind.GROUND, written := speed))
                if places is not None:
                    result[last], draft = self._stopped(result[last]), self._stopped(draft)
                    between = draft.with_params(STOP_SECONDS, *draft.item.params[1:])
                    result += [each for place in places for each in (*turn, between._replace(point=place))]
                result += turn
            last = len(result) if draft.item.command == Command.WAYPOINT else last
            result.append(draft)
        return result

    def _stopped(self, waypoint: DraftItem) -> DraftItem:
        hold, _, *rest = waypoint.item.params
        return waypoint.with_params(max(hold, STOP_SECONDS), self.model.least_acceptance, *rest)

    def _leg(self, start: Floats, end: Floats, width: float) -> tuple[float, Floats | None]:
        """Returns a leg's greatest level speed. If it needs stops at its ends, also the places of any between."""
        run, rise = math.dist(start[:2], end[:2]), abs(end[2] - start[2])
        rate, slowest = self.rates.get("climb" if end[2] > start[2] else "descent"), self.model.least_pacing_speed
        if rate is None or rise < _LEAST_STEP / 2:
            return math.inf, None
        if (speed := math.floor(100 * rate * run / rise + 1e-6) / 100) >= slowest:
            return speed, None
        step = rate**2 / self.model.values["vertical_accel"]  # in which it just reaches that rate, from rest to rest
        count = math.ceil(rise / step)
        for bent in self._bends(start, end, rise * slowest / rate, width):
            if len(bent) > count:
                break
            if self._has_room(bent):
                return slowest, bent[1:-1]
        if count > 1 and step < _LEAST_STEP:
            return slowest, None  # `rate_finding` refuses it
        return math.inf, np.linspace(start, end, count + 1)[1:-1]

    def _bends(self, start: Floats, end: Floats, needed: float, width: float) -> Iterator[Floats]:
        """Yields zigzags whose every part has its share of the `needed` level metres, those of few parts first."""
        level = complex(*(end - start)[:2])
        left = 1j * level / abs(level) if level else 1
        across, along = abs(level) * np.abs(_SIDES.real), abs(level) * np.abs(_SIDES.imag)
        totals = along + np.sqrt(np.maximum((_EXCESS * needed) ** 2 - across**2, 0))
        for most in dict.fromkeys(min(bend, width) for bend in _BENDS) if width else ():
            counts = 2 * np.ceil(totals / most / 2).astype(int)
            for k in np.argsort(counts, kind="stable") if counts.min() * _LEAST_STEP < math.dist(start, end) else ():
                places, aside = np.linspace(start, end, counts[k] + 1), left * _SIDES[k] * totals[k] / counts[k]
                places[1::2] += aside.real, aside.imag, 0
                yield places

    def _has_room(self, places: Floats) -> bool:
        site, obstacles = self.fitter.site, self.fitter.obstacles
        radius = site.radius + self.fitter.position_error + self.model.error_at(3) + self.model.least_acceptance
        bodies = [body.bounds for body in site.volume.water] if self.model.vehicle == "sub" else []
        return (
            all(map(site.is_on_map, places))
            and (not bodies or any((np.clip(places, *bounds) == places)[:, :2].all() for bounds in bodies))
            and not obstacles.first_touch(np.column_stack([places, np.full(len(places), radius)]))
            and not (obstacles.limits and obstacles.first_beyond_limits(np.pad(places, ((0, 0), (0, 1))), 0))
        )


def rate_finding(flown: FlownMission, limits: Limits) -> Finding | None:
    """Finds where a flight from its first waypoint to its last climbs or descends faster than the vehicle may."""
    model, flight = flown.model, flown.flight
    assert isinstance(model, CopterModel)
    legs = [step.item for step in flown.steps if step.command == Command.WAYPOINT]
    rows = np.flatnonzero((legs[0] < flight.items) & (flight.items <= legs[-1]))
    if not len(rows):
        return None
    times, heights = flight.times[rows], flight.positions[rows, 2]
    rises = (np.interp(times + _WINDOW, times, heights) - heights) / _WINDOW
    for (key, rate), speeds in zip(rates_of(limits).items(), (rises, -rises), strict=True):
        if speeds.max() > _EXCESS * rate:
            row = int(rows[speeds.argmax()])
            text = f"The {flown.name_at(row)} has a {key} of {speeds.max():.2g} m/s, over the vehicle's {rate:.3g} m/s"
            remedy = rate_remedy(model, {key: rate}) if model.parameters[key].names else "give it a gentler slope"
            return Finding(row, text, f"No item can slow so steep a leg: {remedy}.")
    return None
