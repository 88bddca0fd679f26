"""Ocean-model files, written here, whose currents have a closed form."""

import numpy as np
import pytest
from support.ocean_samples import BOX, netCDF4, written

import navkit as nk
from navkit.errors import NavkitWarning
from navkit.readers.flows.resampling import read_model

pyproj = pytest.importorskip("pyproj")

DEPTHS = np.array([0.5, 2, 5, 12, 30, 70])
PLAIN = {"depth": DEPTHS, "y": np.arange(0.0, 501, 100), "x": np.arange(0.0, 801, 100)}


def centres(velocity, origin, size):
    return origin + (np.moveaxis(np.indices(velocity.shape[:3]), 0, -1) + 0.5) * size


def about(crs, lon, lat, half=3000):
    x, y = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(lon, lat)
    return (x - half, y - half, -40), (x + half, y + half, 5)


@pytest.mark.parametrize("order", [("time", "depth", "y", "x"), ("x", "time", "y", "depth")])
def test_linear_fields_in_any_order(tmp_path, order):
    axes = PLAIN | {"time": np.arange(3.0), "y": PLAIN["y"][::-1]}
    fields = {
        "uo": lambda g: g["x"] / 1000 + g["time"],
        "vo": lambda g: g["y"] / 500,
        "wo": lambda g: g["depth"] / 100,
    }
    file = written(tmp_path, {name: axes[name] for name in order}, fields)
    velocity, origin, size, _ = read_model(file, None, BOX, time=2, level=3)
    assert origin == BOX[0]
    assert np.multiply(size, velocity.shape[:3]) + origin == pytest.approx(BOX[1])
    expected = centres(velocity, origin, size) * (1e-3, 2e-3, -1e-2) + (2, 0, 0.03)
    assert np.abs(velocity - expected).max() < 1e-6


def test_packed_centimetres_and_land(tmp_path):
    def east(g):
        return np.where((g["x"] > 450) | (g["depth"] > 20), np.nan, 50)

    units = {name: {"units": "cm s-1"} for name in ("water_u", "water_v")}
    file = written(tmp_path, PLAIN, {"water_u": east, "water_v": east}, packed=True, attributes=units)
    velocity, *grid, _ = read_model(file, None, BOX)
    places = centres(velocity, *grid)
    is_wet = (places[..., 0] < 500) & (places[..., 2] > -30)
    assert np.abs(velocity[is_wet] - (0.5, 0.5, 0)).max() < 1e-6
    assert not velocity[~is_wet].any()
    with pytest.raises(nk.InputError, match="only land"):
        read_model(file, None, ((600, 50, -9), (700, 90, 0)))


@pytest.mark.parametrize(("crs", "lon"), [(32630, -5.5), (32631, 0.0), (32660, 180.0)])
@pytest.mark.parametrize("west", [0, -180])
def test_longitudes_and_grid_north(tmp_path, crs, lon, west):
    axes = {"depth": DEPTHS, "lat": np.arange(58.0, 63), "lon": west + np.arange(360.0)}
    names = {"a": "eastward_sea_water_velocity", "b": "northward_sea_water_velocity"}
    fields = {"a": lambda g: 0, "b": lambda g: 2 + np.sin(np.radians(g["lon"]))}
    file = written(tmp_path, axes, fields, attributes={name: {"standard_name": names[name]} for name in names})
    velocity = read_model(file, crs, about(crs, lon, 60))[0]
    turn = np.radians(pyproj.Proj(crs).get_factors(lon, 60).meridian_convergence)
    expected = (2 + np.sin(np.radians(lon))) * np.array([-np.sin(turn), np.cos(turn), 0])
    assert np.abs(velocity - expected).max() < 0.005


def test_another_map(tmp_path):
    (x, y, _), _ = about(32632, 12, 60, 0)
    axes = {"depth": DEPTHS, "y": y / 1000 + np.arange(-9.0, 10), "x": x / 1000 + np.arange(-9.0, 10)}
    attributes = {"x": {"units": "km"}, "y": {"units": "km"}, "u": {"grid_mapping": "map"}}
    attributes["map"] = pyproj.CRS(32632).to_cf()
    file = written(tmp_path, axes, {"u": lambda g: 1, "v": lambda g: 0}, attributes=attributes)
    velocity = read_model(file, 32633, about(32633, 12, 60))[0]
    turn = np.radians(-6 * np.sin(np.radians(60)))
    assert np.abs(velocity - (np.cos(turn), np.sin(turn), 0)).max() < 0.002


POLAR = {
    "grid_mapping_name": "polar_stereographic",
    "straight_vertical_longitude_from_pole": 40.0,
    "standard_parallel": 65.0,
}
PROJ = "+proj=stere +lat_0=90 +lat_ts=65 +lon_0=40"


