"""Refuses a build that is too large before it allocates, and finds a voxel size that would fit.

The estimate follows the surface area inside the bounds. It misses wires, dust and foam, so a build also stops as soon
as it really passes `max_bytes`. `fill="inside"` must look at the whole mesh, so the limits hold for that mesh's box
too.
"""

from __future__ import annotations

import math
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path

import numpy as np

from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import Mesh, Prism, Shape, Source, Sphere, Voxels
from navkit.geometry.mesh import MAX_TRIANGLES
from navkit.volume.grid import Grid

DEFAULT_MAX_BYTES = 2 * 10**9
LEAST_MAX_BYTES = 10**6
MAX_SIDE = 2**20  # voxels: sight lines mirror indices in this range, and search keys give each axis 20 bits
MAX_CHUNKS = 2**18
MAX_TIER = 64  # voxels
MAX_SLACK = 2.0**-6  # voxels
MAX_REACH = 2.0**40  # voxels from the anchor to a vertex
MAX_RAY_REACH = 2**28  # and to a ray's origin
MAX_ROWS = MAX_TRIANGLES  # of all meshes together, and likewise of boxes

_BYTES_PER_VOXEL = 0.15  # where every leaf is mixed
_BYTES_PER_SURFACE_VOXEL = 2.0
_BYTES_PER_CHUNK = 1200
_BYTES_PER_BRICK = 150
_SPHERE_WEIGHT = 4  # its rows, while it is built, outweigh its octrees
_BEST_PACKING = 10
_FACES_AT_ONCE = 2**13  # which stay in the cache


@dataclass(frozen=True)
class SizeLimits:
    """What a build asks for, apart from its grid."""

    sources: Sequence[Source]
    bounds: Floats
    tiers: tuple[float, ...]
    max_bytes: float
    limit_name: str  # what messages call `max_bytes`
    has_chunk_size: bool = False  # in metres, so that it must change with the voxel size
    is_georeferenced: bool = False  # so that its units are known

    def check(self, grid: Grid, subject: str = "the volume") -> None:
        """Refuses a grid that passes a limit, and names a voxel size that would fit."""
        with np.errstate(over="ignore"):
            extent = self.bounds[1] - self.bounds[0]
        if self.tiers[-1] > 1e15:
            name = Argument("radius_tiers", is_noun=True)
            raise InputError(f"{name} has {self.tiers[-1]:g} m, and a tier is at most {MAX_TIER} voxels")
        if grid.voxel_size > 1e12:
            raise InputError(f"{Argument('voxel_size', is_noun=True)} must be at most 1e12 m, not {grid.voxel_size:g}")
        if not extent.max() < 1e15:
            raise InputError(f"{subject} would be {extent.max():.3g} m across: look for stray vertices, or give bounds")
        excess = self._excess(grid)
        if excess is None:
            return
        fitting = next(
            size for size in _round_sizes(grid.voxel_size) if not self._excess(replace(grid, voxel_size=size))
        )
        advice = str(Argument("voxel_size", fitting))
        if self.has_chunk_size:
            advice += f" with {Argument('chunk_size', math.ldexp(fitting, grid.chunk_level))}"
        advice += " would fit, and smaller bounds may."
        if extent.max() >= 1000 and not self.is_georeferenced:
            advice += f" If the model is in millimetres or centimetres, say so with {Argument('units', 'mm')} or 'cm'."
        sides = " x ".join(f"{side:.6g}" for side in extent)
        raise InputError(f"{subject}, {sides} m at {Argument('voxel_size', grid.voxel_size)}, {excess}. {advice}")

    def _excess(self, grid: Grid) -> str | None:
        """Tells which limit the grid passes, if any."""
        side = float((self.bounds[1] - self.bounds[0]).max()) / grid.voxel_size
        if side > MAX_SIDE:
            return f"would be {side:.3g} voxels across{self._memory(grid)}, and the limit is {MAX_SIDE}"
        if grid.slack > MAX_SLACK:
            return "is too far from the origin for float64 to tell its voxels apart"
        if (voxels := self.tiers[-1] / grid.voxel_size) > MAX_TIER * (1 + 1e-12):
            name = Argument("radius_tiers", is_noun=True)
            return f"would dilate by {voxels:.4g} voxels for the largest of {name}, and the limit is {MAX_TIER}"
        if (chunks := math.prod(grid.chunks)) > MAX_CHUNKS:
            name = Argument("chunk_size", is_noun=True)
            return f"would have {chunks} chunks{self._memory(grid)}, and the limit is {MAX_CHUNKS} (see {name})"
        if self._bytes(grid, math.inf) > self.max_bytes and self._bytes(grid, self._area) > self.max_bytes:
            estimate = format_bytes(self._bytes(grid, self._area))
            return f"would take about {estimate}, and {self.limit_name} is {format_bytes(self.max_bytes)}"
        return None

    def _memory(self, grid: Grid) -> str:
        return f" (about {format_bytes(self._bytes(grid, self._area))})" if grid.slack <= MAX_SLACK else ""

    def _bytes(self, grid: Grid, area: float) -> float:
        """Returns an estimate of the finished volume's size, for a surface of `area` square metres."""
        surface = area / grid.voxel_size / grid.voxel_size
        layers = len({0, *self.tiers})
        chunks = math.prod(map(float, grid.chunks))
        chunks_with_surface = min(chunks, 8 + 2 * surface / 4**grid.chunk_level)
        bricks = 1 << 3 * max(grid.chunk_level - 5, min(grid.chunk_level - 2, 2))
        octrees = min(_BYTES_PER_VOXEL * math.prod(map(float, grid.size)), _BYTES_PER_SURFACE_VOXEL * surface)
        return layers * (octrees + chunks_with_surface * (_BYTES_PER_CHUNK + _BYTES_PER_BRICK * bricks))

    @cached_property
    def _area(self) -> float:
        return sum(_area_inside(source, self.bounds) for source in self.sources)


