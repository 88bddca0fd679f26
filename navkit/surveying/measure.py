"""What a survey's flight covers, measured at samples of what lies open to it, and whether that is enough."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._core.collision import collision
from navkit._core.sight.sight import Views
from navkit._utils.messages import Argument
from navkit._utils.polylines import distances_along, interpolated
from navkit._utils.validate import Floats, frozen
from navkit.geometry import rings
from navkit.geometry.camera import Camera
from navkit.planning import Route
from navkit.planning.route import with_any_battery
from navkit.rules.obstacles import Obstacles
from navkit.surveying.areas import Area, members_of
from navkit.surveying.heights import HIGHEST, surface
from navkit.surveying.photos import axes_of, photos_of
from navkit.surveying.result import BEYOND_ANY_FLIGHT, CoveragePlan, Missed, Photos
from navkit.volume import Volume
from navkit.volume.visibility import sight_of

COVERAGE = 0.98
NO_DATA, (FENCED, NARROW) = "no data", BEYOND_ANY_FLIGHT
TOO_FEW, HIDDEN, COARSE, OFF_HEIGHT = "too few photos", "hidden", "GSD too coarse", "no line at its height"
_REASONS = NO_DATA, NARROW, FENCED, TOO_FEW, HIDDEN, COARSE, OFF_HEIGHT  # the first that applies

_ENOUGH = 5  # photos of a point, as photogrammetry asks
_COARSEST = 1.1  # times the GSD at the top of the height's tolerance, for the slope between two lines
_REACH = 3  # times the depth that gives that: a photo from farther is not counted
_LEAST_SKY = 0.4  # the foot of a wall sees half of it
_SKY_RAYS = 16
_SAMPLES = 4_000, 1_000_000  # the fewest and the most
_PER_SPACING = 3  # samples
_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples never fall in step with the lines or the photos
_ROUNDING = 1e-3  # metres

Mask = NDArray[np.bool_]


class SurveyGoal(NamedTuple):
    """What a survey is to achieve. Lengths are metres."""

    camera: Camera | None
    height: float  # over the ground
    tolerance: float  # of that height
    spacing: float  # of the lines
    gsd: float | None = None  # by default the camera's at the height
    overlap: tuple[float, float] = (0.8, 0.7)  # along the lines and across them
    coverage: float = COVERAGE  # the least share of the ground that a flight can cover


def measured(
    volume: Volume,
    area: Area,
    route: Route,
    lines: Sequence[Floats],
    goal: SurveyGoal,
    gaps: Sequence[tuple[Floats, str]] = (),
) -> CoveragePlan:
    """Measures a route. It takes data on `lines`, and `gaps` are what could not be flown at the height, and why."""
    outlines = tuple(_draped(volume, route, ring, goal.spacing) for ring in area.rings)
    plan = partial(CoveragePlan, route=route, camera_model=goal.camera, lines=tuple(lines), outlines=outlines)
    overlong, route = route.internal.overlong and route.message, with_any_battery(route)
    if failure := route.failure:
        remedies = tuple(each for each in failure.remedies if each.argument != "snap")  # which `survey` does not take
        return plan(False, failure._replace(remedies=remedies).message)
    ground, is_known = _on_ground(volume, route, _samples(area, goal.spacing))
    points = _on_top(volume, ground, goal.height) if goal.camera else ground
    photos, gsds = Photos(), np.empty(0)
    if goal.camera is None:
        faults = {OFF_HEIGHT: ~_in_swath(volume, route, lines, goal, points)}
        how = f"from {goal.height:.3g} m, give or take {goal.tolerance:.3g} m"
    else:
        photos, enough = photos_of(route, goal.camera), _enough(area, goal)
        faults, gsds = _in_photos(volume, photos, goal, enough, points)
        how = f"in {enough} or more of its {len(photos):,} photos from {round(goal.height, 1):g} m"
    is_missed = np.logical_or.reduce([~is_known, *faults.values()])
    faults |= {NO_DATA: ~is_known, FENCED: _by_fences(volume, route, goal, ground, is_missed)}
    listed = [each for each in _REASONS if each in faults]
    reasons = np.select([faults[each] for each in listed], listed, "")
    found = (Missed(each, float(np.mean(reasons == each)), frozen(points[reasons == each])) for each in faults)
    missed = tuple(sorted((each for each in found if each.share), key=lambda each: -each.share))
    coverage, gsd = float(np.mean(~is_missed)), None
    if len(gsds) and coverage:
        gsd = float(np.median(gsds[~is_missed]))
        how += f", at a GSD of {100 * gsd:.3g} cm, and {100 * gsds[~is_missed].max():.3g} cm at worst"
    share = coverage and (~is_missed).sum() / np.isin(reasons, BEYOND_ANY_FLIGHT, invert=True).sum()
    is_ok = bool(coverage and share >= goal.coverage)
    sentences = [f"The survey covers {percent(coverage)} of {area.size / 1e4:.3g} ha {how}.", *_losses(missed, gaps)]
    sentences.append((overlong or route.message) if is_ok else _shortfall(share, goal, missed))
    plan = partial(plan, photos=photos, coverage=coverage, missed=missed, gsd=gsd)
    return plan(is_ok and not overlong, " ".join(sentences), needs_sorties=is_ok and bool(overlong))


def _samples(area: Area, spacing: float) -> Floats:
    """Spreads points evenly over the area. Rows lie closer than their points do, and each is shifted."""
    count = int(np.clip(area.size * (_PER_SPACING / spacing) ** 2, *_SAMPLES))
    (south, north), row_count = area.bounds[:, 1], min(count, 2**13)
    levels = south + (north - south) * (np.arange(row_count) + 0.5) / row_count
    rows, spans = area.spans(levels)
    step = np.ptp(spans, axis=1).sum() / count
    shifts = step * (rows * _GOLDEN % 1) + area.bounds[0, 0]
    first, last = np.ceil((spans.T - shifts) / step).astype(int)
    span, columns = members_of(first, last)
    return np.column_stack([shifts[span] + step * columns, levels[rows[span]]])


def _on_ground(volume: Volume, route: Route, xy: Floats) -> tuple[Floats, Mask]:
    """Puts places on the ground, or from the air on its water. Those without a height go on the volume's floor."""
    points = np.column_stack([xy, surface(volume, route.domain, np.clip(xy, *volume.bounds[:, :2]))])
    is_known = np.isfinite(points[:, 2])
    points[~is_known, 2] = volume.bounds[0, 2]
    return points, is_known


