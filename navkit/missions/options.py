"""The options of `export`, checked."""

from __future__ import annotations

import re
import reprlib

from navkit._utils import validate
from navkit._utils.messages import Argument
from navkit.autopilots.autopilot import Failsafe
from navkit.autopilots.registry import AUTOPILOTS
from navkit.checking.simulation import Parameters, parameters_of
from navkit.errors import InputError
from navkit.geometry import LatLon
from navkit.geometry.georeference import Georeference, georeference
from navkit.planning import Route

_NO_TEXT = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")  # XML has no way to write these


class ExportOptions:
    """The arguments of `export`, checked. `home` and `failsafe` are checked later, against the route."""

    def __init__(
        self,
        origin: LatLon | None,
        name: str | None,
        autopilot: str,
        home: object,
        altitude: str,
        max_items: object,
        step: object,
        failsafe: Failsafe | None,
        return_height: object,
        parameters: Parameters | None,
    ) -> None:
        if not (name is None or (isinstance(name, str) and not _NO_TEXT.search(name))):
            raise InputError(f"name must be text without control characters, not {reprlib.repr(name)}")
        self.origin, self.name, self.home, self.failsafe = origin, name, home, failsafe
        autopilot = autopilot.lower() if isinstance(autopilot, str) else autopilot
        self.autopilot = AUTOPILOTS[validate.choice(autopilot, "autopilot", AUTOPILOTS)]
        self.altitude = validate.choice(altitude, "altitude", ("relative", "amsl", "terrain"))
        limit = self.autopilot.max_items if max_items is None else max_items
        self.max_items = validate.count(limit, str(Argument("max_items", is_noun=True)))
        self.step = validate.positive(step, "step")
        self.return_height = None if return_height is None else validate.not_negative(return_height, "return_height")
        self.parameters = parameters_of(parameters)

    def earth(self, route: Route, user: str) -> Georeference:
        """Returns where the route's world is on the Earth. An error names `user` as what needs to know."""
        return georeference(route.crs, self.origin, user)
