"""Small rasters of heights, written by rasterio or by SciPy."""

import warnings

import numpy as np
import pytest
from scipy.io import netcdf_file

rasterio = pytest.importorskip("rasterio")
UTM = rasterio.Affine(10, 0, 500_000, 0, -10, 5_000_020)
IMAGE = np.array([[1, 2, 3], [4, 5, 6]], dtype=np.float32)


def write(path, image=IMAGE, *, attributes=(), tags=(), **profile):
    bands = image.reshape(-1, *image.shape[-2:])
    profile = {"driver": "GTiff", "crs": "EPSG:32632", "transform": UTM, "dtype": image.dtype} | profile
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        with rasterio.open(path, "w", count=len(bands), height=bands.shape[1], width=bands.shape[2], **profile) as file:
            file.update_tags(**dict(tags))
            for name, value in dict(attributes).items():
                setattr(file, name, value)
            file.write(bands)
    return path


def netcdf(path, names=("z",), axis_unit="m", version=1, **attributes):
    with netcdf_file(path, "w", version=version) as file:
        for axis, centres in (("y", [1015, 1005]), ("x", [2005, 2015, 2025])):
            file.createDimension(axis, len(centres))
            variable = file.createVariable(axis, "d", (axis,))
            variable[:], variable.units, variable.axis = centres, axis_unit, axis.upper()
        for number, name in enumerate(names, 1):
            variable = file.createVariable(name, "f", ("y", "x"))
            variable[:] = IMAGE * number
            for key, value in attributes.items():
                setattr(variable, key, value)
    return path
