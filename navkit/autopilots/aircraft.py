"""DJI's aircraft, and the apps that load their missions."""

from __future__ import annotations

import re
from typing import NamedTuple

from navkit._utils import validate
from navkit._utils.messages import Argument
from navkit.errors import InputError


class App(NamedTuple):
    """An app that loads a mission, with the limits of its files in metres and seconds."""

    title: str
    max_waypoints: int
    usual_waypoints: int  # that it handles well
    heights: tuple[float, float]  # above the take-off
    legs: tuple[float, float] = (0.6, 1999.0)
    max_length: float = float("inf")
    max_speed: float = 15.0
    max_wind: float = 12.0  # for which the weakest of its aircraft is rated
    holds_return_height: bool = False
    triggers_by_distance: bool = True  # reliably


PILOT = App("DJI Pilot 2", 65_535, 65_535, (-1500.0, 1500.0), (0.6, float("inf")), holds_return_height=True)
FLY = App("DJI Fly", 200, 120, (-200.0, 500.0), max_speed=12.0, max_wind=10.7, triggers_by_distance=False)
LITCHI = App("Litchi", 99, 99, (-200.0, 500.0), max_length=30_000.0, max_wind=8.0)


class Aircraft(NamedTuple):
    """A DJI aircraft as one app flies it."""

    name: str
    app: App
    drone: int = 0  # WPML's droneEnumValue
    sub: int = 0  # droneSubEnumValue
    payload: int | None = None  # payloadEnumValue
    pitch_deg: tuple[float, float] = (-90.0, 30.0)  # that its gimbal reaches; all of them reach this much
    lenses: str = ""  # whose pictures are stored, where its files must say

    @property
    def may_skip_security_height(self) -> bool:
        """DJI describes the M300's way in without that height, and does not describe the M350's."""
        return self.drone in (60, 89)


# From DJI's Cloud API documents, but for the M4 series and DJI Fly, whose numbers are from the apps' own files.
_TABLE = (
    Aircraft("M3E", PILOT, 77, 0, 66, (-90, 35)),
    Aircraft("M3T", PILOT, 77, 1, 67, (-90, 35)),
    Aircraft("M3M", PILOT, 77, 2, 68, (-90, 35)),
    Aircraft("M3D", PILOT, 91, 0, 80, lenses="wide"),
    Aircraft("M3TD", PILOT, 91, 1, 81, lenses="wide,ir"),
    Aircraft("M30", PILOT, 67, 0, 52, (-120, 45), "wide"),
    Aircraft("M30T", PILOT, 67, 1, 53, (-120, 45), "wide,ir"),
    Aircraft("M4E", PILOT, 99, 0, 88),
    Aircraft("M4T", PILOT, 99, 1, 89),
    *(
        Aircraft(f"{name} {camera}", PILOT, drone, 0, payload)
        for name, drone in (("M300", 60), ("M350", 89))
        for camera, payload in {"H20": 42, "H20T": 43, "H20N": 61, "H30": 82, "H30T": 83, "P1": 50, "L2": 84}.items()
    ),
    *(Aircraft(name, FLY, 68) for name in ("DJI Fly", "Mini 4 Pro", "Air 3", "Mavic 3")),
    Aircraft("Litchi", LITCHI),
)
AIRCRAFT = {aircraft.name: aircraft for aircraft in _TABLE}


def aircraft_numbered(drone: int, sub: int = 0, payload: int | None = None) -> Aircraft:
    """Returns the aircraft that a WPML file names. One that is not in the table is taken to be Pilot 2's."""
    known = (each for each in _TABLE if (each.drone, each.sub, each.payload) == (drone, sub, payload))
    name = "/".join(str(number) for number in (drone, sub, payload) if number is not None)
    other = AIRCRAFT["DJI Fly"] if drone == AIRCRAFT["DJI Fly"].drone else Aircraft(name, PILOT, drone, sub, payload)
    return next((each for each in known if each.app is not LITCHI), other)


def aircraft_named(model: object) -> Aircraft:
    """Looks up a name, in any case and spacing, or the user's own numbers, as in "77/0/66"."""
    key = _key(validate.text(model, "model"))
    if re.fullmatch(r"[0-9]{1,5}/[0-9]{1,5}/[0-9]{1,5}", key):
        return aircraft_numbered(*map(int, key.split("/")))
    if found := next((each for each in _TABLE if _key(each.name) == key), None):
        return found
    raise InputError(
        f"{Argument('model', model)} is not known: use {', '.join(AIRCRAFT)}, or the numbers of the drone, its "
        f"subtype and its payload from a file of yours, as in {Argument('model', '77/0/66')}"
    )


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()
