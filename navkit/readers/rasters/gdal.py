"""Rasters that GDAL reads, with only the drivers and side files that their suffix calls for."""

from __future__ import annotations

import re
import reprlib
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from navkit._utils import extras
from navkit.errors import InputError
from navkit.readers.model import Options
from navkit.readers.rasters.terrain import Grid, check_size, sidecar_of, with_crs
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
}
_SIDECARS = (".hdr", ".prj", ".tfw", ".tifw", ".tiffw", ".wld", ".blw")
_HEIGHT_NAME = re.compile(
    r"z|band1|de[mp]|d[st]m|(elev|height|alti?|topo|bathy|depth)(ation|tude|graphy|metry|s)?", re.I
)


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


def read(file: Path, options: Options) -> Grid:
    check_whole(file)
    with workspace() as folder:
        staged = _staged(file, folder)
        with opened_raster(str(staged), DRIVERS[staged.suffix]) as dataset:
            if dataset.count or dataset.driver != "netCDF":
                grid = _band(dataset)
            else:
                names = [name.rpartition(":")[2].strip('"') for name in dataset.subdatasets]
                chosen = names[_pick([name.rpartition("/")[2] for name in names], "variables")]
                with opened_raster(f'NETCDF:"{staged}":{chosen}', ("netCDF",)) as variable:
                    grid = _band(variable)
        if (folder / "mask").exists():
            with opened_raster(str(folder / "mask"), ("GTiff",)) as mask:
                if mask.shape != grid.values.shape:
                    raise InputError("its .msk file is of another size")
                grid.values[mask.read(1) == 0] = np.nan
    return grid


def _pick(names: list[str], kind: str) -> int:
    """Chooses which of some bands or variables holds the heights."""
    if not names:
        raise InputError("it holds no grid")
    fitting = [index for index, name in enumerate(names) if len(names) == 1 or _HEIGHT_NAME.fullmatch(name)]
    if len(fitting) != 1:
        listed = f" {reprlib.repr(names)}" if any(names) else ""
        raise InputError(
            f"it has {len(names)} {kind}{listed}, and which holds the heights is not clear: "
            "write that one to a file of its own with `gdal_translate`"
        )
    return fitting[0]


def _band(dataset: Any) -> Grid:
    roles = [role.name for role in dataset.colorinterp]
    is_painted = "palette" in roles and dataset.dtypes[0] == "uint8"
    if is_painted or {"red", "green", "blue"} <= set(roles):
        raise InputError("it is a colour image, not a grid of heights: pass the elevation model (DEM or DSM) instead")
    tags = dataset.tags()
    if tags.get("HAS_SUPERGRIDS") == "TRUE":
        raise InputError("it has several resolutions: make one grid with `gdal_translate -oo MODE=RESAMPLED_GRID`")
    names = [name or "" for name, role in zip(dataset.descriptions, roles, strict=True) if role != "alpha"]
    index = 0 if dataset.driver == "BAG" else _pick(names, "bands")
    if dataset.dtypes[index].startswith("complex"):
        raise InputError("it holds complex numbers, not heights")
    check_size(dataset.width, dataset.height)
    check_size(*dataset.block_shapes[index][::-1])  # GDAL allocates a whole block, however small the grid
    if dataset.transform.is_identity:
        raise InputError(
            "it has no georeference, so the size and place of its cells are unknown: give it a world file or run "
            "`gdalwarp`, or pass its heights to Terrain(heights, origin, cell_size)"
        )
    scale, offset = dataset.scales[index], dataset.offsets[index]
    if scale == 0 or not np.isfinite([scale, offset]).all():
        raise InputError(f"its scale of {scale:g} and offset of {offset:g} give no heights")

    with np.errstate(invalid="ignore"):  # some writers mark no data with a signalling NaN
        values = dataset.read(index + 1).astype(np.float64)
    values[dataset.read_masks(index + 1) == 0] = np.nan
    if dataset.nodatavals[index] is not None:  # a mask band hides this value from GDAL
        values[values == dataset.nodatavals[index]] = np.nan
    if "alpha" in roles:  # GDAL heeds it only beside some integer types
        values[dataset.read(roles.index("alpha") + 1) == 0] = np.nan
    band_tags = dataset.tags(index + 1)
    axis_units = (tags.get(f"{axis}#units") for axis in ("x", "X", "lon", "longitude", "easting"))
    grid = Grid(
        values,
        tuple(dataset.transform)[:6],
        scale=scale,
        offset=offset,
        unit=(dataset.units[index] or "").strip(),
        name=band_tags.get("NETCDF_VARNAME", names[index]),
        # A BAG holds elevations, even where its vertical system is one of depths.
        positive="up" if dataset.driver == "BAG" else band_tags.get("positive", "").lower(),
        axis_unit=next(filter(None, axis_units), ""),
        stored_as=dataset.dtypes[index],
    )
    return with_crs(grid, dataset.crs)
