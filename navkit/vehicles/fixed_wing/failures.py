"""Why a fixed wing has no route, and which limit to relax."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from navkit._core.search.search import Outcome
from navkit._utils.messages import Argument
from navkit._utils.validate import Triple
from navkit.geometry.places import mix_up
from navkit.motion.stops import Circle
from navkit.planning.explain.blocking_rule import rule_at
from navkit.planning.explain.failures import explain
from navkit.planning.failure import Failure, Remedy, Status, as_text
from navkit.planning.request import Request
from navkit.planning.tour.tour import Tour
from navkit.rules.obstacles import Obstacles
from navkit.vehicles.fixed_wing.demands import Excess
from navkit.vehicles.fixed_wing.lines import Astray
from navkit.vehicles.fixed_wing.poses import WingInWind
from navkit.vehicles.fixed_wing.runways import RUNWAY_SHARE, runway_fault, runway_line, steepest_glide
from navkit.vehicles.fixed_wing.trajectory import TurnLimits, wind_of

if TYPE_CHECKING:
    from navkit.vehicles.fixed_wing.vehicle import FixedWing

_CHORDS = 256  # of a loiter's circle
_GRAZING = 1e-3  # voxels from blocked space
_CIRCLE_SPARE = 0.02  # metres, for a mission's rounding
_ANOTHER_WAY = Remedy("lead it round that place with {}", "via")
_NEARBY = 4  # turn radii round the place of a failure in which the path's steepness counts


def before_search(request: Request, vehicle: FixedWing) -> Failure | None:
    """Refuses a wind that it cannot beat, or a loiter or a runway that is not clear."""
    if (speed := math.hypot(*wind_of(request.rulebook.flow))) >= vehicle.airspeed:
        cause = (
            f"The Flow of {speed:.3g} m/s is at or above the {vehicle.terms.speed} of {vehicle.airspeed:g} m/s, so the "
            "vehicle cannot choose its course."
        )
        return Failure(
            Status.INFEASIBLE,
            cause,
            None,
            (Remedy("raise {}", vehicle.terms.speed), Remedy(f"wait for less {vehicle.terms.flow}")),
        )
    for index, status in ((0, Status.START_OCCUPIED), (-1, Status.GOAL_OCCUPIED)):
        end = request.names[index], request.stops[index].place
        if mix_up(end[1][:2], request.volume.crs, request.volume.bounds):
            return explain(request, Outcome.START_OUTSIDE, end, end)
        if failure := _on_runway(request, vehicle, index, status):
            return failure
        if (circle := request.stops[index].circle) is None:
            continue
        volume, subject = request.volume, f"The {request.names[index]}'s Loiter, a circle of {circle.radius:g} m,"
        points = np.array([circle.point_at(math.tau * step / _CHORDS) for step in range(_CHORDS + 1)])
        sag = circle.radius * (1 - math.cos(math.pi / _CHORDS)) + _CIRCLE_SPARE
        if not ((volume.bounds[0] + sag <= points) & (points <= volume.bounds[1] - sag)).all():
            remedies = Remedy("move it"), Remedy("build with wider {}", "bounds")
            return Failure(Status.OUT_OF_BOUNDS, f"{subject} leaves the bounds.", circle.centre, remedies)
        is_clear = volume.segment_free(points[:-1], points[1:], request.space.radius, spare=sag)
        if not is_clear.all():
            probes = points[:-1][~is_clear][:, None] + sag * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
            blocked = probes[~volume.is_free(probes, request.space.radius)]
            place = tuple((blocked if len(blocked) else probes[0])[0].tolist())
            base, barriers = request.base, request.rulebook.barriers
            rule = base.is_free(place, request.space.radius) and rule_at(base, barriers, place)
            trouble = f"is ruled out by {rule}," if rule else "is not clear of the geometry"
            remedies = Remedy("move it"), Remedy("lower the turn radius")
            return Failure(status, f"{subject} {trouble} at {_rounded(place)}.", place, remedies)
    return None


def _on_runway(request: Request, vehicle: FixedWing, index: int, status: Status) -> Failure | None:
    stop, volume = request.stops[index], request.base
    if stop.runway is None:
        return None
    place, lands = np.array(stop.runway.place), index < 0
    steepest = steepest_glide(vehicle, stop.runway.heading_deg, wind_of(request.rulebook.flow))
    if lands and stop.runway.glide_deg > steepest:
        cause = f"The approach to {stop.runway!r} is steeper than the vehicle can descend, which is {steepest:g}°."
        remedies = Remedy(f"give it a glide_deg of {steepest:g} or less"), Remedy("raise {}", vehicle.terms.descent)
        return Failure(Status.INFEASIBLE, cause, tuple(place.tolist()), remedies)
    radius = request.radius + RUNWAY_SHARE * (request.space.radius - request.radius)
    line = runway_line(place, np.array(stop.place), vehicle.airspeed if lands else 0)
    balls = np.column_stack([line, np.full(len(line), radius)])
    fault = runway_fault(Obstacles(volume, request.rulebook.barriers), place, balls)
    if fault is None:
        return None
    subject = f"The {'approach to' if lands else 'launch from'} {stop.runway!r}"
    may_steepen = lands and stop.runway.glide_deg < steepest
    remedy = Remedy("give it another heading or a steeper glide_deg" if may_steepen else "give it another heading")
    point = tuple(line[fault.row].tolist())
    return Failure(status, f"{subject} {fault.trouble} at {_rounded(point)}.", point, (Remedy("move it"), remedy))


def in_stops(vehicle: FixedWing, wing: WingInWind, tour: Tour) -> Failure | None:
    for name, stop in zip(tour.names, tour.stops, strict=True):
        for end in wing.at_end(stop, True)[:1] if stop.circle else filter(None, [wing.pose_of(stop)]):
            if wing.is_too_steep(end) and (stop.circle or stop.velocity):
                limit = vehicle.terms.climb if end.slope > 0 else vehicle.terms.descent
                angle = math.degrees(math.atan(end.slope))
                cause = (
                    f"The {name} needs a path of {angle:.3g} degrees through the {vehicle.terms.fluid}, "
                    f"which is beyond {limit}."
                )
                remedies = Remedy("raise {}", limit), Remedy(f"change the {name}")
                return Failure(Status.INFEASIBLE, cause, stop.place, remedies)
    return None


def in_vertical_flow(vehicle: FixedWing, wing: WingInWind, tour: Tour) -> Failure | None:
    """Refuses a section whose goal it is carried above, or below, whichever way it flies."""
    wind = wing.wind[2]
    slope = wing.limits.descent if wind > 0 else wing.limits.climb
    drift = abs(wind) - math.sin(math.atan(slope))  # at least, for each metre through the air
    for section, (start, goal) in enumerate(pairwise(tour.stops)):
        flown = 0 if start.circle or goal.circle else math.dist(start.place, goal.place) / (1 + math.hypot(*wing.wind))
        if drift > 0 and np.sign(wind) * (goal.place[2] - start.place[2]) < drift * flown:
            return in_section(vehicle, wing, tour, section, start.place)
    return None


def out_of_steps(request: Request, vehicle: FixedWing, spent: int, more: int) -> Failure:
    """Blames no limit of the vehicle's, as there may well be a flight. `more` expansions buy a longer search."""
    if (limit := request.stated_limit) is None:
        end, remedy = f"gave up after {spent} expansions", Remedy("pass {} to search on", "max_expansions", more)
    else:
        end, remedy = f"stopped at {Argument('max_expansions', limit)}", Remedy("raise {}", "max_expansions")
    cause = f"There is a way, but the search for one that this {vehicle.terms.name} can {vehicle.terms.verb} {end}."
    return Failure(
        Status.EXPANSION_LIMIT,
        cause,
        None,
        (remedy, Remedy(f"lead it through open {vehicle.terms.fluid} with {{}}", "via")),
    )


