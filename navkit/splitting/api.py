"""`sorties`, which checks its arguments and hands the job to a `Cutter`."""

from __future__ import annotations

import numbers
import reprlib
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np

from navkit._utils import validate
from navkit._utils.dates import Time
from navkit._utils.messages import Argument
from navkit._utils.validate import Triple
from navkit.autopilots.autopilot import Failsafe
from navkit.autopilots.registry import AutopilotName
from navkit.checking.simulation import Parameters
from navkit.errors import InputError
from navkit.geometry import LatLon, Line, Loiter, Runway, Waypoint
from navkit.geometry.georeference import georeference
from navkit.missions.options import ExportOptions
from navkit.motion import Vehicle
from navkit.planning import Route, Status
from navkit.planning import api as planning
from navkit.planning.arguments import Place, checked_volume
from navkit.planning.failure import as_text
from navkit.planning.route import with_any_battery
from navkit.rules import Flow
from navkit.rules.rulebook import rules_departing
from navkit.splitting.cutter import Cutter, Schedule
from navkit.splitting.job import Job
from navkit.splitting.result import Sorties
from navkit.surveying.result import CoveragePlan, route_of
from navkit.volume import Volume


def sorties(
    volume: Volume,
    plan: CoveragePlan | Route | Iterable[Place | Line],
    home: Place | Sequence[Place],
    *,
    vehicle: Vehicle | None = None,
    depart: Time | None = None,
    turnaround: float = 600,
    autopilot: AutopilotName | None = None,
    model: str | None = None,
    max_items: int | None = None,
    altitude: Literal["relative", "amsl", "terrain"] = "relative",
    failsafe: Failsafe | None = None,
    return_height: float | Literal["least"] | None = None,
    parameters: Parameters | None = None,
    origin: LatLon | None = None,
) -> Sorties:
    """Cuts a job into the fewest routes that each leave a home, return to it, and fit a battery and a mission.

    It keeps the job's order, and cuts within a line only to save a sortie. Each sortie is proved as its mission.

    Args:
        volume: From `build`.
        plan: From `survey`, or a route through `via` points, also one that is too long for its battery. With
            `vehicle`, it may be the `via` points themselves.
        home: A place, or a list of them. For a wing, a `Runway` or a `Loiter`.
        vehicle: For a list of `via` points. A plan has its own.
        depart: Of the first sortie, in a `Flow` with times. By default the plan's.
        turnaround: The seconds from the end of one sortie to the start of the next, in such a flow.
        autopilot: As for `export`, which cuts the job again if the sorties do not fit its own options.
        model: The DJI aircraft, or "Litchi" for that app's files.
        max_items: What the autopilot holds.
        altitude: As for `export`.
        failsafe: What the autopilot is set to do on losing its link.
        return_height: The metres above home at which it is set to return. By default each sortie has its own: the
            stock autopilot's if that is safe, and else the nearest that is. `export` writes changed ones only after
            "least", here or there, by which you vouch to set them.
        parameters: The autopilot's, as for `simulate`.
        origin: The place of (0, 0, 0), if the volume has no coordinate system. By default that is at sea level.

    Returns:
        The sorties. If they are not `ok`, their `message` names the place that cannot be flown to.

    Raises:
        InputError: The plan has failed for another reason than its battery, or an argument cannot be used.

    Examples:
        >>> volume = nk.build(nk.Terrain(np.zeros((40, 40)), cell_size=10), voxel_size=4, headroom=80)
        >>> field = nk.Box((50, 50, 0), (350, 350, 0))
        >>> plan = nk.survey(volume, field, nk.Hover(endurance=360), height=40, spacing=30)
        >>> flights = nk.sorties(volume, plan, (20, 20, 0))
        >>> plan.ok, flights.ok, len(flights)
        (False, True, 4)
    """
    homes = _homes(home)
    bases = [_base(checked_volume(volume), each) for each in homes]
    options = ExportOptions(
        origin, None, autopilot, None, altitude, max_items, 1, failsafe, return_height, parameters, model
    )
    if origin is not None:
        georeference(volume.crs, origin, "sorties")
    route = _whole(volume, plan, homes[0], vehicle)
    basis = route.internal.basis
    assert basis is not None
    first = next((rule.depart for rule in rules_departing(basis.rules, depart) if isinstance(rule, Flow)), None)
    schedule = Schedule(first, validate.not_negative(turnaround, "turnaround"))
    for each, base in zip(homes, bases, strict=True):  # one that is never the nearest would go unnoticed
        found = planning.plan(
            volume, each, each, route.vehicle, spare=basis.spare, rules=basis.rules, domain=route.domain
        )
        if found.status in (Status.START_OCCUPIED, Status.OUT_OF_BOUNDS):
            return Sorties(False, f"No sortie can start from the home at {as_text(base)}. {found.message}")
    job = Job(route, bases, isinstance(plan, CoveragePlan))
    camera = plan.camera_model if isinstance(plan, CoveragePlan) else None
    return Cutter(volume, route, homes, bases, job, camera, schedule).cut(options)


def _homes(home: Any) -> list[Place]:
    is_list = isinstance(home, list | tuple) or (isinstance(home, np.ndarray) and home.ndim > 0)
    if is_list and not len(home):
        raise InputError(f"{Argument('home', is_noun=True)} is empty: give a place, or several")
    return list(home) if is_list and not isinstance(home[0], numbers.Real) else [home]


def _base(volume: Volume, home: Place) -> Triple:
    place = home.place if isinstance(home, Waypoint | Loiter | Runway) else home
    return validate.point(volume.internal.in_world(place, "home"), "home")


def _whole(volume: Volume, plan: object, home: Place, vehicle: Vehicle | None) -> Route:
    """Returns the job as one route, whatever battery that would take."""
    if isinstance(plan, CoveragePlan | Route):
        if vehicle is not None:
            raise InputError(f"the plan has its own vehicle: leave {Argument('vehicle', is_noun=True)} out")
        if isinstance(plan, CoveragePlan) and not (plan.ok or plan.needs_sorties):
            raise InputError(f"the plan is not ok, and sorties would not mend that: {plan.message}")
        route = route_of(plan)
    elif isinstance(plan, Iterable) and vehicle is not None:
        route = planning.plan(volume, home, home, vehicle, via=plan)
    else:
        kinds = f"a CoveragePlan, a Route, or via points with {Argument('vehicle', is_noun=True)}"
        raise InputError(f"plan must be {kinds}, not {reprlib.repr(plan)}")
    if not (route := with_any_battery(route)).ok:
        raise InputError(f"the route is {route.status.name}, and sorties would not mend that: {route.message}")
    if route.vehicle is None or route.vehicle.airframe(route.domain) is None:
        raise InputError("sorties are fitted as missions: plan with a vehicle that has those, such as Hover()")
    return route
