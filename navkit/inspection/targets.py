"""The surface that is to be inspected, as even samples of its exposed sides."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from navkit._core.sight.sight import Sight
from navkit._utils.messages import Argument
from navkit._utils.validate import Floats, frozen
from navkit.errors import InputError
from navkit.geometry import Box, Mesh, Points, Shape, Source
from navkit.inspection.exposure import Air, exposure
from navkit.inspection.sampling import CloudSurface, MeshSurface, Sides, Surface, VolumeSurface
from navkit.readers import SourceLike, as_sources
from navkit.surveying.result import Missed
from navkit.volume import Volume
from navkit.volume.building.common_crs import in_one_frame, with_shapes_placed

BURIED, SEALED = "buried", "sealed in"
SAMPLE_FIELDS = "points", "normals", "voxel_faces", "is_oriented", "areas"
_PER_RANGE = 12  # samples for planning, along a line as long as the range
_PLANNING, _MEASURING = (5_000, 250_000), (30_000, 1_000_000)  # the fewest and the most places
_DENSER = 3  # times as many for measuring
_STRAY = 0.01  # the share of a target that may lie outside the bounds, or away from the geometry
_AWAY = 2  # voxels
_CHECKED = 1_000  # places


@dataclass(frozen=True, eq=False, repr=False)
class Target:
    """Samples of the exposed surface, and of nothing else. `len` counts them.

    Attributes:
        points: In world coordinates, shape (n, 3).
        normals: Unit vectors, shape (n, 3).
        voxel_faces: For samples of voxels, the normal of the face that each lies behind. For others, 0.
        is_oriented: Whether each is seen only from where its normal points. A cloud's are seen from either side.
        areas: The square metres that each stands for.
        uncounted: What is "buried" or "sealed in", with its share of all sides.
        sight: What hides them.
        for_measuring: Gives other, denser samples of the same surface, which a plan was not fitted to: new ones for
            each attempt. Of a small cloud they are all its points.
        for_mending: Gives yet others, as dense, by which a plan finds the gaps between its own samples.
    """

    points: Floats
    normals: Floats
    voxel_faces: Floats
    is_oriented: NDArray[np.bool_]
    areas: Floats
    uncounted: tuple[Missed, ...]
    sight: Sight
    for_measuring: Callable[[int], Target]
    for_mending: Callable[[], Target]

    def __len__(self) -> int:
        return len(self.points)


def part_of(target: Target, rows: NDArray[np.bool_]) -> Target:
    return replace(target, **{name: getattr(target, name)[rows] for name in SAMPLE_FIELDS})


def shares_by_reason(samples: Target | Sides, masks: Mapping[str, NDArray[np.bool_]]) -> list[Missed]:
    """Gives the share of the area, and the points, for each reason that holds for any sample."""
    points, areas = samples.points, samples.areas
    return [
        Missed(reason, float(areas[rows].sum() / areas.sum()), frozen(points[rows]))
        for reason, rows in masks.items()
        if rows.any()
    ]


def target_of(volume: Volume, target: SourceLike, max_range: float, places: Floats | None = None) -> Target:
    """Samples a target for planning. `places` are where the vehicle is, shape (n, 3): by default the open air."""
    return Sampler(volume, target, max_range, places).for_planning()


class Sampler:
    """Samples one target as densely as its size and the camera's range call for."""

    def __init__(self, volume: Volume, target: SourceLike, max_range: float, places: Floats | None) -> None:
        self._volume, self._surface = volume, _surface_of(volume, target)
        self._air, self._count = Air(volume, places), self._surface.area * (_PER_RANGE / max_range) ** 2
        self.for_mending = cache(lambda: self._sampled(_DENSER * self._count, *_MEASURING, seed=2))

    def for_measuring(self, attempt: int) -> Target:
        return self._sampled(_DENSER * self._count, *_MEASURING, seed=1 + 2 * attempt)

    def for_planning(self) -> Target:
        return self._sampled(self._count, *_PLANNING, seed=0)

    def _sampled(self, wanted: float, fewest: int, most: int, seed: int) -> Target:
        surface, count = self._surface, math.ceil(min(max(wanted, fewest), most))
        for _ in range(2):  # again if little of it is exposed
            sides = surface.sides(count, np.random.default_rng(seed))
            is_exposed, is_sealed = exposure(self._volume, self._air, surface, sides)
            if not 0 < (found := int(is_exposed.sum())) < fewest / 2 or count == most:
                break
            count = min(count * fewest // found, most)
        if not found:
            raise InputError(
                "target has no exposed surface: all of it is buried, or sealed off from where the vehicle is. To look "
                f"inside it, give a {Argument('home', is_noun=True)} there, and build the volume without filling it"
            )
        parts = {BURIED: ~is_exposed & ~is_sealed, SEALED: is_sealed}
        uncounted = tuple(shares_by_reason(sides, parts))
        points, normals, areas, faces = sides.only(is_exposed)
        is_oriented = np.full(found, surface.is_oriented)
        others = self.for_measuring, self.for_mending
        return Target(points, normals, faces, is_oriented, areas, uncounted, surface.sight, *others)


def _surface_of(volume: Volume, target: SourceLike) -> Surface:
    sources = in_one_frame(as_sources(target), volume.crs)[0]
    sources = with_shapes_placed(sources, volume.crs, volume.bounds, 0)
    low, high = volume.bounds
    if not sources or any((each.bounds[0] > high).any() or (each.bounds[1] < low).any() for each in sources):
        raise _outside(volume, sources, "target is")
    meshes, clouds = [each for each in sources if isinstance(each, Mesh)], [e for e in sources if isinstance(e, Points)]
    surface: Surface
    if not (meshes or clouds):
        surface = VolumeSurface(volume, [each if isinstance(each, Shape) else Box(*each.bounds) for each in sources])
    elif len(sources) in (len(meshes), len(clouds)):
        surface = MeshSurface(volume, meshes) if meshes else CloudSurface(volume, clouds)
    else:
        raise InputError("target mixes meshes, clouds and shapes: give only one kind, such as a shape round them all")
    sides = surface.sides(_CHECKED, np.random.default_rng(0))
    if not sides.areas.any():
        raise InputError("target has no surface: give faces with an area, a cloud, or a shape round some geometry")
    _check_in_volume(volume, sources, sides)
    return surface


def _check_in_volume(volume: Volume, sources: list[Source], sides: Sides) -> None:
    """Refuses a target that the volume lacks, since routes would pass through it. What is under it is buried."""
    nearest = np.clip(sides.points, *volume.bounds)
    is_buried = sides.points[:, 2] < nearest[:, 2]
    is_outside = (np.abs(sides.points - nearest) > volume.voxel_size / 2).any(axis=1) & ~is_buried
    if (share := np.average(is_outside, weights=sides.areas)) > _STRAY:
        raise _outside(volume, sources, f"{share:.0%} of target is")
    is_away = np.isinf(volume.clearance(nearest, max_distance=_AWAY * volume.voxel_size)) & ~is_buried
    if (share := np.average(is_away, weights=sides.areas)) > _STRAY:
        raise InputError(
            f"{share:.0%} of target is where the volume has only free space: build the volume with the target among "
            "its sources, and read both with the same units and up axis"
        )


def _outside(volume: Volume, sources: list[Source], subject: str) -> InputError:
    def span(corners: Floats) -> str:
        return " to ".join(f"({', '.join(f'{round(value, 1):.10g}' for value in corner)})" for corner in corners)

    corners = np.reshape([each.bounds for each in sources], (-1, 3))
    place = f", and the target {span(np.array([corners.min(axis=0), corners.max(axis=0)]))}" if sources else ""
    return InputError(
        f"{subject} outside the volume, which spans {span(volume.bounds)}{place}: build the volume with the target "
        f"among its sources and within its {Argument('bounds', is_noun=True)}, or pick a part of it with a shape"
    )
