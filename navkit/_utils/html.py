"""How results look in a notebook."""

from __future__ import annotations

import html
from collections.abc import Mapping

_CELL = 'style="text-align: left; vertical-align: top"'


def escaped(text: object) -> str:
    """Escapes text for HTML.

    A notebook would take what is between dollars for mathematics, unless each stands in an element of its own.
    """
    return html.escape(str(text)).replace("$", "<span>$</span>")


def html_table(title: str, facts: Mapping[str, object]) -> str:
    """Makes a table of the facts that are not `None`."""
    rows = "".join(
        f"<tr><th {_CELL}>{escaped(name)}</th><td {_CELL}>{escaped(fact)}</td></tr>"
        for name, fact in facts.items()
        if fact is not None
    )
    return f'<table><caption style="caption-side: top"><b>{escaped(title)}</b></caption>{rows}</table>'
