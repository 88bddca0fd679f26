"""Whether a flight fits its tethers, and leaves them free.

A cable that is reeled in is taut. It wraps if it makes a whole turn round something that the shortest cable need not
go round, or if it does not lie at the end of a round as it did at the start.

From the anchor to the start, the cable is straight if nothing is between, and otherwise lies along the vehicle's own
path, without rules. Outside the bounds it is taken to be straight.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from navkit._core.cable.cable import Cable
from navkit._core.search.search import Outcome
from navkit._utils.validate import Floats, Triple, frozen
from navkit.motion import Trajectory
from navkit.motion.vehicle import FREE_DOMAINS
from navkit.planning.explain.failures import explain_limit
from navkit.planning.failure import Failure, Remedy, Status, as_text
from navkit.planning.pathfinder import Path, Pathfinder, Steps, joined
from navkit.planning.request import Request
from navkit.planning.route import PaidOut
from navkit.planning.tour.snapping import snapped_places
from navkit.rules.rulebook import NO_RULES, PlacedTether
from navkit.volume import Volume
from navkit.volume.overlays.derived_tier import with_room_for

_REACH = 8  # voxels, besides two radii, within which an anchor must see room for the vehicle
_SAGITTA = 1 / 128  # voxels between a curve and the chords that stand for it
_HAIR = 1 / 128  # voxels
_SHORTER = Remedy("lengthen that"), Remedy("move its anchor")
_UNWIND = Remedy("come back the way that it went"), Remedy("split any Line that leads round it")


class Track(NamedTuple):
    """Where the cable's end goes."""

    points: Floats
    length: float
    error: float = 0  # metres by which it may be off the legs between them
    is_round: bool = False  # whether the cable must lie as at first, if the end then went straight to its start

    @classmethod
    def of(cls, volume: Volume, path: Path, trajectory: Trajectory | None = None) -> Track:
        """Takes the trajectory, if there is one, between the path's ends."""
        is_round = math.dist(path.points[0], path.points[-1]) < volume.voxel_size
        if trajectory is None:
            return cls(path.points, path.length, 0, is_round)
        pieces, error = trajectory.pieces, _SAGITTA * volume.voxel_size
        bends = np.linalg.norm(np.diff(pieces.controls, 2, axis=1), axis=2).max(axis=1)
        places = pieces.motion(pieces.times_by(np.floor(np.sqrt(0.75 * bends / error)) + 1))[0]
        points = np.vstack([path.points[0], places, path.points[-1]])
        return cls(points, max(path.length, trajectory.length), error, is_round)


def takes_up_slack(request: Request, tether: PlacedTether) -> bool:
    """On a surface the cable drags, and so lies where the vehicle has been."""
    return tether.reels_in and request.domain in FREE_DOMAINS


