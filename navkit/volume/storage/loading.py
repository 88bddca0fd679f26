"""Opens a volume's file. Its blocks are unpacked and checked as kernels ask for them."""

from __future__ import annotations

import math
import os
import sqlite3
import weakref
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from navkit._core.octree.octree import Octree
from navkit._core.octree.paging import Page
from navkit._core.octree.portal_graph import PortalGraph
from navkit._utils import validate
from navkit._utils.files import opening, within
from navkit._utils.messages import Argument
from navkit.errors import FileError, InputError
from navkit.volume.building.assembly import outer_faces
from navkit.volume.grid import Index
from navkit.volume.storage import blocks
from navkit.volume.storage.database import DAMAGED, PAGE_SIZE, SUFFIX, Listing, read_data, read_listing
from navkit.volume.storage.graph_validation import check_rim
from navkit.volume.storage.header import Header, header_of
from navkit.volume.storage.paging import PageCache, lock
from navkit.volume.volume import Volume, assembled


def load(path: str | os.PathLike[str], max_bytes: float | None = None) -> Volume:
    """Loads the volume that `save` wrote, with the same digest and the same routes. Chunks are unpacked on first use.

    Beyond `max_bytes`, allow for a search's own memory, the chunks that an edit touches, 8 bytes for each cell of a
    terrain, about 5 kB of index for each chunk and tier, 2 MB of SQLite's cache, and about 8 MB of recent chunks for
    each thread. Tiles that are derived for margins, rules and water count toward `max_bytes`. Once a chunk could not be
    read, every later search raises that error: load the file again.

    Args:
        path: A `.nav` file.
        max_bytes: With it, the file stays open, and chunks are read and dropped so as to hold no more bytes than
            this. Damage to a chunk then shows only in the call that needs it. Without it, the whole file is read and
            verified now.

    Raises:
        InputError: The file is no volume, is cut off or altered, or is from a newer navkit.
        FileError: It cannot be opened.

    Examples:
        >>> nk.save(nk.build(nk.Sphere((5, 5, 5), 2), padding=3), "site.nav")
        >>> volume = nk.load("site.nav", max_bytes=10e6)
        >>> volume.is_free([(5, 5, 5), (1, 1, 1)]).tolist()
        [False, True]
    """
    name = str(Argument("max_bytes", is_noun=True))
    budget = None if max_bytes is None else validate.not_negative(max_bytes, name, infinite=True)
    with opening(path, (SUFFIX,)) as file, _as_damage():
        return (_InMemory.of(file) if budget is None else _OnDisk.of(file.absolute(), budget)).volume()


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, UnicodeError) as error:
        raise InputError(f"{DAMAGED}, or is no navkit volume ({error})") from error


def _connected(file: Path) -> sqlite3.Connection:
    if file.stat().st_size % PAGE_SIZE:  # SQLite notices only whole pages that are missing
        raise InputError(f"{DAMAGED}, or is no navkit volume")
    return sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False)


