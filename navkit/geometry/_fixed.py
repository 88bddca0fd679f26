"""Keeps a source as it was checked."""

from __future__ import annotations


class Fixed:
    """Each attribute is set once. One that was replaced would reach the kernels unchecked."""

    __slots__ = ()

    def __setattr__(self, name: str, value: object) -> None:
        if hasattr(self, name):
            raise AttributeError(f"{type(self).__name__}.{name} cannot be changed: make a new {type(self).__name__}")
        super().__setattr__(name, value)
