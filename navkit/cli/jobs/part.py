"""The part round a job's places, of a map that is too large to build whole."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import navkit as nk
from navkit._utils import validate
from navkit._utils.validate import Floats
from navkit.cli.jobs.calls import Call
from navkit.geometry import Source, geodesy
from navkit.geometry.georeference import georeference
from navkit.geometry.terrain import MAX_CELLS
from navkit.readers.windows import Frame, MapFile, Site, frame_of, read_near
from navkit.volume.building import limits, settings
from navkit.volume.building.common_crs import in_one_frame, with_shapes_placed
from navkit.volume.grid import Grid

_LEAST_MARGIN = 500  # voxels
_GROWTH, _ATTEMPTS = 3, 3
_FLAT = 2.0  # degrees from a local map's origin within which it is true


@dataclass(frozen=True)
class Sizing:
    """The arguments of `build` that decide how large a volume is, checked."""

    voxel_size: float
    tiers: tuple[float, ...]
    chunk_level: int
    max_bytes: float
    headroom: float | None
    water: Sequence[nk.Water]

    @classmethod
    def of(cls, build: Call, given: Mapping[str, Any]) -> Sizing:
        """Takes each argument from `given`, or else from the defaults of the call."""

        def get(name: str) -> Any:
            return given.get(name, build.get(name))

        with build.location.in_errors():
            size = settings.checked_voxel_size(get("voxel_size"))
            level, water = settings.checked_chunk_level(get("chunk_size"), size), settings.checked_water(get("water"))
            return cls(
                size, settings.checked_tiers(get("radius_tiers")), level, get("max_bytes"), get("headroom"), water
            )

    @property
    def reach(self) -> float:
        return settings.reach_of(self.tiers, self.voxel_size)

    def bounds_of(self, sources: Sequence[Source]) -> Floats:
        return settings.default_bounds(sources, self.voxel_size, self.tiers[-1], 0, self.headroom, self.water)

    def fits(self, sources: Sequence[Source], bounds: Floats) -> bool:
        grid = Grid(tuple(bounds[0].tolist()), tuple(bounds[1].tolist()), self.voxel_size, self.chunk_level)
        try:
            limits.SizeLimits(sources, bounds, self.tiers, self.max_bytes, "max_bytes").check(grid)
        except nk.InputError:
            return False
        return True


def is_too_large(items: Sequence[Source | MapFile], sizing: Sizing) -> bool:
    """Tells whether a map passes a limit, where a file that has not been read counts as level ground.

    A model without a coordinate system is never too large here: its unit may be wrong, as `build` will say.
    """
    files, frame = [item for item in items if isinstance(item, MapFile)], frame_of(items)
    if any(file.header and file.header.cells > MAX_CELLS for file in files):
        return True
    if files:
        try:
            sources: list[Source] = [nk.Box(*np.insert(file.extent_in(frame.crs), 2, 0, axis=1)) for file in files]
        except nk.InputError:  # no flat map holds it
            return True
    elif frame.crs is None:
        return False
    else:
        sources = _placed([item for item in items if not isinstance(item, MapFile)], frame)
    return not sizing.fits(sources, sizing.bounds_of(sources))


def widened(sources: Sequence[Source], sizing: Sizing, aside: float) -> Floats:
    """Returns the default bounds with room at their sides."""
    bounds: Floats = sizing.bounds_of(_placed(sources, frame_of(sources))) + np.outer((-1, 1), (aside, aside, 0))
    return bounds


def are_geographic(places: Sequence[Any]) -> bool:
    return bool(places) and all(isinstance(_where(place), nk.LatLon) for place in places)


def sites_round(items: Sequence[Source | MapFile], places: Sequence[Any], sizing: Sizing) -> Iterator[Site]:
    """Yields ever wider parts, as long as they grow and pass no limit."""
    frame = _frame_for(items, places)
    points = np.array([_point_of(_where(place), frame) for place in places])
    box = np.array([points[:, :2].min(axis=0), points[:, :2].max(axis=0)])
    margin = max(_LEAST_MARGIN * sizing.voxel_size, np.ptp(box, axis=0).max() / 4)
    last, cells_per_area = None, 0.0
    for attempt in range(_ATTEMPTS):
        wanted = np.round(box + math.ceil(margin * _GROWTH**attempt) * np.array([[-1], [1]]))
        if cells_per_area * np.ptp(wanted, axis=0).prod() > MAX_CELLS:
            return
        site = read_near(items, frame, nk.Box(*np.insert(wanted, 2, 0, axis=1)), sizing.reach)
        sources = _placed(site.sources, frame)
        bounds = sizing.bounds_of(sources)
        part = np.clip(wanted, *bounds[:, :2])
        bounds[:, :2] = np.where(part[0] < part[1], part, wanted)
        # Far peaks would have raised the bounds of the whole map.
        lifts = [each.height for each in map(_position_of, places) if isinstance(each, nk.AboveGround)]
        bounds[1, 2] = np.nanmax([bounds[1, 2] + max([0, *lifts]), *(points[:, 2] + sizing.reach)])
        if last is not None and (np.array_equal(bounds, last) or not sizing.fits(sources, bounds)):
            return
        if len(site.unread):
            cells_per_area = max(
                [0, *(1.1 / each.cell_size.prod() for each in sources if isinstance(each, nk.Terrain))]
            )
        last = bounds
        yield replace(site, corners=bounds)


def _frame_for(items: Sequence[Source | MapFile], places: Sequence[Any]) -> Frame:
    """Keeps the system of the whole map, in which the job's other coordinates are, unless it is untrue this far out."""
    frame = frame_of(items)
    if frame.crs is None or not (geodesy.is_local(frame.crs) and are_geographic(places)):
        return frame
    first = np.array([_where(places[0]).lon, _where(places[0]).lat])
    away = (first - geodesy.moved(np.zeros(2), frame.crs, geodesy.WGS84) + 180) % 360 - 180
    return frame if np.abs(away).max() < _FLAT else frame_of(items, first)


def _position_of(place: Any) -> Any:
    return getattr(place, "place", place)


def _where(place: Any) -> Any:
    return getattr(_position_of(place), "where", _position_of(place))


def _point_of(where: Any, frame: Frame) -> Floats:
    """Returns x, y and z, which is NaN where the place has none."""
    if isinstance(where, nk.LatLon):
        return georeference(geodesy.required_crs(frame.crs, "a place is a LatLon"), None, "").point_of(where)
    return np.append(validate.finite(where, "a place"), np.nan)[:3]


def _placed(sources: Sequence[Source], frame: Frame) -> list[Source]:
    return with_shapes_placed(in_one_frame(sources, frame.crs)[0], frame.crs, None, 0)
