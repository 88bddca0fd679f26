"""The margin that a flight keeps by default, for the errors of its autopilot and of its position."""

from __future__ import annotations

import math

import numpy as np

from navkit._utils.validate import Floats, Triple
from navkit.geometry.geodesy import MAP_ERROR
from navkit.planning.failure import Failure, Status
from navkit.planning.request import Request
from navkit.volume import Volume
from navkit.volume.building.limits import MAX_TIER
from navkit.volume.ground_queries import is_at_surface, is_on_ground

DEFAULT_SPARE = 0.05  # metres that a trajectory keeps beyond its radius, where it has no margin
GNSS_ERROR, SUBMERGED_ERROR = 3.0, 1.0  # metres
COPTER_ERROR, SUB_ERROR = 1.5, 1.0  # metres, of control under stock parameters
PAD_ERROR = 0.5  # metres, of position over home, which the autopilot takes where the vehicle stands
_ERROR_GROWTH = 0.8  # metres more for each metre away from home
_PLANE_ERROR = 1.0  # seconds of flight


def position_error(volume: Volume, domain: str) -> float:
    """Returns the error of position. A datum shift that states none counts as good here, though not in `check`."""
    shift = volume.datum_error if math.isfinite(volume.datum_error) else 0.0
    return max(SUBMERGED_ERROR, shift) if domain == "underwater" else GNSS_ERROR + max(MAP_ERROR, shift)


def near_home(error: float, away: Floats | float) -> Floats:
    """Returns the error of position at so many metres from home, in plan view."""
    errors: Floats = np.minimum(error, PAD_ERROR + _ERROR_GROWTH * np.asarray(away, float))
    return errors


def default_margin(request: Request) -> float | None:
    """Returns the spare that a request keeps where it has room, or `None` if it has its own or is for no mission."""
    vehicle = request.vehicle
    if vehicle is None or request.spare is not None or request.is_part:
        return None
    if (airframe := vehicle.airframe(request.domain)) is None:
        return None
    control_errors = {"copter": COPTER_ERROR, "plane": _PLANE_ERROR * vehicle.limits.speed, "sub": SUB_ERROR}
    return position_error(request.given, request.domain) + control_errors[airframe]


def lack_of_room(request: Request, margin: float) -> str:
    """Says what shows, without making a tier, that the margin cannot be kept. It is empty if nothing does."""
    volume, needed = request.given, request.radius + margin
    if needed - volume.radius_tiers[-1] > MAX_TIER * volume.voxel_size:
        return f"{margin:g} m is over {MAX_TIER} voxels"
    clearances = volume.clearance(np.array(request.places), max_distance=needed)
    for index in np.flatnonzero(clearances + request.snap < needed).tolist():
        is_end = index in (0, len(request.places) - 1)
        if not (is_end and request.may_land and _can_leave_vertically(request, request.places[index], needed)):
            return _lacked_by(request.names[index])
    return ""


def _can_leave_vertically(request: Request, place: Triple, needed: float) -> bool:
    volume, radius = request.given, request.radius
    if request.domain == "underwater":
        return is_at_surface(volume, place, radius)
    above = np.add(place, (0, 0, radius + 4 * volume.voxel_size))
    return is_on_ground(volume, place, radius) and bool(volume.raycast(above, (0, 0, 1)) > needed)


def lack_of_way(request: Request, failure: Failure) -> str:
    """Says why a request failed with the margin."""
    if failure.status is Status.UNREACHABLE or failure.place not in request.places:
        return "no way was found that has the room"
    return _lacked_by(request.names[request.places.index(failure.place)])


def _lacked_by(name: str) -> str:
    return f"the {name} lacks the room"
