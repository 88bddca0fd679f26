"""Soft rules as the kernels' `Costs`. Lengths and places are in voxels from the anchor."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navkit._core.costs.costs import Costs, path_cost
from navkit._core.octree.tier import Tier
from navkit._utils.validate import Floats, Triple
from navkit.errors import InputError
from navkit.geometry import Box, Cylinder, Prism, Shape, Sphere
from navkit.geometry.self_intersection import turning
from navkit.rules.flow import FlowRow
from navkit.rules.kinds import NO_FLY, CostField
from navkit.volume import Volume
from navkit.volume.grid import Grid

_CELLS_ACROSS = 3  # that show a zone's shape
_BEYOND = 4  # voxels: what is farther outside the bounds is cut off
_BRICK = 32  # voxels between portals
_FIRST_STEP = 1e-4  # of a segment: it shows where that starts
_MOST_FLOORS = 2**15  # blocks of a field, since a search may read them all
_LANE_CONTRAST = 1.15  # times the cost in a lane: that beside it
_MOST_POWER = 30
_STRONGEST = 500
_FORMS = {Box: "box", Sphere: "ball", Cylinder: "cylinder", Prism: "prism"}


class ZoneRow(NamedTuple):
    form: str
    box: Floats
    centre: Sequence[float]
    radius: float
    edges: Sequence[Sequence[float]]  # x and y of both ends; the inside is on the left
    group: int  # the rows of one group are adjacent, and count as one shape
    factor: float
    grain: float  # the largest cell that shows its shape


class FieldRow(NamedTuple):
    values: Floats
    low: Floats
    size: Floats
    floors: Floats  # the least value in each block of cells
    floor_size: Floats


class MaskRow(NamedTuple):
    tier: Tier
    blocked: float  # the factor in its blocked voxels
    free: Sequence[float] = (1,)  # and in its free cubes, by level; the last holds for all above
    grain: float = 2
    inner_count: int = 0  # of the masks after it, so many have a factor of 1 wherever it is free


class CostBounds(NamedTuple):
    """The lower bounds of the cost factors, which a search's heuristic relies on."""

    usual: float  # no factor outside `cheap` is lower
    least: float  # nor any inside
    cheap: Floats
    has_lanes: bool = False  # whether there may be cheap ways that are narrower than a portal


class _CostRange(NamedTuple):
    """Where a rule holds, and between which factors."""

    box: Floats
    least: float
    most: float


