"""Models on every kind of grid, with times, against closed forms and against xarray's own interpolation."""

import numpy as np
import pyproj
import pytest
from support.ocean_samples import ROMS_MAP, roms

import navkit as nk
from navkit.readers.flows.resampling import read_model

xr = pytest.importorskip("xarray")
pytestmark = pytest.mark.filterwarnings("ignore:the (wind has|currents have) one layer")

BOX = (-400, -300, -40), (400, 300, -2)
POINTS = np.random.default_rng(0).uniform((-350, -250, -38), (350, 250, -4), (200, 3))
START = np.datetime64("2026-03-01T00:00")


def current(east, north, depth, hour):
    return 0.3 + north / 2000 - depth / 100 + hour / 10, east / 3000 + depth / 200 - hour / 5


def read(model, box=BOX, **options):
    return nk.Flow(*read_model(model, ROMS_MAP, box, **options))


def error(flow, hour=0, **when):
    expected = np.stack([*current(*POINTS.T[:2], -POINTS[:, 2], hour), 0 * POINTS[:, 0]], axis=1)
    return np.abs(flow.sample(POINTS, **when) - expected).max()


@pytest.mark.parametrize("transform", [1, 2])
@pytest.mark.parametrize("lacking", [[], ["angle"], ["lon_u", "lat_u", "lon_v", "lat_v"]])
def test_roms(transform, lacking):
    allowed = 0.004 if lacking == ["angle"] else 0.001  # the cells' straight edges then stand for the curved axes
    assert error(read(roms(current, transform=transform).drop_vars(lacking), time=2), 2) < allowed


def test_land_by_the_masks_takes_no_part():
    model = roms(lambda *_: (0.5, 0))
    x, y = pyproj.Proj(ROMS_MAP)(model.lon_rho[1, 1], model.lat_rho[1, 1])
    flow = read(model, ((x - 140, y - 140, -20), (x + 140, y + 140, -2)))
    assert np.abs(flow.velocity - (0.5, 0, 0)).max() < 0.02


def test_dates_spans_and_several_files(tmp_path):
    model, paths = roms(current, hours=range(4)), [tmp_path / f"{name}.nc" for name in ("late", "grid", "early")]
    grid = [name for name in model.variables if model[name].ndim == 2]
    model[grid].to_netcdf(paths[1])
    model.drop_vars(grid).isel(ocean_time=[2, 3]).to_netcdf(paths[0])
    model.drop_vars(grid).isel(ocean_time=[0, 1]).to_netcdf(paths[2])
    assert error(read(paths, time=3), 3) < 0.001
    assert error(read(xr.decode_cf(model), time="2026-03-01T02:30+01:00"), 1.5) < 0.001
    flow = read(paths, time=("2026-03-01T00:30", None))
    assert ((flow.times - START) / np.timedelta64(1, "h")).tolist() == [0.5, 1, 2, 3]
    assert error(flow, 1.25, times="2026-03-01T01:15") < 0.001


def test_a_file_left_out_is_not_bridged(tmp_path):
    for hour in 0, 24:
        roms(current, hours=(hour, hour + 1)).to_netcdf(tmp_path / f"{hour}.nc")
    with pytest.raises(nk.InputError, match="no file has the times from 2026-03-01T01"):
        read(sorted(tmp_path.iterdir()), time="all")


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (None, {"time": "2026-03-02"}, "runs from 2026-03-01T00:00:00Z to 2026-03-01T02"),
        (None, {"time": (2, 1)}, "ends before"),
        (None, {"time": (0, 1, 2)}, "a first and a last"),
        (None, {"u": "u"}, "two variables"),
        (None, {"u": "a", "v": "b"}, "no variable 'a'"),
        (None, {"box": ((0, 0, -9), (4000, 100, 0))}, "does not cover"),
        (None, {"box": ((9e5, 0, -9), (9.1e5, 100, 0))}, "does not cover"),
        (lambda model: model.drop_vars("Cs_r"), {}, "need Cs_r"),
        (lambda model: model.drop_vars("ocean_time"), {"time": "all"}, "no dates"),
        (lambda model: model.assign(u=model.u.expand_dims(member=2)), {}, "2 values of member"),
        (lambda model: model.assign(u=model.u.where(model.ocean_time > 0)), {"time": "all"}, "steps have no data"),
    ],
)
def test_refusals(change, options, words):
    with pytest.raises(nk.InputError, match=words):
        read((change or xr.Dataset.copy)(roms(current)), **options)


@pytest.mark.parametrize("name", ["x_wind", "eastward_wind", None])
def test_a_rotated_pole(name):
    pole = {"grid_north_pole_latitude": 40.0, "grid_north_pole_longitude": -170.0}
    axes = {"rlat": np.arange(0.0, 30), "rlon": np.arange(-20.0, 20)}
    model = xr.Dataset({"pole": ((), 0, pole | {"grid_mapping_name": "rotated_latitude_longitude"})}, axes)
    attributes = {"grid_mapping": "pole"} | ({"standard_name": name} if name else {})
    model["a"], model["b"] = (tuple(axes), np.zeros((30, 40)), attributes), (tuple(axes), np.ones((30, 40)))
    arguments = model, "+proj=tmerc +lat_0=60 +lon_0=30 +datum=WGS84", ((-50, -50, 0), (50, 50, 9))
    if name is None:
        with pytest.raises(nk.InputError, match="which way it points"):
            read_model(*arguments, u="a", v="b", level=None)
        return
    to_pole = np.radians(pyproj.Geod(a=1, b=1).inv(30, 60, -170, 40)[0]) if name == "x_wind" else 0
    velocity = read_model(*arguments, u="a", v="b", level=None).velocity
    assert np.abs(velocity - (np.sin(to_pole), np.cos(to_pole), 0)).max() < 0.01


