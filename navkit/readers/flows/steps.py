"""A model's time steps, over all its files, and those that a `time` asks for."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from navkit._utils import dates, extras, validate
from navkit._utils.messages import Argument
from navkit.errors import InputError
from navkit.readers.flows.datasets import attribute, kind_of, stated

When: TypeAlias = dates.Time | Sequence[dates.Time | None]
_GAP = 4  # times the steps beside it: a longer one between two files is a file left out


class Step(NamedTuple):
    part: int  # the number of its dataset
    number: int  # within that


Blend: TypeAlias = list[tuple[Step, float]]


def time_dimension(dataset: Any, variable: Any) -> str | None:
    return next((name for name in variable.dims if kind_of(dataset, name) == "time"), None)


def merged(datasets: list[Any]) -> list[Any]:
    """Joins the files that have the same times. One without times, such as a grid file, joins all the others."""
    if len(datasets) == 1:
        return datasets
    groups: dict[bytes, list[Any]] = {}
    for dataset in datasets:
        dimension = time_dimension(dataset, dataset)
        groups.setdefault(b"" if dimension is None else _dates(dataset, dimension).tobytes(), []).append(dataset)
    timeless = groups.pop(b"", [])
    merge = extras.geo("xarray", "reading a flow").merge
    try:
        return [merge(group + timeless, compat="no_conflicts", join="exact") for group in groups.values() or [[]]]
    except ValueError as error:
        raise InputError(f"files with the same times must agree in what they share ({error})") from error


def chosen(parts: list[Any], variables: list[Any], time: When) -> tuple[list[Blend], NDArray[Any] | None]:
    """Returns the steps and weights that make each of the flow's own, and their dates if it has several."""
    dimensions = [time_dimension(*pair) for pair in zip(parts, variables, strict=True)]
    if len(parts) == 1 and isinstance(time, numbers.Real):  # which needs no dates
        count = 1 if dimensions[0] is None else parts[0].sizes[dimensions[0]]
        return [[(Step(0, _number(time, count)), 1.0)]], None
    by_date: dict[Any, Step] = {}
    each_dates = [_dates(*pair) for pair in zip(parts, dimensions, strict=True)]
    for k in sorted(range(len(parts)), key=lambda k: each_dates[k].min()):  # so that the later forecast holds
        by_date |= {date: Step(k, number) for number, date in enumerate(each_dates[k])}
    known = np.array(sorted(by_date))
    steps = [by_date[date] for date in known]
    span: Any = (None, None) if isinstance(time, str) and time == "all" else time
    if not (isinstance(span, list | tuple) or np.ndim(span)):
        return [_blend(known, steps, _date(known, span))], None
    if len(span) != 2:
        raise InputError(f"{Argument('time')} must be a step's number, a date, a first and a last, or 'all'")
    first, last = (known[k] if end is None else _date(known, end) for k, end in zip((0, -1), span, strict=True))
    if last < first:
        raise InputError(f"{Argument('time')} ends before it begins")
    times = np.unique([first, *known[(known > first) & (known < last)], last])
    blends = [_blend(known, steps, date) for date in times]
    lengths = np.diff(known)
    for k in np.flatnonzero((known[1:] > first) & (known[:-1] < last)).tolist():
        beside = np.delete(lengths[max(k - 1, 0) : k + 2], min(k, 1))
        if steps[k].part != steps[k + 1].part and len(beside) and lengths[k] > _GAP * beside.max():
            raise InputError(f"no file has the times from {_span_text(known[k : k + 2])}")
    return blends, times if len(times) > 1 else None


def _number(time: Any, count: int) -> int:
    number = validate.count(time, "time", least=0)
    if number >= count:
        raise InputError(f"time is {number}, and it has {count} time steps, counted from 0")
    return number


def _date(known: NDArray[Any], time: Any) -> Any:
    if isinstance(time, numbers.Real):
        return known[_number(time, len(known))]
    date: Any = dates.checked_time(time, "time")
    if not known[0] <= date <= known[-1]:
        raise InputError(f"{Argument('time')} has {dates.time_text(date)}, and it runs from {_span_text(known)}")
    return date


def _span_text(known: NDArray[Any]) -> str:
    return f"{dates.time_text(known[0])} to {dates.time_text(known[-1])}"


def _blend(known: NDArray[Any], steps: list[Step], date: Any) -> Blend:
    k = int(np.searchsorted(known, date))
    if known[k] == date:
        return [(steps[k], 1.0)]
    share = float((date - known[k - 1]) / (known[k] - known[k - 1]))
    return [(steps[k - 1], 1 - share), (steps[k], share)]


def _dates(dataset: Any, dimension: str | None) -> NDArray[Any]:
    """Reads the dates along a dimension, or the one date of a dataset that has no such dimension."""
    xarray = extras.geo("xarray", "reading a flow")
    shape = () if dimension is None else (dimension,)
    for name in sorted(dataset.variables, key=lambda name: name not in (dimension, "valid_time")):
        variable = dataset.variables[name]
        is_dates = variable.dtype.kind == "M" or " since " in attribute(variable, "units")
        if variable.dims != shape or not is_dates or attribute(variable, "standard_name") == "forecast_reference_time":
            continue
        try:
            values = np.atleast_1d(
                xarray.decode_cf(xarray.Dataset({"dates": variable.to_base_variable()})).dates.values
            )
        except (ValueError, OverflowError) as error:
            raise InputError(f"{name} has the units {stated(variable, 'units')!r}, which give no dates") from error
        if values.dtype.kind == "M" and len(values) and not np.isnat(values).any():
            return np.asarray((values + np.timedelta64(500, "ms")).astype("datetime64[s]").astype("datetime64[ms]"))
    raise InputError(
        f"its steps have no dates in the usual calendar: give {Argument('time')} a step's number, in one file"
    )
