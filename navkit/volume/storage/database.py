"""A volume in one SQLite file."""

from __future__ import annotations

import hashlib
import os
import reprlib
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from navkit._files import replacing
from navkit.errors import InputError
from navkit.readers._opening import opening, within
from navkit.volume.assembly import outer_faces
from navkit.volume.chunks import Chunk, Recipe
from navkit.volume.grid import Index
from navkit.volume.storage.header import header_of, text_of
from navkit.volume.storage.records import Record, chunk_of, record_of
from navkit.volume.volume import Volume, assembled
from navkit.volume.workers import Workers

SUFFIX = ".nav"
VERSION = 1
_APPLICATION = int.from_bytes(b"navk")
_TABLES = {
    "volume": "settings TEXT, checksum BLOB",
    "chunks": "number INTEGER PRIMARY KEY, record INTEGER",
    "records": "record INTEGER PRIMARY KEY, links_checksum BLOB, voxels_checksum BLOB, links BLOB, voxels BLOB",
}
_DAMAGED = "it is cut off or altered"


def checked_path(path: str | os.PathLike[str]) -> Path:
    """The suffix keeps a slip from overwriting a source."""
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() != SUFFIX or "\0" in str(path):
        raise InputError(f"a volume's file needs a path that ends in {SUFFIX}, not {reprlib.repr(path)}")
    return Path(path)


def save(volume: Volume, path: str | os.PathLike[str]) -> None:
    """Writes a volume to a `.nav` file. Whatever interrupts that, an earlier file of the name stays whole."""
    if not isinstance(volume, Volume):
        raise InputError(f"save takes a Volume and then a path, not {reprlib.repr(volume)}")
    with replacing(checked_path(path)) as draft:
        try:
            with closing(sqlite3.connect(draft)) as database:
                _write(database, volume)
        except sqlite3.Error as error:
            raise OSError(str(error)) from error


def load(path: str | os.PathLike[str]) -> Volume:
    """The volume that `save` wrote, with the same digest and the same routes.

    Raises:
        InputError: The file is no volume, is cut off or altered, or is from a newer navkit.
        FileError: It cannot be opened.
    """
    with opening(path, (SUFFIX,)) as (file, _):
        try:
            with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro&immutable=1", uri=True)) as database:
                return _read(database)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise InputError(f"{_DAMAGED}, or is no navkit volume ({error})") from error


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _seal(settings: str, checksums: Iterable[bytes]) -> bytes:
    """Ties the settings to the chunks, in their order."""
    return _checksum(settings.encode() + b"".join(checksums))


def _write(database: sqlite3.Connection, volume: Volume) -> None:
    database.executescript(
        f"PRAGMA journal_mode = OFF; PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {VERSION};"
        + "".join(f"CREATE TABLE {name} ({columns});" for name, columns in _TABLES.items())
    )
    chunks, recipe = volume._chunks(), volume._recipe
    numbers = {chunk: number for number, chunk in enumerate(dict.fromkeys(chunks))}
    checksums = []
    with Workers(None, False) as pool:
        for number, record in enumerate(pool.map(lambda chunk: record_of(chunk, recipe), list(numbers))):
            sums = _checksum(record.links), _checksum(record.voxels)
            database.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?)", (number, *sums, record.links, record.voxels))
            checksums.append(b"".join(sums))
    database.executemany("INSERT INTO chunks VALUES (?, ?)", enumerate(numbers[chunk] for chunk in chunks))
    settings = text_of(volume)
    seal = _seal(settings, (checksums[numbers[chunk]] for chunk in chunks))
    database.execute("INSERT INTO volume VALUES (?, ?)", (settings, seal))
    database.commit()


def _check_kind(database: sqlite3.Connection) -> None:
    application, version = (
        database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
    )
    if application != _APPLICATION or version < 1:
        raise InputError("it is no navkit volume")
    if version > VERSION:
        raise InputError(f"it has format {version}, and this navkit reads up to {VERSION}: upgrade navkit")
    schema = {sql for (sql,) in database.execute("SELECT sql FROM sqlite_master")}
    if schema != {f"CREATE TABLE {name} ({columns})" for name, columns in _TABLES.items()}:
        raise InputError(f"{_DAMAGED}: its tables are not those of a volume")


def _read(database: sqlite3.Connection) -> Volume:
    _check_kind(database)
    settings, seal = database.execute("SELECT settings, checksum FROM volume").fetchone() or ("", b"")
    listing = database.execute(
        "SELECT record, links_checksum, voxels_checksum FROM chunks JOIN records USING (record) ORDER BY number"
    ).fetchall()
    checksums = [checksum for row in listing for checksum in row[1:]]
    is_typed = isinstance(settings, str) and all(isinstance(checksum, bytes) for checksum in checksums)
    if not is_typed or seal != _seal(settings, checksums):
        raise InputError(f"{_DAMAGED}: its settings and its list of chunks do not match their checksum")
    grid, tiers, has_links, overhangs, crs, water = header_of(settings)
    recipe, corners = Recipe.of(grid, tiers, has_links), grid.chunk_corners()
    if len(listing) != len(corners):
        raise InputError(f"{_DAMAGED}: it has {len(listing)} chunks, and its bounds need {len(corners)}")
    places: dict[int, dict[object, Index]] = {}
    for (number, *_), corner in zip(listing, corners, strict=True):
        places.setdefault(number, {}).setdefault(outer_faces(corner, recipe), corner)

    def unpacked(row: tuple[int, bytes, bytes, bytes, bytes]) -> Chunk:
        number, *sums, links, voxels = row
        with within(f"{_DAMAGED}, in record {number}"):
            if [isinstance(block, bytes) and _checksum(block) for block in (links, voxels)] != sums:
                raise InputError("it does not match its checksum")
            return chunk_of(Record(voxels, links), places[number].values(), recipe)

    rows = (database.execute("SELECT * FROM records WHERE record = ?", (number,)).fetchone() for number in places)
    with Workers(None, False) as pool:
        chunks = dict(zip(places, pool.send(unpacked, rows, len(places)), strict=True))
    try:
        return assembled(grid, [chunks[number] for number, *_ in listing], tiers, overhangs, crs, water)
    except ValueError as error:
        raise InputError(f"{_DAMAGED}: {error}") from None
