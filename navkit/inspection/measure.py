"""How much of a target any flight or list of poses sees."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.lengths import Length
from navkit._utils.messages import Argument
from navkit._utils.progress import Progress
from navkit._utils.validate import Floats, frozen
from navkit.autopilots.mission import Mission
from navkit.autopilots.registry import model_flying
from navkit.checking.flown import flown_at
from navkit.checking.ground_contact import GroundContact
from navkit.checking.home import site_of
from navkit.errors import InputError
from navkit.geometry import LatLon
from navkit.geometry.actions import Video
from navkit.geometry.camera import Camera
from navkit.geometry.places import Places
from navkit.inspection.goals import checked_goal
from navkit.inspection.mission_poses import FRAME_SECONDS, mission_poses
from navkit.inspection.report import shares_in_words
from navkit.inspection.targets import Sampler, shares_by_reason
from navkit.inspection.visibility import Viewer
from navkit.planning import Route
from navkit.planning.arguments import checked_volume
from navkit.planning.route import with_any_battery
from navkit.readers import SourceLike
from navkit.readers.api import mission_in
from navkit.surveying.aiming import poses_at
from navkit.surveying.measure import percent
from navkit.surveying.photos import arrivals_of, photos_of
from navkit.surveying.result import CoveragePlan, Missed, Photos, route_of
from navkit.volume import Volume
from navkit.volume.volume import reads_pages
from navkit.volume.workers import thread_count

Flown = CoveragePlan | Route | Mission | Photos | str | os.PathLike[str]
_REASONS = "hidden", "out of frame", "too oblique", "out of range"  # the first that applies
_ROUNDING = 1e-3  # degrees


@dataclass(frozen=True, eq=False, repr=False)
class Coverage:
    """What `coverage` measured. `show` takes it.

    Attributes:
        coverage: The share of the exposed surface that is seen, from 0 to 1. `float` gives it too.
        message: That in words, with what is missed.
        seen: The samples that are seen, in world coordinates, shape (n, 3).
        missed: The rest, the largest first: "out of range", "too oblique", "out of frame" or "hidden".
        uncounted: The sides that are "buried" or "sealed in", each with its share of all sides.
        photos: The poses that were scored. A video has ten a second.
        camera_model: The `Camera` at those.

    Examples:
        >>> wall = nk.Mesh([(0, 0, 0), (4, 0, 0), (0, 0, 4)], [(0, 1, 2)])
        >>> camera = nk.Camera(fov_deg=74, pixels=(4000, 3000))
        >>> found = nk.coverage(nk.build(wall, padding=9), wall, camera, [(2, -6, 2, 0, 0)], max_range=10)
        >>> found.missed[0].reason, round(found.missed[0].share, 2)
        ('too oblique', 0.5)
    """

    coverage: float
    message: str
    seen: Floats
    missed: tuple[Missed, ...]
    uncounted: tuple[Missed, ...]
    photos: Photos
    camera_model: Camera

    def __float__(self) -> float:
        return self.coverage

    def __repr__(self) -> str:
        return f"Coverage({self.message})"


@reads_pages
def coverage(
    volume: Volume,
    target: SourceLike,
    camera: Camera,
    poses: Flown | Sequence[Flown] | ArrayLike,
    *,
    gsd: Length | None = None,
    max_range: Length | None = None,
    max_incidence_deg: float = 60,
    filmed: bool = False,
    origin: LatLon | None = None,
    home: Places | None = None,
    workers: int | None = None,
    progress: Progress = None,
) -> Coverage:
    """Measures how much of a target's exposed surface a flight sees, whichever tool planned it.

    A point is seen if it is in a frame, in range, within the incidence limit and not hidden, from a pose that the
    gimbal can take.

    What counts depends on the target:

    - A mesh is exact. Both sides of each face count, by area. Its triangles hide it, as do the voxels of other
      geometry.
    - Each point of a cloud counts, from either side. The sides of a wall cannot be told apart if it is thinner than
      about two spacings of the points.
    - A shape selects the volume's voxels, which understates what a few views see of a round or slanted surface.

    Args:
        volume: The map, which must hold the target.
        target: As for `inspect`.
        camera: Its field of view, and the reach of its gimbal.
        poses: A `CoveragePlan`, a `Route`, a `Mission` or its file, of which the photos and the video count; `Sorties`
            or a list of those; `Photos`; or rows of x, y, z, compass heading and pitch in degrees, shape (n, 5).
            A mission is flown as `simulate` flies it. Its camera points down until an item turns it.
        gsd: As for `inspect`. Give this or `max_range`.
        max_range: The most metres from the camera to a point.
        max_incidence_deg: The greatest angle between the line of sight and the surface's normal.
        filmed: Whether a route or a mission is filmed throughout, as when the pilot starts the video.
        origin: For a mission, as for `check`.
        home: For a mission, as for `check`.
        workers: How many threads look. By default one for each core. The result is the same.
        progress: As for `build`.

    Raises:
        InputError: An argument cannot be used, the target is outside the volume, or the flight takes no pictures.

    Examples:
        >>> wall = nk.Mesh([(0, 0, 0), (4, 0, 0), (0, 0, 4)], [(0, 1, 2)])
        >>> camera = nk.Camera(fov_deg=74, pixels=(4000, 3000))
        >>> poses = [(2, -6, 2, 0, 0), (2, 6, 2, 180, 0)]
        >>> nk.coverage(nk.build(wall, padding=9), wall, camera, poses, max_range=10).coverage
        1.0
    """
    from scipy.spatial import KDTree

    goal, threads = checked_goal(camera, gsd, max_range, max_incidence_deg, None, 1, "photos"), thread_count(workers)
    reader = _Reader(checked_volume(volume), camera, validate.flag(filmed, "filmed"), origin, home, [])
    rows = reader.rows(poses)
    is_taken = np.abs(rows[:, 4].clip(*camera.pitch_deg) - rows[:, 4]) <= _ROUNDING
    photos = Photos(frozen(rows[is_taken, :3]), *map(frozen, rows[is_taken, 3:].T))
    surface = Sampler(volume, target, goal.max_range, rows[:, :3]).for_measuring(0)
    viewer = Viewer(volume, surface, goal.max_range, goal.max_incidence_deg, threads, progress)
    is_faced, is_framed, is_seen = viewer.counts_by(camera, photos, 1).T > 0
    is_near = is_faced.copy()
    distances = KDTree(photos.position).query(surface.points[~is_faced], distance_upper_bound=goal.max_range)[0]
    is_near[~is_faced] = np.isfinite(distances)
    ranks, area = np.select([is_seen, is_framed, is_faced, is_near], [-1, 0, 1, 2], 3), surface.areas.sum()
    found = shares_by_reason(surface, {reason: ranks == rank for rank, reason in enumerate(_REASONS)})
    missed, share = tuple(sorted(found, key=lambda each: -each.share)), float(surface.areas[is_seen].sum() / area)
    sentences = [
        f"{percent(share)} of the exposed surface is seen in {len(photos):,} pose{'s' * (len(photos) != 1)}, from "
        f"{goal.max_range:.3g} m or nearer and within {goal.max_incidence_deg:g} degrees of its normal.",
        *shares_in_words(missed, surface.uncounted),
        *dict.fromkeys(reader.notes),
    ]
    if not is_taken.all():
        reach = Argument("pitch_deg", is_noun=True)
        sentences.append(f"Poses beyond the camera's {reach} do not count: {np.count_nonzero(~is_taken):,}.")
    return Coverage(
        share, " ".join(sentences), frozen(surface.points[is_seen]), missed, surface.uncounted, photos, camera
    )


def video_of(route: Route, camera: Camera, is_filmed: bool = False) -> Photos:
    """Gives the poses of a route's camera while it records."""
    assert route.trajectory is not None
    switches = [(0.0, is_filmed)]
    for time, stop in () if is_filmed else arrivals_of(route, route.trajectory):
        switches += [(time, action.on) for action in stop.actions if isinstance(action, Video)]
    starts, is_on = np.transpose(switches)
    times = np.arange(0, route.trajectory.duration, FRAME_SECONDS)
    return poses_at(route, camera, times[is_on[np.searchsorted(starts, times, "right") - 1] > 0])


