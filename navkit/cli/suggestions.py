"""What a user may have meant."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable


def same_name(word: str, names: Iterable[str]) -> str | None:
    """Returns the name that differs from `word` at most in case, hyphens and underscores."""
    return next((name for name in names if _plain(name) == _plain(word)), None)


def did_you_mean(word: str, names: Iterable[str], after: str = "") -> str:
    """Returns `after` and a question that suggests a name, or nothing if no name is like the word."""
    by_plain = {_plain(name): name for name in names}
    longer = [name for name in by_plain if len(_plain(word)) > 2 and name.startswith(_plain(word))]
    close = longer or difflib.get_close_matches(_plain(word), by_plain, n=1)
    return f"{after}did you mean {by_plain[close[0]]}?" if close else ""


def advice(word: str, names: Iterable[str]) -> str:
    """Suggests the likely name, or else lists all of them."""
    listed = list(names)
    return did_you_mean(word, listed) or f"use one of {', '.join(listed)}"


def _plain(word: str) -> str:
    return re.sub(r"[-_ ]", "", word).lower()