def with_grazing_stop(failure: Failure, request: Request, tour: Tour) -> Failure:
    """Names the first stop that touches blocked space. It is free, but no curve through it can be proved."""
    places, voxel = np.array([stop.place for stop in tour.stops]), request.volume.voxel_size
    has_room = request.volume.segment_free(places, places, request.space.radius, spare=_GRAZING * voxel)
    if has_room.all():
        return failure
    name = tour.names[int(has_room.argmin())]
    note = f"The {name} is at the very edge of the free space, where no curve can be proved."
    remedy = Remedy(f"move that place {voxel / 10:.3g} m further into the open")
    return failure.with_notes(note)._replace(remedies=(remedy, *failure.remedies))


def in_section(vehicle: FixedWing, wing: WingInWind, tour: Tour, section: int, place: Triple) -> Failure:
    path, radius = tour.paths[section].points, wing.limits.turn_radius
    gaps = np.linalg.norm(path - place, axis=1)
    first = int(gaps.argmin())
    ahead = path[max(first - 1, 0) : first + 2 + int((gaps[first:] < _NEARBY * radius).sum())]
    rise, run = ahead[-1, 2] - ahead[0, 2], np.hypot(*np.diff(ahead[:, :2], axis=0).T).sum()
    remedies = [_tighter_turns(vehicle, wing)]
    if not -wing.limits.descent <= wing.level <= wing.limits.climb:
        trouble = f"It cannot hold its height in a vertical Flow of {wing.wind[2] * wing.airspeed:.3g} m/s."
        remedies = [Remedy("raise {}", vehicle.terms.climb if wing.level > 0 else vehicle.terms.descent)]
    elif rise > wing.limits.climb * run:
        trouble = "There is no room to climb."
        remedies.insert(0, Remedy(f"raise {{}} from {vehicle.max_climb_deg:g}", vehicle.terms.climb))
    elif -rise > wing.limits.descent * run:
        trouble = "There is no room to descend."
        remedies.insert(0, Remedy("raise {}", vehicle.terms.descent))
    else:
        trouble = "There is no room to turn."
    if any(stop.heading_deg is not None or stop.velocity for stop in tour.stops[section : section + 2]):
        remedies.append(Remedy("leave a heading free"))
    cause = (
        f"There is a way from the {tour.names[section]} to the {tour.names[section + 1]}, but none was found that this "
        f"{vehicle.terms.name} can {vehicle.terms.verb}. It failed near {_rounded(place)}. {trouble}"
    )
    return Failure(Status.INFEASIBLE, cause, place, tuple(remedies), ("`points` has the straight legs.",))


