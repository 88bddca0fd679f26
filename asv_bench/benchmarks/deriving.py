"""Requests whose margin and rules are derived as the search goes: the first one, and one after an edit."""

from __future__ import annotations

import math
from typing import ClassVar

import numpy as np

import navkit as nk

from .common import SMALL, build, median_ratio, plan_all, scene, seconds, unit

LARGE = "city1620"  # ten times the area
# Ends that are 230 m apart. Those in the streets lack room for the default margin, and those at 120 m keep it.
FLIGHTS = {
    "in the streets": ((25.6, 25.6, 15), (204.8, 153.6, 25), 60),
    "with the margin": ((25.6, 25.6, 120), (204.8, 153.6, 120), 125),
}


def fly(volume: nk.Volume, flight: str, rules: list[nk.HeightBand | nk.NoFly]) -> float:
    start, goal = FLIGHTS[flight][0], (102.4, 102.4, FLIGHTS[flight][1][2]) if SMALL else FLIGHTS[flight][1]
    routes: list[nk.Route] = []
    spent = seconds(lambda: routes.append(nk.plan(volume, start, goal, nk.Hover(), rules=rules)))
    assert routes[0].ok
    assert SMALL or flight == "in the streets" or routes[0].spare >= 5.5
    return spent


def rules_for(flight: str) -> list[nk.HeightBand | nk.NoFly]:
    """A band, and a fence on the straight line."""
    return [nk.HeightBand(5, FLIGHTS[flight][2]), nk.NoFly(nk.Cylinder((115, 70), 15, -math.inf, math.inf))]


def first_query(name: str, flight: str) -> float:
    return fly(build(name), flight, rules_for(flight))


class FirstQuery:
    """With a default `Hover`, a hard band and a fence."""

    params: ClassVar = list(FLIGHTS)
    param_names: ClassVar = ["flight"]
    timeout = 300

    def setup(self, flight: str) -> None:
        first_query("city", flight)

    @unit("times a build")
    def track_time(self, flight: str) -> float:
        return median_ratio(lambda: first_query("city", flight), lambda: seconds(lambda: build("city")))

    @unit("times that in city()")
    def track_ten_times_the_area(self, flight: str) -> float:
        return median_ratio(lambda: first_query(LARGE, flight), lambda: first_query("city", flight))

    @unit("MB")
    def track_memory_at_ten_times_the_area(self, flight: str) -> float:
        volume = build(LARGE)
        fly(volume, flight, rules_for(flight))
        return volume.internal.tiles.nbytes / 1e6

    @unit("times a repeated query")
    def track_after_a_far_edit(self, flight: str) -> float:
        rules, corner = rules_for(flight), scene(LARGE).bounds[1] * (1, 1, 0) - (20, 20, 0)
        with nk.Navigator(build(LARGE)) as navigator:
            fly(navigator.volume, flight, rules)

            def after_an_edit() -> float:
                navigator.add_obstacle(nk.Box(corner, corner + 5))
                navigator.update()
                return fly(navigator.volume, flight, rules)

            return median_ratio(after_an_edit, lambda: fly(navigator.volume, flight, rules))


class FencedIn:
    """A goal inside a ring of 100 fences, under a band. The failure names the fences that close the ring."""

    def setup(self) -> None:
        self.queries = scene("city").queries
        goal, angles = self.queries[0, 1], np.linspace(0, math.tau, 100, endpoint=False)
        centres = goal[:2] + 20 * np.column_stack([np.cos(angles), np.sin(angles)])
        self.rules = [nk.HeightBand(3, 60), *(nk.NoFly(nk.Cylinder(each, 1, -math.inf, math.inf)) for each in centres)]
        self.volume = build("city")
        self.refuse(self.volume)

    def refuse(self, volume: nk.Volume) -> float:
        routes: list[nk.Route] = []
        spent = seconds(lambda: routes.append(nk.plan(volume, *self.queries[0], rules=self.rules)))
        assert routes[0].status is nk.Status.UNREACHABLE
        return spent

    def plain(self) -> float:
        return seconds(lambda: plan_all(self.volume, self.queries)) / len(self.queries)

    @unit("times a city() query")
    def track_repeated(self) -> float:
        return median_ratio(lambda: self.refuse(self.volume), self.plain)

    @unit("times a city() query")
    def track_first(self) -> float:
        return median_ratio(lambda: self.refuse(build("city")), self.plain)
