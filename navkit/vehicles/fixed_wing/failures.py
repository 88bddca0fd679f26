"""Why a fixed wing has no route, and which limit to relax."""

from __future__ import annotations

import math

import numpy as np

from navkit._utils.validate import Triple
from navkit.motion import FixedWing
from navkit.planning.explain.blocking_rule import rule_at
from navkit.planning.explain.failures import Failure, as_text
from navkit.planning.request import Request
from navkit.planning.route import Status
from navkit.planning.tour.tour import Tour
from navkit.rules.obstacles import Obstacles
from navkit.vehicles.fixed_wing.poses import Air
from navkit.vehicles.fixed_wing.runways import RUNWAY_SHARE, runway_fault, runway_line

_CHORDS = 256  # of a loiter's circle
_CIRCLE_SPARE = 0.02  # metres, for a mission's rounding
_NEARBY = 4  # turn radii round the place of a failure in which the path's steepness counts


def before_search(request: Request, vehicle: FixedWing) -> Failure | None:
    """A wind that it cannot beat, or a loiter or a runway that is not clear."""
    if (speed := math.hypot(*request.wind)) >= vehicle.airspeed:
        return Failure(
            Status.INFEASIBLE,
            f"The Flow of {speed:.3g} m/s is at or above the airspeed of {vehicle.airspeed:g} m/s, so the vehicle "
            "cannot choose its course. Raise airspeed, or wait for less wind.",
        )
    for index, status in ((0, Status.START_OCCUPIED), (-1, Status.GOAL_OCCUPIED)):
        if failure := _on_runway(request, vehicle, index, status):
            return failure
        if (circle := request.stops[index].circle) is None:
            continue
        volume, subject = request.volume, f"The {request.names[index]}'s Loiter, a circle of {circle.radius:g} m,"
        points = np.array([circle.point_at(math.tau * step / _CHORDS) for step in range(_CHORDS + 1)])
        sag = circle.radius * (1 - math.cos(math.pi / _CHORDS)) + _CIRCLE_SPARE
        if not ((volume.bounds[0] + sag <= points) & (points <= volume.bounds[1] - sag)).all():
            message = f"{subject} leaves the bounds. Move it, or build with wider bounds."
            return Failure(Status.OUT_OF_BOUNDS, message, circle.centre)
        is_clear = volume.segment_free(points[:-1], points[1:], request.space.radius, spare=sag)
        if not is_clear.all():
            probes = points[:-1][~is_clear][:, None] + sag * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
            blocked = probes[~volume.is_free(probes, request.space.radius)]
            place = tuple((blocked if len(blocked) else probes[0])[0].tolist())
            cause = request.base.is_free(place, request.space.radius) and rule_at(request.base, request.barriers, place)
            trouble = f"is ruled out by {cause}," if cause else "is not clear of the geometry"
            message = f"{subject} {trouble} at {_rounded(place)}. Move it, or lower the turn radius."
            return Failure(status, message, place)
    return None


def _on_runway(request: Request, vehicle: FixedWing, index: int, status: Status) -> Failure | None:
    stop, volume = request.stops[index], request.base
    if stop.runway is None:
        return None
    place, lands = np.array(stop.runway.place), index < 0
    radius = request.radius + RUNWAY_SHARE * (request.space.radius - request.radius)
    line = runway_line(place, np.array(stop.place), vehicle.airspeed * lands)
    fault = runway_fault(
        Obstacles(volume, request.barriers), place, np.column_stack([line, np.full(len(line), radius)])
    )
    if fault is None:
        return None
    subject = f"The {'approach to' if lands else 'launch from'} {stop.runway!r}"
    remedy = "Move it, or give it another heading" + " or a steeper glide_deg" * lands
    point = tuple(line[fault.row].tolist())
    return Failure(status, f"{subject} {fault.trouble} at {_rounded(point)}. {remedy}.", point)


def in_stops(air: Air, tour: Tour) -> Failure | None:
    for name, stop in zip(tour.names, tour.stops, strict=True):
        for end in air.at_end(stop, True)[:1] if stop.circle else filter(None, [air.pose_of(stop)]):
            if air.is_too_steep(end) and (stop.circle or stop.velocity):
                limit = "max_climb_deg" if end.slope > 0 else "max_descent_deg"
                return Failure(
                    Status.INFEASIBLE,
                    f"The {name} needs a flight path of {math.degrees(math.atan(end.slope)):.3g} degrees through the "
                    f"air, which is beyond {limit}. Raise that, or change the {name}.",
                    stop.place,
                )
    return None


def in_section(vehicle: FixedWing, air: Air, tour: Tour, section: int, place: Triple) -> Failure:
    path, radius = tour.paths[section].points, air.frame.turn_radius
    gaps = np.linalg.norm(path - place, axis=1)
    first = int(gaps.argmin())
    ahead = path[max(first - 1, 0) : first + 2 + int((gaps[first:] < _NEARBY * radius).sum())]
    rise, run = ahead[-1, 2] - ahead[0, 2], np.hypot(*np.diff(ahead[:, :2], axis=0).T).sum()
    turning = (
        f"lower turn_radius from {radius:.3g} m"
        if vehicle.turn_radius
        else f"raise max_bank_deg or lower airspeed, which give a turn radius of {radius:.3g} m"
    )
    if (rolled := 1 / math.sqrt(math.pi * air.frame.sharpness)) > radius:  # as `spans.pxi` widens its turns
        turning = (
            f"raise max_roll_rate_deg from {vehicle.max_roll_rate_deg:g} or lower airspeed, which widen its turns to a "
            f"radius of {rolled:.3g} m"
        )
    if not -air.frame.descent <= air.level <= air.frame.climb:
        limit = "max_climb_deg" if air.level > 0 else "max_descent_deg"
        advice = f"It cannot hold its height in a vertical Flow of {air.wind[2] * air.airspeed:.3g} m/s: raise {limit}"
    elif rise > air.frame.climb * run:
        advice = f"There is no room to climb: raise max_climb_deg from {vehicle.max_climb_deg:g}, or {turning}"
    elif -rise > air.frame.descent * run:
        advice = f"There is no room to descend: raise max_descent_deg, or {turning}"
    else:
        advice = f"There is no room to turn: {turning}"
    ends = tour.stops[section : section + 2]
    headings = (
        ", or leave a heading free" if any(stop.heading_deg is not None or stop.velocity for stop in ends) else ""
    )
    return Failure(
        Status.INFEASIBLE,
        f"There is a way from the {tour.names[section]} to the {tour.names[section + 1]}, but none was found that this "
        f"fixed wing can fly. It failed near {_rounded(place)}. {advice}{headings}. `points` has the straight legs.",
        place,
    )


def _rounded(place: Triple) -> str:
    return as_text(round(coordinate, 2) for coordinate in place)
