"""Promise 5: other ways to the same bytes."""

from functools import cached_property

import numpy as np
from support.worlds import outcome

import navkit as nk
from stress.edits import edited_volume

WAYS = "again", "sliced", "sliced", "rebuilt", "streamed", "threaded", "edited", "submitted"


class Repeater:
    def __init__(self, rng, world, folder):
        self.rng, self.world, self.folder = rng, world, folder

    def assert_repeats(self, way, request, route, budget):
        for other in self._replanned(way, request, budget):
            assert _bytes_of(other) == _bytes_of(route), f"{way}, {route!r} became {other!r}"

    def _replanned(self, way, request, budget):
        if way == "sliced":
            search = nk.Search(self.world.volume, **request)
            while (route := search.step(budget)) is None:
                pass
            return [route]
        if way == "threaded":
            options = {name: value for name, value in request.items() if name not in ("start", "goal")}
            starts, goals = [request["start"]] * 2, [request["goal"]]
            costs = nk.cost_matrix(self.world.volume, starts[:1], goals, **options)
            routes = nk.plan_many(self.world.volume, starts, goals, workers=2, **options)
            assert costs[0, 0] == (routes[0].cost if routes[0].ok else np.inf), f"the matrix has {costs}"
            return routes
        if way == "submitted":  # and then from the cache
            return [self.navigator.submit(**request).result(), self.navigator.plan(**request)]
        return [nk.plan(self.world.volume if way == "again" else getattr(self, f"_{way}"), **request)]

    @cached_property
    def _rebuilt(self):
        volume = self.world.build(self.world.sources, workers=3)
        assert volume.digest == self.world.volume.digest, "three workers build another volume"
        return volume

    @cached_property
    def navigator(self):
        return nk.Navigator(self.world.volume, workers=1)

    @cached_property
    def _edited(self):
        volume = edited_volume(self.rng, self.world)
        assert volume.digest == self.world.volume.digest, "edits lead to another volume"
        return volume

    @cached_property
    def _streamed(self):
        nk.save(self.world.volume, self.folder / "world.nav")
        return nk.load(self.folder / "world.nav", max_bytes=self.world.volume.nbytes // 2)


def _bytes_of(route):
    trajectory = route.trajectory
    states = trajectory.sample(np.linspace(0, trajectory.duration, 20)) if trajectory else ()
    return outcome(route), route.order, route.moves, route.domains, [column.tobytes() for column in states]
