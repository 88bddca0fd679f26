"""The verdict on a mission: its modelled flight, its fences, its failsafe and its datum."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from navkit._utils import validate
from navkit._utils.dates import time_text
from navkit._utils.messages import Argument
from navkit._utils.validate import Triple
from navkit.autopilots.aircraft import LITCHI
from navkit.autopilots.autopilot import Failsafe, FlightModel
from navkit.autopilots.camera import ignored_items, rejections
from navkit.autopilots.dji import LEAST_TAKEOFF, USUAL_CEILING
from navkit.autopilots.flight import NotModelledError
from navkit.autopilots.mission import PASSIVE_COMMANDS, Command, Frame, Mission, frame_of, has_position
from navkit.autopilots.registry import model_flying
from navkit.checking.battery import failsafe_ends, mission_battery, vehicle_for
from navkit.checking.checker import Check, Evidence
from navkit.checking.dry_land import seabed_warnings
from navkit.checking.failsafe import RAISES, checked_failsafe, failsafe_finding, with_lower_ending
from navkit.checking.findings import Finding, first_finding
from navkit.checking.flown import FlownMission, flown_at, strongest_met
from navkit.checking.ground_contact import GroundContact, ground_remark
from navkit.checking.home import MissionSite, site_of
from navkit.checking.mission_fences import fence_finding, parameter_fence_finding
from navkit.checking.tethers import tether_finding
from navkit.errors import InputError
from navkit.geometry import LatLon
from navkit.geometry.places import Places
from navkit.planning.margins import position_error
from navkit.rules import Flow
from navkit.rules.obstacles import Obstacles
from navkit.vehicles import Hover


class Conditions(NamedTuple):
    """What the user states about the vehicle, its autopilot and the day."""

    radius: float
    origin: LatLon | None
    home: Places | None
    failsafe: Failsafe | None
    return_height: float | None
    parameters: Mapping[str, float]
    wind: Triple
    position_error: float | None
    flow: Flow | None = None  # in place of the wind
    battery: Hover | None = None  # holds the endurance and the reserve, whatever flies the mission
    may_raise_return: bool = False

    def model_for(self, mission: Mission) -> FlightModel:
        return model_flying(mission, self.parameters, self.wind, self.return_height)


def finding_in(flown: FlownMission, obstacles: Obstacles, failsafe: Failsafe) -> Finding | None:
    """Returns the first finding in the flight, or else in its failsafe, or else against the mission's fences."""
    finding = (
        first_finding(flown, obstacles)
        or tether_finding(flown, obstacles)
        or failsafe_finding(flown, obstacles, failsafe)
        or fence_finding(flown, returns=failsafe == "return")
        or parameter_fence_finding(flown)
        or _forecast_finding(flown, failsafe)
    )
    return finding and with_lower_ending(finding, flown, obstacles, failsafe)


def _forecast_finding(flown: FlownMission, failsafe: Failsafe) -> Finding | None:
    flow, times = flown.site.flow, flown.flight.times
    if flow is None or flow.times is None:
        return None
    text, end = f"The mission takes {times[-1]:.0f} s", flow.times[-1]
    if times[-1] <= end:
        if (latest := failsafe_ends(flown, failsafe, flow)) <= end:
            return None
        text += f", or up to {latest:.0f} s with its failsafe"
    text += f", and {flow!r} ends after {end:.0f} s of it"
    remedy = f"Set {Argument('depart', is_noun=True)} earlier, or give a flow that lasts longer."
    return Finding(int(times[:-1].searchsorted(end)), text, remedy, is_unproved=True)


def in_words(flown: FlownMission, finding: Finding) -> str:
    """Describes a finding, with its place and its remedy."""
    place = flown.site.earth.place_of(flown.points[finding.row])
    point = ", ".join(f"{coordinate:.2f}" for coordinate in flown.points[finding.row])
    on_earth = f"latitude {place.lat:.7f}, longitude {place.lon:.7f}, altitude {place.alt:.2f} m"
    return f"{finding.text}, at ({point}): {on_earth}. {finding.remedy}".rstrip()