def _on_top(volume: Volume, ground: Floats, height: float) -> Floats:
    """Lifts places onto the roofs and crowns over them, which are what a photo shows. A ceiling over a lane is not."""
    data, voxel = volume.internal, volume.voxel_size
    things = data.occupancy if data.objects is None else data.objects  # a terrain's voxels stand above its slopes
    eyes = np.clip(np.add(ground, (0, 0, height)), *volume.bounds)
    eyes[~volume.is_free(eyes, 0), 2] += (HIGHEST - 1) * height
    eyes[:, 2] = np.minimum(eyes[:, 2], volume.bounds[1, 2] - voxel / 2)
    down = np.tile((0, 0, -1.0), (len(eyes), 1))
    tops = eyes[:, 2] - data.in_batches(partial(collision.cast_rays, things, math.inf), (eyes, down), float, 2**10)
    return np.column_stack([ground[:, :2], np.where(tops > ground[:, 2] + voxel, tops - voxel / 2, ground[:, 2])])


def _draped(volume: Volume, route: Route, ring: Floats, step: float) -> Floats:
    xy = rings.divided(ring, np.ceil(np.hypot(*rings.steps(ring).T) / step).astype(np.int64))
    return frozen(_on_ground(volume, route, np.concatenate([xy, xy[:1]]))[0])


def _enough(area: Area, goal: SurveyGoal) -> int:
    """Returns the photos that a point needs: five, or half of those that a low overlap gives on flat ground."""
    along, across = (1 / (1 - share) for share in goal.overlap)
    lines = min(across, math.ceil(area.width / goal.spacing)) if area.width else across
    return min(_ENOUGH, math.ceil(along * lines / 2 - 1e-9))


def _in_photos(
    volume: Volume, photos: Photos, goal: SurveyGoal, enough: int, points: Floats
) -> tuple[dict[str, Mask], Floats]:
    """Returns the points that each reason applies to, and the GSD of each one's finest photo."""
    camera = goal.camera
    assert camera is not None
    asked = max(goal.height, camera.distance_for(goal.gsd)) if goal.gsd else goal.height
    deepest = _COARSEST * asked * (1 + goal.tolerance / goal.height)
    across, along = camera.footprint(0.5)
    views = Views(sight_of(volume.internal), photos.position, axes_of(photos), across, along, _REACH * deepest)
    framed, seen, depths = volume.internal.in_batches(partial(views.count, enough), [points], float, 2**12, (3,)).T
    is_hidden, sky = (framed >= enough) & (seen < enough), np.ones(len(points))
    sky[is_hidden] = _open_sky(volume, points[is_hidden], goal.height, min(across, along))
    faults = {NARROW: sky < _LEAST_SKY, TOO_FEW: framed < enough, HIDDEN: is_hidden, COARSE: depths > deepest}
    return faults, depths * camera.gsd(1)


