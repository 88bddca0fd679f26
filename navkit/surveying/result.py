"""The result of a survey or an inspection: its route, its photos, and what they cover."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils.html import html_table
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.planning import Route

if TYPE_CHECKING:
    from navkit.geometry.camera import Camera

# These do not count against a plan.
BEYOND_ANY_FLIGHT: tuple[str, ...] = "inside a fence", "in a narrow gap"


@dataclass(frozen=True, eq=False, repr=False)
class Photos:
    """The photos of a flight, in the order in which they are taken. `len` counts them.

    Attributes:
        position: Of the camera, in world coordinates, shape (n, 3).
        heading_deg: The compass heading of the top of each picture, shape (n,).
        pitch_deg: Of the camera: 0 is level, and -90 straight down. Shape (n,).
        time: Seconds from the start of the route's trajectory, shape (n,).

    Examples:
        >>> volume = nk.build(nk.Terrain(np.zeros((20, 20)), cell_size=10), voxel_size=2, headroom=80)
        >>> camera = nk.Camera(fov_deg=74, pixels=(4000, 3000))
        >>> photos = nk.survey(volume, nk.Box((60, 60, 0), (140, 140, 0)), nk.Hover(), camera, height=40).photos
        >>> round(photos.position[0, 2]), round(photos.pitch_deg[0])
        (40, -90)
    """

    position: Floats = field(default_factory=lambda: np.empty((0, 3)))
    heading_deg: Floats = field(default_factory=lambda: np.empty(0))
    pitch_deg: Floats = field(default_factory=lambda: np.empty(0))
    time: Floats = field(default_factory=lambda: np.empty(0))

    def __len__(self) -> int:
        return len(self.time)

    def __repr__(self) -> str:
        return f"Photos({len(self)})"


class Missed(NamedTuple):
    """The ground or the surface that a plan does not cover for one reason.

    Attributes:
        reason: "no data", "inside a fence", "in a narrow gap", "too few photos", "hidden" or "GSD too coarse".
            Without a camera, the last four give way to "no line at its height". An inspection has "out of reach
            with this margin", "hidden", "beyond the gimbal", and "left out" for what an allowed pose could see.
        share: Of the whole area or exposed surface, from 0 to 1.
        points: The samples that were missed, in world coordinates, shape (n, 3).

    Examples:
        >>> volume = nk.build(nk.Terrain(np.zeros((20, 20)), cell_size=10), voxel_size=2, headroom=80)
        >>> zone = nk.NoFly(nk.Box((110, 0, 0), (200, 200, 100)))
        >>> camera = nk.Camera(fov_deg=74, pixels=(4000, 3000))
        >>> plan = nk.survey(volume, nk.Box((60, 60, 0), (140, 140, 0)), nk.Hover(), camera, height=40, rules=zone)
        >>> plan.missed[0].reason
        'inside a fence'
    """

    reason: str
    share: float
    points: Floats


@dataclass(frozen=True, eq=False, repr=False)
class CoveragePlan:
    """A route that takes data, and what it was measured to cover. `export`, `check` and `show` take it.

    Attributes:
        ok: Whether the route may be flown, and covers the share that was asked of the ground that a flight can cover.
            That leaves out what is inside a fence or in a narrow gap. For an inspection, it is a share of what any
            allowed pose can see.
        message: What it covers and what it misses, in figures, with what to change.
        route: The flight. It may be `ok` where the plan is not, if that covers too little.
        photos: Those that the route's actions take.
        coverage: The share of the whole area or exposed surface that is covered, from 0 to 1.
        missed: The rest, by reason, the largest first.
        gsd: Metres of ground in a pixel of each sample's finest photo: the median, or `None` without photos. An
            inspection gives that at its range, which no point that counts exceeds.
        camera_model: The `Camera` that it was planned for.
        lines: On which data is taken, in flying order, each of shape (n, 3).
        outlines: Of the area and its holes, on the ground, each closed and of shape (n, 3).
        needs_sorties: Whether it is not `ok` only because it outlasts one battery, so that `sorties` takes it.
        uncounted: The faces of an inspection's target that are "buried" or "sealed in", as shares of all its faces.
        seen: The samples of an inspection's target that are seen, in world coordinates, shape (n, 3).

    Examples:
        >>> volume = nk.build(nk.Box((0, 0, -1), (200, 200, 0)), voxel_size=2, headroom=80)
        >>> camera = nk.Camera(fov_deg=74, pixels=(4000, 3000))
        >>> plan = nk.survey(volume, nk.Box((60, 60, 0), (140, 140, 0)), nk.Hover(), camera, height=40)
        >>> plan.ok, plan.coverage, plan.missed
        (True, 1.0, ())
    """

    ok: bool
    message: str
    route: Route
    photos: Photos = field(default_factory=Photos)
    coverage: float = 0.0
    missed: tuple[Missed, ...] = ()
    gsd: float | None = None
    camera_model: Camera | None = None
    lines: tuple[Floats, ...] = ()
    outlines: tuple[Floats, ...] = ()
    needs_sorties: bool = False
    uncounted: tuple[Missed, ...] = ()
    seen: Floats = field(default_factory=lambda: np.empty((0, 3)))

    def camera(self, times: ArrayLike) -> Photos:
        """Gives the camera's `position`, `heading_deg` and `pitch_deg` at `times` in seconds, of shape (n,).

        They keep to the vehicle's yaw rate, and to the rate and the reach of the gimbal.
        """
        from navkit.surveying.aiming import poses_at

        if self.camera_model is None:
            raise InputError("the plan has no camera: give it one")
        return poses_at(self.route, self.camera_model, times)

    def __bool__(self) -> bool:
        """As `ok`, so that `if plan:` never takes a failure for a plan."""
        return self.ok

    def __repr__(self) -> str:
        if not self.ok:
            return f"CoveragePlan(not ok: {self.message})"
        return f"CoveragePlan({self.coverage:.1%} covered, {len(self.photos)} photos, {self.route.length:.0f} m)"

    def _repr_html_(self) -> str:
        facts = {"Result": self.message, "Vehicle": self.route.vehicle, "Camera": self.camera_model}
        return html_table(f"CoveragePlan: {'ok' if self.ok else 'not ok'}", facts)


def route_of(result: Route | CoveragePlan) -> Route:
    """Returns the flight of either."""
    return result.route if isinstance(result, CoveragePlan) else result
