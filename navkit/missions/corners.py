"""The places of a mission in the making, and the items that are written for them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.autopilots.mission import Command, Frame, MissionItem, SpeedKind
from navkit.checking.home import MissionSite
from navkit.errors import InputError
from navkit.geometry import LatLon
from navkit.motion.stops import Stop


@dataclass
class Corner:
    base: Floats  # on the route
    stop: Stop | None = None  # a place of the request, or an end of a take-off or a landing: it does not move
    row: int = -1  # among the route's own corners, if it is one
    shift: Floats = field(default_factory=lambda: np.zeros(3))
    halts: bool = False  # whether a multirotor stops there
    pace: float = 1.0  # the share of its speed on the leg to it
    radius: float = 0.0  # of a loiter about it; negative for anticlockwise

    @property
    def point(self) -> Floats:
        return self.base + self.shift


class DraftItem(NamedTuple):
    item: MissionItem
    point: Floats | None = None
    corner: int = -1  # that it flies to


def speed_item(kind: SpeedKind, speed: float) -> DraftItem:
    return DraftItem(MissionItem(Command.SPEED, params=(float(kind), speed, -1, 0)))


def split(corners: Sequence[Corner], site: MissionSite, tolerance: float) -> list[Corner]:
    """With more on legs so long that a line of steady course would leave the map's straight line."""
    if len(corners) < 2:
        return list(corners)
    points, result = np.array([own.base for own in corners]), [corners[0]]
    for before, corner, sag in zip(points, corners[1:], site.earth.sags(points).tolist(), strict=False):
        parts = max(math.ceil(math.sqrt(sag / tolerance)), 1)
        result += [*map(Corner, np.linspace(before, corner.base, parts + 1)[1:-1]), corner]
    return result


def home_place(site: MissionSite) -> LatLon:
    lat, lon, alt = site.earth.to_latlon(site.home).tolist()
    return LatLon(round(lat, 7), round(lon, 7), round(alt, 2), datum="sea level")


def placed(drafts: Sequence[DraftItem], site: MissionSite, home: LatLon, altitude: str) -> tuple[MissionItem, ...]:
    """As an autopilot stores them, in 1e-7 degrees and whole centimetres. ArduPilot reads a zero as "where it is"."""
    items = [own.item for own in drafts]
    rows, points = zip(*((row, own.point) for row, own in enumerate(drafts) if own.point is not None), strict=True)
    places = site.earth.to_latlon(np.array(points))
    frame = {"relative": Frame.HOME, "amsl": Frame.SEA_LEVEL, "terrain": Frame.TERRAIN}[altitude]
    if frame == Frame.TERRAIN:
        places[:, 2] = np.array(points)[:, 2] - site.volume.ground(np.array(points))
        if np.isnan(places).any():
            raise InputError(f"{Argument('altitude', 'terrain')} needs ground under all the route: the map lacks it")
    elif frame == Frame.HOME:
        places[:, 2] -= home.alt
    for row, (lat, lon, alt) in zip(rows, places.tolist(), strict=True):
        lat, lon = round(lat, 7), round(lon, 7) or (0.0 if round(lat, 7) else math.copysign(1e-7, lon))
        items[row] = items[row]._replace(frame=frame, lat=lat, lon=lon, alt=round(alt, 2) or math.copysign(0.01, alt))
    return tuple(items)
