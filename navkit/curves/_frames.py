"""Frames along cubics. A frame is held as its tangent (x) and its left (y).

A carried frame depends on all of the curve before it, yet nothing here loops along the curve. Every point has a level
frame that depends on its tangent alone. Carrying that frame over one short step leaves it at some angle to the next
level frame; and since carrying commutes with rolling, the carried frame's roll anywhere is the sum of those angles. So
the angles are baked segment by segment, and only their sum is redone after an edit.

Double reflection is from Wang, Jüttler, Zheng and Liu, "Computation of rotation minimizing frames", 2008.
"""

from __future__ import annotations

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats
from navkit.curves._cubics import Cubics
from navkit.curves._vectors import Indices, angle_about, dot, ratio, reflect, reject, turn, unit
from navkit.curves.arclength import ArcLength

FrameKind = Literal["rotation_minimizing", "parallel_transport", "frenet", "fixed_up"]

_STEPS = 16  # to a piece of the arc length's table, which is already fine where the curve turns sharply
_PARALLEL = 1e-6  # the sine below which two directions count as one


class Frames:
    """The baked frames of one curve. Those of the segments not `changed` since `earlier` are taken from it."""

    def __init__(
        self,
        cubics: Cubics,
        arc: ArcLength,
        kind: FrameKind,
        up: Floats,
        closed: bool,
        earlier: tuple[Frames, NDArray[np.bool_]] | None = None,
    ) -> None:
        self._cubics, self._kind, self._up = cubics, kind, up
        used = cubics.moving.copy()
        used[0] |= not used.any()
        owners, first, last = (column[used[arc.pieces[0]]] for column in arc.pieces)
        width = (last - first) / _STEPS
        self._segments: Indices = owners.repeat(_STEPS)
        self._t = (first[:, None] + width[:, None] * np.arange(_STEPS)).ravel()
        self._parameters = self._segments + self._t

        self._twists: Floats = np.empty(len(self._t))
        fresh = np.ones(len(self._t), dtype=bool)
        if earlier is not None:
            old, changed = earlier
            changed = changed | ~cubics.moving
            fresh = changed[self._segments]
            self._twists[~fresh] = old._twists[~changed[old._segments]]
        ends = self._t + width.repeat(_STEPS)
        self._twists[fresh] = self._twist(self._segments[fresh], self._t[fresh], ends[fresh])

        twists = self._twists.copy()
        twists[ends == 1] += self._corner_twists(np.flatnonzero(used))
        self._rolls = np.concatenate([[0.0], np.cumsum(twists)])
        mismatch = (self._rolls[-1] + np.pi) % (2 * np.pi) - np.pi
        self._closing_rate = -mismatch / arc.length if closed and arc.length else 0.0  # radians a metre

    def left(self, segments: Indices, t: Floats, distances: Floats, tangents: Floats) -> Floats:
        """Returns the unit y axis, before any roll of the anchors, at m places given in all three ways."""
        if self._kind == "frenet":
            left = unit(np.cross(self._cubics.bend(segments, t), tangents))
        elif self._kind == "fixed_up":
            left = unit(np.cross(self._up, tangents), floor=_PARALLEL)
        else:
            return self._carried_left(segments, t, distances, tangents)
        gaps = ~left.any(axis=1)
        left[gaps] = self._carried_left(segments[gaps], t[gaps], distances[gaps], tangents[gaps])
        return unit(reject(left, tangents))

    def _carried_left(self, segments: Indices, t: Floats, distances: Floats, tangents: Floats) -> Floats:
        step = np.searchsorted(self._parameters, segments + t, side="right") - 1
        step = np.minimum(step, np.searchsorted(self._segments, segments, side="right") - 1)  # t = 1 stays in its own
        roll = self._rolls[step] + self._twist(segments, self._t[step], t) + self._closing_rate * distances
        return turn(self._level_left(tangents), tangents, roll)

    def _level_left(self, tangents: Floats) -> Floats:
        """Returns the y axis that brings z nearest to up.

        Along up itself, the world axis furthest from it, y for choice.
        """
        spare = np.eye(3)[[1, 0, 2]][np.argmin(np.abs(self._up[[1, 0, 2]]))]
        return unit(reject(unit(np.cross(self._up, tangents), spare, floor=_PARALLEL), tangents))

    def _twist(self, segments: Indices, first: Floats, last: Floats) -> Floats:
        """Returns the roll, from level, of a level frame carried from one t to another nearby."""
        before, after = self._cubics.tangent(segments, first), self._cubics.tangent(segments, last)
        left = self._level_left(before)
        carried = _swing(left, before, after)
        if self._kind != "parallel_transport":
            chord = unit(self._cubics.mean_velocity(segments, first, last))
            reflected = reflect(reflect(left, chord), unit(after - reflect(before, chord)))
            # Across a cusp the chord says nothing of the way that the tangent turned.
            smooth = (dot(chord, before) > 0.5) & (dot(chord, after) > 0.5)
            carried = np.where(smooth[:, None], reflected, carried)
        return angle_about(after, self._level_left(after), carried)

    def _corner_twists(self, segments: Indices) -> Floats:
        """Returns the twist from the end of each of `segments` to the start of the next, round to the first."""
        before = self._cubics.tangent(segments, np.ones(len(segments)))
        after = self._cubics.tangent(np.roll(segments, -1), np.zeros(len(segments)))
        return angle_about(after, self._level_left(after), _swing(self._level_left(before), before, after))


def _swing(left: Floats, before: Floats, after: Floats) -> Floats:
    """Turns `left` by the least rotation from one tangent to another.

    A reversal turns about z, and so stays upright.
    """
    halfway = before + after
    squared = dot(halfway, halfway)
    swung = left - 2 * ratio(dot(left, halfway), squared)[:, None] * halfway
    return np.where(squared[:, None] > _PARALLEL**2, swung, -left)