class _VolumeFile(PageCache):
    def __init__(self, file: Path, listing: Listing, header: Header, max_bytes: float) -> None:
        self._file, self._listing, self._header = file, listing, header
        grid = header.grid
        super().__init__(grid.chunk_level, max_bytes)
        self._spec = header.spec
        self._checked: set[int] = set()  # graphs that need no second proof, since their checksum is the same
        self._width = blocks.block_count(self._spec)
        if len(listing.records) != math.prod(grid.chunks):
            raise InputError(f"{DAMAGED}: it has {len(listing.records)} chunks, and needs {math.prod(grid.chunks)}")
        self._places: dict[int, dict[Hashable, Index]] = {}  # of each record: one of each kind
        for record, corner in zip(listing.records, grid.chunk_corners(), strict=True):
            self._places.setdefault(record, {}).setdefault(outer_faces(corner, self._spec), corner)
        needed = {number for record in self._places for number in self._blocks_of(record)}
        if needed != {number for number in listing.entries if number >= 0}:
            raise InputError(f"{DAMAGED}: its blocks are not those of its chunks")
        if sum(entry.size for entry in listing.entries.values() if entry.rim) >= 2**35:
            raise InputError("its links are beyond the limits of a volume")

    def volume(self) -> Volume:
        """Assembles the volume, with a page in place of each block."""
        grid, tiers, _, context = self._header
        chunks = {
            record: blocks.chunk_of([self.page(number) for number in self._blocks_of(record)], self._spec)
            for record in self._places
        }
        try:
            return assembled(grid, [chunks[record] for record in self._listing.records], tiers, context, self)
        except ValueError as error:
            raise InputError(f"{DAMAGED}: {error}") from None

    def page(self, number: int) -> Page:
        size, rim, _ = self._listing.entries[number]
        if number % self._width < blocks.octree_count(self._spec):
            return Page(self, number, size, None)
        with within(f"{DAMAGED}, in block {number}"):
            check_rim(rim, size)
        return Page(self, number, size, PortalGraph.of_rim(rim))

    def fetch(self, page: Page) -> Octree | PortalGraph:
        """Reads, unpacks and validates one block."""
        with within(f"cannot read {self._file}"), _as_damage():
            block = blocks.Block(self._listing.entries[page.number], self._data(page.number))
            with within(f"{DAMAGED}, in block {page.number}"):
                if page.rim is None:
                    return blocks.octree_of(block, self._spec)
                unchecked = {} if page.number in self._checked else self._places[page.number // self._width]
                graph = blocks.graph_of(block, unchecked.values(), self._spec)
                self._checked.add(page.number)
                return graph

    def _blocks_of(self, record: int) -> range:
        return range(record * self._width, (record + 1) * self._width)

    def _data(self, number: int) -> bytes:
        raise NotImplementedError


class _InMemory(_VolumeFile):
    """Has all blocks, still compressed, and needs the file no more."""

    def __init__(self, file: Path, listing: Listing, header: Header, data: dict[int, bytes]) -> None:
        super().__init__(file, listing, header, math.inf)
        self._all_data = data

    @classmethod
    def of(cls, file: Path) -> _InMemory:
        with closing(_connected(file)) as database:
            listing = read_listing(database)
            data = {n: _verified(read_data(database, n), listing, n) for n in listing.entries if n >= 0}
            return cls(file, listing, _header_in(database, listing), data)

    def _data(self, number: int) -> bytes:
        return self._all_data[number]

    def __reduce__(self) -> tuple[Any, ...]:
        return _InMemory, (self._file, self._listing, self._header, self._all_data)


class _OnDisk(_VolumeFile):
    """After unpickling it opens the file on first use. The checksums then tell whether that is still the same."""

    def __init__(self, file: Path, listing: Listing, header: Header, max_bytes: float) -> None:
        super().__init__(file, listing, header, max_bytes)
        self._database: sqlite3.Connection | None = None

    @classmethod
    def of(cls, file: Path, max_bytes: float) -> _OnDisk:
        with ExitStack() as unless_kept:
            database = unless_kept.enter_context(closing(_connected(file)))
            listing = read_listing(database)
            volume_file = cls(file, listing, _header_in(database, listing), max_bytes)
            volume_file._keep(database)
            unless_kept.pop_all()
        return volume_file

    def _keep(self, database: sqlite3.Connection) -> sqlite3.Connection:
        self._database = database
        weakref.finalize(self, database.close)
        return database

    def _data(self, number: int) -> bytes:
        with lock:
            data = read_data(self._database or self._keep(self._reopened()), number)
        return _verified(data, self._listing, number)

    def _reopened(self) -> sqlite3.Connection:
        if not self._file.is_file():
            raise FileError(f"cannot read {self._file}: a streamed volume needs its file on each machine")
        return _connected(self._file)

    def __reduce__(self) -> tuple[Any, ...]:
        return _OnDisk, (self._file, self._listing, self._header, self.max_bytes)


def _header_in(database: sqlite3.Connection, listing: Listing) -> Header:
    numbers = [number for number in reversed(listing.entries) if number < 0]
    ground = (blocks.Block(listing.entries[n], _verified(read_data(database, n), listing, n)) for n in numbers)
    with within(DAMAGED):
        heights = blocks.heights_of(ground)
    return header_of(listing.settings, heights)


def _verified(data: object, listing: Listing, number: int) -> bytes:
    if not isinstance(data, bytes) or blocks.checksum_of(data) != listing.entries[number].checksum:
        raise InputError(f"{DAMAGED}: block {number} does not match its checksum")
    return data
