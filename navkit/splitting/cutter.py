"""Cuts a job by estimate, measures each sortie by its mission, and cuts again until all fit."""

from __future__ import annotations

import copy
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from navkit._utils.dates import Instant, after, seconds_between
from navkit._utils.messages import Argument
from navkit._utils.validate import Triple
from navkit.autopilots.autopilot import FlightModel
from navkit.autopilots.dji import USUAL_CEILING
from navkit.autopilots.mission import Mission
from navkit.checking.failsafe import checked_failsafe, return_setting
from navkit.errors import InputError, NavkitWarning, TooLongError
from navkit.geometry import Camera, LatLon, Waypoint
from navkit.missions.assemble import mission_of, model_for
from navkit.missions.options import ExportOptions
from navkit.planning import Route
from navkit.planning.api import plan
from navkit.planning.arguments import Place
from navkit.planning.failure import as_text
from navkit.planning.route import with_any_battery
from navkit.rules.velocity_field import last_time
from navkit.splitting.estimates import Estimates, Span
from navkit.splitting.job import Job
from navkit.splitting.result import Sortie, Sorties, as_minutes, settings_in_words
from navkit.surveying.aiming import carried_over
from navkit.surveying.photos import photos_of
from navkit.volume import Volume

_ANYWHERE = LatLon(45, 10, 0)  # a local world's origin, until `export` gives the true one
_ANY_CAMERA = Camera(fov_deg=70, pixels=(4000, 3000))
_OVER_HOME = 30, 60  # metres
_ROUNDS = 40
_LIMITS = 1, 1, 0.995, 0.99, 0.98, 0.96, 0.92, 0.84, 0.7, 0.5  # on estimated loads, after so many cuts have not fitted
_ENOUGH = 3  # better cuts that have not fitted, after which one that has will do
_HOPELESS = 1.2  # the load of a route whose mission is not worth fitting


class _Trial(NamedTuple):
    """A sortie that was measured. Its loads are shares of the limits, or 0 if it did not come to those."""

    route: Route
    sortie: Sortie | None = None  # if it fits
    battery: float = 0
    items: float = 0
    refusal: str = ""
    extra_stops: int = 0  # between home and the work, each way


class Schedule(NamedTuple):
    """When sorties leave, in a flow that has times."""

    first: Instant | None
    turnaround: float

    def following(self, trial: _Trial) -> Instant | None:
        """Returns the departure after a sortie: a whole number of minutes after its own."""
        if (depart := trial.route.depart) is None:
            return None
        trajectory = with_any_battery(trial.route).trajectory
        seconds = trial.sortie.time if trial.sortie else trajectory.duration if trajectory else 0
        return after(depart, 60 * math.ceil((seconds + self.turnaround) / 60))