def check_mission(mission: Mission, obstacles: Obstacles, given: Conditions) -> Check:
    """Checks a mission. One that names no vehicle gets the verdict that a multirotor and a plane share, if they do."""
    if mission.vehicle:
        found = _as_named(mission, obstacles, given)
        if found.ok and mission.aircraft and mission.aircraft.may_skip_security_height:
            items = mission.items[0]._replace(alt=LEAST_TAKEOFF), *mission.items[1:]
            if not (low := _as_named(replace(mission, items=items), obstacles, given)).ok:
                note = "This aircraft may not climb to the security height: add a first waypoint above home."
                return replace(low, message=f"{low.message} {note}")
        return found
    copter, plane = replace(mission, vehicle="copter"), replace(mission, vehicle="plane")
    candidates = [candidate for candidate in (copter, plane) if _is_possible(candidate, given)]
    if len(candidates) < 2:
        return _as_named(candidates[0] if candidates else copter, obstacles, given)
    as_copter = _as_named(copter, obstacles, given)
    try:
        as_plane = _as_named(plane, obstacles, given).verdict
    except InputError:  # such as an altitude at which no plane is modelled
        as_plane = "unproved"
    if as_plane == as_copter.verdict:
        return as_copter
    if (as_copter.verdict, as_plane) == ("not clear", "unproved"):
        note = "That is as a multirotor's; nor is it proved as a plane's."
        return replace(as_copter, message=f"{as_copter.message} {note}")
    choices = f"{Argument('vehicle', 'copter')} or {Argument('vehicle', 'plane')}"
    warning = f"The mission does not say what flies it, and the answer depends on that: give {choices}."
    message = f"{warning} As a multirotor's: {as_copter.message}"
    return replace(as_copter, ok=False, message=message, warnings=(warning, *as_copter.warnings), _is_unproved=True)


def _is_possible(mission: Mission, given: Conditions) -> bool:
    """Tells whether the mission's vehicle has all its items, and the parameters and the failsafe that were given."""
    try:
        model = given.model_for(mission)
    except InputError:
        return False
    has_splines = any(item.command == Command.SPLINE for item in mission.items)
    return given.failsafe in (None, *model.failsafes) and (Command.SPLINE in model.extra_commands or not has_splines)


def _as_named(mission: Mission, obstacles: Obstacles, given: Conditions, raises: int = RAISES) -> Check:
    """Checks a mission whose vehicle is known. Any doubt about its home or its datum leaves it unproved."""
    model = given.model_for(mission)
    failsafe = checked_failsafe(mission.failsafe if given.failsafe is None else given.failsafe, model)
    if mission.failsafe not in (None, failsafe) and mission.aircraft and mission.aircraft.app is not LITCHI:
        other = Argument("failsafe", failsafe)
        raise InputError(f"the mission sets its failsafe to {mission.failsafe}: change it there, or leave {other} out")
    site = site_of(GroundContact(obstacles.volume, given.radius), mission, given.origin, given.home)
    domain = "underwater" if model.vehicle == "sub" else "air"
    error = position_error(site.volume, domain) if given.position_error is None else given.position_error
    warnings = (*site.warnings, *datum_warnings(site, mission, is_vouched=given.position_error is not None))

    def from_home(site: MissionSite) -> Check:
        home = site.earth.place_of(site.home) if site.is_placed else None
        try:
            flown = flown_at(site, mission, model, error)
            if given.flow:  # the calm flight shows whether the vehicle is too weak for it
                wind = strongest_met(given.flow, flown.points, flown.flight.times)
                flown = flown_at(site._replace(flow=given.flow), mission, replace(model, wind=wind), error)
        except NotModelledError as cause:
            warning = f"Item {cause.item} cannot be proved: {cause.reason}."
            return Check(False, warning, item=cause.item, home=home, warnings=(warning,), _is_unproved=True)
        found = replace(_verdict(flown, obstacles, failsafe, given.position_error is None), home=home)
        found = replace(found, internal=Evidence(mission, flown, failsafe))
        if given.battery is None:
            return found
        drain = mission_battery(flown, obstacles, vehicle_for(flown, given.battery), failsafe, given.flow)
        if drain.fits or found.verdict == "not clear":
            return replace(found, message=f"{found.message} {drain.words}", battery=drain.battery.used)
        is_unproved = drain.battery.needed <= 1 - given.battery.reserve  # in a flow that is not known
        text = "The battery is not proved to last" if is_unproved else "The battery falls short"
        short = _placed(flown, Finding(drain.row, text, drain.words, is_unproved))
        return replace(short, home=home, warnings=found.warnings, battery=drain.battery.used, internal=found.internal)

    found = _with_items_checked(from_home(site), mission, model)
    is_held = mission.aircraft and mission.aircraft.app.holds_return_height
    if found._safe_height and given.may_raise_return and raises and not is_held:
        return _as_named(mission, obstacles, given._replace(return_height=found._safe_height), raises - 1)
    if site.rival and from_home(site.rival[1]).ok != found.ok:
        found, warnings = replace(found, ok=False, _is_unproved=True), (site.rival[0], *warnings)
    if domain == "air" and site.is_placed and (flown := found.internal.flown):
        places = np.vstack([site.home, flown.points[np.diff(flown.flight.items, append=0) != 0]])  # where items end
        warnings = (*warnings, *seabed_warnings(site.volume, site.earth, places))
    if not warnings:
        return found
    is_unproved = found.verdict != "not clear"
    message = " ".join([*warnings, found.message] if is_unproved else [found.message, *warnings])
    return replace(found, ok=False, message=message, warnings=(*warnings, *found.warnings), _is_unproved=is_unproved)


