"""A route of 10 km through a tide that varies from place to place, and the choice of when to set off."""

from __future__ import annotations

import numpy as np

import navkit as nk

from .common import median_ratio, seconds, unit

AUV = nk.Hover(max_speed=1.5, max_accel=1, max_jerk=2, max_climb=None, max_descent=None)
PERIOD = 44_712  # seconds, of the moon's tide


def tide(layers: int) -> nk.Flow:
    """Hourly for two days, in cells of 500 m. It is up to 0.9 m/s, later to the north, and weaker with depth."""
    times, x, y = np.arange(49) * 3600.0, np.arange(250, 11_000, 500.0), np.arange(-2750, 3000, 500.0)
    t, x, y, share = np.meshgrid(times, x, y, np.linspace(1, 0.5, layers)[::-1], indexing="ij")
    phase = 2 * np.pi * t / PERIOD - y / 2500
    east, north = (0.6 + 0.3 * np.sin(y / 900 + x / 4000)) * np.sin(phase), 0.35 * np.cos(phase + x / 3000)
    velocity = np.stack([east, north, 0 * east], axis=-1) * share[..., None]
    return nk.Flow(velocity, (0, -3000, -80), (500, 500, 80 / layers), times=times)


class Tide:
    """Over a level seabed, or round an island on it. The tide has one layer, or eight."""

    params = (("open", "island"), (1, 8))
    param_names = ("sea", "layers")
    ends = (500, 0, -30), (10_500, 0, -30)
    zones: tuple[nk.Zone, ...] = ()

    def setup(self, sea: str, layers: int) -> None:
        sources: list[nk.Shape] = [nk.Box((0, -3000, -90), (11_000, 3000, -80))]
        if sea == "island":
            sources.append(nk.Cylinder((5500, 100), 700, -80, 10))
        self.volume = nk.build(sources, water=nk.Water(), voxel_size=10, progress=False)
        self.flow = tide(layers)
        self.plan(None)
        self.plan(self.flow)

    def plan(self, flow: nk.Flow | None, depart: float | None = None) -> nk.Route:
        rules = [*self.zones, flow] if flow else self.zones
        route = nk.plan(self.volume, *self.ends, AUV, domain="underwater", rules=rules, depart=depart)
        assert route.ok, route.message
        return route

    def seconds_for_one(self) -> float:
        """The mean round the tide."""
        return seconds(lambda: [self.plan(self.flow, hour * 3600) for hour in range(0, 12, 2)]) / 6

    def choose(self) -> nk.Departures:
        window = 0, 23 * 3600
        return nk.best_departure(self.volume, *self.ends, AUV, self.flow, window, domain="underwater", rules=self.zones)

    def time_route(self, sea: str, layers: int) -> None:
        self.plan(self.flow)

    @unit("times that in still water")
    def track_time(self, sea: str, layers: int) -> float:
        return median_ratio(self.seconds_for_one, lambda: seconds(lambda: [self.plan(None) for _ in range(6)]) / 6)

    @unit("times one departure's")
    def track_24_departures(self, sea: str, layers: int) -> float:
        return median_ratio(lambda: seconds(self.choose), self.seconds_for_one)

    @unit("% at worst, from the route that is planned for that time")
    def track_estimates(self, sea: str, layers: int) -> float:
        found = self.choose()
        planned = [self.plan(self.flow, time).trajectory.duration for time in found.times]
        return 100 * float(np.abs(found.durations / planned - 1).max())


class TideWithZone(Tide):
    """Another cost rules the lattice out, so this is the general search."""

    params = (("open",), (1,))
    zones = (nk.Zone(nk.Cylinder((5500, 100), 700, -80, 10), cost=3),)
