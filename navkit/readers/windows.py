"""Reads only the part of a file that some bounds need.

To be read in part, a format supplies two things.

- `header(file, options)`, in its row of `formats`, returns a `Header` without reading the geometry, or `None` for a
  file that must be read whole. A file whose extent misses the bounds is never read, so the extent must hold all of it.
- Its `read(file, options)` returns at least all that is within `options.window.box`, at every height, or `None` if
  nothing is there. It may return more. Without a window it returns everything.

Any other format is read whole. What a file holds beyond its window is *unread*, which `build` takes for unknown.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from navkit._utils.messages import Argument
from navkit._utils.progress import counted
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import Box, Mesh, Points, Source, Terrain, Voxels, geodesy
from navkit.geometry.bounds import world_bounds
from navkit.geometry.clouds.from_above import FAR_BANK
from navkit.geometry.clouds.tiles import has_open_gap, is_ground
from navkit.geometry.coordinates import NOTHING_UNREAD, meet_in_plan
from navkit.geometry.geographic_shapes import corners_of
from navkit.geometry.no_data import Summary
from navkit.geometry.points import UNFILLED
from navkit.geometry.terrain import is_void
from navkit.readers.formats import SOURCES, find_source, opening_as
from navkit.readers.model import Header, Options, Window
from navkit.readers.rasters.bands import Band, Opener
from navkit.readers.rasters.mosaics import mosaics_among
from navkit.readers.tiles import tiles_of
from navkit.readers.to_source import to_source

if TYPE_CHECKING:
    from pyproj import CRS

_OUTWARD = np.array([[-1.0], [1.0]])
_FAR = 200e3  # metres beyond the bounds to which a flat map can follow a file on another


class MapFile:
    """A file of geometry, of which at most the header has been read."""

    def __init__(self, path: str | os.PathLike[str], options: Options, *, is_tile: bool = False) -> None:
        self.is_tile = is_tile  # one of a folder, which may be void
        with opening_as(SOURCES, path) as file:
            self.file, self.row, self.options = file, find_source(file), options
            self.row.check_options(options.given())

    @cached_property
    def header(self) -> Header | None:
        """The header, with the user's options in place of what the file declares."""
        options = self.options
        with opening_as(SOURCES, self.file):
            if not (header := self.row.header and self.row.header(self.file, options)):
                return None
            crs = options.crs or (None if header.crs is None else geodesy.as_crs(header.crs))
        return header._replace(crs=crs, extent=header.extent + self._offset)

    @property
    def _offset(self) -> Floats:
        return np.array((self.options.offset or (0.0, 0.0))[:2])

    def extent_in(self, crs: object) -> Floats:
        """Returns the box in plan, by the header, in another system or in metres."""
        assert self.header is not None
        extent, own = self.header.extent, self.header.crs
        return extent * self.header.unit if own is None else geodesy.moved_box(extent, own, crs)

    def read(self, window: Window | None = None) -> Mesh | Points | Terrain | Voxels | None:
        """Reads a window, or the whole. A window may hold nothing."""
        options = self.options._replace(window=window and window._replace(box=window.box - self._offset))
        with opening_as(SOURCES, self.file) as file:
            content = self.row.read(file, options)
            return None if content is None else to_source(content, file, options, has_sidecars=self.row.has_sidecars)

    def whole(self) -> Mesh | Points | Terrain | Voxels:
        source = self.read()
        assert source is not None
        if is_void(source) and not (self.is_tile or (self.options.mosaic and self.options.mosaic())):
            raise InputError(f"cannot read {self.file}: it has no heights: every cell is no data, or beside such a one")
        return source


@dataclass(frozen=True)
class Site:
    """What has been read for some bounds."""

    sources: list[Source]  # each still in its own system
    crs: CRS | None
    corners: Floats  # of the bounds, in `crs`
    unread: Floats  # boxes in plan, shape (n, 2, 2)


def files_of(path: str | os.PathLike[str], options: Options) -> list[MapFile]:
    """Opens a file, or the tiles of a folder or a glob."""
    tiles = tiles_of(path)
    return [MapFile(path, options)] if tiles is None else [MapFile(tile, options, is_tile=True) for tile in tiles]


def _files_among(items: Sequence[Source | MapFile]) -> list[MapFile]:
    """Lists the files, and lets each raster ask about the tiles round it. Until one does, none is opened for that."""
    files = [item for item in items if isinstance(item, MapFile)]

    @contextmanager
    def opened(file: MapFile, opener: Opener) -> Iterator[Band]:
        with opening_as(SOURCES, file.file), opener() as band:
            yield band

    @cache
    def mosaics() -> dict[MapFile, Callable[[], Summary]]:
        rasters = {
            file: (getattr(header.crs, "name", None), raster._replace(opener=partial(opened, file, raster.opener)))
            for file in files
            if (header := file.header) and (raster := header.raster)
        }
        return mosaics_among(rasters)

    def summary_round(file: MapFile) -> Summary | None:
        return mosaics()[file]() if len(files) > 1 and file in mosaics() else None

    for file in files:
        file.options = file.options._replace(mosaic=partial(summary_round, file))
    return files


