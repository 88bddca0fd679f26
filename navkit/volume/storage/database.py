"""The tables of a volume's SQLite file."""

from __future__ import annotations

import os
import reprlib
import sqlite3
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from navkit.errors import InputError
from navkit.volume.storage.blocks import Block, Entry, checksum_of

SUFFIX = ".nav"
VERSION = 2
PAGE_SIZE = 4096
DAMAGED = "it is cut off or altered"
_APPLICATION = int.from_bytes(b"navk")
_TABLES = (
    "CREATE TABLE volume (settings TEXT, checksum BLOB)",
    "CREATE TABLE chunks (number INTEGER PRIMARY KEY, record INTEGER)",
    "CREATE TABLE blocks (number INTEGER PRIMARY KEY, size INTEGER, rim BLOB, checksum BLOB, data BLOB)",
)
_MOST_COMPRESSION = 1100  # zlib reaches 1032


class Listing(NamedTuple):
    """All of a file but the data of its blocks."""

    settings: str
    records: list[int]  # by chunk
    entries: dict[int, Entry]  # by block, in rising order

    @property
    def checksum(self) -> bytes:
        parts = [self.settings.encode(), struct.pack(f"<{len(self.records)}q", *self.records)]
        parts += [struct.pack("<qq", n, size) + rim + checksum for n, (size, rim, checksum) in self.entries.items()]
        return checksum_of(b"".join(parts))


def checked_path(path: str | os.PathLike[str]) -> Path:
    """Validates the path of a volume's file. The suffix keeps a slip from overwriting a source."""
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() != SUFFIX or "\0" in str(path):
        raise InputError(f"a volume's file needs a path that ends in {SUFFIX}, not {reprlib.repr(path)}")
    return Path(path)


def create_tables(database: sqlite3.Connection) -> None:
    pragmas = f"PRAGMA application_id = {_APPLICATION}", f"PRAGMA user_version = {VERSION}"
    database.executescript(";".join((f"PRAGMA page_size = {PAGE_SIZE}", "BEGIN", *pragmas, *_TABLES, "COMMIT")))


def drop_tables(database: sqlite3.Connection) -> None:
    database.executescript("".join(f"DROP TABLE IF EXISTS {table.split()[2]};" for table in _TABLES) + "VACUUM")


def has_settings(database: sqlite3.Connection, settings: str) -> bool:
    """Tells whether a draft was begun with these settings."""
    try:
        check_kind(database)
    except InputError:
        return False
    return database.execute("SELECT settings FROM volume").fetchall() == [(settings,)]


def write_blocks(database: sqlite3.Connection, first: int, step: int, blocks: Iterable[Block]) -> None:
    """Writes blocks with numbers from `first` on. Those of a record count up, and those of the ground down from -1."""
    rows = ((first + step * rank, *entry, data) for rank, (entry, data) in enumerate(blocks))
    database.executemany("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?, ?)", rows)


def write_listing(database: sqlite3.Connection, settings: str, records: list[int]) -> None:
    """Finishes a file, once all records are there."""
    database.execute("DELETE FROM volume")
    database.executemany("INSERT OR REPLACE INTO chunks VALUES (?, ?)", enumerate(records))
    checksum = Listing(settings, records, _entries(database)).checksum
    database.execute("INSERT INTO volume VALUES (?, ?)", (settings, checksum))
    database.commit()


def check_kind(database: sqlite3.Connection) -> None:
    """Refuses a database that is no volume, or is of a newer format."""
    (application,) = database.execute("PRAGMA application_id").fetchone()
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if application != _APPLICATION or version < 1:
        raise InputError("it is no navkit volume")
    if version > VERSION:
        raise InputError(f"it has format {version}, and this navkit reads up to {VERSION}: upgrade navkit")
    if {sql for (sql,) in database.execute("SELECT sql FROM sqlite_master")} != set(_TABLES):
        raise InputError(f"{DAMAGED}: its tables are not those of a volume")


def read_listing(database: sqlite3.Connection) -> Listing:
    """Reads all but the blocks' data, and verifies its checksum."""
    check_kind(database)
    settings, checksum = database.execute("SELECT settings, checksum FROM volume").fetchone() or ("", b"")
    records = [record for (record,) in database.execute("SELECT record FROM chunks ORDER BY number")]
    listing = Listing(settings, records, _entries(database))
    if not (_are(str, [settings]) and _are(int, records) and checksum == listing.checksum):
        raise InputError(f"{DAMAGED}: its settings and its list of chunks do not match their checksum")
    return listing


def read_data(database: sqlite3.Connection, number: int) -> object:
    return (database.execute("SELECT data FROM blocks WHERE number = ?", (number,)).fetchone() or [None])[0]


def _entries(database: sqlite3.Connection) -> dict[int, Entry]:
    entries = {}
    rows = database.execute("SELECT number, size, rim, checksum, length(data) FROM blocks ORDER BY number")
    for number, size, rim, checksum, length in rows:
        if not (_are(int, (size, length)) and _are(bytes, (rim, checksum)) and 0 < size <= _MOST_COMPRESSION * length):
            raise InputError(f"{DAMAGED}: block {number} does not match its size and its checksum")
        entries[number] = Entry(size, rim, checksum)
    return entries


def _are(kind: type, values: Iterable[object]) -> bool:
    return all(isinstance(value, kind) for value in values)
