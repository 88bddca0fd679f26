"""An inspection by photos: the stops, the photos at each, and their order."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator

import numpy as np

from navkit._core.stills.stills import Stills, Tally
from navkit._utils.validate import Floats, Ints
from navkit.geometry.actions import Gimbal, Photo
from navkit.geometry.camera import Camera
from navkit.geometry.places import Waypoint
from navkit.inspection.candidates import Candidates, elevation_sines
from navkit.inspection.goals import InspectionGoal
from navkit.inspection.overlap import overlap_of, tally_of, views_for
from navkit.inspection.visibility import Viewer
from navkit.motion.stops import Stop
from navkit.motion.vehicle import Limits
from navkit.planning.pathfinder import run
from navkit.planning.request import Request
from navkit.planning.tour.tour import order_of
from navkit.planning.tour.unwinding import finder_among

_EXPOSURE = 1  # seconds
_PHOTO_SECONDS = 4  # that a mission takes to steady, aim and expose
_PHOTOS_AT_A_STOP = 3  # Litchi holds 15 actions at a waypoint, and a photo takes four
_APART, _APART_OF_RANGE = 0.7, 1 / 6  # metres, which DJI needs between waypoints; and less in a narrow space
_OF_SLACK = 0.4  # of what the goal lets a flight miss: yet other samples will show more gaps
_PULLS = 0.4, 0.2  # shares of the way to the line between a stop's neighbours


def via_for_photos(
    request: Request, viewer: Viewer, candidates: Candidates, goal: InspectionGoal, home: Floats | None
) -> list[Waypoint]:
    """Returns a waypoint for each photo, in flying order."""
    assert request.vehicle is not None
    limits, places = request.vehicle.in_domain(request.domain).limits, candidates.places
    tally = tally_of(viewer, goal, places, candidates.seen)
    tally.settle_needs(*elevation_sines(goal.camera))
    stills = _covered(tally, goal.coverage * viewer.target.areas[candidates.is_seeable].sum(), goal, limits)
    stops = np.array(stills.chosen(), int)
    stops = stops[visit_order(request, places[stops], home)]
    for pull in _PULLS:
        for first in 0, 1:  # a stop's neighbours stay where they are
            rows, pulled, savings, detours = _pulled(request, candidates, limits, places[stops], home, first, pull)
            new = tally.add_places(pulled, *viewer.seen_from(pulled)) + np.arange(len(rows))
            stops[rows] = list(map(stills.move, stops[rows].tolist(), new.tolist(), savings, detours))
            places, stops = np.vstack([places, pulled]), stops[stops >= 0]
    poses = np.reshape([(*places[stop], *aim) for stop in stops for aim in tally.aims_at(stop)], (-1, 5))
    # Photos that are fitted to some samples leave gaps between those, which others show.
    dense = viewer.of(viewer.target.for_mending())
    found = overlap_of(dense, poses, candidates.places, goal)
    areas, tally, places = dense.target.areas, found.tally, found.places
    left = (1 - goal.coverage) * _OF_SLACK * areas[found.needs > 0].sum()
    stops = np.array(_covered(tally, tally.covered + areas[found.is_short].sum() - left, goal, limits).chosen(), int)
    stops = stops[visit_order(request, places[stops], home)]
    return list(_waypoints([(places[stop], tally.aims_at(stop)) for stop in stops], goal.camera))


def _covered(tally: Tally, area: float, goal: InspectionGoal, limits: Limits) -> Stills:
    """Adds photos until so many square metres have their views, in a way that every app can load if that will do."""
    hops = np.eye(3) * goal.max_range / 2 / math.sqrt(views_for(goal.overlap))
    seconds = max(_PHOTO_SECONDS, goal.camera.min_interval), _seconds(limits, hops).mean()
    stills, area = Stills(tally, goal.camera.pitch_deg, *seconds), area * (1 - 1e-9)
    if not stills.cover(area, _PHOTOS_AT_A_STOP, min(_APART, _APART_OF_RANGE * goal.max_range)):
        stills.cover(area, sys.maxsize, 0)
    return stills


def _seconds(limits: Limits, legs: Floats) -> Floats:
    """Estimates the time of straight legs, from rest to rest."""
    lengths, rises = np.linalg.norm(legs, axis=1), legs[:, 2]
    rates = np.where(rises > 0, limits.climb or limits.speed, limits.descent or limits.speed)
    cruise = np.maximum(lengths / limits.speed, np.abs(rises) / rates)
    seconds: Floats = np.hypot(cruise, 2 * np.sqrt(lengths / (limits.accel or math.inf)))
    return seconds


def visit_order(request: Request, places: Floats, home: Floats | None) -> Ints:
    """Orders places as `plan` would. Without a home, it starts nearest to a tether's anchor, or else at an extreme."""
    if len(places) < 2:
        return np.arange(len(places))
    if home is None:
        tethers = request.rulebook.tethers
        gaps = np.linalg.norm(places - (tethers[0][1] if tethers else places.mean(axis=0)), axis=1)
        points = np.vstack([places[gaps.argmin() if tethers else gaps.argmax()], places])
    else:
        points = np.vstack([home, places, home])
    stops = [Stop(tuple(point)) for point in points.tolist()]
    tour = request.with_stops(stops, ["stop"] * len(stops))._replace(via_count=len(places), reorders=True)
    finder = finder_among(request, points)
    order = run(order_of(tour, finder, tour.places))
    finder.close(0)
    return np.array([index - 1 for index in order or () if 0 < index <= len(places)])


