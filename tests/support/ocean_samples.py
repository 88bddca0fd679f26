"""Small NetCDF files of currents."""

import numpy as np
import pytest

netCDF4 = pytest.importorskip("netCDF4")
BOX = (50, 50, -60), (750, 450, -1)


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
