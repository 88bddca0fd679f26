"""Rasters that GDAL reads, with only the drivers and side files that their suffix calls for.

Besides the file, only its own `.prj`, `.hdr`, world file, `.aux.xml` and `.msk` are opened.
"""

from __future__ import annotations

import math
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navkit._utils import extras
from navkit._utils.progress import counted
from navkit.errors import InputError
from navkit.geometry import geodesy
from navkit.readers.model import Header, Options
from navkit.readers.rasters import bag
from navkit.readers.rasters.bands import Band, Piece, grid_of, header_of
from navkit.readers.rasters.terrain import DEGREES_EAST, Grid, band_among, check_size, name_of, sidecar_of, with_crs
from navkit.readers.rasters.truncation import check_whole

# The only GDAL drivers that may try each suffix. Left to itself, GDAL goes by content, and would follow a VRT or a
# service description of any name to other files and hosts.
DRIVERS = {
    ".bag": ("BAG",),
    ".bil": ("EHdr",),
    ".dem": ("USGSDEM", "EHdr"),
    ".dt0": ("DTED",),
    ".dt1": ("DTED",),
    ".dt2": ("DTED",),
    ".flt": ("EHdr",),
    ".grd": ("netCDF", "GS7BG", "GSBG"),
    ".hgt": ("SRTMHGT",),
    ".img": ("HFA",),
    ".nc": ("netCDF",),
    ".nc4": ("netCDF",),
    ".tif": ("GTiff",),
    ".tiff": ("GTiff",),
}

_GDAL_OPTIONS = {
    "GTIFF_REPORT_COMPD_CS": True,  # else the vertical datum and its unit are dropped
    "GDAL_ONE_BIG_READ": False,  # which would pad a cut-off .bil with zeros
    "GDAL_CACHEMAX": 2**25,  # bytes: a block is needed for one piece alone
}
_SIDECARS = (".hdr", ".prj", ".tfw", ".tifw", ".tiffw", ".wld", ".blw")
_PIECE = 256, 2048  # rows and columns, at least


@contextmanager
def workspace() -> Iterator[Path]:
    """Yields an empty folder for GDAL to work in. Its errors leave as InputError."""
    rasterio = extras.geo("rasterio", "reading a raster")
    errors = rasterio.errors  # before 1.4, its IO error is no RasterioError
    failures = (
        errors.RasterioError,
        errors.RasterioIOError,
        errors.CRSError,
        rasterio._err.CPLE_BaseError,
        UnicodeError,
    )
    with tempfile.TemporaryDirectory() as folder, rasterio.Env(**_GDAL_OPTIONS), warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        try:
            yield Path(folder)
        except failures as error:
            detail = str(error.__cause__ or error).replace(folder, "")
            raise InputError(f"it is damaged or cut off ({detail})") from error


def opened_raster(name: str, drivers: tuple[str, ...]) -> Any:
    rasterio = extras.geo("rasterio", "reading a raster")
    for driver in drivers:
        try:
            dataset = rasterio.open(name, driver=driver)
        except rasterio.errors.RasterioIOError as error:
            if "not recognized as" not in str(error):
                raise
            continue
        if "OVERVIEW_FILE" in map(str.upper, dataset.tags(ns="OVERVIEWS")):  # GDAL would open it to look for a mask
            dataset.close()
            raise InputError("it refers to another file for its overviews: write a copy with `gdal_translate`")
        return dataset
    needs = {"EHdr": ", or lacks its .hdr file", "SRTMHGT": ", or is not named for its corner, as N46E009.hgt is"}
    raise InputError(
        f"it is not in the format that its suffix stands for ({', '.join(drivers)}), or is cut off"
        + needs.get(drivers[-1], "")
    )


def _staged(path: Path, folder: Path) -> Path:
    """Links the file into `folder`, with only its own sidecars: GDAL would open others with any driver."""
    suffix = path.suffix.lower()
    stem = path.stem if suffix == ".hgt" else "grid"  # an SRTM tile's name is its place
    files = {stem + ending: sidecar_of(path, path.stem, ending) for ending in _SIDECARS}
    files[f"{stem}{suffix}.aux.xml"] = sidecar_of(path, path.name, ".aux.xml")
    files["mask"] = sidecar_of(path, path.name, ".msk")
    files[stem + suffix] = path
    for name, file in files.items():
        if file is not None:
            try:
                (folder / name).symlink_to(file.resolve())
            except OSError:
                shutil.copyfile(file, folder / name)
    return folder / (stem + suffix)


def header(file: Path, options: Options) -> Header:
    return header_of(partial(opened_band, file, options))


def read(file: Path, options: Options) -> Grid | None:
    return grid_of(partial(opened_band, file, options), options)


@contextmanager
def opened_band(file: Path, options: Options, *, is_placed: bool = True) -> Iterator[Band]:
    """Opens the band that holds the heights. One that another file places needs no georeference."""
    check_whole(file)
    with workspace() as folder, ExitStack() as stack:
        staged = _staged(file, folder)
        dataset = stack.enter_context(opened_raster(str(staged), DRIVERS[staged.suffix]))
        if dataset.driver == "netCDF" and not dataset.count:
            names = [name.rpartition(":")[2].strip('"') for name in dataset.subdatasets]
            chosen = names[band_among([name.rpartition("/")[2] for name in names], "variables", options)]
            dataset = stack.enter_context(opened_raster(f'NETCDF:"{staged}":{chosen}', ("netCDF",)))
            options = options._replace(band=None)
        index, grid = _described(dataset, options)
        if is_placed:
            checked_transform(grid.transform)
        mask = None
        if (folder / "mask").exists():
            mask = stack.enter_context(opened_raster(str(folder / "mask"), ("GTiff",)))
            if mask.shape != dataset.shape:
                raise InputError("its .msk file is of another size")
        band = Band(grid, dataset.shape, partial(_pieces, dataset, index, mask))
        if dataset.tags().get("HAS_SUPERGRIDS") == "TRUE":
            band = stack.enter_context(bag.refined(file, band, options.window is None))
        yield band


