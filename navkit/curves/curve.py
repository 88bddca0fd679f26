"""What all curves share: baking, sampling and editing. The kinds differ only in how anchors give control points."""

from __future__ import annotations

import copy
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self, TypedDict, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navkit._utils import validate
from navkit._utils.validate import Floats
from navkit.curves._cubics import Cubics, nearest
from navkit.curves._frames import FrameKind, Frames
from navkit.curves._vectors import Indices, norm, turn, unit
from navkit.curves.arclength import ArcLength
from navkit.errors import InputError

MAX_SAMPLES = 10_000_000  # more is a slip in a unit, and would exhaust the memory


@dataclass(frozen=True, eq=False)
class Samples:
    """Arrays with the shape (...) of the places asked for.

    Attributes:
        distance: Metres along the curve from its start, (...).
        position: World coordinates, (..., 3).
        tangent: The frame's unit x axis, along the curve, (..., 3).
        left: Its y axis, roll included, (..., 3).
        up: Its z axis, roll included, (..., 3).
        curvature: 1/m, (...). It is 0 at a cusp or a corner, where there is none to give.
        roll_deg: The anchors' values, linear in distance between them, (...).
        width: Likewise, in metres.
        radius: Likewise, in metres.
        scale: Likewise.

    Examples:
        >>> line = nk.curves.Bezier([(0, 0, 0), (10, 0, 0)], width=[1, 3])
        >>> samples = line.evenly(3)
        >>> samples.distance.round(6).tolist(), samples.width.round(6).tolist()
        ([0.0, 5.0, 10.0], [1.0, 2.0, 3.0])
    """

    distance: Floats
    position: Floats
    tangent: Floats
    left: Floats
    up: Floats
    curvature: Floats
    roll_deg: Floats
    width: Floats
    radius: Floats
    scale: Floats

    @property
    def orientation(self) -> Floats:
        """Quaternions (x, y, z, w) from the frame to the world, with w at least 0, shape (..., 4)."""
        from scipy.spatial.transform import Rotation

        matrices = self._axes().reshape(-1, 3, 3)
        quaternions = Rotation.from_matrix(matrices).as_quat(canonical=True) if len(matrices) else np.empty((0, 4))
        return np.asarray(quaternions, dtype=np.float64).reshape(*self.distance.shape, 4)

    @property
    def transform(self) -> Floats:
        """Matrices that scale, turn and place a model whose x is forward and z up, shape (..., 4, 4)."""
        matrices = np.zeros((*self.distance.shape, 4, 4))
        matrices[..., :3, :3] = self._axes() * self.scale[..., None, None]
        matrices[..., :3, 3] = self.position
        matrices[..., 3, 3] = 1
        return matrices

    def _axes(self) -> Floats:
        return np.stack([self.tangent, self.left, self.up], axis=-1)


class CurveOptions(TypedDict, total=False):
    """The keyword arguments that every kind of curve takes. `Curve` describes them."""

    closed: bool
    frames: FrameKind
    up: ArrayLike
    roll_deg: ArrayLike
    width: ArrayLike
    radius: ArrayLike
    scale: ArrayLike


