"""Finds the rasters that are tiles of one grid, so that what is guessed of one is guessed of them together.

If a window or a tile has zeros on its edge, the whole raster and all adjoining tiles are read through once, to tell sea
from fill. Alone, a tile of zeros is level ground.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cache, partial
from typing import TypeVar

import numpy as np

from navkit._utils.validate import Ints
from navkit.geometry.no_data import Summary
from navkit.readers.rasters.bands import Raster, cell_boxes, summary_of

_Key = TypeVar("_Key")


def mosaics_among(rasters: Mapping[_Key, tuple[Hashable, Raster]]) -> dict[_Key, Callable[[], Summary]]:
    """Takes rasters with their systems. Each that touches others with the same cells gets the summary of them all."""
    grids = defaultdict(list)
    for key, (system, raster) in rasters.items():
        a, b, _, d, e, _ = raster.transform
        grids[system, *np.array([a, b, d, e], np.float32).tolist()].append(key)
    summaries: dict[_Key, Callable[[], Summary]] = {}
    for keys in grids.values():
        for group in _touching(cell_boxes([rasters[key][1] for key in keys])):
            tiles = {keys[index]: rasters[keys[index]][1] for index in group}
            if len(tiles) > 1:
                summaries |= dict.fromkeys(tiles, cache(partial(summary_of, list(tiles.values()))))
    return summaries


def _touching(boxes: Ints) -> Iterator[Ints]:
    labels = np.arange(len(boxes))
    for index, (low, high) in enumerate(boxes):
        is_met = ((boxes[:, 0] <= high) & (low <= boxes[:, 1])).all(axis=1)
        labels[np.isin(labels, labels[is_met])] = labels[index]
    return (np.flatnonzero(labels == label) for label in np.unique(labels))
