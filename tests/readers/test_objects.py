"""Objects of xarray, laspy, PyVista and Open3D, against the files and arrays that hold the same."""

import subprocess
import sys

import numpy as np
import pyproj
import pytest

import navkit as nk
from navkit.readers import as_sources

UTM = pyproj.CRS("EPSG:32632")
IMAGE = np.array([[1.0, 2, 3], [4, 5, 6]])  # its first row is the northern one
ON_UTM = {"y": [5_200_015, 5_200_005], "x": [500_005, 500_015, 500_025]}


def only(value):
    (source,) = as_sources(value)
    return source


def area(mesh):
    a, b, c = mesh.vertices[mesh.faces].transpose(1, 0, 2)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


@pytest.fixture
def xr():
    return pytest.importorskip("xarray")


@pytest.fixture
def image(xr):
    return xr.DataArray(IMAGE, ON_UTM, ("y", "x"), name="elevation")


@pytest.mark.unsanitized
def test_building_imports_none_of_the_libraries():
    program = (
        "import sys, navkit as nk; nk.build(nk.Box((0, 0, 0), (1, 1, 1)))\n"
        "try: nk.build(3)\n"
        "except nk.InputError: print(sys.modules.keys() & {'xarray', 'laspy', 'pyvista', 'open3d', 'trimesh'})"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_heights_keep_their_place_however_they_are_labelled(xr, image):
    mapping = xr.DataArray(0, attrs=UTM.to_cf())
    mapped = image.assign_coords(spatial_ref=mapping)
    in_km = mapped.assign_coords({name: (name, np.divide(ON_UTM[name], 1000), {"units": "km"}) for name in "xy"})
    by_attributes = mapped.rename(x="i", y="j")
    by_attributes.i.attrs["axis"], by_attributes.j.attrs["standard_name"] = "X", "projection_y_coordinate"
    for grid in (
        mapped,
        mapped.T,
        mapped[::-1, ::-1],
        mapped.expand_dims(band=[1]),
        mapped.to_dataset(),
        xr.Dataset({"z": image.assign_attrs(grid_mapping="utm"), "utm": mapping}),
        image.assign_attrs(crs="EPSG:32632"),
        in_km,
        by_attributes,
        (mapped / 0.3048).assign_attrs(units="ft"),
        (mapped * 10 - 20).astype(np.int16).assign_attrs(scale_factor=0.1, add_offset=2),
    ):
        terrain = only(grid)
        np.testing.assert_allclose(terrain.heights, [[4, 1], [5, 2], [6, 3]])
        np.testing.assert_allclose([terrain.origin, terrain.cell_size], [(500_000, 5_200_000), (10, 10)], atol=1e-6)
        assert terrain.crs == UTM


def test_a_grid_can_be_shown(image):
    assert nk.show(image).to_json() == nk.show(only(image)).to_json()


def test_depths_lie_below_the_surface(image):
    for grid in (image.assign_attrs(positive="down"), image.rename("depth")):
        assert only(grid).heights[0].tolist() == [-4, -1]


def test_a_fill_value_that_was_not_masked_is_no_height(image):
    assert np.isnan(only(image.assign_attrs(_FillValue=5)).heights).tolist() == [[0, 0], [1, 0], [0, 0]]


def test_degrees_east_are_wgs84(xr):
    lat, lon = np.linspace(47.002, 47, 21), np.linspace(8, 8.003, 31)
    grid = xr.DataArray(500 + 1e4 * (lat[:, None] - 47) + 0 * lon, {"lat": lat, "lon": lon}, ("lat", "lon"))
    for attributes in {}, {"units": "degrees"}:
        grid.lon.attrs = attributes
        with pytest.raises(nk.InputError, match="in degrees, and names no coordinate system"):
            nk.build(grid)
    grid.lon.attrs = {"units": "degrees_east"}
    assert nk.build(grid, voxel_size=4).ground(nk.LatLon(47.0005, 8.001, 0)) == pytest.approx(505, abs=1.5)


def test_the_standard_name_of_a_depth(xr, tmp_path):
    ways = {"lat": "north", "lon": "east"}
    axes = {name: (name, np.arange(3) / 1e3, {"units": f"degrees_{way}"}) for name, way in ways.items()}
    grid = xr.DataArray(np.full((3, 3), 40.0), axes, tuple(ways), "h", {"standard_name": "sea_floor_depth"})
    grid.to_netcdf(tmp_path / "a.nc")
    assert np.nanmax(only(grid).heights) == np.nanmax(nk.read(tmp_path / "a.nc").heights) == -40


def test_rioxarray_gives_what_the_file_does(tmp_path, image):
    rioxarray = pytest.importorskip("rioxarray")
    image.astype(np.int16).rio.write_crs(UTM).rio.write_nodata(5).rio.to_raster(tmp_path / "a.tif")
    expected = nk.build(tmp_path / "a.tif", voxel_size=2)
    for options in ({}, {"masked": True}, {"band_as_variable": True}):
        volume = nk.build(rioxarray.open_rasterio(tmp_path / "a.tif", **options), voxel_size=2)
        assert volume.crs == expected.crs
        assert np.array_equal(volume.bounds, expected.bounds)
        assert np.array_equal(volume.to_array(), expected.to_array())


def test_occupancy_by_depth_in_cells_that_are_no_cubes(xr):
    values = np.zeros((3, 2, 2))
    values[0, 0, 1], values[2, 1, 0] = 1, np.nan
    grid = xr.DataArray(values, {"depth": [0.5, 1.5, 2.5], "y": [1, 3], "x": [10.75, 12.25]}, ("depth", "y", "x"))
    volume = nk.build(grid)
    assert volume.bounds.tolist() == [[10, 0, -3], [13, 4, 0]]
    places = [(11.6, 0.1, -0.1), (12.9, 1.9, -0.9), (11.4, 3.9, -2.9), (10.5, 1, -0.5), (12, 2.1, -0.5), (12, 1, -1.1)]
    assert volume.is_free(places, 0).tolist() == [False] * 3 + [True] * 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda grid: grid.expand_dims(band=3), r"3 grids along 'band'.*isel\(band=0\)"),
        (lambda grid: grid.rename(x="column"), "rename them"),
        (lambda grid: grid.drop_vars("x"), "no coordinates"),
        (lambda grid: grid.assign_coords(x=[0, 1, 3]), "not evenly spaced"),
        (lambda grid: grid.assign_coords(x=[1, 1, 1]), "not evenly spaced"),
        (lambda grid: grid.to_dataset().assign(slope=grid), r"dataset\['elevation'\]"),
        (lambda grid: grid.assign_attrs(grid_mapping="utm"), "decode_coords"),
        (lambda grid: grid.assign_attrs(units="K"), "no known length.*attrs"),
        (lambda grid: grid > 2, "True and False"),
        (lambda grid: grid.expand_dims(z=[0, 10]), "other than 0 and 1"),
        (lambda grid: (grid > 2).expand_dims(z=[0, 10]).assign_attrs(crs="EPSG:3857"), "true metres"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_grid_that_is_unclear_is_refused(image, change, cause):
    with pytest.raises(nk.InputError, match=f"source, an xarray Data.*{cause}"):
        nk.build(change(image))


def test_a_voxel_map_is_never_moved_to_another_system(image):
    voxels = nk.Voxels(np.ones((2, 2, 2)), (45_000, 5_220_000, 0), crs="EPSG:32633")
    with pytest.raises(nk.InputError, match="make it the first source"):
        nk.build([image.assign_attrs(crs=UTM), voxels])


@pytest.mark.parametrize(("version", "point_format"), [("1.2", 1), ("1.4", 6)])
def test_laspy_data_has_the_classes_system_and_units_of_its_file(tmp_path, version, point_format):
    laspy = pytest.importorskip("laspy")
    header = laspy.LasHeader(version=version, point_format=point_format)
    header.add_crs(pyproj.CRS("EPSG:2263"))
    data = laspy.LasData(header)
    data.x, data.y, data.z = np.array([(1e6, 2e5, 100)]).T + 10.0 * np.arange(4)
    data.classification, data.withheld = [2, 6, 7, 1], [0, 0, 1, 1]
    data.write(tmp_path / "scan.las")
    expected = nk.read(tmp_path / "scan.las")
    for cloud in (only(data), only(laspy.read(tmp_path / "scan.las"))):
        assert cloud.xyz[:, 2] == pytest.approx([30.48, 33.528], abs=1e-3)
        assert (cloud.classes.tolist(), len(cloud.noise), cloud.crs) == ([2, 6], 1, expected.crs)
        assert np.array_equal(cloud.xyz, expected.xyz)


def test_pyvista_polygons_strips_lines_and_points():
    pv = pytest.importorskip("pyvista")
    corners = np.array([(2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0), (0, 0, 0), (2, 0, 0)], float)
    assert area(only(pv.PolyData(corners, faces=[6, 0, 1, 2, 3, 4, 5]))) == 3
    sphere = pv.Sphere()
    assert area(only(sphere.strip())) == pytest.approx(sphere.area)
    mixed = only(pv.PolyData(corners, lines=[3, 0, 1, 2, 2, 3, 4], verts=[1, 5]))
    assert sorted(mixed.faces.tolist()) == [[0, 1, 1], [1, 2, 2], [3, 4, 4], [5, 5, 5]]
    for cloud in (pv.PolyData(corners), pv.PointSet(corners), pv.PolyData(corners).cast_to_unstructured_grid()):
        assert np.array_equal(only(cloud).xyz, corners)
    assert only(pv.PolyData((corners + 5e6).astype(np.float32), faces=[3, 0, 1, 2])).rounding == 0.25
    with pytest.raises(nk.InputError, match="a pyvista MultiBlock, cannot be used: it holds no geometry"):
        only(pv.MultiBlock([pv.PolyData(), None]))


def test_pyvista_cells_with_a_volume_are_solid_and_others_are_not():
    pv = pytest.importorskip("pyvista")
    block = pv.ImageData(dimensions=(5, 5, 5))
    hollow = pv.Box((10, 14, 0, 4, 0, 4))
    for solid in (block, block.cast_to_structured_grid(), block.cast_to_rectilinear_grid().to_tetrahedra()):
        nested = pv.MultiBlock([solid, None, pv.MultiBlock([hollow.cast_to_unstructured_grid(), pv.PolyData()])])
        volume = nk.build(nested, padding=2)
        assert volume.is_free([(2, 2, 2), (12, 2, 2), (10, 2, 2), (7, 2, 2)], 0).tolist() == [False, True, False, True]
    assert area(only(pv.StructuredGrid(*np.meshgrid(np.arange(3.0), np.arange(4.0), [0.0])))) == 6


@pytest.mark.parametrize("is_tensor", [False, True])
def test_open3d_meshes_lines_and_clouds(is_tensor):
    o3d = pytest.importorskip("open3d")

    def converted(legacy):
        return only(getattr(o3d.t.geometry, type(legacy).__name__).from_legacy(legacy) if is_tensor else legacy)

    box = o3d.geometry.TriangleMesh.create_box(1, 2, 3)
    assert area(converted(box)) == 22
    assert len(converted(o3d.geometry.LineSet.create_from_triangle_mesh(box)).faces) == 18
    points = o3d.utility.Vector3dVector([(1, 2, 3), (np.nan, 0, 0)])
    with pytest.warns(nk.NavkitWarning, match="left out 1 of 2"):
        assert converted(o3d.geometry.PointCloud(points)).xyz.tolist() == [[1, 2, 3]]
    with pytest.raises(nk.InputError, match="is empty"):
        converted(o3d.geometry.PointCloud())
    with pytest.raises(nk.InputError, match="no faces"):
        converted(o3d.geometry.TriangleMesh(box.vertices, o3d.utility.Vector3iVector()))