def _with_items_checked(found: Check, mission: Mission, model: FlightModel) -> Check:
    """Leaves a mission unproved if its autopilot rejects it. One item that is ignored changes no flight."""
    rejected = [f"Item {number} cannot be flown: {why}." for number, why in rejections(mission, model.autopilot)]
    ignored = [f"Item {number} is ignored: {why}." for number, why in ignored_items(mission, model.autopilot)]
    if not (rejected or ignored):
        return found
    parts = [*rejected[:1], found.message] if found.ok else [found.message, *rejected[:1]]
    found = replace(found, message=" ".join([*parts, *ignored[:1]]), warnings=(*found.warnings, *rejected, *ignored))
    return replace(found, ok=False, _is_unproved=True) if rejected and found.ok else found


def datum_warnings(site: MissionSite, mission: Mission, is_vouched: bool) -> list[str]:
    """Lists the doubts about the map's datum. `is_vouched` means that the user stated the error of position."""
    warnings = []
    moves = (item for item in mission.items if item.command not in PASSIVE_COMMANDS)
    frames = {frame_of(item) for item in moves if has_position(item) or item.alt}
    if Frame.SEA_LEVEL in frames and not site.earth.is_sea_level:
        datum = f"from {site.earth.datum}" if site.earth.datum else "from a datum that it does not state"
        warnings.append(
            f"The mission has altitudes above sea level, and the map's heights are {datum}, so they may differ by "
            "up to 100 m: read the map with a compound crs, such as 'EPSG:32632+5773'."
        )
    if math.isinf(site.volume.datum_error) and not is_vouched:
        warnings.append(
            "The error of the map's datum shift is not known, so neither is that of position: state it, as "
            f"{Argument('position_error')} to check, or as {Argument('spare')} to plan."
        )
    return warnings


def _verdict(flown: FlownMission, obstacles: Obstacles, failsafe: Failsafe, is_error_assumed: bool) -> Check:
    """Returns the answer for a flown mission, from its first finding."""
    if (finding := finding_in(flown, obstacles, failsafe)) is None:
        mission, text = flown.mission, f"{proof_in_words(flown, failsafe)} {flown.site.assumption}".rstrip()
        if mission.aircraft and mission.aircraft.app is LITCHI and mission.items[-1].command == Command.RETURN:
            text += " Litchi's file has no Finish Action, and this holds for RTH."
        return Check(True, text)
    if finding.needs_room and is_error_assumed and flown.position_error:
        assumed = f"The mission states no error of position, so {flown.position_error:g} m is assumed"
        remedy = f"{assumed}: if yours is less, give {Argument('position_error', is_noun=True)}."
        finding = finding._replace(remedy=f"{finding.remedy} {remedy}".lstrip())
    return _placed(flown, finding)


def _placed(flown: FlownMission, finding: Finding) -> Check:
    site, point, text = flown.site, flown.points[finding.row], in_words(flown, finding)
    return Check(
        False,
        f"{text} {site.assumption}".rstrip(),
        validate.point(point, "point"),
        time=float(flown.flight.times[finding.row]),
        item=min(int(flown.flight.items[finding.row]), len(flown.mission.items)),
        latlon=site.earth.place_of(point),
        warnings=(text,) if finding.is_unproved else (),
        _is_unproved=finding.is_unproved,
        _safe_height=finding.safe_height,
    )


def proof_in_words(flown: FlownMission, failsafe: Failsafe) -> str:
    """Says what was proved, with which margins, and what was not."""
    model, volume, radius = flown.model, flown.site.volume, flown.site.radius
    moving, still = ("a current", "still water") if model.vehicle == "sub" else ("a wind", "calm air")
    air = f"{moving} of {'up to ' * bool(model.grid)}{math.hypot(*model.wind):.3g} m/s" if any(model.wind) else still
    if (flow := flown.site.flow) and flow.depart is not None:
        air += f", from a start at {time_text(flow.depart)}"
    height = f" at {model.values['return_height']:g} m above home" if failsafe == "return" else ""
    words = (
        f"As {model.autopilot.title} flies a {model.vehicle} in {air}, it is proved clear by "
        f"{radius:g} m for the vehicle, up to {flown.error.max():.2g} m for its flight and "
        f"{flown.position_error:g} m for its position, with the failsafe set to {failsafe}{height}."
    )
    if flown.mission.drift:
        words += f" It has room for a drift of {100 * flown.mission.drift:g}%."
    if flown.mission.aircraft:
        top = max(flown.flight.positions[:, 2].max(), model.values["return_height"] if height else 0)
        if (top := math.ceil(round(top, 1))) > USUAL_CEILING:
            words += f" That holds only once you set the app's maximum altitude to {top} m or more."
    if model.vehicle != "sub" and flown.steps[0].command != Command.TAKEOFF:
        words += " The way to its first waypoint is not proved: fly there yourself, and start the mission in the air."
    if model.vehicle == "copter" and flown.contacts:
        words += f" {ground_remark(volume, radius)}"
    elif flown.contacts:
        words += f" On a runway, what is within the ground's own voxel of {volume.voxel_size:g} m is not seen."
    return words
