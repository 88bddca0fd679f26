"""What must be set on the autopilot, or hold on the day, for a mission to be flown as it was modelled."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from navkit._utils.dates import time_text
from navkit.autopilots.dji import USUAL_CEILING
from navkit.checking.flown import FlownMission
from navkit.missions.dji import app_settings
from navkit.view.reporting.flights import ReportedFlight


def settings_of(flight: ReportedFlight) -> dict[str, str]:
    if (flown := flight.flown) is None:
        return {}
    assert flight.answer is not None
    assert flight.mission is not None
    return dict(_settings(flown, str(flight.answer.internal.failsafe), flight))


def _settings(flown: FlownMission, failsafe: str, flight: ReportedFlight) -> Iterator[tuple[str, str]]:
    mission, model, site = flown.mission, flown.model, flown.site
    yield "Autopilot", f"{model.autopilot.title}, {mission.aircraft.name if mission.aircraft else model.vehicle}"
    if site.is_placed:
        home = site.earth.place_of(site.home)
        yield "Arm at", f"{home.lat:.7f}, {home.lon:.7f}, at an altitude of {home.alt:.1f} m"
    yield "On losing the link", failsafe
    height = model.values["return_height"] if failsafe == "return" else 0
    if failsafe == "return":
        units = model.parameters["return_height"].names
        setting = "" if mission.aircraft else f": {_in_each_release(units, height)}"
        is_held = mission.aircraft and mission.aircraft.app.holds_return_height
        yield "Return height", f"{height:g} m above home{', which the file sets' if is_held else setting}"
    if mission.aircraft:
        top = math.ceil(round(max(flown.flight.positions[:, 2].max(), height), 1))
        if top > USUAL_CEILING:
            yield "Maximum altitude", f"{top} m or more, in the app"
        if mission.conditions:  # those of a file from elsewhere are its author's
            yield "In the app", " ".join(app_settings(mission, mission.aircraft))
    if site.flow and site.flow.depart is not None:
        yield "Start at", time_text(site.flow.depart)
    speed, medium = math.hypot(*model.wind), "Current" if model.vehicle == "sub" else "Wind"
    yield medium, f"{'up to ' * bool(model.grid)}{speed:.3g} m/s, as modelled" if speed else "none was modelled"
    yield "Room kept", f"{site.radius:g} m for the vehicle, and {flown.position_error:g} m for GNSS and the map"
    if mission.omitted_fences:
        yield "Fences", f"the file lacks {len(mission.omitted_fences)}, which the autopilot will not enforce"
    if flight.battery is not None and mission.battery_needed is not None:
        yield "Charge needed", f"{mission.battery_needed:.0%} with the way back, plus the reserve"


def parameters_of(flown: FlownMission) -> Iterator[tuple[str, str]]:
    """Yields each parameter that the model reads, but for the return height, under its name in each release."""
    model = flown.model
    for key, parameter in model.parameters.items():
        if key != "return_height" and parameter.names:
            yield _in_each_release(parameter.names, model.values[key]), "yours" if key in model.given else "stock"


def _in_each_release(units: Mapping[str, float], value: float) -> str:
    first, *older = (f"{name} = {value / unit:g}" for name, unit in units.items())
    return first + "".join(f" ({each})" for each in older)
