"""The kinds of curve: Bezier chains, shaped by handles, and Catmull-Rom splines, shaped by their anchors alone."""

from __future__ import annotations

import copy
from typing import Literal, Self, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.validate import Floats
from navkit.curves._vectors import norm, ratio
from navkit.curves.arclength import checked_controls
from navkit.curves.curve import Curve, CurveOptions, checked_index, replaced
from navkit.errors import InputError

Knots = Literal["uniform", "centripetal", "chordal"]

_MAX_GAP = 1e-6  # metres between segments that count as joined


class Bezier(Curve):
    """A chain of cubic Bezier segments. `Curve` describes `anchors` and the options.

    Args:
        handles_out: From each anchor to the control point after it, shape (n, 3), in metres. Without handles the
            curve is a polyline.
        handles_in: From each anchor to the control point before it. By default the opposite of `handles_out`, which
            makes the curve smooth.

    Examples:
        >>> arch = nk.curves.Bezier([(0, 0, 0), (8, 0, 0)], handles_out=[(0, 0, 4), (0, 0, -4)])
        >>> arch.at_fraction(0.5).position.round(3).tolist()
        [4.0, 0.0, 3.0]
    """

    def __init__(
        self,
        anchors: ArrayLike,
        handles_out: ArrayLike | None = None,
        handles_in: ArrayLike | None = None,
        **options: Unpack[CurveOptions],
    ) -> None:
        super().__init__(anchors, **options)
        if handles_out is None and handles_in is not None:
            raise InputError("handles_in needs handles_out too")
        leaving = np.zeros_like(self.anchors) if handles_out is None else handles_out
        self.handles_out = self._checked(leaving, "handles_out")
        self.handles_in = self._checked(-self.handles_out if handles_in is None else handles_in, "handles_in")
        self._bake()

    @classmethod
    def from_controls(cls, controls: ArrayLike, **options: Unpack[CurveOptions]) -> Self:
        """Makes the curve with these control points, shape (n, 4, 3). It has n + 1 anchors, or n if it is closed.

        Each segment must start within a micrometre of the end of the one before.
        """
        points = checked_controls(controls)
        closed = validate.flag(options.get("closed", False), "closed")
        anchors = points[:, 0] if closed else np.vstack([points[:, 0], points[-1, 3]])
        gaps = norm(np.roll(anchors, -1, axis=0)[: len(points)] - points[:, 3])
        if gaps.max() > _MAX_GAP:
            raise InputError(f"controls must join up, but there is {gaps.max():g} m after segment {gaps.argmax()}")
        leaving, arriving = points[:, 1] - points[:, 0], points[:, 2] - points[:, 3]
        if closed:
            return cls(anchors, leaving, np.roll(arriving, 1, axis=0), **options)
        return cls(anchors, np.vstack([leaving, -arriving[-1]]), np.vstack([-leaving[0], arriving]), **options)

    def with_handles(self, index: int, handle_out: ArrayLike, handle_in: ArrayLike | None = None) -> Self:
        """Returns a copy with other handles at one anchor, baked as by `with_anchor`.

        `handle_in` defaults to the opposite.
        """
        index = checked_index(index, len(self.anchors))
        new = copy.copy(self)
        new.handles_out = replaced(self.handles_out, index, validate.point(handle_out, "handle_out"))
        arriving = -new.handles_out[index] if handle_in is None else validate.point(handle_in, "handle_in")
        new.handles_in = replaced(self.handles_in, index, arriving)
        new._bake(self)
        return new

    def _checked(self, handles: ArrayLike, name: str) -> Floats:
        result = validate.rows(handles, name)
        if len(result) != len(self.anchors):
            raise InputError(f"{name} must have a row for each of {len(self.anchors)} anchors, not {len(result)}")
        return validate.frozen(result.copy())

    def _handles(self, chords: Floats) -> tuple[Floats, Floats]:
        return self.handles_out[: len(chords)], np.roll(self.handles_in, -1, axis=0)[: len(chords)]


class CatmullRom(Curve):
    """A smooth curve through all of its anchors. `Curve` describes `anchors` and the options.

    An open end points along its chord. An anchor given twice in a row is such an end on both sides, and so a corner.

    Args:
        knots: How the parameter advances between anchors: by 1 ("uniform"), by the square root of their distance
            ("centripetal", which makes no cusp or loop within a segment), or by their distance ("chordal").

    Examples:
        >>> curve = nk.curves.CatmullRom([(0, 0, 0), (10, 0, 0), (10, 10, 0)])
        >>> curve.anchor_distances.round(2).tolist()
        [0.0, 10.21, 20.43]
    """

    def __init__(self, anchors: ArrayLike, knots: Knots = "centripetal", **options: Unpack[CurveOptions]) -> None:
        super().__init__(anchors, **options)
        self.knots: Knots = validate.choice(knots, "knots", get_args(Knots))
        self._bake()

    def _handles(self, chords: Floats) -> tuple[Floats, Floats]:
        lengths = norm(chords)[:, None]
        spans = {"uniform": np.sign, "centripetal": np.sqrt, "chordal": np.abs}[self.knots](lengths)
        slopes = ratio(chords, spans)

        def handle(shift: int, end: int) -> Floats:
            """Finds the handles from the parabola through a segment's anchors and the neighbour on one side."""
            other_spans, other_slopes = np.roll(spans, shift, axis=0), np.roll(slopes, shift, axis=0)
            if not self.closed:
                other_spans[end] = 0
            slope = ratio(other_spans * slopes + spans * other_slopes, spans + other_spans)
            return np.where(other_spans > 0, slope * spans, chords) / 3

        return handle(1, 0), -handle(-1, -1)
