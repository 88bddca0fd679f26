"""Cells of a grid of heights that stand for no data, although nothing declares them so.

These values are no height, in arrays and files alike. All but the first give a warning.

- -32768 in 16-bit integers, which is SRTM's void.
- -9999, -32768 and their kin, and values such as -999 or 65535 that lie more than 100 beyond all others. In a scaled
  band, -9999 too must lie so far out, and by over 5% of the others' range.
- Zeros between the grid's edge and the data, as reprojection leaves, if one patch of them mostly borders ground that is
  20 or more from zero. The data must nearly reach all four sides, or be uneven and all over 200. Below 200, zeros that
  run between the data, as streets and fjords do, are heights. So is any other zero.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from navkit._utils.messages import warn
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry.gridding import Bools

_SURE_SENTINELS = np.array([-9999, -9999.9, -9999.99, -32767, -32768, -99999, -999999], dtype=np.float32)
_LIKELY_SENTINELS = np.array([-999, -999.9, -999.99, -8888, -88888, 9999, 32767, 65535, 99999, 1e6], dtype=np.float32)
_PLAIN = -998, 9998  # between these there is none
_SENTINEL_GAP = 100  # how far beyond all other values a likely one must lie
_HIGH_GROUND = 20  # a shore comes nearer to 0 than this
_UPLAND = 200  # natural ground that is all higher than this has no zeros beside it
_FEW_LEVELS = 10
_LEAST_DATA = 0.4  # of a reprojected grid: a square that is turned by 45 degrees fills half
_BETWEEN_SHARE = 0.25  # of a collar's cells, which have data on both sides where its edge is ragged
_WIDEST_COLLAR = 0.2  # of its side
_CELLS_AT_ONCE = 2**17  # which stay in the cache


def span_of(values: NDArray[Any]) -> tuple[float, float]:
    """Returns the least and the greatest of a grid's values, or NaN if it has none."""
    rows = values if abs(values.strides[0]) >= abs(values.strides[1]) else values.T
    step = _CELLS_AT_ONCE // rows.shape[1] + 1
    blocks = (rows[first : first + step] for first in range(0, len(rows), step))
    lows, highs = np.array([(np.fmin.reduce(block, None), np.fmax.reduce(block, None)) for block in blocks]).T
    return float(np.fmin.reduce(lows)), float(np.fmax.reduce(highs))


def without_no_data(
    values: Floats,
    stored_as: DTypeLike,
    scale: float = 1.0,
    offset: float = 0.0,
    span: tuple[float, float] | None = None,
    is_in_fill: Callable[[], bool] | None = None,
    is_window: bool = False,
) -> Floats:
    """Turns stored values, in place, into the heights that they stand for, with NaN for markers and for zero fill.

    `span` is a range that holds them. A tile may not show that its zeros are fill, and a window never does:
    `is_in_fill` tells whether the grid that they are cut from has any.
    """
    markers = _unpack(values, stored_as, scale, offset, span)
    if len(markers):
        shown = ", ".join(f"{value:g}" for value in np.unique(markers)[:4])
        warn(f"{len(markers):,} cells of this grid hold {shown}, which is taken for no data: they are blocked")
    if not _has_zero_edge(values):
        return values
    if is_in_fill and is_in_fill():
        patches, is_outer = _patches(values == 0)
        is_fill = is_outer[patches]
    elif is_window:
        return values
    else:
        is_fill = _zero_fill(values)
    if is_fill.any():
        warn(
            f"{is_fill.sum():,} cells of 0 between this grid's edge and its high ground are taken for no data: they "
            "are blocked. If they are ground or sea, give them a height of 0.01"
        )
        values[is_fill] = np.nan
    return values


class Summary(NamedTuple):
    """What a part of a grid needs to know of the rest."""

    span: tuple[float, float]
    has_fill: bool

    @classmethod
    def of(cls, heights: Floats) -> Summary:
        return cls(span_of(heights), bool(_zero_fill(heights).any()))


def plain_heights(values: Floats, stored_as: DTypeLike, scale: float, offset: float) -> Floats:
    """Turns stored values, in place, into heights with NaN for markers, and warns of nothing."""
    _unpack(values, stored_as, scale, offset, None)
    return values


