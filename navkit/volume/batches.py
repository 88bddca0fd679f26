"""Runs a kernel over arrays of points of any shape."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from navkit._utils import validate
from navkit._utils.validate import Floats
from navkit.errors import InputError

_QUICK_SECONDS = 0.005
_MAX_GROWTH = 16


def point_arrays(**named: ArrayLike) -> Sequence[Floats]:
    """Finite arrays of shape (..., 3), broadcast against each other."""
    arrays = [_points(value, name) for name, value in named.items()]
    try:
        return np.broadcast_arrays(*arrays)
    except ValueError:
        shapes = " and ".join(str(array.shape) for array in arrays)
        raise InputError(f"{' and '.join(named)} must have shapes that broadcast, not {shapes}") from None


def _points(value: ArrayLike, name: str) -> Floats:
    array = validate.array(value, name)
    if array.shape == (0,):
        array = array.reshape(0, 3)
    if array.shape[-1:] != (3,):
        raise InputError(f"{name} must have shape (3,) or (..., 3), not {array.shape}")
    return validate.rows(array.reshape(-1, 3), name).reshape(array.shape)


def in_batches(
    kernel: Callable[..., None], arrays: Sequence[Floats], dtype: DTypeLike, batch: int, each: tuple[int, ...] = ()
) -> NDArray[Any]:
    """Calls `kernel(*rows, results)` on a few rows at a time, so that Ctrl-C is heard in between.

    The first call gets `batch` rows, and later ones more for as long as the calls are quick.
    """
    rows = [np.ascontiguousarray(array).reshape(-1, 3) for array in arrays]
    results = np.empty((len(rows[0]), *each), dtype=dtype)
    first, size = 0, batch
    while first < len(results):
        began = perf_counter()
        kernel(*(array[first : first + size] for array in (*rows, results)))
        first += size
        size = min(2 * size, _MAX_GROWTH * batch) if perf_counter() - began < _QUICK_SECONDS else batch
    return results.reshape(arrays[0].shape[:-1] + each)