class Cutter:
    """One job with its homes, to be cut for any autopilot."""

    def __init__(
        self,
        volume: Volume,
        route: Route,
        homes: Sequence[Place],
        bases: Sequence[Triple],
        job: Job,
        camera: Camera | None,
        schedule: Schedule,
    ) -> None:
        self._volume, self._route, self._homes, self._bases = volume, route, homes, bases
        self._job, self._camera, self._schedule = job, camera or _ANY_CAMERA, schedule

    def cut(self, options: ExportOptions, earlier: Sequence[Span] = ()) -> Sorties:
        """Finds the sorties. Earlier ones are kept if they all fit."""
        measured: dict[tuple[Span, Instant | None], _Trial] = {}

        def in_turn(spans: Iterable[Span]) -> Iterator[tuple[Span, _Trial]]:
            depart = self._schedule.first
            for span in spans:
                if (span, depart) not in measured:
                    measured[span, depart] = self._trial(span, options, depart)
                yield span, (trial := measured[span, depart])
                depart = self._schedule.following(trial)

        trials = dict(in_turn(earlier))
        if earlier and all(trial.sortie for trial in trials.values()):
            return self._result(trials, options)
        estimates = Estimates(self._job, self._route, self._bases, options.max_items)
        for span, trial in trials.items():
            if not self._learn(estimates, span, trial):
                return self._failed(self._fault(span, trial, options, estimates), options)
        best: dict[Span, _Trial] = {}
        misses, fault = 0, "No cut was found whose sorties all fit."

        def rank(spans: Sequence[Span]) -> tuple[int, float]:
            return len(spans), sum(estimates.penalties[span.first] for span in spans)

        for _ in range(_ROUNDS):
            loads = dict(estimates.best(_LIMITS[min(misses, len(_LIMITS) - 1)]))
            if best and (rank(list(loads)) >= rank(list(best)) or misses >= _ENOUGH):
                break
            is_timed = self._schedule.first is not None  # each then leaves after the last; else the heaviest is first
            for span, trial in in_turn(loads if is_timed else sorted(loads, key=loads.__getitem__, reverse=True)):
                trials[span] = trial
                if not self._learn(estimates, span, trial):
                    if best:
                        return self._result(best, options)
                    return self._failed(self._fault(span, trial, options, estimates), options)
                if not trial.sortie and (loads[span] > 1 or trial.refusal):  # the rest may not be worth measuring
                    fault = self._fault(span, trial, options, estimates) if trial.refusal else fault
                    break
            else:
                is_fit = all(trials[span].sortie for span in loads)
                best, misses = ({span: trials[span] for span in loads}, 0) if is_fit else (best, misses + 1)
        return self._result(best, options) if best else self._failed(fault, options)

    def _learn(self, estimates: Estimates, span: Span, trial: _Trial) -> bool:
        """Corrects the estimates. Returns whether the job can still be done."""
        if trial.refusal:
            return estimates.avoid_cuts_of(span) or estimates.rule_out(span, with_parts=True)
        route = with_any_battery(trial.route)
        assert route.trajectory is not None
        arrivals, has_run_in = route.trajectory.arrivals, self._job.cuts[span.first].run_in is not None
        work = arrivals[1 + has_run_in + trial.extra_stops], arrivals[-2 - trial.extra_stops]
        estimates.correct(span, route, work, trial.battery, trial.items)
        return bool(trial.sortie) or estimates.rule_out(span, with_parts=False)

    def _trial(self, span: Span, options: ExportOptions, depart: Instant | None) -> _Trial:
        """Measures a sortie. If a multirotor's direct way is refused, as low over a slope, it climbs over home."""
        flow = self._route.flow
        if flow and flow.depart is not None and seconds_between(flow.depart, depart) > last_time(flow):
            return _Trial(self._route, refusal=f"It would leave after the end of {flow!r}: give a longer flow.")
        trial, vehicle = self._measured(span, options, depart, []), self._route.vehicle
        if trial.refusal and vehicle and vehicle.airframe(self._route.domain) == "copter":
            x, y, z = self._bases[span.home]
            for height in _OVER_HOME:
                if not (higher := self._measured(span, options, depart, [Waypoint((x, y, z + height))])).refusal:
                    return higher._replace(extra_stops=1)
        return trial

    def _measured(
        self, span: Span, options: ExportOptions, depart: Instant | None, over_home: list[Waypoint]
    ) -> _Trial:
        """Plans a sortie as the job was planned, and fits and proves its mission."""
        whole, job = self._route, self._job
        vehicle, basis, trajectory = whole.vehicle, whole.internal.basis, whole.trajectory
        assert vehicle is not None
        assert basis is not None
        assert trajectory is not None
        route = plan(
            self._volume,
            self._homes[span.home],
            None,
            vehicle,
            via=[*over_home, *job.via(job.cuts[span.first], job.cuts[span.last]), *over_home],
            return_to_start=True,
            radius=whole.radius,
            spare=basis.spare,
            rules=basis.rules,
            depart=depart,
            domain=whole.domain,
            heading_deg=trajectory.facing.heading,
            look_at=trajectory.facing.look_at,
        )
        spans = job.spans(job.cuts[span.first], job.cuts[span.last])
        route = carried_over(trajectory, spans, route, 1 + len(over_home))
        usable = 1 - vehicle.reserve
        planned = (route.battery or 0) / usable
        if planned > _HOPELESS:
            return _Trial(route, battery=planned)
        if not (route.ok or route.internal.overlong):
            return _Trial(route, refusal=route.message)
        model = model_for(route, options)
        returns = checked_failsafe(options.failsafe, model) == "return"
        is_stated = options.return_height is not None or "return_height" in model.given
        try:
            mission = _mission(with_any_battery(route), options, may_raise=not is_stated)
        except TooLongError as error:
            return _Trial(
                route, None, max(planned, (error.battery or 0) / usable), (error.items or 0) / options.max_items
            )
        except InputError as error:
            return _Trial(route, refusal=_sentence(error, route, options)) if route.ok else _Trial(route, None, planned)
        loads = max(planned, (mission.battery_needed or 0) / usable), mission.size / options.max_items
        if not route.ok:
            return _Trial(route, None, *loads)
        height = (mission.return_height or model.values["return_height"]) if returns else None
        setting = "" if height is None or is_stated else _setting(model, height, options)
        photos, home = len(photos_of(route, self._camera)), self._bases[span.home]
        sortie = Sortie(route, mission.duration or 0, mission.battery, photos, mission.size, height, home, setting)
        return _Trial(route, sortie, *loads)

    def _fault(self, span: Span, trial: _Trial, options: ExportOptions, estimates: Estimates) -> str:
        """Says why a span cannot be flown."""
        job, home = self._job, as_text(np.round(self._bases[span.home], 2))
        station = job.cuts[span.last].end
        place = as_text(job.places_at(np.array([station]))[0].round(2))
        name = f"{job.names[math.ceil(station)]}, at {place}"
        name = f"the {name}" if station % 1 == 0 else f"the line before {name}"
        if trial.refusal:
            return f"The sortie from the home at {home} as far as {name}, cannot be flown. {trial.refusal}"
        if trial.items > 1:
            limit, count = Argument("max_items", is_noun=True), round(trial.items * options.max_items)
            return f"A sortie to {name}, alone needs {count} items, and {limit} is {options.max_items}: raise it."
        assert self._route.vehicle is not None
        usable = 1 - self._route.vehicle.reserve
        ends = ((job.cuts[cut - 1].resume, job.cuts[cut].end) for cut in {span.last, *estimates.out_of_reach()})
        count = len({stop for first, last in ends for stop in range(math.ceil(first), math.floor(last) + 1)})
        more = f" By estimate, {count} of the job's {len(job.stops)} points are out of reach." * (count > 1)
        return (
            f"No battery reaches {name}: from the home at {home}, a sortie for that alone needs "
            f"{trial.battery * usable:.1%} of one, and {usable:.0%} may be used. Add a "
            f"{Argument('home', is_noun=True)} nearer to it, or leave it out.{more}"
        )

    def _failed(self, message: str, options: ExportOptions) -> Sorties:
        return Sorties(False, message, (), Recut(self, options, ()))

    def _result(self, trials: dict[Span, _Trial], options: ExportOptions) -> Sorties:
        table = tuple(trial.sortie for trial in trials.values() if trial.sortie)
        count = "1 sortie takes" if len(table) == 1 else f"{len(table)} sorties take"
        message = f"{count} {as_minutes(sum(each.time for each in table))} as {options.autopilot.title} flies"
        if most := max(each.battery or 0 for each in table):
            message += f", and at most {most:.0%} of a battery"
        sentences = [f"{message}."]
        if within := sum(bool(self._job.cuts[span.first].penalty) for span in trials):
            sentences.append(f"{within} of them {'resumes' if within == 1 else 'resume'} within a line.")
        sentences += filter(None, [settings_in_words(table)])
        return Sorties(True, " ".join(sentences), table, Recut(self, options, tuple(trials)))


