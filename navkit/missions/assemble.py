"""A route as a mission that is safe to fly as it is, or the reason why there is none."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from navkit._utils.messages import Argument, warn
from navkit.autopilots.autopilot import Failsafe, FlightModel
from navkit.autopilots.copter import CopterModel
from navkit.autopilots.dji import RETURN_HEIGHTS, USUAL_CEILING
from navkit.autopilots.flight import NotModelledError
from navkit.autopilots.mission import Command, Mission
from navkit.autopilots.plane import PlaneModel
from navkit.autopilots.registry import model_of
from navkit.checking.dry_land import seabed_warnings
from navkit.checking.failsafe import RAISES, checked_failsafe, least_return_height, return_setting
from navkit.checking.findings import first_finding
from navkit.checking.flown import FlownMission, flown_at
from navkit.checking.ground_contact import GroundContact
from navkit.checking.home import MissionSite
from navkit.checking.mission import datum_warnings, proof_in_words
from navkit.errors import InputError, LowReturnError
from navkit.geometry import LatLon
from navkit.missions.copter import CopterFitter
from navkit.missions.corners import CornerFitter, greatest_miss
from navkit.missions.dji import DJIFitter, app_settings
from navkit.missions.fences import fitted_fences
from navkit.missions.home import Home, home_afloat, home_of, starts_moving
from navkit.missions.options import ExportOptions
from navkit.missions.plane import PlaneFitter, limited_model
from navkit.missions.proof import check_limits, check_proved, check_speed, checked_battery
from navkit.missions.way_in import way_in
from navkit.planning import LegKind, Route
from navkit.planning.margins import position_error
from navkit.planning.route import Basis
from navkit.rules.flow import strongest_at
from navkit.rules.obstacles import Obstacles
from navkit.vehicles import FixedWing, Hover
from navkit.vehicles.torpedo.dives import with_dives
from navkit.volume import Volume

_WIND_SAMPLES = 500
_ENDINGS: dict[int, str] = {
    Command.LAND: "with a landing",
    Command.RETURN: "with a landing by a return to launch",
    Command.LOITER_FOREVER: "in a loiter",
}


def mission_of(route: Route, options: ExportOptions, with_fences: bool) -> Mission:
    """Fits a mission to a route and proves it. Raises `InputError`, with a remedy, if there is no safe one."""
    own = copy.copy(options)
    for _ in range(RAISES * options.may_raise_return):
        try:
            return _mission_of(route, own, with_fences)
        except LowReturnError as error:
            own.return_height = error.safe_height
    return _mission_of(route, own, with_fences)


def _mission_of(route: Route, options: ExportOptions, with_fences: bool) -> Mission:
    basis, volume = _checked_basis(route)
    earth = options.earth(route, "a mission")
    if options.altitude == "amsl" and not earth.is_sea_level:
        raise InputError(
            f"{Argument('altitude', 'amsl')} needs heights above sea level, not from "
            f"{earth.datum or 'no stated datum'}: use {Argument('altitude', 'relative')}, or read the volume's source "
            "with a compound crs, such as 'EPSG:32632+5773'"
        )
    model = model_for(route, options)
    failsafe = checked_failsafe(options.failsafe, model)
    home = (home_afloat if model.vehicle == "sub" else home_of)(route, volume, earth, options)
    if route.domain == "air" and options.is_placed:
        for warning in seabed_warnings(volume, earth, np.vstack([home.point, route.points])):
            raise InputError(warning)
    lat, lon, alt = earth.to_latlon(home.point).tolist()
    place = LatLon(round(lat, 7), round(lon, 7), round(alt, 2), datum="sea level")  # as the file will have it
    site = MissionSite(GroundContact(volume, route.radius), earth, earth.point_of(place), flow=route.flow)
    error = position_error(volume, route.domain) if basis.spare is None else 0.0
    blank = Mission(place, (), (), model.autopilot.name, model.vehicle, radius=route.radius, position_error=error)
    blank = replace(
        blank,
        aircraft=options.aircraft,
        drift=route.trajectory.drift if route.trajectory else None,
        depart=route.depart,
    )
    for warning in datum_warnings(site, blank, is_vouched=basis.spare is not None):
        raise InputError(warning)
    limited = limited_model(model, _wing_of(route)) if model.vehicle == "plane" else None
    barriers = with_dives(volume, basis.barriers, route.trajectory.dives if route.trajectory else ())
    obstacles = Obstacles(volume, barriers, basis.tethers)
    lift = home.lift if options.altitude == "relative" else 0.0
    fitter = CornerFitter(site, obstacles, blank, model, error, options.altitude, limited, lift)
    try:
        flown = _fitted(route, basis, fitter, home, failsafe, options)
    except NotModelledError as cause:
        raise InputError(f"the mission cannot be proved at item {cause.item}: {cause.reason}") from None
    if options.aircraft:
        flown = _with_return(flown, fitter, failsafe, options)
    check_proved(route, basis, flown, fitter, failsafe, home)
    check_speed(route, flown)
    check_limits(route, flown, options)
    battery, drain = checked_battery(route, flown, fitter.obstacles, failsafe)
    fences, omitted = fitted_fences(route.fences, flown, failsafe == "return", with_fences)
    warnings = list(filter(None, dict.fromkeys([home.warning, *(reason for _, reason in omitted)])))
    for warning in warnings:
        warn(warning)
    if options.may_raise_return and failsafe == "return" and not options.aircraft:  # a DJI mission says so anyway
        height = float(model.values["return_height"])
        flown = flown._replace(mission=replace(flown.mission, return_height=height))
        drain.append(f"Before the flight, set {return_setting(model, height)}.")
    message = " ".join([*_summary(route, flown, home, options), proof_in_words(flown, failsafe), *drain, *warnings])
    left_out, duration = tuple(dict.fromkeys(fence for fence, _ in omitted)), flown.flight.duration
    conditions: dict[str, object] = {"origin": options.origin, "home": place, "rules": basis.rules}
    conditions |= {"failsafe": failsafe, "parameters": options.parameters}
    conditions["return_height"] = flown.mission.return_height or options.return_height
    return replace(
        flown.mission,
        warnings=tuple(warnings),
        is_home_given=options.home is not None,
        conditions=conditions,
        fences=tuple(fences),
        omitted_fences=left_out,
        duration=duration,
        battery=battery.used if battery else None,
        battery_needed=battery.needed if battery else None,
        message=message,
    )


def _checked_basis(route: Route) -> tuple[Basis, Volume]:
    """Returns what the route was planned from, and its volume, if it is a route that a mission can follow."""
    if route.domain not in ("air", "underwater"):
        raise InputError(
            f"there are missions for the air and under water, not for {route.domain!r}: export a track, such as .csv"
        )
    if link := next((contact.link for contact in route.contacts if contact.link), None):
        raise InputError(f"the route follows {link!r}, which is not proved clear: export a route to it and one from it")
    if route.internal.basis is None or (volume := route.internal.basis.volume()) is None:
        raise InputError(
            "a mission is proved in its route's volume, which a route without a vehicle does not keep: hold on to the "
            "volume, or plan with a vehicle, such as Hover()"
        )
    return route.internal.basis, volume


def _wing_of(route: Route) -> FixedWing:
    if not isinstance(route.vehicle, FixedWing):
        raise InputError("a plane's mission is fitted to the limits of a FixedWing: derive the vehicle from that")
    return route.vehicle


def model_for(route: Route, options: ExportOptions) -> FlightModel:
    """Makes the flight model for the route's vehicle and flow, if the autopilot can fly such a mission."""
    kind = (route.vehicle or Hover()).airframe(route.domain)
    if kind is None:
        raise InputError(f"no autopilot flies a {type(route.vehicle).__name__}: export a track, such as .csv")
    wind = (0.0, 0.0, 0.0)
    if route.flow and route.trajectory:
        times = np.linspace(0, route.trajectory.duration, _WIND_SAMPLES)
        wind = strongest_at(route.flow, route.trajectory.pieces.motion(times)[0], times)
    autopilot, relative = options.autopilot, Argument("altitude", "relative")
    if options.altitude == "terrain" and not autopilot.follows_terrain:
        raise InputError(
            f"{autopilot.title} has no altitudes above terrain in a mission: use {relative} with a HeightBand"
        )
    if aircraft := options.aircraft:
        if kind != "copter":
            raise InputError(f"DJI's missions are for a Hover in the air, not for a {kind}: export a .plan")
        if options.altitude == "amsl" and not aircraft.app.holds_return_height:
            raise InputError(f"{aircraft.app.title} has no altitudes above sea level: use {relative}")
        low, high = RETURN_HEIGHTS[0], aircraft.app.heights[1]
        if options.return_height is not None and not low <= options.return_height <= high:
            given = Argument("return_height", options.return_height)
            raise InputError(f"{aircraft.app.title} takes a return height from {low} to {high:g} m, not {given}")
    if kind == "sub" and (kind not in autopilot.models or options.altitude == "amsl"):
        needs = f"{Argument('autopilot', 'ardupilot')} and {relative}"
        raise InputError(f"an underwater mission is for ArduSub: it needs {needs}")
    model = model_of(autopilot.name, kind, options.parameters, wind, options.return_height, options.aircraft)
    if isinstance(model, PlaneModel):
        model.check_runways(route.internal.stops[0].runway, route.internal.stops[-1].runway, options.parameters)
    return model


