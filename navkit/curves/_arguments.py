"""Checks of the arguments that only curves take."""

from __future__ import annotations

import numpy as np

from navkit._utils import validate
from navkit._utils.validate import Floats
from navkit.errors import InputError


def controls(value: object) -> Floats:
    result = validate.finite(value, "controls")
    if result.shape[1:] != (4, 3) or not len(result):
        raise InputError(f"controls must have shape (n, 4, 3) with n at least 1, not {result.shape}")
    return result


def per_anchor(value: object, name: str, count: int, *, positive: bool) -> Floats:
    """One number for each of `count` anchors, from that many or from one for all."""
    result = validate.finite(value, name)
    if result.shape not in ((), (count,)):
        raise InputError(f"{name} must be one number, or one for each of {count} anchors, not of shape {result.shape}")
    if positive:
        validate.positive(result.min(), name)
    return validate.frozen(np.full(count, result))


def index(value: object, count: int) -> int:
    """The index of one of `count` anchors. Negative ones count from the end."""
    result = validate.number(value, "index")
    if not result.is_integer() or not -count <= result < count:
        raise InputError(f"index must be a whole number from {-count} to {count - 1}, not {value}")
    return int(result)
