"""Pictures, as Plotly figures, and the flight report."""

from navkit.view.api import LAYERS, save_html, show
from navkit.view.profile import show_profile
from navkit.view.reporting.api import report

__all__ = ["LAYERS", "report", "save_html", "show", "show_profile"]