def room_beside(file: Path) -> float:
    """Returns the size in memory of the largest volume whose file may fit on the disk."""
    return max(_BEST_PACKING * shutil.disk_usage(file.parent).free, DEFAULT_MAX_BYTES)


def check_growth(nbytes: int, done: int, total: int, max_bytes: float) -> None:
    """Refuses a build that has passed `max_bytes`.

    The estimate goes by surface area, and so misses wires, dust and foam.
    """
    if nbytes > max_bytes:
        limit, size = Argument("max_bytes", is_noun=True), Argument("voxel_size", is_noun=True)
        raise InputError(
            f"the volume passed {limit}, {format_bytes(max_bytes)}, after {done} of {total} chunks, and may take "
            f"{format_bytes(nbytes * total / done)} in all. Use a larger {size}, smaller bounds, or raise {limit}."
        )


def check_rows(count: int, things: str) -> None:
    """Refuses more triangles or boxes than the kernels can number."""
    if count > MAX_ROWS:
        raise InputError(f"the sources have {count:,} {things}, and the limit is {MAX_ROWS:,}: build them in parts")


def check_scale(sources: Sequence[Source], voxel_size: float) -> None:
    """Refuses a map within one voxel, whose scale is wrong.

    Shapes, and a lone point, are as small as their user says.
    """
    if any(isinstance(source, Shape) for source in sources):
        return
    with np.errstate(over="ignore"):
        side = np.ptp([source.bounds for source in sources], axis=(0, 1)).max()
    if 0 < side < voxel_size:
        raise InputError(
            f"the map, {sources[0]!r}, is {side:.3g} m across, which is less than one voxel of {voxel_size:g} m. If "
            f"its file's scale or units are wrong, read it with {Argument('units')}, or with {Argument('crs')} if it "
            f"is in degrees; else give a smaller {Argument('voxel_size', is_noun=True)}"
        )


def check_reach(sources: Sequence[Source], grid: Grid) -> None:
    """Refuses a slanted or curved surface that is defined from too far away for the kernels to place it."""
    for source in sources:
        corners = grid.to_voxels(source.bounds)
        if np.abs(corners if isinstance(source, Mesh | Sphere) else corners[:, :2]).max() > MAX_REACH:
            raise InputError(f"{source!r} reaches over {MAX_REACH:.2g} voxels from the bounds: cut it down to size")


def _area_inside(source: Source, bounds: Floats) -> float:
    """Estimates the area of a source's surface inside the bounds."""
    if isinstance(source, Mesh):
        starts = range(0, len(source.faces), _FACES_AT_ONCE)
        return sum(
            _triangle_area(source.vertices.take(source.faces[i : i + _FACES_AT_ONCE], axis=0), bounds) for i in starts
        )
    if isinstance(source, Voxels):
        return float(_box_areas(source.origin + source.size * source.boxes.reshape(-1, 2, 3), bounds).sum())
    area = float(_box_areas(source.bounds, bounds))
    if isinstance(source, Sphere):
        area *= _SPHERE_WEIGHT
    if isinstance(source, Prism):
        edges = np.diff(np.clip(source.outline, bounds[0, :2], bounds[1, :2]), axis=0)
        area += float(np.abs(edges).sum() * np.ptp(np.clip(source.bounds, *bounds)[:, 2]))
    return area


def _box_areas(corners: Floats, bounds: Floats) -> Floats:
    clipped = np.clip(corners, *bounds)
    sides = clipped[..., 1, :] - clipped[..., 0, :]
    areas: Floats = 2 * (sides * np.roll(sides, 1, axis=-1)).sum(axis=-1)
    return areas


def _triangle_area(corners: Floats, bounds: Floats) -> float:
    """Adds up the areas of triangles. Each counts for no more than half of its box inside the bounds."""
    a, b, c = np.ascontiguousarray(corners.transpose(1, 2, 0))  # NumPy is slow along short axes
    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    x, y, z = sides = np.minimum(high, bounds[1, :, None]) - np.maximum(low, bounds[0, :, None])
    with np.errstate(over="ignore", invalid="ignore"):
        areas = np.linalg.norm(np.cross(b - a, c - a, axis=0), axis=0) / 2
        return float(np.fmin(areas, x * y + y * z + z * x)[(sides >= 0).all(axis=0)].sum())


def _round_sizes(above: float) -> Iterator[float]:
    sizes = (float(f"{digits}e{power}") for power in count(math.floor(math.log10(above))) for digits in (1, 2, 2.5, 5))
    return (size for size in sizes if size > above)


def format_bytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"
