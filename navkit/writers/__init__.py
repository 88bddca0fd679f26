"""From a route to a file."""

from navkit.writers.api import export

__all__ = ["export"]
