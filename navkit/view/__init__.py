"""Pictures, as Plotly figures."""

from navkit.view.api import LAYERS, save_html, show
from navkit.view.profile import show_profile

__all__ = ["LAYERS", "save_html", "show", "show_profile"]