class Recut(NamedTuple):
    """How some sorties were cut, so that `export` can fit them to its own options."""

    cutter: Cutter
    options: ExportOptions
    spans: tuple[Span, ...]

    def completed(self, options: ExportOptions) -> ExportOptions:
        """Adds what was stated to `sorties` about the same autopilot, and is not stated again."""
        own = copy.copy(options)
        if own.autopilot == (was := self.options).autopilot:
            own.failsafe, own.parameters = own.failsafe or was.failsafe, own.parameters or was.parameters
            if own.return_height is None and not own.may_raise_return:
                own.return_height, own.may_raise_return = was.return_height, was.may_raise_return
        own.origin = own.origin or was.origin
        return own

    def cut(self, options: ExportOptions) -> Sorties | None:
        """Returns `None` if the options differ in nothing that a mission depends on."""
        own, was = self.completed(options), self.options
        idle = {name: getattr(was, name) for name in ("name", "named", "step", "may_raise_return")}
        is_same = own.home is None and vars(own) | idle == vars(was)
        return None if is_same else self.cutter.cut(own, self.spans)


def _mission(route: Route, options: ExportOptions, may_raise: bool) -> Mission:
    own = copy.copy(options)
    own.may_raise_return = may_raise
    if route.crs is None and own.origin is None:
        own.origin, own.is_placed = _ANYWHERE, False
    with warnings.catch_warnings(action="ignore", category=NavkitWarning):  # `export` gives those of the sorties kept
        return mission_of(route, own, with_fences=False)


def _setting(model: FlightModel, height: float, options: ExportOptions) -> str:
    """Names what the user must set for a return at that height, if the stock settings and the file will not do."""
    is_held = options.aircraft and options.aircraft.app.holds_return_height
    settings = [] if is_held or height == model.values["return_height"] else [return_setting(model, height)]
    if options.aircraft and height > USUAL_CEILING:
        settings.append(f"the app's maximum altitude to {height:.0f} m or more")
    return " and ".join(settings)


def _sentence(error: InputError, route: Route, options: ExportOptions) -> str:
    text = str(error).rstrip(".")
    is_anywhere = route.crs is None and options.origin is None
    note = f" Without {Argument('origin', is_noun=True)}, any latitude and longitude here are arbitrary." * is_anywhere
    return f"{text[0].upper()}{text[1:]}.{note}"
