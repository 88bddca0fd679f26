"""All the plans and checks of one world. They depend on the seed and its number alone."""

import tempfile
import time
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import navkit as nk
from stress.batches import random_batches
from stress.completeness import Flood
from stress.edits import judge_validity
from stress.missions import has_mission, judge_mission
from stress.queries import QUERIES, judge_volume
from stress.repeats import WAYS, Repeater
from stress.routes import judge
from stress.scenery import pick
from stress.tally import Tally
from stress.world import World

PLANS_A_WORLD = 250
_SHARES = 0.2, 0.1, 0.04, 0.06  # of the plans that are exported, repeated, given an obstacle, or lead to a query
_EXPECTED_REFUSALS = ("in common",)  # random rules may contradict each other
_OPTIONS = "via", "snap", "order", "return_to_start", "heuristic_scale"


def run_world(seed, number, plans=PLANS_A_WORLD):
    began, rng = time.process_time(), np.random.default_rng([seed, number])
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="error"):
        warnings.simplefilter("ignore", nk.NavkitWarning)
        run = Run(rng, number, World(rng), Path(folder))
        with run.recording("its volume"):
            judge_volume(run.world)
        for batch, requests in list(random_batches(rng, run.world, plans)):
            run.batch(batch, requests)
        del run.repeater  # it has a file open
    run.tally.seconds, run.tally.worlds = time.process_time() - began, 1
    return run.tally


class Run:
    def __init__(self, rng, number, world, folder):
        self.rng, self.number, self.world, self.folder = rng, number, world, folder
        self.tally, self.repeater, self.planned = Tally(), Repeater(rng, world, folder), 0

    def batch(self, batch, requests):
        rng = self.rng
        flood, way, autopilot = Flood(batch), pick(rng, *WAYS), pick(rng, "ardupilot", "px4")
        for request in requests:
            exports, repeats, edits, asks = rng.random(4) < _SHARES
            budget = pick(rng, 1, 7, 100)
            with self._counting(batch, request) as columns:
                if (route := self._plan(batch, request)) is None:
                    continue
                columns += ["successes"] * route.ok
                columns += judge(batch, request, route)
                if flood.promises(request):
                    assert route.ok, f"there is a way, and the answer is {route!r}"
                    columns.append("completeness")
                if exports and has_mission(batch, route) and judge_mission(batch, route, self.folder, autopilot):
                    columns.append("missions")
                if route.ok and route.domain == "air" and any(not contact.link for contact in route.contacts):
                    answer = nk.check(self.world.volume, route, rules=self.world.as_given(request).get("rules", ()))
                    assert answer, f"check refuses a route with a take-off or a landing: {answer.message}"
                    self.tally.features["checked columns"] += 1
                if repeats:
                    self.repeater.assert_repeats(way, self.world.as_given(request), route, budget)
                    columns.append("repeats")
                if edits and route.ok and (held := judge_validity(rng, batch, request, self.repeater.navigator)):
                    self.tally.features["is_valid"] += 1
                    if has_mission(*held):
                        judge_mission(*held, self.folder, autopilot)
                if asks and batch.row.startswith(("none", "Hover")):
                    self.tally.features.update(pick(rng, *QUERIES)(rng, batch, request, flood))

    def _plan(self, batch, request):
        try:
            route = nk.plan(self.world.volume, **self.world.as_given(request))
        except nk.InputError as error:
            if not any(words in str(error) for words in _EXPECTED_REFUSALS):
                raise
            self.tally.statuses["InputError"] += 1
            return None
        self.tally.statuses[route.status.name] += 1
        if route.ok:
            self.tally.features.update(_features(batch, request, route))
        return route

    def recording(self, subject, request=""):
        return self.tally.recording(f"World {self.number}, {subject}", self.world, request)

    @contextmanager
    def _counting(self, batch, request):
        columns, before = ["plans"], len(self.tally.failures)
        with self.recording(f"plan {self.planned} ({batch.row})", request):
            yield columns
        columns += ["failures"] * (len(self.tally.failures) - before)
        self.planned += 1
        self.tally.counts.update((batch.row, column) for column in columns)


def _features(batch, request, route):
    return {
        *(type(rule).__name__ for rule in batch.ruleset.rules),
        *(f"{type(source).__name__} source" for source in batch.world.sources),
        *(f"fill {source.fill}" for source in batch.world.sources if getattr(source, "fill", None)),
        *["LatLon"] * any(isinstance(place, nk.LatLon) for place in batch.world.as_given(request).values()),
        *(f"{contact.kind.value} leg" for contact in route.contacts),
        *(name for name in _OPTIONS if name in request),
        *["spare"] * bool(batch.spare),
        *["loiter"] * bool(route.trajectory and route.trajectory.loiters),
        *["a corner"] * (len(route.points) > 2 + len(request.get("via", ()))),
        f"method {request['method']}",
        f"chunks of {batch.world.chunk}",
    }
