"""Volume files: with raw damage, or altered and then given the right checksums, which only the deeper checks catch."""

import hashlib
import sqlite3
import struct
import tempfile
import zlib
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

import navkit as nk
from fuzz import mutations

_PAGE = 4096
_ENDS = np.array([[2, 10, 5], [22, 2, 3]]) / (24, 12, 10)


def samples():
    walls = [nk.Box((8, -1, 0), (8.2, 9, 11)), nk.Box((15, 3, 0), (15.2, 13, 11)), nk.Sphere((12, 6, 5), 1.3)]
    sealed = nk.Mesh([[3, 0, 0], [0, 3, 0], [0, 0, 3]], [[0, 1, 2]])  # so that a chunk has two regions
    variants = [
        {"chunk_size": 16, "radius_tiers": (0, 0.5), "water": nk.Water(3, ((0, 0), (4, 4)))},
        {"chunk_size": 16, "voxel_size": 1, "radius_tiers": 0},
        {"chunk_size": 32, "radius_tiers": 0},
        {"chunk_size": 16, "hierarchy": False},
    ]
    return [_saved(nk.build([*walls, sealed], bounds=((0, 0, 0), (24, 12, 10)), workers=1, **own)) for own in variants]


def _saved(volume):
    with tempfile.TemporaryDirectory() as folder:
        nk.save(volume, path := Path(folder) / "sample.nav")
        return path.read_bytes()


def damaged(rng, data):
    """Mostly at the ends of a page, where SQLite keeps its pointers and its rows."""
    if rng.random() < 0.2:
        return mutations.of_bytes(rng, data)
    length = rng.choice((32, 128, 512))
    start = rng.randrange(0, len(data), _PAGE) + rng.choice((0, _PAGE - length))
    piece = mutations.of_bytes(rng, data[start : start + length])[:length].ljust(length, b"\0")
    return data[:start] + piece + data[start + length :]


def resealed(rng, data):
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(data)
        rng.choice((_settings, _settings, _record, _size, _rim, _rim, *[_block] * 10))(rng, database)
        _seal(database)
        return database.serialize()


def _settings(rng, database):
    ((text,),) = database.execute("SELECT settings FROM volume")
    database.execute("UPDATE volume SET settings = ?", [mutations.of_json(rng, text.encode()).decode("latin-1")])


def _record(rng, database):
    """Puts a chunk where it was not made for."""
    rows = database.execute("SELECT number, record FROM chunks").fetchall()
    (one, first), (other, second) = rng.choice(rows), rng.choice(rows)
    second = rng.choice((second, second, second, -1, 2**62))
    database.executemany("UPDATE chunks SET record = ? WHERE number = ?", [(first, other), (second, one)])


def _size(rng, database):
    number, size = rng.choice(database.execute("SELECT number, size FROM blocks").fetchall())
    size = rng.choice((0, -1, 1, size - 4, size + 4, 20 * size, 2**62))
    database.execute("UPDATE blocks SET size = ? WHERE number = ?", (size, number))


def _rim(rng, database):
    number, rim = rng.choice(database.execute("SELECT number, rim FROM blocks").fetchall())
    database.execute("UPDATE blocks SET rim = ? WHERE number = ?", (_altered(rng, rim), number))


def _block(rng, database):
    """Alters one array, and keeps the size and the rim in step with it."""
    number, size, rim, data = rng.choice(database.execute("SELECT number, size, rim, data FROM blocks").fetchall())
    arrays = list(_arrays(zlib.decompress(data)))
    old = arrays[rank := rng.randrange(len(arrays))]
    arrays[rank] = _altered(rng, old)
    rim = arrays[0] + rim[len(old) :] if rim and rank == 0 else rim
    data = zlib.compress(b"".join(struct.pack("<Q", len(array)) + array for array in arrays))
    row = size + len(arrays[rank]) - len(old), rim, data, number
    database.execute("UPDATE blocks SET size = ?, rim = ?, data = ? WHERE number = ?", row)


def _arrays(data):
    while data:
        end = 8 + int.from_bytes(data[:8], "little")
        yield data[8:end]
        data = data[end:]


def _altered(rng, array):
    """An index that is a little off, or is another's, is the likeliest to pass for right."""
    if len(array) < 4 or rng.random() < 0.25:
        return mutations.of_bytes(rng, array)
    values = np.frombuffer(array, rng.choice(("<u4", "<u4", "<u2"))).copy()
    for _ in range(rng.choice((1, 1, 2, 8))):
        at, other = rng.randrange(len(values)), rng.randrange(len(values))
        near = int(values[at]) + rng.choice((-2, -1, 1, 2))
        values[at] = rng.choice((near, near ^ 1, int(values[other]), rng.randrange(24), 0, -1)) % 256**values.itemsize
    return values.tobytes()


def _seal(database):
    ((settings,),) = database.execute("SELECT settings FROM volume")
    records = database.execute("SELECT record FROM chunks ORDER BY number").fetchall()
    content = settings.encode() + np.array(records, "<i8").tobytes()
    for number, size, rim, data in database.execute("SELECT number, size, rim, data FROM blocks").fetchall():
        checksum = hashlib.sha256(data).digest()
        database.execute("UPDATE blocks SET checksum = ? WHERE number = ?", (checksum, number))
        content += struct.pack("<qq", number, size) + rim + checksum
    database.execute("UPDATE volume SET checksum = ?", [hashlib.sha256(content).digest()])
    database.commit()


def use(path):
    """Kernels meet the blocks before `verify` does. A refusal must not make the next call crash."""
    for max_bytes in (None, 0):
        volume = nk.load(path, max_bytes)
        for call in _calls(volume) if max_bytes is None else _calls(volume)[:2]:
            with suppress(nk.NavkitError):
                call()
    volume.verify()


def _calls(volume):
    low, high = volume.bounds
    ends, points = low + _ENDS * (high - low), np.random.default_rng(0).uniform(low, high, (16, 3))
    return [
        lambda: nk.plan(volume, *ends, method="hierarchical", snap=2),
        lambda: volume.connected(points[:4], points[4:8]),
        lambda: nk.plan(volume, *ends, method="direct", partial=True),
        lambda: nk.plan(volume, *points[:2], method="hierarchical", partial=True),
        lambda: volume.segment_free(points, points[::-1], 0),
        lambda: volume.raycast(points, (1, 2, 3)),
        lambda: volume.nearest_free(points),
        lambda: volume.clearance(points),
        lambda: nk.flow_field(volume, ends[1]),
        volume.hierarchy,
        volume.to_array,
    ]