def _open_sky(volume: Volume, points: Floats, height: float, spread: float) -> Floats:
    """Returns the share of places at the height that see each point, within a cone whose tangent is `spread`."""
    ranks = np.arange(_SKY_RAYS)
    level = spread * np.sqrt(ranks / _SKY_RAYS) * np.exp(1j * math.tau * _GOLDEN * ranks)
    eyes = points[:, None] + height * np.column_stack([level.real, level.imag, np.ones(_SKY_RAYS)])
    return np.asarray(volume.visible(np.clip(eyes, *volume.bounds), points[:, None], workers=1).mean(axis=1))


def _in_swath(volume: Volume, route: Route, lines: Sequence[Floats], goal: SurveyGoal, points: Floats) -> Mask:
    """Tells which points are within half a spacing of where a line is flown, and at its height."""
    from scipy.spatial import KDTree

    assert route.trajectory is not None
    step = goal.spacing / 16
    marks = np.concatenate([np.empty((0, 3)), *(_along(line, step) for line in lines)])
    pieces = route.trajectory.pieces
    track = _along(pieces.motion(route.trajectory.times_within(goal.tolerance / 100))[0], step)
    flown = track[KDTree(track).query(marks)[1]]
    ground, is_known = _on_ground(volume, route, flown[:, :2])
    is_good = is_known & (np.abs(flown[:, 2] - ground[:, 2] - goal.height) <= goal.tolerance * 1.01 + _ROUNDING)
    is_good &= np.hypot(*(flown - marks)[:, :2].T) <= step + goal.tolerance
    reach = math.hypot(goal.spacing, step) / 2 + _ROUNDING
    return np.asarray(KDTree(marks[is_good, :2]).query(points[:, :2], distance_upper_bound=reach)[0]) < math.inf


def _along(line: Floats, step: float) -> Floats:
    """Returns points of a polyline, at most `step` apart."""
    distances = distances_along(line)
    marks = np.union1d(distances, np.arange(0, distances[-1], step))
    return interpolated(marks, distances, line)


def _by_fences(volume: Volume, route: Route, goal: SurveyGoal, points: Floats, is_missed: Mask) -> Mask:
    """Tells which missed points have a fence over them, or too near for a line to pass over them."""
    assert route.internal.basis is not None
    is_fenced = np.zeros(len(points), bool)
    fences = [rule for rule in route.internal.basis.barriers if rule.is_fence and rule.has_margin]
    for tier, _ in Obstacles(volume, fences).solids[1:]:
        near = partial(collision.clearances, tier, route.radius + route.spare + goal.spacing)
        above = np.clip(points[is_missed] + (0, 0, goal.height), *volume.bounds)
        is_fenced[is_missed] = volume.internal.in_batches(near, [above], float, 2**6) < math.inf
        volume.internal.raise_if_unread()
    return is_fenced


def percent(share: float) -> str:
    """Rounds down, so that only all is 100%."""
    return "under 0.1%" if 0 < share < 0.001 else f"{math.floor(share * 1000 + 1e-9) / 10:g}%"


def _losses(missed: Sequence[Missed], gaps: Sequence[tuple[Floats, str]]) -> list[str]:
    lengths: Counter[str] = Counter()
    for points, reason in gaps:
        lengths[reason] += round(np.hypot(*np.diff(points[:, :2], axis=0).T).sum())
    parts = {
        "Missed": [f"{percent(each.share)} {each.reason}" for each in missed],
        "Not flown at the height": [f"{metres:,} m of lines ({reason})" for reason, metres in lengths.most_common()],
    }
    return [f"{title}: {', '.join(listed)}." for title, listed in parts.items() if listed]


def _shortfall(share: float, goal: SurveyGoal, missed: Sequence[Missed]) -> str:
    overlap, tolerance = (Argument(name, is_noun=True) for name in ("overlap", "tolerance"))
    remedies = {
        NO_DATA: "Draw the area where the map has ground",
        TOO_FEW: f"Raise {overlap}, or fly higher",
        HIDDEN: f"Raise {overlap}, or fly higher",
        COARSE: f"Fly higher, or widen {tolerance}",
        OFF_HEIGHT: f"Widen {tolerance}, or give the lines another {Argument('angle_deg', is_noun=True)}",
    }
    remedy = next((remedies[each.reason] for each in missed if each.reason in remedies), "Draw the area elsewhere")
    if not share:
        return f"{remedy}."
    accept = Argument("coverage", math.floor(share * 100) / 100)
    fact = f"That is {percent(share)} of the ground that a flight can cover, and {percent(goal.coverage)} is needed."
    return f"{fact} {remedy}, or accept it with {accept}."
