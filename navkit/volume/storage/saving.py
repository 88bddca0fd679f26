"""Writes a volume's file: from a volume, or chunk by chunk as they are built."""

from __future__ import annotations

import os
import reprlib
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from navkit import __version__
from navkit._core.common.signals import CancelFlag
from navkit._utils.files import as_path, put_in_place, replacing, writing
from navkit.errors import InputError
from navkit.volume.building.assembly import Worklist
from navkit.volume.building.chunks import BuildInputs, Chunk, ChunkGeometry, ChunkSpec, build_chunk
from navkit.volume.storage import database as tables
from navkit.volume.storage import octomap
from navkit.volume.storage.blocks import Block, block_count, checksum_of, height_blocks, record_of
from navkit.volume.storage.header import Header, text_of
from navkit.volume.volume import Volume
from navkit.volume.workers import Workers

_COMMIT_SECONDS = 1.0  # of work that a kill may lose
_CAUSES = {
    sqlite3.SQLITE_BUSY: "another build is writing it",
    sqlite3.SQLITE_IOERR: "the disk is full, over its quota, or failing",
}


def save(volume: Volume, path: str | os.PathLike[str]) -> None:
    """Writes a volume to a `.nav` file. Whatever interrupts that, an earlier file of the name stays whole.

    A `.bt` file is an OctoMap of the geometry's voxels alone. Its cells are counted from (0, 0, 0): where the voxels
    lie between them, the geometry grows by less than a voxel. A volume that reaches past 32,768 of them is refused.

    If the process is killed, a draft named `.navkit-*.tmp` may remain beside the file, and can be deleted.

    Examples:
        >>> volume = nk.build(nk.Box((4, 0, 0), (6, 6, 10)), bounds=((0, 0, 0), (10, 10, 10)))
        >>> nk.save(volume, "site.nav")
        >>> nk.load("site.nav").digest == volume.digest
        True
    """
    if not isinstance(volume, Volume):
        raise InputError(f"save takes a Volume and then a path, not {reprlib.repr(volume)}")
    volume.internal.raise_if_unread()
    if (suffix := as_path(path).suffix.lower()) == octomap.SUFFIX:
        return octomap.write(volume.internal, as_path(path))
    if suffix != tables.SUFFIX:
        raise InputError(f"save needs a path that ends in .nav, or in .bt for an OctoMap, not {reprlib.repr(path)}")
    header = Header(volume.internal.grid, volume.radius_tiers, volume.has_hierarchy, volume.internal.context)
    firsts: dict[Chunk, int] = {}
    records = [firsts.setdefault(chunk, index) for index, chunk in enumerate(volume.internal.chunks())]
    with replacing(tables.checked_path(path)) as draft, _opened(draft) as database, Workers(None, False) as pool:
        database.execute("PRAGMA journal_mode = OFF")
        tables.create_tables(database)
        packed = pool.map(partial(record_of, spec=volume.internal.spec), list(firsts))
        for record, blocks in zip(firsts.values(), packed, strict=True):
            tables.write_blocks(database, record * len(blocks), 1, blocks)
        _finish(database, header, text_of(header), records)


def build_file(file: Path, header: Header, inputs: BuildInputs, workers: Workers) -> None:
    """Builds a volume's file through a draft, with which a build of the same inputs goes on after an interruption."""
    spec = header.spec
    worklist = Worklist(inputs, header.grid, spec, workers)
    # Another release may build other chunks from the same inputs.
    settings = text_of(header, checksum_of(__version__.encode() + workers.run(inputs.digest)).hex())
    with writing(file), _resumed(file, settings) as database:
        missing = sorted(set(worklist.models) - _whole_records(database, block_count(spec)))
        committed = time.monotonic()
        try:
            for record, blocks in zip(missing, worklist.run(_built_record, missing), strict=True):
                tables.write_blocks(database, record * len(blocks), 1, blocks)
                if time.monotonic() - committed > _COMMIT_SECONDS:
                    database.commit()
                    committed = time.monotonic()
        finally:
            database.commit()
        _finish(database, header, settings, worklist.models)


def _finish(database: sqlite3.Connection, header: Header, settings: str, records: list[int]) -> None:
    tables.write_blocks(database, -1, -1, height_blocks(grid.heights for _, grid in header.context.ground.grids))
    tables.write_listing(database, settings, records)


def _built_record(spec: ChunkSpec, geometry: ChunkGeometry, stop: CancelFlag | None = None) -> list[Block]:
    return record_of(build_chunk(spec, geometry, stop), spec)


@contextmanager
def _opened(draft: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(draft, timeout=0)) as database:
            yield database
    except sqlite3.Error as error:
        raise OSError(_CAUSES.get(_code_of(error), str(error))) from error


def _code_of(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


@contextmanager
def _resumed(file: Path, settings: str) -> Iterator[sqlite3.Connection]:
    """Opens the draft for these settings.

    It is locked until it has taken the file's place, where the system allows that.
    """
    draft = Path(f"{os.path.realpath(file)}.partial")
    if _is_ruined(draft):
        draft.unlink()
    with _opened(draft) as database:
        database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        if not draft.exists():
            raise OSError(_CAUSES[sqlite3.SQLITE_BUSY])
        if not tables.has_settings(database, settings):
            tables.drop_tables(database)
            tables.create_tables(database)
            database.execute("INSERT INTO volume VALUES (?, NULL)", (settings,))
            database.commit()
        yield database
        if os.name == "posix":
            database.execute("PRAGMA journal_mode = OFF")
            Path(f"{draft}-journal").unlink(missing_ok=True)
            return put_in_place(draft, file)
    put_in_place(draft, file)


def _is_ruined(draft: Path) -> bool:
    with _opened(draft) as database:
        try:
            return database.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]
        except sqlite3.Error as error:
            if _code_of(error) not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            return True


def _whole_records(database: sqlite3.Connection, width: int) -> set[int]:
    rows = database.execute("SELECT number, checksum, data FROM blocks")
    whole = (number for number, checksum, data in rows if isinstance(data, bytes) and checksum_of(data) == checksum)
    counts = Counter(number // width for number in whole)
    return {record for record, count in counts.items() if count == width}
