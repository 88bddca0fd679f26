"""The edits of a world, and the snapshots that are built from them."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from navkit._core.common.signals import CancelFlag
from navkit.volume import Volume
from navkit.volume.building.chunks import Chunk
from navkit.volume.overlays.edits import Edit, Edited, Site, edited_chunk, edited_volume
from navkit.volume.workers import Workers

Versions = NDArray[np.int64]  # for each chunk, the number of the last edit that changed it


@dataclass(eq=False)
class Revision:
    """The world after so many edits. Only `volume` changes: it is set once it has been built."""

    number: int
    versions: Versions
    touched: Versions  # as `versions`, but an edit's `nearby_chunks` count too
    edits: tuple[Edit, ...]
    volume: Volume | None = None


class History:
    """Edits must come from one thread at a time. Building is safe from any, and never holds up an edit."""

    def __init__(self, base: Volume) -> None:
        self._base, self._originals, self._corners = base, base.internal.chunks(), base.internal.grid.chunk_corners()
        versions = np.zeros(len(self._originals), np.int64)
        self.now = self.committed = Revision(
            0, versions, versions, (), base
        )  # the newest, and the newest that is built
        self._target = self.now  # of bounded updates, which keep to it so that a stream of edits cannot starve them
        self._staged: dict[tuple[int, int], Chunk] = {}  # by index and version
        self._building = threading.Lock()

    def edit(self, removed: Edit | None, added: Edit | None) -> None:
        """Starts a new revision, with one edit taken out, one added, or both."""
        number, versions, touched = self.now.number + 1, self.now.versions.copy(), self.now.touched.copy()
        for edit in filter(None, (removed, added)):
            versions[list(edit.chunks)] = number
            touched[list(edit.chunks | edit.nearby_chunks)] = number
        edits = tuple(edit for edit in (*self.now.edits, added) if edit and edit is not removed)
        self.now = Revision(number, versions, touched, edits)

    def dirty(self, revision: Revision) -> list[tuple[int, int]]:
        """Returns the index and version of each chunk that it still needs."""
        return [key for key in self._changed(revision) if key not in self._staged]

    def volume_at(self, revision: Revision) -> Volume:
        """Returns the snapshot of a revision, and builds it first if need be."""
        if revision.volume is None:
            with self._building:
                self._build(revision, None)
        assert revision.volume is not None
        return revision.volume

    def update(self, max_chunks: int) -> None:
        """Builds up to `max_chunks` of the chunks that the edits have changed."""
        with self._building:
            if self._target.number > self.committed.number:
                max_chunks -= self._build(self._target, max_chunks)
            if self._target.number <= self.committed.number:
                self._target = self.now
                self._build(self._target, max_chunks)

    def _changed(self, revision: Revision) -> list[tuple[int, int]]:
        indices = np.flatnonzero(revision.versions != self.committed.versions)
        return list(zip(indices.tolist(), revision.versions[indices].tolist(), strict=True))

    def _build(self, revision: Revision, max_chunks: int | None) -> int:
        """Returns how many chunks it made. Neighbours' portals must agree, so a snapshot waits for all of them."""
        if revision.volume is not None:
            return 0
        dirty = self.dirty(revision)
        chosen = dirty[:max_chunks]
        chunks = self.volume_at(self.committed).internal.chunks()
        with Workers(None, False) as pool:
            built = pool.map(partial(self._chunk, revision, chunks, pool.stop), [index for index, _ in chosen])
            self._staged.update(zip(chosen, built, strict=True))
        if len(chosen) == len(dirty):
            for index, version in self._changed(revision):
                chunks[index] = self._staged[index, version]
            self._base.internal.raise_if_unread()
            revision.volume = edited_volume(self._base, chunks, revision.edits)
            if revision.number > self.committed.number:
                self.committed = revision
            self._staged = {key: chunk for key, chunk in self._staged.items() if key[1] > self.committed.number}
        return len(chosen)

    def _chunk(self, revision: Revision, committed: list[Chunk], stop: CancelFlag, index: int) -> Chunk:
        before, after = ([edit for edit in each.edits if index in edit.chunks] for each in (self.committed, revision))
        if not after:
            return self._originals[index]
        base, last = self._base.internal, Edited(self.volume_at(self.committed).internal, committed[index], before)
        return edited_chunk(base, last, after, Site(base.spec, index, self._corners[index], stop))