def read_whole(items: Sequence[Source | MapFile]) -> list[Source]:
    whole = {item: item.whole() for item in counted(_files_among(items))}
    if whole and all(map(is_void, whole.values())):
        raise InputError(f"cannot read {next(iter(whole)).file}: it has no heights, nor has any other tile")
    return [whole[item] if isinstance(item, MapFile) else item for item in items]


class Frame(NamedTuple):
    """The metric system of a build, and the place about which files are projected for it."""

    crs: CRS | None = None
    centre: Floats = np.zeros(2)
    centre_crs: Any = None


def read_site(items: Sequence[Source | MapFile], bounds: Box, reach: float | None = None) -> Site:
    """Reads what is within `reach` metres of the bounds in plan: by default a tenth of their longer side."""
    items = with_headers(items, bounds.is_geographic)
    return read_near(
        items, frame_of(items, corners_of(bounds).mean(axis=0) if bounds.is_geographic else None), bounds, reach
    )


def read_near(items: Sequence[Source | MapFile], frame: Frame, bounds: Box, reach: float | None) -> Site:
    """Does the same in a given frame, for files that all have a header."""
    corners = world_bounds(bounds, frame.crs)
    near = corners[:, :2] + _OUTWARD * (np.ptp(corners[:, :2], axis=0).max() / 10 if reach is None else reach)
    cuts, found = _read_near(_files_among(items), frame, near)
    if len(cuts) == len(items) and all(source is None or is_void(source) for source in found.values()):
        raise InputError(_missed(list(cuts), frame, bounds, has_gap=any(map(is_void, found.values()))))
    for file, cut in cuts.items():
        # A map of the ground makes all beyond it unknown, and must do so from afar too.
        if all(source is None for other, source in found.items() if other.row is file.row):
            found[file] = file.read(cut.nearest())
    sources = [found.get(item) if isinstance(item, MapFile) else item for item in items]
    unread = np.concatenate([NOTHING_UNREAD, *(cut.unread() for cut in cuts.values())])
    return Site([source for source in sources if source is not None], frame.crs, corners, unread)


def _read_near(
    files: Sequence[MapFile], frame: Frame, near: Floats
) -> tuple[dict[MapFile, _Cut], dict[MapFile, Mesh | Points | Terrain | Voxels | None]]:
    """Reads the files that meet a box, and more of a survey while the part that has been read may mislead."""
    cuts: dict[MapFile, _Cut] = {}
    found: dict[MapFile, Mesh | Points | Terrain | Voxels | None] = {}
    for wider in (0.0, FAR_BANK, _FAR):
        before, cuts = cuts, {file: _Cut(file, frame, near, wider) for file in files}
        due = [
            file for file, cut in cuts.items() if cut.is_met and not (file in found and before[file].has_all_of(cut))
        ]
        scans = [cut for file, cut in cuts.items() if not cut.header.cells and file.options.fill not in UNFILLED]
        is_part = any(len(cut.unread()) for cut in scans)
        spacing = _mean_spacing([cut.header for cut in scans]) if is_part else 0.0
        found |= {file: file.read(cuts[file].window._replace(survey_spacing=spacing)) for file in counted(due)}
        if not is_part:
            break
        clouds = [cloud for cut in scans if isinstance(cloud := found.get(cut.file), Points)]
        box = geodesy.moved_box(near, frame.crs, clouds[0].crs) if clouds and clouds[0].crs else near
        has_banks = wider or (clouds and not has_open_gap(clouds, box, min(cut.header.rim for cut in scans)))
        if has_banks and is_ground(clouds, box):
            break
    return cuts, found


def _mean_spacing(headers: Sequence[Header]) -> float:
    area = sum(header.points * header.spacing**2 for header in headers)
    return math.sqrt(area / max(1, sum(header.points for header in headers)))


def with_headers(items: Sequence[Source | MapFile], is_geographic: bool) -> list[Source | MapFile]:
    """Reads those files whole whose header cannot place the bounds.

    A cloud that needs a new map gets it from its points, and bounds in metres are on that map.
    """

    def is_placed(file: MapFile) -> bool:
        if (header := file.header) is None:
            return False
        if is_geographic or header.cells or header.crs is None:
            return True
        return geodesy.conversion_of(geodesy.as_crs(header.crs), header.extent.mean(axis=0)).scale is not None

    whole = {item: item.whole() for item in counted([x for x in items if isinstance(x, MapFile) and not is_placed(x)])}
    return [whole.get(item, item) if isinstance(item, MapFile) else item for item in items]


