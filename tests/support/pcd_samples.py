"""Small PCD files, in each of the three forms."""

import struct

import numpy as np

POINTS = [[302584.125, 5240490.5, 3.0], [-1.5, 2.0, -7.0]]
ENCODINGS = ("ascii", "binary", "binary_compressed")
RECORD = np.dtype([("normal", "<f4", 3), ("z", "<i2"), ("x", "<f8"), ("y", "<f4"), ("label", "u1")])


def pcd(encoding, points=POINTS, declared=None):
    table = np.ones(len(points), RECORD)
    table["x"], table["y"], table["z"] = np.transpose(points)
    count = declared or len(points)
    header = (
        "# .PCD v0.7\nVERSION 0.7\nFIELDS normal Z X Y label\nSIZE 4 2 8 4 1\nTYPE F I F F U\nCOUNT 3 1 1 1 1\n"
        f"WIDTH {count}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {count}\nDATA {encoding}\n"
    ).encode()
    if encoding == "ascii":
        return header + "".join(f"1 1 1\t{z:g} {x} {y} 1 \n" for x, y, z in points).encode()
    if encoding == "binary":
        return header + table.tobytes()
    raw = b"".join(table[name].tobytes() for name in RECORD.names)
    packed = b"".join(bytes([len(raw[at : at + 32]) - 1]) + raw[at : at + 32] for at in range(0, len(raw), 32))
    return header + struct.pack("<II", len(packed), len(raw)) + packed