def paid_out(request: Request, finder: Pathfinder, track: Track) -> Steps[list[PaidOut] | Failure]:
    """Follows each tether from its anchor to the start, and then all along. It fails if one runs out or wraps."""
    free, gap = _in_free_space(request.base, track.points)
    cables = []
    for tether in request.rulebook.tethers:
        is_taut = takes_up_slack(request, tether)
        lead = yield from lead_to(request, finder, tether, _triple((free if is_taut else track.points)[0]))
        if isinstance(lead, Failure):
            return lead
        if is_taut:
            cable, beyond = pulled_along(request.base, lead)
            first, turns = cable.copy(), cable.follow(free)
            if place := (yield from _wound_at(request, finder, tether, free, turns)):
                cause = f"The cable of {tether.name}, winds round the geometry on the way to {as_text(place)}."
                return Failure(Status.INFEASIBLE, cause, place, _UNWIND)
            if track.is_round and not cable.leads_to(first):
                place = _rounded((corners := cable.corners())[len(corners) // 2])
                cause = f"The round leaves the cable of {tether.name}, looped round the geometry at {as_text(place)}."
                return Failure(Status.INFEASIBLE, cause, place, _UNWIND)
            needed, corners = beyond + cable.longest + gap + track.error, cable.corners(at_longest=True)
        else:
            needed, corners = lead.length + track.length, np.vstack([lead.points, track.points])
        if needed > tether.length:
            place = _rounded(corners[-1])
            cause = f"The way back to the anchor from {as_text(place)} is {needed:.2f} m, too long for {tether.name}."
            fewer = Remedy("leave out via points and rules that lead farther from it")
            return Failure(Status.INFEASIBLE, cause, place, (*_SHORTER, fewer))
        cables.append(PaidOut(needed, frozen(joined([np.vstack([tether.anchor, corners])]).points)))
    return cables


def lead_to(request: Request, finder: Pathfinder, tether: PlacedTether, start: Triple) -> Steps[Path | Failure]:
    """Finds the cable's way before the flight, from the anchor to a place."""
    way = yield from _lead(request, finder, tether.anchor, start, tether.length)
    if way == Outcome.OUT_OF_EXPANSIONS:
        return explain_limit(request)
    if isinstance(way, int):
        cause = f"No way joins the anchor {as_text(tether.anchor)} of {tether.name}, to the start."
        return Failure(Status.INFEASIBLE, cause, tether.anchor)
    return way


def pulled_along(volume: Volume, lead: Path) -> tuple[Cable, float]:
    """Returns a lead as a taut cable from where it comes into free space, and the metres before that."""
    cable = Cable(volume.internal.occupancy, lead.points[1].tolist())
    cable.follow(lead.points[1:])
    return cable.copy(), math.dist(*lead.points[:2])


def _wound_at(
    request: Request, finder: Pathfinder, tether: PlacedTether, points: Floats, turns: Floats
) -> Steps[Triple | None]:
    """Finds where the cable has made a whole turn, unless the shortest does so too, as in a spiral stairway."""
    for first, last in np.flatnonzero(np.diff(turns >= 1, prepend=False, append=False)).reshape(-1, 2):
        worst = first + turns[first:last].argmax()
        lead = yield from lead_to(request, finder, tether, _triple(points[worst]))
        if isinstance(lead, Failure) or pulled_along(request.base, lead)[0].turns < turns[worst] - 0.25:
            return _rounded(points[worst])
    return None


def _in_free_space(volume: Volume, points: Floats) -> tuple[Floats, float]:
    """Cuts off what is in the ground's voxels or beyond the bounds, and says how far that is from the rest."""
    inside = np.clip(points, *volume.bounds)
    rows = np.flatnonzero(volume.is_free(inside, 0))
    if not len(rows):
        return inside, 0
    kept = inside[rows]
    for row, end in ((rows[0], 0), (rows[-1], -1)):
        if length := math.dist(inside[row], inside[end]):
            way = (inside[end] - inside[row]) / length
            reach = min(volume.raycast(inside[row], way, 0), length) - _HAIR * volume.voxel_size
            inside[end] = inside[row] + max(reach, 0) * way
    nearest = kept[np.minimum(np.searchsorted(rows, np.arange(len(points))), len(rows) - 1)]
    nearest[: rows[0]], nearest[rows[-1] + 1 :] = inside[0], inside[-1]
    return np.vstack([inside[0], kept, inside[-1]]), float(np.linalg.norm(points - nearest, axis=1).max())


def _triple(point: Floats) -> Triple:
    x, y, z = point.tolist()
    return x, y, z


def _rounded(point: Floats) -> Triple:
    return _triple(point.round(2))


def _lead(request: Request, finder: Pathfinder, anchor: Triple, start: Triple, length: float) -> Steps[Path | int]:
    """Finds the cable's way: straight if nothing is between, and else as the vehicle would go with no rules.

    Its second point is the first in free space.
    """
    base, radius = request.base, request.radius
    ends = base.nearest_free([_entry(base, anchor, start), start], 0)
    if np.isnan(ends).any():
        return int(Outcome.DISCONNECTED)
    way: Path | int
    if base.segment_free(ends[0], ends[1], 0):
        way = joined([ends])
    elif request.domain not in FREE_DOMAINS:
        feet = finder.settled(anchor, length)
        way = (yield from finder.between(feet, start)) if feet else int(Outcome.DISCONNECTED)
    else:
        base = with_room_for(request.given, radius)  # without the margin, so that `check` finds the same way
        bare = request._replace(
            volume=base,
            space=base.internal.space(radius),
            rulebook=NO_RULES,
            vehicle=None,
            turn_penalty=0,
            places=[tuple(end) for end in ends.tolist()],
            names=["anchor", "start"],
            snap=2 * radius + _REACH * base.voxel_size,
            records=False,
        )
        (first, last), unruled = snapped_places(bare)[0], Pathfinder(bare)
        way = yield from unruled.between(first, last)
        unruled.close(0)
    if isinstance(way, int):
        return way
    points = np.vstack([anchor, ends[0], way.points, start])
    return Path(points, joined([points]).length)


def _entry(volume: Volume, anchor: Triple, start: Triple) -> Triple:
    """Finds where the straight line from an anchor that is outside the bounds comes into them."""
    gaps, way = np.clip(anchor, *volume.bounds) - anchor, np.subtract(start, anchor)
    share = np.divide(gaps, way, out=np.zeros(3), where=way != 0).max()
    return _triple(np.clip(anchor + share * way, *volume.bounds))
