"""Times as users give them: dates in UTC, or seconds."""

from __future__ import annotations

import datetime
import numbers
import reprlib
from collections.abc import Sequence
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navkit._utils import validate
from navkit.errors import InputError

Time: TypeAlias = float | str | datetime.date | np.datetime64
Times: TypeAlias = Time | Sequence[Time] | ArrayLike
Instant: TypeAlias = float | np.datetime64  # a time that was checked
_DATE = "datetime64[ms]"
_SECOND = np.timedelta64(1, "s")


def checked_times(times: Times, name: str) -> NDArray[Any]:
    """Returns seconds as float64 and dates as datetime64, in the shape given. A date without a zone is in UTC."""
    values = np.asarray(times if isinstance(times, np.ndarray) else np.array(times, dtype=object))
    if values.dtype.kind in "fiu" or (values.dtype == object and all(map(_is_seconds, values.flat))):
        return validate.finite(values.tolist() if values.dtype == object else values, name)
    if values.dtype.kind != "M":
        values = np.array([_date(value, name) for value in values.flat], _DATE).reshape(values.shape)
    if np.isnat(values).any():
        raise InputError(f"{name} must be dates, with no NaT")
    return values.astype(_DATE)


def checked_time(time: Time, name: str) -> Instant:
    values = checked_times(time, name)
    if values.ndim:
        raise InputError(f"{name} must be one date or one number of seconds, not {reprlib.repr(time)}")
    return cast(np.datetime64, values[()]) if values.dtype.kind == "M" else float(values)


def after(time: Instant, seconds: float) -> Instant:
    if isinstance(time, np.datetime64):
        return time + np.timedelta64(round(seconds * 1000), "ms")
    return time + seconds


def seconds_between(first: Instant, times: Any) -> Any:
    return (times - first) / _SECOND if isinstance(first, np.datetime64) else times - first


def time_text(time: Instant) -> str:
    return f"{np.datetime_as_string(time, 's')}Z" if isinstance(time, np.datetime64) else f"{time:.10g} s"


def as_json(time: Instant) -> str | float:
    return f"{time}Z" if isinstance(time, np.datetime64) else time


def _is_seconds(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool | np.timedelta64)


def _date(value: object, name: str) -> np.datetime64:
    try:
        date = datetime.datetime.fromisoformat(value) if isinstance(value, str) else value
    except ValueError:
        date = None
    if isinstance(date, datetime.datetime) and date.tzinfo:
        date = date.astimezone(datetime.UTC).replace(tzinfo=None)
    if not isinstance(date, datetime.date | np.datetime64):
        raise InputError(f"{name} takes dates, such as '2026-03-01T06:00', or else seconds, not {reprlib.repr(value)}")
    return cast(np.datetime64, np.array(date, _DATE)[()])
