"""Pictures, as Plotly figures."""

from navkit.view.api import save_html, show
from navkit.view.layers import LAYERS
from navkit.view.profile import show_profile

__all__ = ["LAYERS", "save_html", "show", "show_profile"]
