"""Which samples of a target are seen from places, and in photos."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navkit._core.sight.sight import Samples
from navkit._utils.progress import Progress
from navkit._utils.validate import Floats
from navkit.geometry.camera import Camera
from navkit.inspection.targets import Target
from navkit.surveying.photos import axes_of
from navkit.surveying.result import Photos
from navkit.volume import Volume
from navkit.volume.workers import Workers

_Result = TypeVar("_Result")
_TASK_EYES, _TASK_RAYS = 2**7, 2**14
_MOST_TASKS = 32  # of those that each need a count for every sample


class Seen(NamedTuple):
    """Compressed rows: eye `i` sees the samples `indices[offsets[i] : offsets[i + 1]]`, which are not sorted."""

    offsets: NDArray[np.int64]
    indices: NDArray[np.int32]


class Viewer:
    """A sample is seen if it is within `max_range` metres and the incidence limit, and is not hidden.

    Other kernels take `kernel`, which `_core/sight/sight.pxd` declares.
    """

    def __init__(
        self,
        volume: Volume,
        target: Target,
        max_range: float,
        max_incidence_deg: float,
        workers: int | None = None,
        progress: Progress = None,
    ) -> None:
        self.volume, self.target, self.max_range, self.max_incidence_deg = volume, target, max_range, max_incidence_deg
        self.workers, self.progress = workers, progress
        cosine = math.cos(math.radians(max_incidence_deg))
        samples = target.points, target.normals, target.voxel_faces, target.is_oriented
        self.kernel = Samples(target.sight, *samples, max_range, cosine)

    def of(self, target: Target) -> Viewer:
        """Looks at other samples in the same way."""
        return Viewer(self.volume, target, self.max_range, self.max_incidence_deg, self.workers, self.progress)

    def seen_from(self, eyes: ArrayLike) -> Seen:
        """Lists the samples that each world point sees all round."""
        rows = np.ascontiguousarray(eyes, float).reshape(-1, 3)
        counts = np.zeros(len(rows), np.int64)
        parts = self._in_parts(lambda part: self.kernel.seen_from(rows[part], counts[part]), len(rows), _TASK_EYES)
        indices = np.frombuffer(bytearray().join(parts), np.int32)
        return Seen(np.append(0, np.cumsum(counts)), indices)

    def sees(self, eyes: Floats, samples: ArrayLike) -> NDArray[np.bool_]:
        """Tells whether each eye, of shape (n, 3), sees the sample whose index is in the same row."""
        rows, indices = np.ascontiguousarray(eyes, float), np.ascontiguousarray(samples, np.int64)
        seen = np.empty(len(rows), bool)
        list(self._in_parts(lambda at: self.kernel.find_seen(rows[at], indices[at], seen[at]), len(rows), _TASK_RAYS))
        return seen

    def seen_by(self, camera: Camera, poses: Photos, enough: int = 2**30) -> NDArray[np.int32]:
        """Counts the poses that see each sample in their frames, up to `enough`: the fewer, the quicker."""
        return np.minimum(self.counts_by(camera, poses, enough)[:, 2], enough)

    def counts_by(self, camera: Camera, poses: Photos, enough: int) -> NDArray[np.int32]:
        """Counts the poses that each sample faces in range, those that frame it, and those that see it: shape (n, 3).

        Each count may stop once `enough` see it.
        """
        eyes, axes = np.ascontiguousarray(poses.position, float), axes_of(poses)

        def count(part: slice) -> NDArray[np.int32]:
            counts = np.zeros((len(self.target), 3), np.int32)
            self.kernel.count_framed(eyes[part], axes[part], *camera.footprint(0.5), enough, counts)
            return counts

        parts = self._in_parts(count, len(eyes), max(4 * _TASK_EYES, len(eyes) // _MOST_TASKS))
        return sum(parts, np.zeros((len(self.target), 3), np.int32))

    def _in_parts(self, work: Callable[[slice], _Result], count: int, size: int) -> Iterator[_Result]:
        parts = [slice(first, first + size) for first in range(0, count, size)]
        if len(parts) < 2:
            yield from map(work, parts)
        else:
            with Workers(self.workers, self.progress, title="Looking", unit="batch") as pool:
                yield from pool.map(work, parts)
        self.volume.internal.raise_if_unread()
