"""Checks of users' arguments. Each returns the value in the form that the rest of navkit works with."""

from __future__ import annotations

import math
import numbers
import reprlib
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from navkit.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Triple = tuple[float, float, float]
_Choice = TypeVar("_Choice")
_Scalar = TypeVar("_Scalar", bound=np.generic)


def number(value: object, name: str, *, infinite: bool = False) -> float:
    """Checks a real number: never NaN, and infinite only where allowed."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, (float, int, numbers.Real)):
        raise InputError(f"{name} must be a number, not {reprlib.repr(value)}")
    try:
        result = float(value)
    except OverflowError:
        raise InputError(f"{name} is too large for a float") from None
    if math.isnan(result) or (math.isinf(result) and not infinite):
        raise InputError(f"{name} must be a {'' if infinite else 'finite '}number, not {result}")
    return result


def positive(value: object, name: str, *, infinite: bool = False) -> float:
    result = number(value, name, infinite=infinite)
    if result <= 0:
        raise InputError(f"{name} must be above 0, not {result:g}")
    return result


def not_negative(value: object, name: str, *, infinite: bool = False) -> float:
    result = number(value, name, infinite=infinite)
    if result < 0:
        raise InputError(f"{name} must be 0 or more, not {result:g}")
    return result + 0.0  # turns -0.0 into 0.0


def count(value: object, name: str, *, least: int = 1) -> int:
    """Checks a whole number, which may be written as a float such as 1e6."""
    result = number(value, name)
    if result < least or not result.is_integer():
        raise InputError(f"{name} must be a whole number of at least {least}, not {value}")
    return int(result)


def flag(value: object, name: str) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise InputError(f"{name} must be True or False, not {reprlib.repr(value)}")
    return bool(value)


def text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {reprlib.repr(value)}")
    return value


def choice(value: _Choice, name: str, options: Collection[_Choice]) -> _Choice:
    if not (value is None or isinstance(value, str)) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(map(repr, options))}, not {reprlib.repr(value)}")
    return value


def array(value: object, name: str) -> NDArray[Any]:
    """Checks an array of real numbers or booleans, of any shape and in the type that it came in."""
    try:
        result = np.asarray(value)
        if result.dtype == object:
            result = result.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        result = np.asarray("")
    if result.dtype.kind not in "biuf":
        raise InputError(f"{name} must be an array of numbers, not {reprlib.repr(value)}")
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked values: fill them first")
    return result


def finite(value: object, name: str) -> Floats:
    """Makes a float64 copy of finite numbers, of any shape."""
    result = np.array(array(value, name), dtype=np.float64)
    if not np.isfinite(result).all():
        raise InputError(f"{name} must be finite, with no NaN or infinity")
    return result


def rows(value: object, name: str, width: int = 3) -> Floats:
    """Checks finite float64 rows, shape (n, width), in C order. May share memory with `value`."""
    result = array(value, name)
    if result.shape == (0,):
        result = result.reshape(0, width)
    if result.ndim != 2 or result.shape[1] != width:
        raise InputError(f"{name} must have shape (n, {width}), not {result.shape}")
    result = np.require(result, np.float64, ["C", "A"])
    if not np.isfinite(result).all():
        bad = np.flatnonzero(~np.isfinite(result).all(axis=1))
        raise InputError(f"{name} has NaN or infinity in {len(bad)} of {len(result)} rows, first in row {bad[0]}")
    return result


def point(value: object, name: str) -> Triple:
    """Checks three finite numbers. Plain floats take a quick way, since a short query takes only microseconds."""
    items = value.tolist() if type(value) is np.ndarray else value
    if isinstance(items, (tuple, list)) and len(items) == 3:
        x, y, z = items
        if type(x) is type(y) is type(z) is float and math.isfinite(x + y + z):
            return x, y, z
        return number(x, f"{name}'s x"), number(y, f"{name}'s y"), number(z, f"{name}'s z")
    result = array(value, name)
    if result.shape != (3,):
        raise InputError(f"{name} must be three numbers (x, y, z), not {reprlib.repr(value)}")
    return point(result.tolist(), name)


def frozen(values: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """Makes `values` read-only, and returns it. For arrays that navkit owns."""
    values.setflags(write=False)
    return values
