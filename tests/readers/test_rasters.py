"""Rasters of heights, written by rasterio, by SciPy or as text."""

import numpy as np
import pytest
from scipy.io import netcdf_file
from support.raster_samples import IMAGE, UTM, netcdf, rasterio, write

import navkit as nk
from navkit.errors import InputError, NavkitWarning
from navkit.readers.model import Options
from navkit.readers.rasters import gdal

pytestmark = pytest.mark.filterwarnings("error::navkit.errors.NavkitWarning")

HEIGHTS = np.array([[4, 1], [5, 2], [6, 3]])  # the same, as [east, north]
ASCII = "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 5000000\ncellsize 10\nNODATA_value -1\n1.5 2 3\n4 -1 0\n"


def read(path, depths=False, **options):
    return nk.read(path, depths=depths, **options)


def text(folder, content, encoding="utf-8"):
    (folder / "a.ASC").write_bytes(content.encode(encoding))
    return folder / "a.ASC"


@pytest.fixture
def tif(tmp_path):
    return tmp_path / 'a "b": c.TIF'


@pytest.mark.parametrize("kind", ["Area", "Point"])
def test_a_spike_is_at_its_true_place(tif, kind):
    image = np.zeros((2, 3), dtype=np.float32)
    image[0, 2] = 50
    terrain = read(write(tif, image, tags={"AREA_OR_POINT": kind}))
    # The file itself ties the first pixel's corner to the map, or else its centre.
    assert np.array([500_005 if kind == "Point" else 500_000], "<f8").tobytes() in tif.read_bytes()
    centres = terrain.origin + (np.argwhere(terrain.heights != 0) + 0.5) * terrain.cell_size
    assert centres.tolist() == [[500_025, 5_000_015]]


FORMATS = [("a.tif", "GTiff"), ("a.img", "HFA"), ("a.bil", "EHdr"), ("a.grd", "GS7BG"), ("a.grd", "GSBG")]


@pytest.mark.parametrize(("name", "driver"), [*FORMATS, ("a.asc", "AAIGrid")])
def test_formats_agree(tmp_path, name, driver):
    terrain = read(write(tmp_path / name, driver=driver))
    assert np.array_equal(terrain.heights, HEIGHTS)
    assert terrain.bounds.tolist() == [[500_000, 5_000_000, 1], [500_030, 5_000_020, 6]]
    assert terrain.crs.to_epsg() == 32632


@pytest.mark.parametrize(("name", "driver"), [*FORMATS, ("a.nc", None)])
def test_cut_off_files_are_refused(tmp_path, name, driver):
    image = np.arange(1, 1201, dtype=np.float32).reshape(30, 40)
    path = write(tmp_path / name, image, driver=driver) if driver else netcdf(tmp_path / name, version=2)
    data = path.read_bytes()
    for length in (10, len(data) // 10, len(data) // 2, len(data) - 4):
        path.write_bytes(data[:length])
        with pytest.raises(InputError, match="cut off"):
            read(path)


def test_an_srtm_tile_is_placed_by_its_name(tmp_path):
    """Its grid alone is tested, since resampling a whole tile is slow."""
    cells = np.full((1201, 1201), 700, dtype=">i2")
    cells[300, 900] = 2500  # a quarter of a degree from the north edge, and from the east one
    cells.tofile(tmp_path / "S34W071.hgt")
    grid = gdal.read(tmp_path / "S34W071.hgt", Options())
    assert np.array_equal(grid.values, cells)
    assert np.reshape(grid.transform, (2, 3)) @ (900.5, 300.5, 1) == pytest.approx((-70.25, -33.25), abs=1e-9)
    assert rasterio.crs.CRS.from_wkt(grid.crs).to_epsg() == 4326


def test_no_data_is_no_height_and_zero_is_one(tif):
    terrain = read(write(tif, np.array([[500, -5, 0]], dtype=np.int16), nodata=-5))
    assert np.array_equal(terrain.heights.ravel(), [500, np.nan, 0], equal_nan=True)


@pytest.mark.parametrize("is_internal", [True, False])
def test_a_mask_is_no_data(tmp_path, is_internal):
    path = write(tmp_path / "a.tif")
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=is_internal), rasterio.open(path, "r+") as file:
        file.write_mask(IMAGE != 2)
    assert np.array_equal(np.isnan(read(path).heights), HEIGHTS == 2)