class Curve(ABC):
    """An immutable chain of cubic segments through anchors. Make one as a `Bezier` or a `CatmullRom`.

    Each argument is also an attribute. The last four take one number, or one for each anchor.

    On a closed curve, the rotation-minimizing and parallel-transport frames spread their twist evenly, so that the ends
    meet. The rotation-minimizing frame stands in where a Frenet or a fixed-up one is undefined.

    Args:
        anchors: At least two points, shape (n, 3), in metres. They may repeat.
        closed: Whether a last segment leads back to the first anchor.
        frames: "rotation_minimizing", "parallel_transport", "frenet" or "fixed_up".
        up: The direction that a frame's z is nearest to: at the start, or everywhere for "fixed_up".
        roll_deg: A right-handed turn about the tangent, so a positive roll lifts the left side.
        width: Of a ribbon, in metres.
        radius: Of a tube, in metres.
        scale: A factor on transforms, and on the section of every sweep.

    Examples:
        >>> corner = nk.curves.Bezier([(0, 0, 0), (3, 0, 0), (3, 4, 0)])
        >>> round(corner.length, 6)
        7.0
        >>> corner.at_distance(5).position.round(6).tolist()
        [3.0, 2.0, 0.0]
    """

    def __init__(
        self,
        anchors: ArrayLike,
        *,
        closed: bool = False,
        frames: FrameKind = "rotation_minimizing",
        up: ArrayLike = (0.0, 0.0, 1.0),
        roll_deg: ArrayLike = 0.0,
        width: ArrayLike = 1.0,
        radius: ArrayLike = 0.5,
        scale: ArrayLike = 1.0,
    ) -> None:
        self.anchors: Floats = validate.frozen(validate.rows(anchors, "anchors").copy())
        count = len(self.anchors)
        if count < 2:
            raise InputError(f"anchors must hold at least 2 points, not {count}")
        self.closed = validate.flag(closed, "closed")
        self.frames: FrameKind = validate.choice(frames, "frames", get_args(FrameKind))
        self.up: Floats = validate.frozen(unit(np.array(validate.point(up, "up"))))
        if not self.up.any():
            raise InputError("up must be a direction, not (0, 0, 0)")
        self.roll_deg = _per_anchor(roll_deg, "roll_deg", count, positive=False)
        self.width = _per_anchor(width, "width", count, positive=True)
        self.radius = _per_anchor(radius, "radius", count, positive=True)
        self.scale = _per_anchor(scale, "scale", count, positive=True)

    @property
    def length(self) -> float:
        """Metres from start to end."""
        return self._arc.length

    @property
    def anchor_distances(self) -> Floats:
        """Metres along the curve to each anchor, shape (n,)."""
        return self._arc.joints[: len(self.anchors)]

    @property
    def controls(self) -> Floats:
        """The Bezier control points of each segment in world coordinates, shape (segments, 4, 3)."""
        controls = self._cubics.starts[:, None] + self._cubics.offsets
        controls[:, 3] = np.roll(self.anchors, -1, axis=0)[: len(controls)]
        return controls

    def at_distance(self, distances: ArrayLike) -> Samples:
        """Samples the curve at `distances` metres from its start, of any shape.

        Beyond its ends an open curve gives the end, and a closed one goes round again. At a corner the frame is the
        one that arrives.
        """
        given = validate.finite(distances, "distances")
        if self.closed and self.length:
            given = np.where((given < 0) | (given > self.length), given % self.length, given)
        given = np.asarray(np.clip(given, 0, self.length))
        return self._sample(*self._arc.locate(given), given)

    def at_fraction(self, fractions: ArrayLike) -> Samples:
        """Samples the curve at fractions of its length: 0 is the start and 1 the end.

        Otherwise it is as `at_distance`.
        """
        return self.at_distance(validate.finite(fractions, "fractions") * self.length)

    def evenly(self, count: int | None = None, *, spacing: float | None = None) -> Samples:
        """Samples places at equal distances: `count` of them, or the fewest that are at most `spacing` metres apart.

        They include both ends of an open curve. On a closed one the start is not repeated.
        """
        if (count is None) == (spacing is None):
            raise InputError("give either count or spacing")
        if spacing is not None:
            gaps = self.length / self._spacing(spacing)
            count = max(math.ceil(gaps * (1 - 1e-12)), 1) + (not self.closed)  # rounding must not add a gap
        elif validate.count(count, "count") > MAX_SAMPLES:
            raise InputError(f"count must be at most {MAX_SAMPLES:,}, not {count}")
        return self.at_distance(np.linspace(0, self.length, validate.count(count, "count"), endpoint=not self.closed))

    def nearest(self, points: ArrayLike) -> Samples:
        """Samples the curve where it is nearest to each of `points`, shape (3,) or (..., 3)."""
        given = validate.finite(points, "points")
        if given.shape[-1:] != (3,):
            raise InputError(f"points must have shape (3,) or (..., 3), not {given.shape}")
        segments, t = nearest(self._cubics, given.reshape(-1, 3))
        return self._sample(segments, t, self._arc.distance_at(segments + t).reshape(given.shape[:-1]))

    def with_anchor(
        self,
        index: int,
        position: ArrayLike | None = None,
        *,
        roll_deg: float | None = None,
        width: float | None = None,
        radius: float | None = None,
        scale: float | None = None,
    ) -> Self:
        """Returns a copy with one anchor moved or given other values. A Bezier's handles move with their anchor.

        Only the segments that change are baked again, and the result equals a new curve's to the bit.
        """
        index = checked_index(index, len(self.anchors))
        new = copy.copy(self)
        if position is not None:
            new.anchors = replaced(self.anchors, index, validate.point(position, "position"))
        if roll_deg is not None:
            new.roll_deg = replaced(self.roll_deg, index, validate.number(roll_deg, "roll_deg"))
        if width is not None:
            new.width = replaced(self.width, index, validate.positive(width, "width"))
        if radius is not None:
            new.radius = replaced(self.radius, index, validate.positive(radius, "radius"))
        if scale is not None:
            new.scale = replaced(self.scale, index, validate.positive(scale, "scale"))
        new._bake(self)
        return new

    def __repr__(self) -> str:
        closed = ", closed" if self.closed else ""
        return f"{type(self).__name__}({len(self.anchors)} anchors, {self.length:.6g} m{closed})"

    @abstractmethod
    def _handles(self, chords: Floats) -> tuple[Floats, Floats]:
        """Returns, for each segment, its second control point less its start, and its third less its end."""

    def _bake(self, earlier: Curve | None = None) -> None:
        """Builds the tables, with as much as still holds of an `earlier` curve's."""
        starts = self.anchors if self.closed else self.anchors[:-1]
        chords = np.roll(self.anchors, -1, axis=0)[: len(starts)] - starts
        leaving, arriving = self._handles(chords)
        offsets = np.stack([np.zeros_like(chords), leaving, chords + arriving, chords], axis=1)
        self._cubics: Cubics = Cubics(starts, offsets)
        self._arc: ArcLength = ArcLength(offsets) if earlier is None else earlier._arc.rebaked(offsets)
        self._frames: Frames | None = None
        if earlier is not None and earlier._frames is not None:
            old = earlier._cubics
            changed = (offsets != old.offsets).any(axis=(1, 2)) | (starts != old.starts).any(axis=1)
            self._baked_frames((earlier._frames, changed))

    def _baked_frames(self, earlier: tuple[Frames, NDArray[np.bool_]] | None = None) -> Frames:
        """Bakes the frames on first use, since they cost ten times as much as arc length."""
        if self._frames is None:
            self._frames = Frames(self._cubics, self._arc, self.frames, self.up, self.closed, earlier)
        return self._frames

    def _spacing(self, spacing: float) -> float:
        spacing = validate.positive(spacing, "spacing")
        if self.length > MAX_SAMPLES * spacing:
            raise InputError(f"spacing of {spacing:g} m needs over {MAX_SAMPLES:,} samples along {self.length:g} m")
        return spacing

    def _sample(self, segments: Indices, t: Floats, distances: Floats) -> Samples:
        """Samples the curve at places given both ways, in the shape of `distances`."""
        shape = distances.shape
        segments, t, distances = segments.ravel(), t.ravel(), distances.ravel()
        start, end = self._arc.joints[segments], self._arc.joints[segments + 1]
        share = np.divide(distances - start, end - start, out=np.zeros(len(t)), where=end > start)

        def between(values: Floats, last: float) -> Floats:
            values = np.append(values, last)
            blend: Floats = values[segments] + share * (values[segments + 1] - values[segments])
            return blend.reshape(shape)

        # A loop that has rolled through whole turns keeps them, and does not unwind in its last segment.
        roll_deg = between(self.roll_deg, self.roll_deg[0] + 360 * round((self.roll_deg[-1] - self.roll_deg[0]) / 360))
        tangent = self._cubics.tangent(segments, t)
        left = self._baked_frames().left(segments, t, distances, tangent)
        left = turn(left, tangent, np.radians(roll_deg.ravel()))
        return Samples(
            distance=distances.reshape(shape),
            position=(self._cubics.starts[segments] + self._cubics.offset(segments, t)).reshape(*shape, 3),
            tangent=tangent.reshape(*shape, 3),
            left=left.reshape(*shape, 3),
            up=np.cross(tangent, left).reshape(*shape, 3),
            curvature=norm(self._cubics.bend(segments, t)).reshape(shape),
            roll_deg=roll_deg,
            width=between(self.width, self.width[0]),
            radius=between(self.radius, self.radius[0]),
            scale=between(self.scale, self.scale[0]),
        )


def replaced(values: Floats, index: int, value: ArrayLike) -> Floats:
    """Returns a read-only copy of `values` with one entry changed."""
    result = values.copy()
    result[index] = value
    return validate.frozen(result)


def _per_anchor(value: object, name: str, count: int, *, positive: bool) -> Floats:
    """Returns one number for each of `count` anchors, from that many or from one for all."""
    result = validate.finite(value, name)
    if result.shape not in ((), (count,)):
        raise InputError(f"{name} must be one number, or one for each of {count} anchors, not of shape {result.shape}")
    if positive:
        validate.positive(result.min(), name)
    return validate.frozen(np.full(count, result))


def checked_index(value: object, count: int) -> int:
    """Returns the index of one of `count` anchors. Negative ones count from the end."""
    result = validate.number(value, "index")
    if not result.is_integer() or not -count <= result < count:
        raise InputError(f"index must be a whole number from {-count} to {count - 1}, not {value}")
    return int(result)
