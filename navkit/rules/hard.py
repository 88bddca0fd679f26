"""Rules as masks of voxels: the hard ones, and the soft ones that follow the ground."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from navkit._core.voxelize.voxelize import reach_of
from navkit._utils.messages import Argument, Code
from navkit._utils.validate import Triple
from navkit.errors import InputError
from navkit.geometry import Box, Cylinder, Prism, Shape, Sphere, Voxels, Water
from navkit.geometry.fences import Region
from navkit.geometry.geographic_shapes import placed
from navkit.rules.kinds import NO_FLY, CostField, HeightBand
from navkit.volume import Volume
from navkit.volume.building.limits import MAX_TIER
from navkit.volume.building.solids import NO_BOXES, boxes_along, boxes_inside, boxes_of, cell_boxes
from navkit.volume.grid import Grid
from navkit.volume.overlays.masks import CEILING_ERROR, Mask, MaskPart

_EVERYWHERE = np.array([[-math.inf] * 3, [math.inf] * 3])


def shapes_in(volume: Volume, region: Region, name: str) -> list[Shape]:
    """Returns a region's shapes in the volume's metres, without those that are far from it."""
    shapes = (placed(shape, volume.crs, name, volume.bounds, region.above) for shape in region.shapes)
    return [shape for shape in shapes if shape is not None]


def region_mask(volume: Volume, region: Region, name: str, radius: float, *, keeps_in: bool = False) -> Mask:
    """Masks what a region forbids: its shapes, or with `keeps_in` all outside them."""
    grid = volume.internal.grid
    reach = radius / grid.voxel_size
    solids = []
    for shape in shapes_in(volume, region, name):
        floor, ceiling = shape.bounds[:, 2]
        low = floor if region.above[0] == "ground" else -math.inf
        high = ceiling if region.above[1] == "ground" else math.inf
        if "ground" in region.above:
            shape = between(shape, floor if low == -math.inf else -math.inf, ceiling if high == math.inf else math.inf)
        halo = reach_of(reach) + 1
        boxes, rims = boxes_inside(shape, grid, halo) if keeps_in else (boxes_of(shape, grid, halo), NO_BOXES)
        solids.append(MaskPart(boxes, rims, low / grid.voxel_size, high / grid.voxel_size))
    return Mask(solids, keeps_in, reach)


def between(shape: Shape, floor: float, ceiling: float) -> Shape:
    """Returns the shape with another floor and ceiling."""
    assert not isinstance(shape, Sphere)
    if isinstance(shape, Cylinder):
        return Cylinder(shape.centre, shape.radius, floor, ceiling)
    if isinstance(shape, Prism):
        return Prism(shape.outline, floor, ceiling, holes=shape.holes)
    return _box(np.array([[*shape.low[:2], floor], [*shape.high[:2], ceiling]]))


def _box(corners: np.typing.ArrayLike) -> Box:
    """Makes a `Box`, which must be finite, from corners that need not be."""
    return Box(*np.clip(corners, -1e100, 1e100))


def outside_of(band: HeightBand, volume: Volume, name: str) -> list[Box]:
    """Returns the boxes outside a band that does not follow the ground.

    A band that counts from the water holds only in or over it, and one of depths only in it.
    """
    if band.above == "water" and not volume.water:
        water = Argument("water", Code("Water(level)"))
        raise InputError(f"{name} is above='water', and the volume has none: build it with {water}")
    surfaces = [(body.level, body.bounds) for body in volume.water] if band.above == "water" else [(0, _EVERYWHERE)]
    boxes = []
    for level, (low, high) in surfaces:
        top = level if band.above == "water" and band.high <= 0 else math.inf
        for floor, ceiling in (low[2], level + band.low), (level + band.high, top):
            if floor < ceiling:
                boxes.append(_box([[*low[:2], floor], [*high[:2], ceiling]]))
    return boxes


def band_mask(volume: Volume, band: HeightBand, name: str) -> Mask:
    """Masks all that may be outside the band."""
    grid, by_distance = volume.internal.grid, band.measure == "distance"
    low, high = band.low / grid.voxel_size, band.high / grid.voxel_size
    least = 2 + CEILING_ERROR * (band.above == "ground") + by_distance
    if high - (max(low, 0) if band.above == "ground" else low) < least - 1e-9:
        raise InputError(
            f"{name}, is under {least} voxels thick, and rounding its limits to the safe side would leave nothing: "
            f"widen it, or {_rebuild('smaller')}"
        )
    if band.above != "ground":
        corners = np.array([box.bounds for box in outside_of(band, volume, name)]).reshape(-1, 2, 3)
        return Mask([MaskPart(cell_boxes(grid.to_voxels(corners).reshape(-1, 6), grid, 1))])
    if by_distance:
        check_reach(name, max(limit for limit in (0, low, high) if limit < math.inf))
    return Mask([MaskPart(all_of(grid), low=low, high=high, by_distance=by_distance)], keeps_in=True)


def ceiling_mask(volume: Volume, band: HeightBand, drop: int) -> Mask:
    """Masks all that may be above the band, if its upper limit is lowered by `drop` voxels."""
    grid = volume.internal.grid
    if band.above == "ground":
        high = max(band.high / grid.voxel_size - drop, 0)
        return Mask([MaskPart(all_of(grid), high=high, by_distance=band.measure == "distance")], keeps_in=True)
    boxes = outside_of(HeightBand(None, band.high, "water" if band.above == "water" else "datum"), volume, repr(band))
    corners = grid.to_voxels(np.array([box.bounds for box in boxes]).reshape(-1, 2, 3)) - (0, 0, drop)
    return Mask([MaskPart(cell_boxes(corners.reshape(-1, 6), grid, 1))])


def check_reach(name: str, voxels: float) -> None:
    """Refuses a rule that measures farther from the geometry than a tier can."""
    if voxels > MAX_TIER:
        raise InputError(f"{name}, reaches over {MAX_TIER} voxels from the geometry: {_rebuild('larger')}")


def _rebuild(way: str) -> str:
    return f"build with a {way} {Argument('voxel_size', is_noun=True)}"


def all_of(grid: Grid) -> np.typing.NDArray[np.int32]:
    return np.array([[-1, -1, -1, *np.add(grid.size, 1)]], np.int32)


def field_mask(grid: Grid, field: CostField, radius: float) -> Mask | None:
    """Masks the cells that are no-fly, if there are any."""
    cells = Voxels(field.values >= NO_FLY).boxes
    if not len(cells):
        return None
    corners, reach = field.origin + cells.reshape(-1, 2, 3) * field.size, radius / grid.voxel_size
    return Mask([MaskPart(cell_boxes(grid.to_voxels(corners).reshape(-1, 6), grid, reach_of(reach) + 1))], radius=reach)


def water_mask(grid: Grid, bodies: Sequence[Water], radius: float, *, keeps_in: bool) -> Mask:
    reach, boxes = radius / grid.voxel_size, [_box(water.bounds) for water in bodies]
    halo = reach_of(reach) + 1
    voxels = [boxes_inside(box, grid, halo)[0] if keeps_in else boxes_of(box, grid, halo) for box in boxes]
    return Mask([MaskPart(part) for part in voxels], keeps_in, reach)


def tabu_mask(grid: Grid, start: Triple, end: Triple, radius: float | None) -> Mask:
    a, b = grid.to_voxels(np.array([start, end]))
    reach = 1 if radius is None else radius / grid.voxel_size
    return Mask([MaskPart(boxes_along(a + (b - a) / 4, b - (b - a) / 4, reach, grid))])
