"""The margin that a flight keeps by default, for the errors of its autopilot and of its position."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from navkit._utils.validate import Floats, Triple
from navkit.motion import FixedWing, Hover
from navkit.vehicles.hover.trajectory import Stop
from navkit.volume import Volume
from navkit.volume.building.limits import MAX_TIER
from navkit.volume.ground_queries import is_at_surface, is_on_ground

GNSS_ERROR, MAP_ERROR, SUBMERGED_ERROR = 3.0, 1.0, 1.0  # metres
COPTER_ERROR, SUB_ERROR = 1.5, 1.0  # metres, of control under stock parameters
PAD_ERROR = 0.5  # metres, of position over home, which the autopilot takes where the vehicle stands
_ERROR_GROWTH = 0.8  # metres more for each metre away from home
_PLANE_ERROR = 1.0  # seconds of flight


def position_error(volume: Volume, domain: str) -> float:
    """A datum shift that states no error counts as a good one here. `check` does not pass it."""
    shift = volume.datum_error if math.isfinite(volume.datum_error) else 0.0
    return max(SUBMERGED_ERROR, shift) if domain == "underwater" else GNSS_ERROR + max(MAP_ERROR, shift)


def near_home(error: float, away: Floats | float) -> Floats:
    """The error of position at so many metres from home, in plan view."""
    errors: Floats = np.minimum(error, PAD_ERROR + _ERROR_GROWTH * np.asarray(away, float))
    return errors


def default_margin(volume: Volume, vehicle: Hover | FixedWing, domain: str) -> float:
    in_air = COPTER_ERROR if isinstance(vehicle, Hover) else _PLANE_ERROR * vehicle.airspeed
    return position_error(volume, domain) + (SUB_ERROR if domain == "underwater" else in_air)


def lack_of_room(
    volume: Volume,
    vehicle: Hover | FixedWing,
    domain: str,
    stops: Sequence[Stop],
    names: Sequence[str],
    radius: float,
    margin: float,
    snap: float,
) -> str:
    """What shows, without making a tier, that the margin cannot be kept. Empty if nothing does."""
    needed, places = radius + margin, np.array([stop.place for stop in stops])
    if needed - volume.radius_tiers[-1] > MAX_TIER * volume.voxel_size:
        return f"{margin:g} m is over {MAX_TIER} voxels"
    for index in np.flatnonzero(volume.clearance(places, max_distance=needed) + snap < needed).tolist():
        place = stops[index].place
        if isinstance(vehicle, Hover) and index in (0, len(stops) - 1):
            if domain == "air" and is_on_ground(volume, place, radius):
                if volume.raycast(np.add(place, (0, 0, radius + 4 * volume.voxel_size)), (0, 0, 1)) > needed:
                    continue
            elif domain == "underwater" and is_at_surface(volume, place, radius):
                continue
        return _lacked_by(names[index])
    return ""


def lack_of_way(names: Sequence[str], places: Sequence[Triple], is_cut_off: bool, failed_at: Triple | None) -> str:
    """Why a request failed with the margin."""
    if is_cut_off or failed_at not in places:
        return "no way was found that has the room"
    return _lacked_by(names[places.index(failed_at)])


def _lacked_by(name: str) -> str:
    return f"the {name} lacks the room"


def lack_remark(lack: str) -> str:
    remedy = "A mission needs more room, or a spare of your own."
    return lack and f" It does not keep the margin for an autopilot's errors, as {lack}. {remedy}"
