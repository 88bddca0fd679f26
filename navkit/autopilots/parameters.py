"""The autopilot's parameters that a flight model depends on, under the names and in the units of each release."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from navkit._utils import validate
from navkit.errors import InputError


class Parameter(NamedTuple):
    """`stock`, `least` and `most` are in metres, seconds and degrees."""

    stock: float
    names: Mapping[str, float]  # each with its unit in those; the newest first
    least: float = 0.01
    most: float = 100.0


Table = Mapping[str, Parameter]  # by the model's own name for each


def values_of(table: Table, given: Mapping[str, float]) -> dict[str, float]:
    return {key: _value(parameter, given) for key, parameter in table.items()}


def _value(parameter: Parameter, given: Mapping[str, float]) -> float:
    found = {name: validate.number(given[name], name) * unit for name, unit in parameter.names.items() if name in given}
    if not found:
        return parameter.stock
    name, value = next(iter(found.items()))
    if not all(math.isclose(value, other) for other in found.values()):
        raise InputError(f"{' and '.join(found)} are one parameter in different releases, and disagree: keep one")
    if not parameter.least <= value <= parameter.most:
        least, most = (limit / parameter.names[name] for limit in (parameter.least, parameter.most))
        raise InputError(f"{name} is {given[name]:g}, and navkit's model holds from {least:g} to {most:g}")
    return value
