"""Where a mission's home is, and whether it takes off from there."""

from __future__ import annotations

import math
import numbers
from typing import NamedTuple

import numpy as np

from navkit import _checks
from navkit._checks import Floats
from navkit.errors import InputError
from navkit.geometry import LatLon
from navkit.geometry.earth import Georeference
from navkit.motion.hover import speed_at
from navkit.planning.outline import Outline
from navkit.writers.options import Options

_UNDER = 0.05  # metres aside within which a home counts as under the start


class Home(NamedTuple):
    point: Floats
    takes_off: bool
    source: str  # where it came from, in words
    doubts: list[str]


def home_of(outline: Outline, earth: Georeference, options: Options) -> Home:
    start, ground = np.array(outline.stops[0].place), outline.ground
    doubts = []
    if options.home is not None:
        point, source = _given(options.home, start, earth), "as given"
    elif math.isinf(ground.doubt):
        point, source = np.array([*start[:2], ground.height]), "assumed on the floor of the bounds"
        if options.altitude == "relative":
            doubts.append(f"the map has no ground under the start, so home is {source}: pass home= if it is not")
    else:
        point = np.array([*start[:2], ground.height])
        source = f"assumed on the ground under the start, which may be up to {ground.doubt:g} m higher"
        if options.altitude == "relative" and not outline.has_headroom:
            doubts.append(
                f"the ground under the start may be up to {ground.doubt:g} m above the assumed home, and the route has "
                "no room to be flown that much higher: pass the ground's true height as home="
            )
    if speed_at(outline.stops[0]):
        return Home(point, False, source, doubts)
    if math.dist(point[:2], start[:2]) > _UNDER or point[2] >= start[2]:
        hindrance = "home is not under the start"
    elif not ground.is_open or point[2] < ground.height - 2 * ground.doubt:
        hindrance = "the column under the start is not clear"
    else:
        return Home(point, True, source, doubts)
    return Home(point, False, source, [*doubts, f"{hindrance}, so there is no take-off: fly to the start first"])


def _given(home: object, start: Floats, earth: Georeference) -> Floats:
    if isinstance(home, LatLon):
        return earth.to_world(np.array([home.lat, home.lon, home.alt]))
    if isinstance(home, numbers.Real):
        return np.array([*start[:2], _checks.number(home, "home")])
    try:
        return np.array(_checks.point(home, "home"))
    except InputError as error:
        raise InputError(f"{error}; it may also be a LatLon, or the ground's height under the start") from None