def frame_of(items: Sequence[Source | MapFile], place: Floats | None = None) -> Frame:
    """Chooses the system of the first source that has one. A file is projected about `place`: (lon, lat)."""
    for item in items:
        if isinstance(item, MapFile):
            if item.header and item.header.crs is not None:
                crs, centre = geodesy.as_crs(item.header.crs), item.header.extent.mean(axis=0)
                if place is not None:
                    centre = geodesy.moved(place, geodesy.WGS84, crs)
                with opening_as(SOURCES, item.file):
                    return Frame(geodesy.conversion_of(crs, centre).target, centre, crs)
        elif (system := getattr(item, "crs", None)) is not None:
            return Frame(system, item.bounds[:, :2].mean(axis=0), system)
    return Frame()


class _Cut:
    """Where a box in the plan of a frame lies in one file."""

    def __init__(self, file: MapFile, frame: Frame, near: Floats, wider: float = 0.0) -> None:
        assert file.header is not None
        self.file, self.header, self._frame = file, file.header, frame
        self._near = near + _OUTWARD * (self.header.rim + (0 if self.header.cells else wider))
        centre = None
        if (crs := self.header.crs) is not None:
            is_same = geodesy.is_same_map(geodesy.as_crs(crs), frame.centre_crs)
            centre = frame.centre if is_same else geodesy.moved(frame.centre, frame.centre_crs, crs)
        box = self._in_file(self._near)
        self.is_met = meet_in_plan(box, self.header.extent)
        if self.is_met and self.header.spare > wider:
            self._near = near + _OUTWARD * (self.header.rim + self.header.spare)
            box = self._in_file(self._near)
        self.window = Window(box, centre)

    def has_all_of(self, other: _Cut) -> bool:
        """Tells whether another window on the file would add nothing."""
        own, wanted = (np.clip(cut.window.box, *self.header.extent) for cut in (self, other))
        return np.array_equal(own, wanted)

    def nearest(self) -> Window:
        """Returns the window, moved by the least that puts its middle in the file."""
        middle = self.window.box.mean(axis=0)
        moved = np.clip(middle, *self.header.extent)
        return Window(self.window.box + (moved - middle), None if self.window.centre is None else moved)

    def unread(self) -> Floats:
        """Returns the parts of the file's extent to the west, east, south and north of the box."""
        extent, box = self.header.extent, self.window.box
        scale = np.ptp(box, axis=0).max() / np.ptp(self._near, axis=0).max()
        extent = np.clip(extent, *(box + _OUTWARD * _FAR * scale))
        parts, outline = [], self._in_frame(extent)
        for side, axis in np.argwhere((outline - self._near) * _OUTWARD > 0):
            parts.append(part := outline.copy())
            part[1 - side, axis] = np.clip(self._near[side, axis], *outline[:, axis])
        return np.reshape(parts, (-1, 2, 2))

    def _in_file(self, box: Floats) -> Floats:
        header = self.header
        if header.crs is None:
            return box / header.unit
        return geodesy.moved_box(box, self._frame.crs, header.crs, header.extent)

    def _in_frame(self, box: Floats) -> Floats:
        header = self.header
        return box * header.unit if header.crs is None else geodesy.moved_box(box, header.crs, self._frame.crs)


def _missed(files: Sequence[MapFile], frame: Frame, bounds: Box, *, has_gap: bool) -> str:
    named = files[0].file if len(files) == 1 else f"the {len(files)} files"
    problem = f"nothing of {named} is within {Argument('bounds', is_noun=True)}"
    if has_gap:
        return f"{problem}: the map's cells there have no data"
    extents = np.array([file.extent_in(geodesy.WGS84 if bounds.is_geographic else frame.crs) for file in files])
    extents = extents[..., ::-1] if bounds.is_geographic else extents
    low, high = (f"({x:.8g}, {y:.8g})" for x, y in (extents.min(axis=(0, 1)), extents.max(axis=(0, 1))))
    axes = "latitude and longitude" if bounds.is_geographic else "x and y"
    problem += f": the map's {axes} run from {low} to {high}"
    # Extents in degrees have latitude first, and a Box has longitude first.
    first, last = np.array([bounds.low[:2], bounds.high[:2]])[:, :: 1 if bounds.is_geographic else -1]
    is_swapped = ((first <= extents[:, 1]) & (extents[:, 0] <= last)).all(axis=1).any()
    return f"{problem}. With {axes} swapped they would be on the map" if is_swapped else problem
