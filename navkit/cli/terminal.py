"""What goes to standard error while a command runs."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import navkit as nk


@contextmanager
def plain_warnings() -> Iterator[list[str]]:
    """Lists navkit's warnings, and shows each once as a line: the place in its source means nothing here."""
    usual = warnings.showwarning
    shown: list[str] = []

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if not issubclass(category, nk.NavkitWarning):
            usual(message, category, *place, **more)
        elif (text := str(message)) not in shown:
            shown.append(text)
            print(f"navkit: warning: {text}", file=sys.stderr)

    with warnings.catch_warnings():
        warnings.simplefilter("always", nk.NavkitWarning)
        warnings.showwarning = show
        yield shown


@contextmanager
def working_on(step: str) -> Iterator[None]:
    """Names a step on a terminal. The cursor stays before it, so that a warning or a progress bar takes its place."""
    _overwrite(f"{step}...")
    try:
        yield
    finally:
        _overwrite(" " * len(f"{step}..."))


def _overwrite(text: str) -> None:
    if sys.stderr.isatty():
        print(text, end="\r", file=sys.stderr, flush=True)