def _fitted(
    route: Route, basis: Basis, fitter: CornerFitter, home: Home, failsafe: Failsafe, options: ExportOptions
) -> FlownMission:
    """Fits the mission. Where a multirotor lacks room, it tries another way in, or landing by a return."""
    if not isinstance(model := fitter.model, CopterModel):
        return PlaneFitter(route, _wing_of(route), fitter).fit(basis)
    kind = DJIFitter if options.aircraft else CopterFitter
    copter = kind(route, fitter, model, home.takes_off, basis.spare, options.max_items, failsafe != "continue")
    # DJI's aircraft have their own way in, and a start that is moving is in the air already.
    may_lead = model.vehicle == "copter" and not (options.aircraft or starts_moving(route))
    may_lead &= all(contact.kind is not LegKind.TAKEOFF for contact in route.contacts)

    def led_in() -> CopterFitter:
        return copter._replace(takes_off=True, way_in=way_in(route, basis, fitter.site.volume, home.point))

    copter = led_in() if may_lead and not home.takes_off else copter
    finding = first_finding(flown := copter.fit(), fitter.obstacles)
    if finding and may_lead and home.takes_off and flown.flight.items[finding.row] == 1 and options.home is not None:
        copter = led_in()
        finding = first_finding(flown := copter.fit(), fitter.obstacles)
    if finding and flown.steps[-1].command == Command.LAND and fitter.site.is_home(route.points[-1]):
        returning = copter._replace(returns=True).fit()
        return (
            returning
            if returning.steps[-1].command == Command.RETURN and not first_finding(returning, fitter.obstacles)
            else flown
        )
    return flown


