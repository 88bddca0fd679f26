"""Grids of heights or depths: GeoTIFF, Esri ASCII, NetCDF, BAG and other elevation formats."""

from __future__ import annotations

import re
import reprlib
import shutil
import struct
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navkit import _extras
from navkit._checks import Floats
from navkit.errors import InputError, NavkitWarning
from navkit.geometry import Terrain, frames
from navkit.readers import _frame, _text

MAX_CELLS = 100_000_000

# The only GDAL drivers that may try each suffix. Left to itself, GDAL goes by content, and would follow a VRT or a
# service description of any name to other files and hosts.
_DRIVERS = {
    ".asc": (),  # parsed here: GDAL reads a word that is no number as 0, and overlooks a wrong count of columns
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
SUFFIXES: tuple[str, ...] = tuple(_DRIVERS)

_GDAL_OPTIONS = {
    "GTIFF_REPORT_COMPD_CS": True,  # else the vertical datum and its unit are dropped
    "GDAL_ONE_BIG_READ": False,  # which would pad a cut-off .bil with zeros
}
_SIDECARS = (".hdr", ".prj", ".tfw", ".tifw", ".tiffw", ".wld", ".blw")
_HEIGHT_NAME = re.compile(
    r"z|band1|de[mp]|d[st]m|(elev|height|alti?|topo|bathy|depth)(ation|tude|graphy|metry|s)?", re.I
)
_OTHER_UNITS = {"us survey f": 1200 / 3937, "foot us": 1200 / 3937, "us ft": 1200 / 3937, "ftus": 1200 / 3937}
_OTHER_UNITS |= {"international f": 0.3048, "fathom": 1.8288, "decimet": 0.1, "dm": 0.1}
_SURE_SENTINELS = np.array([-9999, -9999.9, -9999.99, -32767, -32768, -99999, -999999], dtype=np.float32)
_LIKELY_SENTINELS = np.array([-999, -999.9, -999.99, -8888, -88888, 9999, 32767, 65535, 99999, 1e6], dtype=np.float32)
_SENTINEL_GAP = 100  # how far beyond all other values a likely one must lie
_ASCII_KEYS = ("ncols", "nrows", "xllcorner", "yllcorner", "xllcenter", "yllcenter", "cellsize", "dx", "dy", "nodata")
_CROP = "cut out the part that you need, as with `gdal_translate -projwin`"


class _Grid(NamedTuple):
    """A band as its file has it."""

    values: Floats  # [row, column], NaN where the file declares no data
    transform: tuple[float, ...]
    crs: object = None
    scale: float = 1.0
    offset: float = 0.0
    unit: str = ""
    name: str = ""
    positive: str = ""  # "up" or "down", where the file says
    axis_unit: str = ""  # of x and y, where there is no crs to tell


def read(path: Path, crs: object, height_unit: float | None, depths: bool) -> Terrain:
    """The terrain in a raster of up to `MAX_CELLS` cells, with its scale, offset and unit applied.

    Formats: GeoTIFF, Esri ASCII (.asc), NetCDF (.nc, .nc4, .grd), BAG of one resolution, SRTM (.hgt), Erdas Imagine
    (.img), USGS DEM, DTED, Esri binary (.bil, .flt) and Surfer binary (.grd). Besides the file, only its own .prj,
    .hdr, world file, .aux.xml and .msk are read. Formats that refer to other files or to servers, such as VRT, are not.

    An ASCII grid may have any encoding and line ends, titles above its header, commas or semicolons between its
    numbers, or decimal commas. It must hold just `ncols` x `nrows` numbers.

    Of several bands or variables, the one named as heights are (`elevation`, `z`, `depth` and the like) is read.

    Cells without data become NaN, which blocks. So do, with a warning, markers that the file fails to declare:
    -9999, -32768 and their kin, anything beyond a billion, and values such as -999 or 65535 where they lie more than
    100 beyond all others. In a scaled band, where any number may be a height, that last rule holds for -9999 and its
    kin too, and the gap must also exceed 5% of the others' range. Zero is a height, unless declared otherwise.

    Args:
        path: The file. Its suffix tells the format.
        crs: The coordinate system, in place of the file's. A grid in degrees that has none needs it.
        height_unit: The metres in one unit of height. By default the band's own unit, then the coordinate system's.
        depths: The values grow downward. A file that says so itself needs no such option, and is negated just once.

    Raises:
        InputError: The file is damaged, cut off or too large, is a colour image, or is not placed on a map.
    """
    suffix = path.suffix.lower()
    if suffix not in _DRIVERS:
        raise InputError(f"the suffix {path.suffix!r} is no raster's; navkit reads {', '.join(SUFFIXES)}")
    grid = _ascii_grid(path, wants_crs=crs is None) if suffix == ".asc" else _gdal_grid(path)
    heights = _without_sentinels(grid) * grid.scale + grid.offset
    if np.isnan(heights).all():
        raise InputError("it has no heights: every cell is marked as no data")
    if height_unit is None and grid.unit:
        height_unit = _metres_in(grid.unit)
        if height_unit is None:
            raise InputError(f"its values are in {grid.unit[:40]!r}, which is no known length: pass units=")

    transform, system = grid.transform, None
    if crs is not None or grid.crs is not None:
        system = frames.as_crs(grid.crs if crs is None else crs)
    elif grid.axis_unit.lower().startswith("degree") or _is_in_degrees(heights, transform):
        raise InputError(
            "its coordinates look like degrees, and it names no coordinate system: pass crs='EPSG:4326' for WGS 84"
        )
    elif factor := _metres_in(grid.axis_unit):
        transform = tuple(term * factor for term in transform)
        height_unit = height_unit or 1.0

    points_down = system is not None and any(axis.direction == "down" for axis in system.axis_info)
    is_down = depths or grid.positive == "down" or (points_down and grid.positive != "up")
    if is_down and np.nanmax(heights) < 0:
        _warn("this raster is read as depths, but all its values are negative: that puts the seabed above the water")
    if not is_down and not grid.positive and grid.name.lower().startswith("dep") and np.nanmin(heights) >= 0:
        _warn(f"this raster's {grid.name!r} is read as heights: pass depths=True if its values grow downward")
    if is_down != points_down:  # `Terrain` itself turns over a system that points down
        heights = 0.0 - heights
    return Terrain.from_raster(heights, transform, system, height_unit)


def _warn(message: str) -> None:
    warnings.warn(message, NavkitWarning, stacklevel=3)


def _check_size(columns: int, rows: int) -> None:
    if columns * rows > MAX_CELLS:
        raise InputError(f"it declares {columns:,} x {rows:,} cells, and the limit is {MAX_CELLS:,}: {_CROP}")


def _without_sentinels(grid: _Grid) -> Floats:
    values = grid.values
    is_marker = np.abs(values) >= 1e9
    rounded = np.where(is_marker, 0, values).astype(np.float32)  # -9999.9 is another number in each type
    is_packed = (grid.scale, grid.offset) != (1, 0)
    if not is_packed:
        is_marker |= np.isin(rounded, _SURE_SENTINELS)
    is_suspect = np.isin(rounded, np.concatenate([_SURE_SENTINELS, _LIKELY_SENTINELS]))
    if is_suspect.any():
        is_plain = ~(is_marker | is_suspect | np.isnan(values))
        low, high = values.min(where=is_plain, initial=np.inf), values.max(where=is_plain, initial=-np.inf)
        # Packing stretches the heights over a whole type, so that a true summit is 32767.
        gap = max(_SENTINEL_GAP, (high - low) / 20 if is_packed else 0)
        is_marker |= is_suspect & ((values < low - gap) | (values > high + gap))
    if not is_marker.any():
        return values
    markers = ", ".join(f"{value:g}" for value in np.unique(values[is_marker])[:4])
    _warn(f"{is_marker.sum():,} cells of this raster hold {markers}, which is taken for no data: they are blocked")
    return np.where(is_marker, np.nan, values)


def _metres_in(unit: str) -> float | None:
    """From free text, such as "meters above sea level" or "US survey foot"."""
    words = re.findall(r"[^\s_()-]+", unit.lower())
    for start, metres in _OTHER_UNITS.items():
        if " ".join(words).startswith(start):
            return metres
    if not words or not words[0].isalpha() or re.search(r"/|-\d", unit):  # "m s-1" is no length
        return None
    try:
        return _frame.metres_per_unit(words[0])
    except InputError:
        return None


def _is_in_degrees(heights: Floats, transform: tuple[float, ...]) -> bool:
    rows, columns = heights.shape
    corners = np.array([[0, 0, 1], [columns, 0, 1], [0, rows, 1], [columns, rows, 1]]) @ np.reshape(transform, (2, 3)).T
    low, high = corners.min(axis=0), corners.max(axis=0)
    # A whole country, or a patch near the origin, gives itself away by being many times higher than wide.
    is_steep = np.nanmax(heights) - np.nanmin(heights) > 20 * (high - low).max()
    is_fine = np.abs(np.reshape(transform, (2, 3))[:, :2]).max() < 1
    return frames.looks_like_degrees(low, high) or bool(is_steep and is_fine and (np.abs(corners) <= (361, 91)).all())


def _sidecar(path: Path, name: str, ending: str) -> Path | None:
    options = (path.with_name(name + form) for form in (ending, ending.upper()))
    return next((option for option in options if option.is_file()), None)


def _ascii_grid(path: Path, *, wants_crs: bool) -> _Grid:
    """Esri's text: lines of a keyword and a number, then the rows from north to south, wrapped in any way."""
    text = _without_commas(_text.without_comments(_text.decode(path.read_bytes())))
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    header: dict[str, float] = {}
    start = 0
    for number, line in lines:
        key, *words = line.lower().split()
        key = key.removesuffix("_value").replace("centre", "center")
        if key in _ASCII_KEYS:
            if len(words) != 1 or key in header:
                raise InputError(f"line {number}: '{key}' must be given once, with one number")
            header[key] = float(_ascii_numbers(number, words)[0])
        elif header or re.match(r"[-+.\d]", key):
            break
        start += 1  # titles may stand above the header
    if not all(header.get(key, 0) >= 1 and header[key].is_integer() for key in ("ncols", "nrows")):
        raise InputError("it is no Esri ASCII grid: that starts with 'ncols' and 'nrows', each a whole number above 0")
    columns, rows = int(header["ncols"]), int(header["nrows"])
    _check_size(columns, rows)
    dx, dy = (header.get(key, header.get("cellsize", 0.0)) for key in ("dx", "dy"))
    if not (0 < dx < np.inf and 0 < dy < np.inf):
        raise InputError("its header needs a 'cellsize' above 0")
    west = header.get("xllcorner", header.get("xllcenter", np.nan) - dx / 2)
    south = header.get("yllcorner", header.get("yllcenter", np.nan) - dy / 2)
    if not np.isfinite([west, south]).all():
        raise InputError("its header needs 'xllcorner' and 'yllcorner', or 'xllcenter' and 'yllcenter'")

    parts = [_ascii_numbers(number, line.split()) for number, line in lines[start:]]
    if (found := sum(map(len, parts))) != columns * rows:
        cause = "it is cut off, or damaged" if found < columns * rows else "its header does not fit its rows"
        raise InputError(f"it has {found:,} values by line {lines[-1][0]}, not {columns} x {rows}: {cause}")
    if len(parts) == columns != rows and all(len(part) == rows for part in parts) and columns % rows:
        raise InputError(f"it has {columns} lines of {rows} values: 'ncols' and 'nrows' are swapped")
    values = np.concatenate(parts).reshape(rows, columns)
    values[values == header.get("nodata", np.nan)] = np.nan
    if not text[-1].isspace() and _ends_short(lines[-1][1].split(), values.ravel()):
        _warn(f"this grid may be cut off inside its last number, {values[-1, -1]:g}: it has no final line end")
    projection = _sidecar(path, path.stem, ".prj") if wants_crs else None
    grid = _Grid(values, (dx, 0.0, west, 0.0, -dy, south + rows * dy))
    return grid if projection is None else _with_projection(grid, projection)


def _without_commas(text: str) -> str:
    """With spaces between numbers and points within them, whichever way a spreadsheet or a locale wrote them."""
    text = text.replace(";", " ").replace('"', " ")
    if "," not in text:
        return text
    if re.search(r"\.\d|,\d+,|(?i:ncols)\s*,", text) or not re.search(r"\d,\d", text):
        return text.replace(",", " ")  # if they marked thousands, the count of values is wrong
    if not re.search(r"\d,(?!\d{3}(?!\d))\d|(?<!\d)(0|\d{4,}),\d", text):
        raise InputError("its commas may mark decimals or thousands: write decimals with a point, and no commas")
    return text.replace(",", ".")


def _ends_short(last_words: list[str], values: Floats) -> bool:
    """Whether the last number has lost digits, as far as one can tell: it is shorter and far smaller than the rest."""
    others = np.abs(values[:-1])
    is_small = abs(values[-1]) < others.min(where=~np.isnan(others), initial=np.inf) / 2
    return bool(is_small and len(last_words) > 1 and len(last_words[-1]) < len(last_words[-2]))


def _ascii_numbers(line_number: int, words: list[str]) -> Floats:
    try:
        return _text.floats(words)
    except InputError as error:
        raise InputError(f"line {line_number}: {error}") from None


def _with_projection(grid: _Grid, projection: Path) -> _Grid:
    """GDAL knows Esri's older, keyword form of .prj too, but only beside a grid: so it is shown one of one cell."""
    text = _text.decode(projection.read_bytes()).strip()
    with _workspace() as folder:
        (folder / "cell.prj").write_text(text, encoding="utf-8")
        (folder / "cell.asc").write_text("ncols 1\nnrows 1\nxllcorner 5\nyllcorner 5\ncellsize 1\n0\n")
        with _opened(str(folder / "cell.asc"), ("AAIGrid",)) as dataset:
            if not dataset.crs:
                raise InputError(f"{projection.name} holds no known coordinate system: pass crs=")
            grid = _with_crs(grid, dataset.crs)
    height_unit = re.search(r"^zunits\s+(meters|feet)", text, re.I | re.M)
    return grid._replace(unit=height_unit[1]) if height_unit else grid


def _with_crs(grid: _Grid, crs: Any) -> _Grid:
    if not crs:
        return grid
    if crs.is_projected or crs.is_geographic:
        return grid._replace(crs=crs.to_wkt(version="WKT2_2019"))
    name = crs.units_factor[0]  # a site's own grid, which has a unit but no place on Earth
    return grid._replace(axis_unit=name, unit=grid.unit or name) if _metres_in(name) else grid


@contextmanager
def _workspace() -> Iterator[Path]:
    """An empty folder for GDAL to work in. Its errors leave as InputError."""
    rasterio = _extras.geo("rasterio", "reading a raster")
    failures = (rasterio.errors.RasterioError, rasterio.errors.CRSError, rasterio._err.CPLE_BaseError, UnicodeError)
    with tempfile.TemporaryDirectory() as folder, rasterio.Env(**_GDAL_OPTIONS), warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        try:
            yield Path(folder)
        except failures as error:
            detail = str(error.__cause__ or error).replace(folder, "")
            raise InputError(f"it is damaged or cut off ({detail})") from error


def _opened(name: str, drivers: tuple[str, ...]) -> Any:
    rasterio = _extras.geo("rasterio", "reading a raster")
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
    """The file in `folder`, with only those neighbours that describe it: GDAL would open others with any driver."""
    suffix = path.suffix.lower()
    stem = path.stem if suffix == ".hgt" else "grid"  # an SRTM tile's name is its place
    files = {stem + ending: _sidecar(path, path.stem, ending) for ending in _SIDECARS}
    files[f"{stem}{suffix}.aux.xml"] = _sidecar(path, path.name, ".aux.xml")
    files["mask"] = _sidecar(path, path.name, ".msk")
    files[stem + suffix] = path
    for name, file in files.items():
        if file is not None:
            try:
                (folder / name).symlink_to(file.resolve())
            except OSError:
                shutil.copyfile(file, folder / name)
    return folder / (stem + suffix)


def _gdal_grid(path: Path) -> _Grid:
    _check_whole(path)
    with _workspace() as folder:
        file = _staged(path, folder)
        with _opened(str(file), _DRIVERS[file.suffix]) as dataset:
            if dataset.count or dataset.driver != "netCDF":
                grid = _band(dataset)
            else:
                names = [name.rpartition(":")[2].strip('"') for name in dataset.subdatasets]
                chosen = names[_pick([name.rpartition("/")[2] for name in names], "variables")]
                with _opened(f'NETCDF:"{file}":{chosen}', ("netCDF",)) as variable:
                    grid = _band(variable)
        if (folder / "mask").exists():
            with _opened(str(folder / "mask"), ("GTiff",)) as mask:
                if mask.shape != grid.values.shape:
                    raise InputError("its .msk file is of another size")
                grid.values[mask.read(1) == 0] = np.nan
    return grid


def _pick(names: list[str], kind: str) -> int:
    """Which of some bands or variables holds the heights."""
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


def _band(dataset: Any) -> _Grid:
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
    _check_size(dataset.width, dataset.height)
    _check_size(*dataset.block_shapes[index][::-1])  # GDAL allocates a whole block, however small the grid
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
    own = dataset.tags(index + 1)
    axis_units = (tags.get(f"{axis}#units") for axis in ("x", "X", "lon", "longitude", "easting"))
    grid = _Grid(
        values,
        tuple(dataset.transform)[:6],
        scale=scale,
        offset=offset,
        unit=(dataset.units[index] or "").strip(),
        name=own.get("NETCDF_VARNAME", names[index]),
        # A BAG holds elevations, even where its vertical system is one of depths.
        positive="up" if dataset.driver == "BAG" else own.get("positive", "").lower(),
        axis_unit=next(filter(None, axis_units), ""),
    )
    return _with_crs(grid, dataset.crs)


def _check_whole(path: Path) -> None:
    """Refuses a cut-off file in the two formats for which GDAL would make up zeros."""
    size = path.stat().st_size
    with path.open("rb") as file:
        magic = file.read(16)
        try:
            if magic[:4] in (b"CDF\1", b"CDF\2", b"CDF\5"):
                end = _netcdf_end(_Cursor(file, size), magic[3])
            else:
                end = _imagine_end(_Cursor(file, size)) if magic.startswith(b"EHFA_HEADER_TAG") else 0
        except (struct.error, LookupError):
            raise InputError(f"its header is damaged or cut off, at byte {min(file.tell(), size)}") from None
    if end > size:
        raise InputError(f"it is cut off at byte {size:,}: its header describes {end:,}")


class _Cursor(NamedTuple):
    file: Any
    size: int

    def go(self, offset: int) -> None:
        self.file.seek(min(offset, self.size))

    def skip(self, count: int) -> None:
        self.go(self.file.tell() + count + -count % 4)

    def take(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.file.read(struct.calcsize(layout)))


def _netcdf_end(cursor: _Cursor, version: int) -> int:
    """Where the data of a classic NetCDF file ends."""
    widths = {1: 1, 2: 1, 3: 2, 4: 4, 5: 4, 6: 8, 7: 1, 8: 2, 9: 4, 10: 8, 11: 8}

    def count() -> int:
        return int(cursor.take(">Q" if version == 5 else ">I")[0])

    def entries() -> Iterator[None]:
        cursor.skip(4)
        for _ in range(count()):
            cursor.skip(count())  # the name
            yield None

    def skip_attributes() -> None:
        for _ in entries():
            cursor.skip(widths[cursor.take(">I")[0]] * count())

    cursor.go(4)
    records = count()
    lengths = [count() for _ in entries()]
    skip_attributes()
    end, record_end, record_sizes = 0, 0, []
    for _ in entries():
        sides = [lengths[count()] for _ in range(count())]
        skip_attributes()
        size = widths[cursor.take(">I")[0]]
        for side in sides:
            size = min(size * (side or 1), 2**64)
        count()  # the same size, padded
        stop = cursor.take(">I" if version == 1 else ">Q")[0] + size
        if 0 in sides:  # such variables take turns, record by record
            record_end = max(record_end, stop)
            record_sizes.append(size)
        else:
            end = max(end, stop)
    stride = record_sizes[0] if len(record_sizes) == 1 else sum(size + -size % 4 for size in record_sizes)
    return max(end, record_end + (records - 1) * stride if 0 < records < 2**32 - 1 else 0)


def _imagine_end(cursor: _Cursor) -> int:
    """Where the last node or tile of an Erdas Imagine file ends."""
    cursor.go(16)
    cursor.go(cursor.take("<I")[0] + 8)
    pending, seen, end = list(cursor.take("<I")), {0}, 0
    while pending:
        if (node := pending.pop()) in seen:
            continue
        seen.add(node)
        cursor.go(node)
        sibling, child, start, size, kind = cursor.take("<I8x3I64x32s")
        pending += [sibling, child]
        end = max(end, start + size)
        if kind.startswith(b"ImgExternalRaster"):
            raise InputError("its cells are in another file (.ige): write a GeoTIFF with `gdal_translate`")
        if kind.startswith(b"Edms_State"):
            cursor.go(start)
            for _ in range(cursor.take("<14xI4x")[0]):
                offset, length, is_written = cursor.take("<2xIIH2x")
                end = max(end, offset + length if is_written else 0)
    return end
