"""An inspection by photos: the stops, the photos at each, their order, and the overlap that they have.

Along a strip of photos that overlap by a share `o`, a point is in 1 / (1 - o) of them. On any other shape it is that
count which is kept, of views whose directions differ enough to give depth.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from navkit._core.stills.stills import Stills, Tally
from navkit._utils.validate import Floats, Ints
from navkit.geometry.actions import Gimbal, Photo
from navkit.geometry.camera import Camera
from navkit.geometry.places import Waypoint
from navkit.inspection.candidates import Candidates
from navkit.inspection.goals import InspectionGoal
from navkit.inspection.visibility import Viewer
from navkit.motion.stops import Stop
from navkit.motion.vehicle import Limits
from navkit.planning.pathfinder import Pathfinder, run
from navkit.planning.request import Request
from navkit.planning.tour.tour import order_of
from navkit.surveying.result import Photos

PARALLAX_DEG = 10  # the least between two views that both count; Smith et al. find that 11 gives half the use
_EXPOSURE = 1  # seconds
_PHOTO_SECONDS = 4  # that a mission takes to steady, aim and expose
_PHOTOS_AT_A_STOP = 3  # Litchi holds 15 actions at a waypoint, and a photo takes four
_APART, _APART_OF_RANGE = 0.7, 1 / 6  # metres, which DJI needs between waypoints; and less in a narrow space
_PULLS = 0.5, 0.3, 0.15  # shares of the way to the line between a stop's neighbours


def views_for(overlap: float) -> int:
    """Returns the views that each point needs."""
    return math.ceil(round(1 / (1 - overlap), 6))


def via_for_photos(
    request: Request, viewer: Viewer, candidates: Candidates, goal: InspectionGoal, home: Floats | None
) -> list[Waypoint]:
    """Returns a waypoint for each photo, in flying order."""
    assert request.vehicle is not None
    limits, tally = request.vehicle.in_domain(request.domain).limits, _tally(viewer, goal)
    tally.add_places(candidates.places, *candidates.seen)
    tally.settle_needs()
    hop = goal.max_range / 2 / math.sqrt(views_for(goal.overlap))
    photo_seconds, stop_seconds = max(_PHOTO_SECONDS, goal.camera.min_interval), _seconds(limits, np.eye(3) * hop)
    stills = Stills(tally, goal.camera.pitch_deg, photo_seconds, stop_seconds.mean())
    weight = goal.coverage * viewer.target.areas[candidates.is_seeable].sum() * (1 - 1e-9)

    def covered(places: Floats) -> Ints:
        if not stills.cover(weight, _PHOTOS_AT_A_STOP, min(_APART, _APART_OF_RANGE * goal.max_range)):
            stills.cover(weight, len(viewer.target), 0)
        stops = np.array(stills.chosen(), int)
        return stops[_order(request, places[stops], home)]

    places = candidates.places
    stops = covered(places)
    for pull in _PULLS:
        for first in 0, 1:  # a stop's neighbours stay where they are
            rows, pulled, savings, detours = _pulled(request, candidates, limits, places[stops], home, first, pull)
            new = tally.add_places(pulled, *viewer.seen_from(pulled)) + np.arange(len(rows))
            stops[rows] = list(map(stills.move, stops[rows].tolist(), new.tolist(), savings, detours))
            places, stops = np.vstack([places, pulled]), stops[stops >= 0]
    return list(_waypoints([(places[stop], tally.aims_at(stop)) for stop in covered(places)], goal.camera))


def views_of(viewer: Viewer, photos: Photos, goal: InspectionGoal) -> Ints:
    """Counts each sample's views that are `PARALLAX_DEG` from each other, up to those that the overlap needs."""
    tally = _tally(viewer, goal)
    places, rows = np.unique(photos.position, axis=0, return_inverse=True)
    tally.add_places(places, *viewer.seen_from(places))
    for row, heading, pitch in zip(rows.ravel().tolist(), photos.heading_deg, photos.pitch_deg, strict=True):
        tally.take(row, heading, pitch)
    return np.array(tally.views())


def _tally(viewer: Viewer, goal: InspectionGoal) -> Tally:
    target, cosine = viewer.target, math.cos(math.radians(PARALLAX_DEG))
    return Tally(target.points, target.areas, *goal.camera.footprint(0.5), views_for(goal.overlap), cosine)


def _seconds(limits: Limits, legs: Floats) -> Floats:
    """Estimates the time of straight legs, from rest to rest."""
    lengths, rises = np.linalg.norm(legs, axis=1), legs[:, 2]
    rates = np.where(rises > 0, limits.climb or limits.speed, limits.descent or limits.speed)
    cruise = np.maximum(lengths / limits.speed, np.abs(rises) / rates)
    seconds: Floats = np.hypot(cruise, 2 * np.sqrt(lengths / (limits.accel or math.inf)))
    return seconds


def _order(request: Request, places: Floats, home: Floats | None) -> Ints:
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
    finder = Pathfinder(tour)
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