def polar_model(path, mapping, figure="+R=6370000", step=2000):
    """Its `w` is 0 at 68 N 10 E, and grows by 0.01 m/s with each kilometre along x."""
    x, y = pyproj.Proj(f"{PROJ} {figure}")(10, 68)
    axes = {"depth": DEPTHS, "y": y + step * np.arange(-20.0, 21), "x": x + step * np.arange(-20.0, 21)}
    attributes = {"x": {"units": "m"}, "y": {"units": "m"}, "u": {"grid_mapping": "map"}, "map": mapping}
    fields = {"u": lambda g: 1, "v": lambda g: 0, "w": lambda g: (g["x"] - x) / 1e5}
    return written(path, axes, fields, attributes=attributes)


@pytest.mark.filterwarnings("error::navkit.NavkitWarning")
@pytest.mark.parametrize(
    ("mapping", "figure"),
    [
        (POLAR | {"proj4_string": f"{PROJ} +a=6370000 +b=6370000"}, "+R=6370000"),
        (POLAR | {"proj4": f"{PROJ} +R=6370000 +units=km", "horizontal_datum_name": "unknown"}, "+R=6370000"),
        ({"proj4": f"{PROJ} +R=6370000"}, "+R=6370000"),
        (POLAR | {"earth_radius": 6370000.0}, "+R=6370000"),
        (POLAR | {"semi_major_axis": 6370000.0}, "+R=6370000"),
        (POLAR | {"semi_major_axis": 6370000.0, "inverse_flattening": 0.0}, "+R=6370000"),
        (POLAR | {"semi_major_axis": 6370000.0, "semi_minor_axis": 6370000.0}, "+R=6370000"),
        (POLAR | {"semi_major_axis": 6378137.0, "inverse_flattening": 298.257223563}, "+ellps=WGS84"),
        (POLAR | {"proj4": f"{PROJ} +ellps=WGS84"}, "+ellps=WGS84"),
    ],
)
def test_a_model_lies_on_its_own_earth(tmp_path, mapping, figure):
    velocity = read_model(polar_model(tmp_path, mapping, figure), 32632, about(32632, 10, 68, 100))[0]
    turn = np.radians(30 + np.sin(np.radians(68)))
    u, v, w = velocity.mean(axis=(0, 1, 2))
    assert abs(w) < 1e-5
    assert (u, v) == pytest.approx((np.cos(turn), np.sin(turn)), abs=1e-3)  # a sphere bends angles a little


def test_a_model_must_give_the_shape_of_its_earth_where_that_matters(tmp_path):
    with pytest.raises(nk.InputError, match=r"does not give the Earth's shape.*earth_radius"):
        read_model(polar_model(tmp_path, POLAR), 32632, about(32632, 10, 68))
    assert read_model(polar_model(tmp_path, POLAR, step=100_000), 32632, about(32632, 10, 68))[0].any()


@pytest.mark.parametrize(
    ("attributes", "upward"),
    [
        ({"positive": "Down"}, -0.25),
        ({"standard_name": "downward_sea_water_velocity"}, -0.25),
        ({"long_name": "vertical velocity, positive downwards"}, -0.25),
        ({"positive": "up", "long_name": "updated vertical velocity"}, 0.25),
        ({"positive": "down", "standard_name": "upward_sea_water_velocity"}, None),
    ],
)
def test_which_way_w_points(tmp_path, attributes, upward):
    file = written(tmp_path, PLAIN, dict.fromkeys("uvw", lambda _: 0.25), attributes={"w": attributes})
    if upward is None:
        with pytest.raises(nk.InputError, match="both upward and downward"):
            read_model(file, None, BOX)
    else:
        assert np.allclose(read_model(file, None, BOX)[0], (0.25, 0.25, upward))


def test_one_layer(tmp_path):
    file = written(tmp_path, PLAIN | {"depth": DEPTHS[:1]}, {"uo": lambda g: 1, "vo": lambda g: 2})
    with pytest.warns(NavkitWarning, match="one layer"):
        assert np.allclose(read_model(file, None, BOX)[0], (1, 2, 0))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"bounds": ((0, 0, -9), (900, 400, 0))}, "does not cover the bounds: its x"),
        ({"bounds": ((0, 0, -99), (800, 400, 0))}, "does not cover the bounds: its depth"),
        ({"bounds": ((0, 0, 0), (1, 1, 0))}, "bounds must be"),
        ({"time": 1}, "1 time steps"),
        ({"attributes": {"uo": {"units": "furlongs"}}}, "furlongs"),
        ({"attributes": {"x": {"units": "degrees_east"}, "y": {"units": "degrees_north"}}}, "no coordinate system"),
        ({"attributes": {"depth": {"formula_terms": "s: s_rho"}}}, "terrain-following"),
        ({"fields": {"thetao": lambda g: 9}}, "no currents"),
    ],
)
def test_refusals(tmp_path, change, words):
    fields = change.get("fields", {"uo": lambda g: 1, "vo": lambda g: 2})
    file = written(tmp_path, PLAIN, fields, attributes=change.get("attributes"))
    with pytest.raises(nk.NavkitError, match=words):
        read_model(file, None, change.get("bounds", BOX), time=change.get("time", 0))


