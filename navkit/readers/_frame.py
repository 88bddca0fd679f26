"""Up axes and units of length."""

from __future__ import annotations

import reprlib

import numpy as np

from navkit import _checks
from navkit._checks import Floats
from navkit.errors import InputError
from navkit.geometry import Voxels

# For each up axis: which of the file's axes become x, y and z, and with what sign. All are rotations, as in COLLADA.
_TURNS = {"x": ([1, 2, 0], [-1, -1, 1]), "y": ([0, 2, 1], [1, -1, 1]), "z": ([0, 1, 2], [1, 1, 1])}
_UNITS = {
    "m": (1.0, "metre metres meter meters"),
    "cm": (0.01, "centimetre centimetres centimeter centimeters"),
    "mm": (0.001, "millimetre millimetres millimeter millimeters"),
    "km": (1000.0, "kilometre kilometres kilometer kilometers"),
    "in": (0.0254, "inch inches"),
    "ft": (0.3048, "foot feet"),
}


def up_axis(up: object) -> str:
    if not isinstance(up, str) or up.lower() not in _TURNS:
        raise InputError(f"up must be 'x', 'y' or 'z', not {reprlib.repr(up)}")
    return up.lower()


def metres_per_unit(units: object) -> float:
    if not isinstance(units, str):
        return _checks.positive(units, "units")
    for symbol, (metres, long_forms) in _UNITS.items():
        if units.strip().lower() in (symbol, *long_forms.split()):
            return metres
    try:
        stated = float(units)  # a command line gives numbers as text
    except ValueError:
        names = ", ".join(map(repr, _UNITS))
        raise InputError(f"units must be one of {names} or metres per unit, not {reprlib.repr(units)}") from None
    return _checks.positive(stated, "units")


def upright(points: Floats, up: str, unit: float | Floats) -> Floats:
    """`points`, shape (n, 3), in metres with Z up. `unit` may be one for each upright axis."""
    axes, signs = _TURNS[up]
    return np.ascontiguousarray(points[:, axes] * (np.array(signs) * unit) + 0.0)  # turns -0.0 into 0.0


def upright_voxels(voxels: Voxels, up: str, unit: float) -> Voxels:
    """The same for a voxel map."""
    if up == "z" and unit == 1:
        return voxels
    axes, signs = _TURNS[up]
    shape = np.array(voxels.shape)[axes]
    corners = voxels.boxes.reshape(-1, 2, 3)[:, :, axes]
    boxes = np.where(np.array(signs) < 0, shape - corners[:, ::-1], corners).reshape(-1, 6)
    return Voxels.from_boxes(boxes, shape, upright(voxels.bounds, up, unit).min(axis=0), voxels.size * unit)
