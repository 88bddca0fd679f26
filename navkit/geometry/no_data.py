"""Cells of a grid of heights that stand for no data, although nothing declares them so."""

from __future__ import annotations

import numpy as np
from numpy.typing import DTypeLike, NDArray

from navkit._utils.messages import warn
from navkit._utils.validate import Floats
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


def without_no_data(values: Floats, stored_as: DTypeLike, scale: float = 1.0, offset: float = 0.0) -> Floats:
    """Returns the heights that stored values stand for, with NaN for markers and for zero fill."""
    is_packed = (scale, offset) != (1, 0)
    if np.issubdtype(stored_as, np.int16) and not is_packed:  # SRTM's void, which needs no warning
        values = np.where(values == -32768, np.nan, values)
    heights = _without_sentinels(values, is_packed)
    return _without_zero_fill(heights * scale + offset if is_packed else heights)


def _without_sentinels(values: Floats, is_packed: bool) -> Floats:
    if np.fmin.reduce(values, axis=None) > _PLAIN[0] and np.fmax.reduce(values, axis=None) < _PLAIN[1]:
        return values
    is_marker = np.abs(values) >= 1e9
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
    if not is_marker.any():
        return values
    markers = ", ".join(f"{value:g}" for value in np.unique(values[is_marker])[:4])
    warn(f"{is_marker.sum():,} cells of this grid hold {markers}, which is taken for no data: they are blocked")
    return np.where(is_marker, np.nan, values)


def _without_zero_fill(heights: Floats) -> Floats:
    """Turns zero fill into NaN.

    Reprojection leaves zeros between the data and the grid's edge. Unlike a sea, they mostly end in a cliff.
    """
    is_zero = heights == 0
    if not (is_zero[[0, -1]].any() or is_zero[:, [0, -1]].any()):
        return heights
    is_data = ~(is_zero | np.isnan(heights))
    is_framed = is_data.mean() >= _LEAST_DATA and all(_nears_both_ends(is_data.any(axis=axis)) for axis in range(2))
    is_upland = _is_upland(heights[is_data])
    if not (is_framed or is_upland):  # or else they are walls and blocks on level ground
        return heights
    from scipy import ndimage

    patches, count = ndimage.label(is_zero)

    def cells_in(is_chosen: Bools) -> NDArray[np.intp]:
        return np.bincount(patches[is_chosen & is_zero], minlength=count + 1)

    border = cells_in(ndimage.binary_dilation(is_data))
    is_outer = np.isin(np.arange(count + 1), [*patches[[0, -1]].ravel(), *patches[:, [0, -1]].ravel()]) & (border > 0)
    if not is_upland:  # streets and fjords run between the data
        is_outer &= cells_in(_is_between(is_data) | _is_between(is_data.T).T) <= _BETWEEN_SHARE * cells_in(is_zero)
    shore = cells_in(ndimage.binary_dilation(is_data & (np.abs(heights) < _HIGH_GROUND)))
    is_fill = is_outer[patches] & (2 * shore < border)[is_outer].any()  # one corner shows what the others are
    if is_fill.any():
        warn(
            f"{is_fill.sum():,} cells of 0 between this grid's edge and its high ground are taken for no data: they "
            "are blocked. If they are ground or sea, give them a height of 0.01"
        )
    return np.where(is_fill, np.nan, heights)


def _is_upland(heights: Floats) -> bool:
    return float(np.abs(heights).min(initial=np.inf)) >= _UPLAND and len(np.unique(heights[:1000])) > _FEW_LEVELS


def _is_between(is_data: Bools) -> Bools:
    """Tells which cells have data on both sides along the first axis."""
    return np.logical_or.accumulate(is_data) & np.logical_or.accumulate(is_data[::-1])[::-1]


def _nears_both_ends(has_data: Bools) -> bool:
    return bool(max(has_data.argmax(), has_data[::-1].argmax()) <= _WIDEST_COLLAR * len(has_data))