def _pulled(
    request: Request,
    candidates: Candidates,
    limits: Limits,
    places: Floats,
    home: Floats | None,
    first: int,
    pull: float,
) -> tuple[Ints, Floats, Floats, Floats]:
    """Pulls every other stop toward its neighbours, or leaves it where the straight legs would not be clear.

    Returns those stops' rows, their new places, the seconds that each saves, and those that leaving it out would.
    """
    rows = np.arange(first, len(places), 2)
    ends = places[1:2], places[-2:-1]
    if home is not None or len(places) < 2:
        ends = (places if home is None else home[None],) * 2
    tour = np.vstack([ends[0], places, ends[1]])
    before, own, after = tour[rows], tour[rows + 1], tour[rows + 2]
    chord = after - before
    shares = ((own - before) * chord).sum(axis=1) / np.maximum((chord**2).sum(axis=1), 1e-12)
    pulled = own + pull * (before + shares.clip(0.25, 0.75)[:, None] * chord - own)
    volume, radius = request.volume, request.space.radius
    is_clear = volume.segment_free(before, pulled, radius) & volume.segment_free(pulled, after, radius)
    pulled = np.where((is_clear & candidates.space.holds(pulled))[:, None], pulled, own)
    was, now = (_seconds(limits, each - before) + _seconds(limits, after - each) for each in (own, pulled))
    return rows, pulled, was - now, was - _seconds(limits, chord)


def _waypoints(stops: list[tuple[Floats, list[tuple[float, float]]]], camera: Camera) -> Iterator[Waypoint]:
    """Turns one way round at each stop. A photo's hold lasts until the next may be taken; `plan` waits for the yaw."""
    poses: list[tuple[Floats, float, float]] = []
    for place, aims in stops:
        aims, facing = sorted(aims), poses[-1][1] if poses else 0
        widest = int(np.argmax(np.diff([heading for heading, _ in aims], prepend=aims[-1][0] - 360)))
        aims = aims[widest:] + aims[:widest]
        is_backward = math.cos(math.radians(aims[-1][0] - facing)) > math.cos(math.radians(aims[0][0] - facing))
        poses += [(place, *aim) for aim in (aims[::-1] if is_backward else aims)]
    is_fixed = camera.pitch_deg == (-90, -90)  # as a route takes a camera to be that no action has turned
    for (place, heading, pitch), (_, _, following) in zip(poses, poses[1:] + poses[-1:], strict=True):
        hold = max(_EXPOSURE + abs(following - pitch) / camera.max_pitch_rate_deg, camera.min_interval)
        actions = (Photo(),) if is_fixed else (Gimbal(pitch), Photo())
        yield Waypoint(place, heading, hold=math.ceil(10 * hold) / 10, actions=actions)
