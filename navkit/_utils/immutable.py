"""Keeps a source as it was checked."""

from __future__ import annotations

from typing import Any

import numpy as np


class Fixed:
    """Each attribute is set once. One that was replaced would reach the kernels unchecked."""

    __slots__ = ()

    def __setattr__(self, name: str, value: object) -> None:
        if hasattr(self, name):
            raise AttributeError(f"{type(self).__name__}.{name} cannot be changed: make a new {type(self).__name__}")
        super().__setattr__(name, value)

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        """Restores the attributes read-only. Pickling and copying make arrays writable."""
        for name, value in state[1].items():
            for array in value if isinstance(value, tuple) else (value,):
                if isinstance(array, np.ndarray):
                    array.setflags(write=False)
            setattr(self, name, value)
