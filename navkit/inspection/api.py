"""Planning an inspection: poses that see a target, handed to `plan` as places with actions.

Each mode is one function, which `inspect` calls again with a higher `goal.coverage` if the real route sees too little.
It is given the free place that the flight leaves from and returns to, or `None` for an open flight. The route is then
measured from its photos, or from a video's frames.
"""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navkit._utils.dates import Time
from navkit._utils.lengths import Length
from navkit._utils.messages import Argument
from navkit._utils.progress import Meter, Progress
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry.camera import Camera
from navkit.geometry.places import Line, Waypoint
from navkit.inspection.allowed import AllowedSpace, origin_at_home, origin_near
from navkit.inspection.candidates import Candidates, candidates_for
from navkit.inspection.goals import InspectionGoal, Mode, checked_goal
from navkit.inspection.report import Outcome, farther, outcome_of, reason_for, remedy_for, reported
from navkit.inspection.stills import via_for_photos
from navkit.inspection.targets import SAMPLE_FIELDS, Target, part_of, target_of
from navkit.inspection.video import video_route
from navkit.inspection.visibility import Viewer
from navkit.motion import Domain
from navkit.planning import Route
from navkit.planning.api import plan
from navkit.planning.arguments import Place, checked_volume
from navkit.planning.failure import as_text
from navkit.planning.request import Request
from navkit.planning.route import with_any_battery
from navkit.readers import SourceLike
from navkit.rules import Rule
from navkit.rules.rulebook import checked_rules, rules_departing
from navkit.surveying.api import request_with_margin
from navkit.surveying.result import CoveragePlan
from navkit.vehicles import Hover
from navkit.volume import Volume

_ATTEMPTS = 5
_SLACK = 0.8  # of what the goal lets a flight miss, which a new attempt aims for


def inspect(
    volume: Volume,
    target: SourceLike,
    vehicle: Hover,
    camera: Camera,
    *,
    gsd: Length | None = None,
    max_range: Length | None = None,
    max_incidence_deg: float = 60,
    overlap: float | None = None,
    coverage: float = 0.98,
    mode: Mode = "photos",
    home: Place | None = None,
    rules: Rule | Iterable[Rule] = (),
    depart: Time | None = None,
    domain: Domain | None = None,
    spare: float | None = None,
    progress: Progress = None,
) -> CoveragePlan:
    """Plans a short flight that sees a structure, and measures what it sees.

    A point is seen if it is in the frame, in range, within the incidence limit and not hidden.

    The views that count toward `overlap` must be from directions at least 10 degrees apart. A point needs fewer where
    the allowed places cannot give that many, and the message says what share has the full count. A video's coverage is
    measured from ten frames a second. Its mission may see a few tenths of a percent less, which `coverage` measures.

    Args:
        volume: From `build`. It holds the target, and room round it.
        target: A mesh, a cloud, a file of either, or a shape that picks part of the volume.
        vehicle: A `Hover`.
        camera: With the pitches that its gimbal can take.
        gsd: The most metres of surface in a pixel, or text such as "2mm", which sets the range.
        max_range: The most metres from the camera to a point that counts as seen. With `gsd`, the nearer holds.
        max_incidence_deg: The greatest angle between a line of sight and the surface's normal.
        overlap: The share that a photo has in common with the next, by default 0.7. As along a strip of such photos,
            each point is in 1 / (1 - overlap) of them, rounded down, and at least two. With 0, one is enough.
        coverage: The share that must be seen for the plan to be `ok`, of what any allowed pose can see.
        mode: "photos" stops for each still, and "video" films in flight.
        home: The place to leave from and return to, which also tells inside from outside. Without it, the flight is
            outside, unless an enclosed space borders on over twice as much of the target.
        rules: As for `plan`.
        depart: As for `plan`.
        domain: "air" or "underwater".
        spare: As for `plan`.
        progress: As for `build`. The total grows as the work is found.

    Raises:
        InputError: An argument cannot be used, the target is outside the volume, or no allowed pose sees any of it.

    Examples:
        >>> tower = nk.Box((0, 0, 0), (4, 4, 10))
        >>> volume = nk.build(tower, voxel_size=0.5, padding=10)
        >>> camera = nk.Camera(fov_deg=74, pixels=(4000, 3000))
        >>> plan = nk.inspect(volume, tower, nk.Hover(), camera, max_range=8, spare=1)
        >>> plan.ok, plan.coverage > 0.95
        (True, True)
    """
    if not isinstance(vehicle, Hover):
        raise InputError(
            f"an inspection stops and turns beside the structure, so its vehicle must be a Hover(...), not "
            f"{reprlib.repr(vehicle)}: with a wing, use survey"
        )
    goal = checked_goal(camera, gsd, max_range, max_incidence_deg, overlap, coverage, mode)
    rules = rules_departing(checked_rules(rules), depart)
    options: dict[str, Any] = {"rules": rules, "domain": domain, "spare": spare}
    request = request_with_margin(checked_volume(volume), home, vehicle, **options)
    _check_range(request, goal)
    origin = None if home is None else origin_at_home(request)
    if home is not None and origin is not None and np.isfinite(origin).all():
        way_out = plan(volume, home, origin, vehicle, **options)  # a bad home fails before the long work
        if with_any_battery(way_out).failure:
            return _failed(way_out, camera)
    with closing(Meter(progress, "Inspecting", "batch")) as meter:
        space, surface, notes = _space_and_surface(request, target, goal, origin)
        viewer = Viewer(volume, surface, goal.max_range, goal.max_incidence_deg, progress=meter.follow)
        return _best_plan(space, viewer, goal, partial(_route, home=home, vehicle=vehicle, options=options), notes)


