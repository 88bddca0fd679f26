"""The geofence of a QGroundControl plan."""

from __future__ import annotations

import reprlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from navkit._utils import validate
from navkit._utils.messages import warn
from navkit._utils.opening import within
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry.fences import Fence
from navkit.readers.fences.zone_limits import NO_CEILING, NO_FLOOR
from navkit.readers.fences.zones import Zones, has_area
from navkit.readers.json_values import as_list, as_object, parse


def read(data: bytes, zones: Zones) -> list[Fence]:
    """Leaves `zones` unused, since each fence of a plan says what kind it is."""
    fences = fences_of(as_object(parse(data), "a plan"))
    if not fences:
        raise InputError("it has no geoFence polygon or circle")
    return fences


def fences_of(document: dict[str, Any]) -> list[Fence]:
    """A rule for each polygon and circle, with no floor or ceiling. So a route must be inside every inclusion."""
    fences: list[Fence] = []
    for label, form, entry in _entries(document):
        with within(label):
            is_inclusion = validate.flag(as_object(entry, "it").get("inclusion"), "inclusion")
            zones = Zones("keep-in" if is_inclusion else "no-fly")
        with zones.feature("geoFence", label):
            if form == "circle":
                circle = as_object(entry.get("circle"), "circle")
                radius = validate.positive(circle.get("radius"), "radius")
                zones.add_circle(_place(circle.get("center")), radius, (NO_FLOOR, NO_CEILING))
            else:
                ring = np.array([_place(corner) for corner in as_list(entry.get("polygon"), "polygon")]).reshape(-1, 2)
                if not has_area(ring):
                    raise InputError("it has fewer than 3 distinct corners")
                zones.add_polygon([ring], (NO_FLOOR, NO_CEILING))
        fences += zones.fences()
        for doubt in zones.doubts():
            warn(doubt)
    return fences


def _entries(document: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    if document.get("geoFence") is None:
        return
    fence = as_object(document["geoFence"], "geoFence")
    if fence.get("version", 2) not in (1, 2):
        raise InputError(f"its geoFence has version {reprlib.repr(fence['version'])}; navkit reads 1 and 2")
    if fence.get("polygon"):  # version 1 has just this, to stay inside
        yield "fence polygon", "polygon", {"inclusion": True, "polygon": fence["polygon"]}
    for form in ("polygon", "circle"):
        for number, entry in enumerate(as_list(fence.get(f"{form}s", []), f"geoFence's {form}s"), 1):
            yield f"fence {form} {number}", form, entry


def _place(value: object) -> Floats:
    if not isinstance(value, list) or len(value) not in (2, 3):
        raise InputError(f"a place must be [latitude, longitude], not {reprlib.repr(value)}")
    return np.array([validate.number(value[1], "a longitude"), validate.number(value[0], "a latitude")])
