"""Small NetCDF files of currents."""

import numpy as np
import pytest

netCDF4 = pytest.importorskip("netCDF4")
BOX = (50, 50, -60), (750, 450, -1)
ROMS_MAP = "+proj=tmerc +lat_0=63.5 +lon_0=10 +datum=WGS84"


def written(path, axes, fields, *, packed=False, attributes=None, form="NETCDF4"):
    """`fields` are functions of the axes, by name. NaN is land."""
    grid = dict(zip(axes, np.meshgrid(*axes.values(), indexing="ij"), strict=True))
    with netCDF4.Dataset(path / "model.nc", "w", format=form) as file:
        for name, values in axes.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", (name,))[:] = values
        for name, field in fields.items():
            variable = file.createVariable(name, "i2" if packed else "f4", tuple(axes), fill_value=-30000)
            if packed:
                variable.scale_factor, variable.add_offset = 0.01, 3.0
            values = np.broadcast_to(field(grid), variable.shape)
            variable[:] = np.ma.array(np.nan_to_num(values), mask=np.isnan(values))
        for name, given in (attributes or {}).items():
            (file[name] if name in file.variables else file.createVariable(name, "i4")).setncatts(given)
    return path / "model.nc"


def roms(flow, *, hours=(0, 1, 2), turn=0.6, transform=2, shape=(9, 11), levels=12):
    """Makes a Dataset in ROMS's layout about 63.5 N 10 E: staggered, curved, turned and terrain-following.

    `flow(east, north, depth, hour)` gives the eastward and the northward current, with places in metres from there.
    The cell in the first corner is land, and holds a wrong value that only the masks tell.
    """
    xarray, pyproj = pytest.importorskip("xarray"), pytest.importorskip("pyproj")
    s = (np.arange(levels) + 0.5) / levels - 1
    stretch, critical, hour = -(s**2), 10.0, np.reshape(hours, (-1, 1, 1, 1))
    model = xarray.Dataset({"Cs_r": ("s_rho", stretch), "hc": critical})
    formula = {"formula_terms": "s: s_rho C: Cs_r eta: zeta depth: h depth_c: hc"}
    model.coords["s_rho"] = "s_rho", s, formula | {"standard_name": f"ocean_s_coordinate_g{transform}"}
    model.coords["ocean_time"] = "ocean_time", 3600.0 * hour.ravel(), {"units": "seconds since 2026-03-01 00:00:00"}
    for point, (down, along) in {"rho": (0, 0), "u": (0, 1), "v": (1, 0)}.items():
        j, i = np.indices((shape[0] - down, shape[1] - along)) + np.reshape([down, along], (2, 1, 1)) / 2
        way = np.exp(1j * (turn + 0.03 * (i - shape[1] // 2)))  # of the first axis, which is an arc
        place = 1j * (10_000 * np.exp(1j * turn) - (10_000 - 300 * (j - shape[0] // 2)) * way)
        lon, lat = pyproj.Proj(ROMS_MAP)(place.real, place.imag, inverse=True)
        h, zeta = 60 + place.real / 100, 0.5 * hour + 0 * i
        s_, c = s[:, None, None], stretch[:, None, None]
        if transform == 1:
            level = critical * s_ + (h - critical) * c
            z = level + zeta * (1 + level / h)
        else:
            z = zeta + (zeta + h) * (critical * s_ + h * c) / (critical + h)
        plan, is_wet = (f"eta_{point}", f"xi_{point}"), (i > 0.5) | (j > 0.5)
        model.coords[f"lon_{point}"] = plan, lon, {"units": "degree_east"}
        model.coords[f"lat_{point}"] = plan, lat, {"units": "degree_north"}
        model[f"mask_{point}"] = plan, is_wet.astype(float)
        if point == "rho":
            model["h"], model["angle"] = (plan, h), (plan, np.angle(way))
            model["zeta"] = ("ocean_time", *plan), zeta[:, 0]
        else:
            east, north = flow(place.real, place.imag, zeta - z, hour)
            turned = (east + 1j * north + 0 * z) / way
            values = np.where(is_wet, turned.real if point == "u" else turned.imag, 9)
            model[point] = ("ocean_time", "s_rho", *plan), values, {"units": "meter second-1"}
    return model
