"""Planning under rules in `city()`, and many routes at once."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

import navkit as nk

from .common import SMALL, build, median_ratio, plan_all, scene, seconds, unit


def zones(least_cost: float, name: str = "city") -> list[nk.Zone]:
    """A hundred boxes and cylinders, 16 to 50 m wide and 30 to 128 m tall, over a third of `city()`."""
    rng, side = np.random.default_rng(0), scene(name).bounds[1, 0]
    made = []
    for index in range(100):
        centre, radius, top = rng.uniform(0, side, 2), rng.uniform(8, 25), rng.uniform(30, 128)
        box = nk.Box((*(centre - radius), 0), (*(centre + radius), top))
        made.append(nk.Zone(nk.Cylinder(centre, radius, 0, top) if index % 2 else box, rng.uniform(least_cost, 5)))
    return made


def field() -> nk.CostField:
    """Smooth hills of cost from 1 to 3, in cells of 32 m."""
    x, y, _ = np.mgrid[:17, :17, :1]
    return nk.CostField(2 + np.sin(x / 3) * np.cos(y / 4), size=(32, 32, 128))


RULES = {
    "zones and a band": lambda: [*zones(1.5), nk.HeightBand(3, 60)],
    "some cheap zones too": lambda: [*zones(0.5), nk.HeightBand(3, 60)],
    "a band": lambda: [nk.HeightBand(3, 60)],
    "a soft band": lambda: [nk.HeightBand(10, 30, penalty=2)],
    "a preferred clearance": lambda: [nk.PreferClearance(3)],
    "a cost field": lambda: [field()],
}


class Rules:
    params: ClassVar = list(RULES)
    param_names: ClassVar = ["rules"]

    def setup(self, name: str) -> None:
        self.volume, self.queries, self.rules = build("city"), scene("city").queries, RULES[name]()
        plan_all(self.volume, self.queries, rules=self.rules)

    def plan_plain(self) -> float:
        return seconds(lambda: plan_all(self.volume, self.queries))

    @unit("times a plain query")
    def track_time(self, name: str) -> float:
        """Once its tiles are derived."""
        return median_ratio(
            lambda: seconds(lambda: plan_all(self.volume, self.queries, rules=self.rules)), self.plan_plain
        )

    @unit("% dearer")
    def track_cost_against_direct(self, name: str) -> float:
        queries = self.queries[:10]
        own, direct = (plan_all(self.volume, queries, rules=self.rules, method=method) for method in ("auto", "direct"))
        return 100 * float(np.mean([a.cost / b.cost for a, b in zip(own, direct, strict=True)]) - 1)


class Many:
    params: ClassVar = ["city", "maze"]
    param_names: ClassVar = ["scene"]

    def setup(self, name: str) -> None:
        self.volume = build(name)
        self.queries = np.tile(scene(name).queries, (1 if SMALL else {"city": 20, "maze": 3}[name], 1, 1))

    def plan(self, workers: int) -> float:
        return seconds(lambda: nk.plan_many(self.volume, self.queries[:, 0], self.queries[:, 1], workers=workers))

    @unit("times faster")
    def track_second_core(self, name: str) -> float:
        return median_ratio(lambda: self.plan(1), lambda: self.plan(2))