def _with_return(flown: FlownMission, fitter: CornerFitter, failsafe: Failsafe, options: ExportOptions) -> FlownMission:
    """States a DJI mission's failsafe and return height. Where its file holds that, it is by default the least safe."""
    model = flown.model
    if options.aircraft and options.aircraft.app.holds_return_height and options.return_height is None:
        height = least_return_height(flown, fitter.obstacles, RETURN_HEIGHTS) or USUAL_CEILING
        # It returns no higher than the app's limit, so a proof may rest on a greater height only if the user gives it.
        model = model.with_values(return_height=min(height, USUAL_CEILING) if failsafe == "return" else height)
    mission = replace(flown.mission, failsafe=failsafe, return_height=float(model.values["return_height"]))
    if flown.steps[-1].command == Command.RETURN:
        return flown_at(flown.site, mission, model, flown.position_error, flown.stops)
    return flown._replace(mission=mission, model=model)


def _summary(route: Route, flown: FlownMission, home: Home, options: ExportOptions) -> Iterator[str]:
    """Yields the sentences that say what the mission holds."""
    items, place, model = flown.mission.items, flown.mission.home, flown.model
    assert place is not None
    waypoints = [item for item in items if item.command == Command.WAYPOINT]
    stops = sum(item.params[0] > 0 or bool(options.aircraft) for item in waypoints[1:-1])
    takeoff = "a take-off" if items[0].command == Command.TAKEOFF else "no take-off"
    yield (
        f"{len(items)} items for {model.autopilot.title}, flown in {flown.flight.duration:.0f} s, with "
        f"{len(waypoints)} waypoints, {stops} {'stop' if stops == 1 else 'stops'} on the way and "
        f"{'a dive' if model.vehicle == 'sub' else takeoff}."
    )
    if ending := _ENDINGS.get(items[-1].command):
        yield f"It ends {ending}."
    datum = {"relative": "home", "amsl": "sea level", "terrain": "the terrain"}[options.altitude]
    yield f"Altitudes are above {datum}. Home is at {place.lat:.7f}, {place.lon:.7f}, {place.alt:.2f} m, {home.source}."
    if options.aircraft:
        yield from app_settings(flown.mission, options.aircraft)
    elif model.vehicle == "plane":
        yield f"It passes within {greatest_miss(route, flown)[0]:.0f} m of each place."
