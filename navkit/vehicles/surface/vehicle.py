"""Vehicles that move on surfaces, at one speed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from navkit._utils import validate
from navkit.errors import InputError
from navkit.motion.vehicle import (
    STEEPEST_DEG,
    Capabilities,
    Limits,
    PoweredVehicle,
)
from navkit.vehicles.surface.climber import ClimbSurface
from navkit.vehicles.surface.planner import SurfacePlanner
from navkit.vehicles.surface.walker import WalkSurface


@dataclass(frozen=True)
class Walker(PoweredVehicle):
    """An upright cylinder on wheels or legs. Its places are those of its feet, on the floor.

    A place may be up to `max_step` above the floor. The route's points are on the tops of the floor's voxels, or on a
    `Terrain`'s bilinear surface. The sides of the bounds count as drops, and their top as a ceiling.

    No-fly shapes and water are kept from its whole body. A `KeepIn` and a `HeightBand` hold above its steps and its
    radius, so such a shape may stand on the floor, unless it must hold a `Link`'s ends. A `Zone` must include the top
    of the floor's voxels. Voxels that are too coarse to show its steps confine it to the terrain, or are an
    `InputError` if there is none. With `max_step=0`, a step under a tenth of `height` may pass for a ramp.

    Attributes:
        radius: Of its body, in metres.
        height: The headroom that it needs, in metres.
        max_slope_deg: Of a floor that it can stand on.
        max_step: The highest step that it takes, up or down, in metres.
        speed: Metres a second.
        endurance: Seconds that the battery lasts, moving or not. `reserve` is the share that is kept back.

    Examples:
        >>> floor = nk.build(nk.Box((0, 0, -1), (10, 4, 0)), voxel_size=0.1, headroom=3)
        >>> route = nk.plan(floor, (2, 2, 0), (8, 2, 0), nk.Walker(speed=2))
        >>> route.domain, round(route.trajectory.duration, 1)
        ('ground', 3.0)
    """

    capabilities: ClassVar = Capabilities(("ground",), can_stop=True, is_symmetric=True)

    radius: float = 0.3
    height: float = 1.8
    max_slope_deg: float = 45
    max_step: float = 0.3
    speed: float = 1.5

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "max_step", validate.not_negative(self.max_step, "max_step"))
        self._check("height", "speed")
        self._check("max_slope_deg", most=STEEPEST_DEG)
        if self.max_step >= self.height:
            raise InputError(f"max_step ({self.max_step:g} m) must be below height ({self.height:g} m)")

    @property
    def limits(self) -> Limits:
        return Limits(self.speed)

    def planner(self) -> SurfacePlanner:
        return SurfacePlanner(self, partial(WalkSurface, self))


@dataclass(frozen=True)
class Climber(PoweredVehicle):
    """A ball that clings to any surface, walls and overhangs included. Its places are those of its centre.

    Attributes:
        radius: In metres.
        speed: Metres a second.
        endurance: Seconds that the battery lasts, moving or not. `reserve` is the share that is kept back.

    Examples:
        >>> cube = nk.build(nk.Box((0, 0, 0), (4, 4, 4)), voxel_size=0.25, padding=2)
        >>> route = nk.plan(cube, (-0.25, 2, 2), (2, 2, 4.25), nk.Climber())
        >>> route.normals[[0, -1]].round().astype(int).tolist()
        [[-1, 0, 0], [0, 0, 1]]
    """

    capabilities: ClassVar = Capabilities(("climb",), can_stop=True, is_symmetric=True)

    radius: float = 0.25
    speed: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("speed")

    @property
    def limits(self) -> Limits:
        return Limits(self.speed)

    def planner(self) -> SurfacePlanner:
        return SurfacePlanner(self, ClimbSurface)
