"""Simulating and proving a mission of about 5 km, against planning its route."""

from __future__ import annotations

import math
import tempfile
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

import navkit as nk

from .common import SMALL, build, median_ratio, scene, seconds, skip_unless, unit
from .wings import DAVOS, VOXEL, terrain

ORIGIN = nk.LatLon(47.3977, 8.5456, 488)
LENGTH = 5000


def round_of_the_city(volume: nk.Volume) -> list[np.ndarray]:
    """Of its queries' places that have the room, and open sky for a return."""
    places = [own for own in scene("city").queries.reshape(-1, 3) if volume.clearance(own) > 8]
    if SMALL:
        return places[:2]
    routes = (nk.plan(volume, places[0], None, nk.Hover(), via=places[1:count]) for count in range(2, len(places)))
    return next(list(np.array(route.places)) for route in routes if route.length >= LENGTH)


class FiveKilometres:
    params: ClassVar = [["copter in the city", "copter", "plane"], ["continue", "return"]]
    param_names: ClassVar = ["vehicle", "failsafe"]

    def setup(self, vehicle: str, failsafe: str) -> None:
        self.folder = tempfile.TemporaryDirectory()  # first, since `teardown` also follows a skip
        self.options: dict[str, Any] = {"failsafe": failsafe}
        if "city" not in vehicle:
            skip_unless(DAVOS.exists(), "the Davos terrain is absent")
            self.volume = nk.build(terrain(), voxel_size=VOXEL)
            self.vehicle = nk.FixedWing() if vehicle == "plane" else nk.Hover()
            ends = self.volume.bounds[0, :2] + np.array([(4700, 4000), (900, 900)])
            self.places = [self.volume.to_world(nk.AboveGround(end, 100)) for end in ends]
            if (vehicle, failsafe) == ("plane", "return"):  # from near a slope, it cannot turn and climb
                self.places = [(*end, 2900) for end in ends]
            self.options |= {"return_height": 1500}
        else:
            self.volume, self.vehicle = build("city"), nk.Hover()
            self.places = round_of_the_city(self.volume)
            self.options |= {"origin": ORIGIN, "return_height": 135}
        self.route = self.plan()
        assert SMALL or math.isclose(self.route.length, LENGTH, rel_tol=0.2)
        self.mission = self.export()

    def teardown(self, vehicle: str, failsafe: str) -> None:
        self.folder.cleanup()

    def plan(self) -> nk.Route:
        return nk.plan(self.volume, self.places[0], self.places[-1], self.vehicle, via=self.places[1:-1])

    def export(self) -> nk.Mission:
        return nk.export(self.route, Path(self.folder.name, "route.plan"), **self.options)

    def check(self) -> None:
        assert nk.check(self.volume, self.mission, **self.options)

    def time_check(self, vehicle: str, failsafe: str) -> None:
        self.check()

    @unit("times planning")
    def track_simulating_and_proving(self, vehicle: str, failsafe: str) -> float:
        return median_ratio(lambda: seconds(self.check), lambda: seconds(self.plan))

    @unit("times planning")
    def track_exporting(self, vehicle: str, failsafe: str) -> float:
        return median_ratio(lambda: seconds(self.export), lambda: seconds(self.plan))
