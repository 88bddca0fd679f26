"""What an inspection's real route sees, and why it misses the rest."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.messages import Argument
from navkit._utils.validate import frozen
from navkit.geometry.actions import Video
from navkit.inspection.candidates import BEYOND_GIMBAL, HIDDEN, OUT_OF_REACH, REASONS, SEEABLE, Candidates, completed
from navkit.inspection.goals import InspectionGoal
from navkit.inspection.mission_poses import FRAME_SECONDS
from navkit.inspection.overlap import PARALLAX_DEG, overlap_of, views_for
from navkit.inspection.targets import Target, part_of, shares_by_reason
from navkit.inspection.visibility import Viewer
from navkit.planning import Route
from navkit.planning.route import with_any_battery
from navkit.surveying.aiming import poses_at
from navkit.surveying.measure import percent
from navkit.surveying.photos import arrivals_of, photos_of
from navkit.surveying.result import CoveragePlan, Missed, Photos


class Outcome(NamedTuple):
    """A route, and for each sample of `target` whether it is seen, and else which of `REASONS` holds."""

    route: Route
    photos: Photos
    target: Target
    is_seen: NDArray[np.bool_]
    reasons: NDArray[np.int8]
    is_short: NDArray[np.bool_]  # seen, but in fewer views than the overlap asks for and the candidates could give
    overlapped: float  # the share of what is seen that has all those views

    @property
    def is_left_out(self) -> NDArray[np.bool_]:
        return np.asarray(~self.is_seen & (self.reasons == SEEABLE) | self.is_short)

    def share(self) -> float:
        """Returns the share that is seen with its overlap, of what any allowed pose can see."""
        masks = self.is_seen & ~self.is_short, self.is_left_out
        seen, left = (self.target.areas[mask].sum() for mask in masks)
        return float(seen and seen / (seen + left))


def outcome_of(route: Route, viewer: Viewer, candidates: Candidates, goal: InspectionGoal) -> Outcome:
    """Measures a route that has a flight, and searches for poses that would see what it misses."""
    flown, target = with_any_battery(route), viewer.target
    assert flown.trajectory is not None
    if goal.mode == "photos":
        photos = poses = photos_of(flown, goal.camera)
    else:
        photos, poses = Photos(), poses_at(flown, goal.camera, np.arange(*_filming(flown), FRAME_SECONDS))
    is_seen, reasons = viewer.seen_by(goal.camera, poses, enough=1) > 0, np.full(len(target), SEEABLE, np.int8)
    if not is_seen.all():
        rest = viewer.of(part_of(target, ~is_seen))
        area = target.areas[is_seen].sum()
        reasons[~is_seen] = completed(candidates.places, candidates.space, rest, goal.camera, area).reasons
    if not (goal.overlap and is_seen.any()):
        return Outcome(route, photos, target, is_seen, reasons, np.zeros_like(is_seen), 1)
    rows = np.column_stack([photos.position, photos.heading_deg, photos.pitch_deg])
    found = overlap_of(viewer, rows, candidates.places, goal)
    overlapped = np.average(found.views[is_seen] == views_for(goal.overlap), weights=target.areas[is_seen])
    return Outcome(route, photos, target, is_seen, reasons, found.is_short & is_seen, float(overlapped))


def _filming(route: Route) -> tuple[float, float]:
    """Returns the times between which the camera records."""
    assert route.trajectory is not None
    times = [time for time, stop in arrivals_of(route, route.trajectory) if Video in map(type, stop.actions)]
    return times[0], times[-1] + FRAME_SECONDS / 2


def reported(outcome: Outcome, share: float, goal: InspectionGoal, notes: list[str]) -> CoveragePlan:
    """Makes the result. `share` is that of what can be seen, and `notes` are sentences for its message."""
    route, photos, target, is_seen, reasons, _, overlapped = outcome
    area = target.areas.sum()
    has_tether = with_any_battery(route).paid_out is not None
    names = [reason_for(rank, has_tether) for rank in range(len(REASONS))]
    found = shares_by_reason(target, {reason: ~is_seen & (reasons == rank) for rank, reason in enumerate(names)})
    missed = tuple(sorted(found, key=lambda each: -each.share))
    coverage, gsd = float(target.areas[is_seen].sum() / area), goal.camera.gsd(goal.max_range)
    seen = outcome._replace(is_short=np.zeros_like(is_seen)).share() if goal.overlap else share
    how = f"{len(photos):,} photos" if goal.mode == "photos" else "a video"
    sentences = [
        f"The inspection sees {percent(seen)} of what any allowed pose can see, and {percent(coverage)} of the "
        f"exposed surface, in {how} from {goal.max_range:.3g} m or nearer, at a GSD of {1000 * gsd:.3g} mm or finer."
    ]
    if goal.overlap:
        sentences.append(
            f"Of what it sees, {percent(overlapped)} has {Argument('overlap', goal.overlap)}: it is in "
            f"{views_for(goal.overlap)} photos or more, from directions at least {PARALLAX_DEG} degrees apart."
        )
    sentences += shares_in_words(missed, target.uncounted)
    if beyond := [each for each in missed if each.reason != REASONS[SEEABLE] and each.share > 1 - goal.coverage]:
        remedy = remedy_for(names.index(beyond[0].reason), goal, has_tether)
        sentences.append(f"To see more, {remedy}.")
    is_met = share >= goal.coverage
    sentences += [*notes, route.message if is_met else _shortfall(share, goal)]
    return CoveragePlan(
        is_met and route.ok,
        " ".join(sentences),
        route,
        photos,
        coverage,
        missed,
        gsd,
        goal.camera,
        needs_sorties=is_met and not route.ok,
        uncounted=target.uncounted,
        seen=frozen(target.points[is_seen]),
    )


def reason_for(reason: int, has_tether: bool) -> str:
    return REASONS[reason] + " and tether" * (has_tether and reason == OUT_OF_REACH)


def shares_in_words(missed: Sequence[Missed], uncounted: Sequence[Missed]) -> list[str]:
    return [
        f"{title}: {', '.join(f'{percent(each.share)} {each.reason}' for each in parts)}."
        for title, parts in (("Missed", missed), ("Not counted, as shares of all faces", uncounted))
        if parts
    ]


def remedy_for(reason: int, goal: InspectionGoal, has_tether: bool = False) -> str:
    tether = "lengthen the tether, " * has_tether
    spare, voxel, incidence = (Argument(name, is_noun=True) for name in ("spare", "voxel_size", "max_incidence_deg"))
    return {
        OUT_OF_REACH: (
            f"{tether}give a smaller {spare} or {farther(goal)}, loosen the rules, or build with wider bounds or a "
            f"smaller {voxel}"
        ),
        HIDDEN: f"give a smaller {spare} or a greater {incidence}, or build with a smaller {voxel}",
        BEYOND_GIMBAL: "use a camera that can tilt farther",
    }[reason]


def farther(goal: InspectionGoal) -> str:
    """Names the change that lengthens the range."""
    if goal.gsd and goal.camera.distance_for(goal.gsd) <= goal.max_range:
        return f"a coarser {Argument('gsd', is_noun=True)}"
    return f"a greater {Argument('max_range', is_noun=True)}"


def _shortfall(share: float, goal: InspectionGoal) -> str:
    remedies = [f"Give {farther(goal)}"]
    if goal.mode == "video":
        remedies.append(f"take stills with {Argument('mode', 'photos')}")
    if goal.overlap:
        remedies.append(f"ask for less {Argument('overlap', is_noun=True)}")
    if accepted := math.floor(share * 100) / 100:
        remedies.append(f"accept less with {Argument('coverage', accepted)}")
    met = f" with its overlap, and {percent(share)} is" if goal.overlap else ""
    return f"The goal is {percent(goal.coverage)} of what can be seen{met}. {', or '.join(remedies)}."