class CostTable:
    """Gathers soft costs into the rows that the kernels read."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._zones: list[ZoneRow] = []
        self._fields: list[FieldRow] = []
        self._masks: list[MaskRow] = []
        self._ranges: list[_CostRange] = []
        self._usual = 1.0
        self._discounts: list[tuple[Floats, float]] = []  # boxes in which a factor may be below 1
        self._whole = np.array([[0, 0, 0], grid.to_voxels(np.array(grid.high))])

    def add_zone(self, shapes: Sequence[Shape], factor: float) -> None:
        group = self._zones[-1].group + 1 if self._zones else 0
        rows = [row for shape in shapes if (row := self._zone_row(shape, group, factor))]
        if len(rows) == 1 and rows[0].form == "box" and self._covers_all(rows[0].box):
            self._usual *= factor
        elif rows:
            self._add_discount(np.array([row.box for row in rows]), factor)
        self._zones += rows
        self._ranges += [_CostRange(row.box, factor, factor) for row in rows[-1:]]

    def add_field(self, field: CostField) -> None:
        """Adds a field. Its no-fly cells, which are blocked, get the highest of the other costs."""
        is_soft, values = field.values < NO_FLY, field.values
        if not is_soft.all():
            values = np.where(is_soft, values, values.max(initial=1, where=is_soft))
        if (values == 1).all():
            return
        low, size = self._grid.to_voxels(field.origin), field.size / self._grid.voxel_size
        box = np.array([low, low + size * values.shape])
        row = FieldRow(values, low, size, *_floors(values, size, math.inf if self._covers_all(box) else 1))
        self._fields.append(row)
        self._ranges.append(_CostRange(box, min(values.min(), 1), max(values.max(), 1)))
        if self._covers_all(box):
            self._usual *= values.min()
        elif values.min() < 1:
            cells = np.argwhere(values < 1)
            corners = np.array([[cells.min(axis=0), cells.max(axis=0) + 1]])
            self._add_discount(row.low + row.size * corners, values.min())

    def add_mask(self, row: MaskRow, shapes: Sequence[Shape] = ()) -> None:
        """Adds a mask, which holds only in the columns of `shapes` if there are any."""
        self._masks.append(row)
        box = self._whole.copy()
        if shapes:
            box[:, :2] = self._grid.to_voxels(_box_round(np.array([shape.bounds[:, :2] for shape in shapes])))
        self._ranges.append(_CostRange(box, min(row.blocked, 1), max(row.blocked, 1)))
        self._add_discount(self._whole[None], row.blocked)

    def finish(self, flow: FlowRow | None = None) -> tuple[Costs | None, float]:
        """Returns the costs, if there are any, and the least factor."""
        if not (self._zones or self._fields or self._masks or flow):
            return None, 1.0
        _check_overlaps(self._ranges)
        usual = self._usual / (1 + flow.fastest) if flow else self._usual
        bounds = CostBounds(usual, usual, self._whole)
        if self._discounts:
            boxes, factors = map(np.array, zip(*self._discounts, strict=True))
            least = min(factors[((boxes[:, 0] < high) & (boxes[:, 1] > low)).all(axis=1)].prod() for low, high in boxes)
            bounds = CostBounds(usual, usual * min(least, factors.min()), _box_round(boxes))
        has_lanes = any(map(_has_lanes, self._fields)) or any(map(_is_lane, self._zones))
        bounds = bounds._replace(has_lanes=has_lanes)
        return Costs(self._zones, self._fields, self._masks, bounds, flow), bounds.least

    def _add_discount(self, boxes: Floats, factor: float) -> None:
        if factor < 1:
            self._discounts.append((_box_round(boxes), factor))

    def _covers_all(self, box: Floats) -> bool:
        return bool((box[0] <= 1e-9).all() and (box[1] >= self._whole[1] - 1e-9).all())

    def _zone_row(self, shape: Shape, group: int, factor: float) -> ZoneRow | None:
        grid = self._grid
        corners = grid.to_voxels(shape.bounds)
        box = np.clip(corners, -_BEYOND, self._whole[1] + _BEYOND)
        if (box[0] >= box[1]).any():
            return None
        centre, radius, edges = [0.0, 0.0, 0.0], 0.0, []
        width = float((corners[1] - corners[0]).min())
        if isinstance(shape, Sphere | Cylinder):
            centre, radius = [*grid.to_voxels(shape.centre).tolist(), 0.0][:3], shape.radius / grid.voxel_size
        elif isinstance(shape, Prism):
            edges = _edges([grid.to_voxels(ring) for ring in (shape.outline, *shape.holes)])
            width = min(width, _mean_width(np.array(edges)))
        grain = min(max(width / _CELLS_ACROSS, 1), 2**20)
        return ZoneRow(_FORMS[type(shape)], box, centre, radius, edges, group, factor, grain)


def enters(volume: Volume, shapes: Sequence[Shape], start: Triple, end: Triple) -> bool:
    """Tells whether a segment that starts outside the shapes runs through them, by their exact outlines."""
    table = CostTable(volume.internal.grid)
    table.add_zone(shapes, 2)
    costs, _ = table.finish()
    if costs is None or start == end:
        return False

    def share_inside(stop: Floats) -> float:
        return path_cost(costs, volume.internal.occupancy, np.array([start, stop])) / math.dist(start, stop) - 1

    return share_inside(start + np.subtract(end, start) * _FIRST_STEP) < 0.5 and share_inside(np.array(end)) > 1e-9


def _check_overlaps(ranges: Sequence[_CostRange]) -> None:
    """Refuses products of costs that float32 cannot rank. It looks at the centres of the strongest rules' boxes."""
    strongest = sorted(ranges, key=lambda each: -max(each.most, 1 / each.least))[:_STRONGEST]
    powers = np.log10([(each.least, each.most) for each in strongest])
    if np.abs(powers).sum() > _MOST_POWER:
        low, high = np.array([each.box for each in strongest]).transpose(1, 0, 2)
        centres = (low + high)[:, None] / 2
        if np.abs(((low <= centres) & (centres <= high)).all(axis=2) @ powers).max() > _MOST_POWER:
            raise InputError(f"overlapping costs may multiply to beyond 1e±{_MOST_POWER}: merge them, or use NoFly")


def _floors(values: Floats, size: Floats, beyond: float) -> tuple[Floats, Floats]:
    """Returns the least value in each block of cells, and the size of a block. The last ones may reach `beyond`."""
    block = np.maximum(_BRICK // 2 // size, 1).clip(max=values.shape).astype(int)
    while (counts := -(values.shape // -block)).prod() > _MOST_FLOORS:
        block[counts.argmax()] *= 2
    for axis, cells in enumerate(block.tolist()):
        has_rest = values.shape[axis] % cells
        values = np.minimum.reduceat(values, np.arange(0, values.shape[axis], cells), axis)
        if has_rest:
            last = np.moveaxis(values, axis, 0)[-1]
            last[:] = last.clip(max=beyond)
    return np.ascontiguousarray(values), size * block


def _is_lane(zone: ZoneRow) -> bool:
    return zone.factor < 1 and zone.grain * _CELLS_ACROSS < _BRICK < math.dist(*zone.box[:, :2]) / 3


def _has_lanes(field: FieldRow) -> bool:
    """Tells whether any cell is much cheaper than the two that are half a brick from it on either side."""
    for axis, size in enumerate(field.size.tolist()):
        values, apart = np.moveaxis(field.values, axis, 0), math.ceil(_BRICK / 2 / size)
        if size < _BRICK and len(values) > 2:
            rows = np.arange(len(values))
            sides = (values[(rows + step).clip(0, rows[-1])] for step in (-apart, apart))
            if (_LANE_CONTRAST * values < np.minimum(*sides)).any():
                return True
    return False


def _box_round(boxes: Floats) -> Floats:
    return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])


def _edges(rings: Sequence[Floats]) -> list[list[float]]:
    """Lists the edges of the outline anticlockwise, and those of the holes clockwise."""
    turned = [ring[:: turning(ring) * (-1 if index else 1)] for index, ring in enumerate(rings)]
    return [edge for ring in turned for edge in np.hstack([ring, np.roll(ring, -1, axis=0)]).tolist()]


def _mean_width(edges: Floats) -> float:
    """Returns the width of a lane, however it winds: its area over half its perimeter."""
    x, y, next_x, next_y = (edges - np.tile(edges[0, :2], 2)).T
    return math.fabs((x * next_y - next_x * y).sum()) / float(np.hypot(next_x - x, next_y - y).sum())
