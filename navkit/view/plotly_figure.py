"""The one module that imports Plotly, which is slow: import it on use."""

from __future__ import annotations

import importlib.util

import plotly.graph_objects as go


class Figure(go.Figure):  # type: ignore[misc]
    def _ipython_display_(self) -> None:
        """Plotly refuses to draw in a kernel without nbformat, as VS Code sets them up, though it needs none."""
        if importlib.util.find_spec("nbformat") is None and (bundle := self._repr_mimebundle_()):
            importlib.import_module("IPython.display").display(bundle, raw=True)
        else:
            super()._ipython_display_()