def _unpack(
    values: Floats, stored_as: DTypeLike, scale: float, offset: float, span: tuple[float, float] | None
) -> Floats:
    """Applies the scale and the offset in place, and returns the markers that it has set to NaN."""
    is_packed, markers = (scale, offset) != (1, 0), np.empty(0)
    low, high = span or span_of(values)
    if low <= _PLAIN[0] or high >= _PLAIN[1]:
        if np.issubdtype(stored_as, np.int16) and not is_packed:  # SRTM's void, which needs no warning
            values[values == -32768] = np.nan
        markers = values[is_marker := _is_sentinel(values, is_packed)]
        values[is_marker] = np.nan
    if is_packed:
        values *= scale
        values += offset
        if np.isinf(span_of(values)).any():
            raise InputError(f"its scale of {scale:g} and offset of {offset:g} give no heights")
    return markers


def _is_sentinel(values: Floats, is_packed: bool) -> Bools:
    is_marker: Bools = np.abs(values) >= 1e9
    rounded = np.where(is_marker, 0, values).astype(np.float32)  # -9999.9 is another number in each type
    if not is_packed:
        is_marker |= np.isin(rounded, _SURE_SENTINELS)
    is_suspect = np.isin(rounded, np.concatenate([_SURE_SENTINELS, _LIKELY_SENTINELS]))
    if is_suspect.any():
        is_plain = ~(is_marker | is_suspect | np.isnan(values))
        low, high = values.min(where=is_plain, initial=np.inf), values.max(where=is_plain, initial=-np.inf)
        # Packing stretches the heights over a whole type, so that a true summit is 32767.
        gap = max(_SENTINEL_GAP, (high - low) / 20 if is_packed else 0)
        is_marker |= is_suspect & ((values < low - gap) | (values > high + gap))
    return is_marker


def _has_zero_edge(heights: Floats) -> bool:
    return bool((heights[[0, -1]] == 0).any() or (heights[:, [0, -1]] == 0).any())


def _patches(is_zero: Bools) -> tuple[NDArray[Any], Bools]:
    """Numbers the patches of zeros from 1, and tells for each number whether its patch reaches the edge."""
    from scipy import ndimage

    patches, count = ndimage.label(is_zero)
    is_outer = np.isin(np.arange(count + 1), [*patches[[0, -1]].ravel(), *patches[:, [0, -1]].ravel()])
    is_outer[0] = False
    return patches, is_outer


def _zero_fill(heights: Floats) -> Bools:
    """Tells which cells are zero fill.

    Reprojection leaves zeros between the data and the grid's edge. Unlike a sea, they mostly end in a cliff.
    """
    is_zero = heights == 0
    is_data = ~(is_zero | np.isnan(heights))
    is_framed = is_data.mean() >= _LEAST_DATA and all(_nears_both_ends(is_data.any(axis=axis)) for axis in range(2))
    is_upland = _is_upland(heights[is_data])
    if not (_has_zero_edge(heights) and (is_framed or is_upland)):  # or else they are walls and blocks on level ground
        return np.zeros(heights.shape, bool)
    from scipy import ndimage

    patches, is_outer = _patches(is_zero)

    def cells_in(is_chosen: Bools) -> NDArray[np.intp]:
        return np.bincount(patches[is_chosen & is_zero], minlength=len(is_outer))

    border = cells_in(ndimage.binary_dilation(is_data))
    is_outer &= border > 0
    if not is_upland:  # streets and fjords run between the data
        is_outer &= cells_in(_is_between(is_data) | _is_between(is_data.T).T) <= _BETWEEN_SHARE * cells_in(is_zero)
    shore = cells_in(ndimage.binary_dilation(is_data & (np.abs(heights) < _HIGH_GROUND)))
    is_fill: Bools = is_outer[patches] & (2 * shore < border)[is_outer].any()  # one corner shows what the others are
    return is_fill


def _is_upland(heights: Floats) -> bool:
    return float(np.abs(heights).min(initial=np.inf)) >= _UPLAND and len(np.unique(heights[:1000])) > _FEW_LEVELS


def _is_between(is_data: Bools) -> Bools:
    """Tells which cells have data on both sides along the first axis."""
    return np.logical_or.accumulate(is_data) & np.logical_or.accumulate(is_data[::-1])[::-1]


def _nears_both_ends(has_data: Bools) -> bool:
    return bool(max(has_data.argmax(), has_data[::-1].argmax()) <= _WIDEST_COLLAR * len(has_data))