def checked_transform(transform: tuple[float, ...]) -> tuple[float, ...]:
    if transform == (1, 0, 0, 0, 1, 0):
        raise InputError(
            "it has no georeference, so the size and place of its cells are unknown: give it a world file or run "
            "`gdalwarp`, or in Python pass its heights to Terrain(heights, origin, cell_size)"
        )
    a, b, _, d, e, _ = transform
    if not (np.abs(transform) < 1e30).all() or abs(a * e - b * d) < 1e-60:
        raise InputError(f"its transform must be six numbers that give cells an area, not {list(transform)}")
    return transform


def _described(dataset: Any, options: Options) -> tuple[int, Grid]:
    """Chooses a band, and returns its index and all but its values."""
    roles, tags = [role.name for role in dataset.colorinterp], dataset.tags()
    is_painted = "palette" in roles and dataset.dtypes[0] == "uint8"
    colours = {"red", "green", "blue"}
    names = [
        dataset.tags(number).get("NETCDF_VARNAME", name or "")
        for number, (name, role) in enumerate(zip(dataset.descriptions, roles, strict=True), 1)
        if role != "alpha"
    ]
    is_image = colours <= set(roles)
    is_first = options.band is None and (is_image or dataset.driver == "BAG")
    grid = with_crs(Grid(np.empty((0, 0)), tuple(dataset.transform)[:6]), dataset.crs)
    index = 0 if is_first else band_among(names, "bands", options, grid.crs)
    if is_painted or (is_image and roles[index] in colours):
        raise InputError("it is a colour image, not a grid of heights: pass the elevation model (DEM or DSM) instead")
    if dataset.dtypes[index].startswith("complex"):
        raise InputError("it holds complex numbers, not heights")
    check_size(*dataset.block_shapes[index][::-1])  # GDAL allocates a whole block, however small the window
    scale, offset = dataset.scales[index], dataset.offsets[index]
    if scale == 0 and dataset.driver == "GTiff":  # GDAL has taken it from the pixel's size in z, where 0 means none
        rasterio = extras.geo("rasterio", "reading a raster")
        with rasterio.Env(GTIFF_REPORT_COMPD_CS=False), opened_raster(dataset.name, ("GTiff",)) as plain:
            scale, offset = plain.scales[index], plain.offsets[index]
    if scale == 0 or not np.isfinite([scale, offset]).all():
        raise InputError(f"its scale of {scale:g} and offset of {offset:g} give no heights")
    axis_units = (tags.get(f"{axis}#units") for axis in ("x", "X", "lon", "longitude", "easting"))
    axis_unit = grid.axis_unit or next(filter(None, axis_units), "")
    return index, grid._replace(
        crs=grid.crs or (geodesy.WGS84 if axis_unit in DEGREES_EAST else None),
        scale=scale,
        offset=offset,
        unit=(dataset.units[index] or "").strip() or grid.unit,
        name=name_of(names[index], dataset.tags(index + 1)),
        # A BAG holds elevations, even where its vertical system is one of depths.
        positive="up" if dataset.driver == "BAG" else dataset.tags(index + 1).get("positive", "").lower(),
        axis_unit=axis_unit,
        stored_as=dataset.dtypes[index],
    )


def _pieces(dataset: Any, index: int, mask: Any, rows: range, columns: range) -> Iterator[Piece]:
    """Reads whole blocks at a time, so that none is decoded twice."""
    kind = np.result_type(dataset.dtypes[index], np.float32)
    roles = [role.name for role in dataset.colorinterp]
    has_mask = [flag.name for flag in dataset.mask_flag_enums[index]] not in (["all_valid"], ["nodata"])
    runs = []
    for cells, block, least in zip((rows, columns), dataset.block_shapes[index], _PIECE, strict=True):
        step = block * math.ceil(least / block)
        inner = range(cells.start // step * step + step, cells.stop, step)
        runs.append(list(pairwise([cells.start, *inner, cells.stop])) if cells else [])
    for window in counted(product(*runs), len(runs[0]) * len(runs[1])):
        (top, bottom), (left, right) = window
        # Rows whose length is a power of two would share the cache's lines when they are read by column.
        values = dataset.read(index + 1, window=window, out=np.empty((bottom - top, right - left + 16), kind)[:, :-16])
        values *= 1  # some writers mark no data with a signalling NaN, which spoils a minimum
        if has_mask:
            values[dataset.read_masks(index + 1, window=window) == 0] = np.nan
        if dataset.nodatavals[index] is not None:
            blank(values, dataset.nodatavals[index])
        if "alpha" in roles:  # GDAL heeds it only beside some integer types
            values[dataset.read(roles.index("alpha") + 1, window=window) == 0] = np.nan
        if mask is not None:
            values[mask.read(1, window=window) == 0] = np.nan
        yield Piece(top, left, values)


def blank(values: NDArray[Any], no_data: float) -> None:
    """Sets to NaN the cells that hold a marker, as nearly as float32 and a few digits of text can give it."""
    slack = abs(no_data) * 2**-21 if math.isfinite(no_data) else 0
    low, high = np.array([no_data - slack, no_data + slack]).astype(values.dtype)
    if (is_marker := values <= high if no_data <= 0 else values >= low).any():
        np.putmask(values, is_marker & (values >= low) & (values <= high), np.nan)