def on_line(vehicle: FixedWing, wing: WingInWind, tour: Tour, astray: Astray) -> Failure:
    tolerance = next(stop.tolerance for stop in tour.stops[astray.leg :: -1] if stop.tolerance)
    wider = Remedy("give the Line a wider tolerance")
    if astray.is_blocked:
        trouble, remedies = "There is no room to round its bends clear of what is near.", [Remedy("move the Line")]
    elif astray.slope:
        way, limit = ("climbs", vehicle.terms.climb) if astray.slope > 0 else ("descends", vehicle.terms.descent)
        trouble = f"It is too steep: it {way} at {math.degrees(math.atan(abs(astray.slope))):.3g} degrees."
        if wing.wind[:2].any():
            trouble += f" A {vehicle.terms.flow} from behind makes that steeper in the {vehicle.terms.fluid}."
        remedies = [Remedy("raise {}", limit), wider]
    else:
        trouble = "It bends too sharply."
        remedies = [wider, Remedy("part it into two Lines there"), _tighter_turns(vehicle, wing)]
    cause = (
        f"No flight was found that keeps within {tolerance:g} m of the Line near {_rounded(astray.place)}, after "
        f"the {tour.names[astray.leg]}. {trouble}"
    )
    return Failure(Status.INFEASIBLE, cause, astray.place, tuple(remedies), ("`points` has the straight legs.",))


def with_track_limits(failure: Failure, limits: TurnLimits) -> Failure:
    climb, descent = (math.degrees(math.atan(slope)) for slope in (limits.climb, limits.descent))
    return failure.with_notes(
        f"The changes of the Flow leave it turns of {limits.turn_radius:.3g} m, climbs of {climb:.3g} degrees and "
        f"descents of {descent:.3g}."
    )


def stalled(vehicle: FixedWing, place: Triple) -> Failure:
    cause = f"At {vehicle.airspeed:g} m/s it cannot hold its course against the Flow near {_rounded(place)}."
    return Failure(Status.INFEASIBLE, cause, place, (Remedy("raise {}", vehicle.terms.speed), _ANOTHER_WAY))


def in_rough_flow(vehicle: FixedWing, excess: Excess) -> Failure:
    turn = Remedy("lower {}", "turn_radius") if vehicle.turn_radius else Remedy("raise {}", "max_bank_deg")
    verb, remedy = {
        "turn": ("turn", turn),
        "roll": ("steer", turn) if vehicle.rudder_seconds else ("roll", Remedy("raise {}", "max_roll_rate_deg")),
        "climb": ("climb", Remedy("raise {}", vehicle.terms.climb)),
        "descent": ("descend", Remedy("raise {}", vehicle.terms.descent)),
        "pitch": ("pitch", Remedy("raise {}", "max_pitch_rate_deg")),
    }[excess.limit]
    cause = f"It is not proved to {verb} fast enough to hold its course in the Flow near {_rounded(excess.place)}."
    return Failure(Status.INFEASIBLE, cause, excess.place, (remedy, _ANOTHER_WAY))


def off_heading(name: str, place: Triple) -> Failure:
    cause = f"The Flow at the {name} changes too fast for its heading to be met."
    return Failure(Status.INFEASIBLE, cause, place, (Remedy("give it a velocity in place of the heading"),))


def in_loiter(name: str, circle: Circle, needed: float | None) -> Failure:
    cause = f"The {name}'s Loiter, a circle of {circle.radius:g} m, cannot be held in the Flow there."
    wider = [Remedy(f"give it a radius of {math.ceil(needed)} m")] if needed else []
    return Failure(Status.INFEASIBLE, cause, circle.centre, (*wider, Remedy("move it")))


def _tighter_turns(vehicle: FixedWing, wing: WingInWind) -> Remedy:
    radius, airspeed = wing.limits.turn_radius, Argument("airspeed", is_noun=True)
    rolled = 1 / math.sqrt(math.pi * wing.limits.sharpness)
    if rolled > radius and not vehicle.rudder_seconds:  # as the kernel widens its turns
        widened = f"or lower {airspeed}, which widen its turns to a radius of {rolled:.3g} m"
        return Remedy(f"raise {{}} from {vehicle.max_roll_rate_deg:g} {widened}", "max_roll_rate_deg")
    if vehicle.turn_radius:
        return Remedy(f"lower {{}} from {vehicle.turn_radius:.3g} m", "turn_radius")
    return Remedy(f"raise {{}} or lower {airspeed}, which give a turn radius of {radius:.3g} m", "max_bank_deg")


def _rounded(place: Triple) -> str:
    return as_text(round(coordinate, 2) for coordinate in place)
