"""The options of `export`, checked."""

from __future__ import annotations

import re
import reprlib
from typing import NamedTuple

from navkit._utils import validate
from navkit._utils.messages import Argument
from navkit.autopilots.autopilot import Autopilot, Failsafe
from navkit.autopilots.registry import AUTOPILOTS
from navkit.checking.simulation import Parameters, parameters_of
from navkit.errors import InputError
from navkit.geometry import LatLon
from navkit.geometry.georeference import Georeference, georeference
from navkit.planning import Route

_NO_TEXT = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")  # XML has no way to write these


class ExportOptions(NamedTuple):
    origin: LatLon | None
    name: str | None
    autopilot: Autopilot
    home: object
    altitude: str
    max_items: int
    step: float
    failsafe: Failsafe | None
    return_height: float | None
    parameters: dict[str, float]

    def earth(self, route: Route, user: str) -> Georeference:
        return georeference(route.crs, self.origin, user)


def checked(
    origin: LatLon | None,
    name: object,
    autopilot: str,
    home: object,
    altitude: str,
    max_items: object,
    step: object,
    failsafe: Failsafe | None,
    return_height: object,
    parameters: Parameters | None,
) -> ExportOptions:
    if not (name is None or (isinstance(name, str) and not _NO_TEXT.search(name))):
        raise InputError(f"name must be text without control characters, not {reprlib.repr(name)}")
    autopilot = validate.choice(autopilot.lower() if isinstance(autopilot, str) else autopilot, "autopilot", AUTOPILOTS)
    limit_name = str(Argument("max_items", is_noun=True))
    return ExportOptions(
        origin,
        name,
        AUTOPILOTS[autopilot],
        home,
        validate.choice(altitude, "altitude", ("relative", "amsl", "terrain")),
        AUTOPILOTS[autopilot].max_items if max_items is None else validate.count(max_items, limit_name),
        validate.positive(step, "step"),
        failsafe,
        None if return_height is None else validate.not_negative(return_height, "return_height"),
        parameters_of(parameters),
    )
