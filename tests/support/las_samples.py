"""Small LAS and LAZ files."""

import io
import struct

import laspy
import numpy as np
import pyproj

MAST = np.array([[1_000_000.0, 200_000.0, 0.0], [1_000_000.0, 200_000.0, 100.0]])


def las_file(xyz=MAST, form=1, packed=False, keys=None, wkt=None, user="LASF_Projection", **fields):
    header = laspy.LasHeader(point_format=form)
    header.scales, header.offsets = [0.01] * 3, [1000, 2000, 0]
    data = laspy.LasData(header)
    if keys:
        entries = b"".join(struct.pack("<4H", key, 0, 1, value) for key, value in keys.items())
        data.vlrs.append(laspy.VLR(user, 34735, "", struct.pack("<4H", 1, 1, 0, len(keys)) + entries))
    if wkt:
        record = laspy.VLR(user, 2112, "", wkt.encode() + b"\0")
        if form < 6:
            data.vlrs.append(record)
        else:
            data.evlrs = laspy.vlrs.vlrlist.VLRList([record])
    data.x, data.y, data.z = np.transpose(xyz)
    for name, values in fields.items():
        data[name] = values
    data.write(stream := io.BytesIO(), do_compress=packed)
    return stream.getvalue()


def wkt_of(code):
    return pyproj.CRS(code).to_wkt("WKT1_GDAL")
