"""Rows of vectors.

Nothing here goes through BLAS, whose rounding may depend on the size of a batch: a segment has to bake to the same bits
alone as among others.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats

Indices = NDArray[np.intp]


def dot(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1] + a[..., 2] * b[..., 2]


def norm(a: Floats) -> Floats:
    return np.sqrt(dot(a, a))


def ratio(above: Floats, below: Floats) -> Floats:
    """Divides, and gives 0 where `below` is 0."""
    return above / np.where(below == 0, np.inf, below)


def unit(a: Floats, fallback: Floats | float = 0.0, *, floor: float = 0.0) -> Floats:
    """Scales `a` to length 1, or gives `fallback` where it is no longer than `floor`."""
    length = norm(a)[..., None]
    return np.where(length > floor, ratio(a, length), fallback)


def reject(a: Floats, direction: Floats) -> Floats:
    """Returns the part of `a` at right angles to a unit `direction`."""
    return a - dot(a, direction)[..., None] * direction


def reflect(a: Floats, normal: Floats) -> Floats:
    """Returns the image of `a` in the plane with a unit `normal`."""
    return a - 2 * dot(a, normal)[..., None] * normal


def turn(a: Floats, axis: Floats, radians: Floats) -> Floats:
    """Turns `a` right-handedly about a unit `axis` at right angles to it."""
    return np.cos(radians)[..., None] * a + np.sin(radians)[..., None] * np.cross(axis, a)


def angle_about(axis: Floats, a: Floats, b: Floats) -> Floats:
    """Returns the radians that `turn` needs to take `a` to `b`."""
    return np.arctan2(dot(np.cross(a, b), axis), dot(a, b))
