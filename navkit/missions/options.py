"""The options of `export`, checked."""

from __future__ import annotations

import re
import reprlib
from typing import Literal

from navkit._utils import validate
from navkit._utils.messages import Argument
from navkit.autopilots.aircraft import AIRCRAFT, LITCHI, Aircraft, aircraft_named
from navkit.autopilots.autopilot import Failsafe
from navkit.autopilots.registry import AUTOPILOTS
from navkit.checking.failsafe import checked_return_height
from navkit.checking.simulation import Parameters, parameters_of
from navkit.errors import InputError
from navkit.geometry import LatLon
from navkit.geometry.georeference import Georeference, georeference
from navkit.planning import Route

Dialect = Literal["mavlink", "wpml", "litchi"]  # of a mission's file
_NO_TEXT = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")  # XML has no way to write these


class ExportOptions:
    """The arguments of `export`, checked. `home` and `failsafe` are checked later, against the route."""

    def __init__(
        self,
        origin: LatLon | None,
        name: str | None,
        autopilot: str | None,
        home: object,
        altitude: str,
        max_items: object,
        step: object,
        failsafe: Failsafe | None,
        return_height: object,
        parameters: Parameters | None,
        model: str | None = None,
        dialect: Dialect | None = None,
    ) -> None:
        if not (name is None or (isinstance(name, str) and not _NO_TEXT.search(name))):
            raise InputError(f"name must be text without control characters, not {reprlib.repr(name)}")
        self.origin, self.name, self.home, self.failsafe = origin, name, home, failsafe
        autopilot = autopilot.lower() if isinstance(autopilot, str) else autopilot
        if autopilot is None:
            autopilot = "dji" if model is not None or dialect in ("wpml", "litchi") else "ardupilot"
        self.autopilot = AUTOPILOTS[validate.choice(autopilot, "autopilot", AUTOPILOTS)]
        self.aircraft, self.named = _aircraft(autopilot, model, dialect), (autopilot, model)
        self.altitude = validate.choice(altitude, "altitude", ("relative", "amsl", "terrain"))
        app, noun = self.aircraft and self.aircraft.app, str(Argument("max_items", is_noun=True))
        usual = app.usual_waypoints if app else self.autopilot.max_items
        self.max_items = validate.count(usual if max_items is None else max_items, noun)  # of `Mission.size`
        if app and self.max_items > app.max_waypoints:
            raise InputError(f"{noun} is {self.max_items}, and {app.title} holds {app.max_waypoints} waypoints")
        self.step = validate.positive(step, "step")
        self.return_height, self.may_raise_return = checked_return_height(return_height)
        self.parameters = parameters_of(parameters)
        self.is_placed = True  # false where `origin` only stands in for one that is not known yet

    def earth(self, route: Route, user: str) -> Georeference:
        """Returns where the route's world is on the Earth. An error names `user` as what needs to know."""
        return georeference(route.crs, self.origin, user)


def _aircraft(autopilot: str, model: str | None, dialect: Dialect | None) -> Aircraft | None:
    """Returns the DJI aircraft, if the mission is for one. The autopilot, the model and the file must agree."""
    chosen, litchi = Argument("autopilot", autopilot), Argument("format", "litchi")
    if autopilot != "dji":
        if dialect in ("wpml", "litchi"):
            raise InputError(f"that format is for DJI aircraft: leave {chosen} out, or write .plan or .waypoints")
        if model is not None:
            raise InputError(f"{Argument('model', model)} is for DJI aircraft: leave it out, or {chosen}")
        return None
    if dialect == "mavlink":
        raise InputError(f"DJI aircraft load no .plan or .waypoints file: write a .kmz, or use {litchi}")
    if dialect == "litchi":
        return AIRCRAFT["Litchi"] if model is None else AIRCRAFT["Litchi"]._replace(name=aircraft_named(model).name)
    if model is None:
        raise InputError(f"a DJI mission is for one aircraft: name it, as with {Argument('model', 'M3E')}")
    if (aircraft := aircraft_named(model)).app is LITCHI and dialect == "wpml":
        raise InputError(f"Litchi loads no .kmz: write a .csv with {litchi}")
    return aircraft