def test_a_damaged_file(tmp_path):
    file = written(tmp_path, PLAIN, {"uo": lambda g: 1, "vo": lambda g: 2})
    file.write_bytes(file.read_bytes()[:200])
    with pytest.raises(nk.NavkitError, match=r"model\.nc: it is damaged"):
        read_model(file, None, BOX)


def test_a_variable_of_text(tmp_path):
    file = written(tmp_path, PLAIN, {"uo": lambda _: 1})
    with netCDF4.Dataset(file, "a") as dataset:
        dataset.createVariable("vo", "S1", tuple(PLAIN))
    with pytest.raises(nk.InputError, match="vo does not hold numbers"):
        read_model(file, None, BOX)


def test_a_cut_off_file_is_no_still_water(tmp_path):
    path = written(tmp_path, PLAIN, dict.fromkeys(("uo", "vo"), lambda _: 1), form="NETCDF3_CLASSIC")
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(nk.InputError, match="cut off"):
        read_model(path, None, BOX)


def test_a_volume_takes_its_flow_from_the_level_of_its_water(tmp_path):
    path = written(tmp_path, PLAIN, {"uo": lambda grid: grid["depth"] / 100, "vo": lambda grid: 0})
    bed = nk.Box((50, 50, 310), (750, 450, 311))
    lake = nk.build(bed, water=[nk.Water(390, ((50, 50, 380), (60, 60, 399))), nk.Water(372)], voxel_size=4)
    assert nk.read_flow(path, lake).sample((400, 200, 342)) == pytest.approx((0.3, 0, 0))
    with pytest.raises(nk.InputError, match="water="):
        nk.read_flow(path, nk.build(bed, voxel_size=4))


def one_layer(path, *components, units="m s-1"):
    """Writes uniform components, each a name, its attributes and its value."""
    with netCDF4.Dataset(path, "w") as file:
        for axis, values in ("height", [10]), ("y", (0, 50)), ("x", (0, 50)):
            file.createDimension(axis, len(values))
            file.createVariable(axis, "f8", [axis])[:] = values
        for name, attributes, value in components:
            file.createVariable(name, "f8", ["height", "y", "x"])[:] = value
            file[name].setncatts({"units": units, **attributes})
    return path


def flow_in(path, *, has_water):
    volume = nk.build(nk.Box((0, 0, -11), (40, 20, -10)), voxel_size=2, water=[nk.Water(level=0)] * has_water)
    with pytest.warns(NavkitWarning, match="one layer"):
        return nk.read_flow(path, volume).sample((20, 10, -5)).tolist()


RADAR = [(way, {"standard_name": f"surface_{way}ward_sea_water_velocity"}, 1) for way in ("east", "north")]
WINDS = [
    [("u", {"standard_name": "eastward_wind"}, 3), ("v", {"standard_name": "northward_wind"}, -4)],
    [("u", {"long_name": "U component of wind"}, 3), ("v", {"long_name": "V component of wind"}, -4)],
    [("u10", {"standard_name": "unknown"}, 3), ("v10", {"standard_name": "unknown"}, -4)],
]


@pytest.mark.parametrize(("units", "speed"), [("knots", 0.514444), ("km h-1", 0.277778), ("cm/s", 0.01)])
def test_surface_currents_in_other_units(tmp_path, units, speed):
    path = one_layer(tmp_path / "a.nc", *RADAR, units=units)
    assert flow_in(path, has_water=True) == pytest.approx([speed, speed, 0], abs=1e-6)


@pytest.mark.parametrize("wind", WINDS)
def test_wind_is_read_where_there_is_no_current_or_no_water(tmp_path, wind):
    assert flow_in(one_layer(tmp_path / "a.nc", *wind), has_water=True) == pytest.approx([3, -4, 0])
    both = one_layer(tmp_path / "b.nc", *wind, *RADAR)
    assert flow_in(both, has_water=False) == pytest.approx([3, -4, 0])
    assert flow_in(both, has_water=True) == pytest.approx([1, 1, 0])


@pytest.mark.filterwarnings("ignore:the wind has one layer")
def test_wind_with_gaps_is_refused(tmp_path):
    with pytest.raises(nk.InputError, match="no data"):
        read_model(one_layer(tmp_path / "b.nc", ("u10", {}, np.nan), ("v10", {}, 1)), None, [[0, 0, 0], [9, 9, 9]])