def test_an_alpha_band_is_no_data(tif):
    path = write(tif, np.array([IMAGE, (IMAGE != 2) * 255], dtype=np.float32), alpha="YES")
    assert np.array_equal(np.isnan(read(path).heights), HEIGHTS == 2)


@pytest.mark.parametrize("marker", [-9999, -9999.9, -32768, -999, 9999, 65535, 3e38, -3.4028235e38, -np.inf])
def test_an_undeclared_marker_is_never_a_valley(tif, marker):
    with pytest.warns(NavkitWarning, match="taken for no data"):
        terrain = read(write(tif, np.array([[500, marker, 0]], dtype=np.float32)), depths=marker > 0)
    assert np.array_equal(np.abs(terrain.heights.ravel()), [500, np.nan, 0], equal_nan=True)


def test_a_seabed_may_pass_through_minus_999(tif):
    assert read(write(tif, np.array([[-980, -990, -999]], dtype=np.int16))).heights.min() == -999


def test_scale_offset_and_unit(tif):
    packed = np.array([[-10_000, -9999, 0]], dtype=np.int16)
    write(tif, packed, attributes={"scales": [0.5], "offsets": [5000], "units": ["ft"]})
    assert read(tif).heights.ravel() == pytest.approx([0, 0.1524, 1524])
    assert read(tif, units=2).heights.ravel() == pytest.approx([0, 1, 10_000])


@pytest.mark.parametrize(
    ("crs", "unit", "metres"),
    [("EPSG:2263", "US survey foot", 1200 / 3937), ("EPSG:2263", "Meters", 1), ("EPSG:32618+6360", "", 1200 / 3937)],
)
def test_the_unit_of_heights(tif, crs, unit, metres):
    transform = rasterio.Affine(10, 0, 600_000, 0, -10, 200_000)
    path = write(tif, crs=crs, transform=transform, attributes={"units": [unit]} if unit else {})
    assert read(path).heights == pytest.approx(HEIGHTS * metres, rel=1e-9)


def test_depths_are_negated_once(tif, tmp_path):
    assert np.array_equal(read(write(tif), depths=True).heights, -HEIGHTS)
    for path in (write(tif, crs="EPSG:32632+5715"), netcdf(tmp_path / "a.nc", positive="down")):
        for depths in (False, True):
            assert np.array_equal(read(path, depths=depths).heights, -HEIGHTS)


def test_depths_that_are_all_negative_warn(tif):
    with pytest.warns(NavkitWarning, match="above the water"):
        read(write(tif, -IMAGE), depths=True)


def test_netcdf_variables(tmp_path):
    terrain = read(netcdf(tmp_path / "a.nc", ["error", "elevation"], axis_unit="km"))
    assert np.array_equal(terrain.heights, HEIGHTS * 2)
    assert terrain.bounds[:, :2].tolist() == [[2e6, 1e6], [2.03e6, 1.02e6]]
    with pytest.raises(InputError, match=r"2 variables.*'salt'"):
        read(netcdf(tmp_path / "b.nc", ["salt", "heat"]))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"crs": None, "transform": None}, "no georeference"),
        ({"crs": None, "transform": rasterio.Affine(0.001, 0, 9, 0, -0.001, 46)}, "degrees.*crs="),
        ({"crs": None, "transform": rasterio.Affine(0.5, 0, 0, 0, -0.5, 1), "image": IMAGE * 500}, "degrees"),
        ({"image": np.ones((3, 2, 2), dtype=np.uint8)}, "colour image"),
        ({"image": np.ones((2, 2, 2), dtype=np.float32)}, "2 bands"),
        ({"image": np.ones((2, 2), dtype=np.float32), "nodata": 1}, "no heights"),
        ({"attributes": {"units": ["m s-1"]}}, "no known length"),
    ],
)
def test_what_is_no_terrain_is_refused(tif, options, cause):
    with pytest.raises(InputError, match=cause):
        read(write(tif, **options))