class _Reader(NamedTuple):
    """Turns what `coverage` takes into rows of x, y, z, heading, pitch and time."""

    volume: Volume
    camera: Camera
    is_filmed: bool
    origin: LatLon | None
    home: Places | None
    notes: list[str]

    def rows(self, poses: Any) -> Floats:
        rows = self._rows(poses)
        if not len(rows):
            raise InputError(
                "poses has no photos and no video: if the flight is filmed throughout, without an action that starts "
                f"that, give {Argument('filmed', True)}"
            )
        return rows

    def _rows(self, poses: Any) -> Floats:
        if isinstance(poses, str | os.PathLike):
            poses = mission_in(poses, None, is_home_given=self.home is not None)
        if isinstance(poses, Mission):
            return self._of_mission(replace(poses, vehicle=poses.vehicle or "copter"))
        if isinstance(poses, CoveragePlan | Route):
            route = with_any_battery(route_of(poses))
            if route.trajectory is None:
                cause = "it was planned without a vehicle" if route.ok else route.message
                raise InputError(f"poses is a route with no flight: {cause}")
            return self._rows([photos_of(route, self.camera), video_of(route, self.camera, self.is_filmed)])
        if (
            isinstance(poses, Sequence)
            and poses
            and isinstance(poses[0], CoveragePlan | Route | Mission | Photos | str | os.PathLike)
        ):
            return np.concatenate([self._rows(each) for each in poses])
        if isinstance(poses, Photos):
            table = np.column_stack([poses.position, poses.heading_deg, poses.pitch_deg])
            times = poses.time if len(poses.time) == len(table) else np.zeros(len(table))
            return np.column_stack([validate.finite(table, "poses"), times])
        table = np.atleast_2d(validate.finite(poses, "poses"))
        if table.shape[1:] != (5,):
            raise InputError(
                "poses must be a plan, a route, a mission, or rows of x, y, z, heading and pitch, of shape (n, 5), "
                f"not {reprlib.repr(poses)}"
            )
        return np.column_stack([table, np.zeros(len(table))])

    def _of_mission(self, mission: Mission) -> Floats:
        site = site_of(
            GroundContact(self.volume, mission.radius or self.volume.radius_tiers[0]), mission, self.origin, self.home
        )
        self.notes.extend(filter(None, [site.assumption, *site.warnings]))
        flown = flown_at(site, mission, model_flying(mission, {}, (0.0, 0.0, 0.0)), 0)
        return mission_poses(flown, self.camera, self.is_filmed)