def test_the_heights_of_wind_count_from_the_ground_unless_they_are_altitudes():
    volume = nk.build(nk.Terrain(np.full((4, 4), 500.0), (0, 0), 10), voxel_size=4, headroom=60)
    axes = {"height": ("height", [10.0, 100], {"units": "m"}), "y": [-50.0, 50], "x": [-50.0, 50]}
    speed = tuple(axes), np.ones((2, 2, 2)) * [[[1]], [[10]]]
    model = xr.Dataset({"air_u": speed, "air_v": speed}, axes)
    assert nk.read_flow(model, volume).sample((20, 20, 540)) == pytest.approx((4, 4, 0))
    model["height"] = "height", [950.0, 900], {"units": "hPa"}
    with pytest.raises(nk.InputError, match="no geopotential_height"):
        nk.read_flow(model, volume)
    model["gh"] = speed[0], 480 + 10 * speed[1], {"standard_name": "geopotential_height"}
    assert nk.read_flow(model, volume).sample((20, 20, 540)) == pytest.approx((6, 6, 0))


@pytest.mark.parametrize(("bad", "attributes"), [(-32767, {}), (9000, {"valid_range": np.int16([-5000, 5000])})])
def test_packed_values_that_are_unwritten_or_invalid_are_land(bad, attributes):
    speed = ("y", "x"), np.int16([[500, bad], [500, 500]]), attributes | {"scale_factor": 0.001}
    model = xr.Dataset({"uo": speed, "vo": speed}, {"y": [-500.0, 500], "x": [-500.0, 500]})
    assert np.allclose(read(model).velocity, (0.5, 0.5, 0))


def test_only_the_window_is_read(tmp_path, monkeypatch):
    roms(current, shape=(41, 41)).to_netcdf(tmp_path / "a.nc")
    wrapper, sizes = xr.backends.netCDF4_.NetCDF4ArrayWrapper, []
    get = wrapper.__getitem__

    def counted(self, key):
        values = get(self, key)
        sizes.append(values.size * (self.variable_name == "u"))
        return values

    monkeypatch.setattr(wrapper, "__getitem__", counted)
    read(tmp_path / "a.nc")
    assert 0 < sum(sizes) <= 6 * 6 * 12


def east_and_north(flow, crs, lon, lat, z, **when):
    projection = pyproj.Proj(crs)
    u, v, _ = np.moveaxis(flow.sample(np.stack(np.broadcast_arrays(*projection(lon, lat), z), -1), **when), -1, 0)
    return (u + 1j * v) * np.exp(-1j * np.radians(projection.get_factors(lon, lat).meridian_convergence))


def around(crs, lon, lat, low, high):
    x, y = pyproj.Proj(crs)(lon, lat)
    return (x.min() - 500, y.min() - 500, low), (x.max() + 500, y.max() + 500, high)


@pytest.mark.parametrize("name", ["GFS_Global_0p25deg.nc", "gridded_current.nc", "wa_RTOFS_global.nc"])
def test_real_forecasts(shared_data, name):
    with xr.open_dataset(shared_data / "flows" / name) as model:
        date = model.time.values[3] + np.timedelta64(1, "h")
        u, v = model.isel(lon=slice(1, -1), lat=slice(2, -2)).interp(time=date).data_vars.values()
    lon, lat = np.meshgrid(u.lon.astype(float), u.lat.astype(float))
    crs = "+proj=merc +lat_ts=48 +datum=WGS84" if "RTOFS" in name else 32610  # no box in UTM holds that much of it
    flow = nk.Flow(*read_model(shared_data / "flows" / name, crs, around(crs, lon, lat, -20, 0), time=(3, 4)))
    assert np.nanmax(np.abs(east_and_north(flow, crs, lon, lat, -5, times=date) - (u + 1j * v).values)) < 0.02


@pytest.mark.parametrize(("j", "i"), [(9, 12), (13, 20)])
def test_real_roms(shared_data, j, i):
    path = shared_data / "flows/Nordic_subset_day1.nc"
    with xr.open_dataset(path) as model:
        model = model.isel(ocean_time=0).load()
    eta, xi = xr.DataArray(np.arange(j, j + 3), dims="j"), xr.DataArray(np.arange(i, i + 3), dims="i")
    centres = model.isel(eta_rho=eta, xi_rho=xi)
    u = model.u.where(model.mask_u > 0.5).isel(eta_u=eta).interp(xi_u=xi - 0.5)
    v = model.v.where(model.mask_v > 0.5).isel(xi_v=xi).interp(eta_v=eta - 0.5)
    expected = ((u + 1j * v) * np.exp(1j * centres.angle)).transpose("s_rho", "j", "i").values
    z = (centres.zeta + centres.h) * (model.hc * model.s_rho + centres.h * model.Cs_r) / (model.hc + centres.h)
    z = z.transpose("s_rho", "j", "i").values
    lon, lat = centres.lon_rho.values, centres.lat_rho.values
    flow = nk.Flow(*read_model(path, 32633, around(32633, lon, lat, z.min(), 0)))
    assert np.nanmax(np.abs(east_and_north(flow, 32633, lon, lat, z) - expected)) < 0.02