def _best_plan(
    space: AllowedSpace,
    viewer: Viewer,
    goal: InspectionGoal,
    route_for: Callable[[Viewer, Candidates, InspectionGoal], Route],
    notes: list[str],
) -> CoveragePlan:
    """Plans until a route meets the goal, or the attempts run out."""
    asked = goal
    best: tuple[Outcome, float] | None = None
    for attempt in range(_ATTEMPTS):
        candidates = _checked_candidates(space, viewer, goal)
        route = route_for(viewer, candidates, asked)
        if with_any_battery(route).failure:
            return reported(*best, goal, notes) if best else _failed(route, goal.camera)
        judge = viewer.of(viewer.target.for_measuring(attempt))  # the last one's misses were planned for
        outcome = outcome_of(route, judge, candidates, goal)
        share = outcome.share()
        best = best if best and best[1] >= share else (outcome, share)
        if share >= goal.coverage:
            break
        viewer = viewer.of(_joined(viewer.target, judge.target, outcome.is_left_out))
        asked = asked._replace(coverage=1 - (1 - asked.coverage) * _SLACK * (1 - goal.coverage) / (1 - share))
    assert best is not None
    return reported(*best, goal, notes)


def _failed(route: Route, camera: Camera) -> CoveragePlan:
    assert route.failure is not None
    remedies = tuple(each for each in route.failure.remedies if each.argument != "snap")  # not an argument here
    return CoveragePlan(False, route.failure._replace(remedies=remedies).message, route, camera_model=camera)


def _check_range(request: Request, goal: InspectionGoal) -> None:
    if goal.max_range <= (needed := request.space.radius):
        by_gsd = goal.gsd and goal.camera.distance_for(goal.gsd) <= goal.max_range
        subject = (
            f"{Argument('gsd', goal.gsd)} needs a distance of"
            if by_gsd
            else f"{Argument('max_range', is_noun=True)} is"
        )
        raise InputError(
            f"{subject} {goal.max_range:.3g} m, and the vehicle keeps {needed:.3g} m from the structure with its "
            f"margin: give {farther(goal)}{', a longer lens' if by_gsd else ''}, or a smaller "
            f"{Argument('spare', is_noun=True)} of your own"
        )


def _space_and_surface(
    request: Request, target: SourceLike, goal: InspectionGoal, origin: Floats | None
) -> tuple[AllowedSpace, Target, list[str]]:
    """Returns the space to fly in, the sides of the target that are exposed to it, and what to say of that choice."""
    volume, surface, notes = request.given, None, []
    if origin is None:
        surface = target_of(volume, target, goal.max_range)
        origin, is_enclosed = origin_near(request, surface, goal.max_range)
        where = f"in the enclosed space at {as_text(tuple(origin.round(2)))}" if is_enclosed else "outside"
        notes.append(f"It is flown {where}: to choose another space, give a {Argument('home', is_noun=True)} there.")
        surface = None if is_enclosed else surface
    if np.isnan(origin).any():
        raise InputError(
            f"no place within {goal.max_range:.3g} m of the target is allowed, and {request.space.radius:.3g} m from "
            f"the geometry: {remedy_for(0, goal)}"
        )
    return AllowedSpace(request, origin), surface or target_of(volume, target, goal.max_range, origin[None]), notes


def _checked_candidates(space: AllowedSpace, viewer: Viewer, goal: InspectionGoal) -> Candidates:
    candidates = candidates_for(space, viewer, goal)
    if not candidates.is_seeable.any():
        reason, has_tether = int(candidates.reasons.max()), bool(space.request.rulebook.tethers)
        remedy = remedy_for(reason, goal, has_tether)
        raise InputError(f"no allowed pose sees the target, which is {reason_for(reason, has_tether)}: {remedy}")
    return candidates


def _route(
    viewer: Viewer,
    candidates: Candidates,
    goal: InspectionGoal,
    home: Place | None,
    vehicle: Hover,
    options: dict[str, Any],
) -> Route:
    request, origin = candidates.space

    def fly(via: Sequence[Waypoint | Line]) -> Route:
        first = via[0].points[0] if isinstance(via[0], Line) else via[0]
        start = home if home is not None else first.place if isinstance(first, Waypoint) else first
        return plan(request.given, start, None, vehicle, via=via, return_to_start=home is not None, **options)

    if goal.mode == "video":
        return video_route(viewer, candidates, goal, None if home is None else origin, fly)
    return fly(via_for_photos(request, viewer, candidates, goal, None if home is None else origin))


def _joined(target: Target, other: Target, rows: NDArray[np.bool_]) -> Target:
    more = part_of(other, rows)
    both: dict[str, Any] = {key: np.concatenate([getattr(target, key), getattr(more, key)]) for key in SAMPLE_FIELDS}
    return replace(target, **both)