def test_a_huge_declared_size_is_refused(tif):
    layout = {"tiled": True, "blockxsize": 4096, "blockysize": 4096, "sparse_ok": True}
    rasterio.open(tif, "w", "GTiff", 400_000, 400_000, 1, transform=UTM, dtype="float32", **layout).close()
    with pytest.raises(InputError, match="400,000 x 400,000 cells"):
        read(tif)


def vrt(source, metadata=""):
    return f"""<VRTDataset rasterXSize="3" rasterYSize="2"><GeoTransform>500000,10,0,5000020,0,-10</GeoTransform>
    {metadata}<VRTRasterBand dataType="Byte" band="1"><SimpleSource><SourceFilename>{source}</SourceFilename>
    </SimpleSource></VRTRasterBand></VRTDataset>"""


@pytest.mark.parametrize("suffix", [".asc", *gdal.DRIVERS])
def test_a_vrt_is_not_followed_under_any_name(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    path.write_text(vrt(write(tmp_path / "other.tif")))
    with pytest.raises(InputError, match=r"not in the format|is not a number"):
        read(path)


def test_masks_and_overviews_lead_to_no_other_file(tmp_path):
    other, path = write(tmp_path / "other.tif"), write(tmp_path / "a.tif")
    (tmp_path / "a.tif.msk").write_text(vrt(other, '<Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2</MDI></Metadata>'))
    with pytest.raises(InputError, match="not in the format"):
        read(path)
    with pytest.raises(InputError, match="another file"):
        read(write(tmp_path / "b.tif", tags={"ns": "OVERVIEWS", "OVERVIEW_FILE": str(other)}))


def test_a_world_file_places_a_plain_tiff(tmp_path):
    (tmp_path / "a.TFW").write_text("10\n0\n0\n-10\n105\n215\n")
    assert read(write(tmp_path / "a.tif", crs=None, transform=None)).origin.tolist() == [100, 200]


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (ASCII.upper().replace("\n", "\r\n\r\n"), "utf-8-sig"),
        (ASCII.replace(" ", "\t"), "utf-16"),
        (ASCII.replace(".", ",").replace(" ", ";"), "utf-8"),
        ("Survey of the Höhe\n" + ASCII.replace("3\n4 ", "3 4\n"), "latin-1"),
        (ASCII.replace("corner 500000\n", "center 500005\n").replace("corner 5000000", "center 5000005"), "utf-8"),
        (ASCII.replace("-1", "nan"), "utf-8"),
        (ASCII.replace(" ", ",").replace("\n", ",\n").replace("ncols", '"ncols"'), "utf-8"),
    ],
)
def test_ascii_grids_as_people_save_them(tmp_path, content, encoding):
    terrain = read(text(tmp_path, content, encoding))
    assert np.array_equal(terrain.heights, [[4, 1.5], [np.nan, 2], [0, 3]], equal_nan=True)
    assert terrain.bounds[:, :2].tolist() == [[500_000, 5_000_000], [500_030, 5_000_020]]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("4 -1", "4 n/a", "line 8: 'n/a'"),
        (" 0\n", "", "cut off"),
        (" 0\n", " 0 7\n", "7 values"),
        ("ncols 3\nnrows 2", "ncols 2\nnrows 3", "swapped"),
        ("ncols 3", "ncols 3000000000", "limit"),
        ("cellsize 10", "cellsize -10", "'cellsize'"),
        ("xllcorner 500000\n", "", "'xllcorner'"),
        ("1.5", "1,500.5", "7 values"),
        ("1.5", "1,500", "decimals or thousands"),
    ],
)
def test_ascii_faults_are_named(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(text(tmp_path, ASCII.replace(old, new)))


def test_an_ascii_grid_that_ends_inside_a_number_is_refused(tmp_path):
    whole = ASCII.replace("1.5 2 3\n4 -1 0\n", "501 502 503\n504 505 506")
    assert read(text(tmp_path, whole)).heights[2, 0] == 506
    with pytest.raises(InputError, match="cut off"):
        read(text(tmp_path, whole[:-1]))
    assert read(text(tmp_path, whole[:-1] + "\n")).heights[2, 0] == 50


def test_the_prj_of_an_ascii_grid(tmp_path):
    path = text(tmp_path, ASCII)
    (tmp_path / "a.prj").write_text("Projection UTM\nZone 32\nDatum WGS84\nZunits FEET\nUnits METERS\nParameters\n")
    assert (read(path).crs.to_epsg(), read(path).heights[0, 0]) == (32632, 4 * 0.3048)
    (tmp_path / "a.prj").write_text("somewhere")
    with pytest.raises(InputError, match="pass crs="):
        read(path)
    assert read(path, crs=32633).crs.to_epsg() == 32633


@pytest.mark.parametrize(
    ("name", "cell", "low", "high", "missing"),
    [
        ("davosdorf.tif", 10, 1535.9, 2843.1, 0),
        ("west_bijou_gully.asc", 3, 1680.8, 1725.4, 0.72),
        ("bathy5m_clip.tif", 5, -25.4, -15, 0),
        ("mb.par.surf.1km.sq.nc", 1000, -5021, -2200.4, 0),
        ("JD211_public_Release_1-4_UTM.bag", 2, -53, -51, 0.54),
    ],
)
def test_real_rasters(shared_data, name, cell, low, high, missing):
    terrain = read(shared_data / "terrain" / name)
    assert terrain.cell_size == pytest.approx([cell, cell], abs=0.01)
    assert terrain.bounds[:, 2] == pytest.approx([low, high], abs=0.06)
    assert np.isnan(terrain.heights).mean() == pytest.approx(missing, rel=0.01)


def test_real_raster_in_degrees(shared_data):
    path = shared_data / "terrain/srtm_boulder.asc"
    with pytest.raises(InputError, match=r"degrees.*crs="):
        read(path)
    low, high = read(path, crs="EPSG:4326").bounds
    assert (high - low)[:2] == pytest.approx([17_040, 13_325], rel=0.01)  # 0.2 by 0.12 degrees, at 40 north
    assert high[2] == 3286


def test_a_map_in_feet_must_state_the_unit_of_its_heights(tif):
    path = write(tif, crs="EPSG:2263", transform=rasterio.Affine(10, 0, 600_000, 0, -10, 200_000))
    with pytest.raises(InputError, match=r"US survey foot.*units="):
        read(path)
    assert np.array_equal(read(path, units=1).heights, HEIGHTS)


def test_a_band_of_depths_is_under_water(tif):
    def depths(image, given=None):
        return read(write(tif, image, attributes={"descriptions": ["Depth"]}), depths=given).heights

    assert np.array_equal(depths(IMAGE), -HEIGHTS)
    assert np.array_equal(depths(-IMAGE), -HEIGHTS)
    with pytest.raises(InputError, match=r"both signs.*depths=True"):
        depths(IMAGE - 2)
    assert np.array_equal(depths(IMAGE - 2, True), 2 - HEIGHTS)
    assert np.array_equal(depths(IMAGE - 2, False), HEIGHTS - 2)


def test_a_mountain_whose_file_ends_in_zeros_has_no_valley(tif):
    image = np.random.default_rng(0).uniform(1500, 1600, (20, 20)).astype(np.float32)
    image.ravel()[130:] = 0
    with pytest.warns(NavkitWarning, match="270 cells of 0"):
        assert np.nanmin(read(write(tif, image)).heights) >= 1500


def test_a_band_is_chosen_by_its_name_or_its_number(tif, tmp_path):
    names = ["min", "max", "mean", "idw", "count", "stdev"]
    write(tif, IMAGE * np.arange(1, 7, dtype="f4")[:, None, None], attributes={"descriptions": names})
    variables = netcdf(tmp_path / "a.nc", ["salt", "heat"])
    for path, options, factor in [
        (tif, {}, 2),  # PDAL's highest point of each cell
        (tif, {"depths": True}, -1),
        (tif, {"band": "Mean"}, 3),
        (tif, {"band": 4}, 4),
        (variables, {"band": "heat"}, 2),
        (netcdf(tmp_path / "b.nc", ["salt"]), {"band": "salt"}, 1),
    ]:
        assert np.array_equal(read(path, **options).heights, HEIGHTS * factor)
    for band in (7, "z", 0, 1.5):
        with pytest.raises(InputError, match="band"):
            read(tif, band=band)


def test_a_tie_point_with_a_height_scales_nothing(tmp_path):
    from PIL import Image, TiffImagePlugin

    tags = TiffImagePlugin.ImageFileDirectory_v2()
    tags[33550], tags[33922] = (10.0, 10.0, 0.0), (0.0, 0.0, 0.0, 465_000.0, 5_249_200.0, 450.0)
    tags[34735] = (1, 1, 0, 4, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32632, 4096, 0, 1, 5773)
    tags.tagtype.update({33550: 12, 33922: 12, 34735: 3})
    Image.fromarray(IMAGE).save(tmp_path / "a.tif", tiffinfo=tags)
    terrain = read(tmp_path / "a.tif")
    assert np.array_equal(terrain.heights, HEIGHTS)
    assert "EGM96" in terrain.crs.name


def test_degrees_east_and_north_are_wgs_84(tmp_path):
    with netcdf_file(tmp_path / "a.nc", "w") as file:
        for axis, unit, first in (("lat", "degrees_north", 43), ("lon", "degrees_east", 7)):
            file.createDimension(axis, 10)
            variable = file.createVariable(axis, "d", (axis,))
            variable[:], variable.units = first + np.arange(10) / 1000, unit
        file.createVariable("elevation", "h", ("lat", "lon"))[:] = -100
    assert nk.build(tmp_path / "a.nc", voxel_size=20).ground(nk.LatLon(43.005, 7.005, 0)) == -100


def test_a_bag_of_variable_resolution_has_the_shallowest_of_its_nodes(tmp_path):
    """GDAL places each refinement's nodes for the oracle."""
    import rasterio.shutil

    h5py, rng = pytest.importorskip("h5py"), np.random.default_rng(0)
    coarse = rasterio.Affine(24, 0, 500_000, 0, -24, 5_000_048)
    rasterio.shutil.copy(write(tmp_path / "a.tif", -IMAGE, transform=coarse), path := tmp_path / "a.bag", driver="BAG")
    fields = [f"{name}_{axis}" for name in ("dimensions", "resolution", "sw_corner") for axis in "xy"]
    layouts, start = np.zeros((2, 3), list(zip(["index", *fields], ["u4"] * 3 + ["f4"] * 4, strict=True))), 0
    layouts[0, 1] = (2**32 - 1, 0, 0, -1, -1, -1, -1)
    for cell, count in {(0, 0): 2, (0, 2): 5, (1, 0): 12, (1, 1): 3, (1, 2): 7}.items():
        layouts[cell], start = (start, count, count, *[24 / count] * 2, *[12 / count] * 2), start + count**2
    nodes = np.zeros((1, start), [("depth", "f4"), ("depth_uncrt", "f4")])
    nodes["depth"] = rng.uniform(-40, -5, start)
    nodes["depth"][0, 9] = 1e6
    with h5py.File(path, "r+") as file:
        file["BAG_root/varres_metadata"], file["BAG_root/varres_refinements"] = layouts, nodes
        for axis in "xy":
            limits = {f"min_resolution_{axis}": np.float32(2), f"max_resolution_{axis}": np.float32(12)}
            file["BAG_root/varres_metadata"].attrs.update(limits)
    expected = np.full((72 * 35, 48 * 35), np.nan)  # in cells that divide all
    for row, column in np.argwhere(layouts["dimensions_x"]):
        with rasterio.open(f'BAG:"{path}":supergrid:{row}:{column}') as grid:
            x, y = np.round(np.subtract(grid.bounds[:2], (500_000, 5_000_000)) * 35).astype(int)
            depths = grid.read(1, masked=True).filled(np.nan)[::-1].T
            expected[x : x + 840, y : y + 840] = np.kron(depths, np.ones((840 // len(depths),) * 2))
    expected = expected.reshape(36, 70, 24, 70).max(axis=(1, 3))
    terrain = read(path)
    assert np.array_equal(terrain.heights, expected, equal_nan=True)
    assert terrain.origin.tolist() == [5e5, 5e6]
    part = read(path, bounds=[(500_045, 5_000_025, -9), (500_052, 5_000_030, 0)])
    x, y = ((part.origin - terrain.origin) / 2).astype(int)
    assert x
    assert y
    assert np.array_equal(part.heights, expected[x:, y:][tuple(map(slice, part.heights.shape))], True)
