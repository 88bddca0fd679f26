"""Flat drawings as SVG. Lines stretch with the page, while text and marks keep their size on a phone and on paper."""

from __future__ import annotations

import base64
import math
import struct
import zlib
from collections.abc import Iterable
from html import escape

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navkit._utils.simplify import thin
from navkit._utils.validate import Floats

_UNITS = 10_000  # across a drawing
_WIDTHS = {"": 290, "roomy": 620, "wide": 900}  # pixels across, by the class that the style sheet shows from there on
_LETTER, _LINE = 6.6, 13  # pixels


class Drawing:
    """Shows a box, given as its low and its high corner in any two units, with the second axis upward."""

    def __init__(self, box: ArrayLike, aspect: float, widest: float = math.inf) -> None:
        self.box, self.aspect, self._widest = np.asarray(box, float), aspect, widest
        self._shapes: list[str] = []
        self._marks: list[str] = []
        self._taken: dict[str, list[tuple[float, float, float]]] = {name: [] for name in _WIDTHS}

    def shares(self, points: ArrayLike) -> Floats:
        """Converts points to shares of the width from the left, and of the height from the top."""
        shares = (np.asarray(points, float)[..., :2] - self.box[0]) / np.ptp(self.box, axis=0)
        return np.asarray(shares * (1, -1) + (0, 1))

    def path(self, lines: Iterable[ArrayLike], style: str, colour: str = "", *, is_closed: bool = False) -> None:
        """Draws lines, which break at a NaN. `style` is a class of the style sheet."""
        parts = []
        for line in lines:
            points = np.clip(self.shares(line), -50, 50) * _UNITS
            for run in runs_of(np.isfinite(points.sum(axis=1))):
                kept = points[run]
                if len(kept) > 8:
                    kept = kept[thin(np.column_stack([kept, 0 * kept[:, 0]]), {0, len(kept) - 1}, tolerance=2)[0]]
                parts.append("M" + " ".join(f"{x:.0f},{y:.0f}" for x, y in kept.tolist()) + "Z" * is_closed)
        if parts:
            self._shapes.append(f'<path class="{style}"{_coloured(colour)} d="{"".join(parts)}"/>')

    def band(self, x: Floats, low: ArrayLike, high: ArrayLike, style: str, colour: str = "") -> None:
        """Fills between two curves, where both are known."""
        lower, upper = (np.column_stack(np.broadcast_arrays(x, y)) for y in (low, high))
        runs = runs_of(np.isfinite(lower + upper).all(axis=1))
        self.path((np.vstack([lower[run], upper[run][::-1]]) for run in runs), style, colour, is_closed=True)

    def dots(self, points: ArrayLike, style: str, colour: str = "") -> None:
        spots = np.unique((self.shares(np.reshape(points, (-1, 3))) * _UNITS / 10).round() * 10, axis=0)
        if len(spots):
            moves = "".join(f"M{x:.0f},{y:.0f}h.1" for x, y in spots.tolist())
            self._shapes.append(f'<path class="dots {style}"{_coloured(colour)} d="{moves}"/>')

    def image(self, pixels: NDArray[np.uint8]) -> None:
        """Fills the box with rows of red, green and blue, the top row first."""
        data = base64.b64encode(_png(pixels)).decode()
        size = f'width="{_UNITS}" height="{_UNITS}" preserveAspectRatio="none"'
        self._shapes.append(f'<image {size} href="data:image/png;base64,{data}"/>')

    def symbol(self, point: ArrayLike, markup: str, colour: str = "") -> None:
        """Places markup, which is in pixels from the point, if that is in the box."""
        x, y = self.shares(point).tolist()
        if min(x, y) >= -1e-6 and max(x, y) <= 1 + 1e-6:
            self._marks.append(f'<svg x="{x:.3%}" y="{y:.3%}"{_coloured(colour)}>{markup}</svg>')

    def label(self, point: ArrayLike, text: str, style: str, colour: str = "", lift: float = 7) -> None:
        """Writes text over a point, at those widths of the page where it covers no earlier label."""
        x, y = self.shares(point).tolist()
        half, shown = _LETTER * len(text) / 2 + 2, None
        side = "start" if x < 0.1 and len(text) > 4 else "end" if x > 0.9 and len(text) > 4 else "middle"
        lift = lift if y > 0.05 else -lift - 9
        places = {}
        for name, most in reversed(_WIDTHS.items()):
            width = min(most, self._widest)
            left, top = x * width + half * {"start": 1, "end": -1}.get(side, 0), y * width / self.aspect - lift
            if any(abs(left - a) < half + other and abs(top - b) < _LINE for a, b, other in self._taken[name]):
                break
            shown, places[name] = name, (left, top, half)
        for name, place in places.items():
            self._taken[name].append(place)
        if shown is not None:
            words = f'<text class="label {style} {shown}" y="{-lift:g}" text-anchor="{side}">{escape(text)}</text>'
            self.symbol(point, words, colour)

    def tick(self, axis: int, at: float, text: str, style: str = "") -> None:
        """Writes beside the bottom edge or the left one."""
        if axis == 0:
            self.symbol((at, self.box[0, 1]), f'<text class="tick {style}" y="15" text-anchor="middle">{text}</text>')
        else:
            place = 'transform="rotate(-90)" y="-6" text-anchor="middle"' if "turned" in style else _LEFT
            self.symbol((self.box[0, 0], at), f'<text class="tick {style}" {place}>{text}</text>')

    def markup(self, name: str) -> str:
        frame = f'<svg viewBox="0 0 {_UNITS} {_UNITS}" preserveAspectRatio="none" class="shapes">'
        return (
            f'<svg class="drawing" role="img" aria-label="{escape(name)}" style="aspect-ratio:{self.aspect:.4f}">'
            f"{frame}{''.join(self._shapes)}</svg>{''.join(self._marks)}</svg>"
        )


_LEFT = 'x="-5" y="4" text-anchor="end"'


def runs_of(is_in: NDArray[np.bool_]) -> list[slice]:
    edges = np.flatnonzero(np.diff(is_in, prepend=False, append=False))
    return [slice(first, end) for first, end in edges.reshape(-1, 2).tolist()]


def round_step(span: float) -> float:
    """Returns the least of 1, 2 and 5 times a power of ten that is no less than `span`."""
    unit = 10.0 ** math.floor(math.log10(span))
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= span)


def ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    """Returns round values in a range, each with its text."""
    step = round_step((high - low) / most)
    digits = max(-math.floor(math.log10(step)), 0)
    values = (step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1))
    return [(value, f"{value:.{digits}f}") for value in values]


def _coloured(colour: str) -> str:
    return colour and f' style="color:{colour}"'


def _png(pixels: NDArray[np.uint8]) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    height, width, _ = pixels.shape
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))  # each begins with its filter, which is none
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows.tobytes())) + chunk(b"IEND", b"")
